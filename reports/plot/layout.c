#include "reports/plot/layout.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/base/memory.h"

frt_area frt_area_upright(frt_spot centre, double width, double height)
{
    return (frt_area){centre, {1, 0}, width, height, false};
}

frt_area frt_area_of_line(frt_spot from, frt_spot to, double thickness)
{
    double length = hypot(to.x - from.x, to.y - from.y);
    frt_spot centre = {(from.x + to.x) / 2, (from.y + to.y) / 2};
    frt_area area = frt_area_upright(centre, length, thickness);
    if (length > 0)
        area.direction = (frt_spot){(to.x - from.x) / length, (to.y - from.y) / length};
    return area;
}

/* How far the area reaches from its centre along a unit vector. */
static double reach(const frt_area *area, frt_spot axis)
{
    double along = area->direction.x * axis.x + area->direction.y * axis.y;
    double across = area->direction.x * axis.y - area->direction.y * axis.x;
    return (area->width * fabs(along) + area->height * fabs(across)) / 2;
}

static bool apart_along(const frt_area *a, const frt_area *b, frt_spot axis)
{
    double distance = (b->centre.x - a->centre.x) * axis.x + (b->centre.y - a->centre.y) * axis.y;
    return fabs(distance) >= reach(a, axis) + reach(b, axis);
}

static frt_spot across(frt_spot direction)
{
    return (frt_spot){-direction.y, direction.x};
}

/* Two rectangles are apart exactly if they are apart along one of their sides. */
bool frt_areas_overlap(const frt_area *a, const frt_area *b)
{
    return !apart_along(a, b, a->direction) && !apart_along(a, b, across(a->direction)) &&
           !apart_along(a, b, b->direction) && !apart_along(a, b, across(b->direction));
}

void frt_layout_take(frt_layout *layout, frt_area area)
{
    if (FRT_RESERVE(layout->taken, layout->capacity, layout->count + 1, NULL) == FRT_OK)
        layout->taken[layout->count++] = area;
    else
        layout->failed = true;
}

void frt_layout_free(frt_layout *layout)
{
    free(layout->taken);
    *layout = (frt_layout){0};
}

static bool take_if_free(frt_layout *layout, const frt_area *area)
{
    double half_width = reach(area, (frt_spot){1, 0}), half_height = reach(area, (frt_spot){0, 1});
    if (area->centre.x - half_width < layout->low.x || area->centre.x + half_width > layout->high.x)
        return false;
    if (area->centre.y - half_height < layout->low.y ||
        area->centre.y + half_height > layout->high.y)
        return false;
    for (size_t i = 0; i < layout->count; i++)
        if (frt_areas_overlap(area, &layout->taken[i]))
            return false;
    frt_layout_take(layout, *area);
    return true;
}

static bool is_blocked(const frt_layout *layout, frt_spot from, frt_spot to)
{
    frt_area line = frt_area_of_line(from, to, 1);
    for (size_t i = 0; i < layout->count; i++)
        if (layout->taken[i].opaque && frt_areas_overlap(&line, &layout->taken[i]))
            return true;
    return false;
}

bool frt_layout_near(frt_layout *layout, frt_spot point, double farthest, double width,
                     double height, frt_area *out)
{
    static const double gaps[] = {7, 14, 24, 38, 54, 72};
    static const frt_spot sides[] = {{1, 0}, {1, 1},  {-1, 0}, {-1, -1},
                                     {0, 1}, {0, -1}, {1, -1}, {-1, 1}};
    for (int i = 0; i < FRT_COUNT(gaps) && gaps[i] <= farthest; i++) {
        for (int j = 0; j < FRT_COUNT(sides); j++) {
            double gap = gaps[i] / hypot(sides[j].x, sides[j].y);
            frt_spot centre = {point.x + sides[j].x * (gap + width / 2),
                               point.y + sides[j].y * (gap + height / 2)};
            *out = frt_area_upright(centre, width, height);
            out->opaque = true;
            double clear = gap * gaps[0] / gaps[i]; /* of the point's own mark */
            frt_spot start = {point.x + sides[j].x * clear, point.y + sides[j].y * clear};
            frt_spot edge = {point.x + sides[j].x * gap, point.y + sides[j].y * gap};
            if ((i == 0 || !is_blocked(layout, start, edge)) && take_if_free(layout, out))
                return true;
        }
    }
    return false;
}

bool frt_layout_along(frt_layout *layout, frt_spot from, frt_spot to, double width, double height,
                      frt_area *out)
{
    enum { STRIDE = 8, GAP = 3 };
    frt_area line = frt_area_of_line(from, to, 0);
    frt_spot forward = line.direction;
    frt_spot reading = forward.x < 0 ? (frt_spot){-forward.x, -forward.y} : forward;
    frt_spot down = across(reading);
    for (int side = -1; side <= 1; side += 2) {
        double offset = side * (height / 2 + GAP);
        for (int start = STRIDE; start + width / 2 < line.width; start += STRIDE) {
            double along = start + width / 2;
            frt_spot centre = {from.x + along * forward.x + offset * down.x,
                               from.y + along * forward.y + offset * down.y};
            *out = (frt_area){centre, reading, width, height, true};
            if (take_if_free(layout, out))
                return true;
        }
    }
    return false;
}

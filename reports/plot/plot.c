#include "reports/plot/plot.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/base/memory.h"

enum {
    MARGIN = 10,
    RIGHT_MARGIN = 30,
    BOTTOM_MARGIN = 44,
    TICK_GAP = 6,
    X_TICK_ROOM = 66,
    Y_TICK_ROOM = 34,
    CELL = 2,
    MARK_ROOM = 9,
    LONGEST_LABEL = 240,
    WORD_SPACE = 6,  /* between labels, lest two numbers read as one */
    LEADER_FROM = 12 /* a label farther than this from its point gets a line to it */
};

static bool can_show(const frt_plot *plot, frt_spot point)
{
    return frt_axis_can_show(&plot->x, point.x) && frt_axis_can_show(&plot->y, point.y);
}

static frt_spot pixel(const frt_plot *plot, frt_spot point)
{
    return (frt_spot){frt_axis_pixel(&plot->x, point.x), frt_axis_pixel(&plot->y, point.y)};
}

static bool is_inside(const frt_plot *plot, frt_spot point)
{
    return can_show(plot, point) && point.x >= plot->x.low && point.x <= plot->x.high &&
           point.y >= plot->y.low && point.y <= plot->y.high;
}

void frt_plot_include(frt_plot *plot, frt_spot point)
{
    if (!can_show(plot, point))
        return;
    frt_axis_include(&plot->x, point.x);
    frt_axis_include(&plot->y, point.y);
}

static const char *tick_label(const frt_axis *axis, int tick, char label[FRT_LABEL_SIZE])
{
    frt_phrase number = frt_round_quantity(axis->ticks[tick], axis->unit);
    return frt_markup_shorten(axis->rows ? axis->rows[tick] : number.text, FRT_FONT_SIZE,
                              LONGEST_LABEL, label);
}

static double widest_tick(const frt_axis *axis)
{
    char label[FRT_LABEL_SIZE];
    double widest = 0;
    for (int i = 0; i < axis->nticks; i++)
        widest = fmax(widest, frt_markup_width(tick_label(axis, i, label), FRT_FONT_SIZE));
    return widest;
}

static void draw_x_axis(frt_plot *plot)
{
    frt_text *out = &plot->svg.body;
    const frt_axis *axis = &plot->x;
    double bottom = plot->y.from, free_from = 0;
    for (int i = 0; i < axis->nticks; i++) {
        double x = frt_axis_pixel(axis, axis->ticks[i]);
        frt_svg_line(out, (frt_spot){x, bottom}, (frt_spot){x, plot->y.to}, "grid");
        frt_phrase label = frt_round_quantity(axis->ticks[i], axis->unit);
        double half = frt_markup_width(label.text, FRT_FONT_SIZE) / 2;
        if (x - half < free_from || x + half > plot->svg.width)
            continue;
        frt_svg_text(out, (frt_spot){x, bottom + 12}, "middle", "tick", label.text);
        free_from = x + half + TICK_GAP;
    }
    frt_svg_line(out, (frt_spot){axis->from, bottom}, (frt_spot){axis->to, bottom}, "axis");
    frt_spot middle = {(axis->from + axis->to) / 2, bottom + 31};
    frt_svg_text(out, middle, "middle", "name", axis->title);
}

static void draw_y_axis(frt_plot *plot)
{
    frt_text *out = &plot->svg.body;
    const frt_axis *axis = &plot->y;
    double left = plot->x.from, last = INFINITY;
    for (int i = 0; i < axis->nticks; i++) {
        double y = frt_axis_pixel(axis, axis->ticks[i]);
        frt_svg_line(out, (frt_spot){left, y}, (frt_spot){plot->x.to, y}, "grid");
        if (fabs(last - y) < FRT_TEXT_HEIGHT)
            continue;
        char label[FRT_LABEL_SIZE];
        frt_spot at = {left - TICK_GAP, fmin(y, axis->from - 3)};
        frt_svg_text(out, at, "end", "tick", tick_label(axis, i, label));
        last = y;
    }
    frt_svg_line(out, (frt_spot){left, axis->from}, (frt_spot){left, axis->to}, "axis");
    frt_area title = {.centre = {MARGIN + 2, (axis->from + axis->to) / 2}, .direction = {0, -1}};
    if (axis->title)
        frt_svg_turned_text(out, &title, "name", axis->title);
}

void frt_plot_begin(frt_plot *plot, double width, double height)
{
    plot->svg.width = width;
    plot->height = height;
    plot->y.from = height - BOTTOM_MARGIN;
    plot->y.to = MARGIN;
    frt_axis_settle(&plot->y, (int)((plot->y.from - plot->y.to) / Y_TICK_ROOM));
    plot->x.from = MARGIN + FRT_TEXT_HEIGHT + widest_tick(&plot->y) + TICK_GAP;
    plot->x.to = width - RIGHT_MARGIN;
    frt_axis_settle(&plot->x, (int)((plot->x.to - plot->x.from) / X_TICK_ROOM));

    plot->layout.low = (frt_spot){plot->x.from + 2, plot->y.to - MARGIN + 1};
    plot->layout.high = (frt_spot){width - 2, plot->y.from - 2};
    plot->cells = frt_calloc((size_t)(width / CELL + 1), (size_t)(height / CELL + 1));
    plot->svg.body.failed |= !plot->cells;
    draw_x_axis(plot);
    draw_y_axis(plot);
}

static unsigned char *cell_of(const frt_plot *plot, frt_spot point)
{
    frt_spot at = pixel(plot, point);
    size_t columns = (size_t)(plot->svg.width / CELL + 1);
    return &plot->cells[(size_t)(at.y / CELL) * columns + (size_t)(at.x / CELL)];
}

bool frt_plot_needs_speck(const frt_plot *plot, frt_spot point)
{
    return plot->cells && is_inside(plot, point) && !*cell_of(plot, point);
}

void frt_plot_mark(frt_plot *plot, frt_spot point, frt_pen pen, const char *details)
{
    if (!plot->cells || !is_inside(plot, point))
        return;
    frt_spot at = pixel(plot, point);
    bool speck = pen.mark == FRT_MARK_SPECK;
    if (speck)
        *cell_of(plot, point) = true;
    double room = speck ? CELL : MARK_ROOM;
    frt_area area = frt_area_upright(at, room, room);
    area.opaque = !speck;
    frt_layout_take(&plot->layout, area);
    frt_svg_mark(&plot->svg.body, at, pen, details);
}

/* Narrows [*first, *last], parts of the way from `from` to `to`, to where low <= value <= high. */
static void clip_to_range(double from, double to, double low, double high, double *first,
                          double *last)
{
    if (from == to) {
        if (from < low || from > high)
            *last = -1;
        return;
    }
    double at_low = (low - from) / (to - from), at_high = (high - from) / (to - from);
    *first = fmax(*first, fmin(at_low, at_high));
    *last = fmin(*last, fmax(at_low, at_high));
}

/* Turns both ends into pixels, cut off at the axes. False if nothing is left. */
static bool clip_line(const frt_plot *plot, frt_spot *from, frt_spot *to)
{
    if (!can_show(plot, *from) || !can_show(plot, *to))
        return false;
    frt_spot a = pixel(plot, *from), b = pixel(plot, *to);
    double first = 0, last = 1;
    clip_to_range(a.x, b.x, plot->x.from, plot->x.to, &first, &last);
    clip_to_range(a.y, b.y, plot->y.to, plot->y.from, &first, &last);
    *from = (frt_spot){a.x + first * (b.x - a.x), a.y + first * (b.y - a.y)};
    *to = (frt_spot){a.x + last * (b.x - a.x), a.y + last * (b.y - a.y)};
    return first < last;
}

void frt_plot_line(frt_plot *plot, frt_spot from, frt_spot to, frt_pen pen, const char *details)
{
    if (!clip_line(plot, &from, &to))
        return;
    frt_text *out = &plot->svg.body;
    frt_svg_start_shape(out, "path", pen);
    frt_text_add(out, " d=\"M%.1f %.1fL%.1f %.1f\"", from.x, from.y, to.x, to.y);
    frt_svg_end_shape(out, "path", details);
    frt_layout_take(&plot->layout, frt_area_of_line(from, to, 2));
}

static void label_within(frt_plot *plot, frt_spot point, double farthest, const char *text)
{
    char label[FRT_LABEL_SIZE];
    frt_markup_shorten(text, FRT_FONT_SIZE, LONGEST_LABEL, label);
    double width = frt_markup_width(label, FRT_FONT_SIZE);
    frt_area area;
    if (!is_inside(plot, point) || !frt_layout_near(&plot->layout, pixel(plot, point), farthest,
                                                    width + WORD_SPACE, FRT_TEXT_HEIGHT, &area))
        return;

    /* The width is an upper bound, so the text is anchored at the end that faces its point. */
    frt_spot at = pixel(plot, point), anchor = area.centre;
    int side = (anchor.x > at.x + 1) - (anchor.x < at.x - 1);
    anchor.x -= side * width / 2;
    const char *anchors[] = {"end", "middle", "start"};
    frt_svg_text(&plot->svg.body, anchor, anchors[side + 1], "label", label);

    double half = FRT_TEXT_HEIGHT / 2.0;
    frt_spot edge = {anchor.x - 2 * side, fmin(fmax(at.y, anchor.y - half), anchor.y + half)};
    if (hypot(anchor.x - at.x, edge.y - at.y) > LEADER_FROM) {
        frt_svg_line(&plot->svg.body, at, edge, "leader");
        frt_layout_take(&plot->layout, frt_area_of_line(at, edge, 1));
    }
}

void frt_plot_label(frt_plot *plot, frt_spot point, const char *text)
{
    label_within(plot, point, INFINITY, text);
}

void frt_plot_tag(frt_plot *plot, frt_spot point, const char *text)
{
    label_within(plot, point, LEADER_FROM, text);
}

void frt_plot_label_line(frt_plot *plot, frt_spot from, frt_spot to, const char *text)
{
    double width = frt_markup_width(text, FRT_FONT_SIZE);
    frt_area area;
    if (clip_line(plot, &from, &to) &&
        frt_layout_along(&plot->layout, from, to, width, FRT_TEXT_HEIGHT, &area))
        frt_svg_turned_text(&plot->svg.body, &area, "ceiling", text);
}

void frt_plot_finish(frt_plot *plot, const char *description, frt_text *out)
{
    out->failed |= plot->layout.failed;
    frt_svg_finish(&plot->svg, plot->height, description, out);
    frt_layout_free(&plot->layout);
    free(plot->cells);
    plot->cells = NULL;
}

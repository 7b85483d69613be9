/* A position is inside if an odd number of triangles lie straight above it. The positions are
   sorted into columns, so that a triangle meets only those near it. */
#include "solver/mesh/solid.h"

#include <stdlib.h>

#include "solver/mesh/bounds.h"

enum { MOST_COLUMNS = 2048 }; /* each way */

typedef struct grid {
    frt_bounds bounds;
    int columns;
    int64_t *heads, *next; /* a list of positions for each column, numbered from 1 */
} grid;

static int column_of(const grid *it, const double *at, int axis)
{
    double share =
        (at[axis] - it->bounds.low[axis]) / (it->bounds.high[axis] - it->bounds.low[axis]);
    return (int)fmin(fmax(share * it->columns, 0), it->columns - 1);
}

/* Seen from above, whether the edge crosses the ray from `at` along x. Both of its triangles get
   the same answer, so a position under an edge or a corner is under just one of them. */
static bool crosses(const double *a, const double *b, const double *at)
{
    const double *low = a[1] < b[1] ? a : b;
    const double *high = a[1] < b[1] ? b : a;
    return low[1] <= at[1] && at[1] < high[1] &&
           (at[0] - low[0]) * (high[1] - low[1]) < (high[0] - low[0]) * (at[1] - low[1]);
}

static bool is_above(const double *a, const double *b, const double *c, const double *at)
{
    if (!(crosses(a, b, at) ^ crosses(b, c, at) ^ crosses(c, a, at)))
        return false;
    double normal[3];
    double height = 0;
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3;
        int k = (i + 2) % 3;
        normal[i] = (b[j] - a[j]) * (c[k] - a[k]) - (b[k] - a[k]) * (c[j] - a[j]);
        height += normal[i] * (a[i] - at[i]);
    }
    return normal[2] > 0 ? height >= 0 : height <= 0;
}

static void toggle_under(const grid *it, const double *triangle, const double *positions,
                         bool *inside)
{
    frt_bounds box = frt_no_bounds();
    for (size_t c = 0; c < 3; c++)
        frt_bounds_add(&box, &triangle[3 * c]);
    for (int j = column_of(it, box.low, 1); j <= column_of(it, box.high, 1); j++)
        for (int i = column_of(it, box.low, 0); i <= column_of(it, box.high, 0); i++)
            for (int64_t n = it->heads[j * it->columns + i]; n > 0; n = it->next[n - 1])
                inside[n - 1] ^=
                    is_above(triangle, triangle + 3, triangle + 6, &positions[3 * (n - 1)]);
}

frt_status frt_solid_test(const double *corners, int64_t ncorners, const double *positions,
                          int64_t count, bool *inside, frt_error *err)
{
    grid it = {.bounds = frt_no_bounds(),
               .columns = (int)fmin(1 + sqrt(fmin((double)ncorners, (double)count)), MOST_COLUMNS)};
    for (int64_t c = 0; c < ncorners; c++)
        frt_bounds_add(&it.bounds, &corners[3 * c]);
    int64_t area = (int64_t)it.columns * it.columns;
    FRT_TRY(FRT_ALLOC(it.heads, area + count, err));
    it.next = it.heads + area;
    for (int64_t n = 0; n < count; n++) {
        const double *at = &positions[3 * n];
        inside[n] = false;
        if (!frt_bounds_hold(&it.bounds, at))
            continue;
        int64_t *head = &it.heads[column_of(&it, at, 1) * it.columns + column_of(&it, at, 0)];
        it.next[n] = *head;
        *head = n + 1;
    }
    for (int64_t c = 0; c < ncorners; c += 3)
        toggle_under(&it, &corners[3 * c], positions, inside);
    free(it.heads);
    return FRT_OK;
}

/* Finds room for labels among what a figure already shows. All lengths are in pixels. */
#ifndef FRT_PLOT_LAYOUT_H
#define FRT_PLOT_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>

typedef struct frt_spot {
    double x, y;
} frt_spot;

/* A rectangle, turned about its centre so that its width lies along a unit vector. */
typedef struct frt_area {
    frt_spot centre, direction;
    double width, height;
    bool opaque; /* no line to a label may cross it */
} frt_area;

frt_area frt_area_upright(frt_spot centre, double width, double height);
frt_area frt_area_of_line(frt_spot from, frt_spot to, double thickness);
bool frt_areas_overlap(const frt_area *a, const frt_area *b);

/* Starts as its two corners, with the rest zero. Running out of memory is remembered. */
typedef struct frt_layout {
    frt_spot low, high;
    frt_area *taken;
    size_t count, capacity;
    bool failed;
} frt_layout;

void frt_layout_take(frt_layout *layout, frt_area area);
void frt_layout_free(frt_layout *layout);

/* Each takes a free area of the given size, and returns false if there is none. The first looks
   around a point, near by first, for a place in sight of it; the second looks beside a line, from
   its start onwards. */
bool frt_layout_near(frt_layout *layout, frt_spot point, double farthest, double width,
                     double height, frt_area *out);
bool frt_layout_along(frt_layout *layout, frt_spot from, frt_spot to, double width, double height,
                      frt_area *out);

#endif

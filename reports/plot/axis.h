/* An axis: the range of its data, round ticks, and the way from a value to a pixel. */
#ifndef FRT_PLOT_AXIS_H
#define FRT_PLOT_AXIS_H

#include <stdbool.h>

#include "reports/plot/units.h"

enum { FRT_MAX_TICKS = 24 };

/* The caller sets the first group of fields, and leaves the rest zero. */
typedef struct frt_axis {
    const char *title;
    frt_unit unit;
    bool logarithmic;
    /* Or else named rows, which have the values 0, 1... from the top. Only for a y axis. */
    const char *const *rows;
    int nrows;

    bool has_data;
    double low, high;
    double from, to; /* the pixels of `low` and `high` */
    int nticks;
    double ticks[FRT_MAX_TICKS];
} frt_axis;

/* False for what is not finite, and on a logarithmic axis for what is not positive. */
bool frt_axis_can_show(const frt_axis *axis, double value);

/* Widens the range to hold the value, if it can be shown. */
void frt_axis_include(frt_axis *axis, double value);

/* Adds a margin to the range and chooses about `most_ticks` ticks at most. A linear axis starts
   at zero. */
void frt_axis_settle(frt_axis *axis, int most_ticks);

double frt_axis_pixel(const frt_axis *axis, double value);

#endif

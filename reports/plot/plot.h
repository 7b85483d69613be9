/* A figure with two axes. Include the data in the axes, begin, draw, label, and finish.

   Points are given in the axes' units, and one that an axis cannot show is left out. Labels come
   last, since each looks for a place that nothing else has taken. */
#ifndef FRT_PLOT_PLOT_H
#define FRT_PLOT_PLOT_H

#include "reports/plot/axis.h"
#include "reports/plot/svg.h"

typedef struct frt_plot {
    frt_axis x, y;
    frt_svg svg;
    double height;
    frt_layout layout;
    unsigned char *cells; /* one for each square of a few pixels: whether it has a speck */
} frt_plot;

void frt_plot_include(frt_plot *plot, frt_spot point);
void frt_plot_begin(frt_plot *plot, double width, double height);

/* False if a speck there would be hidden by an earlier one, or cannot be shown. Asking first keeps
   a figure of very many points small and quick. */
bool frt_plot_needs_speck(const frt_plot *plot, frt_spot point);

/* `details` appear on hover, and may be NULL. */
void frt_plot_mark(frt_plot *plot, frt_spot point, frt_pen pen, const char *details);
void frt_plot_line(frt_plot *plot, frt_spot from, frt_spot to, frt_pen pen, const char *details);

/* Each is left out if there is no room for it. A label may stand some way off, with a line to its
   point; a tag stands right beside it. */
void frt_plot_tag(frt_plot *plot, frt_spot point, const char *text);
void frt_plot_label(frt_plot *plot, frt_spot point, const char *text);
void frt_plot_label_line(frt_plot *plot, frt_spot from, frt_spot to, const char *text);

/* Appends the figure and releases the plot. The description is for screen readers. */
void frt_plot_finish(frt_plot *plot, const char *description, frt_text *out);

#endif

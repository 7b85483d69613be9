/* The pieces that every SVG figure shares: text, marks, the legend and the frame around them. */
#ifndef FRT_PLOT_SVG_H
#define FRT_PLOT_SVG_H

#include "reports/plot/layout.h"
#include "reports/plot/markup.h"

enum { FRT_FONT_SIZE = 11, FRT_TEXT_HEIGHT = 14, FRT_COLOURS = 8, FRT_GREY = -1 };
enum { FRT_WIDE_FIGURE = 960, FRT_HALF_FIGURE = 470 };

typedef enum frt_mark {
    FRT_MARK_SPECK, /* small and faint, for clouds of points */
    FRT_MARK_DOT,
    FRT_MARK_RING,
    FRT_MARK_DIAMOND,
    FRT_MARK_SQUARE,
    FRT_MARK_LINE,
    FRT_MARK_DASHES
} frt_mark;

/* Colours count from 0 and repeat after FRT_COLOURS. */
typedef struct frt_pen {
    frt_mark mark;
    int colour;
} frt_pen;

/* Starts as {.width = }. The legend stands above the body. */
typedef struct frt_svg {
    double width;
    frt_text body, legend;
    frt_spot legend_end;
} frt_svg;

/* `anchor` is "start", "middle" or "end", and `at` is at the middle of the text's height. */
void frt_svg_text(frt_text *out, frt_spot at, const char *anchor, const char *style,
                  const char *text);
void frt_svg_turned_text(frt_text *out, const frt_area *area, const char *style, const char *text);
void frt_svg_line(frt_text *out, frt_spot from, frt_spot to, const char *style);

/* Writes `<tag class="..."`, to be followed by attributes and then by frt_svg_end_shape. */
void frt_svg_start_shape(frt_text *out, const char *tag, frt_pen pen);

/* `details` appear on hover, and may be NULL. */
void frt_svg_end_shape(frt_text *out, const char *tag, const char *details);
void frt_svg_mark(frt_text *out, frt_spot at, frt_pen pen, const char *details);

/* A heading takes a row of the legend to itself. */
void frt_svg_heading(frt_svg *svg, const char *text);
void frt_svg_legend(frt_svg *svg, frt_pen pen, const char *name);

/* Appends the <svg> element, whose body is `height` high, and releases the figure. */
void frt_svg_finish(frt_svg *svg, double height, const char *description, frt_text *out);

#endif

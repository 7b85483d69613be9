/* Users' text inside HTML and SVG, where it must stay text. Control characters and
   bytes that are not UTF-8 become U+FFFD. */
#ifndef FRT_PLOT_MARKUP_H
#define FRT_PLOT_MARKUP_H

#include "kernels/base/text.h"

enum { FRT_LABEL_SIZE = 256 };

/* Safe between tags and inside quoted attributes. Line feeds are kept. */
void frt_markup_escape(frt_text *out, const char *text);

/* <tag class="style">text</tag>, with the formatted text escaped. `style` may be NULL. */
void frt_markup_element(frt_text *out, const char *tag, const char *style, const char *format, ...)
    FRT_PRINTF(4);

/* Pixels that the text takes at most, in the common sans-serif fonts of this size. */
double frt_markup_width(const char *text, double font_size);

/* The text, with an ellipsis for its middle if it is wider than `width`. Returns `out`. */
const char *frt_markup_shorten(const char *text, double font_size, double width,
                               char out[FRT_LABEL_SIZE]);

/* How many characters the text has, for columns in a terminal. */
int frt_markup_length(const char *text);

#endif

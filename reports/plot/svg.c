#include "reports/plot/svg.h"

#include <math.h>

enum {
    LEGEND_ROW = 18,
    LEGEND_MARGIN = 12,
    LEGEND_SAMPLE = 22,
    LEGEND_GAP = 12,
    HEADING_SIZE = 14
};

/* From the middle of a line of text down to its baseline. */
static const double baseline = 0.35 * FRT_FONT_SIZE;

static const char *const mark_styles[] = {
    [FRT_MARK_SPECK] = "speck",     [FRT_MARK_DOT] = "dot",    [FRT_MARK_RING] = "ring",
    [FRT_MARK_DIAMOND] = "diamond", [FRT_MARK_SQUARE] = "bar", [FRT_MARK_LINE] = "curve",
    [FRT_MARK_DASHES] = "dashes",
};

void frt_svg_text(frt_text *out, frt_spot at, const char *anchor, const char *style,
                  const char *text)
{
    frt_text_add(out, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">", style, at.x,
                 at.y + baseline, anchor);
    frt_markup_escape(out, text);
    frt_text_add(out, "</text>\n");
}

void frt_svg_turned_text(frt_text *out, const frt_area *area, const char *style, const char *text)
{
    double degrees = atan2(area->direction.y, area->direction.x) * 180 / M_PI;
    frt_text_add(out, "<g transform=\"rotate(%.2f %.1f %.1f)\">", degrees, area->centre.x,
                 area->centre.y);
    frt_svg_text(out, area->centre, "middle", style, text);
    frt_text_add(out, "</g>");
}

void frt_svg_line(frt_text *out, frt_spot from, frt_spot to, const char *style)
{
    frt_text_add(out, "<path class=\"%s\" d=\"M%.1f %.1fL%.1f %.1f\"/>\n", style, from.x, from.y,
                 to.x, to.y);
}

void frt_svg_start_shape(frt_text *out, const char *tag, frt_pen pen)
{
    frt_text_add(out, "<%s class=\"%s", tag, mark_styles[pen.mark]);
    if (pen.colour != FRT_GREY)
        frt_text_add(out, " c%d", pen.colour % FRT_COLOURS);
    frt_text_add(out, "\"");
}

void frt_svg_end_shape(frt_text *out, const char *tag, const char *details)
{
    if (!details) {
        frt_text_add(out, "/>\n");
        return;
    }
    frt_text_add(out, ">");
    frt_markup_element(out, "title", NULL, "%s", details);
    frt_text_add(out, "</%s>\n", tag);
}

void frt_svg_mark(frt_text *out, frt_spot at, frt_pen pen, const char *details)
{
    bool round =
        pen.mark == FRT_MARK_SPECK || pen.mark == FRT_MARK_DOT || pen.mark == FRT_MARK_RING;
    const char *tag = round ? "circle" : "path";
    frt_svg_start_shape(out, tag, pen);
    if (round)
        frt_text_add(out, " cx=\"%.1f\" cy=\"%.1f\" r=\"%s\"", at.x, at.y,
                     pen.mark == FRT_MARK_SPECK ? "2.2" : "4");
    else if (pen.mark == FRT_MARK_DIAMOND)
        frt_text_add(out, " d=\"M%.1f %.1fm0-5l5 5-5 5-5-5z\"", at.x, at.y);
    else if (pen.mark == FRT_MARK_SQUARE)
        frt_text_add(out, " d=\"M%.1f %.1fm-5-5h10v10h-10z\"", at.x, at.y);
    else
        frt_text_add(out, " d=\"M%.1f %.1fm-8 0h16\"", at.x, at.y);
    frt_svg_end_shape(out, tag, details);
}

void frt_svg_heading(frt_svg *svg, const char *text)
{
    char label[FRT_LABEL_SIZE];
    frt_markup_shorten(text, HEADING_SIZE, svg->width - 2 * LEGEND_MARGIN, label);
    svg->legend_end = (frt_spot){svg->width, svg->legend_end.y + LEGEND_ROW + 4};
    frt_svg_text(&svg->legend, (frt_spot){LEGEND_MARGIN, svg->legend_end.y - 9}, "start", "heading",
                 label);
}

void frt_svg_legend(frt_svg *svg, frt_pen pen, const char *name)
{
    char label[FRT_LABEL_SIZE];
    double room = svg->width - 2 * LEGEND_MARGIN - LEGEND_SAMPLE;
    frt_markup_shorten(name, FRT_FONT_SIZE, room, label);
    double width = LEGEND_SAMPLE + frt_markup_width(label, FRT_FONT_SIZE);

    frt_spot *end = &svg->legend_end;
    if (end->y == 0 || end->x + width > svg->width - LEGEND_MARGIN)
        *end = (frt_spot){LEGEND_MARGIN, end->y + LEGEND_ROW};
    double y = end->y - 6;
    frt_svg_mark(&svg->legend, (frt_spot){end->x + 8, y}, pen, NULL);
    frt_svg_text(&svg->legend, (frt_spot){end->x + LEGEND_SAMPLE, y}, "start", "key", label);
    end->x += width + LEGEND_GAP;
}

void frt_svg_finish(frt_svg *svg, double height, const char *description, frt_text *out)
{
    double top = svg->legend_end.y + 4;
    frt_text_add(out, "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"figure\" role=\"img\"");
    frt_text_add(out, " width=\"%.0f\" height=\"%.0f\"", svg->width, top + height);
    frt_text_add(out, " viewBox=\"0 0 %.0f %.0f\" aria-label=\"", svg->width, top + height);
    frt_markup_escape(out, description);
    frt_text_add(out, "\">\n<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/>\n%s",
                 frt_text_string(&svg->legend));
    frt_text_add(out, "<g transform=\"translate(0 %.0f)\">\n%s</g>\n</svg>\n", top,
                 frt_text_string(&svg->body));
    out->failed |= svg->legend.failed || svg->body.failed;
    frt_text_free(&svg->legend);
    frt_text_free(&svg->body);
}

/* The time model against the measurements. */
#include <math.h>
#include <stdlib.h>

#include "reports/plot/plot.h"
#include "reports/topics/topics.h"

enum { HEIGHT = 340, MOST_LABELS = 6 };

/* The dashed lines stand this factor to either side of a perfect prediction. */
static const double band = 1.2;

static double miss(const frt_report_kernel *kernel)
{
    return fabs(kernel->predicted / kernel->timing.seconds - 1);
}

double frt_prediction_error(const frt_report_view *view)
{
    double *misses = frt_calloc((size_t)view->nwinners, sizeof *misses);
    int count = 0;
    for (int i = 0; misses && i < view->nwinners; i++)
        if (isfinite(miss(view->by_excess[i])))
            misses[count++] = miss(view->by_excess[i]);
    double median = count ? frt_quantile(misses, count, 0.5) : NAN;
    free(misses);
    return median;
}

static const frt_column prediction_columns[] = {
    FRT_VIEW_COLUMNS,
    {"name", "Kernel", FRT_BASIS_TEXT, FRT_UNIT_NONE, FRT_FOR_DATA},
    {"seconds", "Time", FRT_BASIS_MEASURED, FRT_UNIT_SECONDS, FRT_FOR_DATA},
    {"predicted_seconds", "Predicted", FRT_BASIS_MODELLED, FRT_UNIT_SECONDS, FRT_FOR_DATA},
    {0},
};

static void fill_predictions(const frt_subject *subject, frt_table *table)
{
    const frt_report_view *view = subject->view;
    for (int i = 0; i < view->nkernels; i++) {
        const frt_report_kernel *kernel = &view->kernels[i];
        if (!isfinite(kernel->predicted))
            continue;
        frt_row_start(table, view);
        frt_table_text(table, kernel->label);
        frt_table_number(table, kernel->timing.seconds);
        frt_table_number(table, kernel->predicted);
    }
}

const frt_report_table frt_predictions_table = {"predictions", FRT_OF_VIEW, prediction_columns,
                                                fill_predictions};

static frt_spot place(const frt_report_kernel *kernel)
{
    return (frt_spot){kernel->timing.seconds, kernel->predicted};
}

static void draw_diagonal(frt_plot *plot, double factor, frt_mark mark)
{
    frt_spot from = {plot->x.low, plot->x.low * factor}, to = {plot->x.high, plot->x.high * factor};
    frt_plot_line(plot, from, to, (frt_pen){mark, FRT_GREY}, NULL);
}

static void draw_predictions(const frt_subject *subject, frt_text *out)
{
    const frt_report_view *view = subject->view;
    frt_plot plot = {.x = {.title = "Measured", .unit = FRT_UNIT_SECONDS, .logarithmic = true},
                     .y = {.title = "Predicted", .unit = FRT_UNIT_SECONDS, .logarithmic = true}};
    for (int i = 0; i < view->nwinners; i++) {
        frt_spot point = place(view->by_excess[i]);
        frt_plot_include(&plot, point);
        frt_plot_include(&plot, (frt_spot){point.y, point.x});
    }
    if (!plot.x.has_data)
        return;
    frt_plot_begin(&plot, FRT_HALF_FIGURE, HEIGHT);
    frt_svg_legend(&plot.svg, (frt_pen){FRT_MARK_LINE, FRT_GREY}, "exact");
    frt_svg_legend(&plot.svg, (frt_pen){FRT_MARK_DASHES, FRT_GREY}, "a factor of 1.2");
    draw_diagonal(&plot, 1, FRT_MARK_LINE);
    draw_diagonal(&plot, band, FRT_MARK_DASHES);
    draw_diagonal(&plot, 1 / band, FRT_MARK_DASHES);
    for (int i = 0; i < view->nwinners; i++) {
        const frt_report_kernel *kernel = view->by_excess[i];
        char details[2 * FRT_LABEL_SIZE];
        frt_format(details, sizeof details, "%.200s\n%s (measured)\n%s (modelled)", kernel->label,
                   frt_quantity(kernel->timing.seconds, FRT_UNIT_SECONDS).text,
                   frt_quantity(kernel->predicted, FRT_UNIT_SECONDS).text);
        frt_plot_mark(&plot, place(kernel), (frt_pen){FRT_MARK_DOT, 3}, details);
    }
    for (int i = 0, labels = 0; i < view->nwinners && labels < MOST_LABELS; i++) {
        const frt_report_kernel *kernel = view->by_excess[i];
        if (view->nwinners <= MOST_LABELS || miss(kernel) > band - 1) {
            frt_plot_label(&plot, place(kernel), kernel->label);
            labels++;
        }
    }
    frt_plot_finish(&plot, "Predicted against measured time of each winner", out);
}

const frt_report_figure frt_predictions_figure = {
    "predictions", FRT_OF_VIEW,
    "Each winner's time {measured} against its prediction {modelled}, made with that kernel left "
    "out of the fit.",
    draw_predictions};

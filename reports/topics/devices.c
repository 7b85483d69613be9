/* Devices side by side. */
#include <math.h>

#include "reports/plot/plot.h"
#include "reports/topics/topics.h"

enum { ROW_HEIGHT = 22, FRAME_HEIGHT = 54 };

static const frt_column device_columns[] = {
    {"device", "Device", FRT_BASIS_TEXT, FRT_UNIT_NONE, FRT_FOR_PAGE},
    {"precision", "Precision", FRT_BASIS_WORD, FRT_UNIT_NONE, FRT_FOR_PAGE},
    {"backend", "Back end", FRT_BASIS_WORD, FRT_UNIT_NONE, FRT_FOR_DATA},
    {"hardware", "Hardware", FRT_BASIS_TEXT, FRT_UNIT_NONE, FRT_FOR_DATA},
    {"compiler", "Compiler", FRT_BASIS_TEXT, FRT_UNIT_NONE, FRT_FOR_DATA},
    {"driver", "Driver", FRT_BASIS_TEXT, FRT_UNIT_NONE, FRT_FOR_DATA},
    {"counters", "Counters", FRT_BASIS_TEXT, FRT_UNIT_NONE, FRT_FOR_DATA},
    {"bandwidth", "Memory copy", FRT_BASIS_MEASURED, FRT_UNIT_BYTE_RATE, FRT_FOR_PAGE},
    {"peak", "Peak", FRT_BASIS_MEASURED, FRT_UNIT_FLOP_RATE, FRT_FOR_PAGE},
    {"launch_seconds", "Launch", FRT_BASIS_MEASURED, FRT_UNIT_SECONDS, FRT_FOR_PAGE},
    {"kernels", "Kernels", FRT_BASIS_GIVEN, FRT_UNIT_COUNT, FRT_FOR_PAGE},
    {"roofline_fraction", "Of limit", FRT_BASIS_MODELLED, FRT_UNIT_PERCENT, FRT_FOR_PAGE},
    {"prediction_error", "Model error", FRT_BASIS_MODELLED, FRT_UNIT_PERCENT, FRT_FOR_PAGE},
    {0},
};

static void fill_devices(const frt_subject *subject, frt_table *table)
{
    const frt_report_view *view = subject->view;
    const frt_report_device *device = view->device;
    const frt_calibration *calibration = &device->calibration;
    const char *missing = frt_counters_missing(device);
    char counters[2 * FRT_LABEL_SIZE];
    frt_format(counters, sizeof counters, "%s: %s", missing ? "unavailable" : "available",
               missing ? missing : calibration->counters.source);
    frt_row_start(table, view);
    frt_table_text(table, device->info.backend);
    frt_table_text(table, device->info.name);
    frt_table_text(table, device->info.compiler);
    frt_table_text(table, device->info.driver);
    frt_table_text(table, counters);
    frt_table_number(table, device->calibrated ? frt_copy_bandwidth(calibration) : NAN);
    frt_table_number(table,
                     device->calibrated ? frt_peak_flops(calibration, view->precision) : NAN);
    frt_table_number(table, calibration->launch.value);
    frt_table_number(table, view->nkernels);
    frt_table_number(table, frt_view_fraction(view));
    frt_table_number(table, frt_prediction_error(view));
}

const frt_report_table frt_devices_table = {"devices", FRT_OF_VIEW, device_columns, fill_devices};

static const frt_column comparison_columns[] = {
    FRT_VIEW_COLUMNS,
    {"name", "Kernel", FRT_BASIS_TEXT, FRT_UNIT_NONE, FRT_FOR_PAGE},
    {"other_device", "Other device", FRT_BASIS_TEXT, FRT_UNIT_NONE, FRT_FOR_PAGE},
    {"seconds", "Here", FRT_BASIS_MEASURED, FRT_UNIT_SECONDS, FRT_FOR_PAGE},
    {"other_seconds", "There, at this size", FRT_BASIS_MODELLED, FRT_UNIT_SECONDS, FRT_FOR_PAGE},
    {"gain", "Speed here over there", FRT_BASIS_MODELLED, FRT_UNIT_RATIO, FRT_FOR_PAGE},
    {0},
};

static void fill_comparison(const frt_subject *subject, frt_table *table)
{
    const frt_report *report = subject->report;
    const frt_report_view *view = subject->view;
    for (int i = 0; i < view->nkernels; i++) {
        const frt_report_kernel *kernel = &view->kernels[i];
        for (int j = 0; j < report->nviews; j++) {
            const frt_report_view *other = &report->views[j];
            double there = other == view ? NAN : frt_seconds_elsewhere(kernel, other);
            if (!isfinite(there / kernel->timing.seconds))
                continue;
            frt_row_start(table, view);
            frt_table_text(table, kernel->label);
            frt_table_text(table, other->device->label);
            frt_table_number(table, kernel->timing.seconds);
            frt_table_number(table, there);
            frt_table_number(table, there / kernel->timing.seconds);
        }
    }
}

const frt_report_table frt_comparison_table = {"comparison", FRT_OF_VIEW, comparison_columns,
                                               fill_comparison};

static double rate_on(const frt_report_kernel *kernel, const frt_report_view *view)
{
    return kernel->timing.work.bytes / frt_seconds_elsewhere(kernel, view);
}

static bool runs_elsewhere(const frt_subject *subject, const frt_report_kernel *kernel)
{
    for (int i = 0; i < subject->report->nviews; i++) {
        const frt_report_view *other = &subject->report->views[i];
        if (other != subject->view && rate_on(kernel, other) > 0)
            return true;
    }
    return false;
}

static void mark_device(frt_plot *plot, const frt_report_kernel *const *kernels,
                        const frt_report_view *view, int *colour)
{
    frt_pen pen = {*colour % 2 ? FRT_MARK_DIAMOND : FRT_MARK_DOT, *colour};
    bool marked = false;
    for (int row = 0; row < plot->y.nrows; row++) {
        double rate = rate_on(kernels[row], view);
        char details[3 * FRT_LABEL_SIZE];
        frt_format(details, sizeof details, "%.200s\n%s\n%s (measured)", kernels[row]->label,
                   view->device->label, frt_quantity(rate, FRT_UNIT_BYTE_RATE).text);
        frt_plot_mark(plot, (frt_spot){rate, row}, pen, details);
        marked |= rate > 0;
    }
    if (marked)
        frt_svg_legend(&plot->svg, pen, view->device->label);
    *colour += marked;
}

static void draw_comparison(const frt_subject *subject, frt_text *out)
{
    const frt_report *report = subject->report;
    const frt_report_view *view = subject->view;
    const frt_report_kernel *kernels[FRT_MAX_TICKS];
    const char *names[FRT_MAX_TICKS];
    frt_plot plot = {.x = {.title = "Traffic", .unit = FRT_UNIT_BYTE_RATE, .logarithmic = true},
                     .y = {.rows = names}};
    for (int i = 0; i < view->nkernels && plot.y.nrows < FRT_MAX_TICKS; i++) {
        const frt_report_kernel *kernel = &view->kernels[i];
        if (!runs_elsewhere(subject, kernel))
            continue;
        kernels[plot.y.nrows] = kernel;
        names[plot.y.nrows++] = kernel->label;
        for (int j = 0; j < report->nviews; j++)
            frt_axis_include(&plot.x, rate_on(kernel, &report->views[j]));
    }
    if (plot.y.nrows == 0)
        return;
    frt_plot_begin(&plot, FRT_WIDE_FIGURE, FRAME_HEIGHT + plot.y.nrows * ROW_HEIGHT);
    for (int i = 0, colour = 0; i < report->nviews; i++)
        mark_device(&plot, kernels, &report->views[i], &colour);
    frt_plot_finish(&plot, "The same kernels on each device", out);
}

const frt_report_figure frt_comparison_figure = {
    "comparison", FRT_OF_VIEW,
    "The same kernels on each device: bytes {counted} over the winner's time {measured}.",
    draw_comparison};

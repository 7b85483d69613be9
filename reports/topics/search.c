/* One kernel's search: its trials, and how soon it found the winner. */
#include <math.h>

#include "reports/plot/plot.h"
#include "reports/topics/topics.h"

/* All the figures of a report share the first, so that the page stays small. */
enum { SPECKS_IN_REPORT = 12000, LEAST_SPECKS = 30, MOST_SPECKS = 600, HEIGHT = 260 };

static const frt_column trial_columns[] = {
    FRT_VIEW_COLUMNS,
    {"name", "Kernel", FRT_BASIS_TEXT, FRT_UNIT_NONE, FRT_FOR_DATA},
    {"trial", "Trial", FRT_BASIS_GIVEN, FRT_UNIT_COUNT, FRT_FOR_DATA},
    {"variant", "Variant", FRT_BASIS_TEXT, FRT_UNIT_NONE, FRT_FOR_DATA},
    {"outcome", "Outcome", FRT_BASIS_WORD, FRT_UNIT_NONE, FRT_FOR_DATA},
    {"state", "State", FRT_BASIS_WORD, FRT_UNIT_NONE, FRT_FOR_DATA},
    {"n", "Elements", FRT_BASIS_GIVEN, FRT_UNIT_COUNT, FRT_FOR_DATA},
    {"seconds", "Time", FRT_BASIS_MEASURED, FRT_UNIT_SECONDS, FRT_FOR_DATA},
    {0},
};

static void fill_trials(const frt_subject *subject, frt_table *table)
{
    const frt_report_kernel *kernel = subject->kernel;
    for (int i = 0; i < kernel->ntrials; i++) {
        const frt_db_trial *trial = &kernel->trials[i];
        frt_row_start(table, subject->view);
        frt_table_text(table, kernel->label);
        frt_table_number(table, i + 1);
        frt_table_text(table, trial->evidence.variant);
        frt_table_text(table, frt_outcome_name(trial->outcome));
        frt_table_text(table, trial->stale ? "stale" : "current");
        frt_table_number(table, (double)trial->evidence.n);
        frt_table_number(table, trial->evidence.seconds);
    }
}

const frt_report_table frt_trials_table = {"trials", FRT_OF_KERNEL, trial_columns, fill_trials};

static void mark_trial(frt_plot *plot, const frt_db_trial *trial, frt_spot point, frt_pen pen)
{
    char details[1024];
    if (frt_outcome_timed(trial->outcome))
        frt_format(details, sizeof details, "Trial %.0f: %s (measured)\n%.400s", point.x,
                   frt_quantity(point.y, FRT_UNIT_SECONDS).text, trial->evidence.variant);
    else
        frt_format(details, sizeof details, "Trial %.0f: %s\n%.400s\n%.300s", point.x,
                   frt_outcome_name(trial->outcome), trial->evidence.variant, trial->reason);
    frt_plot_mark(plot, point, pen, details);
}

/* Trials that have no time stand along the top. Returns whether there were any. */
static bool draw_trials(frt_plot *plot, const frt_subject *subject, double top)
{
    const frt_report_kernel *kernel = subject->kernel;
    double share = (double)SPECKS_IN_REPORT * kernel->ntrials / (double)subject->report->ntrials;
    int stride = (int)ceil(kernel->ntrials / fmin(fmax(share, LEAST_SPECKS), MOST_SPECKS));
    bool untimed = false;
    for (int i = 0; i < kernel->ntrials; i += stride) {
        const frt_db_trial *trial = &kernel->trials[i];
        bool timed = frt_outcome_timed(trial->outcome);
        if (trial->stale)
            continue;
        untimed |= !timed;
        frt_spot point = {i + 1, timed ? frt_trial_seconds(kernel, trial) : top};
        mark_trial(plot, trial, point,
                   timed ? (frt_pen){FRT_MARK_SPECK, 0} : (frt_pen){FRT_MARK_DIAMOND, 1});
    }
    return untimed;
}

static void draw_best_so_far(frt_plot *plot, const frt_report_kernel *kernel)
{
    const frt_pen line = {FRT_MARK_LINE, 0};
    frt_spot best = {NAN, INFINITY};
    int leader = 0;
    for (int i = 0; i < kernel->ntrials; i++) {
        frt_spot point = {i + 1, frt_trial_seconds(kernel, &kernel->trials[i])};
        if (!(point.y < best.y))
            continue;
        frt_plot_line(plot, best, (frt_spot){point.x, best.y}, line, NULL);
        frt_plot_line(plot, (frt_spot){point.x, best.y}, point, line, NULL);
        best = point;
        leader = i;
    }
    frt_plot_line(plot, best, (frt_spot){kernel->ntrials, best.y}, line, NULL);
    mark_trial(plot, &kernel->trials[leader], best, (frt_pen){FRT_MARK_DOT, 0});
}

static void draw_level(frt_plot *plot, double seconds, int colour, const char *name)
{
    const frt_pen pen = {FRT_MARK_DASHES, colour};
    if (!(seconds > 0))
        return;
    frt_plot_line(plot, (frt_spot){0, seconds}, (frt_spot){plot->x.high, seconds}, pen, NULL);
    frt_svg_legend(&plot->svg, pen, name);
}

static void draw_progress(const frt_subject *subject, frt_text *out)
{
    const frt_report_kernel *kernel = subject->kernel;
    frt_plot plot = {.x = {.title = "Trial", .unit = FRT_UNIT_COUNT},
                     .y = {.title = "Time", .unit = FRT_UNIT_SECONDS, .logarithmic = true}};
    for (int i = 0; i < kernel->ntrials; i++)
        frt_axis_include(&plot.y, frt_trial_seconds(kernel, &kernel->trials[i]));
    if (!plot.y.has_data)
        return;
    frt_axis_include(&plot.x, kernel->ntrials);
    frt_axis_include(&plot.y, kernel->timing.floor);
    frt_axis_include(&plot.y, kernel->record->default_seconds);
    double top = plot.y.high * pow(plot.y.high / plot.y.low, 0.06) * 1.02;
    frt_axis_include(&plot.y, top);
    frt_plot_begin(&plot, FRT_HALF_FIGURE, HEIGHT);

    frt_svg_legend(&plot.svg, (frt_pen){FRT_MARK_LINE, 0}, "best so far");
    draw_level(&plot, kernel->record->default_seconds, FRT_GREY, "default");
    draw_level(&plot, kernel->timing.floor, 2, "limit");
    if (draw_trials(&plot, subject, top))
        frt_svg_legend(&plot.svg, (frt_pen){FRT_MARK_DIAMOND, 1}, "failed or dropped");
    draw_best_so_far(&plot, kernel);
    frt_plot_finish(&plot, "Time of each trial, in the order they ran", out);
}

const frt_report_figure frt_progress_figure = {
    "progress", FRT_OF_KERNEL,
    "Trials {measured} in the order they ran. A long search shows an even sample of them.",
    draw_progress};

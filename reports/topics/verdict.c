/* The verdict: a view's results in plain words. It is about the latest case if there is one, and
   otherwise about the tuned kernels. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "reports/topics/verdict.h"

enum { MOST_NAMED = 3 };

/* With less time than this over the limit, there is nothing worth chasing. */
static const double negligible = 0.02;

void frt_say(frt_verdict *to, frt_column_basis basis, const char *format, ...)
{
    frt_text answer = {0};
    va_list args;
    va_start(args, format);
    frt_text_vadd(&answer, format, args);
    va_end(args);
    frt_row_start(to->table, to->subject->view);
    frt_table_text(to->table, to->question);
    frt_table_text(to->table, frt_text_string(&answer));
    frt_table_text(to->table, frt_basis_name(basis));
    to->table->failed |= answer.failed;
    frt_text_free(&answer);
}

static double fraction_of(const frt_verdict_part *one)
{
    return one->timing.floor / one->timing.seconds;
}

/* The share of the time that goes to parts with this bound. Untimed parts count at their floors. */
static double share_bound_by(const frt_verdict *of, const char *bound)
{
    double own = 0, all = 0;
    for (const frt_verdict_part *one = of->parts; one < of->parts + of->nparts; one++) {
        double seconds = fmax(one->timing.seconds > 0 ? one->timing.seconds : one->timing.floor, 0);
        all += seconds;
        own += strcmp(one->timing.bound, bound) == 0 ? seconds : 0;
    }
    return all > 0 ? own / all : 0;
}

static const struct {
    const char *name, *words;
} bounds[] = {{"memory", "memory bandwidth"},     {"arithmetic", "arithmetic"},
              {"L1", "the L1 cache's bandwidth"}, {"L2", "the L2 cache's bandwidth"},
              {"L3", "the L3 cache's bandwidth"}, {"launch", "launch latency"}};

static const char *main_bound(const frt_verdict *of)
{
    int most = 0;
    for (int i = 1; i < FRT_COUNT(bounds); i++)
        if (share_bound_by(of, bounds[i].name) > share_bound_by(of, bounds[most].name))
            most = i;
    return bounds[most].words;
}

static double overall_fraction(const frt_verdict *of)
{
    const frt_report_view *view = of->subject->view;
    return of->run ? frt_run_floor(view, of->run) / of->run->seconds : frt_view_fraction(view);
}

static void say_headline(frt_verdict *to)
{
    const frt_report_view *view = to->subject->view;
    double fraction = overall_fraction(to);
    to->question = "Verdict";
    if (!to->run && to->nparts == 0)
        frt_say(to, FRT_BASIS_TEXT, "%s",
                view->nkernels ? "No kernel has a verified winner on this device."
                               : "Nothing has been tuned on this device yet: run frtune tune.");
    else if (!isfinite(fraction))
        frt_say(to, FRT_BASIS_TEXT, "%s",
                view->device->calibrated
                    ? "There are no counts of FLOPs or bytes to hold against this device's limit."
                    : "This device's limit is not known: run frtune calibrate with this database.");
    else if (to->run || to->nparts == 1)
        frt_say(to, FRT_BASIS_MODELLED, "%s runs at %s of this device's limit, bound mainly by %s.",
                to->run ? to->run->key.name : to->parts[0].name, frt_percent(fraction).text,
                main_bound(to));
    else
        frt_say(to, FRT_BASIS_MODELLED,
                "The %d tuned kernels run at %s of this device's limit, bound mainly by %s.",
                to->nparts, frt_percent(fraction).text, main_bound(to));
}

static void say_speed(frt_verdict *to)
{
    const frt_report_case *flow = to->subject->view->cases;
    const frt_db_run *run = to->run;
    to->question = "How fast?";
    frt_say(to, FRT_BASIS_MEASURED, "%s on %s elements with the plan %s: %s a stage.",
            frt_quantity((double)run->dofs / run->seconds, FRT_UNIT_DOF_RATE).text,
            frt_quantity((double)run->elements, FRT_UNIT_COUNT).text, run->plan,
            frt_quantity(run->seconds, FRT_UNIT_SECONDS).text);
    if (flow->fused && flow->chain)
        frt_say(to, FRT_BASIS_MEASURED, "The best fused plan has %s the speed of the chain.",
                frt_quantity(frt_run_gain(flow->fused, flow->chain), FRT_UNIT_RATIO).text);
}

static void say_closeness(frt_verdict *to)
{
    const frt_verdict_part *best = NULL, *worst = NULL;
    for (const frt_verdict_part *one = to->parts; one < to->parts + to->nparts; one++) {
        if (!isfinite(fraction_of(one)))
            continue;
        best = best && fraction_of(best) >= fraction_of(one) ? best : one;
        worst = worst && fraction_of(worst) <= fraction_of(one) ? worst : one;
    }
    if (!best)
        return;
    to->question = "How close to the limit?";
    if (best == worst)
        frt_say(to, FRT_BASIS_MODELLED, "At the limit %s would take %s, where it takes %s.",
                best->name, frt_quantity(best->timing.floor, FRT_UNIT_SECONDS).text,
                frt_quantity(best->timing.seconds, FRT_UNIT_SECONDS).text);
    else
        frt_say(to, FRT_BASIS_MODELLED, "Kernels range from %s (%s) to %s (%s).",
                frt_percent(fraction_of(worst)).text, worst->name,
                frt_percent(fraction_of(best)).text, best->name);
    if (fraction_of(best) > 1 + negligible)
        frt_say(
            to, FRT_BASIS_TEXT,
            "The limit is that of a copy in memory, so a kernel can pass it if its data stay in a "
            "cache or are mostly read.");
}

static void say_bounds(frt_verdict *to)
{
    const frt_report_view *view = to->subject->view;
    const frt_calibration *calibration = &view->device->calibration;
    if (!view->device->calibrated)
        return;
    to->question = "What bounds it?";
    frt_text list = {0};
    for (int i = 0; i < FRT_COUNT(bounds); i++) {
        double share = share_bound_by(to, bounds[i].name);
        if (share > 0)
            frt_text_add(&list, "%s%s for %s%s", list.length ? ", " : "", bounds[i].words,
                         frt_percent(share).text, list.length ? "" : " of the time");
    }
    if (list.length)
        frt_say(to, FRT_BASIS_MODELLED, "%c%s.", toupper(list.data[0]), list.data + 1);
    frt_text_free(&list);
    frt_say(to, FRT_BASIS_MEASURED, "Memory copies %s, and the %s peak is %s.",
            frt_quantity(frt_copy_bandwidth(calibration), FRT_UNIT_BYTE_RATE).text,
            frt_precision_name(view->precision),
            frt_quantity(frt_peak_flops(calibration, view->precision), FRT_UNIT_FLOP_RATE).text);
}

static void say_remainder(frt_verdict *to)
{
    double excess = 0, seconds = 0;
    for (const frt_verdict_part *one = to->parts; one < to->parts + to->nparts; one++) {
        excess += frt_timing_excess(&one->timing);
        seconds += one->timing.floor > 0 ? fmax(one->timing.seconds, 0) : 0;
    }
    to->question = "Where is the rest?";
    if (seconds == 0) {
        if (to->run && to->subject->view->device->calibrated)
            frt_say(to, FRT_BASIS_TEXT,
                    "Its kernels were not timed one by one: run frtune tune on it.");
        return;
    }
    if (excess < negligible * seconds) {
        frt_say(to, FRT_BASIS_TEXT,
                "Next to nothing is left: only fewer bytes or FLOPs would help.");
        return;
    }
    frt_text list = {0};
    for (int i = 0; to->nparts > 1 && i < to->nparts && i < MOST_NAMED; i++) {
        double share = frt_timing_excess(&to->parts[i].timing) / excess;
        if (share > negligible)
            frt_text_add(&list, "%s%s%s in %s", list.length ? ", " : ": ", frt_percent(share).text,
                         list.length ? "" : " of that is", to->parts[i].name);
    }
    frt_say(to, FRT_BASIS_MODELLED, "The limit accounts for all but %s of %s%s.",
            frt_quantity(excess, FRT_UNIT_SECONDS).text,
            frt_quantity(seconds, FRT_UNIT_SECONDS).text, frt_text_string(&list));
    frt_text_free(&list);
}

static void say_beaten(frt_verdict *to)
{
    const frt_calibration *calibration = &to->subject->view->device->calibration;
    to->question = "Do the ceilings hold?";
    for (int i = 0; i < calibration->nbeaten; i++) {
        const frt_beaten *event = &calibration->beaten[i];
        frt_unit unit = strstr(event->ceiling, "peak") ? FRT_UNIT_FLOP_RATE : FRT_UNIT_BYTE_RATE;
        frt_say(to, FRT_BASIS_MEASURED,
                "%s reached %s, over the %s ceiling of %s; measured again, that is %s.",
                event->kernel, frt_quantity(event->rate, unit).text, event->ceiling,
                frt_quantity(event->before, unit).text, frt_quantity(event->after, unit).text);
    }
}

static int compare_parts(const void *a, const void *b)
{
    const frt_verdict_part *first = a, *second = b;
    double more = frt_timing_excess(&first->timing) - frt_timing_excess(&second->timing);
    return more != 0 ? (more < 0) - (more > 0) : strcmp(first->name, second->name);
}

static bool gather_parts(frt_verdict *of)
{
    const frt_report_view *view = of->subject->view;
    of->nparts = of->run ? of->run->nkernels : view->nwinners;
    if (FRT_ALLOC(of->parts, of->nparts, NULL) != FRT_OK)
        return false;
    for (int i = 0; i < of->nparts; i++) {
        if (of->run) {
            const frt_db_run_kernel *kernel = &of->run->kernels[i];
            of->parts[i] = (frt_verdict_part){kernel->name, frt_timing_of_run_kernel(view, kernel),
                                              frt_winner_behind(view, kernel)};
        } else {
            const frt_report_kernel *winner = view->by_excess[i];
            of->parts[i] = (frt_verdict_part){winner->label, winner->timing, winner};
        }
    }
    qsort(of->parts, (size_t)of->nparts, sizeof(frt_verdict_part), compare_parts);
    return true;
}

static void fill_verdict(const frt_subject *subject, frt_table *table)
{
    const frt_report_view *view = subject->view;
    frt_verdict all = {.subject = subject, .table = table};
    all.run = view->ncases ? view->cases[0].lead : NULL;
    if (!gather_parts(&all)) {
        table->failed = true;
        return;
    }
    say_headline(&all);
    if (all.run)
        say_speed(&all);
    say_closeness(&all);
    say_bounds(&all);
    say_remainder(&all);
    frt_say_cause(&all);
    frt_say_gain(&all);
    if (all.run || all.nparts)
        frt_say_bus(&all);
    frt_say_offload(&all);
    say_beaten(&all);
    free(all.parts);
}

static const frt_column verdict_columns[] = {
    FRT_VIEW_COLUMNS,
    {"question", "Question", FRT_BASIS_TEXT, FRT_UNIT_NONE, FRT_FOR_DATA},
    {"answer", "Answer", FRT_BASIS_TEXT, FRT_UNIT_NONE, FRT_FOR_DATA},
    {"basis", "Basis", FRT_BASIS_WORD, FRT_UNIT_NONE, FRT_FOR_DATA},
    {0},
};

const frt_report_table frt_verdict_table = {"verdict", FRT_OF_VIEW, verdict_columns, fill_verdict};

/* What the verdict says of tuning. */
#include <math.h>

#include "reports/topics/verdict.h"

static double gain_of(const frt_report_kernel *kernel)
{
    return kernel->record->default_seconds / kernel->record->best.seconds;
}

/* Each kernel counts by its time in the stage. */
static void say_case_gain(frt_verdict *to)
{
    double seconds = 0, with_defaults = 0;
    int tuned = 0;
    for (const frt_verdict_part *one = to->parts; one < to->parts + to->nparts; one++) {
        double gain = one->winner ? gain_of(one->winner) : NAN;
        double own = fmax(one->timing.seconds, 0);
        seconds += own;
        with_defaults += gain > 0 ? gain * own : own;
        tuned += gain > 0 && own > 0;
    }
    if (tuned > 0)
        frt_say(to, FRT_BASIS_MODELLED, "The case's kernels have %s the speed of their defaults.",
                frt_quantity(with_defaults / seconds, FRT_UNIT_RATIO).text);
    else
        frt_say(to, FRT_BASIS_TEXT, "None of the case's kernels ran as this database's winner.");
}

static void say_mean_gain(frt_verdict *to)
{
    const frt_report_view *view = to->subject->view;
    double log_sum = 0;
    int count = 0;
    for (int i = 0; i < view->nkernels; i++) {
        double gain = gain_of(&view->kernels[i]);
        if (gain > 0 && isfinite(gain)) {
            log_sum += log(gain);
            count++;
        }
    }
    if (count)
        frt_say(to, FRT_BASIS_MEASURED, "%s the speed of the default%s.",
                frt_quantity(exp(log_sum / count), FRT_UNIT_RATIO).text,
                count > 1 ? "s, as a geometric mean" : "");
}

void frt_say_gain(frt_verdict *to)
{
    const frt_report_view *view = to->subject->view;
    if (view->nkernels == 0)
        return;
    to->question = "What did tuning gain?";
    if (to->run)
        say_case_gain(to);
    else
        say_mean_gain(to);

    double trials = 0, failures = 0;
    for (int i = 0; i < view->nkernels; i++) {
        trials += (double)view->kernels[i].record->trials;
        failures += (double)view->kernels[i].record->failures;
    }
    if (trials > 0)
        frt_say(to, FRT_BASIS_TEXT, "Of %s trial%s, %s failed.",
                frt_quantity(trials, FRT_UNIT_COUNT).text, trials == 1 ? "" : "s",
                failures > 0 ? frt_quantity(failures, FRT_UNIT_COUNT).text : "none");
    if (view->nwinners && view->nwinners < view->nkernels)
        frt_say(to, FRT_BASIS_TEXT, "No variant was right for %d of the kernels.",
                view->nkernels - view->nwinners);
}

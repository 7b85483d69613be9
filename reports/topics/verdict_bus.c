/* What the verdict says of a GPU's bus, and of whether the GPU pays with the copies counted. */
#include <math.h>

#include "models/transfer.h"
#include "reports/topics/verdict.h"

void frt_say_bus(frt_verdict *to)
{
    const frt_db_run *run = to->run;
    to->question = "What crossed the bus?";
    if (!to->subject->view->device->info.is_gpu)
        frt_say(to, FRT_BASIS_TEXT, "Nothing: the data stay in the host's memory.");
    else if (run && run->solved && isfinite(run->uploaded + run->downloaded))
        frt_say(to, FRT_BASIS_COUNTED,
                "%s up to the device and %s down in each step, output included.",
                frt_quantity(run->uploaded, FRT_UNIT_BYTES).text,
                frt_quantity(run->downloaded, FRT_UNIT_BYTES).text);
    else
        frt_say(to, FRT_BASIS_TEXT,
                "Nothing while kernels were timed. frtune solve --profile records a step's bytes.");
}

/* Only a run of the solver knows how many stages make a step. */
static void say_case_break_even(frt_verdict *to, double stages)
{
    const frt_db_run *run = to->run;
    bool has_steps = run->steps > 0 && run->rhs_evals > 0;
    double count = has_steps ? ceil(stages * (double)run->steps / (double)run->rhs_evals) : stages;
    if (isinf(count))
        frt_say(to, FRT_BASIS_MEASURED, "The CPU is faster even without the copies.");
    else if (isfinite(count))
        frt_say(to, FRT_BASIS_MODELLED, "With the pinned copies, the GPU wins from %.0f %s%s.",
                count, has_steps ? "step" : "stage", count == 1 ? "" : "s");
}

static void say_case_offload(frt_verdict *to)
{
    frt_offload offload = frt_offload_of_run(to->subject, to->run);
    if (offload.cpu)
        frt_say(to, FRT_BASIS_MEASURED, "The case has %s the speed that it has on %s.",
                frt_quantity(offload.cpu_seconds / offload.seconds, FRT_UNIT_RATIO).text,
                offload.cpu->label);
    if (isfinite(offload.transfer_seconds))
        frt_say(
            to, FRT_BASIS_MODELLED,
            "Sending the solution there and back takes %s from pinned memory, or %s from pageable.",
            frt_quantity(offload.transfer_seconds, FRT_UNIT_SECONDS).text,
            frt_quantity(offload.pageable_seconds, FRT_UNIT_SECONDS).text);
    if (offload.cpu)
        say_case_break_even(to, offload.break_even);
    else
        frt_say(to, FRT_BASIS_TEXT,
                "Solve it with --device cpu --profile too, to see the break-even.");
}

static void say_kernels_offload(frt_verdict *to)
{
    const frt_report_view *view = to->subject->view;
    double alone = 0, copies = 0;
    double paired_alone = 0, paired_copies = 0, on_cpu = 0; /* of those that a cpu has too */
    for (int i = 0; i < view->nwinners; i++) {
        frt_offload offload = frt_offload_of(to->subject, view->by_excess[i]);
        if (!isfinite(offload.transfer_seconds))
            continue;
        alone += offload.seconds;
        copies += offload.transfer_seconds;
        if (isfinite(offload.cpu_seconds)) {
            paired_alone += offload.seconds;
            paired_copies += offload.transfer_seconds;
            on_cpu += offload.cpu_seconds;
        }
    }
    if (alone == 0)
        return;
    frt_say(to, FRT_BASIS_MODELLED,
            "With pinned copies around every launch, kernels take %s as long.",
            frt_quantity(1 + copies / alone, FRT_UNIT_RATIO).text);
    if (on_cpu == 0) {
        frt_say(to, FRT_BASIS_TEXT, "Tune them with --device cpu too, to see the break-even.");
        return;
    }
    double launches = ceil(frt_break_even_launches(paired_alone, paired_copies, on_cpu));
    if (isinf(launches))
        frt_say(to, FRT_BASIS_MODELLED, "The CPU is faster even without the copies.");
    else
        frt_say(to, FRT_BASIS_MODELLED,
                "Alone they have %s the CPU's speed, so the GPU wins from %.0f launch%s between "
                "copies.",
                frt_quantity(on_cpu / paired_alone, FRT_UNIT_RATIO).text, launches,
                launches == 1 ? "" : "es");
}

void frt_say_offload(frt_verdict *to)
{
    if (!to->subject->view->device->info.is_gpu)
        return;
    to->question = "Is the GPU worth it?";
    if (to->run)
        say_case_offload(to);
    else
        say_kernels_offload(to);
}

/* What the verdict says of why the kernel with most to gain is far from its limit. */
#include <math.h>
#include <string.h>

#include "reports/topics/verdict.h"

/* From this share of a ceiling, a kernel counts as bound by it. */
static const double near_ceiling = 0.75;

static void say_resources(frt_verdict *to, const frt_report_kernel *winner)
{
    const frt_resources *uses = &winner->record->best.resources;
    if (uses->registers <= 0 || uses->spill_bytes < 0 || uses->shared_bytes < 0)
        return;
    frt_say(to, FRT_BASIS_COUNTED,
            "A thread uses %d registers and spills %s, and a block uses %s of shared memory.",
            uses->registers,
            uses->spill_bytes ? frt_quantity(uses->spill_bytes, FRT_UNIT_BYTES).text : "none",
            frt_quantity(uses->shared_bytes, FRT_UNIT_BYTES).text);
    if (isfinite(winner->occupancy))
        frt_say(to, FRT_BASIS_MODELLED, "It occupies %s of the device's threads.",
                frt_percent(winner->occupancy).text);
}

void frt_say_cause(frt_verdict *to)
{
    const frt_verdict_part *worst = to->parts;
    if (to->nparts == 0 || !(worst->timing.floor < near_ceiling * worst->timing.seconds))
        return;
    const frt_calibration *calibration = &to->subject->view->device->calibration;
    const frt_work *work = &worst->timing.work;
    double flop_rate = work->flops / worst->timing.seconds;
    double byte_rate = work->bytes / worst->timing.seconds;
    double of_fma = flop_rate / calibration->peaks[work->precision][FRT_FMA].value;

    to->question = "Why?";
    if (strcmp(worst->timing.bound, "launch") == 0) {
        frt_say(to, FRT_BASIS_MEASURED, "%s has too little work: even an empty launch takes %s.",
                worst->name, frt_quantity(calibration->launch.value, FRT_UNIT_SECONDS).text);
    } else if (of_fma >= near_ceiling && of_fma <= 1) {
        frt_say(to, FRT_BASIS_MODELLED,
                "%s reaches %s of the FMA rate, and the peak above that needs matrix instructions.",
                worst->name, frt_percent(of_fma).text);
    } else {
        frt_say(to, FRT_BASIS_MODELLED,
                "%s reaches %s of the copy rate and %s of the peak, so something else holds it "
                "back too.",
                worst->name, frt_percent(byte_rate / frt_copy_bandwidth(calibration)).text,
                frt_percent(flop_rate / frt_peak_flops(calibration, work->precision)).text);
        if (worst->winner)
            say_resources(to, worst->winner);
    }
}

#include "tuner/script/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/worker/worker.h"

static const frt_patience PATIENCE = {.seconds = 60};

static frt_status take_answer(const char *result, frt_precision precision,
                              frt_sample_operand *operand, frt_error *err)
{
    const char *initial = operand->initial;
    if (!operand->expected && memcmp(result, initial, operand->bytes) != 0)
        return frt_fail(err, FRT_EINPUT, "it changed its input");
    if (!operand->expected || operand->fates[0] == FRT_SCRATCH)
        return FRT_OK;

    size_t size = frt_real_bytes(precision), written = 0;
    for (size_t i = 0; i < operand->bytes / size; i++) {
        operand->expected[i] = frt_real_get(result, precision, i);
        bool finite = isfinite(operand->expected[i]);
        if (!finite && memcmp(result + i * size, initial + i * size, size) != 0)
            return frt_fail(err, FRT_EINPUT, "value %zu is not finite", i);
        operand->fates[i] = finite ? FRT_WRITTEN : FRT_KEPT;
        written += finite;
    }
    return written > 0 ? FRT_OK : frt_fail(err, FRT_EINPUT, "it wrote no values");
}

static frt_status receive_answer(frt_worker *worker, const frt_own_kernel *kernel,
                                 frt_sample *sample, frt_error *err)
{
    frt_status st = FRT_OK;
    for (int i = 0; i < sample->noperands && st == FRT_OK; i++) {
        frt_sample_operand *operand = &sample->operands[i];
        char *result = NULL;
        st = FRT_ALLOC(result, operand->bytes, err);
        if (st == FRT_OK)
            st = frt_worker_receive(worker, result, operand->bytes, PATIENCE, err);
        if (st == FRT_OK)
            st = take_answer(result, sample->precision, operand, err);
        if (st != FRT_OK)
            frt_error_prefix(err, "%s", kernel->timed[i].name);
        free(result);
    }
    return st;
}

/* Frees the message. */
static frt_status ask(frt_worker *worker, frt_task task, frt_text *message, frt_error *err)
{
    frt_reply reply;
    frt_status st =
        frt_worker_call(worker, (frt_request){.task = task}, message, PATIENCE, &reply, err);
    frt_text_free(message);
    if (st == FRT_OK && reply.outcome != FRT_TRIAL_OK)
        return frt_fail(err, FRT_EINPUT, "%s", reply.error.message);
    return st;
}

static frt_status run_in(frt_worker *worker, const frt_own_variant *reference,
                         const frt_own_kernel *kernel, frt_sample *sample, frt_error *err)
{
    /* It runs at the checked size alone, so each buffer at full size is a single value. */
    frt_dataset dataset = {.precision = sample->precision, .nbuffers = sample->noperands};
    for (int i = 0; i < sample->noperands; i++) {
        frt_dataset_buffer *buffer = &dataset.buffers[i];
        *buffer = (frt_dataset_buffer){.checked = sample->operands[i], .bytes = sizeof(double)};
        frt_format(buffer->name, sizeof buffer->name, "%s", kernel->timed[i].name);
    }
    frt_text message = {0};
    frt_pack_dataset(&message, &dataset);
    FRT_TRY(ask(worker, FRT_TASK_DATASET, &message, err));

    frt_variant_code code = {.source.code = reference->code};
    frt_format(code.source.entry, sizeof code.source.entry, "%s", reference->entry);
    code.calls[FRT_CHECKED] = reference->calls[FRT_CHECKED];
    frt_pack_code(&message, &code, NULL);
    FRT_TRY(ask(worker, FRT_TASK_REFERENCE, &message, err));
    return receive_answer(worker, kernel, sample, err);
}

frt_status frt_reference_run(const char *spec, const frt_own_variant *reference,
                             const frt_own_kernel *kernel, frt_sample *sample, frt_error *err)
{
    frt_device *device = NULL;
    frt_worker worker = {0};
    frt_status st = frt_device_open(spec, &device, err);
    if (st == FRT_OK)
        st = frt_worker_start(&worker, frt_device_describe(device), false, NULL, err);
    if (st == FRT_OK)
        st = run_in(&worker, reference, kernel, sample, err);
    frt_worker_stop(&worker);
    frt_device_close(device);
    return st;
}

#include "tuner/script/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static frt_status take_answer(const void *result, frt_precision precision, int buffer,
                              frt_sample_operand *operand, frt_error *err)
{
    if (!operand->expected && memcmp(result, operand->initial, operand->bytes) != 0)
        return frt_fail(err, FRT_EINPUT, "it changes buffer %d, which is an input", buffer + 1);
    if (!operand->expected || operand->fates[0] == FRT_SCRATCH)
        return FRT_OK;

    size_t size = frt_real_bytes(precision), written = 0;
    for (size_t i = 0; i < operand->bytes / size; i++) {
        operand->expected[i] = frt_real_get(result, precision, i);
        operand->fates[i] = isfinite(operand->expected[i]) ? FRT_WRITTEN : FRT_KEPT;
        written += operand->fates[i] == FRT_WRITTEN;
        if (operand->fates[i] == FRT_KEPT &&
            memcmp((const char *)result + i * size, (char *)operand->initial + i * size, size) != 0)
            return frt_fail(err, FRT_EINPUT, "value %zu of buffer %d is not finite", i, buffer + 1);
    }
    if (written == 0)
        return frt_fail(err, FRT_EINPUT, "it gives no values for buffer %d", buffer + 1);
    return FRT_OK;
}

static frt_status read_back(frt_device *device, const frt_buffer *buffer, int index,
                            frt_sample *sample, frt_error *err)
{
    frt_sample_operand *operand = &sample->operands[index];
    char *result = NULL;
    frt_status st = FRT_ALLOC(result, operand->bytes, err);
    if (st == FRT_OK)
        st = frt_buffer_read(device, buffer, 0, result, operand->bytes, err);
    if (st == FRT_OK)
        st = take_answer(result, sample->precision, index, operand, err);
    free(result);
    return st;
}

static frt_status launch(frt_device *device, frt_program *program, frt_call call,
                         frt_buffer *buffers, frt_sample *sample, frt_error *err)
{
    for (int i = 0; i < sample->noperands; i++) {
        const frt_sample_operand *operand = &sample->operands[i];
        FRT_TRY(frt_buffer_create(device, operand->bytes, FRT_ON_DEVICE, &buffers[i], err));
        FRT_TRY(frt_buffer_write(device, &buffers[i], 0, operand->initial, operand->bytes, err));
    }
    for (int i = 0; i < call.nargs; i++)
        if (call.args[i].kind == FRT_ARG_BUFFER)
            call.args[i].handle = buffers[call.args[i].i64].handle;
    FRT_TRY(frt_program_launch(program, &call.launch, call.args, call.nargs, err));
    for (int i = 0; i < sample->noperands; i++)
        FRT_TRY(read_back(device, &buffers[i], i, sample, err));
    return FRT_OK;
}

frt_status frt_reference_run(const char *spec, const frt_own_variant *reference, frt_sample *sample,
                             frt_error *err)
{
    frt_device *device = NULL;
    frt_program *program = NULL;
    frt_buffer buffers[FRT_MAX_OPERANDS] = {0};
    frt_code code = {.source = frt_text_string(&reference->code), .entry = reference->entry};
    FRT_TRY(frt_device_open(spec, &device, err));
    frt_status st = frt_program_load(device, &code, &program, err);
    if (st == FRT_OK)
        st = launch(device, program, reference->calls[FRT_CHECKED], buffers, sample, err);
    for (int i = 0; i < sample->noperands; i++)
        frt_buffer_free(device, &buffers[i]);
    frt_program_free(program);
    frt_device_close(device);
    return st == FRT_UNFIT ? FRT_EINPUT : st;
}

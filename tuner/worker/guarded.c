#include "tuner/worker/guarded.h"

enum { GUARD_BYTES = 32768, GUARD_WORDS = GUARD_BYTES / sizeof(uint32_t) };

/* Signalling NaNs: they spoil any result that reads them, and arithmetic in place changes them. */
static const uint32_t MARKS[] = {[FRT_F64] = 0xfff5a500, [FRT_F32] = 0xffa5a500};

void frt_guarded_free(frt_device *device, frt_guarded *buffer)
{
    frt_buffer_free(device, &buffer->data);
    frt_buffer_free(device, &buffer->whole);
}

frt_status frt_guarded_resize(frt_device *device, frt_guarded *buffer, size_t bytes,
                              frt_precision precision, int number, frt_error *err)
{
    size_t needed = bytes + 2 * (size_t)GUARD_BYTES;
    frt_buffer_free(device, &buffer->data);
    if (buffer->whole.bytes < needed) {
        frt_buffer_free(device, &buffer->whole);
        FRT_TRY(frt_buffer_create(device, needed, FRT_ON_DEVICE, &buffer->whole, err));
    }
    /* A view cannot be empty. */
    FRT_TRY(frt_buffer_view(device, &buffer->whole, GUARD_BYTES, bytes ? bytes : 1, &buffer->data,
                            err));
    buffer->data.bytes = bytes;
    buffer->mark = MARKS[precision] + (uint32_t)number;

    uint32_t guard[GUARD_WORDS];
    for (int i = 0; i < GUARD_WORDS; i++)
        guard[i] = buffer->mark;
    FRT_TRY(frt_buffer_write(device, &buffer->whole, 0, guard, sizeof guard, err));
    return frt_buffer_write(device, &buffer->whole, GUARD_BYTES + bytes, guard, sizeof guard, err);
}

frt_status frt_guarded_check(frt_device *device, const frt_guarded *buffer, frt_error *err)
{
    for (int after = 0; after < 2; after++) {
        uint32_t guard[GUARD_WORDS];
        size_t offset = after ? GUARD_BYTES + buffer->data.bytes : 0;
        FRT_TRY(frt_buffer_read(device, &buffer->whole, offset, guard, sizeof guard, err));
        for (int i = 0; i < GUARD_WORDS; i++)
            if (guard[i] != buffer->mark)
                return frt_fail(err, FRT_ERUN, "it wrote out of bounds, %s",
                                after ? "past the end" : "before the start");
    }
    return FRT_OK;
}

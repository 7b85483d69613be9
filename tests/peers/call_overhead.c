/* call_overhead [DEVICE]: what frt_multiplier_apply costs beyond the bare launch of its kernel.

   One call is watched, to learn its launch. That launch is then repeated bare, through the driver's
   cuLaunchKernel or the cpu back end's call of the compiled function, in turns with the whole call.
   The kernel has almost nothing to do, so the host's time is what counts. */
#include <stdio.h>
#include <string.h>

#include "kernels/base/clock.h"
#include "kernels/device/backend.h"
#include "kernels/device/cuda_driver.h"
#include "models/fit.h"
#include "tuner/api/context.h"

/* A batch is too short to fill a GPU's queue, which would make the host wait. */
enum { N = 32, BATCH = 200, ROUNDS = 501 };

static struct {
    const frt_backend *backend;
    frt_program *program;
    frt_launch launch;
    frt_arg args[FRT_MAX_ARGS];
    void *addresses[FRT_MAX_ARGS];
    int count;
    void *function; /* on CUDA */
} seen;

static frt_status watch_backend(frt_program *program, const frt_launch *launch, const frt_arg *args,
                                int count, frt_error *err)
{
    seen.program = program;
    seen.launch = *launch;
    seen.count = count;
    memcpy(seen.args, args, (size_t)count * sizeof *args);
    for (int i = 0; i < count; i++)
        seen.addresses[i] = &seen.args[i].handle;
    return seen.backend->launch(program, launch, args, count, err);
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
static int watch_driver(void *function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,
                        unsigned threads_x, unsigned threads_y, unsigned threads_z,
                        unsigned shared_bytes, void *stream, void **args, void **extra)
{
    seen.function = function;
    return 0;
}
#pragma GCC diagnostic pop

typedef struct bench {
    frt_context *context;
    frt_multiplier *multiplier;
    frt_buffer b, c;
    frt_error err;
} bench;

static frt_status whole_call(bench *on)
{
    return frt_multiplier_apply(on->multiplier, N, on->b.handle, N, on->c.handle, N, NULL,
                                &on->err);
}

static frt_status bare_launch(bench *on)
{
    const frt_launch *shape = &seen.launch;
    if (!seen.function)
        return seen.backend->launch(seen.program, shape, seen.args, seen.count, &on->err);
    int result = frt_cu.launch(seen.function, (unsigned)shape->blocks[0], 1, 1, shape->threads[0],
                               1, 1, (unsigned)shape->shared_bytes, NULL, seen.addresses, NULL);
    return result ? frt_fail(&on->err, FRT_EDEVICE, "cuLaunchKernel gave %d", result) : FRT_OK;
}

static frt_status watch_one_call(bench *on)
{
    frt_device *device = on->context->device;
    frt_backend watcher = *device->backend;
    __typeof__(frt_cu.launch) driver_launch = frt_cu.launch;
    seen.backend = device->backend;
    watcher.launch = watch_backend;
    device->backend = &watcher;
    frt_cu.launch = watch_driver;
    frt_status st = whole_call(on);
    frt_cu.launch = driver_launch;
    device->backend = seen.backend;
    return st;
}

static frt_status time_batch(bench *on, frt_status (*call)(bench *), double *seconds)
{
    double start = frt_now();
    for (int i = 0; i < BATCH; i++)
        FRT_TRY(call(on));
    *seconds = (frt_now() - start) / BATCH;
    frt_stream_borrow(on->context->device, NULL);
    frt_status st = frt_device_finish(on->context->device, &on->err);
    frt_stream_return(on->context->device);
    return st;
}

static frt_status measure(bench *on, const char *spec)
{
    FRT_TRY(frt_context_open(NULL, spec, &on->context, &on->err));
    FRT_TRY(frt_multiplier_load(on->context, "quad-p1-m0", FRT_F64, 1, 0, N, &on->multiplier,
                                &on->err));
    frt_device *device = on->context->device;
    size_t bytes = sizeof(double) * N * frt_multiplier_get_info(on->multiplier)->rows;
    FRT_TRY(frt_buffer_create(device, bytes, FRT_ON_DEVICE, &on->b, &on->err));
    FRT_TRY(frt_buffer_create(device, bytes, FRT_ON_DEVICE, &on->c, &on->err));
    FRT_TRY(frt_buffer_zero(device, &on->b, &on->err));
    FRT_TRY(watch_one_call(on));

    double whole[ROUNDS], bare[ROUNDS], extra[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        FRT_TRY(time_batch(on, whole_call, &whole[round]));
        FRT_TRY(time_batch(on, bare_launch, &bare[round]));
        extra[round] = whole[round] - bare[round];
    }
    printf("%s (%s), medians of %d batches of %d calls\n", frt_device_describe(device)->name,
           frt_context_device(on->context), ROUNDS, BATCH);
    printf("frt_multiplier_apply  %6.3f us\n", 1e6 * frt_quantile(whole, ROUNDS, 0.5));
    printf("bare launch           %6.3f us\n", 1e6 * frt_quantile(bare, ROUNDS, 0.5));
    printf("difference            %6.3f us\n", 1e6 * frt_quantile(extra, ROUNDS, 0.5));
    return FRT_OK;
}

int main(int argc, char **argv)
{
    bench on = {0};
    frt_status st = measure(&on, argc > 1 ? argv[1] : NULL);
    if (st != FRT_OK)
        fprintf(stderr, "%s\n", on.err.message);
    if (on.context) {
        frt_buffer_free(on.context->device, &on.b);
        frt_buffer_free(on.context->device, &on.c);
    }
    frt_multiplier_free(on.multiplier);
    frt_context_close(on.context);
    return st != FRT_OK;
}

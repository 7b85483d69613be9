/* The contract of device.h, on every back end that has a device. */
#include <stdlib.h>

#include "kernels/base/memory.h"
#include "kernels/device/device.h"
#include "tests/support/checks.h"

enum { COUNT = 1000, THREADS = 64 };

static const char *spec;

/* x[i] = x[i] * a + b + c, with one argument of each kind. */
static const char *const sources[] = {
    [FRT_C] = "void scale(void **args) {\n"
              "    double *x = *(double **)args[0];\n"
              "    #pragma omp parallel for\n"
              "    for (long i = 0; i < *(long *)args[1]; i++)\n"
              "        x[i] = x[i] * *(double *)args[2] + *(float *)args[3] + *(int *)args[4];\n"
              "}\n",
    [FRT_CUDA] =
        "extern \"C\" __global__ void scale(double *x, long n, double a, float b, int c) {\n"
        "    long i = blockIdx.x * blockDim.x + threadIdx.x;\n"
        "    if (i < n) x[i] = x[i] * a + b + c;\n"
        "}\n",
    [FRT_OPENCL] = "__kernel void scale(__global double *x, long n, double a, float b, int c) {\n"
                   "    long i = get_global_id(0);\n"
                   "    if (i < n) x[i] = x[i] * a + b + c;\n"
                   "}\n",
};

typedef struct fixture {
    frt_device *device;
    const frt_device_info *info;
    frt_program *program;
    frt_buffer buffer;
} fixture;

static int open_device(void **state)
{
    fixture *f = calloc(1, sizeof *f);
    *state = f;
    if (!f || frt_device_open(spec, &f->device, NULL) != FRT_OK)
        return 0;
    f->info = frt_device_describe(f->device);
    frt_code code = {.source = sources[f->info->language], .entry = "scale"};
    assert_succeeds(frt_program_load(f->device, &code, &f->program, &err));
    assert_succeeds(
        frt_buffer_create(f->device, COUNT * sizeof(double), FRT_ON_DEVICE, &f->buffer, &err));
    return 0;
}

static int close_device(void **state)
{
    fixture *f = *state;
    frt_buffer_free(f->device, &f->buffer);
    frt_program_free(f->program);
    frt_device_close(f->device);
    free(f);
    return 0;
}

static void write_ramp(const fixture *f, const frt_buffer *buffer)
{
    double values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = i;
    assert_succeeds(frt_buffer_write(f->device, buffer, 0, values, sizeof values, &err));
}

/* Skips the test without a device; otherwise the buffer holds 0, 1, 2... */
static fixture *start(void **state)
{
    fixture *f = *state;
    if (!f->device) {
        print_message("needs a %s device\n", spec);
        skip();
    }
    write_ramp(f, &f->buffer);
    return f;
}

/* x becomes 2 x + 3.5. */
static frt_status launch_with(const fixture *f, const frt_buffer *buffer, int threads,
                              frt_error *err)
{
    frt_arg args[] = {{FRT_ARG_BUFFER, .handle = buffer->handle},
                      {FRT_ARG_I64, .i64 = (int64_t)(buffer->bytes / sizeof(double))},
                      {FRT_ARG_F64, .f64 = 2},
                      {FRT_ARG_F32, .f32 = 0.5F},
                      {FRT_ARG_I32, .i32 = 3}};
    frt_launch shape = {.blocks = {COUNT / THREADS + 1}, .threads = {threads}};
    return frt_program_launch(f->program, &shape, args, FRT_COUNT(args), err);
}

static void launch(const fixture *f, const frt_buffer *buffer)
{
    assert_succeeds(launch_with(f, buffer, THREADS, &err));
}

static void assert_line(const fixture *f, const frt_buffer *buffer, double slope, double offset)
{
    double values[COUNT];
    assert_succeeds(frt_buffer_read(f->device, buffer, 0, values, sizeof values, &err));
    for (int i = 0; i < COUNT; i++)
        assert_true(values[i] == slope * i + offset);
}

static void launches_run_in_order_and_are_timed(void **state)
{
    fixture *f = start(state);
    double seconds = 0;
    assert_succeeds(frt_timer_start(f->device, &err));
    launch(f, &f->buffer);
    launch(f, &f->buffer);
    assert_succeeds(frt_timer_stop(f->device, &seconds, &err));
    assert_true(seconds > 0);
    assert_line(f, &f->buffer, 4, 10.5);
    assert_succeeds(frt_buffer_zero(f->device, &f->buffer, &err));
    assert_line(f, &f->buffer, 0, 0);
}

static void every_placement_holds_data(void **state)
{
    fixture *f = start(state);
    for (frt_placement placement = FRT_ON_DEVICE; placement <= FRT_MAPPED; placement++) {
        frt_buffer other = {0};
        frt_status st = frt_buffer_create(f->device, f->buffer.bytes, placement, &other, NULL);
        if (f->info->language == FRT_OPENCL && placement >= FRT_MANAGED) {
            assert_int_equal(st, FRT_UNFIT);
            continue;
        }
        assert_int_equal(st, FRT_OK);
        assert_succeeds(frt_buffer_copy(f->device, &other, 0, &f->buffer, 0, other.bytes, &err));
        assert_line(f, &other, 1, 0);
        if (placement != FRT_PINNED && placement != FRT_PAGEABLE) {
            launch(f, &other);
            assert_line(f, &other, 2, 3.5);
        }
        assert_succeeds(frt_buffer_zero(f->device, &other, &err));
        assert_line(f, &other, 0, 0);
        frt_buffer_free(f->device, &other);
    }
}

static void large_copies_keep_every_byte(void **state)
{
    enum { BYTES = (5 << 20) + 13 };
    fixture *f = start(state);
    frt_buffer large = {0};
    frt_buffer host = {0};
    assert_succeeds(frt_buffer_create(f->device, BYTES + 7, FRT_ON_DEVICE, &large, &err));
    assert_succeeds(frt_buffer_create(f->device, (size_t)2 * BYTES, FRT_PAGEABLE, &host, &err));
    unsigned char *bytes = host.host;
    for (int i = 0; i < 2 * BYTES; i++)
        bytes[i] = (unsigned char)(i % 251);
    assert_succeeds(frt_buffer_write(f->device, &large, 7, bytes, BYTES, &err));
    assert_succeeds(frt_buffer_read(f->device, &large, 7, bytes + BYTES, BYTES, &err));
    assert_int_equal(memcmp(bytes, bytes + BYTES, BYTES), 0);
    frt_buffer_free(f->device, &host);
    frt_buffer_free(f->device, &large);
}

static void a_view_is_part_of_its_buffer(void **state)
{
    enum { FIRST = 4096 / sizeof(double), LENGTH = 100 };
    fixture *f = start(state);
    frt_buffer view = {0};
    assert_succeeds(
        frt_buffer_view(f->device, &f->buffer, 4096, LENGTH * sizeof(double), &view, &err));
    launch(f, &view);
    assert_succeeds(frt_device_finish(f->device, &err));
    frt_buffer_free(f->device, &view);
    double values[COUNT];
    assert_succeeds(frt_buffer_read(f->device, &f->buffer, 0, values, sizeof values, &err));
    for (int i = 0; i < COUNT; i++)
        assert_true(values[i] == (i >= FIRST && i < FIRST + LENGTH ? 2 * i + 3.5 : i));
}

static void copies_aside_keep_their_order(void **state)
{
    fixture *f = start(state);
    frt_buffer pinned = {0};
    size_t bytes = f->buffer.bytes;
    assert_succeeds(frt_buffer_create(f->device, bytes, FRT_PINNED, &pinned, &err));
    launch(f, &f->buffer);
    assert_succeeds(frt_aside_fork(f->device, &err));
    assert_succeeds(frt_aside_copy(f->device, &pinned, 0, &f->buffer, 0, bytes, &err));
    assert_succeeds(frt_aside_wait(f->device, &err));
    double *values = pinned.host;
    for (int i = 0; i < COUNT; i++) {
        assert_true(values[i] == 2 * i + 3.5);
        values[i] = -i;
    }
    assert_succeeds(frt_aside_copy(f->device, &f->buffer, 0, &pinned, 0, bytes, &err));
    assert_succeeds(frt_aside_join(f->device, &err));
    launch(f, &f->buffer);
    assert_line(f, &f->buffer, -2, 3.5);
    frt_buffer_free(f->device, &pinned);
}

static void a_recording_runs_only_when_replayed(void **state)
{
    fixture *f = start(state);
    frt_status st = frt_recording_begin(f->device, NULL);
    assert_int_equal(st, f->info->language == FRT_CUDA ? FRT_OK : FRT_UNFIT);
    if (st != FRT_OK)
        return;
    frt_recording *recording = NULL;
    launch(f, &f->buffer);
    assert_succeeds(frt_recording_end(f->device, &recording, &err));
    assert_line(f, &f->buffer, 1, 0);
    assert_succeeds(frt_recording_replay(recording, &err));
    assert_succeeds(frt_recording_replay(recording, &err));
    assert_line(f, &f->buffer, 4, 10.5);
    frt_recording_free(recording);
}

static void work_goes_to_a_borrowed_stream(void **state)
{
    fixture *f = start(state);
    frt_buffer wrapped = frt_buffer_wrap(f->buffer.handle, f->buffer.bytes);
    frt_stream_borrow(f->device, NULL);
    launch(f, &wrapped);
    assert_succeeds(frt_device_finish(f->device, &err));
    frt_stream_return(f->device);
    assert_line(f, &f->buffer, 2, 3.5);
}

static void check_gemm(const fixture *f, frt_precision precision)
{
    enum { M = 3, K = 2, N = 37, LD = 40 };
    const int counts[] = {M * K, K * LD, M * LD};
    double values[3][M * LD];
    frt_buffer buffers[3] = {{0}};
    for (int i = 0; i < 3; i++) {
        size_t bytes = (size_t)counts[i] * frt_real_bytes(precision);
        for (int j = 0; j < counts[i]; j++)
            frt_real_set(values[i], precision, j, i == 2 ? NAN : (double)(j + 1));
        assert_succeeds(frt_buffer_create(f->device, bytes, FRT_ON_DEVICE, &buffers[i], &err));
        assert_succeeds(frt_buffer_write(f->device, &buffers[i], 0, values[i], bytes, &err));
    }
    frt_gemm gemm = {precision,        M, N, K, LD, LD, 2, 0, buffers[0].handle, buffers[1].handle,
                     buffers[2].handle};
    assert_succeeds(frt_device_gemm(f->device, &gemm, &err));
    assert_succeeds(frt_buffer_read(f->device, &buffers[2], 0, values[2], buffers[2].bytes, &err));
    for (int at = 0; at < M * LD; at++) {
        int i = at / LD;
        int j = at % LD;
        double got = frt_real_get(values[2], precision, at);
        assert_true(j < N ? got == 2 * ((K * i + 1) * (j + 1) + (K * i + 2) * (LD + j + 1))
                          : isnan(got));
    }
    for (int i = 0; i < 3; i++)
        frt_buffer_free(f->device, &buffers[i]);
}

static void gemm_is_row_major_and_leaves_the_padding(void **state)
{
    fixture *f = start(state);
    if (!f->info->has_blas) {
        assert_int_equal(frt_device_gemm(f->device, &(frt_gemm){0}, NULL), FRT_UNFIT);
        return;
    }
    check_gemm(f, FRT_F64);
    check_gemm(f, FRT_F32);
}

static void refusals_say_why(void **state)
{
    fixture *f = start(state);
    frt_error err;
    frt_program *program = NULL;
    frt_code broken = {.source = "int f(void) { return no_such_name; }", .entry = "f"};
    assert_int_equal(frt_device_compile(f->device, &broken, NULL, &err), FRT_UNFIT);
    assert_non_null(strstr(err.message, "no_such_name"));
    frt_code misnamed = {.source = sources[f->info->language], .entry = "other"};
    assert_int_equal(frt_program_load(f->device, &misnamed, &program, &err), FRT_UNFIT);
    assert_non_null(strstr(err.message, "'other'"));

    frt_buffer huge = {0};
    assert_int_equal(frt_buffer_create(f->device, (size_t)1 << 50, FRT_ON_DEVICE, &huge, &err),
                     FRT_ENOMEM);
    double value = 0;
    assert_int_equal(frt_buffer_read(f->device, &f->buffer, f->buffer.bytes - 4, &value, 8, &err),
                     FRT_EINPUT);
    if (f->info->language != FRT_C)
        assert_int_equal(launch_with(f, &f->buffer, 2 * f->info->max_block, &err), FRT_UNFIT);
    launch(f, &f->buffer);
    assert_line(f, &f->buffer, 2, 3.5);
}

static void shared_memory_reaches_its_limit(void **state)
{
    fixture *f = start(state);
    frt_code code = {.source = "extern \"C\" __global__ void far(double *x, long last) {\n"
                               "    extern __shared__ double tile[];\n"
                               "    tile[last - threadIdx.x] = x[threadIdx.x];\n"
                               "    __syncthreads();\n"
                               "    x[threadIdx.x] = tile[last - (blockDim.x - 1 - threadIdx.x)];\n"
                               "}\n",
                     .entry = "far"};
    frt_program *program = NULL;
    assert_succeeds(frt_program_load(f->device, &code, &program, &err));
    frt_arg args[] = {{FRT_ARG_BUFFER, .handle = f->buffer.handle},
                      {FRT_ARG_I64, .i64 = (int64_t)(f->info->max_shared / sizeof(double)) - 1}};
    frt_launch shape = {.blocks = {1}, .threads = {COUNT}, .shared_bytes = f->info->max_shared};
    assert_succeeds(frt_program_launch(program, &shape, args, 2, &err));
    assert_line(f, &f->buffer, -1, COUNT - 1);
    shape.shared_bytes += 8;
    assert_int_equal(frt_program_launch(program, &shape, args, 2, NULL), FRT_UNFIT);
    frt_program_free(program);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(launches_run_in_order_and_are_timed),
        cmocka_unit_test(every_placement_holds_data),
        cmocka_unit_test(large_copies_keep_every_byte),
        cmocka_unit_test(a_view_is_part_of_its_buffer),
        cmocka_unit_test(copies_aside_keep_their_order),
        cmocka_unit_test(a_recording_runs_only_when_replayed),
        cmocka_unit_test(work_goes_to_a_borrowed_stream),
        cmocka_unit_test(gemm_is_row_major_and_leaves_the_padding),
        cmocka_unit_test(refusals_say_why),
    };
    const struct CMUnitTest cuda_tests[] = {cmocka_unit_test(shared_memory_reaches_its_limit)};
    static const char *const specs[] = {"cpu", "opencl", "cuda"};
    int failures = 0;
    for (int i = 0; i < FRT_COUNT(specs); i++) {
        spec = specs[i];
        failures += cmocka_run_group_tests_name(spec, tests, open_device, close_device);
    }
    return failures + cmocka_run_group_tests_name(spec, cuda_tests, open_device, close_device);
}

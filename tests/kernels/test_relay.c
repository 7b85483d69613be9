/* A relay on one array, as the solver runs it: elements wait for what earlier ones post. */
#include <math.h>

#include "kernels/describe/description.h"
#include "kernels/schedule/emulate.h"
#include "models/work.h"
#include "tests/support/checks.h"
#include "tests/support/graph_trial.h"
#include "tests/support/product_trial.h"

/* The operands, in the order of relay.lua. */
enum { U, LINKS, AWAITED, V, POSTED, CLEARED };
enum { POINTS = 4, COMPONENTS = 2, SLOT = POINTS * COMPONENTS, LANES = 8, MOST = 30000 };

/* Element e posts to slot e + `distance`, and reads slot e. So no element posts to the first slots,
   which are filled beforehand, and none clears the last. */
typedef struct chain {
    lua_State *lua;
    frt_description description;
    int elements, distance;
    double u[MOST * 2 * SLOT], v[MOST * SLOT], slots[2 * MOST * SLOT];
    frt_link links[2 * MOST];
} chain;

static chain it;

/* Every third element posts zeros, which must not be taken for blanks. */
static double given(int element, int component, int point)
{
    return element % 3 == 0 ? 0 : element + 0.5 * component + 0.0625 * point;
}

static int64_t place_of(int operand, int element, int component, int point)
{
    return frt_field_index(&it.description.graph.operands[operand], LANES, 0, element, component,
                           point);
}

static void describe(const frt_device_info *device)
{
    assert_succeeds(frt_lua_open(&it.lua, &err));
    assert_succeeds(frt_lua_run_file(it.lua, "tests/kernels/relay.lua", &err));
    assert_succeeds(frt_describe(it.lua, device, FRT_F64, &it.description, &err));
}

static void forget(void)
{
    frt_description_free(&it.description);
    frt_lua_close(it.lua);
}

static void lay_chain(int elements, int distance)
{
    it.elements = elements;
    it.distance = distance;
    memset(it.slots, 0, sizeof it.slots);
    for (int e = 0; e < elements; e++) {
        it.links[2 * e] = frt_link_make((int64_t)(e + distance) * POINTS, 0, 0);
        it.links[2 * e + 1] =
            frt_link_make((int64_t)e * POINTS, 0, (e >= distance) << FRT_LINK_AWAITED);
        for (int i = 0; i < 2 * SLOT; i++)
            it.u[place_of(U, e, i / SLOT, i % SLOT)] = given(e, i / SLOT, i % SLOT);
    }
    for (int i = 0; i < distance * SLOT; i++)
        it.slots[i] = i % 2 * 7;
}

static void expect_relayed(void)
{
    for (int e = 0; e < it.elements; e++) {
        for (int i = 0; i < SLOT; i++) {
            int c = i / POINTS, from = (i + 1) % POINTS, owner = e - it.distance;
            double posted = given(owner, c, from) + given(owner, c, from + POINTS);
            assert_true(it.v[place_of(V, e, c, i % POINTS)] == (owner < 0 ? from % 2 * 7 : posted));
            double left = it.slots[e * SLOT + i];
            assert_true(owner < 0 ? left == i % 2 * 7 : left == 0 && !signbit(left));
        }
    }
}

static frt_status emulate(const frt_device_info *device, const char *text, frt_error *fault)
{
    frt_variant variant;
    frt_schedule schedule;
    frt_emulation launch = {
        .data = {it.u, it.links, it.slots, it.v, it.slots, it.slots},
        .end = it.elements,
    };
    frt_extent extent = {it.elements, .slot_points = (int64_t)(it.elements + it.distance) * POINTS};
    for (int i = U; i <= CLEARED; i++)
        launch.bytes[i] = frt_operand_bytes(&it.description.graph, i, &extent);
    assert_succeeds(frt_variant_parse(text, &variant, &err));
    frt_status st = frt_schedule_create(&it.description.graph, &variant,
                                        &(frt_target){.device = device}, &schedule, fault);
    if (st == FRT_OK)
        st = frt_emulate(&schedule, &launch, fault);
    frt_schedule_free(&schedule);
    return st;
}

static const char *const gpu_variants[] = {
    "mapping=pencil,team=4,elements=8,early=1,registers=64",
    "mapping=pencil,team=3,elements=7,gather=50,direct=1,stage=async",
    "mapping=pencil,team=8,elements=16,unroll=0",
    "mapping=point,team=2,elements=16,move=shuffle,direct=1",
    "mapping=tile,team=4,elements=8",
    "mapping=column,block=32,width=2",
    "mapping=column,block=32,unroll=0",
};

static const int distances[] = {0, 1, 5, 40};

static void every_mapping_posts_before_it_waits_and_clears_after(void **state)
{
    (void)state;
    frt_device_info card = imagined_gpu(FRT_CUDA);
    describe(&card);
    for (int i = 0; i < FRT_COUNT(gpu_variants) * FRT_COUNT(distances); i++) {
        lay_chain(75, distances[i % FRT_COUNT(distances)]);
        assert_succeeds(emulate(&card, gpu_variants[i / FRT_COUNT(distances)], &err));
        expect_relayed();
    }
    forget();
}

static void the_emulator_finds_a_wait_for_a_later_block(void **state)
{
    (void)state;
    frt_device_info card = imagined_gpu(FRT_CUDA);
    frt_error fault;
    describe(&card);
    lay_chain(75, 1);
    it.links[1] = frt_link_make((int64_t)60 * POINTS, 0, 1 << FRT_LINK_AWAITED);
    assert_int_equal(emulate(&card, *gpu_variants, &fault), FRT_ERUN);
    assert_non_null(strstr(fault.message, "it waits for ever"));
    forget();
}

static void blocks_that_might_not_start_are_refused(void **state)
{
    (void)state;
    frt_device_info card = imagined_gpu(FRT_CUDA), other = imagined_gpu(FRT_OPENCL);
    frt_error fault;
    describe(&card);
    lay_chain(75, 1);
    assert_int_equal(emulate(&card, "mapping=pencil,team=4,elements=8,teams=2", &fault), FRT_UNFIT);
    assert_int_equal(emulate(&other, "mapping=pencil,team=4,elements=8", &fault), FRT_UNFIT);
    forget();
}

/* Three launches, since each must leave the slots and the tickets ready for the next. */
static void launch_chain(frt_device *device, frt_kernel *kernel)
{
    void *const arrays[] = {it.u, it.links, it.slots, it.v};
    const size_t sizes[] = {sizeof it.u, sizeof it.links, sizeof it.slots, sizeof it.v};
    frt_buffer buffers[FRT_COUNT(arrays)];
    frt_binding binding =
        frt_binding_start(&it.description.graph, &(frt_extent){.elements = it.elements});
    for (int i = 0; i < FRT_COUNT(arrays); i++) {
        assert_succeeds(frt_buffer_create(device, sizes[i], FRT_ON_DEVICE, &buffers[i], &err));
        assert_succeeds(frt_buffer_write(device, &buffers[i], 0, arrays[i], sizes[i], &err));
        binding.handles[i] = buffers[i].handle;
    }
    binding.handles[POSTED] = binding.handles[CLEARED] = binding.handles[AWAITED];
    for (int launch = 0; launch < 3; launch++)
        assert_succeeds(frt_kernel_launch(kernel, &binding, &err));
    for (int i = 0; i < FRT_COUNT(arrays); i++) {
        assert_succeeds(frt_buffer_read(device, &buffers[i], 0, arrays[i], sizes[i], &err));
        frt_buffer_free(device, &buffers[i]);
    }
}

static void run_on(const char *spec, const char *const *variants, int count)
{
    frt_device *device = open_or_skip(spec);
    describe(frt_device_describe(device));
    for (int i = 0; i < count; i++) {
        frt_variant variant;
        frt_source source;
        frt_kernel *kernel = NULL;
        assert_succeeds(frt_variant_parse(variants[i], &variant, &err));
        if (frt_emit(&it.description.graph, &variant, frt_device_describe(device), &source, NULL) !=
            FRT_OK)
            continue; /* an older card */
        assert_succeeds(frt_kernel_load(device, &it.description.graph, &source, &kernel, &err));
        for (int d = 1; d < FRT_COUNT(distances); d += 2) {
            lay_chain(MOST - 3, distances[d]);
            launch_chain(device, kernel);
            expect_relayed();
        }
        frt_kernel_free(kernel);
        frt_source_free(&source);
    }
    assert_int_equal(it.elements, MOST - 3);
    it.elements = 0;
    forget();
    frt_device_close(device);
}

static void threads_of_the_cpu_wait_for_each_other(void **state)
{
    (void)state;
    static const char *const variants[] = {"mapping=column,chunk=64", "mapping=pencil,team=3"};
    run_on("cpu", variants, FRT_COUNT(variants));
}

static void blocks_wait_for_each_other_in_cuda(void **state)
{
    (void)state;
    run_on("cuda", gpu_variants, FRT_COUNT(gpu_variants));
}

static void a_slot_that_is_posted_and_cleared_reaches_memory_once(void **state)
{
    (void)state;
    frt_device_info device = imagined_gpu(FRT_CUDA);
    frt_work work;
    describe(&device);
    assert_succeeds(frt_work_count(&it.description.graph, 1, &work, &err));
    assert_int_equal(work.bytes_written, sizeof(double) * 2 * SLOT); /* the field, and one slot */
    forget();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_mapping_posts_before_it_waits_and_clears_after),
        cmocka_unit_test(the_emulator_finds_a_wait_for_a_later_block),
        cmocka_unit_test(blocks_that_might_not_start_are_refused),
        cmocka_unit_test(threads_of_the_cpu_wait_for_each_other),
        cmocka_unit_test(blocks_wait_for_each_other_in_cuda),
        cmocka_unit_test(a_slot_that_is_posted_and_cleared_reaches_memory_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

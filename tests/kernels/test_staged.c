/* Random graphs in every mapping, against the interpreter. $FRTUNE_TEST_ROUNDS asks for more. */
#include <stdlib.h>

#include "kernels/describe/description.h"
#include "kernels/emit/kernel.h"
#include "kernels/graph/sample.h"
#include "tests/support/checks.h"
#include "tests/support/product_trial.h"

enum { ELEMENTS = 75 };

typedef struct trial {
    frt_description description;
    frt_source source;
    char variant[FRT_VARIANT_TEXT];
} trial;

static int rounds(int usual)
{
    const char *wanted = getenv("FRTUNE_TEST_ROUNDS");
    return wanted ? (int)strtol(wanted, NULL, 10) : usual;
}

static lua_State *open_generator(void)
{
    lua_State *lua = NULL;
    assert_succeeds(frt_lua_open(&lua, &err));
    assert_succeeds(frt_lua_run_file(lua, "tests/kernels/random_graphs.lua", &err));
    return lua;
}

/* False if the variant does not fit. */
static bool generate(lua_State *lua, frt_device *device, int seed, const char *mapping, trial *out)
{
    const frt_device_info *info = frt_device_describe(device);
    bool single = seed % 3 == 2 && strcmp(mapping, "tile") != 0;
    lua_getfield(lua, 1, "kernel");
    lua_pushinteger(lua, seed);
    assert_succeeds(frt_lua_call(lua, 1, 1, &err));
    assert_succeeds(frt_describe(lua, info, single ? FRT_F32 : FRT_F64, &out->description, &err));

    lua_getfield(lua, 1, "variant");
    lua_pushinteger(lua, seed);
    lua_pushstring(lua, mapping);
    assert_succeeds(frt_lua_call(lua, 2, 1, &err));
    frt_format(out->variant, sizeof out->variant, "%s", lua_tostring(lua, -1));
    lua_pop(lua, 1);

    frt_variant variant;
    assert_succeeds(frt_variant_parse(out->variant, &variant, &err));
    frt_status st = frt_emit(&out->description.graph, &variant, info, &out->source, NULL);
    assert_true(st == FRT_OK || st == FRT_UNFIT);
    return st == FRT_OK;
}

static void release(trial *it)
{
    frt_source_free(&it->source);
    frt_description_free(&it->description);
}

static void check_operand(frt_device *device, const frt_buffer *buffer, const frt_sample *sample,
                          int operand, const trial *it, int seed)
{
    void *result = malloc(buffer->bytes);
    double error = 0;
    frt_error fault;
    assert_succeeds(
        frt_buffer_read(device, buffer, 0, result, sample->operands[operand].bytes, &err));
    if (frt_sample_check(&sample->operands[operand], sample->precision, sample->tolerance, result,
                         &error, &fault) != FRT_OK)
        fail_msg("seed %d, %s: %s: %s", seed, it->variant,
                 it->description.graph.operands[operand].name, fault.message);
    free(result);
}

static void run_and_check(frt_device *device, const trial *it, int seed)
{
    const frt_graph *graph = &it->description.graph;
    frt_sample sample;
    frt_kernel *kernel = NULL;
    frt_buffer buffers[FRT_MAX_OPERANDS] = {{0}};
    assert_succeeds(frt_sample_create(graph, seed % 7 == 6 ? 1 : ELEMENTS, 0, seed, &sample, &err));
    assert_succeeds(frt_kernel_load(device, graph, &it->source, &kernel, &err));
    frt_binding binding = frt_binding_start(graph, &sample.extent);
    for (int i = 0; i < graph->noperands; i++) {
        const frt_sample_operand *operand = &sample.operands[i];
        assert_succeeds(
            frt_buffer_create(device, operand->bytes, FRT_ON_DEVICE, &buffers[i], &err));
        assert_succeeds(
            frt_buffer_write(device, &buffers[i], 0, operand->initial, operand->bytes, &err));
        binding.handles[i] = buffers[i].handle;
    }
    assert_succeeds(frt_kernel_launch(kernel, &binding, &err));
    for (int i = 0; i < graph->noperands; i++) {
        check_operand(device, &buffers[i], &sample, i, it, seed);
        frt_buffer_free(device, &buffers[i]);
    }
    frt_kernel_free(kernel);
    frt_sample_free(&sample);
}

static void compile_only(frt_device *device, const trial *it, int seed)
{
    frt_code code = {.source = it->source.code.data, .entry = it->source.entry};
    frt_error fault;
    if (frt_device_compile(device, &code, NULL, &fault) != FRT_OK)
        fail_msg("seed %d, %s: %s", seed, it->variant, fault.message);
}

static void try_mappings(frt_device *device, int nmappings, int count,
                         void (*check)(frt_device *, const trial *, int))
{
    static const char *const mappings[] = {"column", "point", "pencil", "tile"};
    lua_State *lua = open_generator();
    int fitted = 0;
    for (int seed = 0; seed < count; seed++) {
        trial it = {0};
        if (generate(lua, device, seed, mappings[seed / 2 % nmappings], &it)) {
            check(device, &it, seed);
            fitted++;
        }
        release(&it);
    }
    assert_true(fitted > count / 2);
    frt_lua_close(lua);
    frt_device_close(device);
}

static void random_graphs_are_right_on_the_cpu(void **state)
{
    (void)state;
    try_mappings(open_or_skip("cpu"), 1, rounds(12), run_and_check);
}

static void random_graphs_are_right_in_opencl(void **state)
{
    (void)state;
    try_mappings(open_or_skip("opencl"), 3, rounds(6), run_and_check);
}

static void random_graphs_are_right_in_cuda(void **state)
{
    (void)state;
    try_mappings(open_or_skip("cuda"), 4, rounds(24), run_and_check);
}

static void nvrtc_compiles_every_mapping(void **state)
{
    (void)state;
    for (int capability = 80; capability <= 90; capability += 10) {
        frt_device *device = NULL;
        if (frt_device_open_offline("cuda", capability, &device, NULL) != FRT_OK)
            skip();
        try_mappings(device, 4, rounds(8), compile_only);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_graphs_are_right_on_the_cpu),
        cmocka_unit_test(random_graphs_are_right_in_opencl),
        cmocka_unit_test(random_graphs_are_right_in_cuda),
        cmocka_unit_test(nvrtc_compiles_every_mapping),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

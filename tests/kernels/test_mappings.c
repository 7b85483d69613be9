/* Random graphs in every mapping, against the interpreter. $FRTUNE_TEST_ROUNDS asks for more. */
#include <stdlib.h>

#include "kernels/describe/description.h"
#include "kernels/device/process.h"
#include "tests/support/checks.h"
#include "tests/support/graph_trial.h"
#include "tests/support/product_trial.h"

static const char *const mappings[] = {"column", "pencil", "point", "tile"};

/* Where the trials go: to a device, or without one to the emulator. */
typedef struct bench {
    frt_device *device;
    frt_target target;
    bool (*check)(const struct bench *, const graph_trial *);
} bench;

static bool run(const bench *it, const graph_trial *trial)
{
    return it->device ? graph_trial_run(trial, it->device)
                      : graph_trial_emulate(trial, &it->target);
}

/* ptxas mishandles registers that only some paths set. A bare declaration must be that of the next
   line's result, and a guarded load must start from 0. */
static void expect_first_values(const char *code)
{
    for (const char *at = code; (at = strstr(at, " real v")); at++) {
        const char *next = at + strlen(" real v") + strspn(at + strlen(" real v"), "0123456789");
        if (*next == ';')
            assert_memory_equal(next + strspn(next, "; \n"), "asm", 3);
    }
    for (const char *at = code; (at = strstr(at, "@p ld")); at++) {
        const char *start = memrchr(code, '"', at - code);
        assert_memory_equal(start, "\"mov.b", 6);
    }
}

static bool compile_for_cuda(const bench *it, const graph_trial *trial)
{
    frt_source source;
    if (frt_emit(trial->graph, &trial->variant, it->target.device, &source, NULL) != FRT_OK)
        return false;
    expect_first_values(source.code.data);
    frt_code code = {.source = source.code.data, .entry = source.entry};
    assert_succeeds(frt_device_compile(it->device, &code, NULL, &err));
    frt_source_free(&source);
    return true;
}

static bool compile_for_amd(const bench *it, const graph_trial *trial)
{
    char clang[PATH_MAX];
    if (!frt_process_find("clang", clang))
        skip();
    const char *argv[] = {clang,
                          "-x",
                          "cl",
                          "-cl-std=CL1.2",
                          "--target=amdgcn-amd-amdhsa",
                          "-mcpu=gfx90a",
                          "-nogpulib",
                          "-O1",
                          "-Werror",
                          "-S",
                          "-o",
                          "/dev/null",
                          "-",
                          NULL};
    frt_source source;
    frt_text words = {0};
    int exit_code = 0;
    if (frt_emit(trial->graph, &trial->variant, it->target.device, &source, NULL) != FRT_OK)
        return false;
    assert_succeeds(frt_process_run(argv, source.code.data, 60, &words, &exit_code, &err));
    if (exit_code != 0)
        fail_msg("seed %d: %s", trial->seed, frt_text_string(&words));
    frt_text_free(&words);
    frt_source_free(&source);
    return true;
}

static bool try_seed(const bench *it, lua_State *lua, int seed, const char *mapping)
{
    const frt_device_info *info = it->target.device;
    frt_description description;
    lua_getfield(lua, 1, "kernel");
    lua_pushinteger(lua, seed);
    assert_succeeds(frt_lua_call(lua, 1, 1, &err));
    assert_succeeds(frt_describe(lua, info, seed % 3 == 2 ? FRT_F32 : FRT_F64, &description, &err));

    graph_trial trial = {
        .graph = &description.graph, .elements = seed % 7 == 6 ? 1 : 43, .seed = seed};
    if (seed % 7 < 3) {
        trial.begin = 1 + seed % 5;
        trial.end = trial.elements - 2 - seed % 11;
    }
    lua_getfield(lua, 1, "variant");
    lua_pushinteger(lua, seed);
    lua_pushstring(lua, mapping);
    lua_pushboolean(lua, info->language == FRT_CUDA);
    lua_pushboolean(lua, info->capability >= FRT_HAS_BULK && description.graph.lanes == 1 &&
                             !frt_graph_common_flag(&description.graph));
    assert_succeeds(frt_lua_call(lua, 4, 1, &err));
    assert_succeeds(frt_variant_parse(lua_tostring(lua, -1), &trial.variant, &err));
    lua_pop(lua, 1);
    bool fits = it->check(it, &trial);
    frt_description_free(&description);
    return fits;
}

/* A mapping that fits none of its graphs has not been tested. */
static void try_mappings(bench it, int nmappings, int rounds)
{
    const char *wanted = getenv("FRTUNE_TEST_ROUNDS");
    lua_State *lua = NULL;
    rounds = wanted ? (int)strtol(wanted, NULL, 10) : rounds;
    it.target.device = it.device ? frt_device_describe(it.device) : it.target.device;
    assert_succeeds(frt_lua_open(&lua, &err));
    assert_succeeds(frt_lua_run_file(lua, "tests/kernels/random_graphs.lua", &err));
    for (int m = 0; m < nmappings; m++) {
        int fitted = 0;
        for (int round = 0; round < rounds; round++)
            fitted += try_seed(&it, lua, round * nmappings + m + it.target.warp, mappings[m]);
        if (2 * fitted < rounds)
            fail_msg("mapping=%s fits only %d of %d graphs", mappings[m], fitted, rounds);
    }
    frt_lua_close(lua);
    frt_device_close(it.device);
}

static void random_graphs_are_right_on_the_cpu(void **state)
{
    (void)state;
    try_mappings((bench){.device = open_or_skip("cpu"), .check = run}, 2, 5);
}

static void random_graphs_are_right_in_opencl(void **state)
{
    (void)state;
    try_mappings((bench){.device = open_or_skip("opencl"), .check = run}, 3, 2);
}

static void random_graphs_are_right_in_cuda(void **state)
{
    (void)state;
    try_mappings((bench){.device = open_or_skip("cuda"), .check = run}, 4, 6);
}

static void the_emulator_runs_every_mapping_in_warps_of_32_and_64(void **state)
{
    (void)state;
    frt_device_info card = imagined_gpu(FRT_CUDA);
    for (int warp = 32; warp <= 64; warp += 32)
        try_mappings((bench){.target = {.device = &card, .warp = warp}, .check = run}, 4, 20);
    card.capability = 80;
    try_mappings((bench){.target = {.device = &card}, .check = run}, 4, 4);
}

static void the_emulator_runs_what_other_cards_and_cpus_get(void **state)
{
    (void)state;
    frt_device_info card = imagined_gpu(FRT_OPENCL);
    frt_device_info cpu = {
        .backend = "cpu", .language = FRT_C, .has_f64 = true, .vector_bytes = 64};
    try_mappings((bench){.target = {.device = &card}, .check = run}, 3, 8);
    try_mappings((bench){.target = {.device = &cpu}, .check = run}, 2, 16);
}

static void nvrtc_compiles_every_mapping(void **state)
{
    (void)state;
    for (int capability = 80; capability <= 90; capability += 10) {
        frt_device *device = NULL;
        if (frt_device_open_offline("cuda", capability, &device, NULL) != FRT_OK)
            skip();
        try_mappings((bench){.device = device, .check = compile_for_cuda}, 4, 1);
    }
}

static void clang_compiles_the_opencl_for_an_amd_card(void **state)
{
    (void)state;
    frt_device_info card = imagined_gpu(FRT_OPENCL);
    try_mappings((bench){.target = {.device = &card}, .check = compile_for_amd}, 3, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_emulator_runs_every_mapping_in_warps_of_32_and_64),
        cmocka_unit_test(the_emulator_runs_what_other_cards_and_cpus_get),
        cmocka_unit_test(random_graphs_are_right_on_the_cpu),
        cmocka_unit_test(random_graphs_are_right_in_opencl),
        cmocka_unit_test(random_graphs_are_right_in_cuda),
        cmocka_unit_test(nvrtc_compiles_every_mapping),
        cmocka_unit_test(clang_compiles_the_opencl_for_an_amd_card),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* PyFR .ini files, read and then bound to a small box, which traces their expressions. */
#include "solver/case/case.h"
#include "solver/mesh/box.h"
#include "tests/fuzz/fuzz.h"

static frt_status bind_to_box(frt_case *setup, frt_error *err)
{
    static const frt_box box = {.shape = FRT_QUAD,
                                .cells = {1, 1},
                                .high = {1, 1},
                                .periodic = {true, false},
                                .boundaries = {[1] = {"wall", "far"}}};
    frt_mesh mesh = {0};
    frt_status st = frt_mesh_box(&box, &mesh, err);
    if (st == FRT_OK)
        st = frt_case_bind(setup, &mesh, NULL, err);
    frt_mesh_free(&mesh);
    return st;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);
    frt_error err = {{0}};
    frt_case setup = {0};
    frt_status st = frt_case_parse_ini("fuzz.ini", text, size, &setup, &err);
    if (st == FRT_OK)
        st = bind_to_box(&setup, &err);
    fuzz_check(st, &err);
    /* Lua's own words for a fault in the reader's code, unless they are quoted from the input. */
    static const char *const faults[] = {"attempt to ", "bad argument"};
    for (int i = 0; i < FRT_COUNT(faults) && st != FRT_OK; i++) {
        if (strstr(err.message, faults[i]) && !memmem(data, size, faults[i], strlen(faults[i])))
            abort();
    }
    frt_case_free(&setup);
    free(text);
    return 0;
}

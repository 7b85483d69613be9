#include "tuner/cli/targets.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernels/base/file.h"
#include "kernels/element/catalog.h"
#include "kernels/element/matrix_file.h"
#include "tuner/cli/script.h"
#include "tuner/product.h"

enum { MOST_LANES = 1024 };

typedef struct loader {
    frt_targets *targets;
    frt_cli *cli;
    frt_device *device;
    json_t *tuned;
} loader;

static frt_status add_problem(frt_targets *targets, const frt_problem *problem, frt_error *err)
{
    FRT_TRY(FRT_RESERVE(targets->problems, targets->capacity, targets->count + 1, err));
    targets->problems[targets->count++] = *problem;
    return FRT_OK;
}

/* Overlapping patterns name an operator twice. */
static bool is_repeated(const frt_targets *targets, const frt_graph *graph)
{
    char hash[FRT_HASH_TEXT];
    char other[FRT_HASH_TEXT];
    for (int i = 0; i < targets->count; i++) {
        const frt_graph *earlier = &targets->problems[i].description->graph;
        if (strcmp(earlier->name, graph->name) != 0)
            continue;
        frt_graph_hash(graph, hash);
        frt_graph_hash(earlier, other);
        if (strcmp(hash, other) == 0)
            return true;
    }
    return false;
}

static frt_status add_product(const loader *from, const char *name, const frt_matrix *matrix,
                              const char *file, frt_error *err)
{
    frt_targets *targets = from->targets;
    const frt_cli *cli = from->cli;
    int64_t lanes = frt_cli_integer(cli, "lanes", 0);
    if (lanes > MOST_LANES)
        return frt_fail(err, FRT_EINPUT, "--lanes is at most %d, not %" PRId64, MOST_LANES, lanes);
    frt_product_problem product = {name, matrix, cli->alpha, cli->beta, (int)lanes};
    frt_description *description = NULL;
    FRT_TRY(FRT_ARENA_ALLOC(&targets->arena, description, 1, err));
    FRT_TRY(frt_product_describe(targets->lua, &product, frt_device_describe(from->device),
                                 cli->precision, description, err));
    frt_problem problem = {.description = description, .extent.elements = cli->n, .file = file};
    bool repeated = is_repeated(targets, &description->graph);
    frt_status st = repeated ? FRT_OK : add_problem(targets, &problem, err);
    targets->products = targets->count;
    if (repeated || st != FRT_OK)
        frt_description_free(description);
    return st;
}

static frt_status add_matrix_file(const loader *from, const char *path, frt_error *err)
{
    char name[FRT_NAME_SIZE];
    frt_product_name(path, name);
    frt_matrix matrix = {0};
    frt_status st = frt_matrix_read(path, FRT_AS_OPERATOR, &matrix, err);
    if (st == FRT_OK)
        st = add_product(from, name, &matrix, path, err);
    frt_matrix_free(&matrix);
    return st;
}

static frt_status add_operators(const loader *from, const char *pattern, frt_error *err)
{
    frt_catalog_entry entries[FRT_CATALOG_SIZE];
    int count = 0;
    frt_status st = frt_catalog_match(pattern, entries, &count, err);
    if (st != FRT_OK && access(pattern, F_OK) == 0)
        return frt_fail(err, FRT_EINPUT,
                        "%s: a file to tune is a .lua script, a .mtx or .npy matrix, or a mesh "
                        "followed by its case",
                        pattern);
    for (int i = 0; i < count && st == FRT_OK; i++) {
        frt_matrix matrix = {0};
        st = frt_catalog_build(&entries[i], &matrix, err);
        if (st == FRT_OK)
            st = add_product(from, entries[i].name, &matrix, NULL, err);
        frt_matrix_free(&matrix);
    }
    return st;
}

static frt_status add_returned(const loader *from, lua_State *lua, const char *file, frt_error *err)
{
    frt_workload_settings settings = {from->device, from->cli->precision, from->cli->n, file};
    return frt_workload_pop(&from->targets->scripted, lua, &settings, err);
}

static frt_status add_script(const loader *from, const char *path, frt_error *err)
{
    FRT_TRY(frt_cli_run_script(from->cli, from->targets->lua, path, from->tuned, err));
    return add_returned(from, from->targets->lua, path, err);
}

frt_status frt_targets_load(frt_targets *targets, frt_cli *cli, frt_device *device, json_t *tuned,
                            frt_error *err)
{
    loader from = {targets, cli, device, tuned};
    FRT_TRY(frt_lua_open(&targets->lua, err));
    if (cli->script)
        FRT_TRY(add_returned(&from, cli->script, NULL, err));

    /* Scripts come last: one may tune by itself, and a bad matrix must be refused before that. */
    for (int i = 0; i < cli->noperands; i++) {
        const char *word = cli->operands[i];
        if (frt_is_matrix_file(word))
            FRT_TRY(add_matrix_file(&from, word, err));
        else if (!frt_has_suffix(word, ".lua"))
            FRT_TRY(add_operators(&from, word, err));
    }
    for (int i = 0; i < cli->noperands; i++)
        if (frt_has_suffix(cli->operands[i], ".lua"))
            FRT_TRY(add_script(&from, cli->operands[i], err));
    for (int i = 0; i < targets->scripted.count; i++)
        FRT_TRY(add_problem(targets, &targets->scripted.problems[i], err));
    return FRT_OK;
}

void frt_targets_free(frt_targets *targets)
{
    for (int i = 0; i < targets->products; i++)
        frt_description_free((frt_description *)targets->problems[i].description);
    frt_workload_free(&targets->scripted);
    frt_lua_close(targets->lua);
    frt_arena_free(&targets->arena);
    free(targets->problems);
    *targets = (frt_targets){0};
}

#include "tuner/case/select.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/emit/emit.h"
#include "solver/parallel/comm.h"

static void hash_point_set(frt_hash *hash, const char *name)
{
    frt_hash_string(hash, name ? name : "");
}

void frt_case_key_make(const frt_case_context *context, frt_case_key *out)
{
    const frt_case *setup = context->setup;
    frt_hash hash = frt_hash_start();
    frt_hash_int(&hash, setup->order);
    frt_hash_int(&hash, setup->viscous);
    frt_hash_int(&hash, setup->viscous && fabs(setup->ldg_beta) != 0.5);
    frt_hash_int(&hash, setup->scheme.shu_osher ? 2 : setup->scheme.classical);
    frt_hash_int(&hash, setup->adaptive);
    frt_hash_int(&hash, context->mesh->nboundaries > 0);
    if (*setup->identity)
        frt_hash_string(&hash, setup->identity);
    out->elements = 0;
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        const frt_mesh_block *block = &context->mesh->blocks[shape];
        out->elements += block->total;
        if (shape == FRT_PYR && block->total == 0) /* as in the keys of database 1 */
            continue;
        frt_hash_int(&hash, block->total > 0 ? block->geometry_order : 0);
        hash_point_set(&hash, block->total > 0 ? setup->points.solution[shape] : NULL);
    }
    frt_hash_finish(&hash, out->hash);

    const char *slash = strrchr(setup->name, '/');
    out->key = (frt_db_key){
        .name = slash ? slash + 1 : setup->name,
        .hash = out->hash,
        .precision = setup->precision,
        .layout = "",
        .device = frt_db_device_of(frt_device_describe(context->device)),
        .size_class = frt_db_size_class(out->elements),
    };
}

static frt_status check_fit(const frt_graph *graph, const frt_variant *variant,
                            const frt_device_info *device, frt_error *err)
{
    frt_status st = frt_emit_check(graph, variant, device, err);
    if (st != FRT_OK)
        frt_error_prefix(err, "%s", graph->name);
    return st;
}

frt_status frt_case_select_variants(const frt_case_context *context, frt_case_selection *selection,
                                    frt_error *err)
{
    const frt_device_info *device = frt_device_describe(context->device);
    for (int k = 0; k < frt_plan_kernel_count(selection->plan); k++) {
        const frt_plan_kernel *kernel = frt_plan_kernel_at(selection->plan, k);
        frt_choice *choice = &selection->choices[k];
        FRT_TRY(frt_select_variant(context->db, &kernel->description, device,
                                   kernel->extent.elements, choice, err));
        if (choice->origin == FRT_FROM_DEFAULT)
            FRT_TRY(check_fit(&kernel->description.graph, &choice->variant, device, err));
    }
    return FRT_OK;
}

frt_status frt_case_select_plan(const frt_case_context *context, const char *name,
                                frt_case_selection *out, frt_error *err)
{
    frt_status st = frt_plan_create(context->setup, context->mesh,
                                    frt_device_describe(context->device), name, &out->plan, err);
    if (st == FRT_OK)
        st = FRT_ALLOC(out->choices, frt_plan_kernel_count(out->plan), err);
    if (st == FRT_OK)
        st = frt_case_select_variants(context, out, err);
    if (st != FRT_OK)
        frt_case_selection_free(out);
    return st;
}

void frt_case_selection_free(frt_case_selection *selection)
{
    free(selection->choices);
    frt_plan_free(selection->plan);
    *selection = (frt_case_selection){0};
}

static bool is_kind(const char *wanted)
{
    return !wanted || strcmp(wanted, "chain") == 0 || strcmp(wanted, "fused") == 0;
}

static bool is_of_kind(const char *name, const char *kind)
{
    return !kind || strncmp(name, kind, strlen(kind)) == 0;
}

frt_status frt_case_plan_names(const frt_case_context *context, const char *wanted,
                               frt_plan_names *out, frt_error *err)
{
    if (!is_kind(wanted)) {
        out->count = 1;
        frt_format(out->names[0], FRT_NAME_SIZE, "%s", wanted);
        return FRT_OK;
    }
    FRT_TRY(frt_plan_list(context->setup, context->mesh, frt_device_describe(context->device),
                          context->is_exported, out, err));
    int kept = 0;
    for (int i = 0; i < out->count; i++) {
        if (is_of_kind(out->names[i], wanted))
            memmove(out->names[kept++], out->names[i], FRT_NAME_SIZE);
    }
    out->count = kept;
    return FRT_OK;
}

/* Moves the name to the front. False if it is not there. */
static bool prefer(frt_plan_names *names, const char *name)
{
    for (int i = 0; i < names->count; i++) {
        if (strcmp(names->names[i], name) != 0)
            continue;
        memmove(names->names[1], names->names[0], i * sizeof names->names[0]);
        frt_format(names->names[0], FRT_NAME_SIZE, "%s", name);
        return true;
    }
    return false;
}

frt_status frt_case_winners(const frt_case_context *context, frt_arena *arena, frt_db_match **out,
                            int *count, frt_error *err)
{
    frt_case_key key;
    frt_case_key_make(context, &key);
    frt_db_toolchain toolchain = frt_db_toolchain_of(frt_device_describe(context->device));
    return frt_db_lookup_plan(context->db, &key.key, &toolchain, arena, out, count, err);
}

/* Moves the best listed winner to the front. `unlisted` gets a winner that was tuned by name. */
static frt_status prefer_winner(const frt_case_context *context, frt_plan_names *names,
                                char unlisted[FRT_NAME_SIZE], frt_error *err)
{
    frt_arena arena = {0};
    frt_db_match *matches = NULL;
    int count = 0;
    frt_status st = frt_case_winners(context, &arena, &matches, &count, err);
    for (int i = 0; i < count && st == FRT_OK && !prefer(names, matches[i].run->plan); i++) {
        if (i == 0 && matches[i].origin == FRT_FROM_TUNED)
            frt_format(unlisted, FRT_NAME_SIZE, "%s", matches[i].run->plan);
    }
    frt_arena_free(&arena);
    return st;
}

frt_status frt_case_select(const frt_case_context *context, const char *wanted,
                           frt_case_selection *out, frt_error *err)
{
    frt_plan_names names;
    FRT_TRY(frt_case_plan_names(context, wanted, &names, err));
    char unlisted[FRT_NAME_SIZE] = "";
    if (context->db)
        FRT_TRY(prefer_winner(context, &names, unlisted, err));
    /* It may have won on a mesh like this one, and yet not suit this one. */
    if (*unlisted && is_kind(wanted) && is_of_kind(unlisted, wanted) &&
        frt_case_select_plan(context, unlisted, out, err) == FRT_OK)
        return FRT_OK;
    frt_status st = FRT_UNFIT;
    for (int i = 0; i < names.count && st == FRT_UNFIT; i++)
        st = frt_case_select_plan(context, names.names[i], out, err);
    if (st != FRT_UNFIT)
        return st;
    frt_error_prefix(err, "no %s%splan fits this case on %s", wanted ? wanted : "",
                     wanted ? " " : "", frt_device_describe(context->device)->spec);
    return FRT_EINPUT;
}

frt_status frt_case_create_flow(const frt_case_selection *selection, frt_device *device,
                                frt_flow **out, frt_error *err)
{
    int count = frt_plan_kernel_count(selection->plan);
    frt_variant *variants = NULL;
    frt_status st = FRT_ALLOC(variants, count, err);
    for (int k = 0; k < count && st == FRT_OK; k++)
        variants[k] = selection->choices[k].variant;
    if (st == FRT_OK)
        st = frt_flow_create(selection->plan, variants, device, out, err);
    free(variants);
    return frt_comm_agree(st, err);
}

frt_status frt_case_count_kernel(const frt_case_context *context,
                                 const frt_case_selection *selection, int index, frt_work *out,
                                 frt_error *err)
{
    const frt_plan_kernel *kernel = frt_plan_kernel_at(selection->plan, index);
    const frt_graph *graph = &kernel->description.graph;
    double elements = (double)kernel->elements;
    if (!frt_graph_common_flag(graph))
        return frt_work_count_variant(graph, &selection->choices[index].variant,
                                      frt_device_describe(context->device), elements, out, err);
    /* How many elements it skips depends on the flow, so only the flags are sure to be read. */
    *out = (frt_work){graph->precision, elements,
                      .bytes = elements * (double)frt_real_bytes(graph->precision)};
    return FRT_OK;
}

static frt_status describe_kernel(const frt_plan_kernel *kernel, const frt_choice *choice,
                                  const frt_work *work, frt_arena *arena, frt_db_run_kernel *out,
                                  frt_error *err)
{
    const frt_graph *graph = &kernel->description.graph;
    char hash[FRT_HASH_TEXT];
    char variant[FRT_VARIANT_TEXT];
    frt_graph_hash(graph, hash);
    frt_variant_format(&choice->variant, variant);
    *out = (frt_db_run_kernel){
        .name = frt_arena_string(arena, graph->name),
        .hash = frt_arena_string(arena, hash),
        .variant = frt_arena_string(arena, variant),
        .origin = frt_db_origin_name(choice->origin),
        .elements = kernel->elements,
        .flops = work->flops,
        .bytes = work->bytes,
        .counts = frt_work_text(work, arena),
    };
    return out->name && out->hash && out->variant && out->counts ? FRT_OK : frt_no_memory(err);
}

frt_status frt_case_describe_run(const frt_case_context *context,
                                 const frt_case_selection *selection, const double *seconds,
                                 frt_arena *arena, frt_db_run *out, frt_error *err)
{
    int count = frt_plan_kernel_count(selection->plan);
    frt_case_key *key = NULL;
    frt_db_run_kernel *kernels = NULL;
    FRT_TRY(FRT_ARENA_ALLOC(arena, key, 1, err));
    FRT_TRY(FRT_ARENA_ALLOC(arena, kernels, count, err));
    frt_case_key_make(context, key);
    *out = (frt_db_run){
        .key = key->key,
        .plan = frt_plan_name(selection->plan),
        .toolchain = frt_db_toolchain_of(frt_device_describe(context->device)),
        .elements = key->elements,
        .dofs = frt_plan_dofs(selection->plan),
        .max_error = NAN,
        .joules = NAN,
        .reason = "",
        .kernels = kernels,
    };
    for (int k = 0; k < count; k++) {
        const frt_plan_kernel *kernel = frt_plan_kernel_at(selection->plan, k);
        if (!kernel->every_stage)
            continue;
        frt_work work;
        FRT_TRY(frt_case_count_kernel(context, selection, k, &work, err));
        FRT_TRY(describe_kernel(kernel, &selection->choices[k], &work, arena,
                                &kernels[out->nkernels], err));
        kernels[out->nkernels++].seconds = seconds[k];
        out->seconds += seconds[k];
    }
    return FRT_OK;
}

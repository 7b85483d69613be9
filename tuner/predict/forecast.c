#include "tuner/predict/forecast.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/emit/emit.h"
#include "solver/parallel/partition.h"
#include "tuner/search/space.h"

static void forecast_work(const frt_machine *machine, const frt_graph *graph,
                          frt_kernel_forecast *out)
{
    frt_format(out->name, sizeof out->name, "%s", graph->name);
    frt_graph_hash(graph, out->hash);
    out->time = frt_predict_tuned(machine->model, out->hash, &out->work);
}

static void forecast_own(const frt_machine *machine, const frt_problem *problem,
                         frt_kernel_forecast *out)
{
    const frt_own_kernel *own = problem->own;
    frt_format(out->name, sizeof out->name, "%s", own->name);
    frt_format(out->hash, sizeof out->hash, "%s", own->hash);
    out->work = frt_own_work(own, problem->extent.elements);
    out->time = frt_predict_tuned(machine->model, out->hash, &out->work);
}

/* Its resources are known only where its compiler is at hand. */
static frt_candidate describe_variant(const frt_machine *machine, const frt_source *source,
                                      const frt_kernel_forecast *kernel)
{
    frt_candidate candidate = {.work = kernel->work, .resources = {-1, -1, -1}};
    if (source->library || machine->calibration.device.language == FRT_C)
        return candidate;
    frt_code code = {.source = frt_text_string(&source->code), .entry = source->entry};
    frt_device_compile(machine->device, &code, &candidate.resources, NULL);
    if (source->shared_bytes > 0)
        candidate.resources.shared_bytes =
            (int)(fmax(candidate.resources.shared_bytes, 0) + (double)source->shared_bytes);
    candidate.block_threads = source->threads;
    candidate.blocks = frt_source_launch(source, (int64_t)kernel->work.elements).blocks[0];
    return candidate;
}

/* The settings as they are if they are a whole variant, or else laid over the default's. */
static frt_status complete_variant(const frt_description *description, frt_variant *variant,
                                   frt_error *err)
{
    const frt_variant settings = *variant;
    frt_space *space = NULL;
    FRT_TRY(frt_space_from_lua(description->lua, description->search, &space, err));
    bool inside = false;
    frt_status st = frt_space_admit(space, variant, &inside, err);
    if (st == FRT_OK && !inside) {
        *variant = description->default_variant;
        for (int i = 0; i < settings.count && st == FRT_OK; i++)
            st = frt_variant_set(variant, settings.settings[i].name, settings.settings[i].value,
                                 err);
        if (st == FRT_OK)
            st = frt_space_admit(space, variant, &inside, err);
    }
    frt_space_free(space);
    if (st == FRT_OK && !inside)
        return frt_fail(err, FRT_EINPUT,
                        "%s has no such variant; frtune tune --dry-run shows its space",
                        description->graph.name);
    return st;
}

static frt_status forecast_variant(const frt_machine *machine, const frt_description *description,
                                   frt_variant variant, frt_kernel_forecast *out, frt_error *err)
{
    FRT_TRY(complete_variant(description, &variant, err));
    frt_source source = {0};
    frt_status st =
        frt_emit(&description->graph, &variant, &machine->calibration.device, &source, err);
    if (st == FRT_OK)
        st = frt_work_count_variant(&description->graph, &variant, &machine->calibration.device,
                                    out->work.elements, &out->work, err);
    if (st == FRT_OK) {
        char text[FRT_VARIANT_TEXT];
        frt_variant_format(&variant, text);
        frt_candidate candidate = describe_variant(machine, &source, out);
        candidate.variant = text;
        out->time = frt_predict_variant(machine->model, &candidate);
    } else {
        frt_error_prefix(err, "%s", out->name);
    }
    frt_source_free(&source);
    return st == FRT_UNFIT ? FRT_EINPUT : st;
}

frt_status frt_forecast_kernel(const frt_machine *machine, frt_db *db, const frt_problem *problem,
                               const frt_variant *settings, frt_kernel_forecast *out,
                               frt_error *err)
{
    if (problem->own && settings)
        return frt_fail(err, FRT_EINPUT, "%s: only a described kernel's variants can be predicted",
                        problem->own->name);
    if (problem->own) {
        forecast_own(machine, problem, out);
        return FRT_OK;
    }
    const frt_graph *graph = &problem->description->graph;
    int64_t elements = problem->extent.elements;
    if (elements == 0)
        elements = frt_default_elements(graph, &machine->calibration.device);
    const frt_device_info *device = &machine->calibration.device;
    frt_choice choice;
    FRT_TRY(frt_select_variant(db, problem->description, device, elements, &choice, err));
    /* A default that does not fit leaves the graph's own counts. */
    frt_status st =
        frt_work_count_variant(graph, &choice.variant, device, (double)elements, &out->work, err);
    FRT_TRY(st == FRT_UNFIT ? FRT_OK : st);
    forecast_work(machine, graph, out);
    return settings ? forecast_variant(machine, problem->description, *settings, out, err) : FRT_OK;
}

static void measure_mesh(const frt_simulation *loaded, const frt_plan *plan, int64_t elements,
                         frt_case_forecast *out)
{
    double count = 0;
    double points = 0;
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        const frt_element *element = frt_plan_element(plan, shape);
        if (!element)
            continue;
        out->points[shape] = element->nupts;
        for (int face = 0; face < element->nfaces; face++)
            out->face_points[element->faces[face].shape] = element->faces[face].points;
        count += (double)loaded->mesh.blocks[shape].count;
        points += (double)loaded->mesh.blocks[shape].count * element->nupts;
    }
    out->scale = elements > 0 ? (double)elements / count : 1;
    out->elements = llround(out->scale * count);
    out->dofs = llround(out->scale * points * loaded->setup.nvars);
}

static frt_work resized(const frt_work *work, double scale)
{
    return frt_work_scaled(work, round(fmax(1, scale * work->elements)) / work->elements);
}

static frt_status forecast_plan(const frt_machine *machine, const frt_case_context *context,
                                const frt_case_selection *selection, frt_case_forecast *out,
                                frt_error *err)
{
    const frt_plan *plan = selection->plan;
    frt_format(out->plan, sizeof out->plan, "%s", frt_plan_name(plan));
    out->trade = frt_plan_stage_trade(plan);
    FRT_TRY(FRT_ALLOC(out->kernels, frt_plan_kernel_count(plan), err));
    for (int i = 0; i < frt_plan_kernel_count(plan); i++) {
        const frt_plan_kernel *kernel = frt_plan_kernel_at(plan, i);
        if (!kernel->every_stage)
            continue;
        frt_kernel_forecast *next = &out->kernels[out->count++];
        FRT_TRY(frt_case_count_kernel(context, selection, i, &next->work, err));
        next->work = resized(&next->work, out->scale);
        forecast_work(machine, &kernel->description.graph, next);
        out->seconds += next->time.seconds;
    }
    return FRT_OK;
}

frt_status frt_forecast_case(const frt_machine *machine, frt_db *db, const frt_simulation *loaded,
                             const char *plan_name, int64_t elements, frt_case_forecast *out,
                             frt_error *err)
{
    frt_case_context context = {&loaded->setup, &loaded->mesh, machine->device, .db = db};
    frt_case_selection selection = {0};
    frt_status st = frt_case_select(&context, plan_name, &selection, err);
    if (st == FRT_OK) {
        measure_mesh(loaded, selection.plan, elements, out);
        st = forecast_plan(machine, &context, &selection, out, err);
    }
    frt_case_selection_free(&selection);
    return st;
}

void frt_case_forecast_free(frt_case_forecast *forecast)
{
    free(forecast->kernels);
    *forecast = (frt_case_forecast){0};
}

/* The kernels on a share of the mesh: a smaller one may fit in a cache, or be bound by launches. */
static double compute_seconds(const frt_machine *machine, const frt_case_forecast *single,
                              const frt_cluster *cluster, double share)
{
    double seconds = 0;
    for (int i = 0; i < single->count; i++) {
        const frt_kernel_forecast *kernel = &single->kernels[i];
        const frt_work *whole = &kernel->work;
        frt_work part = resized(whole, share);
        double own = frt_predict_tuned(machine->model, kernel->hash, &part).seconds;
        seconds += cluster->shared_bandwidth > 0
                       ? fmax(own, whole->bytes / cluster->shared_bandwidth)
                       : own;
    }
    return seconds;
}

/* A mesh that is scaled up keeps its shape, so its halos grow as surfaces do. */
static frt_rank_load load_of(const frt_machine *machine, const frt_case *setup,
                             const frt_case_forecast *single, const frt_cluster *cluster,
                             const frt_part_size *part)
{
    double elements = 0;
    double points = 0;
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        elements += single->scale * (double)part->elements[shape];
        points += single->scale * (double)part->elements[shape] * single->points[shape];
    }
    double surface = pow(single->scale, (setup->ndims - 1.0) / setup->ndims);
    double faces = 0;
    double face_points = 0;
    for (int shape = 0; shape < FRT_SHAPES; shape++) {
        faces += surface * (double)part->halo_faces[shape];
        face_points += surface * (double)part->halo_faces[shape] * single->face_points[shape];
    }
    double share = points * setup->nvars / (double)single->dofs;
    return (frt_rank_load){
        .compute_seconds = compute_seconds(machine, single, cluster, share),
        .border_share = fmin(1, faces / elements),
        .halo_bytes = single->trade.share * face_points * setup->nvars *
                      (double)frt_real_bytes(setup->precision),
        .neighbours = part->neighbours,
        .exchanges = single->trade.exchanges,
    };
}

frt_status frt_forecast_cluster(const frt_machine *machine, const frt_simulation *loaded,
                                const frt_case_forecast *single, const frt_cluster *cluster,
                                frt_cluster_forecast *out, frt_error *err)
{
    frt_partition partition = {0};
    frt_part_size *parts = NULL;
    frt_status st = FRT_ALLOC(parts, cluster->nodes, err);
    if (st == FRT_OK)
        st = frt_partition_create(&loaded->mesh, cluster->nodes, NULL, &partition, err);
    if (st == FRT_OK)
        st = frt_partition_sizes(&loaded->mesh, &partition, parts, err);
    *out = (frt_cluster_forecast){0};
    for (int i = 0; i < cluster->nodes && st == FRT_OK; i++) {
        frt_rank_load load = load_of(machine, &loaded->setup, single, cluster, &parts[i]);
        double seconds = frt_stage_seconds(&machine->calibration, &cluster->network, &load);
        if (seconds > out->seconds)
            *out = (frt_cluster_forecast){
                .seconds = seconds,
                .compute_seconds = load.compute_seconds,
                .exchange_seconds =
                    frt_exchange_seconds(&machine->calibration, &cluster->network, &load),
                .halo_bytes = load.exchanges * load.halo_bytes,
                .neighbours = load.neighbours,
                .messages = load.exchanges * load.neighbours,
            };
    }
    frt_partition_free(&partition);
    free(parts);
    return st;
}

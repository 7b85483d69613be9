#include "solver/run/region.h"

#include <string.h>

#include "kernels/graph/interpret.h"
#include "solver/mesh/geometry.h"
#include "solver/mesh/solid.h"
#include "solver/parallel/comm.h"

/* Starts as {0}. */
typedef struct marks {
    const frt_mesh *mesh;
    const frt_plugin_setup *plugin;
    int *layer[FRT_ELEMENT_SHAPES]; /* of each element: 1 in the region, 2 next to it; 0 is out */
    int *ours, *theirs;             /* that of the element on either side of each halo face */
    frt_exchange *exchange;
    frt_arena arena;
} marks;

static void keep_answer(void *inside, int operand, int64_t index, long double value)
{
    (void)operand;
    ((int *)inside)[index] = value != 0;
}

/* For each position, 1 for each of the region's solids that holds it. */
static frt_status test_solids(marks *all, const double *positions, int64_t count, double **out,
                              frt_error *err)
{
    int nsolids = all->plugin->nsolids;
    double *turned = NULL;
    bool *inside = NULL;
    FRT_TRY(FRT_ARENA_ALLOC(&all->arena, turned, 3 * count, err));
    FRT_TRY(FRT_ARENA_ALLOC(&all->arena, inside, count, err));
    FRT_TRY(FRT_ARENA_ALLOC(&all->arena, *out, nsolids * count, err));
    for (int s = 0; s < nsolids; s++) {
        const double *axes = all->plugin->solids[s].axes;
        const frt_mesh_set *surface = &all->mesh->sets[all->plugin->solids[s].set];
        for (int64_t n = 0; n < count; n++) {
            const double *x = &positions[3 * n];
            for (int k = 0; k < 3; k++)
                turned[3 * n + k] = x[0] * axes[k] + x[1] * axes[3 + k] + x[2] * axes[6 + k];
        }
        FRT_TRY(frt_solid_test(surface->points, surface->count, turned, count, inside, err));
        for (int64_t n = 0; n < count; n++)
            (*out)[n * nsolids + s] = inside[n];
    }
    return FRT_OK;
}

static frt_status test_positions(marks *all, const frt_graph *graph, const double *positions,
                                 int64_t count, int *inside, frt_error *err)
{
    frt_interpretation run = {.extent.elements = count, .elements = count, .write = keep_answer};
    run.context = inside;
    int operand = frt_graph_find_operand(graph, "x");
    if (operand >= 0)
        run.inputs[operand] = positions;
    operand = frt_graph_find_operand(graph, "solids");
    if (operand >= 0) {
        double *in_solids = NULL;
        FRT_TRY(test_solids(all, positions, count, &in_solids, err));
        run.inputs[operand] = in_solids;
    }
    return count > 0 ? frt_interpret(graph, &run, err) : FRT_OK;
}

static frt_status mark_inside(marks *all, const frt_graph *graph, frt_error *err)
{
    const frt_mesh *mesh = all->mesh;
    int *node_inside = NULL;
    FRT_TRY(FRT_ARENA_ALLOC(&all->arena, node_inside, mesh->nnodes, err));
    FRT_TRY(test_positions(all, graph, mesh->coordinates, mesh->nnodes, node_inside, err));
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        const frt_mesh_block *block = &mesh->blocks[shape];
        double *centres = NULL;
        FRT_TRY(FRT_ARENA_ALLOC(&all->arena, centres, 3 * block->count, err));
        for (int64_t element = 0; element < block->count; element++)
            frt_mesh_centre(mesh, shape, element, &centres[3 * element]);
        FRT_TRY(test_positions(all, graph, centres, block->count, all->layer[shape], err));
        for (int64_t i = 0; i < block->count * block->nnodes; i++)
            all->layer[shape][i / block->nnodes] |= node_inside[block->nodes[i]];
    }
    return FRT_OK;
}

static void mark_boundary(const marks *all, int boundary)
{
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        const frt_mesh_block *block = &all->mesh->blocks[shape];
        int nfaces = frt_shape_faces(shape);
        for (int64_t i = 0; i < block->count * nfaces; i++)
            if (block->neighbours[i].kind == FRT_BOUNDARY && block->neighbours[i].index == boundary)
                all->layer[shape][i / nfaces] = 1;
    }
}

static frt_status mark_region(marks *all, const frt_case *setup, const frt_plugin_setup *writer,
                              frt_error *err)
{
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++)
        FRT_TRY(
            FRT_ARENA_ALLOC(&all->arena, all->layer[shape], all->mesh->blocks[shape].count, err));
    FRT_TRY(FRT_ARENA_ALLOC(&all->arena, all->ours, all->mesh->nhalo, err));
    FRT_TRY(FRT_ARENA_ALLOC(&all->arena, all->theirs, all->mesh->nhalo, err));
    FRT_TRY(frt_exchange_create(2 * frt_comm_size(), &all->exchange, err));
    for (int shape = 0; !writer->has_region && shape < FRT_ELEMENT_SHAPES; shape++)
        for (int64_t element = 0; element < all->mesh->blocks[shape].count; element++)
            all->layer[shape][element] = 1;
    if (!writer->has_region)
        return FRT_OK;
    if (!writer->region) {
        mark_boundary(all, writer->boundary);
        return FRT_OK;
    }
    frt_description description = {0};
    lua_rawgeti(setup->lua, LUA_REGISTRYINDEX, writer->region);
    frt_status st =
        frt_describe(setup->lua, &(frt_device_info){.has_f64 = true}, FRT_F64, &description, err);
    if (st == FRT_OK)
        st = mark_inside(all, &description.graph, err);
    frt_description_free(&description);
    return st;
}

static void exchange_layers(const marks *all)
{
    const frt_halo_face *halo = all->mesh->halo;
    int64_t first = 0;
    for (int64_t i = 0; i < all->mesh->nhalo; i++) {
        all->ours[i] = all->layer[halo[i].shape][halo[i].element];
        if (i + 1 < all->mesh->nhalo && halo[i + 1].rank == halo[i].rank)
            continue;
        size_t bytes = (size_t)(i + 1 - first) * sizeof *all->ours;
        frt_exchange_receive(all->exchange, halo[i].rank, &all->theirs[first], bytes);
        frt_exchange_send(all->exchange, halo[i].rank, &all->ours[first], bytes);
        first = i + 1;
    }
    frt_exchange_wait(all->exchange);
}

static int layer_across(const marks *all, const frt_neighbour *across)
{
    if (across->kind == FRT_BOUNDARY)
        return 0;
    return (across->kind == FRT_REMOTE ? all->theirs : all->layer[across->shape])[across->index];
}

/* Adds the elements that share a face with the outermost layer. */
static void add_layer(const marks *all, int outermost)
{
    exchange_layers(all);
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        const frt_mesh_block *block = &all->mesh->blocks[shape];
        int nfaces = frt_shape_faces(shape);
        for (int64_t i = 0; i < block->count * nfaces; i++) {
            const frt_neighbour *across = &block->neighbours[i];
            int *own = &all->layer[shape][i / nfaces];
            if (*own == 0 && layer_across(all, across) == outermost)
                *own = outermost + 1;
        }
    }
}

static frt_status find_surface(const marks *all, frt_region *out, frt_error *err)
{
    exchange_layers(all);
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        const frt_mesh_block *block = &all->mesh->blocks[shape];
        int nfaces = frt_shape_faces(shape);
        uint8_t *faces = NULL;
        FRT_TRY(FRT_ARENA_ALLOC(&out->arena, faces, block->count, err));
        out->surface[shape] = faces;
        for (int64_t i = 0; i < block->count * nfaces; i++)
            if (all->layer[shape][i / nfaces] != 0 && layer_across(all, &block->neighbours[i]) == 0)
                faces[i / nfaces] |= (uint8_t)(1U << i % nfaces);
    }
    return FRT_OK;
}

static frt_status hollow_out(const marks *all, frt_region *out, frt_error *err)
{
    FRT_TRY(find_surface(all, out, err));
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        for (int64_t element = 0; element < all->mesh->blocks[shape].count; element++)
            all->layer[shape][element] = out->surface[shape][element] != 0;
        out->surface[shape] = NULL;
    }
    return FRT_OK;
}

frt_status frt_region_narrow(frt_region *region, frt_shape shape, frt_error *err)
{
    const frt_selection *kept = &region->elements[shape];
    frt_mesh_block *part = &region->mesh.blocks[shape];
    const int32_t *all = part->nodes;
    part->count = part->total = kept->count;
    frt_comm_reduce_int(&part->total, 1, FRT_COMM_SUM);
    if (!kept->index)
        return FRT_OK;
    FRT_TRY(FRT_ARENA_ALLOC(&region->arena, part->nodes, part->count * part->nnodes, err));
    for (int64_t i = 0; i < kept->count; i++)
        memcpy(&part->nodes[i * part->nnodes], &all[kept->index[i] * part->nnodes],
               (size_t)part->nnodes * sizeof *part->nodes);
    return FRT_OK;
}

static frt_status select_marked(const marks *all, frt_shape shape, frt_region *out, frt_error *err)
{
    frt_selection *kept = &out->elements[shape];
    int64_t *index = NULL;
    FRT_TRY(FRT_ARENA_ALLOC(&out->arena, index, all->mesh->blocks[shape].count, err));
    *kept = (frt_selection){shape, 0, index};
    for (int64_t element = 0; element < all->mesh->blocks[shape].count; element++)
        if (all->layer[shape][element] != 0)
            index[kept->count++] = element;
    return FRT_OK;
}

static frt_status keep_marked(const marks *all, const char *place, frt_region *out, frt_error *err)
{
    int64_t total = 0;
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        FRT_TRY(frt_comm_agree(select_marked(all, shape, out, err), err));
        FRT_TRY(frt_comm_agree(frt_region_narrow(out, shape, err), err));
        total += out->mesh.blocks[shape].total;
    }
    return total > 0 ? FRT_OK : frt_fail(err, FRT_EINPUT, "%s: no element is in its region", place);
}

frt_status frt_region_create(const frt_case *setup, const frt_plugin_setup *writer,
                             const frt_mesh *mesh, frt_region *out, frt_error *err)
{
    out->mesh = *mesh;
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++)
        out->elements[shape] = (frt_selection){.shape = shape, .count = mesh->blocks[shape].count};
    bool has_surface = writer->kind == FRT_PLUGIN_FWH;
    if (!writer->has_region && !has_surface)
        return FRT_OK;

    marks all = {.mesh = mesh, .plugin = writer};
    frt_status st = frt_comm_agree(mark_region(&all, setup, writer, err), err);
    if (st == FRT_OK && writer->is_shell)
        st = frt_comm_agree(hollow_out(&all, out, err), err);
    for (int layer = 1; st == FRT_OK && layer <= writer->layers; layer++)
        add_layer(&all, layer);
    if (st == FRT_OK)
        st = keep_marked(&all, writer->place, out, err);
    if (st == FRT_OK && has_surface)
        st = find_surface(&all, out, err);
    frt_exchange_free(all.exchange);
    frt_arena_free(&all.arena);
    return st;
}

void frt_region_free(frt_region *region)
{
    frt_arena_free(&region->arena);
    *region = (frt_region){0};
}

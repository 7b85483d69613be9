#include "solver/parallel/partition.h"

#include <math.h>
#include <stdlib.h>
#ifdef FRT_HAVE_MPI
#include <metis.h>
#endif

#include "solver/mesh/bounds.h"
#include "solver/mesh/geometry.h"

enum { USUAL_ORDER = 3, HEAVIEST = 100 };

/* Each shape's cost as a whole number. Their sum over the mesh fits in 30 bits. */
static void find_weights(const frt_mesh *mesh, int64_t count, const double *costs, int *weights)
{
    bool known = costs != NULL;
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES && known; shape++)
        known = mesh->blocks[shape].count == 0 || (costs[shape] > 0 && isfinite(costs[shape]));
    double cost[FRT_ELEMENT_SHAPES] = {0};
    double highest = 0;
    for (frt_shape shape = 0; shape < FRT_LINE; shape++) {
        if (mesh->blocks[shape].count > 0)
            cost[shape] = known ? costs[shape] : frt_shape_points(shape, USUAL_ORDER);
        highest = fmax(highest, cost[shape]);
    }
    double heaviest = fmin(HEAVIEST, 0x1p30 / (double)count);
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++)
        weights[shape] = (int)fmax(1, round(heaviest * cost[shape] / highest));
}

typedef struct site {
    double centre[3], key;
    int32_t element;
    int weight;
} site;

static int by_key(const void *left, const void *right)
{
    const site *a = left;
    const site *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return a->element < b->element ? -1 : a->element > b->element;
}

static void sort_along_longest_axis(site *sites, int64_t count)
{
    frt_bounds bounds = frt_no_bounds();
    for (int64_t i = 0; i < count; i++)
        frt_bounds_add(&bounds, sites[i].centre);
    int axis = 0;
    while (axis < 2 && bounds.high[axis] - bounds.low[axis] < frt_bounds_size(&bounds))
        axis++;
    for (int64_t i = 0; i < count; i++)
        sites[i].key = sites[i].centre[axis];
    qsort(sites, (size_t)count, sizeof *sites, by_key);
}

static void bisect(site *sites, int64_t count, int first_part, int parts, int32_t *owner)
{
    if (parts == 1 || count <= parts) {
        for (int64_t i = 0; i < count; i++)
            owner[sites[i].element] = first_part + (parts == 1 ? 0 : (int)i);
        return;
    }
    sort_along_longest_axis(sites, count);
    int low_parts = parts / 2;
    double wanted = 0;
    for (int64_t i = 0; i < count; i++)
        wanted += (double)sites[i].weight * low_parts / parts;
    int64_t cut = 0;
    while (cut < low_parts || (count - cut > parts - low_parts && 2 * wanted > sites[cut].weight))
        wanted -= sites[cut++].weight;
    bisect(sites, cut, first_part, low_parts, owner);
    bisect(sites + cut, count - cut, first_part + low_parts, parts - low_parts, owner);
}

static frt_status cut_by_position(const frt_mesh *mesh, const int *weights, frt_partition *out,
                                  frt_error *err)
{
    site *sites = NULL;
    FRT_TRY(FRT_ALLOC(sites, out->count, err));
    for (frt_shape shape = 0; shape < FRT_LINE; shape++) {
        for (int64_t e = 0; e < mesh->blocks[shape].count; e++) {
            site *own = &sites[out->first[shape] + e];
            *own = (site){.element = (int32_t)(out->first[shape] + e), .weight = weights[shape]};
            frt_mesh_centre(mesh, shape, e, own->centre);
        }
    }
    bisect(sites, out->count, 0, out->parts, out->owner);
    free(sites);
    return FRT_OK;
}

#ifdef FRT_HAVE_MPI

/* With fewer elements to a part, METIS leaves parts empty and prints about it. With more than the
   second, its k-way method balances as well as recursion does, and is faster. */
enum { FEWEST_FOR_METIS = 16, FEWEST_FOR_K_WAY = 2000 };

typedef struct graph {
    idx_t *starts, *neighbours, *weights, *owner;
} graph;

/* METIS takes no loops and no double edges, both of which a thin periodic mesh has. */
static void add_vertex(const frt_mesh *mesh, const frt_partition *partition, frt_shape shape,
                       int64_t element, graph *out)
{
    idx_t vertex = (idx_t)(partition->first[shape] + element);
    idx_t end = out->starts[vertex];
    int nfaces = frt_shape_faces(shape);
    for (int f = 0; f < nfaces; f++) {
        const frt_neighbour *across = &mesh->blocks[shape].neighbours[element * nfaces + f];
        if (across->kind != FRT_INTERIOR)
            continue;
        idx_t other = (idx_t)(partition->first[across->shape] + across->index);
        bool known = other == vertex;
        for (idx_t i = out->starts[vertex]; i < end; i++)
            known |= out->neighbours[i] == other;
        if (!known)
            out->neighbours[end++] = other;
    }
    out->starts[vertex + 1] = end;
}

static frt_status run_metis(const frt_mesh *mesh, const int *weights, frt_arena *scratch,
                            frt_partition *out, frt_error *err)
{
    graph dual = {0};
    FRT_TRY(FRT_ARENA_ALLOC(scratch, dual.starts, out->count + 1, err));
    FRT_TRY(FRT_ARENA_ALLOC(scratch, dual.neighbours, out->count * FRT_MAX_FACES, err));
    FRT_TRY(FRT_ARENA_ALLOC(scratch, dual.weights, out->count, err));
    FRT_TRY(FRT_ARENA_ALLOC(scratch, dual.owner, out->count, err));
    for (frt_shape shape = 0; shape < FRT_LINE; shape++) {
        for (int64_t e = 0; e < mesh->blocks[shape].count; e++) {
            add_vertex(mesh, out, shape, e, &dual);
            dual.weights[out->first[shape] + e] = weights[shape];
        }
    }

    bool k_way = out->count / out->parts >= FEWEST_FOR_K_WAY;
    idx_t options[METIS_NOPTIONS];
    METIS_SetDefaultOptions(options);
    options[METIS_OPTION_SEED] = 1;
    options[METIS_OPTION_UFACTOR] = k_way ? 5 : 1; /* the imbalance allowed, in thousandths */
    idx_t count = (idx_t)out->count;
    idx_t parts = out->parts;
    idx_t constraints = 1;
    idx_t cut = 0;
    int result = (k_way ? METIS_PartGraphKway : METIS_PartGraphRecursive)(
        &count, &constraints, dual.starts, dual.neighbours, dual.weights, NULL, NULL, &parts, NULL,
        NULL, options, &cut, dual.owner);
    if (result == METIS_ERROR_MEMORY)
        return frt_no_memory(err);
    if (result != METIS_OK)
        return frt_fail(err, FRT_ERUN, "METIS could not cut the mesh into %d parts", out->parts);
    for (int64_t i = 0; i < out->count; i++)
        out->owner[i] = (int32_t)dual.owner[i];
    return FRT_OK;
}

#endif

static frt_status choose_owners(const frt_mesh *mesh, const double *costs, frt_partition *out,
                                frt_error *err)
{
    if (out->parts == 1)
        return FRT_OK;
    int weights[FRT_ELEMENT_SHAPES];
    find_weights(mesh, out->count, costs, weights);
#ifdef FRT_HAVE_MPI
    if (out->count / out->parts >= FEWEST_FOR_METIS) {
        frt_arena scratch = {0};
        frt_status st = run_metis(mesh, weights, &scratch, out, err);
        frt_arena_free(&scratch);
        return st;
    }
#endif
    return cut_by_position(mesh, weights, out, err);
}

static frt_status list_members(const frt_mesh *mesh, frt_partition *out, frt_error *err)
{
    struct {
        int32_t members, of_shape;
    } *placed = NULL;
    FRT_TRY(FRT_ALLOC(placed, out->parts, err));
    for (int64_t i = 0; i < out->count; i++)
        out->starts[out->owner[i] + 1]++;
    for (int part = 0; part < out->parts; part++)
        out->starts[part + 1] += out->starts[part];
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        for (int part = 0; part < out->parts; part++)
            placed[part].of_shape = 0;
        for (int64_t e = 0; e < mesh->blocks[shape].count; e++) {
            int64_t index = out->first[shape] + e;
            int part = out->owner[index];
            out->local[index] = placed[part].of_shape++;
            out->members[out->starts[part] + placed[part].members++] = (int32_t)index;
        }
    }
    free(placed);
    return FRT_OK;
}

static frt_status create(const frt_mesh *whole, const double *costs, frt_partition *out,
                         frt_error *err)
{
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        out->first[shape] = out->count;
        out->count += whole->blocks[shape].count;
    }
    FRT_TRY(FRT_ALLOC(out->owner, out->count, err));
    FRT_TRY(FRT_ALLOC(out->local, out->count, err));
    FRT_TRY(FRT_ALLOC(out->members, out->count, err));
    FRT_TRY(FRT_ALLOC(out->starts, (size_t)out->parts + 1, err));
    FRT_TRY(choose_owners(whole, costs, out, err));
    return list_members(whole, out, err);
}

frt_status frt_partition_create(const frt_mesh *whole, int parts, const double *costs,
                                frt_partition *out, frt_error *err)
{
    *out = (frt_partition){.parts = parts};
    if (parts < 1)
        return frt_fail(err, FRT_EINPUT, "a mesh cannot be cut into %d parts", parts);
    frt_status st = create(whole, costs, out, err);
    if (st != FRT_OK)
        frt_partition_free(out);
    return st;
}

void frt_partition_free(frt_partition *partition)
{
    free(partition->owner);
    free(partition->local);
    free(partition->members);
    free(partition->starts);
    *partition = (frt_partition){0};
}

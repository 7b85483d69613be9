/* Sorts a mesh's elements into groups, each in an order that keeps neighbours close. */
#include "solver/flow/domain.h"

#include <math.h>
#include <stdlib.h>

#include "solver/flow/relay.h"
#include "solver/flow/seams.h"

enum {
    SMALLEST_GROUP = 256,  /* fewer elements do not repay a kernel of their own */
    RAREST_OWNERSHIP = 25, /* nor does a set of owned faces that under one in so many have */
    OWNERSHIPS = 1 << FRT_MAX_FACES,
    CURVE_BITS = 16,
    CORNER_COEFFICIENTS = 24,
};

/* Beyond a kind of group for each set of owned faces. */
enum { MIXED = OWNERSHIPS, MIXED_AND_FORCED, RELAYED, GROUP_KINDS };

/* Terms of the corner map that are this small beside its linear ones are round-off. */
static const double FLAT = 1e-13;

static bool is_affine(const frt_domain *domain, frt_shape shape, int64_t element, double *size)
{
    int ndims = domain->mesh->ndims;
    double map[CORNER_COEFFICIENTS];
    frt_geometry_corner_map(domain->geometry[shape], element, map);
    double bent = 0;
    *size = INFINITY;
    for (unsigned term = 1; term < 1U << ndims; term++) {
        double length = 0;
        for (int i = 0; i < ndims; i++)
            length += fabs(map[term * ndims + i]);
        if (__builtin_popcount(term) == 1)
            *size = fmin(*size, length);
        else
            bent = fmax(bent, length);
    }
    return bent <= FLAT * *size;
}

static frt_geometry_kind classify_straight(frt_domain *domain, frt_shape shape)
{
    const frt_mesh_block *block = &domain->mesh->blocks[shape];
    int64_t straight = 0;
    bool affine = true;
    for (int64_t e = 0; e < block->count; e++) {
        straight += !block->curved[e];
        if (e == 0 || (affine && !block->curved[e]))
            affine &= is_affine(domain, shape, e, &domain->element_size) || block->curved[e];
    }
    if (straight < block->count && straight < SMALLEST_GROUP)
        return FRT_STORED;
    if (affine)
        return FRT_AFFINE;
    /* At order 1 the scheme's metric terms are not the exact ones of the corner map. */
    return domain->elements[shape].order > 1 ? FRT_CORNERS : FRT_STORED;
}

frt_status frt_domain_start(frt_domain *domain, const frt_mesh *mesh, int order,
                            const frt_point_sets *points, frt_error *err)
{
    *domain = (frt_domain){.mesh = mesh};
    for (frt_shape shape = 0; shape < (int)FRT_ELEMENT_SHAPES; shape++) {
        domain->straight[shape] = FRT_STORED;
        if (mesh->blocks[shape].total > 0)
            FRT_TRY(frt_element_create(shape, order, points, &domain->elements[shape], err));
        if (mesh->blocks[shape].count == 0)
            continue;
        FRT_TRY(frt_geometry_create(mesh, &domain->elements[shape], &domain->geometry[shape], err));
        domain->straight[shape] = classify_straight(domain, shape);
    }
    return FRT_OK;
}

void frt_domain_free(frt_domain *domain)
{
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        frt_geometry_free(domain->geometry[shape]);
        frt_element_free(&domain->elements[shape]);
    }
    frt_arena_free(&domain->arena);
    *domain = (frt_domain){0};
}

typedef struct member {
    int32_t element;
    uint8_t geometry, owned;
    bool has_halo, has_boundary, is_forced, specialised;
    int32_t level;  /* in the relay, or 0 */
    uint64_t order; /* within its group, or that level */
} member;

static int group_key(const member *it)
{
    int kind = it->level > 0 ? RELAYED : it->specialised ? it->owned : MIXED + it->is_forced;
    return (it->has_halo * (FRT_STORED + 1) + it->geometry) * GROUP_KINDS + kind;
}

static int by_group_and_order(const void *a, const void *b)
{
    const member *left = a;
    const member *right = b;
    if (group_key(left) != group_key(right))
        return group_key(left) - group_key(right);
    if (left->level != right->level)
        return left->level - right->level;
    if (left->order != right->order)
        return left->order < right->order ? -1 : 1;
    return left->element - right->element;
}

typedef struct bounds {
    double low[3], high[3];
} bounds;

static bounds find_bounds(const frt_mesh *mesh)
{
    bounds box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    for (int64_t i = 0; i < 3 * mesh->nnodes; i++) {
        box.low[i % 3] = fmin(box.low[i % 3], mesh->coordinates[i]);
        box.high[i % 3] = fmax(box.high[i % 3], mesh->coordinates[i]);
    }
    return box;
}

/* The element's place along Morton's curve. */
static uint64_t curve_position(const frt_mesh *mesh, frt_shape shape, int64_t element,
                               const bounds *box)
{
    double centre[3];
    frt_mesh_centre(mesh, shape, element, centre);
    uint64_t position = 0;
    for (int k = 0; k < mesh->ndims; k++) {
        double fraction = (centre[k] - box->low[k]) / (box->high[k] - box->low[k]);
        uint64_t cell = (uint64_t)(fmin(fmax(fraction, 0), 1) * ((1 << CURVE_BITS) - 1));
        for (int bit = 0; bit < CURVE_BITS; bit++)
            position |= (cell >> bit & 1) << (3 * bit + k);
    }
    return position;
}

static member describe_member(const frt_domain *domain, frt_shape shape, int64_t element,
                              const bounds *box)
{
    member it = {
        .element = (int32_t)element,
        .geometry =
            domain->mesh->blocks[shape].curved[element] ? FRT_STORED : domain->straight[shape],
        .is_forced = domain->is_forced[shape] && domain->is_forced[shape][element],
        .order = curve_position(domain->mesh, shape, element, box),
    };
    for (int face = 0; face < domain->elements[shape].nfaces; face++) {
        const frt_neighbour *neighbour = frt_domain_neighbour(domain, shape, element, face);
        it.owned |= frt_domain_owns(domain, neighbour) << face;
        it.has_boundary |= neighbour->kind == FRT_BOUNDARY;
        it.has_halo |= neighbour->kind == FRT_REMOTE;
        if (frt_is_right_of_seam(domain, shape, element, face))
            it.geometry = FRT_STORED;
    }
    return it;
}

static void specialise(member *members, int64_t count, frt_grouping grouping)
{
    int64_t tally[FRT_STORED + 1][OWNERSHIPS] = {{0}};
    for (int64_t e = 0; e < count; e++)
        tally[members[e].geometry][members[e].owned] += !members[e].has_boundary;
    for (int64_t e = 0; e < count && grouping != FRT_GROUP_NONE; e++) {
        member *it = &members[e];
        int64_t alike = tally[it->geometry][it->owned];
        bool common =
            alike == count || (alike >= SMALLEST_GROUP && alike >= count / RAREST_OWNERSHIP);
        it->specialised =
            !it->has_boundary && !it->is_forced && (common || grouping == FRT_GROUP_ALL);
        /* In a mixed group like goes beside like, so that a vector's lanes skip the same faces. */
        it->order |= (uint64_t)it->owned << 3 * CURVE_BITS;
    }
}

static frt_status choose_relay(const frt_domain *domain, frt_shape shape, member *members,
                               frt_error *err)
{
    int32_t *levels = NULL;
    frt_status st = frt_relay_levels(domain, shape, &levels, err);
    for (int64_t e = 0; e < domain->mesh->blocks[shape].count && st == FRT_OK; e++) {
        members[e].level = levels[e];
        members[e].specialised |= levels[e] > 0;
    }
    free(levels);
    return st;
}

static frt_status add_group(frt_domain *domain, frt_shape shape, const member *members,
                            int64_t count, frt_error *err)
{
    frt_group *group = &domain->groups[domain->ngroups];
    *group = (frt_group){
        .shape = shape,
        .count = count,
        .nfaces = domain->elements[shape].nfaces,
        .geometry = members->geometry,
        .owned = members->specialised ? members->owned : -1,
        .has_halo = members->has_halo,
        .is_forced = members->is_forced,
        .is_relayed = members->level > 0,
    };
    FRT_TRY(FRT_ARENA_ALLOC(&domain->arena, group->elements, count, err));
    for (int32_t i = 0; i < count; i++) {
        group->elements[i] = members[i].element;
        group->has_boundary |= members[i].has_boundary;
        domain->places[shape][members[i].element] = (frt_place){domain->ngroups, i};
    }
    domain->ngroups++;
    return FRT_OK;
}

static frt_status group_block(frt_domain *domain, frt_shape shape, frt_grouping grouping,
                              const bounds *box, frt_error *err)
{
    int64_t count = domain->mesh->blocks[shape].count;
    member *members = NULL;
    FRT_TRY(FRT_ARENA_ALLOC(&domain->arena, domain->places[shape], count, err));
    FRT_TRY(FRT_ALLOC(members, count, err));
    for (int64_t e = 0; e < count; e++)
        members[e] = describe_member(domain, shape, e, box);
    specialise(members, count, grouping);
    frt_status st = domain->relays ? choose_relay(domain, shape, members, err) : FRT_OK;
    qsort(members, count, sizeof *members, by_group_and_order);
    for (int64_t first = 0, end = 0; first < count && st == FRT_OK; first = end) {
        while (end < count && group_key(&members[end]) == group_key(&members[first]))
            end++;
        st = add_group(domain, shape, members + first, end - first, err);
    }
    free(members);
    return st;
}

frt_status frt_domain_group(frt_domain *domain, frt_grouping grouping, frt_error *err)
{
    int most_groups = FRT_ELEMENT_SHAPES * 2 * (FRT_STORED + 1) * GROUP_KINDS;
    int most_patches = FRT_SHAPES * domain->mesh->nboundaries;
    FRT_TRY(FRT_ARENA_ALLOC(&domain->arena, domain->groups, most_groups + most_patches, err));
    bounds box = find_bounds(domain->mesh);
    for (frt_shape shape = 0; shape < (int)FRT_ELEMENT_SHAPES; shape++)
        FRT_TRY(group_block(domain, shape, grouping, &box, err));
    return FRT_OK;
}

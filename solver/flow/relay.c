/* A sweep numbers the elements, with one more across each face from its owner. In a structured
   block that gives diagonal planes, so an element's owners are well ahead of it. Where the sweep
   meets itself, as it does around a periodic mesh, the owners are left out. */
#include "solver/flow/relay.h"

#include <stdlib.h>

enum { UNREACHED = 0 };

typedef struct sweep {
    const frt_domain *domain;
    frt_shape shape;
    int *owned; /* a bit for each face; or -1 for an element that can have no part */
    int faces;  /* that the elements of the relay own */
    int32_t *levels, *queue;
} sweep;

static int faces_owned(const frt_domain *domain, frt_shape shape, int64_t element)
{
    bool is_forced = domain->is_forced[shape] && domain->is_forced[shape][element];
    if ((shape != FRT_QUAD && shape != FRT_HEX) || is_forced ||
        domain->mesh->blocks[shape].curved[element])
        return -1;
    int owned = 0;
    for (int face = 0; face < domain->elements[shape].nfaces; face++) {
        const frt_neighbour *across = frt_domain_neighbour(domain, shape, element, face);
        if (across->kind != FRT_INTERIOR)
            return -1;
        owned |= frt_domain_owns(domain, across) << face;
    }
    return owned;
}

static int commonest_faces(const int *owned, int64_t count, int nfaces)
{
    int64_t tally[1 << FRT_MAX_FACES] = {0};
    for (int64_t e = 0; e < count; e++)
        if (owned[e] >= 0)
            tally[owned[e]]++;
    int best = 1; /* an element must own some faces, and not all */
    for (int faces = 2; faces < (1 << nfaces) - 1; faces++)
        best = tally[faces] > tally[best] ? faces : best;
    return best;
}

/* The element across a face, if it is of the same kind; or else -1. */
static int32_t partner(const sweep *it, int32_t element, int face)
{
    const frt_neighbour *across = frt_domain_neighbour(it->domain, it->shape, element, face);
    bool is_alike = across->shape == it->shape && it->owned[across->index] == it->faces;
    return is_alike ? across->index : -1;
}

/* No level is further from the seed's than there are elements, so none is 0. */
static void spread_from(const sweep *it, int32_t seed, int32_t level)
{
    it->levels[seed] = level;
    it->queue[0] = seed;
    for (int64_t next = 0, end = 1; next < end; next++) {
        int32_t element = it->queue[next];
        for (int face = 0; face < it->domain->elements[it->shape].nfaces; face++) {
            int32_t other = partner(it, element, face);
            if (other < 0 || it->levels[other] != UNREACHED)
                continue;
            it->levels[other] = it->levels[element] + (it->faces >> face & 1 ? 1 : -1);
            it->queue[end++] = other;
        }
    }
}

static bool is_on_seam(const sweep *it, int32_t element)
{
    for (int face = 0; face < it->domain->elements[it->shape].nfaces; face++) {
        int32_t other = it->faces >> face & 1 ? partner(it, element, face) : -1;
        if (other >= 0 && it->levels[other] != UNREACHED &&
            it->levels[other] <= it->levels[element])
            return true;
    }
    return false;
}

static void number_elements(sweep *it, int64_t count)
{
    for (int32_t e = 0; e < count; e++)
        it->owned[e] = faces_owned(it->domain, it->shape, e);
    it->faces = commonest_faces(it->owned, count, it->domain->elements[it->shape].nfaces);
    for (int32_t e = 0; e < count; e++)
        if (it->owned[e] == it->faces && it->levels[e] == UNREACHED)
            spread_from(it, e, INT32_MAX / 2);
    for (int32_t e = 0; e < count; e++)
        if (it->levels[e] != UNREACHED && is_on_seam(it, e))
            it->levels[e] = UNREACHED;
}

frt_status frt_relay_levels(const frt_domain *domain, frt_shape shape, int32_t **levels,
                            frt_error *err)
{
    int64_t count = domain->mesh->blocks[shape].count;
    FRT_TRY(FRT_ALLOC(*levels, count, err));
    sweep it = {domain, shape, .levels = *levels};
    frt_status st = FRT_ALLOC(it.queue, count, err);
    if (st == FRT_OK)
        st = FRT_ALLOC(it.owned, count, err);
    if (st == FRT_OK)
        number_elements(&it, count);
    free(it.owned);
    free(it.queue);
    return st;
}

frt_status frt_relay_share(const frt_domain *domain, double *share, frt_error *err)
{
    frt_shape shape = domain->mesh->ndims == 2 ? FRT_QUAD : FRT_HEX;
    int32_t *levels = NULL;
    int64_t all = 0, relayed = 0;
    frt_status st = frt_relay_levels(domain, shape, &levels, err);
    for (int64_t e = 0; e < domain->mesh->blocks[shape].count && st == FRT_OK; e++)
        relayed += levels[e] != UNREACHED;
    for (int other = 0; other < FRT_ELEMENT_SHAPES; other++)
        all += domain->mesh->blocks[other].count;
    *share = relayed > 0 ? (double)relayed / (double)all : 0;
    free(levels);
    return st;
}

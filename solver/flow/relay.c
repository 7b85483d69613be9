/* Orders elements so that one launch can pass each common flux from its owner to the other side.

   A sweep numbers the elements, with one more across each face from its owner. In a structured
   block that gives diagonal planes, so an element's owners are well ahead of it. Where the sweep
   meets itself, as it does around a periodic mesh, the owners are left out. */
#include <stdlib.h>

#include "solver/flow/domain.h"

enum { UNREACHED = 0 };

typedef struct sweep {
    const frt_domain *domain;
    frt_shape shape;
    const int *owned;
    int faces; /* that the elements of the relay own */
    int32_t *levels, *queue;
} sweep;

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
    bool is_alike = across->kind == FRT_INTERIOR && across->shape == it->shape &&
                    it->owned[across->index] == it->faces;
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
        if (other >= 0 && it->levels[other] != UNREACHED && it->levels[other] <= it->levels[element])
            return true;
    }
    return false;
}

frt_status frt_relay_levels(const frt_domain *domain, frt_shape shape, const int *owned,
                            int32_t *levels, frt_error *err)
{
    int64_t count = domain->mesh->blocks[shape].count;
    sweep it = {domain, shape, owned, commonest_faces(owned, count, domain->elements[shape].nfaces),
                .levels = levels};
    FRT_TRY(FRT_ALLOC(it.queue, count, err));
    for (int32_t e = 0; e < count; e++)
        if (owned[e] == it.faces && levels[e] == UNREACHED)
            spread_from(&it, e, INT32_MAX / 2);
    for (int32_t e = 0; e < count; e++)
        if (levels[e] != UNREACHED && is_on_seam(&it, e))
            levels[e] = UNREACHED;
    free(it.queue);
    return FRT_OK;
}

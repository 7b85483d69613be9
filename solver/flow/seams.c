#include "solver/flow/seams.h"

#include <stdlib.h>

#include "solver/parallel/comm.h"

enum { NDIMS = 3 };

static bool is_seam(const frt_domain *domain, frt_shape shape, int64_t element, int face)
{
    const frt_neighbour *across = frt_domain_neighbour(domain, shape, element, face);
    return domain->has_seams && across->kind != FRT_BOUNDARY &&
           frt_shape_of_face(shape, face) == FRT_TRI &&
           (shape == FRT_PYR || across->shape == FRT_PYR);
}

bool frt_is_right_of_seam(const frt_domain *domain, frt_shape shape, int64_t element, int face)
{
    return is_seam(domain, shape, element, face) &&
           !frt_domain_neighbour(domain, shape, element, face)->left;
}

/* Where a point of an element's face is in an array of slots, through one of its links. */
static int64_t slot_point(const frt_domain *domain, frt_link_table table, frt_shape shape,
                          int64_t element, int face, int point)
{
    frt_place place = domain->places[shape][element];
    const frt_group *group = &domain->groups[place.group];
    const frt_element_face *own = &domain->elements[shape].faces[face];
    frt_graph_face order = {.points = own->points, .permutations = own->permutations};
    return frt_slot_index(&(frt_operand){.components = 1}, &order,
                          group->links[table][(int64_t)place.index * group->nfaces + face], 0,
                          point);
}

/* `normals` is room for the element's. */
static void post_normals(const frt_domain *domain, frt_shape shape, int64_t element,
                         double *normals, double *shared)
{
    const frt_element *reference = &domain->elements[shape];
    for (int f = 0; f < reference->nfaces; f++) {
        if (!is_seam(domain, shape, element, f) || frt_is_right_of_seam(domain, shape, element, f))
            continue;
        frt_geometry_metrics(domain->geometry[shape], element, &(frt_metrics){.normals = normals});
        const frt_element_face *face = &reference->faces[f];
        for (int p = 0; p < face->points; p++)
            for (int k = 0; k < NDIMS; k++)
                shared[NDIMS * slot_point(domain, FRT_MINE, shape, element, f, p) + k] =
                    normals[k * reference->nfpts + face->first + p];
    }
}

static frt_status post_all(const frt_domain *domain, double **out, frt_error *err)
{
    FRT_TRY(FRT_ALLOC(*out, NDIMS * domain->slot_points, err));
    for (frt_shape shape = 0; shape < (int)FRT_ELEMENT_SHAPES; shape++) {
        double *normals = NULL;
        FRT_TRY(FRT_ALLOC(normals, (int64_t)NDIMS * domain->elements[shape].nfpts, err));
        for (int64_t e = 0; e < domain->mesh->blocks[shape].count; e++)
            post_normals(domain, shape, e, normals, *out);
        free(normals);
    }
    return FRT_OK;
}

frt_status frt_seams_share_normals(const frt_domain *domain, double **out, frt_error *err)
{
    *out = NULL;
    if (!domain->has_seams)
        return FRT_OK;
    frt_exchange *exchange = NULL;
    frt_status st = post_all(domain, out, err);
    if (st == FRT_OK && domain->npeers > 0)
        st = frt_exchange_create(2 * domain->npeers, &exchange, err);
    st = frt_comm_agree(st, err);
    for (int p = 0; p < domain->npeers && st == FRT_OK; p++) {
        const frt_peer *peer = &domain->peers[p];
        size_t bytes = NDIMS * peer->points * sizeof **out;
        frt_exchange_receive(exchange, peer->rank, *out + NDIMS * peer->received, bytes);
        frt_exchange_send(exchange, peer->rank, *out + NDIMS * peer->sent, bytes);
    }
    if (st == FRT_OK && exchange)
        frt_exchange_wait(exchange);
    frt_exchange_free(exchange);
    return st;
}

void frt_seams_take_normals(const frt_domain *domain, const double *shared, frt_shape shape,
                            int64_t element, double *normals)
{
    const frt_element *reference = &domain->elements[shape];
    for (int f = 0; f < reference->nfaces; f++) {
        const frt_element_face *face = &reference->faces[f];
        for (int p = 0; p < face->points && frt_is_right_of_seam(domain, shape, element, f); p++)
            for (int k = 0; k < NDIMS; k++)
                normals[k * reference->nfpts + face->first + p] =
                    -shared[NDIMS * slot_point(domain, FRT_THEIRS, shape, element, f, p) + k];
    }
}

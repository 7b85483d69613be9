/* Fills the fields that say where a watcher's points are, as lua/plans/watchers.lua names them. */
#include <string.h>

#include "kernels/element/basis.h"
#include "solver/flow/flow_parts.h"
#include "solver/output/cells.h"

typedef struct request {
    const frt_domain *domain;
    const frt_watcher *watcher;
    const frt_watched *watched;
    const frt_group *group;
    const uint8_t *const *surface;
    frt_matrix from_nodes;
    frt_element on_faces; /* a view of the shape's, with the watcher's points for its flux points */
    frt_geometry *geometry;
} request;

static void provide_shares(const void *context, int64_t i, double *values)
{
    const request *r = context;
    const frt_element *element = &r->domain->elements[r->group->shape];
    const double *at = r->watcher->locations[r->watched->samples[i]].reference;
    long double shares[FRT_MAX_POINTS];
    frt_basis_evaluate(element->basis, (long double[]){at[0], at[1], at[2]}, FRT_VALUE, shares);
    for (int j = 0; j < element->nupts; j++)
        values[j] = (double)shares[j];
}

static void provide_positions(const void *context, int64_t i, double *values)
{
    const request *r = context;
    const frt_matrix *map = &r->from_nodes;
    const frt_mesh *mesh = r->domain->mesh;
    const double *origin = frt_mesh_node(mesh, r->group->shape, r->group->elements[i], 0);
    for (int p = 0; p < map->rows; p++) {
        double x[3] = {0};
        for (int n = 1; n < map->cols; n++) {
            const double *node = frt_mesh_node(mesh, r->group->shape, r->group->elements[i], n);
            for (int k = 0; k < 3; k++)
                x[k] += *frt_matrix_at(map, p, n) * (node[k] - origin[k]);
        }
        for (int k = 0; k < mesh->ndims; k++)
            values[k * map->rows + p] = origin[k] + x[k];
    }
}

static bool is_wanted(const request *r, int64_t element, int face)
{
    frt_shape shape = r->group->shape;
    if (r->watcher->plugin->kind == FRT_PLUGIN_EXPORT)
        return true;
    if (r->watcher->plugin->kind == FRT_PLUGIN_FWH)
        return r->surface[shape][element] >> face & 1;
    const frt_neighbour *across = frt_domain_neighbour(r->domain, shape, element, face);
    return across->kind == FRT_BOUNDARY && across->index == r->watcher->plugin->boundary;
}

/* The outward normal times the point's share of the area; 0 on a face that is not wanted. */
static void provide_areas(const void *context, int64_t i, double *values)
{
    const request *r = context;
    const frt_element *rule = &r->watcher->faces[r->group->shape];
    frt_geometry_metrics(r->geometry, r->group->elements[i], &(frt_metrics){.normals = values});
    for (int f = 0; f < rule->nfaces; f++) {
        const frt_element_face *face = &rule->faces[f];
        bool wanted = is_wanted(r, r->group->elements[i], f);
        for (int point = face->first; point < face->first + face->points; point++)
            for (int k = 0; k < rule->ndims; k++)
                values[k * rule->nfpts + point] *= wanted ? rule->face_weights[point] : 0;
    }
}

static frt_status map_faces(request *r, frt_error *err)
{
    const frt_element *rule = &r->watcher->faces[r->group->shape];
    r->on_faces = r->domain->elements[r->group->shape];
    r->on_faces.nfpts = rule->nfpts;
    r->on_faces.fpts = rule->fpts;
    memcpy(r->on_faces.faces, rule->faces, sizeof rule->faces);
    return frt_geometry_create(r->domain->mesh, &r->on_faces, &r->geometry, err);
}

static frt_provider *provider_of(const char *name)
{
    if (strcmp(name, "shares") == 0)
        return provide_shares;
    if (strcmp(name, "areas") == 0)
        return provide_areas;
    return provide_positions;
}

static frt_status map_nodes(request *r, frt_error *err)
{
    frt_shape shape = r->group->shape;
    const frt_element *faces = &r->watcher->faces[shape];
    if (r->watcher->plugin->kind == FRT_PLUGIN_EXPORT && !faces->fpts) {
        frt_cells cells = {0};
        frt_status st =
            frt_cells_create(r->domain->mesh, shape, r->domain->elements[shape].order, &cells, err);
        r->from_nodes = cells.from_nodes;
        return st;
    }
    frt_basis *nodes = NULL;
    FRT_TRY(
        frt_basis_on_lattice(shape, r->domain->mesh->blocks[shape].geometry_order, &nodes, err));
    frt_status st =
        frt_plugin_is_on_faces(r->watcher->plugin)
            ? frt_basis_matrix(nodes, faces->fpts, faces->nfpts, FRT_VALUE, &r->from_nodes, err)
            : frt_basis_on_rule(nodes, &r->watcher->rules[shape], &r->from_nodes, err);
    frt_basis_free(nodes);
    return st;
}

frt_status frt_watcher_fill(frt_flow *flow, const frt_watcher *watcher, const frt_watched *watched,
                            const uint8_t *const *surface, const frt_array *array, frt_error *err)
{
    request r = {flow->domain, watcher, watched, &flow->domain->groups[watched->group],
                 .surface = surface};
    frt_provider *provide = provider_of(array->shape.name);
    frt_status st = FRT_OK;
    if (provide != provide_shares)
        st = provide == provide_areas ? map_faces(&r, err) : map_nodes(&r, err);
    if (st == FRT_OK)
        st = frt_flow_fill(flow, array, provide, &r, err);
    frt_matrix_free(&r.from_nodes);
    frt_geometry_free(r.geometry);
    return st;
}

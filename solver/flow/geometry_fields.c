/* Fills the fields that hold positions and metric terms, as lua/plans names them. */
#include <string.h>

#include "solver/flow/flow_parts.h"
#include "solver/flow/seams.h"

typedef struct request {
    const frt_domain *domain;
    const frt_group *group;
    const frt_operand *field;
    const double *seam_normals;
} request;

static const frt_geometry *geometry_of(const request *r)
{
    return r->domain->geometry[r->group->shape];
}

static void provide_smats(const void *context, int64_t i, double *values)
{
    const request *r = context;
    frt_geometry_metrics(geometry_of(r), r->group->elements[i], &(frt_metrics){.smats = values});
    /* An affine element keeps only its first point's. */
    for (int c = 0; c < r->field->components && r->field->points == 1; c++)
        values[c] = values[(size_t)c * r->domain->elements[r->group->shape].nupts];
}

static void provide_rcpdjac(const void *context, int64_t i, double *values)
{
    const request *r = context;
    frt_geometry_metrics(geometry_of(r), r->group->elements[i], &(frt_metrics){.jacobian = values});
    for (int p = 0; p < r->field->points; p++)
        values[p] = 1 / values[p];
}

static void provide_corners(const void *context, int64_t i, double *values)
{
    const request *r = context;
    frt_geometry_corner_map(geometry_of(r), r->group->elements[i], values);
}

static void provide_coords(const void *context, int64_t i, double *values)
{
    const request *r = context;
    frt_geometry_metrics(geometry_of(r), r->group->elements[i], &(frt_metrics){.upts = values});
}

static void provide_nodes(const void *context, int64_t i, double *values)
{
    const request *r = context;
    for (int node = 0; node < r->field->points; node++) {
        const double *at =
            frt_mesh_node(r->domain->mesh, r->group->shape, r->group->elements[i], node);
        for (int k = 0; k < r->field->components; k++)
            values[k * r->field->points + node] = at[k];
    }
}

/* From a vector at all of an element's flux points to the same on some faces, in place. */
static void keep_faces(const frt_element *element, unsigned faces, double *values)
{
    double *to = values;
    for (int k = 0; k < element->ndims; k++) {
        for (int f = 0; f < element->nfaces; f++) {
            const frt_element_face *face = &element->faces[f];
            if (!(faces >> f & 1))
                continue;
            memmove(to, &values[k * element->nfpts + face->first], face->points * sizeof *to);
            to += face->points;
        }
    }
}

/* The faces' numbers, from 1, end the field's name. */
static void provide_normals(const void *context, int64_t i, double *values)
{
    const request *r = context;
    unsigned faces = 0;
    for (const char *digit = r->field->name + strlen("normals"); *digit; digit++)
        faces |= 1U << (*digit - '1');
    frt_geometry_metrics(geometry_of(r), r->group->elements[i], &(frt_metrics){.normals = values});
    frt_seams_take_normals(r->domain, r->seam_normals, r->group->shape, r->group->elements[i],
                           values);
    keep_faces(&r->domain->elements[r->group->shape], faces, values);
}

/* Its normals, or its positions. */
static void provide_on_patch(const void *context, int64_t i, double *values)
{
    const request *r = context;
    const frt_halo_face *face = &r->group->faces[i];
    frt_metrics wanted = {.fpts = values};
    if (strcmp(r->field->name, "normals") == 0)
        wanted = (frt_metrics){.normals = values};
    frt_geometry_metrics(r->domain->geometry[face->shape], face->element, &wanted);
    keep_faces(&r->domain->elements[face->shape], 1U << face->face, values);
}

static frt_provider *find_provider(const request *r)
{
    static const struct {
        const char *prefix;
        frt_provider *provide;
    } providers[] = {
        {"smats", provide_smats},   {"rcpdjac", provide_rcpdjac}, {"corners", provide_corners},
        {"coords", provide_coords}, {"nodes", provide_nodes},     {"normals", provide_normals},
    };
    if (r->group->is_patch)
        return provide_on_patch;
    for (int i = 0; i < FRT_COUNT(providers); i++) {
        if (strncmp(r->field->name, providers[i].prefix, strlen(providers[i].prefix)) == 0)
            return providers[i].provide;
    }
    return NULL;
}

frt_status frt_flow_fill_geometry(frt_flow *flow, const frt_array *array, frt_error *err)
{
    request r = {flow->domain, &flow->domain->groups[array->group], &array->shape,
                 flow->seam_normals};
    frt_provider *provide = find_provider(&r);
    return provide ? frt_flow_fill(flow, array, provide, &r, err) : FRT_OK;
}

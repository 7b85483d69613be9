/* Positions and metric terms of a mesh's elements, at the points of a reference element. */
#ifndef FRT_MESH_GEOMETRY_H
#define FRT_MESH_GEOMETRY_H

#include "solver/mesh/mesh.h"

typedef struct frt_geometry frt_geometry;

/* For the block of the element's shape. Both must outlive it. Its functions are thread-safe. */
frt_status frt_geometry_create(const frt_mesh *mesh, const frt_element *element, frt_geometry **out,
                               frt_error *err);
void frt_geometry_free(frt_geometry *geometry); /* accepts NULL */

/* Arrays run component by component, points fastest. Any may be NULL, and is then not computed. */
typedef struct frt_metrics {
    double *smats;    /* ndims * ndims * nupts: component k * ndims + i is S_k along x_i */
    double *jacobian; /* nupts */
    double *normals;  /* ndims * nfpts: outward, scaled by the area */
    double *upts;     /* ndims * nupts: positions */
    double *fpts;     /* ndims * nfpts: positions */
} frt_metrics;

void frt_geometry_metrics(const frt_geometry *geometry, int64_t element, const frt_metrics *out);

/* From an element's nodes to its solution points: nupts x nnodes. */
const frt_matrix *frt_geometry_node_map(const frt_geometry *geometry);

/* The corner-only map as x = sum over terms t of coefficients[t * ndims + i] times the product of
   the reference coordinates k whose bit is set in t. There are 2^ndims terms; those that the
   shape lacks are 0. */
void frt_geometry_corner_map(const frt_geometry *geometry, int64_t element, double *coefficients);

/* FRT_EINPUT, with the element's tag and position, if a Jacobian is not positive. */
frt_status frt_geometry_check(const frt_geometry *geometry, frt_error *err);

void frt_mesh_centre(const frt_mesh *mesh, frt_shape shape, int64_t element, double centre[3]);

#endif

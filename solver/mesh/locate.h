/* Finding the element that holds a point. */
#ifndef FRT_MESH_LOCATE_H
#define FRT_MESH_LOCATE_H

#include "solver/mesh/mesh.h"

typedef struct frt_location {
    bool found;
    frt_shape shape;
    int64_t element;     /* in its block */
    double reference[3]; /* for frt_element_interpolation */
    /* How far outside the element, in reference coordinates: 0 inside, and at most 0.01, which
       lets in a point on a wall that the mesh only approximates. Where elements tie, the first
       shape and the lowest `position` win; ranks can settle a point among them by the same rule. */
    double outside;
} frt_location;

/* `points` has ndims coordinates for each of `count`. Curved elements are followed exactly. */
frt_status frt_mesh_locate(const frt_mesh *mesh, const double *points, int64_t count,
                           frt_location *out, frt_error *err);

#endif

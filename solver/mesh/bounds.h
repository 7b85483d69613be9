/* Boxes along the axes that hold a set of points. */
#ifndef FRT_MESH_BOUNDS_H
#define FRT_MESH_BOUNDS_H

#include <math.h>

#include "solver/mesh/mesh.h"

typedef struct frt_bounds {
    double low[3], high[3];
} frt_bounds;

static inline frt_bounds frt_no_bounds(void)
{
    return (frt_bounds){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
}

static inline void frt_bounds_add(frt_bounds *bounds, const double *at)
{
    for (int i = 0; i < 3; i++) {
        bounds->low[i] = at[i] < bounds->low[i] ? at[i] : bounds->low[i];
        bounds->high[i] = at[i] > bounds->high[i] ? at[i] : bounds->high[i];
    }
}

static inline void frt_bounds_add_element(frt_bounds *bounds, const frt_mesh *mesh, frt_shape shape,
                                          int64_t element)
{
    for (int node = 0; node < mesh->blocks[shape].nnodes; node++)
        frt_bounds_add(bounds, frt_mesh_node(mesh, shape, element, node));
}

static inline bool frt_bounds_hold(const frt_bounds *bounds, const double *at)
{
    bool is_within = true;
    for (int i = 0; i < 3; i++)
        is_within &= at[i] >= bounds->low[i] && at[i] <= bounds->high[i];
    return is_within;
}

/* The longest side. */
static inline double frt_bounds_size(const frt_bounds *bounds)
{
    double size = 0;
    for (int i = 0; i < 3; i++)
        size = bounds->high[i] - bounds->low[i] > size ? bounds->high[i] - bounds->low[i] : size;
    return size;
}

/* A box that holds all of an element, and a little around it. */
static inline frt_bounds frt_element_reach(const frt_mesh *mesh, frt_shape shape, int64_t element)
{
    frt_bounds bounds = frt_no_bounds();
    frt_bounds_add_element(&bounds, mesh, shape, element);
    double margin = (mesh->blocks[shape].curved[element] ? 0.3 : 0.02) * frt_bounds_size(&bounds);
    for (int i = 0; i < 3; i++) {
        bounds.low[i] -= margin;
        bounds.high[i] += margin;
    }
    return bounds;
}

#endif

/* What geometry.c prepares for metrics.c. */
#ifndef FRT_MESH_GEOMETRY_PARTS_H
#define FRT_MESH_GEOMETRY_PARTS_H

#include "solver/mesh/geometry.h"

enum { FRT_MAP_TERMS = 8 };

/* A matrix by its rows' nonzeros. */
typedef struct frt_sparse {
    int rows;
    int *ends, *cols;
    double *values;
} frt_sparse;

struct frt_geometry {
    const frt_mesh *mesh;
    const frt_element *element;
    int corners[FRT_MAX_CORNERS]; /* among an element's nodes */
    double corner_terms[FRT_MAP_TERMS]
                       [FRT_MAX_CORNERS]; /* from corners to the corner map's terms */
    frt_matrix node_map;
    frt_sparse nodes_to_upts, nodes_to_fpts, nodes_to_lattice;
    frt_sparse derivatives[3], lattice_to_upts, lattice_to_fpts;
    frt_arena arena;
};

#endif

/* Gmsh's element types, and the order in which it lists their nodes. */
#ifndef FRT_MESH_GMSH_TYPES_H
#define FRT_MESH_GMSH_TYPES_H

#include <stdint.h>

#include "kernels/element/basis.h"

typedef struct frt_gmsh_type {
    int64_t number;
    bool point; /* a lone node, with no shape */
    frt_shape shape;
    int order;
    int nnodes;                 /* in the file: fewer than the lattice has for a serendipity type */
    int places[FRT_MAX_POINTS]; /* of each of them in the lattice */
} frt_gmsh_type;

/* FRT_EINPUT, with the reason, for a type that cannot be used. */
frt_status frt_gmsh_type_find(int64_t number, frt_gmsh_type *out, frt_error *err);

#endif

/* A connected mesh: the whole of one, or one rank's part. */
#ifndef FRT_MESH_MESH_H
#define FRT_MESH_MESH_H

#include <stdint.h>

#include "kernels/base/memory.h"
#include "kernels/element/element.h"

typedef enum frt_face_kind { FRT_INTERIOR, FRT_BOUNDARY, FRT_REMOTE } frt_face_kind;

/* What lies across one face of an element. Periodic faces are interior or remote. */
typedef struct frt_neighbour {
    int32_t index;       /* the element in its block, the boundary, or the entry in `halo` */
    uint8_t kind;        /* frt_face_kind */
    uint8_t shape, face; /* of the other element */
    uint8_t orientation; /* from this face to the other: see frt_element_face */
    bool left;           /* this is the left side; true on a boundary */
} frt_neighbour;

/* The elements of one shape, in the order of the file. */
typedef struct frt_mesh_block {
    int64_t count;
    int64_t total;      /* in the whole mesh */
    int geometry_order; /* the highest among them; the others are raised to it */
    int nnodes;         /* of one element */
    int32_t *nodes;     /* nnodes for each, in the order of the shape's equispaced lattice */
    int64_t *tags;      /* as in the file */
    int64_t *position;  /* among the whole mesh's elements of this shape */
    bool *curved;
    frt_neighbour *neighbours; /* one for each face of each */
} frt_mesh_block;

/* A face shared with another rank. They are sorted by rank, then in an order both ranks share. */
typedef struct frt_halo_face {
    int rank;
    int32_t element;
    uint8_t shape, face; /* of the element on this rank */
} frt_halo_face;

/* Starts as {0}. The arena owns everything. */
typedef struct frt_mesh {
    int ndims;
    int64_t nnodes;
    double *coordinates; /* three to a node */
    frt_mesh_block blocks[FRT_ELEMENT_SHAPES];
    int nboundaries;
    char **boundaries; /* their names, in lower case; the same on every rank */
    int64_t nhalo;
    frt_halo_face *halo;
    frt_arena arena;
} frt_mesh;

/* Reads a Gmsh file, connects it and checks it. */
frt_status frt_mesh_read(const char *path, const frt_warnings *warnings, frt_mesh *out,
                         frt_error *err);
void frt_mesh_free(frt_mesh *mesh);

#endif

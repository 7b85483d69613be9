/* A connected mesh: the whole of one, or one rank's part. */
#ifndef FRT_MESH_MESH_H
#define FRT_MESH_MESH_H

#include <stdint.h>

#include "kernels/base/memory.h"
#include "kernels/element/element.h"

enum { FRT_MAX_ELEMENTS = 250000000, FRT_MAX_NODES = 2000000000, FRT_MAX_GROUPS = 4096 };

enum { FRT_UUID_SIZE = 37, FRT_SET_NAME_SIZE = 256 };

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

/* Points that a .pyfrm file holds under a name: for a sampler, or the corners of a surface's
   triangles. */
typedef struct frt_mesh_set {
    char name[FRT_SET_NAME_SIZE];
    bool is_surface, is_closed;
    int64_t count;
    double *points; /* three coordinates to each */
} frt_mesh_set;

/* Starts as {0}. The arena owns everything. */
typedef struct frt_mesh {
    int ndims;
    int64_t nnodes;
    double *coordinates;               /* three to a node */
    frt_mesh_block blocks[FRT_SHAPES]; /* only the view of a surface has lines */
    int nboundaries;
    char **boundaries; /* their names, in lower case; the same on every rank */
    int ninner;
    char **inner; /* the groups with faces between two elements, periodic ones too; not in a part */
    bool has_gaps; /* the two sides of some periodic face may differ by more than round-off */
    char uuid[FRT_UUID_SIZE]; /* of a .pyfrm file; or else empty */
    int nsets;
    frt_mesh_set *sets; /* the same on every rank */
    int64_t nhalo;
    frt_halo_face *halo;
    frt_arena arena;
} frt_mesh;

/* Some elements of one shape: `count` of them by index, or the first `count` if `index` is NULL. */
typedef struct frt_selection {
    frt_shape shape;
    int64_t count;
    const int64_t *index;
} frt_selection;

static inline int64_t frt_selected(const frt_selection *elements, int64_t i)
{
    return elements->index ? elements->index[i] : i;
}

/* Reads a Gmsh or .pyfrm file, connects it and checks it. Whether its Jacobians are positive
   depends on the solution points, and is for frt_geometry_check to say. */
frt_status frt_mesh_read(const char *path, const frt_warnings *warnings, frt_mesh *out,
                         frt_error *err);

/* The same for a Gmsh file's bytes, which must be followed by a NUL. `path` is only for messages.
 */
frt_status frt_mesh_parse(const char *path, const char *bytes, size_t count,
                          const frt_warnings *warnings, frt_mesh *out, frt_error *err);
void frt_mesh_free(frt_mesh *mesh);

/* For those who build a mesh: room for `count` elements in a block whose `nnodes` is set. */
frt_status frt_mesh_reserve(frt_mesh *mesh, frt_shape shape, int64_t count, frt_error *err);

/* Where one node of an element is. */
static inline const double *frt_mesh_node(const frt_mesh *mesh, frt_shape shape, int64_t element,
                                          int node)
{
    const frt_mesh_block *block = &mesh->blocks[shape];
    return &mesh->coordinates[3 * (int64_t)block->nodes[element * block->nnodes + node]];
}

/* A position for a message: "(1.5, 0)". */
enum { FRT_POSITION_TEXT = 64 };
const char *frt_position_text(int ndims, const double *at, char text[FRT_POSITION_TEXT]);

#endif

/* A mesh as a file or a generator gives it: loose elements of any dimension, in numbered groups. */
#ifndef FRT_MESH_DRAFT_H
#define FRT_MESH_DRAFT_H

#include "solver/mesh/mesh.h"

enum { FRT_GROUP_NAME_SIZE = 256, FRT_NO_NODE = -1 };

typedef struct frt_draft_element {
    int64_t tag;
    size_t first;  /* of its nodes, in the order of its shape's lattice */
    int32_t group; /* 0 for none */
    uint8_t shape, order;
    bool edges_only; /* the nodes inside it and inside its faces are FRT_NO_NODE */
} frt_draft_element;

typedef struct frt_draft_name {
    int ndims;
    int32_t group;
    char text[FRT_GROUP_NAME_SIZE];
} frt_draft_name;

/* Starts as {0}. */
typedef struct frt_draft {
    double *coordinates; /* three to a node */
    frt_draft_element *elements;
    int32_t *nodes;
    frt_draft_name *names;
    size_t nnodes, nelements, nodes_used, nnames;
    size_t coordinates_capacity, elements_capacity, nodes_capacity, names_capacity;
} frt_draft;

frt_status frt_draft_add_node(frt_draft *draft, const double at[3], frt_error *err);
frt_status frt_draft_add_name(frt_draft *draft, int ndims, int32_t group, const char *text,
                              frt_error *err);

/* Sets `first` itself. An element that is in two groups is added twice in a row. */
frt_status frt_draft_add_element(frt_draft *draft, frt_draft_element element, const int32_t *nodes,
                                 frt_error *err);
void frt_draft_free(frt_draft *draft);

/* The elements of the highest dimension become the mesh, and those one below mark its boundaries.
   It may add nodes to the draft. */
frt_status frt_draft_finish(frt_draft *draft, const frt_warnings *warnings, frt_mesh *out,
                            frt_error *err);

/* Its steps, in order. */

/* Gives the element all the nodes of a lattice of `order`, which is no lower than its own. */
frt_status frt_draft_complete(frt_draft *draft, const frt_draft_element *element, int order,
                              int32_t *nodes, frt_error *err);

/* Relists the nodes of each mirrored element so that its Jacobian is positive. One that is inverted
   because the mesh folds over then overlaps a neighbour, which connecting finds. */
frt_status frt_mesh_orient(frt_mesh *mesh, frt_error *err);

/* Marks the curved elements, and moves the nodes of the others onto their corner-only maps. */
void frt_mesh_straighten(frt_mesh *mesh);

frt_status frt_mesh_connect(frt_mesh *mesh, const frt_draft *draft, const frt_warnings *warnings,
                            frt_error *err);

/* An element with its nodes out of order also breaks its faces. If there is one, this names it in
   place of the failure to connect them. */
bool frt_mesh_blame_tangled(const frt_mesh *mesh, frt_error *err);

#endif

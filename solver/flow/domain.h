/* A mesh as kernels see it: elements in groups that run the same kernels, faces linked to slots. */
#ifndef FRT_FLOW_DOMAIN_H
#define FRT_FLOW_DOMAIN_H

#include "kernels/graph/graph.h"
#include "solver/mesh/geometry.h"

/* The flags of a link. lua/plans/scheme.lua has the same, and says what an owner is. */
enum {
    FRT_OWNS = 1,
    FRT_ON_BOUNDARY = 2,
    FRT_SENDS_STATE = 4,
    FRT_IN_RELAY = 1 << FRT_LINK_AWAITED
};

typedef enum frt_link_table {
    FRT_MINE,     /* the slot that this side writes */
    FRT_THEIRS,   /* the slot that the other side writes */
    FRT_DONOR,    /* that of the side which is not the owner */
    FRT_OWNER,    /* that of the owner */
    FRT_OUTGOING, /* mine if this side sends its state; or else slot 0, which is in cache */
    FRT_LINK_TABLES
} frt_link_table;

typedef enum frt_geometry_kind { FRT_AFFINE, FRT_CORNERS, FRT_STORED } frt_geometry_kind;

/* Which sets of owned faces get a group, and so kernels, of their own. */
typedef enum frt_grouping { FRT_GROUP_NONE, FRT_GROUP_COMMON, FRT_GROUP_ALL } frt_grouping;

/* Elements of one shape; or a patch, whose members are the faces of one shape on one boundary. */
typedef struct frt_group {
    frt_shape shape;
    int64_t count;
    int nfaces; /* of a member */
    frt_link *links[FRT_LINK_TABLES];

    int32_t *elements; /* in their block of the mesh */
    frt_geometry_kind geometry;
    int owned; /* a bit for each face that all own; -1 if they differ, or touch a boundary */
    bool has_halo, has_boundary, is_forced;
    bool is_relayed; /* within it, an owner comes before the other side */

    bool is_patch;
    int boundary;
    frt_halo_face *faces; /* of a patch: their elements and numbers */
} frt_group;

typedef struct frt_place {
    int32_t group, index;
} frt_place;

/* The slots shared with another rank, in points. Each side's slots for the faces that it owns come
   before its others. */
typedef struct frt_peer {
    int rank;
    int64_t sent, received; /* where this rank's slots start, and the copies of the other's */
    int64_t points, owned_points;
} frt_peer;

/* Starts as {0}. */
typedef struct frt_domain {
    const frt_mesh *mesh;
    frt_element elements[FRT_ELEMENT_SHAPES];
    frt_geometry *geometry[FRT_ELEMENT_SHAPES];
    frt_geometry_kind straight[FRT_ELEMENT_SHAPES]; /* how straight elements get their metrics */
    double element_size;

    bool *is_forced[FRT_ELEMENT_SHAPES]; /* for each element, or NULL: whether eddies reach it */
    int most_eddies;                     /* that an element has room for */

    bool has_one_slot; /* in each array, only one side of an interface has a slot */
    bool right_owns;
    bool has_seams; /* whose right sides need a normal: see seams.h */
    bool relays;    /* one group is relayed, if any can be */

    int ngroups; /* patches come last */
    frt_group *groups;
    frt_place *places[FRT_ELEMENT_SHAPES]; /* for each element of the mesh */

    int64_t slot_points;
    int64_t boundary_points; /* the boundary faces' own slots, which come first */
    int npeers;
    frt_peer *peers;
    frt_arena arena;
} frt_domain;

/* In this order. The first makes the reference elements and sorts out the geometry. */
frt_status frt_domain_start(frt_domain *domain, const frt_mesh *mesh, int order,
                            const frt_point_sets *points, frt_error *err);
frt_status frt_domain_group(frt_domain *domain, frt_grouping grouping, frt_error *err);
frt_status frt_domain_link(frt_domain *domain, frt_error *err);
void frt_domain_free(frt_domain *domain);

/* The table that an operand of this name stands for, or -1. */
int frt_link_table_named(const char *name);

static inline const frt_neighbour *frt_domain_neighbour(const frt_domain *domain, frt_shape shape,
                                                        int64_t element, int face)
{
    return &domain->mesh->blocks[shape].neighbours[element * domain->elements[shape].nfaces + face];
}

static inline bool frt_domain_owns(const frt_domain *domain, const frt_neighbour *neighbour)
{
    return neighbour->kind == FRT_BOUNDARY || neighbour->left != domain->right_owns;
}

#endif

/* Cutting a mesh into parts, one for each rank. Only the last two functions communicate. */
#ifndef FRT_PARALLEL_PARTITION_H
#define FRT_PARALLEL_PARTITION_H

#include "solver/mesh/mesh.h"

/* Starts as {0}. */
typedef struct frt_partition {
    int parts;
    int64_t count;  /* elements of all shapes */
    int32_t *owner; /* the part of each: block after block, in the mesh's order */
    int64_t first[FRT_ELEMENT_SHAPES]; /* where each block starts in that numbering */
    int32_t *local;                    /* the place of each in its part's block */
    int32_t *members;                  /* the elements, sorted by part */
    int64_t *starts;                   /* of each part among the members, and then their count */
} frt_partition;

/* Balances the cost and keeps the cut short, by METIS, or by halving along the axes where that is
   not built or the parts are tiny. `costs` has the cost of one element of each shape in
   any unit; NULL, or a 0 for a shape of the mesh, gives the ratios of their point counts. A part
   may be empty if elements are few.
 */
frt_status frt_partition_create(const frt_mesh *whole, int parts, const double *costs,
                                frt_partition *out, frt_error *err);
void frt_partition_free(frt_partition *partition);

/* One part as a mesh of its own, with its halo. Every block keeps `total`, `geometry_order` and
   `nnodes`, even where the part has none of its elements. */
frt_status frt_partition_extract(const frt_mesh *whole, const frt_partition *partition, int part,
                                 frt_mesh *out, frt_error *err);

typedef struct frt_part_size {
    int64_t elements[FRT_ELEMENT_SHAPES];
    int64_t halo_faces[FRT_SHAPES]; /* by the shape of the face */
    int neighbours;                 /* other parts that it touches */
} frt_part_size;

/* One for each part. */
frt_status frt_partition_sizes(const frt_mesh *whole, const frt_partition *partition,
                               frt_part_size *out, frt_error *err);

/* Collective. Rank 0 passes the whole mesh and the costs, the others an empty mesh; each is left
   with its own part. With one rank it does nothing. Every rank gets the same status. */
frt_status frt_mesh_distribute(frt_mesh *mesh, const double *costs, frt_error *err);

/* Collective. Rank `to` gets a copy of the part that rank `from` holds. */
frt_status frt_mesh_pass(const frt_mesh *own, int from, int to, frt_mesh *copy, frt_error *err);

#endif

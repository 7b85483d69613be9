/* One shape's elements as VTK's Lagrange cells. */
#ifndef FRT_OUTPUT_CELLS_H
#define FRT_OUTPUT_CELLS_H

#include "kernels/element/basis.h"
#include "solver/output/vtu.h"

/* What is given at each point, and how many numbers that takes. */
typedef enum frt_point_field {
    FRT_POSITION,
    FRT_DENSITY,
    FRT_VELOCITY,
    FRT_PRESSURE
} frt_point_field;
enum { FRT_POINT_FIELDS = FRT_PRESSURE + 1, FRT_POINT_VALUES = 8 };

static inline int frt_point_field_width(frt_point_field field)
{
    return field == FRT_POSITION || field == FRT_VELOCITY ? 3 : 1;
}

/* Starts as {0}. A cell has the order of the solution or of the geometry, whichever is higher. */
typedef struct frt_cells {
    const frt_snapshot *snapshot;
    frt_shape shape;
    uint8_t vtk_type;
    int points;                 /* of one cell */
    int places[FRT_MAX_POINTS]; /* of each in the lattice */
    frt_matrix from_nodes, from_solution;
} frt_cells;

frt_status frt_cells_create(const frt_snapshot *snapshot, frt_shape shape, frt_cells *out,
                            frt_error *err);
void frt_cells_free(frt_cells *cells);

/* The fields of a run of elements, one field after another, in the snapshot's precision. */
void frt_cells_sample(const frt_cells *cells, int64_t first, int64_t count, void *out);

#endif

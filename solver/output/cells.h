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
    FRT_PRESSURE,
    FRT_DENSITY_GRADIENT,
    FRT_VELOCITY_GRADIENT, /* component 3 i + k is the derivative of v_i along x_k */
    FRT_PRESSURE_GRADIENT
} frt_point_field;
enum { FRT_POINT_FIELDS = FRT_PRESSURE_GRADIENT + 1, FRT_WIDEST_FIELD = 9 };

/* 0 for a field that the snapshot does not have. */
static inline size_t frt_point_field_width(const frt_snapshot *snapshot, int field)
{
    static const size_t widths[FRT_POINT_FIELDS] = {3, 1, 3, 1, 3, FRT_WIDEST_FIELD, 3};
    return field < FRT_DENSITY_GRADIENT || snapshot->has_gradients ? widths[field] : 0;
}

/* Of all the fields at one point. */
static inline size_t frt_point_values(const frt_snapshot *snapshot)
{
    size_t count = 0;
    for (int field = 0; field < FRT_POINT_FIELDS; field++)
        count += frt_point_field_width(snapshot, field);
    return count;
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

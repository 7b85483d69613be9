#include "solver/mesh/locate.h"

#include <stdlib.h>

#include "kernels/element/basis.h"
#include "solver/mesh/bounds.h"

enum { MOST_STEPS = 30 };

static const double FARTHEST_OUTSIDE = 0.01;
static const double ON_EDGE = 1e-9; /* nearer than this counts as inside, so that ties are exact */
static const double CONVERGED = 1e-12;

typedef struct target {
    double at[3];
    frt_location *location;
} target;

typedef struct cell {
    const frt_mesh *mesh;
    const frt_basis *basis; /* on its nodes */
    frt_shape shape;
    int64_t element;
} cell;

/* The element's map less the target, or the map's derivative. */
static void evaluate(const cell *own, const long double *reference, int direction,
                     const double *origin, double out[3])
{
    long double weights[FRT_MAX_POINTS] = {0};
    frt_basis_evaluate(own->basis, reference, direction, weights);
    out[0] = out[1] = out[2] = 0;
    for (int n = 0; n < own->mesh->blocks[own->shape].nnodes; n++) {
        const double *x = frt_mesh_node(own->mesh, own->shape, own->element, n);
        for (int i = 0; i < own->mesh->ndims; i++)
            out[i] += (double)weights[n] * (x[i] - origin[i]);
    }
}

static double determinant(const double *a, const double *b, const double *c)
{
    return a[0] * (b[1] * c[2] - b[2] * c[1]) + a[1] * (b[2] * c[0] - b[0] * c[2]) +
           a[2] * (b[0] * c[1] - b[1] * c[0]);
}

/* Newton's method from the middle of the element, with steps cut to half its width. */
static bool invert_map(const cell *own, const double *at, long double reference[3])
{
    int ndims = own->mesh->ndims;
    for (int k = 0; k < 3; k++)
        reference[k] = own->shape == FRT_HEX || own->shape == FRT_QUAD ? 0 : -0.4L;
    double length = INFINITY;
    for (int step = 0; step < MOST_STEPS && length > CONVERGED; step++) {
        double miss[3];
        double t[3][3] = {[2] = {0, 0, 1}};
        evaluate(own, reference, FRT_VALUE, at, miss);
        for (int k = 0; k < ndims; k++)
            evaluate(own, reference, k, at, t[k]);
        double volume = determinant(t[0], t[1], t[2]);
        double move[3] = {determinant(miss, t[1], t[2]) / volume,
                          determinant(t[0], miss, t[2]) / volume,
                          determinant(t[0], t[1], miss) / volume};
        length = fabs(move[0]) + fabs(move[1]) + fabs(move[2]);
        for (int k = 0; k < 3; k++)
            reference[k] -= move[k] / fmax(1, length);
    }
    return length < ON_EDGE;
}

static double distance_outside(frt_shape shape, const long double *reference)
{
    int ndims[3];
    int nfactors = frt_shape_factors(shape, ndims);
    double outside = 0;
    if (shape == FRT_PYR) {
        long double across = fmaxl(fabsl(reference[0]), fabsl(reference[1]));
        outside = (double)fmaxl(-1 - reference[2], across - (1 - reference[2]) / 2);
    }
    for (int f = 0; f < nfactors && shape != FRT_PYR; f++) {
        double sum = 0;
        for (int k = 0; k < ndims[f]; k++, reference++) {
            outside = fmax(outside, -1 - (double)*reference);
            sum += (double)*reference + 1;
        }
        outside = fmax(outside, sum - 2);
    }
    return outside < ON_EDGE ? 0 : outside;
}

/* Elements come in the order that settles ties, so only a nearer one replaces another. */
static void try_cell(const cell *own, const target *point)
{
    frt_location *best = point->location;
    long double reference[3];
    if ((best->found && best->outside == 0) || !invert_map(own, point->at, reference))
        return;
    double outside = distance_outside(own->shape, reference);
    if (outside > FARTHEST_OUTSIDE || (best->found && outside >= best->outside))
        return;
    *best = (frt_location){
        .found = true, .shape = own->shape, .element = own->element, .outside = outside};
    for (int k = 0; k < own->mesh->ndims; k++)
        best->reference[k] = (double)reference[k];
}

static void visit_cell(const cell *own, const target *sorted, int64_t count)
{
    frt_bounds bounds = frt_element_reach(own->mesh, own->shape, own->element);
    int64_t low = 0;
    for (int64_t span = count; span > 0; span /= 2) {
        while (low + span <= count && sorted[low + span - 1].at[0] < bounds.low[0])
            low += span;
    }
    for (int64_t i = low; i < count && sorted[i].at[0] <= bounds.high[0]; i++)
        if (frt_bounds_hold(&bounds, sorted[i].at))
            try_cell(own, &sorted[i]);
}

static int by_x(const void *a, const void *b)
{
    double left = ((const target *)a)->at[0];
    double right = ((const target *)b)->at[0];
    return (left > right) - (left < right);
}

frt_status frt_mesh_locate(const frt_mesh *mesh, const double *points, int64_t count,
                           frt_location *out, frt_error *err)
{
    target *sorted = NULL;
    FRT_TRY(FRT_ALLOC(sorted, count, err));
    for (int64_t i = 0; i < count; i++) {
        out[i] = (frt_location){0};
        sorted[i].location = &out[i];
        for (int k = 0; k < mesh->ndims; k++) {
            double x = points[i * mesh->ndims + k];
            sorted[i].at[k] = isnan(x) ? INFINITY : x;
        }
    }
    qsort(sorted, (size_t)count, sizeof *sorted, by_x);

    frt_status st = FRT_OK;
    for (frt_shape shape = 0; shape < FRT_LINE && st == FRT_OK; shape++) {
        const frt_mesh_block *block = &mesh->blocks[shape];
        frt_basis *basis = NULL;
        if (block->count > 0)
            st = frt_basis_on_lattice(shape, block->geometry_order, &basis, err);
        for (int64_t e = 0; e < block->count && st == FRT_OK; e++)
            visit_cell(&(cell){mesh, basis, shape, e}, sorted, count);
        frt_basis_free(basis);
    }
    free(sorted);
    return st;
}

/* A built-in mesh of a rectangle or a box. */
#ifndef FRT_MESH_BOX_H
#define FRT_MESH_BOX_H

#include "solver/mesh/mesh.h"

typedef struct frt_box {
    frt_shape shape; /* a cell holds one quad or hex, two tri or pri, or six tet */
    int cells[3];
    double low[3], high[3];
    bool periodic[3];
    /* The low and high side along each axis that is not periodic. Sides may share a name.
       NULL gives xlow, xhigh, ylow, yhigh, zlow or zhigh. */
    const char *boundaries[3][2];
    /* Moves each coordinate by warp * (high - low) / 2 pi times the product of one full sine wave
       along each axis. The sides stay where they are. Up to about 0.5 keeps elements valid. */
    double warp;
    int geometry_order; /* 1 to 4; 0 is 1. Above 1, a warp curves the elements. */
} frt_box;

frt_status frt_mesh_box(const frt_box *box, frt_mesh *out, frt_error *err);

#endif

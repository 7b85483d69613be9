/* The inside of a closed surface of triangles. */
#ifndef FRT_MESH_SOLID_H
#define FRT_MESH_SOLID_H

#include <stdbool.h>
#include <stdint.h>

#include "kernels/base/memory.h"

/* Sets `inside` for each of `count` positions. Those have three coordinates, as have `corners`,
   which come in threes. A position on the surface may count either way. */
frt_status frt_solid_test(const double *corners, int64_t ncorners, const double *positions,
                          int64_t count, bool *inside, frt_error *err);

#endif

/* One kernel with its data on the card, in managed memory and in mapped host memory. */
#ifndef FRT_MODELS_PLACEMENT_H
#define FRT_MODELS_PLACEMENT_H

#include "kernels/emit/emit.h"
#include "models/calibration.h"

/* For a graph whose operands are all fields, at sizes up to 128 MiB. A residence that the back end
   lacks gets an empty sweep. */
frt_status frt_measure_placements(frt_device *device, const frt_graph *graph,
                                  const frt_source *source, frt_placements *out, frt_error *err);

#endif

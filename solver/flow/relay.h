/* The elements whose stage can be one launch, which passes each common flux from its owner to the
   other side: see kernels/graph/graph.h. They are straight quadrilaterals or hexahedra that own the
   same faces, and touch neither a boundary nor another rank. */
#ifndef FRT_FLOW_RELAY_H
#define FRT_FLOW_RELAY_H

#include "solver/flow/domain.h"

/* For each element of the shape, its level in the relay, or 0 if it has no part. Across a face
   that it owns, a neighbour in the relay has a higher level. The caller frees them. */
frt_status frt_relay_levels(const frt_domain *domain, frt_shape shape, int32_t **levels,
                            frt_error *err);

/* Of this rank's elements. */
frt_status frt_relay_share(const frt_domain *domain, double *share, frt_error *err);

#endif

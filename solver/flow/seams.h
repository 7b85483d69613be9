/* Seams: the triangular faces of curved pyramids, whose two sides need not quite meet. The left
   side's normal serves both, so where the right side has a share of the flux it must be told. */
#ifndef FRT_FLOW_SEAMS_H
#define FRT_FLOW_SEAMS_H

#include "solver/flow/domain.h"

/* Whether a face is the right side of what may be a seam. Its element must store its normals. */
bool frt_is_right_of_seam(const frt_domain *domain, frt_shape shape, int64_t element, int face);

/* Collective. The left sides' normals, in their slots; or NULL if none is needed. Free them. */
frt_status frt_seams_share_normals(const frt_domain *domain, double **out, frt_error *err);

/* Replaces an element's own normals, as frt_metrics has them, where it is right of a seam. */
void frt_seams_take_normals(const frt_domain *domain, const double *shared, frt_shape shape,
                            int64_t element, double *normals);

#endif

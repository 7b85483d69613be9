/* Where and when a case's eddies pass, for lua/plans/turbulence.lua, which says what they do.

   A forced element has two fields. "frame" holds its points in the slab's frame. "eddies" lists
   those that can reach it in the present period: the time at which each enters the slab, its two
   coordinates across the stream, and three signs, which are 0 past the list's end. */
#ifndef FRT_FLOW_EDDIES_H
#define FRT_FLOW_EDDIES_H

#include "solver/flow/domain.h"
#include "solver/flow/flow.h"

/* Sets the domain's `is_forced` and `most_eddies`, before it is grouped. */
frt_status frt_eddies_mark(const frt_case *setup, frt_domain *domain, frt_error *err);

/* Collective. Whether they reach a solution point of any rank. */
bool frt_eddies_reach_mesh(const frt_flow *flow);

/* Makes the fields good for the time t, which takes work once in a period. */
frt_status frt_eddies_renew(frt_flow *flow, double t, frt_error *err);

#endif

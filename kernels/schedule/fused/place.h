/* What the parts of the pass that places values share. */
#ifndef FRT_SCHEDULE_FUSED_PLACE_H
#define FRT_SCHEDULE_FUSED_PLACE_H

#include "kernels/schedule/fused/passes.h"

/* Each level has so many times: for its pointwise nodes, for those put off until then, for stores
   that need a move and for what is awaited, and for the next level's matrices. */
enum { FRT_TICKS = 4 };

/* The value that holds `at`: one that is there already, or else the end of a load or a move. */
int frt_value_at(frt_worklist *w, frt_spread at);

/* The same for a matrix to take: if it is formed in those very registers, then in good time. */
int frt_input_at(frt_worklist *w, frt_spread at);

/* Says that a value holds the results of a matrix. Moves from there go in the order of `rank`. */
void frt_produce(frt_worklist *w, frt_spread at, int value, int rank);

/* Has the act wait until every point of the node is in its buffer. */
void frt_await_buffer(frt_worklist *w, int act, int node);

frt_deal frt_home_of(frt_worklist *w, int points); /* frt_home, remembered */

/* The rows in which so many points are loaded or stored, and whether `at` is one of them. */
frt_deal frt_deal_in_memory(frt_worklist *w, int points, bool is_slots);
bool frt_is_home(frt_worklist *w, frt_spread at, int points, bool is_slots);

frt_spread frt_with_node(frt_spread at, int node);
int frt_rank_of(int points, int row);
void frt_add_after(frt_worklist *w, int act, const int *others, int count);

/* The node that a member of a stage takes as one of its inputs. */
static inline int frt_stage_input(const frt_worklist *w, const frt_stage *stage, int member,
                                  int part)
{
    return w->graph->nodes[stage->nodes[member]].inputs[part];
}

void frt_place_stores(frt_worklist *w);
void frt_place_matrix(frt_worklist *w, frt_stage *stage); /* or a reduction */
void frt_place_tiles(frt_worklist *w, frt_stage *stage);  /* and those with the same inputs */
bool frt_suits_tiles(const frt_worklist *w, const frt_stage *stage);

/* The values from outside a loop of the graph that it takes. Returns how many. */
int frt_loop_inputs(frt_worklist *w, int final, int **nodes);

#endif

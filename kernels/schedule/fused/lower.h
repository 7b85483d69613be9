/* What the parts of the pass from acts to statements share. */
#ifndef FRT_SCHEDULE_FUSED_LOWER_H
#define FRT_SCHEDULE_FUSED_LOWER_H

#include "kernels/schedule/fused/passes.h"

typedef struct frt_lowering {
    frt_worklist *w;
    frt_schedule *s;
    frt_ref who;    /* the thread, or the turn of the loop at hand */
    frt_ref buffer; /* where all the buffers are */

    /* The block's first element, and the last one's place in it. Those past that repeat it, and
       store nothing. A CPU's vector may also start before the range does, at lane `from`. */
    frt_ref first, last, from;
    frt_ref dump;         /* if not 0, they have this in place of every operand that is written */
    int step;             /* 1; or -1, where blocks go from the last element to the first */
    frt_ref *later_links; /* of the slots to be prefetched */
    frt_ref is_whole, spare;              /* of a vector; and room for those that are not */
    bool is_on_its_way[FRT_MAX_OPERANDS]; /* in a bulk copy that nothing has waited for */
} frt_lowering;

/* lower_memory.c */

frt_ref frt_point_address(frt_schedule *s, int operand, frt_ref element, int component,
                          frt_ref point);
void frt_declare_dump(frt_lowering *l);

/* Where an element starts in an operand, or a slot; or else the dump, for a thread past the range.
 */
frt_ref frt_unless_dumped(frt_lowering *l, const frt_spread *at, int operand, frt_ref start);

frt_ref frt_lower_leaf(frt_lowering *l, const frt_act *act);
frt_ref frt_lower_point(frt_lowering *l, const frt_spread *at, const frt_access *access,
                        frt_ref point); /* loads that one point of a field */
void frt_lower_copy(frt_lowering *l, const frt_act *act);
void frt_lower_store(frt_lowering *l, const frt_act *act, frt_ref *args);
frt_ref frt_buffer_address(frt_lowering *l, frt_spread at);
frt_ref frt_is_writer(frt_lowering *l, const frt_spread *at); /* 0 if all are */
frt_ref frt_is_in_range(frt_lowering *l, const frt_spread *at, int lane);
frt_ref frt_read_faces(frt_lowering *l, const frt_node *node, const frt_spread *at, frt_way way);
frt_ref frt_element_of(frt_lowering *l, const frt_spread *at, int lane);

/* lower_bulk.c */

/* Where an operand's copy starts in shared memory; past the last operand, where all end. */
int64_t frt_bulk_place(const frt_worklist *w, int operand);
void frt_start_bulk_copies(frt_lowering *l);
void frt_await_bulk_copy(frt_lowering *l, int operand); /* with all threads, if it has one */
frt_ref frt_bulk_address(frt_lowering *l, const frt_spread *at, const frt_access *access);

/* lower_idle.c */

/* Opens a branch that a vector, or a thread with an element of its own, takes if it has a flag. */
void frt_if_flagged(frt_lowering *l);

/* A block of teams has so many turns, and looks at the flags of all at once. This opens a loop and
   a branch for those that have any, and sets `first`. `flags` has room for a real for each. */
enum { FRT_FLAGGED_TURNS = 16 };
void frt_for_flagged(frt_lowering *l, frt_ref flags);

/* lower_faces.c */

frt_ref frt_load_link(frt_schedule *s, int links, frt_ref element, frt_ref face, frt_way way);
frt_ref frt_slot_start(frt_schedule *s, int slots, frt_ref link);
frt_ref frt_slot_address(frt_lowering *l, const frt_access *access, const frt_spread *at, int lane);
frt_ref frt_face_flag(frt_lowering *l, const frt_node *node, const frt_spread *at, int lane);

/* Everything on a face waits for its link, so a block asks for all of them as it starts. */
void frt_load_all_links(frt_lowering *l);

/* The access of an act that goes through links, or NULL. */
const frt_access *frt_face_access(const frt_worklist *w, const frt_act *act);
frt_tuple frt_faces_at(frt_worklist *w, unsigned faces, const frt_spread *at);

/* lower_arithmetic.c */

frt_ref frt_lower_node(frt_schedule *s, const frt_node *node, const frt_ref *inputs);
frt_ref frt_lower_coef(frt_lowering *l, const frt_coef *coef, frt_access_hint hint);
frt_ref frt_truth_of(frt_schedule *s, frt_ref real);
void frt_lower_arithmetic(frt_lowering *l, const frt_act *act, const frt_ref *args,
                          frt_ref *results);

/* lower_loop.c */

void frt_lower_loop(frt_lowering *l, const frt_act *act, const frt_ref *args, frt_ref *results);

/* relay.c */

void frt_lower_await(frt_lowering *l, const frt_act *act, const frt_ref *looks, frt_ref *results);
frt_access_hint frt_relay_hint(const frt_schedule *s);
frt_ref frt_never_blank(frt_schedule *s, frt_ref value);

/* prefetch.c */

void frt_prefetch_fields(frt_lowering *l);
void frt_prefetch_slots(frt_lowering *l); /* whose links the first has asked for */

/* On a CPU, each of a loop's `turns` fetches a piece of the next vector's data. The loop does the
   part of the kernel's work between the fractions `from` and `to`. */
void frt_prefetch_vector(frt_lowering *l, int turns, double from, double to);

#endif

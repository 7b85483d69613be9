/* The passes that take any graph to a schedule, and the list of acts that they work on.

   A block of threads takes a few elements. An *act* is one thing that its threads do at once, each
   on a point of its own: a load, an operation, some terms of a matrix, a move. Which point that is
   stands in *tuples*, which have an entry for each thread. So a register that holds a node at some
   tuples serves every act that wants it at those, and any other act needs a move, through a buffer
   or by a shuffle. All that follows is derived from the tuples: addresses, barriers and banks.

   In a *looped* kernel a tuple has an entry for each turn of a loop instead, and a value that
   outlives its loop waits in a buffer. That is the form of every kernel on a CPU. */
#ifndef FRT_SCHEDULE_FUSED_PASSES_H
#define FRT_SCHEDULE_FUSED_PASSES_H

#include "kernels/schedule/build.h"

typedef struct frt_options {
    bool solo;             /* each thread, or each lane of a vector, does a whole element alone */
    bool looped;           /* see above */
    int threads, elements; /* of the block that tuples describe; 1 and 1 if solo */
    int team;              /* looped: the turns that an element has in one loop, at most */
    int lanes;             /* of a CPU's vectors; otherwise 1 */
    int turns;             /* elements that a solo GPU thread does one after another */
    int resident;          /* if not 0, blocks stay, and each unit has so many */

    bool tiles;      /* dense matrices run on the tensor cores */
    int copies;      /* sets of FRT_TILE_SIDE elements that one warp takes */
    int span, depth; /* pairs of output rows computed together; quartets in one instruction */
    int rows;        /* of a dense matrix, computed together */
    double gather;   /* a matrix goes by rows up to this many times the cost of going by lines */
    bool symmetry;   /* lines are factored into their even and odd parts */

    bool direct;   /* matrices read fields where they lie, not from a copy in a buffer */
    bool async;    /* the copy engine fills those copies */
    bool bulk;     /* or it brings whole fields into shared memory */
    bool shuffles; /* moves within a warp are shuffles */
    bool keep;     /* what depends only on an element's own numbers is kept, not formed again */
    bool hold;     /* matrices run side by side, and not one after another in less room */
    bool finish;   /* a matrix is done whole before any of its results is used */
    bool
        coalesce; /* with tiles, neighbouring threads read and write neighbouring points of slots */
    bool early;   /* loads are issued as soon as registers allow */
    bool stash;   /* an element's own numbers are first copied to a buffer */
    bool swizzle; /* a buffer's points may lie in any order */
    int pad;      /* reals between two elements in a buffer, or -1 to derive that */

    int registers; /* a cap, or 0 */
    int spare;     /* of those, what values may not fill before some wait in a buffer */
    int prefetch;  /* how many elements ahead, or -1 */
    int chunk;     /* vectors that an OpenMP thread takes at a time; 0 shares them out at once */
} frt_options;

typedef int frt_tuple;  /* equal tuples have equal numbers. 0 is none */
enum { FRT_IDLE = -1 }; /* the entry of a thread that has no part in an act */

/* What each thread holds of a node or a buffer. */
typedef struct frt_spread {
    frt_tuple element, point; /* within the block. No `point` is 0 for all */
    frt_tuple writers;        /* 0 for threads that repeat another's work; none if there are none */
    int node;
    frt_tuple nodes; /* in place of `node`, where threads hold different ones */
} frt_spread;

/* Items of each element dealt out to the threads, in as many rows as that takes. */
typedef struct frt_deal {
    int count;
    frt_spread *rows; /* `point` holds the item */
} frt_deal;

/* A coefficient: `value` for all threads, or else `values` at each one's `index`. */
typedef struct frt_coef {
    double value;
    frt_tuple index;
    const double *values;
    int count;
} frt_coef;

/* Points of a buffer that an act loops over, in each thread's own element. */
typedef struct frt_stretch {
    int part, first, count;
} frt_stretch;

/* What an act computes of a matrix, or of a reduction, for each of some components. */
typedef struct frt_terms {
    int components, outputs, inputs;
    const frt_coef *coefs;   /* a row of `inputs` for each output; or for each pair, of tiles */
    const frt_access *given; /* if not NULL, `coefs` hold places in that operand, from 1 */

    /* Of FRT_ACT_TERMS: the whole line, if the act is one output of a line that is symmetric. */
    const frt_matrix *line;
    int output;
    bool finishes; /* of FRT_ACT_TILES: its results are reals again */

    /* Of FRT_ACT_PANEL. Its one coef has all of an item's, column by column. */
    int nstretches;
    const frt_stretch *stretches;
    const int *members; /* the nodes whose inputs it reads */
} frt_terms;

typedef enum frt_act_kind {
    FRT_ACT_LEAF,      /* a load, a read of slots, a flag or a table */
    FRT_ACT_POINTWISE, /* or a whole loop of the graph, with a result for each of its values */
    FRT_ACT_TERMS,     /* takes the sums so far, or 0 for each, and then the inputs */
    FRT_ACT_TILES,     /* likewise */
    FRT_ACT_PANEL,
    FRT_ACT_PUT,  /* into a buffer */
    FRT_ACT_COPY, /* a leaf, straight into its buffer */
    FRT_ACT_GET,
    FRT_ACT_SHUFFLE, /* `point` is the lane to take from, and `nodes` which argument */
    FRT_ACT_AWAIT,   /* takes a first look at each component of a relay, and gives what is posted */
    FRT_ACT_STORE,   /* takes a value for each store, and then the condition, or 0 */
    FRT_ACT_FORM,    /* does nothing: its argument is to be formed by its time */
    FRT_ACT_BARRIER
} frt_act_kind;

/* A value is a result of an act, numbered from 1; or a node that is the same throughout the
   launch, as -1 - node. */
typedef struct frt_act {
    frt_act_kind kind;
    frt_spread at;
    int node; /* that it computes; of a store, the first of the graph's stores that it does */
    int nargs, nresults, result;
    int *args;
    int nafter;
    int *after; /* acts that must come first, beyond those of its arguments */
    frt_terms terms;

    /* Acts that leave a mark are put in order of these two, and the others come on demand. */
    int time, rank;
    bool eager; /* it comes as soon as its arguments are there, since it frees their registers */
    bool cheap; /* it depends only on tables and on an element's own numbers */
    bool again; /* it repeats an earlier load */
    /* Of a barrier. Of a load: the one that must come before its field is stored. */
    frt_reach reach;
} frt_act;

/* Room for a node, or for something that is numbered after the nodes. */
typedef struct frt_room {
    int points; /* for each element, or 0 if it has a place for each thread instead */
    int size, start;
    const int *places; /* from `start`: of each point of each element, or of each thread */
    bool is_looped_over;
} frt_room;

/* The nodes of one level that apply one matrix, or reduction, to inputs of the same shapes. */
typedef struct frt_stage {
    int level, count;
    int *nodes;
    const frt_node *first;
    const frt_matrix *matrix;
    int *part_of, *point_of; /* for each column: which input it takes, and which point of that */
    bool is_placed;
} frt_stage;

typedef struct frt_worklist {
    frt_schedule *s;
    const frt_graph *graph;
    frt_options options;
    struct frt_tuples *tuples;
    struct frt_placing *placing;

    int *levels; /* for each node: the matrices and reductions between it and the loads */
    int nstages;
    frt_stage *stages;

    int count, nvalues;
    size_t capacity;
    frt_act *acts;

    int nrooms;
    size_t rooms_capacity;
    frt_room *rooms;
    int buffer_size;
} frt_worklist;

void frt_schedule_fused(frt_schedule *s);

/* The passes, in their order. */
void frt_read_options(frt_worklist *w);
void frt_find_stages(frt_worklist *w);
void frt_place_values(frt_worklist *w);
void frt_order_acts(frt_worklist *w);
void frt_place_barriers(frt_worklist *w);
void frt_park_values(frt_worklist *w);
void frt_hoist_loads(frt_worklist *w);
void frt_avoid_conflicts(frt_worklist *w);
void frt_share_buffers(frt_worklist *w);
void frt_lower_acts(frt_worklist *w);

/* tuples.c */

frt_tuple frt_tuple_of(frt_worklist *w, const int *entries, int length);
int frt_tuple_length(const frt_worklist *w, frt_tuple id);
const int *frt_entries(const frt_worklist *w, frt_tuple id);
int *frt_entries_like(frt_worklist *w, frt_tuple id); /* new, and 0 but where it is idle */

/* Which threads take part: 1 or 0 for each. */
frt_tuple frt_crew(frt_worklist *w, frt_tuple id);
bool frt_is_everyone(frt_worklist *w, frt_tuple crew);

/* values[entry * stride] for each entry. */
frt_tuple frt_tuple_map(frt_worklist *w, frt_tuple id, const int *values, int stride);
frt_coef frt_coef_of(frt_worklist *w, frt_tuple index, const double *values);

/* The entry of thread, or turn, `who`: arithmetic if the entries have a pattern, or else a table.
   The second is whether that is not 0. */
frt_ref frt_entry_of(frt_worklist *w, frt_tuple id, frt_ref who);
frt_ref frt_is_among(frt_worklist *w, frt_tuple crew, frt_ref who);

/* layouts.c */

frt_deal frt_deal_items(frt_worklist *w, int items);
frt_deal frt_deal_densely(frt_worklist *w, int items); /* with no thread idle between elements */
frt_deal frt_home(frt_worklist *w, int points);        /* where pointwise nodes are computed */
double frt_deal_cost(frt_worklist *w, int items); /* the threads that it keeps busy, in warps */
int frt_warp_of(const frt_worklist *w, int who);  /* its own, if warps cannot wait apart */
int frt_warps_per_tile(const frt_options *options);

/* lower_bulk.c */

bool frt_is_copied_in_bulk(const frt_worklist *w, const frt_operand *it);

/* relay.c */

void frt_check_relay(frt_worklist *w); /* and sets what it needs of the options */
frt_relay_role frt_store_role(const frt_worklist *w, const frt_act *act); /* of any act */

/* acts.c */

/* Gives it `nargs` arguments of 0 and numbers its results. The pointer lasts until the next. */
frt_act *frt_add_act(frt_worklist *w, frt_act act);
void frt_append_act(frt_worklist *w, frt_act act); /* as it is */
int frt_add_room(frt_worklist *w, frt_room room);

/* Empties the list, for a pass to fill again. Returns the acts that it had. */
frt_act *frt_take_acts(frt_worklist *w, int *count);

/* Calls `visit` for each place in a buffer that each thread reads or writes in the act. */
typedef struct frt_touch {
    int room, cell, who;
    bool writes;
} frt_touch;
typedef void frt_toucher(void *context, frt_touch touch);
void frt_visit_touches(frt_worklist *w, const frt_act *act, frt_toucher *visit, void *context);
int frt_room_cell(const frt_worklist *w, const frt_spread *at, int who); /* or FRT_IDLE */
int frt_room_cells(const frt_worklist *w, const frt_room *room);

int frt_spread_node(const frt_worklist *w, const frt_spread *at, int who);
int frt_value_registers(const frt_worklist *w, const frt_act *act);
const frt_operand *frt_leaf_operand(const frt_worklist *w, const frt_act *act); /* or NULL */
void frt_list_acts(const frt_worklist *w, frt_text *out);

#endif

/* The order in which a graph is computed, and where its values wait in between.

   A node's level counts the matrices and reductions between it and the loads. Time runs in steps,
   with a barrier between steps in a team. Step 2L holds the phases of level L: one loop for each
   number of points, computing pointwise nodes. Step 2L - 1 holds the stages that give level L. */
#ifndef FRT_EMIT_STAGED_SCHEDULE_H
#define FRT_EMIT_STAGED_SCHEDULE_H

#include "kernels/emit/lines.h"
#include "kernels/emit/staged/options.h"

typedef enum frt_method {
    FRT_BY_ROWS,     /* each point gathers its own row, inside the phase that needs it */
    FRT_BY_LINES,    /* an item is a line, unrolled, with its coefficients as immediates */
    FRT_BY_BLOCKS,   /* an item is a few rows, in a loop over columns, with a table */
    FRT_BY_TILES,    /* an item is a warp on the tensor cores */
    FRT_BY_REDUCTION /* an item is an element */
} frt_method;

/* The nodes of one level that apply the same matrix, or reduction, to inputs of the same shapes. */
typedef struct frt_stage {
    int level;
    int count;
    int *nodes;
    frt_method method;
    const frt_matrix *matrix;
    frt_lines lines;
    int *part_of, *point_of; /* for each column: which input it takes, and which point of that */
} frt_stage;

typedef struct frt_phase {
    int step; /* -1 for the loads that a team issues first of all */
    int points;
    bool *computes; /* for each node */
    int work;       /* roughly, instructions at each point */
} frt_phase;

typedef struct frt_value {
    int level;
    int stage;     /* or -1 */
    int phase;     /* the first to compute it, or -1. Uniform values are computed in every phase */
    bool direct;   /* a load that matrices read in place */
    bool kept;     /* in a register, for later phases */
    bool buffered; /* in a buffer, from `first_step` to `last_step` */
    int first_step, last_step;
    int last_user; /* the one that could overwrite it as it reads it in its last step, or -1 */
    int replaces;  /* the value whose buffer it takes over, or -1 */
    int offset;    /* of its buffer */
} frt_value;

/* Starts as {0}. */
typedef struct frt_schedule {
    const frt_graph *graph;
    const frt_options *options;
    frt_value *values; /* for each node */
    int nstages, nphases;
    frt_stage *stages;
    frt_phase *phases; /* in the order of their steps */
    int *store_phase;  /* for each store */
    int last_step;
    int buffer_size; /* in values */
    frt_arena arena;
} frt_schedule;

frt_status frt_schedule_create(const frt_graph *graph, const frt_options *options,
                               frt_schedule *out, frt_error *err);

/* The passes of frt_schedule_create before and after the phases are formed. */
frt_status frt_schedule_stages(frt_schedule *schedule, frt_error *err);
frt_status frt_schedule_buffers(frt_schedule *schedule, frt_error *err);

/* Whether each line of the stage writes the very points that it reads of that input. */
bool frt_stage_works_in_place(const frt_stage *stage, int part);

/* Values from one element's points to the next one's, in a buffer. */
int frt_buffer_pitch(const frt_options *options, int points);

/* The number under which a stage's node counts as a value's user; phases go by their own. */
static inline int frt_node_as_user(const frt_schedule *schedule, int node)
{
    return schedule->nphases + node;
}

#endif

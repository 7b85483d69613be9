/* What the parts of the staged emitter share.

   In the source, `value` is the type of a node, v<n> is node n, and `buf` holds the buffers.
   Inside a loop over items, `i` is the item within its element and `e` is the element, or the
   first of a vector of `count`. In a team, `el` is its place in the block, and `live` is false
   for those past the end, which repeat the last element and store nothing. */
#ifndef FRT_EMIT_STAGED_EMITTER_H
#define FRT_EMIT_STAGED_EMITTER_H

#include "kernels/emit/dialect.h"
#include "kernels/emit/staged/schedule.h"

typedef struct frt_emitter {
    frt_writer w;
    frt_text *out;
    const frt_graph *graph;
    frt_options options;
    frt_schedule schedule;

    struct frt_local *locals; /* those of frt_let that are in scope */
    size_t nlocals, locals_capacity;
    int names_used;
    int step;         /* being written */
    int threads_used; /* by the stages of this step so far, so that the next starts on idle ones */
    int stash[FRT_MAX_OPERANDS]; /* where each operand's copy starts in `buf`, or -1 */
    bool stash_is_ready;
} frt_emitter;

/* loops.c */

/* Zeroed memory that lasts as long as the emitter. A failure is remembered like a failed write. */
void *frt_scratch(frt_emitter *em, size_t count, size_t size);

/* The name of a constant that holds the expression, declared here unless one is in scope. */
frt_snippet frt_let(frt_emitter *em, const char *type, frt_snippet expression);
void frt_leave(frt_emitter *em); /* frt_close, and the scope's constants are forgotten */

/* An expression for values[variable]: arithmetic if they have a pattern, or else a table. */
frt_snippet frt_int_of(frt_emitter *em, const int *values, int count, const char *variable);
frt_snippet frt_real_of(frt_emitter *em, const double *values, int count, const char *variable);

/* A loop over so many items of each element, closed by frt_close_items. A phase's gives thread
   and round `r` the same point every time, and is unrolled if it indexes registers by `r`. */
void frt_open_stage_items(frt_emitter *em, int items);
void frt_open_phase_items(frt_emitter *em, int points, bool unroll);
void frt_close_items(frt_emitter *em);
int frt_rounds(const frt_emitter *em, int items);

/* A buffered value, or a load that is read in place, at a point of the current element. */
frt_snippet frt_staged_at(frt_emitter *em, int node, const char *point);

/* fields.c */

frt_snippet frt_field_read(frt_emitter *em, const frt_access *access, const char *point);
void frt_write_field_store(frt_emitter *em, const frt_store *store);
void frt_write_field_helpers(const frt_emitter *em);

/* faces.c: these need `f` and `p`, the face among the phase's and the point on it. */

/* Opens a phase whose points lie on `faces`; frt_close_face_items closes it. */
void frt_open_face_items(frt_emitter *em, int phase, unsigned faces, bool unroll);
void frt_close_face_items(frt_emitter *em);
bool frt_faces_match(const frt_graph *graph, unsigned a, unsigned b); /* in their sizes */
frt_snippet frt_face_number(frt_emitter *em, unsigned faces, const char *variable);
frt_snippet frt_face_read(frt_emitter *em, const frt_node *node); /* or its flag */
void frt_write_face_stores(frt_emitter *em, const frt_store *stores, int count);
void frt_write_face_helpers(const frt_emitter *em);

/* arithmetic.c */

void frt_write_arithmetic_helpers(const frt_emitter *em);
frt_snippet frt_uniform(const frt_emitter *em, frt_snippet real); /* as a value */

/* The node's operation on its inputs. `in_scope` says which nodes are declared. */
frt_snippet frt_operation(const frt_emitter *em, const frt_node *node, const bool *in_scope);

/* stash.c */

int frt_plan_stash(frt_emitter *em); /* returns the size of `buf` with it */
void frt_write_stash_loads(frt_emitter *em);
bool frt_write_stash_stores(frt_emitter *em); /* false if there are none */

/* A component, or a face's link, of the current element. False if it is not in the stash. */
bool frt_find_in_stash(const frt_emitter *em, int operand, const char *item, frt_snippet *out);

/* The rest */

frt_status frt_write_phase(frt_emitter *em, int phase, frt_error *err);
void frt_write_row(frt_emitter *em, int node); /* declares a node of a stage that goes by rows */
void frt_write_stage(frt_emitter *em, const frt_stage *stage);
void frt_write_tile_helpers(const frt_emitter *em);
void frt_write_tiles(frt_emitter *em, const frt_stage *stage);
void frt_write_field_prefetch(frt_emitter *em);
void frt_write_slot_prefetch(frt_emitter *em);
void frt_write_vector_prefetch(frt_emitter *em, int phase);

#endif

/* A schedule: the loop representation that every kernel has before it is printed.

   It is a list of statements that each thread of a block runs, or on a CPU the one thread. Loops
   and conditions nest, from the statement that opens them to their FRT_END. A statement that
   yields a value names it by its own number, for later statements in its scope to use. A value
   lies in its thread's registers, and all else that a kernel touches has an address. */
#ifndef FRT_SCHEDULE_SCHEDULE_H
#define FRT_SCHEDULE_SCHEDULE_H

#include <setjmp.h>

#include "kernels/base/text.h"
#include "kernels/device/device.h"
#include "kernels/graph/graph.h"
#include "kernels/schedule/variant.h"

/* The tensor cores' instruction adds A B to C for so many lanes. With g = lane / 4 and
   t = lane % 4, a lane holds, in this order, as far as its values are wide:

       of A   (g, t)  (g + 8, t)  (g, t + 4)  (g + 8, t + 4)
       of B   (t, g)  (t + 4, g)
       of C   (g, 2t)  (g, 2t + 1)  (g + 8, 2t)  (g + 8, 2t + 1)

   Shuffles go among the same lanes. */
enum { FRT_TILE_LANES = 32, FRT_QUARTET = 4, FRT_TILE_SIDE = 8 };

/* CUDA compute capabilities, times ten, that brought an instruction. */
enum {
    FRT_HAS_OWN_PROGRESS = 70 /* a thread that waits does not hold up its warp */,
    FRT_HAS_SMALL_TILES = 80,
    FRT_HAS_ASYNC = 80,
    FRT_HAS_LARGE_TILES = 90,
    FRT_HAS_BULK = 90
};

/* Threads that can wait for each other apart from their block; 0 if the device has no such thing.
 */
static inline int frt_warp_threads(const frt_device_info *device)
{
    return device->is_nvidia ? 32 : 0;
}

typedef int frt_ref; /* a statement's number. 0 is none */

typedef enum frt_kind { FRT_VOID, FRT_TRUTH, FRT_INT, FRT_INDEX, FRT_REAL, FRT_DOUBLE } frt_kind;
typedef enum frt_memory { FRT_REGISTERS, FRT_GLOBAL, FRT_SHARED, FRT_PRIVATE } frt_memory;

typedef struct frt_type {
    uint8_t kind;   /* frt_kind. An index has 64 bits, and a real the graph's precision */
    uint8_t width;  /* lanes of a CPU's vector, or reals that a GPU moves as one */
    uint8_t memory; /* frt_memory. Any but FRT_REGISTERS makes it the address of such values */
    bool constant;  /* nothing is written through the address */
} frt_type;

/* Codes below FRT_OPS are the graph's pointwise operations, on reals, or on whole numbers that
   are not negative where they are divided. A comparison yields a truth, and a selection takes one.
   What follows each code here are its arguments, then what `number` holds. */
typedef enum frt_opcode {
    FRT_MOD = FRT_OPS,
    FRT_AND,
    FRT_OR,
    FRT_XOR,
    FRT_SHIFT_RIGHT,
    FRT_EQUAL,
    FRT_UNEQUAL,
    FRT_IS_BLANK, /* real: whether it is +0, and not -0 */
    FRT_CONVERT,  /* value. From an address, its bits */
    FRT_PACK,     /* a value for each lane, or one for all */
    FRT_LANE,     /* value; which lane */
    FRT_ANY,      /* truths */
    FRT_AT,       /* address, index */
    FRT_OPAQUE,   /* value: the same, in a register, with the compiler told nothing of it */

    FRT_PARAMETER, /* its place in the calling convention */
    FRT_THREAD,
    FRT_BLOCK,
    FRT_BLOCKS,
    FRT_ARRAY, /* how many values. One in global memory is a dump, and keeps nothing */

    FRT_VARIABLE, /* [first value] */
    FRT_RECALL,   /* variable */
    FRT_ASSIGN,   /* variable, value */

    FRT_LOAD,       /* address, [condition]; an offset. Its hint is a frt_access_hint */
    FRT_STORE,      /* address, value, [condition]; likewise */
    FRT_PREFETCH,   /* address; an offset. Its hint is the cache's level */
    FRT_BULK_FETCH, /* address; bytes to bring into L2 */
    FRT_ASYNC_COPY, /* to, from; bytes. It is done when its thread has waited for it */
    FRT_COMMIT,     /* the copies since the last one become a group */
    FRT_WAIT,       /* how many of the latest groups may still be under way */
    FRT_EXPECT,     /* a counter's address, bytes */
    FRT_BULK_COPY,  /* to, from, bytes, counter */
    FRT_ARRIVE,     /* counter: waits until the bytes that it expects are there */

    FRT_SHUFFLE, /* value, the lane to take it from */
    FRT_TILE,    /* C, A, B */
    FRT_BARRIER, /* its hint is a frt_reach */

    FRT_LOOP,    /* first, end, step; a count to unroll by, or 0. Its hint is a frt_sharing */
    FRT_IF,      /* condition */
    FRT_WHILE,   /* variable. It is for waiting on other blocks, and counts for nothing */
    FRT_THREADS, /* condition: OpenMP threads run what follows, if it holds, or else one does */
    FRT_APART,   /* what follows is compiled as a function of its own */
    FRT_END,
    FRT_OPCODES
} frt_opcode;

typedef enum frt_access_hint {
    FRT_PLAIN,
    FRT_AGAIN, /* volatile: to keep a register free, or for another CPU thread to see it */
    /* NVIDIA's. These stay in the order in which they are written. */
    FRT_CACHED,
    FRT_IN_L2,
    FRT_ONCE,
    FRT_BYPASS,
    FRT_BYPASS_WIDE,
    FRT_RELAXED, /* coherent among all blocks */
    FRT_THROUGH,
    FRT_STREAMED /* a CPU's store past the cache, to an aligned address */
} frt_access_hint;

/* Whom a barrier makes wait. A fence only orders a CPU's streamed stores. */
typedef enum frt_reach { FRT_NOBODY, FRT_FENCE, FRT_WARP_WIDE, FRT_BLOCK_WIDE } frt_reach;

/* Of a loop among OpenMP threads. Above FRT_EVENLY it is 1 more than the turns taken at a time. */
typedef enum frt_sharing { FRT_UNSHARED, FRT_EVENLY } frt_sharing;

typedef struct frt_statement {
    int code; /* frt_op or frt_opcode */
    frt_type type;
    int hint;
    int nargs;
    const frt_ref *args;
    int64_t number; /* of a constant that is whole, too */
    double real;    /* of a constant. For a condition: how often it is expected to hold */
    frt_ref scope;  /* the statement that opened the innermost one, or 0 */
    frt_ref end;    /* of one that opens a scope; 0 while it is open */
    int uses;
} frt_statement;

/* A table of reals or of ints that goes with the source. */
typedef struct frt_kernel_table {
    frt_text bytes;
    struct frt_table_piece *pieces;
} frt_kernel_table;

/* Starts as {0}. */
typedef struct frt_schedule {
    const frt_graph *graph;
    const frt_device_info *device;
    const frt_variant *variant;
    int warp; /* as frt_warp_threads gives it */

    int count;
    frt_statement *statements;
    frt_kernel_table coefs, indices;

    /* The launch. On a CPU, a block is what one turn of the outer loop covers. */
    int threads, elements_per_block;
    int64_t max_blocks; /* if not 0, the kernel loops, and needs no more blocks than this */
    size_t shared_bytes;
    int resident;  /* if not 0, registers are capped so that so many blocks fit on a unit */
    bool in_order; /* blocks are numbered as they start, so one may wait for those before it */
    bool refined;  /* reciprocals and roots refine the hardware's estimates */
    bool pools_constants; /* in constant memory, since a double is too long for an instruction */
    bool reorders;        /* GCC schedules instructions before it allocates registers */
    bool library; /* no statements: the vendor's GEMM runs it, with the dense matrix in `coefs` */

    /* While it is built. */
    size_t capacity;
    frt_ref scope;
    frt_ref *known; /* a hash table of the statements that can be shared */
    size_t known_size;
    frt_text *trace;
    jmp_buf escape;
    frt_status status;
    frt_error *err;
    frt_arena arena;
} frt_schedule;

/* What to make a schedule for. The rest may be left 0. */
typedef struct frt_target {
    const frt_device_info *device;
    int warp;        /* in place of the device's own */
    frt_text *trace; /* gets the kernel as it is after each pass */
} frt_target;

/* FRT_UNFIT if the variant does not suit the graph or the device. All three must outlive it. Free
   it whatever the status. */
frt_status frt_schedule_create(const frt_graph *graph, const frt_variant *variant,
                               const frt_target *target, frt_schedule *out, frt_error *err);
void frt_schedule_free(frt_schedule *s);

/* All that the generator reads of a variant, ended by NULL. */
extern const char *const frt_schedule_parameters[];

/* The calling convention, in order: a pointer for each operand; the two tables; `begin` and `end`,
   the range of elements; in the row-major layout, `ld` for each field; a real for each scalar. */
typedef enum frt_role {
    FRT_OF_OPERAND,
    FRT_COEFS,
    FRT_INDICES,
    FRT_BEGIN,
    FRT_RANGE_END,
    FRT_LD,
    FRT_OF_SCALAR
} frt_role;

typedef struct frt_formal {
    frt_role role;
    int index; /* of its operand or scalar */
    frt_type type;
} frt_formal;

bool frt_formal_at(const frt_graph *graph, int position, frt_formal *out); /* false past the last */

static inline bool frt_opens_scope(int code)
{
    return code >= FRT_LOOP && code < FRT_END;
}

static inline bool frt_is_whole(frt_type type)
{
    return type.memory != FRT_REGISTERS || type.kind < FRT_REAL;
}

static inline int64_t frt_blocks_for(int64_t elements, int per_block, int64_t most)
{
    int64_t blocks = per_block > 0 ? (elements + per_block - 1) / per_block : elements;
    return most > 0 && blocks > most ? most : blocks;
}

bool frt_is_pooled(const frt_schedule *s, const frt_statement *it);
size_t frt_kind_bytes(const frt_schedule *s, frt_kind kind);
int64_t frt_whole_result(int code, int64_t a, int64_t b); /* of an operation on whole numbers */

/* One line for each statement. */
void frt_schedule_list(const frt_schedule *s, frt_text *out);

#endif

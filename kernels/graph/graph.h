/* The kernel graph: what a kernel computes for one element, with no word on how.

   A node is one component at `points` points of an element. A node with 1 point is the same
   throughout its element, and one with 0 points throughout the launch; both combine with any
   other. Nodes come after their inputs. Every read of a field sees it as it was at the launch. */
#ifndef FRT_GRAPH_GRAPH_H
#define FRT_GRAPH_GRAPH_H

#include <stdbool.h>
#include <stdint.h>

#include "kernels/base/hash.h"
#include "kernels/base/memory.h"
#include "kernels/element/element.h"

enum { FRT_NAME_SIZE = 96, FRT_MAX_INPUTS = 8, FRT_MAX_OPERANDS = 32, FRT_MAX_SCALARS = 160 };

typedef enum frt_op {
    FRT_OP_CONSTANT,  /* value */
    FRT_OP_SCALAR,    /* scalars[index] */
    FRT_OP_TABLE,     /* the one column of matrices[index]: a constant for each point */
    FRT_OP_LOAD,      /* a component of a field */
    FRT_OP_FACE_READ, /* a component of slots, through `links`, on `faces` */
    FRT_OP_FACE_FLAG, /* bit `index` of the flags in `links`, on `faces`: 0 or 1 */
    FRT_OP_APPLY,     /* matrices[index] times its inputs, stacked one under another */
    FRT_OP_SUM,       /* over the element's points */
    FRT_OP_LARGEST,   /* likewise; NaN if any is */
    FRT_OP_CARRIED,   /* a loop's value as a turn starts; its input is the first */
    FRT_OP_FINAL,     /* and after the last turn. Its inputs: that node, and its next value */
    FRT_OP_AT_TURN,   /* a field that is only read, at the point of a loop's turn, its input */
    /* Pointwise from here on. Comparisons give 0 or 1. */
    FRT_OP_ADD,
    FRT_OP_SUB,
    FRT_OP_MUL,
    FRT_OP_DIV,
    FRT_OP_NEG,
    FRT_OP_ABS,
    FRT_OP_MIN,
    FRT_OP_MAX,
    FRT_OP_LT,
    FRT_OP_LE,
    FRT_OP_SELECT, /* the second input where the first is not 0, or else the third */
    FRT_OP_SQRT,
    FRT_OP_RSQRT,
    FRT_OP_POW,
    FRT_OP_EXP,
    FRT_OP_LOG,
    FRT_OP_SIN,
    FRT_OP_COS,
    FRT_OP_TAN,
    FRT_OP_ASIN,
    FRT_OP_ACOS,
    FRT_OP_ATAN,
    FRT_OP_ATAN2,
    FRT_OP_TANH,
    FRT_OP_SINH,
    FRT_OP_COSH,
    FRT_OP_ERF,
    FRT_OP_FLOOR,
    FRT_OP_CEIL,
    FRT_OP_LOG10,
    FRT_OP_CBRT,
    FRT_OP_FMOD,
    FRT_OP_HYPOT,
    FRT_OPS
} frt_op;

/* Where a node reads or a store writes. */
typedef struct frt_access {
    int operand, component;
    int links;      /* for slots: the operand that holds the links */
    unsigned faces; /* for slots: bit f for face f. The points run face by face */
} frt_access;

/* How a matrix is applied: see kernels/schedule/fused/matrices.c. */
typedef enum frt_method { FRT_BY_ANY, FRT_BY_ROWS, FRT_BY_LINES, FRT_BY_PANELS } frt_method;

typedef struct frt_node {
    frt_op op;
    int points;
    int ninputs;
    int inputs[FRT_MAX_INPUTS];
    int index;
    double value;
    frt_access access;
    int turns; /* of the loop, if it depends on a value that one carries; or else 0 */
    int batch; /* if not 0, neighbours with the same are components that a matrix takes at once */
    double share; /* of a read's bytes that count: a half, say, where two elements read a slot */
    /* Of a matrix. The entries of one that is given are places in `access.operand`, from 1. */
    bool is_given;
    frt_method method;
} frt_node;

typedef struct frt_store {
    frt_access access;
    int value;    /* a node */
    int when;     /* a node: written only where it is not 0. Or -1: always */
    double share; /* how often `when` is expected to hold; only the counts use it */
} frt_store;

typedef enum frt_operand_kind {
    FRT_FIELD,  /* points x components reals for each element: see frt_field_index */
    FRT_SLOTS,  /* reals on faces, shared between elements: see frt_slot_index */
    FRT_LINKS,  /* one frt_link for each face of each element, element by element */
    FRT_ENTRIES /* of a matrix for all elements: a row for each component, a column for each point
                 */
} frt_operand_kind;

typedef struct frt_range {
    double low, high;
} frt_range;

/* A relay passes values between the elements of one launch, through an array of slots that the
   kernel has three times. An element posts to some slots, then waits for others, and then clears
   those. A blank value is +0, and so a 0 is posted as -0. It waits only on links with the flag
   FRT_LINK_AWAITED, which must lead to blank slots that it or an earlier element posts to. Given
   three arrays with no blank in them, the kernel is like any other, which is how it is verified. */
typedef enum frt_relay_role { FRT_NO_RELAY, FRT_POSTED, FRT_AWAITED, FRT_CLEARED } frt_relay_role;

typedef struct frt_operand {
    char name[FRT_NAME_SIZE];
    frt_operand_kind kind;
    int points, components;
    bool read, written;
    bool is_aligned; /* of links: every orientation is 0 */
    frt_relay_role relay;
    frt_range *valid; /* for each component: where random inputs are drawn from */
} frt_operand;

typedef struct frt_scalar {
    char name[FRT_NAME_SIZE];
    double value;     /* a valid one; for a case's number, the number */
    bool is_declared; /* as a constant, and so no case's number */
} frt_scalar;

typedef struct frt_graph_face {
    int points, orientations;
    int *permutations; /* point i is at permutations[orientation * points + i] in its slot */
} frt_graph_face;

/* Starts as {0}. The arena owns everything. */
typedef struct frt_graph {
    char name[FRT_NAME_SIZE]; /* the user's text: not fit for source code as it is */
    frt_precision precision;
    int lanes;        /* the layout of its fields: see frt_field_index */
    bool is_backward; /* it should start at its last elements, which may still be in the cache */
    int nnodes, nstores, noperands, nscalars, nmatrices, nfaces;
    frt_node *nodes;
    frt_store *stores;
    frt_operand *operands;
    frt_scalar *scalars;
    frt_matrix *matrices;
    frt_graph_face faces[FRT_MAX_FACES];
    char pins[FRT_HASH_TEXT]; /* a digest of the parameters that its description fixes; or empty */

    /* Where the description's body reads the variant, the graphs that it gives. They all compute
       what this one does, from the same operands and scalars. */
    int nalgorithms;
    struct frt_algorithm *algorithms;
    frt_arena arena;
} frt_graph;

typedef struct frt_algorithm {
    frt_graph graph;
    int nsettings; /* that a variant has if this is its algorithm */
    struct frt_algorithm_setting {
        char name[FRT_NAME_SIZE], value[FRT_NAME_SIZE]; /* empty for a parameter that is absent */
    } * settings;
} frt_algorithm;

void frt_graph_free(frt_graph *graph);
const char *frt_op_name(frt_op op);
frt_op frt_op_named(const char *name); /* or FRT_OPS */
int frt_op_arity(frt_op op);           /* of a pointwise operation */
int frt_graph_face_points(const frt_graph *graph, unsigned faces);
int frt_store_points(const frt_graph *graph, const frt_store *store);
int frt_graph_find_operand(const frt_graph *graph, const char *name); /* or -1 */
int frt_graph_find_scalar(const frt_graph *graph, const char *name);  /* or -1 */

/* The field of one point that is the condition of every store, and that none changes; or NULL.
   Elements in which it is 0 are skipped. */
const frt_access *frt_graph_common_flag(const frt_graph *graph);

static inline bool frt_is_awaited(const frt_graph *graph, const frt_node *node)
{
    return node->op == FRT_OP_FACE_READ &&
           graph->operands[node->access.operand].relay == FRT_AWAITED;
}

/* A loop is pointwise. Its body is the nodes from `first` that have turns, and its final values
   follow that, side by side. */
typedef struct frt_loop_nodes {
    int first, finals, end;
} frt_loop_nodes;

frt_loop_nodes frt_graph_loop(const frt_graph *graph, int final);

/* Of what it computes: not of its name, precision, layout, valid ranges or scalars' values. */
void frt_graph_hash(const frt_graph *graph, char text[FRT_HASH_TEXT]);

/* For one element. An addition, multiplication, division or function is one FLOP, and a matrix
   costs two for each nonzero. Bytes count each value that is read once and each that is written
   once; rows of a field that only meet empty columns of a matrix are not read. Of several
   algorithms, each count is the least that any has. */
typedef struct frt_counts {
    double flops;
    double matrix_flops; /* the part of `flops` that is spent in matrices */
    double bytes_read, bytes_written;
} frt_counts;

frt_status frt_graph_count(const frt_graph *graph, frt_counts *counts, frt_error *err);

/* Layouts */

/* With lanes = 0 a field is a row-major matrix: a row for each component and point, a column for
   each element, rows `ld` apart. Otherwise elements come in blocks of `lanes`, each block such a
   matrix; the last block is stored whole, and kernels may overwrite its unused lanes. */
static inline int64_t frt_field_index(const frt_operand *field, int lanes, int64_t ld,
                                      int64_t element, int component, int point)
{
    int64_t row = (int64_t)component * field->points + point;
    if (lanes == 0)
        return row * ld + element;
    int64_t rows = (int64_t)field->components * field->points;
    return (element / lanes * rows + row) * lanes + element % lanes;
}

/* "rows", or "lanes8" and the like. */
void frt_layout_name(int lanes, char name[16]);

/* Bits 0 to 2: the orientation. Bits 3 to 7: flags. The rest: the slot's first point, counting
   the points of all slots before it. */
typedef uint64_t frt_link;
enum { FRT_LINK_FLAG_SHIFT = 3, FRT_LINK_FLAGS = 5, FRT_LINK_SLOT_SHIFT = 8 };
enum { FRT_LINK_AWAITED = 4 }; /* the number of the flag that a relay reads */

static inline frt_link frt_link_make(int64_t first_point, int orientation, unsigned flags)
{
    return (frt_link)first_point << FRT_LINK_SLOT_SHIFT | flags << FRT_LINK_FLAG_SHIFT |
           (unsigned)orientation;
}

static inline int64_t frt_slot_index(const frt_operand *slots, const frt_graph_face *face,
                                     frt_link link, int component, int point)
{
    int orientation = (int)(link & ((1 << FRT_LINK_FLAG_SHIFT) - 1));
    return (int64_t)(link >> FRT_LINK_SLOT_SHIFT) * slots->components +
           (int64_t)component * face->points +
           face->permutations[orientation * face->points + point];
}

/* How much a launch covers. */
typedef struct frt_extent {
    int64_t elements;
    int64_t ld;          /* of row-major fields */
    int64_t slot_points; /* in each array of slots */
} frt_extent;

size_t frt_operand_bytes(const frt_graph *graph, int operand, const frt_extent *extent);

#endif

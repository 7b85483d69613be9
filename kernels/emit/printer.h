/* What the parts of the printer share. It decides nothing: each statement has its spelling. */
#ifndef FRT_EMIT_PRINTER_H
#define FRT_EMIT_PRINTER_H

#include "kernels/emit/emit.h"

/* What C, CUDA and OpenCL spell differently. */
typedef struct frt_dialect {
    const char *int64;
    const char *global, *shared; /* before the type of a pointer to such memory */
    const char *unaliased;       /* after it, in a parameter */
    const char *function;        /* before a helper function */
    const char *unroll;          /* the pragma */
    const char *pack_open, *pack_close;
    const char *single; /* after the name of a mathematical function in f32 */
    const char *thread, *block, *blocks;
    const char *barriers[FRT_BLOCK_WIDE + 1];
    const char *shared_array;
    const char *wait;         /* opens a loop that waits for another block */
    const char *before_waits; /* what a kernel with such loops needs; on a GPU, its ticket() */
} frt_dialect;

typedef struct frt_printer {
    const frt_schedule *s;
    const frt_dialect *dialect;
    const char *entry;
    frt_text *out;
} frt_printer;

const frt_dialect *frt_dialect_of(frt_language language);

/* Writes a pattern for a statement, in which

       $0 to $9   are its arguments, and $* all of them with commas between
       $v $t $n   are its own value, type and number, and $o is "[number]"
       $a         is its first argument plus its number

   and a new line is indented. */
void frt_spell(const frt_printer *p, const char *pattern, frt_ref statement);
void frt_spell_value(const frt_printer *p, frt_ref value);
void frt_spell_real(const frt_printer *p, double value);
void frt_spell_type(const frt_printer *p, frt_type type);
void frt_spell_formal(const frt_printer *p, int position);
void frt_spell_name(frt_text *out, const char *name); /* nothing in it can be read as code */
void frt_start_line(const frt_printer *p);

/* The types and the functions that the statements need. */
void frt_print_prelude(const frt_printer *p);
bool frt_calls_helper(const frt_schedule *s, const frt_statement *it);

/* Prints a statement that is inline PTX. False if it is not one. */
bool frt_print_ptx(const frt_printer *p, frt_ref statement);

#endif

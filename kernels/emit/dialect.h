/* What C, CUDA and OpenCL spell differently, and the parts that every generated kernel has. */
#ifndef FRT_EMIT_DIALECT_H
#define FRT_EMIT_DIALECT_H

#include "kernels/emit/emit.h"

typedef struct frt_dialect {
    const char *int64;    /* the type; generated source calls it index_t */
    const char *global;   /* before the type of a pointer to device memory */
    const char *shared;   /* before the type of a pointer to shared memory */
    const char *function; /* before a helper function */
    const char *thread;   /* its index in the block, as an int */
    const char *block;    /* its index in the grid, as an index_t */
    const char *blocks;   /* how many the grid has, as an index_t */
    const char *barrier;  /* a statement */
} frt_dialect;

/* One kernel's source while it is written. */
typedef struct frt_writer {
    frt_text *out; /* the source's code */
    frt_source *source;
    const frt_graph *graph;
    const frt_variant *variant;
    const frt_device_info *device;
    const frt_dialect *dialect;
} frt_writer;

/* A short piece of source, returned by value so that it can go straight into frt_line. */
typedef struct frt_snippet {
    char text[192];
} frt_snippet;

frt_snippet frt_snippet_of(const char *format, ...) FRT_PRINTF(1);

/* Names the entry, and writes the opening comment and the types `real` and `index_t`. */
frt_writer frt_write_start(const frt_graph *graph, const frt_variant *variant,
                           const frt_device_info *device, frt_source *source);

/* C only: `vreal` of so many lanes, `ureal` for the same at any address, and `splat(x)`. */
void frt_write_vector_types(const frt_writer *w, int lanes);

/* Opens the kernel's function with the parameters of emit.h. On CUDA and OpenCL set the source's
   `threads` first. `min_blocks`, if not 0, caps the registers so that so many blocks fit on one
   CUDA multiprocessor. */
void frt_write_signature(const frt_writer *w, int min_blocks);

/* Declares `count` reals of shared memory, aligned to 16 bytes, as the kernel's only such array.
   FRT_UNFIT if the device has less. */
frt_status frt_write_shared(const frt_writer *w, const char *name, size_t count, frt_error *err);

/* Closes the function, adds the entry that C needs, and reports any failed write. */
frt_status frt_write_end(const frt_writer *w, frt_error *err);

frt_snippet frt_operand_name(const frt_writer *w, int operand);
frt_snippet frt_scalar_name(const frt_writer *w, int scalar);
frt_snippet frt_literal(const frt_writer *w, double value); /* reads back exactly */

/* Add to the tables `coefs` and `indices`, and return where the values start: on a multiple of
   16 bytes. Values that are there already are shared. */
int frt_add_coefs(const frt_writer *w, const double *values, size_t count);
int frt_add_indices(const frt_writer *w, const int *values, size_t count);

#endif

/* Matrices in Matrix Market (.mtx) and NumPy (.npy) files. */
#ifndef FRT_ELEMENT_MATRIX_FILE_H
#define FRT_ELEMENT_MATRIX_FILE_H

#include <stdbool.h>
#include <stddef.h>

#include "kernels/element/matrix.h"

enum { FRT_MAX_OPERATOR_SIDE = 4096 };

typedef enum frt_matrix_use {
    FRT_AS_OPERATOR, /* finite entries, and at most FRT_MAX_OPERATOR_SIDE rows and columns */
    FRT_AS_DATA      /* as large as memory allows; NaN and infinities pass */
} frt_matrix_use;

/* True if the name ends in .mtx or .npy. */
bool frt_is_matrix_file(const char *path);

/* The contents decide the format. A one-dimensional array is a column. */
frt_status frt_matrix_read(const char *path, frt_matrix_use use, frt_matrix *out, frt_error *err);

/* The same for a file's bytes, which must be followed by a NUL. `path` is only for messages. */
frt_status frt_matrix_parse(const char *path, const char *bytes, size_t count, frt_matrix_use use,
                            frt_matrix *out, frt_error *err);

/* Atomically: a .npy of that precision if the name ends so, or else Matrix Market's array form
   with all its digits. */
frt_status frt_matrix_write(const char *path, const frt_matrix *matrix, frt_precision precision,
                            frt_error *err);

#endif

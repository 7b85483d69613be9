/* What matrix_file.c shares with the reader and writer of each format. */
#ifndef FRT_ELEMENT_MATRIX_FORMATS_H
#define FRT_ELEMENT_MATRIX_FORMATS_H

#include "kernels/base/text.h"
#include "kernels/element/matrix_file.h"

typedef struct frt_matrix_source {
    const char *path;
    const char *bytes; /* followed by a NUL */
    size_t count;
    frt_matrix_use use;
} frt_matrix_source;

/* Refuses a size that is empty or past the limits for the source's use. */
frt_status frt_matrix_check_size(const frt_matrix_source *source, int64_t rows, int64_t cols,
                                 frt_error *err);

frt_status frt_mtx_parse(const frt_matrix_source *source, frt_matrix *out, frt_error *err);
void frt_mtx_format(const frt_matrix *matrix, frt_text *out);

bool frt_npy_recognise(const frt_matrix_source *source);
frt_status frt_npy_parse(const frt_matrix_source *source, frt_matrix *out, frt_error *err);
void frt_npy_format(const frt_matrix *matrix, frt_precision precision, frt_text *out);

#endif

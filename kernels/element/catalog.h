/* The built-in operators by name, such as hex-p3-m0. */
#ifndef FRT_ELEMENT_CATALOG_H
#define FRT_ELEMENT_CATALOG_H

#include "kernels/element/element.h"

enum { FRT_CATALOG_SIZE = FRT_ELEMENT_SHAPES * FRT_MAX_ORDER * 5 };

typedef struct frt_catalog_entry {
    char name[16]; /* "hex-p3-m0" */
    frt_shape shape;
    int order;
    const char *matrix; /* "m0" */
} frt_catalog_entry;

/* The operators that a name or a shell pattern such as tet-p*-m* stands for, by shape and order.
   A pattern ranges over m0, m3, m6, m132 and m460; m1, m2 and m4 answer only to their full names.
   FRT_EINPUT, with the nearest name, if there are none. */
frt_status frt_catalog_match(const char *pattern, frt_catalog_entry out[FRT_CATALOG_SIZE],
                             int *count, frt_error *err);

/* On the shape's default point sets. */
frt_status frt_catalog_build(const frt_catalog_entry *entry, frt_matrix *out, frt_error *err);

/* One operator: from a .mtx or .npy file, or by its name. */
frt_status frt_operator_load(const char *name_or_path, frt_matrix *out, frt_error *err);

#endif

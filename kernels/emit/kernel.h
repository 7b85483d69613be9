/* Generated source, loaded on a device and ready to launch. */
#ifndef FRT_EMIT_KERNEL_H
#define FRT_EMIT_KERNEL_H

#include "kernels/emit/emit.h"

typedef struct frt_kernel frt_kernel;

/* What a launch works on, in the order of the graph's operands and scalars. */
typedef struct frt_binding {
    void *handles[FRT_MAX_OPERANDS]; /* of buffers */
    int64_t ld[FRT_MAX_OPERANDS];    /* of row-major fields */
    double scalars[FRT_MAX_SCALARS];
    int64_t begin, end;
} frt_binding;

/* Compiles on all of this process's cores, so that loading is quick. Loading reports failures. */
void frt_kernels_compile(frt_device *device, const frt_source *sources, int count);

/* The graph and the device must outlive the kernel; the source need not. */
frt_status frt_kernel_load(frt_device *device, const frt_graph *graph, const frt_source *source,
                           frt_kernel **out, frt_error *err);
frt_status frt_kernel_launch(frt_kernel *kernel, const frt_binding *binding, frt_error *err);
void frt_kernel_free(frt_kernel *kernel); /* accepts NULL */

/* All of `extent`, with the graph's own scalar values and no buffers yet. */
frt_binding frt_binding_start(const frt_graph *graph, const frt_extent *extent);

#endif

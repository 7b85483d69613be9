/* The emitter for any graph, in the column, point, pencil and tile mappings.
   docs/architecture.md describes the method and lists the parameters. */
#ifndef FRT_EMIT_STAGED_STAGED_H
#define FRT_EMIT_STAGED_STAGED_H

#include "kernels/emit/emit.h"

frt_status frt_emit_staged(const frt_graph *graph, const frt_variant *variant,
                           const frt_device_info *device, frt_source *out, frt_error *err);

#endif

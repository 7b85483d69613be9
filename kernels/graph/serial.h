/* A graph as bytes, for a worker process of the same build. */
#ifndef FRT_GRAPH_SERIAL_H
#define FRT_GRAPH_SERIAL_H

#include "kernels/base/text.h"
#include "kernels/graph/graph.h"

void frt_graph_pack(const frt_graph *graph, frt_text *out);
frt_status frt_graph_unpack(const void *bytes, size_t count, frt_graph *out, frt_error *err);

#endif

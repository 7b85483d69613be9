/* The orders in which other programs list an element's nodes: corners, then the inside of each
   edge, of each face, and of the element. */
#ifndef FRT_MESH_NODE_ORDER_H
#define FRT_MESH_NODE_ORDER_H

#include "kernels/element/basis.h"

/* For one shape. Corners go anticlockwise round the base, then round the top. */
typedef struct frt_node_order {
    int nedges, edges[12][2];
    /* The corner at which a face starts, and those towards which its two coordinates run. */
    int faces[FRT_MAX_FACES][3];
    bool nested; /* an inside is listed as a smaller element, or else row by row */
} frt_node_order;

/* The place in the lattice of each node, in that order. */
void frt_node_places(const frt_node_order orders[FRT_SHAPES], frt_shape shape, int order,
                     int places[FRT_MAX_POINTS]);

#endif

/* As the Gmsh manual's "Node ordering" has it: corners, then edges, then the inside of each face
   and of the element, where an inside is a smaller element of the same kind. */
#include "solver/mesh/gmsh_types.h"

#include <inttypes.h>
#include <string.h>

enum { POINT_TYPE = 15 };
static const int PYRAMID_TYPES[] = {7, 14, 19, 118, 119, 120, 121, 125, 126, 127, 128};

typedef struct convention {
    int complete[FRT_MAX_ORDER], edges_only[FRT_MAX_ORDER]; /* type numbers, from order 1 */
    int corners[FRT_MAX_CORNERS];                           /* our number for each of Gmsh's */
    int nedges, edges[12][2];
    int nfaces, faces[FRT_MAX_FACES][4]; /* a triangle ends in -1 */
    int shrink;                          /* how much lower the order of the inside is */
} convention;

// clang-format off
static const convention CONVENTIONS[FRT_SHAPES] = {
    [FRT_HEX] = {
        .complete = {5, 12, 92, 93, 94, 95}, .edges_only = {0, 17, 99, 100, 101, 102},
        .corners = {0, 1, 3, 2, 4, 5, 7, 6},
        .nedges = 12, .edges = {{0, 1}, {0, 3}, {0, 4}, {1, 2}, {1, 5}, {2, 3},
                                {2, 6}, {3, 7}, {4, 5}, {4, 7}, {5, 6}, {6, 7}},
        .nfaces = 6, .faces = {{0, 3, 2, 1}, {0, 1, 5, 4}, {0, 4, 7, 3},
                               {1, 2, 6, 5}, {2, 3, 7, 6}, {4, 5, 6, 7}},
        .shrink = 2,
    },
    [FRT_PRI] = {
        .complete = {6, 13, 90, 91, 106, 107}, .edges_only = {0, 18, 111, 112, 113, 114},
        .corners = {0, 1, 2, 3, 4, 5},
        .nedges = 9, .edges = {{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 4},
                               {2, 5}, {3, 4}, {3, 5}, {4, 5}},
        .nfaces = 5, .faces = {{0, 2, 1, -1}, {3, 4, 5, -1},
                               {0, 1, 4, 3}, {0, 3, 5, 2}, {1, 2, 5, 4}},
    },
    [FRT_QUAD] = {
        .complete = {3, 10, 36, 37, 38, 47}, .edges_only = {0, 16, 39, 40, 41, 57},
        .corners = {0, 1, 3, 2},
        .nedges = 4, .edges = {{0, 1}, {1, 2}, {2, 3}, {3, 0}},
        .shrink = 2,
    },
    [FRT_TET] = {
        .complete = {4, 11, 29, 30, 31, 71}, .edges_only = {0, 0, 137, 32, 33, 79},
        .corners = {0, 1, 2, 3},
        .nedges = 6, .edges = {{0, 1}, {1, 2}, {2, 0}, {3, 0}, {3, 2}, {3, 1}},
        .nfaces = 4, .faces = {{0, 2, 1, -1}, {0, 1, 3, -1}, {0, 3, 2, -1}, {3, 1, 2, -1}},
        .shrink = 4,
    },
    [FRT_TRI] = {
        .complete = {2, 9, 21, 23, 25, 42}, .edges_only = {0, 0, 20, 22, 24, 52},
        .corners = {0, 1, 2},
        .nedges = 3, .edges = {{0, 1}, {1, 2}, {2, 0}},
        .shrink = 3,
    },
    [FRT_LINE] = {
        .complete = {1, 8, 26, 27, 28, 62},
        .corners = {0, 1},
        .nedges = 1, .edges = {{0, 1}},
    },
};
// clang-format on

typedef struct node_list {
    int count;
    int steps[FRT_MAX_POINTS][3];
} node_list;

static const int *corner(frt_shape shape, int gmsh_corner)
{
    return frt_shape_corner(shape, CONVENTIONS[shape].corners[gmsh_corner]);
}

/* Adds the node that is s steps from corner a towards b, and t steps towards c. */
static void add_node(frt_shape shape, int order, const int abc[3], int s, int t, node_list *out)
{
    int *steps = out->steps[out->count++];
    for (int k = 0; k < 3; k++)
        steps[k] = (order - s - t) * corner(shape, abc[0])[k] + s * corner(shape, abc[1])[k] +
                   t * corner(shape, abc[2])[k];
}

static void list_nodes(frt_shape shape, int order, node_list *out);

static void add_face(frt_shape shape, int order, const int *face, node_list *out)
{
    frt_shape face_shape = face[3] < 0 ? FRT_TRI : FRT_QUAD;
    int abc[3] = {face[0], face[1], face[3] < 0 ? face[2] : face[3]};
    node_list inside;
    list_nodes(face_shape, order - CONVENTIONS[face_shape].shrink, &inside);
    for (int i = 0; i < inside.count; i++)
        add_node(shape, order, abc, inside.steps[i][0] + 1, inside.steps[i][1] + 1, out);
}

static void add_prism_inside(int order, node_list *out)
{
    node_list triangle;
    node_list line;
    list_nodes(FRT_TRI, order - 3, &triangle);
    list_nodes(FRT_LINE, order - 2, &line);
    for (int i = 0; i < triangle.count; i++) {
        for (int j = 0; j < line.count; j++) {
            int steps[3] = {triangle.steps[i][0] + 1, triangle.steps[i][1] + 1,
                            line.steps[j][0] + 1};
            memcpy(out->steps[out->count++], steps, sizeof steps);
        }
    }
}

static void add_inside(frt_shape shape, int order, node_list *out)
{
    node_list inside;
    list_nodes(shape, order - CONVENTIONS[shape].shrink, &inside);
    for (int i = 0; i < inside.count; i++, out->count++) {
        for (int k = 0; k < 3; k++)
            out->steps[out->count][k] = inside.steps[i][k] + (k < frt_shape_dimensions(shape));
    }
}

/* Order 0 is one node, and a lower order is none. */
static void list_nodes(frt_shape shape, int order, node_list *out)
{
    const convention *gmsh = &CONVENTIONS[shape];
    *out = (node_list){.count = order == 0};
    if (order < 1)
        return;
    for (int c = 0; c < frt_shape_corners(shape); c++)
        add_node(shape, order, (int[]){c, c, c}, 0, 0, out);
    for (int e = 0; e < gmsh->nedges; e++) {
        for (int step = 1; step < order; step++)
            add_node(shape, order, (int[]){gmsh->edges[e][0], gmsh->edges[e][1], 0}, step, 0, out);
    }
    for (int f = 0; f < gmsh->nfaces; f++)
        add_face(shape, order, gmsh->faces[f], out);
    if (shape == FRT_PRI)
        add_prism_inside(order, out);
    else if (shape != FRT_LINE)
        add_inside(shape, order, out);
}

static void describe(frt_shape shape, int order, bool edges_only, frt_gmsh_type *out)
{
    node_list nodes;
    list_nodes(shape, order, &nodes);
    out->shape = shape;
    out->order = order;
    out->nnodes = nodes.count;
    if (edges_only)
        out->nnodes = frt_shape_corners(shape) + CONVENTIONS[shape].nedges * (order - 1);
    for (int i = 0; i < nodes.count; i++)
        out->places[i] = frt_shape_lattice_index(shape, order, nodes.steps[i]);
}

frt_status frt_gmsh_type_find(int64_t number, frt_gmsh_type *out, frt_error *err)
{
    *out = (frt_gmsh_type){.number = number, .point = number == POINT_TYPE, .nnodes = 1};
    if (out->point)
        return FRT_OK;
    for (int shape = 0; shape < FRT_SHAPES && number > 0; shape++) {
        for (int order = 1; order <= FRT_MAX_ORDER; order++) {
            bool edges_only = number == CONVENTIONS[shape].edges_only[order - 1];
            if (edges_only || number == CONVENTIONS[shape].complete[order - 1]) {
                describe((frt_shape)shape, order, edges_only, out);
                return FRT_OK;
            }
        }
    }
    for (int i = 0; i < FRT_COUNT(PYRAMID_TYPES); i++) {
        if (number == PYRAMID_TYPES[i])
            return frt_fail(err, FRT_EINPUT,
                            "pyramids are not supported; the shapes are quad, tri, hex, tet and "
                            "prism");
    }
    return frt_fail(err, FRT_EINPUT,
                    "Gmsh element type %" PRId64
                    " is not supported; the shapes are quad, tri, hex, "
                    "tet and prism, up to order %d",
                    number, FRT_MAX_ORDER);
}

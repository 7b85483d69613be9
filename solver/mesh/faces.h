/* Faces of a mesh's elements while it is being connected. */
#ifndef FRT_MESH_FACES_H
#define FRT_MESH_FACES_H

#include "solver/mesh/mesh.h"

typedef struct frt_face {
    int32_t element;
    uint8_t shape, face;
} frt_face;

/* A mesh, with where each face's corners are among an element's nodes. */
typedef struct frt_faces {
    frt_mesh *mesh;
    int ncorners[FRT_ELEMENT_SHAPES][FRT_MAX_FACES];
    int corners[FRT_ELEMENT_SHAPES][FRT_MAX_FACES][FRT_MAX_FACE_CORNERS];
} frt_faces;

void frt_faces_start(frt_mesh *mesh, frt_faces *out);

/* The mesh's node at each corner. Returns how many there are. */
int frt_face_nodes(const frt_faces *faces, frt_face face, int32_t nodes[FRT_MAX_FACE_CORNERS]);
void frt_face_centre(const frt_faces *faces, frt_face face, double centre[3]);
frt_neighbour *frt_face_neighbour(const frt_faces *faces, frt_face face);

/* For a message: "the face at (1, 0.5) of quad 12". */
enum { FRT_FACE_TEXT = 128 };
const char *frt_face_text(const frt_faces *faces, frt_face face, char text[FRT_FACE_TEXT]);

/* Makes two faces neighbours, given the corner of `b` on which each corner of `a` lies. False if
   that would twist one of them. */
bool frt_faces_join(const frt_faces *faces, frt_face a, frt_face b, const int *corner_on_b);

/* Whether they have the same nodes. If so, it gives the corner of `b` for each corner of `a`. */
bool frt_faces_share_nodes(const frt_faces *faces, frt_face a, frt_face b, int *corner_on_b);

/* Joins two faces that are known to be neighbours: by their nodes, or else as periodic ones.
   False unless their elements then lie on opposite sides. */
bool frt_faces_join_partners(const frt_faces *faces, frt_face a, frt_face b);

/* With the arguments of frt_faces_join: whether the two elements lie on opposite sides of the face,
   given that both have positive Jacobians. */
bool frt_faces_oppose(frt_face a, frt_face b, const int *corner_on_b);

/* Joins the faces of each pair of boundaries called periodic_ID_l and periodic_ID_r, and takes
   those off the mesh's list. */
frt_status frt_faces_join_periodic(const frt_faces *faces, frt_error *err);

#endif

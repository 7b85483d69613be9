/* Reference elements: their points, faces and flux reconstruction operators. */
#ifndef FRT_ELEMENT_ELEMENT_H
#define FRT_ELEMENT_ELEMENT_H

#include <stdbool.h>

#include "kernels/element/matrix.h"

enum { FRT_MAX_FACES = 6, FRT_MAX_ORDER = 6 };

/* Elements first, in the order of their names, which decides the left side of an interface. */
typedef enum frt_shape { FRT_HEX, FRT_PRI, FRT_QUAD, FRT_TET, FRT_TRI, FRT_LINE } frt_shape;
enum { FRT_ELEMENT_SHAPES = FRT_LINE, FRT_SHAPES };

const char *frt_shape_name(frt_shape shape);
bool frt_shape_from_name(const char *name, frt_shape *shape);
int frt_shape_dimensions(frt_shape shape);
int frt_shape_faces(frt_shape shape);
frt_shape frt_shape_of_face(frt_shape shape, int face);

/* Point sets by name, indexed by shape. NULL is the shape's default. */
typedef struct frt_point_sets {
    const char *solution[FRT_SHAPES];
    const char *flux[FRT_SHAPES]; /* by the shape of the face */
} frt_point_sets;

typedef struct frt_element_face {
    frt_shape shape;
    int first, points; /* its flux points, among the element's */
    double normal[3];  /* in the reference element; not normalised */
    /* When two faces meet in orientation o, point i of this one lies on point
       permutations[o * points + i] of the other. Orientation 0 is the identity. */
    int orientations;
    int *permutations;
} frt_element_face;

/* Starts as {0}. */
typedef struct frt_element {
    frt_shape shape;
    int ndims, order;
    int nupts, nfpts, nfaces;
    double *upts, *fpts;  /* reference coordinates, ndims to a point */
    double *weights;      /* of the solution points */
    double *face_weights; /* of the flux points, each face's summing to its reference measure */
    frt_element_face faces[FRT_MAX_FACES];
} frt_element;

/* `sets` may be NULL. */
frt_status frt_element_create(frt_shape shape, int order, const frt_point_sets *sets,
                              frt_element *out, frt_error *err);
void frt_element_free(frt_element *element);

/* "m0", "m1", "m2", "m3", "m4", "m6", "m132" or "m460". */
frt_status frt_element_operator(const frt_element *element, const char *name, frt_matrix *out,
                                frt_error *err);

/* From the solution points to `count` other reference points. */
frt_status frt_element_interpolation(const frt_element *element, const double *points, int count,
                                     frt_matrix *out, frt_error *err);

#endif

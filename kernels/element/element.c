#include "kernels/element/element.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/base/memory.h"
#include "kernels/element/basis.h"

/* The face's point nearest to `at`. Every set is symmetric, so one lies on it. */
static int nearest_point(const frt_element_face *face, const long double *at)
{
    int nearest = 0;
    long double least = INFINITY;
    for (int i = 0; i < face->points; i++) {
        long double point[3];
        frt_basis_point(face->basis, i, point);
        long double distance = 0;
        for (int k = 0; k < frt_shape_dimensions(face->shape); k++)
            distance += fabsl(point[k] - at[k]);
        if (distance < least) {
            least = distance;
            nearest = i;
        }
    }
    return nearest;
}

static frt_status find_permutations(frt_element_face *face, frt_error *err)
{
    face->orientations = frt_face_orientations(face->shape);
    FRT_TRY(FRT_ALLOC(face->permutations, face->orientations * face->points, err));
    for (int o = 0; o < face->orientations; o++) {
        for (int i = 0; i < face->points; i++) {
            long double point[3];
            long double moved[3];
            frt_basis_point(face->basis, i, point);
            frt_face_reorient(face->shape, o, point, moved);
            face->permutations[o * face->points + i] = nearest_point(face, moved);
        }
    }
    return FRT_OK;
}

static frt_status add_face(frt_element *element, int index, const frt_point_sets *sets,
                           frt_error *err)
{
    frt_element_face *face = &element->faces[index];
    face->shape = frt_shape_of_face(element->shape, index);
    face->first = element->nfpts;
    face->points = frt_shape_points(face->shape, element->order);
    element->nfpts += face->points;
    for (int k = 0; k < 3; k++)
        face->normal[k] = frt_face_normal(element->shape, index)[k];
    frt_status st =
        frt_basis_create(face->shape, element->order, sets->flux[face->shape], &face->basis, err);
    if (st == FRT_EINPUT)
        frt_error_prefix(err, "flux points of %s faces", frt_shape_name(face->shape));
    return st == FRT_OK ? find_permutations(face, err) : st;
}

static void store_point(const long double *at, int ndims, int index, double *points)
{
    for (int k = 0; k < ndims; k++)
        points[index * ndims + k] = (double)at[k];
}

static frt_status list_points(frt_element *element, frt_error *err)
{
    FRT_TRY(FRT_ALLOC(element->upts, element->nupts * element->ndims, err));
    FRT_TRY(FRT_ALLOC(element->fpts, element->nfpts * element->ndims, err));
    FRT_TRY(FRT_ALLOC(element->weights, element->nupts, err));
    FRT_TRY(FRT_ALLOC(element->face_weights, element->nfpts, err));
    long double at[3];
    for (int i = 0; i < element->nupts; i++) {
        element->weights[i] = (double)frt_basis_point(element->basis, i, at);
        store_point(at, element->ndims, i, element->upts);
    }
    for (int f = 0; f < element->nfaces; f++) {
        const frt_element_face *face = &element->faces[f];
        for (int i = 0; i < face->points; i++) {
            long double on_face[3];
            long double weight = frt_basis_point(face->basis, i, on_face);
            element->face_weights[face->first + i] = (double)weight;
            frt_face_point(element->shape, f, on_face, at);
            store_point(at, element->ndims, face->first + i, element->fpts);
        }
    }
    return FRT_OK;
}

frt_status frt_element_create(frt_shape shape, int order, const frt_point_sets *sets,
                              frt_element *out, frt_error *err)
{
    static const frt_point_sets defaults = {0};
    *out = (frt_element){0};
    if (shape == FRT_LINE)
        return frt_fail(err, FRT_EINPUT, "a line is a face, not an element");
    if (order < 1 || order > FRT_MAX_ORDER)
        return frt_fail(err, FRT_EINPUT, "order %d is not supported; orders run from 1 to %d",
                        order, FRT_MAX_ORDER);
    if (!sets)
        sets = &defaults;

    *out = (frt_element){.shape = shape,
                         .ndims = frt_shape_dimensions(shape),
                         .order = order,
                         .nupts = frt_shape_points(shape, order),
                         .nfaces = frt_shape_faces(shape)};
    frt_status st = frt_basis_create(shape, order, sets->solution[shape], &out->basis, err);
    if (st == FRT_EINPUT)
        frt_error_prefix(err, "solution points of %s elements", frt_shape_name(shape));
    for (int f = 0; f < out->nfaces && st == FRT_OK; f++)
        st = add_face(out, f, sets, err);
    if (st == FRT_OK)
        st = list_points(out, err);
    if (st != FRT_OK)
        frt_element_free(out);
    return st;
}

void frt_element_free(frt_element *element)
{
    for (int f = 0; f < element->nfaces; f++) {
        free(element->faces[f].permutations);
        frt_basis_free(element->faces[f].basis);
    }
    frt_basis_free(element->basis);
    free(element->upts);
    free(element->fpts);
    free(element->weights);
    free(element->face_weights);
    *element = (frt_element){0};
}

frt_status frt_element_interpolation(const frt_element *element, const double *points, int count,
                                     frt_matrix *out, frt_error *err)
{
    return frt_basis_matrix(element->basis, points, count, FRT_VALUE, out, err);
}

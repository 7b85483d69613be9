#include "kernels/element/element.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/memory.h"
#include "kernels/element/basis.h"

long double frt_face_flux_point(const frt_element_face *face, int index, long double at[3])
{
    if (face->basis)
        return frt_basis_point(face->basis, index, at);
    memcpy(at, face->rule.at[index], sizeof *face->rule.at);
    return face->rule.weights[index];
}

/* The face's point nearest to `at`. Every set is symmetric, so one lies on it. */
static int nearest_point(const frt_element_face *face, const long double *at)
{
    int nearest = 0;
    long double least = INFINITY;
    for (int i = 0; i < face->points; i++) {
        long double point[3];
        frt_face_flux_point(face, i, point);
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
            frt_face_flux_point(face, i, point);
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
    for (int k = 0; k < 3; k++)
        face->normal[k] = frt_face_normal(element->shape, index)[k];
    const frt_rule_request *rule = &sets->face_rules[face->shape];
    const char *set = sets->flux[face->shape];
    frt_status st = rule->family
                        ? frt_rule_pick(face->shape, rule, &face->rule, err)
                        : frt_basis_create(face->shape, element->order, set, &face->basis, err);
    face->points = rule->family ? face->rule.count : frt_shape_points(face->shape, element->order);
    element->nfpts += face->points;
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
            long double weight = frt_face_flux_point(face, i, on_face);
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
    int highest = shape == FRT_TET || shape == FRT_PYR ? FRT_MAX_ORDER : FRT_MAX_SOLUTION_ORDER;
    if (order < FRT_MIN_ORDER || order > highest)
        return frt_fail(err, FRT_EINPUT,
                        "order %d is not supported; on a %s they run from %d to %d", order,
                        frt_shape_name(shape), FRT_MIN_ORDER, highest);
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
        frt_rule_free(&element->faces[f].rule);
    }
    frt_basis_free(element->basis);
    free(element->upts);
    free(element->fpts);
    free(element->weights);
    free(element->face_weights);
    *element = (frt_element){0};
}

const char *frt_point_set_name(frt_shape shape, const char *set)
{
    static const char *const simplices[FRT_SHAPES] = {[FRT_PRI] = "williams-shunn~gauss-legendre",
                                                      [FRT_TET] = "shunn-ham",
                                                      [FRT_TRI] = "williams-shunn"};
    const char *usual = simplices[shape] ? simplices[shape] : "gauss-legendre";
    return set ? set : usual;
}

frt_status frt_element_listed_order(const frt_element *element, const char *set, int *places,
                                    frt_error *err)
{
    if (element->shape == FRT_PYR) {
        /* Layers ascend, but a set that has the apex starts with it. */
        bool has_apex = set && strcmp(set, "gauss-legendre-lobatto") == 0;
        for (int i = 0; i < element->nupts; i++)
            places[i] = (i + element->nupts - has_apex) % element->nupts;
        return FRT_OK;
    }
    frt_rule_request request = {frt_point_set_name(element->shape, set), FRT_NO_WEIGHTS,
                                element->nupts};
    frt_rule listed;
    frt_status st = frt_rule_pick(element->shape, &request, &listed, err);
    for (int i = 0; st == FRT_OK && i < listed.count; i++) {
        long double values[FRT_MAX_POINTS];
        frt_basis_evaluate(element->basis, listed.at[i], FRT_VALUE, values);
        for (places[i] = 0; places[i] + 1 < listed.count && values[places[i]] < 0.5;)
            places[i]++;
    }
    frt_rule_free(&listed);
    return st;
}

frt_status frt_element_interpolation(const frt_element *element, const double *points, int count,
                                     frt_matrix *out, frt_error *err)
{
    return frt_basis_matrix(element->basis, points, count, FRT_VALUE, out, err);
}

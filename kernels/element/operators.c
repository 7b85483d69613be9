/* The flux reconstruction operators, named as by Witherden, Farrington and Vincent, Comput. Phys.
   Commun. 185 (2014). A stacked vector field is direction-major. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/memory.h"
#include "kernels/element/basis.h"
#include "kernels/element/element.h"

/* Entries of M0 and M3 below this are the round-off of a long double. Dropping them at once keeps
   the products sparse. */
static const long double NEGLIGIBLE = 1e-15L;

/* Both have a row of nupts values for each flux point: M0, and M3 transposed. */
typedef struct face_operators {
    long double *trace, *lift;
} face_operators;

static void drop_round_off(long double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (fabsl(values[i]) < NEGLIGIBLE)
            values[i] = 0;
    }
}

/* A solution polynomial is of the face's own degree there, so the face integrals of M3 are M0
   transposed times the face's mass matrix. A rule's weights take the place of that. */
static void add_face(const frt_element *element, int index, const face_operators *out)
{
    const frt_element_face *face = &element->faces[index];
    size_t n = (size_t)element->nupts;
    for (int g = 0; g < face->points; g++) {
        long double on_face[3];
        long double at[3];
        long double weight = frt_face_flux_point(face, g, on_face);
        frt_face_point(element->shape, index, on_face, at);
        frt_basis_evaluate(element->basis, at, FRT_VALUE, &out->trace[(face->first + g) * n]);

        long double dual[FRT_MAX_POINTS];
        long double mass[FRT_MAX_POINTS] = {0};
        frt_basis_evaluate_dual(element->basis, at, dual);
        mass[g] = weight;
        if (face->basis)
            frt_basis_mass_row(face->basis, g, mass);
        drop_round_off(mass, (size_t)face->points);
        for (int f = 0; f < face->points; f++) {
            long double *row = &out->lift[(face->first + f) * n];
            for (size_t i = 0; mass[f] != 0 && i < n; i++)
                row[i] += dual[i] * mass[f];
        }
    }
}

/* PyFR integrates over every triangle with one rule, of degree 12. That is the exact integral
   above unless the order passes 6, or the element's polynomials have a higher degree there than the
   face's, as a pyramid's do. At order 8 the rule has fewer points than the face, which makes the
   scheme unstable, so there the exact integral stays. */
static bool needs_rule(const frt_element *element, const frt_element_face *face)
{
    return face->shape == FRT_TRI && (element->shape == FRT_PYR || element->order == 7);
}

/* Each flux point's share in the face's polynomial at a point. Values on a rule are projected. */
static void find_shares(const frt_element_face *face, const frt_basis *polynomials, int count,
                        const long double *at, long double *shares)
{
    long double values[FRT_MAX_POINTS];
    frt_basis_evaluate(polynomials, at, FRT_VALUE, face->basis ? shares : values);
    for (int f = 0; !face->basis && f < face->points; f++) {
        long double dual[FRT_MAX_POINTS];
        frt_basis_evaluate_dual(polynomials, face->rule.at[f], dual);
        shares[f] = 0;
        for (int j = 0; j < count; j++)
            shares[f] += face->rule.weights[f] * dual[j] * values[j];
    }
}

static frt_status integrate_lift(const frt_element *element, int index, long double *lift,
                                 frt_error *err)
{
    const frt_element_face *face = &element->faces[index];
    size_t n = (size_t)element->nupts;
    frt_rule rule;
    frt_basis *own = NULL;
    FRT_TRY(frt_rule_pick(FRT_TRI, &(frt_rule_request){"williams-shunn", .count = 36}, &rule, err));
    frt_status st =
        face->basis ? FRT_OK : frt_basis_create(FRT_TRI, element->order, NULL, &own, err);
    memset(&lift[face->first * n], 0, face->points * n * sizeof *lift);
    for (int q = 0; st == FRT_OK && q < rule.count; q++) {
        long double at[3], dual[FRT_MAX_POINTS], shares[FRT_MAX_POINTS];
        frt_face_point(element->shape, index, rule.at[q], at);
        frt_basis_evaluate_dual(element->basis, at, dual);
        find_shares(face, own ? own : face->basis, frt_shape_points(FRT_TRI, element->order),
                    rule.at[q], shares);
        for (int f = 0; f < face->points; f++)
            for (size_t i = 0; i < n; i++)
                lift[(face->first + f) * n + i] += rule.weights[q] * shares[f] * dual[i];
    }
    frt_basis_free(own);
    frt_rule_free(&rule);
    return st;
}

static double normal_at(const frt_element *element, int flux_point, int direction)
{
    const frt_element_face *face = element->faces;
    while (flux_point >= face->first + face->points)
        face++;
    return face->normal[direction];
}

/* What one direction's block of an operator holds. */
typedef enum block_kind { TRACE, LIFT, DERIVATIVE, WEAK_DERIVATIVE } block_kind;
typedef enum stacking { SINGLE, SIDE_BY_SIDE, ONE_UNDER_ANOTHER } stacking;

typedef struct recipe {
    const char *name;
    block_kind kind;
    stacking stack;
} recipe;

static const recipe RECIPES[] = {
    {"m0", TRACE, SINGLE},
    {"m1", DERIVATIVE, SIDE_BY_SIDE},
    {"m2", TRACE, SIDE_BY_SIDE},
    {"m3", LIFT, SINGLE},
    {"m4", DERIVATIVE, ONE_UNDER_ANOTHER},
    {"m6", LIFT, ONE_UNDER_ANOTHER},
    {"m132", WEAK_DERIVATIVE, SIDE_BY_SIDE},
    {"m460", WEAK_DERIVATIVE, ONE_UNDER_ANOTHER},
};

/* Takes M3 diag(normal) M0 from a row of the derivative. */
static void subtract_face_terms(const frt_element *element, const face_operators *faces,
                                int direction, int row, long double *out)
{
    size_t n = (size_t)element->nupts;
    for (int f = 0; f < element->nfpts; f++) {
        long double scale = normal_at(element, f, direction) * faces->lift[f * n + row];
        for (size_t j = 0; scale != 0 && j < n; j++)
            out[j] -= scale * faces->trace[f * n + j];
    }
}

static void block_row(const frt_element *element, const face_operators *faces, const recipe *how,
                      int direction, int row, long double *out)
{
    size_t n = (size_t)element->nupts;
    if (how->kind == TRACE) {
        double scale = how->stack == SINGLE ? 1 : normal_at(element, row, direction);
        for (size_t j = 0; j < n; j++)
            out[j] = scale * faces->trace[row * n + j];
    } else if (how->kind == LIFT) {
        for (int f = 0; f < element->nfpts; f++) {
            double scale = how->stack == SINGLE ? 1 : normal_at(element, f, direction);
            out[f] = scale * faces->lift[f * n + row];
        }
    } else {
        long double at[3];
        frt_basis_point(element->basis, row, at);
        frt_basis_evaluate(element->basis, at, direction, out);
        if (how->kind == WEAK_DERIVATIVE)
            subtract_face_terms(element, faces, direction, row, out);
    }
}

static frt_status assemble(const frt_element *element, const face_operators *faces,
                           const recipe *how, frt_matrix *out, frt_error *err)
{
    int rows = how->kind == TRACE ? element->nfpts : element->nupts;
    int cols = how->kind == LIFT ? element->nfpts : element->nupts;
    int blocks = how->stack == SINGLE ? 1 : element->ndims;
    int row_step = how->stack == ONE_UNDER_ANOTHER ? rows : 0;
    int col_step = how->stack == SIDE_BY_SIDE ? cols : 0;
    FRT_TRY(frt_matrix_create(rows + (blocks - 1) * row_step, cols + (blocks - 1) * col_step, out,
                              err));
    for (int k = 0; k < blocks; k++) {
        for (int i = 0; i < rows; i++) {
            long double row[FRT_MAX_FLUX_POINTS] = {0};
            block_row(element, faces, how, k, i, row);
            drop_round_off(row, (size_t)cols);
            for (int j = 0; j < cols; j++)
                *frt_matrix_at(out, k * row_step + i, k * col_step + j) = (double)row[j];
        }
    }
    return frt_matrix_clean(out, err);
}

frt_status frt_element_operator(const frt_element *element, const char *name, frt_matrix *out,
                                frt_error *err)
{
    const recipe *how = NULL;
    *out = (frt_matrix){0};
    for (int i = 0; i < FRT_COUNT(RECIPES); i++) {
        if (strcmp(name, RECIPES[i].name) == 0)
            how = &RECIPES[i];
    }
    if (!how)
        return frt_fail(err, FRT_EINPUT,
                        "unknown operator '%s'; there are m0, m1, m2, m3, m4, m6, m132 and m460",
                        name);

    size_t size = (size_t)element->nfpts * (size_t)element->nupts;
    long double *storage = NULL;
    FRT_TRY(FRT_ALLOC(storage, 2 * size, err));
    face_operators faces = {.trace = storage, .lift = storage + size};
    frt_status st = FRT_OK;
    for (int f = 0; f < element->nfaces && st == FRT_OK; f++) {
        add_face(element, f, &faces);
        if (needs_rule(element, &element->faces[f]))
            st = integrate_lift(element, f, faces.lift, err);
    }
    drop_round_off(storage, 2 * size);
    if (st == FRT_OK)
        st = assemble(element, &faces, how, out, err);
    free(storage);
    if (st != FRT_OK)
        frt_matrix_free(out);
    return st;
}

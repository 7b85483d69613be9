/* Point sets and operators, against what they must do to polynomials. */
#include <stdlib.h>
#include <unistd.h>

#include "kernels/base/random.h"
#include "kernels/base/text.h"
#include "kernels/element/basis.h"
#include "kernels/element/catalog.h"
#include "kernels/element/matrix_file.h"
#include "tests/support/meshes.h"

static const char LOBATTO[] = "gauss-legendre-lobatto";
static const frt_point_sets LOBATTO_SETS = {
    .solution = {[FRT_HEX] = LOBATTO,
                 [FRT_QUAD] = LOBATTO,
                 [FRT_PRI] = "williams-shunn~gauss-legendre-lobatto"},
    .flux = {[FRT_LINE] = LOBATTO, [FRT_QUAD] = LOBATTO}};

static void for_every_element(void (*check)(const frt_element *))
{
    for (frt_shape shape = 0; shape < FRT_LINE; shape++) {
        for (int variant = 0; variant < FRT_MAX_ORDER + 4; variant++) {
            frt_element element;
            const frt_point_sets *sets = variant < FRT_MAX_ORDER ? NULL : &LOBATTO_SETS;
            assert_succeeds(
                frt_element_create(shape, variant % FRT_MAX_ORDER + 1, sets, &element, &err));
            check(&element);
            frt_element_free(&element);
        }
    }
}

static frt_matrix build(const frt_element *element, const char *name)
{
    frt_matrix matrix;
    assert_succeeds(frt_element_operator(element, name, &matrix, &err));
    return matrix;
}

static void multiply_add(const frt_element *element, const char *name, const double *x, double *y)
{
    frt_matrix matrix = build(element, name);
    for (int i = 0; i < matrix.rows; i++) {
        for (int j = 0; j < matrix.cols; j++)
            y[i] += *frt_matrix_at(&matrix, i, j) * x[j];
    }
    frt_matrix_free(&matrix);
}

/* A seeded polynomial with every monomial of the element's space, or its derivative. */
static double polynomial(const frt_element *element, int seed, const double *at, int direction)
{
    int powers[FRT_MAX_POINTS][3];
    frt_random random = {(uint64_t)seed};
    double sum = 0;
    frt_shape space = element->shape == FRT_PYR ? FRT_TET : element->shape; /* those it has */
    for (int m = frt_shape_lattice(space, element->order, powers) - 1; m >= 0; m--) {
        double term = frt_random_between(&random, -1, 1) / element->nupts;
        for (int k = 0; k < element->ndims; k++) {
            term *= k == direction ? powers[m][k] : 1;
            for (int n = k == direction; n < powers[m][k]; n++)
                term *= at[k];
        }
        sum += term;
    }
    return sum;
}

static void sample(const frt_element *element, int seed, const double *points, int count,
                   int direction, double *out)
{
    for (int i = 0; i < count; i++)
        out[i] = polynomial(element, seed, &points[i * element->ndims], direction);
}

static void check_gradient(const frt_element *element)
{
    double u[FRT_MAX_POINTS], on_faces[FRT_MAX_POINTS], exact[FRT_MAX_POINTS];
    double traced[FRT_MAX_POINTS] = {0};
    double plain[3 * FRT_MAX_POINTS] = {0}, corrected[3 * FRT_MAX_POINTS] = {0};
    sample(element, 1, element->upts, element->nupts, FRT_VALUE, u);
    sample(element, 1, element->fpts, element->nfpts, FRT_VALUE, on_faces);
    multiply_add(element, "m0", u, traced);
    multiply_add(element, "m4", u, plain);
    multiply_add(element, "m460", u, corrected);
    multiply_add(element, "m6", on_faces, corrected);
    for (int f = 0; f < element->nfpts; f++)
        assert_within(traced[f], on_faces[f], 1e-13);
    for (int k = 0; k < element->ndims; k++) {
        sample(element, 1, element->upts, element->nupts, k, exact);
        for (int i = 0; i < element->nupts; i++) {
            assert_within(plain[k * element->nupts + i], exact[i], 1e-12);
            assert_within(corrected[k * element->nupts + i], exact[i], 1e-12);
        }
    }
}

static void check_divergence(const frt_element *element)
{
    double flux[3 * FRT_MAX_POINTS], normal_flux[FRT_MAX_POINTS] = {0};
    double plain[FRT_MAX_POINTS] = {0}, corrected[FRT_MAX_POINTS] = {0};
    for (int k = 0; k < element->ndims; k++)
        sample(element, k, element->upts, element->nupts, FRT_VALUE, &flux[k * element->nupts]);
    multiply_add(element, "m2", flux, normal_flux);
    multiply_add(element, "m1", flux, plain);
    multiply_add(element, "m132", flux, corrected);
    multiply_add(element, "m3", normal_flux, corrected);
    for (int i = 0; i < element->nupts; i++) {
        double exact = 0;
        for (int k = 0; k < element->ndims; k++)
            exact += polynomial(element, k, &element->upts[i * element->ndims], k);
        assert_within(plain[i], exact, 1e-12);
        assert_within(corrected[i], exact, 1e-12);
    }
}

static void operators_are_exact_on_polynomials(void **state)
{
    (void)state;
    for_every_element(check_gradient);
    for_every_element(check_divergence);
}

/* The correction is DG's: for any v, the integral of v (M3 f) is that of v f over the faces. A
   finer element supplies the quadrature. */
static void check_correction(const frt_element *element)
{
    if (element->order > 3 || (element->shape == FRT_PYR && element->order > 1))
        return;
    frt_element fine;
    frt_matrix to_fine;
    double f[FRT_MAX_POINTS], lifted[FRT_MAX_POINTS] = {0};
    assert_succeeds(frt_element_create(element->shape, 5, NULL, &fine, &err));
    assert_succeeds(frt_element_interpolation(element, fine.upts, fine.nupts, &to_fine, &err));
    sample(element, 1, element->fpts, element->nfpts, FRT_VALUE, f);
    multiply_add(element, "m3", f, lifted);
    double inside = 0, on_faces = 0;
    for (int i = 0; i < fine.nupts; i++) {
        double v = fine.weights[i] * polynomial(element, 2, &fine.upts[i * fine.ndims], FRT_VALUE);
        for (int j = 0; j < element->nupts; j++)
            inside += v * *frt_matrix_at(&to_fine, i, j) * lifted[j];
    }
    for (int i = 0; i < fine.nfpts; i++) {
        const double *at = &fine.fpts[i * fine.ndims];
        on_faces += fine.face_weights[i] * polynomial(element, 1, at, FRT_VALUE) *
                    polynomial(element, 2, at, FRT_VALUE);
    }
    assert_within(inside, on_faces, 1e-13);
    frt_matrix_free(&to_fine);
    frt_element_free(&fine);
}

static void the_correction_is_integrated_exactly(void **state)
{
    (void)state;
    for_every_element(check_correction);
}

/* Over products of powers of the barycentric coordinates, whose integrals are factorials. */
static double worst_quadrature_error(const frt_element *element, int degree)
{
    int powers[FRT_MAX_POINTS][3];
    double worst = 0;
    for (int m = frt_shape_lattice(element->shape, degree, powers) - 1; m >= 0; m--) {
        const int *p = powers[m];
        double exact = pow(2, element->ndims) * tgamma(p[0] + 1) * tgamma(p[1] + 1) *
                       tgamma(p[2] + 1) / tgamma(p[0] + p[1] + p[2] + element->ndims + 1);
        for (int i = 0; i < element->nupts; i++) {
            double term = element->weights[i];
            for (int k = 0; k < element->ndims; k++)
                term *= pow((element->upts[i * element->ndims + k] + 1) / 2, p[k]);
            exact -= term;
        }
        worst = fmax(worst, fabs(exact));
    }
    return worst;
}

static void simplex_rules_have_their_published_degrees(void **state)
{
    (void)state;
    static const int degrees[2][FRT_MAX_ORDER] = {{2, 4, 5, 7, 8, 10}, {2, 3, 5, 6, 8, 9}};
    for (int tet = 0; tet < 2; tet++) {
        for (int order = 1; order <= FRT_MAX_ORDER; order++) {
            frt_element element;
            assert_succeeds(frt_element_create(frt_simplex(2 + tet), order, NULL, &element, &err));
            assert_within(worst_quadrature_error(&element, degrees[tet][order - 1]), 0, 1e-13);
            assert_true(worst_quadrature_error(&element, degrees[tet][order - 1] + 1) > 1e-11);
            frt_element_free(&element);
        }
    }
}

static void line_rules_have_their_degrees(void **state)
{
    (void)state;
    for (int lobatto = 0; lobatto < 2; lobatto++) {
        for (int order = 1; order <= FRT_MAX_ORDER; order++) {
            frt_element quad;
            assert_succeeds(
                frt_element_create(FRT_QUAD, order, lobatto ? &LOBATTO_SETS : NULL, &quad, &err));
            for (int power = 0; power <= 2 * order + (lobatto ? -1 : 1); power++) {
                double sum = 0;
                for (int i = 0; i < quad.nupts; i++)
                    sum += quad.weights[i] * pow(quad.upts[2 * i], power);
                assert_within(sum, power % 2 ? 0 : 4.0 / (power + 1), 1e-14);
            }
            frt_element_free(&quad);
        }
    }
}

/* Along the last coordinate, every line of a quad, hex or prism has the same bits. */
static void check_lines(const frt_element *element)
{
    if (element->shape == FRT_TRI || element->shape == FRT_TET || element->shape == FRT_PYR)
        return;
    frt_matrix m460 = build(element, "m460");
    int stride = element->nupts / (element->order + 1);
    int first = (element->ndims - 1) * element->nupts;
    for (int i = 0; i < element->nupts; i++) {
        for (int j = 0; j < element->nupts; j++) {
            double in_first_line = *frt_matrix_at(&m460, first + i - i % stride, j - j % stride);
            double expected = i % stride == j % stride ? in_first_line : 0;
            assert_true(*frt_matrix_at(&m460, first + i, j) == expected);
        }
    }
    frt_matrix_free(&m460);
}

static void tensor_structure_is_exact(void **state)
{
    (void)state;
    for_every_element(check_lines);
}

/* The sum of the singular values squared, and to the fourth power: neither depends on the order of
   rows and columns. */
static void invariants(const frt_matrix *a, double out[2])
{
    frt_matrix transposed, gram;
    assert_succeeds(frt_matrix_create(a->cols, a->rows, &transposed, &err));
    for (int i = 0; i < a->rows * a->cols; i++)
        *frt_matrix_at(&transposed, i % a->cols, i / a->cols) = a->values[i];
    assert_succeeds(frt_matrix_multiply(&transposed, a, &gram, &err));
    out[0] = out[1] = 0;
    for (int i = 0; i < gram.rows * gram.cols; i++) {
        out[0] += i % (gram.cols + 1) == 0 ? gram.values[i] : 0;
        out[1] += gram.values[i] * gram.values[i];
    }
    frt_matrix_free(&transposed);
    frt_matrix_free(&gram);
}

static void operators_match_pyfrs(void **state)
{
    (void)state;
    if (access("../shared/operators", R_OK) != 0) {
        print_message("needs the reference data in ../shared\n");
        skip();
    }
    frt_catalog_entry entries[FRT_CATALOG_SIZE];
    int count = 0;
    assert_succeeds(frt_catalog_match("*", entries, &count, &err));
    assert_int_equal(count, 150);
    for (int i = 0; i < count; i++) {
        char path[64];
        frt_matrix ours, theirs;
        double our_sums[2], their_sums[2];
        frt_format(path, sizeof path, "../shared/operators/%s.mtx", entries[i].name);
        assert_succeeds(frt_operator_load(entries[i].name, &ours, &err));
        assert_succeeds(frt_operator_load(path, &theirs, &err));
        assert_true(ours.rows == theirs.rows && ours.cols == theirs.cols);
        assert_int_equal(frt_matrix_nonzeros(&ours), frt_matrix_nonzeros(&theirs));
        invariants(&ours, our_sums);
        invariants(&theirs, their_sums);
        assert_within(our_sums[0] / their_sums[0], 1, 1e-10);
        assert_within(our_sums[1] / their_sums[1], 1, 1e-10);
        frt_matrix_free(&ours);
        frt_matrix_free(&theirs);
    }
}

/* The sums of the squares of M3's entries are PyFR 3.1's, with its usual rules for `surf-flux`. */
static void triangles_are_lifted_by_pyfrs_rule(void **state)
{
    (void)state;
    static const struct {
        frt_shape shape;
        int order;
        bool has_rules;
        double squares;
    } cases[] = {{FRT_PYR, 2, true, 143.40279646836805},
                 {FRT_PRI, 7, false, 56068.67133473518},
                 {FRT_PRI, 7, true, 40330.87745282582}};
    for (int i = 0; i < FRT_COUNT(cases); i++) {
        int order = cases[i].order;
        frt_point_sets rules = {.face_rules = {[FRT_TRI] = {"witherden-vincent", 2 * order + 2},
                                               [FRT_QUAD] = {"gauss-legendre", 2 * order + 3}}};
        frt_element element;
        assert_succeeds(frt_element_create(cases[i].shape, order,
                                           cases[i].has_rules ? &rules : NULL, &element, &err));
        frt_matrix m3 = build(&element, "m3");
        double squares = 0;
        for (int j = 0; j < m3.rows * m3.cols; j++)
            squares += m3.values[j] * m3.values[j];
        assert_within(squares / cases[i].squares, 1, 1e-10);
        frt_matrix_free(&m3);
        frt_element_free(&element);
    }
}

/* With exact integrals, a point of a triangle corrects only its own line of the prism. With PyFR's
   rule the scheme would be unstable. */
static void prisms_of_order_8_are_lifted_exactly(void **state)
{
    (void)state;
    frt_element prism;
    assert_succeeds(frt_element_create(FRT_PRI, 8, NULL, &prism, &err));
    frt_matrix m3 = build(&prism, "m3");
    int points = prism.faces[0].points;
    for (int i = 0; i < prism.nupts; i++)
        for (int f = 0; f < points; f++)
            assert_true((*frt_matrix_at(&m3, i, f) != 0) == (i % points == f));
    frt_matrix_free(&m3);
    frt_element_free(&prism);
}

static void names_and_patterns_select_operators(void **state)
{
    (void)state;
    frt_catalog_entry entries[FRT_CATALOG_SIZE];
    frt_matrix matrix;
    int count = 0;
    assert_succeeds(frt_catalog_match("tet-p*-m*", entries, &count, &err));
    assert_int_equal(count, 30);
    assert_succeeds(frt_catalog_match("hex-p[23]-m0", entries, &count, &err));
    assert_int_equal(count, 2);
    assert_string_equal(entries[1].name, "hex-p3-m0");
    assert_succeeds(frt_catalog_match("tri-p2-m4", entries, &count, &err));
    assert_int_equal(count, 1);
    assert_refused(frt_catalog_match("hx-p3-m132", entries, &count, &err), "mean hex-p3-m132?");
    assert_refused(frt_operator_load("hex-p*-m0", &matrix, &err), "stands for 6 operators");
}

static void bad_requests_are_named(void **state)
{
    (void)state;
    frt_element element;
    frt_point_sets misspelt = {.flux[FRT_QUAD] = "gauss-legendr"};
    frt_point_sets unbuilt = {.solution[FRT_TET] = "witherden"};
    assert_refused(frt_element_create(FRT_TET, 7, NULL, &element, &err), "order 7");
    assert_refused(frt_element_create(FRT_HEX, 2, &misspelt, &element, &err),
                   "flux points of quad faces: unknown point set 'gauss-legendr'; did you mean");
    assert_refused(frt_element_create(FRT_TET, 2, &unbuilt, &element, &err), "use 'shunn-ham'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_are_exact_on_polynomials),
        cmocka_unit_test(the_correction_is_integrated_exactly),
        cmocka_unit_test(simplex_rules_have_their_published_degrees),
        cmocka_unit_test(line_rules_have_their_degrees),
        cmocka_unit_test(tensor_structure_is_exact),
        cmocka_unit_test(operators_match_pyfrs),
        cmocka_unit_test(triangles_are_lifted_by_pyfrs_rule),
        cmocka_unit_test(prisms_of_order_8_are_lifted_exactly),
        cmocka_unit_test(names_and_patterns_select_operators),
        cmocka_unit_test(bad_requests_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

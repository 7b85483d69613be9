/* Every kind of bad setting in a case, and those that cannot matter. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "tests/support/ini_case.h"

#define FILTER "[soln-filter]\nnsteps = 1\ncutoff = 0\n"

static void test_bad_input_names_its_place_and_cause(void **state)
{
    (void)state;
    const char *const examples[][3] = {
        {"hllc", "hllcc",
         "case.ini:14: [solver-interfaces] riemann-solver: unknown value 'hllcc'; did "
         "you mean 'hllc'?"},
        {"navier-stokes", "navier-stoks", "did you mean 'navier-stokes'?"},
        {"no-slp-adia", "no-slip-adia", "did you mean 'no-slp-adia-wall'?"},
        {NULL, "[solver-elements-quad]\nsoln-pts = gauss-legendr", "'gauss-legendre'"},
        {"[solver]", "[sovler]", "case.ini:5: [sovler]: unknown section; did you mean [solver]?"},
        {"ldg-beta", "ldg-bta", "needs 'ldg-beta'; is 'ldg-bta' a misspelling of it?"},
        {"order = 2", "order = 9",
         "case.ini:7: [solver] order: expected a whole number from 0 to 8"},
        {"dt = 0.01", "dt = 0,01", "dt: expected a plain number, not '0,01'"},
        {"dt = 0.01", "dt = -1", "dt: must be above 0"},
        {"dt = 0.01", "dt = 1\ndt = 2", "case.ini:13: [solver-time-integrator] dt: already given"},
        {"tend = 1", "tend = -1", "is before tstart"},
        {"rk45\ncontroller = none", "rk4\ncontroller = pi",
         "needs a scheme with an error estimate"},
        {"mu = 0.01", "mu = 0.01\nx = 1", "a constant cannot be named after a coordinate"},
        {"bcs-wall", "bcs-walls", "boundary 'wall' has no condition: it needs a section"},
        {"no-slp-adia-wall", "sup-in-fa", "case.ini:17: [soln-bcs-wall]: needs 'rho'"},
        {"no-slp-adia-wall", "no-slp-isot-wall\ncpTw = x", "unknown name 'x'"},
        {"navier-stokes", "euler", "is for the Navier-Stokes equations"},
        {"rho = 1", "rho = gama", "case.ini:20: [soln-ics] rho: unknown name 'gama'; did you mean"},
        {"rho = 1", "rho = 1 + t", "unknown name 't'"},
        {"rho = 1", "rho = 1 + z", "unknown name 'z'"},
        {"rho = 1", "rho = x**2", "write pow(a, b)"},
        {"rho = 1", "rho = sine(x)", "unknown function 'sine'; did you mean 'sin'?"},
        {"rho = 1", "rho = pow(x)", "pow takes two arguments, not 1"},
        {"rho = 1", "rho = (1", "expected ')'"},
        {"rho = 1", "rho = 0x10", "expected a number"},
        {"rho = 1", "rho = os.exit(3)", "expected +, -, * or / at '.exit(3)'"},
        {"rho = 1", "rho = 1); abort(", "expected +, -, * or /"},
        {"rho = 1", "rho = print(1)", "unknown function 'print'"},
        {"rho = 1", "rho = %(rho)s", "defined in terms of itself"},
        {"rho = 1", "rho = %(nothing)s", "names no key"},
        {"p = 1", "p = -1", "p is -1 at (0.5, 0.5); it must be positive"},
        {"[constants]", "gamma\n", "case.ini:1: expected 'key = value'"},
        {NULL, INTEGRATE "int-a = grad_u_z", "unknown name 'grad_u_z'"},
        {NULL, INTEGRATE "int-a = u\nregion = ball((0, 0), 1)", "unknown shape 'ball'"},
        {NULL, INTEGRATE "int-a = u\nquad-deg = 40", "goes up to degree 27"},
        {WALL, "no-slp-isot-wall\ncpTw = -mu",
         "case.ini:19: [soln-bcs-wall] cpTw: must be above 0"},
        {WALL, "sub-in-ftpttang\npt = 0\ncpTt = 1\ntheta = 0", "pt: must be above 0"},
        {WALL, "char-riem-inv-mass-flow\np = -1", "p: must be above 0"},
        {WALL, "char-riem-inv-mass-flow\nalpha = 5", "must be from 0 to 1"},
        {NULL, FILTER "alpha = -1\norder = 2", "alpha: cannot be negative"},
        {NULL, FILTER "alpha = 1\norder = 0", "would damp the mean"},
        {"order = 2",
         "order = 2\nanti-alias = flux\n[solver-elements-quad]\nquad-npts = 70\nquad-pts = "
         "gauss-legendre",
         "has 70 points in all; the nearest has 64"},
        {NULL, "[soln-plugin-fluidforce-wal]", "no boundary 'wal'; did you mean 'wall'?"},
        {NULL, "[soln-plugin-sampler]\nfile = a\nnsteps = 1\nsamp-pts = [(1, 2, 3)]",
         "2 coordinates"},
        {NULL, "[soln-plugin-writer]\ndt-out = 1\nbasename = a-{t:%%n}", "cannot fill in"},
    };
    for (int i = 0; i < FRT_COUNT(examples); i++)
        expect_refusal(read_changed(examples[i][0], examples[i][1]), examples[i][2]);
}

static void test_what_is_not_built_is_refused_by_name(void **state)
{
    (void)state;
    const char *const examples[][3] = {
        {"order = 2", "order = 2\nanti-alias = flux, surf", "unknown value 'surf'"},
        {"navier-stokes", "ac-navier-stokes", "(incompressible flow) is not supported"},
        {"tend = 1", "tend = 1\nformulation = dual", "(dual time stepping) is not supported"},
        {"order = 2", "order = 2\nshock-capturing = artificial-viscosity", "give 'max-artvisc'"},
        {"no-slp-adia-wall", "char-riem-inv-mass-flow", "'mass-flow-rate', 'alpha', 'eta'"},
        {NULL, "[solver-plugin-turbulence]", "turbulence is for the Navier-Stokes equations in"},
        {NULL, "[soln-filter]\nnsteps = 5", "needs 'alpha', 'order', 'cutoff'"},
        {NULL, "quad-deg = 99", "quad-deg: on a quad, gauss-legendre goes up to degree 27"},
        {NULL, "quad-deg = 9\nquad-pts-quad = shunn-ham", "has no rule with weights called"},
        {NULL, "[soln-plugin-ascent]", "with Ascent is not supported (--ignore soln-"},
        {NULL, "[soln-plugin-tavg]\navg-a = u\nfun-avg-b = v", "unknown name 'v'"},
        {NULL, "[soln-plugin-tavg]\navg-a,b = u", "'a,b' is not a name"},
        {NULL, "[soln-plugin-fwh]\nrho = 1\nu = 2\nv = 0\np = 1", "must be subsonic"},
        {NULL, INTEGRATE "int-a = u\nfile-format = hdf5", "needs 'file-dataset'"},
        {NULL, WRITER "post-action = ls", "running a command from a case is not supported"},
        {NULL, WRITER "region = wall\nregion-type = skin", "unknown value 'skin'"},
    };
    for (int i = 0; i < FRT_COUNT(examples); i++)
        expect_refusal(read_changed(examples[i][0], examples[i][1]), examples[i][2]);
}

/* Each is refused with these words, and with no other fault. */
static void expect_refusals(const char *const examples[][3], int count)
{
    for (int i = 0; i < count; i++) {
        reading result = read_changed(examples[i][0], examples[i][1]);
        if (strchr(result.error.message, '\n'))
            fail_msg("expected only '%s', got '%s'", examples[i][2], result.error.message);
        expect_refusal(result, examples[i][2]);
    }
}

static void test_what_would_be_ignored_is_refused(void **state)
{
    (void)state;
    const char *const examples[][3] = {
        {"tend = 1", "tend = 1\ntstrat = 0.5",
         "case.ini:12: [solver-time-integrator] tstrat: "
         "this section has no such key; did you mean 'tstart'?"},
        {"order = 2", "order = 2\nviscosity_correction = sutherland", "'viscosity-correction'?"},
        {"order = 2", "order = 2\nprecision = single", "precision: belongs in [backend]"},
        {"mu = 0.01", "mu = 0.01\nviscosity-correction = sutherland", "belongs in [solver]"},
        {"gamma", "Gamma", "needs 'gamma'; is 'Gamma' a misspelling of it?"},
        {WALL, INLET "U = 0.1", "U: a boundary of type 'sub-in-frv' in 2D has no such key; did"},
        {WALL, INLET "p = 1", "has no such key; it takes type, rho, u, v"},
        {WALL, WALL "\nu = 0.1", "case.ini:19: [soln-bcs-wall] u: a boundary of type"},
        {WALL, "slp-adia-wall\nu = 0", "[soln-bcs-wall] u: a boundary of type"},
        {NULL, "w = 1", "[soln-ics] w: this section has no such key"},
        {NULL, "a = x\nb = %(a)s", "[soln-ics] b: this section has no such key"},
        {NULL, "[DEFAULT]\ntstrat = 1", "[DEFAULT] tstrat: the case has no such key"},
        {NULL, "[backend]\nprecison = single", "did you mean 'precision'?"},
        {NULL, "[solver-elements-quad]\nsoln_pts = gauss-legendre-lobatto", "'soln-pts'?"},
        {NULL, "[soln-filter]\nnstep = 5", "did you mean 'nsteps'?"},
        {NULL, "[soln-plugins-writer]", "unknown section; did you mean [soln-plugin-writer]?"},
        {NULL, "[soln-plugin-writter]", "unknown plugin 'writter'; did you mean 'writer'?"},
        {NULL, "[soln-bcs-Wall]", "this is another spelling of [soln-bcs-wall]"},
        {NULL, "[soln-bcs-periodic_x_l]\ntype = sup-out-fn", "this group are periodic or lie"},
        {NULL, INTEGRATE "int-a = u\nint_b = v", "did you mean 'int-b'?"},
        {NULL, INTEGRATE "int-a = u\nquad-pts-quad = gauss-legendre-lobatto", "needs quad-deg"},
        {NULL, WRITER "vtu = no\nregion = wall", "region: is for VTU and .pyfrs files"},
    };
    expect_refusals(examples, FRT_COUNT(examples));
}

static void test_older_spellings_and_missing_sections_are_named(void **state)
{
    (void)state;
    const char *const examples[][3] = {
        {"tend = 1", "tend = 1\nt0 = 0", "t0: an older PyFR's key, which is now 'tstart'"},
        {NULL, "[soln-output]\nformat = pyfrs", "which is now [soln-plugin-writer]"},
        {NULL, "[solver-plugin-nancheck]\nnsteps = 1", "which is now [soln-plugin-nancheck]"},
        {NULL, "[solver-source-terms]\nrhou = 1", "which is now [solver-plugin-source]"},
        {"[soln-ics]\nrho = 1\nu = 0\nv = 0\np = 1\n", "",
         "case.ini: the section [soln-ics] is missing; it must give 'rho', 'u', 'v', 'p'"},
        {"[solver]\nsystem = navier-stokes\norder = 2\n", "", "the section [solver] is missing"},
    };
    expect_refusals(examples, FRT_COUNT(examples));
}

static void test_two_readings_are_refused(void **state)
{
    (void)state;
    const char *const examples[][3] = {
        {NULL, INTEGRATE "  int-b = u", "case.ini:27: 'int-b = u' is indented"},
        {"Pr = 0.7", "Pr = 0.7\nspare = 1\n [backend]", "'[backend]' is indented"},
        {NULL, INTEGRATE "  b\nint-a = u", "file: the name 'a...' goes on in the indented line"},
        {NULL, WRITER "basedir = out;the folder", "starts a comment only after a space"},
        {NULL, WRITER "basedir = \"out\"", "has quotes"},
        {NULL, WRITER "basedir = $FRTUNE_NOT_SET/out", "an environment variable that is not set"},
        {WALL, INLET "u = 1 // 2\n + y", "'//' divides, but here PyFR"},
    };
    expect_refusals(examples, FRT_COUNT(examples));
}

static void test_every_refusal_is_listed_in_the_order_of_the_file(void **state)
{
    (void)state;
    static const char text[] = "[soln-plugin-ascent]\n"
                               "[soln-ics]\nrho = sine(x)\nu = 0\nv = (\np = 1\n"
                               "[solver-time-integrator]\nscheme = rk9\ncontroller = none\n"
                               "t0 = 0\ntend = 1\ndt = 0\n"
                               "[soln-bcs-wall]\ntype = sub-in-frv\nrho = 1\nU = 1\n"
                               "[solver]\nsystem = navier-stokes\norder = 9\nanti-alias = flax\n"
                               "[constants]\ngamma = 1.4\nmu = -1\nPr = 1\n";
    const char *const expected[] = {"case.ini has 11 faults:",
                                    ":1: ",
                                    ":3: ",
                                    ":5: ",
                                    ":8: ",
                                    ":10: ",
                                    ":12: ",
                                    ":16: ",
                                    ":19: ",
                                    ":20: ",
                                    ":23: ",
                                    "the section [solver-interfaces] is missing"};
    reading result = read_bytes(text, strlen(text));
    const char *at = result.error.message;
    for (int i = 0; i < FRT_COUNT(expected); i++)
        if (!(at = strstr(at, expected[i])))
            fail_msg("expected '%s' in '%s'", expected[i], result.error.message);
    release(&result);
}

static void test_refusals_that_do_not_fit_become_warnings(void **state)
{
    (void)state;
    frt_text keys = {0};
    for (int i = 0; i < 100; i++)
        frt_text_add(&keys, "stray%d = 1\n", i);
    reading result = read_changed(NULL, keys.data);
    assert_non_null(strstr(result.error.message, "more, given as warnings"));
    for (int i = 0; i < 100; i++) {
        char key[16];
        frt_format(key, sizeof key, "stray%d:", i);
        assert_true(!strstr(result.error.message, key) != !strstr(result.warnings.data, key));
    }
    release(&result);
    frt_text_free(&keys);
}

static void test_what_cannot_matter_still_runs(void **state)
{
    (void)state;
    const char *const examples[][3] = {
        {"mu = 0.01", "mu = 0.01\nspare = 1", "[constants] spare: nothing uses this constant"},
        {"tend = 1", "tend = 1\natol = 1e-6", "atol: has no effect without the pi controller"},
        {"tend = 1", "tend = 1\npseudo-dt = 1", "has no effect without dual time stepping"},
        {NULL, "[backend]\nrank-allocator = linear", "rank-allocator: has no effect"},
        {NULL, "[backend-cuda]\ndevice-id = 1", "has no effect; --device chooses"},
        {NULL, "[soln-bcs-inlet]\ntype = sup-out-fn", "the mesh has no such boundary"},
        {NULL, "[solver-entropy-filter]\nd-min = 1e-6", "has no effect without that kind of shock"},
        {"order = 2", "order = 0\nshock-capturing = entropy-filter", "has no effect at order 0"},
        {NULL, "[solver-elements-quad]\nquad-deg = 6", "has no effect without anti-aliasing"},
        {NULL, "[soln-filter]\nnsteps = 0\nalpha = 36", "alpha: has no effect"},
        {NULL, "[soln-plugin-tavg]\nnsteps = 1\ndt-out = 2\nbasename = a\navg-u = u",
         "writes nothing in this run: its first window ends at t = 2"},
        {NULL, WRITER "async-timeout = 0", "async-timeout: has no effect"},
        {NULL, WRITER "region = box((0, 0), (1, 1),\n  rot = 45)", ""},
        {NULL, INTEGRATE "int-a = u\nquad-deg = 3\nquad-deg-quad = 5\nquad-deg-tet = 4", ""},
        {NULL, "[solver-elements-pyr]\nsoln-pts = other\nquad-deg = 6", ""},
        {NULL, "w = 0\nquad-deg = 0\nquad-deg-tri = 9", ""},
        {WALL, WALL "\nu = 0\nv = 0.0\nw = 0", ""},
    };
    for (int i = 0; i < FRT_COUNT(examples); i++) {
        reading result = read_changed(examples[i][0], examples[i][1]);
        const char *warnings = frt_text_string(&result.warnings);
        const char *end = strchr(warnings, '\n');
        if (!strstr(warnings, examples[i][2]) || (end && (end[1] || !*examples[i][2])))
            fail_msg("expected only '%s', got '%s'", examples[i][2], warnings);
        assert_true(density(&result) == 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_bad_input_names_its_place_and_cause),
        cmocka_unit_test(test_what_is_not_built_is_refused_by_name),
        cmocka_unit_test(test_what_would_be_ignored_is_refused),
        cmocka_unit_test(test_older_spellings_and_missing_sections_are_named),
        cmocka_unit_test(test_two_readings_are_refused),
        cmocka_unit_test(test_every_refusal_is_listed_in_the_order_of_the_file),
        cmocka_unit_test(test_refusals_that_do_not_fit_become_warnings),
        cmocka_unit_test(test_what_cannot_matter_still_runs),
    };
    return cmocka_run_group_tests(tests, make_case_mesh, free_case_mesh);
}

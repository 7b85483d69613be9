/* Default kernels must fit GPUs with little shared memory. The chain matters most: it is the last
   resort, and what the tuner checks the other plans against. On CUDA, those that watch a run also
   go through the emulator. */
#include "kernels/emit/emit.h"
#include "solver/case/case.h"
#include "solver/case/ini.h"
#include "solver/flow/plan.h"
#include "tests/support/checks.h"
#include "tests/support/graph_trial.h"
#include "tests/support/meshes.h"

static const char CASE[] = "[constants]\ngamma = 1.4\nmu = 0.01\nPr = 0.7\n"
                           "[solver-time-integrator]\n"
                           "scheme = rk45\ncontroller = none\ntend = 1\ndt = 0.01\n"
                           "[solver-interfaces]\n"
                           "riemann-solver = rusanov\nldg-beta = 0.5\nldg-tau = 0.1\n"
                           "[soln-ics]\nrho = 1\nu = 0\nv = 0\nw = 0\np = 1\n"
                           "[solver]\nsystem = navier-stokes\n";

/* Every kind of watcher, each with as much to carry as it can have. */
static const char WATCHERS[] =
    "[soln-bcs-wall]\ntype = no-slp-adia-wall\n"
    "[soln-plugin-fluidforce-wall]\nnsteps = 1\nfile = f\nmorigin = (0, 0, 0)\n"
    "[soln-plugin-sampler]\nnsteps = 1\nfile = s\nsample-gradients = true\n"
    "samp-pts = [(0.5, 0.5, 0.5)]\n"
    "[soln-plugin-writer]\ndt-out = 1\nbasedir = .\nbasename = w\nwrite-gradients = true\n"
    "[soln-plugin-integrate]\nnsteps = 1\nfile = i\nint-a = grad_p_x*grad_p_y*grad_p_z\n"
    "[soln-plugin-integrate-b]\nnsteps = 1\nfile = j\nint-a = grad_p_x*grad_p_y*grad_p_z\n"
    "quad-deg = 9\n";

enum { MANY_INTEGRALS = 40 }; /* more, for the last of those */

static frt_device_info opencl_gpu(size_t shared_bytes, bool is_nvidia)
{
    return (frt_device_info){.backend = "opencl",
                             .name = "a GPU",
                             .language = FRT_OPENCL,
                             .is_gpu = true,
                             .is_nvidia = is_nvidia,
                             .has_f64 = true,
                             .units = 100,
                             .max_block = is_nvidia ? 1024 : 256,
                             .max_shared = shared_bytes};
}

/* What a case may add to the plain scheme. Each goes on from the section [solver]. */
#define WALL "[soln-bcs-wall]\ntype = no-slp-adia-wall\n"
static const char *const METHODS[] = {
    "shock-capturing = entropy-filter\n" WALL,
    "shock-capturing = artificial-viscosity\nanti-alias = flux, surf-flux\n"
    "[solver-artificial-viscosity]\nmax-artvisc = 0.1\ns0 = 0.01\nkappa = 4\n"
    "[soln-filter]\nnsteps = 1\nalpha = 9\norder = 4\ncutoff = 1\n"
    "[soln-plugin-residual]\nnsteps = 1\nfile = r\n"
    "[soln-plugin-tavg]\nnsteps = 1\ndt-out = 1\nbasename = a\navg-a = grad_u_x*p\n"
    "fun-avg-b = a*a\n" WALL,
};

/* `more` is one of the texts above, or NULL. */
static void expect_fit(const frt_device_info *device, const char *name, frt_shape shape, int order,
                       const char *more)
{
    bool watched = more == WATCHERS;
    frt_box box = test_box(shape, 1, 0.1);
    for (int axis = 0; axis < 3; axis++) {
        box.periodic[axis] = !more;
        box.boundaries[axis][0] = box.boundaries[axis][1] = more ? "wall" : NULL;
        box.low[axis] = 0;
        box.high[axis] = 1;
    }
    frt_text text = {0};
    frt_text_add(&text, "%sorder = %d\n%s", CASE, order, more ? more : "");
    for (int i = 0; watched && i < MANY_INTEGRALS; i++)
        frt_text_add(&text, "int-%d = sin(%d*u)\n", i, i + 1);
    frt_mesh mesh = {0};
    frt_case setup = {0};
    frt_plan *plan = NULL;
    assert_succeeds(frt_mesh_box(&box, &mesh, &err));
    assert_succeeds(frt_case_parse_ini("case.ini", text.data, text.length, &setup, &err));
    assert_succeeds(frt_case_bind(&setup, &mesh, NULL, &err));
    assert_succeeds(frt_plan_create(&setup, &mesh, device, name, &plan, &err));

    for (int k = 0; k < frt_plan_kernel_count(plan); k++) {
        const frt_description *kernel = &frt_plan_kernel_at(plan, k)->description;
        frt_error why;
        if (frt_emit_check(&kernel->graph, &kernel->default_variant, device, &why) != FRT_OK)
            fail_msg("%s: %s", kernel->graph.name, why.message);
        graph_trial trial = {&kernel->graph, kernel->default_variant, .elements = 5};
        if (device->language == FRT_CUDA && !(watched && frt_plan_kernel_at(plan, k)->every_stage))
            assert_true(graph_trial_emulate(&trial, &(frt_target){.device = device}));
    }
    frt_plan_free(plan);
    frt_case_free(&setup);
    frt_mesh_free(&mesh);
    frt_text_free(&text);
}

/* Low orders put many elements in a block, and at the highest one element is nearly too much. */
static void expect_chains_to_fit(frt_device_info device)
{
    const int orders[] = {1, 2, 6};
    skip_if_sanitized();
    for (int shape = 0; shape < FRT_COUNT(BOX_SHAPES); shape++)
        for (int i = 0; i < FRT_COUNT(orders); i++)
            expect_fit(&device, "chain", BOX_SHAPES[shape], orders[i], NULL);
}

static void the_chain_fits_nvidias_opencl(void **state)
{
    (void)state;
    skip_if_sanitized();
    expect_chains_to_fit(opencl_gpu(48 << 10, true));
}

static void the_chain_fits_the_least_that_opencl_promises(void **state)
{
    (void)state;
    expect_chains_to_fit(opencl_gpu(32 << 10, false));
}

static void low_orders_are_fused_on_nvidias_opencl(void **state)
{
    (void)state;
    frt_device_info device = opencl_gpu(48 << 10, true);
    for (int shape = 0; shape < FRT_COUNT(BOX_SHAPES); shape++)
        for (int order = 1; order <= 2; order++)
            expect_fit(&device, "fused", BOX_SHAPES[shape], order, NULL);
}

static void hexahedra_are_fused_at_order_6_on_nvidias_opencl(void **state)
{
    (void)state;
    frt_device_info device = opencl_gpu(48 << 10, true);
    expect_fit(&device, "fused", FRT_HEX, 6, NULL);
}

static void watchers_fit_wherever_the_steps_do(void **state)
{
    (void)state;
    frt_device_info least = opencl_gpu(32 << 10, false);
    frt_device_info nvidia = opencl_gpu(48 << 10, true);
    expect_fit(&least, "chain", FRT_HEX, 6, WATCHERS);
    expect_fit(&nvidia, "fused", FRT_HEX, 4, WATCHERS);
    expect_fit(&nvidia, "fused", FRT_TET, 2, WATCHERS);
}

static void watchers_are_right_on_cuda(void **state)
{
    (void)state;
    frt_device_info device = imagined_gpu(FRT_CUDA);
    expect_fit(&device, "fused", FRT_HEX, 2, WATCHERS);
    expect_fit(&device, "fused", FRT_TET, 2, WATCHERS);
}

static void every_method_fits_the_least_that_opencl_promises(void **state)
{
    (void)state;
    frt_device_info least = opencl_gpu(32 << 10, false);
    for (int i = 0; i < FRT_COUNT(METHODS); i++)
        expect_fit(&least, "chain", FRT_HEX, 3, METHODS[i]);
}

static void rules_on_the_faces_fit_where_their_whole_gradient_would_not(void **state)
{
    (void)state;
    frt_device_info least = opencl_gpu(32 << 10, false);
    expect_fit(&least, "chain", FRT_HEX, 4, "anti-alias = surf-flux\n" WALL);
}

static void the_entropy_filter_is_right_on_cuda(void **state)
{
    (void)state;
    frt_device_info device = imagined_gpu(FRT_CUDA);
    expect_fit(&device, "fused", FRT_QUAD, 2, METHODS[0]);
}

static void faces_of_one_point_are_right_on_cuda(void **state)
{
    (void)state;
    frt_device_info device = imagined_gpu(FRT_CUDA);
    expect_fit(&device, "fused", FRT_PRI, 0, WALL);
    expect_fit(&device, "chain", FRT_TRI, 0, WALL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_chain_fits_nvidias_opencl),
        cmocka_unit_test(the_chain_fits_the_least_that_opencl_promises),
        cmocka_unit_test(watchers_fit_wherever_the_steps_do),
        cmocka_unit_test(faces_of_one_point_are_right_on_cuda),
        cmocka_unit_test(watchers_are_right_on_cuda),
        cmocka_unit_test(every_method_fits_the_least_that_opencl_promises),
        cmocka_unit_test(rules_on_the_faces_fit_where_their_whole_gradient_would_not),
        cmocka_unit_test(the_entropy_filter_is_right_on_cuda),
        cmocka_unit_test(low_orders_are_fused_on_nvidias_opencl),
        cmocka_unit_test(hexahedra_are_fused_at_order_6_on_nvidias_opencl),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* frtune tune */
#include <math.h>
#include <stdlib.h>

#include "kernels/base/clock.h"
#include "tuner/cli/output.h"
#include "tuner/cli/targets.h"
#include "tuner/cli/tuning.h"
#include "tuner/search/search.h"

static const double LEAST_SECONDS = 1e-3; /* of a budget, since 0 would lift it */

/* Starts as {0}. */
typedef struct tuning {
    frt_variant only;
    frt_db *db;
    frt_device *device;
    frt_targets targets;
    frt_session *session;
    frt_tune_result *results;
    json_t *kernels, *plans;
} tuning;

static frt_status check_options(const frt_cli *cli, tuning *it, frt_error *err)
{
    if (cli->noperands == 0 && !cli->script)
        return frt_fail(err, FRT_EINPUT, "tune needs a TARGET; see 'frtune tune --help'");
    FRT_TRY(frt_strategy_check(cli->strategy, err));
    return frt_variant_parse(frt_cli_text(cli, "variant", ""), &it->only, err);
}

static frt_status tune_targets(frt_cli *cli, tuning *it, double deadline, frt_error *err)
{
    const frt_targets *targets = &it->targets;
    if (targets->count == 0)
        return FRT_OK;
    frt_session_hooks hooks = frt_cli_session_hooks(cli);
    frt_tune_options options = frt_cli_tune_options(cli);
    if (options.budget.seconds > 0)
        options.budget.seconds = fmax(deadline - frt_now(), LEAST_SECONDS);
    options.only = frt_cli_given(cli, "variant") ? &it->only : NULL;
    FRT_TRY(FRT_ALLOC(it->results, targets->count, err));
    FRT_TRY(frt_session_open(it->device, it->db, &hooks, &it->session, err));
    frt_status st =
        frt_tune(it->session, targets->problems, targets->count, &options, it->results, err);
    if (st == FRT_OK || st == FRT_ERUN)
        frt_cli_show_results(cli, it->results, targets->count, it->kernels);
    return st;
}

/* Those of the plan that would run. */
static frt_status show_case_spaces(const frt_cli *cli, const frt_case_context *context,
                                   const tuning *it, frt_error *err)
{
    frt_case_selection selection = {0};
    frt_status st = frt_case_select(context, frt_cli_text(cli, "plan", NULL), &selection, err);
    for (int k = 0; st == FRT_OK && k < frt_plan_kernel_count(selection.plan); k++) {
        frt_problem problem = {.description = &frt_plan_kernel_at(selection.plan, k)->description};
        st = frt_cli_show_spaces(cli, &problem, 1, it->kernels, err);
    }
    frt_case_selection_free(&selection);
    return st;
}

static frt_status tune_case(frt_cli *cli, const tuning *it, int index, double deadline,
                            frt_error *err)
{
    frt_simulation *loaded = &it->targets.cases[index];
    frt_case_context context = {&loaded->setup, &loaded->mesh, it->device, .db = it->db};
    if (frt_cli_given(cli, "dry-run"))
        return show_case_spaces(cli, &context, it, err);
    frt_case_tuning request = frt_cli_case_tuning(cli);
    int left = it->targets.ncases - index;
    if (request.options.budget.seconds > 0)
        request.options.budget.seconds = fmax((deadline - frt_now()) / left, LEAST_SECONDS);
    frt_status st = frt_case_tune(&context, &request, &loaded->tuned, err);
    if (st == FRT_OK || st == FRT_ERUN) {
        frt_cli_show_results(cli, loaded->tuned.kernels, loaded->tuned.nkernels, it->kernels);
        frt_cli_show_plans(cli, &loaded->tuned, it->plans);
    }
    return st;
}

static frt_status print_result(const frt_cli *cli, const tuning *it, frt_error *err)
{
    const frt_device_info *info = frt_device_describe(it->device);
    json_t *result = json_pack("{s:s, s:o, s:o, s:O, s:O}", "device", info->backend, "hardware",
                               frt_json_string(info->name), "db", frt_json_string(cli->db),
                               "kernels", it->kernels, "plans", it->plans);
    return frt_cli_print_json(cli, result, err);
}

static frt_status tune(frt_cli *cli, tuning *it, frt_error *err)
{
    double deadline = frt_now() + cli->budget.seconds;
    bool dry = frt_cli_given(cli, "dry-run");
    FRT_TRY(check_options(cli, it, err));
    if (!dry)
        FRT_TRY(frt_db_open(cli->db, FRT_DB_WRITE, &it->db, err));
    FRT_TRY(frt_device_open(cli->device, &it->device, err));
    FRT_TRY(frt_targets_load(&it->targets, cli, it->device, it->kernels, err));
    if (it->targets.ncases > 0 && frt_cli_given(cli, "variant"))
        return frt_fail(err, FRT_EINPUT, "--variant is for single kernels, not for a case");

    frt_status st =
        dry ? frt_cli_show_spaces(cli, it->targets.problems, it->targets.count, it->kernels, err)
            : tune_targets(cli, it, deadline, err);
    if (it->session)
        frt_session_rest(it->session);
    for (int i = 0; i < it->targets.ncases && st == FRT_OK; i++)
        st = tune_case(cli, it, i, deadline, err);
    /* A run that was interrupted, or found nothing for one kernel, still has results. */
    if (st == FRT_OK || st == FRT_ERUN)
        FRT_TRY(print_result(cli, it, err));
    return st;
}

static frt_status run_tune(frt_cli *cli, frt_error *err)
{
    tuning it = {.kernels = json_array(), .plans = json_array()};
    frt_status st = tune(cli, &it, err);
    frt_session_close(it.session);
    frt_targets_free(&it.targets);
    frt_device_close(it.device);
    frt_db_close(it.db);
    free(it.results);
    json_decref(it.kernels);
    json_decref(it.plans);
    return st;
}

static const frt_option options[] = {
    {"dry-run", FRT_OPTION_FLAG, NULL,
     "show each space and what its constraints remove; run and store nothing", 0},
    {"variant", FRT_OPTION_TEXT, "NAME=VALUE,...",
     "time this variant beside the default, with no search; parameters left out keep the "
     "default's values",
     0},
    {"objective", FRT_OPTION_CHOICE, "time|energy|edp",
     "what the winner has least of; edp is energy times time (default: time)", 0},
    {"energy", FRT_OPTION_FLAG, NULL, "measure each winner's joules, whatever the objective", 0},
    {"plan", FRT_OPTION_TEXT, "PLAN", "of a case, tune only chain, fused, or one plan by name", 0},
    {"ignore", FRT_OPTION_LIST, "NAME", "read a case without this section; may repeat", 0},
    {"lanes", FRT_OPTION_WHOLE, "COLUMNS",
     "tune products for data in blocks of so many columns (default: 0, row-major)", 0},
    {"set", FRT_OPTION_LIST, "NAME=VALUE,...", "values that a script reads from frt.args", 0},
    {"jobs", FRT_OPTION_COUNT, "COUNT", "compilers to run at once (default: one for each core)",
     'j'},
    {"timeout", FRT_OPTION_POSITIVE, "SECONDS",
     "give up on a variant that runs longer (default: adapts to the kernel)", 0},
    {"compile-timeout", FRT_OPTION_POSITIVE, "SECONDS",
     "give up on a variant that compiles longer (default: 120)", 0},
    {"retry", FRT_OPTION_FLAG, NULL, "let variants that failed in earlier runs be tried again", 0},
    {"final-time", FRT_OPTION_POSITIVE, "SECONDS",
     "time each finalist again for so long (default: adapts to the kernel)", 0},
    {0},
};

static const frt_example examples[] = {
    {"frtune tune hex-p3-m0", "Tune a built-in operator on the fastest device."},
    {"frtune tune 'tet-p*-m*' --precision f32 --budget 2m",
     "Tune all tetrahedral operators in single precision, in two minutes."},
    {"frtune tune a.mtx --beta 1 --n 100000 --device cpu",
     "Tune C += A B for a matrix of your own."},
    {"frtune tune mesh.msh case.ini", "Tune the kernels and the plan of a flow case."},
    {"frtune tune kernel.lua --dry-run", "Show the search space of a script's kernel."},
    {0},
};

const frt_command frt_tune_command = {
    .name = "tune",
    .operands = "TARGET...",
    .max_operands = FRT_ANY_OPERANDS,
    .summary = "find the fastest variant of kernels, and store it",
    .description =
        "Compiles, checks and times variants of each kernel, and stores every trial and the winner "
        "in the database. A TARGET is a Lua script, a matrix in a .mtx or .npy file, the name of a "
        "built-in operator or a quoted pattern over those names; or give a MESH and a CASE.\n\n"
        "A later run goes on from the stored trials. Without --budget, each kernel is brought up "
        "to 40 trials, and an exhaustive search covers its whole space; a case gets more trials "
        "the larger it is. Ctrl-C keeps the best so "
        "far.",
    .takes = FRT_TAKES_DEVICE | FRT_TAKES_DB | FRT_TAKES_PRECISION | FRT_TAKES_N |
             FRT_TAKES_ALPHA_BETA | FRT_TAKES_SEARCH,
    .options = options,
    .examples = examples,
    .run = run_tune,
};

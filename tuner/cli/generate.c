/* frtune generate */
#include <dirent.h>
#include <string.h>

#include "kernels/base/file.h"
#include "kernels/base/json.h"
#include "tuner/cli/output.h"
#include "tuner/generate.h"
#include "tuner/simulation.h"

static frt_status check_folder(const frt_cli *cli, const char *path, frt_error *err)
{
    DIR *folder = opendir(path);
    bool is_empty = true;
    for (const struct dirent *it; folder && (it = readdir(folder));)
        is_empty &= strcmp(it->d_name, ".") == 0 || strcmp(it->d_name, "..") == 0;
    if (folder)
        closedir(folder);
    if (!is_empty && !frt_cli_given(cli, "overwrite"))
        return frt_fail(err, FRT_EINPUT,
                        "%s is not empty: name another folder, or give --overwrite", path);
    return FRT_OK;
}

static frt_status select_kernels(frt_cli *cli, frt_simulation *simulation, frt_error *err)
{
    const char *ignored[FRT_MAX_GIVEN];
    const frt_simulation_input input = {
        .case_path = cli->operands[cli->noperands - 1],
        .mesh_path = cli->noperands > 1 ? cli->operands[0] : NULL,
        .has_precision = frt_cli_given(cli, "precision"),
        .precision = cli->precision,
        .ignored = {frt_cli_all(cli, "ignore", ignored), ignored},
        .warnings = cli->warnings,
    };
    if (frt_is_mesh_file(input.case_path))
        return frt_fail(err, FRT_EINPUT, "%s is a mesh, and a case must follow it",
                        input.case_path);
    FRT_TRY(frt_simulation_load(simulation, &input, err));
    FRT_TRY(frt_device_open(cli->device, &simulation->device, err));
    if (frt_device_describe(simulation->device)->language == FRT_OPENCL)
        return frt_fail(err, FRT_EINPUT,
                        "generate writes C or CUDA. For OpenCL, tune the case and take each kernel "
                        "with 'db export'");
    FRT_TRY(frt_db_open(cli->db, FRT_DB_READ, &simulation->db, err));
    frt_case_context context = frt_simulation_context(simulation);
    context.is_exported = true;
    return frt_case_select(&context, frt_cli_text(cli, "plan", NULL), &simulation->selection, err);
}

static frt_status write_folder(frt_cli *cli, frt_simulation *simulation, const char *folder,
                               frt_error *err)
{
    frt_case_context context = frt_simulation_context(simulation);
    FRT_TRY(frt_make_folders(folder, err));
    json_t *files = json_array();
    frt_status st = frt_generate(&context, &simulation->selection, folder, files, err);
    const char *plan = frt_plan_name(simulation->selection.plan);
    if (st == FRT_OK) {
        frt_cli_print(cli, "Wrote %zu files for the plan %s. %s/flow.h says how to use them.\n",
                      json_array_size(files), plan, folder);
        st = frt_cli_print_json(cli,
                                json_pack("{s:o, s:s, s:O}", "folder", frt_json_string(folder),
                                          "plan", plan, "files", files),
                                err);
    }
    json_decref(files);
    return st;
}

static frt_status run(frt_cli *cli, frt_error *err)
{
    const char *folder = frt_cli_text(cli, "output", "flow");
    frt_simulation simulation = {0};
    frt_status st = check_folder(cli, folder, err);
    if (st == FRT_OK)
        st = select_kernels(cli, &simulation, err);
    if (st == FRT_OK)
        st = write_folder(cli, &simulation, folder, err);
    frt_simulation_free(&simulation);
    return st;
}

const frt_command frt_generate_command = {
    .name = "generate",
    .operands = "[MESH] CASE",
    .min_operands = 1,
    .max_operands = 2,
    .summary = "write a case's solver as source that needs nothing of frtune",
    .description = "Writes a folder of C or CUDA: each kernel of a step, with its arguments and "
                   "layouts described, and a small driver with the mesh's data. Kernels come from "
                   "the database where it has them, and are otherwise the defaults.",
    .takes = FRT_TAKES_DEVICE | FRT_TAKES_DB | FRT_TAKES_PRECISION,
    .options =
        (const frt_option[]){
            {"output", FRT_OPTION_PATH, "FOLDER", "write into this folder (default: flow)", 'o'},
            {"overwrite", FRT_OPTION_FLAG, NULL, "write into it even if it is not empty", 0},
            {"plan", FRT_OPTION_TEXT, "PLAN", "force a plan: chain, fused, or one plan's name", 0},
            {"ignore", FRT_OPTION_LIST, "NAME", "leave out this section of the case; may repeat",
             0},
            {0}},
    .examples =
        (const frt_example[]){
            {"frtune generate mesh.msh case.ini -o flow", "Take a tuned case's solver away."}, {0}},
    .run = run,
};

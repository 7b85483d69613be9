/* frtune export */
#include <string.h>

#include "solver/pyfr/pyfrs.h"
#include "tuner/cli/output.h"
#include "tuner/simulation.h"

static const char *const OF_FIELDS[] = {"walls", "field", "gradients", "free-stream"};

static frt_status check_output(const frt_cli *cli, const char *output, frt_error *err)
{
    bool is_vtu = output && frt_has_suffix(output, ".vtu");
    if (!output || !(is_vtu || frt_is_pyfrs(output) || frt_has_suffix(output, ".pyfrm")))
        return frt_fail(err, FRT_EINPUT, "export needs -o and a .vtu, .pyfrs or .pyfrm file");
    for (int i = 0; i < FRT_COUNT(OF_FIELDS) && !is_vtu; i++)
        if (frt_cli_given(cli, OF_FIELDS[i]))
            return frt_fail(err, FRT_EINPUT, "--%s is for a .vtu file", OF_FIELDS[i]);
    for (int i = 0; i < cli->noperands; i++)
        if (frt_same_file(output, cli->operands[i]))
            return frt_fail(err, FRT_EINPUT, "-o would replace %s", cli->operands[i]);
    return FRT_OK;
}

static frt_status export_mesh(const frt_cli *cli, const char *output, frt_simulation *it,
                              frt_error *err)
{
    const char *path = cli->operands[0];
    if (cli->noperands > 1)
        return frt_fail(err, FRT_EINPUT, "a .pyfrm file is made from one mesh, or one Lua case");
    if (frt_has_suffix(path, ".lua")) {
        FRT_TRY(frt_case_read(path, NULL, &it->setup, err));
        FRT_TRY(frt_case_load_mesh(&it->setup, NULL, &cli->warnings, &it->mesh, err));
    } else {
        FRT_TRY(frt_mesh_read(path, &cli->warnings, &it->mesh, err));
    }
    frt_keeping keeping = {frt_cli_given(cli, "overwrite"), cli->warnings};
    return frt_pyfrm_write(&it->mesh, output, &keeping, err);
}

/* The last operand is the file. A .pyfrs file has a case of its own. */
static frt_status find_inputs(const frt_cli *cli, frt_simulation_input *input, frt_error *err)
{
    int files = cli->noperands;
    bool has_mesh = files == 3 || frt_is_mesh_file(cli->operands[0]);
    bool has_case = files - has_mesh == 2;
    if (files == 1 || !(has_case || frt_is_pyfrs(cli->operands[files - 1])))
        return frt_fail(
            err, FRT_EINPUT,
            "export takes a mesh, a case and a checkpoint or an average; a Lua case may "
            "name the mesh, and a .pyfrs file needs no case");
    input->mesh_path = has_mesh ? cli->operands[0] : NULL;
    input->case_path = cli->operands[has_mesh];
    return FRT_OK;
}

static frt_status export_solution(const frt_cli *cli, const char *output, frt_simulation *it,
                                  frt_pyfrs *stored, frt_error *err)
{
    const char *file = cli->operands[cli->noperands - 1];
    const char *fields[FRT_MAX_GIVEN];
    const char *ignored[FRT_MAX_GIVEN];
    frt_export_request request = {.walls = frt_cli_text(cli, "walls", NULL),
                                  .free_stream = frt_cli_text(cli, "free-stream", NULL),
                                  .gradients = frt_cli_given(cli, "gradients"),
                                  .nfields = frt_cli_all(cli, "field", fields),
                                  .fields = fields};
    frt_simulation_input input = {.has_precision = frt_cli_given(cli, "precision"),
                                  .precision = cli->precision,
                                  .ignored = {frt_cli_all(cli, "ignore", ignored), ignored},
                                  .warnings = cli->warnings,
                                  .export = &request};
    FRT_TRY(find_inputs(cli, &input, err));
    if (frt_is_pyfrs(file))
        FRT_TRY(frt_pyfrs_open(file, stored, err));
    if (frt_is_pyfrs(file) && !frt_is_pyfrs(output)) {
        request.nstored = stored->nfields;
        request.stored = (const char *const *)stored->fields;
        request.rows = stored->rows;
        request.is_average = strcmp(stored->prefix, "tavg") == 0;
    }
    FRT_TRY(frt_simulation_load(it, &input, err));

    bool is_of_stored = frt_export_is_of_stored(&request, &it->mesh);
    frt_simulation_options options = {.device = "cpu",
                                      .run.restart = is_of_stored ? NULL : file,
                                      .run.checkpoint = output,
                                      .run.overwrite = frt_cli_given(cli, "overwrite"),
                                      .run.warnings = cli->warnings};
    FRT_TRY(frt_simulation_start(it, &options, err));
    return frt_run_export(it->run, is_of_stored ? stored : NULL, output, err);
}

static frt_status run(frt_cli *cli, frt_error *err)
{
    const char *output = frt_cli_text(cli, "output", NULL);
    FRT_TRY(check_output(cli, output, err));
    frt_simulation simulation = {0};
    frt_pyfrs stored = {0};
    frt_status st = frt_has_suffix(output, ".pyfrm")
                        ? export_mesh(cli, output, &simulation, err)
                        : export_solution(cli, output, &simulation, &stored, err);
    frt_simulation_free(&simulation);
    frt_pyfrs_close(&stored);
    FRT_TRY(st);
    frt_cli_print(cli, "Wrote %s\n", output);
    return frt_cli_print_json(cli, json_pack("{s:o}", "output", frt_json_string(output)), err);
}

const frt_command frt_export_command = {
    .name = "export",
    .operands = "[MESH] [CASE] FILE",
    .min_operands = 1,
    .max_operands = 3,
    .summary = "write a checkpoint or an average for ParaView, or a run's files for PyFR",
    .description =
        "FILE is a checkpoint, or a solution or a time average in a .pyfrs file, which needs no "
        "CASE. No step is taken. A .vtu file has the flow with its vorticity and Q, or on walls "
        "with the coefficients of pressure and friction. A .pyfrs file has the solution for PyFR, "
        "and a .pyfrm file is made from a mesh alone.",
    .takes = FRT_TAKES_PRECISION,
    .options =
        (const frt_option[]){
            {"output", FRT_OPTION_PATH, "FILE", "the .vtu, .pyfrs or .pyfrm file to write", 'o'},
            {"walls", FRT_OPTION_TEXT, "NAMES", "only these boundaries, with commas between", 0},
            {"field", FRT_OPTION_LIST, "NAME=EXPR", "add a field of your own; may repeat", 0},
            {"gradients", FRT_OPTION_FLAG, NULL, "add the gradient of each field", 0},
            {"free-stream", FRT_OPTION_TEXT, "RHO,SPEED,P",
             "what the coefficients refer to, if not the far-field boundary", 0},
            {"ignore", FRT_OPTION_LIST, "NAME", "read the case without this section; may repeat",
             0},
            {"overwrite", FRT_OPTION_FLAG, NULL,
             "replace an earlier file, which is otherwise kept as #NAME.1#", 0},
            {0},
        },
    .examples =
        (const frt_example[]){
            {"frtune export mesh.msh case.ini flow-2.h5 -o flow.vtu --field 'T=p/rho'",
             "the volume, with a field of your own"},
            {"frtune export mesh.msh average-0.pyfrs --walls wing -o wing.vtu",
             "the mean pressure and friction on a wall"},
            {"frtune export mesh.msh -o mesh.pyfrm", "the mesh for PyFR"},
            {"frtune export mesh.msh case.ini flow-2.h5 -o flow.pyfrs", "the solution for PyFR"},
            {0},
        },
    .run = run,
};

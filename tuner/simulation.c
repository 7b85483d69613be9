#include "tuner/simulation.h"

#include <stdlib.h>
#include <string.h>

#include "solver/mesh/geometry.h"
#include "solver/parallel/comm.h"
#include "solver/parallel/partition.h"

static frt_status check_jacobians(const frt_case *setup, const frt_mesh *mesh, frt_shape shape,
                                  frt_error *err)
{
    frt_element element = {0};
    frt_geometry *geometry = NULL;
    frt_status st = frt_element_create(shape, setup->order, &setup->points, &element, err);
    if (st == FRT_OK)
        st = frt_geometry_create(mesh, &element, &geometry, err);
    if (st == FRT_OK)
        st = frt_geometry_check(geometry, err);
    frt_geometry_free(geometry);
    frt_element_free(&element);
    return st;
}

static frt_status load_mesh(frt_simulation *simulation, const frt_simulation_input *input,
                            frt_error *err)
{
    frt_case *setup = &simulation->setup;
    frt_mesh *mesh = &simulation->mesh;
    FRT_TRY(frt_case_load_mesh(setup, input->mesh_path, &input->warnings, mesh, err));
    FRT_TRY(frt_case_bind(setup, mesh, &input->warnings, err));
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++)
        if (mesh->blocks[shape].count > 0)
            FRT_TRY(check_jacobians(setup, mesh, shape, err));
    return FRT_OK;
}

frt_status frt_simulation_load(frt_simulation *simulation, const frt_simulation_input *input,
                               frt_error *err)
{
    frt_case *setup = &simulation->setup;
    frt_status st = input->table ? frt_case_from_table(input->table, input->case_path, setup, err)
                                 : frt_case_read(input->case_path, setup, err);
    if (input->has_precision)
        setup->precision = input->precision;
    if (st == FRT_OK && frt_comm_rank() == 0)
        st = load_mesh(simulation, input, err);
    return frt_comm_agree(st, err);
}

static frt_status share_mesh(frt_simulation *simulation, frt_error *err)
{
    frt_case *setup = &simulation->setup;
    FRT_TRY(frt_mesh_distribute(&simulation->mesh, NULL, err));
    frt_comm_broadcast(setup->sample_point, sizeof setup->sample_point, 0);
    setup->has_sample_point = true;
    bool bound = frt_comm_rank() == 0;
    return frt_comm_agree(bound ? FRT_OK : frt_case_bind(setup, &simulation->mesh, NULL, err), err);
}

static frt_status choose_kernels(frt_simulation *simulation, const frt_simulation_options *options,
                                 frt_error *err)
{
    const frt_device_info *info = frt_device_describe(simulation->device);
    frt_plan_names plans = {0};
    FRT_TRY(frt_plan_list(&simulation->setup, &simulation->mesh, info, &plans, err));
    const char *kind = options->plan ? options->plan : "";
    int first = 0;
    while (first < plans.count && strncmp(plans.names[first], kind, strlen(kind)) != 0)
        first++;
    if (first == plans.count)
        return frt_fail(err, FRT_EINPUT, "no %s plan fits this case on %s", kind, info->spec);
    FRT_TRY(frt_plan_create(&simulation->setup, &simulation->mesh, info, plans.names[first],
                            &simulation->plan, err));
    int count = frt_plan_kernel_count(simulation->plan);
    FRT_TRY(FRT_ALLOC(simulation->choices, count, err));
    for (int i = 0; i < count; i++) {
        const frt_plan_kernel *kernel = frt_plan_kernel_at(simulation->plan, i);
        FRT_TRY(frt_select_variant(simulation->db, &kernel->description, info,
                                   kernel->extent.elements, &simulation->choices[i], err));
    }
    return FRT_OK;
}

static frt_status create_flow(frt_simulation *simulation, frt_error *err)
{
    int count = frt_plan_kernel_count(simulation->plan);
    frt_variant *variants = NULL;
    FRT_TRY(FRT_ALLOC(variants, count, err));
    for (int i = 0; i < count; i++)
        variants[i] = simulation->choices[i].variant;
    frt_status st =
        frt_flow_create(simulation->plan, variants, simulation->device, &simulation->flow, err);
    free(variants);
    return st;
}

frt_status frt_simulation_start(frt_simulation *simulation, const frt_simulation_options *options,
                                frt_error *err)
{
    FRT_TRY(share_mesh(simulation, err));
    FRT_TRY(frt_run_create(&simulation->setup, &simulation->mesh, &options->run, &simulation->run,
                           err));
    frt_status st = (options->guest ? frt_device_open_guest
                                    : frt_device_open)(options->device, &simulation->device, err);
    if (st == FRT_OK && options->db)
        st = frt_db_open(options->db, FRT_DB_READ, &simulation->db, err);
    FRT_TRY(frt_comm_agree(st, err));
    FRT_TRY(frt_comm_agree(choose_kernels(simulation, options, err), err));
    FRT_TRY(frt_comm_agree(create_flow(simulation, err), err));
    return frt_run_start(simulation->run, simulation->flow, simulation->device, err);
}

void frt_simulation_free(frt_simulation *simulation)
{
    frt_run_free(simulation->run);
    frt_flow_free(simulation->flow);
    free(simulation->choices);
    frt_plan_free(simulation->plan);
    frt_db_close(simulation->db);
    frt_device_close(simulation->device);
    frt_mesh_free(&simulation->mesh);
    frt_case_free(&simulation->setup);
    *simulation = (frt_simulation){0};
}

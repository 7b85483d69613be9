/* One file from a run that takes no step. Its first plugin is the export, whose kernels work out
   the fields: from the solution, or from a file's own in the field "stored". */
#include <stdlib.h>

#include "solver/output/surface.h"
#include "solver/output/vtu.h"
#include "solver/run/state.h"

typedef struct source {
    const frt_plugin *plugin;
    frt_surface surface;
    int order; /* of its cells */
} source;

static frt_status load_shape(const frt_run *run, const frt_pyfrs *in, frt_shape shape,
                             int64_t count, frt_error *err)
{
    const frt_selection *elements = &run->plugins->region.elements[shape];
    size_t width = (size_t)in->nfields * (size_t)run->elements[shape].nupts;
    double *values = NULL;
    double *all = NULL;
    frt_status st = frt_pyfrs_values(in, &(frt_selection){shape, elements->count, NULL},
                                     &run->elements[shape], &values, err);
    if (st == FRT_OK && elements->index)
        st = FRT_ALLOC(all, (size_t)count * width, err);
    for (size_t i = 0; st == FRT_OK && all && i < (size_t)elements->count * width; i++)
        all[(size_t)elements->index[i / width] * width + i % width] = values[i];
    if (st == FRT_OK)
        st = frt_flow_write_field(run->flow, "stored", shape, all ? all : values, err);
    free(all);
    free(values);
    return st;
}

static frt_status load_stored(frt_run *run, const frt_pyfrs *in, frt_error *err)
{
    frt_region *region = &run->plugins->region;
    frt_mesh_uuid(run->mesh, run->uuid);
    FRT_TRY(frt_pyfrs_check_mesh(in, run->uuid, err));
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        FRT_TRY(frt_pyfrs_elements(in, run->mesh, shape, &region->arena, &region->elements[shape],
                                   err));
        FRT_TRY(frt_region_narrow(region, shape, err));
        if (region->elements[shape].count > 0)
            FRT_TRY(load_shape(run, in, shape, run->mesh->blocks[shape].count, err));
    }
    return FRT_OK;
}

/* The watch has the lattices of all of an element's faces, one after another. */
static void get_on_wall(const void *context, frt_shape shape, int64_t cell, double *values)
{
    const source *from = context;
    frt_face face = from->surface.faces[shape][cell];
    int first = 0;
    int points = frt_shape_points(shape, from->order);
    for (int f = 0; f < face.face; f++)
        first += frt_shape_points(frt_shape_of_face(face.shape, f), from->order);
    for (int c = 0; c < from->plugin->setup->nvalues; c++) {
        double all[FRT_MAX_FLUX_POINTS];
        frt_watch_get_some(from->plugin->watch, face.shape, face.element, c, 1, all);
        for (int p = 0; p < points; p++)
            *values++ = all[first + p];
    }
}

static frt_status write_vtu(frt_run *run, double t, const char *path, source *from, frt_error *err)
{
    const frt_plugin *plugin = from->plugin;
    const frt_plugin_setup *setup = plugin->setup;
    frt_snapshot snapshot = {.mesh = &plugin->region.mesh,
                             .order = run->setup->order,
                             .nfields = setup->nfields,
                             .fields = setup->fields,
                             .values = {frt_writer_get_cell, from->plugin},
                             .time = t,
                             .precision = run->setup->precision};
    if (setup->nwalls > 0) {
        FRT_TRY(frt_surface_create(run->mesh, plugin->region.elements, setup->walls, setup->nwalls,
                                   &from->surface, err));
        if (from->surface.mesh.nnodes == 0)
            return frt_fail(err, FRT_EINPUT, "--walls: the file's region does not reach them");
        snapshot.mesh = &from->surface.mesh;
        snapshot.values = (frt_element_values){get_on_wall, from};
        from->order = frt_cell_order(snapshot.mesh, FRT_LINE, snapshot.order);
    }
    FRT_TRY(frt_watch_take(plugin->watch, t, 0, err));
    FRT_TRY(frt_device_finish(run->device, err));
    FRT_TRY(frt_vtu_start(&run->writing, path, &snapshot, err));
    return frt_writing_finish(&run->writing, err);
}

frt_status frt_run_export(frt_run *run, const frt_pyfrs *stored, const char *path, frt_error *err)
{
    if (frt_is_pyfrs(path))
        return frt_files_write_last(run, err);
    if (stored)
        FRT_TRY(load_stored(run, stored, err));
    source from = {.plugin = run->plugins};
    frt_status st = write_vtu(run, stored ? stored->t : run->clock.t, path, &from, err);
    frt_surface_free(&from.surface);
    return st;
}

/* The writer plugin: VTU files with their series, and the names of its checkpoints. */
#include <stdlib.h>
#include <string.h>

#include "kernels/base/file.h"
#include "solver/output/vtu.h"
#include "solver/parallel/comm.h"
#include "solver/run/checkpoint.h"
#include "solver/run/state.h"

static void add_name(frt_text *name, const frt_plugin_setup *setup, double t, int64_t number)
{
    for (int i = 0; i < setup->nparts; i++) {
        const frt_name_part *part = &setup->parts[i];
        frt_text_add(name, "%s", part->text);
        if (part->field && !*part->format)
            frt_add_shortest(name, t);
        else if (part->field)
            frt_text_add(name, part->format, part->field == 't' ? t : (double)number);
    }
}

/* Warns if two outputs in a row get one name. */
static void check_names(const frt_run *run, const frt_plugin_setup *setup)
{
    frt_text names[2] = {{0}, {0}};
    for (int k = 0; k < 1000; k++) {
        double t = run->setup->tstart + k * setup->dt_out;
        names[k % 2].length = 0;
        add_name(&names[k % 2], setup, t, k);
        const char *name = frt_text_string(&names[0]);
        if (t <= run->setup->tend && k > 0 && strcmp(name, frt_text_string(&names[1])) == 0) {
            frt_warn(&run->options.warnings,
                     "%s: basename gives several outputs the name '%s', so only the last is kept",
                     setup->place, name);
            break;
        }
    }
    frt_text_free(&names[0]);
    frt_text_free(&names[1]);
}

frt_status frt_writer_prepare(const frt_run *run, frt_plugin *plugin, frt_error *err)
{
    const frt_plugin_setup *setup = plugin->setup;
    check_names(run, setup);
    if (setup->checkpoint && !frt_checkpoints_built())
        frt_warn(&run->options.warnings, "%s: this build has no HDF5, so it writes no checkpoints",
                 setup->place);
    return frt_region_create(run->setup, setup, run->mesh, &plugin->region, err);
}

static frt_status write_vtu(const frt_run *run, const frt_plugin *plugin, const char *path,
                            frt_error *err)
{
    frt_snapshot snapshot = {
        .mesh = &plugin->region.mesh,
        .has_gradients = plugin->setup->gradients,
        .gamma = run->setup->gamma,
        .time = run->clock.t,
        .precision = run->setup->precision,
    };
    double *values[FRT_ELEMENT_SHAPES] = {0};
    double *gradients[FRT_ELEMENT_SHAPES] = {0};
    frt_status st = FRT_OK;
    for (int shape = 0; st == FRT_OK && shape < FRT_ELEMENT_SHAPES; shape++) {
        const frt_selection *elements = &plugin->region.elements[shape];
        st = frt_run_read(run, elements, false, &values[shape], err);
        if (st == FRT_OK && snapshot.has_gradients)
            st = frt_run_read(run, elements, true, &gradients[shape], err);
        snapshot.elements[shape] =
            snapshot.mesh->blocks[shape].total ? &run->elements[shape] : NULL;
        snapshot.values[shape] = values[shape];
        snapshot.gradients[shape] = gradients[shape];
    }
    st = frt_comm_agree(st, err);
    if (st == FRT_OK)
        st = frt_vtu_write(path, &snapshot, err);
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        free(values[shape]);
        free(gradients[shape]);
    }
    return st;
}

frt_status frt_writer_write(const frt_run *run, frt_plugin *plugin, frt_error *err)
{
    const frt_plugin_setup *setup = plugin->setup;
    size_t folder_length = strlen(setup->folder) + 1;
    frt_text stem = {0};
    frt_text vtu = {0};
    frt_text series = {0};
    frt_text_add(&stem, "%s/", setup->folder);
    add_name(&stem, setup, run->clock.t, plugin->files_written++);
    frt_text_add(&vtu, "%s.vtu", frt_text_string(&stem));
    frt_text_add(&series, "%s/%s.pvd", setup->folder, setup->series);
    if (setup->checkpoint && frt_checkpoints_built())
        frt_text_add(&plugin->checkpoint, "%s.h5",
                     frt_text_string(&stem) + (strcmp(setup->folder, ".") == 0 ? 2 : 0));

    bool named = !stem.failed && !vtu.failed && !series.failed && !plugin->checkpoint.failed;
    frt_status st = named ? FRT_OK : frt_no_memory(err);
    if (st == FRT_OK && frt_comm_rank() == 0)
        st = frt_make_folders(setup->folder, err);
    st = frt_comm_agree(st, err);
    if (st == FRT_OK && setup->vtu)
        st = write_vtu(run, plugin, vtu.data, err);
    if (st == FRT_OK && setup->vtu && frt_comm_rank() == 0)
        st = frt_pvd_add(series.data, vtu.data + folder_length, run->clock.t, err);
    frt_text_free(&stem);
    frt_text_free(&vtu);
    frt_text_free(&series);
    return st;
}

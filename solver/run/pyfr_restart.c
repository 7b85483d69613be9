/* A run that goes on from a .pyfrs file. */
#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/file.h"
#include "solver/parallel/comm.h"
#include "solver/run/state.h"

static int find_field(const frt_pyfrs *in, const char *name)
{
    for (int i = 0; i < in->nfields; i++)
        if (strcmp(in->fields[i], name) == 0)
            return i;
    return -1;
}

/* The constants that give the variables their meaning, as far as the file has them. */
static frt_status check_constants(const frt_pyfrs *in, const frt_case *setup, frt_error *err)
{
    frt_ini config = {0};
    frt_status st = FRT_OK;
    bool parsed = frt_ini_parse("config", frt_text_string(&in->config), in->config.length, &config,
                                NULL) == FRT_OK;
    for (const char *line = setup->meaning; parsed && st == FRT_OK && *line;) {
        char name[FRT_NAME_SIZE];
        int length = (int)strcspn(line, "\n");
        frt_format(name, sizeof name, "%.*s", (int)strcspn(line, " "), line);
        const char *text = frt_ini_value(&config, "constants", name);
        double stored = 0;
        if (text && frt_parse_double(text, &stored) &&
            stored != frt_strtod(line + strcspn(line, "=") + 1, NULL))
            st = frt_fail(err, FRT_EINPUT,
                          "%s: the file has %s = %s and the case has %.*s, under which its "
                          "solution would be another flow",
                          in->path, name, text, length, line);
        line += length + (line[length] != 0);
    }
    frt_ini_free(&config);
    return st;
}

static frt_status check_whole(const frt_pyfrs *in, const frt_mesh *mesh, frt_error *err)
{
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        if (in->rows[shape] > mesh->blocks[shape].total)
            return frt_fail(err, FRT_EINPUT, "%s: the file is damaged: it has too many elements",
                            in->path);
        if (in->rows[shape] < mesh->blocks[shape].total)
            return frt_fail(err, FRT_EINPUT, "%s: it holds a region, and not the whole solution",
                            in->path);
    }
    return FRT_OK;
}

static frt_status check(const frt_pyfrs *in, const frt_run *run, frt_error *err)
{
    const frt_case *setup = run->setup;
    if (strcmp(in->prefix, "soln") != 0)
        return frt_fail(err, FRT_EINPUT, "%s: it holds time averages, and no solution", in->path);
    FRT_TRY(frt_pyfrs_check_mesh(in, run->uuid, err));
    for (int v = 0; v < setup->nvars; v++)
        if (find_field(in, setup->names[v]) < 0)
            return frt_fail(err, FRT_EINPUT, "%s: it lacks the case's variable %s", in->path,
                            setup->names[v]);
    FRT_TRY(check_constants(in, setup, err));
    return check_whole(in, run->mesh, err);
}

/* What {n} is in a name that the writer could have given, or -1. */
static int64_t number_in(const char *name, const frt_plugin_setup *writer)
{
    int64_t number = -1;
    for (const frt_name_part *it = writer->parts; it < writer->parts + writer->nparts; it++) {
        char *end = NULL;
        if (strncmp(name, it->text, strlen(it->text)) != 0)
            return -1;
        name += strlen(it->text);
        if (it->field == 'n')
            number = strtoll(name, &end, 10);
        else if (it->field)
            frt_strtod(name, &end);
        name = end ? end : name;
    }
    bool is_output = strcmp(name, ".pyfrs") == 0 || strcmp(name, ".vtu") == 0;
    return (is_output || strcmp(name, ".h5") == 0) && number < INT32_MAX ? number : -1;
}

/* Collective. */
static int64_t next_number(const frt_plugin_setup *writer)
{
    int64_t next = 0;
    DIR *folder = frt_comm_rank() == 0 ? opendir(writer->folder) : NULL;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        int64_t number = number_in(entry->d_name, writer);
        next = number >= next ? number + 1 : next;
    }
    if (folder)
        closedir(folder);
    frt_comm_broadcast(&next, sizeof next, 0);
    return next;
}

/* Collective, as is the next. */
static frt_status take_up_course(const frt_pyfrs *in, const frt_mesh *mesh, frt_plugin *plugin,
                                 frt_error *err)
{
    frt_pyfrs_course stored = {.boundary = mesh->boundaries[plugin->setup->boundary]};
    FRT_TRY(frt_comm_agree(frt_comm_rank() == 0 ? frt_pyfrs_read_course(in, &stored, err) : FRT_OK,
                           err));
    plugin->course[FRT_FROM_VALUE] = stored.at_zero;
    plugin->course[FRT_RATE] = stored.rate;
    plugin->course[FRT_SMOOTHED] = stored.smoothed;
    plugin->course[FRT_MEASURED_AT] = stored.measured_at;
    plugin->course[FRT_CALLS] = (double)stored.calls;
    frt_comm_broadcast(plugin->course, sizeof plugin->course, 0);
    return FRT_OK;
}

/* As in PyFR, the counts of steps and the writers' times start afresh, and the controller and the
   steered boundaries go on only under the file's own settings. */
static frt_status take_up(const frt_pyfrs *in, frt_run *run, frt_error *err)
{
    const frt_case *setup = run->setup;
    bool goes_on = setup->export || frt_same_file(in->path, setup->name);
    run->clock.t = run->clock.reached = in->t;
    if (goes_on && setup->adaptive && in->has_controller && in->controller[0] > 0 &&
        in->controller[1] > 0) {
        run->clock.dt = in->controller[0];
        run->clock.last_error = in->controller[1];
    }
    for (frt_plugin *it = run->plugins; it < run->plugins + setup->nplugins; it++) {
        if (it->setup->kind == FRT_PLUGIN_WRITER)
            it->times->origin = in->t;
        if (it->setup->kind == FRT_PLUGIN_STEERING && goes_on)
            FRT_TRY(take_up_course(in, run->mesh, it, err));
        if (it->setup->folder)
            it->files_written = next_number(it->setup);
    }
    if (in->order != setup->order)
        frt_warn(&run->options.warnings,
                 "%s has another order than the case, so it is interpolated", in->path);
    return FRT_OK;
}

frt_status frt_pyfr_solution_read_state(frt_run *run, const char *path, frt_error *err)
{
    frt_pyfrs in;
    frt_mesh_uuid(run->mesh, run->uuid);
    frt_status st = frt_pyfrs_open(path, &in, err);
    double first = in.t;
    frt_comm_broadcast(&first, sizeof first, 0);
    if (st == FRT_OK && first != in.t)
        st = frt_fail(err, FRT_EINPUT, "rank %d has another solution than rank 0: %s",
                      frt_comm_rank(), path);
    st = frt_comm_agree(st == FRT_OK ? check(&in, run, err) : st, err);
    if (st == FRT_OK)
        st = take_up(&in, run, err);
    frt_pyfrs_close(&in);
    return st;
}

/* The case's variables, out of all the file's fields. */
static frt_status read_variables(const frt_pyfrs *in, const frt_run *run, frt_shape shape,
                                 double **out, frt_error *err)
{
    const frt_mesh_block *block = &run->mesh->blocks[shape];
    const frt_element *element = &run->elements[shape];
    int64_t nvars = run->setup->nvars;
    double *fields = NULL;
    frt_status st = frt_pyfrs_values(in, &(frt_selection){shape, block->count, block->position},
                                     element, &fields, err);
    if (st == FRT_OK)
        st = FRT_ALLOC(*out, block->count * nvars * element->nupts, err);
    for (int v = 0; st == FRT_OK && v < nvars; v++) {
        int field = find_field(in, run->setup->names[v]);
        for (int64_t e = 0; e < block->count; e++)
            memcpy(*out + (e * nvars + v) * element->nupts,
                   fields + (e * in->nfields + field) * element->nupts,
                   (size_t)element->nupts * sizeof *fields);
    }
    free(fields);
    return st;
}

frt_status frt_pyfr_solution_read(frt_run *run, const char *path, frt_error *err)
{
    frt_pyfrs in;
    frt_status st = frt_pyfrs_open(path, &in, err);
    if (st == FRT_OK && (in.t != run->first_t || check(&in, run, NULL) != FRT_OK))
        st = frt_fail(err, FRT_EINPUT, "%s: it was replaced while the run was starting", path);
    st = frt_comm_agree(st, err);
    for (int shape = 0; st == FRT_OK && shape < FRT_ELEMENT_SHAPES; shape++) {
        double *values = NULL;
        if (run->mesh->blocks[shape].total == 0)
            continue;
        st = frt_comm_agree(read_variables(&in, run, shape, &values, err), err);
        if (st == FRT_OK)
            st = frt_comm_agree(frt_flow_write(run->flow, shape, values, err), err);
        free(values);
    }
    frt_pyfrs_close(&in);
    return st;
}

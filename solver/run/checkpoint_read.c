#include "solver/run/checkpoint.h"

#ifdef FRT_HAVE_HDF5

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "solver/parallel/comm.h"
#include "solver/run/h5.h"
#include "solver/run/state.h"

enum { LONGEST_TEXT = 96 };

typedef struct reader {
    const char *path;
    hid_t file;
} reader;

/* One shape's solution in the file. Starts with an invalid dataset. */
typedef struct stored {
    hid_t dataset;
    frt_element element;
    frt_matrix to_case; /* empty if its points are the case's */
} stored;

static frt_status damaged(const reader *in, const char *part, frt_error *err)
{
    return frt_fail(err, FRT_EINPUT, "%s: the checkpoint is damaged, at '%s'", in->path, part);
}

static bool get(hid_t owner, const char *name, hid_t type, hssize_t count, void *values)
{
    hid_t attribute = H5Aopen(owner, name, H5P_DEFAULT);
    hid_t space = H5Aget_space(attribute);
    bool read =
        H5Sget_simple_extent_npoints(space) == count && H5Aread(attribute, type, values) >= 0;
    frt_h5_close(space);
    frt_h5_close(attribute);
    return read;
}

static bool get_text(hid_t owner, const char *name, char text[LONGEST_TEXT])
{
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, LONGEST_TEXT);
    bool read = get(owner, name, type, 1, text);
    text[LONGEST_TEXT - 1] = '\0';
    frt_h5_close(type);
    return read;
}

static frt_status get_count(const reader *in, const char *name, int64_t *value, frt_error *err)
{
    bool read = get(in->file, name, H5T_NATIVE_INT64, 1, value);
    return read && *value >= 0 && *value < INT64_MAX / 4 ? FRT_OK : damaged(in, name, err);
}

static frt_status get_number(const reader *in, const char *name, double *value, frt_error *err)
{
    bool read = get(in->file, name, H5T_NATIVE_DOUBLE, 1, value);
    return read && isfinite(*value) ? FRT_OK : damaged(in, name, err);
}

static frt_status open_file(reader *in, frt_error *err)
{
    if (access(in->path, R_OK) != 0)
        return frt_fail(err, FRT_EINPUT, "%s: cannot open: %s", in->path, strerror(errno));
    in->file = H5Fopen(in->path, H5F_ACC_RDONLY, H5P_DEFAULT);
    if (in->file < 0 && H5Fis_hdf5(in->path) > 0)
        return frt_fail(err, FRT_EINPUT, "%s: the checkpoint is cut off or damaged", in->path);
    char format[LONGEST_TEXT] = "";
    if (!get_text(in->file, "format", format) || strcmp(format, FRT_CHECKPOINT_FORMAT) != 0)
        return frt_fail(err, FRT_EINPUT, "%s: not a frtune checkpoint", in->path);
    int64_t version = 0;
    FRT_TRY(get_count(in, "version", &version, err));
    if (version > FRT_CHECKPOINT_VERSION)
        return frt_fail(err, FRT_EINPUT,
                        "%s: checkpoint format %" PRId64
                        " is newer than this frtune, which reads %d",
                        in->path, version, FRT_CHECKPOINT_VERSION);
    return FRT_OK;
}

static frt_status open_shape(const reader *in, const frt_run *run, frt_shape shape, stored *out,
                             frt_error *err)
{
    const char *name = frt_shape_name(shape);
    int64_t total = run->mesh->blocks[shape].total;
    hsize_t size[H5S_MAX_RANK] = {0};
    out->dataset = H5Dopen2(in->file, name, H5P_DEFAULT);
    hid_t space = H5Dget_space(out->dataset);
    int rank = H5Sget_simple_extent_dims(space, size, NULL);
    frt_h5_close(space);
    if (size[0] != (hsize_t)total)
        return frt_fail(
            err, FRT_EINPUT,
            "%s: the checkpoint is of another mesh: it has %llu %s elements, not %" PRId64,
            in->path, (unsigned long long)size[0], name, total);
    if (total == 0)
        return FRT_OK;

    int64_t order = 0;
    char points[LONGEST_TEXT] = "";
    FRT_TRY(get_count(in, "order", &order, err));
    bool named = get_text(out->dataset, "points", points);
    frt_point_sets sets = {0};
    sets.solution[shape] = *points ? points : NULL;
    if (!named || order > FRT_MAX_ORDER ||
        frt_element_create(shape, (int)order, &sets, &out->element, NULL) != FRT_OK || rank != 3 ||
        size[1] != (hsize_t)run->setup->nvars || size[2] != (hsize_t)out->element.nupts)
        return damaged(in, name, err);

    const frt_element *own = &run->elements[shape];
    size_t bytes = sizeof *own->upts * (size_t)own->nupts * (size_t)own->ndims;
    if (own->order == order && memcmp(own->upts, out->element.upts, bytes) == 0)
        return FRT_OK;
    return frt_element_interpolation(&out->element, own->upts, own->nupts, &out->to_case, err);
}

static void close_shape(stored *shape)
{
    frt_h5_close(shape->dataset);
    frt_element_free(&shape->element);
    frt_matrix_free(&shape->to_case);
}

static frt_status check_mesh(const reader *in, const frt_run *run, const double *fingerprint,
                             frt_error *err)
{
    bool interpolated = false;
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        stored solution = {.dataset = H5I_INVALID_HID};
        frt_status st = open_shape(in, run, shape, &solution, err);
        interpolated |= solution.to_case.values != NULL;
        close_shape(&solution);
        FRT_TRY(st);
    }
    double theirs[FRT_FINGERPRINT];
    if (!get(in->file, "mesh", H5T_NATIVE_DOUBLE, FRT_FINGERPRINT, theirs))
        return damaged(in, "mesh", err);
    for (int i = 0; i < FRT_FINGERPRINT; i++)
        if (!(fabs(theirs[i] - fingerprint[i]) <= 1e-9 * fingerprint[FRT_FINGERPRINT - 1]))
            return frt_fail(err, FRT_EINPUT,
                            "%s: the checkpoint is of another mesh: its elements lie elsewhere, or "
                            "are in another order",
                            in->path);
    if (interpolated)
        frt_warn(&run->options.warnings,
                 "%s has another order or other points than the case, so it is interpolated",
                 in->path);
    return FRT_OK;
}

static frt_status read_clock(const reader *in, frt_run *run, frt_error *err)
{
    frt_clock *clock = &run->clock;
    FRT_TRY(get_number(in, "t", &clock->t, err));
    FRT_TRY(get_number(in, "last_target", &clock->reached, err));
    FRT_TRY(get_count(in, "accepted", &clock->accepted, err));
    FRT_TRY(get_count(in, "rejected", &clock->rejected, err));
    if (run->setup->adaptive) { /* a fixed step is the case's, which may have changed */
        FRT_TRY(get_number(in, "dt", &clock->dt, err));
        FRT_TRY(get_number(in, "last_error", &clock->last_error, err));
    }
    if (clock->reached > clock->t || clock->last_error <= 0)
        return damaged(in, "t", err);

    hid_t writers = H5Gopen2(in->file, "writers", H5P_DEFAULT);
    for (int i = 0; i < run->setup->nplugins; i++)
        get(writers, run->plugins[i].setup->name, H5T_NATIVE_INT64, 1,
            &run->plugins[i].files_written);
    frt_h5_close(writers);
    return FRT_OK;
}

frt_status frt_checkpoint_read_state(frt_run *run, const char *path, frt_error *err)
{
    double fingerprint[FRT_FINGERPRINT];
    frt_mesh_fingerprint(run->mesh, fingerprint);
    frt_h5_reporting reporting = frt_h5_silence();
    reader in = {.path = path, .file = H5I_INVALID_HID};
    frt_status st = open_file(&in, err);
    if (st == FRT_OK)
        st = check_mesh(&in, run, fingerprint, err);
    if (st == FRT_OK)
        st = read_clock(&in, run, err);
    frt_h5_close(in.file);
    frt_h5_restore(reporting);
    return frt_comm_agree(st, err);
}

static bool read_chunk(const stored *solution, int64_t first, int64_t total, int nvars,
                       double *values)
{
    int64_t count = total - first < FRT_CHECKPOINT_CHUNK ? total - first : FRT_CHECKPOINT_CHUNK;
    hsize_t start[3] = {(hsize_t)first, 0, 0};
    hsize_t size[3] = {(hsize_t)count, (hsize_t)nvars, (hsize_t)solution->element.nupts};
    hid_t in_file = H5Dget_space(solution->dataset);
    hid_t in_memory = H5Screate_simple(3, size, NULL);
    bool read =
        H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, size, NULL) >= 0 &&
        H5Dread(solution->dataset, H5T_NATIVE_DOUBLE, in_memory, in_file, H5P_DEFAULT, values) >= 0;
    frt_h5_close(in_memory);
    frt_h5_close(in_file);
    return read;
}

static void copy_element(const stored *solution, int nvars, const double *from, double *to)
{
    const frt_matrix *map = &solution->to_case;
    if (!map->values) {
        memcpy(to, from, sizeof *to * (size_t)nvars * (size_t)solution->element.nupts);
        return;
    }
    for (int v = 0; v < nvars; v++)
        for (int i = 0; i < map->rows; i++)
            for (int j = 0; j < map->cols; j++)
                to[v * map->rows + i] += map->values[i * map->cols + j] * from[v * map->cols + j];
}

/* A rank's elements are in the order of the file, so it reads each chunk that it needs once. */
static frt_status load_shape(const reader *in, const frt_run *run, frt_shape shape, frt_error *err)
{
    const frt_mesh_block *block = &run->mesh->blocks[shape];
    int nvars = run->setup->nvars;
    stored solution = {.dataset = H5I_INVALID_HID};
    double *chunk = NULL;
    double *values = NULL;
    frt_status st = open_shape(in, run, shape, &solution, err);
    int64_t stored_width = (int64_t)nvars * solution.element.nupts;
    int64_t width = (int64_t)nvars * run->elements[shape].nupts;
    if (st == FRT_OK)
        st = FRT_ALLOC(chunk, FRT_CHECKPOINT_CHUNK * stored_width, err);
    if (st == FRT_OK)
        st = FRT_ALLOC(values, block->count * width, err);
    for (int64_t element = 0, loaded = -1; st == FRT_OK && element < block->count; element++) {
        int64_t offset = block->position[element] % FRT_CHECKPOINT_CHUNK;
        int64_t first = block->position[element] - offset;
        if (first != loaded && !read_chunk(&solution, first, block->total, nvars, chunk))
            st = damaged(in, frt_shape_name(shape), err);
        loaded = first;
        copy_element(&solution, nvars, chunk + offset * stored_width, values + element * width);
    }
    if (st == FRT_OK)
        st = frt_flow_write(run->flow, shape, values, err);
    free(values);
    free(chunk);
    close_shape(&solution);
    return st;
}

frt_status frt_checkpoint_read_solution(frt_run *run, const char *path, frt_error *err)
{
    frt_h5_reporting reporting = frt_h5_silence();
    reader in = {.path = path, .file = H5I_INVALID_HID};
    frt_status st = open_file(&in, err);
    for (int shape = 0; st == FRT_OK && shape < FRT_ELEMENT_SHAPES; shape++)
        if (run->mesh->blocks[shape].total > 0)
            st = load_shape(&in, run, shape, err);
    frt_h5_close(in.file);
    frt_h5_restore(reporting);
    return frt_comm_agree(st, err);
}

#else

frt_status frt_checkpoint_read_state(frt_run *run, const char *path, frt_error *err)
{
    (void)run;
    return frt_checkpoint_unbuilt(path, err);
}

frt_status frt_checkpoint_read_solution(frt_run *run, const char *path, frt_error *err)
{
    return frt_checkpoint_read_state(run, path, err);
}

#endif

#include "solver/run/checkpoint.h"

#ifdef FRT_HAVE_HDF5

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/file.h"
#include "kernels/base/random.h"
#include "solver/mesh/geometry.h"
#include "solver/parallel/comm.h"
#include "solver/run/h5.h"
#include "solver/run/state.h"

bool frt_checkpoints_built(void)
{
    return true;
}

void frt_mesh_fingerprint(const frt_mesh *mesh, double out[FRT_FINGERPRINT])
{
    memset(out, 0, FRT_FINGERPRINT * sizeof *out);
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        const frt_mesh_block *block = &mesh->blocks[shape];
        for (int64_t element = 0; element < block->count; element++) {
            frt_random random = {(uint64_t)(block->position[element] * FRT_ELEMENT_SHAPES + shape)};
            double centre[3] = {0};
            frt_mesh_centre(mesh, shape, element, centre);
            for (int i = 0; i < mesh->ndims; i++) {
                out[i] += frt_random_between(&random, -1, 1) * centre[i];
                out[3] += fabs(centre[i]);
            }
        }
    }
    frt_comm_reduce(out, FRT_FINGERPRINT, FRT_COMM_SUM);
}

/* The file is made in memory, where HDF5 cannot fail halfway, and then written like any other. */
typedef struct image {
    hid_t file;
    bool failed;
} image;

static void put(image *out, hid_t owner, const char *name, hid_t type, hsize_t count,
                const void *values)
{
    hid_t space = count > 1 ? H5Screate_simple(1, &count, NULL) : H5Screate(H5S_SCALAR);
    hid_t attribute = H5Acreate2(owner, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    out->failed |= H5Awrite(attribute, type, values) < 0;
    frt_h5_close(attribute);
    frt_h5_close(space);
}

static void put_integer(image *out, hid_t owner, const char *name, int64_t value)
{
    put(out, owner, name, H5T_NATIVE_INT64, 1, &value);
}

static void put_number(image *out, const char *name, double value)
{
    put(out, out->file, name, H5T_NATIVE_DOUBLE, 1, &value);
}

static void put_text(image *out, hid_t owner, const char *name, const char *text)
{
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, strlen(text) + 1);
    put(out, owner, name, type, 1, text);
    frt_h5_close(type);
}

static void put_state(image *out, const frt_run *run, const double *fingerprint)
{
    const frt_clock *clock = &run->clock;
    put_text(out, out->file, "format", FRT_CHECKPOINT_FORMAT);
    put_integer(out, out->file, "version", FRT_CHECKPOINT_VERSION);
    put_integer(out, out->file, "order", run->setup->order);
    put(out, out->file, "mesh", H5T_NATIVE_DOUBLE, FRT_FINGERPRINT, fingerprint);
    put_number(out, "t", clock->t);
    put_number(out, "dt", clock->dt);
    put_number(out, "last_error", clock->last_error);
    put_number(out, "last_target", clock->reached);
    put_integer(out, out->file, "accepted", clock->accepted);
    put_integer(out, out->file, "rejected", clock->rejected);

    hid_t writers = H5Gcreate2(out->file, "writers", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    for (int i = 0; i < run->setup->nplugins; i++) {
        const frt_plugin *plugin = &run->plugins[i];
        if (plugin->setup->kind == FRT_PLUGIN_WRITER)
            put_integer(out, writers, plugin->setup->name, plugin->files_written);
    }
    frt_h5_close(writers);
}

static void put_solution(image *out, const frt_run *run, frt_shape shape, const double *values)
{
    hsize_t size[3] = {(hsize_t)run->mesh->blocks[shape].total, (hsize_t)run->setup->nvars,
                       (hsize_t)run->elements[shape].nupts};
    hsize_t chunk[3] = {size[0] < FRT_CHECKPOINT_CHUNK ? size[0] : FRT_CHECKPOINT_CHUNK, size[1],
                        size[2]};
    hid_t space = H5Screate_simple(3, size, NULL);
    hid_t layout = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(layout, 3, chunk);
    H5Pset_fletcher32(layout);
    H5Pset_obj_track_times(layout, false);
    hid_t type = run->setup->precision == FRT_F64 ? H5T_IEEE_F64LE : H5T_IEEE_F32LE;
    hid_t dataset =
        H5Dcreate2(out->file, frt_shape_name(shape), type, space, H5P_DEFAULT, layout, H5P_DEFAULT);
    out->failed |= H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0;
    const char *points = run->setup->points.solution[shape];
    put_text(out, dataset, "points", points ? points : "");
    frt_h5_close(dataset);
    frt_h5_close(layout);
    frt_h5_close(space);
}

/* Rank 0 gets the whole mesh's values in the order of the file; `*values` starts as its own. */
static frt_status gather(const frt_run *run, frt_shape shape, double **values, frt_error *err)
{
    const frt_mesh_block *block = &run->mesh->blocks[shape];
    size_t count = (size_t)block->count;
    size_t width = (size_t)run->setup->nvars * (size_t)run->elements[shape].nupts;
    void *positions = NULL;
    void *parts = NULL;
    frt_status st =
        frt_comm_gather(block->position, count * sizeof(int64_t), &positions, NULL, err);
    if (st == FRT_OK)
        st = frt_comm_gather(*values, count * width * sizeof(double), &parts, NULL, err);
    free(*values);
    *values = NULL;
    if (st == FRT_OK && frt_comm_rank() == 0)
        st = FRT_ALLOC(*values, (size_t)block->total * width, err);
    for (int64_t i = 0; *values && i < block->total; i++)
        memcpy(*values + ((int64_t *)positions)[i] * width, (double *)parts + i * width,
               width * sizeof(double));
    free(positions);
    free(parts);
    return frt_comm_agree(st, err);
}

static frt_status put_shape(image *out, const frt_run *run, frt_shape shape, frt_error *err)
{
    double *values = NULL;
    frt_selection all = {.shape = shape, .count = run->mesh->blocks[shape].count};
    frt_status st = frt_comm_agree(frt_run_read(run, &all, false, &values, err), err);
    if (st == FRT_OK && frt_comm_size() > 1)
        st = gather(run, shape, &values, err);
    if (st == FRT_OK && frt_comm_rank() == 0)
        put_solution(out, run, shape, values);
    free(values);
    return st;
}

static hid_t create_in_memory(void)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(access, 1 << 20, false);
    /* The name is never a file's, since HDF5 would first read all of one that was there. */
    hid_t file = H5Fcreate("/dev/null/checkpoint", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    frt_h5_close(access);
    return file;
}

static frt_status save(const image *out, const char *path, frt_error *err)
{
    ssize_t size = -1;
    if (!out->failed && H5Fflush(out->file, H5F_SCOPE_GLOBAL) >= 0)
        size = H5Fget_file_image(out->file, NULL, 0);
    void *bytes = size > 0 ? malloc((size_t)size) : NULL;
    frt_status st = FRT_OK;
    if (bytes && H5Fget_file_image(out->file, bytes, (size_t)size) == size)
        st = frt_file_write(path, bytes, (size_t)size, err);
    else
        st = frt_fail(err, FRT_ENOMEM, "%s: cannot make the checkpoint in memory", path);
    free(bytes);
    return st;
}

static frt_status write_quietly(const frt_run *run, const char *path, frt_error *err)
{
    double fingerprint[FRT_FINGERPRINT];
    frt_mesh_fingerprint(run->mesh, fingerprint);
    bool writes = frt_comm_rank() == 0;
    image out = {.file = writes ? create_in_memory() : H5I_INVALID_HID};
    if (writes)
        put_state(&out, run, fingerprint);
    frt_status st = FRT_OK;
    for (int shape = 0; st == FRT_OK && shape < FRT_ELEMENT_SHAPES; shape++)
        if (run->mesh->blocks[shape].total > 0)
            st = put_shape(&out, run, shape, err);
    if (st == FRT_OK && writes)
        st = save(&out, path, err);
    frt_h5_close(out.file);
    return frt_comm_agree(st, err);
}

frt_status frt_checkpoint_write(const frt_run *run, const char *path, frt_error *err)
{
    frt_h5_reporting reporting = frt_h5_silence();
    frt_status st = write_quietly(run, path, err);
    frt_h5_restore(reporting);
    return st;
}

#else

bool frt_checkpoints_built(void)
{
    return false;
}

frt_status frt_checkpoint_write(const frt_run *run, const char *path, frt_error *err)
{
    (void)run;
    return frt_checkpoint_unbuilt(path, err);
}

#endif

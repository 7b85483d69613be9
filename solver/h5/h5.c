#ifdef FRT_HAVE_HDF5

#include "solver/h5/h5.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernels/base/memory.h"
#include "solver/h5/older_types.h"

enum { CHUNK_ROWS = 256 };

frt_h5_reporting frt_h5_silence(void)
{
    frt_h5_reporting before = {0};
    H5Eget_auto2(H5E_DEFAULT, &before.function, &before.data);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return before;
}

void frt_h5_restore(frt_h5_reporting before)
{
    H5Eset_auto2(H5E_DEFAULT, before.function, before.data);
}

static herr_t note_lock_failure(unsigned depth, const H5E_error2_t *error, void *found)
{
    (void)depth;
    *(bool *)found |= error->min_num == H5E_CANTLOCKFILE;
    return 0;
}

/* These files never change once they have their names, so they need no lock, which many clusters'
   file systems could not give. */
frt_status frt_h5_file_open(const char *path, const char *noun, frt_h5_file *out, frt_error *err)
{
    *out = (frt_h5_file){path, H5I_INVALID_HID, frt_h5_silence()};
    if (access(path, R_OK) != 0)
        return frt_fail(err, FRT_EINPUT, "%s: cannot open: %s", path, strerror(errno));
    hid_t options = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(options, false, true);
    out->file = H5Fopen(path, H5F_ACC_RDONLY, options);
    bool lock_failed = false;
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_lock_failure, &lock_failed);
    frt_h5_close(options);
    if (out->file < 0 && lock_failed)
        return frt_fail(err, FRT_EINPUT,
                        "%s: cannot lock it, as HDF5_USE_FILE_LOCKING demands: unset that variable",
                        path);
    if (out->file < 0 && H5Fis_hdf5(path) > 0)
        return frt_fail(err, FRT_EINPUT, "%s: the %s is cut off or damaged", path, noun);
    return FRT_OK;
}

frt_status frt_h5_file_load(const char *path, frt_text *bytes, frt_h5_file *out, frt_error *err)
{
    *out = (frt_h5_file){path, H5I_INVALID_HID, frt_h5_silence()};
    frt_h5_mark_types_older(bytes->data, bytes->length);
    hid_t options = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(options, 1, false);
    H5Pset_file_image(options, bytes->data, bytes->length);
    frt_text_free(bytes);
    out->file = H5Fopen("/dev/null/image", H5F_ACC_RDONLY, options); /* the name of no file */
    frt_h5_close(options);
    return out->file >= 0 ? FRT_OK
                          : frt_fail(err, FRT_EINPUT, "%s: the file is cut off or damaged", path);
}

void frt_h5_file_close(frt_h5_file *in)
{
    frt_h5_close(in->file);
    frt_h5_restore(in->reporting);
}

int frt_h5_size(hid_t file, const char *dataset, hsize_t size[3])
{
    hid_t opened = H5Dopen2(file, dataset, H5P_DEFAULT);
    hid_t space = H5Dget_space(opened);
    int rank = H5Sget_simple_extent_ndims(space);
    size[0] = size[1] = size[2] = 0;
    rank = rank >= 0 && rank <= 3 ? H5Sget_simple_extent_dims(space, size, NULL) : -1;
    frt_h5_close(space);
    frt_h5_close(opened);
    return rank;
}

bool frt_h5_read(hid_t file, const char *dataset, hid_t type, hssize_t count, void *values)
{
    hid_t opened = H5Dopen2(file, dataset, H5P_DEFAULT);
    hid_t space = H5Dget_space(opened);
    bool read = H5Sget_simple_extent_npoints(space) == count &&
                H5Dread(opened, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0;
    frt_h5_close(space);
    frt_h5_close(opened);
    return read;
}

bool frt_h5_get(hid_t file, const char *owner, const char *name, hid_t type, hssize_t count,
                void *values)
{
    hid_t attribute = H5Aopen_by_name(file, owner, name, H5P_DEFAULT, H5P_DEFAULT);
    hid_t space = H5Aget_space(attribute);
    bool read =
        H5Sget_simple_extent_npoints(space) == count && H5Aread(attribute, type, values) >= 0;
    frt_h5_close(space);
    frt_h5_close(attribute);
    return read;
}

static bool read_fixed_text(hid_t file, const char *dataset, hid_t type, size_t most_bytes,
                            frt_text *out)
{
    size_t bytes = H5Tget_size(type);
    char *text = bytes <= most_bytes ? frt_calloc(bytes + 1, 1) : NULL;
    bool read = text && frt_h5_read(file, dataset, type, 1, text);
    if (read)
        frt_text_bytes(out, text, strlen(text));
    free(text);
    return read;
}

/* As h5py stores a string that its user assigns. */
static bool read_variable_text(hid_t file, const char *dataset, hid_t type, size_t most_bytes,
                               frt_text *out)
{
    char *text = NULL;
    bool read =
        frt_h5_read(file, dataset, type, 1, (void *)&text) && text && strlen(text) <= most_bytes;
    if (read)
        frt_text_bytes(out, text, strlen(text));
    H5free_memory(text);
    return read;
}

bool frt_h5_read_text(hid_t file, const char *dataset, size_t most_bytes, frt_text *out)
{
    hid_t opened = H5Dopen2(file, dataset, H5P_DEFAULT);
    hid_t type = H5Dget_type(opened);
    bool read = H5Tget_class(type) == H5T_STRING &&
                (H5Tis_variable_str(type) > 0 ? read_variable_text : read_fixed_text)(
                    file, dataset, type, most_bytes, out);
    frt_h5_close(type);
    frt_h5_close(opened);
    return read && !out->failed;
}

static bool read_chunk(hid_t dataset, const hsize_t whole[3], hsize_t first, double *values)
{
    hsize_t left = whole[0] - first;
    hsize_t start[3] = {first, 0, 0};
    hsize_t size[3] = {left < CHUNK_ROWS ? left : CHUNK_ROWS, whole[1], whole[2]};
    hid_t in_file = H5Dget_space(dataset);
    hid_t in_memory = H5Screate_simple(3, size, NULL);
    bool read = H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, size, NULL) >= 0 &&
                H5Dread(dataset, H5T_NATIVE_DOUBLE, in_memory, in_file, H5P_DEFAULT, values) >= 0;
    frt_h5_close(in_memory);
    frt_h5_close(in_file);
    return read;
}

/* It reads each chunk that it needs once. */
bool frt_h5_read_rows(hid_t file, const char *dataset, const int64_t *rows, int64_t count,
                      size_t width, double *values)
{
    hsize_t size[3];
    if (frt_h5_size(file, dataset, size) != 3 || size[1] > width || size[2] > width ||
        size[1] * size[2] != width ||
        (count > 0 && (hsize_t)(rows ? rows[count - 1] : count - 1) >= size[0]))
        return false;
    double *chunk = frt_calloc(CHUNK_ROWS * width, sizeof *chunk);
    hid_t opened = H5Dopen2(file, dataset, H5P_DEFAULT);
    bool read = chunk != NULL;
    for (int64_t i = 0, loaded = -1; read && i < count; i++) {
        int64_t row = rows ? rows[i] : i;
        int64_t offset = row % CHUNK_ROWS;
        int64_t first = row - offset;
        read = first == loaded || read_chunk(opened, size, (hsize_t)first, chunk);
        loaded = first;
        memcpy(values + (size_t)i * width, chunk + (size_t)offset * width, width * sizeof *chunk);
    }
    frt_h5_close(opened);
    free(chunk);
    return read;
}

#endif

/* What all readers and writers of HDF5 files share. Only for builds with HDF5. */
#ifndef FRT_H5_H5_H
#define FRT_H5_H5_H

#include <hdf5.h>

#include "kernels/base/text.h"

/* Closes any kind of identifier. Accepts the negative one of a call that failed. */
static inline void frt_h5_close(hid_t id)
{
    if (id >= 0)
        H5Idec_ref(id);
}

/* HDF5 prints its errors unless told not to, and the program around this one may want it to. */
typedef struct frt_h5_reporting {
    H5E_auto2_t function;
    void *data;
} frt_h5_reporting;

frt_h5_reporting frt_h5_silence(void);
void frt_h5_restore(frt_h5_reporting before);

/* A file that is open for reading, with HDF5 silenced meanwhile. */
typedef struct frt_h5_file {
    const char *path;
    hid_t file; /* negative if it is not in HDF5 at all, which is no failure */
    frt_h5_reporting reporting;
} frt_h5_file;

/* `noun` is what messages call it. Close it whatever the status. */
frt_status frt_h5_file_open(const char *path, const char *noun, frt_h5_file *out, frt_error *err);

/* The same from its bytes, which it takes over. Types of HDF5 2.0 can then be read too. */
frt_status frt_h5_file_load(const char *path, frt_text *bytes, frt_h5_file *out, frt_error *err);
void frt_h5_file_close(frt_h5_file *in);

/* A dataset's rank, or -1 if there is none of up to three dimensions. The rest of `size` is 0. */
int frt_h5_size(hid_t file, const char *dataset, hsize_t size[3]);

/* False unless there is such a dataset, or attribute, of exactly that size. An owner "." is the
   file. */
bool frt_h5_read(hid_t file, const char *dataset, hid_t type, hssize_t count, void *values);
bool frt_h5_get(hid_t file, const char *owner, const char *name, hid_t type, hssize_t count,
                void *values);

/* Adds to `out` a dataset that is one string. */
bool frt_h5_read_text(hid_t file, const char *dataset, size_t most_bytes, frt_text *out);

/* Some of a dataset's rows, which are in ascending order, with `width` values each. NULL is the
   first so many. */
bool frt_h5_read_rows(hid_t file, const char *dataset, const int64_t *rows, int64_t count,
                      size_t width, double *values);

#endif

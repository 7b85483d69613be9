/* What the writer and the reader of checkpoints share. Only for builds with HDF5. */
#ifndef FRT_RUN_H5_H
#define FRT_RUN_H5_H

#include <hdf5.h>

#include "solver/mesh/mesh.h"

#define FRT_CHECKPOINT_FORMAT "frtune checkpoint"

/* Sums of the elements' centres along each axis with scattered weights, then the scale to compare
   them on. Collective. It tells meshes apart, whatever the partition and the last bit. */
enum { FRT_FINGERPRINT = 4 };
void frt_mesh_fingerprint(const frt_mesh *mesh, double out[FRT_FINGERPRINT]);

/* Elements in one chunk of a shape's dataset, and in one read of it. */
enum { FRT_CHECKPOINT_CHUNK = 256 };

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

static inline frt_h5_reporting frt_h5_silence(void)
{
    frt_h5_reporting before = {0};
    H5Eget_auto2(H5E_DEFAULT, &before.function, &before.data);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return before;
}

static inline void frt_h5_restore(frt_h5_reporting before)
{
    H5Eset_auto2(H5E_DEFAULT, before.function, before.data);
}

#endif

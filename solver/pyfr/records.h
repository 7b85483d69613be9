/* The records of PyFR's files as they lie in memory. Only for builds with HDF5. */
#ifndef FRT_PYFR_RECORDS_H
#define FRT_PYFR_RECORDS_H

#include "solver/mesh/draft.h"
#include "solver/pyfr/native_file.h"

typedef struct frt_node_record {
    double location[3];
    uint16_t valency;
} frt_node_record;

/* What is across a face: an entry of the codec, and an element or -1. */
typedef struct frt_face_record {
    int16_t cidx;
    int64_t off;
} frt_face_record;

/* An element's record is so long only as its nodes are many. */
typedef struct frt_element_record {
    frt_face_record faces[FRT_MAX_FACES];
    int8_t curved;
    int64_t nodes[];
} frt_element_record;

static inline size_t frt_element_record_bytes(int nnodes)
{
    return sizeof(frt_element_record) + (size_t)nnodes * sizeof(int64_t);
}

/* The dataset of a boundary's course. */
#define FRT_COURSE_NAME "bcs/%s"
enum { FRT_COURSE_NAME_SIZE = FRT_GROUP_NAME_SIZE + 4 };

/* Their types, which the caller closes. */
hid_t frt_node_record_type(int ndims);
hid_t frt_face_record_type(void);
hid_t frt_boolean_type(void);            /* of an int8_t */
hid_t frt_sample_record_type(int ndims); /* of three doubles, for a sample's position alone */
hid_t frt_course_record_type(void);      /* of an frt_pyfrs_course, but for its name */
hid_t frt_element_record_type(frt_shape shape, int nnodes);

/* A dataset whose type has no gaps. It closes `type`, which is the one in memory. */
hid_t frt_add_records(frt_h5_frame *out, const char *name, hid_t type, int rank,
                      const hsize_t *size, const void *records);

/* Gives a mesh that has been read its `sets`. */
frt_status frt_pyfrm_read_sets(const frt_h5_file *in, frt_mesh *mesh, frt_error *err);

#endif

#ifdef FRT_HAVE_HDF5

#include "solver/pyfr/records.h"

#include "solver/pyfr/pyfrs.h"

static void insert_array(hid_t record, const char *name, size_t offset, hid_t item, int count)
{
    hid_t array = H5Tarray_create2(item, 1, &(hsize_t){(hsize_t)count});
    H5Tinsert(record, name, offset, array);
    frt_h5_close(array);
}

hid_t frt_node_record_type(int ndims)
{
    hid_t type = H5Tcreate(H5T_COMPOUND, sizeof(frt_node_record));
    insert_array(type, "location", offsetof(frt_node_record, location), H5T_NATIVE_DOUBLE, ndims);
    H5Tinsert(type, "valency", offsetof(frt_node_record, valency), H5T_NATIVE_UINT16);
    return type;
}

hid_t frt_face_record_type(void)
{
    hid_t type = H5Tcreate(H5T_COMPOUND, sizeof(frt_face_record));
    H5Tinsert(type, "cidx", offsetof(frt_face_record, cidx), H5T_NATIVE_INT16);
    H5Tinsert(type, "off", offsetof(frt_face_record, off), H5T_NATIVE_INT64);
    return type;
}

/* As h5py has it. */
hid_t frt_boolean_type(void)
{
    hid_t type = H5Tenum_create(H5T_NATIVE_INT8);
    H5Tenum_insert(type, "FALSE", &(int8_t){0});
    H5Tenum_insert(type, "TRUE", &(int8_t){1});
    return type;
}

hid_t frt_sample_record_type(int ndims)
{
    hid_t type = H5Tcreate(H5T_COMPOUND, 3 * sizeof(double));
    insert_array(type, "ploc", 0, H5T_NATIVE_DOUBLE, ndims);
    return type;
}

/* The names are those that NumPy gives where there are none. */
hid_t frt_course_record_type(void)
{
    hid_t type = H5Tcreate(H5T_COMPOUND, sizeof(frt_pyfrs_course));
    H5Tinsert(type, "f0", offsetof(frt_pyfrs_course, at_zero), H5T_NATIVE_DOUBLE);
    H5Tinsert(type, "f1", offsetof(frt_pyfrs_course, rate), H5T_NATIVE_DOUBLE);
    H5Tinsert(type, "f2", offsetof(frt_pyfrs_course, smoothed), H5T_NATIVE_DOUBLE);
    H5Tinsert(type, "f3", offsetof(frt_pyfrs_course, measured_at), H5T_NATIVE_DOUBLE);
    H5Tinsert(type, "f4", offsetof(frt_pyfrs_course, calls), H5T_NATIVE_INT64);
    return type;
}

hid_t frt_element_record_type(frt_shape shape, int nnodes)
{
    hid_t type = H5Tcreate(H5T_COMPOUND, frt_element_record_bytes(nnodes));
    hid_t face = frt_face_record_type();
    hid_t boolean = frt_boolean_type();
    insert_array(type, "nodes", offsetof(frt_element_record, nodes), H5T_NATIVE_INT64, nnodes);
    H5Tinsert(type, "curved", offsetof(frt_element_record, curved), boolean);
    insert_array(type, "faces", offsetof(frt_element_record, faces), face, frt_shape_faces(shape));
    frt_h5_close(boolean);
    frt_h5_close(face);
    return type;
}

hid_t frt_add_records(frt_h5_frame *out, const char *name, hid_t type, int rank,
                      const hsize_t *size, const void *records)
{
    hid_t packed = H5Tcopy(type);
    H5Tpack(packed);
    hid_t dataset = frt_h5_add_room(out, name, packed, rank, size);
    out->failed |= H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, records) < 0;
    frt_h5_close(packed);
    frt_h5_close(type);
    return dataset;
}

#endif

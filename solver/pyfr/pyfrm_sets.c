/* What `pyfr sampler add` and `pyfr region add` have put in a mesh's file. */
#ifdef FRT_HAVE_HDF5

#include <math.h>
#include <string.h>

#include "solver/pyfr/records.h"

enum { NAME_SIZE = FRT_SET_NAME_SIZE + 32, FACET_ROWS = 4 /* a normal, and three corners */ };

static const char *const GROUPS[] = {"plugins/sampler", "regions/stl"};

static bool read_samples(const frt_h5_file *in, const char *name, int ndims, frt_mesh_set *set)
{
    hid_t type = frt_sample_record_type(ndims);
    bool read = frt_h5_read(in->file, name, type, set->count, set->points);
    frt_h5_close(type);
    return read;
}

/* The set has room for the facets as they are stored. */
static bool read_facets(const frt_h5_file *in, const char *name, frt_mesh_set *set)
{
    int64_t facets = set->count / FACET_ROWS;
    int8_t is_closed = 0;
    hid_t boolean = frt_boolean_type();
    bool read = frt_h5_read(in->file, name, H5T_NATIVE_DOUBLE, 3 * set->count, set->points) &&
                frt_h5_get(in->file, name, "closed", boolean, 1, &is_closed);
    frt_h5_close(boolean);
    for (int64_t f = 0; f < facets; f++)
        memmove(&set->points[9 * f], &set->points[3 * (FACET_ROWS * f + 1)], 9 * sizeof(double));
    set->count = 3 * facets;
    set->is_closed = is_closed != 0;
    return read;
}

static frt_status read_set(const frt_h5_file *in, frt_mesh *mesh, frt_mesh_set *set, frt_error *err)
{
    char name[NAME_SIZE];
    hsize_t size[3];
    frt_format(name, sizeof name, "%s/%s", GROUPS[set->is_surface], set->name);
    if (frt_h5_size(in->file, name, size) < 1 || size[0] > FRT_MAX_ELEMENTS)
        return frt_native_damaged(in, name, err);
    set->count = (int64_t)size[0] * (set->is_surface ? FACET_ROWS : 1);
    FRT_TRY(FRT_ARENA_ALLOC(&mesh->arena, set->points, 3 * set->count, err));
    bool read =
        set->is_surface ? read_facets(in, name, set) : read_samples(in, name, mesh->ndims, set);
    for (int64_t i = 0; i < 3 * set->count; i++)
        read &= isfinite(set->points[i]);
    return read ? FRT_OK : frt_native_damaged(in, name, err);
}

static hsize_t count_members(const frt_h5_file *in, const char *group)
{
    H5G_info_t info;
    return H5Gget_info_by_name(in->file, group, &info, H5P_DEFAULT) >= 0 ? info.nlinks : 0;
}

frt_status frt_pyfrm_read_sets(const frt_h5_file *in, frt_mesh *mesh, frt_error *err)
{
    const hsize_t counts[2] = {count_members(in, GROUPS[0]), count_members(in, GROUPS[1])};
    if (counts[0] + counts[1] > FRT_MAX_GROUPS)
        return frt_fail(err, FRT_EINPUT, "%s: more sets of points and regions than the limit of %d",
                        in->path, FRT_MAX_GROUPS);
    FRT_TRY(FRT_ARENA_ALLOC(&mesh->arena, mesh->sets, counts[0] + counts[1], err));
    for (int g = 0; g < FRT_COUNT(GROUPS); g++) {
        for (hsize_t i = 0; i < counts[g]; i++) {
            frt_mesh_set *set = &mesh->sets[mesh->nsets++];
            set->is_surface = g == 1;
            H5Lget_name_by_idx(in->file, GROUPS[g], H5_INDEX_NAME, H5_ITER_INC, i, set->name,
                               sizeof set->name, H5P_DEFAULT);
            FRT_TRY(read_set(in, mesh, set, err));
        }
    }
    return FRT_OK;
}

#endif

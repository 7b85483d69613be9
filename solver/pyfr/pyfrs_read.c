#include "solver/pyfr/pyfrs.h"

#include <string.h>

frt_status frt_pyfrs_check_mesh(const frt_pyfrs *in, const char *uuid, frt_error *err)
{
    if (strcmp(in->uuid, uuid) == 0)
        return FRT_OK;
    return frt_fail(
        err, FRT_EINPUT,
        "%s: it is of another mesh, %s; give the very .pyfrm file that it was made with", in->path,
        in->uuid);
}

#ifdef FRT_HAVE_HDF5

#include <math.h>
#include <stdlib.h>

#include "kernels/element/basis.h"
#include "solver/pyfr/records.h"

enum { MOST_FIELDS = 4096, NAME_SIZE = 48 };

static frt_status split_fields(frt_pyfrs *in, const char *list, frt_error *err)
{
    frt_arena *arena = &in->stats.arena;
    char *rest = frt_arena_string(arena, list);
    FRT_TRY(FRT_ARENA_ALLOC(arena, in->fields, MOST_FIELDS, err));
    while (rest && in->nfields < MOST_FIELDS)
        in->fields[in->nfields++] = strsep(&rest, ",");
    bool is_plain = !strpbrk(list, "<>&\"\n");
    return in->nfields > 0 && !rest && is_plain ? FRT_OK : frt_native_damaged(in, "stats", err);
}

/* Averages that PyFR has merged have no time but the end of their last span, as in [(0, 1.5)]. */
static bool find_time(frt_pyfrs *in)
{
    const char *time = frt_ini_value(&in->stats, "solver-time-integrator", "tcurr");
    if (time)
        return frt_parse_double(time, &in->t);
    const char *range = frt_ini_value(&in->stats, "tavg", "range");
    const char *comma = range ? strrchr(range, ',') : NULL;
    char *end = NULL;
    in->t = comma ? frt_strtod(comma + 1, &end) : NAN;
    return isfinite(in->t) && end != comma + 1 && *end == ')';
}

static frt_status read_stats(frt_pyfrs *in, frt_error *err)
{
    frt_text text = {0};
    bool read =
        frt_h5_read_text(in->h5->file, "stats", FRT_INI_MAX_BYTES, &text) &&
        frt_ini_parse("stats", frt_text_string(&text), text.length, &in->stats, NULL) == FRT_OK;
    frt_text_free(&text);
    if (!read && H5Lexists(in->h5->file, "codec", H5P_DEFAULT) > 0)
        return frt_fail(err, FRT_EINPUT, "%s: this is a mesh, and not a solution", in->path);
    const char *fields = read ? frt_ini_value(&in->stats, "data", "fields") : NULL;
    in->prefix = read ? frt_ini_value(&in->stats, "data", "prefix") : NULL;
    if (!fields || !find_time(in) || !in->prefix ||
        (strcmp(in->prefix, "soln") != 0 && strcmp(in->prefix, "tavg") != 0))
        return frt_native_damaged(in, "stats", err);
    return split_fields(in, fields, err);
}

static void name_dataset(const frt_pyfrs *in, frt_shape shape, const char *suffix,
                         char name[NAME_SIZE])
{
    frt_format(name, NAME_SIZE, "%s/p%d-%s%s", in->prefix, in->order, frt_shape_name(shape),
               suffix);
}

/* Whether there are any at the file's order. */
static bool count_rows(frt_pyfrs *in)
{
    bool has_any = false;
    for (frt_shape shape = 0; shape < FRT_LINE; shape++) {
        char name[NAME_SIZE];
        hsize_t size[3];
        name_dataset(in, shape, "", name);
        frt_h5_size(in->h5->file, name, size);
        in->rows[shape] = size[0] < INT64_MAX ? (int64_t)size[0] : INT64_MAX;
        has_any |= size[0] > 0;
    }
    return has_any;
}

static frt_status find_order(frt_pyfrs *in, frt_error *err)
{
    for (in->order = FRT_MIN_ORDER; in->order <= FRT_MAX_SOLUTION_ORDER; in->order++)
        if (count_rows(in))
            return FRT_OK;
    return frt_fail(err, FRT_EINPUT, "%s: it has no values of an order from %d to %d", in->path,
                    FRT_MIN_ORDER, FRT_MAX_SOLUTION_ORDER);
}

frt_status frt_pyfrs_open(const char *path, frt_pyfrs *out, frt_error *err)
{
    *out = (frt_pyfrs){.path = path};
    FRT_TRY(FRT_ALLOC(out->h5, 1, err));
    FRT_TRY(frt_h5_file_open(path, "file", out->h5, err));
    FRT_TRY(frt_native_check(out->h5, out->uuid, err));
    FRT_TRY(read_stats(out, err));
    if (!frt_h5_read_text(out->h5->file, "config", FRT_INI_MAX_BYTES, &out->config))
        return frt_native_damaged(out, "config", err);
    out->has_controller =
        frt_h5_read(out->h5->file, "intg/pi", H5T_NATIVE_DOUBLE, 2, out->controller);
    return find_order(out, err);
}

void frt_pyfrs_close(frt_pyfrs *in)
{
    if (in->h5)
        frt_h5_file_close(in->h5);
    free(in->h5);
    frt_text_free(&in->config);
    frt_ini_free(&in->stats);
}

static bool read_course(hid_t file, const char *name, frt_pyfrs_course *course)
{
    hid_t type = frt_course_record_type();
    bool read = frt_h5_read(file, name, type, 1, course);
    frt_h5_close(type);
    return read &&
           isfinite(course->at_zero + course->rate + course->smoothed + course->measured_at);
}

/* A record that HDF5 2.0 wrote can be read only from the whole file in memory. */
frt_status frt_pyfrs_read_course(const frt_pyfrs *in, frt_pyfrs_course *course, frt_error *err)
{
    char name[FRT_COURSE_NAME_SIZE];
    frt_format(name, sizeof name, FRT_COURSE_NAME, course->boundary);
    if (H5Lexists(in->h5->file, name, H5P_DEFAULT) <= 0 || read_course(in->h5->file, name, course))
        return FRT_OK;
    frt_text bytes = {0};
    frt_status st = frt_file_read(in->path, SIZE_MAX / 2, &bytes, err);
    if (st == FRT_OK) {
        frt_h5_file loaded;
        st = frt_h5_file_load(in->path, &bytes, &loaded, err);
        if (st == FRT_OK && !read_course(loaded.file, name, course))
            st = frt_native_damaged(in, name, err);
        frt_h5_file_close(&loaded);
    }
    frt_text_free(&bytes);
    return st;
}

frt_status frt_pyfrs_elements(const frt_pyfrs *in, const frt_mesh *mesh, frt_shape shape,
                              frt_arena *arena, frt_selection *out, frt_error *err)
{
    char name[NAME_SIZE];
    int64_t total = mesh->blocks[shape].total;
    name_dataset(in, shape, "", name);
    if (in->rows[shape] > total)
        return frt_native_damaged(in, name, err);
    *out = (frt_selection){shape, in->rows[shape], NULL};
    if (out->count == total || out->count == 0)
        return FRT_OK;
    int64_t *index = NULL;
    FRT_TRY(FRT_ARENA_ALLOC(arena, index, out->count, err));
    out->index = index;
    name_dataset(in, shape, "-idxs", name);
    bool read = frt_h5_read(in->h5->file, name, H5T_NATIVE_INT64, out->count, index);
    for (int64_t i = 0; i < out->count; i++)
        read &= index[i] > (i > 0 ? index[i - 1] : -1) && index[i] < total;
    return read ? FRT_OK : frt_native_damaged(in, name, err);
}

/* From the file's points, whichever they are, by way of the default ones of its order. */
static frt_status find_map(const frt_pyfrs *in, const char *name, const frt_element *onto,
                           frt_matrix *out, frt_error *err)
{
    double points[3 * FRT_MAX_POINTS];
    hssize_t count = (hssize_t)frt_shape_points(onto->shape, in->order) * onto->ndims;
    if (!frt_h5_get(in->h5->file, name, "pts", H5T_NATIVE_DOUBLE, count, points))
        return frt_native_damaged(in, name, err);
    frt_basis *basis = NULL;
    frt_matrix fit = {0};
    frt_matrix transfer = {0};
    frt_status st = frt_basis_create(onto->shape, in->order, NULL, &basis, err);
    if (st == FRT_OK)
        st = frt_basis_fit(basis, points, &fit, err);
    if (st == FRT_EINPUT)
        frt_error_prefix(err, "%s: %s", in->path, name);
    if (st == FRT_OK)
        st = frt_basis_transfer(basis, onto->basis, FRT_VALUE, &transfer, err);
    if (st == FRT_OK)
        st = frt_matrix_multiply(&transfer, &fit, out, err);
    frt_matrix_free(&transfer);
    frt_matrix_free(&fit);
    frt_basis_free(basis);
    return st == FRT_OK ? frt_matrix_clean(out, err) : st;
}

frt_status frt_pyfrs_values(const frt_pyfrs *in, const frt_selection *rows, const frt_element *onto,
                            double **values, frt_error *err)
{
    char name[NAME_SIZE];
    frt_matrix map = {0};
    *values = NULL;
    name_dataset(in, rows->shape, "", name);
    frt_status st = find_map(in, name, onto, &map, err);
    size_t width = (size_t)in->nfields * (size_t)map.cols;
    if (st == FRT_OK)
        st = FRT_ALLOC(*values, (size_t)rows->count * width, err);
    if (st == FRT_OK &&
        !frt_h5_read_rows(in->h5->file, name, rows->index, rows->count, width, *values))
        st = frt_native_damaged(in, name, err);
    if (st == FRT_OK)
        st = frt_matrix_map_rows(&map, rows->count * in->nfields, values, err);
    frt_matrix_free(&map);
    return st;
}

#else

frt_status frt_pyfrs_open(const char *path, frt_pyfrs *out, frt_error *err)
{
    *out = (frt_pyfrs){.path = path};
    return frt_pyfr_unbuilt(path, err);
}

void frt_pyfrs_close(frt_pyfrs *in)
{
    (void)in;
}

frt_status frt_pyfrs_read_course(const frt_pyfrs *in, frt_pyfrs_course *course, frt_error *err)
{
    (void)course;
    return frt_pyfr_unbuilt(in->path, err);
}

frt_status frt_pyfrs_elements(const frt_pyfrs *in, const frt_mesh *mesh, frt_shape shape,
                              frt_arena *arena, frt_selection *out, frt_error *err)
{
    (void)mesh, (void)shape, (void)arena, (void)out;
    return frt_pyfr_unbuilt(in->path, err);
}

frt_status frt_pyfrs_values(const frt_pyfrs *in, const frt_selection *rows, const frt_element *onto,
                            double **values, frt_error *err)
{
    (void)rows, (void)onto;
    *values = NULL;
    return frt_pyfr_unbuilt(in->path, err);
}

#endif

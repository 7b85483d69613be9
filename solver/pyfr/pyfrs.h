/* PyFR's solutions and time averages. In a build without HDF5 all that can fail does, and says so.
 */
#ifndef FRT_PYFR_PYFRS_H
#define FRT_PYFR_PYFRS_H

#include "kernels/base/file.h"
#include "solver/case/ini.h"
#include "solver/output/writing.h"
#include "solver/pyfr/pyfrm.h"

static inline bool frt_is_pyfrs(const char *path)
{
    return frt_has_suffix(path, ".pyfrs");
}

/* The pressure of a boundary that steers it, as a line in time, and what has been measured. */
typedef struct frt_pyfrs_course {
    const char *boundary;
    double at_zero, rate, smoothed, measured_at;
    int64_t calls;
} frt_pyfrs_course;

/* What goes in a file. The mesh, the selections and the values must last until it is written. */
typedef struct frt_pyfrs_content {
    const frt_mesh *mesh;
    const frt_selection *elements; /* by shape, for a region; or NULL */
    const frt_element *points;     /* by shape */
    const char *uuid, *config, *stats, *prefix;
    const double *controller; /* the next step and the last error; or NULL */
    int ncourses;
    frt_pyfrs_course *courses;
    int nfields;
    frt_precision precision;
    frt_element_values values;
    const int *places[FRT_ELEMENT_SHAPES]; /* as frt_element_listed_order gives them */
} frt_pyfrs_content;

/* Collective, as frt_writing_add is. */
frt_status frt_pyfrs_start(frt_writing *writing, const char *path, const frt_pyfrs_content *content,
                           frt_error *err);

/* A file that is open for reading. */
typedef struct frt_pyfrs {
    const char *path;
    char uuid[FRT_UUID_SIZE];
    frt_text config;
    frt_ini stats;
    const char *prefix; /* "soln" or "tavg" */
    double t;
    int nfields;
    char **fields;
    bool has_controller;
    double controller[2];
    int order;
    int64_t rows[FRT_ELEMENT_SHAPES]; /* fewer than the mesh has elements, for a region */
    struct frt_h5_file *h5;
} frt_pyfrs;

/* Close it whatever the status. */
frt_status frt_pyfrs_open(const char *path, frt_pyfrs *out, frt_error *err);
void frt_pyfrs_close(frt_pyfrs *in);

/* Whether it is of the mesh with that identifier. */
frt_status frt_pyfrs_check_mesh(const frt_pyfrs *in, const char *uuid, frt_error *err);

/* Fills in that of its boundary, if the file has it. */
frt_status frt_pyfrs_read_course(const frt_pyfrs *in, frt_pyfrs_course *course, frt_error *err);

/* The elements of a whole mesh's block that it has, which the arena owns. */
frt_status frt_pyfrs_elements(const frt_pyfrs *in, const frt_mesh *mesh, frt_shape shape,
                              frt_arena *arena, frt_selection *out, frt_error *err);

/* Every field at the points of `onto`, for some of the file's rows, which are in ascending order.
   Release them with free whatever the status. */
frt_status frt_pyfrs_values(const frt_pyfrs *in, const frt_selection *rows, const frt_element *onto,
                            double **values, frt_error *err);

#endif

/* What `frtune export` wants of a case, in place of its plugins. lua/case/export.lua reads it. */
#ifndef FRT_CASE_EXPORT_REQUEST_H
#define FRT_CASE_EXPORT_REQUEST_H

#include "solver/mesh/mesh.h"

typedef struct frt_export_request {
    const char *walls;       /* names with commas between them; NULL is the volume */
    const char *free_stream; /* "RHO,SPEED,P", or NULL */
    bool gradients;
    int nfields;
    const char *const *fields; /* each is NAME=EXPRESSION */

    /* Of a .pyfrs file that is to become a .vtu file. */
    int nstored;
    const char *const *stored; /* its fields */
    const int64_t *rows;       /* by shape */
    bool is_average;
} frt_export_request;

/* Whether the file's fields are taken as they are, as they make no whole solution. */
static inline bool frt_export_is_of_stored(const frt_export_request *request, const frt_mesh *mesh)
{
    bool is_region = false;
    for (int shape = 0; request->rows && shape < FRT_ELEMENT_SHAPES; shape++)
        is_region |= request->rows[shape] < mesh->blocks[shape].total;
    return request->is_average || is_region;
}

#endif

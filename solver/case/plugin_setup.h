/* The checked settings of one output plugin. */
#ifndef FRT_CASE_PLUGIN_SETUP_H
#define FRT_CASE_PLUGIN_SETUP_H

#include <lua.h>

#include "kernels/base/memory.h"
#include "kernels/element/element.h"
#include "solver/mesh/bounds.h"
#include "solver/output/field.h"

typedef enum frt_plugin_kind {
    FRT_PLUGIN_DTSTATS,
    FRT_PLUGIN_EXPORT, /* no case asks for this: see export_request.h */
    FRT_PLUGIN_FLUIDFORCE,
    FRT_PLUGIN_FWH,
    FRT_PLUGIN_INTEGRATE,
    FRT_PLUGIN_NANCHECK,
    FRT_PLUGIN_RESIDUAL,
    FRT_PLUGIN_SAMPLER,
    FRT_PLUGIN_STEERING, /* of a boundary, which asks for it */
    FRT_PLUGIN_TAVG,
    FRT_PLUGIN_WRITER
} frt_plugin_kind;

/* A piece of a file name: text, then the time or the file's number if `field` is 't' or 'n'. */
typedef struct frt_name_part {
    const char *text;
    char field;
    const char *format; /* for printf, of a double; empty for the shortest exact form */
} frt_name_part;

/* A shape of a region that is the inside of one of the mesh's sets. */
typedef struct frt_region_solid {
    int set;
    double axes[9]; /* what each axis of the mesh is in the frame of that surface */
} frt_region_solid;

typedef struct frt_plugin_setup {
    frt_plugin_kind kind;
    const char *name;  /* unique in the case */
    const char *place; /* for messages: its file, line and section */
    int64_t nsteps;    /* accepted steps between outputs */
    double tstart;     /* tavg and fwh: when they begin */
    double dt_out;     /* writer, tavg and fwh: the time between outputs */

    /* Tables */
    const char *file;
    const char *dataset; /* in that file, if it is in HDF5 */
    bool header;
    int ncolumns;
    const char **columns; /* for tavg, the names of its deviations */
    int64_t flush_rows;

    /* A registry reference to the frt.Watch that gives its values at a point, or 0. */
    int watch;
    int nvalues;
    bool wants_gradients, wants_slope; /* the second is du/dt */
    bool wants_unfiltered;             /* the state from before the entropy filter */

    /* By the shape of an element, or of a face. One with no family is the case's own points. */
    frt_rule_request rules[FRT_SHAPES];

    int nboxes; /* integrate and fwh: they hold its region, if it has one */
    frt_bounds *boxes;
    double norm;  /* p of the L-p norm, INFINITY, or 0 for plain integrals */
    int boundary; /* in the mesh's list */

    int npoints;    /* sampler, and the observers of fwh */
    double *points; /* ndims coordinates to a point */

    int nwalls; /* export: the boundaries that it keeps to, if any */
    int *walls;

    /* steering: of a value from its start, so that what is watched comes to the target. Its nsteps
       counts right-hand sides. */
    double start, target, smoothing, gain;

    /* tavg */
    const char *sums; /* the name of the field that holds them, with so many components */
    int nsums;
    const char *meaning; /* a checkpoint's sums serve only under the same */
    bool is_continuous;

    /* writer and tavg */
    frt_precision precision; /* of an average's files, and an extract's */
    const char *folder, *series;
    int nparts;
    frt_name_part *parts;
    bool vtu, checkpoint, pyfrs;
    int nfields;
    frt_point_field *fields;
    bool has_region; /* or else it is of the whole mesh */
    int region;      /* a registry reference to its frt.kernel; 0 for the elements on `boundary` */
    bool is_shell;   /* it keeps only those of its elements that have a face on its surface */
    int layers;      /* of elements around it */
    int nsolids;     /* the region's kernel is told whether a position is in each */
    frt_region_solid *solids;
} frt_plugin_setup;

/* Whether it is a writer of .pyfrs files that have a region or gradients, and of no others. */
static inline bool frt_plugin_is_extract(const frt_plugin_setup *plugin)
{
    return plugin->kind == FRT_PLUGIN_WRITER && plugin->watch && !plugin->vtu;
}

/* Whether its files are of a copy of the whole solution. */
static inline bool frt_plugin_keeps_solution(const frt_plugin_setup *plugin)
{
    return plugin->kind == FRT_PLUGIN_WRITER && (plugin->checkpoint || plugin->pyfrs) &&
           !frt_plugin_is_extract(plugin);
}

/* Whether it looks at the faces of elements, and not into them. */
static inline bool frt_plugin_is_on_faces(const frt_plugin_setup *plugin)
{
    return plugin->kind == FRT_PLUGIN_FLUIDFORCE || plugin->kind == FRT_PLUGIN_FWH ||
           plugin->kind == FRT_PLUGIN_STEERING || plugin->nwalls > 0;
}

/* From the table on top of the stack, as lua/case/plugins.lua makes it. The arena owns the text. */
void frt_plugin_setup_copy(lua_State *lua, frt_arena *arena, frt_plugin_setup *out);

/* Likewise, from a table with `solution`, `flux` and `face_rules`. */
void frt_point_sets_copy(lua_State *lua, frt_arena *arena, frt_point_sets *out);

#endif

/* A flow case: its scheme, physics and outputs, from a PyFR .ini file or a Lua table.

   A case is read first, which checks all that does not depend on the mesh, and then bound to a
   mesh. Both forms go through the same checks, which are in lua/case. What they refuse is
   listed in one message, by binding or by a mesh that fails to load. */
#ifndef FRT_CASE_CASE_H
#define FRT_CASE_CASE_H

#include "kernels/describe/state.h"
#include "solver/case/export_request.h"
#include "solver/case/plugin_setup.h"
#include "solver/mesh/mesh.h"

enum { FRT_MAX_STAGES = 5, FRT_MAX_VARIABLES = 16 };

/* A Runge-Kutta scheme. Stage i takes the slope k at time t + c[i] h, and z, which starts as the
   solution, gains h b[i] k. The next stage's input is h a[i] k plus the solution at the start of
   the step (classical), or else plus z before that gain (two registers). In Shu and Osher's form, z
   first moves from_old[i] of the way to the step's start, and is itself the next input. */
typedef struct frt_scheme {
    int stages, order;
    bool classical, shu_osher;
    double from_old[FRT_MAX_STAGES]; /* or, if classical, whether the next input starts there */
    double a[FRT_MAX_STAGES], b[FRT_MAX_STAGES], c[FRT_MAX_STAGES];
    double e[FRT_MAX_STAGES]; /* b minus the weights of the embedded method */
} frt_scheme;

/* How the PI controller turns error norms into step sizes. */
typedef struct frt_controller {
    double alpha, beta, safety, min_factor, max_factor, dt_max;
} frt_controller;

/* Random eddies that drift through a slab. In its frame they go along the first axis, and each of
   the slots sends one through after another. */
typedef struct frt_eddy_setup {
    int64_t slots; /* 0 if there are none */
    double reach;  /* of an eddy, each way; and half the slab's thickness */
    double period; /* in which one crosses the slab */
    double widths[2];
    double origin[3], axes[9]; /* of the frame: a row for each axis */
} frt_eddy_setup;

/* Starts as {0}. */
typedef struct frt_case {
    const char *name; /* for messages: the file's path */
    lua_State *lua;
    bool owns_lua;
    int draft;             /* a registry reference to the settings */
    const char *settings;  /* as a listing: see listing.h */
    const char *mesh_file; /* the one that it names, or NULL */

    frt_precision precision; /* may be changed until the case is bound */
    int order;

    frt_scheme scheme;
    double tstart, tend, dt, dt_min;
    bool adaptive, uniform_norm;
    double atol, rtol;
    frt_controller controller;

    /* Where the case's functions are tried out. Binding picks a point of the mesh unless one is
       given, as it must be for a part of a mesh, which may be empty. */
    bool has_sample_point;
    double sample_point[3];

    const frt_export_request *export; /* if set before binding, it takes the place of the plugins */

    /* The rest is set by binding. */
    int physics; /* a registry reference to the object of lua/physics/init.lua */
    int ndims, nvars;
    const char *variables; /* their names, with a space between */
    const char *title;     /* of its system, for people */
    const char *identity;  /* tells its equations from others with the same settings, if need be */
    bool viscous;          /* whether its flux takes gradients */
    bool is_limited;       /* whether each stage changes its result, to keep it within bounds */
    frt_eddy_setup eddies;
    double ldg_beta;
    double scales[FRT_MAX_VARIABLES]; /* of a change that is large for each variable */
    const char *meaning; /* of the solution's numbers, as a listing: variables and constants */
    frt_point_sets points;
    const char **names;   /* of the variables */
    const char *config;   /* the settings as PyFR reads them */
    int64_t filter_steps; /* between uses of the modal filter, or 0 */
    int nplugins;
    frt_plugin_setup *plugins;

    frt_arena arena;
} frt_case;

/* Sections to read a case without: an .ini file's by name, and a Lua case's tables by path. */
typedef struct frt_ignored {
    int count;
    const char *const *names;
} frt_ignored;

/* A path that ends in .lua is a Lua case, and a .pyfrs file has its own; any other is an .ini file.
   `ignored` may be NULL. On failure these three leave `out` empty. */
frt_status frt_case_read(const char *path, const frt_ignored *ignored, frt_case *out,
                         frt_error *err);
frt_status frt_case_parse_ini(const char *name, const char *text, size_t length, frt_case *out,
                              frt_error *err);

/* From the table on top of the stack, which it pops. The state must outlive the case. */
frt_status frt_case_from_table(lua_State *lua, const char *name, const frt_ignored *ignored,
                               frt_case *out, frt_error *err);

/* Whether a script's result is meant as a case: a table with a `system`. */
bool frt_case_is_table(lua_State *lua, int index);

/* Reads the mesh at `path`, or if that is NULL makes or reads the one that the case names. */
frt_status frt_case_load_mesh(const frt_case *setup, const char *path, const frt_warnings *warnings,
                              frt_mesh *out, frt_error *err);

/* Checks the rest against the mesh, builds the physics, and warns of settings with no effect.
   Refusals that the message has no room for are given as warnings. The case keeps no pointer to
   the mesh. */
frt_status frt_case_bind(frt_case *setup, const frt_mesh *mesh, const frt_warnings *warnings,
                         frt_error *err);

/* Fails if the checks so far have refused anything, or if `also`, one more fault, is not NULL. */
frt_status frt_case_refuse(const frt_case *setup, const char *also, const frt_warnings *warnings,
                           frt_error *err);

void frt_case_free(frt_case *setup);

#endif

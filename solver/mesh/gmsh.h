/* Gmsh's formats 2.2 and 4.1, as text and as binary of either byte order. */
#ifndef FRT_MESH_GMSH_H
#define FRT_MESH_GMSH_H

#include "solver/mesh/draft.h"
#include "solver/mesh/gmsh_types.h"
#include "solver/mesh/scanner.h"
#include "solver/mesh/tag_table.h"

/* Adds a file's contents, which must be followed by a NUL, to a draft. */
frt_status frt_gmsh_parse(const char *path, const char *bytes, size_t count, frt_draft *out,
                          frt_error *err);

/* The rest is between the file's frame and the readers of its sections. */

/* The first groups that an entity is in. Two are enough to tell that a face is in too many. */
typedef struct frt_gmsh_groups {
    int32_t numbers[2]; /* 0 for none */
} frt_gmsh_groups;

typedef struct frt_gmsh_entities {
    frt_tag_table tags;
    frt_gmsh_groups *groups;
    size_t capacity;
} frt_gmsh_entities;

typedef struct frt_gmsh {
    frt_scanner in;
    int version; /* 2 or 4 */
    bool binary;
    frt_draft *draft;
    frt_tag_table nodes;
    frt_gmsh_entities entities[4]; /* by dimension */
    frt_gmsh_type type;            /* of the last element */
} frt_gmsh;

/* Each reads from the end of its section's first line to the start of its last. */
void frt_gmsh_read_entities(frt_gmsh *file, bool partitioned);
void frt_gmsh_read_nodes(frt_gmsh *file, bool parametric);
void frt_gmsh_read_elements(frt_gmsh *file);

#endif

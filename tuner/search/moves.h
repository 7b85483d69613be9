/* A space from the inside: what strategies move through, and what its two sources fill in. */
#ifndef FRT_SEARCH_MOVES_H
#define FRT_SEARCH_MOVES_H

#include "kernels/base/random.h"
#include "tuner/search/parameter.h"
#include "tuner/search/space.h"

typedef struct frt_rules frt_rules;

struct frt_space {
    frt_space_size size;
    frt_parameter parameters[FRT_MAX_PARAMETERS];
    bool listed;
    frt_points list;  /* every point, if it is listed */
    frt_rules *rules; /* NULL for a recorded space, which is always listed */
};

int frt_space_find_parameter(const frt_space *space, const char *name); /* or -1 */
frt_status frt_space_add_parameter(frt_space *space, const char *name, int *parameter,
                                   frt_error *err);

void frt_space_decode(const frt_space *space, const frt_point *point, frt_variant *variant);

/* `inside` says whether the variant is a point of the space. */
frt_status frt_space_locate(frt_space *space, const frt_variant *variant, frt_point *point,
                            bool *inside, frt_error *err);

/* The closest level for each setting that the space knows. It need not be a point of the space. */
frt_point frt_space_approximate(const frt_space *space, const frt_variant *variant);

/* In the next three, `found` is false if the space gave no such point. */

/* The point most like `wish`. */
frt_status frt_space_nearest(frt_space *space, const frt_point *wish, frt_random *random,
                             frt_point *out, bool *found, frt_error *err);

/* Any point; of a listed space, each as likely as another. */
frt_status frt_space_draw(frt_space *space, frt_random *random, frt_point *out, bool *found,
                          frt_error *err);

/* `from` with one parameter set to `level`, and others changed only if the space demands it. */
frt_status frt_space_move(frt_space *space, const frt_point *from, int parameter, int level,
                          frt_random *random, frt_point *out, bool *found, frt_error *err);

/* Adds to `out` the points one move away. A parameter with many values moves to some of them. */
frt_status frt_space_neighbours(frt_space *space, const frt_point *from, frt_random *random,
                                frt_points *out, frt_error *err);

#endif

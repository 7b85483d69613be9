/* The Lua side of a space: its choices form a tree, whose leaves the constraints filter. */
#ifndef FRT_SEARCH_RULES_H
#define FRT_SEARCH_RULES_H

#include "tuner/search/moves.h"

enum { FRT_MAX_CHOICES = 128 };

void frt_rules_free(frt_rules *rules); /* accepts NULL */

/* As frt_space_locate and frt_space_draw. */
frt_status frt_rules_locate(frt_rules *rules, const frt_variant *variant, frt_point *point,
                            bool *inside, frt_error *err);
frt_status frt_rules_draw(frt_rules *rules, frt_random *random, frt_point *out, bool *found,
                          frt_error *err);

/* A point like `wish`, with the same level of parameter `pinned` unless that is -1. */
frt_status frt_rules_repair(frt_rules *rules, const frt_point *wish, int pinned, frt_random *random,
                            frt_point *out, bool *found, frt_error *err);

/* A place in the tree, for going through a space that is not listed. Starts as {0}. */
typedef struct frt_cursor {
    bool started, ended;
    int path[FRT_MAX_CHOICES];
} frt_cursor;

frt_status frt_rules_next(frt_rules *rules, frt_cursor *cursor, frt_point *out, bool *found,
                          frt_error *err);

#endif

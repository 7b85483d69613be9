/* One parameter of a space: its values, numbered as levels in the order they were met. */
#ifndef FRT_SEARCH_PARAMETER_H
#define FRT_SEARCH_PARAMETER_H

#include "tuner/search/points.h"

typedef struct frt_value {
    char text[FRT_WORD_SIZE];
    double number; /* NaN for a word or a boolean */
} frt_value;

/* Starts as {0}, with a name. */
typedef struct frt_parameter {
    char name[FRT_WORD_SIZE];
    int count;
    frt_value *values; /* level l is values[l - 1] */
    size_t capacity;
    uint16_t *sorted; /* the levels: numbers in rising order, then words */
    size_t sorted_capacity;
} frt_parameter;

/* Adds the value if it is new. FRT_EINPUT if a variant could not hold it. */
frt_status frt_parameter_intern(frt_parameter *parameter, const char *text, int *level,
                                frt_error *err);

int frt_parameter_find(const frt_parameter *parameter, const char *text); /* or FRT_ABSENT */

/* The value's level; for a number that is not there, the closest; or else FRT_ABSENT. */
int frt_parameter_closest(const frt_parameter *parameter, const char *text);

/* The place of a level in `sorted`. */
int frt_parameter_rank(const frt_parameter *parameter, int level);

/* 0 between equal levels, under 1 between numbers, and 1 otherwise. */
double frt_parameter_distance(const frt_parameter *parameter, int a, int b);

void frt_parameter_free(frt_parameter *parameter);

#endif

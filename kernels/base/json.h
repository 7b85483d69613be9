/* JSON values that jansson would refuse as they are. Each returns a new reference. */
#ifndef FRT_BASE_JSON_H
#define FRT_BASE_JSON_H

#include <jansson.h>

/* Bytes that are not UTF-8 become U+FFFD, and NULL becomes null. */
json_t *frt_json_string(const char *text);

/* NaN and the infinities become null. */
json_t *frt_json_number(double value);

/* The same, but a whole number is written as an integer. */
json_t *frt_json_count(double count);

#endif

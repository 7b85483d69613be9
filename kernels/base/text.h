/* Text that ignores the process's locale: formatting, a growing buffer, and number parsing. */
#ifndef FRT_BASE_TEXT_H
#define FRT_BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernels/base/status.h"

/* snprintf and vsnprintf in the C locale. */
int frt_format(char *out, size_t size, const char *format, ...) FRT_PRINTF(3);
int frt_vformat(char *out, size_t size, const char *format, va_list args);

/* strtod in the C locale. */
double frt_strtod(const char *text, char **end);

/* True if the whole of `text` is one number that fits. */
bool frt_parse_double(const char *text, double *value);
bool frt_parse_int(const char *text, int64_t *value);

/* The choice that `word` is most likely a misspelling of, or NULL if none is close. */
const char *frt_nearest_word(const char *word, const char *const *choices, int count);

/* Starts as {0}. A failed write is remembered, so check once, with frt_text_status. */
typedef struct frt_text {
    char *data; /* NUL-terminated; NULL until the first write */
    size_t length, capacity;
    int indent;
    bool failed;
} frt_text;

void frt_text_bytes(frt_text *text, const void *bytes, size_t count);
void frt_text_add(frt_text *text, const char *format, ...) FRT_PRINTF(2);
void frt_text_vadd(frt_text *text, const char *format, va_list args);
const char *frt_text_string(const frt_text *text); /* never NULL */
frt_status frt_text_status(const frt_text *text, frt_error *err);
void frt_text_free(frt_text *text);

/* Source code, one call per line. frt_open adds " {" and indents until frt_close. */
void frt_line(frt_text *text, const char *format, ...) FRT_PRINTF(2);
void frt_blank_line(frt_text *text);
void frt_open(frt_text *text, const char *format, ...) FRT_PRINTF(2);
void frt_open_scope(frt_text *text);
void frt_close(frt_text *text);

#endif

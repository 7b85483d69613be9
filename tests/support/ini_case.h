/* A good .ini case on a small mesh, and what becomes of it when it is changed. */
#ifndef FRT_TESTS_INI_CASE_H
#define FRT_TESTS_INI_CASE_H

#include "kernels/base/text.h"
#include "solver/case/case.h"

extern const char GOOD[];

/* Pieces of other cases. */
#define INTEGRATE "[soln-plugin-integrate]\nnsteps = 1\nfile = a\n"
#define WRITER "[soln-plugin-writer]\ndt-out = 1\nbasename = a-{n}\n"
#define WALL "no-slp-adia-wall"
#define INLET "sub-in-frv\nrho = 1\n"

typedef struct reading {
    frt_status status;
    frt_case setup;
    frt_error error;
    frt_text warnings;
} reading;

/* A group's set-up and teardown. */
int make_case_mesh(void **state);
int free_case_mesh(void **state);

reading read_bytes(const char *bytes, size_t length);

/* The good case with `from` replaced, or with `to` added at its end if `from` is NULL. */
reading read_changed(const char *from, const char *to);

void release(reading *result);

/* These two release it. The first gives the initial density at (2, 3). */
double density(reading *result);
void expect_refusal(reading result, const char *words);

#endif

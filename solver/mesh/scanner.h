/* Reads the words and numbers of a Gmsh file, as text or as binary.

   The first failure is remembered, and every later call then gives zeros, so a caller checks
   `status` once for each record. */
#ifndef FRT_MESH_SCANNER_H
#define FRT_MESH_SCANNER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernels/base/status.h"

enum { FRT_SCAN_LINE = 512 };

typedef struct frt_scanner {
    const char *start, *at, *end; /* *end is NUL */
    bool binary, swapped;         /* how the numbers to come are stored */
    int size_bytes;               /* of a binary size */
    bool in_record;               /* text numbers must be on this line */
    frt_status status;
    frt_error *err;
} frt_scanner;

void frt_scan_fail(frt_scanner *in, const char *format, ...) FRT_PRINTF(2);

/* The next line that is not blank, trimmed, with control characters as '?'. False at the end. */
bool frt_scan_line(frt_scanner *in, char line[FRT_SCAN_LINE]);

/* `what` names the number in a message. In text, an int may have 64 bits. */
int64_t frt_scan_int(frt_scanner *in, const char *what);
int64_t frt_scan_size(frt_scanner *in, const char *what);
double frt_scan_real(frt_scanner *in, const char *what);

/* A number of things that follow, each of so many numbers: refused if the rest is too short. */
int64_t frt_scan_check_count(frt_scanner *in, int64_t count, int numbers_each, const char *things);

/* In text, a record takes up exactly one line. */
void frt_scan_begin_record(frt_scanner *in);
void frt_scan_end_record(frt_scanner *in, const char *what);

/* The line that the scanner has reached, from 1. It counts from the start of the file. */
int64_t frt_scan_line_number(const frt_scanner *in);

#endif

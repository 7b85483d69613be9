/* Failing with a message. The status and error types are public, in frtune.h. */
#ifndef FRT_BASE_STATUS_H
#define FRT_BASE_STATUS_H

#include "frtune.h"

#define FRT_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define FRT_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Passes a failure up. Only for functions that have nothing to release. */
#define FRT_TRY(call)                                                                              \
    do {                                                                                           \
        frt_status tried_ = (call);                                                                \
        if (tried_ != FRT_OK)                                                                      \
            return tried_;                                                                         \
    } while (0)

/* Writes the message and yields `status`. A macro, so that analysers see the value. */
#define frt_fail(err, status, ...) (frt_error_set((err), __VA_ARGS__), (status))

/* Both accept a NULL `err`. The second puts "context: " before the message already there. */
void frt_error_set(frt_error *err, const char *format, ...) FRT_PRINTF(2);
void frt_error_prefix(frt_error *err, const char *format, ...) FRT_PRINTF(2);

/* Where warnings go. Only the command line prints; a NULL `write` drops them. */
typedef struct frt_warnings {
    void (*write)(void *context, const char *message);
    void *context;
} frt_warnings;

void frt_warn(const frt_warnings *warnings, const char *format, ...) FRT_PRINTF(2);

#endif

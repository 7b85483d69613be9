/* Runs the public API's tests on each back end. Include it after cmocka.h. */
#ifndef FRT_TESTS_API_DEVICES_H
#define FRT_TESTS_API_DEVICES_H

#include <string.h>

#include "frtune.h"

/* The test's state is the name of the device. */
#define ON_DEVICE(test, device, teardown)                                                          \
    {                                                                                              \
#test "_on_" device, test, NULL, teardown, device                                          \
    }

static inline frt_context *open_or_skip(const char *device)
{
    frt_context *context = NULL;
    frt_error err;
    frt_status status = frt_context_open(NULL, device, &context, &err);
    if (status == FRT_EDEVICE && strcmp(device, "cpu") != 0) {
        print_message("%s\n", err.message);
        skip();
    }
    assert_int_equal(status, FRT_OK);
    return context;
}

#endif

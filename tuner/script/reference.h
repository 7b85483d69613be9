/* A reference that is given as source code. */
#ifndef FRT_SCRIPT_REFERENCE_H
#define FRT_SCRIPT_REFERENCE_H

#include "tuner/session/problem.h"

/* Runs the checked call on the device `spec`, and makes what it writes the sample's answer. */
frt_status frt_reference_run(const char *spec, const frt_own_variant *reference, frt_sample *sample,
                             frt_error *err);

#endif

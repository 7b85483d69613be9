/* A reference that is given as source code. */
#ifndef FRT_SCRIPT_REFERENCE_H
#define FRT_SCRIPT_REFERENCE_H

#include "tuner/session/problem.h"

/* Runs the reference's checked call in a worker on the device `spec`, and makes what it writes the
   answer of `sample`, which is the kernel's. A reference that fails in any way is FRT_EINPUT. */
frt_status frt_reference_run(const char *spec, const frt_own_variant *reference,
                             const frt_own_kernel *kernel, frt_sample *sample, frt_error *err);

#endif

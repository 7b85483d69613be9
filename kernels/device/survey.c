#include "kernels/device/survey.h"

#include "kernels/device/backend.h"

void frt_survey_add_missing(frt_survey *survey, const char *name, const char *reason)
{
    if (survey->nmissing == FRT_MAX_SURVEYED)
        return;
    frt_absence *absence = &survey->missing[survey->nmissing++];
    frt_format(absence->name, sizeof absence->name, "%s", name);
    frt_format(absence->reason, sizeof absence->reason, "%s", reason);
}

static void try_device(frt_survey *survey, const frt_backend *backend, int index)
{
    char spec[32];
    frt_format(spec, sizeof spec, "%s:%d", backend->name, index);
    frt_device *device = NULL;
    frt_error why;
    if (frt_device_open(spec, &device, &why) != FRT_OK) {
        frt_survey_add_missing(survey, backend == &frt_cpu ? backend->name : spec, why.message);
        return;
    }
    survey->devices[survey->ndevices++] = device->info;
    if (backend == &frt_cpu && !device->info.has_blas)
        frt_survey_add_missing(survey, "OpenBLAS", "no libopenblas.so.0; install libopenblas0");
    if (backend == &frt_cuda && !device->info.has_blas && index == 0)
        frt_survey_add_missing(
            survey, "cuBLAS",
            "no libcublas.so; install the CUDA toolkit or conda-forge's libcublas");
    frt_device_close(device);
}

void frt_survey_devices(frt_survey *out)
{
    out->ndevices = 0;
    out->nmissing = 0;
    for (int i = 0; i < FRT_BACKENDS; i++) {
        const frt_backend *backend = frt_backends[i];
        frt_error why;
        int count = 0;
        if (backend->count(&count, &why) != FRT_OK)
            frt_survey_add_missing(out, backend->name, why.message);
        for (int index = 0; index < count && out->ndevices < FRT_MAX_SURVEYED; index++)
            try_device(out, backend, index);
    }
}

/* What can run on this machine, and why the rest cannot. */
#ifndef FRT_DEVICE_SURVEY_H
#define FRT_DEVICE_SURVEY_H

#include "kernels/device/device.h"

enum { FRT_MAX_SURVEYED = 48 };

typedef struct frt_absence {
    char name[32];    /* a back end, a device or a library */
    char reason[320]; /* with the remedy */
} frt_absence;

typedef struct frt_survey {
    int ndevices, nmissing;
    frt_device_info devices[FRT_MAX_SURVEYED];
    frt_absence missing[FRT_MAX_SURVEYED];
} frt_survey;

void frt_survey_devices(frt_survey *out);
void frt_survey_add_missing(frt_survey *survey, const char *name, const char *reason);

#endif

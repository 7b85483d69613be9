/* A device's description as JSON, as `frtune devices` and calibrations have it. */
#ifndef FRT_DEVICE_INFO_JSON_H
#define FRT_DEVICE_INFO_JSON_H

#include "kernels/base/json.h"
#include "kernels/device/device.h"

json_t *frt_device_info_json(const frt_device_info *info);

/* What is missing or out of range reads as 0. The language follows from the back end. */
void frt_device_info_from_json(const json_t *object, frt_device_info *out);

#endif

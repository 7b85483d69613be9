#include "models/stored.h"

frt_status frt_calibration_store(frt_db *db, const frt_calibration *calibration, frt_error *err)
{
    frt_text text = {0};
    frt_status st = frt_calibration_write(calibration, &text, err);
    if (st == FRT_OK)
        st = frt_db_put_device(db, &calibration->device, text.data, err);
    frt_text_free(&text);
    return st;
}

bool frt_calibration_find(frt_db *db, const frt_device_info *device, frt_calibration *out)
{
    if (frt_calibration_recall(device, out))
        return true;
    frt_arena arena = {0};
    frt_db_device_entry *entries = NULL;
    int count = 0;
    if (!db || frt_db_devices(db, &arena, &entries, &count, NULL) != FRT_OK)
        count = 0;
    frt_db_device wanted = frt_db_device_of(device);
    bool found = false;
    for (int i = 0; i < count && !found; i++) {
        frt_db_device other = frt_db_device_of(&entries[i].info);
        found = frt_db_same_device(&wanted, &other) &&
                frt_calibration_read(entries[i].calibration, out, NULL) == FRT_OK;
    }
    if (found)
        out->device = *device;
    frt_arena_free(&arena);
    return found;
}

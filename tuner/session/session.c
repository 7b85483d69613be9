/* A session's lifetime, its turns on the device, and its calibration. */
#include <stdlib.h>

#include "tuner/session/internal.h"

frt_status frt_session_open(frt_device *device, frt_db *db, const frt_session_hooks *hooks,
                            frt_session **out, frt_error *err)
{
    FRT_TRY(FRT_ALLOC(*out, 1, err));
    frt_session *session = *out;
    session->device = device;
    session->info = frt_device_describe(device);
    session->db = db;
    if (hooks)
        session->hooks = *hooks;
    return FRT_OK;
}

static frt_status stop_worker(void *context, int index, int thread, frt_error *err)
{
    (void)thread;
    (void)err;
    frt_worker_stop(((frt_worker **)context)[index]);
    return FRT_OK;
}

void frt_session_rest(frt_session *session)
{
    frt_worker *running[FRT_MAX_THREADS + 1] = {&session->runner};
    int count = 1;
    for (int i = 0; i < FRT_MAX_THREADS; i++)
        if (session->compilers[i].pid)
            running[count++] = &session->compilers[i];
    frt_parallel_for(count, count, stop_worker, (void *)running, NULL);
}

void frt_session_close(frt_session *session)
{
    if (!session)
        return;
    frt_session_rest(session);
    frt_lock_release(&session->lock);
    free(session);
}

bool frt_session_stopped(const frt_session *session)
{
    return session->hooks.stop && *session->hooks.stop;
}

void frt_session_report(frt_session *session, double fraction, const char *format, ...)
{
    char doing[256];
    va_list args;
    va_start(args, format);
    frt_vformat(doing, sizeof doing, format, args);
    va_end(args);
    session->fraction = fraction;
    if (session->hooks.progress)
        session->hooks.progress(session->hooks.context, fraction, doing);
}

static bool keep_waiting(void *context)
{
    frt_session *session = context;
    frt_session_report(session, session->fraction, "waiting for another tuner's turn to end");
    return !frt_session_stopped(session);
}

frt_status frt_session_take_turn(frt_session *session, frt_lock_purpose purpose, frt_error *err)
{
    frt_lock_release(&session->lock);
    if (frt_lock_take(&session->lock, session->info, purpose, keep_waiting, session))
        return FRT_OK;
    return frt_fail(err, FRT_ERUN, "interrupted");
}

frt_status frt_session_lock_device(frt_session *session, frt_error *err)
{
    return frt_session_take_turn(session, FRT_FOR_TIMING, err);
}

void frt_session_unlock_device(frt_session *session)
{
    frt_lock_release(&session->lock);
}

static bool report_calibration(void *context, double fraction, const char *step)
{
    (void)fraction;
    frt_session *session = context;
    frt_session_report(session, session->fraction, "calibrating: %s", step);
    return !frt_session_stopped(session);
}

frt_status frt_session_calibrate(frt_session *session, frt_error *err)
{
    if (!session->calibrated)
        session->calibrated = frt_calibration_recall(session->info, &session->calibration);
    if (session->calibrated)
        return FRT_OK;
    FRT_TRY(frt_session_lock_device(session, err));
    frt_calibrate_options options = {.progress = report_calibration, .context = session};
    frt_status st = frt_calibrate(session->device, &options, &session->calibration, err);
    frt_session_unlock_device(session);
    session->calibrated = st == FRT_OK;
    return st;
}

static bool has_full_calibration(frt_session *session)
{
    frt_arena arena = {0};
    frt_db_device ours = frt_db_device_of(session->info);
    frt_db_device_entry *entries = NULL;
    int count = 0;
    bool full = false;
    frt_db_devices(session->db, &arena, &entries, &count, NULL);
    for (int i = 0; i < count && entries; i++) {
        frt_db_device device = frt_db_device_of(&entries[i].info);
        frt_calibration stored;
        if (frt_db_same_device(&device, &ours) &&
            frt_calibration_read(entries[i].calibration, &stored, NULL) == FRT_OK)
            full = stored.full;
    }
    frt_arena_free(&arena);
    return full;
}

/* A quick calibration does not displace a full one. */
frt_status frt_session_store_calibration(frt_session *session, frt_error *err)
{
    if (session->calibration_stored)
        return FRT_OK;
    frt_text text = {0};
    frt_status st = FRT_OK;
    if (session->calibration.full || session->calibration.nbeaten > 0 ||
        !has_full_calibration(session))
        st = frt_calibration_write(&session->calibration, &text, err);
    if (st == FRT_OK)
        st = frt_db_put_device(session->db, session->info, text.data, err);
    session->calibration_stored = st == FRT_OK;
    frt_text_free(&text);
    return st;
}

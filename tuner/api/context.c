#include "tuner/api/context.h"

#include <stdlib.h>

const char *frt_version(void)
{
    return FRT_VERSION;
}

frt_status frt_context_open(const char *database, const char *device, frt_context **out,
                            frt_error *err)
{
    *out = NULL;
    frt_context *context = NULL;
    FRT_TRY(FRT_ALLOC(context, 1, err));
    pthread_mutex_init(&context->turn, NULL);

    frt_status st = database ? frt_db_open(database, FRT_DB_READ, &context->db, err) : FRT_OK;
    if (st == FRT_OK)
        st = frt_device_open_guest(device, &context->device, err);
    if (st == FRT_OK)
        *out = context;
    else
        frt_context_close(context);
    return st;
}

void frt_context_close(frt_context *context)
{
    if (!context)
        return;
    frt_device_close(context->device);
    frt_db_close(context->db);
    pthread_mutex_destroy(&context->turn);
    free(context);
}

const char *frt_context_device(const frt_context *context)
{
    return frt_device_describe(context->device)->spec;
}

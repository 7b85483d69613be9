#include "tuner/session/parallel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct loop {
    int count;
    frt_loop_body *body;
    void *context;
    atomic_int next, threads;
    atomic_bool failed;
    frt_status status;
    frt_error *err;
} loop;

static void *take_part(void *context)
{
    loop *shared = context;
    int thread = atomic_fetch_add(&shared->threads, 1);
    while (!atomic_load(&shared->failed)) {
        int index = atomic_fetch_add(&shared->next, 1);
        if (index >= shared->count)
            break;
        frt_error err;
        frt_status st = shared->body(shared->context, index, thread, &err);
        if (st != FRT_OK && !atomic_exchange(&shared->failed, true))
            shared->status = frt_fail(shared->err, st, "%s", err.message);
    }
    return NULL;
}

frt_status frt_parallel_for(int count, int threads, frt_loop_body *body, void *context,
                            frt_error *err)
{
    loop shared = {.count = count, .body = body, .context = context, .err = err};
    pthread_t helpers[FRT_MAX_THREADS];
    int started = 0;
    while (started + 1 < threads && started + 1 < count && started + 1 < FRT_MAX_THREADS &&
           pthread_create(&helpers[started], NULL, take_part, &shared) == 0)
        started++;
    take_part(&shared);
    for (int i = 0; i < started; i++)
        pthread_join(helpers[i], NULL);
    return shared.status;
}

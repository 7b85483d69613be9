/* The attempts of one round: emitting and compiling them side by side. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/clock.h"
#include "tuner/session/internal.h"

frt_status frt_batch_add(frt_batch *batch, frt_job *job, const frt_variant *variant,
                         frt_attempt **out, frt_error *err)
{
    FRT_TRY(FRT_RESERVE(batch->attempts, batch->capacity, batch->count + 1, err));
    *out = &batch->attempts[batch->count++];
    **out = (frt_attempt){.job = job,
                          .variant = *variant,
                          .entry = FRT_NO_ENTRY,
                          .resources = {-1, -1, -1},
                          .max_error = NAN,
                          .timing = {NAN, NAN, 0}};
    return FRT_OK;
}

void frt_batch_free(frt_batch *batch)
{
    for (int i = 0; i < batch->count; i++)
        frt_source_free(&batch->attempts[i].code.source);
    free(batch->attempts);
    *batch = (frt_batch){0};
}

/* Two variants of one source may differ in their launch alone. */
static void hash_own(frt_attempt *attempt)
{
    const frt_call *call = &attempt->code.calls[FRT_CHECKED];
    frt_hash hash = frt_hash_start();
    frt_hash_string(&hash, frt_text_string(&attempt->code.source.code));
    frt_hash_bytes(&hash, call->launch.blocks, sizeof call->launch.blocks);
    frt_hash_bytes(&hash, call->launch.threads, sizeof call->launch.threads);
    frt_hash_int(&hash, (int64_t)call->launch.shared_bytes);
    for (int i = 0; i < call->nargs; i++) {
        const frt_arg *arg = &call->args[i];
        bool narrow = arg->kind == FRT_ARG_I32 || arg->kind == FRT_ARG_F32;
        frt_hash_int(&hash, narrow ? arg->i32 : arg->i64);
    }
    frt_hash_finish(&hash, attempt->hash);
}

static frt_status emit_own(frt_attempt *attempt)
{
    const frt_own_kernel *own = attempt->job->problem->own;
    frt_own_variant variant = {0};
    frt_status st = own->emit(own->context, &attempt->variant, &variant, &attempt->reason);
    frt_source *source = &attempt->code.source;
    source->code = variant.code;
    frt_format(source->entry, sizeof source->entry, "%s", variant.entry);
    memcpy(attempt->code.calls, variant.calls, sizeof variant.calls);
    if (st == FRT_OK)
        hash_own(attempt);
    return st;
}

static frt_status emit_graph(const frt_device_info *device, frt_attempt *attempt)
{
    const frt_graph *graph = &attempt->job->problem->description->graph;
    FRT_TRY(frt_emit(graph, &attempt->variant, device, &attempt->code.source, &attempt->reason));
    frt_source_hash(&attempt->code.source, attempt->hash);
    return FRT_OK;
}

/* A stored variant that has become nonsense is no fault of the user's script. */
static frt_status settle_emission(frt_attempt *attempt, frt_status st, frt_error *err)
{
    attempt->unfit = st == FRT_UNFIT || (st == FRT_EINPUT && attempt->entry != FRT_NO_ENTRY);
    if (st == FRT_OK || attempt->unfit)
        return FRT_OK;
    return frt_fail(err, st, "kernel '%s': %s", attempt->job->result->name,
                    attempt->reason.message);
}

typedef struct batch_loop {
    const frt_campaign *campaign;
    frt_attempt *attempts;
} batch_loop;

static frt_status emit_one(void *context, int index, int thread, frt_error *err)
{
    (void)thread;
    const batch_loop *loop = context;
    frt_attempt *attempt = &loop->attempts[index];
    if (attempt->job->problem->own)
        return FRT_OK;
    return settle_emission(attempt, emit_graph(loop->campaign->session->info, attempt), err);
}

frt_status frt_batch_emit(const frt_campaign *campaign, frt_batch *batch, int first, frt_error *err)
{
    if (first == batch->count)
        return FRT_OK;
    for (int i = first; i < batch->count; i++) {
        frt_attempt *attempt = &batch->attempts[i];
        if (attempt->job->problem->own)
            FRT_TRY(settle_emission(attempt, emit_own(attempt), err));
    }
    batch_loop loop = {campaign, batch->attempts + first};
    return frt_parallel_for(batch->count - first, campaign->options.jobs, emit_one, &loop, err);
}

void frt_attempt_pack(const frt_attempt *attempt, frt_text *message)
{
    const frt_own_kernel *own = attempt->job->problem->own;
    frt_pack_code(message, &attempt->code, own ? own->flags : NULL);
}

bool frt_attempt_is_late(const frt_campaign *campaign, const frt_attempt *attempt)
{
    return !attempt->essential && campaign->search_deadline > 0 &&
           frt_now() > campaign->search_deadline;
}

static frt_status compile(const frt_campaign *campaign, frt_worker *worker, frt_attempt *attempt,
                          frt_error *err)
{
    const frt_session *session = campaign->session;
    FRT_TRY(frt_worker_start(worker, session->info, true, session->hooks.stop, err));
    frt_patience patience = {campaign->options.compile_timeout,
                             attempt->essential ? 0 : campaign->search_deadline,
                             session->hooks.stop};
    frt_text message = {0};
    frt_attempt_pack(attempt, &message);
    frt_reply reply;
    double start = frt_now();
    frt_status st = frt_worker_call(worker, (frt_request){.task = FRT_TASK_COMPILE}, &message,
                                    patience, &reply, err);
    frt_text_free(&message);
    FRT_TRY(st);
    attempt->compile_seconds = frt_now() - start;
    attempt->compiled = reply.outcome == FRT_TRIAL_OK;
    if (attempt->compiled) {
        attempt->resources = reply.resources;
        return FRT_OK;
    }
    attempt->outcome = FRT_TRIAL_NO_COMPILE;
    attempt->reason = reply.error;
    if (reply.outcome != FRT_TRIAL_NO_COMPILE)
        frt_error_prefix(&attempt->reason, "the compiler");
    return FRT_OK;
}

/* Index 0 starts the runner, so that opening the device overlaps the compiles. */
static frt_status compile_one(void *context, int index, int thread, frt_error *err)
{
    const batch_loop *loop = context;
    frt_session *session = loop->campaign->session;
    if (index == 0)
        return frt_session_start_runner(session, err);
    if (frt_session_stopped(session))
        return frt_fail(err, FRT_ERUN, "interrupted");

    frt_attempt *attempt = &loop->attempts[index - 1];
    attempt->compiled = attempt->code.source.library;
    attempt->abandoned = frt_attempt_is_late(loop->campaign, attempt);
    if (attempt->unfit || attempt->twin || attempt->compiled || attempt->abandoned)
        return FRT_OK;
    frt_status st = compile(loop->campaign, &session->compilers[thread], attempt, err);
    attempt->abandoned = st == FRT_ERUN && frt_attempt_is_late(loop->campaign, attempt);
    return attempt->abandoned ? FRT_OK : st;
}

frt_status frt_batch_compile(const frt_campaign *campaign, frt_batch *batch, frt_error *err)
{
    frt_session *session = campaign->session;
    FRT_TRY(frt_session_take_turn(session, FRT_FOR_COMPILING, err));
    batch_loop loop = {campaign, batch->attempts};
    frt_status st =
        frt_parallel_for(batch->count + 1, campaign->options.jobs, compile_one, &loop, err);
    frt_session_unlock_device(session);
    return st;
}

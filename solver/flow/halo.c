/* Trades face slots with other ranks. They lie together by rank, so nothing needs packing. */
#include <stdlib.h>
#include <string.h>

#include "solver/flow/flow_parts.h"

/* What goes to one peer and comes from it, in bytes: where in the slots, and where if staged. */
typedef struct message {
    size_t bytes, in_slots, in_staging;
} message;

typedef struct trade {
    message out, in;
} trade;

/* An array of slots that travels, and where its part of the staging buffer starts. */
typedef struct cargo {
    const frt_buffer *slots;
    size_t point_bytes, in_staging;
} cargo;

enum { MOST_CARGOES = 2 };

static size_t halo_points(const frt_flow *flow)
{
    return flow->domain->slot_points - flow->domain->peers->sent;
}

/* Returns how many there are. A state takes its bounds along, if it has any. */
static int list_cargoes(const frt_flow *flow, bool is_flux, cargo out[MOST_CARGOES])
{
    const frt_case *setup = flow->plan->setup;
    const frt_array *bounds = is_flux ? NULL : frt_flow_find_array(flow, -1, "bounds");
    size_t real = frt_real_bytes(setup->precision);
    out[0] = (cargo){&frt_flow_find_array(flow, -1, is_flux ? "flux" : "state")->buffer,
                     real * setup->nvars, 0};
    if (bounds)
        out[1] = (cargo){&bounds->buffer, real, out->point_bytes * halo_points(flow)};
    return bounds ? 2 : 1;
}

static message message_of(const frt_flow *flow, const cargo *it, int64_t first, int64_t points)
{
    size_t size = it->point_bytes;
    return (message){points * size, first * size,
                     it->in_staging + (first - flow->domain->peers->sent) * size};
}

/* With one slot, the flux goes from each face's owner, and the state to it. */
static trade trade_with(const frt_flow *flow, const frt_peer *peer, const cargo *it, bool is_flux)
{
    int64_t mine = peer->owned_points;
    int64_t theirs = peer->points - mine;
    if (!flow->domain->has_one_slot)
        return (trade){message_of(flow, it, peer->sent, peer->points),
                       message_of(flow, it, peer->received, peer->points)};
    if (is_flux)
        return (trade){message_of(flow, it, peer->sent, mine),
                       message_of(flow, it, peer->received, theirs)};
    return (trade){message_of(flow, it, peer->sent + mine, theirs),
                   message_of(flow, it, peer->received + theirs, mine)};
}

/* Device memory goes straight to an MPI that takes it, unless the user says otherwise. */
static frt_status wants_direct_mpi(const frt_device_info *device, bool *wanted, frt_error *err)
{
    const char *setting = getenv("FRTUNE_CUDA_AWARE_MPI");
    bool demanded = setting && strcmp(setting, "1") == 0;
    bool forbidden = setting && strcmp(setting, "0") == 0;
    if (setting && *setting && !demanded && !forbidden)
        return frt_fail(err, FRT_EINPUT, "FRTUNE_CUDA_AWARE_MPI must be 0 or 1, not '%s'", setting);
    *wanted = device->language == FRT_CUDA && !forbidden && frt_comm_cuda_aware();
    if (device->language == FRT_CUDA && demanded && !*wanted)
        return frt_fail(err, FRT_EINPUT,
                        "FRTUNE_CUDA_AWARE_MPI is 1, but this MPI is not CUDA-aware");
    return FRT_OK;
}

frt_status frt_halo_create(frt_flow *flow, frt_error *err)
{
    const frt_domain *domain = flow->domain;
    const frt_device_info *device = frt_device_describe(flow->device);
    if (domain->npeers == 0)
        return FRT_OK;
    bool direct = false;
    FRT_TRY(wants_direct_mpi(device, &direct, err));
    FRT_TRY(frt_exchange_create(2 * MOST_CARGOES * domain->npeers, &flow->exchange, err));
    flow->stages_halo = device->language != FRT_C && !direct;
    if (!flow->stages_halo)
        return FRT_OK;
    cargo cargoes[MOST_CARGOES];
    const cargo *last = &cargoes[list_cargoes(flow, false, cargoes) - 1];
    size_t bytes = last->in_staging + last->point_bytes * halo_points(flow);
    return frt_buffer_create(flow->device, bytes, FRT_PINNED, &flow->staging, err);
}

static void post_messages(frt_flow *flow, bool is_flux)
{
    cargo cargoes[MOST_CARGOES];
    char *staging = flow->staging.host;
    for (int c = 0, count = list_cargoes(flow, is_flux, cargoes); c < count; c++) {
        char *slots = cargoes[c].slots->handle;
        for (int p = 0; p < flow->domain->npeers; p++) {
            const frt_peer *peer = &flow->domain->peers[p];
            trade it = trade_with(flow, peer, &cargoes[c], is_flux);
            char *in = flow->stages_halo ? staging + it.in.in_staging : slots + it.in.in_slots;
            char *out = flow->stages_halo ? staging + it.out.in_staging : slots + it.out.in_slots;
            frt_exchange_receive(flow->exchange, peer->rank, in, it.in.bytes);
            frt_exchange_send(flow->exchange, peer->rank, out, it.out.bytes);
        }
    }
}

static frt_status copy_aside(frt_flow *flow, bool is_flux, bool outward, frt_error *err)
{
    cargo cargoes[MOST_CARGOES];
    for (int c = 0, count = list_cargoes(flow, is_flux, cargoes); c < count; c++) {
        const frt_buffer *slots = cargoes[c].slots;
        for (int p = 0; p < flow->domain->npeers; p++) {
            trade it = trade_with(flow, &flow->domain->peers[p], &cargoes[c], is_flux);
            if (outward && it.out.bytes > 0)
                FRT_TRY(frt_aside_copy(flow->device, &flow->staging, it.out.in_staging, slots,
                                       it.out.in_slots, it.out.bytes, err));
            if (!outward && it.in.bytes > 0)
                FRT_TRY(frt_aside_copy(flow->device, slots, it.in.in_slots, &flow->staging,
                                       it.in.in_staging, it.in.bytes, err));
            flow->usage.downloaded += outward ? it.out.bytes : 0;
            flow->usage.uploaded += outward ? 0 : it.in.bytes;
        }
    }
    return FRT_OK;
}

/* A cpu has written the slots by the time that this is called, and a GPU has only been asked to. */
static bool is_behind(const frt_flow *flow)
{
    return frt_device_describe(flow->device)->language != FRT_C;
}

frt_status frt_halo_send(frt_flow *flow, bool is_flux, frt_status st, frt_error *err)
{
    if (!flow->exchange)
        return st;
    if (!is_behind(flow)) {
        post_messages(flow, is_flux);
        return st;
    }
    FRT_TRY(st);
    FRT_TRY(frt_aside_fork(flow->device, err));
    return flow->stages_halo ? copy_aside(flow, is_flux, true, err) : FRT_OK;
}

/* A GPU has by now been given the interior's kernels, which run while the host waits here. */
frt_status frt_halo_await(frt_flow *flow, bool is_flux, frt_status st, frt_error *err)
{
    if (!flow->exchange)
        return st;
    if (is_behind(flow)) {
        if (st == FRT_OK)
            st = frt_aside_wait(flow->device, err);
        post_messages(flow, is_flux);
    }
    frt_exchange_wait(flow->exchange);
    if (!flow->stages_halo || st != FRT_OK)
        return st;
    FRT_TRY(copy_aside(flow, is_flux, false, err));
    return frt_aside_join(flow->device, err);
}

/* The host's share of the steps and their outputs, which it does in order, a few batches behind the
   device. How far behind is a count and never a time, so all ranks communicate at the same points.
 */
#include <math.h>
#include <stdlib.h>

#include "kernels/base/clock.h"
#include "solver/parallel/comm.h"
#include "solver/run/state.h"

/* Degrees of freedom times stages in a batch, unless one step has more: a millisecond of a GPU. */
static const double BATCH_WORK = 1 << 25;

static int count_costs(const frt_run *run)
{
    return FRT_PLUGIN_COSTS + run->setup->nplugins;
}

frt_status frt_batches_create(frt_run *run, frt_error *err)
{
    for (int i = 0; i < FRT_READINGS; i++)
        FRT_TRY(FRT_ALLOC(run->batches[i].orders, count_costs(run), err));
    return FRT_OK;
}

void frt_batches_choose_size(frt_run *run)
{
    int64_t lead = frt_device_describe(run->device)->language == FRT_C ? 0 : FRT_READINGS - 1;
    frt_comm_reduce_int(&lead, 1, FRT_COMM_MIN);
    run->lead = (int)lead;
    double steps = BATCH_WORK / ((double)frt_run_describe(run).dofs * run->setup->scheme.stages);
    run->most_steps = lead > 0 ? (int)fmax(1, fmin(steps, FRT_MOST_STEPS)) : 1;
}

void frt_batches_free(frt_run *run)
{
    for (frt_batch *batch = run->batches; batch < run->batches + FRT_READINGS; batch++) {
        frt_event_free(run->device, &batch->stepped.done);
        for (int cost = 0; batch->orders && cost < count_costs(run); cost++)
            frt_event_free(run->device, &batch->orders[cost].done);
        free(batch->orders);
    }
}

/* Dealing with one */

static frt_status wait_for(frt_run *run, frt_batch *batch, frt_error *err)
{
    if (!batch->stepped.is_placed)
        return FRT_OK;
    frt_event *last = &batch->stepped.done;
    FRT_TRY(frt_event_wait(run->device, last, err));
    for (int cost = 0; cost < count_costs(run); cost++) {
        frt_order *order = &batch->orders[cost];
        double seconds = 0;
        if (!order->is_placed)
            continue;
        FRT_TRY(frt_event_wait(run->device, &order->done, err));
        FRT_TRY(frt_events_apart(run->device, last, &order->done, &seconds, err));
        run->costs[cost].seconds += seconds;
        last = &order->done;
    }
    return FRT_OK;
}

static frt_status write_outputs(frt_run *run, const frt_batch *batch, bool hidden, frt_error *err)
{
    for (int i = 0; i < run->setup->nplugins; i++) {
        frt_plugin *plugin = &run->plugins[i];
        bool every_batch = plugin->setup->kind == FRT_PLUGIN_DTSTATS;
        if (!batch->orders[FRT_PLUGIN_COSTS + i].is_placed && !every_batch)
            continue;
        double began = frt_now();
        FRT_TRY(frt_comm_agree(frt_plugin_write(run, plugin, batch, err), err));
        run->costs[FRT_PLUGIN_COSTS + i].seconds += hidden ? 0 : frt_now() - began;
    }

    /* Checkpoints come last, so that they count every row and file of this step. */
    for (int i = 0; i < run->setup->nplugins; i++) {
        const frt_plugin *plugin = &run->plugins[i];
        if (!batch->orders[FRT_PLUGIN_COSTS + i].is_placed ||
            !frt_plugin_keeps_solution(plugin->setup))
            continue;
        double began = frt_now();
        FRT_TRY(frt_writer_start_checkpoint(run, plugin, &batch->after, err));
        run->costs[FRT_PLUGIN_COSTS + i].seconds += hidden ? 0 : frt_now() - began;
    }
    return FRT_OK;
}

/* A failure drops the later ones. */
static frt_status take_oldest(frt_run *run, bool hidden, frt_error *err)
{
    frt_batch *batch = &run->batches[run->oldest];
    run->oldest = (run->oldest + 1) % FRT_READINGS;
    run->nbatches--;
    frt_status st = wait_for(run, batch, err);
    if (batch->stepped.is_placed)
        st = frt_comm_agree(st, err);
    if (st == FRT_OK && batch->is_checked)
        st = frt_finite_judge(run, &batch->after, batch->reading, err);
    if (st == FRT_OK) /* ranks wait for each other in every stage, so theirs is never hidden */
        st = write_outputs(run, batch, (hidden || run->nbatches > 0) && frt_comm_size() == 1, err);
    if (st != FRT_OK)
        run->nbatches = 0;
    return st;
}

frt_status frt_batches_finish(frt_run *run, bool hidden, frt_error *err)
{
    while (run->nbatches > 0)
        FRT_TRY(take_oldest(run, hidden, err));
    return FRT_OK;
}

/* Ordering one */

/* Files are made from one copy, so the last ones must be whole before it is taken again. */
static frt_status make_way_for_files(frt_run *run, frt_error *err)
{
    bool has_earlier = run->writing.jobs != NULL;
    for (int i = 0; i < run->nbatches; i++)
        has_earlier |= run->batches[(run->oldest + i) % FRT_READINGS].has_files;
    if (!has_earlier)
        return FRT_OK;
    FRT_TRY(frt_batches_finish(run, false, err));
    FRT_TRY(frt_comm_agree(frt_device_finish(run->device, err), err));
    return frt_files_finish(run, err);
}

static frt_status place(frt_run *run, frt_order *order, frt_status st, frt_error *err)
{
    order->is_placed = true;
    return frt_comm_agree(st == FRT_OK ? frt_event_set(run->device, &order->done, err) : st, err);
}

static frt_status order_outputs(frt_run *run, frt_batch *batch, bool copies, frt_error *err)
{
    if (copies)
        FRT_TRY(
            place(run, &batch->orders[FRT_COPYING], frt_flow_copy_take(run->solution, err), err));
    for (int i = 0; i < run->setup->nplugins; i++) {
        frt_plugin *plugin = &run->plugins[i];
        frt_order *order = &batch->orders[FRT_PLUGIN_COSTS + i];
        bool is_due = frt_plugin_is_due(run, plugin);
        order->has_files = frt_plugin_has_files_due(run, plugin);
        frt_status st = is_due ? frt_plugin_order(run, plugin, batch->reading, err) : FRT_OK;
        if (st == FRT_OK && copies)
            st = frt_files_copy_plugin(plugin, err);
        if (is_due || (copies && plugin->sums))
            FRT_TRY(place(run, order, st, err));
    }
    return FRT_OK;
}

/* The ring's next, with those attempts and nothing ordered. */
static frt_batch *open_batch(frt_run *run, const frt_attempts *attempts)
{
    int reading = (run->oldest + run->nbatches) % FRT_READINGS;
    frt_batch *batch = &run->batches[reading];
    *batch = (frt_batch){.attempts = *attempts,
                         .after = run->clock,
                         .reading = reading,
                         .stepped.done = batch->stepped.done,
                         .orders = batch->orders};
    for (int cost = 0; cost < count_costs(run); cost++)
        batch->orders[cost].is_placed = false;
    return batch;
}

frt_status frt_batches_add(frt_run *run, const frt_attempts *attempts, frt_error *err)
{
    bool has_output = false;
    bool has_files = false;
    bool copies = false;
    for (int i = 0; i < run->setup->nplugins && attempts->accepted; i++) {
        const frt_plugin *plugin = &run->plugins[i];
        bool is_due = frt_plugin_is_due(run, plugin);
        has_output |= is_due;
        has_files |= frt_plugin_has_files_due(run, plugin);
        copies |= is_due && frt_plugin_keeps_solution(plugin->setup);
    }
    if (has_files)
        FRT_TRY(make_way_for_files(run, err));

    frt_batch *batch = open_batch(run, attempts);
    batch->has_files = has_files;
    batch->is_checked =
        attempts->accepted && attempts->count > 0 && (has_output || frt_finite_is_due(run));
    frt_status st = FRT_OK;
    if (batch->is_checked)
        st = frt_watch_take(run->nan_watch, 0, batch->reading, err);
    /* Without this event to wait for, fixed steps would run ever further ahead of a lone device. */
    if (batch->is_checked || has_output || (!run->setup->adaptive && frt_comm_size() == 1))
        FRT_TRY(place(run, &batch->stepped, st, err));
    if (attempts->accepted)
        FRT_TRY(frt_steering_for_outputs(run, err));
    if (has_output)
        FRT_TRY(order_outputs(run, batch, copies, err));
    run->nbatches++;
    while (run->nbatches > run->lead)
        FRT_TRY(take_oldest(run, false, err));
    return FRT_OK;
}

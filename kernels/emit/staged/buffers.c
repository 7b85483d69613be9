/* Places the buffered values in one array, reusing space as soon as it is free. */
#include <stdlib.h>

#include "kernels/emit/staged/schedule.h"

/* A stretch of the array, held by a value and then by those that take it over. */
typedef struct tenancy {
    int first_value;
    int first_step, last_step;
    int size, offset;
} tenancy;

int frt_buffer_pitch(const frt_options *options, int points)
{
    if (points == 1)
        return 1;
    /* Four rows of a tile, four columns each, then fall in sixteen different banks. */
    if (options->tiles)
        return (points + 3) / 8 * 8 + 4;
    return points + options->pad;
}

/* The phase or node that writes the value's buffer, as a user. */
static int writer_of(const frt_schedule *schedule, int node)
{
    const frt_value *value = &schedule->values[node];
    if (value->first_step % 2 == 1)
        return frt_node_as_user(schedule, node);
    for (int p = 0; p < schedule->nphases; p++) {
        const frt_phase *phase = &schedule->phases[p];
        if (phase->step == value->first_step &&
            phase->points == schedule->graph->nodes[node].points)
            return p;
    }
    return -1;
}

/* A value may take the buffer of one that only its own writer still reads, point for point. */
static void find_takeovers(frt_schedule *schedule)
{
    const frt_graph *graph = schedule->graph;
    for (int i = 0; i < graph->nnodes; i++) {
        frt_value *value = &schedule->values[i];
        int writer = value->buffered ? writer_of(schedule, i) : -1;
        for (int j = 0; j < graph->nnodes && writer >= 0 && value->replaces < 0; j++) {
            frt_value *old = &schedule->values[j];
            if (old->buffered && old->last_user == writer && old->last_step == value->first_step) {
                value->replaces = j;
                old->last_user = -1;
            }
        }
    }
}

static int first_tenant(const frt_schedule *schedule, int node)
{
    while (schedule->values[node].replaces >= 0)
        node = schedule->values[node].replaces;
    return node;
}

/* Long lives go first, to the bottom, where they leave no gaps. */
static int by_lifetime(const void *a, const void *b)
{
    const tenancy *left = a;
    const tenancy *right = b;
    int longer = (right->last_step - right->first_step) - (left->last_step - left->first_step);
    if (longer != 0)
        return longer;
    return left->size != right->size ? right->size - left->size
                                     : left->first_value - right->first_value;
}

static bool collide(const tenancy *a, const tenancy *b)
{
    return a->first_step <= b->last_step && b->first_step <= a->last_step &&
           a->offset < b->offset + b->size && b->offset < a->offset + a->size;
}

/* At the lowest offset that is clear of the tenancies before it. */
static void place(tenancy *tenancies, int index)
{
    tenancy *it = &tenancies[index];
    for (bool moved = true; moved;) {
        moved = false;
        for (int other = 0; other < index; other++) {
            if (collide(it, &tenancies[other])) {
                it->offset = tenancies[other].offset + tenancies[other].size;
                moved = true;
            }
        }
    }
}

static int list_tenancies(const frt_schedule *schedule, tenancy *tenancies)
{
    const frt_graph *graph = schedule->graph;
    const frt_options *options = schedule->options;
    int count = 0;
    for (int i = 0; i < graph->nnodes; i++) {
        const frt_value *value = &schedule->values[i];
        if (!value->buffered || value->replaces >= 0)
            continue;
        tenancy *it = &tenancies[count++];
        *it = (tenancy){.first_value = i, .first_step = value->first_step};
        it->size = frt_buffer_pitch(options, graph->nodes[i].points);
        it->size *= options->team ? options->elements : 1;
        for (int j = 0; j < graph->nnodes; j++) {
            const frt_value *tenant = &schedule->values[j];
            if (tenant->buffered && tenant->last_step > it->last_step &&
                first_tenant(schedule, j) == i)
                it->last_step = tenant->last_step;
        }
    }
    return count;
}

frt_status frt_schedule_buffers(frt_schedule *schedule, frt_error *err)
{
    const frt_graph *graph = schedule->graph;
    tenancy *tenancies = NULL;
    FRT_TRY(FRT_ARENA_ALLOC(&schedule->arena, tenancies, graph->nnodes, err));
    find_takeovers(schedule);
    int count = list_tenancies(schedule, tenancies);

    int64_t total = 0;
    for (int t = 0; t < count; t++)
        total += tenancies[t].size;
    if (total > INT32_MAX / 2)
        return frt_fail(err, FRT_UNFIT, "its buffers are too large");

    qsort(tenancies, count, sizeof *tenancies, by_lifetime);
    for (int t = 0; t < count; t++) {
        place(tenancies, t);
        schedule->values[tenancies[t].first_value].offset = tenancies[t].offset;
        if (tenancies[t].offset + tenancies[t].size > schedule->buffer_size)
            schedule->buffer_size = tenancies[t].offset + tenancies[t].size;
    }
    for (int i = 0; i < graph->nnodes; i++)
        schedule->values[i].offset = schedule->values[first_tenant(schedule, i)].offset;
    return FRT_OK;
}

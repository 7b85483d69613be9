/* Forms the phases: each computes what its stores and the next stages need, and no more. */
#include "kernels/emit/staged/schedule.h"

#include <stdlib.h>

static int larger(int a, int b)
{
    return a > b ? a : b;
}

static bool is_load(const frt_node *node)
{
    return node->op == FRT_OP_LOAD || node->op == FRT_OP_FACE_READ;
}

/* Whether stages read it from a buffer that a phase has to fill. */
static bool is_handed_over(const frt_schedule *schedule, int node)
{
    const frt_value *value = &schedule->values[node];
    bool from_stage = value->stage >= 0 && schedule->stages[value->stage].method != FRT_BY_ROWS;
    return value->buffered && !from_stage;
}

static void mark_stage_values(frt_schedule *schedule)
{
    const frt_graph *graph = schedule->graph;
    for (int i = 0; i < graph->nnodes; i++) {
        frt_value *value = &schedule->values[i];
        if (value->stage < 0)
            continue;
        if (schedule->stages[value->stage].method != FRT_BY_ROWS) {
            value->buffered = true;
            value->first_step = 2 * value->level - 1;
        }
        for (int j = 0; j < graph->nodes[i].ninputs; j++) {
            const frt_node *node = &graph->nodes[graph->nodes[i].inputs[j]];
            frt_value *input = &schedule->values[graph->nodes[i].inputs[j]];
            input->direct = schedule->options->direct && node->op == FRT_OP_LOAD &&
                            !graph->operands[node->access.operand].written;
            int due = 2 * (value->level - 1);
            if (!input->direct && (!input->buffered || due < input->first_step)) {
                input->buffered = true;
                input->first_step = due;
            }
        }
    }
}

/* For each node, the last level at which a phase may compute it. */
static void find_latest(const frt_schedule *schedule, const int *store_level, int *latest)
{
    const frt_graph *graph = schedule->graph;
    for (int i = 0; i < graph->nnodes; i++)
        latest[i] = larger(schedule->values[i].level, schedule->values[i].first_step / 2);
    for (int s = 0; s < graph->nstores; s++) {
        const frt_store *store = &graph->stores[s];
        latest[store->value] = larger(latest[store->value], store_level[s]);
        if (store->when >= 0)
            latest[store->when] = larger(latest[store->when], store_level[s]);
    }
    for (int i = graph->nnodes - 1; i >= 0; i--) {
        const frt_node *node = &graph->nodes[i];
        for (int j = 0; j < node->ninputs && schedule->values[i].stage < 0; j++)
            latest[node->inputs[j]] = larger(latest[node->inputs[j]], latest[i]);
    }
}

/* A field updated in place is stored no sooner than its last load. True if any store moved. */
static bool delay_stores(const frt_graph *graph, const int *latest, int *store_level)
{
    bool moved = false;
    for (int i = 0; i < graph->nnodes; i++) {
        for (int s = 0; s < graph->nstores && is_load(&graph->nodes[i]); s++) {
            bool same = graph->stores[s].access.operand == graph->nodes[i].access.operand;
            if (same && store_level[s] < latest[i]) {
                store_level[s] = latest[i];
                moved = true;
            }
        }
    }
    return moved;
}

static frt_status find_store_levels(frt_schedule *schedule, int *store_level, frt_error *err)
{
    const frt_graph *graph = schedule->graph;
    int top = 0;
    bool has_points = false;
    for (int i = 0; i < graph->nnodes; i++) {
        top = larger(top, schedule->values[i].level);
        has_points |= graph->nodes[i].points > 1;
    }
    for (int s = 0; s < graph->nstores; s++) {
        const frt_store *store = &graph->stores[s];
        int points = frt_store_points(graph, store);
        has_points |= points > 1;
        store_level[s] = schedule->values[store->value].level;
        if (store->when >= 0)
            store_level[s] = larger(store_level[s], schedule->values[store->when].level);
    }
    /* Every point may read a per-element value, so one updated in place waits for them all. */
    for (int s = 0; s < graph->nstores && has_points; s++) {
        const frt_operand *operand = &graph->operands[graph->stores[s].access.operand];
        if (operand->kind == FRT_FIELD && operand->points == 1 && operand->read)
            store_level[s] = top + 1;
    }

    int *latest = NULL;
    FRT_TRY(FRT_ARENA_ALLOC(&schedule->arena, latest, graph->nnodes, err));
    do
        find_latest(schedule, store_level, latest);
    while (delay_stores(graph, latest, store_level));
    return FRT_OK;
}

static int find_phase(const frt_schedule *schedule, int step, int points)
{
    int p = 0;
    while (p < schedule->nphases &&
           (schedule->phases[p].step != step || schedule->phases[p].points != points))
        p++;
    return p;
}

static frt_status require(frt_schedule *schedule, int step, int points, int node, frt_error *err)
{
    int p = find_phase(schedule, step, points);
    frt_phase *phase = &schedule->phases[p];
    if (p == schedule->nphases) {
        *phase = (frt_phase){.step = step, .points = points};
        FRT_TRY(FRT_ARENA_ALLOC(&schedule->arena, phase->computes, schedule->graph->nnodes, err));
        schedule->nphases++;
    }
    phase->computes[node] = true;
    schedule->last_step = larger(schedule->last_step, step);
    return FRT_OK;
}

static int by_step(const void *a, const void *b)
{
    const frt_phase *left = a;
    const frt_phase *right = b;
    return left->step != right->step ? left->step - right->step : right->points - left->points;
}

/* A team issues its first loads together, so that it waits for memory once and not in each phase.
 */
static bool is_issued_first(const frt_schedule *schedule, int node)
{
    const frt_node *it = &schedule->graph->nodes[node];
    const frt_options *options = schedule->options;
    return options->team && schedule->nstages > 0 && is_load(it) && it->points > 1 &&
           (options->early || schedule->values[node].buffered);
}

/* Makes the phases, each with `computes` marking its results. */
static frt_status create_phases(frt_schedule *schedule, frt_error *err)
{
    const frt_graph *graph = schedule->graph;
    int *store_level = NULL;
    FRT_TRY(FRT_ARENA_ALLOC(&schedule->arena, store_level, graph->nstores, err));
    FRT_TRY(find_store_levels(schedule, store_level, err));

    for (int i = 0; i < graph->nnodes; i++) {
        int points = graph->nodes[i].points;
        if (is_issued_first(schedule, i))
            FRT_TRY(require(schedule, -1, points, i, err));
        if (is_handed_over(schedule, i))
            FRT_TRY(require(schedule, schedule->values[i].first_step, points, i, err));
    }
    for (int s = 0; s < graph->nstores; s++) {
        const frt_store *store = &graph->stores[s];
        int points = frt_store_points(graph, store);
        FRT_TRY(require(schedule, 2 * store_level[s], points, store->value, err));
        if (store->when >= 0)
            FRT_TRY(require(schedule, 2 * store_level[s], points, store->when, err));
    }
    qsort(schedule->phases, schedule->nphases, sizeof(frt_phase), by_step);
    for (int s = 0; s < graph->nstores; s++)
        schedule->store_phase[s] =
            find_phase(schedule, 2 * store_level[s], frt_store_points(graph, &graph->stores[s]));
    return FRT_OK;
}

/* Notes a read of a value's buffer. `user` is -1 if it reads other points than it writes. */
static void use_buffer(frt_value *value, int step, int user)
{
    if (step > value->last_step) {
        value->last_step = step;
        value->last_user = user;
    } else if (step == value->last_step && user != value->last_user) {
        value->last_user = -1;
    }
}

/* Arranges for the phase to get a value from an earlier step. False if it is to compute it. */
static bool receive(frt_schedule *schedule, int p, int index)
{
    const frt_phase *phase = &schedule->phases[p];
    const frt_node *node = &schedule->graph->nodes[index];
    frt_value *value = &schedule->values[index];
    int user = node->points == phase->points ? p : -1;
    if (value->buffered && !is_handed_over(schedule, index)) {
        use_buffer(value, phase->step, user);
        return true;
    }
    if (value->phase < 0 || node->points <= 1)
        return false;

    int source_step = schedule->phases[value->phase].step;
    bool is_cheap = node->ninputs == 0 && !is_load(node);
    if (value->buffered && phase->step > value->first_step && !schedule->options->keep) {
        use_buffer(value, phase->step, user);
    } else if (source_step < 0 || (schedule->options->keep && !is_cheap)) {
        value->kept = true;
    } else if (node->ninputs == 0) {
        return false;
    } else {
        value->buffered = true;
        value->first_step = source_step;
        use_buffer(value, phase->step, user);
    }
    return true;
}

static int cost_of(const frt_graph *graph, const frt_node *node)
{
    if (node->op == FRT_OP_APPLY)
        return 2 * frt_matrix_widest_row(&graph->matrices[node->index]);
    return node->op == FRT_OP_FACE_READ ? 8 : 1;
}

/* Extends `computes` from the phase's results to all that they need and cannot receive. */
static void fill_phase(frt_schedule *schedule, int p)
{
    const frt_graph *graph = schedule->graph;
    frt_phase *phase = &schedule->phases[p];
    for (int i = graph->nnodes - 1; i >= 0; i--) {
        if (!phase->computes[i])
            continue;
        if (receive(schedule, p, i)) {
            phase->computes[i] = false;
            continue;
        }
        const frt_node *node = &graph->nodes[i];
        frt_value *value = &schedule->values[i];
        phase->work += cost_of(graph, node);
        if (value->phase < 0 && node->points == phase->points)
            value->phase = p;
        for (int j = 0; j < node->ninputs; j++) {
            if (value->stage >= 0)
                use_buffer(&schedule->values[node->inputs[j]], phase->step, -1);
            else
                phase->computes[node->inputs[j]] = true;
        }
    }
}

static void note_stage_reads(frt_schedule *schedule, const frt_stage *stage)
{
    const frt_node *nodes = schedule->graph->nodes;
    for (int j = 0; j < nodes[stage->nodes[0]].ninputs; j++) {
        bool in_place = frt_stage_works_in_place(stage, j);
        for (int k = 0; k < stage->count; k++) {
            int node = stage->nodes[k];
            int input = nodes[node].inputs[j];
            bool overwrites = in_place && nodes[input].points == nodes[node].points;
            use_buffer(&schedule->values[input], 2 * stage->level - 1,
                       overwrites ? frt_node_as_user(schedule, node) : -1);
        }
    }
}

static frt_status build(frt_schedule *schedule, frt_error *err)
{
    const frt_graph *graph = schedule->graph;
    FRT_TRY(FRT_ARENA_ALLOC(&schedule->arena, schedule->values, graph->nnodes, err));
    FRT_TRY(FRT_ARENA_ALLOC(&schedule->arena, schedule->store_phase, graph->nstores, err));
    FRT_TRY(FRT_ARENA_ALLOC(&schedule->arena, schedule->phases, 2 * graph->nnodes + graph->nstores,
                            err));
    for (int i = 0; i < graph->nnodes; i++)
        schedule->values[i] =
            (frt_value){.stage = -1, .phase = -1, .last_user = -1, .replaces = -1};

    FRT_TRY(frt_schedule_stages(schedule, err));
    mark_stage_values(schedule);
    FRT_TRY(create_phases(schedule, err));
    for (int p = 0; p < schedule->nphases; p++)
        fill_phase(schedule, p);
    for (int s = 0; s < schedule->nstages; s++) {
        if (schedule->stages[s].method != FRT_BY_ROWS)
            note_stage_reads(schedule, &schedule->stages[s]);
    }
    return frt_schedule_buffers(schedule, err);
}

frt_status frt_schedule_create(const frt_graph *graph, const frt_options *options,
                               frt_schedule *out, frt_error *err)
{
    *out = (frt_schedule){.graph = graph, .options = options};
    return build(out, err);
}

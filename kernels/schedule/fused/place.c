/* Makes the acts: every pointwise node in the rows of its home, and a move wherever a value is
   wanted in other threads than have it. */
#include "kernels/schedule/fused/place.h"

#include <string.h>

enum { MOST_SHUFFLED = 4, ROWS_IN_RANK = 1 << 12 };

/* A row in which a node is computed. */
typedef struct source {
    frt_spread at;
    int value, rank;
    int put; /* the act that takes it to the buffer, from 1 */
} source;

typedef struct holder {
    int source, who; /* the source counts from 1 */
} holder;

typedef struct known {
    int node, value;
    frt_tuple nodes, element, point;
    bool is_due; /* it is formed here, and no act yet says by when */
    int rank;
} known;

struct frt_placing {
    size_t nknown, known_size, sources_capacity, homes_capacity;
    known *known;
    int nsources, nhomes;
    source *sources;
    holder **holders; /* for each node, once it is needed: of each point of each element */
    int *first_use;   /* for each node: the lowest level of a matrix that takes it */
    bool *cheap;      /* likewise */
    int stash[FRT_MAX_OPERANDS]; /* each operand's buffer, and the first act that fills it */
    int stashed[FRT_MAX_OPERANDS];
    struct {
        int points;
        frt_deal deal;
    } * homes;
};

frt_deal frt_home_of(frt_worklist *w, int points)
{
    struct frt_placing *p = w->placing;
    for (int i = 0; i < p->nhomes; i++)
        if (p->homes[i].points == points)
            return p->homes[i].deal;
    FRT_GROW(w->s, p->homes, p->homes_capacity, p->nhomes + 1);
    p->homes[p->nhomes].points = points;
    return p->homes[p->nhomes++].deal = frt_home(w, points);
}

static int points_of(const frt_worklist *w, const frt_spread *at)
{
    return w->graph->nodes[frt_spread_node(w, at, 0)].points;
}

static known *find_place(const struct frt_placing *p, known key)
{
    size_t at = (((size_t)key.node * 8191 + key.nodes) * 8191 + key.element) * 8191 + key.point;
    for (at = at * 0x9e3779b97f4a7c15 >> 32;; at++) {
        known *it = &p->known[at % p->known_size];
        if (it->value == 0 || (it->node == key.node && it->nodes == key.nodes &&
                               it->element == key.element && it->point == key.point))
            return it;
    }
}

/* Its value is 0 if there is none yet. It lasts until the next call. */
static known *look_up(frt_worklist *w, frt_spread at)
{
    struct frt_placing *p = w->placing;
    if (2 * p->nknown >= p->known_size) {
        known *old = p->known, *end = old + p->known_size;
        p->known_size = 4 * p->known_size + 1021;
        p->known = FRT_TAKE(w->s, known, p->known_size);
        for (; old < end; old++)
            if (old->value)
                *find_place(p, *old) = *old;
    }
    known key = {.node = at.nodes ? 0 : at.node,
                 .value = 0,
                 .nodes = at.nodes,
                 .element = at.element,
                 .point = points_of(w, &at) > 1 ? at.point : 0};
    known *it = find_place(p, key);
    if (it->value == 0)
        *it = key;
    return it;
}

static int remember(frt_worklist *w, frt_spread at, int value)
{
    look_up(w, at)->value = value;
    w->placing->nknown++;
    return value;
}

static bool is_leaf(const frt_node *node)
{
    return node->ninputs == 0;
}

static bool is_product(const frt_node *node)
{
    return node->op >= FRT_OP_APPLY && node->op <= FRT_OP_LARGEST;
}

frt_spread frt_with_node(frt_spread at, int node)
{
    return (frt_spread){
        .element = at.element, .point = at.point, .writers = at.writers, .node = node};
}

static void add_source(frt_worklist *w, source it)
{
    struct frt_placing *p = w->placing;
    FRT_GROW(w->s, p->sources, p->sources_capacity, p->nsources + 1);
    p->sources[p->nsources++] = it;
    for (int who = 0; who < frt_tuple_length(w, it.at.element); who++) {
        int cell = frt_room_cell(w, &it.at, who);
        if (cell == FRT_IDLE || (it.at.writers && frt_entries(w, it.at.writers)[who] <= 0))
            continue;
        int node = frt_spread_node(w, &it.at, who);
        if (!p->holders[node])
            p->holders[node] = FRT_TAKE(w->s, holder, frt_room_cells(w, &w->rooms[node]));
        p->holders[node][cell] = (holder){p->nsources, who};
    }
}

void frt_produce(frt_worklist *w, frt_spread at, int value, int rank)
{
    add_source(w, (source){.at = at, .value = value, .rank = rank});
    remember(w, at, value);
    if (w->options.finish)
        frt_add_act(w, (frt_act){FRT_ACT_FORM, at, .nargs = 1,
                                 .time = FRT_TICKS * w->levels[frt_spread_node(w, &at, 0)] - 1,
                                 .rank = rank})
            ->args[0] = value;
}

int frt_rank_of(int points, int row)
{
    return (points % ROWS_IN_RANK) * ROWS_IN_RANK + row;
}

frt_deal frt_deal_in_memory(frt_worklist *w, int points, bool is_slots)
{
    return is_slots && w->options.coalesce ? frt_deal_densely(w, points) : frt_home_of(w, points);
}

static holder holder_of(frt_worklist *w, int node, int cell)
{
    int points = w->graph->nodes[node].points;
    frt_deal home =
        w->placing->holders[node]
            ? (frt_deal){0}
            : frt_deal_in_memory(w, points, w->graph->nodes[node].op == FRT_OP_FACE_READ);
    for (int row = 0; row < home.count; row++)
        add_source(w,
                   (source){frt_with_node(home.rows[row], node), .rank = frt_rank_of(points, row)});
    return w->placing->holders[node][cell];
}

/* By when a node is formed for the matrices that take it. */
static int due_time(const frt_worklist *w, int node)
{
    int level = w->levels[node], latest = w->placing->first_use[node] - 1;
    if (is_product(&w->graph->nodes[node]))
        return FRT_TICKS * level - 1;
    if (frt_is_awaited(w->graph, &w->graph->nodes[node]))
        return FRT_TICKS * (latest > level ? latest : level) + 2;
    if (latest <= level || (w->options.hold && is_leaf(&w->graph->nodes[node])))
        return FRT_TICKS * level;
    return FRT_TICKS * latest + !w->options.hold;
}

bool frt_is_home(frt_worklist *w, frt_spread at, int points, bool is_slots)
{
    frt_deal home = frt_deal_in_memory(w, points, is_slots);
    for (int row = 0; row < home.count; row++)
        if (home.rows[row].element == at.element &&
            (points == 1 || home.rows[row].point == at.point))
            return true;
    return false;
}

static bool is_updated(const frt_worklist *w, const frt_node *node)
{
    return node->op == FRT_OP_LOAD && w->graph->operands[node->access.operand].written;
}

/* How far from a thread that loads a point the one is that stores it. */
static frt_reach reach_of_store(frt_worklist *w, frt_spread at)
{
    frt_reach reach = FRT_NOBODY;
    for (int who = 0; who < frt_tuple_length(w, at.element); who++) {
        int cell = frt_room_cell(w, &at, who);
        int storer = cell == FRT_IDLE ? who : holder_of(w, at.node, cell).who;
        if (storer != who && reach != FRT_BLOCK_WIDE)
            reach = frt_warp_of(w, storer) == frt_warp_of(w, who) ? FRT_WARP_WIDE : FRT_BLOCK_WIDE;
    }
    return reach;
}

static frt_act leaf_act(frt_worklist *w, frt_act_kind kind, frt_spread at)
{
    const frt_node *node = &w->graph->nodes[at.node];
    at.point = node->points > 1 ? at.point : 0;
    return (frt_act){kind,
                     at,
                     at.node,
                     .nresults = kind == FRT_ACT_LEAF,
                     .cheap = kind == FRT_ACT_LEAF && w->placing->cheap[at.node],
                     .reach = is_updated(w, node) ? reach_of_store(w, at) : FRT_NOBODY};
}

static int source_value(frt_worklist *w, int index)
{
    source it = w->placing->sources[index - 1];
    return it.value ? it.value : frt_value_at(w, it.at);
}

/* The act that puts a source in its buffer. */
static int put_source(frt_worklist *w, int index)
{
    source it = w->placing->sources[index - 1];
    if (it.put)
        return it.put - 1;
    int first = frt_spread_node(w, &it.at, 0);
    const frt_node *node = &w->graph->nodes[first];
    bool reads = node->op == FRT_OP_LOAD || node->op == FRT_OP_FACE_READ;
    if (w->options.async && reads && !frt_is_awaited(w->graph, node)) {
        frt_add_act(w, leaf_act(w, FRT_ACT_COPY, it.at));
    } else {
        int value = source_value(w, index);
        frt_add_act(w, (frt_act){FRT_ACT_PUT, it.at, .nargs = 1})->args[0] = value;
    }
    w->acts[w->count - 1].time = due_time(w, first);
    w->acts[w->count - 1].rank = it.rank;
    return (w->placing->sources[index - 1].put = w->count) - 1;
}

static int add_once(int *list, int count, int item)
{
    for (int i = count - 1; i >= 0; i--)
        if (list[i] == item)
            return i;
    list[count] = item;
    return count;
}

void frt_add_after(frt_worklist *w, int act, const int *others, int count)
{
    frt_act *it = &w->acts[act];
    int *all = FRT_TAKE(w->s, int, it->nafter + count);
    for (int i = 0; i < it->nafter + count; i++)
        all[i] = i < it->nafter ? it->after[i] : others[i - it->nafter];
    it->after = all;
    it->nafter += count;
}

void frt_await_buffer(frt_worklist *w, int act, int node)
{
    int cells = frt_room_cells(w, &w->rooms[node]), count = 0;
    int *puts = FRT_TAKE(w->s, int, cells);
    for (int cell = 0; cell < cells; cell++)
        count += add_once(puts, count, put_source(w, holder_of(w, node, cell).source)) == count;
    frt_add_after(w, act, puts, count);
    w->rooms[node].is_looped_over = true;
}

static int move(frt_worklist *w, frt_spread at)
{
    int length = frt_tuple_length(w, at.element), count = 0;
    int *sources = FRT_TAKE(w->s, int, length);
    int *choices = frt_entries_like(w, at.element), *lanes = frt_entries_like(w, at.element);
    bool shuffles = w->options.shuffles && length % FRT_TILE_LANES == 0;
    for (int who = 0; who < length; who++) {
        int cell = frt_room_cell(w, &at, who);
        shuffles &= cell != FRT_IDLE;
        if (cell == FRT_IDLE)
            continue;
        holder it = holder_of(w, frt_spread_node(w, &at, who), cell);
        choices[who] = add_once(sources, count, it.source);
        count += choices[who] == count;
        lanes[who] = it.who % FRT_TILE_LANES;
        shuffles &= it.who / FRT_TILE_LANES == who / FRT_TILE_LANES;
    }
    shuffles &= count <= MOST_SHUFFLED;
    for (int i = 0; i < count; i++)
        sources[i] = shuffles ? source_value(w, sources[i]) : put_source(w, sources[i]);
    if (!shuffles)
        return frt_add_act(
                   w, (frt_act){FRT_ACT_GET, at, .nresults = 1, .nafter = count, .after = sources})
            ->result;
    at.point = frt_tuple_of(w, lanes, length);
    at.nodes = frt_tuple_of(w, choices, length);
    frt_act *act = frt_add_act(w, (frt_act){FRT_ACT_SHUFFLE, at, .nargs = count, .nresults = 1});
    memcpy(act->args, sources, count * sizeof *sources);
    return act->result;
}

/* The components of a field with one point are loaded side by side, as if they were its points. */
static int get_stashed(frt_worklist *w, frt_spread at)
{
    struct frt_placing *p = w->placing;
    const frt_access *access = &w->graph->nodes[at.node].access;
    int components = w->graph->operands[access->operand].components;
    frt_deal deal = frt_deal_items(w, components);
    if (!p->stash[access->operand]) {
        p->stash[access->operand] = frt_add_room(w, (frt_room){.points = components});
        p->stashed[access->operand] = w->count;
        for (int row = 0; row < deal.count; row++) {
            frt_spread to = frt_with_node(deal.rows[row], p->stash[access->operand]);
            int value = frt_add_act(w, (frt_act){FRT_ACT_LEAF, to, at.node, .nresults = 1})->result;
            frt_add_act(w, (frt_act){FRT_ACT_PUT, to, .nargs = 1, .time = -1})->args[0] = value;
        }
    }
    int *puts = FRT_TAKE(w->s, int, deal.count);
    for (int row = 0; row < deal.count; row++)
        puts[row] = p->stashed[access->operand] + 2 * row + 1;
    frt_spread from = {at.element, frt_tuple_map(w, at.element, &access->component, 0),
                       .node = p->stash[access->operand]};
    return frt_add_act(w, (frt_act){FRT_ACT_GET, from, .nresults = 1, .nafter = deal.count,
                                    .after = puts, .cheap = true})
        ->result;
}

int frt_loop_inputs(frt_worklist *w, int final, int **nodes)
{
    frt_loop_nodes loop = frt_graph_loop(w->graph, final);
    int count = 0;
    *nodes = FRT_TAKE(w->s, int, 3 * (loop.end - loop.first));
    for (const frt_node *it = &w->graph->nodes[loop.first]; it < &w->graph->nodes[loop.end]; it++)
        for (int j = 0; j < it->ninputs && (it->turns > 0 || it->op == FRT_OP_FINAL); j++)
            if (w->graph->nodes[it->inputs[j]].turns == 0)
                count += add_once(*nodes, count, it->inputs[j]) == count;
    return count;
}

static int inputs_of(frt_worklist *w, int node, const int **inputs)
{
    const frt_node *it = &w->graph->nodes[node];
    int *taken = NULL;
    int count = it->op == FRT_OP_FINAL ? frt_loop_inputs(w, node, &taken) : it->ninputs;
    *inputs = taken ? taken : it->inputs;
    return count;
}

static void compute(frt_worklist *w, frt_spread at, int rank)
{
    const int *inputs = NULL;
    frt_act act = {FRT_ACT_POINTWISE, at,
                   at.node,           inputs_of(w, at.node, &inputs),
                   .nresults = 1,     .cheap = w->placing->cheap[at.node]};
    if (w->graph->nodes[at.node].op == FRT_OP_FINAL) {
        frt_loop_nodes loop = frt_graph_loop(w->graph, at.node);
        act.node = loop.finals;
        act.nresults = loop.end - loop.finals;
    }
    int *args = FRT_TAKE(w->s, int, act.nargs);
    for (int j = 0; j < act.nargs; j++)
        args[j] = frt_value_at(w, frt_with_node(at, inputs[j]));
    frt_act *added = frt_add_act(w, act);
    added->args = args;
    for (int k = 0; k < act.nresults; k++) {
        remember(w, frt_with_node(at, act.node + k), added->result + k);
        known *it = look_up(w, frt_with_node(at, act.node + k));
        it->is_due = w->graph->nodes[at.node].points > 1;
        it->rank = rank;
    }
}

/* Every thread computes for itself what is the same throughout its element. The chain that leads
   to it may be too long for recursion. */
static int compute_for_element(frt_worklist *w, frt_spread at)
{
    size_t capacity = 0;
    int *stack = NULL, depth = 0;
    FRT_GROW(w->s, stack, capacity, 1);
    for (stack[depth++] = at.node; depth > 0;) {
        const int *inputs = NULL;
        int node = stack[depth - 1], before = depth, count = inputs_of(w, node, &inputs);
        FRT_GROW(w->s, stack, capacity, depth + count);
        for (int j = 0; j < count; j++) {
            const frt_node *input = &w->graph->nodes[inputs[j]];
            if (input->points == 1 && !is_leaf(input) && !is_product(input) &&
                !look_up(w, frt_with_node(at, inputs[j]))->value)
                stack[depth++] = inputs[j];
        }
        if (depth == before && !look_up(w, frt_with_node(at, stack[--depth]))->value)
            compute(w, frt_with_node(at, node), 0);
    }
    return look_up(w, at)->value;
}

/* One act waits for all the components, whose nodes lie side by side. */
static int await_components(frt_worklist *w, frt_spread at)
{
    const frt_node *nodes = w->graph->nodes;
    int first = at.node, end = at.node + 1;
    while (first > 0 && frt_is_awaited(w->graph, &nodes[first - 1]))
        first--;
    while (end < w->graph->nnodes && frt_is_awaited(w->graph, &nodes[end]))
        end++;
    int *looks = FRT_TAKE(w->s, int, end - first);
    for (int node = first; node < end; node++)
        looks[node - first] =
            frt_add_act(w, leaf_act(w, FRT_ACT_LEAF, frt_with_node(at, node)))->result;
    frt_act *act = frt_add_act(w, (frt_act){.kind = FRT_ACT_AWAIT,
                                            .at = at,
                                            .node = first,
                                            .nargs = end - first,
                                            .nresults = end - first});
    act->args = looks;
    for (int node = first; node < end; node++)
        remember(w, frt_with_node(at, node), act->result + node - first);
    return act->result + at.node - first;
}

int frt_value_at(frt_worklist *w, frt_spread at)
{
    const frt_node *node = &w->graph->nodes[frt_spread_node(w, &at, 0)];
    if (node->points == 0)
        return -1 - at.node;
    at.point = node->points > 1 ? at.point : 0;
    if (look_up(w, at)->value)
        return look_up(w, at)->value;
    if (at.nodes || is_product(node) || (!is_leaf(node) && node->points > 1))
        return remember(w, at, move(w, at));
    if (!is_leaf(node))
        return compute_for_element(w, at);
    if (frt_is_awaited(w->graph, node))
        return frt_is_home(w, at, node->points, true) ? await_components(w, at)
                                                      : remember(w, at, move(w, at));
    if (w->options.stash && node->op == FRT_OP_LOAD && w->placing->cheap[at.node])
        return remember(w, at, get_stashed(w, at));
    bool is_costly = node->op == FRT_OP_FACE_READ || (node->op == FRT_OP_LOAD && node->points > 1);
    bool is_direct = w->options.direct && (node->op == FRT_OP_LOAD || !w->options.looped);
    bool is_slots = node->op == FRT_OP_FACE_READ;
    is_direct &= !(is_slots && w->options.coalesce);
    if (is_costly && !is_direct && !frt_is_home(w, at, node->points, is_slots))
        return remember(w, at, move(w, at));
    return remember(w, at, frt_add_act(w, leaf_act(w, FRT_ACT_LEAF, at))->result);
}

int frt_input_at(frt_worklist *w, frt_spread at)
{
    int value = frt_value_at(w, at);
    known *it = look_up(w, at);
    if (it->is_due) {
        it->is_due = false;
        frt_add_act(w, (frt_act){FRT_ACT_FORM, at, .nargs = 1, .time = due_time(w, at.node),
                                 .rank = it->rank})
            ->args[0] = value;
    }
    return value;
}

static void survey_nodes(frt_worklist *w)
{
    const frt_graph *graph = w->graph;
    struct frt_placing *p = w->placing = FRT_TAKE(w->s, struct frt_placing, 1);
    p->holders = FRT_TAKE(w->s, holder *, graph->nnodes);
    p->first_use = FRT_TAKE(w->s, int, graph->nnodes);
    p->cheap = FRT_TAKE(w->s, bool, graph->nnodes);
    for (int i = 0; i < graph->nnodes; i++) {
        const frt_node *node = &graph->nodes[i];
        bool reads = node->op == FRT_OP_LOAD || node->op == FRT_OP_FACE_READ;
        frt_add_room(w, (frt_room){.points = node->points});
        p->cheap[i] = !is_product(node) && node->op != FRT_OP_FINAL && !is_updated(w, node) &&
                      !(reads && node->points > 1);
        for (int j = 0; j < node->ninputs; j++) {
            int *use = &p->first_use[node->inputs[j]];
            p->cheap[i] &= p->cheap[node->inputs[j]];
            if (is_product(node) && (*use == 0 || w->levels[i] < *use))
                *use = w->levels[i];
        }
    }
}

static void place_level(frt_worklist *w, int level)
{
    for (frt_stage *it = w->stages; it < w->stages + w->nstages; it++) {
        if (it->level == level && !it->is_placed && frt_suits_tiles(w, it))
            frt_place_tiles(w, it);
        else if (it->level == level && !it->is_placed)
            frt_place_matrix(w, it);
    }
    for (int i = 0; i < w->graph->nnodes; i++) {
        const frt_node *node = &w->graph->nodes[i];
        if (w->levels[i] != level || node->points <= 1 || node->turns > 0 || is_leaf(node) ||
            is_product(node))
            continue;
        frt_deal home = frt_home_of(w, node->points);
        for (int row = 0; row < home.count; row++)
            if (!look_up(w, frt_with_node(home.rows[row], i))->value)
                compute(w, frt_with_node(home.rows[row], i), frt_rank_of(node->points, row));
    }
}

void frt_place_values(frt_worklist *w)
{
    int levels = 1;
    survey_nodes(w);
    for (int k = 0; k < w->nstages; k++)
        levels = w->stages[k].level >= levels ? w->stages[k].level + 1 : levels;
    for (int level = 0; level < levels; level++)
        place_level(w, level);
    frt_place_stores(w);
}

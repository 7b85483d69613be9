/* Levels, and the nodes of each that go through one matrix together. */
#include "kernels/schedule/fused/passes.h"

static bool joins_points(const frt_node *node)
{
    return node->op == FRT_OP_APPLY || node->op == FRT_OP_SUM || node->op == FRT_OP_LARGEST;
}

static bool is_in_batch(const frt_graph *graph, const frt_node *node, int other)
{
    return node->batch && other < graph->nnodes && graph->nodes[other].batch == node->batch;
}

static int level_of_posts(const frt_worklist *w)
{
    int level = 0;
    for (const frt_store *it = w->graph->stores; it < w->graph->stores + w->graph->nstores; it++)
        if (w->graph->operands[it->access.operand].relay == FRT_POSTED &&
            w->levels[it->value] > level)
            level = w->levels[it->value];
    return level;
}

/* The values of a loop all come at once, and so do those of a batch. `waits` has a flag for each
 * matrix. */
static void find_levels(frt_worklist *w, const bool *waits)
{
    const frt_graph *graph = w->graph;
    w->levels = FRT_TAKE(w->s, int, graph->nnodes);
    for (int i = 0; i < graph->nnodes; i++) {
        const frt_node *node = &graph->nodes[i];
        int end = node->op == FRT_OP_FINAL ? frt_graph_loop(graph, i).end : i + 1;
        int first = node->op == FRT_OP_FINAL ? frt_graph_loop(graph, i).finals : i;
        while (first > 0 && is_in_batch(graph, node, first - 1))
            first--;
        while (is_in_batch(graph, node, end))
            end++;
        for (const frt_node *it = &graph->nodes[first]; it < &graph->nodes[end]; it++)
            for (int j = 0; j < it->ninputs; j++)
                if (w->levels[it->inputs[j]] > w->levels[i])
                    w->levels[i] = w->levels[it->inputs[j]];
        if (frt_is_awaited(graph, node))
            w->levels[i] = level_of_posts(w);
        w->levels[i] += joins_points(node) + (node->op == FRT_OP_APPLY && waits[node->index]);
    }
}

/* A matrix waits a level if its inputs are formed from those of another in its own. Then they can
   take the place of those. */
static void find_waiting(frt_worklist *w, bool *waits)
{
    const frt_graph *graph = w->graph;
    int *taken = FRT_TAKE(w->s, int, graph->nnodes),
        *inherited = FRT_TAKE(w->s, int, graph->nnodes);
    for (int i = 0; i < graph->nnodes; i++)
        for (int j = 0; j < graph->nodes[i].ninputs && joins_points(&graph->nodes[i]); j++)
            taken[graph->nodes[i].inputs[j]] = w->levels[i];
    for (int i = 0; i < graph->nnodes; i++) {
        const frt_node *node = &graph->nodes[i];
        for (const int *input = node->inputs; input < node->inputs + node->ninputs; input++) {
            int level = taken[*input] > inherited[*input] ? taken[*input] : inherited[*input];
            if (node->op == FRT_OP_APPLY)
                waits[node->index] |= inherited[*input] == w->levels[i];
            else if (!joins_points(node) && level > inherited[i])
                inherited[i] = level;
        }
    }
}

static bool belongs(const frt_worklist *w, const frt_stage *stage, int index)
{
    const frt_node *node = &w->graph->nodes[index], *first = stage->first;
    bool alike = stage->level == w->levels[index] && node->op == first->op &&
                 node->index == first->index && node->ninputs == first->ninputs &&
                 node->method == first->method && node->is_given == first->is_given &&
                 node->access.operand == first->access.operand;
    for (int j = 0; j < node->ninputs && alike; j++)
        alike = w->graph->nodes[node->inputs[j]].points == w->graph->nodes[first->inputs[j]].points;
    return alike;
}

static frt_stage start_stage(frt_worklist *w, int index)
{
    const frt_node *node = &w->graph->nodes[index];
    frt_stage stage = {.level = w->levels[index], .first = node};
    int members = 0, cols = 0;
    for (int i = index; i < w->graph->nnodes; i++)
        members += belongs(w, &stage, i);
    stage.nodes = FRT_TAKE(w->s, int, members);
    if (node->op != FRT_OP_APPLY)
        return stage;
    stage.matrix = &w->graph->matrices[node->index];
    stage.part_of = FRT_TAKE(w->s, int, stage.matrix->cols);
    stage.point_of = FRT_TAKE(w->s, int, stage.matrix->cols);
    for (int part = 0; part < node->ninputs; part++) {
        for (int point = 0; point < w->graph->nodes[node->inputs[part]].points; point++) {
            stage.part_of[cols] = part;
            stage.point_of[cols++] = point;
        }
    }
    return stage;
}

void frt_find_stages(frt_worklist *w)
{
    size_t capacity = 0;
    bool *waits = FRT_TAKE(w->s, bool, w->graph->nmatrices);
    find_levels(w, waits);
    if (!w->options.hold) {
        find_waiting(w, waits);
        find_levels(w, waits);
    }
    for (int i = 0; i < w->graph->nnodes; i++) {
        if (!joins_points(&w->graph->nodes[i]))
            continue;
        int k = 0;
        while (k < w->nstages && !belongs(w, &w->stages[k], i))
            k++;
        if (k == w->nstages) {
            FRT_GROW(w->s, w->stages, capacity, k + 1);
            w->stages[w->nstages++] = start_stage(w, i);
        }
        w->stages[k].nodes[w->stages[k].count++] = i;
    }
}

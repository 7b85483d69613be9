/* The statements of a loop of the graph. Long work that only the first choice of a selection needs
   is done in a branch, so that a turn which does not choose it is quick. */
#include "kernels/schedule/fused/lower.h"
#include "kernels/schedule/fused/place.h"

enum { LEAST_SKIPPED = 20 }; /* nodes */
enum { UNUSED = -2, ALWAYS = -1 };

typedef struct body {
    frt_lowering *l;
    const frt_act *act;
    frt_loop_nodes loop;
    int *branches; /* for each node: the selection in whose branch it is, or ALWAYS */
    frt_ref turn, *values, *variables;
} body;

/* A node is in a selection's branch if all that takes it is. */
static void find_branches(const frt_graph *graph, frt_loop_nodes loop, int *branches, int *sizes)
{
    for (int i = 0; i < loop.end; i++)
        branches[i] = i < loop.finals ? UNUSED : ALWAYS;
    for (int i = loop.end - 1; i >= loop.first; i--) {
        const frt_node *node = &graph->nodes[i];
        if (branches[i] == UNUSED || node->turns == 0 || node->op == FRT_OP_CARRIED)
            branches[i] = ALWAYS;
        if (branches[i] != ALWAYS)
            sizes[branches[i]]++;
        bool opens = node->op == FRT_OP_SELECT && node->turns > 0 && branches[i] == ALWAYS;
        for (int j = 0; j < node->ninputs; j++) {
            int own = opens && j == 1 ? i : branches[i], *known = &branches[node->inputs[j]];
            *known = *known == UNUSED || *known == own ? own : ALWAYS;
        }
    }
    for (int i = loop.first; i < loop.finals; i++)
        if (branches[i] != ALWAYS && sizes[branches[i]] < LEAST_SKIPPED)
            branches[i] = ALWAYS;
}

static frt_ref value_of(const body *b, int index)
{
    const frt_node *node = &b->l->s->graph->nodes[index];
    frt_ref inputs[FRT_MAX_INPUTS] = {0};
    for (int j = 0; j < node->ninputs; j++)
        inputs[j] = b->values[node->inputs[j]];
    if (node->op == FRT_OP_AT_TURN)
        return frt_lower_point(b->l, &b->act->at, &node->access, b->turn);
    if (node->op == FRT_OP_CARRIED)
        return frt_recall(b->l->s, b->variables[index]);
    return frt_lower_node(b->l->s, node, inputs);
}

static frt_ref choose_in_branch(const body *b, int selection)
{
    frt_schedule *s = b->l->s;
    const int *inputs = s->graph->nodes[selection].inputs;
    frt_ref result = frt_variable(s, frt_reals(b->l->w->options.lanes), b->values[inputs[2]]);
    frt_if(s, frt_unary(s, FRT_ANY, frt_truth_of(s, b->values[inputs[0]])));
    for (int i = b->loop.first; i < selection; i++)
        if (b->branches[i] == selection)
            b->values[i] = value_of(b, i);
    frt_assign(s, result, value_of(b, selection));
    frt_end(s);
    return frt_recall(s, result);
}

void frt_lower_loop(frt_lowering *l, const frt_act *act, const frt_ref *args, frt_ref *results)
{
    frt_schedule *s = l->s;
    const frt_node *nodes = s->graph->nodes;
    frt_loop_nodes loop = frt_graph_loop(s->graph, act->node);
    body b = {l,
              act,
              loop,
              FRT_TAKE(s, int, loop.end),
              .values = FRT_TAKE(s, frt_ref, loop.end),
              .variables = FRT_TAKE(s, frt_ref, loop.end)};
    int *taken = NULL, *sizes = FRT_TAKE(s, int, loop.end);
    find_branches(s->graph, loop, b.branches, sizes);
    for (int j = frt_loop_inputs(l->w, act->node, &taken) - 1; j >= 0; j--)
        b.values[taken[j]] = args[j];
    for (int i = loop.first; i < loop.finals; i++)
        if (nodes[i].op == FRT_OP_CARRIED)
            b.variables[i] =
                frt_variable(s, frt_reals(l->w->options.lanes), b.values[nodes[i].inputs[0]]);
    b.turn = frt_count_to(s, nodes[loop.first].turns, 1);
    for (int i = loop.first; i < loop.finals; i++)
        if (nodes[i].turns > 0 && b.branches[i] == ALWAYS)
            b.values[i] = sizes[i] >= LEAST_SKIPPED ? choose_in_branch(&b, i) : value_of(&b, i);
    for (int i = loop.finals; i < loop.end; i++)
        frt_assign(s, b.variables[nodes[i].inputs[0]], b.values[nodes[i].inputs[1]]);
    frt_end(s);
    for (int i = loop.finals; i < loop.end; i++)
        results[i - loop.finals] = frt_recall(s, b.variables[nodes[i].inputs[0]]);
}

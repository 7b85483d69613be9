/* Relays, which kernels/graph/graph.h describes.

   No wait can last: a thread posts before it waits, and waits only for elements that are no later
   than its own. Blocks are numbered as they start, so the blocks of those have started too. */
#include "kernels/schedule/fused/lower.h"

void frt_check_relay(frt_worklist *w)
{
    frt_schedule *s = w->s;
    const frt_graph *graph = w->graph;
    const frt_node *first = graph->nodes, *end = graph->nodes + graph->nnodes;
    while (first < end && !frt_is_awaited(graph, first))
        first++;
    s->in_order = first < end;
    if (!s->in_order)
        return;
    if (s->device->language == FRT_OPENCL ||
        (s->device->language == FRT_CUDA && s->device->capability < FRT_HAS_OWN_PROGRESS))
        frt_unfit(s, "a relay needs the cpu, or CUDA and compute capability 7.0");
    if (w->options.resident > 0)
        frt_unfit(s, "blocks that stay could wait for one that has no room to start");
    for (const frt_store *it = graph->stores; it < graph->stores + graph->nstores; it++) {
        frt_relay_role role = graph->operands[it->access.operand].relay;
        if (role == FRT_POSTED && (it->when >= 0 || graph->nodes + it->value >= first))
            frt_unfit(s, "a relay must post, with no condition, before it reads");
        if (role == FRT_CLEARED &&
            (it->access.links != first->access.links || it->access.faces != first->access.faces))
            frt_unfit(s, "a relay must clear the very slots that it awaits");
    }
    /* Then one thread alone reads each value, and it is the one that clears it. */
    w->options.coalesce = w->options.tiles;
}

frt_relay_role frt_store_role(const frt_worklist *w, const frt_act *act)
{
    if (act->kind != FRT_ACT_STORE)
        return FRT_NO_RELAY;
    return w->graph->operands[w->graph->stores[act->node].access.operand].relay;
}

frt_access_hint frt_relay_hint(const frt_schedule *s)
{
    return s->device->is_nvidia ? FRT_RELAXED : FRT_AGAIN;
}

frt_ref frt_never_blank(frt_schedule *s, frt_ref value)
{
    return frt_select(s, frt_unary(s, FRT_IS_BLANK, value), frt_real(s, -0.0), value);
}

static frt_ref has_blank(frt_schedule *s, const frt_ref *values, int count)
{
    frt_ref any = frt_unary(s, FRT_IS_BLANK, values[0]);
    for (int k = 1; k < count; k++)
        any = frt_binary_op(s, FRT_OR, any, frt_unary(s, FRT_IS_BLANK, values[k]));
    return any;
}

/* The first looks have nearly always found the values, so all else is left to the loop. A thread
   past the range repeats an element, whose own thread may have cleared the slot. */
void frt_lower_await(frt_lowering *l, const frt_act *act, const frt_ref *looks, frt_ref *results)
{
    frt_schedule *s = l->s;
    const frt_node *nodes = &s->graph->nodes[act->node];
    frt_node flag = {FRT_OP_FACE_FLAG, .index = FRT_LINK_AWAITED, .access = nodes->access};
    frt_ref *variables = FRT_TAKE(s, frt_ref, act->nresults);
    for (int k = 0; k < act->nresults; k++)
        variables[k] = frt_variable(s, frt_type_of(s, looks[k]), looks[k]);
    frt_ref waits = frt_unary(s, FRT_ANY, has_blank(s, looks, act->nresults));
    frt_ref goes_on = frt_variable(s, frt_type_of(s, waits), waits);

    frt_enter(s, FRT_WHILE, goes_on);
    for (int k = 0; k < act->nresults; k++) {
        results[k] = frt_read_faces(l, &nodes[k], &act->at, (frt_way){.hint = frt_relay_hint(s)});
        frt_assign(s, variables[k], results[k]);
    }
    waits = frt_both(s, has_blank(s, results, act->nresults),
                     frt_truth_of(s, frt_read_faces(l, &flag, &act->at, (frt_way){0})));
    frt_assign(s, goes_on,
               frt_both(s, frt_unary(s, FRT_ANY, waits),
                        l->w->options.solo ? 0 : frt_is_in_range(l, &act->at, 0)));
    frt_end(s);
    for (int k = 0; k < act->nresults; k++)
        results[k] = frt_recall(s, variables[k]);
}

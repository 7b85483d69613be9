/* The list of acts, and what an act touches. */
#include "kernels/schedule/fused/passes.h"

enum { MOST_ACTS = 1 << 20 };

void frt_append_act(frt_worklist *w, frt_act act)
{
    if (w->count == MOST_ACTS)
        frt_unfit(w->s, "it would take over %d steps in each thread", MOST_ACTS);
    FRT_GROW(w->s, w->acts, w->capacity, w->count + 1);
    w->acts[w->count++] = act;
}

frt_act *frt_add_act(frt_worklist *w, frt_act act)
{
    act.args = act.nargs > 0 ? FRT_TAKE(w->s, int, act.nargs) : NULL;
    act.result = w->nvalues + 1;
    w->nvalues += act.nresults;
    frt_append_act(w, act);
    return &w->acts[w->count - 1];
}

frt_act *frt_take_acts(frt_worklist *w, int *count)
{
    frt_act *acts = w->acts;
    *count = w->count;
    w->acts = FRT_TAKE(w->s, frt_act, w->count);
    w->capacity = (size_t)w->count;
    w->count = 0;
    return acts;
}

int frt_add_room(frt_worklist *w, frt_room room)
{
    FRT_GROW(w->s, w->rooms, w->rooms_capacity, w->nrooms + 1);
    w->rooms[w->nrooms] = room;
    return w->nrooms++;
}

int frt_spread_node(const frt_worklist *w, const frt_spread *at, int who)
{
    return at->nodes ? frt_entries(w, at->nodes)[who] : at->node;
}

int frt_room_cells(const frt_worklist *w, const frt_room *room)
{
    return room->points > 0 ? w->options.elements * room->points : room->size;
}

int frt_room_cell(const frt_worklist *w, const frt_spread *at, int who)
{
    int element = frt_entries(w, at->element)[who];
    if (element == FRT_IDLE)
        return FRT_IDLE;
    int points = w->rooms[frt_spread_node(w, at, who)].points;
    return points > 0 ? element * points + (at->point ? frt_entries(w, at->point)[who] : 0) : who;
}

static void visit_stretches(frt_worklist *w, const frt_act *act, frt_toucher *visit, void *context)
{
    const int *elements = frt_entries(w, act->at.element);
    const frt_terms *terms = &act->terms;
    for (int i = 0; i < terms->components * terms->nstretches; i++) {
        const frt_stretch *it = &terms->stretches[i % terms->nstretches];
        int room = w->graph->nodes[terms->members[i / terms->nstretches]].inputs[it->part];
        for (int who = 0; who < frt_tuple_length(w, act->at.element); who++)
            for (int k = 0; k < it->count && elements[who] != FRT_IDLE; k++)
                visit(context,
                      (frt_touch){.room = room,
                                  .cell = elements[who] * w->rooms[room].points + it->first + k,
                                  .who = who});
    }
}

void frt_visit_touches(frt_worklist *w, const frt_act *act, frt_toucher *visit, void *context)
{
    bool writes = act->kind == FRT_ACT_PUT || act->kind == FRT_ACT_COPY;
    if (act->kind == FRT_ACT_PANEL)
        visit_stretches(w, act, visit, context);
    if (!writes && act->kind != FRT_ACT_GET)
        return;
    const frt_spread *at = &act->at;
    for (int who = 0; who < frt_tuple_length(w, at->element); who++) {
        int cell = frt_room_cell(w, at, who);
        if (cell != FRT_IDLE && (!writes || !at->writers || frt_entries(w, at->writers)[who] > 0))
            visit(context, (frt_touch){frt_spread_node(w, at, who), cell, who, writes});
    }
}

int frt_value_registers(const frt_worklist *w, const frt_act *act)
{
    bool is_wide = act->kind == FRT_ACT_TILES && !act->terms.finishes;
    return is_wide || w->graph->precision == FRT_F64 ? 2 : 1;
}

const frt_operand *frt_leaf_operand(const frt_worklist *w, const frt_act *act)
{
    if (act->kind != FRT_ACT_LEAF && act->kind != FRT_ACT_COPY)
        return NULL;
    const frt_node *node = &w->graph->nodes[act->node];
    bool reads = node->op == FRT_OP_LOAD || node->op == FRT_OP_FACE_READ;
    return reads ? &w->graph->operands[node->access.operand] : NULL;
}

static void list_tuple(const frt_worklist *w, const char *name, frt_tuple tuple, frt_text *out)
{
    enum { SHOWN = 6 };
    if (!tuple)
        return;
    frt_text_add(out, " %s", name);
    for (int i = 0; i < SHOWN && i < frt_tuple_length(w, tuple); i++)
        frt_text_add(out, "%c%d", i > 0 ? ' ' : '(', frt_entries(w, tuple)[i]);
    frt_text_add(out, "%s)", frt_tuple_length(w, tuple) > SHOWN ? " ..." : "");
}

static void list_act(const frt_worklist *w, const frt_act *act, frt_text *out)
{
    static const char *const kinds[] = {"",      "",     "terms",  "tiles",   "panel",
                                        "put",   "copy", "get",    "shuffle", "await",
                                        "store", "form", "barrier"};
    static const char *const reaches[] = {"for nobody", "", "for a warp", "for the block"};
    if (act->nresults > 0)
        frt_text_add(out, "r%d", act->result);
    if (act->nresults > 1)
        frt_text_add(out, " to r%d", act->result + act->nresults - 1);
    frt_text_add(out, "%s%s", act->nresults > 0 ? " = " : "",
                 act->kind <= FRT_ACT_POINTWISE ? frt_op_name(w->graph->nodes[act->node].op)
                                                : kinds[act->kind]);
    for (int i = 0; i < act->nargs; i++)
        if (act->args[i] != 0)
            frt_text_add(out, act->args[i] > 0 ? " r%d" : " node%d",
                         act->args[i] > 0 ? act->args[i] : -1 - act->args[i]);
    if (act->kind == FRT_ACT_BARRIER)
        frt_text_add(out, " %s", reaches[act->reach]);
    if (act->kind >= FRT_ACT_PUT && act->kind <= FRT_ACT_GET && !act->at.nodes)
        frt_text_add(out, " buffer %d at %d", act->at.node, w->rooms[act->at.node].start);
    list_tuple(w, "buffers", act->at.nodes, out);
    list_tuple(w, "elements", act->at.element, out);
    list_tuple(w, "points", act->at.point, out);
    frt_blank_line(out);
}

void frt_list_acts(const frt_worklist *w, frt_text *out)
{
    for (int i = 0; i < w->count; i++)
        list_act(w, &w->acts[i], out);
}

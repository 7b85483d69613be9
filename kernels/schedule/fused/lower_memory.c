/* The statements that load and store fields, slots and buffers. */
#include "kernels/schedule/fused/lower.h"

static frt_ref entry(frt_lowering *l, frt_tuple tuple)
{
    return frt_entry_of(l->w, tuple, l->who);
}

frt_ref frt_buffer_address(frt_lowering *l, frt_spread at)
{
    frt_worklist *w = l->w;
    int *places = frt_entries_like(w, at.element), length = frt_tuple_length(w, at.element);
    for (int who = 0; who < length; who++) {
        if (places[who] == FRT_IDLE)
            continue;
        const frt_room *room = &w->rooms[frt_spread_node(w, &at, who)];
        places[who] = (room->start + room->places[frt_room_cell(w, &at, who)]) * w->options.lanes;
    }
    return frt_at(l->s, l->buffer, entry(l, frt_tuple_of(w, places, length)));
}

frt_ref frt_is_writer(frt_lowering *l, const frt_spread *at)
{
    return at->writers ? frt_is_among(l->w, at->writers, l->who) : 0;
}

/* A thread's element, or that of a lane of its vector, is the nearest one that is in the range. */
static frt_ref place_in_block(frt_lowering *l, const frt_spread *at, int lane)
{
    return l->w->options.solo ? frt_int(l->s, lane) : entry(l, at->element);
}

frt_ref frt_element_of(frt_lowering *l, const frt_spread *at, int lane)
{
    frt_ref place = frt_binary_op(l->s, FRT_OP_MIN, place_in_block(l, at, lane), l->last);
    if (l->w->options.lanes > 1)
        place = frt_binary_op(l->s, FRT_OP_MAX, place, l->from);
    return frt_add(l->s, l->first, place);
}

frt_ref frt_is_in_range(frt_lowering *l, const frt_spread *at, int lane)
{
    frt_ref place = place_in_block(l, at, lane);
    return frt_both(l->s, frt_binary_op(l->s, FRT_OP_LE, place, l->last),
                    l->w->options.solo ? frt_binary_op(l->s, FRT_OP_LE, l->from, place) : 0);
}

/* ptxas makes a branch of a guarded store and moves the value's arithmetic into it, which leaves
   nothing to overlap that with. A choice between two addresses keeps the code in one line. */
void frt_declare_dump(frt_lowering *l)
{
    const frt_graph *graph = l->s->graph;
    int64_t size = 0;
    if (l->s->device->language != FRT_CUDA || l->w->options.elements == 1 || graph->lanes == 0)
        return;
    for (const frt_store *it = graph->stores; it < graph->stores + graph->nstores; it++) {
        int64_t own =
            (int64_t)frt_store_points(graph, it) * (it->access.component + 1) * graph->lanes;
        size = own > size ? own : size;
    }
    l->dump = frt_declare_array(l->s, FRT_GLOBAL, size);
}

frt_ref frt_unless_dumped(frt_lowering *l, const frt_spread *at, int operand, frt_ref start)
{
    if (!l->dump || !l->s->graph->operands[operand].written)
        return start;
    return frt_select(l->s, frt_is_in_range(l, at, 0), start, l->dump);
}

/* The condition of an access to an operand that is written; or 0. */
static frt_ref guard(frt_lowering *l, const frt_spread *at, int lane)
{
    return l->dump ? 0 : frt_is_in_range(l, at, lane);
}

static frt_ref element_start(frt_schedule *s, int operand, frt_ref element)
{
    return frt_at(s, frt_formal_of(s, FRT_OF_OPERAND, operand),
                  frt_element_offset(s, operand, element));
}

static frt_ref row_offset(frt_schedule *s, int operand, int component, frt_ref point)
{
    frt_ref row =
        frt_by(s, point, FRT_OP_ADD, (int64_t)component * s->graph->operands[operand].points);
    return frt_mul(s, row, frt_row_stride(s, operand));
}

frt_ref frt_point_address(frt_schedule *s, int operand, frt_ref element, int component,
                          frt_ref point)
{
    frt_ref start = element_start(s, operand, element);
    return frt_at(s, start, row_offset(s, operand, component, point));
}

static frt_ref field_address(frt_lowering *l, const frt_spread *at, int operand, int component)
{
    frt_ref element = l->w->options.solo ? l->first : frt_element_of(l, at, 0);
    frt_ref start = frt_unless_dumped(l, at, operand, element_start(l->s, operand, element));
    return frt_at(l->s, start, row_offset(l->s, operand, component, entry(l, at->point)));
}

frt_ref frt_read_faces(frt_lowering *l, const frt_node *node, const frt_spread *at, frt_way way)
{
    frt_ref lanes[FRT_MOST_LANES];
    for (int lane = 0; lane < l->w->options.lanes; lane++)
        lanes[lane] = node->op == FRT_OP_FACE_FLAG
                          ? frt_face_flag(l, node, at, lane)
                          : frt_load(l->s, frt_slot_address(l, &node->access, at, lane), way);
    return frt_lanes(l->s, lanes, l->w->options.lanes);
}

/* Opens a loop over the lanes of a vector that are in the range, if not all are. */
static frt_ref open_some_lanes(frt_lowering *l)
{
    frt_schedule *s = l->s;
    return frt_for(s, l->from, frt_by(s, l->last, FRT_OP_ADD, 1), frt_int(s, 1), 1);
}

static frt_ref is_partial(frt_lowering *l)
{
    return frt_by(l->s, l->is_whole, FRT_EQUAL, 0);
}

/* Rows end where the elements do, so the last vector of a row-major field is a part of one. */
static frt_ref load_from_row(frt_lowering *l, frt_ref address, frt_way way)
{
    frt_schedule *s = l->s;
    frt_ref vector = frt_variable(s, frt_reals(way.width), 0);
    frt_if(s, l->is_whole);
    frt_assign(s, vector, frt_load(s, address, way));
    frt_end(s);
    frt_if(s, is_partial(l));
    frt_write(s, l->spare, frt_load(s, address, (frt_way){0}), way);
    frt_ref lane = open_some_lanes(l);
    frt_write(s, frt_at(s, l->spare, lane), frt_load(s, frt_at(s, address, lane), (frt_way){0}),
              (frt_way){0});
    frt_end(s);
    frt_assign(s, vector, frt_load(s, l->spare, way));
    frt_end(s);
    return frt_recall(s, vector);
}

frt_ref frt_lower_leaf(frt_lowering *l, const frt_act *act)
{
    frt_schedule *s = l->s;
    const frt_options *o = &l->w->options;
    const frt_node *node = &s->graph->nodes[act->node];
    bool is_pinned = act->again && !o->looped && s->device->is_nvidia;
    frt_way way = {.hint = is_pinned ? FRT_CACHED : FRT_PLAIN};
    if (node->op == FRT_OP_TABLE) {
        frt_coef coef = frt_coef_of(l->w, act->at.point ? act->at.point : act->at.element,
                                    s->graph->matrices[node->index].values);
        return frt_lower_coef(l, &coef, FRT_PLAIN);
    }
    if (frt_is_awaited(s->graph, node))
        way.hint = frt_relay_hint(s);
    if (node->op != FRT_OP_LOAD)
        return frt_read_faces(l, node, &act->at, way);

    if (frt_is_copied_in_bulk(l->w, &s->graph->operands[node->access.operand]))
        return frt_load(s, frt_bulk_address(l, &act->at, &node->access),
                        (frt_way){.hint = is_pinned ? FRT_AGAIN : FRT_PLAIN});

    /* An element that is repeated may be one whose own threads are storing it. */
    if (s->graph->operands[node->access.operand].written && !o->solo && o->elements > 1)
        way = (frt_way){.hint = s->device->is_nvidia ? FRT_CACHED : FRT_PLAIN,
                        .when = guard(l, &act->at, 0)};
    way.width = o->lanes;
    bool is_stash = act->at.node != act->node;
    frt_ref address =
        field_address(l, &act->at, node->access.operand, is_stash ? 0 : node->access.component);
    return o->lanes > 1 && s->graph->lanes == 0 ? load_from_row(l, address, way)
                                                : frt_load(s, address, way);
}

frt_ref frt_lower_point(frt_lowering *l, const frt_spread *at, const frt_access *access,
                        frt_ref point)
{
    frt_way way = {.width = l->w->options.lanes};
    frt_ref element = l->w->options.solo ? l->first : frt_element_of(l, at, 0);
    frt_ref address = frt_point_address(l->s, access->operand, element, access->component, point);
    return way.width > 1 && l->s->graph->lanes == 0 ? load_from_row(l, address, way)
                                                    : frt_load(l->s, address, way);
}

void frt_lower_copy(frt_lowering *l, const frt_act *act)
{
    frt_schedule *s = l->s;
    const frt_access *access = &s->graph->nodes[act->node].access;
    frt_ref from = access->faces ? frt_slot_address(l, access, &act->at, 0)
                                 : field_address(l, &act->at, access->operand, access->component);
    frt_ref to = frt_buffer_address(l, act->at), when = frt_is_writer(l, &act->at);
    if (s->graph->operands[access->operand].written)
        when = frt_both(s, when, guard(l, &act->at, 0));
    if (when)
        frt_if(s, when);
    frt_state(s, (frt_statement){FRT_ASYNC_COPY, FRT_ARGS(to, from),
                                 .number = (int64_t)frt_kind_bytes(s, FRT_REAL)});
    if (when)
        frt_end(s);
}

/* `chosen` is a truth for each lane, or 0. */
static void store_lanes(frt_lowering *l, const frt_act *act, const frt_ref *values, frt_ref chosen)
{
    frt_schedule *s = l->s;
    const frt_store *stores = &s->graph->stores[act->node];
    for (int lane = 0; lane < l->w->options.lanes; lane++) {
        frt_way way = {.when = frt_both(s, guard(l, &act->at, lane), frt_is_writer(l, &act->at))};
        if (chosen)
            way.when = frt_both(s, way.when, frt_by(s, frt_lane(s, chosen, lane), FRT_UNEQUAL, 0));
        bool branches = way.when && !s->device->is_nvidia;
        if (branches)
            frt_if(s, way.when);
        way =
            branches || !way.when ? (frt_way){0} : (frt_way){.hint = FRT_CACHED, .when = way.when};
        if (frt_store_role(l->w, act) != FRT_NO_RELAY)
            way.hint = frt_relay_hint(s);
        for (int k = 0; k < act->nargs - 1; k++) {
            const frt_access *access = &stores[k].access;
            frt_ref address = access->faces
                                  ? frt_slot_address(l, access, &act->at, lane)
                                  : field_address(l, &act->at, access->operand, access->component);
            frt_write(s, address, frt_lane(s, values[k], lane), way);
        }
        if (branches)
            frt_end(s);
    }
}

/* Of a vector that is not whole, only the lanes in the range are touched. */
static void store_vectors(frt_lowering *l, const frt_act *act, const frt_ref *values,
                          frt_ref chosen)
{
    frt_schedule *s = l->s;
    const frt_store *stores = &s->graph->stores[act->node];
    int count = act->nargs - 1, lanes = l->w->options.lanes;
    frt_way whole = {.width = lanes}, one = {0};
    frt_ref *addresses = FRT_TAKE(s, frt_ref, count);
    for (int k = 0; k < count; k++)
        addresses[k] =
            field_address(l, &act->at, stores->access.operand, stores[k].access.component);
    frt_if(s, l->is_whole);
    for (int k = 0; k < count; k++)
        frt_write(s, addresses[k],
                  chosen ? frt_select(s, chosen, values[k], frt_load(s, addresses[k], whole))
                         : values[k],
                  whole);
    frt_end(s);

    frt_if(s, is_partial(l));
    for (int k = 0; k < count + (chosen != 0); k++)
        frt_write(s, frt_past(s, l->spare, (int64_t)k * lanes), values[k], whole);
    frt_ref lane = open_some_lanes(l), from = frt_at(s, l->spare, lane);
    frt_way way = {
        .when = chosen
                    ? frt_truth_of(s, frt_load(s, frt_past(s, from, (int64_t)count * lanes), one))
                    : 0};
    for (int k = 0; k < count; k++)
        frt_write(s, frt_at(s, addresses[k], lane),
                  frt_load(s, frt_past(s, from, (int64_t)k * lanes), one), way);
    frt_end(s);
    frt_end(s);
}

void frt_lower_store(frt_lowering *l, const frt_act *act, frt_ref *args)
{
    frt_schedule *s = l->s;
    const frt_store *store = &s->graph->stores[act->node];
    for (int k = 0; k < act->nargs - 1 && frt_store_role(l->w, act) == FRT_POSTED; k++)
        args[k] = frt_never_blank(s, args[k]);
    frt_ref when = args[act->nargs - 1] ? frt_truth_of(s, args[act->nargs - 1]) : 0;
    /* Nearly all of a relay's slots are cleared, so a branch would only cut the code in two. */
    bool branches = when && frt_store_role(l->w, act) != FRT_CLEARED;
    frt_ref chosen = when && (!branches || frt_type_of(s, when).width > 1) ? when : 0;
    if (branches)
        frt_if_often(s, frt_unary(s, FRT_ANY, when), store->share);
    if (l->w->options.lanes > 1 && !store->access.faces)
        store_vectors(l, act, args, chosen);
    else
        store_lanes(l, act, args, chosen);
    if (branches)
        frt_end(s);
}

/* From acts to statements: the frame that finds a block's elements, and within it a condition, or
   a loop, around each run of acts that the same threads do. */
#include "kernels/schedule/fused/lower.h"

enum {
    LARGEST_STACK = 1800 << 10,  /* for a CPU thread, whose stack may be as small as 2 MiB */
    LARGEST_PRIVATE = 8 << 10,   /* for a GPU thread: the driver reserves it for every one */
    LEAST_PARALLEL_WORK = 400000 /* FLOPs and bytes, under which OpenMP costs more than it gives */
};

typedef struct lowerer {
    frt_lowering l;
    frt_worklist *w;
    frt_schedule *s;
    frt_ref *uniforms;           /* for each node that is the same throughout the launch */
    frt_ref *values, *variables; /* for each value; a variable if it outlives its condition */
    int *last_use;
    double work, work_done;
    bool copies_pending;
} lowerer;

static frt_ref argument(lowerer *x, int value)
{
    if (value <= 0)
        return value < 0 ? x->uniforms[-1 - value] : 0;
    frt_ref known = x->values[value];
    if (x->variables[value] && x->s->statements[x->s->statements[known].scope].end)
        x->values[value] = frt_recall(x->s, x->variables[value]);
    return x->values[value];
}

static frt_ref lower_shuffle(lowerer *x, const frt_act *act, const frt_ref *args)
{
    frt_schedule *s = x->s;
    frt_ref lane = frt_entry_of(x->w, act->at.point, x->l.who), result = 0;
    frt_ref choice = frt_entry_of(x->w, act->at.nodes, x->l.who);
    for (int i = 0; i < act->nargs; i++) {
        frt_ref taken =
            frt_state(s, (frt_statement){FRT_SHUFFLE, frt_reals(1), FRT_ARGS(args[i], lane)});
        result = result ? frt_select(s, frt_by(s, choice, FRT_EQUAL, i), taken, result) : taken;
    }
    return result;
}

static void await_copies(const lowerer *x)
{
    if (!x->copies_pending)
        return;
    frt_state(x->s, (frt_statement){.code = FRT_COMMIT});
    frt_state(x->s, (frt_statement){.code = FRT_WAIT});
}

static void lower_act(lowerer *x, const frt_act *act)
{
    const frt_options *o = &x->w->options;
    frt_ref *args = FRT_TAKE(x->s, frt_ref, act->nargs), *results = &x->values[act->result];
    for (int i = 0; i < act->nargs; i++)
        args[i] = argument(x, act->args[i]);
    frt_way way = {.width = o->lanes};
    switch (act->kind) {
    case FRT_ACT_LEAF:
        *results = frt_lower_leaf(&x->l, act);
        break;
    case FRT_ACT_PUT:
        way.when = frt_is_writer(&x->l, &act->at);
        frt_write(x->s, frt_buffer_address(&x->l, act->at), args[0], way);
        break;
    case FRT_ACT_COPY:
        frt_lower_copy(&x->l, act);
        x->copies_pending = true;
        break;
    case FRT_ACT_GET:
        way.hint = act->again && !o->looped ? FRT_AGAIN : FRT_PLAIN;
        *results = frt_load(x->s, frt_buffer_address(&x->l, act->at), way);
        break;
    case FRT_ACT_SHUFFLE:
        *results = lower_shuffle(x, act, args);
        break;
    case FRT_ACT_AWAIT:
        frt_lower_await(&x->l, act, args, results);
        break;
    case FRT_ACT_STORE:
        await_copies(x); /* they may be of the same field */
        frt_lower_store(&x->l, act, args);
        break;
    default:
        frt_lower_arithmetic(&x->l, act, args, results);
    }
    for (int k = 0; k < act->nresults; k++)
        if (x->variables[act->result + k])
            frt_assign(x->s, x->variables[act->result + k], results[k]);
}

static void lower_under_condition(lowerer *x, int first, int end, frt_tuple crew)
{
    frt_ref condition = frt_is_among(x->w, crew, x->l.who);
    for (int i = first; i < end && condition; i++) {
        const frt_act *act = &x->w->acts[i];
        frt_type type = frt_reals(1);
        if (frt_value_registers(x->w, act) * sizeof(int) > frt_kind_bytes(x->s, FRT_REAL))
            type.kind = FRT_DOUBLE;
        for (int k = act->result; k < act->result + act->nresults; k++)
            x->variables[k] = x->last_use[k] >= end ? frt_variable(x->s, type, 0) : 0;
    }
    if (condition)
        frt_if(x->s, condition);
    for (int i = first; i < end; i++)
        lower_act(x, &x->w->acts[i]);
    if (condition)
        frt_end(x->s);
}

/* How many turns in a row lie on one face, if that is the same for all; or else all the turns. */
static int turns_on_a_face(frt_worklist *w, int first, int end, int turns)
{
    for (int i = first; i < end; i++) {
        const frt_access *access = frt_face_access(w, &w->acts[i]);
        if (!access)
            continue;
        const int *faces = frt_entries(w, frt_faces_at(w, access->faces, &w->acts[i].at));
        int run = 1;
        while (run < turns && faces[run] == faces[0])
            run++;
        return turns % run == 0 ? run : turns;
    }
    return turns;
}

static double work_of(const frt_worklist *w, int first, int end)
{
    double work = 0;
    for (const frt_act *it = w->acts + first; it < w->acts + end; it++)
        if (it->kind != FRT_ACT_BARRIER)
            work += (1 + (double)it->terms.components * it->terms.outputs * it->terms.inputs) *
                    frt_tuple_length(w, it->at.element);
    return work;
}

/* A loop over faces around one over their points lets the compiler decode each link once. */
static void lower_in_loop(lowerer *x, int first, int end, int turns)
{
    frt_schedule *s = x->s;
    const frt_options *o = &x->w->options;
    frt_ref thread = x->l.who;
    int inner = o->solo ? turns_on_a_face(x->w, first, end, turns) : turns;
    frt_ref outer = inner < turns ? frt_count_to(s, turns / inner, 1) : 0;
    x->l.who = frt_for(s, thread, frt_int(s, inner), frt_int(s, o->threads), 1);
    if (outer) {
        x->l.who = frt_scaled(s, outer, inner, x->l.who);
        frt_assume(s, FRT_OP_DIV, x->l.who, frt_int(s, inner), outer);
    }
    double before = x->work_done;
    x->work_done += work_of(x->w, first, end);
    if (o->solo && o->prefetch >= 0)
        frt_prefetch_vector(&x->l, turns, before / x->work, x->work_done / x->work);
    for (int i = first; i < end; i++)
        lower_act(x, &x->w->acts[i]);
    frt_end(s);
    if (outer)
        frt_end(s);
    x->l.who = thread;
}

static void lower_barrier(lowerer *x, frt_reach reach, bool is_first)
{
    const frt_options *o = &x->w->options;
    if (is_first && o->prefetch > 0 && !o->solo)
        frt_prefetch_slots(&x->l);
    await_copies(x);
    x->copies_pending = false;
    if (reach != FRT_NOBODY && !o->solo)
        frt_barrier(x->s, reach);
}

/* The operand of a field that the act loads or stores, if its bulk copy is on its way; or -1. */
static int awaited_field(const lowerer *x, const frt_act *act)
{
    const frt_graph *graph = x->w->graph;
    int operand = act->kind == FRT_ACT_STORE    ? graph->stores[act->node].access.operand
                  : frt_leaf_operand(x->w, act) ? graph->nodes[act->node].access.operand
                                                : -1;
    return operand >= 0 && x->l.is_on_its_way[operand] ? operand : -1;
}

/* All the threads wait for a copy, so a run of acts ends where one is first needed. */
static int end_of_run(lowerer *x, int first, frt_tuple crew)
{
    frt_worklist *w = x->w;
    int end = first;
    for (; end < w->count && w->acts[end].kind != FRT_ACT_BARRIER &&
           frt_crew(w, w->acts[end].at.element) == crew;
         end++) {
        int field = awaited_field(x, &w->acts[end]);
        if (field >= 0 && end > first && !w->options.looped)
            break;
        if (field >= 0)
            frt_await_bulk_copy(&x->l, field);
    }
    return end;
}

static void lower_body(lowerer *x)
{
    frt_worklist *w = x->w;
    bool is_first = true, may_skip = w->options.solo && frt_graph_common_flag(w->graph);
    if (may_skip)
        frt_if_flagged(&x->l);
    if (!w->options.solo && !w->options.looped)
        frt_load_all_links(&x->l);
    if (w->options.bulk)
        frt_start_bulk_copies(&x->l);
    if (!w->options.solo && w->options.prefetch >= 0)
        frt_prefetch_fields(&x->l);
    for (int first = 0, end = 1; first < w->count; first = end++) {
        if (w->acts[first].kind == FRT_ACT_BARRIER) {
            lower_barrier(x, w->acts[first].reach, is_first);
            is_first = false;
            continue;
        }
        frt_tuple crew = frt_crew(w, w->acts[first].at.element);
        end = end_of_run(x, first, crew);
        if (w->options.looped)
            lower_in_loop(x, first, end, frt_tuple_length(w, crew));
        else
            lower_under_condition(x, first, end, crew);
    }
    for (int i = 0; i < w->graph->noperands; i++) /* no copy may outlast its block */
        frt_await_bulk_copy(&x->l, i);
    if (may_skip)
        frt_end(x->s);
}

static frt_ref declare_private(lowerer *x, int64_t count, size_t copies, size_t limit)
{
    size_t bytes = count * copies * frt_kind_bytes(x->s, FRT_REAL);
    if (bytes > limit)
        frt_unfit(x->s, "it needs %zu bytes of stack; the limit is %zu", bytes, limit);
    return count > 0 ? frt_declare_array(x->s, FRT_PRIVATE, count) : 0;
}

static void lower_for_cpu(lowerer *x, frt_ref begin, frt_ref end)
{
    frt_schedule *s = x->s;
    frt_lowering *l = &x->l;
    int lanes = x->w->options.lanes, widest = 1;
    frt_counts counts;
    frt_insist(s, frt_graph_count(s->graph, &counts, s->err));
    double work = 1 + counts.flops + counts.bytes_read + counts.bytes_written;
    for (int i = 0; i < x->w->count; i++)
        if (x->w->acts[i].kind == FRT_ACT_STORE && x->w->acts[i].nargs > widest)
            widest = x->w->acts[i].nargs;

    s->elements_per_block = lanes;
    frt_enter(
        s, FRT_THREADS,
        frt_less(s, frt_int(s, lanes + (int)(LEAST_PARALLEL_WORK / work)), frt_sub(s, end, begin)));
    l->buffer = declare_private(x, (int64_t)(x->w->buffer_size + widest) * lanes, 1, LARGEST_STACK);
    l->spare = frt_past(s, l->buffer, (int64_t)x->w->buffer_size * lanes);
    frt_ref start = s->graph->lanes ? frt_sub(s, begin, frt_by(s, begin, FRT_MOD, lanes)) : begin;
    l->first = frt_shared_for(s, start, end, lanes, x->w->options.chunk);
    l->from = frt_convert(s, FRT_INT, frt_by(s, frt_sub(s, begin, l->first), FRT_OP_MAX, 0));
    l->last = frt_convert(
        s, FRT_INT,
        frt_by(s, frt_by(s, frt_sub(s, end, l->first), FRT_OP_SUB, 1), FRT_OP_MIN, lanes - 1));
    l->is_whole = frt_by(s, frt_sub(s, l->last, l->from), FRT_EQUAL, lanes - 1);
    lower_body(x);
    frt_end(s);
    frt_end(s);
}

static void lower_for_columns(lowerer *x, frt_ref begin, frt_ref end)
{
    frt_schedule *s = x->s;
    int turns = x->w->options.turns;
    s->elements_per_block = s->threads * turns;
    x->l.buffer = s->device->is_gpu
                      ? declare_private(x, x->w->buffer_size, 1, LARGEST_PRIVATE)
                      : declare_private(x, x->w->buffer_size, s->threads, LARGEST_STACK);
    frt_ref place = frt_builtin(s, FRT_THREAD);
    if (turns > 1)
        place = frt_scaled(s, frt_count_to(s, turns, 0), s->threads, place);
    x->l.first =
        frt_add(s, frt_scaled(s, frt_builtin(s, FRT_BLOCK), s->elements_per_block, begin), place);
    frt_if(s, frt_less(s, x->l.first, end));
    lower_body(x);
    frt_end(s);
    if (turns > 1)
        frt_end(s);
}

/* Sets the block's first element, in a loop if blocks stay. */
static void enter_block(frt_lowering *l, frt_ref begin, frt_ref end)
{
    frt_schedule *s = l->s;
    const frt_options *o = &l->w->options;
    s->max_blocks = (int64_t)o->resident * s->device->units;
    l->step = s->graph->is_backward && s->max_blocks == 0 && !s->in_order ? -1 : 1;
    frt_ref block = frt_builtin(s, FRT_BLOCK);
    if (l->step < 0)
        block = frt_by(s, frt_sub(s, frt_builtin(s, FRT_BLOCKS), block), FRT_OP_SUB, 1);
    l->first = frt_scaled(s, block, o->elements, begin);
    if (s->max_blocks > 0)
        l->first = frt_for(s, l->first, end,
                           frt_by(s, frt_builtin(s, FRT_BLOCKS), FRT_OP_MUL, o->elements), 1);
}

static void lower_for_teams(lowerer *x, frt_ref begin, frt_ref end)
{
    frt_schedule *s = x->s;
    frt_lowering *l = &x->l;
    const frt_options *o = &x->w->options;
    int flags = frt_graph_common_flag(s->graph) ? FRT_FLAGGED_TURNS : 0;
    s->elements_per_block = o->elements * (flags > 0 ? flags : 1);
    int64_t room = frt_bulk_place(x->w, s->graph->noperands) + flags;
    if (room > 0)
        l->buffer = frt_declare_array(s, FRT_SHARED, room);
    frt_declare_dump(l);
    l->who = frt_builtin(s, FRT_THREAD);
    if (flags > 0)
        frt_for_flagged(l, frt_past(s, l->buffer, x->w->buffer_size));
    else
        enter_block(l, begin, end);
    if (o->elements > 1)
        l->last = frt_convert(s, FRT_INT,
                              frt_by(s, frt_by(s, frt_sub(s, end, l->first), FRT_OP_SUB, 1),
                                     FRT_OP_MIN, o->elements - 1));
    lower_body(x);
    if (s->scope && x->w->buffer_size > 0) /* before the next turn fills the buffers again */
        frt_barrier(s, FRT_BLOCK_WIDE);
    while (s->scope)
        frt_end(s);
}

static void lower_uniforms(lowerer *x)
{
    const frt_graph *graph = x->w->graph;
    x->uniforms = FRT_TAKE(x->s, frt_ref, graph->nnodes);
    for (int i = 0; i < graph->nnodes; i++) {
        const frt_node *node = &graph->nodes[i];
        frt_ref inputs[FRT_MAX_INPUTS] = {0};
        for (int j = 0; j < node->ninputs; j++)
            inputs[j] = x->uniforms[node->inputs[j]];
        if (node->points == 0)
            x->uniforms[i] = frt_lower_node(x->s, node, inputs);
    }
}

void frt_lower_acts(frt_worklist *w)
{
    frt_schedule *s = w->s;
    lowerer x = {{w, s, frt_int(s, 0), .last = frt_int(s, 0), .from = frt_int(s, 0), .step = 1},
                 w,
                 s,
                 .values = FRT_TAKE(s, frt_ref, w->nvalues + 2),
                 .variables = FRT_TAKE(s, frt_ref, w->nvalues + 2),
                 .last_use = FRT_TAKE(s, int, w->nvalues + 2),
                 .work = work_of(w, 0, w->count)};
    for (int i = 0; i < w->count; i++)
        for (int j = 0; j < w->acts[i].nargs; j++)
            x.last_use[w->acts[i].args[j] > 0 ? w->acts[i].args[j] : 0] = i;
    lower_uniforms(&x);
    frt_ref begin = frt_formal_of(s, FRT_BEGIN, 0), end = frt_formal_of(s, FRT_RANGE_END, 0);
    if (s->in_order && s->device->language != FRT_C) /* its ticket, which it may take only once */
        frt_builtin(s, FRT_BLOCK);
    if (s->device->language == FRT_C)
        lower_for_cpu(&x, begin, end);
    else if (w->options.solo)
        lower_for_columns(&x, begin, end);
    else
        lower_for_teams(&x, begin, end);
}

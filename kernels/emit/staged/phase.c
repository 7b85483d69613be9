/* Writes one phase: a loop over points that computes nodes, fills buffers and stores results. */
#include "kernels/emit/staged/emitter.h"

typedef struct phase_writer {
    frt_emitter *em;
    int index;
    const frt_phase *phase;
    bool *in_scope; /* for each node */
    bool *wanted;   /* scratch, for each node */
    bool *stored;   /* for each store that is the first of its like */
    int *depth;     /* for each node: see start_slow_operations */
} phase_writer;

/* Whether this phase is the one to put the node in its buffer. */
static bool fills_buffer(const phase_writer *pw, int node)
{
    const frt_value *value = &pw->em->schedule.values[node];
    return value->buffered && value->first_step == pw->phase->step &&
           pw->em->graph->nodes[node].points == pw->phase->points;
}

static bool fills_register(const phase_writer *pw, int node)
{
    const frt_value *value = &pw->em->schedule.values[node];
    return value->kept && value->phase == pw->index;
}

static frt_snippet received(const phase_writer *pw, int node)
{
    const frt_value *value = &pw->em->schedule.values[node];
    bool in_buffer = value->buffered && value->first_step < pw->phase->step &&
                     pw->phase->step <= value->last_step;
    if (value->kept && (pw->em->options.keep || !in_buffer))
        return frt_snippet_of("kept%d[r]", node);
    return frt_staged_at(pw->em, node, "i");
}

static frt_snippet computed(const phase_writer *pw, const frt_node *node)
{
    frt_emitter *em = pw->em;
    switch (node->op) {
    case FRT_OP_CONSTANT:
        return frt_uniform(em, frt_literal(&em->w, node->value));
    case FRT_OP_SCALAR:
        return frt_uniform(em, frt_scalar_name(&em->w, node->index));
    case FRT_OP_TABLE:
        return frt_uniform(
            em, frt_real_of(em, em->graph->matrices[node->index].values, node->points, "i"));
    case FRT_OP_LOAD:
        return frt_field_read(em, &node->access, "i");
    case FRT_OP_FACE_READ:
    case FRT_OP_FACE_FLAG:
        return frt_face_read(em, node);
    default:
        return frt_operation(em, node, pw->in_scope);
    }
}

/* Whether the node takes nothing that this phase computes. */
static bool is_leaf(const phase_writer *pw, int node)
{
    return !pw->phase->computes[node] || pw->em->graph->nodes[node].ninputs == 0 ||
           pw->em->schedule.values[node].stage >= 0;
}

static void declare_leaf(const phase_writer *pw, int node)
{
    if (pw->in_scope[node])
        return;
    pw->in_scope[node] = true;
    if (!pw->phase->computes[node])
        frt_line(pw->em->out, "const value v%d = %s;", node, received(pw, node).text);
    else if (pw->em->schedule.values[node].stage >= 0)
        frt_write_row(pw->em, node);
    else
        frt_line(pw->em->out, "const value v%d = %s;", node,
                 computed(pw, &pw->em->graph->nodes[node]).text);
}

/* Its inputs are in scope, or are leaves: those are fetched at their first use, to spare registers.
 */
static void declare(const phase_writer *pw, int index)
{
    if (pw->in_scope[index] || is_leaf(pw, index)) {
        declare_leaf(pw, index);
        return;
    }
    const frt_node *node = &pw->em->graph->nodes[index];
    for (int j = 0; j < node->ninputs; j++)
        declare_leaf(pw, node->inputs[j]);
    frt_line(pw->em->out, "const value v%d = %s;", index, computed(pw, node).text);
    pw->in_scope[index] = true;
}

/* Declares the nodes marked in `wanted`, and before them all that they need. */
static void declare_wanted(const phase_writer *pw)
{
    const frt_graph *graph = pw->em->graph;
    for (int i = graph->nnodes - 1; i >= 0; i--) {
        for (int j = 0; j < graph->nodes[i].ninputs && pw->wanted[i] && !is_leaf(pw, i); j++)
            pw->wanted[graph->nodes[i].inputs[j]] |= !is_leaf(pw, graph->nodes[i].inputs[j]);
    }
    for (int i = 0; i < graph->nnodes; i++) {
        if (pw->wanted[i])
            declare(pw, i);
    }
}

static void hand_over(const phase_writer *pw, int node)
{
    frt_emitter *em = pw->em;
    if (fills_register(pw, node))
        frt_line(em->out, "kept%d[r] = v%d;", node, node);
    if (!fills_buffer(pw, node))
        return;
    int replaces = em->schedule.values[node].replaces;
    if (replaces >= 0)
        declare_leaf(pw, replaces); /* read before it is overwritten */
    frt_line(em->out, "%s = v%d;", frt_staged_at(em, node, "i").text, node);
}

static bool hands_over(const phase_writer *pw, int node)
{
    return fills_buffer(pw, node) || fills_register(pw, node);
}

static bool is_own_store(const phase_writer *pw, int store)
{
    return pw->em->schedule.store_phase[store] == pw->index;
}

/* Whether all that the phase gives is conditional stores, so that it can often be skipped. */
static bool is_conditional(const phase_writer *pw)
{
    const frt_graph *graph = pw->em->graph;
    for (int i = 0; i < graph->nnodes; i++) {
        if (hands_over(pw, i))
            return false;
    }
    for (int s = 0; s < graph->nstores; s++) {
        if (is_own_store(pw, s) && graph->stores[s].when < 0)
            return false;
    }
    return true;
}

static void open_condition(const phase_writer *pw)
{
    const frt_graph *graph = pw->em->graph;
    frt_text *out = pw->em->out;
    for (int s = 0; s < graph->nstores; s++) {
        if (is_own_store(pw, s))
            pw->wanted[graph->stores[s].when] = true;
    }
    declare_wanted(pw);
    frt_line(out, "int wanted = 0;");
    for (int s = 0; s < graph->nstores; s++) {
        int when = graph->stores[s].when;
        bool repeats = s > 0 && is_own_store(pw, s - 1) && graph->stores[s - 1].when == when;
        if (is_own_store(pw, s) && !repeats)
            frt_line(out, "wanted |= %s(v%d != 0);", pw->em->options.vectors ? "any" : "", when);
    }
    frt_open(out, "if (wanted)");
}

/* How many stores from `first` on go to the same operand under the same condition. */
static int count_alike(const phase_writer *pw, int first)
{
    const frt_graph *graph = pw->em->graph;
    const frt_store *store = &graph->stores[first];
    int count = 1;
    while (first + count < graph->nstores && is_own_store(pw, first) &&
           is_own_store(pw, first + count) &&
           store[count].access.operand == store->access.operand && store[count].when == store->when)
        count++;
    return count;
}

static void declare_store_values(const phase_writer *pw, int first, int count)
{
    for (int s = first; s < first + count; s++) {
        const frt_store *store = &pw->em->graph->stores[s];
        if (is_own_store(pw, s))
            declare(pw, store->value);
        if (is_own_store(pw, s) && store->when >= 0)
            declare(pw, store->when);
    }
}

static bool is_ready(const phase_writer *pw, int node)
{
    return node < 0 || pw->in_scope[node] || pw->em->graph->nodes[node].ninputs == 0;
}

/* Writes the stores whose values are ready, so that those leave their registers soon. A field
   that is updated in place waits for the end, when all of it has been read. */
static void write_stores(const phase_writer *pw, bool at_end)
{
    const frt_graph *graph = pw->em->graph;
    for (int s = 0, count = 1; s < graph->nstores; s += count) {
        const frt_store *store = &graph->stores[s];
        count = count_alike(pw, s);
        bool ready = is_own_store(pw, s) && !pw->stored[s] && is_ready(pw, store->when) &&
                     (at_end || !graph->operands[store->access.operand].read);
        for (int k = 0; k < count && ready; k++)
            ready = is_ready(pw, store[k].value);
        if (!ready)
            continue;
        pw->stored[s] = true;
        declare_store_values(pw, s, count);
        if (store->access.faces != 0)
            frt_write_face_stores(pw->em, store, count);
        for (int k = 0; k < count && store->access.faces == 0; k++)
            frt_write_field_store(pw->em, &store[k]);
    }
}

/* A CPU core looks only so far ahead for work to do while it divides. So divisions and roots are
   started first, and the rest is ordered by how many of those it waits for. Returns the most. */
static int start_slow_operations(const phase_writer *pw)
{
    const frt_graph *graph = pw->em->graph;
    int deepest = 0;
    for (int i = 0; i < graph->nnodes; i++) {
        const frt_node *node = &graph->nodes[i];
        if (is_leaf(pw, i))
            continue;
        bool is_slow = node->op == FRT_OP_DIV || node->op >= FRT_OP_SQRT;
        for (int j = 0; j < node->ninputs; j++) {
            if (pw->depth[node->inputs[j]] + is_slow > pw->depth[i])
                pw->depth[i] = pw->depth[node->inputs[j]] + is_slow;
        }
        if (pw->depth[i] > deepest)
            deepest = pw->depth[i];
        pw->wanted[i] |= is_slow;
    }
    declare_wanted(pw);
    return deepest;
}

static void write_body(const phase_writer *pw)
{
    const frt_graph *graph = pw->em->graph;
    bool conditional = is_conditional(pw);
    if (conditional)
        open_condition(pw);
    int deepest = pw->em->options.vectors ? start_slow_operations(pw) : 0;
    for (int depth = 0; depth <= deepest; depth++) {
        for (int i = 0; i < graph->nnodes; i++) {
            if (pw->depth[i] != depth || (!hands_over(pw, i) && is_leaf(pw, i)))
                continue;
            declare(pw, i);
            hand_over(pw, i);
            write_stores(pw, false);
        }
    }
    declare_store_values(pw, 0, graph->nstores);
    write_stores(pw, true);
    if (conditional)
        frt_leave(pw->em);
}

static frt_status join_faces(const frt_graph *graph, unsigned more, unsigned *faces, frt_error *err)
{
    if (*faces != 0 && more != 0 && !frt_faces_match(graph, *faces, more))
        return frt_fail(err, FRT_UNFIT, "it mixes sets of faces with different sizes");
    if (more != 0)
        *faces = more;
    return FRT_OK;
}

/* A set of faces on which the phase's points lie, or 0 if it touches no slots or links. */
static frt_status find_faces(const phase_writer *pw, unsigned *faces, frt_error *err)
{
    const frt_graph *graph = pw->em->graph;
    for (int i = 0; i < graph->nnodes; i++) {
        if (pw->phase->computes[i])
            FRT_TRY(join_faces(graph, graph->nodes[i].access.faces, faces, err));
    }
    for (int s = 0; s < graph->nstores; s++) {
        if (is_own_store(pw, s))
            FRT_TRY(join_faces(graph, graph->stores[s].access.faces, faces, err));
    }
    return FRT_OK;
}

static bool indexes_registers(const phase_writer *pw)
{
    const frt_graph *graph = pw->em->graph;
    for (int i = 0; i < graph->nnodes; i++) {
        if (!pw->em->schedule.values[i].kept || graph->nodes[i].points != pw->phase->points)
            continue;
        if (pw->em->options.keep || pw->em->options.early || pw->phase->step <= 0)
            return true;
    }
    return false;
}

frt_status frt_write_phase(frt_emitter *em, int phase, frt_error *err)
{
    phase_writer pw = {.em = em, .index = phase, .phase = &em->schedule.phases[phase]};
    FRT_TRY(FRT_ARENA_ALLOC(&em->schedule.arena, pw.in_scope, em->graph->nnodes, err));
    FRT_TRY(FRT_ARENA_ALLOC(&em->schedule.arena, pw.wanted, em->graph->nnodes, err));
    FRT_TRY(FRT_ARENA_ALLOC(&em->schedule.arena, pw.stored, em->graph->nstores, err));
    FRT_TRY(FRT_ARENA_ALLOC(&em->schedule.arena, pw.depth, em->graph->nnodes, err));
    unsigned faces = 0;
    FRT_TRY(find_faces(&pw, &faces, err));

    frt_line(em->out, "/* %s at %d points */", pw.phase->step < 0 ? "Loads" : "Pointwise",
             pw.phase->points);
    if (faces != 0)
        frt_open_face_items(em, phase, faces, indexes_registers(&pw));
    else
        frt_open_phase_items(em, pw.phase->points, indexes_registers(&pw));
    if (em->options.vectors && em->options.prefetch > 0)
        frt_write_vector_prefetch(em, phase);
    write_body(&pw);
    if (faces != 0)
        frt_close_face_items(em);
    else
        frt_close_items(em);
    return FRT_OK;
}

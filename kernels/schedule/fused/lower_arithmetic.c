/* The statements that compute: pointwise nodes and matrices. */
#include "kernels/schedule/fused/lower.h"

enum { SHORTEST_FACTORED = 4 };

static bool is_real(const frt_schedule *s, frt_ref value, double number)
{
    const frt_statement *it = &s->statements[value];
    if (it->code == FRT_PACK && it->nargs == 1)
        it = &s->statements[it->args[0]];
    return it->code == FRT_OP_CONSTANT && it->real == number;
}

/* A comparison goes straight into the choice that it makes, not through 0 and 1. */
frt_ref frt_truth_of(frt_schedule *s, frt_ref real)
{
    const frt_statement *it = &s->statements[real];
    if (it->code == FRT_OP_SELECT && is_real(s, it->args[1], 1) && is_real(s, it->args[2], 0))
        return it->args[0];
    return frt_binary_op(s, FRT_UNEQUAL, real, frt_real(s, 0));
}

frt_ref frt_lower_node(frt_schedule *s, const frt_node *node, const frt_ref *inputs)
{
    switch (node->op) {
    case FRT_OP_CONSTANT:
        return frt_real(s, node->value);
    case FRT_OP_SCALAR:
        return frt_formal_of(s, FRT_OF_SCALAR, node->index);
    case FRT_OP_SELECT:
        return frt_select(s, frt_truth_of(s, inputs[0]), inputs[1], inputs[2]);
    case FRT_OP_LT:
    case FRT_OP_LE:
        return frt_select(s, frt_binary_op(s, node->op, inputs[0], inputs[1]), frt_real(s, 1),
                          frt_real(s, 0));
    default:
        return node->ninputs == 1 ? frt_unary(s, node->op, inputs[0])
                                  : frt_binary_op(s, node->op, inputs[0], inputs[1]);
    }
}

frt_ref frt_lower_coef(frt_lowering *l, const frt_coef *coef, frt_access_hint hint)
{
    frt_schedule *s = l->s;
    if (!coef->index)
        return frt_real(s, coef->value);
    frt_ref table =
        frt_past(s, frt_formal_of(s, FRT_COEFS, 0), frt_add_coefs(s, coef->values, coef->count));
    return frt_load(s, frt_at(s, table, frt_entry_of(l->w, coef->index, l->who)),
                    (frt_way){.hint = hint});
}

/* The places of a given matrix's entries, as whole numbers. Returns whether any is 0. */
static bool take_places(frt_schedule *s, const frt_coef *coef, int **places)
{
    bool has_gaps = false;
    *places = FRT_TAKE(s, int, coef->count);
    for (int i = 0; i < coef->count; i++) {
        (*places)[i] = (int)coef->values[i];
        has_gaps |= (*places)[i] == 0;
    }
    return has_gaps;
}

/* The entry at a place that counts from 1. That at place 0, if there are any, is 0. */
static frt_ref given_entry(frt_schedule *s, const frt_access *given, frt_ref place, bool has_gaps)
{
    frt_ref index = frt_by(s, has_gaps ? frt_by(s, place, FRT_OP_MAX, 1) : place, FRT_OP_SUB, 1);
    frt_ref entries = frt_formal_of(s, FRT_OF_OPERAND, given->operand);
    frt_ref entry = frt_load(s, frt_at(s, entries, index), (frt_way){0});
    return has_gaps ? frt_select(s, frt_by(s, place, FRT_EQUAL, 0), frt_real(s, 0), entry) : entry;
}

static frt_ref coefficient(frt_lowering *l, const frt_terms *terms, const frt_coef *coef)
{
    if (!terms->given || (!coef->index && coef->value == 0))
        return frt_lower_coef(l, coef, FRT_PLAIN);
    if (!coef->index)
        return given_entry(l->s, terms->given, frt_int(l->s, (int)coef->value), false);
    int *places = NULL;
    take_places(l->s, coef, &places);
    frt_tuple wanted = frt_tuple_map(l->w, coef->index, places, 1);
    bool has_gaps = false;
    for (int i = 0; i < frt_tuple_length(l->w, wanted); i++)
        has_gaps |= frt_entries(l->w, wanted)[i] == 0;
    return given_entry(l->s, terms->given, frt_entry_of(l->w, wanted, l->who), has_gaps);
}

/* 1 or -1 if turning the line's first square about its centre multiplies it by that; or else 0. */
static int parity_of(const frt_matrix *line)
{
    int n = line ? line->rows : 0;
    bool is_even = n >= SHORTEST_FACTORED && line->cols >= n, is_odd = is_even;
    for (int i = 0; i < n * n && (is_even || is_odd); i++) {
        double own = *frt_matrix_at(line, i / n, i % n);
        double opposite = *frt_matrix_at(line, n - 1 - i / n, n - 1 - i % n);
        is_even &= own == opposite;
        is_odd &= own == -opposite;
    }
    return is_even ? 1 : -is_odd;
}

/* Two opposite outputs share the sums over the even and the odd part of the inputs. */
static frt_ref factored_sum(frt_schedule *s, const frt_matrix *line, int output, const frt_ref *x)
{
    int n = line->rows, row = output < n - 1 - output ? output : n - 1 - output;
    frt_ref even = 0, odd = 0;
    for (int j = 0; j < n / 2; j++) {
        double a = *frt_matrix_at(line, row, j), b = *frt_matrix_at(line, row, n - 1 - j);
        even = frt_term(s, even, frt_real(s, (a + b) / 2), frt_add(s, x[j], x[n - 1 - j]));
        odd = frt_term(s, odd, frt_real(s, (a - b) / 2), frt_sub(s, x[j], x[n - 1 - j]));
    }
    if (n % 2)
        even = frt_term(s, even, frt_real(s, *frt_matrix_at(line, row, n / 2)), x[n / 2]);
    int sign = row == output ? 1 : parity_of(line);
    if (!even || !odd)
        return even + odd
                   ? frt_term(s, 0, frt_real(s, even || row == output ? sign : -sign), even + odd)
                   : 0;
    return row == output ? frt_add(s, even, odd)
           : sign > 0    ? frt_sub(s, even, odd)
                         : frt_sub(s, odd, even);
}

static void lower_terms(frt_lowering *l, const frt_terms *terms, const frt_ref *args,
                        frt_ref *results)
{
    frt_schedule *s = l->s;
    int nsums = terms->components * terms->outputs;
    int factored = parity_of(terms->line) ? terms->line->rows : 0;
    for (int i = 0; i < nsums; i++) {
        const frt_ref *x = args + nsums + (size_t)(i / terms->outputs) * terms->inputs;
        const frt_coef *coefs = terms->coefs + (size_t)(i % terms->outputs) * terms->inputs;
        frt_ref sum = args[i] && !is_real(s, args[i], 0) ? args[i] : 0;
        if (factored)
            sum = factored_sum(s, terms->line, terms->output, x);
        for (int j = factored; j < terms->inputs; j++)
            sum = frt_term(s, sum, coefficient(l, terms, &coefs[j]), x[j]);
        results[i] = sum ? sum : frt_real(s, 0);
    }
}

/* One instruction: for one or two components, and one or two quartets of each. `x` has `stride`
   values for each component, and `sums` has `outputs`. */
static void multiply(frt_schedule *s, int components, const frt_ref *b, int depth, const frt_ref *x,
                     int stride, frt_ref *sums, int outputs)
{
    frt_ref a[4], c[4];
    for (int i = 0; i < components * depth; i++)
        a[i] = x[i % components * stride + i / components];
    for (int i = 0; i < 2 * components; i++)
        c[i] = sums[i / 2 * outputs + i % 2];
    frt_multiply_tile(s, components, depth, a, b, c);
    for (int i = 0; i < 2 * components; i++)
        sums[i / 2 * outputs + i % 2] = c[i];
}

static void lower_tiles(frt_lowering *l, const frt_terms *terms, const frt_ref *args,
                        frt_ref *results)
{
    frt_schedule *s = l->s;
    int nsums = terms->components * terms->outputs, depth = terms->inputs;
    int most = s->device->capability >= FRT_HAS_LARGE_TILES ? 2 : 1;
    for (int i = 0; i < nsums; i++)
        results[i] = args[i];
    for (int tile = 0; tile < terms->outputs / 2; tile++) {
        frt_ref b[2];
        int used[2], count = 0;
        for (int d = 0; d < depth; d++) {
            const frt_coef *coef = &terms->coefs[tile * depth + d];
            used[count] = d;
            if (coef->index || coef->value != 0)
                b[count++] = frt_lower_coef(l, coef, FRT_CACHED);
        }
        for (int c = 0; c < terms->components; c += most) {
            int components = terms->components - c < most ? 1 : most;
            int together = components == 2 && count == 2 ? 2 : 1;
            for (int k = 0; k < count; k += together)
                multiply(s, components, b + k, together, args + nsums + c * depth + used[k], depth,
                         results + c * terms->outputs + 2 * tile, terms->outputs);
        }
    }
    for (int i = 0; i < nsums; i++)
        results[i] = frt_convert(s, terms->finishes ? FRT_REAL : FRT_DOUBLE,
                                 results[i] ? results[i] : frt_real(s, 0));
}

static frt_ref reduce(frt_schedule *s, frt_op op, frt_ref sum, frt_ref x)
{
    if (op == FRT_OP_SUM)
        return frt_add(s, sum, x);
    frt_ref unless_nan = frt_select(s, frt_binary_op(s, FRT_UNEQUAL, x, x), x, sum);
    return frt_select(s, frt_less(s, sum, x), x, unless_nan);
}

static frt_ref stretch_start(frt_lowering *l, const frt_act *act, int component,
                             const frt_stretch *it)
{
    int node = l->s->graph->nodes[act->terms.members[component]].inputs[it->part];
    frt_spread at = {act->at.element, frt_tuple_map(l->w, act->at.element, &it->first, 0),
                     .node = node};
    return frt_buffer_address(l, at);
}

/* One turn of a panel's loop. A GPU reads as many coefficients at once as it can. */
static void add_column(frt_lowering *l, const frt_act *act, const frt_ref *x, frt_ref coefs,
                       const frt_ref *sums, bool has_gaps)
{
    frt_schedule *s = l->s;
    const frt_terms *terms = &act->terms;
    frt_op op = s->graph->nodes[act->node].op;
    int widest = 16 / (int)frt_kind_bytes(s, FRT_REAL);
    frt_way way = {.width = s->device->is_gpu && terms->outputs % widest == 0 ? widest : 1};
    for (int i = 0; i < terms->components * terms->outputs; i++) {
        int c = i / terms->outputs, o = i % terms->outputs;
        frt_ref sum = frt_recall(s, sums[i]);
        if (terms->given) {
            frt_ref place = frt_load(s, frt_past(s, coefs, o), (frt_way){0});
            sum = frt_term(s, sum, given_entry(s, terms->given, place, has_gaps), x[c]);
        } else if (op == FRT_OP_APPLY) {
            frt_ref some = frt_load(s, frt_past(s, coefs, o - o % way.width), way);
            sum = frt_term(s, sum, frt_lane(s, some, o % way.width), x[c]);
        } else {
            sum = reduce(s, op, sum, x[c]);
        }
        frt_assign(s, sums[i], sum);
    }
}

static void lower_panel(frt_lowering *l, const frt_act *act, frt_ref *results)
{
    frt_schedule *s = l->s;
    const frt_terms *terms = &act->terms;
    int lanes = l->w->options.lanes, nsums = terms->components * terms->outputs;
    frt_ref *sums = FRT_TAKE(s, frt_ref, nsums), *starts = FRT_TAKE(s, frt_ref, terms->components);
    frt_ref *x = FRT_TAKE(s, frt_ref, terms->components), coefs = frt_formal_of(s, FRT_COEFS, 0);
    bool is_largest = s->graph->nodes[act->node].op == FRT_OP_LARGEST;
    for (int i = 0; i < nsums; i++)
        sums[i] = frt_variable(s, frt_reals(lanes),
                               is_largest ? frt_load(s, stretch_start(l, act, i, terms->stretches),
                                                     (frt_way){.width = lanes})
                                          : frt_real(s, 0));
    int *places = NULL;
    bool has_gaps = terms->given && take_places(s, terms->coefs, &places);
    if (terms->coefs) {
        const frt_coef *all = terms->coefs;
        frt_ref start = frt_int(s, places ? frt_add_indices(s, places, all->count)
                                          : frt_add_coefs(s, all->values, all->count));
        frt_ref panel = frt_entry_of(l->w, act->at.point, l->who);
        coefs = frt_at(s, places ? frt_formal_of(s, FRT_INDICES, 0) : coefs,
                       frt_scaled(s, panel, (int64_t)terms->inputs * terms->outputs, start));
    }
    for (const frt_stretch *it = terms->stretches; it < terms->stretches + terms->nstretches;
         it++) {
        for (int c = 0; c < terms->components; c++)
            starts[c] = stretch_start(l, act, c, it);
        frt_ref k = frt_count_to(s, it->count, s->device->is_gpu ? 4 : 1);
        for (int c = 0; c < terms->components; c++)
            x[c] = frt_load(s, frt_at(s, starts[c], frt_by(s, k, FRT_OP_MUL, lanes)),
                            (frt_way){.width = lanes});
        add_column(l, act, x, frt_at(s, coefs, frt_by(s, k, FRT_OP_MUL, terms->outputs)), sums,
                   has_gaps);
        frt_end(s);
        coefs = frt_past(s, coefs, (int64_t)it->count * terms->outputs);
    }
    for (int i = 0; i < nsums; i++)
        results[i] = frt_recall(s, sums[i]);
}

void frt_lower_arithmetic(frt_lowering *l, const frt_act *act, const frt_ref *args,
                          frt_ref *results)
{
    if (act->kind == FRT_ACT_TERMS)
        lower_terms(l, &act->terms, args, results);
    else if (act->kind == FRT_ACT_TILES)
        lower_tiles(l, &act->terms, args, results);
    else if (act->kind == FRT_ACT_PANEL)
        lower_panel(l, act, results);
    else if (l->s->graph->nodes[act->node].op == FRT_OP_FINAL)
        frt_lower_loop(l, act, args, results);
    else
        *results = frt_lower_node(l->s, &l->s->graph->nodes[act->node], args);
}

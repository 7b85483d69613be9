/* Pointwise operations, on reals or on vectors of them. */
#include "kernels/emit/staged/emitter.h"

static bool uses(const frt_graph *graph, frt_op op)
{
    for (int i = 0; i < graph->nnodes; i++) {
        if (graph->nodes[i].op == op)
            return true;
    }
    return false;
}

static bool is_single(const frt_emitter *em)
{
    return em->graph->precision == FRT_F32;
}

/* A function of the maths library, for each lane. */
static void write_lanewise(const frt_emitter *em, frt_op op)
{
    frt_text *out = em->out;
    bool binary = frt_op_arity(op) == 2;
    int bytes = em->options.elements * (int)frt_real_bytes(em->graph->precision);
    bool has_instruction = op == FRT_OP_SQRT && bytes >= 16;
    frt_open(out, "%s value each_%s(value a%s)", em->w.dialect->function, frt_op_name(op),
             binary ? ", value b" : "");
    if (has_instruction) {
        frt_line(out, "#if defined(__AVX512F__) || (defined(__AVX__) && %d <= 32)", bytes);
        frt_line(out, "__asm__(\"vsqrtp%c %%1, %%0\" : \"=x\"(a) : \"x\"(a));",
                 is_single(em) ? 's' : 'd');
        frt_line(out, "#else");
    }
    frt_line(out, "for (int lane = 0; lane < %d; lane++)", em->options.elements);
    frt_line(out, "    a[lane] = __builtin_%s%s(a[lane]%s);", frt_op_name(op),
             is_single(em) ? "f" : "", binary ? ", b[lane]" : "");
    if (has_instruction)
        frt_line(out, "#endif");
    frt_line(out, "return a;");
    frt_close(out);
}

static void write_vector_helpers(const frt_emitter *em)
{
    frt_text *out = em->out;
    const char *function = em->w.dialect->function;
    frt_write_vector_types(&em->w, em->options.elements);
    frt_line(out, "typedef vreal value, *place;");
    frt_line(out, "typedef __typeof__((value){0} < (value){0}) mask;");
    frt_open(out, "%s value blend(mask where, value a, value b)", function);
    frt_line(out, "return (value)((where & (mask)a) | (~where & (mask)b));");
    frt_close(out);
    frt_open(out, "%s value truth(mask where)", function);
    frt_line(out, "return (value)(where & (mask)splat(1));");
    frt_close(out);
    frt_open(out, "%s value magnitude(value a)", function);
    frt_line(out, "return (value)((mask)a & ~(mask)splat(-(real)0));");
    frt_close(out);
    frt_open(out, "%s int any(mask where)", function);
    frt_line(out, "index_t all = 0;");
    frt_line(out, "#pragma GCC unroll 16");
    frt_line(out, "for (int lane = 0; lane < %d; lane++) all |= where[lane];",
             em->options.elements);
    frt_line(out, "return all != 0;");
    frt_close(out);

    if (uses(em->graph, FRT_OP_SQRT) || uses(em->graph, FRT_OP_RSQRT))
        write_lanewise(em, FRT_OP_SQRT);
    for (frt_op op = FRT_OP_POW; op < FRT_OPS; op++) {
        if (uses(em->graph, op))
            write_lanewise(em, op);
    }
}

static void write_estimate(const frt_emitter *em, const char *instruction)
{
    char constraint = is_single(em) ? 'f' : 'd';
    frt_line(em->out, "real r;");
    frt_line(em->out, "asm(\"%s.approx.ftz.%s %%0, %%1;\" : \"=%c\"(r) : \"%c\"(x));", instruction,
             frt_precision_name(em->graph->precision), constraint, constraint);
}

/* The hardware's estimates have 20 bits or more, which one third-order step triples. At 0 and at
   infinity the error term is not finite, and the estimate is exact as it is. */
static void write_refined_helpers(const frt_emitter *em)
{
    frt_text *out = em->out;
    const char *function = em->w.dialect->function;
    frt_open(out, "%s real refined_reciprocal(real x)", function);
    write_estimate(em, "rcp");
    frt_line(out, "const real error = fma(-x, r, (real)1);");
    frt_line(out, "return fabs(error) < 1 ? fma(r, fma(error, error, error), r) : r;");
    frt_close(out);
    frt_open(out, "%s real refined_rsqrt(real x)", function);
    write_estimate(em, "rsqrt");
    frt_line(out, "const real error = fma(-x * r, r, (real)1);");
    frt_line(out, "const real step = fma(error, (real)0.375, (real)0.5) * error;");
    frt_line(out, "return fabs(error) < 1 ? fma(r, step, r) : r;");
    frt_close(out);
    frt_open(out, "%s real refined_sqrt(real x)", function);
    write_estimate(em, "rsqrt");
    frt_line(out, "const real root = x * r, error = fma(-root, r, (real)1);");
    frt_line(out, "const real step = fma(error, (real)0.375, (real)0.5) * error;");
    frt_line(out, "return fabs(error) < 1 ? fma(root, step, root) : x < 0 ? r : x;");
    frt_close(out);
}

void frt_write_arithmetic_helpers(const frt_emitter *em)
{
    if (em->options.vectors) {
        write_vector_helpers(em);
        return;
    }
    frt_line(em->out, "typedef real value;");
    if (em->options.fast_math)
        write_refined_helpers(em);
}

frt_snippet frt_uniform(const frt_emitter *em, frt_snippet real)
{
    return em->options.vectors ? frt_snippet_of("splat(%s)", real.text) : real;
}

static frt_snippet comparison(const frt_node *node)
{
    return frt_snippet_of("v%d %s v%d", node->inputs[0],
                          node->op == FRT_OP_LT ? "<" : "<=", node->inputs[1]);
}

/* A comparison goes straight into the choice that it makes, not through 0 and 1. */
static frt_snippet condition(const frt_emitter *em, int index, const bool *in_scope)
{
    const frt_node *node = &em->graph->nodes[index];
    if ((node->op == FRT_OP_LT || node->op == FRT_OP_LE) && in_scope[node->inputs[0]] &&
        in_scope[node->inputs[1]])
        return comparison(node);
    return frt_snippet_of("v%d != 0", index);
}

static frt_snippet choose(const frt_emitter *em, frt_snippet where, int a, int b)
{
    if (em->options.vectors)
        return frt_snippet_of("blend(%s, v%d, v%d)", where.text, a, b);
    return frt_snippet_of("%s ? v%d : v%d", where.text, a, b);
}

static frt_snippet call(const frt_emitter *em, const frt_node *node)
{
    const char *name = frt_op_name(node->op);
    int a = node->inputs[0];
    if (em->options.vectors && node->op == FRT_OP_RSQRT)
        return frt_snippet_of("splat(1) / each_sqrt(v%d)", a);
    if (em->options.fast_math && (node->op == FRT_OP_SQRT || node->op == FRT_OP_RSQRT))
        return frt_snippet_of("refined_%s(v%d)", name, a);
    const char *prefix = em->options.vectors ? "each_" : "";
    const char *suffix = em->w.device->language == FRT_CUDA && is_single(em) ? "f" : "";
    if (node->ninputs == 2)
        return frt_snippet_of("%s%s%s(v%d, v%d)", prefix, name, suffix, a, node->inputs[1]);
    return frt_snippet_of("%s%s%s(v%d)", prefix, name, suffix, a);
}

frt_snippet frt_operation(const frt_emitter *em, const frt_node *node, const bool *in_scope)
{
    int a = node->inputs[0];
    int b = node->inputs[1];
    switch (node->op) {
    case FRT_OP_ADD:
        return frt_snippet_of("v%d + v%d", a, b);
    case FRT_OP_SUB:
        return frt_snippet_of("v%d - v%d", a, b);
    case FRT_OP_MUL:
        return frt_snippet_of("v%d * v%d", a, b);
    case FRT_OP_DIV:
        if (em->options.fast_math)
            return frt_snippet_of("v%d * refined_reciprocal(v%d)", a, b);
        return frt_snippet_of("v%d / v%d", a, b);
    case FRT_OP_NEG:
        return frt_snippet_of("-v%d", a);
    case FRT_OP_ABS:
        return frt_snippet_of("%s(v%d)", em->options.vectors ? "magnitude" : "fabs", a);
    case FRT_OP_MIN:
        return choose(em, frt_snippet_of("v%d < v%d", a, b), a, b);
    case FRT_OP_MAX:
        return choose(em, frt_snippet_of("v%d > v%d", a, b), a, b);
    case FRT_OP_LT:
    case FRT_OP_LE:
        if (em->options.vectors)
            return frt_snippet_of("truth(%s)", comparison(node).text);
        return frt_snippet_of("%s ? (real)1 : (real)0", comparison(node).text);
    case FRT_OP_SELECT:
        return choose(em, condition(em, a, in_scope), b, node->inputs[2]);
    default:
        return call(em, node);
    }
}

/* The types and helper functions that come before a kernel. */
#include "kernels/emit/printer.h"

enum { MOST_LANES = 16 };

/* What the statements use. */
typedef struct needs {
    bool packs[FRT_DOUBLE + 1][MOST_LANES + 1]; /* by kind and width */
    bool calls[FRT_OPS], codes[FRT_OPCODES];
    bool streams;
    int lanes; /* of a CPU's vectors */
} needs;

bool frt_calls_helper(const frt_schedule *s, const frt_statement *it)
{
    if (it->code >= FRT_OPS || frt_is_whole(it->type))
        return false;
    if (it->type.width > 1)
        return it->code >= FRT_OP_SQRT;
    return s->refined &&
           (it->code == FRT_OP_DIV || it->code == FRT_OP_SQRT || it->code == FRT_OP_RSQRT);
}

static needs survey(const frt_schedule *s)
{
    needs all = {0};
    for (const frt_statement *it = s->statements; it < s->statements + s->count; it++) {
        if (it->uses == 0)
            continue;
        all.codes[it->code] = all.packs[it->type.kind][it->type.width] = true;
        all.streams |= it->code == FRT_STORE && it->hint == FRT_STREAMED;
        if (frt_calls_helper(s, it))
            all.calls[it->code] = true;
        if (it->type.width > 1)
            all.lanes = it->type.width;
    }
    return all;
}

static bool is_single(const frt_printer *p)
{
    return p->s->graph->precision == FRT_F32;
}

static const char *real_name(const frt_printer *p)
{
    return is_single(p) ? "float" : "double";
}

static void print_packs(const frt_printer *p, const needs *all)
{
    for (frt_kind kind = FRT_REAL; kind <= FRT_DOUBLE; kind++) {
        for (int width = 2; width <= 4; width += 2) {
            const char *member = kind == FRT_REAL ? real_name(p) : "double";
            const char *name = kind == FRT_REAL ? "real" : "wide";
            bool is_builtin =
                p->s->device->language == FRT_OPENCL || width * frt_kind_bytes(p->s, kind) <= 16;
            if (all->packs[kind][width] && is_builtin)
                frt_line(p->out, "typedef %s%d %s%d;", member, width, name, width);
            else if (all->packs[kind][width])
                frt_line(p->out, "typedef struct { %s x, y, z, w; } %s%d;", member, name, width);
        }
    }
}

static void print_estimate(const frt_printer *p, const char *head, const char *instruction)
{
    char constraint = is_single(p) ? 'f' : 'd';
    frt_open(p->out, "%s real refined_%s", p->dialect->function, head);
    frt_line(p->out, "real r;");
    frt_line(p->out, "asm(\"%s.approx.ftz.%s %%0, %%1;\" : \"=%c\"(r) : \"%c\"(x));", instruction,
             frt_precision_name(p->s->graph->precision), constraint, constraint);
}

/* The hardware's estimates have 20 bits or more, which one third-order step triples. At 0 and at
   infinity the error term is not finite, and the estimate is exact as it is. */
static void print_refined(const frt_printer *p, const needs *all)
{
    static const char step[] = "const real step = fma(error, (real)0.375, (real)0.5) * error;";
    frt_text *out = p->out;
    if (all->calls[FRT_OP_DIV]) {
        print_estimate(p, "div(real a, real x)", "rcp");
        frt_line(out, "const real error = fma(-x, r, (real)1);");
        frt_line(out, "return a * (fabs(error) < 1 ? fma(r, fma(error, error, error), r) : r);");
        frt_close(out);
    }
    if (all->calls[FRT_OP_RSQRT]) {
        print_estimate(p, "rsqrt(real x)", "rsqrt");
        frt_line(out, "const real error = fma(-x * r, r, (real)1);");
        frt_line(out, "%s", step);
        frt_line(out, "return fabs(error) < 1 ? fma(r, step, r) : r;");
        frt_close(out);
    }
    if (all->calls[FRT_OP_SQRT]) {
        print_estimate(p, "sqrt(real x)", "rsqrt");
        frt_line(out, "const real root = x * r, error = fma(-root, r, (real)1);");
        frt_line(out, "%s", step);
        frt_line(out, "return fabs(error) < 1 ? fma(root, step, root) : x < 0 ? r : x;");
        frt_close(out);
    }
}

/* What an x86 compiler defines if it has registers and arithmetic for vectors of so many bits. */
static const char *x86_macro(int bits)
{
    return bits == 512   ? "__AVX512F__"
           : bits == 256 ? "__AVX__"
           : bits == 128 ? "__SSE2__"
                         : "NONE";
}

/* The release of glibc 2 from which its libmvec has the function for vectors, or 0. */
static int vectorised_since(frt_op op)
{
    if (op == FRT_OP_FLOOR || op == FRT_OP_CEIL || op == FRT_OP_FMOD)
        return 0;
    return op >= FRT_OP_POW && op <= FRT_OP_COS ? 22 : 35;
}

/* The fastest of an instruction, libmvec and the maths library lane by lane. */
static void print_each(const frt_printer *p, frt_op op, int lanes)
{
    frt_text *out = p->out;
    const char *name = frt_op_name(op), *single = is_single(p) ? "f" : "";
    bool binary = frt_op_arity(op) == 2;
    int bits = 8 * lanes * (int)frt_kind_bytes(p->s, FRT_REAL);
    bool has_faster = bits >= 128 && vectorised_since(op) > 0;
    frt_open(out, "%s vector each_%s(vector a%s)", p->dialect->function, name,
             binary ? ", vector b" : "");
    if (has_faster && op == FRT_OP_SQRT) {
        frt_line(out, "#if defined(%s) && defined(__AVX__)", x86_macro(bits));
        frt_line(out, "__asm__(\"vsqrtp%c %%1, %%0\" : \"=x\"(a) : \"x\"(a));",
                 is_single(p) ? 's' : 'd');
    } else if (has_faster) {
        char function[64];
        frt_format(function, sizeof function, "_ZGV%cN%d%s_%s%s", "bd e"[bits / 128 - 1], lanes,
                   binary ? "vv" : "v", name, single);
        frt_line(out, "#if defined(%s) && __GLIBC_MINOR__ >= %d",
                 bits == 256 ? "__AVX2__" : x86_macro(bits), vectorised_since(op));
        frt_line(out, "extern vector %s(vector%s) __attribute__((const));", function,
                 binary ? ", vector" : "");
        frt_line(out, "a = %s(a%s);", function, binary ? ", b" : "");
    }
    if (has_faster)
        frt_line(out, "#else");
    frt_line(out, "for (int lane = 0; lane < %d; lane++)", lanes);
    frt_line(out, "    a[lane] = __builtin_%s%s(a[lane]%s);", name, single,
             binary ? ", b[lane]" : "");
    if (has_faster)
        frt_line(out, "#endif");
    frt_line(out, "return a;");
    frt_close(out);
}

static void print_vectors(const frt_printer *p, int lanes)
{
    frt_text *out = p->out;
    const char *function = p->dialect->function;
    size_t size = frt_kind_bytes(p->s, FRT_REAL);
    frt_line(out, "typedef real vector __attribute__((vector_size(%zu)));", lanes * size);
    frt_line(out, "typedef vector real%d;", lanes);
    frt_line(out, "typedef real ureal%d __attribute__((vector_size(%zu), aligned(%zu)));", lanes,
             lanes * size, size);
    frt_line(out, "typedef __typeof__((vector){0} < (vector){0}) mask, mask%d;", lanes);
    frt_open(out, "%s vector blend(mask where, vector a, vector b)", function);
    frt_line(out, "return (vector)((where & (mask)a) | (~where & (mask)b));");
    frt_close(out);
    frt_open(out, "%s vector magnitude(vector a)", function);
    frt_line(out, "return (vector)((mask)a & ~(mask)(-(vector){0}));");
    frt_close(out);
    frt_open(out, "%s int any(mask where)", function);
    frt_line(out, "index_t all = 0;");
    frt_line(out, "#pragma GCC unroll 16");
    frt_line(out, "for (int lane = 0; lane < %d; lane++) all |= where[lane];", lanes);
    frt_line(out, "return all != 0;");
    frt_close(out);
}

/* The builtins stand in for immintrin.h, which takes longer to compile than most kernels. */
static void print_stream(const frt_printer *p, int bits)
{
    frt_text *out = p->out;
    const char *type = bits > 64 || (bits == 64 && is_single(p)) ? "vector" : "real";
    frt_line(out, "#if defined(__clang__)");
    frt_line(out, "#define STREAM(to, value) __builtin_nontemporal_store(value, (%s *)(to))", type);
    frt_line(out, "#elif defined(%s)", x86_macro(bits));
    frt_line(out, "#define STREAM(to, value) __builtin_ia32_movntp%c%s(to, value)",
             is_single(p) ? 's' : 'd',
             bits == 512   ? "512"
             : bits == 256 ? "256"
                           : "");
    frt_line(out, "#else");
    frt_line(out, "#define STREAM(to, value) (*(%s *)(to) = (value))", type);
    frt_line(out, "#endif");
}

static void print_for_c(const frt_printer *p, const needs *all)
{
    frt_text *out = p->out;
    int bits = 8 * all->lanes * (int)frt_kind_bytes(p->s, FRT_REAL);
    if (p->s->reorders) {
        frt_line(out, "#ifndef __clang__");
        frt_line(out, "#pragma GCC optimize(\"schedule-insns\", \"sched-pressure\")");
        frt_line(out, "#endif");
    }
    if (all->lanes > 1)
        print_vectors(p, all->lanes);
    for (frt_op op = FRT_OP_SQRT, first = true; op < FRT_OPS; op++) {
        if (op == FRT_OP_RSQRT || !(all->calls[op] || (op == FRT_OP_SQRT && all->calls[op + 1])))
            continue;
        if (op != FRT_OP_SQRT && first)
            frt_line(out, "#include <limits.h> /* for the release of glibc */");
        first = first && op == FRT_OP_SQRT;
        print_each(p, op, all->lanes);
    }
    if (all->streams)
        print_stream(p, bits);
    /* Without the empty asm, GCC would gather them all at the head of a loop. */
    if (all->codes[FRT_PREFETCH])
        frt_line(out, "#define PREFETCH(at, cache) "
                      "__asm__ volatile(\"\"); __builtin_prefetch(at, 0, cache)");
    if (all->codes[FRT_OPAQUE]) {
        frt_line(out, "#if defined(%s)", x86_macro(bits));
        frt_line(out, "#define PIN(value) __asm__ volatile(\"\" : \"+v\"(value))");
        frt_line(out, "#else");
        frt_line(out, "#define PIN(value)");
        frt_line(out, "#endif");
    }
}

static void print_relay(const frt_printer *p)
{
    frt_text *out = p->out;
    frt_open(out, "%s int is_blank(real x)", p->dialect->function);
    frt_line(out, "union { real value; %s bits; } it = {x};", is_single(p) ? "int" : "index_t");
    frt_line(out, "return it.bits == 0;");
    frt_close(out);
    frt_line(out, "%s", p->dialect->before_waits);
}

static void print_pool(const frt_printer *p)
{
    for (frt_ref at = 1; at < p->s->count; at++) {
        const frt_statement *it = &p->s->statements[at];
        if (it->uses == 0 || !frt_is_pooled(p->s, it))
            continue;
        frt_text_add(p->out, "__constant__ real k%d = ", at);
        frt_spell_real(p, it->real);
        frt_line(p->out, ";");
    }
}

void frt_print_prelude(const frt_printer *p)
{
    needs all = survey(p->s);
    bool has_doubles = !is_single(p) || all.codes[FRT_TILE];
    if (p->s->device->language == FRT_OPENCL && has_doubles)
        frt_line(p->out, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable");
    frt_line(p->out, "typedef %s real;", real_name(p));
    frt_line(p->out, "typedef %s index_t;", p->dialect->int64);
    frt_line(p->out, "typedef unsigned %s uindex_t;", p->dialect->int64);
    if (p->s->device->language == FRT_C) {
        print_for_c(p, &all);
    } else {
        print_packs(p, &all);
        print_refined(p, &all);
        print_pool(p);
    }
    if (p->s->in_order)
        print_relay(p);
    frt_blank_line(p->out);
}

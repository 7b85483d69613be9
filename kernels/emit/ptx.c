/* The statements that only inline PTX can say, which NVIDIA's OpenCL takes as CUDA does. */
#include "kernels/emit/printer.h"

#define IN_SHARED(argument) "\"r\"((unsigned)__cvta_generic_to_shared(" argument "))"

static const char *const forms[FRT_OPCODES] = {
    [FRT_PREFETCH] = "asm volatile(\"prefetch.global.L2 [%0];\" :: \"l\"($a));",
    [FRT_BULK_FETCH] = ("asm volatile(\"cp.async.bulk.prefetch.L2.global [%0], $n;\" :: "
                        "\"l\"((uindex_t)$0 & ~(uindex_t)15));"),
    [FRT_COMMIT] = "asm volatile(\"cp.async.commit_group;\");",
    [FRT_WAIT] = "asm volatile(\"cp.async.wait_group $n;\" ::: \"memory\");",
    [FRT_EXPECT] = "asm volatile(\"mbarrier.init.shared::cta.b64 [%0], 1;\"\n"
                   "    \"mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;\"\n"
                   "    \"fence.proxy.async.shared::cta;\"\n"
                   "    :: " IN_SHARED("$0") ", \"r\"($1) : \"memory\");",
    [FRT_BULK_COPY] = "asm volatile(\"cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::"
                      "bytes [%0], [%1], %2, [%3];\"\n"
                      "    :: " IN_SHARED("$0") ", \"l\"($1), \"r\"($2),\n"
                                                "    " IN_SHARED("$3") " : \"memory\");",
    [FRT_ARRIVE] = "for (int arrived = 0; !arrived;)\n"
                   "    asm volatile(\"{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, "
                   "[%1], 0; selp.s32 %0, 1, 0, p; }\"\n"
                   "        : \"=r\"(arrived) : " IN_SHARED("$0") " : \"memory\");",
};

/* For a load of what is constant, one of what is not, and a store. */
static const char *const cache_hints[][3] = {
    [FRT_CACHED] = {".nc", "", ""},
    [FRT_IN_L2] = {".cg", ".cg", ".cg"},
    [FRT_ONCE] = {".cs", ".cs", ".cs"},
    [FRT_BYPASS] = {".nc.L1::no_allocate", ".L1::no_allocate"},
    [FRT_BYPASS_WIDE] = {".nc.L1::no_allocate.L2::256B", ".L1::no_allocate.L2::256B"},
    [FRT_RELAXED] = {".relaxed.gpu", ".relaxed.gpu", ".relaxed.gpu"},
    [FRT_THROUGH] = {[2] = ".wt"},
};

static int bits_of(const frt_printer *p, frt_ref value)
{
    return 8 * (int)frt_kind_bytes(p->s, p->s->statements[value].type.kind);
}

static int width_of(const frt_printer *p, frt_ref value)
{
    return p->s->statements[value].type.width;
}

/* "{%2, %3}" */
static void print_registers(const frt_printer *p, int first, int count, bool braces)
{
    for (int i = 0; i < count; i++)
        frt_text_add(p->out, "%s%%%d", i > 0 ? ", " : braces ? "{" : "", first + i);
    frt_text_add(p->out, "%s", braces ? "}" : "");
}

/* "=d"(v.x), "=d"(v.y) */
static void print_operands(const frt_printer *p, const char *use, frt_ref value)
{
    bool is_whole = frt_is_whole(p->s->statements[value].type);
    for (int i = 0; i < width_of(p, value); i++) {
        frt_text_add(p->out, "%s\"%s%c\"(", i > 0 ? ", " : "", use,
                     is_whole                  ? 'l'
                     : bits_of(p, value) == 64 ? 'd'
                                               : 'f');
        frt_spell_value(p, value);
        frt_text_add(p->out, width_of(p, value) > 1 ? ".%c)" : ")", "xyzw"[i]);
    }
}

static void print_ptx_type(const frt_printer *p, frt_ref value)
{
    if (width_of(p, value) > 1)
        frt_text_add(p->out, ".v%d", width_of(p, value));
    frt_text_add(p->out, ".%c%d ", frt_is_whole(p->s->statements[value].type) ? 'b' : 'f',
                 bits_of(p, value));
}

/* A condition becomes a predicate, so that the code around the access stays one straight line. A
   load that it stops gives 0. */
static void print_access(const frt_printer *p, frt_ref at)
{
    const frt_statement *it = &p->s->statements[at];
    bool loads = it->code == FRT_LOAD, is_guarded = it->nargs > (loads ? 1 : 2);
    frt_ref value = loads ? at : it->args[1];
    int width = width_of(p, value);
    frt_spell(p, loads ? "$t $v;\nasm volatile(\"" : "asm volatile(\"", at);
    for (int i = 0; i < width && loads && is_guarded; i++)
        frt_text_add(p->out, "mov.b%d %%%d, 0; ", bits_of(p, value), i);
    if (is_guarded)
        frt_text_add(p->out, "{ .reg .pred p; setp.ne.s32 p, %%%d, 0; @p ", width + 1);
    frt_text_add(p->out, "%s.global%s", loads ? "ld" : "st",
                 cache_hints[it->hint][loads ? !p->s->statements[it->args[0]].type.constant : 2]);
    print_ptx_type(p, value);
    if (!loads)
        frt_text_add(p->out, "[%%%d], ", width);
    print_registers(p, 0, width, width > 1);
    if (loads)
        frt_text_add(p->out, ", [%%%d]", width);
    frt_spell(p, is_guarded ? "; }\"\n    :" : ";\" :", at);
    frt_spell(p, loads ? " " : ": ", at);
    print_operands(p, loads ? "=" : "", value);
    frt_spell(p, loads ? " : \"l\"($a)" : ", \"l\"($a)", at);
    frt_spell(p, !is_guarded ? ");" : loads ? ", \"r\"($1));" : ", \"r\"($2));", at);
}

static void print_tile(const frt_printer *p, frt_ref at)
{
    const frt_ref *args = p->s->statements[at].args;
    int c = width_of(p, args[0]), a = width_of(p, args[1]), b = width_of(p, args[2]);
    frt_spell(p, "$t $v = $0;\n", at);
    frt_text_add(p->out, "asm volatile(\"mma.sync.aligned.m%dn%dk%d.row.col.f64.f64.f64.f64 ",
                 c / 2 * FRT_TILE_SIDE, FRT_TILE_SIDE, b * FRT_QUARTET);
    const int firsts[] = {0, c, c + a, 0}, counts[] = {c, a, b, c};
    for (int i = 0; i < FRT_COUNT(firsts); i++) {
        frt_text_add(p->out, "%s", i > 0 ? ", " : "");
        print_registers(p, firsts[i], counts[i], true);
    }
    frt_spell(p, ";\"\n    : ", at);
    print_operands(p, "+", at);
    frt_spell(p, " : ", at);
    print_operands(p, "", args[1]);
    frt_spell(p, ", ", at);
    print_operands(p, "", args[2]);
    frt_spell(p, ");", at);
}

static const char *shuffle_form(const frt_printer *p, frt_ref at)
{
    if (frt_is_whole(p->s->statements[at].type))
        return "$t $v;\nasm volatile(\"shfl.sync.idx.b32 %0, %1, %2, 31, -1;\" : \"=r\"($v) : "
               "\"r\"($0), \"r\"($1));";
    if (bits_of(p, at) == 32)
        return "$t $v;\nasm volatile(\"shfl.sync.idx.b32 %0, %1, %2, 31, -1;\" : \"=f\"($v) : "
               "\"f\"($0), \"r\"($1));";
    return "$t $v;\nasm volatile(\"{ .reg .b32 l, h; mov.b64 {l, h}, %1; \"\n"
           "    \"shfl.sync.idx.b32 l, l, %2, 31, -1; shfl.sync.idx.b32 h, h, %2, 31, -1; \"\n"
           "    \"mov.b64 %0, {l, h}; }\" : \"=d\"($v) : \"d\"($0), \"r\"($1));";
}

bool frt_print_ptx(const frt_printer *p, frt_ref statement)
{
    const frt_statement *it = &p->s->statements[statement];
    bool is_hinted = it->hint >= FRT_CACHED && it->hint <= FRT_THROUGH;
    if (p->s->device->language == FRT_C)
        return false;
    if ((it->code == FRT_LOAD || it->code == FRT_STORE) && is_hinted) {
        print_access(p, statement);
    } else if (it->code == FRT_TILE) {
        print_tile(p, statement);
    } else if (it->code == FRT_SHUFFLE) {
        frt_spell(p, shuffle_form(p, statement), statement);
    } else if (it->code == FRT_ASYNC_COPY) {
        frt_text_add(p->out, "asm volatile(\"cp.async.%s", it->number == 16 ? "cg" : "ca");
        frt_spell(p,
                  ".shared.global [%0], [%1], $n;\"\n    :: " IN_SHARED(
                      "$0") ", \"l\"($1) : \"memory\");",
                  statement);
    } else if (forms[it->code]) {
        frt_spell(p, forms[it->code], statement);
    } else {
        return false;
    }
    return true;
}

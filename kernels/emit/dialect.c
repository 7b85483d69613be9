/* The dialects, and the spelling of names, types and values. */
#include <math.h>
#include <string.h>

#include "kernels/emit/printer.h"

static const frt_dialect dialects[] = {
    [FRT_C] =
        {
            .int64 = "long long",
            .global = "",
            .unaliased = "__restrict__",
            .function = "static inline __attribute__((always_inline, unused))",
            .unroll = "GCC unroll",
            .pack_open = "($t){",
            .pack_close = "}",
            .single = "f",
            .barriers = {[FRT_FENCE] = "__atomic_thread_fence(__ATOMIC_SEQ_CST);"},
            .wait = "for (; $0; sched_yield()) {",
            .before_waits = "int sched_yield(void);",
        },
    [FRT_CUDA] =
        {
            .int64 = "long long",
            .global = "",
            .shared = "",
            .unaliased = "__restrict__",
            .function = "static __device__ __forceinline__",
            .unroll = "unroll",
            .pack_open = "$t{",
            .pack_close = "}",
            .single = "f",
            .thread = "(int)threadIdx.x",
            .block = "(index_t)blockIdx.x",
            .blocks = "(index_t)gridDim.x",
            .barriers = {[FRT_WARP_WIDE] = "__syncwarp();", [FRT_BLOCK_WIDE] = "__syncthreads();"},
            .shared_array = "extern __shared__ __align__(16) real $v[]; /* $n of them */",
            .wait = "while ($0) {",
            /* The last ticket sets the count back to 0 for the next launch. */
            .before_waits = "static __device__ unsigned tickets;\n"
                            "static __device__ __forceinline__ index_t ticket() {\n"
                            "    __shared__ unsigned own;\n"
                            "    if (threadIdx.x == 0) own = atomicInc(&tickets, gridDim.x - 1);\n"
                            "    __syncthreads();\n"
                            "    return own;\n"
                            "}",
        },
    [FRT_OPENCL] =
        {
            .int64 = "long",
            .global = "__global ",
            .shared = "__local ",
            .unaliased = "restrict",
            .function = "static inline",
            .unroll = "unroll",
            .pack_open = "($t)(",
            .pack_close = ")",
            .single = "",
            .thread = "(int)get_local_id(0)",
            .block = "(index_t)get_group_id(0)",
            .blocks = "(index_t)get_num_groups(0)",
            .barriers = {[FRT_WARP_WIDE] = "asm volatile(\"bar.warp.sync -1;\" ::: \"memory\");",
                         [FRT_BLOCK_WIDE] = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"},
            .shared_array = "__local real $v[$n] __attribute__((aligned(16)));",
        },
};

const frt_dialect *frt_dialect_of(frt_language language)
{
    return &dialects[language];
}

void frt_spell_name(frt_text *out, const char *name)
{
    enum { LONGEST = 40 };
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    if (!name[0] || !strchr(letters, name[0]))
        frt_text_add(out, "x");
    for (const char *c = name; *c && c < name + LONGEST; c++)
        frt_text_bytes(out, strchr(letters, *c) || strchr("0123456789", *c) ? c : "_", 1);
}

void frt_spell_formal(const frt_printer *p, int position)
{
    static const char *const names[] = {[FRT_COEFS] = "coefs",
                                        [FRT_INDICES] = "indices",
                                        [FRT_BEGIN] = "begin",
                                        [FRT_RANGE_END] = "end"};
    const frt_graph *graph = p->s->graph;
    frt_formal it;
    frt_formal_at(graph, position, &it);
    if (it.role == FRT_OF_OPERAND) {
        frt_spell_name(p->out, graph->operands[it.index].name);
        frt_text_add(p->out, "_o%d", it.index);
    } else if (it.role == FRT_OF_SCALAR) {
        frt_spell_name(p->out, graph->scalars[it.index].name);
        frt_text_add(p->out, "_s%d", it.index);
    } else if (it.role == FRT_LD) {
        frt_text_add(p->out, "ld_%d", it.index);
    } else {
        frt_text_add(p->out, "%s", names[it.role]);
    }
}

void frt_spell_type(const frt_printer *p, frt_type type)
{
    static const char *const singles[] = {"void", "int", "int", "index_t", "real", "double"};
    static const char *const packs[] = {
        [FRT_TRUTH] = "mask", [FRT_REAL] = "real", [FRT_DOUBLE] = "wide"};
    const char *spaces[] = {"", p->dialect->global, p->dialect->shared, ""};
    if (type.memory != FRT_REGISTERS)
        frt_text_add(p->out, "%s%s%s *", spaces[type.memory], type.constant ? "const " : "",
                     singles[type.kind]);
    else if (type.width > 1)
        frt_text_add(p->out, "%s%d", packs[type.kind], type.width);
    else
        frt_text_add(p->out, "%s", singles[type.kind]);
}

/* It reads back exactly. */
void frt_spell_real(const frt_printer *p, double value)
{
    bool single = p->s->graph->precision == FRT_F32;
    char digits[32];
    frt_format(digits, sizeof digits, "%.*g", single ? 9 : 17, value);
    if (!isfinite(value))
        frt_text_add(p->out, "((real)%d / (real)0)", (value > 0) - (value < 0));
    else
        frt_text_add(p->out, signbit(value) ? "(%s%s%s)" : "%s%s%s", digits,
                     strpbrk(digits, ".e") ? "" : ".0", single ? "f" : "");
}

void frt_spell_value(const frt_printer *p, frt_ref value)
{
    const frt_statement *it = &p->s->statements[value];
    if (it->code == FRT_PARAMETER)
        frt_spell_formal(p, (int)it->number);
    else if (it->code != FRT_OP_CONSTANT)
        frt_text_add(p->out, "v%d", value);
    else if (frt_is_pooled(p->s, it))
        frt_text_add(p->out, "k%d", value);
    else if (it->type.kind == FRT_REAL)
        frt_spell_real(p, it->real);
    else
        frt_text_add(p->out, "%s%lld", it->type.kind == FRT_INDEX ? "(index_t)" : "",
                     (long long)it->number);
}

void frt_start_line(const frt_printer *p)
{
    frt_text_add(p->out, "%*s", 4 * p->out->indent, "");
}

static void spell_field(const frt_printer *p, char letter, frt_ref statement)
{
    const frt_statement *it = &p->s->statements[statement];
    switch (letter) {
    case 'v':
        frt_spell_value(p, statement);
        break;
    case 't':
        frt_spell_type(p, it->type);
        break;
    case 'n':
    case 'o':
        frt_text_add(p->out, letter == 'o' ? "[%lld]" : "%lld", (long long)it->number);
        break;
    case 'a':
        frt_spell(p, it->number ? "$0 + $n" : "$0", statement);
        break;
    case '*':
        for (int i = 0; i < (it->code == FRT_PACK ? it->type.width : it->nargs); i++) {
            frt_text_add(p->out, "%s", i > 0 ? ", " : "");
            frt_spell_value(p, it->args[i % it->nargs]);
        }
        break;
    default:
        frt_spell_value(p, it->args[letter - '0']);
    }
}

void frt_spell(const frt_printer *p, const char *pattern, frt_ref statement)
{
    while (*pattern) {
        size_t plain = strcspn(pattern, "$\n");
        frt_text_bytes(p->out, pattern, plain);
        pattern += plain;
        if (*pattern == '\n') {
            frt_blank_line(p->out);
            frt_start_line(p);
            pattern++;
        } else if (*pattern == '$') {
            spell_field(p, pattern[1], statement);
            pattern += 2;
        }
    }
}

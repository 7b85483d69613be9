/* From a schedule to source. */
#include <stdlib.h>

#include "kernels/emit/printer.h"

static const char *const plain_forms[FRT_OPCODES] = {
    [FRT_OP_ADD] = "$0 + $1",
    [FRT_OP_SUB] = "$0 - $1",
    [FRT_OP_MUL] = "$0 * $1",
    [FRT_OP_DIV] = "$0 / $1",
    [FRT_OP_NEG] = "-$0",
    [FRT_OP_MIN] = "$0 < $1 ? $0 : $1",
    [FRT_OP_MAX] = "$0 > $1 ? $0 : $1",
    [FRT_OP_LT] = "$0 < $1",
    [FRT_OP_LE] = "$0 <= $1",
    [FRT_OP_SELECT] = "$0 ? $1 : $2",
    [FRT_MOD] = "$0 % $1",
    [FRT_AND] = "$0 & $1",
    [FRT_OR] = "$0 | $1",
    [FRT_XOR] = "$0 ^ $1",
    [FRT_SHIFT_RIGHT] = "$0 >> $1",
    [FRT_EQUAL] = "$0 == $1",
    [FRT_UNEQUAL] = "$0 != $1",
    [FRT_IS_BLANK] = "is_blank($0)",
    [FRT_CONVERT] = "($t)$0",
    [FRT_ANY] = "any($0)",
    [FRT_AT] = "$0 + $1",
    [FRT_RECALL] = "$0",
};

/* C has no choice between vectors lane by lane. */
static const char *const vector_forms[FRT_OPCODES] = {
    [FRT_OP_ABS] = "magnitude($0)",          [FRT_OP_MIN] = "blend($0 < $1, $0, $1)",
    [FRT_OP_MAX] = "blend($0 > $1, $0, $1)", [FRT_OP_SELECT] = "blend($0, $1, $2)",
    [FRT_OP_RSQRT] = "1 / each_sqrt($0)",    [FRT_IS_BLANK] = "(mask)$0 == 0",
};

/* Without a sign to allow for, these are a shift and a mask. */
static const char *unsigned_form(const frt_statement *it)
{
    if (it->type.kind == FRT_INDEX)
        return it->code == FRT_MOD ? "(uindex_t)$0 % $1" : "(uindex_t)$0 / $1";
    return it->code == FRT_MOD ? "(unsigned)$0 % $1" : "(unsigned)$0 / $1";
}

static void print_call(const frt_printer *p, frt_ref at)
{
    const frt_statement *it = &p->s->statements[at];
    const char *name = it->code == FRT_OP_ABS ? "fabs" : frt_op_name(it->code);
    const char *single = p->s->graph->precision == FRT_F32 ? p->dialect->single : "";
    bool is_c = p->s->device->language == FRT_C;
    if (frt_calls_helper(p->s, it))
        frt_text_add(p->out, "%s_%s", is_c ? "each" : "refined", name);
    else if (is_c && it->code == FRT_OP_RSQRT)
        frt_text_add(p->out, "1 / __builtin_sqrt%s", single);
    else
        frt_text_add(p->out, "%s%s%s", is_c ? "__builtin_" : "", name, single);
    frt_spell(p, "($*)", at);
}

/* What a load reads, or a store writes. */
static void print_place(const frt_printer *p, frt_ref at, frt_type type)
{
    const frt_statement *it = &p->s->statements[at];
    frt_type address = p->s->statements[it->args[0]].type;
    if (type.width == 1 && it->hint != FRT_AGAIN) {
        frt_spell(p, "$0$o", at);
        return;
    }
    frt_text_add(p->out, "*(%s%s%s%s",
                 address.memory == FRT_GLOBAL   ? p->dialect->global
                 : address.memory == FRT_SHARED ? p->dialect->shared
                                                : "",
                 it->hint == FRT_AGAIN ? "volatile " : "", address.constant ? "const " : "",
                 p->s->device->language == FRT_C && type.width > 1 ? "u" : "");
    frt_spell_type(p, type);
    frt_spell(p, " *)($a)", at);
}

static void print_load(const frt_printer *p, frt_ref at)
{
    const frt_statement *it = &p->s->statements[at];
    if (it->nargs > 1)
        frt_spell(p, "$1 ? ", at);
    print_place(p, at, it->type);
    if (it->nargs > 1 && it->type.width == 1) {
        frt_spell(p, " : 0", at);
    } else if (it->nargs > 1) {
        frt_spell(p, " : ", at);
        frt_spell(p, p->dialect->pack_open, at);
        frt_text_add(p->out, "0%s", p->dialect->pack_close);
    }
}

static void print_expression(const frt_printer *p, frt_ref at)
{
    const frt_statement *it = &p->s->statements[at];
    const frt_dialect *dialect = p->dialect;
    bool is_vector = it->nargs > 0 && p->s->statements[it->args[0]].type.width > 1;
    switch (it->code) {
    case FRT_THREAD:
    case FRT_BLOCK:
    case FRT_BLOCKS:
        frt_spell(p,
                  (const char *[]){dialect->thread, p->s->in_order ? "ticket()" : dialect->block,
                                   dialect->blocks}[it->code - FRT_THREAD],
                  at);
        break;
    case FRT_PACK:
        frt_spell(p, dialect->pack_open, at);
        frt_spell(p, "$*", at);
        frt_spell(p, dialect->pack_close, at);
        break;
    case FRT_LANE:
        frt_spell(p,
                  p->s->device->language == FRT_C
                      ? "$0$o"
                      : (const char *[]){"$0.x", "$0.y", "$0.z", "$0.w"}[it->number],
                  at);
        break;
    case FRT_LOAD:
        print_load(p, at);
        break;
    default:
        if (it->code == FRT_MOD || (it->code == FRT_OP_DIV && frt_is_whole(it->type)))
            frt_spell(p, unsigned_form(it), at);
        else if (is_vector && vector_forms[it->code])
            frt_spell(p, vector_forms[it->code], at);
        else if (plain_forms[it->code] && !frt_calls_helper(p->s, it))
            frt_spell(p, plain_forms[it->code], at);
        else
            print_call(p, at);
    }
}

static void print_store(const frt_printer *p, frt_ref at)
{
    const frt_statement *it = &p->s->statements[at];
    if (it->nargs > 2)
        frt_spell(p, "if ($2) ", at);
    if (it->hint == FRT_STREAMED) {
        frt_spell(p, "STREAM($a, $1);", at);
        return;
    }
    print_place(p, at, p->s->statements[it->args[1]].type);
    frt_spell(p, " = $1;", at);
}

static void print_loop(const frt_printer *p, frt_ref at)
{
    const frt_statement *it = &p->s->statements[at];
    if (it->hint == FRT_EVENLY)
        frt_text_add(p->out, "#pragma omp for schedule(static) nowait");
    else if (it->hint > FRT_EVENLY)
        frt_text_add(p->out, "#pragma omp for schedule(%sdynamic, %d) nowait",
                     p->s->in_order ? "monotonic: " : "", it->hint - FRT_EVENLY);
    else if (it->number > 0)
        frt_text_add(p->out, "#pragma %s %d", p->dialect->unroll, (int)it->number);
    frt_spell(p, it->hint || it->number ? "\n" : "", at);
    frt_spell(p, "for ($t $v = $0; $v < $1; $v += $2) {", at);
}

/* Lists the values that a part compiled apart takes from before it. */
static void print_borrowed(const frt_printer *p, frt_ref part, bool declares)
{
    const frt_statement *all = p->s->statements;
    bool *listed = frt_calloc(p->s->count, sizeof *listed);
    const char *separator = "";
    p->out->failed |= !listed;
    for (frt_ref at = part; at < all[part].end && listed; at++) {
        for (int i = 0; i < all[at].nargs && all[at].uses > 0; i++) {
            frt_ref value = all[at].args[i];
            bool is_outer = value < part || all[value].code == FRT_PARAMETER;
            if (!is_outer || listed[value] || all[value].code == FRT_OP_CONSTANT)
                continue;
            listed[value] = true;
            frt_text_add(p->out, "%s", separator);
            if (declares)
                frt_spell(p,
                          all[value].code == FRT_PARAMETER && all[value].type.memory
                              ? "$t__restrict__ "
                              : "$t ",
                          value);
            frt_spell_value(p, value);
            separator = ", ";
        }
    }
    free(listed);
}

static void print_statement(const frt_printer *p, frt_ref at)
{
    const frt_statement *it = &p->s->statements[at];
    if (frt_print_ptx(p, at))
        return;
    switch (it->code) {
    case FRT_ARRAY:
        frt_spell(p,
                  it->type.memory == FRT_SHARED     ? p->dialect->shared_array
                  : it->type.memory == FRT_GLOBAL   ? "static __device__ real $v[$n];"
                  : p->s->device->language == FRT_C ? "real $v[$n] __attribute__((aligned(64)));"
                                                    : "real $v[$n];",
                  at);
        break;
    case FRT_OPAQUE:
        frt_spell(p, "$t $v = $0;\n", at);
        frt_spell(p,
                  it->type.width > 1       ? "PIN($v);"
                  : frt_is_whole(it->type) ? "__asm__(\"\" : \"+r\"($v));"
                                           : "",
                  at);
        break;
    case FRT_VARIABLE:
        /* ptxas 13.0 gets some kernels wrong whose registers are set on one path only, though no
           other path reads them. So every variable has a first value. */
        frt_spell(p,
                  it->nargs > 0        ? "$t $v = $0;"
                  : it->type.width > 1 ? "$t $v = {0};"
                                       : "$t $v = 0;",
                  at);
        break;
    case FRT_ASSIGN:
        frt_spell(p, "$0 = $1;", at);
        break;
    case FRT_STORE:
        print_store(p, at);
        break;
    case FRT_PREFETCH:
        frt_spell(p, it->hint == 1 ? "PREFETCH($a, 3);" : "PREFETCH($a, 2);", at);
        break;
    case FRT_BARRIER:
        frt_spell(p, p->dialect->barriers[it->hint], at);
        break;
    case FRT_LOOP:
        print_loop(p, at);
        break;
    case FRT_IF:
        frt_spell(p, "if ($0) {", at);
        break;
    case FRT_WHILE:
        frt_spell(p, p->dialect->wait, at);
        break;
    case FRT_THREADS:
        frt_spell(p, "#pragma omp parallel if ($0)\n{", at);
        break;
    case FRT_APART:
        frt_text_add(p->out, "%s_part%d(", p->entry, at);
        print_borrowed(p, at, false);
        frt_spell(p, ");", at);
        break;
    case FRT_END:
        frt_spell(p, "}", at);
        break;
    default:
        frt_spell(p, it->type.memory ? "$tconst $v = " : "const $t $v = ", at);
        print_expression(p, at);
        frt_spell(p, ";", at);
    }
}

static void print_range(const frt_printer *p, frt_ref first, frt_ref end)
{
    for (frt_ref at = first; at < end; at++) {
        const frt_statement *it = &p->s->statements[at];
        if (it->uses == 0 || it->code == FRT_OP_CONSTANT || it->code == FRT_PARAMETER)
            continue;
        p->out->indent -= it->code == FRT_END;
        frt_start_line(p);
        print_statement(p, at);
        frt_blank_line(p->out);
        if (it->code == FRT_APART)
            at = it->end;
        else
            p->out->indent += frt_opens_scope(it->code);
    }
}

static void print_body(const frt_printer *p, frt_ref first, frt_ref end)
{
    frt_line(p->out, ")");
    frt_open_scope(p->out);
    print_range(p, first, end);
    frt_close(p->out);
    frt_blank_line(p->out);
}

static void print_signature(const frt_printer *p)
{
    const frt_schedule *s = p->s;
    if (s->device->language == FRT_C) {
        frt_text_add(p->out, "void %s_run(", p->entry);
    } else if (s->device->language == FRT_CUDA) {
        frt_text_add(p->out, "extern \"C\" __global__ void __launch_bounds__(%d", s->threads);
        if (s->resident > 0)
            frt_text_add(p->out, ", %d", s->resident);
        frt_text_add(p->out, ")\n%s(", p->entry);
    } else {
        frt_line(p->out, "__kernel __attribute__((reqd_work_group_size(%d, 1, 1)))", s->threads);
        frt_text_add(p->out, "void %s(", p->entry);
    }
    frt_formal it;
    for (int i = 0; frt_formal_at(s->graph, i, &it); i++) {
        frt_text_add(p->out, "%s\n    ", i > 0 ? "," : "");
        frt_spell_type(p, it.type);
        frt_text_add(p->out, "%s ", it.type.memory ? p->dialect->unaliased : "");
        frt_spell_formal(p, i);
    }
}

static void print_c_entry(const frt_printer *p)
{
    frt_open(p->out, "void %s(void **args)", p->entry);
    frt_text_add(p->out, "    %s_run(", p->entry);
    frt_formal it;
    for (int i = 0; frt_formal_at(p->s->graph, i, &it); i++) {
        frt_text_add(p->out, "%s\n        *(", i > 0 ? "," : "");
        frt_spell_type(p, it.type);
        frt_text_add(p->out, " *)args[%d]", i);
    }
    frt_text_add(p->out, ");\n");
    frt_close(p->out);
}

void frt_print(const frt_schedule *s, const char *entry, frt_text *out)
{
    frt_printer p = {s, frt_dialect_of(s->device->language), entry, out};
    frt_line(out, "/* %s, generated by frtune */", entry);
    if (s->library) {
        frt_line(out, "/* No code: the BLAS library's GEMM runs this product. */");
        return;
    }
    frt_print_prelude(&p);
    for (frt_ref at = 1; at < s->count; at++) {
        if (s->statements[at].code != FRT_APART)
            continue;
        frt_text_add(out, "static __attribute__((noinline)) void %s_part%d(", entry, at);
        print_borrowed(&p, at, true);
        print_body(&p, at + 1, s->statements[at].end);
    }
    print_signature(&p);
    print_body(&p, 1, s->count);
    if (s->device->language == FRT_C)
        print_c_entry(&p);
}

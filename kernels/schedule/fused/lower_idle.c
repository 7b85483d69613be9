/* Kernels in which one flag decides all of an element's stores, and is seldom set. */
#include "kernels/schedule/fused/lower.h"

/* Not 0 if the flag is set for any of the elements from `first + from` up to `first + end`. */
static frt_ref sum_flags(frt_schedule *s, frt_ref first, frt_ref from, frt_ref end)
{
    const frt_access *flag = frt_graph_common_flag(s->graph);
    frt_ref any = frt_variable(s, frt_reals(1), frt_real(s, 0));
    frt_ref place = frt_for(s, from, end, frt_int(s, 1), 0);
    frt_ref address = frt_point_address(s, flag->operand, frt_add(s, first, place), flag->component,
                                        frt_int(s, 0));
    frt_ref size = frt_unary(s, FRT_OP_ABS, frt_load(s, address, (frt_way){0}));
    frt_assign(s, any, frt_binary_op(s, FRT_OP_ADD, frt_recall(s, any), size));
    frt_end(s);
    return frt_recall(s, any);
}

void frt_if_flagged(frt_lowering *l)
{
    frt_ref end = frt_by(l->s, l->last, FRT_OP_ADD, 1);
    frt_if(l->s, frt_truth_of(l->s, sum_flags(l->s, l->first, l->from, end)));
}

/* A block's turns lie far apart, since elements whose flags are set lie together. */
static frt_ref first_of_turn(frt_lowering *l, frt_ref turn)
{
    frt_schedule *s = l->s;
    frt_ref place =
        frt_add(s, frt_mul(s, turn, frt_builtin(s, FRT_BLOCKS)), frt_builtin(s, FRT_BLOCK));
    return frt_scaled(s, place, l->w->options.elements, frt_formal_of(s, FRT_BEGIN, 0));
}

void frt_for_flagged(frt_lowering *l, frt_ref flags)
{
    frt_schedule *s = l->s;
    frt_ref turn = frt_for(s, l->who, frt_int(s, FRT_FLAGGED_TURNS), frt_int(s, s->threads), 1);
    frt_ref first = first_of_turn(l, turn);
    frt_ref count = frt_by(s, frt_sub(s, frt_formal_of(s, FRT_RANGE_END, 0), first), FRT_OP_MIN,
                           l->w->options.elements);
    frt_write(s, frt_at(s, flags, turn), sum_flags(s, first, l->from, count), (frt_way){0});
    frt_end(s);
    frt_barrier(s, FRT_BLOCK_WIDE);

    turn = frt_count_to(s, FRT_FLAGGED_TURNS, 1);
    frt_if(s, frt_truth_of(s, frt_load(s, frt_at(s, flags, turn), (frt_way){0})));
    l->first = first_of_turn(l, turn);
}

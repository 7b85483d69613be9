/* Bulk copies. As a block starts, the copy engine brings its elements' part of each field into
   shared memory, where loads then find it. Nothing waits in a register meanwhile. */
#include "kernels/schedule/fused/lower.h"

enum { GRAIN = 16 }; /* bytes, of a copy's address and size, and of the room for its counter */

static int64_t element_reals(const frt_operand *field)
{
    return (int64_t)field->points * field->components;
}

bool frt_is_copied_in_bulk(const frt_worklist *w, const frt_operand *it)
{
    return w->options.bulk && it->kind == FRT_FIELD && it->read && it->points > 1 &&
           element_reals(it) * frt_kind_bytes(w->s, FRT_REAL) % GRAIN == 0;
}

/* The buffers come first, then each field's counter and its copy. */
int64_t frt_bulk_place(const frt_worklist *w, int operand)
{
    int64_t grain = GRAIN / (int64_t)frt_kind_bytes(w->s, FRT_REAL);
    int64_t place = w->options.bulk ? (w->buffer_size + grain - 1) / grain * grain : w->buffer_size;
    for (const frt_operand *it = w->graph->operands; it < w->graph->operands + operand; it++)
        if (frt_is_copied_in_bulk(w, it))
            place += grain + w->options.elements * element_reals(it);
    return place;
}

static frt_ref counter_of(frt_lowering *l, int operand)
{
    return frt_past(l->s, l->buffer, frt_bulk_place(l->w, operand));
}

static frt_ref copy_of(frt_lowering *l, int operand)
{
    return frt_past(l->s, counter_of(l, operand), GRAIN / (int64_t)frt_kind_bytes(l->s, FRT_REAL));
}

void frt_start_bulk_copies(frt_lowering *l)
{
    frt_schedule *s = l->s;
    frt_if(s, frt_by(s, l->who, FRT_EQUAL, 0));
    for (int i = 0; i < s->graph->noperands; i++) {
        const frt_operand *field = &s->graph->operands[i];
        l->is_on_its_way[i] = frt_is_copied_in_bulk(l->w, field);
        if (!l->is_on_its_way[i])
            continue;
        frt_ref bytes = frt_by(s, frt_by(s, l->last, FRT_OP_ADD, 1), FRT_OP_MUL,
                               element_reals(field) * (int64_t)frt_kind_bytes(s, FRT_REAL));
        frt_ref from = frt_point_address(s, i, l->first, 0, frt_int(s, 0));
        frt_state(s, (frt_statement){FRT_EXPECT, FRT_ARGS(counter_of(l, i), bytes)});
        frt_state(s, (frt_statement){FRT_BULK_COPY,
                                     FRT_ARGS(copy_of(l, i), from, bytes, counter_of(l, i))});
    }
    frt_end(s);
    frt_barrier(s, FRT_BLOCK_WIDE);
}

void frt_await_bulk_copy(frt_lowering *l, int operand)
{
    if (l->is_on_its_way[operand])
        frt_state(l->s, (frt_statement){FRT_ARRIVE, FRT_ARGS(counter_of(l, operand))});
    l->is_on_its_way[operand] = false;
}

frt_ref frt_bulk_address(frt_lowering *l, const frt_spread *at, const frt_access *access)
{
    frt_schedule *s = l->s;
    const frt_operand *field = &s->graph->operands[access->operand];
    frt_ref element =
        frt_binary_op(s, FRT_OP_MIN, frt_entry_of(l->w, at->element, l->who), l->last);
    frt_ref row = frt_by(s, frt_entry_of(l->w, at->point, l->who), FRT_OP_ADD,
                         (int64_t)access->component * field->points);
    return frt_at(s,
                  frt_at(s, copy_of(l, access->operand),
                         frt_by(s, element, FRT_OP_MUL, element_reals(field))),
                  row);
}

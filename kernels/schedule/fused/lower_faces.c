/* The statements that find a thread's place in the slots of its faces. */
#include "kernels/schedule/fused/lower.h"

enum { ORIENTATIONS = 1 << FRT_LINK_FLAG_SHIFT, WORD_BITS = 31 };

typedef enum face_fact { NUMBER, SIZE, ORDERS, FIRST_PLACE } face_fact;

static frt_tuple face_facts(frt_worklist *w, unsigned faces, frt_tuple points, face_fact fact)
{
    const frt_graph *graph = w->graph;
    int *facts = FRT_TAKE(w->s, int, frt_graph_face_points(graph, faces)), count = 0;
    for (int f = 0; f < graph->nfaces; f++) {
        const frt_graph_face *face = &graph->faces[f];
        if (!(faces >> f & 1))
            continue;
        size_t size = (size_t)face->points * face->orientations;
        int orders = fact == ORDERS ? frt_add_indices(w->s, face->permutations, size) : 0;
        for (int p = 0; p < face->points; p++)
            facts[count++] =
                (const int[]){f, face->points, orders + p, face->permutations[p]}[fact];
    }
    return frt_tuple_map(w, points, facts, 1);
}

/* A value of one point has no tuple of points, even where that one is on a face. */
static frt_tuple points_of(frt_worklist *w, const frt_spread *at)
{
    if (at->point)
        return at->point;
    return frt_tuple_of(w, frt_entries_like(w, at->element), frt_tuple_length(w, at->element));
}

static frt_ref own_fact(frt_lowering *l, const frt_access *access, const frt_spread *at,
                        face_fact fact)
{
    return frt_entry_of(l->w, face_facts(l->w, access->faces, points_of(l->w, at), fact), l->who);
}

frt_tuple frt_faces_at(frt_worklist *w, unsigned faces, const frt_spread *at)
{
    return face_facts(w, faces, points_of(w, at), NUMBER);
}

const frt_access *frt_face_access(const frt_worklist *w, const frt_act *act)
{
    bool loads = act->kind == FRT_ACT_LEAF || act->kind == FRT_ACT_COPY;
    const frt_access *access = act->kind == FRT_ACT_STORE ? &w->graph->stores[act->node].access
                               : loads                    ? &w->graph->nodes[act->node].access
                                                          : NULL;
    return access && access->faces ? access : NULL;
}

frt_ref frt_load_link(frt_schedule *s, int links, frt_ref element, frt_ref face, frt_way way)
{
    frt_ref own = frt_at(s, frt_formal_of(s, FRT_OF_OPERAND, links),
                         frt_by(s, element, FRT_OP_MUL, s->graph->nfaces));
    return frt_load(s, frt_at(s, own, face), way);
}

frt_ref frt_slot_start(frt_schedule *s, int slots, frt_ref link)
{
    frt_ref first = frt_by(s, link, FRT_SHIFT_RIGHT, FRT_LINK_SLOT_SHIFT);
    return frt_at(s, frt_formal_of(s, FRT_OF_OPERAND, slots),
                  frt_by(s, first, FRT_OP_MUL, s->graph->operands[slots].components));
}

/* It carries its own condition, so that it is the same statement wherever it is asked for. */
static frt_ref own_link(frt_lowering *l, const frt_access *access, const frt_spread *at, int lane)
{
    frt_worklist *w = l->w;
    frt_ref works = w->options.looped ? 0 : frt_is_among(w, frt_crew(w, at->element), l->who);
    return frt_load_link(l->s, access->links, frt_element_of(l, at, lane),
                         own_fact(l, access, at, NUMBER), (frt_way){.when = works});
}

/* A thread's places in a slot, for every orientation, in fields of one or two words. */
typedef struct packing {
    int bits, per_word, words;
} packing;

static packing packing_of(const frt_lowering *l, const frt_access *access)
{
    const frt_graph *graph = l->s->graph;
    int bits = 1, orientations = 1;
    for (int f = 0; f < graph->nfaces; f++) {
        const frt_graph_face *face = &graph->faces[f];
        while ((access->faces >> f & 1) && face->points > 1 << bits)
            bits++;
        if ((access->faces >> f & 1) && face->orientations > orientations)
            orientations = face->orientations;
    }
    if (l->w->options.solo || l->w->options.looped || bits * ORIENTATIONS / 2 > WORD_BITS)
        return (packing){0};
    return bits * orientations <= WORD_BITS ? (packing){bits, orientations, 1}
                                            : (packing){bits, ORIENTATIONS / 2, 2};
}

static frt_ref own_word(frt_lowering *l, const frt_access *access, const frt_spread *at, int word)
{
    const frt_graph *graph = l->s->graph;
    packing form = packing_of(l, access);
    frt_tuple points = points_of(l->w, at);
    int length = frt_tuple_length(l->w, points), *words = FRT_TAKE(l->s, int, length);
    for (int who = 0; who < length; who++) {
        int point = frt_entries(l->w, points)[who], f = 0;
        for (; point >= 0 && (!(access->faces >> f & 1) || point >= graph->faces[f].points); f++)
            point -= (access->faces >> f & 1) * graph->faces[f].points;
        const frt_graph_face *face = &graph->faces[f];
        for (int k = 0; k < form.per_word && point >= 0; k++)
            if (word * form.per_word + k < face->orientations)
                words[who] |= face->permutations[(word * form.per_word + k) * face->points + point]
                              << k * form.bits;
    }
    return frt_index_at(l->s, frt_add_indices(l->s, words, length), l->who);
}

static frt_ref place_in_slot(frt_lowering *l, const frt_access *access, const frt_spread *at,
                             frt_ref link)
{
    frt_schedule *s = l->s;
    if (s->graph->operands[access->links].is_aligned)
        return own_fact(l, access, at, FIRST_PLACE);
    frt_ref orientation = frt_by(s, frt_convert(s, FRT_INT, link), FRT_AND, ORIENTATIONS - 1);
    packing form = packing_of(l, access);
    if (form.words == 0)
        return frt_index_at(s, 0,
                            frt_add(s, frt_mul(s, orientation, own_fact(l, access, at, SIZE)),
                                    own_fact(l, access, at, ORDERS)));
    frt_ref word = own_word(l, access, at, 0);
    if (form.words > 1) {
        word = frt_select(s, frt_by(s, orientation, FRT_OP_LT, form.per_word), word,
                          own_word(l, access, at, 1));
        orientation = frt_by(s, orientation, FRT_MOD, form.per_word);
    }
    frt_ref shift = frt_by(s, orientation, FRT_OP_MUL, form.bits);
    return frt_by(s, frt_binary_op(s, FRT_SHIFT_RIGHT, word, shift), FRT_AND, (1 << form.bits) - 1);
}

frt_ref frt_slot_address(frt_lowering *l, const frt_access *access, const frt_spread *at, int lane)
{
    frt_schedule *s = l->s;
    frt_ref link = own_link(l, access, at, lane);
    frt_ref start =
        frt_unless_dumped(l, at, access->operand, frt_slot_start(s, access->operand, link));
    frt_ref first = frt_at(s, start, place_in_slot(l, access, at, link));
    return frt_at(s, first,
                  frt_by(s, own_fact(l, access, at, SIZE), FRT_OP_MUL, access->component));
}

frt_ref frt_face_flag(frt_lowering *l, const frt_node *node, const frt_spread *at, int lane)
{
    frt_schedule *s = l->s;
    frt_ref link = frt_convert(s, FRT_INT, own_link(l, &node->access, at, lane));
    frt_ref bit = frt_by(s, link, FRT_AND, 1 << (FRT_LINK_FLAG_SHIFT + node->index));
    return frt_select(s, frt_by(s, bit, FRT_UNEQUAL, 0), frt_real(s, 1), frt_real(s, 0));
}

void frt_load_all_links(frt_lowering *l)
{
    for (const frt_act *act = l->w->acts; act < l->w->acts + l->w->count; act++) {
        const frt_access *access = frt_face_access(l->w, act);
        if (!access)
            continue;
        own_link(l, access, &act->at, 0);
        for (int word = 0; word < packing_of(l, access).words; word++)
            if (!l->s->graph->operands[access->links].is_aligned)
                own_word(l, access, &act->at, word);
    }
}

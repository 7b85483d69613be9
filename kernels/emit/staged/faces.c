/* Reads and writes of slots. A vector's lanes each have a link of their own, decoded once a face.
 */
#include "kernels/emit/staged/emitter.h"

enum { ORIENTATION_MASK = (1 << FRT_LINK_FLAG_SHIFT) - 1 };

static int list_faces(const frt_graph *graph, unsigned faces, int list[FRT_MAX_FACES])
{
    int count = 0;
    for (int f = 0; f < graph->nfaces; f++) {
        if (faces >> f & 1)
            list[count++] = f;
    }
    return count;
}

bool frt_faces_match(const frt_graph *graph, unsigned a, unsigned b)
{
    int first[FRT_MAX_FACES] = {0};
    int second[FRT_MAX_FACES] = {0};
    int count = list_faces(graph, a, first);
    bool match = count == list_faces(graph, b, second);
    for (int k = 0; k < count && match; k++)
        match = graph->faces[first[k]].points == graph->faces[second[k]].points;
    return match;
}

frt_snippet frt_face_number(frt_emitter *em, unsigned faces, const char *variable)
{
    int list[FRT_MAX_FACES] = {0};
    return frt_int_of(em, list, list_faces(em->graph, faces, list), variable);
}

typedef enum face_fact { POINTS, POINTS_BEFORE, PERMUTATIONS } face_fact;

/* An expression for a fact about face `f` of a set. */
static frt_snippet fact_of(frt_emitter *em, unsigned faces, face_fact fact)
{
    int list[FRT_MAX_FACES] = {0};
    int values[FRT_MAX_FACES] = {0};
    int count = list_faces(em->graph, faces, list);
    for (int k = 0, before = 0; k < count; k++) {
        const frt_graph_face *face = &em->graph->faces[list[k]];
        if (fact == PERMUTATIONS)
            values[k] = frt_add_indices(&em->w, face->permutations,
                                        (size_t)face->points * face->orientations);
        else
            values[k] = fact == POINTS ? face->points : before;
        before += face->points;
    }
    return frt_int_of(em, values, count, "f");
}

static frt_snippet link_name(const frt_access *access)
{
    return frt_snippet_of("link%d_%u", access->links, access->faces);
}

static void decode_lanes(frt_emitter *em, const frt_access *access)
{
    frt_snippet face = frt_face_number(em, access->faces, "f");
    frt_snippet points = fact_of(em, access->faces, POINTS);
    frt_snippet permutations = fact_of(em, access->faces, PERMUTATIONS);
    frt_line(em->out, "const face_links %s = decode(%s + e * %d + %s, count, indices + %s, %s);",
             link_name(access).text, frt_operand_name(&em->w, access->links).text,
             em->graph->nfaces, face.text, permutations.text, points.text);
}

/* Once for each pair of links and faces. */
static void decode_new(frt_emitter *em, const frt_access *access, uint64_t *decoded)
{
    uint64_t bit = (uint64_t)1 << access->faces;
    if (access->faces == 0 || (decoded[access->links] & bit))
        return;
    decoded[access->links] |= bit;
    decode_lanes(em, access);
}

static void open_vector_faces(frt_emitter *em, int phase, unsigned faces)
{
    const frt_graph *graph = em->graph;
    uint64_t decoded[FRT_MAX_OPERANDS] = {0};
    frt_open(em->out, "for (int f = 0; f < %d; f++)", __builtin_popcount(faces));
    for (int i = 0; i < graph->nnodes; i++) {
        if (em->schedule.phases[phase].computes[i])
            decode_new(em, &graph->nodes[i].access, decoded);
    }
    for (int s = 0; s < graph->nstores; s++) {
        if (em->schedule.store_phase[s] == phase)
            decode_new(em, &graph->stores[s].access, decoded);
    }
    frt_snippet before = fact_of(em, faces, POINTS_BEFORE);
    frt_open(em->out, "for (int p = 0; p < %s; p++)", fact_of(em, faces, POINTS).text);
    frt_line(em->out, "const int i = %s + p;", before.text);
}

void frt_open_face_items(frt_emitter *em, int phase, unsigned faces, bool unroll)
{
    if (em->options.vectors) {
        open_vector_faces(em, phase, faces);
        return;
    }
    frt_open_phase_items(em, em->schedule.phases[phase].points, unroll);
    int list[FRT_MAX_FACES] = {0};
    int count = list_faces(em->graph, faces, list);
    int size = em->graph->faces[list[0]].points;
    frt_snippet face = frt_snippet_of("(unsigned)i / %d", size);
    if (count * size != em->schedule.phases[phase].points) {
        face = frt_snippet_of("0");
        for (int k = 0, end = 0; k + 1 < count; k++) {
            end += em->graph->faces[list[k]].points;
            face = frt_snippet_of("%s + (i >= %d)", face.text, end);
        }
    }
    frt_line(em->out, "const int f = %s;", face.text);
    frt_line(em->out, "const int p = i - %s;", fact_of(em, faces, POINTS_BEFORE).text);
}

void frt_close_face_items(frt_emitter *em)
{
    frt_close_items(em);
    if (em->options.vectors)
        frt_leave(em);
}

static frt_snippet scalar_link(frt_emitter *em, const frt_access *access)
{
    frt_snippet face = frt_face_number(em, access->faces, "f");
    frt_snippet link;
    if (!frt_find_in_stash(em, access->links, face.text, &link))
        link = frt_snippet_of("%s[e * %d + %s]", frt_operand_name(&em->w, access->links).text,
                              em->graph->nfaces, face.text);
    return frt_let(em, "index_t", link);
}

/* Where the first component of point `p` is: an index, or one for each lane. */
static frt_snippet locate(frt_emitter *em, const frt_access *access)
{
    int components = em->graph->operands[access->operand].components;
    if (em->options.vectors)
        return frt_let(em, "face_places",
                       frt_snippet_of("places(&%s, %d, p)", link_name(access).text, components));
    frt_snippet link = scalar_link(em, access);
    frt_snippet permutations = fact_of(em, access->faces, PERMUTATIONS);
    frt_snippet points = fact_of(em, access->faces, POINTS);
    frt_snippet point =
        frt_let(em, "int",
                frt_snippet_of("indices[%s + ((int)%s & %d) * %s + p]", permutations.text,
                               link.text, ORIENTATION_MASK, points.text));
    return frt_let(em, "index_t",
                   frt_snippet_of("(%s >> %d) * %d + %s", link.text, FRT_LINK_SLOT_SHIFT,
                                  components, point.text));
}

frt_snippet frt_face_read(frt_emitter *em, const frt_node *node)
{
    const frt_access *access = &node->access;
    if (node->op == FRT_OP_FACE_FLAG) {
        int bit = 1 << (FRT_LINK_FLAG_SHIFT + node->index);
        if (em->options.vectors)
            return frt_snippet_of("truth((%s.bits & %d) != 0)", link_name(access).text, bit);
        return frt_snippet_of("((int)%s & %d) ? (real)1 : (real)0", scalar_link(em, access).text,
                              bit);
    }
    frt_snippet name = frt_operand_name(&em->w, access->operand);
    frt_snippet at = locate(em, access);
    frt_snippet points = fact_of(em, access->faces, POINTS);
    if (em->options.vectors)
        return frt_snippet_of("gather(%s + %d * %s, &%s)", name.text, access->component,
                              points.text, at.text);
    return frt_snippet_of("%s[%s + %d * %s]", name.text, at.text, access->component, points.text);
}

static void write_vector_stores(frt_emitter *em, const frt_store *stores, int count)
{
    const frt_access *access = &stores->access;
    frt_snippet points = fact_of(em, access->faces, POINTS);
    if (stores->when >= 0)
        frt_open(em->out, "if (any(v%d != 0))", stores->when);
    else
        frt_open_scope(em->out);
    frt_snippet at = locate(em, access);
    frt_line(em->out, "#pragma GCC unroll 16");
    frt_open(em->out, "for (int lane = 0; lane < %d; lane++)", em->options.elements);
    /* Lanes past the end write the last element's slot, so they must not write at all. */
    if (stores->when >= 0)
        frt_line(em->out, "if (lane >= count || v%d[lane] == 0) continue;", stores->when);
    else
        frt_line(em->out, "if (lane >= count) continue;");
    frt_line(em->out, "real *to = %s + %s.lane[lane];",
             frt_operand_name(&em->w, access->operand).text, at.text);
    for (int k = 0; k < count; k++)
        frt_line(em->out, "to[%d * %s] = v%d[lane];", stores[k].access.component, points.text,
                 stores[k].value);
    frt_leave(em);
    frt_leave(em);
}

void frt_write_face_stores(frt_emitter *em, const frt_store *stores, int count)
{
    if (em->options.vectors) {
        write_vector_stores(em, stores, count);
        return;
    }
    if (stores->when >= 0)
        frt_open(em->out, "if (live && v%d != 0)", stores->when);
    else
        frt_open(em->out, "if (live)");
    frt_snippet at = locate(em, &stores->access);
    frt_snippet points = fact_of(em, stores->access.faces, POINTS);
    for (int k = 0; k < count; k++)
        frt_line(em->out, "%s[%s + %d * %s] = v%d;",
                 frt_operand_name(&em->w, stores->access.operand).text, at.text,
                 stores[k].access.component, points.text, stores[k].value);
    frt_leave(em);
}

void frt_write_face_helpers(const frt_emitter *em)
{
    if (!em->options.vectors || em->graph->nfaces == 0)
        return;
    frt_text *out = em->out;
    const char *function = em->w.dialect->function;
    int lanes = em->options.elements;
    frt_line(out,
             "typedef struct { index_t slot[%d]; const int *order[%d]; mask bits; } face_links;",
             lanes, lanes);
    frt_line(out, "typedef struct { index_t lane[%d]; } face_places;", lanes);

    frt_open(out,
             "%s face_links decode(const index_t *links, int count, const int *orders, int points)",
             function);
    frt_line(out, "face_links all;");
    frt_open(out, "for (int lane = 0; lane < %d; lane++)", lanes);
    frt_line(out, "const index_t link = links[(lane < count ? lane : count - 1) * %d];",
             em->graph->nfaces);
    frt_line(out, "all.slot[lane] = link >> %d;", FRT_LINK_SLOT_SHIFT);
    frt_line(out, "all.order[lane] = orders + (link & %d) * points;", ORIENTATION_MASK);
    frt_line(out, "all.bits[lane] = link & %d;", (1 << FRT_LINK_SLOT_SHIFT) - 1);
    frt_close(out);
    frt_line(out, "return all;");
    frt_close(out);

    frt_open(out, "%s face_places places(const face_links *links, int components, int p)",
             function);
    frt_line(out, "face_places at;");
    for (int lane = 0; lane < lanes; lane++)
        frt_line(out, "at.lane[%d] = links->slot[%d] * components + links->order[%d][p];", lane,
                 lane, lane);
    frt_line(out, "return at;");
    frt_close(out);

    frt_open(out, "%s value gather(const real *from, const face_places *at)", function);
    frt_line(out, "return (value){");
    for (int lane = 0; lane < lanes; lane++)
        frt_line(out, "    from[at->lane[%d]],", lane);
    frt_line(out, "};");
    frt_close(out);
}

/* Asks for the data of later elements while the present ones are computed. */
#include <math.h>

#include "kernels/emit/staged/emitter.h"

enum { CPU_LINE = 64, GPU_LINE = 128, LINKS_AHEAD = 4096 /* elements */ };

/* Stores that are rarer than this are not worth their slots' cache lines. */
static const double RARE = 0.25;

/* Bytes of a field or of links that belong to one element. */
static int element_bytes(const frt_graph *graph, int operand)
{
    frt_extent one = {.elements = graph->lanes};
    return (int)(frt_operand_bytes(graph, operand, &one) / graph->lanes);
}

static int slot_bytes(const frt_graph *graph, const frt_access *access)
{
    int points = 0;
    for (int f = 0; f < graph->nfaces; f++) {
        if ((access->faces >> f & 1) && graph->faces[f].points > points)
            points = graph->faces[f].points;
    }
    return points * graph->operands[access->operand].components *
           (int)frt_real_bytes(graph->precision);
}

/* Declares `slot`, the bytes of the slot of face `side` of the element. */
static void write_slot(frt_emitter *em, const frt_access *access, const char *element)
{
    frt_snippet face = frt_face_number(em, access->faces, "side");
    frt_line(em->out, "const index_t link = %s[%s * %d + %s];",
             frt_operand_name(&em->w, access->links).text, element, em->graph->nfaces, face.text);
    frt_line(em->out, "%sconst char *slot = (%sconst char *)(%s + (link >> %d) * %d);",
             em->w.dialect->global, em->w.dialect->global,
             frt_operand_name(&em->w, access->operand).text, FRT_LINK_SLOT_SHIFT,
             em->graph->operands[access->operand].components);
}

static bool reads_first_component(const frt_node *node)
{
    return node->op == FRT_OP_FACE_READ && node->access.component == 0;
}

static void write_l2_prefetch(const frt_emitter *em, const char *address)
{
    frt_line(em->out, "asm volatile(\"prefetch.global.L2 [%%0];\" : : \"l\"(%s));", address);
}

/* Gives each of `count` values of `j` to a thread. Written out, since a loop would be unrolled at
   length for a count that the compiler cannot see. Close each round with frt_leave. */
static void open_round(const frt_emitter *em, int done, int count, const char *condition)
{
    frt_open(em->out, "if (tid < %d && %s)", count - done, condition);
    frt_line(em->out, "const int j = tid + %d;", done);
}

static frt_snippet reaches(const frt_emitter *em, int distance)
{
    return frt_snippet_of("first + %d <= end", distance + em->options.elements);
}

static void write_team_slots(frt_emitter *em, const frt_access *access)
{
    int faces = __builtin_popcount(access->faces);
    int lines = (slot_bytes(em->graph, access) + GPU_LINE - 1) / GPU_LINE;
    int count = em->options.elements * faces * lines;
    for (int done = 0; done < count; done += em->options.threads) {
        open_round(em, done, count, reaches(em, em->options.prefetch).text);
        frt_line(em->out, "const int side = j / %d %% %d;", lines, faces);
        write_slot(
            em, access,
            frt_snippet_of("(first + %d + j / %d)", em->options.prefetch, lines * faces).text);
        write_l2_prefetch(em, frt_snippet_of("slot + j %% %d * %d", lines, GPU_LINE).text);
        frt_leave(em);
    }
}

void frt_write_slot_prefetch(frt_emitter *em)
{
    for (int i = 0; i < em->graph->nnodes; i++) {
        if (reads_first_component(&em->graph->nodes[i]))
            write_team_slots(em, &em->graph->nodes[i].access);
    }
}

static bool is_loaded_late(const frt_emitter *em, int operand)
{
    for (int i = 0; i < em->graph->nnodes; i++) {
        const frt_node *node = &em->graph->nodes[i];
        int phase = em->schedule.values[i].phase;
        if (node->op == FRT_OP_LOAD && node->access.operand == operand &&
            (phase < 0 || em->schedule.phases[phase].step >= 0))
            return true;
    }
    return false;
}

/* At a distance of 0 this fetches what the block's own later phases will load. Links are small
   and everything on faces waits for them, so they are always fetched from far ahead. */
void frt_write_field_prefetch(frt_emitter *em)
{
    const frt_graph *graph = em->graph;
    for (int i = 0; i < graph->noperands; i++) {
        bool is_links = graph->operands[i].kind == FRT_LINKS;
        int distance = em->options.prefetch + (is_links ? LINKS_AHEAD : 0);
        bool comes_anyway = distance == 0 && (em->stash[i] >= 0 || !is_loaded_late(em, i));
        if (graph->operands[i].kind == FRT_SLOTS || !graph->operands[i].read || comes_anyway)
            continue;
        int bytes = element_bytes(graph, i);
        int lines = (em->options.elements * bytes + GPU_LINE - 1) / GPU_LINE;
        frt_snippet address =
            frt_snippet_of("(%sconst char *)%s + (first + %d) * %d + j * %d", em->w.dialect->global,
                           frt_operand_name(&em->w, i).text, distance, bytes, GPU_LINE);
        for (int done = 0; done < lines; done += em->options.threads) {
            open_round(em, done, lines, reaches(em, distance).text);
            write_l2_prefetch(em, address.text);
            frt_leave(em);
        }
    }
}

static void write_cache_lines(const frt_emitter *em, const char *address, int lines)
{
    frt_line(em->out, "#pragma GCC unroll 16");
    frt_line(em->out, "for (int line = 0; line < %d; line++)", lines);
    frt_line(em->out, "    __builtin_prefetch(%s + line * %d, 0, 2);", address, CPU_LINE);
}

static void write_vector_slots(frt_emitter *em, const frt_access *access, int points)
{
    int lanes = em->options.elements;
    int slots = lanes * __builtin_popcount(access->faces);
    int lines = (slot_bytes(em->graph, access) + CPU_LINE - 1) / CPU_LINE;
    int pieces = points > slots ? points / slots : 1;
    int piece = (lines + pieces - 1) / pieces;
    pieces = (lines + piece - 1) / piece;
    frt_open(em->out, "for (int j = i; j < %d; j += %d)", slots * pieces, points);
    frt_line(em->out, "const int side = j / %d;", pieces * lanes);
    frt_snippet element = frt_snippet_of("(e + %d + j / %d %% %d)", lanes, pieces, lanes);
    write_slot(em, access, element.text);
    write_cache_lines(em, frt_snippet_of("slot + j %% %d * %d", pieces, piece * CPU_LINE).text,
                      piece);
    frt_leave(em);
}

static void write_vector_field(frt_emitter *em, int operand, int points)
{
    int lanes = em->options.elements;
    int bytes = element_bytes(em->graph, operand);
    int share = (lanes * bytes + points - 1) / points;
    /* Links are needed a vector sooner, to find the slots. */
    int distance = em->graph->operands[operand].kind == FRT_LINKS ? 2 * lanes : lanes;
    frt_snippet address =
        frt_snippet_of("(const char *)%s + (e + %d) * %d + i * %d",
                       frt_operand_name(&em->w, operand).text, distance, bytes, share);
    write_cache_lines(em, address.text, (share + CPU_LINE - 1) / CPU_LINE);
}

/* Deals the streams of data out to the phases, in proportion to the time that those take. */
typedef struct dealer {
    const frt_schedule *schedule;
    double *bytes; /* that each phase has been dealt */
} dealer;

static int deal(const dealer *d, double bytes)
{
    int best = 0;
    double least = INFINITY;
    for (int p = 0; p < d->schedule->nphases; p++) {
        const frt_phase *phase = &d->schedule->phases[p];
        double load = (d->bytes[p] + bytes) / ((double)phase->work * phase->points);
        if (load < least) {
            least = load;
            best = p;
        }
    }
    d->bytes[best] += bytes;
    return best;
}

static double slots_bytes(const frt_graph *graph, const frt_access *access)
{
    return (double)slot_bytes(graph, access) * __builtin_popcount(access->faces);
}

/* Each iteration of the phase fetches a piece of the next vector's data. */
void frt_write_vector_prefetch(frt_emitter *em, int phase)
{
    const frt_graph *graph = em->graph;
    int points = em->schedule.phases[phase].points;
    dealer d = {&em->schedule, frt_scratch(em, em->schedule.nphases, sizeof(double))};
    if (graph->lanes != em->options.elements || !d.bytes)
        return;
    frt_open(em->out, "if (e + %d <= end)", 2 * graph->lanes);
    for (int i = 0; i < graph->noperands; i++) {
        const frt_operand *operand = &graph->operands[i];
        if (operand->kind != FRT_SLOTS && operand->read &&
            deal(&d, element_bytes(graph, i)) == phase)
            write_vector_field(em, i, points);
    }
    for (int i = 0; i < graph->nnodes; i++) {
        const frt_node *node = &graph->nodes[i];
        if (reads_first_component(node) && deal(&d, slots_bytes(graph, &node->access)) == phase)
            write_vector_slots(em, &node->access, points);
    }
    for (int s = 0; s < graph->nstores; s++) {
        const frt_access *access = &graph->stores[s].access;
        double share = graph->stores[s].share;
        if (access->faces != 0 && access->component == 0 && share >= RARE &&
            deal(&d, share * slots_bytes(graph, access)) == phase)
            write_vector_slots(em, access, points);
    }
    frt_leave(em);
}

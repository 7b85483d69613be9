/* Asks for the data of later elements while the present ones are computed. */
#include <math.h>

#include "kernels/schedule/fused/lower.h"

enum { CPU_LINE = 64, GPU_LINE = 128, BULK_GRAIN = 16, LINKS_AHEAD = 4096 /* elements */ };

/* Stores that are rarer than this are not worth their slots' cache lines. */
static const double RARE = 0.25;

/* Some of the data of each element: all of a field or of links, or the slots of some faces. */
typedef struct stream {
    int operand;
    const frt_access *slots;
    int values, size; /* of an element, or of its largest slot; and the bytes of each */
} stream;

static stream slots_stream(const frt_schedule *s, const frt_access *access)
{
    const frt_graph *graph = s->graph;
    int points = 0;
    for (int f = 0; f < graph->nfaces; f++)
        if ((access->faces >> f & 1) && graph->faces[f].points > points)
            points = graph->faces[f].points;
    return (stream){access->operand, access, points * graph->operands[access->operand].components,
                    (int)frt_kind_bytes(s, FRT_REAL)};
}

static int list_streams(frt_schedule *s, bool with_stores, stream **out)
{
    const frt_graph *graph = s->graph;
    stream *all = *out = FRT_TAKE(s, stream, graph->noperands + graph->nnodes + graph->nstores);
    int count = 0;
    for (int i = 0; i < graph->noperands; i++) {
        const frt_operand *it = &graph->operands[i];
        if (it->kind == FRT_LINKS)
            all[count++] = (stream){i, NULL, graph->nfaces, sizeof(frt_link)};
        else if (it->kind == FRT_FIELD && it->read)
            all[count++] =
                (stream){i, NULL, it->points * it->components, (int)frt_kind_bytes(s, FRT_REAL)};
    }
    for (const frt_node *it = graph->nodes; it < graph->nodes + graph->nnodes; it++)
        if (it->op == FRT_OP_FACE_READ && it->access.component == 0 && !frt_is_awaited(graph, it))
            all[count++] = slots_stream(s, &it->access);
    for (const frt_store *it = graph->stores; it < graph->stores + graph->nstores; it++)
        if (with_stores && it->access.faces && it->access.component == 0 && it->share >= RARE &&
            graph->operands[it->access.operand].relay != FRT_CLEARED)
            all[count++] = slots_stream(s, &it->access);
    return count;
}

static int lines_in(int bytes, int line)
{
    return (bytes + line - 1) / line;
}

/* Whether so many elements are in the range, from `distance` past the block's first on. */
static frt_ref reaches(frt_lowering *l, int distance, int elements)
{
    frt_schedule *s = l->s;
    frt_ref ends = frt_binary_op(s, FRT_OP_LE, frt_by(s, l->first, FRT_OP_ADD, distance + elements),
                                 frt_formal_of(s, FRT_RANGE_END, 0));
    frt_ref starts = frt_binary_op(s, FRT_OP_LE, frt_formal_of(s, FRT_BEGIN, 0),
                                   frt_by(s, l->first, FRT_OP_ADD, distance));
    return frt_both(s, ends, distance < 0 ? starts : 0);
}

static frt_ref start_of(frt_lowering *l, stream it, int distance)
{
    frt_schedule *s = l->s;
    return frt_at(s, frt_formal_of(s, FRT_OF_OPERAND, it.operand),
                  frt_by(s, frt_by(s, l->first, FRT_OP_ADD, distance), FRT_OP_MUL, it.values));
}

/* The link of slot number `slot`, of those of the elements from `distance` on. */
static frt_ref link_of(frt_lowering *l, stream it, int distance, frt_ref slot, frt_way way)
{
    frt_schedule *s = l->s;
    int faces = 0, packed = 0;
    for (int f = 0; f < s->graph->nfaces; f++)
        if (it.slots->faces >> f & 1)
            packed |= f << 4 * faces++;
    frt_ref shift = frt_by(s, frt_by(s, slot, FRT_MOD, faces), FRT_OP_MUL, 4);
    frt_ref face =
        frt_by(s, frt_binary_op(s, FRT_SHIFT_RIGHT, frt_int(s, packed), shift), FRT_AND, 15);
    frt_ref element =
        frt_add(s, l->first, frt_by(s, frt_by(s, slot, FRT_OP_DIV, faces), FRT_OP_ADD, distance));
    return frt_load_link(s, it.slots->links, element, face, way);
}

static int slots_in_block(const frt_lowering *l, stream it)
{
    return it.slots ? l->w->options.elements * __builtin_popcount(it.slots->faces) : 0;
}

/* Each thread looks after one slot of the later block at a time. */
static frt_ref has_later_slot(frt_lowering *l, stream it, int done)
{
    const frt_options *o = &l->w->options;
    return frt_both(l->s, frt_by(l->s, l->who, FRT_OP_LT, slots_in_block(l, it) - done),
                    reaches(l, l->step * o->prefetch, o->elements));
}

static void load_later_links(frt_lowering *l, const stream *all, int count)
{
    const frt_options *o = &l->w->options;
    frt_ref *next = l->later_links = FRT_TAKE(l->s, frt_ref, count * o->elements * FRT_MAX_FACES);
    for (const stream *it = all; it < all + count; it++)
        for (int done = 0; done < slots_in_block(l, *it); done += o->threads)
            *next++ = link_of(l, *it, l->step * o->prefetch, frt_by(l->s, l->who, FRT_OP_ADD, done),
                              (frt_way){.hint = FRT_CACHED, .when = has_later_slot(l, *it, done)});
}

/* At a distance of 0 this fetches what the block itself loads later. Links are small and everything
   on faces waits for them, so they are always fetched from far ahead. */
void frt_prefetch_fields(frt_lowering *l)
{
    frt_schedule *s = l->s;
    const frt_options *o = &l->w->options;
    stream *all = NULL;
    int count = list_streams(s, false, &all);
    if (o->prefetch > 0)
        load_later_links(l, all, count);
    for (int i = 0; i < count && !all[i].slots; i++) {
        bool is_links = s->graph->operands[all[i].operand].kind == FRT_LINKS;
        int distance = l->step * (o->prefetch + is_links * LINKS_AHEAD);
        int bytes = o->elements * all[i].values * all[i].size;
        bool in_bulk = s->device->capability >= FRT_HAS_BULK && bytes > GPU_LINE;
        int requests = in_bulk ? 1 : lines_in(bytes, GPU_LINE);
        for (int done = 0; done < requests; done += o->threads) {
            frt_if(s, frt_both(s, frt_by(s, l->who, FRT_OP_LT, requests - done),
                               reaches(l, distance, o->elements)));
            frt_ref start = start_of(l, all[i], distance);
            if (in_bulk)
                frt_state(s, (frt_statement){FRT_BULK_FETCH, FRT_ARGS(start),
                                             .number = bytes - bytes % BULK_GRAIN});
            else
                frt_prefetch(s,
                             frt_at(s, start,
                                    frt_by(s, frt_by(s, l->who, FRT_OP_ADD, done), FRT_OP_MUL,
                                           GPU_LINE / all[i].size)),
                             2);
            frt_end(s);
        }
    }
}

void frt_prefetch_slots(frt_lowering *l)
{
    frt_schedule *s = l->s;
    stream *all = NULL;
    for (int count = list_streams(s, false, &all), i = 0; i < count; i++) {
        int line = GPU_LINE / all[i].size, values = all[i].values;
        for (int done = 0; done < slots_in_block(l, all[i]); done += l->w->options.threads) {
            frt_if(s, has_later_slot(l, all[i], done));
            frt_ref start = frt_slot_start(s, all[i].operand, *l->later_links++);
            for (int k = 0; k < values; k += line)
                frt_prefetch(s, frt_past(s, start, k), 2);
            if (values % line != 0) /* so that a slot may start anywhere in a line */
                frt_prefetch(s, frt_past(s, start, values - 1), 2);
            frt_end(s);
        }
    }
}

/* So many runs of so many lines each. */
static void count_lines(const frt_lowering *l, stream it, int *runs, int *lines)
{
    int lanes = l->w->options.lanes;
    *runs = it.slots ? lanes * __builtin_popcount(it.slots->faces) : 1;
    *lines = lines_in((it.slots ? 1 : lanes) * it.values * it.size, CPU_LINE);
}

/* Lines `first` to `end` of a field, shared out among the turns. Links are needed a vector sooner,
   to find the slots. */
static void fetch_field(frt_lowering *l, stream it, int turns, int first, int end)
{
    frt_schedule *s = l->s;
    int each = (end - first + turns - 1) / turns, line = CPU_LINE / it.size;
    int distance = l->w->options.lanes * (s->graph->operands[it.operand].kind == FRT_LINKS ? 2 : 1);
    frt_ref start =
        frt_at(s, start_of(l, it, distance), frt_by(s, l->who, FRT_OP_MUL, (int64_t)each * line));
    for (int k = 0; k < each; k++)
        frt_prefetch(s, frt_past(s, start, (int64_t)(first + k) * line), 2);
}

/* Slots `first` to `end`: some turns share each, or each turn takes some. */
static void fetch_slots(frt_lowering *l, stream it, int turns, int first, int end, int lines)
{
    frt_schedule *s = l->s;
    int pieces = turns > end - first ? turns / (end - first) : 1;
    int each = (lines + pieces - 1) / pieces, line = CPU_LINE / it.size;
    pieces = (lines + each - 1) / each;
    frt_ref piece =
        frt_for(s, l->who, frt_int(s, (int64_t)(end - first) * pieces), frt_int(s, turns), 1);
    frt_ref number = frt_by(s, frt_by(s, piece, FRT_OP_DIV, pieces), FRT_OP_ADD, first);
    frt_ref slot =
        frt_slot_start(s, it.operand, link_of(l, it, l->w->options.lanes, number, (frt_way){0}));
    frt_ref start = frt_at(
        s, slot, frt_by(s, frt_by(s, piece, FRT_MOD, pieces), FRT_OP_MUL, (int64_t)each * line));
    for (int k = 0; k < each; k++)
        frt_prefetch(s, frt_past(s, start, (int64_t)k * line), 2);
    frt_end(s);
}

static int clamped(double value, int most)
{
    return (int)fmin(fmax(round(value), 0), most);
}

void frt_prefetch_vector(frt_lowering *l, int turns, double from, double to)
{
    frt_schedule *s = l->s;
    stream *all = NULL;
    int count = list_streams(s, true, &all), runs = 0, lines = 0, total = 0, before = 0;
    if (s->graph->lanes != l->w->options.lanes)
        return;
    for (int i = 0; i < count; i++) {
        count_lines(l, all[i], &runs, &lines);
        total += runs * lines;
    }
    for (int i = 0; i < count; i++, before += runs * lines) {
        count_lines(l, all[i], &runs, &lines);
        int grain = all[i].slots ? lines : 1, most = runs * lines / grain;
        int first = clamped((from * total - before) / grain, most);
        int end = clamped((to * total - before) / grain, most);
        if (first < end && !all[i].slots) {
            fetch_field(l, all[i], turns, first, end);
        } else if (first < end) {
            frt_if(s, reaches(l, s->graph->lanes, s->graph->lanes));
            fetch_slots(l, all[i], turns, first, end, lines);
            frt_end(s);
        }
    }
}

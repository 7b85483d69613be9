#include "kernels/graph/sample.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "kernels/base/random.h"
#include "kernels/graph/interpret.h"

enum { NOISY_ELEMENTS = 24 }; /* on which round-off is simulated */

static const unsigned ALL_FACES = ~0U;

static int links_before(const frt_graph *graph, int operand)
{
    int count = 0;
    for (int i = 0; i < operand; i++)
        count += graph->operands[i].kind == FRT_LINKS;
    return count;
}

frt_extent frt_sample_extent(const frt_graph *graph, int64_t elements)
{
    int64_t tables = links_before(graph, graph->noperands);
    return (frt_extent){
        .elements = elements,
        .ld = elements,
        .slot_points = tables * elements * frt_graph_face_points(graph, ALL_FACES),
    };
}

static void fill_links(const frt_graph *graph, int operand, int64_t elements, frt_random *random,
                       frt_link *links)
{
    int64_t first =
        links_before(graph, operand) * elements * frt_graph_face_points(graph, ALL_FACES);
    /* Backwards, so that a kernel that ignores its links cannot pass. */
    for (int64_t i = elements * graph->nfaces - 1; i >= 0; i--) {
        const frt_graph_face *face = &graph->faces[i % graph->nfaces];
        int orientation = (int)frt_random_below(random, face->orientations);
        unsigned flags = (unsigned)frt_random_below(random, 1U << FRT_LINK_FLAGS);
        links[i] =
            frt_link_make(first, graph->operands[operand].is_aligned ? 0 : orientation, flags);
        first += face->points;
    }
}

static double draw(const frt_operand *operand, int component, frt_random *random)
{
    double value =
        frt_random_between(random, operand->valid[component].low, operand->valid[component].high);
    return operand->relay == FRT_AWAITED && (float)value == 0 ? -0.0 : value;
}

static void fill_slots(const frt_graph *graph, const frt_operand *slots, int64_t slot_points,
                       frt_random *random, void *data)
{
    size_t count = (size_t)slot_points * slots->components;
    size_t index = 0;
    for (int f = graph->nfaces - 1; index < count; f = (f + graph->nfaces - 1) % graph->nfaces) {
        for (int c = 0; c < slots->components; c++) {
            for (int p = 0; p < graph->faces[f].points && index < count; p++)
                frt_real_set(data, graph->precision, index++, draw(slots, c, random));
        }
    }
}

/* Row by row within each block, which is the order of memory. */
static void fill_field(const frt_graph *graph, const frt_operand *field, const frt_extent *extent,
                       frt_random *random, void *data)
{
    int64_t run = graph->lanes > 0 ? graph->lanes : extent->elements;
    for (int64_t first = 0; first < extent->elements; first += run) {
        for (int row = 0; row < field->components * field->points; row++) {
            int c = row / field->points;
            int64_t start =
                frt_field_index(field, graph->lanes, extent->ld, first, c, row % field->points);
            for (int64_t e = 0; e < run; e++)
                frt_real_set(data, graph->precision, start + e, draw(field, c, random));
        }
    }
}

static void fill_entries(const frt_graph *graph, const frt_operand *matrix, frt_random *random,
                         void *data)
{
    for (int i = 0; i < matrix->components * matrix->points; i++)
        frt_real_set(data, graph->precision, i, draw(matrix, i / matrix->points, random));
}

void frt_sample_fill(const frt_graph *graph, int operand, const frt_extent *extent, uint64_t seed,
                     void *data)
{
    frt_random random = {seed};
    random.state = frt_random_bits(&random) + ((uint64_t)operand << 56);
    const frt_operand *it = &graph->operands[operand];
    if (it->kind == FRT_LINKS)
        fill_links(graph, operand, extent->elements, &random, data);
    else if (it->kind == FRT_SLOTS)
        fill_slots(graph, it, extent->slot_points, &random, data);
    else if (it->kind == FRT_ENTRIES)
        fill_entries(graph, it, &random, data);
    else
        fill_field(graph, it, extent, &random, data);
}

static void mark_unused_lanes(const frt_graph *graph, const frt_operand *field, int64_t elements,
                              uint8_t *fates)
{
    for (int64_t e = elements; graph->lanes > 0 && e % graph->lanes != 0; e++) {
        for (int c = 0; c < field->components; c++) {
            for (int p = 0; p < field->points; p++)
                fates[frt_field_index(field, graph->lanes, 0, e, c, p)] = FRT_SCRATCH;
        }
    }
}

static frt_status create_operand(const frt_graph *graph, int index, uint64_t seed,
                                 frt_sample *sample, frt_error *err)
{
    const frt_operand *operand = &graph->operands[index];
    frt_sample_operand *out = &sample->operands[index];
    out->bytes = frt_operand_bytes(graph, index, &sample->extent);
    out->initial = frt_arena_alloc(&sample->arena, out->bytes, 1);
    if (!out->initial)
        return frt_no_memory(err);
    memset(out->initial, 0xff, out->bytes); /* a NaN in either precision */
    if (operand->read)
        frt_sample_fill(graph, index, &sample->extent, seed, out->initial);
    if (!operand->written)
        return FRT_OK;

    size_t reals = out->bytes / frt_real_bytes(graph->precision);
    FRT_TRY(FRT_ARENA_ALLOC(&sample->arena, out->expected, reals, err));
    FRT_TRY(FRT_ARENA_ALLOC(&sample->arena, out->fates, reals, err));
    if (operand->kind == FRT_FIELD)
        mark_unused_lanes(graph, operand, sample->extent.elements, out->fates);
    return FRT_OK;
}

typedef struct reference {
    frt_sample *sample;
    double largest[FRT_MAX_OPERANDS];
    int not_finite; /* an operand, or -1 */
    double sensitivity;
} reference;

static void record_exact(void *context, int operand, int64_t index, long double value)
{
    reference *ref = context;
    frt_sample_operand *out = &ref->sample->operands[operand];
    out->expected[index] = (double)value;
    out->fates[index] = FRT_WRITTEN;
    ref->largest[operand] = fmax(ref->largest[operand], fabs((double)value));
    if (!(fabsl(value) <= (ref->sample->precision == FRT_F64 ? DBL_MAX : FLT_MAX)))
        ref->not_finite = operand;
}

static void record_noisy(void *context, int operand, int64_t index, long double value)
{
    reference *ref = context;
    const frt_sample_operand *exact = &ref->sample->operands[operand];
    if (exact->fates[index] != FRT_WRITTEN || ref->largest[operand] == 0)
        return;
    double error = (double)fabsl(value - exact->expected[index]) / ref->largest[operand];
    ref->sensitivity = fmax(ref->sensitivity, error);
}

static frt_status compute_reference(const frt_graph *graph, frt_sample *sample, frt_error *err)
{
    reference ref = {.sample = sample, .not_finite = -1};
    frt_interpretation run = {
        .extent = sample->extent,
        .elements = sample->extent.elements,
        .write = record_exact,
        .context = &ref,
    };
    for (int i = 0; i < graph->noperands; i++)
        run.inputs[i] = sample->operands[i].initial;
    FRT_TRY(frt_interpret(graph, &run, err));
    if (ref.not_finite >= 0)
        return frt_fail(err, FRT_EINPUT,
                        "kernel '%s': output '%s' is not finite for inputs in their `valid` ranges",
                        graph->name, graph->operands[ref.not_finite].name);

    double epsilon = graph->precision == FRT_F64 ? DBL_EPSILON : FLT_EPSILON;
    run.write = record_noisy;
    run.noise = epsilon / 2;
    if (run.elements > NOISY_ELEMENTS)
        run.elements = NOISY_ELEMENTS;
    FRT_TRY(frt_interpret(graph, &run, err));
    /* However badly conditioned the kernel, a third of the digits must be right. */
    sample->tolerance =
        fmin(FRT_ROUND_OFF_MARGIN * fmax(ref.sensitivity, epsilon / 2), cbrt(epsilon));
    return FRT_OK;
}

frt_status frt_sample_create(const frt_graph *graph, int64_t elements, int64_t ld, uint64_t seed,
                             frt_sample *out, frt_error *err)
{
    *out = (frt_sample){
        .precision = graph->precision,
        .extent = frt_sample_extent(graph, elements),
        .noperands = graph->noperands,
    };
    /* Padded, and aligned for the widest vectors. */
    out->extent.ld = ld > 0 ? ld : (elements / 32 + 1) * 32;

    frt_status st = FRT_OK;
    for (int i = 0; i < graph->noperands && st == FRT_OK; i++)
        st = create_operand(graph, i, seed, out, err);
    if (st == FRT_OK)
        st = compute_reference(graph, out, err);
    if (st != FRT_OK)
        frt_sample_free(out);
    return st;
}

void frt_sample_free(frt_sample *sample)
{
    frt_arena_free(&sample->arena);
    *sample = (frt_sample){0};
}

static bool same_bits(const void *a, const void *b, size_t index, size_t size)
{
    return memcmp((const char *)a + index * size, (const char *)b + index * size, size) == 0;
}

frt_status frt_sample_check(const frt_sample_operand *operand, frt_precision precision,
                            double tolerance, const void *result, double *error, frt_error *err)
{
    *error = 0;
    if (!operand->expected) {
        if (memcmp(result, operand->initial, operand->bytes) != 0)
            return frt_fail(err, FRT_ERUN, "it changed its input");
        return FRT_OK;
    }

    size_t size = frt_real_bytes(precision);
    size_t worst = 0;
    double largest = DBL_MIN;
    double difference = 0;
    for (size_t i = 0; i < operand->bytes / size; i++) {
        if (operand->fates[i] == FRT_KEPT && !same_bits(result, operand->initial, i, size))
            return frt_fail(err, FRT_ERUN, "it wrote value %zu, which is not its to write", i);
        if (operand->fates[i] != FRT_WRITTEN)
            continue;
        double value = frt_real_get(result, precision, i);
        if (!isfinite(value) && same_bits(result, operand->initial, i, size))
            return frt_fail(err, FRT_ERUN, "it left value %zu unwritten, or made it NaN", i);
        if (!isfinite(value))
            return frt_fail(err, FRT_ERUN, "value %zu is not finite", i);
        largest = fmax(largest, fabs(operand->expected[i]));
        if (fabs(value - operand->expected[i]) > difference) {
            difference = fabs(value - operand->expected[i]);
            worst = i;
        }
    }
    *error = difference / largest;
    if (*error > tolerance)
        return frt_fail(err, FRT_ERUN, "value %zu is %.9g, not %.9g: an error of %.2g, over %.2g",
                        worst, frt_real_get(result, precision, worst), operand->expected[worst],
                        *error, tolerance);
    return FRT_OK;
}

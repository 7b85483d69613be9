#include "models/work.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/json.h"
#include "kernels/schedule/cost.h"
#include "kernels/schedule/product/product.h"

/* A compiler turns such a power into products and a root. */
static bool is_simple_power(const frt_graph *graph, const frt_node *node)
{
    const frt_node *exponent = &graph->nodes[node->inputs[1]];
    return exponent->op == FRT_OP_CONSTANT && 2 * exponent->value == floor(2 * exponent->value);
}

static double function_weight(const frt_graph *graph, const frt_node *node)
{
    if (node->op == FRT_OP_POW)
        return is_simple_power(graph, node) ? 0 : 1;
    if (node->op == FRT_OP_EXP)
        return 1;
    bool is_rounding = node->op == FRT_OP_FLOOR || node->op == FRT_OP_CEIL;
    return node->op > FRT_OP_EXP && !is_rounding ? 0.5 : 0;
}

/* What depends on no operand is worked out once for a launch, and does not count. */
static frt_status count_specials(const frt_graph *graph, frt_work *out, frt_error *err)
{
    bool *varies = NULL;
    FRT_TRY(FRT_ALLOC(varies, graph->nnodes, err));
    for (int i = 0; i < graph->nnodes; i++) {
        const frt_node *node = &graph->nodes[i];
        varies[i] =
            (node->op >= FRT_OP_LOAD && node->op <= FRT_OP_FACE_FLAG) || node->op == FRT_OP_AT_TURN;
        for (int j = 0; j < node->ninputs; j++)
            varies[i] |= varies[node->inputs[j]];
        double count = varies[i] ? out->elements * node->points * fmax(node->turns, 1) : 0;
        bool by_constant = node->op == FRT_OP_DIV && !varies[node->inputs[1]];
        if (node->op == FRT_OP_SQRT || node->op == FRT_OP_RSQRT || node->op == FRT_OP_DIV)
            out->quotients += by_constant ? 0 : count;
        else
            out->functions += function_weight(graph, node) * count;
    }
    free(varies);
    return FRT_OK;
}

static bool is_updated(const frt_operand *operand)
{
    return operand->read;
}

static bool is_cleared(const frt_operand *operand)
{
    return operand->relay == FRT_CLEARED;
}

static double bytes_stored(const frt_graph *graph, bool (*counts)(const frt_operand *))
{
    double reals = 0;
    for (const frt_store *store = graph->stores; store < graph->stores + graph->nstores; store++)
        if (counts(&graph->operands[store->access.operand]))
            reals += store->share * frt_store_points(graph, store);
    return reals * (double)frt_real_bytes(graph->precision);
}

frt_status frt_work_count(const frt_graph *graph, double elements, frt_work *out, frt_error *err)
{
    frt_counts counts = {0};
    FRT_TRY(frt_graph_count(graph, &counts, err));
    /* A relay clears what has just been posted, so the two writes reach memory as one. */
    counts.bytes_written -= bytes_stored(graph, is_cleared);
    *out = (frt_work){
        .precision = graph->precision,
        .elements = elements,
        .flops = elements * counts.flops,
        .pointwise_flops = elements * (counts.flops - counts.matrix_flops),
        .bytes = elements * (counts.bytes_read + counts.bytes_written),
        .bytes_written = elements * counts.bytes_written,
        .bytes_updated = elements * fmin(bytes_stored(graph, is_updated), counts.bytes_read),
    };
    FRT_TRY(count_specials(graph, out, err));
    for (int i = 0; i < graph->nalgorithms; i++) {
        frt_work other;
        FRT_TRY(frt_work_count(&graph->algorithms[i].graph, elements, &other, err));
        out->pointwise_flops = fmin(out->pointwise_flops, other.pointwise_flops);
        out->quotients = fmin(out->quotients, other.quotients);
        out->functions = fmin(out->functions, other.functions);
    }
    return FRT_OK;
}

/* A cpu's kernel starts its threads if a constant is less than its count of elements. */
static double lone_elements(const frt_schedule *s)
{
    for (const frt_statement *it = s->statements; it < s->statements + s->count; it++)
        if (it->code == FRT_THREADS)
            return (double)s->statements[s->statements[it->args[0]].args[0]].number;
    return 0;
}

frt_status frt_usage_count(const frt_schedule *s, frt_usage *out, frt_error *err)
{
    *out = (frt_usage){0};
    if (s->library)
        return FRT_OK;
    frt_tally tally;
    FRT_TRY(frt_schedule_tally(s, &tally, err));
    *out = (frt_usage){
        .is_fused = !frt_product_recognise(s->graph, &(frt_product){0}),
        .block_threads = s->threads,
        .block_elements = s->elements_per_block,
        .block_shared_bytes = (double)s->shared_bytes,
        .most_blocks = (double)s->max_blocks,
        .lone_elements = lone_elements(s),
        .registers = tally.registers,
        .fma_flops = tally.fma_flops,
        .tensor_flops = tally.tensor_flops,
        .instructions = tally.instructions,
        .fma_instructions = tally.fma_instructions,
        .shared_bytes = tally.shared_bytes,
        .shared_turns = tally.shared_turns - tally.spared_turns,
        .cache_bytes = tally.cache_bytes - tally.table_bytes,
        .cache_turns = tally.cache_turns,
        .sector_bytes_read = tally.bytes_read,
        .sector_bytes_written = tally.bytes_written,
    };
    if (s->device->is_gpu && out->is_fused > 0) {
        frt_cost cost = frt_schedule_cost(s, &tally);
        cost.of[FRT_COST_MEMORY] = 0; /* which depends on the size, and on the card's bandwidth */
        out->core_cycles = frt_overlapped(cost.of, FRT_COST_PARTS);
        out->resident_blocks = cost.blocks;
    }
    return FRT_OK;
}

frt_status frt_work_count_variant(const frt_graph *graph, const frt_variant *variant,
                                  const frt_device_info *device, double elements, frt_work *out,
                                  frt_error *err)
{
    FRT_TRY(frt_work_count(graph, elements, out, err));
    frt_schedule s;
    frt_status st = frt_schedule_create(graph, variant, &(frt_target){.device = device}, &s, err);
    if (st == FRT_OK)
        st = frt_usage_count(&s, &out->usage, err);
    frt_schedule_free(&s);
    return st;
}

typedef struct member {
    const char *key;
    size_t offset;
} member;

/* clang-format off */
#define OF_GRAPH(name) {#name, offsetof(frt_work, name)}
#define OF_VARIANT(name) {#name, offsetof(frt_work, usage.name)}

/* Those that grow with the count of elements, and are stored for one. */
static const member totals[] = {
    OF_GRAPH(pointwise_flops), OF_GRAPH(quotients), OF_GRAPH(functions), OF_GRAPH(bytes_written),
    OF_GRAPH(bytes_updated), OF_GRAPH(footprint),
};

static const member usages[] = {
    OF_VARIANT(is_fused),
    OF_VARIANT(block_threads), OF_VARIANT(block_elements), OF_VARIANT(block_shared_bytes),
    OF_VARIANT(most_blocks), OF_VARIANT(lone_elements), OF_VARIANT(registers),
    OF_VARIANT(fma_flops), OF_VARIANT(tensor_flops), OF_VARIANT(instructions),
    OF_VARIANT(fma_instructions), OF_VARIANT(shared_bytes), OF_VARIANT(shared_turns),
    OF_VARIANT(cache_bytes), OF_VARIANT(cache_turns), OF_VARIANT(sector_bytes_read),
    OF_VARIANT(sector_bytes_written), OF_VARIANT(core_cycles), OF_VARIANT(resident_blocks),
};
/* clang-format on */

static double *field(frt_work *work, const member *it)
{
    return (double *)((char *)work + it->offset);
}

frt_work frt_work_scaled(const frt_work *work, double factor)
{
    frt_work scaled = *work;
    scaled.elements *= factor;
    scaled.flops *= factor;
    scaled.bytes *= factor;
    for (int i = 0; i < FRT_COUNT(totals); i++)
        *field(&scaled, &totals[i]) *= factor;
    return scaled;
}

/* A GPU runs as many instructions, but holds twice the warps; a cpu's vectors have twice the lanes.
   Tiles are of doubles in either precision. */
frt_work frt_work_in_single(const frt_work *work, bool on_gpu)
{
    frt_work single = *work;
    frt_usage *usage = &single.usage;
    double *const halved[] = {
        &single.bytes,        &single.bytes_written,      &single.bytes_updated,
        &single.footprint,    &usage->block_shared_bytes, &usage->registers,
        &usage->shared_bytes, &usage->shared_turns,       &usage->cache_bytes,
        &usage->cache_turns,  &usage->sector_bytes_read,  &usage->sector_bytes_written,
        &usage->core_cycles};
    for (int i = 0; i < FRT_COUNT(halved); i++)
        *halved[i] /= 2;
    usage->instructions /= on_gpu ? 1 : 2;
    single.precision = FRT_F32;
    return single;
}

double frt_work_blocks(const frt_work *work)
{
    if (!frt_usage_known(&work->usage))
        return NAN;
    double blocks = ceil(work->elements / work->usage.block_elements);
    return work->usage.most_blocks > 0 ? fmin(blocks, work->usage.most_blocks) : blocks;
}

double frt_work_written(const frt_work *work)
{
    return isnan(work->bytes_written) ? work->bytes / 2 : fmin(work->bytes_written, work->bytes);
}

double frt_work_updated(const frt_work *work)
{
    double written = frt_work_written(work);
    return fmin(work->bytes_updated, fmin(written, work->bytes - written));
}

double frt_work_footprint(const frt_work *work)
{
    return work->footprint > 0 ? work->footprint : work->bytes - frt_work_updated(work);
}

const char *frt_work_text(const frt_work *work, frt_arena *arena)
{
    frt_work one = frt_work_scaled(work, 1 / fmax(work->elements, 1));
    json_t *object = json_object();
    for (const member *it = totals; it < totals + FRT_COUNT(totals); it++)
        json_object_set_new(object, it->key, frt_json_count(*field(&one, it)));
    for (const member *it = usages; it < usages + FRT_COUNT(usages); it++)
        if (*field(&one, it) > 0)
            json_object_set_new(object, it->key, frt_json_count(*field(&one, it)));
    char *text = json_dumps(object, JSON_COMPACT | JSON_REAL_PRECISION(9));
    const char *kept = text ? frt_arena_string(arena, text) : NULL;
    free(text);
    json_decref(object);
    return kept;
}

/* The text may come from a stranger's database. A member that makes no sense is left as it is. */
static void read_members(const json_t *object, const member *members, int count, double factor,
                         frt_work *out)
{
    for (const member *it = members; it < members + count; it++) {
        const json_t *value = json_object_get(object, it->key);
        if (json_is_number(value) && json_number_value(value) >= 0)
            *field(out, it) = factor * json_number_value(value);
    }
}

static frt_work with_text(frt_work work, const char *text)
{
    json_t *object = text ? json_loads(text, 0, NULL) : NULL;
    read_members(object, totals, FRT_COUNT(totals), fmax(work.elements, 1), &work);
    read_members(object, usages, FRT_COUNT(usages), 1, &work);
    json_decref(object);
    return work;
}

frt_work frt_work_of(const frt_db_record *record, const frt_db_evidence *evidence)
{
    bool is_own = strcmp(record->key.layout, "own") == 0;
    double pointwise = is_own ? NAN : 1 - record->matrix_flops / record->best.flops;
    frt_work work = {
        .precision = record->key.precision,
        .elements = (double)evidence->n,
        .flops = evidence->flops,
        .pointwise_flops = pointwise * evidence->flops,
        .bytes = evidence->bytes,
        .bytes_written = record->bytes_written / record->best.bytes * evidence->bytes,
        .bytes_updated = NAN,
    };
    return with_text(work, evidence->counts);
}

frt_work frt_work_of_run_kernel(const frt_db_run *run, const frt_db_run_kernel *kernel)
{
    frt_work work = {
        .precision = run->key.precision,
        .elements = (double)kernel->elements,
        .flops = kernel->flops,
        .pointwise_flops = NAN,
        .bytes = kernel->bytes,
        .bytes_written = NAN,
        .bytes_updated = NAN,
    };
    return with_text(work, kernel->counts);
}

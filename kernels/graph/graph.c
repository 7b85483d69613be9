#include "kernels/graph/graph.h"

#include <string.h>

#include "kernels/base/text.h"

static const struct {
    const char *name;
    int arity;
} operations[FRT_OPS] = {
    [FRT_OP_CONSTANT] = {"constant", 0},
    [FRT_OP_SCALAR] = {"scalar", 0},
    [FRT_OP_TABLE] = {"table", 0},
    [FRT_OP_LOAD] = {"load", 0},
    [FRT_OP_FACE_READ] = {"face_read", 0},
    [FRT_OP_FACE_FLAG] = {"face_flag", 0},
    [FRT_OP_APPLY] = {"apply", 1},
    [FRT_OP_SUM] = {"sum", 1},
    [FRT_OP_LARGEST] = {"largest", 1},
    [FRT_OP_CARRIED] = {"carried", 1},
    [FRT_OP_FINAL] = {"final", 2},
    [FRT_OP_AT_TURN] = {"at_turn", 1},
    [FRT_OP_ADD] = {"add", 2},
    [FRT_OP_SUB] = {"sub", 2},
    [FRT_OP_MUL] = {"mul", 2},
    [FRT_OP_DIV] = {"div", 2},
    [FRT_OP_NEG] = {"neg", 1},
    [FRT_OP_ABS] = {"abs", 1},
    [FRT_OP_MIN] = {"min", 2},
    [FRT_OP_MAX] = {"max", 2},
    [FRT_OP_LT] = {"lt", 2},
    [FRT_OP_LE] = {"le", 2},
    [FRT_OP_SELECT] = {"select", 3},
    [FRT_OP_SQRT] = {"sqrt", 1},
    [FRT_OP_RSQRT] = {"rsqrt", 1},
    [FRT_OP_POW] = {"pow", 2},
    [FRT_OP_EXP] = {"exp", 1},
    [FRT_OP_LOG] = {"log", 1},
    [FRT_OP_SIN] = {"sin", 1},
    [FRT_OP_COS] = {"cos", 1},
    [FRT_OP_TAN] = {"tan", 1},
    [FRT_OP_ASIN] = {"asin", 1},
    [FRT_OP_ACOS] = {"acos", 1},
    [FRT_OP_ATAN] = {"atan", 1},
    [FRT_OP_ATAN2] = {"atan2", 2},
    [FRT_OP_TANH] = {"tanh", 1},
    [FRT_OP_SINH] = {"sinh", 1},
    [FRT_OP_COSH] = {"cosh", 1},
    [FRT_OP_ERF] = {"erf", 1},
    [FRT_OP_FLOOR] = {"floor", 1},
    [FRT_OP_CEIL] = {"ceil", 1},
    [FRT_OP_LOG10] = {"log10", 1},
    [FRT_OP_CBRT] = {"cbrt", 1},
    [FRT_OP_FMOD] = {"fmod", 2},
    [FRT_OP_HYPOT] = {"hypot", 2},
};

const char *frt_op_name(frt_op op)
{
    return operations[op].name;
}

frt_op frt_op_named(const char *name)
{
    frt_op op = 0;
    while (op < FRT_OPS && strcmp(operations[op].name, name) != 0)
        op++;
    return op;
}

int frt_op_arity(frt_op op)
{
    return operations[op].arity;
}

void frt_graph_free(frt_graph *graph)
{
    for (int i = 0; i < graph->nalgorithms; i++)
        frt_arena_free(&graph->algorithms[i].graph.arena);
    frt_arena_free(&graph->arena);
    *graph = (frt_graph){0};
}

int frt_graph_face_points(const frt_graph *graph, unsigned faces)
{
    int points = 0;
    for (int f = 0; f < graph->nfaces; f++) {
        if (faces >> f & 1)
            points += graph->faces[f].points;
    }
    return points;
}

int frt_store_points(const frt_graph *graph, const frt_store *store)
{
    const frt_operand *operand = &graph->operands[store->access.operand];
    if (operand->kind == FRT_SLOTS)
        return frt_graph_face_points(graph, store->access.faces);
    return operand->points;
}

int frt_graph_find_operand(const frt_graph *graph, const char *name)
{
    for (int i = 0; i < graph->noperands; i++) {
        if (strcmp(graph->operands[i].name, name) == 0)
            return i;
    }
    return -1;
}

int frt_graph_find_scalar(const frt_graph *graph, const char *name)
{
    for (int i = 0; i < graph->nscalars; i++) {
        if (strcmp(graph->scalars[i].name, name) == 0)
            return i;
    }
    return -1;
}

const frt_access *frt_graph_common_flag(const frt_graph *graph)
{
    int when = graph->stores->when;
    for (int i = 0; i < graph->nstores; i++)
        if (when < 0 || graph->stores[i].when != when)
            return NULL;
    const frt_node *node = &graph->nodes[when];
    bool is_flag = node->op == FRT_OP_LOAD && node->points == 1 &&
                   !graph->operands[node->access.operand].written;
    return is_flag ? &node->access : NULL;
}

frt_loop_nodes frt_graph_loop(const frt_graph *graph, int final)
{
    frt_loop_nodes loop = {final, final, final};
    while (loop.end < graph->nnodes && graph->nodes[loop.end].op == FRT_OP_FINAL)
        loop.end++;
    while (graph->nodes[loop.finals - 1].op == FRT_OP_FINAL)
        loop.finals--;
    loop.first = graph->nodes[loop.finals].inputs[0];
    return loop;
}

void frt_layout_name(int lanes, char name[16])
{
    if (lanes == 0)
        frt_format(name, 16, "rows");
    else
        frt_format(name, 16, "lanes%d", lanes);
}

size_t frt_operand_bytes(const frt_graph *graph, int operand, const frt_extent *extent)
{
    const frt_operand *it = &graph->operands[operand];
    size_t real_bytes = frt_real_bytes(graph->precision);
    if (it->kind == FRT_LINKS)
        return (size_t)extent->elements * graph->nfaces * sizeof(frt_link);
    if (it->kind == FRT_ENTRIES)
        return (size_t)it->components * it->points * real_bytes;
    if (it->kind == FRT_SLOTS)
        return (size_t)extent->slot_points * it->components * real_bytes;
    int64_t columns = extent->ld;
    if (graph->lanes > 0)
        columns = (extent->elements + graph->lanes - 1) / graph->lanes * graph->lanes;
    return (size_t)columns * it->components * it->points * real_bytes;
}

static void hash_access(frt_hash *hash, const frt_access *access)
{
    frt_hash_int(hash, access->operand);
    frt_hash_int(hash, access->component);
    frt_hash_int(hash, access->links);
    frt_hash_int(hash, access->faces);
}

static void hash_node(frt_hash *hash, const frt_node *node)
{
    frt_hash_string(hash, frt_op_name(node->op));
    frt_hash_int(hash, node->points);
    frt_hash_int(hash, node->index);
    frt_hash_bytes(hash, node->inputs, node->ninputs * sizeof(int));
    frt_hash_bytes(hash, &node->value, sizeof node->value);
    hash_access(hash, &node->access);
    if (node->turns > 0)
        frt_hash_int(hash, node->turns);
    if (node->is_given || node->method != FRT_BY_ANY)
        frt_hash_int(hash, -2 * (int)node->method - node->is_given);
}

/* Entries are rounded to float first: an operator that another machine computes with other last
   bits is the same kernel to tune. */
static void hash_matrix(frt_hash *hash, const frt_matrix *matrix)
{
    frt_hash_int(hash, matrix->rows);
    frt_hash_int(hash, matrix->cols);
    for (int64_t i = 0; i < (int64_t)matrix->rows * matrix->cols; i++) {
        if (matrix->values[i] == 0)
            continue;
        float rounded = (float)matrix->values[i];
        frt_hash_int(hash, i);
        frt_hash_bytes(hash, &rounded, sizeof rounded);
    }
}

static frt_hash hash_graph(frt_hash hash, const frt_graph *graph)
{
    for (int i = 0; i < graph->nnodes; i++)
        hash_node(&hash, &graph->nodes[i]);
    for (int i = 0; i < graph->nstores; i++) {
        hash_access(&hash, &graph->stores[i].access);
        frt_hash_int(&hash, graph->stores[i].value);
        frt_hash_int(&hash, graph->stores[i].when);
    }
    for (int i = 0; i < graph->noperands; i++) {
        frt_hash_int(&hash, graph->operands[i].kind == FRT_ENTRIES
                                ? -1
                                : (int)graph->operands[i].kind + graph->operands[i].is_aligned);
        frt_hash_int(&hash, graph->operands[i].points);
        frt_hash_int(&hash, graph->operands[i].components);
        if (graph->operands[i].relay != FRT_NO_RELAY)
            frt_hash_int(&hash, -(int)graph->operands[i].relay);
    }
    for (int i = 0; i < graph->nmatrices; i++)
        hash_matrix(&hash, &graph->matrices[i]);
    for (int f = 0; f < graph->nfaces; f++) {
        const frt_graph_face *face = &graph->faces[f];
        frt_hash_bytes(&hash, face->permutations, sizeof(int) * face->points * face->orientations);
    }
    return hash;
}

void frt_graph_hash(const frt_graph *graph, char text[FRT_HASH_TEXT])
{
    frt_hash hash = hash_graph(frt_hash_start(), graph);
    for (int i = 0; i < graph->nalgorithms; i++) {
        const frt_algorithm *it = &graph->algorithms[i];
        hash = hash_graph(hash, &it->graph);
        frt_hash_bytes(&hash, it->settings, it->nsettings * sizeof *it->settings);
    }
    if (graph->pins[0])
        frt_hash_string(&hash, graph->pins);
    frt_hash_finish(&hash, text);
}

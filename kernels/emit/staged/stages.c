/* Gathers a graph's matrices and reductions into stages, and picks a method for each. */
#include "kernels/emit/staged/schedule.h"

enum {
    WIDEST_GATHER = 16,  /* columns in a row that is unrolled inside a phase */
    LARGEST_UNROLL = 900 /* multiplications in all the lines of one item */
};

static bool joins_points(const frt_node *node)
{
    return node->op == FRT_OP_APPLY || node->op == FRT_OP_SUM || node->op == FRT_OP_LARGEST;
}

static bool belongs(const frt_schedule *schedule, const frt_stage *stage, int index)
{
    const frt_node *nodes = schedule->graph->nodes;
    const frt_node *node = &nodes[index];
    const frt_node *first = &nodes[stage->nodes[0]];
    if (stage->level != schedule->values[index].level || node->op != first->op ||
        node->index != first->index || node->ninputs != first->ninputs)
        return false;
    for (int j = 0; j < node->ninputs; j++) {
        if (nodes[node->inputs[j]].points != nodes[first->inputs[j]].points)
            return false;
    }
    return true;
}

static frt_status join_stage(frt_schedule *schedule, int index, frt_error *err)
{
    int s = 0;
    while (s < schedule->nstages && !belongs(schedule, &schedule->stages[s], index))
        s++;
    frt_stage *stage = &schedule->stages[s];
    if (s == schedule->nstages) {
        FRT_TRY(
            FRT_ARENA_ALLOC(&schedule->arena, stage->nodes, schedule->graph->nnodes - index, err));
        stage->level = schedule->values[index].level;
        schedule->nstages++;
    }
    stage->nodes[stage->count++] = index;
    schedule->values[index].stage = s;
    return FRT_OK;
}

static frt_method pick_method(const frt_stage *stage, const frt_options *options)
{
    int widest = 0;
    int64_t unrolled = 0;
    double accesses_by_line = stage->matrix->rows; /* the phase reads each result back */
    for (int c = 0; c < stage->lines.nclasses; c++) {
        const frt_line_class *lines = &stage->lines.classes[c];
        if (lines->block.cols > widest)
            widest = lines->block.cols;
        unrolled += stage->count * frt_matrix_nonzeros(&lines->block);
        accesses_by_line += (double)lines->nlines * (lines->block.rows + lines->block.cols);
    }
    double accesses_by_row = (double)widest * stage->matrix->rows;
    if (stage->matrix->rows > 1 && widest <= WIDEST_GATHER &&
        accesses_by_row <= options->gather * accesses_by_line)
        return FRT_BY_ROWS;
    if (options->tiles)
        return FRT_BY_TILES;
    /* A team needs many items, which one dense line does not give. */
    bool is_dense = stage->lines.nclasses == 1 && stage->lines.classes[0].nlines == 1;
    if (unrolled > LARGEST_UNROLL || (options->team && is_dense))
        return FRT_BY_BLOCKS;
    return FRT_BY_LINES;
}

static frt_status analyse(frt_schedule *schedule, frt_stage *stage, frt_error *err)
{
    const frt_graph *graph = schedule->graph;
    const frt_node *first = &graph->nodes[stage->nodes[0]];
    if (first->op != FRT_OP_APPLY) {
        stage->method = FRT_BY_REDUCTION;
        return FRT_OK;
    }
    stage->matrix = &graph->matrices[first->index];
    FRT_TRY(FRT_ARENA_ALLOC(&schedule->arena, stage->part_of, stage->matrix->cols, err));
    FRT_TRY(FRT_ARENA_ALLOC(&schedule->arena, stage->point_of, stage->matrix->cols, err));
    for (int j = 0, col = 0; j < first->ninputs; j++) {
        for (int p = 0; p < graph->nodes[first->inputs[j]].points; p++, col++) {
            stage->part_of[col] = j;
            stage->point_of[col] = p;
        }
    }
    FRT_TRY(frt_lines_find_in_parts(stage->matrix, stage->part_of, &schedule->arena, &stage->lines,
                                    err));
    stage->method = pick_method(stage, schedule->options);
    return FRT_OK;
}

frt_status frt_schedule_stages(frt_schedule *schedule, frt_error *err)
{
    const frt_graph *graph = schedule->graph;
    FRT_TRY(FRT_ARENA_ALLOC(&schedule->arena, schedule->stages, graph->nnodes, err));
    for (int i = 0; i < graph->nnodes; i++) {
        const frt_node *node = &graph->nodes[i];
        frt_value *value = &schedule->values[i];
        for (int j = 0; j < node->ninputs; j++) {
            int level = schedule->values[node->inputs[j]].level + joins_points(node);
            if (level > value->level)
                value->level = level;
        }
        if (joins_points(node))
            FRT_TRY(join_stage(schedule, i, err));
    }
    for (int s = 0; s < schedule->nstages; s++)
        FRT_TRY(analyse(schedule, &schedule->stages[s], err));
    return FRT_OK;
}

static bool line_works_in_place(const frt_stage *stage, const frt_line_class *lines, int line,
                                int part)
{
    const int *rows = &lines->rows[(size_t)line * lines->block.rows];
    const int *cols = &lines->cols[(size_t)line * lines->block.cols];
    int matched = 0;
    for (int j = 0; j < lines->block.cols; j++) {
        if (stage->part_of[cols[j]] != part)
            continue;
        if (matched == lines->block.rows || stage->point_of[cols[j]] != rows[matched++])
            return false;
    }
    return matched == lines->block.rows;
}

bool frt_stage_works_in_place(const frt_stage *stage, int part)
{
    if (stage->method != FRT_BY_LINES)
        return false;
    for (int c = 0; c < stage->lines.nclasses; c++) {
        for (int line = 0; line < stage->lines.classes[c].nlines; line++) {
            if (!line_works_in_place(stage, &stage->lines.classes[c], line, part))
                return false;
        }
    }
    return true;
}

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

static bool are_alike(const frt_graph *graph, const frt_node *a, const frt_node *b)
{
    if (a->op != b->op || a->index != b->index || a->ninputs != b->ninputs)
        return false;
    for (int j = 0; j < a->ninputs; j++) {
        if (graph->nodes[a->inputs[j]].points != graph->nodes[b->inputs[j]].points)
            return false;
    }
    return true;
}

static bool belongs(const frt_schedule *schedule, const frt_stage *stage, int index)
{
    const frt_graph *graph = schedule->graph;
    return stage->level == schedule->values[index].level &&
           are_alike(graph, &graph->nodes[index], &graph->nodes[stage->nodes[0]]);
}

/* Raises every level to what the node's inputs demand. Returns the highest. */
static int propagate_levels(frt_schedule *schedule)
{
    int top = 0;
    for (int i = 0; i < schedule->graph->nnodes; i++) {
        const frt_node *node = &schedule->graph->nodes[i];
        frt_value *value = &schedule->values[i];
        for (int j = 0; j < node->ninputs; j++) {
            int level = schedule->values[node->inputs[j]].level + joins_points(node);
            if (level > value->level)
                value->level = level;
        }
        if (value->level > top)
            top = value->level;
    }
    return top;
}

/* For each node, the highest level that it could have without adding one to the kernel. */
static void find_slack(const frt_graph *graph, int top, int *highest)
{
    for (int i = 0; i < graph->nnodes; i++)
        highest[i] = top;
    for (int i = graph->nnodes - 1; i >= 0; i--) {
        const frt_node *node = &graph->nodes[i];
        for (int j = 0; j < node->ninputs; j++) {
            if (highest[node->inputs[j]] > highest[i] - joins_points(node))
                highest[node->inputs[j]] = highest[i] - joins_points(node);
        }
    }
}

/* A component that is ready early waits for its fellows, as a mass flux does for the viscous ones.
   Otherwise all that it shares with them would be computed early too, and have to be held. */
static frt_status find_levels(frt_schedule *schedule, frt_error *err)
{
    const frt_graph *graph = schedule->graph;
    int *highest = NULL;
    FRT_TRY(FRT_ARENA_ALLOC(&schedule->arena, highest, graph->nnodes, err));
    find_slack(graph, propagate_levels(schedule), highest);
    for (int i = 0; i < graph->nnodes; i++) {
        for (int other = 0; other < graph->nnodes && joins_points(&graph->nodes[i]); other++) {
            int level = schedule->values[other].level;
            if (level > schedule->values[i].level && level <= highest[i] &&
                are_alike(graph, &graph->nodes[i], &graph->nodes[other]))
                schedule->values[i].level = level;
        }
    }
    propagate_levels(schedule);
    return FRT_OK;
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
    FRT_TRY(find_levels(schedule, err));
    for (int i = 0; i < graph->nnodes; i++) {
        if (joins_points(&graph->nodes[i]))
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

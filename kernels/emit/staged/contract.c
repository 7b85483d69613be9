/* Writes the stages that have a step of their own: by lines, by blocks of rows, and reductions. */
#include "kernels/emit/staged/emitter.h"

enum { NODES_TOGETHER = 5, MOST_ROWS = 16 };

/* Some of a stage's nodes, on one class of its lines. */
typedef struct share {
    const frt_stage *stage;
    const frt_line_class *lines;
    const int *nodes;
    int count;
} share;

static int input_of(const frt_emitter *em, const share *it, int k, int j)
{
    return em->graph->nodes[it->nodes[k]].inputs[it->stage->part_of[it->lines->cols[j]]];
}

static frt_snippet zero(const frt_emitter *em)
{
    return frt_uniform(em, frt_literal(&em->w, 0));
}

/* The point of row or column `j` of line `i`, given the lines' lists of `size` each. */
static frt_snippet point_in_line(frt_emitter *em, const share *it, const int *lists, int size,
                                 int j, const int *point_of)
{
    int *points = frt_scratch(em, it->lines->nlines, sizeof(int));
    if (!points)
        return (frt_snippet){""};
    for (int line = 0; line < it->lines->nlines; line++) {
        int member = lists[line * size + j];
        points[line] = point_of ? point_of[member] : member;
    }
    return frt_int_of(em, points, it->lines->nlines, "i");
}

static void write_line_row(frt_emitter *em, const share *it, int k, int row)
{
    const frt_matrix *block = &it->lines->block;
    frt_snippet point = point_in_line(em, it, it->lines->rows, block->rows, row, NULL);
    frt_text sum = {0};
    for (int j = 0; j < block->cols; j++) {
        double coef = *frt_matrix_at(block, row, j);
        if (coef != 0)
            frt_text_add(&sum, "%s%s * x%d_%d", sum.length ? " + " : "",
                         frt_literal(&em->w, coef).text, k, j);
    }
    frt_line(em->out, "%s = %s;", frt_staged_at(em, it->nodes[k], point.text).text,
             sum.length ? sum.data : zero(em).text);
    em->out->failed |= sum.failed;
    frt_text_free(&sum);
}

static void write_line_loads(frt_emitter *em, const share *it, int k)
{
    int cols = it->lines->block.cols;
    for (int j = 0; j < cols; j++) {
        frt_snippet point = point_in_line(em, it, it->lines->cols, cols, j, it->stage->point_of);
        frt_line(em->out, "const value x%d_%d = %s;", k, j,
                 frt_staged_at(em, input_of(em, it, k, j), point.text).text);
    }
}

/* A line is read whole before it is written, so it may be updated in place. A team reads the lines
   of all the nodes first: the compiler cannot move a load past a store to the same array. */
static void write_lines(frt_emitter *em, const share *it)
{
    frt_open_stage_items(em, it->lines->nlines);
    for (int k = 0; k < it->count && em->options.team; k++)
        write_line_loads(em, it, k);
    for (int k = 0; k < it->count; k++) {
        if (!em->options.team)
            write_line_loads(em, it, k);
        for (int row = 0; row < it->lines->block.rows; row++)
            write_line_row(em, it, k, row);
    }
    frt_close_items(em);
}

/* A block's rows are dealt out in turn: item b of a line has rows b, b + items, and so on. */
typedef struct blocking {
    int rows, items;
    int coefs; /* where the table starts: column by column, the rows padded with zeros */
} blocking;

static blocking plan_blocks(frt_emitter *em, const frt_matrix *block)
{
    int most = em->options.rows < MOST_ROWS ? em->options.rows : MOST_ROWS;
    blocking plan = {.items = (block->rows + most - 1) / most};
    plan.rows = (block->rows + plan.items - 1) / plan.items;
    size_t height = (size_t)plan.rows * plan.items;
    double *table = frt_scratch(em, height * block->cols, sizeof(double));
    if (!table)
        return plan;
    for (int j = 0; j < block->cols; j++) {
        for (int row = 0; row < block->rows; row++)
            table[j * height + row] = *frt_matrix_at(block, row, j);
    }
    plan.coefs = frt_add_coefs(&em->w, table, height * block->cols);
    return plan;
}

/* The loop over `count` columns from `first` on, which all come from one input. */
static void write_block_columns(frt_emitter *em, const share *it, const blocking *plan, int first,
                                int count)
{
    const frt_line_class *lines = it->lines;
    int *points = frt_scratch(em, (size_t)lines->nlines * count, sizeof(int));
    if (!points)
        return;
    for (int at = 0; at < lines->nlines * count; at++)
        points[at] =
            it->stage->point_of[lines->cols[at / count * lines->block.cols + first + at % count]];

    int height = plan->rows * plan->items;
    frt_line(em->out, em->options.vectors ? "#pragma GCC unroll 2" : "#pragma unroll 4");
    frt_open(em->out, "for (int j = 0; j < %d; j++)", count);
    frt_snippet column = frt_let(em, "int", frt_snippet_of("line * %d + j", count));
    frt_snippet point = frt_int_of(em, points, lines->nlines * count, column.text);
    for (int r = 0; r < plan->rows; r++)
        frt_line(em->out, "const real a%d = coefs[%d + j * %d + b];", r,
                 plan->coefs + first * height + r * plan->items, height);
    for (int k = 0; k < it->count; k++) {
        frt_line(em->out, "const value x%d = %s;", k,
                 frt_staged_at(em, input_of(em, it, k, first), point.text).text);
        for (int r = 0; r < plan->rows; r++)
            frt_line(em->out, "sum%d_%d += a%d * x%d;", k, r, r, k);
    }
    frt_leave(em);
}

static void write_block_results(frt_emitter *em, const share *it, const blocking *plan)
{
    int rows = it->lines->block.rows;
    for (int r = 0; r < plan->rows; r++) {
        if ((r + 1) * plan->items > rows)
            frt_open(em->out, "if (b < %d)", rows - r * plan->items);
        else
            frt_open_scope(em->out);
        frt_snippet row =
            frt_let(em, "int", frt_snippet_of("line * %d + b + %d", rows, r * plan->items));
        frt_snippet point = frt_int_of(em, it->lines->rows, it->lines->nlines * rows, row.text);
        for (int k = 0; k < it->count; k++)
            frt_line(em->out, "%s = sum%d_%d;", frt_staged_at(em, it->nodes[k], point.text).text, k,
                     r);
        frt_leave(em);
    }
}

static void write_blocks(frt_emitter *em, const share *it)
{
    const frt_line_class *lines = it->lines;
    const int *part_of = it->stage->part_of;
    blocking plan = plan_blocks(em, &lines->block);
    frt_open_stage_items(em, lines->nlines * plan.items);
    if (lines->nlines == 1)
        frt_line(em->out, "const int line = 0, b = i;");
    else
        frt_line(em->out, "const int line = i / %d, b = i %% %d;", plan.items, plan.items);
    for (int k = 0; k < it->count; k++) {
        for (int r = 0; r < plan.rows; r++)
            frt_line(em->out, "value sum%d_%d = %s;", k, r, zero(em).text);
    }
    for (int first = 0, end = 0; first < lines->block.cols; first = end) {
        while (end < lines->block.cols && part_of[lines->cols[end]] == part_of[lines->cols[first]])
            end++;
        write_block_columns(em, it, &plan, first, end - first);
    }
    write_block_results(em, it, &plan);
    frt_close_items(em);
}

static void write_reduction(frt_emitter *em, int node)
{
    const frt_node *it = &em->graph->nodes[node];
    frt_open_stage_items(em, 1);
    frt_line(em->out, "value all = %s;", frt_staged_at(em, it->inputs[0], "0").text);
    frt_open(em->out, "for (int j = 1; j < %d; j++)", em->graph->nodes[it->inputs[0]].points);
    frt_line(em->out, "const value x = %s;", frt_staged_at(em, it->inputs[0], "j").text);
    if (it->op == FRT_OP_SUM)
        frt_line(em->out, "all += x;");
    else if (em->options.vectors)
        frt_line(em->out, "all = blend((x > all) | (x != x), x, all);");
    else
        frt_line(em->out, "all = x > all || x != x ? x : all;");
    frt_leave(em);
    frt_line(em->out, "%s = all;", frt_staged_at(em, node, "0").text);
    frt_close_items(em);
}

/* A few nodes go through all the classes before the next few do, while they are still in cache. */
static void write_shares(frt_emitter *em, const frt_stage *stage)
{
    for (int first = 0; first < stage->count; first += NODES_TOGETHER) {
        int count = stage->count - first < NODES_TOGETHER ? stage->count - first : NODES_TOGETHER;
        for (int c = 0; c < stage->lines.nclasses; c++) {
            share it = {stage, &stage->lines.classes[c], stage->nodes + first, count};
            if (stage->method == FRT_BY_LINES)
                write_lines(em, &it);
            else
                write_blocks(em, &it);
        }
    }
}

void frt_write_stage(frt_emitter *em, const frt_stage *stage)
{
    if (stage->method == FRT_BY_REDUCTION) {
        frt_line(em->out, "/* Reductions over the points */");
        for (int k = 0; k < stage->count; k++)
            write_reduction(em, stage->nodes[k]);
        return;
    }
    frt_line(em->out, "/* A %d x %d matrix on %d components */", stage->matrix->rows,
             stage->matrix->cols, stage->count);
    if (stage->method == FRT_BY_TILES)
        frt_write_tiles(em, stage);
    else
        write_shares(em, stage);
}

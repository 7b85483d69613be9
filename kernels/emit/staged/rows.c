/* A matrix applied row by row: each point gathers the inputs of its own row. */
#include "kernels/emit/staged/emitter.h"

/* The k-th column that each row takes from one input. Rows with fewer get a coefficient of 0. */
typedef struct term {
    int *points;
    double *coefs;
} term;

/* The place in its block of a line's k-th column from that input, or -1. */
static int find_column(const frt_stage *stage, const frt_line_class *lines, int part, int k)
{
    for (int j = 0; j < lines->block.cols; j++) {
        if (stage->part_of[lines->cols[j]] == part && k-- == 0)
            return j;
    }
    return -1;
}

/* False if no row has such a column. Whole lines count, so that chance zeros spoil no pattern. */
static bool find_term(const frt_stage *stage, int part, int k, const term *out)
{
    int any_point = -1;
    for (int row = 0; row < stage->matrix->rows; row++) {
        out->points[row] = -1;
        out->coefs[row] = 0;
    }
    for (int c = 0; c < stage->lines.nclasses; c++) {
        const frt_line_class *lines = &stage->lines.classes[c];
        int j = find_column(stage, lines, part, k);
        for (int at = 0; at < lines->nlines * lines->block.rows && j >= 0; at++) {
            int line = at / lines->block.rows;
            any_point = stage->point_of[lines->cols[line * lines->block.cols + j]];
            out->points[lines->rows[at]] = any_point;
            out->coefs[lines->rows[at]] = *frt_matrix_at(&lines->block, at % lines->block.rows, j);
        }
    }
    for (int row = 0; row < stage->matrix->rows; row++) {
        if (out->points[row] < 0)
            out->points[row] = any_point;
    }
    return any_point >= 0;
}

void frt_write_row(frt_emitter *em, int node)
{
    const frt_stage *stage = &em->schedule.stages[em->schedule.values[node].stage];
    const frt_node *it = &em->graph->nodes[node];
    int rows = stage->matrix->rows;
    term next = {frt_scratch(em, rows, sizeof(int)), frt_scratch(em, rows, sizeof(double))};
    if (!next.points || !next.coefs)
        return;

    bool started = false;
    for (int part = 0; part < it->ninputs; part++) {
        for (int k = 0; find_term(stage, part, k, &next); k++) {
            frt_snippet coef = frt_real_of(em, next.coefs, rows, "i");
            frt_snippet point = frt_int_of(em, next.points, rows, "i");
            frt_snippet input = frt_staged_at(em, it->inputs[part], point.text);
            frt_line(em->out, "%sv%d %s %s * %s;", started ? "" : "value ", node,
                     started ? "+=" : "=", coef.text, input.text);
            started = true;
        }
    }
    if (!started)
        frt_line(em->out, "const value v%d = %s;", node,
                 frt_uniform(em, frt_literal(&em->w, 0)).text);
}

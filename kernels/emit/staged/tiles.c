/* A stage on FP64 tensor cores.

   The product is taken transposed. A tile's 16 rows are "vectors": one component of one element
   each. Its 8 columns are rows of the matrix, and it advances 4 of the matrix's columns at a time.
   With g = lane / 4 and t = lane % 4, a lane holds (g, t) and (g + 8, t) of the data, (t, g) of the
   coefficients, and columns 2t and 2t + 1 of rows g and g + 8 of the result. */
#include "kernels/emit/staged/emitter.h"

enum { VECTORS = 16, WIDTH = 8, DEPTH = 4, WIDE_TILE_CAPABILITY = 90 };

void frt_write_tile_helpers(const frt_emitter *em)
{
    frt_text *out = em->out;
    frt_open(out, "%s void multiply_tile(real (&c)[4], real a0, real a1, real b)",
             em->w.dialect->function);
    if (em->w.device->capability >= WIDE_TILE_CAPABILITY) {
        frt_line(out, "asm(\"mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 \"");
        frt_line(out, "    \"{%%0, %%1, %%2, %%3}, {%%4, %%5}, {%%6}, {%%0, %%1, %%2, %%3};\"");
        frt_line(out, "    : \"+d\"(c[0]), \"+d\"(c[1]), \"+d\"(c[2]), \"+d\"(c[3])");
        frt_line(out, "    : \"d\"(a0), \"d\"(a1), \"d\"(b));");
    } else {
        for (int half = 0; half < 2; half++) {
            frt_line(out, "asm(\"mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 \"");
            frt_line(out, "    \"{%%0, %%1}, {%%2}, {%%3}, {%%0, %%1};\"");
            frt_line(out, "    : \"+d\"(c[%d]), \"+d\"(c[%d]) : \"d\"(a%d), \"d\"(b));", 2 * half,
                     2 * half + 1, half);
        }
    }
    frt_close(out);
}

/* Where the buffers of vectors `low` and `high` start: of input `part`, or of the result if -1. */
typedef struct starts {
    frt_snippet low, high;
} starts;

static starts find_starts(frt_emitter *em, const frt_stage *stage, int part)
{
    int elements = em->options.elements;
    int count = stage->count * elements;
    int *offsets = frt_scratch(em, count, sizeof(int));
    if (!offsets)
        return (starts){{""}, {""}};
    for (int v = 0; v < count; v++) {
        int node = stage->nodes[v / elements];
        if (part >= 0)
            node = em->graph->nodes[node].inputs[part];
        int pitch = frt_buffer_pitch(&em->options, em->graph->nodes[node].points);
        offsets[v] = em->schedule.values[node].offset + v % elements * pitch;
    }
    frt_snippet low = frt_int_of(em, offsets, count, "low");
    return (starts){low, frt_int_of(em, offsets, count, "high")};
}

/* Adds the coefficients of one tile to the table, lane by lane. -1 if they are all zero. Tile
   columns 2t and 2t + 1 are matrix rows t and t + 4, so that results go to different banks. */
static int add_fragment(const frt_emitter *em, const frt_matrix *matrix, int first_row,
                        int first_col, int cols)
{
    double fragment[FRT_WARP] = {0};
    bool is_zero = true;
    for (int lane = 0; lane < FRT_WARP; lane++) {
        int g = lane / DEPTH;
        int row = first_row + g / 2 + g % 2 * DEPTH;
        if (row < matrix->rows && lane % DEPTH < cols)
            fragment[lane] = *frt_matrix_at(matrix, row, first_col + lane % DEPTH);
        is_zero &= fragment[lane] == 0;
    }
    return is_zero ? -1 : frt_add_coefs(&em->w, fragment, FRT_WARP);
}

/* A run of tiles side by side, which share their data. */
typedef struct span {
    int first_row, tiles;
} span;

static void write_part(frt_emitter *em, const frt_stage *stage, span it, int part, int first_col)
{
    int points = em->graph->nodes[em->graph->nodes[stage->nodes[0]].inputs[part]].points;
    starts from = find_starts(em, stage, part);
    for (int first = 0; first < points; first += DEPTH) {
        int cols = points - first < DEPTH ? points - first : DEPTH;
        frt_snippet point = frt_snippet_of("t + %d", first);
        if (cols < DEPTH) /* the lanes left over read a real point, and multiply it by zero */
            point = frt_snippet_of("min(t, %d) + %d", cols - 1, first);
        for (int tile = 0; tile < it.tiles; tile++) {
            int fragment = add_fragment(em, stage->matrix, it.first_row + tile * WIDTH,
                                        first_col + first, cols);
            if (fragment < 0)
                continue;
            frt_snippet low =
                frt_let(em, "real", frt_snippet_of("buf[%s + %s]", from.low.text, point.text));
            frt_snippet high =
                frt_let(em, "real", frt_snippet_of("buf[%s + %s]", from.high.text, point.text));
            frt_line(em->out, "multiply_tile(sum%d, %s, %s, coefs[%d + lane]);", tile, low.text,
                     high.text, fragment);
        }
    }
}

static void write_results(frt_emitter *em, const frt_stage *stage, span it)
{
    int vectors = stage->count * em->options.elements;
    starts to = find_starts(em, stage, -1);
    for (int half = 0; half < 2; half++) {
        frt_open(em->out, "if (vector + %d < %d)", half * VECTORS / 2, vectors);
        for (int k = 0; k < 2 * it.tiles; k++) {
            int first = it.first_row + k * DEPTH;
            int left = stage->matrix->rows - first;
            frt_snippet guard = frt_snippet_of("if (t < %d) ", left);
            if (left > 0)
                frt_line(em->out, "%sbuf[%s + t + %d] = sum%d[%d];", left < DEPTH ? guard.text : "",
                         half ? to.high.text : to.low.text, first, k / 2, 2 * half + k % 2);
        }
        frt_leave(em);
    }
}

static void write_span(frt_emitter *em, const frt_stage *stage, span it)
{
    const frt_node *node = &em->graph->nodes[stage->nodes[0]];
    int vectors = stage->count * em->options.elements;
    int items = (vectors + VECTORS - 1) / VECTORS;
    int warps = em->options.threads / FRT_WARP;
    int first_warp = em->threads_used / FRT_WARP % warps;
    em->threads_used += items * FRT_WARP;

    /* Out of a loop the compiler would hoist every coefficient, even of one that runs once. */
    frt_snippet warp = frt_snippet_of("(tid / %d + %d) %% %d", FRT_WARP, warps - first_warp, warps);
    if (items <= warps) {
        frt_open(em->out, "if (%s < %d)", warp.text, items);
        frt_line(em->out, "const int item = %s;", warp.text);
    } else {
        frt_line(em->out, "#pragma unroll 1");
        frt_open(em->out, "for (int item = %s; item < %d; item += %d)", warp.text, items, warps);
    }
    frt_line(em->out, "const int lane = tid %% %d, t = lane %% %d;", FRT_WARP, DEPTH);
    frt_line(em->out, "const int vector = item * %d + lane / %d;", VECTORS, DEPTH);
    frt_line(em->out, "const int low = min(vector, %d), high = min(vector + %d, %d);", vectors - 1,
             VECTORS / 2, vectors - 1);
    for (int tile = 0; tile < it.tiles; tile++)
        frt_line(em->out, "real sum%d[4] = {};", tile);
    for (int part = 0, col = 0; part < node->ninputs; part++) {
        write_part(em, stage, it, part, col);
        col += em->graph->nodes[node->inputs[part]].points;
    }
    write_results(em, stage, it);
    frt_leave(em);
}

void frt_write_tiles(frt_emitter *em, const frt_stage *stage)
{
    int tiles = (stage->matrix->rows + WIDTH - 1) / WIDTH;
    int spans = (tiles + em->options.tile_span - 1) / em->options.tile_span;
    for (int s = 0; s < spans; s++) {
        int first = s * tiles / spans;
        write_span(em, stage, (span){first * WIDTH, (s + 1) * tiles / spans - first});
    }
}

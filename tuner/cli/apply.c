/* frtune apply: one product, from files to a file. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "kernels/base/file.h"
#include "kernels/element/catalog.h"
#include "kernels/element/matrix_file.h"
#include "kernels/emit/kernel.h"
#include "tuner/cli/output.h"
#include "tuner/product.h"
#include "tuner/select.h"

enum { ROW_ALIGNMENT = 32 }; /* reals: every kernel then takes its fast path */

/* Starts as {0}. */
typedef struct job {
    frt_matrix a, b, c;
    frt_db *db;
    frt_device *device;
    lua_State *lua;
    frt_description description;
    frt_choice choice;
    frt_source source;
    frt_kernel *kernel;
    frt_extent extent;
    frt_buffer buffers[2];
    void *staging; /* either operand, as the device holds it */
} job;

static void release(job *it)
{
    free(it->staging);
    for (int i = 0; i < FRT_COUNT(it->buffers) && it->device; i++)
        frt_buffer_free(it->device, &it->buffers[i]);
    frt_kernel_free(it->kernel);
    frt_source_free(&it->source);
    frt_description_free(&it->description);
    frt_lua_close(it->lua);
    frt_device_close(it->device);
    frt_db_close(it->db);
    frt_matrix_free(&it->c);
    frt_matrix_free(&it->b);
    frt_matrix_free(&it->a);
}

static frt_status check_range(const char *path, const frt_matrix *matrix, frt_precision precision,
                              frt_error *err)
{
    for (int row = 0; row < matrix->rows && precision == FRT_F32; row++)
        for (int col = 0; col < matrix->cols; col++) {
            double value = *frt_matrix_at(matrix, row, col);
            if (isfinite(value) && fabs(value) > FLT_MAX)
                return frt_fail(err, FRT_EINPUT, "%s: entry (%d, %d) is %g, too large for f32",
                                path, row + 1, col + 1, value);
        }
    return FRT_OK;
}

static frt_status read_operands(const frt_cli *cli, job *it, frt_error *err)
{
    const char *a = cli->operands[0], *b = cli->operands[1], *c = cli->operands[2];
    if (!frt_is_matrix_file(c))
        return frt_fail(err, FRT_EINPUT, "%s: the result's name must end in .npy or .mtx", c);
    FRT_TRY(frt_operator_load(a, &it->a, err));
    FRT_TRY(check_range(a, &it->a, cli->precision, err));
    FRT_TRY(frt_matrix_read(b, FRT_AS_DATA, &it->b, err));
    FRT_TRY(check_range(b, &it->b, cli->precision, err));
    if (it->b.rows != it->a.cols)
        return frt_fail(err, FRT_EINPUT, "%s has %d rows, but %s has %d columns", b, it->b.rows, a,
                        it->a.cols);
    if (cli->beta == 0)
        return frt_matrix_create(it->a.rows, it->b.cols, &it->c, err);

    frt_status st = frt_matrix_read(c, FRT_AS_DATA, &it->c, err);
    if (st != FRT_OK) {
        frt_error_prefix(err, "C is read, since beta is not 0");
        return st;
    }
    if (it->c.rows != it->a.rows || it->c.cols != it->b.cols)
        return frt_fail(err, FRT_EINPUT, "%s is %d x %d, but the product is %d x %d", c, it->c.rows,
                        it->c.cols, it->a.rows, it->b.cols);
    return check_range(c, &it->c, cli->precision, err);
}

static frt_status load_kernel(const frt_cli *cli, job *it, frt_error *err)
{
    char name[FRT_NAME_SIZE];
    frt_product_name(cli->operands[0], name);
    frt_product_problem problem = {
        .name = name, .matrix = &it->a, .alpha = cli->alpha, .beta = cli->beta};
    FRT_TRY(frt_db_open(cli->db, FRT_DB_READ, &it->db, err));
    FRT_TRY(frt_device_open(cli->device, &it->device, err));
    FRT_TRY(frt_lua_open(&it->lua, err));

    const frt_device_info *info = frt_device_describe(it->device);
    const frt_graph *graph = &it->description.graph;
    FRT_TRY(frt_product_describe(it->lua, &problem, info, cli->precision, &it->description, err));
    FRT_TRY(frt_select_variant(it->db, &it->description, info, it->b.cols, &it->choice, err));
    FRT_TRY(frt_emit(graph, &it->choice.variant, info, &it->source, err));
    return frt_kernel_load(it->device, graph, &it->source, &it->kernel, err);
}

static frt_status upload(job *it, int operand, const frt_matrix *matrix, frt_error *err)
{
    const frt_graph *graph = &it->description.graph;
    size_t bytes = frt_operand_bytes(graph, operand, &it->extent);
    for (int row = 0; row < matrix->rows; row++)
        for (int col = 0; col < matrix->cols; col++)
            frt_real_set(it->staging, graph->precision, row * it->extent.ld + col,
                         *frt_matrix_at(matrix, row, col));
    FRT_TRY(frt_buffer_create(it->device, bytes, FRT_ON_DEVICE, &it->buffers[operand], err));
    return frt_buffer_write(it->device, &it->buffers[operand], 0, it->staging, bytes, err);
}

static frt_status multiply(job *it, frt_error *err)
{
    const frt_graph *graph = &it->description.graph;
    int64_t n = it->b.cols, ld = (n + ROW_ALIGNMENT - 1) / ROW_ALIGNMENT * ROW_ALIGNMENT;
    int64_t rows = it->b.rows > it->c.rows ? it->b.rows : it->c.rows;
    it->extent = (frt_extent){.elements = n, .ld = ld};
    it->staging = frt_calloc(rows * ld, frt_real_bytes(graph->precision));
    if (!it->staging)
        return frt_no_memory(err);
    FRT_TRY(upload(it, FRT_PRODUCT_B, &it->b, err));
    FRT_TRY(upload(it, FRT_PRODUCT_C, &it->c, err));

    const frt_buffer *result = &it->buffers[FRT_PRODUCT_C];
    frt_binding binding = frt_binding_start(graph, &it->extent);
    binding.handles[FRT_PRODUCT_B] = it->buffers[FRT_PRODUCT_B].handle;
    binding.handles[FRT_PRODUCT_C] = result->handle;
    FRT_TRY(frt_kernel_launch(it->kernel, &binding, err));
    FRT_TRY(frt_buffer_read(it->device, result, 0, it->staging, result->bytes, err));
    for (int row = 0; row < it->c.rows; row++)
        for (int col = 0; col < it->c.cols; col++)
            *frt_matrix_at(&it->c, row, col) =
                frt_real_get(it->staging, graph->precision, row * ld + col);
    return FRT_OK;
}

static frt_status report(const frt_cli *cli, const job *it, frt_error *err)
{
    const char *origin = frt_db_origin_name(it->choice.origin);
    const char *device = frt_device_describe(it->device)->spec;
    char variant[FRT_VARIANT_TEXT];
    frt_variant_format(&it->choice.variant, variant);
    frt_cli_print(cli, "Wrote %s, %d x %d, with the %s kernel on %s.\n", cli->operands[2],
                  it->c.rows, it->c.cols, origin, device);
    json_t *object =
        json_pack("{s:o, s:o, s:i, s:i, s:s, s:s, s:s, s:s, s:o}", "name",
                  frt_json_string(it->description.graph.name), "output",
                  frt_json_string(cli->operands[2]), "rows", it->c.rows, "n", it->c.cols, "device",
                  device, "precision", frt_precision_name(cli->precision), "variant", variant,
                  "origin", origin, "reason", frt_json_string(it->choice.reason));
    return frt_cli_print_json(cli, object, err);
}

static frt_status run_apply(frt_cli *cli, frt_error *err)
{
    job it = {0};
    frt_status st = read_operands(cli, &it, err);
    if (st == FRT_OK)
        st = load_kernel(cli, &it, err);
    if (st == FRT_OK)
        st = multiply(&it, err);
    if (st == FRT_OK)
        st = frt_matrix_write(cli->operands[2], &it.c, cli->precision, err);
    if (st == FRT_OK)
        st = report(cli, &it, err);
    release(&it);
    return st;
}

const frt_command frt_apply_command = {
    .name = "apply",
    .operands = "OPERATOR B C",
    .min_operands = 3,
    .max_operands = 3,
    .summary = "compute C = alpha A B + beta C on .npy or .mtx files",
    .description =
        "OPERATOR is a .mtx or .npy file, or a built-in name such as hex-p3-m0. B has a row for "
        "each of its columns. C is read only if beta is not 0, and is then replaced. The kernel is "
        "the database's best for this operator and device, or else the default: nothing is "
        "searched, and no database is needed.",
    .takes = FRT_TAKES_DEVICE | FRT_TAKES_DB | FRT_TAKES_PRECISION | FRT_TAKES_ALPHA_BETA,
    .examples =
        (const frt_example[]){
            {"frtune apply hex-p3-m0 u.npy faces.npy", "Take a solution to the flux points."},
            {"frtune apply a.mtx b.mtx c.mtx --alpha -1 --beta 1", "Subtract A B from C."},
            {0}},
    .run = run_apply,
};

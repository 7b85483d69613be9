/* frtune apply: one product, from files to a file. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "kernels/base/memory.h"
#include "kernels/element/catalog.h"
#include "kernels/element/matrix_file.h"
#include "tuner/cli/output.h"

/* Starts as {0}. */
typedef struct job {
    frt_matrix a, b, c;
    frt_context *context;
    frt_multiplier *multiplier;
    float *single_b, *single_c;
} job;

static void release(job *it)
{
    free(it->single_c);
    free(it->single_b);
    frt_multiplier_free(it->multiplier);
    frt_context_close(it->context);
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

static frt_status round_to_single(const frt_matrix *matrix, float **out, frt_error *err)
{
    size_t count = (size_t)matrix->rows * matrix->cols;
    FRT_TRY(FRT_ALLOC(*out, count, err));
    for (size_t i = 0; i < count; i++)
        (*out)[i] = (float)matrix->values[i];
    return FRT_OK;
}

static frt_status multiply(const frt_cli *cli, job *it, frt_error *err)
{
    int64_t n = it->b.cols;
    FRT_TRY(frt_context_open(cli->db, cli->device, &it->context, err));
    FRT_TRY(frt_multiplier_create(it->context, it->a.values, it->a.rows, it->a.cols, cli->precision,
                                  cli->alpha, cli->beta, n, &it->multiplier, err));
    if (cli->precision == FRT_F64)
        return frt_multiplier_apply_host(it->multiplier, n, it->b.values, n, it->c.values, n, err);

    FRT_TRY(round_to_single(&it->b, &it->single_b, err));
    FRT_TRY(round_to_single(&it->c, &it->single_c, err));
    FRT_TRY(frt_multiplier_apply_host(it->multiplier, n, it->single_b, n, it->single_c, n, err));
    for (int64_t i = 0; i < it->c.rows * n; i++)
        it->c.values[i] = it->single_c[i];
    return FRT_OK;
}

static frt_status report(const frt_cli *cli, const job *it, frt_error *err)
{
    const frt_multiplier_info *info = frt_multiplier_get_info(it->multiplier);
    const char *device = frt_context_device(it->context), *output = cli->operands[2];
    frt_cli_print(cli, "Wrote %s, %d x %d, with the %s kernel on %s.\n", output, it->c.rows,
                  it->c.cols, info->origin, device);
    json_t *object =
        json_pack("{s:o, s:i, s:i, s:o, s:s, s:s, s:s, s:o}", "output", frt_json_string(output),
                  "rows", it->c.rows, "n", it->c.cols, "device", frt_json_string(device),
                  "precision", frt_precision_name(cli->precision), "variant", info->variant,
                  "origin", info->origin, "reason", frt_json_string(info->reason));
    return frt_cli_print_json(cli, object, err);
}

static frt_status run_apply(frt_cli *cli, frt_error *err)
{
    job it = {0};
    frt_status st = read_operands(cli, &it, err);
    if (st == FRT_OK)
        st = multiply(cli, &it, err);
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

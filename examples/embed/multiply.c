/* Takes a solution to the flux points of some hexahedra, from C or C++.

     frtune tune hex-p3-m0 --n 10000
     cc multiply.c $(pkg-config --cflags --libs frtune) -o multiply
     ./multiply frtune.db cpu */
#include <stdio.h>
#include <stdlib.h>

#include <frtune.h>

enum { ELEMENTS = 10000 };

/* Interpolation keeps a constant, so every value of C must be the one that fills B. */
static frt_status interpolate(const frt_multiplier *m0, frt_error *err)
{
    const frt_multiplier_info *info = frt_multiplier_get_info(m0);
    size_t inputs = (size_t)info->cols * ELEMENTS, outputs = (size_t)info->rows * ELEMENTS;
    double *b = (double *)malloc((inputs + outputs) * sizeof(double));
    if (!b) {
        snprintf(err->message, sizeof err->message, "out of memory");
        return FRT_ENOMEM;
    }
    double *c = b + inputs;
    for (size_t i = 0; i < inputs; i++)
        b[i] = 3;

    frt_status status = frt_multiplier_apply_host(m0, ELEMENTS, b, ELEMENTS, c, ELEMENTS, err);
    if (status == FRT_OK)
        printf("The %s kernel gave %.12f to %.12f.\n", info->origin, c[0], c[outputs - 1]);
    free(b);
    return status;
}

int main(int argc, char **argv)
{
    const char *database = argc > 1 ? argv[1] : "frtune.db";
    const char *device = argc > 2 ? argv[2] : NULL;
    frt_context *context = NULL;
    frt_multiplier *m0 = NULL;
    frt_error err;

    frt_status status = frt_context_open(database, device, &context, &err);
    if (status == FRT_OK)
        status = frt_multiplier_load(context, "hex-p3-m0", FRT_F64, 1, 0, ELEMENTS, &m0, &err);
    if (status == FRT_OK)
        status = interpolate(m0, &err);
    if (status != FRT_OK)
        fprintf(stderr, "%s\n", err.message);

    frt_multiplier_free(m0);
    frt_context_close(context);
    return status != FRT_OK;
}

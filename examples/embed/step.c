/* Steps a flow case from C or C++, and watches its least density.

     cc step.c $(pkg-config --cflags --libs frtune) -o step
     ./step ../vortex.lua cpu */
#include <stdio.h>
#include <stdlib.h>

#include <frtune.h>

static frt_status print_least_density(frt_solver *solver, frt_error *err)
{
    const frt_solver_info *info = frt_solver_get_info(solver);
    const frt_solver_block *block = frt_solver_get_block(solver, 0);
    size_t stride = (size_t)info->nvars * block->points, count = block->elements * stride;
    double *state = (double *)malloc(count * sizeof(double));

    /* A NULL array is refused with a message, like any other of the wrong size. */
    frt_status status = frt_solver_read(solver, 0, FRT_SOLVER_STATE, state, count, err);
    if (status == FRT_OK) {
        double least = state[0];
        for (size_t first = 0; first < count; first += stride)
            for (int point = 0; point < block->points; point++)
                least = state[first + point] < least ? state[first + point] : least;
        printf("t = %g: least density %.4f\n", info->t, least);
    }
    free(state);
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("usage: step CASE.lua [DEVICE]\n", stderr);
        return 2;
    }
    frt_context *context = NULL;
    frt_solver *solver = NULL;
    frt_error err;

    frt_status status = frt_context_open("frtune.db", argc > 2 ? argv[2] : NULL, &context, &err);
    if (status == FRT_OK)
        status = frt_solver_create(context, NULL, argv[1], &solver, &err);
    while (status == FRT_OK && !frt_solver_get_info(solver)->finished) {
        status = frt_solver_step(solver, 128, &err);
        if (status == FRT_OK)
            status = print_least_density(solver, &err);
    }
    if (status != FRT_OK)
        fprintf(stderr, "%s\n", err.message);

    frt_solver_free(solver);
    frt_context_close(context);
    return status != FRT_OK;
}

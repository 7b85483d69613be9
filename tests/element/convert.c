/* convert FROM TO: reads a matrix file and writes it again, for test_numpy_files.py. */
#include <stdio.h>

#include "kernels/element/matrix_file.h"

int main(int argc, char **argv)
{
    frt_error err = {"usage: convert FROM TO"};
    frt_matrix matrix = {0};
    frt_status st = argc == 3 ? frt_matrix_read(argv[1], FRT_AS_DATA, &matrix, &err) : FRT_EINPUT;
    if (st == FRT_OK)
        st = frt_matrix_write(argv[2], &matrix, FRT_F64, &err);
    if (st != FRT_OK)
        fprintf(stderr, "%s\n", err.message);
    frt_matrix_free(&matrix);
    return st != FRT_OK;
}

/* Matrix Market and .npy files. An operator that is accepted must be finite. */
#include <math.h>

#include "kernels/element/matrix_file.h"
#include "tests/fuzz/fuzz.h"

enum { ENTRIES_CHECKED = 10000 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);
    frt_error err = {{0}};
    frt_matrix matrix = {0};
    fuzz_check(frt_matrix_parse("fuzz", text, size, FRT_AS_OPERATOR, &matrix, &err), &err);
    for (int i = 0; i < matrix.rows * matrix.cols && i < ENTRIES_CHECKED; i++) {
        if (!isfinite(matrix.values[i]))
            abort();
    }
    frt_matrix_free(&matrix);
    free(text);
    return 0;
}

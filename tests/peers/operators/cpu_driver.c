/* The CPU's ceilings, and the loop that spreads LIBXSMM's blocks over the cores. */
#include <immintrin.h>
#include <stddef.h>

#if defined(__AVX512F__)
typedef __m512d vector;
#define STREAM _mm512_stream_pd
#else
typedef __m256d vector;
#define STREAM _mm256_stream_pd
#endif

void copy(vector *to, const vector *from, size_t bytes)
{
#pragma omp parallel
    {
#pragma omp for schedule(static) nowait
        for (size_t i = 0; i < bytes / sizeof(vector); i++)
            STREAM((double *)(to + i), from[i]);
        _mm_sfence();
    }
}

/* Returns the FLOPs that it did, in f64. */
double multiply_and_add(long steps)
{
    enum { CHAINS = 12 };
    double flops = 0;
#pragma omp parallel reduction(+ : flops)
    {
        volatile double factor = 0.5;
        vector sums[CHAINS], by = factor - (vector){0};
        for (int i = 0; i < CHAINS; i++)
            sums[i] = by * (double)i;
        for (long step = 0; step < steps; step++) {
#pragma GCC unroll 12
            for (int i = 0; i < CHAINS; i++)
                sums[i] = sums[i] * by + by;
        }
        for (int i = 0; i < CHAINS; i++)
            factor += sums[i][0];
        flops += 2.0 * CHAINS * (double)steps * (double)sizeof(vector) / sizeof(double);
    }
    return flops;
}

void run_blocks(void (*execute)(const void *, const void *, void *), const void *handle,
                const char *b, char *c, size_t row_bytes, size_t block_bytes)
{
#pragma omp parallel for schedule(static)
    for (size_t at = 0; at < row_bytes; at += block_bytes)
        execute(handle, b + at, c + at);
}

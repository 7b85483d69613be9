/* OpenBLAS's own threads spin after each call, which would slow the OpenMP kernel that follows.
   So it runs on one thread at a time, and OpenMP's threads share out the columns. */
#include "kernels/device/openblas.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

#include "kernels/base/memory.h"
#include "kernels/device/library.h"

enum { ROW_MAJOR = 101, NO_TRANSPOSE = 111, COLUMN_GRAIN = 16 };

static struct openblas {
    void (*dgemm)(int order, int transpose_a, int transpose_b, int m, int n, int k, double alpha,
                  const void *a, int lda, const void *b, int ldb, double beta, void *c, int ldc);
    void (*sgemm)(int order, int transpose_a, int transpose_b, int m, int n, int k, float alpha,
                  const void *a, int lda, const void *b, int ldb, float beta, void *c, int ldc);
    int (*get_threads)(void);
    void (*set_threads)(int threads);
    const char *(*get_config)(void);
    const char *version;
} blas;

static void load(void)
{
    static const frt_symbol symbols[] = {
        {"cblas_dgemm", offsetof(struct openblas, dgemm)},
        {"cblas_sgemm", offsetof(struct openblas, sgemm)},
        {"openblas_get_num_threads", offsetof(struct openblas, get_threads)},
        {"openblas_set_num_threads", offsetof(struct openblas, set_threads)},
        {"openblas_get_config", offsetof(struct openblas, get_config)},
    };
    void *library = frt_library_open("libopenblas.so.0");
    if (library &&
        frt_library_bind(library, "OpenBLAS", symbols, FRT_COUNT(symbols), &blas, NULL) == FRT_OK)
        blas.version = blas.get_config();
}

/* OpenBLAS knows processors by model number, and takes one newer than itself for a Pentium 4. */
static const char *kind_of_core(void)
{
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw"))
        return "SkylakeX";
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return __builtin_cpu_is("amd") ? "Zen" : "Haswell";
#endif
    return NULL;
}

static bool set_if_unset(const char *name, const char *value)
{
    return value && !getenv(name) && setenv(name, value, 0) == 0;
}

static void load_with_settings(void)
{
    bool set_threads = set_if_unset("OPENBLAS_NUM_THREADS", "1");
    bool set_core = set_if_unset("OPENBLAS_CORETYPE", kind_of_core());
    load();
    if (set_threads)
        unsetenv("OPENBLAS_NUM_THREADS");
    if (set_core)
        unsetenv("OPENBLAS_CORETYPE");
}

bool frt_openblas_load(bool guest)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, guest ? load : load_with_settings);
    return blas.version != NULL;
}

static void multiply_columns(const frt_gemm *gemm, int64_t first, int64_t count)
{
    size_t offset = (size_t)first * frt_real_bytes(gemm->precision);
    const char *b = (const char *)gemm->b + offset;
    char *c = (char *)gemm->c + offset;
    int m = (int)gemm->m;
    int k = (int)gemm->k;
    if (gemm->precision == FRT_F64)
        blas.dgemm(ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, m, (int)count, k, gemm->alpha, gemm->a, k,
                   b, (int)gemm->ldb, gemm->beta, c, (int)gemm->ldc);
    else
        blas.sgemm(ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, m, (int)count, k, (float)gemm->alpha,
                   gemm->a, k, b, (int)gemm->ldb, (float)gemm->beta, c, (int)gemm->ldc);
}

void frt_openblas_gemm(const frt_gemm *gemm, int threads)
{
    static pthread_mutex_t thread_setting = PTHREAD_MUTEX_INITIALIZER;
    int64_t grains = (gemm->n + COLUMN_GRAIN - 1) / COLUMN_GRAIN;
    int64_t share = (grains + threads - 1) / threads * COLUMN_GRAIN;

    pthread_mutex_lock(&thread_setting);
    int own_threads = blas.get_threads();
    int openmp_threads = omp_get_max_threads(); /* which its OpenMP build changes too */
    blas.set_threads(1);
#pragma omp parallel for schedule(static) num_threads(threads)
    for (int64_t first = 0; first < gemm->n; first += share)
        multiply_columns(gemm, first, first + share < gemm->n ? share : gemm->n - first);
    blas.set_threads(own_threads);
    omp_set_num_threads(openmp_threads);
    pthread_mutex_unlock(&thread_setting);
}

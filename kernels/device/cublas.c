#include <pthread.h>
#include <unistd.h>

#include "kernels/device/cuda_toolkit.h"
#include "kernels/device/library.h"

enum { NO_TRANSPOSE = 0 };

static const frt_symbol symbols[] = {
    {"cublasCreate_v2", offsetof(frt_cublas, create)},
    {"cublasDestroy_v2", offsetof(frt_cublas, destroy)},
    {"cublasSetStream_v2", offsetof(frt_cublas, set_stream)},
    {"cublasDgemm_v2", offsetof(frt_cublas, dgemm)},
    {"cublasSgemm_v2", offsetof(frt_cublas, sgemm)},
};

bool frt_cublas_find(frt_cublas *cublas, const frt_nvrtc *nvrtc)
{
    frt_format(cublas->file, sizeof cublas->file, "%s/libcublas.so.%d", nvrtc->folder,
               nvrtc->major);
    if (access(cublas->file, R_OK) == 0)
        return true;
    frt_format(cublas->file, sizeof cublas->file, "libcublas.so.%d", nvrtc->major);
    return frt_toolkit_open(cublas->file) != NULL;
}

static frt_status start(frt_cublas *cublas, frt_error *err)
{
    void *library = frt_toolkit_open(cublas->file);
    if (!library)
        return frt_fail(err, FRT_UNFIT, "cannot load %s", cublas->file);
    FRT_TRY(frt_library_bind(library, "cuBLAS", symbols, FRT_COUNT(symbols), cublas, err));
    int result = cublas->create(&cublas->handle);
    if (result == 0)
        return FRT_OK;
    cublas->handle = NULL;
    return frt_fail(err, FRT_UNFIT, "cuBLAS does not start (status %d)", result);
}

/* Row-major C = A B is column-major C' = B' A', with no data moved. */
static int multiply(const frt_cublas *cublas, const frt_gemm *gemm)
{
    int m = (int)gemm->m;
    int n = (int)gemm->n;
    int k = (int)gemm->k;
    if (gemm->precision == FRT_F64)
        return cublas->dgemm(cublas->handle, NO_TRANSPOSE, NO_TRANSPOSE, n, m, k, &gemm->alpha,
                             gemm->b, (int)gemm->ldb, gemm->a, k, &gemm->beta, gemm->c,
                             (int)gemm->ldc);
    float alpha = (float)gemm->alpha;
    float beta = (float)gemm->beta;
    return cublas->sgemm(cublas->handle, NO_TRANSPOSE, NO_TRANSPOSE, n, m, k, &alpha, gemm->b,
                         (int)gemm->ldb, gemm->a, k, &beta, gemm->c, (int)gemm->ldc);
}

frt_status frt_cublas_gemm(frt_cublas *cublas, const frt_gemm *gemm, void *stream, frt_error *err)
{
    static pthread_mutex_t stream_setting = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&stream_setting);
    frt_status st = cublas->handle ? FRT_OK : start(cublas, err);
    int result = st == FRT_OK ? cublas->set_stream(cublas->handle, stream) : 0;
    if (st == FRT_OK && result == 0)
        result = multiply(cublas, gemm);
    pthread_mutex_unlock(&stream_setting);
    return result == 0 ? st : frt_fail(err, FRT_EDEVICE, "cuBLAS failed with status %d", result);
}

void frt_cublas_close(frt_cublas *cublas)
{
    if (cublas->handle)
        cublas->destroy(cublas->handle);
    cublas->handle = NULL;
}

/* cublas.h: cuBLAS as of version 12.0, through its 64-bit entry points. Handles are pointers, enums are ints, and
 * scalars are in host memory. */
#pragma once

#include "core/blas.h"
#include "cuda/device.h"

#define BZ_CUBLAS_SYRK                                                                                        \
    (void *handle, int triangle, int op, int64_t n, int64_t k, const void *alpha, const void *a, int64_t lda, \
     const void *beta, void *c, int64_t ldc)
#define BZ_CUBLAS_TRSM                                                                                    \
    (void *handle, int side, int triangle, int op, int diagonal, int64_t m, int64_t n, const void *alpha, \
     const void *a, int64_t lda, void *b, int64_t ldb)
#define BZ_CUBLAS_TRSM_BATCHED                                                                            \
    (void *handle, int side, int triangle, int op, int diagonal, int64_t m, int64_t n, const void *alpha, \
     const void *const *a, int64_t lda, void *const *b, int64_t ldb, int64_t count)

#define BZ_CUBLAS_ROUTINES(X)                                                                                 \
    X(cublasCreate_v2, (void **handle))                                                                       \
    X(cublasDestroy_v2, (void *handle))                                                                       \
    X(cublasSetStream_v2, (void *handle, void *stream))                                                       \
    X(cublasSetMathMode, (void *handle, int mode))                                                            \
    X(cublasGemmEx_64, (void *handle, int op_a, int op_b, int64_t m, int64_t n, int64_t k, const void *alpha, \
                        const void *a, int a_type, int64_t lda, const void *b, int b_type, int64_t ldb,       \
                        const void *beta, void *c, int c_type, int64_t ldc, int precision, int algorithm))    \
    X(cublasGemmStridedBatchedEx_64,                                                                          \
      (void *handle, int op_a, int op_b, int64_t m, int64_t n, int64_t k, const void *alpha, const void *a,   \
       int a_type, int64_t lda, long long a_step, const void *b, int b_type, int64_t ldb, long long b_step,   \
       const void *beta, void *c, int c_type, int64_t ldc, long long c_step, int64_t count, int precision,    \
       int algorithm))                                                                                        \
    X(cublasSsyrk_v2_64, BZ_CUBLAS_SYRK)                                                                      \
    X(cublasDsyrk_v2_64, BZ_CUBLAS_SYRK)                                                                      \
    X(cublasCsyrk_v2_64, BZ_CUBLAS_SYRK)                                                                      \
    X(cublasZsyrk_v2_64, BZ_CUBLAS_SYRK)                                                                      \
    X(cublasCherk_v2_64, BZ_CUBLAS_SYRK)                                                                      \
    X(cublasZherk_v2_64, BZ_CUBLAS_SYRK)                                                                      \
    X(cublasStrsm_v2_64, BZ_CUBLAS_TRSM)                                                                      \
    X(cublasDtrsm_v2_64, BZ_CUBLAS_TRSM)                                                                      \
    X(cublasCtrsm_v2_64, BZ_CUBLAS_TRSM)                                                                      \
    X(cublasZtrsm_v2_64, BZ_CUBLAS_TRSM)                                                                      \
    X(cublasStrsmBatched_64, BZ_CUBLAS_TRSM_BATCHED)                                                          \
    X(cublasDtrsmBatched_64, BZ_CUBLAS_TRSM_BATCHED)                                                          \
    X(cublasCtrsmBatched_64, BZ_CUBLAS_TRSM_BATCHED)                                                          \
    X(cublasZtrsmBatched_64, BZ_CUBLAS_TRSM_BATCHED)

extern struct bz_cublas {
    BZ_CUBLAS_ROUTINES(BZ_ROUTINE_POINTER)
} bz_cublas;

/* The GPU's handle, made on first use and set to the GPU's stream. The library is loaded once this succeeds. */
void *bz_cublas_handle(bz_device *device);
/* 0, or -1 with an exception that names the routine and the status. */
int bz_cublas_check(int status, const char *routine);

int bz_cublas_gemm(bz_device *device, const bz_gemm *call);
int bz_cublas_syrk(bz_device *device, const bz_gemm *call);
int bz_cublas_trsm(bz_device *device, const bz_trsm *call);

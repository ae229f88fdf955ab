/* cublas.h: cuBLAS as of version 12.0, through its 64-bit entry points where it has them. */
#pragma once

#include "cuda/tables/rows.h"

#define BZ_CUBLAS_HANDLES(ONE)                                                                                       \
    ONE(cublasCreate_v2, "Make a handle on the current GPU.", NEW(BLAS, handle))                                     \
    ONE(cublasDestroy_v2, "Close a handle.", HANDLE(BLAS, handle))                                                   \
    ONE(cublasGetVersion_v2, "The library's version.", HANDLE(BLAS, handle), COUNT(int, version))                    \
    ONE(cublasSetStream_v2, "Send the handle's work to a stream.", HANDLE(BLAS, handle), STREAM(id))                 \
    ONE(cublasGetStream_v2, "The stream that the handle's work goes to.", HANDLE(BLAS, handle), ITS_STREAM(id))      \
    ONE(cublasSetPointerMode_v2, "Say where C callers keep their scalars.", HANDLE(BLAS, handle), FLAG(PLACE, mode)) \
    ONE(cublasGetPointerMode_v2, "0 if scalars are on the host, 1 if on the device.", HANDLE(BLAS, handle),          \
        COUNT(int, mode))                                                                                            \
    ONE(cublasXtCreate, "Make a handle for products of matrices in any memory.", NEW(XT, handle))                    \
    ONE(cublasXtDestroy, "Close a handle.", HANDLE(XT, handle))                                                      \
    ONE(cublasXtDeviceSelect, "Choose the handle's GPUs, once, before any product.", HANDLE(XT, handle),             \
        SIZE32(nbDevices), HOST_IN(INT32, deviceId, run(nbDevices)))                                                 \
    ONE(cublasXtSetBlockDim, "Set the side of the tiles.", HANDLE(XT, handle), SIZE32(blockDim))                     \
    ONE(cublasXtGetBlockDim, "The side of the tiles.", HANDLE(XT, handle), COUNT(int, blockDim))

#define BZ_CUBLAS_LEVEL_1(FOUR)                                                                                        \
    FOUR(amax, "cublasI{s,d,c,z}amax_v2_64", "The first index, from 0, of the largest abs(re) + abs(im).",             \
         HANDLE(BLAS, handle), SIZE(n), IN(T, x, vector(n, incx)), SIGNED(incx), POSITION(index))                      \
    FOUR(amin, "cublasI{s,d,c,z}amin_v2_64", "The first index, from 0, of the smallest abs(re) + abs(im).",            \
         HANDLE(BLAS, handle), SIZE(n), IN(T, x, vector(n, incx)), SIGNED(incx), POSITION(index))                      \
    FOUR(asum, "cublas{S,D,Sc,Dz}asum_v2_64", "The sum of abs(re) + abs(im).", HANDLE(BLAS, handle), SIZE(n),          \
         IN(T, x, vector(n, incx)), SIGNED(incx), RESULT(R, sum))                                                      \
    FOUR(nrm2, "cublas{S,D,Sc,Dz}nrm2_v2_64", "The Euclidean norm.", HANDLE(BLAS, handle), SIZE(n),                    \
         IN(T, x, vector(n, incx)), SIGNED(incx), RESULT(R, norm))                                                     \
    FOUR(dot, "cublas{Sdot,Ddot,Cdotu,Zdotu}_v2_64", "sum(x * y).", HANDLE(BLAS, handle), SIZE(n),                     \
         IN(T, x, vector(n, incx)), SIGNED(incx), IN(T, y, vector(n, incy)), SIGNED(incy), RESULT(T, sum))             \
    FOUR(dotc, "cublas{,,C,Z}dotc_v2_64", "sum(conj(x) * y).", HANDLE(BLAS, handle), SIZE(n),                          \
         IN(T, x, vector(n, incx)), SIGNED(incx), IN(T, y, vector(n, incy)), SIGNED(incy), RESULT(T, sum))             \
    FOUR(axpy, "cublas{S,D,C,Z}axpy_v2_64", "y += alpha x.", HANDLE(BLAS, handle), SIZE(n), SCALAR(T, alpha),          \
         IN(T, x, vector(n, incx)), SIGNED(incx), OUT(T, y, vector(n, incy)), SIGNED(incy))                            \
    FOUR(copy, "cublas{S,D,C,Z}copy_v2_64", "y = x.", HANDLE(BLAS, handle), SIZE(n), IN(T, x, vector(n, incx)),        \
         SIGNED(incx), OUT(T, y, vector(n, incy)), SIGNED(incy))                                                       \
    FOUR(swap, "cublas{S,D,C,Z}swap_v2_64", "x, y = y, x.", HANDLE(BLAS, handle), SIZE(n), OUT(T, x, vector(n, incx)), \
         SIGNED(incx), OUT(T, y, vector(n, incy)), SIGNED(incy))                                                       \
    FOUR(scal, "cublas{S,D,C,Z}scal_v2_64", "x *= alpha.", HANDLE(BLAS, handle), SIZE(n), SCALAR(T, alpha),            \
         OUT(T, x, vector(n, incx)), SIGNED(incx))                                                                     \
    FOUR(real_scal, "cublas{,,Cs,Zd}scal_v2_64", "x *= alpha.", HANDLE(BLAS, handle), SIZE(n), SCALAR(R, alpha),       \
         OUT(T, x, vector(n, incx)), SIGNED(incx))                                                                     \
    FOUR(rot, "cublas{S,D,C,Z}rot_v2_64", "x, y = c x + s y, c y - conj(s) x.", HANDLE(BLAS, handle), SIZE(n),         \
         OUT(T, x, vector(n, incx)), SIGNED(incx), OUT(T, y, vector(n, incy)), SIGNED(incy), SCALAR(R, c),             \
         SCALAR(T, s))                                                                                                 \
    FOUR(real_rot, "cublas{,,Cs,Zd}rot_v2_64", "x, y = c x + s y, c y - s x.", HANDLE(BLAS, handle), SIZE(n),          \
         OUT(T, x, vector(n, incx)), SIGNED(incx), OUT(T, y, vector(n, incy)), SIGNED(incy), SCALAR(R, c),             \
         SCALAR(R, s))                                                                                                 \
    FOUR(rotg, "cublas{S,D,C,Z}rotg_v2", "The Givens rotation (c, s) that turns (a, b) into (new a, 0).",              \
         HANDLE(BLAS, handle), UPDATED(T, a), SPENT(T, b), RESULT(R, c), RESULT(T, s))                                 \
    FOUR(rotm, "cublas{S,D,,}rotm_v2_64", "Apply the modified Givens rotation [flag, h11, h21, h12, h22].",            \
         HANDLE(BLAS, handle), SIZE(n), OUT(T, x, vector(n, incx)), SIGNED(incx), OUT(T, y, vector(n, incy)),          \
         SIGNED(incy), HOST_IN(T, sparam, run(5)))                                                                     \
    FOUR(rotmg, "cublas{S,D,,}rotmg_v2", "The modified Givens rotation that zeroes y1.", HANDLE(BLAS, handle),         \
         SPENT(T, d1), SPENT(T, d2), SPENT(T, x1), SCALAR(T, y1), ROTATION(T, sparam))

/* Rows that differ only in how a square matrix is stored. `...` are the parameters for that. */
#define BZ_SYMMETRIC_PRODUCT(FOUR, member, symbols, what, ...)                                                       \
    FOUR(member, symbols, "y = alpha A x + beta y, for a " what " A.", HANDLE(BLAS, handle), FLAG(FILL, uplo),       \
         SIZE(n), __VA_ARGS__, IN(T, x, vector(n, incx)), SIGNED(incx), SCALAR(T, beta), OUT(T, y, vector(n, incy)), \
         SIGNED(incy))

#define BZ_TRIANGULAR_PAIR(FOUR, stem, what, ...)                                                                      \
    FOUR(stem##mv, "cublas{S,D,C,Z}" #stem "mv_v2_64", "x = op(A) x, for a " what " A.", HANDLE(BLAS, handle),         \
         FLAG(FILL, uplo), FLAG(OP, trans), FLAG(DIAG, diag), SIZE(n), __VA_ARGS__, OUT(T, x, vector(n, incx)),        \
         SIGNED(incx))                                                                                                 \
    FOUR(stem##sv, "cublas{S,D,C,Z}" #stem "sv_v2_64", "x = solve(op(A), x), for a " what " A.", HANDLE(BLAS, handle), \
         FLAG(FILL, uplo), FLAG(OP, trans), FLAG(DIAG, diag), SIZE(n), __VA_ARGS__, OUT(T, x, vector(n, incx)),        \
         SIGNED(incx))

#define BZ_CUBLAS_LEVEL_2(FOUR)                                                                                        \
    FOUR(gemv, "cublas{S,D,C,Z}gemv_v2_64", "y = alpha op(A) x + beta y.", HANDLE(BLAS, handle), FLAG(OP, trans),      \
         SIZE(m), SIZE(n), SCALAR(T, alpha), IN(T, A, matrix(m, n, lda)), SIZE(lda),                                   \
         IN(T, x, vector(trans ? m : n, incx)), SIGNED(incx), SCALAR(T, beta), OUT(T, y, vector(trans ? n : m, incy)), \
         SIGNED(incy))                                                                                                 \
    FOUR(gbmv, "cublas{S,D,C,Z}gbmv_v2_64", "y = alpha op(A) x + beta y, for a banded A.", HANDLE(BLAS, handle),       \
         FLAG(OP, trans), SIZE(m), SIZE(n), SIZE(kl), SIZE(ku), SCALAR(T, alpha),                                      \
         IN(T, A, matrix(kl + ku + 1, n, lda)), SIZE(lda), IN(T, x, vector(trans ? m : n, incx)), SIGNED(incx),        \
         SCALAR(T, beta), OUT(T, y, vector(trans ? n : m, incy)), SIGNED(incy))                                        \
    BZ_SYMMETRIC_PRODUCT(FOUR, symv, "cublas{S,D,C,Z}symv_v2_64", "symmetric", SCALAR(T, alpha),                       \
                         IN(T, A, square(n, lda)), SIZE(lda))                                                          \
    BZ_SYMMETRIC_PRODUCT(FOUR, hemv, "cublas{,,C,Z}hemv_v2_64", "Hermitian", SCALAR(T, alpha),                         \
                         IN(T, A, square(n, lda)), SIZE(lda))                                                          \
    BZ_SYMMETRIC_PRODUCT(FOUR, hbmv, "cublas{Ss,Ds,Ch,Zh}bmv_v2_64", "banded Hermitian", SIZE(k), SCALAR(T, alpha),    \
                         IN(T, A, matrix(k + 1, n, lda)), SIZE(lda))                                                   \
    BZ_SYMMETRIC_PRODUCT(FOUR, hpmv, "cublas{Ss,Ds,Ch,Zh}pmv_v2_64", "packed Hermitian", SCALAR(T, alpha),             \
                         IN(T, AP, packed(n)))                                                                         \
    BZ_TRIANGULAR_PAIR(FOUR, tr, "triangular", IN(T, A, square(n, lda)), SIZE(lda))                                    \
    BZ_TRIANGULAR_PAIR(FOUR, tb, "banded triangular", SIZE(k), IN(T, A, matrix(k + 1, n, lda)), SIZE(lda))             \
    BZ_TRIANGULAR_PAIR(FOUR, tp, "packed triangular", IN(T, AP, packed(n)))                                            \
    FOUR(ger, "cublas{Sger,Dger,Cgeru,Zgeru}_v2_64", "A += alpha x y^T.", HANDLE(BLAS, handle), SIZE(m), SIZE(n),      \
         SCALAR(T, alpha), IN(T, x, vector(m, incx)), SIGNED(incx), IN(T, y, vector(n, incy)), SIGNED(incy),           \
         OUT(T, A, matrix(m, n, lda)), SIZE(lda))                                                                      \
    FOUR(gerc, "cublas{,,C,Z}gerc_v2_64", "A += alpha x y^H.", HANDLE(BLAS, handle), SIZE(m), SIZE(n),                 \
         SCALAR(T, alpha), IN(T, x, vector(m, incx)), SIGNED(incx), IN(T, y, vector(n, incy)), SIGNED(incy),           \
         OUT(T, A, matrix(m, n, lda)), SIZE(lda))                                                                      \
    FOUR(syr, "cublas{S,D,C,Z}syr_v2_64", "A += alpha x x^T, in one triangle.", HANDLE(BLAS, handle),                  \
         FLAG(FILL, uplo), SIZE(n), SCALAR(T, alpha), IN(T, x, vector(n, incx)), SIGNED(incx),                         \
         OUT(T, A, square(n, lda)), SIZE(lda))                                                                         \
    FOUR(her, "cublas{,,C,Z}her_v2_64", "A += alpha x x^H, in one triangle.", HANDLE(BLAS, handle), FLAG(FILL, uplo),  \
         SIZE(n), SCALAR(R, alpha), IN(T, x, vector(n, incx)), SIGNED(incx), OUT(T, A, square(n, lda)), SIZE(lda))     \
    FOUR(hpr, "cublas{Ss,Ds,Ch,Zh}pr_v2_64", "A += alpha x x^H, for a packed A.", HANDLE(BLAS, handle),                \
         FLAG(FILL, uplo), SIZE(n), SCALAR(R, alpha), IN(T, x, vector(n, incx)), SIGNED(incx), OUT(T, AP, packed(n)))  \
    FOUR(syr2, "cublas{S,D,C,Z}syr2_v2_64", "A += alpha (x y^T + y x^T), in one triangle.", HANDLE(BLAS, handle),      \
         FLAG(FILL, uplo), SIZE(n), SCALAR(T, alpha), IN(T, x, vector(n, incx)), SIGNED(incx),                         \
         IN(T, y, vector(n, incy)), SIGNED(incy), OUT(T, A, square(n, lda)), SIZE(lda))                                \
    FOUR(her2, "cublas{,,C,Z}her2_v2_64", "A += alpha x y^H + conj(alpha) y x^H, in one triangle.",                    \
         HANDLE(BLAS, handle), FLAG(FILL, uplo), SIZE(n), SCALAR(T, alpha), IN(T, x, vector(n, incx)), SIGNED(incx),   \
         IN(T, y, vector(n, incy)), SIGNED(incy), OUT(T, A, square(n, lda)), SIZE(lda))                                \
    FOUR(hpr2, "cublas{Ss,Ds,Ch,Zh}pr2_v2_64", "A += alpha x y^H + conj(alpha) y x^H, for a packed A.",                \
         HANDLE(BLAS, handle), FLAG(FILL, uplo), SIZE(n), SCALAR(T, alpha), IN(T, x, vector(n, incx)), SIGNED(incx),   \
         IN(T, y, vector(n, incy)), SIGNED(incy), OUT(T, AP, packed(n)))

#define BZ_GEMM_START FLAG(OP, transa), FLAG(OP, transb), SIZE(m), SIZE(n), SIZE(k), SCALAR(T, alpha)

#define BZ_TRSM_START \
    FLAG(SIDE, side), FLAG(FILL, uplo), FLAG(OP, trans), FLAG(DIAG, diag), SIZE(m), SIZE(n), SCALAR(T, alpha)

#define BZ_CUBLAS_LEVEL_3(FOUR)                                                                                       \
    FOUR(gemm, "cublas{S,D,C,Z}gemm_v2_64", "C = alpha op(A) op(B) + beta C.", HANDLE(BLAS, handle), BZ_GEMM_START,   \
         IN(T, A, operand(transa, m, k, lda)), SIZE(lda), IN(T, B, operand(transb, k, n, ldb)), SIZE(ldb),            \
         SCALAR(T, beta), OUT(T, C, matrix(m, n, ldc)), SIZE(ldc))                                                    \
    FOUR(symm, "cublas{S,D,C,Z}symm_v2_64", "C = alpha A B + beta C, or B A on the right, for a symmetric A.",        \
         HANDLE(BLAS, handle), FLAG(SIDE, side), FLAG(FILL, uplo), SIZE(m), SIZE(n), SCALAR(T, alpha),                \
         IN(T, A, square(side ? n : m, lda)), SIZE(lda), IN(T, B, matrix(m, n, ldb)), SIZE(ldb), SCALAR(T, beta),     \
         OUT(T, C, matrix(m, n, ldc)), SIZE(ldc))                                                                     \
    FOUR(hemm, "cublas{,,C,Z}hemm_v2_64", "C = alpha A B + beta C, or B A on the right, for a Hermitian A.",          \
         HANDLE(BLAS, handle), FLAG(SIDE, side), FLAG(FILL, uplo), SIZE(m), SIZE(n), SCALAR(T, alpha),                \
         IN(T, A, square(side ? n : m, lda)), SIZE(lda), IN(T, B, matrix(m, n, ldb)), SIZE(ldb), SCALAR(T, beta),     \
         OUT(T, C, matrix(m, n, ldc)), SIZE(ldc))                                                                     \
    FOUR(syrk, "cublas{S,D,C,Z}syrk_v2_64", "C = alpha op(A) op(A)^T + beta C, in one triangle.",                     \
         HANDLE(BLAS, handle), FLAG(FILL, uplo), FLAG(OP, trans), SIZE(n), SIZE(k), SCALAR(T, alpha),                 \
         IN(T, A, operand(trans, n, k, lda)), SIZE(lda), SCALAR(T, beta), OUT(T, C, square(n, ldc)), SIZE(ldc))       \
    FOUR(herk, "cublas{,,C,Z}herk_v2_64", "C = alpha op(A) op(A)^H + beta C, in one triangle.", HANDLE(BLAS, handle), \
         FLAG(FILL, uplo), FLAG(OP, trans), SIZE(n), SIZE(k), SCALAR(R, alpha), IN(T, A, operand(trans, n, k, lda)),  \
         SIZE(lda), SCALAR(R, beta), OUT(T, C, square(n, ldc)), SIZE(ldc))                                            \
    FOUR(syr2k, "cublas{S,D,C,Z}syr2k_v2_64", "C = P + P^T + beta C in one triangle; P = alpha op(A) op(B)^T.",       \
         HANDLE(BLAS, handle), FLAG(FILL, uplo), FLAG(OP, trans), SIZE(n), SIZE(k), SCALAR(T, alpha),                 \
         IN(T, A, operand(trans, n, k, lda)), SIZE(lda), IN(T, B, operand(trans, n, k, ldb)), SIZE(ldb),              \
         SCALAR(T, beta), OUT(T, C, square(n, ldc)), SIZE(ldc))                                                       \
    FOUR(her2k, "cublas{,,C,Z}her2k_v2_64", "C = P + P^H + beta C in one triangle; P = alpha op(A) op(B)^H.",         \
         HANDLE(BLAS, handle), FLAG(FILL, uplo), FLAG(OP, trans), SIZE(n), SIZE(k), SCALAR(T, alpha),                 \
         IN(T, A, operand(trans, n, k, lda)), SIZE(lda), IN(T, B, operand(trans, n, k, ldb)), SIZE(ldb),              \
         SCALAR(R, beta), OUT(T, C, square(n, ldc)), SIZE(ldc))                                                       \
    FOUR(trmm, "cublas{S,D,C,Z}trmm_v2_64", "C = alpha op(A) B, or B op(A) on the right, for a triangular A.",        \
         HANDLE(BLAS, handle), BZ_TRSM_START, IN(T, A, square(side ? n : m, lda)), SIZE(lda),                         \
         IN(T, B, matrix(m, n, ldb)), SIZE(ldb), OUT(T, C, matrix(m, n, ldc)), SIZE(ldc))                             \
    FOUR(trsm, "cublas{S,D,C,Z}trsm_v2_64", "B = X, where op(A) X, or X op(A), is alpha B and A is triangular.",      \
         HANDLE(BLAS, handle), BZ_TRSM_START, IN(T, A, square(side ? n : m, lda)), SIZE(lda),                         \
         OUT(T, B, matrix(m, n, ldb)), SIZE(ldb))                                                                     \
    FOUR(geam, "cublas{S,D,C,Z}geam_64", "C = alpha op(A) + beta op(B).", HANDLE(BLAS, handle), FLAG(OP, transa),     \
         FLAG(OP, transb), SIZE(m), SIZE(n), SCALAR(T, alpha),                                                        \
         IN(T, A, unless_zero(alpha, operand(transa, m, n, lda))), SIZE(lda), SCALAR(T, beta),                        \
         IN(T, B, unless_zero(beta, operand(transb, m, n, ldb))), SIZE(ldb), OUT(T, C, matrix(m, n, ldc)), SIZE(ldc)) \
    FOUR(dgmm, "cublas{S,D,C,Z}dgmm_64", "C = diag(x) A, or A diag(x) on the right.", HANDLE(BLAS, handle),           \
         FLAG(SIDE, side), SIZE(m), SIZE(n), IN(T, A, matrix(m, n, lda)), SIZE(lda),                                  \
         IN(T, x, vector(side ? n : m, incx)), SIGNED(incx), OUT(T, C, matrix(m, n, ldc)), SIZE(ldc))                 \
    FOUR(xt_gemm, "cublasXt{S,D,C,Z}gemm", "gemm in tiles, for matrices in any memory. Waits for the result.",        \
         HANDLE(XT, handle), BZ_GEMM_START, ANY_IN(T, A, operand(transa, m, k, lda)), SIZE(lda),                      \
         ANY_IN(T, B, operand(transb, k, n, ldb)), SIZE(ldb), SCALAR(T, beta), ANY_OUT(T, C, matrix(m, n, ldc)),      \
         SIZE(ldc))                                                                                                   \
    FOUR(xt_trsm, "cublasXt{S,D,C,Z}trsm", "trsm in tiles, for matrices in any memory. Waits for the result.",        \
         HANDLE(XT, handle), BZ_TRSM_START, ANY_IN(T, A, square(side ? n : m, lda)), SIZE(lda),                       \
         ANY_OUT(T, B, matrix(m, n, ldb)), SIZE(ldb))

#define BZ_CUBLAS_BATCHES(FOUR)                                                                                       \
    FOUR(gemm_strided, "cublas{S,D,C,Z}gemmStridedBatched_64", "gemm for matrices that lie a stride apart.",          \
         HANDLE(BLAS, handle), BZ_GEMM_START, IN(T, A, batch(operand(transa, m, k, lda), batchCount, strideA)),       \
         SIZE(lda), SIZE(strideA), IN(T, B, batch(operand(transb, k, n, ldb), batchCount, strideB)), SIZE(ldb),       \
         SIZE(strideB), SCALAR(T, beta), OUT(T, C, batch(matrix(m, n, ldc), batchCount, strideC)), SIZE(ldc),         \
         SIZE(strideC), SIZE(batchCount))                                                                             \
    FOUR(gemm_batched, "cublas{S,D,C,Z}gemmBatched_64", "gemm for the matrices at each address.",                     \
         HANDLE(BLAS, handle), BZ_GEMM_START, IN(POINTER, A, run(batchCount)), SIZE(lda),                             \
         IN(POINTER, B, run(batchCount)), SIZE(ldb), SCALAR(T, beta), IN(POINTER, C, run(batchCount)), SIZE(ldc),     \
         SIZE(batchCount))                                                                                            \
    FOUR(trsm_batched, "cublas{S,D,C,Z}trsmBatched_64", "trsm for the matrices at each address.",                     \
         HANDLE(BLAS, handle), BZ_TRSM_START, IN(POINTER, A, run(batchCount)), SIZE(lda),                             \
         IN(POINTER, B, run(batchCount)), SIZE(ldb), SIZE(batchCount))                                                \
    FOUR(getrf_batched, "cublas{S,D,C,Z}getrfBatched", "LU factors in place. Without P, no rows are swapped.",        \
         HANDLE(BLAS, handle), SIZE32(n), IN(POINTER, A, run(batchSize)), SIZE32(lda),                                \
         MAYBE_OUT(INT32, P, runs(n, batchSize)), OUT(INT32, info, run(batchSize)), SIZE32(batchSize))                \
    FOUR(getri_batched, "cublas{S,D,C,Z}getriBatched", "C = inv(A), from the results of getrfBatched.",               \
         HANDLE(BLAS, handle), SIZE32(n), IN(POINTER, A, run(batchSize)), SIZE32(lda),                                \
         MAYBE_IN(INT32, P, runs(n, batchSize)), IN(POINTER, C, run(batchSize)), SIZE32(ldc),                         \
         OUT(INT32, info, run(batchSize)), SIZE32(batchSize))                                                         \
    FOUR(getrs_batched, "cublas{S,D,C,Z}getrsBatched", "B = solve(op(A), B), from the results of getrfBatched.",      \
         HANDLE(BLAS, handle), FLAG(OP, trans), SIZE32(n), SIZE32(nrhs), IN(POINTER, Aarray, run(batchSize)),         \
         SIZE32(lda), MAYBE_IN(INT32, devIpiv, runs(n, batchSize)), IN(POINTER, Barray, run(batchSize)), SIZE32(ldb), \
         HOST_OUT(INT32, info, run(1)), SIZE32(batchSize))                                                            \
    FOUR(gels_batched, "cublas{S,D,C,Z}gelsBatched", "C[:n] = lstsq(A, C), for m >= n. A is destroyed.",              \
         HANDLE(BLAS, handle), FLAG(OP, trans), SIZE32(m), SIZE32(n), SIZE32(nrhs),                                   \
         IN(POINTER, Aarray, run(batchSize)), SIZE32(lda), IN(POINTER, Carray, run(batchSize)), SIZE32(ldc),          \
         HOST_OUT(INT32, info, run(1)), MAYBE_OUT(INT32, devInfoArray, run(batchSize)), SIZE32(batchSize))

#define BZ_CUBLAS_TABLE(X, ONE, FOUR)                                                                         \
    BZ_CUBLAS_HANDLES(ONE)                                                                                    \
    BZ_CUBLAS_LEVEL_1(FOUR)                                                                                   \
    BZ_CUBLAS_LEVEL_2(FOUR)                                                                                   \
    BZ_CUBLAS_LEVEL_3(FOUR)                                                                                   \
    BZ_CUBLAS_BATCHES(FOUR)                                                                                   \
    X(cublasSetMathMode, (void *handle, int mode))                                                            \
    X(cublasGemmEx_64, (void *handle, int op_a, int op_b, int64_t m, int64_t n, int64_t k, const void *alpha, \
                        const void *a, int a_type, int64_t lda, const void *b, int b_type, int64_t ldb,       \
                        const void *beta, void *c, int c_type, int64_t ldc, int precision, int algorithm))    \
    X(cublasGemmStridedBatchedEx_64,                                                                          \
      (void *handle, int op_a, int op_b, int64_t m, int64_t n, int64_t k, const void *alpha, const void *a,   \
       int a_type, int64_t lda, long long a_step, const void *b, int b_type, int64_t ldb, long long b_step,   \
       const void *beta, void *c, int c_type, int64_t ldc, long long c_step, int64_t count, int precision,    \
       int algorithm))

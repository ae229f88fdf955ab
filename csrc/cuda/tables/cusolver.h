/* cusolver.h: cuSOLVER's dense routines. */
#pragma once

#include "cuda/tables/rows.h"

#define BZ_CUSOLVER_HANDLES(ONE)                                                                                       \
    ONE(cusolverDnCreate, "Make a handle on the current GPU.", NEW(SOLVER, handle))                                    \
    ONE(cusolverDnDestroy, "Close a handle.", HANDLE(SOLVER, handle))                                                  \
    ONE(cusolverDnSetStream, "Send the handle's work to a stream.", HANDLE(SOLVER, handle), STREAM(stream))            \
    ONE(cusolverDnGetStream, "The stream that the handle's work goes to.", HANDLE(SOLVER, handle), ITS_STREAM(stream)) \
    ONE(cusolverDnCreateSyevjInfo, "Make settings for the Jacobi eigensolvers.", NEW(JACOBI, info))                    \
    ONE(cusolverDnDestroySyevjInfo, "Close the settings.", HANDLE(JACOBI, info))                                       \
    ONE(cusolverDnXsyevjSetTolerance, "Set the relative residual to stop at.", HANDLE(JACOBI, info),                   \
        DOUBLE(tolerance))                                                                                             \
    ONE(cusolverDnXsyevjSetMaxSweeps, "Set the most sweeps to make.", HANDLE(JACOBI, info), SIZE32(max_sweeps))        \
    ONE(cusolverDnXsyevjSetSortEig, "Say whether the batched solvers sort their results.", HANDLE(JACOBI, info),       \
        SIGNED32(sort_eig))                                                                                            \
    ONE(cusolverDnXsyevjGetResidual, "The residual of the last unbatched solve.", HANDLE(SOLVER, handle),              \
        HANDLE(JACOBI, info), RESULT(FLOAT64, residual))                                                               \
    ONE(cusolverDnXsyevjGetSweeps, "The sweeps of the last unbatched solve.", HANDLE(SOLVER, handle),                  \
        HANDLE(JACOBI, info), COUNT(int, sweeps))

/* A query comes before the routine whose WORK it sizes, and names its parameters alike. */
#define BZ_QUERY(FOUR, member, symbols, ...)                                                        \
    FOUR(member##_work, symbols "_bufferSize", "The elements of workspace that the routine needs.", \
         HANDLE(SOLVER, handle), __VA_ARGS__)

#define BZ_EIGEN_START FLAG(VECTORS, jobz), FLAG(FILL, uplo), SIZE32(n)

#define BZ_CUSOLVER_TYPED(FOUR)                                                                                        \
    BZ_QUERY(FOUR, getrf, "cusolverDn{S,D,C,Z}getrf", SIZE32(m), SIZE32(n), MAYBE_IN(T, a, matrix(m, n, lda)),         \
             SIZE32(lda), COUNT(int, lwork))                                                                           \
    FOUR(getrf, "cusolverDn{S,D,C,Z}getrf", "LU factors in place. Without devIpiv, no rows are swapped.",              \
         HANDLE(SOLVER, handle), SIZE32(m), SIZE32(n), OUT(T, a, matrix(m, n, lda)), SIZE32(lda),                      \
         WORK(T, workspace, unstated()), MAYBE_OUT(INT32, devIpiv, run(min(m, n))), OUT(INT32, devInfo, run(1)))       \
    FOUR(getrs, "cusolverDn{S,D,C,Z}getrs", "B = solve(op(a), B), from the results of getrf.", HANDLE(SOLVER, handle), \
         FLAG(OP, trans), SIZE32(n), SIZE32(nrhs), IN(T, a, square(n, lda)), SIZE32(lda),                              \
         MAYBE_IN(INT32, devIpiv, run(n)), OUT(T, B, matrix(n, nrhs, ldb)), SIZE32(ldb), OUT(INT32, devInfo, run(1)))  \
    BZ_QUERY(FOUR, potrf, "cusolverDn{S,D,C,Z}potrf", FLAG(FILL, uplo), SIZE32(n), MAYBE_IN(T, a, square(n, lda)),     \
             SIZE32(lda), COUNT(int, lwork))                                                                           \
    FOUR(potrf, "cusolverDn{S,D,C,Z}potrf", "The Cholesky factor, in one triangle of a.", HANDLE(SOLVER, handle),      \
         FLAG(FILL, uplo), SIZE32(n), OUT(T, a, square(n, lda)), SIZE32(lda), WORK(T, workspace, run(lwork)),          \
         SIZE32(lwork), OUT(INT32, devInfo, run(1)))                                                                   \
    FOUR(potrs, "cusolverDn{S,D,C,Z}potrs", "B = solve(a, B), from the result of potrf.", HANDLE(SOLVER, handle),      \
         FLAG(FILL, uplo), SIZE32(n), SIZE32(nrhs), IN(T, a, square(n, lda)), SIZE32(lda),                             \
         OUT(T, B, matrix(n, nrhs, ldb)), SIZE32(ldb), OUT(INT32, devInfo, run(1)))                                    \
    BZ_QUERY(FOUR, geqrf, "cusolverDn{S,D,C,Z}geqrf", SIZE32(m), SIZE32(n), MAYBE_IN(T, a, matrix(m, n, lda)),         \
             SIZE32(lda), COUNT(int, lwork))                                                                           \
    FOUR(geqrf, "cusolverDn{S,D,C,Z}geqrf", "R and the Householder reflectors of Q, in place.",                        \
         HANDLE(SOLVER, handle), SIZE32(m), SIZE32(n), OUT(T, a, matrix(m, n, lda)), SIZE32(lda),                      \
         OUT(T, tau, run(min(m, n))), WORK(T, workspace, run(lwork)), SIZE32(lwork), OUT(INT32, devInfo, run(1)))      \
    BZ_QUERY(FOUR, orgqr, "cusolverDn{Sor,Dor,Cun,Zun}gqr", SIZE32(m), SIZE32(n), SIZE32(k),                           \
             MAYBE_IN(T, a, matrix(m, n, lda)), SIZE32(lda), MAYBE_IN(T, tau, run(k)), COUNT(int, lwork))              \
    FOUR(orgqr, "cusolverDn{Sor,Dor,Cun,Zun}gqr", "Q in place, from k reflectors of geqrf.", HANDLE(SOLVER, handle),   \
         SIZE32(m), SIZE32(n), SIZE32(k), OUT(T, a, matrix(m, n, lda)), SIZE32(lda), IN(T, tau, run(k)),               \
         WORK(T, work, run(lwork)), SIZE32(lwork), OUT(INT32, devInfo, run(1)))                                        \
    BZ_QUERY(FOUR, gesvd, "cusolverDn{S,D,C,Z}gesvd", SIZE32(m), SIZE32(n), COUNT(int, lwork))                         \
    FOUR(gesvd, "cusolverDn{S,D,C,Z}gesvd", "a = U diag(s) vt, for m >= n. Destroys a.", HANDLE(SOLVER, handle),       \
         JOB(jobu), JOB(jobvt), SIZE32(m), SIZE32(n), OUT(T, a, matrix(m, n, lda)), SIZE32(lda),                       \
         OUT(R, s, run(min(m, n))), OUT(T, U, matrix(m, vectors(jobu, m, n), ldu)), SIZE32(ldu),                       \
         OUT(T, vt, matrix(vectors(jobvt, n, m), n, ldvt)), SIZE32(ldvt), WORK(T, work, run(lwork)), SIZE32(lwork),    \
         MAYBE_OUT(R, rwork, run(min(m, n) - 1)), OUT(INT32, devInfo, run(1)))                                         \
    BZ_QUERY(FOUR, syevd, "cusolverDn{Ssy,Dsy,Che,Zhe}evd", BZ_EIGEN_START, MAYBE_IN(T, a, square(n, lda)),            \
             SIZE32(lda), MAYBE_IN(R, w, run(n)), COUNT(int, lwork))                                                   \
    FOUR(syevd, "cusolverDn{Ssy,Dsy,Che,Zhe}evd", "A Hermitian matrix's ascending eigenvalues, and its vectors in a.", \
         HANDLE(SOLVER, handle), BZ_EIGEN_START, OUT(T, a, square(n, lda)), SIZE32(lda), OUT(R, w, run(n)),            \
         WORK(T, workspace, run(lwork)), SIZE32(lwork), OUT(INT32, devInfo, run(1)))                                   \
    BZ_QUERY(FOUR, syevj, "cusolverDn{Ssy,Dsy,Che,Zhe}evj", BZ_EIGEN_START, MAYBE_IN(T, a, square(n, lda)),            \
             SIZE32(lda), MAYBE_IN(R, w, run(n)), COUNT(int, lwork), HANDLE(JACOBI, params))                           \
    FOUR(syevj, "cusolverDn{Ssy,Dsy,Che,Zhe}evj", "syevd or heevd by Jacobi's method.", HANDLE(SOLVER, handle),        \
         BZ_EIGEN_START, OUT(T, a, square(n, lda)), SIZE32(lda), OUT(R, w, run(n)), WORK(T, work, run(lwork)),         \
         SIZE32(lwork), OUT(INT32, info, run(1)), HANDLE(JACOBI, params))                                              \
    BZ_QUERY(FOUR, syevj_batched, "cusolverDn{Ssy,Dsy,Che,Zhe}evjBatched", BZ_EIGEN_START,                             \
             MAYBE_IN(T, a, squares(n, lda, batchSize)), SIZE32(lda), MAYBE_IN(R, w, runs(n, batchSize)),              \
             COUNT(int, lwork), HANDLE(JACOBI, params), SIZE32(batchSize))                                             \
    FOUR(syevj_batched, "cusolverDn{Ssy,Dsy,Che,Zhe}evjBatched",                                                       \
         "syevj or heevj for matrices that follow each other.", HANDLE(SOLVER, handle), BZ_EIGEN_START,                \
         OUT(T, a, squares(n, lda, batchSize)), SIZE32(lda), OUT(R, w, runs(n, batchSize)), WORK(T, work, run(lwork)), \
         SIZE32(lwork), OUT(INT32, info, run(batchSize)), HANDLE(JACOBI, params), SIZE32(batchSize))

/* How the 64-bit routines end: first those that ask for the workspaces' sizes, then those that use them. */
#define BZ_SOLVER_SIZES int compute_type, size_t *device_bytes, size_t *host_bytes
#define BZ_SOLVER_WORK \
    int compute_type, void *device_work, size_t device_bytes, void *host_work, size_t host_bytes, int *info

#define BZ_SOLVER_MATRIX int a_type, void *a, int64_t lda
#define BZ_GETRF void *handle, void *params, int64_t m, int64_t n, BZ_SOLVER_MATRIX
#define BZ_POTRF void *handle, void *params, int uplo, int64_t n, BZ_SOLVER_MATRIX
#define BZ_GEQRF BZ_GETRF, int tau_type, void *tau
#define BZ_SYEVD void *handle, void *params, int jobz, int uplo, int64_t n, BZ_SOLVER_MATRIX, int w_type, void *w
#define BZ_GESVD                                                                                             \
    void *handle, void *params, signed char jobu, signed char jobvt, int64_t m, int64_t n, BZ_SOLVER_MATRIX, \
        int s_type, void *s, int u_type, void *u, int64_t ldu, int vt_type, void *vt, int64_t ldvt
#define BZ_GEEV                                                                                                      \
    void *handle, void *params, int jobvl, int jobvr, int64_t n, BZ_SOLVER_MATRIX, int w_type, void *w, int vl_type, \
        void *vl, int64_t ldvl, int vr_type, void *vr, int64_t ldvr

#define BZ_CUSOLVER_TABLE(X, ONE, FOUR)                                                                  \
    BZ_CUSOLVER_HANDLES(ONE)                                                                             \
    BZ_CUSOLVER_TYPED(FOUR)                                                                              \
    X(cusolverDnCreateParams, (void **params))                                                           \
    X(cusolverDnXgetrf_bufferSize, (BZ_GETRF, BZ_SOLVER_SIZES))                                          \
    X(cusolverDnXgetrf, (BZ_GETRF, int64_t * pivots, BZ_SOLVER_WORK))                                    \
    X(cusolverDnDpotrfBatched, (void *handle, int uplo, int n, void **a, int lda, int *info, int count)) \
    X(cusolverDnZpotrfBatched, (void *handle, int uplo, int n, void **a, int lda, int *info, int count)) \
    X(cusolverDnXpotrf_bufferSize, (BZ_POTRF, BZ_SOLVER_SIZES))                                          \
    X(cusolverDnXpotrf, (BZ_POTRF, BZ_SOLVER_WORK))                                                      \
    X(cusolverDnXgeqrf_bufferSize, (BZ_GEQRF, BZ_SOLVER_SIZES))                                          \
    X(cusolverDnXgeqrf, (BZ_GEQRF, BZ_SOLVER_WORK))                                                      \
    X(cusolverDnXsyevd_bufferSize, (BZ_SYEVD, BZ_SOLVER_SIZES))                                          \
    X(cusolverDnXsyevd, (BZ_SYEVD, BZ_SOLVER_WORK))                                                      \
    X(cusolverDnXsyevBatched_bufferSize, (BZ_SYEVD, BZ_SOLVER_SIZES, int64_t count))                     \
    X(cusolverDnXsyevBatched, (BZ_SYEVD, BZ_SOLVER_WORK, int64_t count))                                 \
    X(cusolverDnXgesvd_bufferSize, (BZ_GESVD, BZ_SOLVER_SIZES))                                          \
    X(cusolverDnXgesvd, (BZ_GESVD, BZ_SOLVER_WORK))                                                      \
    X(cusolverDnXgeev_bufferSize, (BZ_GEEV, BZ_SOLVER_SIZES))                                            \
    X(cusolverDnXgeev, (BZ_GEEV, BZ_SOLVER_WORK))

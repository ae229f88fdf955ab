/* cusolver.h: cuSOLVER's dense routines, and each GPU's handle. Enumerations are ints, and handles pointers. */
#pragma once

#include "cuda/device.h"

/* How the 64-bit routines end: first those that ask for the workspaces' sizes, then those that use them. */
#define BZ_SOLVER_SIZES int compute_type, size_t *device_bytes, size_t *host_bytes
#define BZ_SOLVER_WORK \
    int compute_type, void *device_work, size_t device_bytes, void *host_work, size_t host_bytes, int *info

#define BZ_SOLVER_MATRIX int a_type, void *a, int64_t lda
#define BZ_GETRF void *handle, void *params, int64_t m, int64_t n, BZ_SOLVER_MATRIX
#define BZ_POTRF void *handle, void *params, int uplo, int64_t n, BZ_SOLVER_MATRIX
#define BZ_GEQRF BZ_GETRF, int tau_type, void *tau
#define BZ_ORGQR void *handle, int m, int n, int k, void *a, int lda, const void *tau
#define BZ_SYEVD void *handle, void *params, int jobz, int uplo, int64_t n, BZ_SOLVER_MATRIX, int w_type, void *w
#define BZ_GESVD                                                                                             \
    void *handle, void *params, signed char jobu, signed char jobvt, int64_t m, int64_t n, BZ_SOLVER_MATRIX, \
        int s_type, void *s, int u_type, void *u, int64_t ldu, int vt_type, void *vt, int64_t ldvt
#define BZ_GEEV                                                                                                      \
    void *handle, void *params, int jobvl, int jobvr, int64_t n, BZ_SOLVER_MATRIX, int w_type, void *w, int vl_type, \
        void *vl, int64_t ldvl, int vr_type, void *vr, int64_t ldvr

#define BZ_CUSOLVER_ROUTINES(X)                                                                            \
    X(cusolverDnCreate, (void **handle))                                                                   \
    X(cusolverDnCreateParams, (void **params))                                                             \
    X(cusolverDnSetStream, (void *handle, void *stream))                                                   \
    X(cusolverDnXgetrf_bufferSize, (BZ_GETRF, BZ_SOLVER_SIZES))                                            \
    X(cusolverDnXgetrf, (BZ_GETRF, int64_t * pivots, BZ_SOLVER_WORK))                                      \
    X(cusolverDnXgetrs, (void *handle, void *params, int trans, int64_t n, int64_t nrhs, BZ_SOLVER_MATRIX, \
                         const int64_t *pivots, int b_type, void *b, int64_t ldb, int *info))              \
    X(cusolverDnXpotrf_bufferSize, (BZ_POTRF, BZ_SOLVER_SIZES))                                            \
    X(cusolverDnXpotrf, (BZ_POTRF, BZ_SOLVER_WORK))                                                        \
    X(cusolverDnXgeqrf_bufferSize, (BZ_GEQRF, BZ_SOLVER_SIZES))                                            \
    X(cusolverDnXgeqrf, (BZ_GEQRF, BZ_SOLVER_WORK))                                                        \
    X(cusolverDnDorgqr_bufferSize, (BZ_ORGQR, int *lwork))                                                 \
    X(cusolverDnDorgqr, (BZ_ORGQR, void *work, int lwork, int *info))                                      \
    X(cusolverDnZungqr_bufferSize, (BZ_ORGQR, int *lwork))                                                 \
    X(cusolverDnZungqr, (BZ_ORGQR, void *work, int lwork, int *info))                                      \
    X(cusolverDnXsyevd_bufferSize, (BZ_SYEVD, BZ_SOLVER_SIZES))                                            \
    X(cusolverDnXsyevd, (BZ_SYEVD, BZ_SOLVER_WORK))                                                        \
    X(cusolverDnXsyevBatched_bufferSize, (BZ_SYEVD, BZ_SOLVER_SIZES, int64_t count))                       \
    X(cusolverDnXsyevBatched, (BZ_SYEVD, BZ_SOLVER_WORK, int64_t count))                                   \
    X(cusolverDnXgesvd_bufferSize, (BZ_GESVD, BZ_SOLVER_SIZES))                                            \
    X(cusolverDnXgesvd, (BZ_GESVD, BZ_SOLVER_WORK))                                                        \
    X(cusolverDnXgeev_bufferSize, (BZ_GEEV, BZ_SOLVER_SIZES))                                              \
    X(cusolverDnXgeev, (BZ_GEEV, BZ_SOLVER_WORK))

extern struct bz_cusolver {
    BZ_CUSOLVER_ROUTINES(BZ_ROUTINE_POINTER)
} bz_cusolver;

typedef struct {
    void *handle, *params;
    void *stream; /* that the handle was last given */
} bz_solver_handle;

/* Loads the library and makes the GPU's handle, once, and points it at the GPU's stream. Borrowed. */
const bz_solver_handle *bz_solver_handle_of(bz_device *device);
int bz_cusolver_check(int status, const char *routine);

/* cufft.h: cuFFT's routines, and plans that are kept for reuse. */
#pragma once

#include "core/fourier.h"
#include "cuda/device.h"

/* A cufftHandle is an int. */
#define BZ_CUFFT_ROUTINES(X)                                                                                         \
    X(cufftCreate, (int *plan))                                                                                      \
    X(cufftDestroy, (int plan))                                                                                      \
    X(cufftSetAutoAllocation, (int plan, int allocates))                                                             \
    X(cufftMakePlanMany64,                                                                                           \
      (int plan, int rank, long long *n, long long *inembed, long long istride, long long idist, long long *onembed, \
       long long ostride, long long odist, int type, long long batch, size_t *work_bytes))                           \
    X(cufftSetStream, (int plan, void *stream))                                                                      \
    X(cufftSetWorkArea, (int plan, void *work))                                                                      \
    X(cufftExecC2C, (int plan, void *in, void *out, int direction))                                                  \
    X(cufftExecZ2Z, (int plan, void *in, void *out, int direction))                                                  \
    X(cufftExecR2C, (int plan, void *in, void *out))                                                                 \
    X(cufftExecD2Z, (int plan, void *in, void *out))                                                                 \
    X(cufftExecC2R, (int plan, void *in, void *out))                                                                 \
    X(cufftExecZ2D, (int plan, void *in, void *out))

typedef enum {
    BZ_CUFFT_C2C = 0x29,
    BZ_CUFFT_R2C = 0x2a,
    BZ_CUFFT_C2R = 0x2c,
    BZ_CUFFT_Z2Z = 0x69,
    BZ_CUFFT_D2Z = 0x6a,
    BZ_CUFFT_Z2D = 0x6c,
} bz_cufft_type;

/* Element (b, x, y) is b * distance + (x * embed[1] + y) * stride elements from the first. */
typedef struct {
    long long embed[BZ_MAX_FFT_RANK], stride, distance;
} bz_cufft_layout;

/* All that a plan is made from. Compared as bytes, so what is unused is zero. */
typedef struct {
    long long lengths[BZ_MAX_FFT_RANK], batch;
    int rank;
    bz_cufft_type type;
    bz_cufft_layout in, out;
} bz_cufft_job;

/* Queues the job on the GPU's stream, with a work area from the pool. */
int bz_cufft_execute(bz_gpu *gpu, const bz_cufft_job *job, void *in, void *out, bool inverse);

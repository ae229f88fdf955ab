/* cufft.h: cuFFT. A plan is an int. */
#pragma once

#include "cuda/tables/rows.h"

/* The four ways to describe transforms, each with the routines that take the description. */
#define BZ_CUFFT_PLANNERS(ONE, suffix, what, QUERY_END, PLAN_END, ...)                                          \
    ONE(cufftPlan##suffix, "Plan " what ".", NEW_PLAN(plan), __VA_ARGS__, PLAN_END)                             \
    ONE(cufftMakePlan##suffix, "Make a new plan do " what ".", PLAN(plan), __VA_ARGS__, PLAN_END,               \
        COUNT(size_t, work_bytes))                                                                              \
    ONE(cufftGetSize##suffix, "The work area that this plan would need for " what ".", PLAN(plan), __VA_ARGS__, \
        QUERY_END, COUNT(size_t, work_bytes))                                                                   \
    ONE(cufftEstimate##suffix, "A guess at the work area for " what ".", __VA_ARGS__, QUERY_END,                \
        COUNT(size_t, work_bytes))

#define BZ_CUFFT_TABLE(X, ONE, FOUR)                                                                                  \
    ONE(cufftCreate, "A plan on the current GPU, for a cufftMakePlan routine to fill in.", NEW_PLAN(plan))            \
    ONE(cufftDestroy, "Close a plan.", PLAN(plan))                                                                    \
    ONE(cufftGetVersion, "The library's version.", COUNT(int, version))                                               \
    ONE(cufftSetStream, "Send the plan's work to a stream.", PLAN(plan), STREAM(stream))                              \
    ONE(cufftSetAutoAllocation, "Say whether a new plan will allocate its own work area.", PLAN(plan),                \
        SIGNED32(auto_allocate))                                                                                      \
    ONE(cufftGetSize, "The size of the plan's work area.", PLAN(plan), COUNT(size_t, work_bytes))                     \
    ONE(cufftSetWorkArea, "Give the plan a work area. It keeps an array alive.", PLAN(plan),                          \
        OUT(BYTE, work_area, run(planned->work)))                                                                     \
    BZ_CUFFT_PLANNERS(ONE, 1d, "packed transforms of nx points", SIZE32_OR_1(batch), SIZE32(batch), SIZE32(nx),       \
                      FLAG(TRANSFORM, fft_type))                                                                      \
    BZ_CUFFT_PLANNERS(ONE, 2d, "a transform of shape (nx, ny)", FLAG(TRANSFORM, fft_type), FLAG(TRANSFORM, fft_type), \
                      SIZE32(nx), SIZE32(ny))                                                                         \
    BZ_CUFFT_PLANNERS(ONE, 3d, "a transform of shape (nx, ny, nz)", FLAG(TRANSFORM, fft_type),                        \
                      FLAG(TRANSFORM, fft_type), SIZE32(nx), SIZE32(ny), SIZE32(nz))                                  \
    BZ_CUFFT_PLANNERS(ONE, Many, "transforms of shape n, packed if the embeddings are None", SIZE32(batch),           \
                      SIZE32(batch), SIZE32(rank), HOST_IN(INT32, n, run(rank)),                                      \
                      MAYBE_HOST_IN(INT32, inembed, run(rank)), SIZE32(istride), SIZE32(idist),                       \
                      MAYBE_HOST_IN(INT32, onembed, run(rank)), SIZE32(ostride), SIZE32(odist),                       \
                      FLAG(TRANSFORM, fft_type))                                                                      \
    FOUR(transform, "cufftExec{,,C2C,Z2Z}", "A complex transform, never normalised.", PLAN(plan),                     \
         IN(T, idata, run(planned->input)), OUT(T, odata, run(planned->output)), FLAG(DIRECTION, direction))          \
    FOUR(from_real, "cufftExec{,,R2C,D2Z}", "The transform of real data, up to half the last axis.", PLAN(plan),      \
         IN(R, idata, run(planned->input)), OUT(T, odata, run(planned->output)))                                      \
    FOUR(to_real, "cufftExec{,,C2R,Z2D}", "The inverse transform to real data, not normalised. Destroys idata.",      \
         PLAN(plan), OUT(T, idata, run(planned->input)), OUT(R, odata, run(planned->output)))                         \
    X(cufftMakePlanMany64,                                                                                            \
      (int plan, int rank, long long *n, long long *inembed, long long istride, long long idist, long long *onembed,  \
       long long ostride, long long odist, int type, long long batch, size_t *work_bytes))

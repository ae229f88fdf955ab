// counting.cuh: what the kernels that count elements have in common.
#pragma once

#include "cuda/prelude.cuh"
#include "shared/sorting.h"

inline u32 lanes_below() { return (1U << threadIdx.x % 32) - 1; }

// The sum of `value` over the lanes of this warp, up to and including this one.
template <class T> inline T running_sum(T value)
{
    unrolled_for (u32 reach = 1; reach < 32; reach *= 2) {
        const T earlier = __shfl_up_sync(~0U, value, reach);
        value += threadIdx.x % 32 >= reach ? earlier : 0;
    }
    return value;
}

// Calls `visit` on this block's share of a row that `blocks` neighbouring blocks read, several loads at a time.
template <class T, class Visit> inline void visit_share(const T *row, i64 length, u32 blocks, Visit visit)
{
    constexpr int BATCH = sizeof(T) > 4 ? 4 : 8, SPAN = BATCH * COUNTING_THREADS;
    for (i64 at = (i64)(blockIdx.x % blocks) * SPAN + threadIdx.x; at < length; at += (i64)blocks * SPAN) {
        const u32 left = (u32)min(length - at, (i64)SPAN);
        T x[BATCH];
        unrolled_for (int i = 0; i < BATCH; i++)
            x[i] = i * COUNTING_THREADS < left ? row[at + i * COUNTING_THREADS] : T{};
        unrolled_for (int i = 0; i < BATCH; i++)
            if (i * COUNTING_THREADS < left)
                visit(x[i]);
    }
}

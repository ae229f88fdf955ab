// reduce.cuh: joins a reduction's lanes as a binary tree of neighbours, the lower one on the left.
#pragma once

#include "cuda/tile.cuh"

template <class T> inline void fill(T (&lanes)[V], T identity)
{
    unrolled_for (int v = 0; v < V; v++)
        lanes[v] = identity;
}

// Leaves the total of each `width` lanes of the warp in the first of them.
template <class T, class Op> inline T join_lanes(T total, u32 width, Op op)
{
    unrolled_for (u32 reach = 1; reach < 32; reach *= 2)
        if (reach < width)
            total = op(total, from_lane(total, thread_rank() % 32 + reach));
    return total;
}

template <class T, class Op> inline T reduce_row(T (&lanes)[V], Op op)
{
    unrolled_for (int reach = 1; reach < V; reach *= 2)
        unrolled_for (int v = 0; v < V; v += 2 * reach)
            lanes[v] = op(lanes[v], lanes[v + reach]);
    const u32 lane = thread_rank() % 32, warps = blockDim.x / 32;
    T total = join_lanes(lanes[0], blockDim.x, op);
    if (warps > 1) {
        __shared__ T totals[THREADS / 32];
        if (lane == 0)
            totals[thread_rank() / 32] = total;
        __syncthreads();
        if (PHASED || threadIdx.x < 32)
            total = join_lanes(totals[threadIdx.y * warps + lane % warps], warps, op);
    }
    return PHASED ? from_lane(total, lane & -blockDim.x) : total;
}

// The result is in the first lane of each kept point, and in all of them if the kernel is PHASED.
// Each call has an `op` of its own type, and so shared memory of its own.
template <class T, class Op> inline void reduce(T (&result)[RESULTS], T (&lanes)[V], Op op)
{
    if constexpr (ROWS) {
        result[0] = reduce_row(lanes, op);
    } else {
        constexpr int BATCH = V * sizeof(T) * THREADS <= 8192 ? V : 1;
        __shared__ T totals[BATCH][THREADS / 2];
        unrolled_for (int first = 0; first < V; first += BATCH) {
            for (u32 reach = 1; reach < blockDim.y; reach *= 2) {
                const u32 place = threadIdx.y & (2 * reach - 1),
                          slot = (threadIdx.y - place) / 2 * blockDim.x + threadIdx.x;
                unrolled_for (int v = 0; v < BATCH; v++)
                    if (place == reach)
                        totals[v][slot] = lanes[first + v];
                __syncthreads();
                unrolled_for (int v = 0; v < BATCH; v++)
                    if (place == 0)
                        lanes[first + v] = op(lanes[first + v], totals[v][slot]);
                __syncthreads();
            }
            if (PHASED && blockDim.y > 1) {
                unrolled_for (int v = 0; v < BATCH; v++)
                    if (threadIdx.y == 0)
                        totals[v][threadIdx.x] = lanes[first + v];
                __syncthreads();
                unrolled_for (int v = 0; v < BATCH; v++)
                    lanes[first + v] = totals[v][threadIdx.x];
                __syncthreads();
            }
        }
        each_result (v)
            result[v] = lanes[v];
    }
}

// reduce.cuh: joins a reduction's lanes as a binary tree of neighbours, the lower one on the left.
#pragma once

#include "cuda/tile.cuh"

// A thread has SETS sets of V lanes: set s is the one that thread x + s * WIDTH of a wider block would have.
template <class T> inline void fill(T (&lanes)[SETS][V], T identity)
{
    unrolled_for (int i = 0; i < SETS * V; i++)
        lanes[i / V][i % V] = identity;
}

template <int COUNT, class T, class Op> inline T join_own(T (&values)[COUNT], Op op)
{
    unrolled_for (int reach = 1; reach < COUNT; reach *= 2)
        unrolled_for (int i = 0; i < COUNT; i += 2 * reach)
            values[i] = op(values[i], values[i + reach]);
    return values[0];
}

// Leaves the total of each COUNT lanes of the warp in the first of them.
template <int COUNT, class T, class Op> inline T join_lanes(T total, Op op)
{
    unrolled_for (int reach = 1; reach < COUNT; reach *= 2)
        total = op(total, from_lane(total, thread_rank() % 32 + reach));
    return total;
}

template <class T, class Op> inline T reduce_row(T (&lanes)[SETS][V], Op op)
{
    constexpr int WARPS = WIDTH / 32, PARTS = WARPS * SETS, TOGETHER = WIDTH < 32 ? WIDTH : 32;
    const u32 lane = thread_rank() % 32;
    T sets[SETS], total = {};
    unrolled_for (int s = 0; s < SETS; s++)
        sets[s] = join_lanes<TOGETHER>(join_own(lanes[s], op), op);
    if constexpr (WARPS <= 1) {
        total = join_own(sets, op);
    } else {
        __shared__ T parts[HEIGHT][at_least_one(PARTS)];
        unrolled_for (int s = 0; s < SETS; s++)
            if (lane == 0)
                parts[threadIdx.y][s * WARPS + threadIdx.x / 32] = sets[s];
        __syncthreads();
        if (PHASED || threadIdx.x < 32)
            total = join_lanes<PARTS>(parts[threadIdx.y][lane % PARTS], op);
    }
    return PHASED && WIDTH > 1 ? from_lane(total, lane & -TOGETHER) : total;
}

template <class T, class Op> inline void reduce_columns(T (&lanes)[V], Op op)
{
    constexpr int BATCH = V * sizeof(T) * THREADS <= 16384 ? V : 1;
    __shared__ T totals[BATCH][HEIGHT][WIDTH];
    const u32 x = threadIdx.x, y = threadIdx.y;
    unrolled_for (int first = 0; first < V; first += BATCH) {
        // Each lane hands on its total once, so no place is written twice.
        unrolled_for (int reach = 1; reach < HEIGHT; reach *= 2) {
            unrolled_for (int v = 0; v < BATCH; v++)
                if (y % (2 * reach) == reach)
                    totals[v][y][x] = lanes[first + v];
            __syncthreads();
            unrolled_for (int v = 0; v < BATCH; v++)
                if (y % (2 * reach) == 0)
                    lanes[first + v] = op(lanes[first + v], totals[v][y + reach][x]);
        }
        unrolled_for (int v = 0; v < BATCH; v++)
            if (PHASED && y == 0)
                totals[v][0][x] = lanes[first + v];
        if (PHASED || BATCH < V)
            __syncthreads();
        unrolled_for (int v = 0; v < BATCH; v++)
            if (PHASED)
                lanes[first + v] = totals[v][0][x];
    }
}

// The result is in the first lane of each kept point, and in all of them if the kernel is PHASED.
// Each call has an `op` of its own type, and so shared memory of its own.
template <class T, class Op> inline void reduce(T (&result)[RESULTS], T (&lanes)[SETS][V], Op op)
{
    if constexpr (!ROWS && HEIGHT > 1)
        reduce_columns(lanes[0], op);
    if constexpr (ROWS)
        lanes[0][0] = reduce_row(lanes, op);
    each_result (v)
        result[v] = lanes[0][v];
}

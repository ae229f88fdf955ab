// in_order.cuh: reductions and scans by a user's function, which need not commute and has no identity.
// A reduction is a binary tree of neighbours, in which a node with no right child is its left one. Splits are
// whole subtrees, so the result is the same for any shape of block.
#pragma once

#include "cuda/tile.cuh"

constexpr int RUN_POINTS = ROWS ? V : 1, LANE_STEP = ROWS ? 1 : WIDTH;

// Joins the totals of threads FIRST to LAST apart. `room` counts points from this one's on, POINTS to each thread.
template <int FIRST, int LAST, int POINTS, class T, class Op>
inline void join_threads(const Tile &tile, T (&totals)[V], int room, Op op)
{
    unrolled_for (int reach = FIRST; reach < LAST; reach *= 2) {
        each_result (v) {
            const T right = from_lane(totals[v], (thread_rank() + reach * LANE_STEP) % 32);
            if (folded_rank() % (2 * reach) < FIRST && reach * POINTS < room && tile.has(0, v))
                totals[v] = op(totals[v], right);
        }
    }
}

// Joins COUNT totals of POINTS points each.
template <int POINTS, int COUNT, class T, class Op> inline void join_runs(const Tile &tile, T (&x)[COUNT][V], Op op)
{
    unrolled_for (int reach = 1; reach < COUNT; reach *= 2)
        unrolled_for (int u = 0; u < COUNT; u += 2 * reach)
            each_result (v)
                if ((u + reach) * POINTS < tile.room && tile.has(0, v))
                    x[u][v] = op(x[u][v], x[u + reach][v]);
}

// The result is in the first thread of each kept point.
template <class T, class Op> inline void reduce_in_order(const Tile &tile, T (&result)[RESULTS], T (&x)[U][V], Op op)
{
    constexpr int IN_WARP =
        at_least_one(32 / LANE_STEP) < FOLDED_THREADS ? at_least_one(32 / LANE_STEP) : FOLDED_THREADS;
    constexpr int WARPS = FOLDED_THREADS / IN_WARP, THREAD_POINTS = U * RUN_POINTS;
    const u32 rank = folded_rank(), line = ROWS ? threadIdx.y : threadIdx.x;
    unrolled_for (int u = 0; u < U; u++) {
        unrolled_for (int reach = 1; reach < RUN_POINTS; reach *= 2)
            unrolled_for (int v = 0; v < RUN_POINTS; v += 2 * reach)
                if (tile.has(u, v + reach))
                    x[u][v] = op(x[u][v], x[u][v + reach]);
        join_threads<1, TEAM, RUN_POINTS>(tile, x[u], tile.room - u * STEP, op);
    }
    if (rank % TEAM == 0)
        join_runs<STEP>(tile, x, op);
    join_threads<TEAM, IN_WARP, THREAD_POINTS>(tile, x[0], rank % TEAM == 0 ? tile.room : 0, op);
    if constexpr (WARPS > 1) {
        __shared__ T parts[WARPS][RESULTS][THREADS / FOLDED_THREADS];
        each_result (v)
            if (rank % IN_WARP == 0)
                parts[rank / IN_WARP][v][line] = x[0][v];
        __syncthreads();
        if (rank == 0) {
            T totals[WARPS][V];
            unrolled_for (int warp = 0; warp < WARPS; warp++)
                each_result (v)
                    totals[warp][v] = parts[warp][v][line];
            join_runs<IN_WARP * THREAD_POINTS>(tile, totals, op);
            each_result (v)
                x[0][v] = totals[0][v];
        }
    }
    each_result (v)
        result[v] = x[0][v];
}

// A scan also combines the points that do not exist, so they become copies of one that does.
template <class T> inline void pad(const Tile &tile, T (&x)[U][V])
{
    __shared__ T sample;
    if (thread_rank() == 0)
        sample = x[0][0];
    __syncthreads();
    if (!tile.is_whole())
        each_point (u, v)
            if (!tile.has(u, v))
                x[u][v] = sample;
}

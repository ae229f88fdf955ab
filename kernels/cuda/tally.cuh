// tally.cuh: counts values, or sums their weights, by bin. The source defines Element, WEIGHTED and HAS_EDGES.
// Where the bins are few, a block keeps totals of its own, in several copies so that lanes seldom collide.
#pragma once

#include "cuda/prelude.cuh"
#include "shared/sorting.h"

typedef Either<WEIGHTED, f64, u64> Total;
typedef Either<WEIGHTED, f64, u32> Subtotal;

KERNEL(TALLY_THREADS) tally(PARAMETER(TallyArguments) args)
{
    constexpr int BATCH = 4, SPAN = BATCH * TALLY_THREADS;
    DYNAMIC_SHARED(Subtotal, subtotals);
    const u32 copies = args.copies, own_bins = copies == 0 ? 0 : (u32)args.bins;
    for (u32 i = threadIdx.x; i < own_bins * copies; i += TALLY_THREADS)
        subtotals[i] = 0;
    const f64 first = HAS_EDGES ? args.edges[0] : 0, last = HAS_EDGES ? args.edges[args.bins] : 0;
    const f64 density = HAS_EDGES ? bin_density(args.edges, args.bins) : 0;
    __syncthreads();
    for (i64 at = (i64)blockIdx.x * SPAN + threadIdx.x; at < args.count; at += (i64)gridDim.x * SPAN) {
        Element values[BATCH];
        Subtotal weights[BATCH];
        unrolled_for (int i = 0; i < BATCH; i++) {
            const i64 place = min(at + i * TALLY_THREADS, args.count - 1);
            values[i] = ((const Element *)args.values)[place];
            weights[i] = WEIGHTED ? args.weights[place] : 1;
        }
        unrolled_for (int i = 0; i < BATCH; i++) {
            const ValueOf<Element> value = unpack(values[i]);
            const bool inside = HAS_EDGES ? (f64)value >= first && (f64)value <= last : (u64)value < (u64)args.bins;
            if (!inside || at + i * TALLY_THREADS >= args.count)
                continue;
            const i64 bin = HAS_EDGES ? bin_of((f64)value, args.edges, args.bins, first, density) : (i64)value;
            if (copies > 0)
                atomicAdd(&subtotals[(u32)bin * copies + (threadIdx.x & (copies - 1))], weights[i]);
            else
                atomicAdd((Total *)args.totals + bin, (Total)weights[i]);
        }
    }
    __syncthreads();
    for (u32 bin = threadIdx.x; bin < own_bins; bin += TALLY_THREADS) {
        Total total = 0;
        for (u32 copy = 0; copy < copies; copy++)
            total += subtotals[bin * copies + ((copy + bin) & (copies - 1))];
        if (total != 0)
            atomicAdd((Total *)args.totals + bin, total);
    }
}

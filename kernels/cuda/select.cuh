// select.cuh: finds the elements that a sort would put at a few places, without moving any.
// Their ranks are worked out a digit at a time from the top: `count_candidates` counts the next digit among the
// elements that match a target so far, and `choose_digits` finds the digit under which each target lies.
// The source defines Element, which is real, and TARGETS.
#pragma once

#include "cuda/counting.cuh"
#include "cuda/rank.cuh"

typedef BitsOf<Element> Bits;

// Negative numbers move down by one, which gives -0.0 a rank of its own, so that ranks can be turned back.
inline Bits exact_rank(Element x)
{
    const Bits rank = real_rank(x, false);
    return rank - (is_floating<Element> && reinterpret<Bits>(x) >= SIGN<Element> && rank != LAST<Element>);
}

inline Element element_of(Bits rank)
{
    return is_floating<Element> && rank < SIGN<Element> ? reinterpret<Element>(~rank)
                                                        : real_of_rank<Element>(rank, false);
}

// Targets that agree so far share the counts of the first of them. TARGETS if none matches.
inline u32 first_match(const Bits (&known)[TARGETS], Bits leading)
{
    u32 first = TARGETS;
    unrolled_for (int t = TARGETS - 1; t >= 0; t--)
        first = known[t] == leading ? t : first;
    return first;
}

KERNEL(COUNTING_THREADS) count_candidates(PARAMETER(SelectArguments) args)
{
    DYNAMIC_SHARED(u32, counts);
    for (u32 i = threadIdx.x; i < TARGETS * SELECT_RADIX; i += COUNTING_THREADS)
        counts[i] = 0;
    await_earlier_kernels();
    const i64 row = blockIdx.x / args.blocks_per_row;
    const Bits leading = (Bits)(~0ULL << args.shift << SELECT_BITS);
    Bits known[TARGETS];
    unrolled_for (int t = 0; t < TARGETS; t++)
        known[t] = (Bits)args.targets[row * TARGETS + t].rank;
    __syncthreads();
    visit_share((const Element *)args.in + row * args.length, args.length, args.blocks_per_row, [&](Element x) {
        const Bits rank = exact_rank(x);
        const u32 target = first_match(known, rank & leading);
        if (target < TARGETS)
            atomicAdd(&counts[target * SELECT_RADIX + (u32)(rank >> args.shift) % SELECT_RADIX], 1U);
    });
    __syncthreads();
    for (u32 i = threadIdx.x; i < TARGETS * SELECT_RADIX; i += COUNTING_THREADS)
        if (counts[i] != 0)
            atomicAdd(args.counts + row * TARGETS * SELECT_RADIX + i, (u64)counts[i]);
}

// Each lane has the count of one part. Returns the part that holds element `place`, and adds earlier ones to `passed`.
inline u32 part_holding(u64 count, u64 place, u64 &passed)
{
    const u64 end = passed + running_sum(count);
    const u32 part = __popc(__ballot_sync(~0U, end <= place));
    passed = from_lane(end - count, part);
    return part;
}

// A block for each row, and a warp for each target.
KERNEL(32 * TARGETS) choose_digits(PARAMETER(SelectArguments) args)
{
    await_earlier_kernels();
    const i64 first = (i64)blockIdx.x * TARGETS, own = first + threadIdx.x / 32;
    const u32 lane = threadIdx.x % 32;
    Bits known[TARGETS];
    unrolled_for (int t = 0; t < TARGETS; t++)
        known[t] = (Bits)args.targets[first + t].rank;
    SelectTarget target = args.targets[own];
    const u64 *counts = args.counts + (first + first_match(known, (Bits)target.rank)) * SELECT_RADIX;
    u32 digit = 0;
    unrolled_for (u32 span = SELECT_RADIX; span > 1; span = span < 32 ? 1 : span / 32) {
        const u32 width = span < 32 ? 1 : span / 32;
        u64 count = 0;
        unrolled_for (u32 i = 0; i < width; i++)
            count += lane < span ? counts[digit + lane * width + i] : 0;
        digit += part_holding(count, args.places[own], target.passed) * width;
    }
    target.rank |= (u64)digit << args.shift;
    __syncthreads();
    for (u32 i = threadIdx.x; i < TARGETS * SELECT_RADIX; i += 32 * TARGETS)
        args.counts[first * SELECT_RADIX + i] = 0;
    if (lane == 0) {
        args.targets[own] = target;
        ((Element *)args.values)[own] = element_of((Bits)target.rank);
    }
}

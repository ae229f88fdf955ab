// radix_sort.cuh: sorts long rows a byte of rank at a time, from the lowest up, with one sweep for each byte.
// `count_digits` first totals every byte's digits. In `move_by_digit` a block then orders one tile in shared
// memory, and learns where each digit's run belongs from what earlier tiles have posted on a board.
// The source defines Element, Count (which holds four times a row's length), THREADS, ITEMS, BLOCKS and INDEXED.
#pragma once

#include "cuda/counting.cuh"
#include "cuda/rank.cuh"

constexpr int BYTES = sizeof(Element), WARPS = THREADS / 32, TILE = THREADS * ITEMS;

inline u32 byte_of(u32 word, u32 byte) { return __byte_perm(word, 0, 0x4440 + byte); }

inline u32 digit_of(Element x, u32 byte, bool descending)
{
    const RankOf<Element> rank = rank_of(x, descending);
    u32 word = rank.word[0];
    unrolled_for (int i = 1; i < Words<Element>::COUNT; i++)
        word = byte / 4 == i ? rank.word[i] : word;
    return byte_of(word, byte % 4);
}

KERNEL(COUNTING_THREADS) count_digits(PARAMETER(RadixArguments) args)
{
    __shared__ u32 counts[BYTES * RADIX];
    const i64 row = blockIdx.x / args.blocks_per_row, length = args.sort.length;
    const Element *in = (const Element *)args.sort.in + row * length;
    for (u32 i = threadIdx.x; i < BYTES * RADIX; i += COUNTING_THREADS)
        counts[i] = 0;
    __syncthreads();
    visit_share(in, length, args.blocks_per_row, [&](Element x) {
        unrolled_for (int byte = 0; byte < BYTES; byte++)
            atomicAdd(&counts[byte * RADIX + digit_of(x, byte, args.sort.descending)], 1U);
    });
    __syncthreads();
    for (u32 i = threadIdx.x; i < BYTES * RADIX; i += COUNTING_THREADS) {
        if (counts[i] != 0)
            atomicAdd((Count *)args.totals + row * BYTES * RADIX + i, (Count)counts[i]);
        const bool differs = counts[i] != 0 && i % RADIX != digit_of(in[0], i / RADIX, args.sort.descending);
        if (__any_sync(~0U, differs) && i % 32 == 0)
            atomicOr(args.varying + row, 1U << i / RADIX);
    }
}

// The lanes of this warp that agree with this one on whether `bit` is zero.
inline u32 lanes_alike(u32 bit)
{
#ifdef __CUDACC_RTC__
    // The logic units are the bottleneck, so this inverts by multiplying with a -1 that the compiler cannot see.
    u32 lanes;
    asm volatile("{ .reg .pred set; setp.ne.u32 set, %1, 0; vote.sync.ballot.b32 %0, set, -1;"
                 "@!set mad.lo.s32 %0, %0, %2, %2; }"
                 : "=r"(lanes)
                 : "r"(bit), "r"(-gridDim.y));
    return lanes;
#else
    return __ballot_sync(~0U, bit) ^ (bit ? 0 : ~0U);
#endif
}

inline u32 all_three(u32 a, u32 b, u32 c)
{
#ifdef __CUDACC_RTC__
    asm("lop3.b32 %0, %0, %1, %2, 0x80;" : "+r"(a) : "r"(b), "r"(c));
    return a;
#else
    return a & b & c;
#endif
}

// The lanes of this warp that have the same digit.
inline u32 lanes_with(u32 digit)
{
    u32 lanes = ~0U;
    unrolled_for (u32 bit = 1; bit < RADIX; bit *= 4) {
        const u32 first = lanes_alike(digit & bit);
        lanes = all_three(lanes, first, lanes_alike(digit & 2 * bit));
    }
    return lanes;
}

// The sum of `value` over the threads before this one, for the first RADIX threads. The whole block calls it.
template <class T> inline T sum_before(T value)
{
    __shared__ T sums[WARPS];
    T sum = value;
    if (threadIdx.x < RADIX) {
        sum = running_sum(value);
        if (threadIdx.x % 32 == 31)
            sums[threadIdx.x / 32] = sum;
    }
    __syncthreads();
    unrolled_for (u32 warp = 0; warp < RADIX / 32 - 1; warp++)
        sum += warp < threadIdx.x / 32 ? sums[warp] : 0;
    return sum - value;
}

// One digit's entry for one tile: nothing yet, the tile's own count, or where its run ends in the row.
// Odd sweeps invert the top bit, so that what the last sweep left reads as nothing.
struct Entry {
    static constexpr Count ENDS = SIGN<Count>, OWN = ENDS / 2;
    volatile Count *place;
    Count inversion;

    void post(Count kind, Count number) const { *place = (kind | number) ^ inversion; }

    // Where the run starts. A block waits only for blocks of lower index, which the hardware starts first.
    // Entries are read several at a time: one by one, the walk would fall ever further behind new tiles.
    Count look_back(u32 tile) const
    {
        Count start = 0;
        for (volatile Count *from = place;; from -= WINDOW * RADIX, tile -= WINDOW) {
            Count seen[WINDOW];
            unrolled_for (int i = 0; i < WINDOW; i++)
                seen[i] = i < tile ? from[-(i + 1) * RADIX] ^ inversion : 0;
            unrolled_for (int i = 0; i < WINDOW; i++) {
                for (; seen[i] < OWN; spin())
                    seen[i] = from[-(i + 1) * RADIX] ^ inversion;
                start += seen[i] & (OWN - 1);
                if (seen[i] >= ENDS)
                    return start;
            }
        }
    }
};

struct Staging {
    Element keys[TILE];
    Count indices[INDEXED ? TILE : 1];
    u32 next[WARPS][RADIX]; // each warp's counts, and then where in the tile its next key with a digit goes
    Count shifts[RADIX];    // from a place in the tile to one in the row
};

// Gives each lane the next place for its digit, in the order of the lanes.
inline u32 take_place(u32 *next, u32 digit)
{
    const u32 peers = lanes_with(digit), ahead = __popc(peers & lanes_below());
    const u32 place = next[digit] + ahead;
    __syncwarp();
    if (peers >> threadIdx.x % 32 == 1)
        next[digit] = place + 1;
    __syncwarp();
    return place;
}

KERNEL(THREADS, BLOCKS) move_by_digit(PARAMETER(RadixArguments) args)
{
    DYNAMIC_SHARED(Staging, staging);
    await_earlier_kernels();
    const SortRows &sort = args.sort;
    const u32 row = blockIdx.x / args.blocks_per_row, tile = blockIdx.x % args.blocks_per_row, byte = args.byte;
    // A byte that is the same throughout the row needs no sweep, but something has to write the result.
    const u32 sweeps = max(args.varying[row], 1U);
    if (!(sweeps >> byte & 1))
        return;
    const u32 done = __popc(sweeps & ((1U << byte) - 1)), to_come = __popc(sweeps >> byte) - 1;
    const i64 origin = row * sort.length, offset = (i64)tile * TILE;
    const u32 size = (u32)min(sort.length - offset, (i64)TILE), warp = threadIdx.x / 32;
    const u32 mine = warp * 32 * ITEMS + threadIdx.x % 32;
    const i32 left = (i32)size - (i32)mine;
    const auto indices_at = [&](u32 side) {
        return side == 0 ? (Count *)(sort.indices + origin) : (Count *)args.spare_indices + origin;
    };

    Element keys[ITEMS];
    const Element *from = (const Element *)(done == 0 ? sort.in : args.keys[~to_come & 1]) + origin + offset + mine;
    unrolled_for (int i = 0; i < ITEMS; i++)
        keys[i] = 32 * i < left ? from[32 * i] : Element{};
    u32 *next = staging->next[warp], digits[(ITEMS + 3) / 4] = {};
    unrolled_for (int i = 0; i < RADIX; i += 32)
        next[i + threadIdx.x % 32] = 0;
    __syncwarp();
    unrolled_for (int i = 0; i < ITEMS; i++) { // places past the row's end stay at the tile's
        const u32 digit = max(digit_of(keys[i], byte, sort.descending), 32 * i < left ? 0 : RADIX - 1U);
        atomicAdd(&next[digit], 1U);
        digits[i / 4] += digit << 8 * (i % 4);
    }
    Count indices[ITEMS];
    if constexpr (INDEXED) {
        const Count *earlier = indices_at(~to_come & 1) + offset + mine;
        unrolled_for (int i = 0; i < ITEMS; i++)
            indices[i] = done > 0 && 32 * i < left ? earlier[32 * i] : (Count)offset + mine + 32 * i;
    }
    __syncthreads();

    // The first RADIX threads each look after one digit.
    const bool has_digit = threadIdx.x < RADIX;
    const Entry entry = {(Count *)args.board + (i64)blockIdx.x * RADIX + threadIdx.x, done % 2 * Entry::ENDS};
    u32 count = 0;
    Count start = 0;
    if (has_digit)
        unrolled_for (int w = 0; w < WARPS; w++)
            count += staging->next[w][threadIdx.x];
    if (tile == 0) {
        start =
            sum_before(has_digit ? ((const Count *)args.totals)[((i64)row * BYTES + byte) * RADIX + threadIdx.x] : 0);
        __syncthreads();
    }
    if (has_digit)
        entry.post(tile == 0 ? Entry::ENDS : Entry::OWN, start + count);
    const u32 start_in_tile = sum_before(count);
    if (has_digit) {
        u32 place = start_in_tile;
        unrolled_for (int w = 0; w < WARPS; w++) {
            const u32 of_warp = staging->next[w][threadIdx.x];
            staging->next[w][threadIdx.x] = place;
            place += of_warp;
        }
    }
    __syncthreads();

    unrolled_for (int i = 0; i < ITEMS; i++) {
        const u32 place = take_place(next, byte_of(digits[i / 4], i % 4));
        staging->keys[place] = keys[i];
        if constexpr (INDEXED)
            staging->indices[place] = indices[i];
    }
    if (has_digit) {
        if (tile > 0) {
            start = entry.look_back(tile);
            entry.post(Entry::ENDS, start + count);
        }
        staging->shifts[threadIdx.x] = start - start_in_tile;
    }
    __syncthreads();

    Element *to = (Element *)args.keys[to_come & 1] + origin;
    Count *indices_to = indices_at(to_come & 1);
    unrolled_for (int i = 0; i < ITEMS; i++) {
        const u32 place = threadIdx.x + i * THREADS;
        const Element key = staging->keys[place];
        const Count at = staging->shifts[digit_of(key, byte, sort.descending)] + place;
        if (place < size && (!INDEXED || to_come > 0 || sort.values))
            to[at] = key;
        if (INDEXED && place < size && to_come > 0)
            indices_to[at] = staging->indices[place];
        if (INDEXED && place < size && to_come == 0)
            sort.indices[origin + at] = staging->indices[place];
    }
}

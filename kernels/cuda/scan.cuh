// scan.cuh: a prefix scan in one pass over memory, in an order that never varies.
// At every level, the later part is combined with the very value that ends the earlier part. Rounding is
// monotonic, so running sums of non-negative numbers never decrease.
#pragma once

#include "cuda/tile.cuh"

// In the round of width `reach`, the last element of the half before the one that `index` is in.
constexpr u32 end_of_left_half(u32 index, u32 reach) { return (index & ~(2 * reach - 1)) + reach - 1; }

template <class T, class Op> inline void prepend(T (&x)[U][V], const T *left, Op op)
{
    each_point (u, v)
        x[u][v] = op(left[ROWS ? 0 : v], x[u][v]);
}

template <class T, class Op> inline void scan_own_points(T (&x)[U][V], Op op)
{
    const u32 lane = thread_rank() % 32, width = blockDim.x < 32 ? blockDim.x : 32;
    if constexpr (ROWS) {
        unrolled_for (int reach = 1; reach < V; reach *= 2)
            each_point (u, v)
                if (v & reach)
                    x[u][v] = op(x[u][end_of_left_half(v, reach)], x[u][v]);
        unrolled_for (u32 reach = 1; reach < 32; reach *= 2)
            if (reach < width)
                unrolled_for (int u = 0; u < U; u++) {
                    const T left = from_lane(x[u][V - 1], end_of_left_half(lane, reach));
                    unrolled_for (int v = 0; v < V; v++)
                        if (lane & reach)
                            x[u][v] = op(left, x[u][v]);
                }
    }
    unrolled_for (int reach = 1; reach < U; reach *= 2)
        unrolled_for (int half = reach; half < U; half += 2 * reach) {
            T left[RESULTS];
            each_result (v)
                left[v] = ROWS ? from_lane(x[half - 1][V - 1], lane | (width - 1)) : x[half - 1][v];
            each_point (u, v)
                if (u >= half && u < half + reach)
                    x[u][v] = op(left[ROWS ? 0 : v], x[u][v]);
        }
}

// The parts of a line are its warps with ROWS, and otherwise its threads.
template <class T, class Op> inline void scan_parts(T (&x)[U][V], Op op)
{
    __shared__ T ends[ROWS ? THREADS / 32 : THREADS][RESULTS];
    const u32 part = ROWS ? threadIdx.x / 32 : threadIdx.y, parts = ROWS ? blockDim.x / 32 : blockDim.y;
    const u32 first = ROWS ? threadIdx.y * parts : threadIdx.x, pitch = ROWS ? 1 : blockDim.x;
    for (u32 reach = 1; reach < parts; reach *= 2) {
        const u32 source = end_of_left_half(part, reach);
        if (part == source && (!ROWS || threadIdx.x % 32 == 31))
            each_result (v)
                ends[first + part * pitch][v] = x[U - 1][ROWS ? V - 1 : v];
        __syncthreads();
        if (part & reach)
            prepend(x, ends[first + source * pitch], op);
    }
}

// Where blocks post totals for the later blocks of their lines. Each word carries the launch's epoch, so it
// needs no fence. A block waits only for blocks of lower index, which the hardware starts first.
template <class T> struct Board {
    static constexpr int WORDS = Words<T>::COUNT;
    const Tile &tile;
    u32 lines;

    u32 digit(int level) const { return tile.split >> BOARD_BITS * level & (BOARD_RADIX - 1); }

    // The entry for member `index` of this block's group at `level`.
    volatile u64 *entry(int level, u32 index, u32 line) const
    {
        const Extent &extent = tile.args.extent;
        u64 at = tile.kept_block * extent.board_entries + (tile.split >> BOARD_BITS * level) - digit(level) + index;
        for (int below = 0; below < level; below++)
            at += extent.splits >> BOARD_BITS * below;
        return extent.board + (at * lines + line) * WORDS;
    }

    void post(int level, u32 line, T total) const
    {
        volatile u64 *words = entry(level, digit(level), line);
        unrolled_for (int i = 0; i < WORDS; i++)
            words[i] = (u64)tile.args.extent.epoch << 32 | reinterpret<Words<T>>(total).word[i];
    }

    // Copies to `seen` the totals of all earlier members at levels `low` to `high`. Loads go out in batches.
    void collect(int low, int high, T *seen) const
    {
        constexpr int BATCH = ROWS ? 1 : 4;
        const u32 threads = blockDim.x * blockDim.y, stop = high * BOARD_RADIX * lines;
        for (u32 first = low * BOARD_RADIX * lines + thread_rank(); first < stop; first += BATCH * threads) {
            volatile u64 *places[BATCH];
            u64 words[BATCH][WORDS];
            unrolled_for (int b = 0; b < BATCH; b++) {
                const u32 slot = first + b * threads, member = slot / lines % BOARD_RADIX,
                          level = slot / lines / BOARD_RADIX;
                places[b] = slot < stop && member < digit(level) ? entry(level, member, slot % lines) : nullptr;
                unrolled_for (int i = 0; i < WORDS; i++)
                    words[b][i] = places[b] ? places[b][i] : 0;
            }
            unrolled_for (int b = 0; b < BATCH; b++)
                if (places[b]) {
                    Words<T> total;
                    unrolled_for (int i = 0; i < WORDS; i++) {
                        for (; words[b][i] >> 32 != tile.args.extent.epoch; spin())
                            words[b][i] = places[b][i];
                        total.word[i] = (u32)words[b][i];
                    }
                    seen[first + b * threads] = reinterpret<T>(total);
                }
        }
    }
};

template <class T, class Op> inline void scan_blocks(const Tile &tile, T (&x)[U][V], Op op)
{
    constexpr int MAX_LINES = ROWS ? 1 : BOARD_LINE_BYTES / sizeof(Words<T>);
    __shared__ T seen[BOARD_LEVELS * BOARD_RADIX * MAX_LINES], totals[MAX_LINES];
    const Board<T> board = {tile, ROWS ? 1 : blockDim.x * V};
    const u32 own_line = ROWS ? 0 : threadIdx.x * V, pitch = BOARD_RADIX * board.lines;
    if (ROWS ? threadIdx.x == blockDim.x - 1 : threadIdx.y == blockDim.y - 1)
        each_result (v)
            board.post(0, own_line + v, totals[own_line + v] = x[U - 1][ROWS ? V - 1 : v]);
    const int levels = (32 - __clz(tile.split) + BOARD_BITS - 1) / BOARD_BITS;
    // The last member of a group posts the group's total before it waits for anything higher up.
    for (int low = 0, high; low < levels; low = high) {
        const bool closes = board.digit(low) == BOARD_RADIX - 1;
        high = closes ? low + 1 : levels;
        board.collect(low, high, seen);
        __syncthreads();
        for (u32 job = thread_rank(); job < (high - low) * board.lines; job += blockDim.x * blockDim.y) {
            const u32 level = low + job / board.lines, line = job % board.lines, members = board.digit(level);
            T *column = seen + level * pitch + line;
            if (members == 0)
                continue;
            T before = column[0];
            unrolled_for (u32 member = 1; member < BOARD_RADIX - 1; member++)
                if (member < members)
                    before = op(before, column[member * board.lines]);
            column[0] = before;
            if (closes)
                board.post(level + 1, line, totals[line] = op(before, totals[line]));
        }
    }
    __syncthreads();
    for (int level = 0; level < levels; level++)
        if (board.digit(level) > 0)
            prepend(x, seen + level * pitch + own_line, op);
}

template <class T, class Op> inline void scan(const Tile &tile, T (&x)[U][V], Op op)
{
    scan_own_points(x, op);
    scan_parts(x, op);
    if (tile.args.extent.splits > 1)
        scan_blocks(tile, x, op);
}

// network_sort.cuh: sorts rows that fit in a block, by a bitonic network in which every comparison points up.
// The source defines Element, ITEMS (for each thread) and INDEXED. Rows are padded to a power of two and laid
// end to end, so a thread holds several short rows or part of a long one.
#pragma once

#include "cuda/rank.cuh"

typedef RankOf<Element> Rank;
// With its column below its rank no item equals another, which makes the network stable.
constexpr int ITEM_WORDS = Words<Element>::COUNT + INDEXED;
typedef Number<ITEM_WORDS> Item;

inline Item item_of(Rank rank, u32 column)
{
    Item item = {{column}};
    unrolled_for (int i = INDEXED; i < ITEM_WORDS; i++)
        item.word[i] = rank.word[i - INDEXED];
    return item;
}

inline Item padding()
{
    Item item;
    unrolled_for (int i = 0; i < ITEM_WORDS; i++)
        item.word[i] = ~0U;
    return item;
}

// A gap after each thread's items keeps the threads on different banks.
inline u32 spaced(u32 slot) { return slot + slot / ITEMS; }

inline Item lesser_if(bool lesser, Item a, Item b)
{
    if constexpr (ITEM_WORDS == 1)
        return {{lesser ? min(a.word[0], b.word[0]) : max(a.word[0], b.word[0])}};
    const bool first = (a < b) == lesser;
    unrolled_for (int i = 0; i < ITEM_WORDS; i++)
        a.word[i] = first ? a.word[i] : b.word[i];
    return a;
}

// Orders each of a thread's items with the one whose number differs by the bits of FLIP.
template <int FLIP> inline void order_own(Item (&x)[ITEMS])
{
    unrolled_for (int i = 0; i < ITEMS; i++)
        if (i < (i ^ FLIP)) {
            const Item a = x[i], b = x[i ^ FLIP];
            x[i] = lesser_if(true, a, b);
            x[i ^ FLIP] = lesser_if(false, a, b);
        }
}

template <int DISTANCE> inline void finish_merge(Item (&x)[ITEMS])
{
    if constexpr (DISTANCE > 0) {
        order_own<DISTANCE>(x);
        finish_merge<DISTANCE / 2>(x);
    }
}

template <int RUN = 2> inline void sort_own(Item (&x)[ITEMS], u32 width)
{
    if constexpr (RUN <= ITEMS)
        if (RUN <= width) {
            order_own<RUN - 1>(x);
            finish_merge<RUN / 4>(x);
            sort_own<2 * RUN>(x, width);
        }
}

// The same between threads `distance` apart or, when MIRRORED, at opposite ends of a run of twice that.
// Padding never moves, so warps that hold nothing else are not `busy`.
template <bool MIRRORED> inline void order_across(Item (&x)[ITEMS], u32 distance, bool busy, Item *staged)
{
    constexpr int FLIP = MIRRORED ? ITEMS - 1 : 0;
    const u32 partner = threadIdx.x ^ (MIRRORED ? 2 * distance - 1 : distance);
    const bool lesser = threadIdx.x < partner;
    if (distance >= 32) {
        __syncthreads();
        if (busy)
            unrolled_for (int i = 0; i < ITEMS; i++)
                staged[threadIdx.x * (ITEMS + 1) + i] = x[i];
        __syncthreads();
        if (busy)
            unrolled_for (int i = 0; i < ITEMS; i++)
                x[i] = lesser_if(lesser, x[i], staged[partner * (ITEMS + 1) + (i ^ FLIP)]);
    } else if (busy) {
        unrolled_for (int i = 0; i < ITEMS / 2; i++) {
            const int j = ITEMS - 1 - i;
            const Item for_i = from_lane(x[i ^ FLIP], partner), for_j = from_lane(x[j ^ FLIP], partner);
            x[i] = lesser_if(lesser, x[i], for_i);
            x[j] = lesser_if(lesser, x[j], for_j);
        }
    }
}

// The rows of one block.
struct Rows {
    const Element *in;
    Element *values;
    i64 *indices;
    u32 count, length, log_width;
    bool descending;

    u32 width() const { return 1U << log_width; }
    u32 column(u32 slot) const { return slot & (width() - 1); }
    u32 start(u32 slot) const { return (slot >> log_width) * length; }
    bool holds(u32 slot) const { return column(slot) < length && slot < count << log_width; }
};

inline u32 count_below(const Item *staged, u32 first, u32 width, Item bound)
{
    u32 count = 0;
    for (u32 step = width / 2; step > 0; step /= 2)
        count += staged[spaced(first + count + step - 1)] < bound ? step : 0;
    return count;
}

// Ranks do not tell zeros or NaNs apart, so this writes them again from the input, in their first order.
template <class T> inline void restore_ties(const Rows &rows, const Item *staged)
{
    const BitsOf<T> tied[] = {SIGN<T>, LAST<T>};
    const u32 team = min(rows.width(), 32U), member = threadIdx.x & (team - 1);
    const u32 team_lanes = ~0U >> (32 - team) << (threadIdx.x % 32 - member);
    for (u32 row = threadIdx.x / team; __any_sync(~0U, row < rows.count); row += blockDim.x / team) {
        u32 next[2];
        unrolled_for (int k = 0; k < 2; k++)
            next[k] = count_below(staged, row << rows.log_width, rows.width(), reinterpret<Item>(tied[k]));
        for (u32 column = member; column - member < rows.length; column += team) {
            const bool inside = row < rows.count && column < rows.length;
            const T x = rows.in[inside ? row * rows.length + column : 0];
            unrolled_for (int k = 0; k < 2; k++) {
                const bool hit = inside && real_rank(x, rows.descending) == tied[k];
                const u32 hits = __ballot_sync(~0U, hit) & team_lanes;
                if (hit)
                    rows.values[row * rows.length + next[k] + __popc(hits & lanes_below())] = x;
                next[k] += __popc(hits);
            }
        }
    }
}

// A warp moves its threads' items together, for whole lines of memory.
inline u32 first_moved() { return threadIdx.x / 32 * 32 * ITEMS + threadIdx.x % 32; }

// Returns true if this thread met an element that its rank does not give back.
template <class T> inline bool load(const Rows &rows, Item *staged)
{
    T x[ITEMS];
    bool lossy = false;
    unrolled_for (int i = 0; i < ITEMS; i++) {
        const u32 slot = first_moved() + 32 * i;
        x[i] = rows.holds(slot) ? rows.in[rows.start(slot) + rows.column(slot)] : T{};
    }
    unrolled_for (int i = 0; i < ITEMS; i++) {
        const u32 slot = first_moved() + 32 * i;
        const Item item = item_of(rank_of(x[i], rows.descending), rows.column(slot));
        staged[spaced(first_moved()) + spaced(32 * i)] = rows.holds(slot) ? item : padding();
        if constexpr (is_floating<T> && !INDEXED)
            lossy |= (reinterpret<BitsOf<T>>(x[i]) == SIGN<T>) | (unpack(x[i]) != unpack(x[i]));
    }
    return lossy;
}

template <class T> inline void store(const Rows &rows, const Item *staged, bool lossy)
{
    unrolled_for (int i = 0; i < ITEMS; i++) {
        const u32 slot = first_moved() + 32 * i, at = rows.start(slot) + rows.column(slot);
        const Item item = staged[spaced(first_moved()) + spaced(32 * i)];
        if constexpr (INDEXED) {
            if (rows.holds(slot) && rows.indices)
                rows.indices[at] = item.word[0];
            if (rows.holds(slot) && rows.values)
                rows.values[at] = rows.in[rows.start(slot) + item.word[0]];
        } else if (rows.holds(slot)) {
            rows.values[at] = real_of_rank<T>(reinterpret<BitsOf<T>>(item), rows.descending);
        }
    }
    if constexpr (is_floating<T> && !INDEXED)
        if (__syncthreads_or(lossy))
            restore_ties<T>(rows, staged);
}

KERNEL(NETWORK_THREADS) network_sort(PARAMETER(NetworkArguments) args)
{
    DYNAMIC_SHARED(Item, staged);
    const SortRows &sort = args.sort;
    const i64 capacity = blockDim.x * ITEMS >> args.log_width, first = blockIdx.x * capacity;
    const Rows rows = {(const Element *)sort.in + first * sort.length,
                       !INDEXED || sort.values ? (Element *)sort.values + first * sort.length : nullptr,
                       sort.indices ? sort.indices + first * sort.length : nullptr,
                       (u32)min(capacity, sort.rows - first),
                       (u32)sort.length,
                       args.log_width,
                       sort.descending != 0};
    const bool lossy = load<Element>(rows, staged), busy = rows.holds(threadIdx.x / 32 * 32 * ITEMS);
    __syncwarp();
    Item x[ITEMS], *own = staged + threadIdx.x * (ITEMS + 1);
    unrolled_for (int i = 0; i < ITEMS; i++)
        x[i] = own[i];
    if (busy)
        sort_own(x, rows.width());
    for (u32 run = 1; run * ITEMS < rows.width(); run *= 2) {
        order_across<true>(x, run, busy, staged);
        for (u32 distance = run / 2; distance > 0; distance /= 2)
            order_across<false>(x, distance, busy, staged);
        if (busy)
            finish_merge<ITEMS / 2>(x);
    }
    if (rows.width() > 32 * ITEMS)
        __syncthreads();
    unrolled_for (int i = 0; i < ITEMS; i++)
        own[i] = x[i];
    __syncwarp();
    store<Element>(rows, staged, lossy);
}

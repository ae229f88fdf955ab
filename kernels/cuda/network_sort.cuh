// network_sort.cuh: sorts rows that fit in a block, by a bitonic network in which every comparison points up.
// The source defines Element, ITEMS (for each thread) and INDEXED. Rows are padded to a power of two and laid
// end to end, so a thread holds several short rows or part of a long one.
#pragma once

#include "cuda/counting.cuh"
#include "cuda/rank.cuh"

typedef RankOf<Element> Rank;
// With its position below its rank no item equals another, which makes the network stable.
constexpr int ITEM_WORDS = Words<Element>::COUNT + INDEXED;
typedef Number<ITEM_WORDS> Item;

inline Item item_of(Rank rank, u32 position)
{
    Item item = {{position}};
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

inline void stage(const Item (&x)[ITEMS], Item *staged)
{
    unrolled_for (int i = 0; i < ITEMS; i++)
        staged[threadIdx.x * (ITEMS + 1) + i] = x[i];
}

inline Item lesser_if(bool lesser, Item a, Item b)
{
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
            x[i] = ITEM_WORDS == 1 ? Item{{min(a.word[0], b.word[0])}} : lesser_if(true, a, b);
            x[i ^ FLIP] = ITEM_WORDS == 1 ? Item{{max(a.word[0], b.word[0])}} : lesser_if(false, a, b);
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
            stage(x, staged);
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

// The rows of one block. Their elements are numbered densely, and their slots with the padding.
struct Rows {
    const Element *in;
    Element *values;
    i64 *indices;
    u32 count, length, log_width, reciprocal;
    bool descending;

    u32 width() const { return 1U << log_width; }
    u32 row_of(u32 element) const { return __umulhi(element, reciprocal); }
    u32 slot_of(u32 element) const { return element + row_of(element) * (width() - length); }

    // A bit for each of this thread's slots that is no padding.
    u32 filled() const
    {
        const u32 slot = threadIdx.x * ITEMS, column = slot & (width() - 1);
        if (column >= length || slot >= count << log_width)
            return 0;
        u32 bits = ~0U >> (32 - min(length - column, 32U));
        for (u32 period = width(); period < ITEMS; period *= 2)
            bits |= bits << period;
        return bits;
    }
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
    const i32 left = (i32)(rows.count * rows.length - first_moved());
    if (left <= 0)
        return false;
    const T *from = rows.in + first_moved();
    T x[ITEMS];
    bool lossy = false;
    unrolled_for (int i = 0; i < ITEMS; i++)
        x[i] = 32 * i < left ? from[32 * i] : T{};
    unrolled_for (int i = 0; i < ITEMS; i++) {
        const u32 element = first_moved() + 32 * i, slot = rows.slot_of(element);
        const Item item = item_of(rank_of(x[i], rows.descending), element);
        if (32 * i < left)
            staged[spaced(slot)] = item;
        if constexpr (is_floating<T> && !INDEXED)
            lossy |= (reinterpret<BitsOf<T>>(x[i]) == SIGN<T>) | (unpack(x[i]) != unpack(x[i]));
    }
    return lossy;
}

template <class T> inline void store(const Rows &rows, const Item *staged, bool lossy)
{
    const i32 left = (i32)(rows.count * rows.length - first_moved());
    const auto item = [&](int i) { return staged[32 * i < left ? spaced(rows.slot_of(first_moved() + 32 * i)) : 0]; };
    if (INDEXED && rows.indices && left > 0)
        unrolled_for (int i = 0; i < ITEMS; i++) {
            const u32 column = item(i).word[0] - rows.row_of(first_moved() + 32 * i) * rows.length;
            if (32 * i < left)
                (rows.indices + first_moved())[32 * i] = column;
        }
    if (rows.values && left > 0) {
        T x[ITEMS];
        unrolled_for (int i = 0; i < ITEMS; i++)
            if constexpr (INDEXED)
                x[i] = rows.in[item(i).word[0]];
            else
                x[i] = real_of_rank<T>(reinterpret<BitsOf<T>>(item(i)), rows.descending);
        unrolled_for (int i = 0; i < ITEMS; i++)
            if (32 * i < left)
                (rows.values + first_moved())[32 * i] = x[i];
    }
    if constexpr (is_floating<T> && !INDEXED)
        if (__syncthreads_or(lossy))
            restore_ties<T>(rows, staged);
}

KERNEL(NETWORK_THREADS, ITEMS *ITEM_WORDS <= 32 ? 2 : 1) network_sort(PARAMETER(NetworkArguments) args)
{
    DYNAMIC_SHARED(Item, staged);
    const SortRows &sort = args.sort;
    const i64 capacity = blockDim.x * ITEMS >> args.log_width, first = blockIdx.x * capacity;
    const Rows rows = {(const Element *)sort.in + first * sort.length,
                       sort.values ? (Element *)sort.values + first * sort.length : nullptr,
                       sort.indices ? sort.indices + first * sort.length : nullptr,
                       (u32)min(capacity, sort.rows - first),
                       (u32)sort.length,
                       args.log_width,
                       args.reciprocal,
                       sort.descending != 0};
    const bool lossy = load<Element>(rows, staged);
    const u32 filled = rows.filled();
    const bool busy = __any_sync(~0U, filled != 0);
    __syncthreads();
    Item x[ITEMS], *own = staged + threadIdx.x * (ITEMS + 1);
    unrolled_for (int i = 0; i < ITEMS; i++)
        x[i] = filled & 1U << i ? own[i] : padding();
    if (busy)
        sort_own(x, rows.width());
    else
        stage(x, staged);
    for (u32 run = 1; run * ITEMS < rows.width(); run *= 2) {
        order_across<true>(x, run, busy, staged);
        for (u32 distance = run / 2; distance > 0; distance /= 2)
            order_across<false>(x, distance, busy, staged);
        if (busy)
            finish_merge<ITEMS / 2>(x);
    }
    if (rows.width() > 32 * ITEMS)
        __syncthreads();
    stage(x, staged);
    __syncthreads();
    store<Element>(rows, staged, lossy);
}

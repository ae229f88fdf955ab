// search.cuh: binary search. Scattered loads cost far less in shared memory, so a block first copies there the
// ranks that the early steps can ask for, as a tree: node n has the children 2n and 2n + 1.
// The source defines Element, RIGHT, and Place, which holds the sorted array's length.
#pragma once

#include "cuda/rank.cuh"

typedef RankOf<Element> Rank;

inline bool precedes(Rank rank, Rank wanted) { return RIGHT ? !(wanted < rank) : rank < wanted; }

// The place that a search looks at once it has gone the way that the bits of `node` say.
inline Place place_of(u32 node, Place span)
{
    Place place = 0;
    for (int bit = 30 - __clz(node); bit >= 0; bit--, span -= span / 2)
        place += node >> bit & 1 ? span / 2 : 0;
    return place + span / 2;
}

KERNEL(SEARCH_THREADS) search_sorted(PARAMETER(SearchArguments) args)
{
    constexpr int SPAN = SEARCH_BATCH * SEARCH_THREADS;
    DYNAMIC_SHARED(Rank, tree);
    const auto rank_at = [&](Place place) { return rank_of(((const Element *)args.sorted)[place], false); };
    for (u32 node = threadIdx.x + 1; node < 1U << args.levels; node += SEARCH_THREADS)
        tree[node] = rank_at(place_of(node, (Place)args.length));
    __syncthreads();
    for (i64 at = (i64)blockIdx.x * SPAN + threadIdx.x; at < args.count; at += (i64)gridDim.x * SPAN) {
        Rank wanted[SEARCH_BATCH];
        u32 node[SEARCH_BATCH];
        Place place[SEARCH_BATCH] = {}, span = (Place)args.length;
        unrolled_for (int i = 0; i < SEARCH_BATCH; i++) {
            wanted[i] = rank_of(((const Element *)args.wanted)[min(at + i * SEARCH_THREADS, args.count - 1)], false);
            node[i] = 1;
        }
        for (u32 level = 0; level < args.levels; level++, span -= span / 2)
            unrolled_for (int i = 0; i < SEARCH_BATCH; i++) {
                const bool beyond = precedes(tree[node[i]], wanted[i]);
                node[i] = 2 * node[i] + beyond;
                place[i] += beyond ? span / 2 : 0;
            }
        for (; span > 1; span -= span / 2)
            unrolled_for (int i = 0; i < SEARCH_BATCH; i++)
                place[i] += precedes(rank_at(place[i] + span / 2), wanted[i]) ? span / 2 : 0;
        // Any place but the first was reached by finding that its element precedes.
        const Rank first = rank_at(0);
        unrolled_for (int i = 0; i < SEARCH_BATCH; i++)
            if (at + i * SEARCH_THREADS < args.count)
                args.places[at + i * SEARCH_THREADS] = (i64)place[i] + (place[i] > 0 || precedes(first, wanted[i]));
    }
}

// search.cuh: binary search. The source defines Element, and Place, which holds the sorted array's length.
#pragma once

#include "cuda/rank.cuh"

KERNEL(SEARCH_THREADS) search_sorted(PARAMETER(SearchArguments) args)
{
    const i64 at = (i64)blockIdx.x * SEARCH_THREADS + threadIdx.x;
    if (at >= args.count)
        return;
    const RankOf<Element> wanted = rank_of(((const Element *)args.wanted)[at], false);
    const auto precedes = [&](Place place) {
        const RankOf<Element> rank = rank_of(((const Element *)args.sorted)[place], false);
        return args.right ? !(wanted < rank) : rank < wanted;
    };
    Place place = 0;
    for (Place span = (Place)args.length; span > 1; span -= span / 2)
        place += precedes(place + span / 2) ? span / 2 : 0;
    args.places[at] = (i64)place + precedes(place);
}

// matrices.cuh: small services around cuBLAS. The includer defines T.
#pragma once

#include "cuda/prelude.cuh"
#include "shared/products.h"

template <class V> inline V reflected(V value, bool conjugate, bool on_diagonal)
{
    if constexpr (is_complex<V>)
        value.im = !conjugate ? value.im : on_diagonal ? 0 : -value.im;
    return value;
}

inline void mirror_element(const Mirroring &args)
{
    const u32 n = (u32)args.n, together = PRODUCT_THREADS / (n * n);
    const u32 x = threadIdx.x % n, y = threadIdx.x / n % n, place = threadIdx.x / (n * n);
    const i64 matrix = (i64)blockIdx.x * together + place;
    T *const c = (T *)args.data + matrix * args.step;
    if (place < together && matrix < args.count && x <= y)
        c[x + y * args.lead] = reflected(c[y + x * args.lead], args.conjugate, x == y);
}

// A block turns one tile on or below the diagonal in shared memory. Those above it have nothing to do.
KERNEL(PRODUCT_THREADS) mirror(PARAMETER(Mirroring) args)
{
    __shared__ T tile[MIRROR_SIDE][MIRROR_SIDE + 1];
    if (args.tiles == 0)
        return mirror_element(args);
    const i64 top = (i64)(blockIdx.x % args.tiles) * MIRROR_SIDE;
    const i64 left = (i64)(blockIdx.x / args.tiles % args.tiles) * MIRROR_SIDE;
    if (top < left)
        return;
    T *const c = (T *)args.data + blockIdx.x / args.tiles / args.tiles * args.step;
    const u32 x = threadIdx.x % MIRROR_SIDE;
    constexpr u32 LINES = PRODUCT_THREADS / MIRROR_SIDE;
    unrolled_for (u32 turn = 0; turn < MIRROR_SIDE; turn += LINES) {
        const u32 y = turn + threadIdx.x / MIRROR_SIDE;
        if (top + x < args.n && left + y <= top + x)
            tile[y][x] = c[top + x + (left + y) * args.lead];
    }
    __syncthreads();
    unrolled_for (u32 turn = 0; turn < MIRROR_SIDE; turn += LINES) {
        const u32 y = turn + threadIdx.x / MIRROR_SIDE;
        if (top + y < args.n && left + x <= top + y)
            c[left + x + (top + y) * args.lead] = reflected(tile[x][y], args.conjugate, left + x == top + y);
    }
}

KERNEL(PRODUCT_THREADS) list_addresses(PARAMETER(Listing) args)
{
    const i64 index = (i64)blockIdx.x * PRODUCT_THREADS + threadIdx.x;
    if (index < args.count)
        args.list[index] = args.first + index * args.step_bytes;
}

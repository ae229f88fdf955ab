/* blas.c: which route serves which product on a GPU. The limits come from demos/benchmarks/sweep_products.py. */
#include "cuda/cublas.h"
#include "cuda/products.h"

enum {
    TAPE_TERMS = 1 << 19,
    SMALL_SIDE = 16,
    SYRK_SIDE = 1024,
    SYRK_DEPTH = 256,
    WIDENED_SIDE = 2048,
    HOPPER = 90,
    SHORTEST_PIECE = 128,
    SHORTEST_GEMM_PIECE = 1024,
    GEMM_TILE = 128,
};

/* Only Hopper's float64 tensor cores outrun its float32 units. */
static bool gains_from_widening(bz_device *device, const bz_stacks *stacks)
{
    const bz_gpu *gpu = bz_gpu_of(device);
    const int64_t longest_sum = BZ_WIDENED_BYTES / (2 * (int64_t)bz_itemsize(stacks->dtype) * WIDENED_SIDE);
    if (gpu->architecture != HOPPER || gpu->double_slowdown > 2 || bz_real_dtype(stacks->dtype) != BZ_F32 ||
        bz_min(bz_min(stacks->m, stacks->n), stacks->k) < WIDENED_SIDE || stacks->k > longest_sum)
        return false;
    /* The blocks must be a small part of the memory that is left. */
    return device->total_bytes - device->pool.used_bytes > (size_t)16 * BZ_WIDENED_BYTES;
}

static bz_route route(bz_device *device, const bz_stacks *stacks, bool fuses)
{
    const int64_t m = stacks->m, n = stacks->n, k = stacks->k;
    if (stacks->count * m * n <= TAPE_TERMS / k || k == 1 || (fuses && (m == 1 || n == 1)))
        return BZ_ON_TAPE;
    const int small_sides = (m <= SMALL_SIDE) + (n <= SMALL_SIDE) + (k <= SMALL_SIDE);
    if (bz_is_integer(stacks->dtype) || small_sides >= 2)
        return BZ_IN_TILES;
    if (stacks->gram && stacks->dtype > BZ_F16 && n >= SYRK_SIDE && k >= SYRK_DEPTH)
        return BZ_BY_SYRK;
    return gains_from_widening(device, stacks) ? BZ_WIDENED : BZ_BY_GEMM;
}

static int64_t pieces(bz_device *device, const bz_stacks *stacks, bz_route taken)
{
    const int multiprocessors = bz_gpu_of(device)->multiprocessors;
    if (taken == BZ_IN_TILES)
        return bz_min((int64_t)(4 * multiprocessors / bz_cuda_multiply_blocks(stacks)), stacks->k / SHORTEST_PIECE);
    const int64_t blocks = bz_ceil_div(stacks->m, GEMM_TILE) * bz_ceil_div(stacks->n, GEMM_TILE) * stacks->count;
    return stacks->dtype <= BZ_F16 || stacks->k < 16 * SHORTEST_GEMM_PIECE
               ? 1
               : bz_min(multiprocessors / blocks, stacks->k / SHORTEST_GEMM_PIECE);
}

const struct bz_blas bz_cuda_blas = {
    .gemm = bz_cublas_gemm,
    .syrk = bz_cublas_syrk,
    .trsm = bz_cublas_trsm,
    .mirror = bz_cuda_mirror,
    .multiply = bz_cuda_multiply,
    .takes_half = true,
    .route = route,
    .pieces = pieces,
};

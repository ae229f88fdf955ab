/* blas.c: which route serves which product on a GPU. The limits come from demos/benchmarks/sweep_products.py. */
#include "cuda/linalg/cublas.h"
#include "cuda/linalg/lapack.h"
#include "cuda/linalg/products.h"

enum {
    /* The tape is done with so few before cuBLAS has chosen a kernel. */
    TAPE_TERMS = 1 << 22,
    TAPE_RESULTS = 1 << 18,
    TINY_SIDE = 8,
    SMALL_SIDE = 16,
    SYRK_SIDE = 1536, /* syrk never splits a sum, so a smaller triangle leaves multiprocessors idle */
    SYRK_DEPTH = 256,
    PANELS_SIDE = 256,
    PANELS_DEPTH = 16 << 10,
    WIDENED_SIDE = 1024,
    WIDENED_MEAN_SIDE = 1500,
    WIDENED_COMPLEX_SIDE = 2048,
    HOPPER = 90,
    BLOCKS_PER_MULTIPROCESSOR = 4,
    UNSPLIT_SUM = 128, /* cuBLAS cuts up no sum this short */
    SHORTEST_PIECE = 128,
    SPLIT_GEMM_SIDE = 48, /* cuBLAS itself splits the sums of larger results well */
    SHORTEST_GEMM_PIECE = 512,
    /* A tall float64 a.T @ a is quickest as pieces with this many columns in all. */
    SPLIT_GRAM_SIDE = 512,
    GRAM_COLUMNS = 16 << 10,
    SHORTEST_GRAM_PIECE = 4096,
};

/* cuBLAS's tiles are 32 or more a side, and it spends as long on a nearly empty one as on a full one. */
static bool suits_tiles(const bz_stacks *stacks)
{
    const int64_t shorter = bz_min(stacks->m, stacks->n), longer = bz_max(stacks->m, stacks->n), k = stacks->k;
    if (stacks->count > 1 && longer <= (bz_itemsize(stacks->dtype) <= 4 ? 28 : 20))
        return true;
    return longer <= TINY_SIDE || (shorter <= SMALL_SIDE && k <= SMALL_SIDE) ||
           (shorter <= TINY_SIDE && k <= (int64_t)2 * SMALL_SIDE);
}

/* Only Hopper's float64 tensor cores outrun its float32 units. */
static bool gains_from_widening(bz_device *device, const bz_stacks *stacks)
{
    const bz_gpu *gpu = bz_gpu_of(device);
    const int64_t m = stacks->m, n = stacks->n, k = stacks->k;
    const int64_t side = stacks->dtype == BZ_F32 ? WIDENED_SIDE : WIDENED_COMPLEX_SIDE;
    /* The blocks of a longer sum would be too thin. */
    const int64_t longest_sum = BZ_WIDENED_BYTES / (2 * side * bz_itemsize(stacks->dtype));
    if (gpu->architecture != HOPPER || gpu->double_slowdown > 2 || bz_real_dtype(stacks->dtype) != BZ_F32 ||
        bz_min(bz_min(m, n), k) < side || k > longest_sum ||
        m * n < (int64_t)WIDENED_MEAN_SIDE * WIDENED_MEAN_SIDE * WIDENED_MEAN_SIDE / k)
        return false;
    /* The blocks must be a small part of the memory that is left. */
    return device->total_bytes - device->pool.used_bytes > (size_t)16 * BZ_WIDENED_BYTES;
}

static bz_route route(bz_device *device, const bz_stacks *stacks, bool fuses)
{
    const int64_t m = stacks->m, n = stacks->n, k = stacks->k, results = stacks->count * m * n;
    const bool is_small = results <= TAPE_TERMS / k;
    if ((is_small && results < TAPE_RESULTS) || k == 1)
        return BZ_ON_TAPE;
    /* A reduction reads short rows at two thirds of the speed of memory. */
    if (fuses && (m == 1 || n == 1))
        return m * n > 1 && k <= SMALL_SIDE && !is_small ? BZ_IN_TILES : BZ_ON_TAPE;
    if (bz_is_integer(stacks->dtype) || suits_tiles(stacks))
        return BZ_IN_TILES;
    const bool halves = stacks->gram && stacks->dtype > BZ_F16;
    if (halves && n < SYRK_SIDE)
        return n >= PANELS_SIDE && k * stacks->count >= PANELS_DEPTH && k >= SYRK_DEPTH ? BZ_IN_PANELS : BZ_BY_GEMM;
    if (gains_from_widening(device, stacks))
        return BZ_WIDENED;
    return halves && k >= SYRK_DEPTH ? BZ_BY_SYRK : BZ_BY_GEMM;
}

static int64_t pieces(bz_device *device, const bz_stacks *stacks, bz_route taken)
{
    const int blocks = BLOCKS_PER_MULTIPROCESSOR * bz_gpu_of(device)->multiprocessors;
    if (taken == BZ_IN_TILES)
        return bz_min((int64_t)(blocks / bz_cuda_multiply_blocks(stacks)), stacks->k / SHORTEST_PIECE);
    const bool is_small_gemm = bz_max(stacks->m, stacks->n) <= SPLIT_GEMM_SIDE && stacks->dtype > BZ_F16 &&
                               stacks->k * stacks->count >= (int64_t)blocks * SHORTEST_GEMM_PIECE;
    if (is_small_gemm)
        return bz_min(blocks / stacks->count, stacks->k / SHORTEST_GEMM_PIECE);
    const bool is_narrow_gram =
        stacks->gram && stacks->dtype == BZ_F64 && stacks->count == 1 && stacks->n <= SPLIT_GRAM_SIDE;
    return is_narrow_gram && stacks->k / SHORTEST_GRAM_PIECE >= GRAM_COLUMNS / stacks->n ? GRAM_COLUMNS / stacks->n : 1;
}

const struct bz_blas bz_cuda_blas = {
    .gemm = bz_cublas_gemm,
    .syrk = bz_cublas_syrk,
    .trsm = bz_cuda_trsm,
    .mirror = bz_cuda_mirror,
    .multiply = bz_cuda_multiply,
    .takes_half = true,
    .uniform_depth = UNSPLIT_SUM,
    .route = route,
    .pieces = pieces,
};

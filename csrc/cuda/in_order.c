/* in_order.c: the blocks of a reduction by a user's function. Each takes one tile, whose sides are powers of two. */
#include "cuda/geometry.h"

enum {
    THREAD_BYTES = 128,
    SECTOR_BYTES = 32,
    LINE_BYTES = 128,
    SHORT_ROW = 16, /* one thread takes all of it */
};

static int64_t points_per_thread(const bz_kernel *kernel, const bz_traffic *traffic)
{
    const bz_instruction *reduction = kernel->instructions;
    while (reduction->code != BZ_REDUCE)
        reduction++;
    const int64_t bytes = bz_max(bz_max(traffic->loaded_bytes, bz_itemsize(reduction->dtype)), 4);
    return bz_max(bz_pow2_floor(THREAD_BYTES / bytes), 4);
}

/* The neighbouring kept points in a tile: enough for two lines of memory. */
static int64_t tile_width(const bz_fold *fold, int64_t points)
{
    return bz_goes_by_rows(fold) ? 1 : bz_min(bz_pow2_ceil(fold->run), points * 2 * LINE_BYTES / THREAD_BYTES);
}

int64_t bz_span_in_order(const bz_kernel *kernel)
{
    bz_traffic traffic;
    bz_survey(kernel, &traffic);
    const int64_t points = points_per_thread(kernel, &traffic);
    return bz_min(kernel->fold.folded, BZ_BLOCK * points / tile_width(&kernel->fold, points));
}

void bz_shape_in_order(const bz_kernel *kernel, const bz_traffic *traffic, bz_variant *variant)
{
    const int64_t points = points_per_thread(kernel, traffic), extent = bz_pow2_ceil(kernel->span);
    const int64_t across = variant->rows ? extent : tile_width(&kernel->fold, points);
    const int64_t vector = bz_choose_vector(kernel, traffic, bz_min(points, across), variant);
    const int64_t run_bytes = vector * THREAD_BYTES / points;
    /* A team reads a whole line of memory at once. A wider one would only exchange more values. */
    if (variant->rows) {
        const int64_t narrowest = extent <= SHORT_ROW ? 1 : bz_min(SECTOR_BYTES / run_bytes, extent / vector);
        variant->width = bz_max(bz_max(extent / points, narrowest), 1);
        variant->height = BZ_BLOCK / variant->width;
        variant->unroll = extent / (vector * variant->width);
        variant->team = bz_clamp(LINE_BYTES / run_bytes, 1, variant->width);
    } else {
        variant->unroll = bz_min(points / vector, extent);
        variant->height = extent / variant->unroll;
        variant->width = BZ_BLOCK / variant->height;
        variant->team = bz_clamp(LINE_BYTES / (run_bytes * variant->width), 1, variant->height);
    }
}

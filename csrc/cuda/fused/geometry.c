#include "cuda/fused/geometry.h"

#include "cuda/fused/interpreter.h"

enum {
    BYTES_IN_FLIGHT = 64, /* from memory to each thread, to cover the latency */
    REGISTER_BYTES = 256, /* that a thread's loads may fill */
    UNROLLED_COST = 768,
    LEAN_COST = 128,
    TURNS = 4,
    BUSY_THREADS = 1 << 17, /* enough to fill a large GPU */
};

/* How many points a thread should take at once, to have `wanted` bytes on their way. */
static int64_t points_at_once(const bz_traffic *traffic, int wanted)
{
    const int64_t for_latency = bz_ceil_div(wanted, bz_max(traffic->streamed_bytes, 4));
    const int64_t room =
        bz_min(REGISTER_BYTES / 2 / bz_max(traffic->loaded_bytes, 1), UNROLLED_COST / bz_max(traffic->cost, 1));
    /* Where all comes from the cache, a thread's own set-up is most of the cost. */
    const bool cached = traffic->streamed_bytes == 0 && traffic->loaded_bytes <= 128 && traffic->cost <= LEAN_COST;
    return bz_pow2_floor(bz_max(bz_min(for_latency, room), cached ? 2 : 1));
}

/* An axis other than the fastest along which some major operand is contiguous, or -1. */
static int crossing_axis(const bz_kernel *kernel, const bz_traffic *traffic)
{
    const int fast = kernel->ndim - 1;
    for (int i = 0; i < kernel->operand_count && fast > 0 && kernel->dims[fast] >= BZ_WARP / 2; i++) {
        const int64_t *strides = kernel->operands[i].strides;
        int closest = fast;
        for (int d = 0; d < fast; d++)
            if (strides[d] != 0 && bz_abs(strides[d]) < bz_abs(strides[closest]))
                closest = d;
        if (traffic->major[i] && closest != fast)
            return closest;
    }
    return -1;
}

static void fold_only(bz_kernel *kernel, int axis)
{
    int order[BZ_MAXDIMS];
    for (int d = 0; d < kernel->ndim; d++)
        order[d] = d;
    bz_kernel_arrange(kernel, order, bz_axis_bit(axis));
}

/* Operands of mixed layout are read in tiles, which span the fastest axis of each. */
static void shape_crossed_map(bz_kernel *kernel, const bz_traffic *traffic, int axis, bz_variant *variant)
{
    fold_only(kernel, axis);
    variant->rows = false;
    bz_choose_vector(kernel, traffic, 1, variant);
    const int across = kernel->ndim - 1;
    if (kernel->fold.folded <= BZ_WARP / 2) {
        /* So few neighbours that a thread or two take them all, and the cache joins their loads. */
        variant->unroll = bz_min(bz_pow2_ceil(kernel->fold.folded), 8);
        variant->height = bz_ceil_div(kernel->fold.folded, variant->unroll);
    } else {
        variant->unroll =
            bz_clamp(points_at_once(traffic, traffic->streamed_bytes > 8 || traffic->cost > 8 ? BYTES_IN_FLIGHT
                                                                                              : 2 * BYTES_IN_FLIGHT),
                     4, 16);
        variant->height = variant->unroll == 16 ? 4 : 8;
        for (int i = 0; i < kernel->operand_count; i++) {
            const int64_t *strides = kernel->operands[i].strides;
            if (traffic->direct[i] && !kernel->operands[i].written && strides[across] != 0 &&
                bz_abs(strides[across]) < bz_abs(strides[across - 1]))
                variant->operands[i].access = ACCESS_TRANSPOSED;
        }
    }
    variant->width = BZ_BLOCK / variant->height;
    kernel->span = (int64_t)variant->unroll * variant->height;
}

static void shape_map(bz_kernel *kernel, const bz_traffic *traffic, bz_variant *variant)
{
    /* Long rows get a warp each, which finds its row once. Short ones are packed, and every run finds its own. */
    const bool by_rows = kernel->ndim > 1 && kernel->dims[kernel->ndim - 1] >= (int64_t)4 * BZ_WARP;
    if (by_rows)
        fold_only(kernel, kernel->ndim - 1);
    const int vector =
        bz_choose_vector(kernel, traffic, bz_max((int64_t)4 * UNROLLED_COST / bz_max(traffic->cost, 1), 1), variant);
    variant->unroll = bz_clamp(points_at_once(traffic, BYTES_IN_FLIGHT) / vector, 1, 8);
    /* A formula that is bound by arithmetic cannot spare the instructions that find each run. */
    if (variant->unroll == 1 && traffic->cost > LEAN_COST / 2 && traffic->cost * vector <= 2 * UNROLLED_COST &&
        vector * traffic->loaded_bytes <= BYTES_IN_FLIGHT && bz_points(&kernel->fold) >= (int64_t)32 * BUSY_THREADS)
        variant->unroll = 2;
    if (kernel->ndim == 0)
        variant->unroll = 1;
    variant->height = by_rows ? bz_min(bz_pow2_floor(kernel->fold.kept), BZ_BLOCK / BZ_WARP) : 1;
    variant->width = BZ_BLOCK / variant->height;
    while (by_rows && variant->unroll > 1 && (int64_t)variant->width * vector * variant->unroll > kernel->fold.folded)
        variant->unroll /= 2;
    kernel->span = (int64_t)variant->width * vector * variant->unroll;
}

static bool has_exact_reductions(const bz_kernel *kernel)
{
    for (int i = 0; i < kernel->instruction_count; i++) {
        const bz_instruction *instruction = &kernel->instructions[i];
        if (instruction->code == BZ_REDUCE && bz_is_inexact(instruction->dtype) &&
            bz_loops[instruction->loop].op != BZ_BEST_RANK)
            return false;
    }
    return true;
}

/* Each thread takes over the lanes of others until it has enough to do. Returns how many threads' worth. */
static int thin_out(const bz_kernel *kernel, const bz_traffic *traffic, int64_t chain, bz_variant *variant)
{
    const int64_t wanted = kernel->phased ? 128 : 256;
    const int64_t enough =
        kernel->phased ? points_at_once(traffic, wanted) : wanted / bz_max(traffic->streamed_bytes, 4);
    /* Rows that come from the cache are limited by how many lines each load touches. */
    const int64_t row_bytes = kernel->fold.folded * BZ_VECTOR_BYTES / variant->vector;
    const int64_t narrowest = kernel->fold.folded > 16
                                  ? BZ_SECTOR_BYTES / bz_clamp(traffic->loaded_bytes, 1, 8) / variant->vector
                              : traffic->streamed_bytes == 0 && variant->vector > 1 ? row_bytes / BZ_SECTOR_BYTES
                                                                                    : 1;
    int share = 1;
    while (2 * share * variant->vector <= 8 && variant->width > bz_max(narrowest, 1) &&
           kernel->fold.kept * kernel->splits * variant->width > BUSY_THREADS &&
           (2 * chain * share * variant->vector <= enough || (variant->width > BZ_BLOCK && !kernel->phased))) {
        share *= 2;
        variant->width /= 2;
    }
    return share;
}

static void shape_reduction(const bz_kernel *kernel, const bz_traffic *traffic, int lanes, bz_variant *variant)
{
    int64_t chain = bz_ceil_div(kernel->span, lanes);
    /* A phased kernel holds its whole share of the row at once. */
    const int64_t room =
        kernel->phased ? bz_max(REGISTER_BYTES / (chain * bz_max(traffic->loaded_bytes, 4)), 1) : BZ_VECTOR_BYTES;
    const int vector = bz_choose_vector(kernel, traffic, variant->rows ? bz_min(lanes, room) : room, variant);
    if (variant->rows) {
        variant->width = lanes / vector;
        const int share = thin_out(kernel, traffic, chain, variant);
        variant->sets = has_exact_reductions(kernel) ? 1 : share;
        variant->height = bz_max(BZ_BLOCK / variant->width, 1);
        chain *= share;
    } else {
        const int64_t needed = bz_ceil_div(kernel->fold.kept, vector), run = bz_ceil_div(kernel->fold.run, vector);
        const int64_t widest = bz_min(bz_max(BZ_BLOCK / lanes, bz_min(run, BZ_WARP)), BZ_MAX_BLOCK / lanes);
        variant->width = bz_min(widest, needed < BZ_WARP ? needed : bz_pow2_ceil(needed));
        variant->height = lanes;
    }
    const int64_t runs = bz_clamp(points_at_once(traffic, 2 * BYTES_IN_FLIGHT) / vector, variant->sets, 16);
    variant->unroll = kernel->phased || chain <= runs ? chain : runs;
    /* A tile of short rows that come from the cache is done in less time than it takes to start a block. */
    if (variant->rows && kernel->splits == 1 && variant->width <= BZ_WARP && !kernel->phased &&
        traffic->streamed_bytes == 0 && kernel->fold.kept * variant->width >= (int64_t)2 * TURNS * BUSY_THREADS)
        variant->turns = TURNS;
    /* The cache joins a thread's loads well enough, but not its stores, unless they are very few. */
    const int64_t across = (int64_t)variant->width * vector;
    if (variant->rows && kernel->phased && kernel->fold.folded > 4 &&
        across * bz_max(traffic->streamed_bytes, 4) < BZ_SECTOR_BYTES && bz_can_stage(kernel, traffic, true))
        bz_stage(kernel, traffic, (int)(across * variant->height * chain), variant);
}

/* What each thread of a scan holds. For wide elements, measurement moves it either way. */
static int scan_bytes(const bz_kernel *kernel, const bz_variant *variant)
{
    const int itemsize = bz_scan_itemsize(kernel), usual = BZ_SCAN_TILE_BYTES / BZ_BLOCK;
    if (itemsize < 8 || !variant->looks_back)
        return usual;
    return variant->rows ? 2 * usual : bz_scan_lines(kernel) * itemsize == BOARD_LINE_BYTES ? usual / 2 : usual;
}

/* A few columns that no vector fits go through shared memory, so that each thread has a stretch of one to itself. */
static bool shape_narrow_scan(const bz_kernel *kernel, const bz_traffic *traffic, bz_variant *variant)
{
    const int64_t columns = kernel->fold.kept, itemsize = bz_scan_itemsize(kernel);
    if (variant->rows || kernel->splits == 1 || columns == bz_pow2_floor(columns) ||
        columns * itemsize > BOARD_LINE_BYTES / 2 || !bz_can_stage(kernel, traffic, false))
        return false;
    bz_choose_vector(kernel, traffic, 1, variant);
    variant->unroll = BZ_SCAN_TILE_BYTES / BZ_BLOCK / itemsize;
    variant->width = columns;
    variant->height = kernel->span / variant->unroll;
    variant->team = variant->looks_back = variant->prefetches = 1;
    return bz_stage(kernel, traffic, (int)(columns * kernel->span), variant);
}

/* A sector that two blocks each write part of costs as much as several whole ones, so those should be few. */
static bool wants_wide_tile(const bz_kernel *kernel, const bz_traffic *traffic)
{
    const int64_t lines = bz_scan_lines(kernel), itemsize = bz_scan_itemsize(kernel);
    return kernel->fold.run >= 4 * lines && bz_pow2_ceil(kernel->span) * lines * itemsize == BZ_SCAN_TILE_BYTES &&
           kernel->splits <= 1 << BOARD_BITS * WIDE_BOARD_LEVELS && traffic->loaded_bytes <= 2 * itemsize &&
           traffic->cost <= LEAN_COST / 8 && bz_stores_across_sectors(kernel, traffic);
}

static void shape_scan(const bz_kernel *kernel, const bz_traffic *traffic, bz_variant *variant)
{
    const int itemsize = bz_scan_itemsize(kernel), lines = bz_scan_lines(kernel);
    const int64_t extent = bz_pow2_ceil(kernel->span);
    if (shape_narrow_scan(kernel, traffic, variant))
        return;
    if (variant->rows && !kernel->scatters && extent > 2 && bz_can_stage(kernel, traffic, true)) {
        bz_choose_vector(kernel, traffic, 1, variant);
        variant->unroll = bz_min(extent, BYTES_IN_FLIGHT / itemsize);
        variant->team = variant->width = extent / variant->unroll;
        variant->height = BZ_BLOCK / variant->width;
        bz_stage(kernel, traffic, BZ_BLOCK * variant->unroll, variant);
        return;
    }
    const int64_t vector =
        bz_choose_vector(kernel, traffic, bz_min(BZ_SECTOR_BYTES / itemsize, variant->rows ? extent : lines), variant);
    variant->looks_back = kernel->splits > 1;
    const int64_t unroll = bz_clamp(scan_bytes(kernel, variant) / (vector * itemsize), 1, 32);
    variant->prefetches = variant->looks_back && (variant->rows || kernel->fold.kept <= lines);
    if (variant->rows) {
        variant->width =
            bz_max(extent / (vector * unroll), bz_clamp(BZ_SECTOR_BYTES / (vector * itemsize), 1, extent / vector));
        variant->height = variant->looks_back ? 1 : bz_max(BZ_BLOCK / variant->width, 1);
        variant->unroll = extent / (vector * variant->width);
        variant->team = bz_min(variant->width, BZ_WARP);
    } else if (wants_wide_tile(kernel, traffic)) {
        variant->width = lines / vector * 2;
        variant->height = BZ_MAX_BLOCK / variant->width;
        variant->unroll = extent / variant->height;
        variant->team = 1;
    } else {
        variant->unroll = bz_min(unroll, extent);
        variant->height = extent / variant->unroll;
        variant->width = bz_max(lines / vector, variant->looks_back ? 1 : BZ_BLOCK / variant->height);
        /* The threads of a warp take narrow rows in turn, so that together they read whole lines of memory. */
        const bool narrow = variant->width * vector * itemsize < BOARD_LINE_BYTES;
        variant->team = narrow ? bz_clamp(BZ_WARP / variant->width, 1, variant->height) : 1;
    }
}

static void shape_pack(const bz_kernel *kernel, const bz_traffic *traffic, bz_variant *variant)
{
    bz_choose_vector(kernel, traffic, 1, variant);
    variant->width = BZ_BLOCK;
    variant->height = 1;
    variant->team = BZ_WARP;
    variant->unroll = bz_ceil_div(kernel->span, BZ_BLOCK);
    variant->looks_back = variant->prefetches = true;
}

static void shape_transform(const bz_kernel *kernel, const bz_traffic *traffic, bz_variant *variant)
{
    variant->unroll = bz_choose_vector(kernel, traffic, 1, variant);
    variant->team = variant->width = bz_pow2_ceil(kernel->span);
    variant->height = bz_max(BZ_BLOCK / variant->width, 1);
}

static bool is_narrow(const bz_kernel *kernel)
{
    int64_t bits = kernel->fold.kept | kernel->fold.folded;
    for (int i = 0; i < kernel->operand_count; i++)
        for (int d = 0; d < kernel->ndim; d++)
            bits |= bz_abs(kernel->operands[i].strides[d]);
    return bits <= INT32_MAX;
}

/* A step has too few threads to be short of registers. An elementwise one takes no time to load, so it is done soonest
 * with a thread for each point, in small blocks. */
static void spread_out(bz_kernel *kernel, bz_variant *variant)
{
    variant->resident = 0;
    if (kernel->reductions > 0 || kernel->scans || kernel->kept_ndim > 0)
        return;
    variant->vector = variant->unroll = 1;
    kernel->span = variant->team = variant->width = BZ_LONE_STEP_THREADS;
    _Static_assert(ACCESS_STRIDED == 0, "the accesses are cleared");
    memset(variant->operands, 0, kernel->operand_count * sizeof variant->operands[0]);
}

void bz_cuda_geometry(bz_kernel *kernel, int lanes, bool is_step, bz_geometry *geometry)
{
    bz_variant *variant = &geometry->variant;
    bz_traffic traffic;
    bz_survey(kernel, &traffic);
    memset(variant, 0, offsetof(bz_variant, operands));
    variant->rows = bz_goes_by_rows(&kernel->fold);
    variant->sets = variant->turns = 1;
    const int crossing = kernel->reductions > 0 || kernel->scans ? -1 : crossing_axis(kernel, &traffic);
    const bool in_order = bz_reduces_in_order(kernel);
    if (in_order)
        bz_shape_in_order(kernel, &traffic, variant);
    else if (kernel->reductions > 0)
        shape_reduction(kernel, &traffic, lanes, variant);
    else if (kernel->transforms)
        shape_transform(kernel, &traffic, variant);
    else if (kernel->packs)
        shape_pack(kernel, &traffic, variant);
    else if (kernel->scans)
        shape_scan(kernel, &traffic, variant);
    else if (crossing >= 0)
        shape_crossed_map(kernel, &traffic, crossing, variant);
    else
        shape_map(kernel, &traffic, variant);
    if (!kernel->scans && !in_order)
        variant->team = variant->rows ? variant->width : variant->height;
    /* Left to itself, the compiler spends registers until too few threads fit to keep memory busy. */
    const int64_t held = bz_max(bz_max(traffic.loaded_bytes, 4 * traffic.loads / variant->vector),
                                kernel->scans ? bz_scan_itemsize(kernel) : 0);
    const bool lean = held * variant->unroll * variant->vector <= 128 && traffic.cost <= LEAN_COST;
    variant->resident = (lean ? BZ_MAX_BLOCK : 0) / (variant->width * variant->height);
    variant->resident += lean && kernel->packs; /* its values leave their registers before it waits */
    variant->narrow = is_narrow(kernel);
    if (is_step)
        spread_out(kernel, variant);
    kernel->splits = bz_ceil_div(kernel->fold.folded, kernel->span);
    geometry->kept_blocks = bz_ceil_div(kernel->fold.kept, variant->rows ? variant->height * variant->turns
                                                                         : variant->width * variant->vector);
}

#include "cuda/geometry.h"

enum {
    THREADS = 256,
    MAX_THREADS = 1024,
    WARP = 32,
    VECTOR_BYTES = 16,
    MAX_CHAIN = 16,            /* sequential additions in a row's lane: as many as in NumPy's pairwise sum */
    WANTED_BLOCKS = 4096,      /* enough that the last wave of them is a small part of the time */
    ALWAYS_COMPILED = 1 << 16, /* points from which a fusion that the interpreter lacks is worth a compile */
    SCAN_TILE_BYTES = 32 << 10,
    BYTES_IN_FLIGHT = 64, /* for each thread, to cover the latency of memory */
    UNROLLED_COST = 768,
};

static int64_t clamp(int64_t value, int64_t low, int64_t high) { return bz_max(low, bz_min(value, high)); }
static int64_t points_of(const bz_fold *fold) { return fold->kept * fold->folded; }
static bool goes_by_rows(const bz_fold *fold) { return fold->run == 1 || points_of(fold) <= BZ_STEP_POINTS; }

static int plan_rows(const bz_fold *fold, int64_t *span)
{
    const int64_t busy = points_of(fold) <= BZ_STEP_POINTS ? MAX_THREADS : 1 << 18;
    /* Enough lanes for a vector load, where the rows allow one. */
    int64_t lanes =
        bz_max(bz_pow2_ceil(bz_ceil_div(fold->folded, MAX_CHAIN / 2)), bz_min(fold->folded & -fold->folded, 4));
    while (2 * lanes * fold->kept <= busy && lanes < fold->folded)
        lanes *= 2;
    lanes = bz_min(lanes, MAX_THREADS);
    *span = bz_min(fold->folded, lanes * MAX_CHAIN);
    return (int)lanes;
}

static int plan_columns(const bz_fold *fold, int64_t *span)
{
    const int64_t across = bz_min(bz_ceil_div(fold->run, 4), WARP);
    const int64_t lanes =
        bz_min(bz_pow2_floor(THREADS / across), bz_pow2_ceil(bz_ceil_div(fold->folded, MAX_CHAIN / 2)));
    const int64_t blocks = bz_ceil_div(fold->kept, 4 * (THREADS / lanes));
    const int64_t splits = clamp(WANTED_BLOCKS / blocks, 1, bz_ceil_div(fold->folded, lanes * MAX_CHAIN));
    *span = bz_min(fold->folded, bz_round_up(bz_ceil_div(fold->folded, splits), lanes * MAX_CHAIN / 2));
    return (int)lanes;
}

static int plan_reduction(const bz_fold *fold, int64_t *span)
{
    return goes_by_rows(fold) ? plan_rows(fold, span) : plan_columns(fold, span);
}

unsigned bz_cuda_fusions(const bz_device *device, const bz_fold *fold)
{
    (void)device;
    if (points_of(fold) < ALWAYS_COMPILED)
        return 0;
    int64_t span;
    const int64_t lanes = plan_reduction(fold, &span);
    return BZ_FUSE_SIBLINGS | (fold->folded <= lanes * MAX_CHAIN ? BZ_FUSE_PHASES : 0);
}

static const bz_instruction *scan_of(const bz_kernel *kernel)
{
    const bz_instruction *instruction = kernel->instructions;
    while (instruction->code != BZ_SCAN)
        instruction++;
    return instruction;
}

/* The neighbouring scans that one block takes together. */
static int64_t scan_lines(const bz_kernel *kernel)
{
    const int itemsize = (int)bz_max(bz_itemsize(scan_of(kernel)->dtype), 4);
    return goes_by_rows(&kernel->fold) ? 1 : bz_min(kernel->fold.run, BOARD_LINE_BYTES / itemsize);
}

static int operand_bytes(const bz_kernel *kernel)
{
    int bytes = 0;
    for (int i = 0; i < kernel->operand_count; i++)
        bytes += kernel->operands[i].read && !kernel->operands[i].outer ? bz_itemsize(kernel->operands[i].dtype) : 0;
    return bytes;
}

static int64_t scan_span(const bz_kernel *kernel)
{
    const bz_dtype dtype = scan_of(kernel)->dtype;
    int itemsize = (int)bz_max(bz_itemsize(dtype), 4);
    /* Integers come out the same in any order, so the tile can make room for values that wait beside them. */
    if (!bz_is_inexact(dtype) && kernel->scatters)
        itemsize = (int)clamp(operand_bytes(kernel), itemsize, VECTOR_BYTES);
    return bz_min(kernel->fold.folded, bz_pow2_floor(SCAN_TILE_BYTES / itemsize / scan_lines(kernel)));
}

int bz_cuda_split(bz_kernel *kernel)
{
    int lanes = 0;
    if (kernel->reductions > 0)
        lanes = plan_reduction(&kernel->fold, &kernel->span);
    else if (kernel->scans)
        kernel->span = scan_span(kernel);
    kernel->splits = bz_ceil_div(kernel->fold.folded, kernel->span);
    return lanes;
}

bz_axes bz_moving_axes(const bz_kernel *kernel, const bz_operand *operand)
{
    bz_axes axes = 0;
    for (int d = 0; d < kernel->ndim; d++)
        axes |= (bz_axes)(operand->strides[d] != 0) << d;
    return axes;
}

int bz_cuda_cost(const bz_kernel *kernel)
{
    int cost = 0;
    for (int i = 0; i < kernel->instruction_count; i++) {
        const bz_instruction *instruction = &kernel->instructions[i];
        const bz_loop *loop = &bz_loops[instruction->loop];
        const bool heavy = instruction->loop != 0 && (bz_ops[loop->op].flags & BZ_HEAVY || loop->op == BZ_DIVIDE);
        if (!instruction->outer && instruction->code != BZ_CONSTANT)
            cost += (heavy ? 24 : 1) * (bz_is_complex(loop->in[0]) ? 4 : 1);
    }
    return cost;
}

/* Which operands are loaded or stored at every point, rather than counted or reached through offsets. */
static void find_direct(const bz_kernel *kernel, bool *direct)
{
    memset(direct, 0, kernel->operand_count);
    for (int i = 0; i < kernel->instruction_count; i++) {
        const bz_instruction *instruction = &kernel->instructions[i];
        if ((instruction->code == BZ_LOAD || instruction->code == BZ_STORE) && !instruction->outer)
            direct[instruction->slot] = true;
    }
}

/* True if the operand is large enough that its traffic decides the kernel's speed. */
static bool is_major(const bz_kernel *kernel, const bz_operand *operand)
{
    int64_t repeats = 1;
    for (int d = 0; d < kernel->ndim; d++)
        repeats *= operand->strides[d] == 0 ? kernel->dims[d] : 1;
    return repeats < 4;
}

static bool is_aligned(const bz_kernel *kernel, const bz_operand *operand, int fast, int vector)
{
    const int itemsize = bz_itemsize(operand->dtype);
    int64_t bits = (intptr_t)bz_operand_data(operand);
    for (int d = 0; d < kernel->ndim; d++)
        bits |= d == fast ? 0 : operand->strides[d];
    return operand->strides[fast] == itemsize && (bits & (vector * itemsize - 1)) == 0;
}

static int find_partner(const bz_kernel *kernel, const bool *direct, int slot, int fast, int vector)
{
    const bz_operand *own = &kernel->operands[slot];
    for (int i = 0; i < kernel->operand_count && !own->written; i++) {
        const bz_operand *other = &kernel->operands[i];
        if (direct[i] && other->read && other->buffer == own->buffer && other->dtype == own->dtype &&
            other->offset + bz_itemsize(own->dtype) == own->offset &&
            bz_same_dims(kernel->ndim, other->strides, own->strides) && is_aligned(kernel, other, fast, vector))
            return i;
    }
    return -1;
}

/* Chooses each operand's access, and tells whether all the major ones have a quick one. */
static bool try_vector(const bz_kernel *kernel, const bool *direct, int fast, int vector, bz_variant *variant)
{
    bool quick = true;
    for (int i = 0; i < kernel->operand_count; i++) {
        const bz_operand *operand = &kernel->operands[i];
        int access = ACCESS_STRIDED, partner = 0;
        if (!direct[i] || fast < 0)
            access = ACCESS_STRIDED;
        else if (operand->strides[fast] == 0 && !operand->written)
            access = ACCESS_SAME;
        else if (is_aligned(kernel, operand, fast, vector))
            access = ACCESS_VECTOR;
        else if (vector > 1 && (partner = find_partner(kernel, direct, i, fast, vector)) >= 0)
            access = ACCESS_SHIFTED;
        else
            quick &= !is_major(kernel, operand);
        variant->operands[i].access = access;
        variant->operands[i].partner = bz_max(partner, 0);
    }
    return quick;
}

static int choose_vector(const bz_kernel *kernel, int64_t limit, bz_variant *variant)
{
    bool direct[BZ_MAX_OPERANDS];
    find_direct(kernel, direct);
    const int fast = (variant->rows ? kernel->ndim : kernel->kept_ndim) - 1;
    const int first = variant->rows ? kernel->kept_ndim : 0;
    int widest = 1;
    for (int i = 0; i < kernel->operand_count; i++)
        widest = (int)bz_max(widest, direct[i] ? bz_itemsize(kernel->operands[i].dtype) : 0);
    limit = bz_min(limit, bz_min(VECTOR_BYTES / widest, 128 / bz_max(operand_bytes(kernel), 1)));
    for (int i = 0; i < kernel->instruction_count; i++)
        limit = bz_min(limit, 4 * VECTOR_BYTES / bz_itemsize(kernel->instructions[i].dtype));
    /* A thread's neighbours must not straddle the end of the fastest axis, unless nothing comes after it. */
    if (fast != first)
        limit = fast < 0 ? 1 : bz_min(limit, kernel->dims[fast] & -kernel->dims[fast]);
    int vector = (int)bz_pow2_floor(limit);
    while (!try_vector(kernel, direct, fast, vector, variant) && vector > 1)
        vector /= 2;
    return variant->vector = vector;
}

static int choose_unroll(const bz_kernel *kernel, int vector)
{
    const int64_t for_latency = bz_ceil_div(BYTES_IN_FLIGHT, vector * bz_max(operand_bytes(kernel), 4));
    const int64_t for_code = UNROLLED_COST / (vector * bz_max(bz_cuda_cost(kernel), 1));
    return (int)bz_pow2_floor(clamp(bz_min(for_latency, for_code), 1, 8));
}

/* An axis other than the fastest along which some major operand is contiguous, or -1. */
static int crossing_axis(const bz_kernel *kernel, const bool *direct)
{
    const int fast = kernel->ndim - 1;
    for (int i = 0; i < kernel->operand_count && fast > 0 && kernel->dims[fast] >= WARP / 2; i++) {
        const bz_operand *operand = &kernel->operands[i];
        int closest = fast;
        for (int d = 0; d < fast; d++)
            if (operand->strides[d] != 0 && bz_abs(operand->strides[d]) < bz_abs(operand->strides[closest]))
                closest = d;
        if (direct[i] && closest != fast && is_major(kernel, operand))
            return closest;
    }
    return -1;
}

/* Operands of mixed layout are read in tiles, which span the fastest axis of each. */
static void shape_tiles(bz_kernel *kernel, const bool *direct, int axis, bz_geometry *geometry)
{
    bz_variant *variant = &geometry->variant;
    int order[BZ_MAXDIMS];
    for (int d = 0; d < kernel->ndim; d++)
        order[d] = d;
    bz_kernel_arrange(kernel, order, bz_axis_bit(axis));
    variant->rows = false;
    choose_vector(kernel, 1, variant);
    const int across = kernel->ndim - 1, bytes = operand_bytes(kernel);
    if (kernel->fold.folded <= WARP / 2) {
        /* So few neighbours that one thread takes them all, and the cache joins their loads. */
        variant->unroll = bz_min(bz_pow2_ceil(kernel->fold.folded), 8);
        geometry->height = (int)bz_ceil_div(kernel->fold.folded, variant->unroll);
    } else {
        variant->unroll = bz_cuda_cost(kernel) * 16 > UNROLLED_COST || bytes > 16 ? 4 : bytes > 4 ? 8 : 16;
        geometry->height = variant->unroll == 16 ? 4 : 8;
        for (int i = 0; i < kernel->operand_count; i++) {
            const int64_t *strides = kernel->operands[i].strides;
            if (direct[i] && !kernel->operands[i].written && strides[across] != 0 &&
                bz_abs(strides[across]) < bz_abs(strides[across - 1]))
                variant->operands[i].access = ACCESS_TRANSPOSED;
        }
    }
    variant->fixed_width = geometry->width = THREADS / geometry->height;
    kernel->span = (int64_t)variant->unroll * geometry->height;
}

static void shape_map(bz_kernel *kernel, bz_geometry *geometry)
{
    bz_variant *variant = &geometry->variant;
    bool direct[BZ_MAX_OPERANDS];
    find_direct(kernel, direct);
    const int axis = crossing_axis(kernel, direct);
    if (axis >= 0) {
        shape_tiles(kernel, direct, axis, geometry);
    } else {
        const int vector =
            choose_vector(kernel, bz_max(UNROLLED_COST * 4 / bz_max(bz_cuda_cost(kernel), 1), 1), variant);
        variant->unroll = choose_unroll(kernel, vector);
        variant->fixed_width = geometry->width = THREADS;
        geometry->height = 1;
        kernel->span = (int64_t)THREADS * vector * variant->unroll;
    }
    kernel->splits = bz_ceil_div(kernel->fold.folded, kernel->span);
}

static void shape_reduction(const bz_kernel *kernel, int lanes, bz_geometry *geometry)
{
    bz_variant *variant = &geometry->variant;
    const int64_t chain = bz_pow2_ceil(bz_ceil_div(kernel->span, lanes));
    /* A phased kernel holds its whole share of the row at once. */
    const int64_t room = kernel->phased ? bz_max(256 / (chain * bz_max(operand_bytes(kernel), 4)), 1) : VECTOR_BYTES;
    const int vector = choose_vector(kernel, variant->rows ? bz_min(lanes, room) : room, variant);
    variant->unroll = kernel->phased ? chain : bz_min(chain, choose_unroll(kernel, vector));
    if (variant->rows) {
        geometry->width = lanes / vector;
        geometry->height = (int)bz_max(THREADS / geometry->width, 1);
    } else {
        const int64_t wanted = bz_max(THREADS / lanes, bz_min(bz_ceil_div(kernel->fold.run, vector), WARP));
        geometry->width = (int)bz_min(bz_min(wanted, MAX_THREADS / lanes), bz_ceil_div(kernel->fold.kept, vector));
        geometry->height = lanes;
    }
}

static void shape_scan(const bz_kernel *kernel, bz_geometry *geometry)
{
    bz_variant *variant = &geometry->variant;
    const int itemsize = (int)bz_max(bz_itemsize(scan_of(kernel)->dtype), 4);
    const int64_t extent = bz_pow2_ceil(kernel->span), lines = scan_lines(kernel);
    const int64_t vector =
        choose_vector(kernel, bz_min(2 * VECTOR_BYTES / itemsize, variant->rows ? extent : lines), variant);
    const int64_t unroll =
        clamp(SCAN_TILE_BYTES / THREADS / (vector * itemsize), 1, variant->rows && kernel->scatters ? 8 : 16);
    if (variant->rows) {
        /* A row's threads cover at least one sector of memory with each load. */
        const int64_t fewest = clamp(2 * VECTOR_BYTES / (vector * itemsize), 1, extent / vector);
        geometry->width = (int)bz_max(extent / (vector * unroll), fewest);
        geometry->height = kernel->splits > 1 ? 1 : (int)bz_max(THREADS / geometry->width, 1);
        variant->unroll = extent / (vector * geometry->width);
    } else {
        variant->unroll = bz_min(unroll, extent);
        geometry->height = (int)(extent / variant->unroll);
        geometry->width = (int)bz_max(bz_ceil_div(lines, vector), kernel->splits > 1 ? 1 : THREADS / geometry->height);
    }
}

static bool is_narrow(const bz_kernel *kernel)
{
    int64_t bits = kernel->fold.kept | kernel->fold.folded;
    for (int i = 0; i < kernel->operand_count; i++)
        for (int d = 0; d < kernel->ndim; d++)
            bits |= bz_abs(kernel->operands[i].strides[d]);
    return bits <= INT32_MAX;
}

void bz_cuda_geometry(bz_kernel *kernel, int lanes, bz_geometry *geometry)
{
    bz_variant *variant = &geometry->variant;
    variant->rows = goes_by_rows(&kernel->fold);
    variant->fixed_width = 0;
    if (kernel->reductions > 0)
        shape_reduction(kernel, lanes, geometry);
    else if (kernel->scans)
        shape_scan(kernel, geometry);
    else
        shape_map(kernel, geometry);
    variant->narrow = is_narrow(kernel);
    variant->max_threads = bz_max(bz_pow2_ceil((int64_t)geometry->width * geometry->height), THREADS);
    geometry->kept_blocks =
        bz_ceil_div(kernel->fold.kept, variant->rows ? geometry->height : geometry->width * variant->vector);
}

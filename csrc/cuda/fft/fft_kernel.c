/* fft_kernel.c: when and how the kernel in cuda/fft.cuh runs. A long transform takes two or three passes of it. */
#include "cuda/compiler.h"
#include "cuda/fft/fft_stages.h"
#include "cuda/fft/fourier.h"
#include "cuda/fused/order.h"

#include "shared/types.h"

#include "shared/fft.h"

enum {
    LEAST_POINTS = 1 << 18,           /* less work would never repay the compiler */
    LEAST_CONVOLVED_POINTS = 1 << 21, /* nor a launch that makes a table */
    SHORTEST = 16,
    SHORTEST_HALVED = 64,
    USUAL_POINTS = 16, /* of a thread; its share of the registers holds that many */
    LONGEST_COLUMN = 4096,
    LONGEST_PASS = 2047, /* beyond which tiles are so narrow that one more pass is quicker */
    BLOCK_THREADS = 128,
    TILE_BYTES = 64 << 10, /* leaves a multiprocessor the registers for two blocks */
    BANK_BYTES = 128,      /* one cycle of shared memory */
    /* How much of each row a tile of columns takes: at the least, worth a tile twice the size, and at the most. */
    NARROW_BYTES = 32,
    FAIR_BYTES = 128,
    WIDE_BYTES = 256,
    MAX_PASSES = 3,
    MAX_LAYERS = 65535, /* of a grid */
};

typedef struct {
    int mode, weights, point_bytes;
    int64_t length;
    int64_t columns_in, columns_out; /* neighbouring transforms that lie side by side; one for rows */
    bool paired, halved;
    FftArguments args;
} pass;

typedef struct {
    pass whole;
    int passes; /* none if the kernel cannot do it */
    int64_t lengths[MAX_PASSES];
} plan;

static int largest_tile(const bz_gpu *gpu)
{
    return gpu->shared_bytes >= TILE_BYTES * 5 / 2 ? 2 * TILE_BYTES : TILE_BYTES;
}

static int register_points(const bz_fft_stages *stages) { return USUAL_POINTS * (stages->has_large_radix ? 2 : 1); }

/* The points' worth of registers or of shared memory, whichever is more, that one transform takes. */
static int footprint(const bz_fft_stages *stages)
{
    return (int)bz_max(stages->span, (int64_t)register_points(stages) * stages->team);
}

/* A convolution spends longer on arithmetic, so it gains more from a second block than from a wide tile. */
static int column_bytes(const bz_gpu *gpu, const bz_fft_stages *stages)
{
    const int points = footprint(stages);
    const bool is_fair = stages->span == stages->length ? TILE_BYTES / points >= FAIR_BYTES
                                                        : TILE_BYTES / stages->span >= FAIR_BYTES / 2;
    return (int)bz_pow2_floor(is_fair ? bz_min(TILE_BYTES / points, WIDE_BYTES) : largest_tile(gpu) / points);
}

/* So few that neighbouring threads have to take several points of each to fill a sector. */
static bool are_few(int64_t columns, const pass *p) { return columns * p->point_bytes < NARROW_BYTES; }

/* How many transforms a block takes. Of rows, it takes more while that fills its last warp better. */
static int width_of(const bz_gpu *gpu, const pass *p, const bz_fft_stages *stages)
{
    int width = (int)bz_max(BLOCK_THREADS / stages->team, 1);
    if (p->columns_in > 1) {
        width = (int)bz_max(bz_pow2_floor(width), column_bytes(gpu, stages) / p->point_bytes);
        return are_few(p->columns_out, p) && p->columns_out < width ? width - width % (int)p->columns_out : width;
    }
    while ((-width * stages->team & (BZ_WARP - 1)) > width * stages->team / 8 &&
           (width + 1) * stages->team <= 2 * BLOCK_THREADS)
        width++;
    return width;
}

static int side_by_side(int64_t columns, const pass *p, int width)
{
    return are_few(columns, p) && width % columns == 0 ? (int)columns : width;
}

static int launch(bz_device *device, pass *p, unsigned layers)
{
    const bz_fft_stages stages = bz_plan_fft_stages(p->length);
    const int span = stages.span, team = stages.team, width = width_of(bz_gpu_of(device), p, &stages);
    const int banks = BANK_BYTES / p->point_bytes;
    const int columns_in = side_by_side(p->columns_in, p, width), columns_out = side_by_side(p->columns_out, p, width);
    char radices[4 * BZ_MAX_FFT_STAGES], *end = radices;
    for (int s = 0; s < stages.count; s++)
        end += PyOS_snprintf(end, radices + sizeof radices - end, "%s%d", s > 0 ? "," : "", stages.radices[s]);
    /* The transforms that share a bank cycle start as many banks apart as each has threads in it. */
    const int pitch =
        p->columns_in > 1 ? (int)(bz_round_up(span + team, banks) + bz_max(banks / columns_in, 1)) : span + team;
    const int64_t resident = TILE_BYTES * 2 / p->point_bytes / register_points(&stages); /* threads */
    void *function = bz_cuda_kernel(
        device, "fft",
        "#define REAL f%d\n#define MODE %d\n#define LENGTH %d\n#define SPAN %d\n#define RADICES %s\n#define WIDTH %d\n"
        "#define PITCH %d\n#define COLUMNS_IN %d\n#define COLUMNS_OUT %d\n#define PAIRED %d\n#define HALVED %d\n"
        "#define BLOCKS %d\n#define WEIGHTS %d\n#include \"cuda/fft.cuh\"\n",
        4 * p->point_bytes, p->mode, stages.length, span, radices, width, pitch, columns_in, columns_out, p->paired,
        p->halved, (int)bz_max(resident / bz_round_up((int64_t)width * team, BZ_WARP), 1), p->weights);
    bz_launch shape = {
        .grid = {1}, .block = {width * team}, .shared_bytes = width * pitch * p->point_bytes, .starts_early = true};
    BZ_AUTO_BUFFER bz_buffer *table = NULL;
    if (span != stages.length) {
        if (function == NULL ||
            (table = bz_buffer_allocated(device, (size_t)FFT_TABLES * span * p->point_bytes)) == NULL)
            return -1;
        p->args.table = table->data;
        if (bz_cuda_launch(device, function, &shape, &p->args) < 0)
            return -1;
    }
    p->args.total = p->args.counts[0] * p->args.counts[1] * p->args.counts[2];
    shape.grid[0] = (unsigned)bz_ceil_div(p->args.total, width);
    shape.grid[1] = layers;
    return bz_cuda_launch(device, function, &shape, &p->args);
}

static bool is_aligned(const FftSide *side, int bytes)
{
    return ((intptr_t)side->data | side->steps[0] | side->steps[1]) % bytes == 0;
}

static bool is_paired(const FftSide *side, int point_bytes)
{
    return 2 * side->stride == point_bytes && is_aligned(side, point_bytes);
}

static bool is_readable(const FftSide *side, const bz_array *a)
{
    return a == NULL || (is_aligned(side, bz_itemsize(a->dtype)) && side->stride % bz_itemsize(a->dtype) == 0);
}

/* A real transform is of half as many complex points if `packed`, and is otherwise half of a complex one. */
static pass describe(const bz_fft *fft, const bz_fft_batches *batches, bool packed)
{
    const bz_fft_batch *inner = &batches->inner, *outer = &batches->outer;
    const bool is_inverse = fft->kind == BZ_FFT_INVERSE || fft->kind == BZ_FFT_TO_REAL;
    pass p = {
        .point_bytes = 2 * bz_itemsize(bz_real_dtype(fft->out->dtype)),
        .length = fft->lengths[0] / (packed ? 2 : 1),
        .halved = fft->kind == BZ_FFT_FROM_REAL && !packed,
        .args = {.in = {bz_data(fft->in), fft->in->strides[fft->axes[0]], {inner->in_step, outer->in_step}, 0},
                 .out = {bz_data(fft->out), fft->out->strides[fft->axes[0]], {inner->out_step, outer->out_step}, 0},
                 .counts = {(u32)inner->count, (u32)outer->count, 1},
                 .done = 1,
                 .spread = 1,
                 .whole = fft->lengths[0],
                 .scale = bz_fft_factor(fft),
                 .sign = is_inverse ? -1 : 1}};
    if (fft->weights != NULL) {
        p.weights = bz_is_complex(fft->weights->dtype) ? FFT_COMPLEX_WEIGHTS : FFT_REAL_WEIGHTS;
        p.args.weights = (FftSide){
            bz_data(fft->weights), fft->weights->strides[fft->axes[0]], {inner->weight_step, outer->weight_step}, 0};
    }
    p.mode = packed                          ? (is_inverse ? FFT_TO_REAL : FFT_FROM_REAL)
             : bz_is_complex(fft->in->dtype) ? FFT_COMPLEX
                                             : FFT_WIDENING;
    if (p.mode == FFT_FROM_REAL)
        p.paired =
            is_paired(&p.args.in, p.point_bytes) && (fft->weights == NULL || is_paired(&p.args.weights, p.point_bytes));
    else
        p.paired = p.mode == FFT_TO_REAL && is_paired(&p.args.out, p.point_bytes);
    p.columns_in = p.columns_out = inner->out_step < p.args.out.stride ? inner->count : 1;
    return p;
}

static bool fits(int64_t length, int64_t longest, bool convolves)
{
    if (length < 2 || length > longest)
        return false;
    const bz_fft_stages stages = bz_plan_fft_stages(length);
    return footprint(&stages) <= longest && (convolves || stages.span == length);
}

/* The largest divisor of `length` whose power `degree` is no greater than it. */
static int64_t divisor_near_root(int64_t length, int degree)
{
    int64_t divisor = (int64_t)(__builtin_pow((double)length, 1.0 / degree) + 1e-6);
    while (length % divisor != 0)
        divisor--;
    return divisor;
}

/* Columns that need the narrowest tiles, and much arithmetic too, leave memory idle in a single pass. */
static bool gains_from_two_passes(const pass *p, int64_t longest_column)
{
    const bz_fft_stages stages = bz_plan_fft_stages(p->length);
    return !are_few(p->columns_in, p) && !p->halved && (stages.span != stages.length || stages.has_large_radix) &&
           footprint(&stages) > longest_column / 2 && divisor_near_root(p->length, 2) > 2;
}

/* Sets the length of each pass and returns their number, or 0 if the kernel cannot do this transform. */
static int plan_passes(const bz_gpu *gpu, const pass *p, int64_t *lengths)
{
    const int64_t longest_column = bz_min(largest_tile(gpu) / NARROW_BYTES, LONGEST_COLUMN);
    if (p->length < (p->halved ? SHORTEST_HALVED : SHORTEST))
        return 0;
    const bool divides = p->mode <= FFT_WIDENING && p->args.counts[1] <= MAX_LAYERS;
    if (fits(lengths[0] = p->length, p->columns_in > 1 ? longest_column : largest_tile(gpu) / p->point_bytes, true) &&
        !(divides && gains_from_two_passes(p, longest_column)))
        return 1;
    if (!divides)
        return 0;
    for (int passes = 2; passes <= MAX_PASSES; passes++) {
        int planned = 0;
        for (int64_t rest = p->length; planned < passes; rest /= lengths[planned++]) {
            lengths[planned] = divisor_near_root(rest, passes - planned);
            if (lengths[planned] < SHORTEST || !fits(lengths[planned], LONGEST_PASS, false))
                break;
        }
        if (planned == passes)
            return passes;
    }
    /* The last pass always moves columns, so it can be very short. */
    lengths[1] = divisor_near_root(p->length, 2);
    lengths[0] = p->length / lengths[1];
    return fits(lengths[0], longest_column, true) && fits(lengths[1], longest_column, true) ? 2 : 0;
}

static plan plan_for(const bz_fft *fft, const bz_fft_batches *batches)
{
    const bz_gpu *gpu = bz_gpu_of(bz_device_of(fft->in));
    const bool packs = fft->kind > BZ_FFT_INVERSE && fft->lengths[0] % 2 == 0;
    plan made = {.whole = describe(fft, batches, packs)};
    if (packs || fft->kind != BZ_FFT_TO_REAL)
        made.passes = plan_passes(gpu, &made.whole, made.lengths);
    /* cuFFT is quick on long packed rows, but not on columns. */
    if (made.passes == 0 && made.whole.mode == FFT_FROM_REAL && made.whole.columns_in > 1) {
        made.whole = describe(fft, batches, false);
        made.passes = plan_passes(gpu, &made.whole, made.lengths);
    }
    return made;
}

bool bz_fft_kernel_suits(const bz_fft *fft, const bz_fft_batches *batches)
{
    if (fft->rank > 1 || fft->out->size < LEAST_POINTS)
        return false;
    const bz_gpu *gpu = bz_gpu_of(bz_device_of(fft->in));
    const plan made = plan_for(fft, batches);
    const pass *p = &made.whole;
    const int64_t in_step = bz_abs(batches->inner.in_step);
    if (p->columns_in == 1 && batches->inner.count > 1 && in_step != 0 && in_step < bz_abs(p->args.in.stride))
        return false; /* it would read columns as if they were rows */
    for (int i = 0; i < made.passes; i++) {
        const bz_fft_stages stages = bz_plan_fft_stages(made.lengths[i]);
        const bool is_row_per_thread = stages.team == 1 && made.passes == 1 && p->columns_in == 1;
        const int64_t transforms = batches->inner.count * batches->outer.count * (p->length / stages.length);
        if (is_row_per_thread || transforms > INT32_MAX ||
            (stages.span != stages.length && transforms * stages.length < LEAST_CONVOLVED_POINTS))
            return false;
    }
    /* It computes its twiddle factors, which takes fast arithmetic. */
    return made.passes > 0 && (p->point_bytes < 16 || gpu->double_slowdown <= 4) &&
           gpu->shared_bytes >= TILE_BYTES * 3 / 2 && is_readable(&p->args.in, fft->in) &&
           is_readable(&p->args.weights, fft->weights);
}

/* Splits each transform into (done, rest) shorter ones, whose points are `spacing` elements apart. The fastest of a
 * pass's axes is the fastest in memory. */
static FftSide split(const FftSide *whole, int64_t spacing, int64_t rest_spacing, bool columns)
{
    const int64_t stride = whole->stride, rest_step = stride * rest_spacing, step = whole->steps[0];
    return columns ? (FftSide){whole->data, stride * spacing, {step, stride, rest_step}, whole->steps[1]}
                   : (FftSide){whole->data, stride * spacing, {stride, rest_step, step}, whole->steps[1]};
}

/* Laid out like the dense `out`, but with `length` points where that has `bins`. */
static FftSide lengthened(FftSide out, char *data, int64_t bins, int64_t length)
{
    out.data = data;
    for (int i = 0; i < FFT_BATCH_AXES; i++)
        out.steps[i] = out.steps[i] > out.stride ? out.steps[i] / bins * length : out.steps[i];
    return out;
}

/* Each pass is one Stockham stage of the whole transform, with the kernel as its butterfly. Only the last works in
 * place, and only its results fit in a halved array. */
static int run_passes(bz_device *device, const plan *made, const bz_fft *fft)
{
    const pass *whole = &made->whole;
    const bool columns = whole->columns_in > 1;
    const u32 count = whole->args.counts[0];
    const int64_t bins = fft->out->shape[fft->axes[0]],
                  bytes = fft->out->size / bins * whole->length * whole->point_bytes;
    const int spares = whole->halved ? made->passes - 1 : made->passes > 2 || fft->in == fft->out;
    BZ_AUTO_BUFFER bz_buffer *spare = NULL;
    if (spares > 0 && (spare = bz_buffer_allocated(device, spares * bytes)) == NULL)
        return -1;
    FftSide from = whole->args.in;
    int64_t done = 1;
    for (int i = 0; i < made->passes; i++) {
        const int64_t radix = made->lengths[i], rest = whole->length / done / radix;
        const FftSide to =
            i < spares ? lengthened(whole->args.out, spare->data + i * bytes, bins, whole->length) : whole->args.out;
        pass p = *whole;
        p.length = radix;
        p.halved &= rest == 1;
        p.columns_in = whole->columns_in * done * rest;
        p.columns_out = whole->columns_in * done;
        p.mode = done > 1 ? FFT_TWIDDLED : whole->mode;
        p.weights = done > 1 ? FFT_NO_WEIGHTS : whole->weights;
        p.args.in = split(&from, done * rest, done, columns);
        p.args.weights = split(&whole->args.weights, done * rest, done, columns);
        p.args.out = split(&to, done, done * radix, columns);
        p.args.done = (u32)done;
        p.args.spread = columns ? count : 1;
        memcpy(p.args.counts, columns ? (u32[]){count, (u32)done, (u32)rest} : (u32[]){(u32)done, (u32)rest, count},
               sizeof p.args.counts);
        p.args.scale = rest == 1 ? whole->args.scale : 1;
        if (launch(device, &p, whole->args.counts[1]) < 0)
            return -1;
        from = to;
        done *= radix;
    }
    return 0;
}

int bz_fft_kernel_run(bz_device *device, const bz_fft *fft, const bz_fft_batches *batches)
{
    plan made = plan_for(fft, batches);
    return made.passes == 1 ? launch(device, &made.whole, 1) : run_passes(device, &made, fft);
}

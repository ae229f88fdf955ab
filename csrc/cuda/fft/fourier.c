/* fourier.c: picks a transform's route, and describes arrays to cuFFT as they lie.
 * A plan has one batch axis, so a second becomes a loop. */
#include "cuda/fft/fourier.h"

#include "cuda/fft/cufft.h"
#include "cuda/fft/fft_stages.h"
#include "cuda/fused/order.h"

enum {
    LARGEST_TAPE_RADIX = 7,
    LONGEST_TUNED_POWER = 1 << 20,
    LONGEST_TUNED_DOUBLES = 4096, /* beyond which real rows take it two passes */
    LONGEST_TUNED_OTHER = 1024,
    LONGEST_TUNED_ROW = 4096, /* of those that need a large radix */
    /* Up to which cuFFT writes columns about as fast as rows that are then turned. Scaling turns them for nothing. */
    LONGEST_WRITTEN_COLUMN = 2048,
    LONGEST_SCALED_COLUMN = 128,
    FEW_CALLS = 4,                 /* cost less than a copy, whatever their size */
    WORTHWHILE_BYTES = 4 << 20,    /* of a call that takes longer to run than to start */
    MAX_POINTS_PER_CALL = 1 << 28, /* bounds the work area, and keeps clear of cuFFT's 32-bit limits */
};

typedef struct {
    bz_cufft_job job;
    bz_fft_batch batch, loop;
} schedule;

static bool merge_batches(const bz_fft *fft, bz_fft_batches *batches)
{
    const bz_array *in = fft->in, *out = fft->out;
    *batches = (bz_fft_batches){{.count = 1}, {.count = 1}};
    if (in->ndim == fft->rank)
        return true;
    int order[BZ_MAXDIMS];
    bz_axes transformed = 0;
    bz_order_of(out, order);
    for (int i = 0; i < fft->rank; i++)
        transformed |= bz_axis_bit(fft->axes[i]);
    bz_fft_batch *last = &batches->inner;
    for (int i = in->ndim - 1; i >= 0; i--) {
        const int d = order[i];
        if (bz_has_axis(transformed, d) || in->shape[d] == 1)
            continue;
        const bz_fft_batch next = {in->shape[d], in->strides[d], out->strides[d],
                                   fft->weights == NULL ? 0 : fft->weights->strides[d]};
        if (next.in_step == last->in_step * last->count && next.out_step == last->out_step * last->count &&
            next.weight_step == last->weight_step * last->count) {
            last->count *= in->shape[d];
            continue;
        }
        if (last == &batches->outer)
            return false;
        last = last->count == 1 ? last : &batches->outer;
        *last = next;
    }
    return true;
}

/* cuFFT wants positive strides, each a multiple of the next, and transforms that share no element. */
static bool describe(const bz_fft *fft, const bz_array *a, int64_t count, int64_t step, bz_cufft_layout *layout)
{
    const int64_t itemsize = bz_itemsize(a->dtype), first = a->strides[fft->axes[fft->rank - 1]];
    if (first <= 0 || first % itemsize != 0)
        return false;
    for (int i = fft->rank - 1; i > 0; i--) {
        const int64_t stride = a->strides[fft->axes[i]], next = a->strides[fft->axes[i - 1]];
        if (next % stride != 0 || (layout->embed[i] = next / stride) < a->shape[fft->axes[i]])
            return false;
    }
    layout->embed[0] = a->shape[fft->axes[0]];
    const int64_t span = layout->embed[0] * a->strides[fft->axes[0]];
    layout->stride = first / itemsize;
    layout->distance = (count == 1 ? span : step) / itemsize;
    return count == 1 || (step > 0 && step % itemsize == 0 && (step >= span || step * count <= first));
}

static bz_cufft_type type_of(const bz_fft *fft)
{
    const bool single = bz_real_dtype(fft->out->dtype) == BZ_F32;
    if (fft->kind == BZ_FFT_FROM_REAL)
        return single ? BZ_CUFFT_R2C : BZ_CUFFT_D2Z;
    if (fft->kind == BZ_FFT_TO_REAL)
        return single ? BZ_CUFFT_C2R : BZ_CUFFT_Z2D;
    return single ? BZ_CUFFT_C2C : BZ_CUFFT_Z2Z;
}

static bool schedule_calls(const bz_fft *fft, const bz_fft_batches *batches, schedule *calls)
{
    const bz_array *in = fft->in, *out = fft->out;
    if (fft->kind == BZ_FFT_TO_REAL ? !fft->disposable : fft->kind != BZ_FFT_FROM_REAL && in->dtype != out->dtype)
        return false;
    const bool pays = batches->outer.count <= FEW_CALLS ||
                      out->size * bz_itemsize(out->dtype) / batches->outer.count >= WORTHWHILE_BYTES;
    *calls = (schedule){.job = {.rank = fft->rank, .type = type_of(fft)},
                        .batch = pays ? batches->inner : batches->outer,
                        .loop = pays ? batches->outer : batches->inner};
    for (int i = 0; i < fft->rank; i++)
        calls->job.lengths[i] = fft->lengths[i];
    /* Real data too must be aligned as complex. */
    const uintptr_t misaligned = 2 * (uintptr_t)bz_itemsize(bz_real_dtype(in->dtype)) - 1;
    return (pays || calls->loop.count <= FEW_CALLS) && (((uintptr_t)in->buffer->data + in->offset) & misaligned) == 0 &&
           ((calls->loop.in_step | calls->loop.out_step) & misaligned) == 0 &&
           describe(fft, in, calls->batch.count, calls->batch.in_step, &calls->job.in) &&
           describe(fft, out, calls->batch.count, calls->batch.out_step, &calls->job.out);
}

static int make_calls(bz_gpu *gpu, const bz_fft *fft, schedule *calls)
{
    const bz_fft_batch *batch = &calls->batch, *loop = &calls->loop;
    /* An even number, so that real data stays aligned. */
    const int64_t most = 2 * bz_max(MAX_POINTS_PER_CALL / 2 / bz_product(fft->rank, fft->lengths), 1);
    for (int64_t turn = 0; turn < loop->count; turn++) {
        for (int64_t first = 0; first < batch->count; first += most) {
            calls->job.batch = bz_min(most, batch->count - first);
            if (bz_cufft_execute(gpu, &calls->job, bz_data(fft->in) + turn * loop->in_step + first * batch->in_step,
                                 bz_data(fft->out) + turn * loop->out_step + first * batch->out_step,
                                 fft->kind == BZ_FFT_INVERSE) < 0)
                return -1;
        }
    }
    return 0;
}

/* True if the kernel would take each axis on its own, the last first. */
static bool suits_axis_by_axis(const bz_fft *fft)
{
    for (int i = 0; i < fft->rank; i++) {
        const bool first = i == fft->rank - 1;
        const bz_fft single = {.kind = first ? fft->kind : BZ_FFT_FORWARD,
                               .rank = 1,
                               .axes = {fft->axes[i]},
                               .lengths = {fft->lengths[i]},
                               .in = first ? fft->in : fft->out,
                               .out = fft->out,
                               .weights = first ? fft->weights : NULL};
        bz_fft_batches batches;
        if (!merge_batches(&single, &batches) || !bz_fft_kernel_suits(&single, &batches))
            return false;
    }
    return true;
}

static bool is_tuned_row(int64_t length)
{
    if (length > LONGEST_TUNED_ROW)
        return false;
    const int prime = bz_largest_prime_factor((int)length);
    return prime <= BZ_USUAL_FFT_RADIX ? length <= LONGEST_TUNED_OTHER : prime <= BZ_LARGEST_FFT_RADIX;
}

/* With nothing to fuse, one call of cuFFT is a little quicker for rows of the lengths that it is tuned to. */
static bool library_leads(const bz_fft *fft)
{
    const bool has_own_dtype =
        fft->kind == BZ_FFT_FROM_REAL || (fft->kind != BZ_FFT_TO_REAL && fft->in->dtype == fft->out->dtype);
    bool tuned = has_own_dtype && fft->weights == NULL && fft->scaling == BZ_FFT_UNSCALED;
    const bool in_rows = fft->in->strides[fft->axes[fft->rank - 1]] == bz_itemsize(fft->in->dtype);
    const int64_t longest_row = fft->in->dtype == BZ_F64 ? LONGEST_TUNED_DOUBLES : LONGEST_TUNED_POWER;
    for (int i = 0; i < fft->rank; i++) {
        const int64_t length = fft->lengths[i];
        tuned &= in_rows && (length & (length - 1)) == 0
                     ? length <= (i == fft->rank - 1 ? longest_row : LONGEST_TUNED_OTHER)
                     : fft->rank == 1 && fft->kind != BZ_FFT_FROM_REAL && in_rows && is_tuned_row(length);
    }
    bz_fft_batches batches;
    schedule calls;
    return tuned && merge_batches(fft, &batches) && schedule_calls(fft, &batches, &calls) && calls.loop.count == 1;
}

static bool is_worthwhile(const bz_array *a) { return a->size * bz_itemsize(a->dtype) >= WORTHWHILE_BYTES; }

static bool accepts(const bz_fft *fft)
{
    /* cuFFT's own plans for real arrays of other lengths take longer than rows and then columns. */
    const bool is_large_and_real = fft->kind == BZ_FFT_FROM_REAL && fft->rank > 1 && is_worthwhile(fft->out);
    if (!library_leads(fft) && (is_large_and_real || suits_axis_by_axis(fft)))
        return fft->rank == 1;
    bz_fft_batches batches;
    schedule calls;
    return fft->weights == NULL && merge_batches(fft, &batches) && schedule_calls(fft, &batches, &calls);
}

static bool wants_rows(const bz_fft *fft)
{
    const bool is_plain = fft->kind <= BZ_FFT_INVERSE && fft->scaling == BZ_FFT_UNSCALED;
    return fft->lengths[0] > (is_plain ? LONGEST_WRITTEN_COLUMN : LONGEST_SCALED_COLUMN) &&
           fft->out->strides[fft->axes[0]] != bz_itemsize(fft->out->dtype) && is_worthwhile(fft->out) &&
           !suits_axis_by_axis(fft);
}

static int run(bz_device *device, const bz_fft *fft)
{
    bz_fft_batches batches;
    schedule calls;
    merge_batches(fft, &batches);
    if (bz_buffer_allocate(fft->out->buffer) < 0)
        return -1;
    if (!library_leads(fft) && bz_fft_kernel_suits(fft, &batches))
        return bz_fft_kernel_run(device, fft, &batches);
    schedule_calls(fft, &batches, &calls);
    return make_calls(bz_gpu_of(device), fft, &calls) < 0 ? -1 : 1;
}

/* There they fuse with their neighbours, and a loop of them shares one launch. See cuda/short_fft.cuh. */
static bool fits_tape(bz_device *device, int64_t length, int64_t count)
{
    if (count > STEP_THREADS / bz_pow2_ceil(length) || bz_gpu_of(device)->double_slowdown > 4)
        return false;
    return bz_largest_prime_factor((int)length) <= LARGEST_TAPE_RADIX;
}

const struct bz_fourier bz_cuda_fourier = {
    .accepts = accepts, .wants_rows = wants_rows, .run = run, .fits_tape = fits_tape};

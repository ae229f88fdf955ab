#include "ops/fft.h"

#include "core/errors.h"
#include "core/ledger.h"
#include "core/views.h"
#include "ops/elementwise.h"
#include "ops/pending.h"

/* From which half the work of a transform costs more than the launches that fill in the other half. */
enum { FEWEST_MIRRORED = 1 << 19 };

/* A transform under way. */
typedef struct {
    bz_array *a;          /* owned; NULL after a failure */
    bz_array *factors[2]; /* owned; if set, they are offered in place of their product `a` */
    bool is_ours;         /* `a` is dense, and nobody else can see it */
    bool rearranged;      /* `a` has left the memory order of the input */
    bz_dtype dtype;       /* complex, in the working precision */
    bz_fft_scaling scaling;
    double factor; /* scaling that the device has left undone */
} progress;

/* Steals a new array. */
static int advance(progress *state, bz_array *next)
{
    BZ_SET(state->a, next);
    state->is_ours = true;
    return next == NULL ? -1 : 0;
}

static int convert(progress *state, bz_dtype dtype)
{
    return state->a->dtype == dtype ? 0 : advance(state, bz_copy(state->a, dtype, NPY_KEEPORDER));
}

static bz_array *empty_in_order_of(const bz_array *a, bz_dtype dtype, const int64_t *dims)
{
    int order[BZ_MAXDIMS];
    if (a->ndim > 1)
        bz_order_of(a, order);
    return bz_empty(bz_device_of(a), dtype, a->ndim, dims, a->ndim > 1 ? order : NULL);
}

/* Cuts the array to `dims`, and pads it with zeros into an array of `dtype` where it is short. */
static int resize(progress *state, const int64_t *dims, bz_dtype dtype)
{
    const int ndim = state->a->ndim;
    for (int d = 0; d < ndim; d++) {
        if (state->a->shape[d] > dims[d] && advance(state, bz_slice(state->a, d, 0, dims[d], 1)) < 0)
            return -1;
        state->is_ours &= state->a->base == NULL;
    }
    if (bz_has_shape(state->a, ndim, dims))
        return 0;
    BZ_AUTO bz_array *padded = empty_in_order_of(state->a, dtype, dims), *rest = BZ_NEWREF(padded);
    for (int d = 0; d < ndim; d++) {
        const int64_t length = state->a->shape[d];
        BZ_AUTO bz_array *margin = bz_slice(rest, d, length, dims[d] - length, 1);
        if (bz_assign(margin, BZ_IN(0)) < 0)
            return -1;
        BZ_SET(rest, bz_slice(rest, d, 0, length, 1));
    }
    return bz_assign(rest, BZ_IN(state->a)) < 0 ? -1 : advance(state, BZ_NEWREF(padded));
}

/* NumPy ignores the imaginary parts of the bins that are their own mirror images; cuFFT does not. */
static int make_end_bins_real(bz_array *a, int axis, int64_t length)
{
    BZ_AUTO bz_array *ends = bz_complex_part(a, 1);
    BZ_SET(ends, bz_slice(ends, axis, 0, 2 - length % 2, length / 2));
    return bz_assign(ends, BZ_IN(0));
}

static int run(progress *state, const bz_fft *fft)
{
    if (fft->kind == BZ_FFT_TO_REAL && fft->disposable &&
        make_end_bins_real(fft->in, fft->axes[0], fft->lengths[0]) < 0)
        return -1;
    BZ_LOCKED(device, bz_device_of(fft->in));
    if (device == NULL || bz_charge_routine(2, (bz_array *[]){fft->in, fft->out}) < 0 ||
        bz_realize(fft->in, fft->disposable ? BZ_TO_WRITE : BZ_TO_READ) < 0)
        return -1;
    const int unscaled = device->backend->fourier->run(device, fft);
    if (unscaled > 0)
        state->factor *= bz_fft_factor(fft);
    return unscaled < 0 ? -1 : advance(state, BZ_NEWREF(fft->out));
}

/* A dense array of them. A lone transform's are that already, so its own array is cut short. */
static bz_array *first_bins(bz_array *spectra, int axis, int64_t count)
{
    BZ_AUTO bz_array *bins = bz_slice(spectra, axis, 0, count, 1);
    if (bins == NULL || spectra->ndim > 1)
        return bz_copy(bins, spectra->dtype, NPY_KEEPORDER);
    return bz_set_layout(spectra, 1, bins->shape, bins->strides) < 0 ? NULL : BZ_NEWREF(spectra);
}

/* `axes` side by side, last or first, and the others as they are in `a`. */
static void order_with(const bz_array *a, int rank, const int *axes, bool last, int *order)
{
    int before[BZ_MAXDIMS];
    bz_axes chosen = 0;
    bz_order_of(a, before);
    for (int i = 0; i < rank; i++)
        chosen |= bz_axis_bit(order[last ? a->ndim - rank + i : i] = axes[i]);
    for (int i = 0, place = last ? 0 : rank; i < a->ndim; i++)
        if (!bz_has_axis(chosen, before[i]))
            order[place++] = before[i];
}

/* For columns that the device is slow to write. Returns 1, or 0 if rows will not do. */
static int attempt_into_rows(progress *state, bz_fft fft)
{
    int order[BZ_MAXDIMS];
    bz_device *device = bz_device_of(fft.out);
    order_with(fft.out, 1, fft.axes, true, order);
    BZ_AUTO bz_array *rows = bz_empty(device, fft.out->dtype, fft.out->ndim, fft.out->shape, order);
    if ((fft.out = rows) == NULL)
        return -1;
    if (!device->backend->fourier->accepts(&fft))
        return 0;
    state->rearranged = true;
    return run(state, &fft) < 0 ? -1 : 1;
}

/* Transforms `rank` axes of the array as it lies. Returns `rank`, or 0 if the device cannot. */
static int attempt(progress *state, bz_fft_kind kind, int rank, const int *axes, const int64_t *lengths)
{
    bz_array *a = state->a;
    bz_fft fft = {.kind = kind, .scaling = state->scaling, .rank = rank, .in = a, .disposable = state->is_ours};
    int64_t dims[BZ_MAXDIMS];
    bz_copy_dims(a->ndim, dims, a->shape);
    for (int i = 0; i < rank; i++)
        fft.lengths[i] = dims[axes[i]] = lengths[fft.axes[i] = axes[i]];
    if (kind == BZ_FFT_FROM_REAL)
        dims[axes[rank - 1]] = dims[axes[rank - 1]] / 2 + 1;
    const bz_dtype dtype = kind == BZ_FFT_TO_REAL ? bz_real_dtype(state->dtype) : state->dtype;
    BZ_AUTO bz_array *out = state->is_ours && a->dtype == dtype ? BZ_NEWREF(a) : empty_in_order_of(a, dtype, dims);
    if ((fft.out = out) == NULL)
        return -1;
    if (state->factors[0] != NULL) {
        fft.in = state->factors[0];
        fft.weights = state->factors[1];
    }
    const struct bz_fourier *fourier = bz_device_of(a)->backend->fourier;
    if (!fourier->accepts(&fft))
        return 0;
    const int done =
        rank == 1 && fourier->wants_rows != NULL && fourier->wants_rows(&fft) ? attempt_into_rows(state, fft) : 0;
    return done != 0 ? done : run(state, &fft) < 0 ? -1 : rank;
}

/* Takes as many of the last of `axes` as the device accepts together. */
static int attempt_most(progress *state, bz_fft_kind kind, int count, const int *axes, const int64_t *lengths)
{
    int done = 0;
    for (int rank = (int)bz_min(count, BZ_MAX_FFT_RANK); rank > 0 && done == 0; rank--)
        done = attempt(state, kind, rank, axes + count - rank, lengths);
    return done;
}

/* The same for an input such as frames * window, which then need never be stored. */
static int attempt_product(progress *state, bz_fft_kind kind, int count, const int *axes, const int64_t *lengths)
{
    if (state->is_ours || state->a->buffer->writers == 0)
        return 0;
    BZ_LOCKED(device, bz_device_of(state->a));
    int done = device == NULL ? -1 : bz_pending_factors(state->a, state->factors);
    if (done > 0)
        done = attempt_most(state, kind, count, axes, lengths);
    Py_CLEAR(state->factors[0]);
    Py_CLEAR(state->factors[1]);
    return done;
}

/* A copy with `axes` side by side. They go last if the fastest axis is among them, so that rows stay whole. */
static int gather_axes(progress *state, int rank, const int *axes)
{
    const bz_array *a = state->a;
    int order[BZ_MAXDIMS], fastest = 0;
    bool last = false;
    bz_order_of(a, order);
    for (int i = 0; i < a->ndim; i++)
        fastest = a->shape[order[i]] == 1 ? fastest : order[i];
    for (int i = 0; i < rank; i++)
        last |= axes[i] == fastest;
    order_with(a, rank, axes, last, order);
    state->rearranged = true;
    BZ_AUTO bz_array *copy = bz_empty(bz_device_of(a), a->dtype, a->ndim, a->shape, order);
    return bz_assign(copy, BZ_IN(state->a)) < 0 ? -1 : advance(state, BZ_NEWREF(copy));
}

static int defer(progress *state, bz_fft_kind kind, int axis)
{
    if (kind == BZ_FFT_INVERSE && bz_is_complex(state->a->dtype) &&
        advance(state, bz_unary(BZ_CONJUGATE, state->a)) < 0)
        return -1;
    const bz_fft fft = {.scaling = state->scaling, .rank = 1, .lengths = {state->a->shape[axis]}};
    const bz_operation operation = {.code = BZ_SCAN,
                                    .result = BZ_C128,
                                    .count = 1,
                                    .in = {{.array = state->a, .as = BZ_C128}},
                                    .axes = bz_axis_bit(axis)};
    BZ_AUTO bz_array *out = empty_in_order_of(state->a, BZ_C128, state->a->shape);
    if (out == NULL || bz_defer(out, &operation) < 0)
        return -1;
    state->factor *= bz_fft_factor(&fft);
    if (kind == BZ_FFT_INVERSE) {
        BZ_SET(out, bz_unary(BZ_CONJUGATE, out));
    } else if (kind == BZ_FFT_FROM_REAL) {
        BZ_SET(out, first_bins(out, axis, fft.lengths[0] / 2 + 1));
    }
    return advance(state, BZ_NEWREF(out)) < 0 ? -1 : 1;
}

/* The whole spectrum of real points, whose second half mirrors the first. Returns 1, or 0 if the device cannot. */
static int attempt_by_halves(progress *state, bz_fft_kind kind, int axis, const int64_t *lengths)
{
    BZ_AUTO bz_array *whole = empty_in_order_of(state->a, state->dtype, state->a->shape);
    const bool rearranged = state->rearranged;
    const int done = whole == NULL ? -1 : attempt(state, BZ_FFT_FROM_REAL, 1, &axis, lengths);
    if (done <= 0)
        return done;
    state->rearranged = rearranged;
    const int64_t bins = state->a->shape[axis], rest = lengths[axis] - bins;
    BZ_AUTO bz_array *first = BZ_NEWREF(state->a), *second = bz_slice(first, axis, rest, rest, -1);
    bz_array **conjugated = kind == BZ_FFT_INVERSE ? &first : &second;
    BZ_SET(*conjugated, bz_unary(BZ_CONJUGATE, *conjugated));
    BZ_AUTO bz_array *start = bz_slice(whole, axis, 0, bins, 1), *end = bz_slice(whole, axis, bins, rest, 1);
    if (*conjugated == NULL || second == NULL || bz_assign(start, BZ_IN(first)) < 0 ||
        bz_assign(end, BZ_IN(second)) < 0)
        return -1;
    return advance(state, BZ_NEWREF(whole)) < 0 ? -1 : 1;
}

/* Transforms some of the last of `axes`, copying only if it must, and returns their number. */
static int step(progress *state, bz_fft_kind kind, int count, const int *axes, const int64_t *lengths)
{
    const bz_dtype real = bz_real_dtype(state->dtype), dtype = kind == BZ_FFT_FROM_REAL ? real : state->dtype;
    bz_device *device = bz_device_of(state->a);
    const int64_t length = lengths[axes[count - 1]];
    if (kind != BZ_FFT_TO_REAL && device->backend->fourier->fits_tape != NULL &&
        device->backend->fourier->fits_tape(device, length, state->a->size / length))
        return defer(state, kind, axes[count - 1]);
    /* Real input is first offered as it is, which a device may transform in less time. */
    if (convert(state, bz_is_complex(state->a->dtype) || kind == BZ_FFT_TO_REAL ? dtype : real) < 0)
        return -1;
    int done = attempt_product(state, kind, count, axes, lengths);
    if (done == 0)
        done = attempt_most(state, kind, count, axes, lengths);
    if (done == 0 && state->a->dtype != dtype && count == 1 && kind != BZ_FFT_TO_REAL &&
        state->a->size >= FEWEST_MIRRORED)
        done = attempt_by_halves(state, kind, axes[0], lengths);
    if (done == 0 && state->a->dtype != dtype)
        done = convert(state, dtype) < 0 ? -1 : attempt_most(state, kind, count, axes, lengths);
    if (done != 0)
        return done;
    const int rank = (int)bz_min(count, BZ_MAX_FFT_RANK);
    if (gather_axes(state, rank, axes + count - rank) < 0)
        return -1;
    done = attempt_most(state, kind, count, axes, lengths);
    if (done == 0)
        PyErr_SetString(PyExc_SystemError, "a device refused a dense Fourier transform");
    return done == 0 ? -1 : done;
}

/* Lists the axes that are longer than one, from the slowest to the fastest. */
static int sort_axes(const bz_array *a, bz_axes chosen, int *axes)
{
    int count = 0;
    for (int d = 0; d < a->ndim; d++) {
        if (!bz_has_axis(chosen, d) || a->shape[d] == 1)
            continue;
        int place = count++;
        for (; place > 0 && bz_abs(a->strides[axes[place - 1]]) < bz_abs(a->strides[d]); place--)
            axes[place] = axes[place - 1];
        axes[place] = d;
    }
    return count;
}

/* Transforms distinct axes, of which the last is the real one if `kind` has one. */
static int transform(progress *state, bz_fft_kind kind, int count, const int *given, const int64_t *given_lengths)
{
    const bz_dtype real = bz_real_dtype(state->dtype);
    const int last = given[count - 1];
    int64_t lengths[BZ_MAXDIMS], dims[BZ_MAXDIMS];
    bz_axes complex_axes = 0;
    bz_copy_dims(state->a->ndim, dims, state->a->shape);
    for (int i = 0; i < count; i++) {
        lengths[given[i]] = dims[given[i]] = given_lengths[i];
        complex_axes |= i < count - 1 || kind <= BZ_FFT_INVERSE ? bz_axis_bit(given[i]) : 0;
    }
    if (kind == BZ_FFT_TO_REAL)
        dims[last] = dims[last] / 2 + 1;
    if (resize(state, dims, kind == BZ_FFT_FROM_REAL ? real : state->dtype) < 0)
        return -1;
    if (state->a->size == 0) {
        dims[last] = kind == BZ_FFT_FROM_REAL ? lengths[last] / 2 + 1 : lengths[last];
        return advance(state, empty_in_order_of(state->a, kind == BZ_FFT_TO_REAL ? real : state->dtype, dims));
    }
    int axes[BZ_MAXDIMS], left = sort_axes(state->a, complex_axes, axes), done = 0;
    if (kind == BZ_FFT_FROM_REAL && lengths[last] > 1) {
        axes[left++] = last;
        done = step(state, kind, left, axes, lengths);
    }
    const bz_fft_kind direction = kind == BZ_FFT_INVERSE || kind == BZ_FFT_TO_REAL ? BZ_FFT_INVERSE : BZ_FFT_FORWARD;
    while (done >= 0 && (left -= done) > 0)
        done = step(state, direction, left, axes, lengths);
    if (done >= 0 && kind == BZ_FFT_TO_REAL && lengths[last] > 1)
        done = step(state, kind, 1, &last, lengths);
    return done < 0 ? -1 : convert(state, kind == BZ_FFT_TO_REAL ? real : state->dtype);
}

static int transform_all(progress *state, const bz_fft_request *request)
{
    const bz_fft_kind kind = request->kind;
    const int count = request->count;
    bz_axes seen = 0;
    for (int i = 0; i < count; i++)
        seen |= bz_axis_bit(request->axes[i]);
    if (__builtin_popcountll(seen) == count)
        return transform(state, kind, count, request->axes, request->lengths);
    /* With a repeated axis the order matters: NumPy starts from the last, unless that makes the result real. */
    for (int turn = 0; turn < count; turn++) {
        const int i = kind == BZ_FFT_TO_REAL ? turn : count - 1 - turn;
        const bz_fft_kind other = kind == BZ_FFT_TO_REAL ? BZ_FFT_INVERSE : BZ_FFT_FORWARD;
        if (transform(state, i == count - 1 || kind <= BZ_FFT_INVERSE ? kind : other, 1, &request->axes[i],
                      &request->lengths[i]) < 0)
            return -1;
    }
    return 0;
}

/* Scales in place, unless the result needs an array of its own, in the memory order of `input`. */
static int finish(progress *state, const bz_array *input)
{
    bz_array *a = state->a;
    BZ_AUTO bz_array *out =
        state->is_ours && !state->rearranged ? BZ_NEWREF(a) : empty_in_order_of(input, a->dtype, a->shape);
    if (state->factor == 1)
        return out == a ? 0 : bz_assign(out, BZ_IN(a)) < 0 ? -1 : advance(state, BZ_NEWREF(out));
    const bz_op op = a->dtype == BZ_C128 ? BZ_SCALE_PARTS : a->dtype == BZ_C64 ? BZ_SCALE_SINGLE_PARTS : BZ_MULTIPLY;
    const int loop = bz_find_loop(op, (bz_dtype[]){a->dtype, bz_real_dtype(a->dtype)});
    return out == NULL ? -1 : advance(state, bz_apply_loop(loop, (bz_input[]){BZ_IN(a), BZ_IN(state->factor)}, out));
}

bz_array *bz_fourier_transform(bz_array *a, const bz_fft_request *request)
{
    if (a == NULL)
        return NULL;
    const bool to_real = request->kind == BZ_FFT_TO_REAL;
    progress state = {.a = BZ_NEWREF(a), .scaling = request->scaling, .factor = 1};
    state.dtype = a->dtype == BZ_F16 || bz_real_dtype(a->dtype) == BZ_F32 ? BZ_C64 : BZ_C128;
    const bool conjugates_first = request->conjugates && to_real && bz_is_complex(a->dtype);
    if ((conjugates_first && advance(&state, bz_unary(BZ_CONJUGATE, a)) < 0) || transform_all(&state, request) < 0 ||
        finish(&state, a) < 0)
        Py_CLEAR(state.a);
    else if (request->conjugates && !to_real)
        advance(&state, bz_unary(BZ_CONJUGATE, state.a));
    else if (to_real && a->dtype == BZ_F16 && request->count == 1)
        convert(&state, BZ_F16);
    return state.a;
}

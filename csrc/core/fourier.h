/* fourier.h: the discrete Fourier transforms that a device offers. */
#pragma once

#include "core/array.h"

#define BZ_MAX_FFT_RANK 3

typedef enum { BZ_FFT_FORWARD, BZ_FFT_INVERSE, BZ_FFT_FROM_REAL, BZ_FFT_TO_REAL } bz_fft_kind;
/* What the sums are divided by: nothing, the root of their number of terms, or that number. */
typedef enum { BZ_FFT_UNSCALED, BZ_FFT_BY_ROOT, BZ_FFT_BY_LENGTH } bz_fft_scaling;

/* One transform over a few axes, for every index of the others. No length is below two, and no array is empty.
 * The last axis of a real transform is the real one: its complex side has length / 2 + 1 elements. */
typedef struct {
    bz_fft_kind kind;
    bz_fft_scaling scaling;
    int rank; /* one for BZ_FFT_TO_REAL */
    int axes[BZ_MAX_FFT_RANK];
    int64_t lengths[BZ_MAX_FFT_RANK];
    bz_array *in;      /* in the precision of `out`; a complex transform may be offered a real one */
    bz_array *out;     /* `in` itself, or a dense array that has no memory yet */
    bz_array *weights; /* NULL, or factors for the elements of `in`, in its dtype or the real one */
    bool disposable;   /* `in` may be overwritten; its end bins are then real, if the result is */
} bz_fft;

struct bz_fourier {
    /* Looks only at shapes, strides and addresses. A disposable, dense `in` of the transform's own dtype, whose
     * slowest or fastest axes are `axes` in that order, is accepted for all of them or else for the last. */
    bool (*accepts)(const bz_fft *fft);
    /* True if it accepts this transform of one axis, but is far quicker with that axis fastest in `out`. May be NULL.
     */
    bool (*wants_rows)(const bz_fft *fft);
    /* The inputs have been realized. Gives `out` memory and fills it. Returns 1 if the scaling is left to the caller.
     */
    int (*run)(bz_device *device, const bz_fft *fft);
    /* True if `count` complex transforms are so small that they had better go on the tape. May be NULL. */
    bool (*fits_tape)(bz_device *device, int64_t length, int64_t count);
};

static inline double bz_fft_factor(const bz_fft *fft)
{
    const double length = fft->scaling == BZ_FFT_UNSCALED ? 1 : (double)bz_product(fft->rank, fft->lengths);
    return 1 / (fft->scaling == BZ_FFT_BY_ROOT ? __builtin_sqrt(length) : length);
}

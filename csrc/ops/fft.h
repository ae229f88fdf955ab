/* fft.h: Fourier transforms over any axes. Casts, padding and scaling go on the tape, where they fuse. */
#pragma once

#include "core/fourier.h"

typedef struct {
    bz_fft_kind kind;
    bz_fft_scaling scaling;
    bool conjugates; /* the complex side of a real transform, as hfft and ihfft do */
    int count;       /* at least one; the last axis is the real one, if there is one */
    int axes[BZ_MAXDIMS];
    int64_t lengths[BZ_MAXDIMS]; /* positive; the input is cut or padded to suit */
} bz_fft_request;

/* A new array in NumPy's dtype. `a` is real for BZ_FFT_FROM_REAL. Axes may repeat. */
bz_array *bz_fourier_transform(bz_array *a, const bz_fft_request *request);

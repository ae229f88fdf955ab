/* fft_stages.h: how the kernel in cuda/fft.cuh factors a length. */
#pragma once

#include "core/base.h"

#define BZ_MAX_FFT_STAGES 5
#define BZ_USUAL_FFT_RADIX 20 /* the largest but for primes */
#define BZ_LARGEST_FFT_RADIX 31

typedef struct {
    int length, count;
    int span;                       /* `length`, or that of a convolution which does the same, about twice as long */
    int radices[BZ_MAX_FFT_STAGES]; /* of `span`; the first is the number of points that a thread loads */
    int team;                       /* threads in one transform */
    bool has_large_radix;           /* above the usual, for which a thread needs twice the registers */
} bz_fft_stages;

int bz_largest_prime_factor(int n);
/* `length` is from 2 to 2**15. A prime factor that is no radix takes a convolution. Needs the GIL. */
bz_fft_stages bz_plan_fft_stages(int64_t length);

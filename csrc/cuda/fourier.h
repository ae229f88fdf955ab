/* fourier.h: the axes that a transform leaves alone, as its routes see them. */
#pragma once

#include "core/fourier.h"

/* Neighbouring axes, merged. Steps count bytes. */
typedef struct {
    int64_t count, in_step, out_step;
} bz_fft_batch;

typedef struct {
    bz_fft_batch inner, outer; /* `inner` is the faster in the result; a missing one has a count of one */
} bz_fft_batches;

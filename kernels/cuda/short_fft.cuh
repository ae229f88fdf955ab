// short_fft.cuh: a Fourier transform of any length with a thread for each point, for use inside other kernels.
// Each Stockham stage is a polynomial in one twiddle factor, so its cost grows with the length's prime factors.
#pragma once

#include "cuda/prelude.cuh"

// The whole block calls this. `row` is shared memory for `length` points, and `index` may lie beyond it.
inline c128 short_fft(c128 x, c128 *row, u32 index, u32 length)
{
    for (u32 done = 1, rest = length; rest > 1;) {
        u32 radix = rest % 4 == 0 ? 4 : 2;
        while (rest % radix != 0)
            radix++;
        if (index < length)
            row[index] = x;
        __syncthreads();
        const u32 bin = index % (done * radix), apart = length / radix;
        const c128 *terms = row + (index - bin) / radix + bin % done;
        done *= radix;
        rest /= radix;
        if (index < length) {
            f64 sine, cosine;
            sincospi(-2.0 * bin / done, &sine, &cosine);
            x = terms[(radix - 1) * apart];
            for (int r = radix - 2; r >= 0; r--)
                x = {fma(x.re, cosine, fma(-x.im, sine, terms[r * apart].re)),
                     fma(x.re, sine, fma(x.im, cosine, terms[r * apart].im))};
        }
        __syncthreads();
    }
    return x;
}

// short_fft.cuh: a Fourier transform with a thread for each point, for use inside other kernels.
// Each Stockham stage is a polynomial in one twiddle factor.
#pragma once

#include "cuda/prelude.cuh"

// Exact for numbers up to 2**16, and far quicker than an integer division.
inline u32 small_quotient(u32 a, u32 b) { return (u32)((a + 0.5F) * (1.0F / b)); }

// The whole block calls this. `row` is shared memory for `length` points, and `index` may lie beyond it.
// `roots` has room for half as many, and serves all the block's rows. The length has no prime factor above 7.
inline c128 short_fft(c128 x, c128 *row, c128 *roots, u32 index, u32 length)
{
    const u32 rank = threadIdx.y * blockDim.x + threadIdx.x;
    if (rank < length / 2) {
        f64 sine, cosine;
        sincospi(-2.0 * (rank + 1) / length, &sine, &cosine);
        roots[rank] = {cosine, sine};
    }
    for (u32 done = 1, rest = length; rest > 1;) {
        const u32 radix = rest % 4 == 0 ? 4 : rest % 2 == 0 ? 2 : rest % 3 == 0 ? 3 : rest % 5 == 0 ? 5 : 7;
        rest = small_quotient(rest, radix);
        if (index < length)
            row[index] = x;
        __syncthreads();
        if (index < length) {
            const u32 group = small_quotient(index, done * radix), bin = index - group * done * radix;
            const u32 turn = bin * rest, apart = done * rest;
            const c128 *terms = row + group * done + bin - small_quotient(bin, done) * done;
            c128 w = turn == 0 ? c128{1, 0} : roots[(2 * turn > length ? length - turn : turn) - 1];
            w.im = 2 * turn > length ? -w.im : w.im;
            x = terms[(radix - 1) * apart];
            for (int r = radix - 2; r >= 0; r--)
                x = {fma(x.re, w.re, fma(-x.im, w.im, terms[r * apart].re)),
                     fma(x.re, w.im, fma(x.im, w.re, terms[r * apart].im))};
        }
        done *= radix;
        __syncthreads();
    }
    return x;
}

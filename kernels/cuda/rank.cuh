// rank.cuh: NumPy's sort order, as a map from elements to unsigned numbers.
// Elements that compare equal have the same rank: both zeros, and all NaNs, which come last in either direction.
#pragma once

#include "cuda/prelude.cuh"
#include "shared/sorting.h"

// The least significant word is first.
template <int COUNT> struct alignas(COUNT % 2 == 0 ? 8 : 4) Number {
    u32 word[COUNT];

    bool operator<(const Number &other) const
    {
        if constexpr (COUNT == 1)
            return word[0] < other.word[0];
        bool less = reinterpret<u64>(*this) < reinterpret<u64>(other);
        unrolled_for (int i = 2; i < COUNT; i++)
            less = (word[i] < other.word[i]) | ((word[i] == other.word[i]) & less);
        return less;
    }
};

template <class T> using RankOf = Number<Words<T>::COUNT>;
template <class T> constexpr bool is_floating = is_real<T> || is_same<T, f16>;
template <class T> using BitsOf = Either<sizeof(T) == 8, u64, u32>;
template <class T> constexpr BitsOf<T> SIGN = (BitsOf<T>)1 << (8 * sizeof(T) - 1);
template <class T> constexpr BitsOf<T> LAST = SIGN<T> - 1 + SIGN<T>;
template <class T> constexpr u64 INFINITE = sizeof(T) == 2 ? 0x7c00 : sizeof(T) == 4 ? 0x7f800000 : 0x7ffULL << 52;

template <class T> inline BitsOf<T> integer_flips(bool descending)
{
    return (is_signed<T> ? SIGN<T> : 0) ^ (descending ? LAST<T> : 0);
}

// Floats count away from SIGN, so low bytes that are zero stay zero, and a radix sort can skip them.
template <class T> inline BitsOf<T> real_rank(T x, bool descending)
{
#ifdef __CUDACC_RTC__
    if constexpr (is_same<T, f32>) { // a GPU's float32 arithmetic turns every NaN into 0x7fffffff
        u32 bits, size;
        asm("mul.rn.f32 %0, %1, %2;" : "=r"(bits) : "f"(x), "f"(descending ? -1.0f : 1.0f));
        asm("abs.s32 %0, %1;" : "=r"(size) : "r"(bits));
        return size | (~bits & SIGN<T>);
    }
#endif
    const BitsOf<T> bits = reinterpret<BitsOf<T>>(x), size = bits & ~SIGN<T>;
    if constexpr (is_floating<T>)
        return size > INFINITE<T> ? LAST<T> : (bits >= SIGN<T>) != descending ? SIGN<T> - size : SIGN<T> + size;
    else
        return bits ^ integer_flips<T>(descending);
}

// Undoes real_rank, except for negative zero and NaN.
template <class T> inline T real_of_rank(BitsOf<T> rank, bool descending)
{
    if constexpr (is_floating<T>) {
        const BitsOf<T> rising = (descending ? -rank : rank) & LAST<T>;
        return reinterpret<T>(rising >= SIGN<T> ? rising - SIGN<T> : -rising);
    } else {
        return reinterpret<T>(rank ^ integer_flips<T>(descending));
    }
}

template <class T> inline RankOf<T> rank_of(T x, bool descending)
{
    return reinterpret<RankOf<T>>(real_rank(x, descending));
}

// After all numbers come x + NaN i by x, then NaN + y i by y. They take leading ranks that no real part has.
template <class T> inline RankOf<complex<T>> rank_of(complex<T> z, bool descending)
{
    const BitsOf<T> re = real_rank(z.re, descending), im = real_rank(z.im, descending);
    const bool only_im_is_nan = im == LAST<T> && re != LAST<T>;
    const BitsOf<T> halves[] = {only_im_is_nan ? re : im, only_im_is_nan ? LAST<T> - 1 : re};
    return reinterpret<RankOf<complex<T>>>(halves);
}

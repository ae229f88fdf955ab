// bessel.cuh: the Bessel functions of order N = 0 or 1.
#pragma once

#include "cuda/special/fits.cuh"

namespace special
{
template <int N, class T> inline T near_j(T x) { return N ? x * j1_near(x * x) : j0_near(x * x); }
template <int N, class T> inline T near_i(T x) { return N ? x * i1_near(x * x) : i0_near(x * x); }
template <int N, class T> inline T with_parity(T value, T x) { return N && signbit(x) ? -value : value; }

// J + iY from 5 on. The phase x - pi/4 is never formed, since it would be rounded.
template <int N, class T> inline complex<T> hankel(T x)
{
    const T root = rsqrt(x), inverse = root * root, square = inverse * inverse, size = root * (T)(1 / SQRT_PI);
    const T p = N ? hankel_p1(square) : hankel_p0(square), q = inverse * (N ? hankel_q1(square) : hankel_q0(square));
    T sine, cosine;
    sincos(x, &sine, &cosine);
    const T along = N ? sine - cosine : sine + cosine, across = N ? -sine - cosine : sine - cosine;
    return {size * fma(p, along, -q * across), size * fma(p, across, q * along)};
}

template <int N, class T> inline T bessel_j(T x)
{
    return fabs(x) < 5 ? near_j<N>(x) : with_parity<N>(hankel<N>(fabs(x)).re, x);
}

template <int N, class T> inline T bessel_y(T x)
{
    if (!(x < 5))
        return hankel<N>(x).im;
    const T factor = (T)(2 / PI), rest = N ? fma(x, y1_near(x * x), -factor / x) : y0_near(x * x);
    return x == 0 ? -infinity<T>() : fma(factor * log(x), near_j<N>(x), rest);
}

template <int N, bool SCALED, class T> inline T bessel_i(T x)
{
    const T size = fabs(x);
    if (size < 10)
        return SCALED ? near_i<N>(x) * exp(-size) : near_i<N>(x);
    const T root = rsqrt(size), value = root * (N ? i1_far(root * root) : i0_far(root * root));
    return with_parity<N>(SCALED ? value : times_exp(value, size), x);
}

template <int N, bool SCALED, class T> inline T bessel_k(T x)
{
    if (x == 0)
        return infinity<T>();
    if (x < 2) {
        const T square = x * x, logarithm = x < (T)0x1p-100 ? log(x) - (T)LN2 : log(x / 2);
        const T value = N ? fma(logarithm * x, k1_log(square), k1_near(square) / x)
                          : fma(-logarithm, k0_log(square), k0_near(square));
        return SCALED ? value * exp(x) : value;
    }
    const T root = rsqrt(x), value = root * (N ? k1_far(root * root) : k0_far(root * root));
    return SCALED ? value : value * exp(-x);
}
} // namespace special

UNARY(j0) { return special::bessel_j<0>(a); }
UNARY(j1) { return special::bessel_j<1>(a); }
UNARY(y0) { return special::bessel_y<0>(a); }
UNARY(y1) { return special::bessel_y<1>(a); }
UNARY(i0) { return special::bessel_i<0, false>(a); }
UNARY(i1) { return special::bessel_i<1, false>(a); }
UNARY(i0e) { return special::bessel_i<0, true>(a); }
UNARY(i1e) { return special::bessel_i<1, true>(a); }
UNARY(k0) { return special::bessel_k<0, false>(a); }
UNARY(k1) { return special::bessel_k<1, false>(a); }
UNARY(k0e) { return special::bessel_k<0, true>(a); }
UNARY(k1e) { return special::bessel_k<1, true>(a); }

// dialect.h: all that a user's function can see. It means the same to NVRTC and to the host's compiler.
#pragma once

#ifdef __CUDACC_RTC__
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
#define M_E 2.7182818284590452354
#define M_LN2 0.69314718055994530942
#define M_PI 3.14159265358979323846
#define M_SQRT2 1.41421356237309504880
#else
#include <math.h>
#include <stdio.h>
#include <string.h>
#endif

#ifdef BRAZE_HOST
#define __device__
#define __host__
#define __forceinline__ inline
#endif
#define restrict __restrict__

#include "shared/types.h"

namespace dialect
{
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t, ptrdiff_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
typedef unsigned long uint64_t;

// A function of floats and integers works in float. With a double, or with integers alone, it works in double.
template <class A> struct Rank {
    static constexpr int value = 0;
};
template <> struct Rank<float> {
    static constexpr int value = 1;
};
template <> struct Rank<double> {
    static constexpr int value = 2;
};
template <int RANKS> struct Precision {
    typedef double type;
};
template <> struct Precision<1> {
    typedef float type;
};
template <class... A> using Real = typename Precision<(Rank<A>::value | ...)>::type;

#define BRAZE_REAL(name)                                                               \
    template <class... A> inline auto name(A... a)->decltype(::name((Real<A...>)a...)) \
    {                                                                                  \
        return ::name((Real<A...>)a...);                                               \
    }
#define BRAZE_REALS(a, b, c, d) BRAZE_REAL(a) BRAZE_REAL(b) BRAZE_REAL(c) BRAZE_REAL(d)
BRAZE_REALS(sqrt, cbrt, hypot, pow)
BRAZE_REALS(exp, exp2, expm1, fabs)
BRAZE_REALS(log, log2, log10, log1p)
BRAZE_REALS(sin, cos, tan, atan2)
BRAZE_REALS(asin, acos, atan, copysign)
BRAZE_REALS(sinh, cosh, tanh, fmod)
BRAZE_REALS(asinh, acosh, atanh, fma)
BRAZE_REALS(erf, erfc, tgamma, lgamma)
BRAZE_REALS(floor, ceil, trunc, round)
BRAZE_REALS(rint, fmin, fmax, remainder)
BRAZE_REALS(isnan, isinf, isfinite, signbit)

template <class A, class B> inline auto min(A a, B b) { return b < a ? b : a; }
template <class A, class B> inline auto max(A a, B b) { return a < b ? b : a; }
template <class A> inline A abs(A a) { return a < 0 ? -a : a; }
inline float abs(float a) { return fabs(a); }
inline double abs(double a) { return fabs(a); }

template <class R> struct complex {
    R re, im;
    complex() = default;
    complex(R real, R imaginary = 0) : re(real), im(imaginary) {}
    template <class S> complex(complex<S> z) : re(z.re), im(z.im) {}
    R real() const { return re; }
    R imag() const { return im; }

    friend complex operator-(complex a) { return {-a.re, -a.im}; }
    friend complex operator+(complex a, complex b) { return {a.re + b.re, a.im + b.im}; }
    friend complex operator-(complex a, complex b) { return {a.re - b.re, a.im - b.im}; }
    friend complex operator*(complex a, complex b) { return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }
    friend complex operator/(complex a, complex b)
    {
        const R scale = fmax(fabs(b.re), fabs(b.im)); // keeps the squares from overflowing
        const complex unit(b.re / scale, b.im / scale), product = a * conj(unit);
        return {product.re / norm(unit) / scale, product.im / norm(unit) / scale};
    }
    complex &operator+=(complex b) { return *this = *this + b; }
    complex &operator-=(complex b) { return *this = *this - b; }
    complex &operator*=(complex b) { return *this = *this * b; }
    complex &operator/=(complex b) { return *this = *this / b; }
    friend bool operator==(complex a, complex b) { return a.re == b.re && a.im == b.im; }
    friend bool operator!=(complex a, complex b) { return !(a == b); }

    friend complex conj(complex a) { return {a.re, -a.im}; }
    friend R norm(complex a) { return a.re * a.re + a.im * a.im; }
    friend R abs(complex a) { return hypot(a.re, a.im); }
    friend R arg(complex a) { return atan2(a.im, a.re); }
    friend complex exp(complex a) { return {dialect::exp(a.re) * cos(a.im), dialect::exp(a.re) * sin(a.im)}; }
    friend complex log(complex a) { return {dialect::log(abs(a)), arg(a)}; }
};

#ifdef BRAZE_HOST
template <class A, class B> inline A atomicAdd(A *place, B amount)
{
    A before, after;
    __atomic_load(place, &before, __ATOMIC_RELAXED);
    do
        after = before + (A)amount;
    while (!__atomic_compare_exchange(place, &before, &after, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return before;
}
#else
template <class A, class B> inline A atomicAdd(A *place, B amount)
{
    if constexpr (sizeof(A) == 8 && Rank<A>::value == 0)
        return (A)::atomicAdd((u64 *)place, (u64)(A)amount);
    else
        return ::atomicAdd(place, (A)amount);
}
#endif

// Between the engine's values and the user's.
template <class A> inline A inward(A a) { return a; }
template <class A> inline A outward(A a) { return a; }
template <class R> inline complex<R> inward(::complex<R> z) { return {z.re, z.im}; }
template <class R> inline ::complex<R> outward(complex<R> z) { return {z.re, z.im}; }
} // namespace dialect

// gamma.cuh: the gamma function, its logarithm and derivative, and the beta function.
#pragma once

#include "cuda/special/fits.cuh"

namespace special
{
template <class T> inline bool is_pole(T x) { return x <= 0 && x == floor(x); }
inline bool is_pole(c128 z) { return z.im == 0 && is_pole(z.re); }

template <class T> inline T gamma_sign(T x)
{
    if (x != x || (x < 0 && is_pole(x)))
        return not_a_number<T>();
    return x == 0 ? copysign((T)1, x) : x > 0 || floor(x) == 2 * floor(x / 2) ? 1 : -1;
}

template <class T> constexpr T STEPPED = is_same<T, f32> ? 16 : 32;

// gamma(x) as a numerator and a denominator, for |x| below STEPPED: the steps from the interval from 1 to 2, and the
// value there. Factorials come out exactly.
template <class T> inline void step_to_gamma(T x, T &top, T &bottom)
{
    const T whole = floor(x), part = x - whole;
    T product = 1, factor = whole < 1 ? x : x - 1;
    for (int steps = (int)fabs(whole - 1); steps > 0; steps--, factor += whole < 1 ? 1 : -1)
        product *= factor;
    const T inverse = fma(part * (part - 1), inverse_factorial(part), (T)1);
    top = whole < 1 ? 1 : product;
    bottom = whole < 1 ? inverse * product : inverse;
}

template <class T> static __noinline__ T far_gamma(T x) { return tgamma(x); }

template <class T> static __noinline__ T far_reciprocal_gamma(T x)
{
    const T value = tgamma(x);
    return is_pole(x) ? 0 : isinf(value) ? (T)exp(-lgamma((f64)x)) : 1 / value;
}

template <bool RECIPROCAL, class T> inline T real_gamma(T x)
{
    if (!(fabs(x) < STEPPED<T>))
        return RECIPROCAL ? far_reciprocal_gamma(x) : far_gamma(x);
    T top, bottom;
    step_to_gamma(x, top, bottom);
    return RECIPROCAL ? bottom / top : x < 0 && bottom == 0 ? not_a_number<T>() : top / bottom;
}

template <class T> inline T positive_digamma(T x)
{
    const T inverse = 1 / x;
    return x < 2 ? past(x, PSI_ROOT, PSI_ROOT_REST) * psi_near(x) * inverse : fma(-inverse, psi_far(inverse), log(x));
}

// log(gamma(x)) less Stirling's formula, from 10 on.
inline f64 stirling_rest(f64 x)
{
    const f64 inverse = 1 / x;
    return inverse * stirling_far(inverse * inverse);
}

inline bool steps_to_beta(f64 a, f64 b) { return a > 1e-100 && b > 1e-100 && a + b < STEPPED<f64>; }

inline f64 stepped_beta(f64 a, f64 b)
{
    f64 top[3], bottom[3];
    step_to_gamma(a, top[0], bottom[0]);
    step_to_gamma(b, top[1], bottom[1]);
    step_to_gamma(a + b, top[2], bottom[2]);
    return top[0] * top[1] * bottom[2] / (bottom[0] * bottom[1] * top[2]);
}

// Where an argument is large, the large parts of the three logarithms are cancelled on paper.
static __noinline__ f64 log_beta(f64 a, f64 b)
{
    const f64 small = a < b ? a : b, large = a < b ? b : a, sum = a + b;
    if (steps_to_beta(a, b))
        return log(stepped_beta(a, b));
    if (!(large >= 10 && sum >= 10))
        return lgamma(small) + (lgamma(large) - lgamma(sum));
    if (isinf(large))
        return small > 0 ? -large : large;
    const f64 shared = stirling_rest(large) - stirling_rest(sum) - (large - 0.5) * log1p(small / large);
    if (small < 10)
        return lgamma(small) + (shared + small) - small * log(sum);
    return shared + stirling_rest(small) + LOG_SQRT_2PI - small * log1p(large / small) - log(small) / 2;
}

// A pole of gamma(a) may be cancelled by one of gamma(a + b). Rewrites such a pair, and returns the factor that it
// takes; 0 if the pole remains.
inline f64 remove_pole(f64 &a, f64 &b)
{
    if (!is_pole(a) && !is_pole(b))
        return 1;
    const f64 other = is_pole(a) ? b : a;
    a = 1 - a - b;
    b = other;
    return b != floor(b) || b <= 0 || !(a > 0) || isinf(a) ? 0 : b == 2 * floor(b / 2) ? 1 : -1;
}

static __noinline__ f64 beta(f64 a, f64 b)
{
    if (steps_to_beta(a, b))
        return stepped_beta(a, b);
    const f64 factor = remove_pole(a, b), sum = a + b;
    if (factor == 0 || is_pole(sum))
        return factor == 0 ? infinity<f64>() : 0;
    const f64 small = fabs(a) < fabs(b) ? a : b, large = fabs(a) < fabs(b) ? b : a;
    if (large > -170 && sum > -170 && (large < 16 || sum < 10) && large < 170 && fabs(small) > 1e-300)
        return factor * far_gamma(large) / far_gamma(sum) * far_gamma(small);
    return factor * gamma_sign(a) * gamma_sign(b) * gamma_sign(sum) * exp(log_beta(a, b));
}

// exp(2 pi i z) - 1.
inline c128 wave_less_one(c128 z) { return complex_expm1(2 * PI * c128{-z.im, z.re - rint(z.re)}); }

// For z in the first quadrant: Stirling's series, after stepping to the right. The product of the steps may wind
// round the origin.
inline c128 quadrant_log_gamma(c128 z)
{
    c128 product = {1, 0};
    int turns = 0;
    for (; squared_size(z) < 64; z.re++) {
        const c128 next = product * z;
        turns += next.im < 0 && product.im >= 0;
        product = next;
    }
    const c128 inverse = op_reciprocal(z);
    const c128 series = horner(inverse * inverse, 1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188,
                               -691.0 / 360360, 1.0 / 156, -3617.0 / 122400, 43867.0 / 244188);
    return (-0.5 + z) * (-1 + complex_log(z)) - complex_log(product) + inverse * series +
           c128{LOG_SQRT_2PI - 0.5, -2 * PI * turns};
}

// In the reflection formula, log(sin(pi z)) is continued through the upper half plane.
WIDE complex_log_gamma(c128 z)
{
    if (!op_isfinite(z) || is_pole(z))
        return {not_a_number<f64>(), not_a_number<f64>()};
    if (z.im == 0 && z.re > 0)
        return {lgamma(z.re), z.im};
    const c128 upper = {z.re, fabs(z.im)};
    c128 value = quadrant_log_gamma({z.re < 0 ? 1 - z.re : z.re, upper.im});
    if (z.re < 0)
        value = c128{2 * LOG_SQRT_2PI - PI * upper.im, PI * (z.re - 0.5)} - complex_log(-wave_less_one(upper)) -
                op_conjugate(value);
    return conjugate_if(signbit(z.im), value);
}

inline c128 complex_gamma(c128 z)
{
    return z.im == 0 && !is_pole(z) && isfinite(z.re) ? c128{real_gamma<false>(z.re), z.im}
                                                      : complex_exp(complex_log_gamma(z));
}

inline c128 complex_reciprocal_gamma(c128 z)
{
    return z.im == 0 && isfinite(z.re) ? c128{real_gamma<true>(z.re), 0} : complex_exp(-complex_log_gamma(z));
}

WIDE complex_digamma(c128 z)
{
    if (is_pole(z))
        return {not_a_number<f64>(), not_a_number<f64>()};
    const bool lower = signbit(z.im);
    c128 sum = {0, 0};
    z.im = fabs(z.im);
    if (z.re < 0) { // less pi cot(pi z)
        sum = over_i(PI * (1 + c128{2, 0} / wave_less_one(z)));
        sum.im = z.im == 0 ? 0 : sum.im;
        z = 1 - z;
    }
    for (; squared_size(z) < 100; z.re++)
        sum = sum - op_reciprocal(z);
    const c128 inverse = op_reciprocal(z), square = inverse * inverse;
    const c128 series = horner(square, 1.0 / 12, -1.0 / 120, 1.0 / 252, -1.0 / 240, 1.0 / 132, -691.0 / 32760, 1.0 / 12,
                               -3617.0 / 8160);
    return conjugate_if(lower, sum + complex_log(z) - 0.5 * inverse - square * series);
}
} // namespace special

UNARY(gamma) { return special::real_gamma<false>(a); }
UNARY(gammaln) { return isinf(a) ? a : lgamma(a); }
UNARY(loggamma) { return a < 0 ? not_a_number<T>() : lgamma(a); }
UNARY(gammasgn) { return special::gamma_sign(a); }
UNARY(rgamma) { return special::real_gamma<true>(a); }

UNARY(psi)
{
    const T value = special::positive_digamma(a < 0 ? 1 - a : a);
    if (!(a < 0))
        return value;
    const T turn = a - rint(a);
    T sine, cosine;
    sincospi(turn, &sine, &cosine);
    return turn == 0 ? not_a_number<T>() : value - (T)PI * cosine / sine;
}

BINARY(beta) { return (T)special::beta(a, b); }

BINARY(betaln)
{
    f64 x = a, y = b;
    return special::remove_pole(x, y) == 0 ? infinity<T>() : (T)special::log_beta(x, y);
}

IN_DOUBLE(gamma, special::complex_gamma(z))
IN_DOUBLE(loggamma, special::complex_log_gamma(z))
IN_DOUBLE(rgamma, special::complex_reciprocal_gamma(z))
IN_DOUBLE(psi, special::complex_digamma(z))

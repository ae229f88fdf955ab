// incomplete_gamma.cuh: the regularised incomplete gamma functions P(a, x) and Q(a, x) = 1 - P, in float64.
// The smaller of the two is computed, by one of four expansions.
#pragma once

#include "cuda/special/gamma.cuh"

namespace special
{
// x/a - 1 - log(x/a). Near 1 it comes from the series of atanh, whose first term cancels on paper.
inline f64 deviance(f64 a, f64 x)
{
    const f64 excess = (x - a) / a, ratio = excess / (2 + excess), square = ratio * ratio;
    if (!(fabs(ratio) < 0.34))
        return excess - log(x / a);
    f64 sum = 0;
    unrolled_for (int k = 17; k > 0; k--)
        sum = fma(sum, square, 2.0 / (2 * k + 1));
    return ratio * (excess - square * sum);
}

// x^a exp(-x) / gamma(a + 1).
inline f64 poisson_term(f64 a, f64 x)
{
    if (a < 10)
        return x > 1500 ? 0 : times_exp(pow(x, a) * real_gamma<true>(a + 1), -x);
    return exp(-a * deviance(a, x) - stirling_rest(a)) * rsqrt(2 * PI * a);
}

// Temme's expansion in eta, which holds uniformly for large a.
inline f64 uniform_tail(f64 a, f64 x)
{
    constexpr f64 series[] = {TEMME_SERIES};
    const f64 half_square = deviance(a, x), eta = copysign(sqrt(2 * half_square), x - a), inverse = 1 / a;
    f64 sum = 0, next = 0, after = 0;
    unrolled_for (int m = sizeof series / sizeof(f64) - 2; m >= 0; m--) {
        const f64 coefficient = fma((m + 2) * inverse, after, series[m + 1]);
        sum = fma(sum, eta, coefficient);
        after = next;
        next = coefficient;
    }
    const f64 correction = sum * rsqrt(2 * PI * a) / fma(after, inverse, 1.0);
    return exp(-a * half_square) * (erfcx(sqrt(a * half_square)) / 2 + (x < a ? -correction : correction));
}

// P, for x not far above a. The sum is kept as a fraction, to divide only once.
inline f64 lower_series(f64 a, f64 x)
{
    const f64 scale = 1 / (a + 1), step = x * scale;
    f64 power = 1, top = 1, bottom = 1;
    for (f64 k = a + 1; power > 0x1p-54 * top; k++) {
        power *= step;
        top = fma(top, k * scale, power);
        bottom *= k * scale;
    }
    return poisson_term(a, x) * (top / bottom);
}

// Q, for x above a and 1: Legendre's continued fraction, until the determinant of its convergents is negligible.
inline f64 upper_fraction(f64 a, f64 x)
{
    const f64 scale = 1 / (x - a + 1);
    f64 top = 1, bottom = 1, top_before = 0, bottom_before = 1, determinant = 1;
    for (f64 k = 1; fabs(determinant) > 0x1p-56 * fabs(top * bottom_before); k++) {
        const f64 link = k * (a - k) * scale * scale, term = fma(2 * k, scale, 1.0);
        const f64 new_top = fma(term, top, link * top_before), new_bottom = fma(term, bottom, link * bottom_before);
        top_before = top, bottom_before = bottom;
        top = new_top, bottom = new_bottom;
        determinant *= link;
    }
    return a * poisson_term(a, x) * scale * (top / bottom);
}

// Q, for a and x so small that P is next to 1.
inline f64 upper_series(f64 a, f64 x)
{
    const f64 exponent = a * (log(x) - (a - 1) * log_factorial(a));
    f64 sum = 0, term = 1;
    for (int k = 1; fabs(term) > 0x1p-54 * x; k++) {
        term *= -x / k;
        sum += term / (a + k);
    }
    return -expm1(exponent) - exp(exponent) * a * sum;
}

static __noinline__ f64 incomplete_gamma(f64 a, f64 x, bool upper)
{
    if (!(a >= 0 && x >= 0) || (a == x && (a == 0 || isinf(a))))
        return not_a_number<f64>();
    bool is_upper = x >= a;
    f64 tail;
    if (a == 0 || x == 0 || isinf(a) || isinf(x))
        tail = 0;
    else if (a > 16 && x > 0.4 * a && x < 2 * a)
        tail = uniform_tail(a, x);
    else if (x > 1.5 && is_upper)
        tail = upper_fraction(a, x);
    else if ((is_upper = upper && a < 1 && a * log(x) > -0.7))
        tail = upper_series(a, x);
    else
        tail = fmin(lower_series(a, x), 1.0);
    return is_upper == upper ? tail : 1 - tail;
}
} // namespace special

BINARY(gammainc) { return (T)special::incomplete_gamma(a, b, false); }
BINARY(gammaincc) { return (T)special::incomplete_gamma(a, b, true); }

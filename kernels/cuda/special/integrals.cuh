// integrals.cuh: the exponential, sine and cosine integrals.
#pragma once

#include "cuda/special/fits.cuh"

namespace special
{
template <class T> inline T real_e1(T x)
{
    if (x < 1)
        return e1_near(x) - log(x);
    const T inverse = 1 / x;
    return inverse * e1_far(inverse) * exp(-x);
}

template <class T> inline T real_ei(T x)
{
    if (x <= 0)
        return -real_e1(-x);
    if (!(x < 8))
        return times_exp(ei_far(1 / x) / x, x);
    const T gap = past(x, EI_ROOT, EI_ROOT_REST), inverse_root = (T)(1 / EI_ROOT);
    return fma(gap, ei_near(x), x < (T)0.2 ? log(x) - (T)log(EI_ROOT) : log1p(gap * inverse_root));
}

// Si and Ci, as the two parts. Both outputs then share one call; inlined twice, it also hangs NVRTC 13.0.
template <class T> static __noinline__ complex<T> real_sici(T x)
{
    const T size = fabs(x);
    if (size < 4)
        return {x * si_near(x * x), ci_near(x * x) + log(size)};
    const T inverse = 1 / size, f = inverse * sici_f(inverse), g = inverse * inverse * sici_g(inverse);
    T sine, cosine;
    sincos(isinf(x) ? 0 : size, &sine, &cosine);
    const T ci = x == -infinity<T>() ? not_a_number<T>() : fma(f, sine, -g * cosine);
    return {copysign((T)(PI / 2) - fma(f, cosine, g * sine), x), ci};
}

// The entire function E1(z) + log(z) + EULER, by its power series.
WIDE entire_part(c128 z)
{
    c128 sum = z, term = z;
    for (f64 k = 2; squared_size(term) > 0x1p-108 * squared_size(sum); k++) {
        term = (1 - k) / (k * k) * (term * z);
        sum = sum + term;
    }
    return sum;
}

// The series loses a factor of exp(|z| + Re z) to cancellation, and the continued fraction needs a number of terms
// that falls with the same quantity. The fraction is kept as a numerator and a denominator, to divide only once.
WIDE complex_e1(c128 z)
{
    const f64 size = hypot(z.re, z.im), reach = size + z.re;
    if (size == 0)
        return {infinity<f64>(), 0};
    if (reach < 2.5 && size < 50)
        return -EULER + entire_part(z) - complex_log(z);
    const f64 scale = 1 / size;
    c128 top = {1, 0}, bottom = {0, 0};
    for (f64 k = size < 50 ? floor(190 / reach) + 8 : 10; k > 0; k--) {
        const c128 next = scale * (2 * k - 1 + z) * top - k * k * scale * scale * bottom;
        bottom = top;
        top = next;
    }
    const f64 root = exp(-z.re / 2);
    const c128 value = scale * (bottom / top) * polar(1, -z.im);
    const f64 jump = reach < 2.5 ? copysign(PI, z.im) : 0;
    return {value.re * root * root, (z.im == 0 ? 0 : value.im * root * root) - jump};
}

inline c128 complex_ei(c128 z)
{
    return z.im == 0 ? c128{real_ei(z.re), 0} : c128{0, copysign(PI, z.im)} - complex_e1(-z);
}

WIDE complex_si(c128 z)
{
    if (z.im == 0)
        return {real_sici(z.re).re, z.im};
    if (squared_size(z) < 4)
        return over_i(0.5 * (entire_part(times_i(z)) - entire_part(over_i(z))));
    return copysign(PI / 2, z.re) + over_i(0.5 * (complex_e1(times_i(z)) - complex_e1(over_i(z))));
}

WIDE complex_ci(c128 z)
{
    if (z.im == 0)
        return {real_sici(fabs(z.re)).im, z.re < 0 ? PI : 0};
    const f64 jump = signbit(z.re) ? copysign(PI, z.im) : 0;
    return c128{0, jump} - 0.5 * (complex_e1(times_i(z)) + complex_e1(over_i(z)));
}
} // namespace special

UNARY(exp1) { return special::real_e1(a); }
UNARY(expi) { return special::real_ei(a); }
UNARY(sici) { return special::real_sici(a).re; }
UNARY(sici_second) { return special::real_sici(a).im; }

IN_DOUBLE(exp1, special::complex_e1(z))
IN_DOUBLE(expi, special::complex_ei(z))
IN_DOUBLE(sici, special::complex_si(z))
IN_DOUBLE(sici_second, special::complex_ci(z))

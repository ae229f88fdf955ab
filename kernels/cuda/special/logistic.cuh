// logistic.cuh: the logistic function, entropies, and other guarded forms of exp and log.
#pragma once

#include "cuda/special/common.cuh"

namespace special
{
inline c128 complex_log1p(c128 z)
{
    if (!(squared_size(z) < 0.25))
        return complex_log(1 + z);
    return {log1p(fma(z.re, 2 + z.re, z.im * z.im)) / 2, atan2(z.im, 1 + z.re)};
}

template <class T> inline complex<T> weighted(complex<T> weight, complex<T> argument, c128 logarithm)
{
    const bool vanishes = weight.re == 0 && weight.im == 0 && !op_isnan(argument);
    return vanishes ? complex<T>{0, 0} : cast<complex<T>>(cast<c128>(weight) * logarithm);
}
} // namespace special

UNARY(expit) { return 1 / (1 + exp(-a)); }
UNARY(log_expit) { return (a < 0 ? a : 0) - log1p(exp(-fabs(a))); }
UNARY(exprel) { return a == 0 ? 1 : a > 64 ? special::times_exp(1 / a, a) : expm1(a) / a; }
UNARY(entr) { return a < 0 ? -infinity<T>() : a == 0 ? 0 : -a * log(a); }

// The odds are 1 + |2a - 1| / min(a, 1 - a) or the inverse, which keeps the digits near 1/2.
UNARY(logit)
{
    const T lean = 2 * a - 1, nearest = a < (T)0.5 ? a : 1 - a;
    return fabs(a) < (T)0x1p-100 ? log(a) : copysign(log1p(fabs(lean) / nearest), lean);
}

BINARY(xlogy) { return a == 0 && b == b ? 0 : a * log(b); }
BINARY(xlog1py) { return a == 0 && b == b ? 0 : a * log1p(b); }
COMPLEX_BINARY(complex<T>, xlogy) { return special::weighted(a, b, complex_log(cast<c128>(b))); }
COMPLEX_BINARY(complex<T>, xlog1py) { return special::weighted(a, b, special::complex_log1p(cast<c128>(b))); }

BINARY(rel_entr)
{
    if (!(a > 0 && b > 0))
        return a != a || b != b ? a + b : a == 0 && b >= 0 ? 0 : infinity<T>();
    const T excess = fabs(a - b) / fmin(a, b);
    return a * (isfinite(excess) ? copysign(log1p(excess), a - b) : log(a) - log(b));
}

// complex.cuh: PyOpenCL's cfloat_t and cdouble_t, on the functions behind braze's own ufuncs.
#pragma once

#include "opencl/vectors.cuh"

#include "cuda/complex_ops.cuh"

namespace opencl
{
// clang-format off
template <class T> union Complex {
    struct { T real, imag; };
    struct { T x, y; };
};
// clang-format on

template <class T> inline complex<T> operand(Complex<T> z) { return {z.real, z.imag}; }
template <class T> inline Complex<T> outcome(complex<T> z) { return {{z.re, z.im}}; }

#define COMPLEX_OF_ONE(c, name, op) \
    inline c##_t c##_##name(c##_t z) { return outcome(op_##op(operand(z))); }
#define COMPLEX_OF_TWO(c, name, op) \
    inline c##_t c##_##name(c##_t a, c##_t b) { return outcome(op_##op(operand(a), operand(b))); }

// In a name such as `addr` or `radd`, the r is on the side of the real operand.
// clang-format off
#define COMPLEX_TYPE(c, T)                                                                                            \
    typedef Complex<T> c##_t;                                                                                         \
    inline c##_t c##_new(T real, T imag) { return {{real, imag}}; }                                                   \
    inline c##_t c##_fromreal(T real) { return {{real, 0}}; }                                                         \
    template <class U> inline c##_t c##_cast(Complex<U> z) { return c##_new(z.real, z.imag); }                        \
    inline T c##_real(c##_t z) { return z.real; }                                                                     \
    inline T c##_imag(c##_t z) { return z.imag; }                                                                     \
    inline T c##_abs(c##_t z) { return op_absolute(operand(z)); }                                                     \
    inline T c##_abs_squared(c##_t z) { return z.real * z.real + z.imag * z.imag; }                                   \
    COMPLEX_OF_ONE(c, neg, negative) COMPLEX_OF_ONE(c, conj, conjugate) COMPLEX_OF_ONE(c, sqrt, sqrt)                 \
    COMPLEX_OF_ONE(c, exp, exp) COMPLEX_OF_ONE(c, log, log)                                                           \
    COMPLEX_OF_ONE(c, sin, sin) COMPLEX_OF_ONE(c, cos, cos) COMPLEX_OF_ONE(c, tan, tan)                               \
    COMPLEX_OF_ONE(c, sinh, sinh) COMPLEX_OF_ONE(c, cosh, cosh) COMPLEX_OF_ONE(c, tanh, tanh)                         \
    COMPLEX_OF_TWO(c, add, add) COMPLEX_OF_TWO(c, sub, subtract) COMPLEX_OF_TWO(c, mul, multiply)                     \
    COMPLEX_OF_TWO(c, divide, divide) COMPLEX_OF_TWO(c, pow, power)                                                   \
    inline c##_t c##_fma(c##_t a, c##_t b, c##_t z) { return c##_add(c##_mul(a, b), z); }                             \
    inline c##_t c##_addr(c##_t z, T r) { return {{z.real + r, z.imag}}; }                                            \
    inline c##_t c##_radd(T r, c##_t z) { return c##_addr(z, r); }                                                    \
    inline c##_t c##_mulr(c##_t z, T r) { return {{z.real * r, z.imag * r}}; }                                        \
    inline c##_t c##_rmul(T r, c##_t z) { return c##_mulr(z, r); }                                                    \
    inline c##_t c##_divider(c##_t z, T r) { return {{z.real / r, z.imag / r}}; }                                     \
    inline c##_t c##_rdivide(T r, c##_t z) { return c##_divide(c##_fromreal(r), z); }                                 \
    inline c##_t c##_powr(c##_t z, T r) { return c##_pow(z, c##_fromreal(r)); }                                       \
    inline c##_t c##_rpow(T r, c##_t z) { return c##_pow(c##_fromreal(r), z); }
COMPLEX_TYPE(cfloat, float)
COMPLEX_TYPE(cdouble, double)
// clang-format on
} // namespace opencl

// real_ops.cuh: NumPy's ufuncs on booleans, integers and reals. Integer overflow wraps.
#pragma once

#include "cuda/prelude.cuh"
#include "shared/logarithm.h"

// Unsigned and no narrower than int, so that C's own promotions cannot overflow.
template <class T> using Wrapping = Either<sizeof(T) == 8, u64, u32>;
template <class T> using Arithmetic = Either<is_real<T>, T, Wrapping<T>>;

#define UNARY(name) template <class T> inline T op_##name(T a)
#define BINARY(name) template <class T> inline T op_##name(T a, T b)
#define TEST(name) template <class T> inline bool op_##name(T a)

#define FROM_LIBM(name, function) \
    UNARY(name) { return function(a); }
FROM_LIBM(sqrt, sqrt)
FROM_LIBM(cbrt, cbrt)
FROM_LIBM(exp2, exp2)
FROM_LIBM(expm1, expm1)
FROM_LIBM(log, log)
FROM_LIBM(log1p, log1p)
FROM_LIBM(sin, sin)
FROM_LIBM(cos, cos)
FROM_LIBM(tan, tan)
FROM_LIBM(arcsin, asin)
FROM_LIBM(arccos, acos)
FROM_LIBM(arctan, atan)
FROM_LIBM(sinh, sinh)
FROM_LIBM(cosh, cosh)
FROM_LIBM(tanh, tanh)
FROM_LIBM(arcsinh, asinh)
FROM_LIBM(arccosh, acosh)
FROM_LIBM(arctanh, atanh)
FROM_LIBM(fabs, fabs)
FROM_LIBM(rint, rint)
BINARY(arctan2) { return atan2(a, b); }
BINARY(copysign) { return copysign(a, b); }
BINARY(nextafter) { return nextafter(a, b); }

// log2(e), log(2) in two parts, and a Chebyshev fit to (exp(r) - 1 - r) / r**2 for |r| <= log(2) / 2.
static __constant__ f64 exp_constants[] = {1.4426950408889634,     0x1.62e42fefa39efp-1,   2.3190468138462996e-17,
                                           2.510038549551032e-08,  2.7620088445409746e-07, 2.7557268459997064e-06,
                                           2.4801521295954376e-05, 0.00019841269863053618, 0.0013888888917213717,
                                           0.008333333333330062,   0.04166666666662413,    0.16666666666666669,
                                           0.5000000000000001};

// The library's float64 branches, and builds its constants in registers at each call. This takes far fewer
// instructions, and is within one unit in the last place too.
UNARY(exp)
{
    if constexpr (is_same<T, f64>) {
        const f64 *const c = exp_constants, x = fabs(a) > 800 ? copysign(800.0, a) : a;
        const f64 rounded = fma(x, c[0], 0x1.8p52), whole = rounded - 0x1.8p52;
        const f64 r = fma(whole, -c[2], fma(whole, -c[1], x));
        // Two factors, so that each is a normal number and only the last product rounds.
        const i32 power = (i32)bits_of_f64(rounded), half = power >> 1;
        const f64 first = f64_of_bits((u64)((u32)half + 1023) << 52),
                  second = f64_of_bits((u64)((u32)(power - half) + 1023) << 52);
        return fma(fma(polynomial_at(r, c + 3, 10), r, 1.0), r, 1.0) * first * second;
    } else {
        return exp(a);
    }
}

// The library's last digit can be off, which next to the largest number means infinity.
BINARY(hypot)
{
    const T x = fabs(a), y = fabs(b);
    return x * (T)0x1p-30 > y ? x : y * (T)0x1p-30 > x ? y : hypot(a, b);
}

// The library's is a little low at some powers of two, which floor(log2(x)) would show.
UNARY(log2)
{
    int exponent;
    return frexp(a, &exponent) == (T)0.5 ? (T)(exponent - 1) : log2(a);
}

#define ROUNDING(name)            \
    UNARY(name)                   \
    {                             \
        if constexpr (is_real<T>) \
            return name(a);       \
        else                      \
            return a;             \
    }
ROUNDING(floor)
ROUNDING(ceil)
ROUNDING(trunc)

constexpr f64 PI = 3.141592653589793, LN2 = 0.6931471805599453, LOG2E = 1.4426950408889634;
constexpr f64 LOG10E = 0.4342944819032518;

UNARY(deg2rad) { return a * ((T)PI / 180); }
UNARY(rad2deg) { return a * (180 / (T)PI); }
UNARY(radians) { return op_deg2rad(a); }
UNARY(degrees) { return op_rad2deg(a); }

BINARY(add) { return (T)((Arithmetic<T>)a + (Arithmetic<T>)b); }
BINARY(subtract) { return (T)((Arithmetic<T>)a - (Arithmetic<T>)b); }
BINARY(multiply) { return (T)((Arithmetic<T>)a * (Arithmetic<T>)b); }
BINARY(divide) { return a / b; }
UNARY(negative) { return (T)(-(Arithmetic<T>)a); }
UNARY(positive) { return a; }
UNARY(conjugate) { return a; }
UNARY(square) { return op_multiply(a, a); }
UNARY(sign) { return a > 0 ? (T)1 : a < 0 ? (T)-1 : a == 0 ? (T)0 : a; }

UNARY(absolute)
{
    if constexpr (is_real<T>)
        return fabs(a);
    else
        return a < 0 ? op_negative(a) : a;
}

UNARY(reciprocal)
{
    if constexpr (is_real<T>)
        return 1 / a;
    else
        return a == 1 || (is_signed<T> && a == (T)-1) ? a : 0;
}

// The whole part of a / b and the exact remainder, for a quotient that is small enough for one fma to check.
template <class T> inline bool divides_simply(T a, T b, T &whole, T &rest)
{
    const T size = fabs(b);
    whole = trunc(fabs(a) / size);
    if (!(whole < (is_same<T, f32> ? (T)0x1p21 : (T)0x1p50) && size < infinity<T>()))
        return false;
    rest = fma(-whole, size, fabs(a));
    whole -= rest < 0;
    rest = copysign(rest < 0 ? rest + size : rest, a);
    whole = signbit(a) == signbit(b) ? whole : -whole;
    return true;
}

template <class T> static __noinline__ T long_remainder(T a, T b) { return fmod(a, b); }

// Division by zero gives zero in integers. So does -1 here, because the lowest integer over it would trap.
BINARY(fmod)
{
    if constexpr (is_real<T>) {
        T whole, rest;
        return divides_simply(a, b, whole, rest) ? rest : long_remainder(a, b);
    } else {
        return b == 0 || (is_signed<T> && b == (T)-1) ? 0 : a % b;
    }
}

// The remainder has the sign of the divisor.
BINARY(remainder)
{
    const T rest = op_fmod(a, b);
    if constexpr (is_real<T>)
        if (rest == 0)
            return copysign((T)0, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

BINARY(floor_divide)
{
    if constexpr (is_real<T>) {
        T whole, rest;
        if (divides_simply(a, b, whole, rest))
            return rest != 0 && (rest < 0) != (b < 0) ? whole - 1 : whole;
    }
    const T rest = op_fmod(a, b);
    const bool steps_down = rest != 0 && (rest < 0) != (b < 0);
    if constexpr (is_real<T>) {
        // Taking off the exact remainder leaves a quotient that is an integer but for rounding.
        const T quotient = (a - rest) / b - steps_down, whole = floor(quotient);
        return b == 0 ? a / b : quotient == 0 ? copysign((T)0, a / b) : whole + (quotient - whole > (T)0.5);
    } else {
        return b == 0 ? 0 : is_signed<T> && b == (T)-1 ? op_negative(a) : a / b - steps_down;
    }
}

BINARY(divmod) { return op_floor_divide(a, b); }
BINARY(divmod_second) { return op_remainder(a, b); }

// A whole power, carried in twice the precision so that exact results such as 10**3 come out exact.
inline f64 whole_power(f64 base, int exponent)
{
    f64 high = base, low = 0;
    for (int bit = 30 - __clz(exponent); bit >= 0; bit--) {
        const f64 square = high * high;
        low = fma(2 * high, low, fma(high, high, -square));
        high = square;
        if (exponent >> bit & 1) {
            const f64 product = high * base;
            low = fma(low, base, fma(high, base, -product));
            high = product;
        }
    }
    return high + low;
}

// The library's is a little low at some powers of ten, which floor(log10(x)) would show.
UNARY(log10)
{
    const T result = log10(a), whole = rint(result);
    if (whole == 0 || result == whole || !(fabs(result - whole) < (is_same<T, f32> ? (T)1e-5 : (T)1e-13)))
        return result;
    const f64 power = whole_power(10, (int)fabs(whole));
    return (T)(whole < 0 ? 1 / power : power) == a ? whole : result;
}

BINARY(power)
{
    if constexpr (is_real<T>) {
        if (fabs(b) >= 1 && fabs(b) < 1024 && b == rint(b)) {
            const f64 result = whole_power(a, (int)fabs(b));
            if (fabs(result) > 0x1p-900 && fabs(result) < 0x1p1000)
                return (T)(b < 0 ? 1 / result : result);
        }
        if (b == (T)0.5 && a > 0)
            return sqrt(a);
        return pow(a, b);
    } else {
        Wrapping<T> result = 1, factor = a;
        for (u64 rest = b; rest != 0; rest >>= 1, factor *= factor)
            result *= rest & 1 ? factor : 1;
        return (T)result;
    }
}

BINARY(float_power) { return op_power(a, b); }

inline f32 log1p_of_fraction(f32 t) { return log1p(t); }
BINARY(logaddexp) { return a == b ? a + (T)LN2 : (a > b ? a : b) + log1p_of_fraction(exp(-fabs(a - b))); }
BINARY(logaddexp2) { return a == b ? a + 1 : (a > b ? a : b) + (T)LOG2E * log1p_of_fraction(exp2(-fabs(a - b))); }
BINARY(heaviside) { return a != a ? a : a == 0 ? b : (T)(a > 0); }

UNARY(modf) { return copysign(isinf(a) ? (T)0 : a - trunc(a), a); }
UNARY(modf_second) { return trunc(a); }

UNARY(frexp)
{
    int exponent;
    return frexp(a, &exponent);
}

template <class T> inline i32 op_frexp_second(T a)
{
    int exponent = 0;
    frexp(a, &exponent);
    return isfinite(a) ? exponent : 0;
}

template <class T, class Integer> inline T op_ldexp(T a, Integer exponent)
{
    return ldexp(a, (int)(exponent > 9999 ? 9999 : exponent < -9999 ? -9999 : exponent));
}

UNARY(spacing) { return isinf(a) ? not_a_number<T>() : nextafter(a, a < 0 ? -infinity<T>() : infinity<T>()) - a; }

inline f32 op_nextafter_half(f32 a, f32 b)
{
    if (a != a || b != b || a == b)
        return a == b ? b : a + b;
    return a == 0 ? copysignf(0x1p-24f, b) : half_to_float(to_half_bits(a) + ((a < b) == (a > 0) ? 1 : -1));
}

// Unlike the wider types, float16 steps upwards whatever the sign.
inline f32 op_spacing_half(f32 a) { return isinf(a) ? not_a_number<f32>() : op_nextafter_half(a, infinity<f32>()) - a; }

BINARY(maximum) { return a > b || a != a ? a : b; }
BINARY(minimum) { return a < b || a != a ? a : b; }
BINARY(fmax) { return a >= b || b != b ? a : b; }
BINARY(fmin) { return a <= b || b != b ? a : b; }

BINARY(gcd)
{
    Wrapping<T> x = a < 0 ? -(Wrapping<T>)a : a, y = b < 0 ? -(Wrapping<T>)b : b;
    while (y != 0) {
        const Wrapping<T> rest = x % y;
        x = y;
        y = rest;
    }
    return (T)x;
}

BINARY(lcm)
{
    const Wrapping<T> x = a < 0 ? -(Wrapping<T>)a : a, y = b < 0 ? -(Wrapping<T>)b : b, common = op_gcd(x, y);
    return common == 0 ? 0 : (T)(x / common * y);
}

// int64 against uint64 has no common type.
#define COMPARISON(name, sign)                                                        \
    template <class T> inline bool op_##name(T a, T b) { return a sign b; }           \
    inline bool op_##name(i64 a, u64 b) { return a < 0 ? -1 sign 0 : (u64)a sign b; } \
    inline bool op_##name(u64 a, i64 b) { return b < 0 ? 0 sign - 1 : a sign(u64) b; }
COMPARISON(equal, ==)
COMPARISON(not_equal, !=)
COMPARISON(less, <)
COMPARISON(less_equal, <=)
COMPARISON(greater, >)
COMPARISON(greater_equal, >=)

TEST(isnan) { return a != a; }
TEST(signbit) { return signbit(a); }

TEST(isinf)
{
    if constexpr (is_real<T>)
        return isinf(a);
    else
        return false;
}

TEST(isfinite) { return !op_isinf(a) && a == a; }
TEST(logical_not) { return !cast<bool>(a); }
template <class T> inline bool op_logical_and(T a, T b) { return cast<bool>(a) & cast<bool>(b); }
template <class T> inline bool op_logical_or(T a, T b) { return cast<bool>(a) | cast<bool>(b); }
template <class T> inline bool op_logical_xor(T a, T b) { return cast<bool>(a) != cast<bool>(b); }

BINARY(bitwise_and) { return a & b; }
BINARY(bitwise_or) { return a | b; }
BINARY(bitwise_xor) { return a ^ b; }
UNARY(invert) { return is_same<T, bool> ? !a : (T) ~(Wrapping<T>)a; }
BINARY(left_shift) { return (u64)b < 8 * sizeof(T) ? (T)((Wrapping<T>)a << b) : 0; }
BINARY(right_shift) { return (u64)b < 8 * sizeof(T) ? (T)(a >> b) : a < 0 ? (T)-1 : 0; }
template <class T> inline u8 op_bitwise_count(T a) { return __popcll(a < 0 ? -(u64)a : (u64)a); }

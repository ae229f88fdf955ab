// butterflies.cuh: complex arithmetic, and short Fourier transforms in registers. The includer defines REAL.
#pragma once

#include "cuda/prelude.cuh"

struct alignas(2 * sizeof(REAL)) Point {
    REAL re, im;
};

inline Point operator+(Point a, Point b) { return {a.re + b.re, a.im + b.im}; }
inline Point operator-(Point a, Point b) { return {a.re - b.re, a.im - b.im}; }
inline Point operator*(Point a, Point b) { return {fma(a.re, b.re, -a.im * b.im), fma(a.re, b.im, a.im * b.re)}; }
inline Point conjugate(Point a) { return {a.re, -a.im}; }

template <int N> struct Number {
    static constexpr int VALUE = N;
};

// A loop whose index is a type, so that constants can be worked out from it.
template <int COUNT, class Body> inline void repeat(Body body)
{
    if constexpr (COUNT > 0) {
        repeat<COUNT - 1>(body);
        body(Number<COUNT - 1>());
    }
}

// cos(2 pi k / n). Symmetry brings the angle within an eighth of a turn, where the series is quick.
constexpr f64 cosine(i64 k, i64 n)
{
    k %= n;
    if (2 * k > n)
        return cosine(n - k, n);
    if (4 * k > n)
        return -cosine(n - 2 * k, 2 * n);
    const bool as_sine = 8 * k > n;
    const f64 x = 1.57079632679489661923 * (as_sine ? n - 4 * k : 4 * k) / n;
    f64 sum = 1;
    for (int power = 20 + as_sine; power > 1; power -= 2)
        sum = 1 - sum * x * x / (power * (power - 1));
    return as_sine ? x * sum : sum;
}

// exp(-2 pi i K / N)
template <int K, int N> struct Root {
    static constexpr REAL RE = cosine(K, N), IM = cosine(4LL * K + N, 4LL * N);
};

template <int K, int N> inline Point turned(Point a)
{
    if constexpr (K == 0)
        return a;
    else if constexpr (4 * K % N == 0)
        return turned<K - N / (N % 4 == 0 ? 4 : 2), N>(N % 4 == 0 ? Point{a.im, -a.re} : Point{-a.re, -a.im});
    else
        return a * Point{Root<K, N>::RE, Root<K, N>::IM};
}

// exp(-i pi x)
inline Point phase(REAL x)
{
    REAL sine, cosine;
    sincospi(x, &sine, &cosine);
    return {cosine, -sine};
}

// k / N, rounded about once, which a product with the reciprocal alone is not.
template <int N> inline REAL fraction(u32 k)
{
    constexpr REAL HIGH = (REAL)(u32)(0x1p23 / N) * (REAL)0x1p-23, LOW = (1 - (f64)HIGH * N) / N;
    return LOW == 0 ? k * HIGH : fma((REAL)k, HIGH, k * LOW);
}

// Bins k and P - k of an odd length share their products.
template <int P> inline void prime_butterfly(Point (&x)[P])
{
    const Point first = x[0];
    if constexpr (P == 2) {
        x[0] = first + x[1];
        x[1] = first - x[1];
    } else {
        Point sums[P / 2], differences[P / 2];
        unrolled_for (int j = 0; j < P / 2; j++) {
            sums[j] = x[j + 1] + x[P - 1 - j];
            differences[j] = x[j + 1] - x[P - 1 - j];
            x[0] = x[0] + sums[j];
        }
        repeat<P / 2>([&](auto bin) {
            constexpr int K = decltype(bin)::VALUE + 1;
            Point even = first, odd = {-(REAL)0, -(REAL)0};
            repeat<P / 2>([&](auto term) {
                constexpr int J = decltype(term)::VALUE;
                constexpr REAL RE = Root<K *(J + 1), P>::RE, IM = Root<K *(J + 1), P>::IM;
                even = {fma(RE, sums[J].re, even.re), fma(RE, sums[J].im, even.im)};
                odd = {fma(-IM, differences[J].im, odd.re), fma(IM, differences[J].re, odd.im)};
            });
            x[K] = even + odd;
            x[P - K] = even - odd;
        });
    }
}

constexpr int least_factor(int n, int from = 2) { return n % from == 0 ? from : least_factor(n, from + 1); }

// The transform of x[0], x[STEP], ..., in place.
template <int RADIX, int STEP> inline void butterfly(Point *x)
{
    if constexpr (RADIX > 1) {
        constexpr int P = least_factor(RADIX), REST = RADIX / P;
        unrolled_for (int p = 0; p < P; p++)
            butterfly<REST, P * STEP>(x + p * STEP);
        Point result[REST][P];
        repeat<RADIX>([&](auto index) {
            constexpr int I = decltype(index)::VALUE;
            result[I / P][I % P] = turned<I / P *(I % P), RADIX>(x[I * STEP]);
        });
        unrolled_for (int k = 0; k < REST; k++) {
            prime_butterfly(result[k]);
            unrolled_for (int p = 0; p < P; p++)
                x[(k + p * REST) * STEP] = result[k][p];
        }
    }
}

// Multiplies x[r * STEP] by the r-th power of a factor. Powers of two come from `power`: squaring would double the
// error. A product by one may be left out, as it would turn an infinity into NaN.
template <int RADIX, int STEP, class Power> inline void twiddle(Point *x, bool skips, Power power)
{
    Point factors[RADIX];
    unrolled_for (int r = 1; r < RADIX; r++) {
        const int lowest = r & -r;
        factors[r] = r == lowest ? power(r) : factors[lowest] * factors[r - lowest];
        x[r * STEP] = skips ? x[r * STEP] : x[r * STEP] * factors[r];
    }
}

template <int RADIX, int STEP> inline void twiddle(Point *x, REAL angle)
{
    twiddle<RADIX, STEP>(x, angle == 0, [=](int r) { return phase(angle * r); });
}

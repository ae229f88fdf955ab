// fft.cuh: Stockham transforms of a power-of-two LENGTH, in one trip through memory.
// A block does WIDTH transforms. Thread t of each holds the POINTS elements t + j * TEAM in registers, and the
// stages exchange them through shared memory. Neighbouring threads take neighbouring transforms where those
// are neighbours in memory (COLUMNS_IN, COLUMNS_OUT). The inverse is the conjugate's transform, conjugated.
// The includer also defines REAL, MODE, WEIGHTS, PAIRED (real points move in aligned twos), PITCH and BLOCKS.
#include "cuda/prelude.cuh"

#include "shared/fft.h"

constexpr int TEAM = LENGTH / POINTS;

struct alignas(2 * sizeof(REAL)) Point {
    REAL re, im;
};

inline Point operator+(Point a, Point b) { return {a.re + b.re, a.im + b.im}; }
inline Point operator-(Point a, Point b) { return {a.re - b.re, a.im - b.im}; }
inline Point operator*(Point a, Point b) { return {fma(a.re, b.re, -a.im * b.im), fma(a.re, b.im, a.im * b.re)}; }
inline Point conjugate(Point a) { return {a.re, -a.im}; }

// exp(-i pi x)
inline Point phase(REAL x)
{
#ifdef __CUDACC_RTC__
    REAL sine, cosine;
    sincospi(x, &sine, &cosine);
    return {cosine, -sine};
#else
    return {(REAL)cosl(M_PIl * x), (REAL)-sinl(M_PIl * x)};
#endif
}

// a * exp(-i pi k / 16), for a k below 16 that is known once loops are unrolled.
inline Point turned(Point a, int k)
{
    constexpr f64 cosines[] = {1,
                               0.98078528040323044913,
                               0.92387953251128675613,
                               0.83146961230254523708,
                               0.70710678118654752440,
                               0.55557023301960222474,
                               0.38268343236508977173,
                               0.19509032201612826785};
    if (k >= 8)
        a = {a.im, -a.re};
    return k % 8 == 0 ? a : a * Point{(REAL)cosines[k % 8], (REAL)-cosines[8 - k % 8]};
}

// The transform of x[0], x[STEP], ..., in place.
template <int RADIX, int STEP> inline void butterfly(Point *x)
{
    if constexpr (RADIX > 1) {
        butterfly<RADIX / 2, 2 * STEP>(x);
        butterfly<RADIX / 2, 2 * STEP>(x + STEP);
        Point result[RADIX];
        unrolled_for (int k = 0; k < RADIX / 2; k++) {
            const Point even = x[2 * k * STEP], odd = turned(x[(2 * k + 1) * STEP], k * 32 / RADIX);
            result[k] = even + odd;
            result[k + RADIX / 2] = even - odd;
        }
        unrolled_for (int k = 0; k < RADIX; k++)
            x[k * STEP] = result[k];
    }
}

// Multiplies x[r * STEP] by phase(r * angle). Powers of two are computed afresh: squaring would double the error.
template <int RADIX, int STEP> inline void twiddle(Point *x, REAL angle)
{
    Point factors[RADIX];
    unrolled_for (int r = 1; r < RADIX; r++) {
        const int lowest = r & -r;
        factors[r] = r == lowest ? phase(angle * r) : factors[lowest] * factors[r - lowest];
        x[r * STEP] = x[r * STEP] * factors[r];
    }
}

// Which transform of the block a thread works on, and its place in that one's team.
struct Seat {
    u32 transform, member;
};

template <bool COLUMNS> inline Seat seat()
{
    return COLUMNS ? Seat{threadIdx.x % WIDTH, threadIdx.x / WIDTH} : Seat{threadIdx.x / TEAM, threadIdx.x % TEAM};
}

// The padding keeps a stage's strided stores in different banks.
inline Point &shared_point(Seat own, u32 index)
{
    DYNAMIC_SHARED(Point, points);
    return points[own.transform * PITCH + index + index / POINTS];
}

// Goes on from transforms of length DONE.
template <int DONE> inline void stages(Point *x)
{
    constexpr int RADIX = LENGTH / DONE < POINTS ? LENGTH / DONE : POINTS, STEP = POINTS / RADIX;
    const Seat own = seat < DONE == 1 ? COLUMNS_IN : COLUMNS_OUT > (), next = seat<COLUMNS_OUT>();
    unrolled_for (int q = 0; q < STEP; q++) {
        if constexpr (DONE > 1)
            twiddle<RADIX, STEP>(x + q, (REAL)((own.member + q * TEAM) % DONE) * ((REAL)2 / (DONE * RADIX)));
        butterfly<RADIX, STEP>(x + q);
    }
    if constexpr (DONE * RADIX < LENGTH) {
        if constexpr (DONE > 1)
            __syncthreads();
        unrolled_for (int r = 0; r < POINTS; r++)
            shared_point(own, own.member / DONE * DONE * POINTS + own.member % DONE + r * DONE) = x[r];
        __syncthreads();
        unrolled_for (int j = 0; j < POINTS; j++)
            x[j] = shared_point(next, next.member + j * TEAM);
        stages<DONE * RADIX>(x);
    }
}

// Twice bin k of a real row's spectrum, from bins k and LENGTH - k of its packed form; and the way back.
inline Point untangled(Point bin, Point mirror, Point factor)
{
    const Point odd = (bin - conjugate(mirror)) * factor;
    return bin + conjugate(mirror) + Point{odd.im, -odd.re};
}

inline char *start_of(const FftArguments &args, const FftSide &side, u32 index)
{
    const u32 rest = index / args.counts[0];
    return side.data + index % args.counts[0] * side.steps[0] + rest % args.counts[1] * side.steps[1] +
           rest / args.counts[1] * side.steps[2];
}

// A place in the input, and in its weights.
struct Reader {
    const char *data, *weight;

    Reader moved(const FftArguments &args, i64 count) const
    {
        return {data + count * args.in.stride, weight + count * args.weights.stride};
    }

    REAL real() const
    {
        return WEIGHTS == FFT_NO_WEIGHTS ? *(const REAL *)data : *(const REAL *)data * *(const REAL *)weight;
    }

    Point point() const
    {
        const Point x = *(const Point *)data;
        if constexpr (WEIGHTS == FFT_NO_WEIGHTS)
            return x;
        else if constexpr (WEIGHTS == FFT_COMPLEX_WEIGHTS)
            return x * *(const Point *)weight;
        const Point w =
            MODE == FFT_FROM_REAL ? *(const Point *)weight : Point{*(const REAL *)weight, *(const REAL *)weight};
        return {x.re * w.re, x.im * w.im};
    }
};

inline void load(const FftArguments &args, Point *x)
{
    constexpr int HOP = MODE == FFT_FROM_REAL ? 2 : 1;
    const Seat own = seat<COLUMNS_IN>();
    const u32 wanted = blockIdx.x * WIDTH + own.transform, index = wanted < args.total ? wanted : args.total - 1;
    const Reader row = {start_of(args, args.in, index), start_of(args, args.weights, index)};
    Reader from = row.moved(args, own.member * HOP);
    unrolled_for (int j = 0; j < POINTS; j++, from = from.moved(args, TEAM * HOP)) {
        if (MODE == FFT_WIDENING || (MODE == FFT_FROM_REAL && !PAIRED))
            x[j] = {from.real(), MODE == FFT_WIDENING ? 0 : from.moved(args, 1).real()};
        else
            x[j] = from.point();
    }
    if (MODE == FFT_COMPLEX || MODE == FFT_TWIDDLED)
        unrolled_for (int j = 0; j < POINTS; j++)
            x[j].im *= (REAL)args.sign;
    if constexpr (MODE == FFT_TWIDDLED) {
        const u32 column = index % args.counts[0];
        const REAL unit = 2 / ((REAL)args.counts[0] * LENGTH);
        const Point common = phase((REAL)(column * own.member) * unit);
        twiddle<POINTS, 1>(x, (REAL)column * TEAM * unit);
        unrolled_for (int j = 0; j < POINTS; j++)
            x[j] = x[j] * common;
    }
    if constexpr (MODE == FFT_TO_REAL) {
        const Point factor = phase((REAL)own.member / LENGTH);
        from = row.moved(args, LENGTH - own.member);
        unrolled_for (int j = 0; j < POINTS; j++, from = from.moved(args, -TEAM)) {
            Point mirror = from.point();
            if (j == 0 && own.member == 0)
                x[0].im = mirror.im = 0;
            x[j] = untangled(conjugate(x[j]), conjugate(mirror), turned(factor, j * 16 / POINTS));
        }
    }
}

inline void store(const FftArguments &args, Point *x)
{
    const Seat own = seat<COLUMNS_OUT>();
    if constexpr (MODE == FFT_FROM_REAL) {
        __syncthreads();
        unrolled_for (int j = 0; j < POINTS; j++)
            shared_point(own, own.member + j * TEAM) = x[j];
        __syncthreads();
    }
    const u32 index = blockIdx.x * WIDTH + own.transform;
    if (index >= args.total)
        return;
    const i64 stride = args.out.stride, hop = MODE == FFT_TO_REAL ? 2 * stride : stride;
    const REAL scale = (REAL)args.scale / (MODE == FFT_FROM_REAL ? 2 : 1), signed_scale = scale * (REAL)args.sign;
    char *to = start_of(args, args.out, index) + own.member * hop;
    if constexpr (MODE == FFT_FROM_REAL) {
        if (own.member == 0)
            *(Point *)(to + LENGTH * stride) = {(x[0].re - x[0].im) * 2 * scale, 0};
        const Point factor = phase((REAL)own.member / LENGTH);
        unrolled_for (int j = 0; j < POINTS; j++) {
            const Point mirror = shared_point(own, (LENGTH - own.member - j * TEAM) % LENGTH);
            x[j] = untangled(x[j], mirror, turned(factor, j * 16 / POINTS));
        }
    }
    unrolled_for (int j = 0; j < POINTS; j++, to += TEAM * hop) {
        const Point value = {x[j].re * scale, x[j].im * signed_scale};
        if (MODE == FFT_TO_REAL && !PAIRED) {
            *(REAL *)to = value.re;
            *(REAL *)(to + stride) = value.im;
        } else {
            *(Point *)to = value;
        }
    }
}

KERNEL(WIDTH *TEAM, BLOCKS) fft(PARAMETER(FftArguments) args)
{
    Point x[POINTS];
    await_earlier_kernels();
    load(args, x);
    stages<1>(x);
    store(args, x);
}

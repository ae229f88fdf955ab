// fft.cuh: Stockham transforms of LENGTH points, in one trip through memory, with a stage for each of RADICES.
// A block does WIDTH transforms. Thread t of each loads the POINTS elements t + j * TEAM into registers, and the
// stages exchange them through shared memory. Neighbouring threads take as many neighbouring transforms as
// are neighbours in memory (COLUMNS_IN, COLUMNS_OUT). The inverse is the conjugate's transform, conjugated.
// RADICES multiply to SPAN. Where that is not LENGTH, the transform is done as a convolution of SPAN points.
// The includer also defines REAL, MODE, WEIGHTS, PAIRED (real points move in aligned twos), HALVED (bins past the
// middle are dropped), PITCH and BLOCKS.
#include "cuda/butterflies.cuh"

#include "shared/fft.h"

constexpr int radices[] = {RADICES};
constexpr int POINTS = radices[0], LAST_RADIX = radices[sizeof radices / sizeof *radices - 1], TEAM = SPAN / POINTS;

// The points that a thread has in a stage. Its butterflies are TEAM apart, and the last may not exist.
template <int RADIX> struct Share {
    static constexpr int BUTTERFLIES = SPAN / RADIX, TURNS = (BUTTERFLIES + TEAM - 1) / TEAM, COUNT = TURNS * RADIX;

    static constexpr int offset(int j) { return j % TURNS * TEAM + j / TURNS * BUTTERFLIES; }
    static bool has(u32 member, int j)
    {
        return (j % TURNS + 1) * TEAM <= BUTTERFLIES || member + j % TURNS * TEAM < BUTTERFLIES;
    }
};

// False in the padding of a convolution.
inline bool exists(u32 member, int offset)
{
    return SPAN == LENGTH || offset + TEAM <= LENGTH || (offset < LENGTH && member + offset < LENGTH);
}

// Which transform of the block a thread works on, and its place in that one's team.
struct Seat {
    u32 transform, member;
};

template <int COLUMNS> inline Seat seat()
{
    const u32 row = threadIdx.x / COLUMNS, column = threadIdx.x % COLUMNS;
    return COLUMNS == WIDTH ? Seat{column, row} : Seat{row / TEAM * COLUMNS + column, row % TEAM};
}

// What a convolution looks up. It has twice the arithmetic on twice the points, so it computes no twiddle factors.
struct Table {
    Point chirp[SPAN], spectrum[SPAN];
    Point twiddles[SPAN]; // those of a stage are from DONE to DONE * RADIX
};
static_assert(sizeof(Table) == FFT_TABLES * SPAN * sizeof(Point));

// Padding keeps the first stage's strided stores in different banks.
constexpr u32 padded(u32 index) { return POINTS % 2 == 0 ? index + index / POINTS : index; }

inline Point *shared_point(Seat own, u32 index)
{
    DYNAMIC_SHARED(Point, points);
    return points + own.transform * PITCH + padded(index);
}

// Goes on from transforms of length DONE.
template <int COLUMNS, int DONE, int RADIX, int... LATER> inline void stages(Point *x, const Table *table)
{
    typedef Share<RADIX> Own;
    const Seat own = seat<COLUMNS>();
    unrolled_for (int q = 0; q < Own::TURNS; q++) {
        if (!Own::has(own.member, q))
            continue;
        if constexpr (DONE > 1) {
            const u32 index = own.member + q * TEAM;
            unrolled_for (int r = 0; r < RADIX; r++)
                x[q + r * Own::TURNS] = shared_point(own, index)[r * padded(Own::BUTTERFLIES)];
            if constexpr (SPAN == LENGTH)
                twiddle<RADIX, Own::TURNS>(x + q, fraction<DONE * RADIX>(index % DONE * 2));
            else
                twiddle<RADIX, Own::TURNS>(x + q, false,
                                           [=](int r) { return table->twiddles[index % DONE + r * DONE]; });
        }
        butterfly<RADIX, Own::TURNS>(x + q);
    }
    if constexpr (sizeof...(LATER) > 0) {
        if constexpr (DONE > 1)
            __syncthreads();
        unrolled_for (int j = 0; j < Own::COUNT; j++) {
            const u32 index = own.member + j % Own::TURNS * TEAM;
            if (Own::has(own.member, j))
                shared_point(own, index / DONE * DONE * RADIX + index % DONE)[j / Own::TURNS * padded(DONE)] = x[j];
        }
        __syncthreads();
        stages<COLUMNS_OUT, DONE * RADIX, LATER...>(x, table);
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
           rest / args.counts[1] * side.steps[2] + blockIdx.y * side.layer_step;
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
        if (!exists(own.member, j * TEAM))
            x[j] = {0, 0};
        else if (MODE == FFT_WIDENING || (MODE == FFT_FROM_REAL && !PAIRED))
            x[j] = {from.real(), MODE == FFT_WIDENING ? 0 : from.moved(args, 1).real()};
        else
            x[j] = from.point();
    }
    if (MODE == FFT_COMPLEX || MODE == FFT_TWIDDLED)
        unrolled_for (int j = 0; j < POINTS; j++)
            x[j].im *= (REAL)args.sign;
    if constexpr (MODE == FFT_TWIDDLED) {
        const u32 column = index / args.spread % args.done;
        const Point common = phase((REAL)(column * own.member) / args.done * (2 / (REAL)LENGTH));
        twiddle<POINTS, 1>(x, SPAN == LENGTH ? (REAL)(2 * column) / (args.done * POINTS)
                                             : (REAL)(2 * column * TEAM) / (args.done * LENGTH));
        unrolled_for (int j = 0; j < POINTS; j++)
            x[j] = column * own.member == 0 ? x[j] : x[j] * common;
    }
    if constexpr (MODE == FFT_TO_REAL) {
        const Point factor = phase(fraction<LENGTH>(own.member));
        from = row.moved(args, LENGTH - own.member);
        repeat<POINTS>([&](auto index) {
            constexpr int J = decltype(index)::VALUE;
            if (!exists(own.member, J * TEAM))
                return;
            Point mirror = from.point();
            if (J == 0 && own.member == 0)
                x[0].im = mirror.im = 0;
            x[J] = untangled(conjugate(x[J]), conjugate(mirror), turned<J * TEAM, 2 * LENGTH>(factor));
            from = from.moved(args, -TEAM);
        });
    }
}

inline void store(const FftArguments &args, Point *x)
{
    typedef Share<LAST_RADIX> Own;
    const Seat own = seat<COLUMNS_OUT>();
    const auto has = [&](int j) { return Own::has(own.member, j) && exists(own.member, Own::offset(j)); };
    if constexpr (MODE == FFT_FROM_REAL) {
        __syncthreads();
        unrolled_for (int j = 0; j < Own::COUNT; j++)
            if (has(j))
                *shared_point(own, own.member + Own::offset(j)) = x[j];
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
        const Point factor = phase(fraction<LENGTH>(own.member));
        repeat<Own::COUNT>([&](auto point) {
            constexpr int J = decltype(point)::VALUE, OFFSET = Own::offset(J);
            if (J == 0 && own.member == 0)
                x[0] = {(x[0].re + x[0].im) * 2, 0};
            else if (has(J))
                x[J] = untangled(x[J], *shared_point(own, LENGTH - OFFSET - own.member),
                                 turned<OFFSET, 2 * LENGTH>(factor));
        });
    }
    unrolled_for (int j = 0; j < Own::COUNT; to += (Own::offset(j + 1) - Own::offset(j)) * hop, j++) {
        const u64 bin = (u64)(own.member + Own::offset(j)) * args.done + index / args.spread % args.done;
        if (!has(j) || (HALVED && 2 * bin > args.whole))
            continue;
        const bool is_real = HALVED && (bin == 0 || 2 * bin == args.whole);
        const Point value = {x[j].re * scale, is_real ? 0 : x[j].im * signed_scale};
        if (MODE == FFT_TO_REAL && !PAIRED) {
            *(REAL *)to = value.re;
            *(REAL *)(to + stride) = value.im;
        } else {
            *(Point *)to = value;
        }
    }
}

inline Point precise_phase(f64 x)
{
    f64 sine, cosine;
    sincospi(x, &sine, &cosine);
    return {(REAL)cosine, (REAL)-sine};
}

// All but the spectrum. The chirp is exp(i pi k**2 / LENGTH) for k on either side of zero, wrapped around SPAN.
inline void fill(Table *table)
{
    for (u32 i = threadIdx.x; i < SPAN; i += WIDTH * TEAM) {
        const u32 k = 2 * i < SPAN ? i : SPAN - i;
        table->chirp[i] = k < LENGTH ? precise_phase(-(f64)(k * k % (2 * LENGTH)) / LENGTH) : Point{0, 0};
        u32 done = 1;
        repeat<sizeof radices / sizeof *radices>([&](auto stage) {
            constexpr int RADIX = radices[decltype(stage)::VALUE];
            if (i >= done && i < done * RADIX && (i / done & (i / done - 1)) == 0)
                table->twiddles[i] = precise_phase(2.0 * (i / done * (i % done)) / (done * RADIX));
            done *= RADIX;
        });
    }
    __syncthreads();
}

// Bluestein's way: 2 j k is j**2 + k**2 - (k - j)**2, so the bins are the points convolved with a chirp, if both are
// divided by it. LAST_RADIX divides POINTS, which leaves each thread the bins that it needs for the way back.
// A launch with no transforms makes the table for the next.
inline void convolve(const FftArguments &args, Point *x)
{
    const u32 first = seat<COLUMNS_IN>().member, later = seat<COLUMNS_OUT>().member;
    Table *const table = (Table *)args.table;
    if (args.total == 0) {
        fill(table);
        unrolled_for (int j = 0; j < POINTS; j++)
            x[j] = table->chirp[first + j * TEAM];
    } else {
        load(args, x);
        unrolled_for (int j = 0; j * TEAM < LENGTH; j++)
            x[j] = x[j] * conjugate(table->chirp[first + j * TEAM]);
    }
    stages<COLUMNS_IN, 1, RADICES>(x, table);
    if (args.total == 0) {
        unrolled_for (int j = 0; j < POINTS && seat<COLUMNS_OUT>().transform == 0; j++)
            table->spectrum[later + j * TEAM] = {x[j].re * (REAL)(1.0 / SPAN), x[j].im * (REAL)(1.0 / SPAN)};
        return;
    }
    unrolled_for (int j = 0; j < POINTS; j++)
        x[j] = conjugate(x[j] * table->spectrum[later + j * TEAM]);
    __syncthreads();
    stages<COLUMNS_OUT, 1, RADICES>(x, table);
    unrolled_for (int j = 0; j * TEAM < LENGTH; j++)
        x[j] = conjugate(x[j] * table->chirp[later + j * TEAM]);
}

KERNEL(WIDTH *TEAM, BLOCKS) fft(PARAMETER(FftArguments) args)
{
    Point x[FFT_MOST_POINTS];
    await_earlier_kernels();
    if constexpr (SPAN == LENGTH) {
        load(args, x);
        stages<COLUMNS_IN, 1, RADICES>(x, nullptr);
    } else {
        convolve(args, x);
    }
    store(args, x);
}

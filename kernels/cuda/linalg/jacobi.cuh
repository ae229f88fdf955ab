// jacobi.cuh: singular values or, if HERMITIAN, eigenvalues by Jacobi rotations of columns that stay in registers.
//
// Rotations turn A into A V, and the identity into V. A group of LANES threads holds two columns: ROWS elements of
// A V in each thread, then V_ROWS of V. After each rotation the two change places, and one moves to a neighbouring
// group, so that every pair meets once in a sweep, which reverses the columns' order. The rows of V do not affect
// an SVD's rotations, so several blocks may repeat those and each keep a part of V.
#include "cuda/linalg/numbers.cuh"

constexpr int HEIGHT = ROWS + V_ROWS, MAX_SWEEPS = 80;
constexpr f64 EPSILON = 0x1p-52;
// Of the largest element. Columns that lie exactly in the span of others would shrink for ever.
constexpr f64 NEGLIGIBLE = HERMITIAN ? 0x1p-40 : 0x1p-100;

typedef Number Column[HEIGHT];

// What a sweep has met. It is the last if nothing was above rounding, or all was so small that its square is not.
struct Progress {
    bool above_rounding, large;
};

// The 2 by 2 Hermitian matrix that a rotation makes diagonal.
struct Pair {
    f64 xx, yy;
    Number xy;
};

inline f64 diagonal_of(const Column &x)
{
    f64 sum = 0;
    unrolled_for (int r = 0; r < ROWS; r++)
        sum = add_real_product(x[HERMITIAN ? ROWS + r : r], x[r], sum);
    return sum_of_lanes(sum, LANES);
}

inline Pair pair_of(const Column &x, const Column &y)
{
    Number sum = {}, mirrored = {};
    unrolled_for (int r = 0; r < ROWS; r++) {
        const int other = HERMITIAN ? ROWS + r : r;
        sum = add_product(conjugated(x[other]), y[r], sum);
        mirrored = add_product(conjugated(x[r]), y[other], mirrored);
    }
    return {diagonal_of(x), diagonal_of(y), sum_of_lanes(HERMITIAN ? 0.5 * (sum + mirrored) : sum, LANES)};
}

inline void rotate_and_swap(Column &x, Column &y, bool idle, Progress &progress)
{
    const Pair pair = pair_of(x, y);
    if (idle)
        return;
    const f64 larger = fmax(fmax(fabs(pair.xx), fabs(pair.yy)), NEGLIGIBLE);
    const f64 unit = HERMITIAN ? larger * larger : pair.xx * pair.yy, coupling = add_real_product(pair.xy, pair.xy, 0);
    f64 cosine = 1;
    Number sine = {};
    if (coupling > EPSILON * EPSILON * unit && (HERMITIAN || fmin(pair.xx, pair.yy) > NEGLIGIBLE * NEGLIGIBLE)) {
        const f64 gap = 0.5 * (pair.yy - pair.xx), half_inverse = 0.5 * rsqrt(fma(gap, gap, coupling));
        const f64 square = fma(fabs(gap), half_inverse, 0.5), inverse = rsqrt(square);
        cosine = square * inverse;
        sine = copysign(half_inverse * inverse, gap) * pair.xy;
        // A thousand rotations would add up the error in the length of (cosine, sine).
        const f64 shortfall = -0.5 * add_real_product(sine, sine, fma(cosine, cosine, -1.0));
        cosine = fma(shortfall, cosine, cosine);
        sine = add_product(shortfall, sine, sine);
        progress.above_rounding |= coupling > 36 * EPSILON * EPSILON * unit;
        progress.large |= coupling > 1e-18 * unit || size_of(sine) > 1e-9;
    }
    unrolled_for (int r = 0; r < HEIGHT; r++) {
        const Number old = x[r];
        x[r] = add_product(sine, old, cosine * y[r]);
        y[r] = add_product(-conjugated(sine), y[r], cosine * old);
    }
}

// A thread next writes the slot that it has just read, so one barrier is enough.
inline void pass_column(Column &x, Number *to, const Number *from)
{
    unrolled_for (int r = 0; r < HEIGHT; r++)
        to[r * THREADS] = x[r];
    __syncthreads();
    unrolled_for (int r = 0; r < HEIGHT; r++)
        x[r] = from[r * THREADS];
}

// A thread's place in the work. Those that only fill a block hold zeros.
struct Seat {
    const bz_small_arguments &args;
    const int n, pairs, lane, pair, slot, part;
    const i64 matrix;
    const bool is_used;

    Seat(const bz_small_arguments &args)
        : args(args), n(args.a.columns), pairs((n + 1) / 2), lane(threadIdx.x % LANES),
          pair(threadIdx.x / LANES % pairs), slot(threadIdx.x / LANES / pairs), part(blockIdx.x % args.parts),
          matrix((i64)(blockIdx.x / args.parts) * args.per_block + slot),
          is_used(slot < args.per_block && matrix < args.count)
    {
    }

    int row(int r) const { return r * LANES + lane; }
    int v_row(int r) const { return row(part * V_ROWS + r); }

    // Returns the largest exponent met.
    int load(Column &x, int j) const
    {
        int exponent = 0;
        unrolled_for (int r = 0; r < ROWS; r++) {
            const int i = row(r);
            const bool mirror = HERMITIAN && i < j;
            x[r] =
                is_used && j < n && i < args.a.rows ? read(args.a, matrix, mirror ? j : i, mirror ? i : j) : Number{};
            x[r] = mirror ? conjugated(x[r]) : HERMITIAN && i == j ? number(real_part(x[r])) : x[r];
            exponent = op_maximum(exponent, exponent_of(x[r]));
        }
        unrolled_for (int r = 0; r < V_ROWS; r++)
            x[ROWS + r] = number(j < n && v_row(r) == j);
        return exponent;
    }

    // Stores what began as column j, in the place that its value has among `values`.
    void store(const Column &x, int j, const f64 *values, f64 scale) const
    {
        if (!is_used || j >= n)
            return;
        const f64 value = values[j];
        int place = 0;
        for (int k = 0; k < n; k++)
            place += values[k] == value ? k < j : (values[k] < value) == HERMITIAN;
        if (part == 0 && lane == 0)
            element<StoredReal>(args.values, matrix, place) = value / scale;
        if (args.left.data == NULL)
            return;
        unrolled_for (int r = 0; r < V_ROWS; r++) {
            if (v_row(r) < n && HERMITIAN)
                write(args.left, matrix, v_row(r), place, scale / scale * x[ROWS + r]);
            else if (v_row(r) < n)
                write(args.right, matrix, place, v_row(r), conjugated(x[ROWS + r]));
        }
        if (HERMITIAN || part > 0)
            return;
        const bool is_null = value <= 2 * NEGLIGIBLE;
        if (is_null)
            args.found[BZ_FOUND_NULL_SPACE] = 1;
        unrolled_for (int r = 0; r < ROWS; r++)
            if (row(r) < args.a.rows)
                write(args.left, matrix, row(r), place, (is_null ? 0 : 1 / value) * x[r]);
    }
};

inline f64 value_of(const Column &x)
{
    f64 scale, length = scaled_length(LANES, scale, [&](auto visit) {
                   unrolled_for (int r = 0; r < ROWS; r++)
                       visit(x[HERMITIAN ? ROWS + r : r]);
               });
    length /= scale;
    return HERMITIAN ? (length == 0 ? 0 : 1 / (length * length)) * diagonal_of(x) : length;
}

// Loads both columns, scaled so that the matrix's largest element is near one. Returns the scale, or NaN.
inline f64 load_scaled(const Seat &seat, Column &x, Column &y, int *exponents)
{
    exponents[threadIdx.x] = 0;
    __syncthreads();
    atomicMax(&exponents[seat.slot], op_maximum(seat.load(x, 2 * seat.pair), seat.load(y, 2 * seat.pair + 1)));
    __syncthreads();
    const bool is_finite = exponents[seat.slot] != NOT_FINITE;
    const f64 scale = unit_scale(exponents[seat.slot]);
    __syncthreads();
    unrolled_for (int r = 0; r < ROWS; r++) {
        x[r] = is_finite ? scale * x[r] : Number{};
        y[r] = is_finite ? scale * y[r] : Number{};
    }
    if (!is_finite)
        seat.args.found[BZ_FOUND_NOT_FINITE] = 1;
    return is_finite ? scale : not_a_number<f64>();
}

KERNEL(THREADS) jacobi(PARAMETER(bz_small_arguments) args)
{
    DYNAMIC_SHARED(Number, shared);
    const Seat seat(args);
    const bool is_last = seat.pair == seat.pairs - 1;
    Number *const own = shared + threadIdx.x;
    Number *const next = !seat.is_used ? own : own + (is_last ? -seat.pair : 1) * LANES;
    Column x, y;
    const f64 scale = load_scaled(seat, x, y, (int *)shared);
    int sweeps = 0;
    for (bool done = false; !done && sweeps < MAX_SWEEPS; sweeps++) {
        Progress progress = {};
        for (int step = 0; step < 2 * seat.pairs; step++) {
            const bool odd = step % 2;
            rotate_and_swap(x, y, odd && is_last, progress);
            pass_column(x, odd ? next : own, odd ? own : next);
        }
        done = !__syncthreads_or(progress.above_rounding) || !__syncthreads_or(progress.large);
    }
    if (sweeps == MAX_SWEEPS)
        args.found[BZ_FOUND_FAILURE] = 1;
    const int x_column = sweeps % 2 ? 2 * (seat.pairs - seat.pair) - 1 : 2 * seat.pair, y_column = x_column ^ 1;
    const f64 x_value = value_of(x), y_value = value_of(y);
    f64 *const values = (f64 *)shared + seat.slot * 2 * seat.pairs;
    if (seat.is_used && seat.lane == 0) {
        values[x_column] = x_value;
        values[y_column] = y_value;
    }
    __syncthreads();
    seat.store(x, x_column, values, scale);
    seat.store(y, y_column, values, scale);
}

/* sampling.h: the primitives that make random numbers. A sampler is a pure function of 64 random bits, which it
 * hashes again if it needs more; so a draw fuses like any other op. Callers check the parameters. */

#ifdef __CUDACC_RTC__
#define high_product __umul64hi
#define half_turn_cos cospi
#define half_turn_cosf cospif
#define OUT_OF_LINE __noinline__
#else
#define high_product(a, b) ((u64)((unsigned __int128)(a) * (b) >> 64))
#define half_turn_cos(x) cos(M_PI *(x))
#define half_turn_cosf(x) ((f32)cos(M_PI * (x)))
#define OUT_OF_LINE
#endif

/* Philox2x32-10 (Salmon and others, 2011). The key has 32 bits. */
static inline u64 op_philox(u64 counter, u64 key)
{
    u32 left = (u32)counter, right = (u32)(counter >> 32);
    for (u32 turn = 0; turn < 10; turn++) {
        const u64 product = (u64)0xD256D193U * left;
        left = (u32)(product >> 32) ^ ((u32)key + turn * 0x9E3779B9U) ^ right;
        right = (u32)product;
    }
    return (u64)right << 32 | left;
}

/* Strictly between 0 and 1. */
static inline f64 open_unit(u64 bits) { return f64_of_bits(bits >> 12 | 0x3ffULL << 52) - (1 - 0x1p-53); }

/* Uniform on [0, count), without bias: Lemire's multiplication with rejection. */
static inline u64 op_draw_below(u64 bits, u64 count)
{
    const u64 seed = bits;
    for (u64 turn = 0; bits * count < count && bits * count < (0 - count) % count; turn++)
        bits = op_philox(seed, turn);
    return high_product(bits, count);
}

/* Box and Muller's method. */
static inline f64 op_draw_normal(u64 bits)
{
    return sqrt(-2 * log(open_unit(bits))) * half_turn_cos(open_unit(op_philox(bits, 0)));
}

static inline f32 op_draw_single_normal(u64 bits)
{
    const f32 size = (f32)(u32)bits * 0x1p-32F + 0x1p-33F, angle = (f32)(u32)(bits >> 32) * 0x1p-32F;
    return sqrtf(-2 * logf(size)) * half_turn_cosf(angle);
}

/* Marsaglia and Tsang's method, for a finite, positive shape. */
static OUT_OF_LINE f64 op_draw_gamma(u64 bits, f64 shape)
{
    const f64 d = shape + (shape < 1) - 1.0 / 3, c = 1 / sqrt(9 * d);
    for (u64 turn = 0;; turn += 2) {
        const f64 x = op_draw_normal(op_philox(bits, turn)), u = open_unit(op_philox(bits, turn + 1));
        const f64 root = 1 + c * x, v = root * root * root, square = x * x;
        if (root > 0 && (u < 1 - 0.0331 * square * square || !(log(u) >= square / 2 + d * (1 - v + log(v)))))
            return shape < 1 ? d * v * exp(log(open_unit(bits)) / shape) : d * v;
    }
}

static OUT_OF_LINE f64 log_factorial(f64 k)
{
    f64 x = k + 1, skipped = 1;
    while (x < 12)
        skipped *= x++;
    const f64 r = 1 / (x * x), series = (1.0 / 12 - r * (1.0 / 360 - r * (1.0 / 1260 - r * (1.0 / 1680)))) / x;
    return (x - 0.5) * log(x) - x + 0.9189385332046728 + series - (skipped == 1 ? 0 : log(skipped));
}

/* Inverts a distribution on 0, 1, ... in which P(k) / P(k - 1) = growth / k - decay. */
static inline i64 search_counts(u64 bits, f64 first, f64 growth, f64 decay)
{
    f64 rest = open_unit(bits), chance = first;
    i64 k = 0;
    /* Rounding can leave a little more than the whole tail. */
    for (; rest > chance && chance > 0x1p-60; k++) {
        rest -= chance;
        chance *= growth / (f64)(k + 1) - decay;
    }
    return k;
}

/* From a mean of 10 on, both of these use Hormann's transformed rejection with squeeze (1993). */
static OUT_OF_LINE i64 op_draw_poisson(u64 bits, f64 mean)
{
    if (!(mean >= 10))
        return search_counts(bits, exp(-mean), mean, 0);
    const f64 b = 0.931 + 2.53 * sqrt(mean), a = 0.02483 * b - 0.059, squeeze = 0.9277 - 3.6224 / (b - 2);
    for (u64 turn = 0;; turn += 2) {
        const f64 u = open_unit(op_philox(bits, turn)) - 0.5, v = open_unit(op_philox(bits, turn + 1));
        const f64 edge = 0.5 - fabs(u), k = floor((2 * a / edge + b) * u + mean + 0.43);
        if (edge >= 0.07 && v <= squeeze)
            return (i64)k;
        const f64 height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b);
        if (k >= 0 && log(height) <= k * log(mean) - mean - log_factorial(k))
            return (i64)k;
    }
}

static inline i64 count_successes(u64 bits, f64 n, f64 p)
{
    const f64 odds = p / (1 - p);
    if (!(n * p >= 10))
        return (i64)fmin((f64)search_counts(bits, exp(n * log1p(-p)), (n + 1) * odds, odds), n);
    const f64 spread = sqrt(n * p * (1 - p)), b = 1.15 + 2.53 * spread, a = 0.0248 * b + 0.01 * p - 0.0873;
    const f64 mode = floor((n + 1) * p), squeeze = 0.92 - 4.2 / b;
    for (u64 turn = 0;; turn += 2) {
        const f64 u = open_unit(op_philox(bits, turn)) - 0.5, v = open_unit(op_philox(bits, turn + 1));
        const f64 edge = 0.5 - fabs(u), k = floor((2 * a / edge + b) * u + n * p + 0.5);
        if (k < 0 || k > n)
            continue;
        if (edge >= 0.07 && v <= squeeze)
            return (i64)k;
        const f64 height = v * (2.83 + 5.1 / b) * spread / (a / (edge * edge) + b);
        const f64 ways = log_factorial(mode) - log_factorial(k) + log_factorial(n - mode) - log_factorial(n - k);
        if (log(height) <= ways + (k - mode) * log(odds))
            return (i64)k;
    }
}

static OUT_OF_LINE i64 op_draw_binomial(u64 bits, f64 n, f64 p)
{
    const i64 rarer = count_successes(bits, n, fmin(p, 1 - p));
    return p > 0.5 ? (i64)n - rarer : rarer;
}

/* Devroye's rejection method, for an exponent above 1. As in NumPy, values beyond int64 are drawn again. */
static OUT_OF_LINE i64 op_draw_zipf(u64 bits, f64 exponent)
{
    const f64 excess = exponent - 1, bound = 1 - exp2(-excess);
    for (u64 turn = 0;; turn += 2) {
        const f64 x = floor(exp(log(open_unit(op_philox(bits, turn))) / -excess));
        if (x < 0x1p63 && open_unit(op_philox(bits, turn + 1)) * x * -expm1(-excess * log1p(1 / x)) <= bound)
            return (i64)x;
    }
}

/* An angle about zero, by Best and Fisher's method (1979). */
static OUT_OF_LINE f64 op_draw_vonmises(u64 bits, f64 kappa)
{
    const f64 r = (1 + sqrt(1 + 4 * kappa * kappa)) / (2 * kappa);
    for (u64 turn = 0;; turn += 2) {
        const f64 z = half_turn_cos(open_unit(op_philox(bits, turn))), u = open_unit(op_philox(bits, turn + 1));
        const f64 cosine = (1 + r * z) / (r + z), c = kappa * (r - cosine);
        if (u < c * (2 - c) || !(log(c / u) + 1 < c))
            return (bits & 1 ? -1 : 1) * acos(fmax(fmin(cosine, 1.0), -1.0));
    }
}

/* Minus the logarithm of the chance of drawing `k` of the `few`, up to a constant. */
static inline f64 urn_surprise(f64 k, f64 few, f64 many, f64 drawn)
{
    return log_factorial(k) + log_factorial(few - k) + log_factorial(drawn - k) + log_factorial(many - drawn + k);
}

/* Stadlober's ratio of uniforms (1989). The parts of `urn` are the numbers of good and of bad items. */
static OUT_OF_LINE i64 op_draw_hypergeometric(u64 bits, c128 urn, c128 sample)
{
    const f64 all = urn.re + urn.im, few = fmin(urn.re, urn.im), drawn = fmin(sample.re, all - sample.re);
    const f64 mean = drawn * few / all, variance = mean * (1 - few / all) * (all - drawn) / fmax(all - 1, 1.0);
    const f64 width = 1.7155277699214135 * sqrt(variance + 0.5) + 0.8989161620588988;
    const f64 least = urn_surprise(floor((drawn + 1) * (few + 1) / (all + 2)), few, all - few, drawn);
    for (u64 turn = 0;; turn += 2) {
        const f64 u = open_unit(op_philox(bits, turn)), v = open_unit(op_philox(bits, turn + 1));
        const f64 k = floor(mean + 0.5 + width * (v - 0.5) / u);
        if (k >= 0 && k <= fmin(few, drawn) && !(2 * log(u) > least - urn_surprise(k, few, all - few, drawn))) {
            const f64 good = urn.re > urn.im ? drawn - k : k;
            return (i64)(drawn < sample.re ? urn.re - good : good);
        }
    }
}

/* PCG64's state is a number of 128 bits, carried as the bits of (low, high). Gives a * b + c. */
static inline c128 wide_multiply_add(c128 a, c128 b, c128 c)
{
    const u64 a_low = bits_of_f64(a.re), b_low = bits_of_f64(b.re), low = a_low * b_low + bits_of_f64(c.re);
    const u64 crossed = a_low * bits_of_f64(b.im) + bits_of_f64(a.im) * b_low;
    const u64 high = high_product(a_low, b_low) + crossed + bits_of_f64(c.im) + (low < bits_of_f64(c.re));
    return op_make_complex(f64_of_bits(low), f64_of_bits(high));
}

/* The state after `steps` steps, by repeated squaring of the step. */
static OUT_OF_LINE c128 op_pcg_advance(u64 steps, c128 state, c128 increment)
{
    c128 multiplier = {f64_of_bits(0x4385DF649FCCF645ULL), f64_of_bits(0x2360ED051FC65DA4ULL)};
    for (; steps != 0; steps >>= 1) {
        if (steps & 1)
            state = wide_multiply_add(multiplier, state, increment);
        increment = wide_multiply_add(multiplier, increment, increment);
        multiplier = wide_multiply_add(multiplier, multiplier, op_make_complex(0, 0));
    }
    return state;
}

/* What PCG64 gives out in the state that one such jump leads to. */
static inline u64 op_pcg_output(c128 state, c128 multiplier, c128 increment)
{
    const c128 next = wide_multiply_add(multiplier, state, increment);
    const u64 folded = bits_of_f64(next.re) ^ bits_of_f64(next.im), turn = bits_of_f64(next.im) >> 58;
    return folded >> turn | folded << (-turn & 63);
}

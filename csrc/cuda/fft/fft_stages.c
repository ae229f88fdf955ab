#include "cuda/fft/fft_stages.h"

#include "shared/types.h"

#include "shared/fft.h"

enum {
    ROOMY_POINTS = 16,
    SPANS_TRIED = 16,
    REMEMBERED = 37, /* modulo which powers of two all differ */
};

typedef struct {
    bz_fft_stages trial, *best;
    double least_cost;
} search;

int bz_largest_prime_factor(int n)
{
    for (int factor = 2; factor * factor <= n; factor++)
        while (n % factor == 0 && n > factor)
            n /= factor;
    return n;
}

/* Short rows are read by few threads, so each takes fewer points: together they still cover whole sectors. */
static bool loads_well(int length, int points) { return points <= 4 || length / points >= (length <= 32 ? 4 : 8); }

/* Tries the ways to go on with radices up to `largest`. A stage costs one for its trip through shared memory, one
 * for its arithmetic, more where threads idle, and a little more where registers are scarce. */
static void extend(search *state, int rest, int largest, double cost)
{
    bz_fft_stages *trial = &state->trial;
    const bool first = trial->count == 0;
    const int most = trial->has_large_radix ? FFT_MOST_POINTS : BZ_USUAL_FFT_RADIX;
    if (rest == 1 && (trial->span == trial->length || trial->radices[0] % trial->radices[trial->count - 1] == 0)) {
        *state->best = *trial;
        state->least_cost = cost;
    }
    for (int radix = largest; radix > 1 && trial->count < BZ_MAX_FFT_STAGES; radix--) {
        if (rest % radix != 0 || (radix > BZ_USUAL_FFT_RADIX && bz_largest_prime_factor(radix) != radix))
            continue;
        const int loaded = first ? radix : trial->radices[0], held = (int)bz_round_up(loaded, radix);
        const double own = 1 + (double)held / loaded + (held > ROOMY_POINTS ? 0.25 : 0) +
                           (first && !loads_well(rest, radix) ? 2.5 : 0);
        const double total = cost + own * trial->span;
        if (held > most || total >= state->least_cost)
            continue;
        trial->radices[trial->count++] = radix;
        extend(state, rest / radix, first ? BZ_LARGEST_FFT_RADIX : radix, total);
        trial->count--;
    }
}

static void try_span(search *state, int span)
{
    state->trial.span = span;
    state->trial.has_large_radix = bz_largest_prime_factor(span) > BZ_USUAL_FFT_RADIX;
    if (span == state->trial.length || !state->trial.has_large_radix)
        extend(state, span, BZ_LARGEST_FFT_RADIX, 0);
}

static void plan_afresh(int length, bz_fft_stages *plan)
{
    search state = {.trial = {.length = length}, .best = plan, .least_cost = INFINITY};
    try_span(&state, length);
    if (state.least_cost == INFINITY) {
        /* The chirp is the same at both ends, so they may share a place. */
        const int shortest = 2 * length - 2, longest = (int)bz_pow2_ceil(shortest), step = longest / (2 * SPANS_TRIED);
        for (int span = longest; span >= shortest; span -= step)
            try_span(&state, span);
    }
    plan->team = plan->span / plan->radices[0];
}

bz_fft_stages bz_plan_fft_stages(int64_t length)
{
    /* A call asks while its route is chosen and again as it runs, and a program uses few lengths. */
    static bz_fft_stages recent[REMEMBERED];
    bz_fft_stages *plan = &recent[length % REMEMBERED];
    if (plan->length != length)
        plan_afresh((int)length, plan);
    return *plan;
}

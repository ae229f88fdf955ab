#include "cuda/fft_stages.h"

#include "cuda/order.h"
#include "shared/types.h"

#include "shared/fft.h"

/* Registers that are meant for the first number of points can be stretched to the second. */
enum { USUAL_POINTS = 16, CRAMPED_POINTS = 20 };

typedef struct {
    bz_fft_stages trial, *best;
    int most_points;
    double least_cost;
} search;

/* Short rows are read by few threads, so each takes fewer points: together they still cover whole sectors. */
static bool loads_well(int length, int points) { return points <= 4 || length / points >= (length <= 32 ? 4 : 8); }

/* Tries the ways to go on with radices up to `largest`. A stage costs one for its trip through shared memory, one
 * for its arithmetic, more where threads idle, and a little more where registers are scarce. */
static void extend(search *state, int rest, int largest, double cost)
{
    bz_fft_stages *trial = &state->trial;
    if (rest == 1) {
        *state->best = *trial;
        state->least_cost = cost;
    }
    for (int radix = largest; radix > 1 && trial->count < BZ_MAX_FFT_STAGES; radix--) {
        const bool first = trial->count == 0;
        if (rest % radix != 0 || (first && radix == rest))
            continue;
        const int loaded = first ? radix : trial->radices[0], held = (int)bz_round_up(loaded, radix);
        const double total = cost + 1 + (double)held / loaded +
                             (held > CRAMPED_POINTS ? KNOB("BZ_PEN", 5) / 10.0
                              : held > USUAL_POINTS ? 0.25
                                                    : 0) +
                             (first && !loads_well(rest, radix) ? 2.5 : 0);
        if (held > state->most_points || total >= state->least_cost)
            continue;
        trial->radices[trial->count++] = radix;
        extend(state, rest / radix, first ? state->most_points : radix, total);
        trial->count--;
    }
}

bool bz_plan_fft_stages(int64_t length, bool single, bz_fft_stages *stages)
{
    search state = {.trial.length = (int)length, .best = stages, .least_cost = INFINITY};
    state.most_points = single && KNOB("BZ_PTS", 0) ? FFT_MOST_POINTS : CRAMPED_POINTS;
    extend(&state, (int)length, state.most_points, 0);
    if (state.least_cost == INFINITY)
        return false;
    stages->team = stages->length / stages->radices[0];
    stages->room = USUAL_POINTS;
    for (int s = 0; s < stages->count; s++)
        if (bz_round_up(stages->radices[0], stages->radices[s]) > CRAMPED_POINTS)
            stages->room = FFT_MOST_POINTS;
    return true;
}

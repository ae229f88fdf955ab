"""Fit a decay, amplitude * exp(-rate * t) + baseline, to each of many noisy series, with one C function."""

from _runner import Results, main
from matplotlib.figure import Figure

import braze as np
from braze import custom

SAMPLES, DURATION, NOISE = 64, 4.0, 0.02

# Levenberg-Marquardt. A series is a column, so that neighbouring threads read neighbouring samples.
FIT = """
struct Model { double p[3], cost, gradient[3], normal[3][3]; };

Model assess(const double *p, const double *t, const double *y, int samples, long stride)
{
    Model m = {{p[0], p[1], p[2]}};
    for (int k = 0; k < samples; k++) {
        const double decay = exp(-p[1] * t[k]), miss = y[k * stride] - (p[0] * decay + p[2]);
        const double slope[3] = {decay, -p[0] * t[k] * decay, 1};
        m.cost += miss * miss;
        for (int i = 0; i < 3; i++) {
            m.gradient[i] += slope[i] * miss;
            for (int j = 0; j < 3; j++)
                m.normal[i][j] += slope[i] * slope[j];
        }
    }
    return m;
}

// Solves the damped normal equations by elimination, and adds the solution to the parameters.
void step(Model m, double damping, double *next)
{
    for (int i = 0; i < 3; i++)
        m.normal[i][i] *= 1 + damping;
    for (int i = 0; i < 3; i++)
        for (int row = 0; row < 3; row++) {
            const double factor = row == i ? 0 : m.normal[row][i] / m.normal[i][i];
            m.gradient[row] -= factor * m.gradient[i];
            for (int j = 0; j < 3; j++)
                m.normal[row][j] -= factor * m.normal[i][j];
        }
    for (int i = 0; i < 3; i++)
        next[i] = m.p[i] + m.gradient[i] / m.normal[i][i];
}

void fit(double *fitted, const double *t, const double *y, int samples, long count, long series)
{
    y += series;
    const double last = y[(samples - 1) * count];
    double next[3] = {y[0] - last, 1, last}, damping = 1e-3;
    Model best = assess(next, t, y, samples, count);
    for (int attempt = 0; attempt < 100; attempt++) {
        step(best, damping, next);
        const Model trial = assess(next, t, y, samples, count);
        const double gain = best.cost - trial.cost;
        if (gain > 0)
            best = trial;
        damping *= gain > 0 ? 0.1 : 10;
        if (fabs(gain) <= 1e-12 * best.cost)
            break;
    }
    for (int i = 0; i < 3; i++)
        fitted[i * count + series] = best.p[i];
}
"""


def decay(t: np.ndarray, amplitude: np.ndarray, rate: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    return amplitude * np.exp(-rate * t) + baseline


def analyse(series: int) -> Results:
    random, t = np.random.device_rng(0), np.linspace(0, DURATION, SAMPLES)
    truth = np.stack([random.uniform(low, high, series) for low, high in [(1, 2), (0.5, 3), (-0.5, 0.5)]])
    y = decay(t[:, None], *truth) + NOISE * random.standard_normal((SAMPLES, series))

    fitted = np.empty_like(truth)
    fit = custom.foreach(FIT, fitted, t, y, SAMPLES, series)
    fit(0)  # compiles, so that the timer sees only the fitting
    with np.Timer() as timer:
        fit(series)
    miss = np.median(abs(fitted[1] / truth[1] - 1))
    summary = f"{series:,} fits took {timer.total * 1e3:.1f} ms, and the median error of a rate is {miss:.1%}"
    return {"summary": summary, "t": t, "y": y, "truth": truth, "fitted": fitted}


def draw(figure: Figure, results: Results) -> None:
    t, fitted = results["t"], results["fitted"]
    examples, rates = figure.subplots(1, 2)
    examples.plot(t, results["y"][:, :6], ".", markersize=4)
    examples.set_prop_cycle(None)
    examples.plot(t, decay(t[:, None], *fitted[:, :6]))
    examples.set(xlabel="time", ylabel="signal", title="six of the series, and their fits")
    rates.hexbin(results["truth"][1].get(), fitted[1].get(), gridsize=80, bins="log")
    rates.set(xlabel="true rate", ylabel="fitted rate", title="all of the series")


if __name__ == "__main__":
    main(analyse, draw, series=100_000)

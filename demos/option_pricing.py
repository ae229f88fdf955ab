"""Price three call options by Monte Carlo, and check the European one against the Black-Scholes formula."""

import math
from statistics import NormalDist

from _runner import Results, main
from matplotlib.figure import Figure

import braze as np

SPOT, STRIKE, BARRIER = 100.0, 105.0, 140.0
RATE, VOLATILITY = 0.03, 0.25  # a year, which is the options' term
DATES = 52


def black_scholes() -> float:
    d = (math.log(SPOT / STRIKE) + RATE) / VOLATILITY + VOLATILITY / 2
    return SPOT * NormalDist().cdf(d) - STRIKE * math.exp(-RATE) * NormalDist().cdf(d - VOLATILITY)


def analyse(paths: int) -> Results:
    shocks = np.random.device_rng(0).standard_normal((paths, DATES))
    returns = (RATE - VOLATILITY**2 / 2) / DATES + VOLATILITY / math.sqrt(DATES) * shocks
    prices = SPOT * np.exp(np.cumsum(returns, axis=1))
    european = np.maximum(prices[:, -1] - STRIKE, 0)
    payoffs = {
        "European": european,
        "Asian": np.maximum(prices.mean(axis=1) - STRIKE, 0),
        "knock-out": european * (prices.max(axis=1) < BARRIER),
    }

    discount = math.exp(-RATE)
    counts = np.geomspace(100, paths, 200).round().astype(int)
    estimates = {name: discount * np.cumsum(payoff)[counts - 1] / counts for name, payoff in payoffs.items()}
    price, error = discount * european.mean(), discount * european.std() / math.sqrt(paths)
    summary = (
        f"{paths:,} paths price the European call at {price:.3f} ± {error:.3f}; the formula, {black_scholes():.3f}"
    )
    return {"summary": summary, "paths": prices[:60], "counts": counts, "estimates": estimates, "error": error}


def draw(figure: Figure, results: Results) -> None:
    paths, convergence = figure.subplots(1, 2)
    paths.plot(np.arange(1, DATES + 1), results["paths"].T, color="tab:blue", alpha=0.35, linewidth=0.8)
    paths.axhline(STRIKE, color="black", label="strike")
    paths.axhline(BARRIER, color="tab:red", label="knock-out barrier")
    paths.set(xlabel="week", ylabel="share price")
    paths.legend(loc="upper left")
    for name, estimate in results["estimates"].items():
        convergence.semilogx(results["counts"], estimate, label=f"{name}: {estimate[-1]:.2f}")
    convergence.axhline(black_scholes(), color="black", linestyle=":", label="Black-Scholes")
    convergence.set(xlabel="paths", ylabel="option price")
    convergence.legend()


if __name__ == "__main__":
    main(analyse, draw, paths=1_000_000)

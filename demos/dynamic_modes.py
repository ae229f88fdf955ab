"""Take a simulated film of three mixed waves apart by dynamic mode decomposition, and predict how it goes on."""

from typing import Any

from _runner import Results, main
from matplotlib.figure import Figure

import braze as np
from braze import rlinalg

RATES = -0.05 + 1.1j, -0.25 + 2.9j, 0.04 + 6.3j  # growth and angular frequency, a second
STEP, SEEN, FORECAST = 0.1, 80, 40  # seconds, and frames
NOISE = 0.02


def film(size: int, seconds: Any) -> Any:
    """A column of pixels for each moment: a plane wave, a ring and a spiral."""
    x = np.linspace(-1, 1, size)
    place = x + 1j * x[:, None]
    radius = abs(place)
    shapes = np.exp(3j * place.real), np.exp(12j * radius - radius**2), place**2 * np.exp(6j * radius - radius**2)
    return (np.stack(shapes).reshape(len(RATES), -1).T @ np.exp(np.outer(np.array(RATES), seconds))).real


def analyse(size: int) -> Results:
    seconds = STEP * np.arange(SEEN + FORECAST)
    truth = film(size, seconds)
    seen = truth[:, :SEEN] + NOISE * np.random.device_rng(0).standard_normal((size * size, SEEN))

    # A real wave is a pair of conjugate modes.
    modes, amplitudes, steps = rlinalg.dmd(seen, k=2 * len(RATES), return_amplitudes=True)
    rebuilt = ((modes * amplitudes) @ np.exp(np.outer(steps, np.arange(len(seconds))))).real
    error = np.linalg.norm(rebuilt[:, SEEN:] - truth[:, SEEN:]) / np.linalg.norm(truth[:, SEEN:])
    waves = np.argsort(steps.imag)[len(RATES) :]
    return {
        "summary": f"From {SEEN} noisy frames, {len(RATES)} waves predict the next {FORECAST} to within {error:.1%}",
        "frame": seen[:, 0].reshape(size, size),
        "modes": modes.T[waves].reshape(-1, size, size),
        "rates": steps[waves] / STEP,
        "curves": (seconds, truth[size * size // 3], rebuilt[size * size // 3]),
    }


def draw(figure: Figure, results: Results) -> None:
    pictures = {"the first frame": results["frame"]}
    for mode, found, rate in zip(results["modes"], results["rates"], RATES, strict=True):
        pictures[f"rate {found:.3f}\ntrue {rate:.3f}"] = mode.real
    grid = figure.add_gridspec(2, len(pictures), height_ratios=[2, 1])
    for column, (title, picture) in enumerate(pictures.items()):
        axes = figure.add_subplot(grid[0, column])
        axes.imshow(picture, cmap="RdBu")
        axes.set_title(title, fontsize=10)
        axes.set_axis_off()
    seconds, truth, rebuilt = results["curves"]
    axes = figure.add_subplot(grid[1, :], xlabel="seconds", ylabel="one pixel")
    axes.plot(seconds, truth, label="true")
    axes.plot(seconds, rebuilt, ".", label="from the modes")
    axes.axvspan(STEP * SEEN, seconds[-1], color="0.92", label="not seen")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))


if __name__ == "__main__":
    main(analyse, draw, size=256)

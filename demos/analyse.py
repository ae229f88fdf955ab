"""Analyse an elevation grid, an EEG and a photograph with dot, svd, fft, cumsum and trapz.

Each analysis is ordinary NumPy code, and runs once with NumPy as `np` and once with braze.
The measurements are matplotlib's sample data. The exit status is 1 if the answers differ.
"""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy
from matplotlib import cbook, image
from matplotlib.figure import Figure

import braze

Results = dict[str, Any]
Analysis = Callable[[ModuleType, Any], Results]

TOLERANCE = 1e-9  # of a result's largest value
CELL_KM = 0.0927, 0.0744  # three seconds of arc, north and east, at 36.6 degrees north
TERRAIN_RANK = 12
SAMPLE_HZ, FRAME = 80, 160
PATCH, PATCH_RANK = 8, 6


def terrain(np: ModuleType, metres: Any) -> Results:
    """The volume of the hills, and how few patterns describe them."""
    height = metres - metres.min()
    volume = np.trapezoid(np.trapezoid(height / 1000, dx=CELL_KM[1]), dx=CELL_KM[0])
    u, s, vh = np.linalg.svd(metres - metres.mean(), full_matrices=False)
    outline = np.dot(u[:, :TERRAIN_RANK] * s[:TERRAIN_RANK], vh[:TERRAIN_RANK]) + metres.mean()
    return {"volume": volume, "outline": outline, "explained": np.cumsum(s**2) / np.sum(s**2)}


def eeg(np: ModuleType, channels: Any) -> Results:
    """Welch's spectrum of each channel, and the share of its power up to each frequency."""
    frames = np.lib.stride_tricks.sliding_window_view(channels, FRAME, axis=1)
    window = np.hanning(FRAME)
    spectra = np.fft.rfft((frames - frames.mean(axis=2, keepdims=True)) * window)
    density = 2 * np.mean(np.abs(spectra) ** 2, axis=1) / (SAMPLE_HZ * np.dot(window, window))
    hertz = np.fft.rfftfreq(FRAME, 1 / SAMPLE_HZ)
    alpha = (hertz >= 8) & (hertz <= 13)
    return {
        "hertz": hertz,
        "density": density,
        "share": np.cumsum(density, axis=1) / density.sum(axis=1, keepdims=True),
        "alpha": np.trapezoid(density[:, alpha], hertz[alpha]) / np.trapezoid(density, hertz),
    }


def photograph(np: ModuleType, rgb: Any) -> Results:
    """Learn the principal components of the picture's patches, and rebuild it from the first few."""
    grey = np.dot(rgb, np.array([0.299, 0.587, 0.114]))
    windows = np.lib.stride_tricks.sliding_window_view(grey, (PATCH, PATCH))
    _, s, vh = np.linalg.svd(windows[::2, ::2].reshape(-1, PATCH**2), full_matrices=False)
    basis, tiles = vh[:PATCH_RANK], windows[::PATCH, ::PATCH]
    rebuilt = np.dot(np.dot(tiles.reshape(-1, PATCH**2), basis.T), basis)
    rebuilt = rebuilt.reshape(tiles.shape).swapaxes(1, 2).reshape(grey.shape)
    return {"grey": grey, "rebuilt": rebuilt, "singular": s, "error": np.sqrt(np.mean((rebuilt - grey) ** 2))}


def measurements() -> dict[Analysis, numpy.ndarray]:
    def path(name: str) -> str:
        return cbook.get_sample_data(name, asfileobj=False)

    with numpy.load(path("jacksboro_fault_dem.npz")) as grid:
        return {
            terrain: grid["elevation"].astype(float),
            eeg: numpy.fromfile(path("eeg.dat"), "<f8").reshape(-1, 4).T,
            photograph: image.imread(path("grace_hopper.jpg")).astype(float),
        }


def run(analysis: Analysis, np: ModuleType, data: numpy.ndarray) -> tuple[Results, list[float]]:
    """The results as NumPy arrays, and the milliseconds of each of three runs, transfers included."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        results = {name: numpy.asarray(value) for name, value in analysis(np, np.asarray(data)).items()}
        times.append(1e3 * (time.perf_counter() - start))
    return results, times


def difference(got: Results, want: Results) -> float:
    """The largest difference in any result, relative to that result's largest value."""
    if any((got[name].shape, got[name].dtype) != (value.shape, value.dtype) for name, value in want.items()):
        return numpy.inf
    return float(numpy.max([abs(got[name] - value).max() / abs(value).max() for name, value in want.items()]))


def draw(metres: numpy.ndarray, land: Results, brain: Results, photo: Results) -> Figure:
    figure = Figure(figsize=(13, 8), layout="constrained")
    maps, curves, pictures = figure.subplots(2, 3, width_ratios=[1, 1.3, 0.9]).T
    extent = 0, metres.shape[1] * CELL_KM[1], 0, metres.shape[0] * CELL_KM[0]
    for axes, heights in zip(maps, [metres, land["outline"]], strict=True):
        shown = axes.imshow(heights, cmap="terrain", extent=extent, vmin=metres.min(), vmax=metres.max())
        axes.set(xlabel="km east", ylabel="km north")
    figure.colorbar(shown, ax=maps, label="elevation (m)", shrink=0.6)
    maps[0].set_title(f"Jacksboro Fault\ntrapz: {land['volume']:.0f} km³ above the lowest point")
    maps[1].set_title(f"svd, dot: {TERRAIN_RANK} patterns\n{land['explained'][TERRAIN_RANK - 1]:.0%} of the variance")

    labels = [f"channel {number}: {share:.0%} alpha" for number, share in enumerate(brain["alpha"], 1)]
    curves[0].semilogy(brain["hertz"], brain["density"].T, label=labels)
    curves[0].axvspan(8, 13, color="0.92")
    curves[0].set(title="EEG\nfft: power spectra, and the alpha band", xlabel="Hz", ylabel="power per Hz")
    curves[0].legend()
    curves[1].plot(brain["hertz"], brain["share"].T)
    curves[1].set(title="cumsum: power up to each frequency", xlabel="Hz", ylabel="share of the power")

    for axes, name in zip(pictures, ["grey", "rebuilt"], strict=True):
        axes.imshow(photo[name], cmap="gray", vmin=0, vmax=255)
        axes.set_axis_off()
    pictures[0].set_title("Grace Hopper\ndot: colour to grey")
    pictures[1].set_title(f"svd: {PATCH_RANK} numbers per {PATCH**2} pixels\nRMS error {photo['error']:.1f} of 255")
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--picture", type=Path, default=Path(__file__).with_suffix(".png"), help="where to save it")
    options = parser.parse_args()

    data, results, agrees = measurements(), [], True
    print(f"braze {braze.__version__} on {braze.Device()}, beside NumPy {numpy.__version__}\n")
    print(f"{'':12}{'input':15}{'difference':>11}{'NumPy':>12}{'braze':>12}{'first call':>13}")
    for analysis, values in data.items():
        (want, numpy_ms), (got, braze_ms) = run(analysis, numpy, values), run(analysis, braze, values)
        off = difference(got, want)
        print(
            f"{analysis.__name__:12}{' x '.join(map(str, values.shape)):15}{off:11.1e}"
            f"{min(numpy_ms):9.1f} ms{min(braze_ms):9.1f} ms{braze_ms[0]:10.0f} ms"
        )
        results.append(got)
        agrees = agrees and off <= TOLERANCE
    print("\nTimes are the best of three, with transfers. braze's first call also loads libraries and kernels.")
    draw(data[terrain], *results).savefig(options.picture, dpi=110)
    print(f"Saved {options.picture}")
    if not agrees:
        sys.exit(f"braze differs from NumPy by more than {TOLERANCE:.0e}")
    print(f"braze agrees with NumPy to within {TOLERANCE:.0e}")


if __name__ == "__main__":
    main()

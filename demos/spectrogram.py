"""Follow a wavering tone through simulated noise of eight times its power, with a spectrogram."""

from typing import Any

from _runner import Results, main
from matplotlib.figure import Figure

import braze as np

RATE = 48_000  # samples a second
FRAME, HOP = 2048, 256
HIGHEST = 6000  # Hz


def pitch(seconds: Any) -> Any:
    """The tone's true frequency, in Hz."""
    return 3000 + 1800 * np.sin(0.3 * seconds) + 250 * np.sin(3 * seconds)


def analyse(seconds: float) -> Results:
    clock = np.arange(int(seconds * RATE)) / RATE
    tone = np.sin(2 * np.pi * np.cumsum(pitch(clock)) / RATE)
    sound = tone + 2 * np.random.device_rng(0).standard_normal(clock.shape)

    frames = np.lib.stride_tricks.sliding_window_view(sound, FRAME)[::HOP]
    power = np.abs(np.fft.rfft(frames * np.hanning(FRAME))) ** 2
    times = (HOP * np.arange(len(frames)) + FRAME / 2) / RATE
    found = power.argmax(axis=1) * RATE / FRAME
    miss = found - pitch(times)
    summary = f"In {len(frames):,} frames the peak is a median {np.median(np.abs(miss)):.1f} Hz from the tone"
    decibels = 10 * np.log10(power[:, : HIGHEST * FRAME // RATE] / power.mean())
    return {"summary": summary, "times": times, "decibels": decibels, "miss": miss}


def draw(figure: Figure, results: Results) -> None:
    picture, errors = figure.subplots(1, 2, width_ratios=[3, 1])
    extent = results["times"][0], results["times"][-1], 0, HIGHEST
    shown = picture.imshow(results["decibels"].T, origin="lower", aspect="auto", extent=extent, cmap="magma", vmin=-5)
    picture.set(xlabel="seconds", ylabel="Hz")
    figure.colorbar(shown, label="dB above the mean")
    errors.hist(results["miss"], bins=40)
    errors.set(xlabel=f"error in Hz (a bin is {RATE / FRAME:.0f} Hz wide)", ylabel="frames")


if __name__ == "__main__":
    main(analyse, draw, seconds=30.0)

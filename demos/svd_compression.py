"""Compress a photograph, which is matplotlib's sample data, by keeping the largest singular values of each colour."""

from _runner import Results, main
from matplotlib import cbook, image
from matplotlib.figure import Figure

import braze as np

RANKS = 4, 16, 48


def analyse(step: int) -> Results:
    """Uses every `step`-th pixel."""
    photo = image.imread(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False))
    colours = np.asarray(photo[::step, ::step]).transpose(2, 0, 1) / 255
    u, s, vh = np.linalg.svd(colours, full_matrices=False)
    pictures = [(u[..., :rank] * s[:, None, :rank]) @ vh[:, :rank] for rank in RANKS]
    errors = [np.sqrt(np.mean((picture - colours) ** 2)) for picture in pictures]
    # The Eckart-Young theorem: the error at each rank is in the singular values left out.
    predicted = np.sqrt(np.cumsum(np.sum(s**2, axis=0)[::-1])[::-1] / colours.size)
    _, height, width = colours.shape
    shares = [rank * (height + width) / (height * width) for rank in RANKS]
    summary = f"Rank {RANKS[-1]} keeps {shares[-1]:.0%} of the numbers, with an RMS error of {errors[-1]:.1%}"
    return {"summary": summary, "pictures": pictures, "shares": shares, "errors": errors, "predicted": predicted}


def draw(figure: Figure, results: Results) -> None:
    *frames, curve = figure.subplots(1, len(RANKS) + 1)
    for axes, rank, picture, share in zip(frames, RANKS, results["pictures"], results["shares"], strict=True):
        axes.imshow(picture.clip(0, 1).transpose(1, 2, 0))
        axes.set_title(f"rank {rank}: {share:.1%} of the size")
        axes.set_axis_off()
    curve.semilogy(results["predicted"][: 3 * RANKS[-1]], label="from the singular values")
    curve.plot(RANKS, results["errors"], "o", label="measured")
    curve.set(xlabel="rank", ylabel="RMS error")
    curve.legend()


if __name__ == "__main__":
    main(analyse, draw, step=1)

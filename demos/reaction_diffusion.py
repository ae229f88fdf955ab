"""Grow a pattern from a few specks with the Gray-Scott equations, on a periodic grid."""

from typing import Any

from _runner import Results, main
from matplotlib.figure import Figure

import braze as np

FEED, KILL = 0.037, 0.06
FOOD_SPREAD, CATALYST_SPREAD = 0.2, 0.1


def laplacian(z: Any) -> Any:
    return np.roll(z, 1, 0) + np.roll(z, -1, 0) + np.roll(z, 1, 1) + np.roll(z, -1, 1) - 4 * z


def analyse(size: int, steps: int) -> Results:
    food, catalyst = np.ones((size, size), np.float32), np.zeros((size, size), np.float32)
    for row, column in np.random.default_rng(1).integers(size - 8, size=(size // 16, 2)).tolist():
        catalyst[row : row + 8, column : column + 8] = 0.5

    snapshots = {}
    for step in range(1, steps + 1):
        reaction = food * catalyst**2
        food = food + FOOD_SPREAD * laplacian(food) - reaction + FEED * (1 - food)
        catalyst = catalyst + CATALYST_SPREAD * laplacian(catalyst) + reaction - (FEED + KILL) * catalyst
        if step in (steps // 9, steps // 3, steps):
            snapshots[step] = catalyst
    summary = f"After {steps:,} steps the pattern covers {np.mean(catalyst > 0.2):.0%} of a {size} x {size} grid"
    return {"summary": summary, "snapshots": snapshots}


def draw(figure: Figure, results: Results) -> None:
    for number, (step, catalyst) in enumerate(results["snapshots"].items(), 1):
        axes = figure.add_subplot(1, len(results["snapshots"]), number)
        axes.imshow(catalyst, vmin=0, vmax=0.4)
        axes.set_title(f"step {step:,}")
        axes.set_axis_off()


if __name__ == "__main__":
    main(analyse, draw, size=256, steps=4500)

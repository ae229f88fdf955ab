"""The command line that the demos share."""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

import braze

Results = dict[str, Any]


def main(analyse: Callable[..., Results], draw: Callable[[Figure, Results], None], **defaults: Any) -> None:
    """Runs `analyse` with options named after `defaults`, prints the "summary" of its results, and draws them."""
    script = sys.modules[analyse.__module__]
    parser = argparse.ArgumentParser(description=script.__doc__)
    for name, value in defaults.items():
        parser.add_argument(f"--{name}", type=type(value), default=value, help=f"default: {value}")
    parser.add_argument("--picture", type=Path, default=Path(script.__file__).with_suffix(".png"), help="to save")
    options = vars(parser.parse_args())
    picture = options.pop("picture")

    start = time.perf_counter()
    results = analyse(**options)
    braze.synchronize()
    print(
        f"{results['summary']}\nComputed on {braze.Device()} in {time.perf_counter() - start:.2f} s, start-up included"
    )
    figure = Figure(figsize=(12, 4.5), layout="constrained")
    figure.suptitle(results["summary"])
    draw(figure, results)
    figure.savefig(picture, dpi=110)
    print(f"Saved {picture}")

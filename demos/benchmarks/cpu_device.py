"""Time the cpu device beside NumPy: single ops on large and tiny arrays, and the yardstick's formulas."""

import argparse
import re
import runpy
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy

import braze

SINGLE_OPS = {
    "add": lambda xp, a, b: a + b,
    "scale": lambda xp, a, b: a * 3,
    "add_in_place": lambda xp, a, b: xp.add(a, b, out=a),
    "less": lambda xp, a, b: a < b,
    "maximum": lambda xp, a, b: xp.maximum(a, b),
    "exp": lambda xp, a, b: xp.exp(b),
    "sqrt": lambda xp, a, b: xp.sqrt(b),
    "astype": lambda xp, a, b: b.astype("int32"),
    "copy": lambda xp, a, b: a.copy(),
    "where": lambda xp, a, b: xp.where(b > 1, a, b),
    "sum": lambda xp, a, b: b.sum(),
    "max": lambda xp, a, b: b.max(),
    "argmax": lambda xp, a, b: b.argmax(),
    "var": lambda xp, a, b: b.var(),
    "prod": lambda xp, a, b: b.prod(),
    "cumsum": lambda xp, a, b: b.cumsum(),
    "cumprod": lambda xp, a, b: b.cumprod(),
    "sum_columns": lambda xp, a, b: b.reshape(-1, 5 if b.size < 1000 else 1000).sum(axis=0),
    "sum_short_rows": lambda xp, a, b: b.reshape(-1, 5).sum(axis=1),
    "transpose": lambda xp, a, b: b.reshape(-1, 5 if b.size < 1000 else 4000).T.copy(),
    "mask": lambda xp, a, b: b[b > 1],
}


def best_seconds(xp: Any, run: Callable[..., Any], inputs: list[numpy.ndarray], calls: int) -> float:
    """For one call, with every result kept until it has been computed."""
    arrays = [xp.array(array) for array in inputs]
    times = []
    for _ in range(5):
        results = None
        start = time.perf_counter()
        results = [run(xp, *arrays) for _ in range(calls)]
        braze.synchronize()
        times.append((time.perf_counter() - start) / len(results))
    return min(times)


def compare(title: str, rows: dict[str, tuple[Callable[..., Any], list[Any]]], calls: int, only: str) -> None:
    ratios = []
    for name, (run, specs) in rows.items():
        if not re.search(only, f"{title}/{name}"):
            continue
        inputs = [
            (numpy.random.default_rng(seed).random(shape) + 0.5).astype(dtype)
            for seed, (shape, dtype) in enumerate(specs)
        ]
        theirs, ours = (best_seconds(xp, run, inputs, calls) for xp in (numpy, braze))
        ratios.append(theirs / ours)
        print(f"{title:8}{name:28}{theirs * 1e6:12.2f}{ours * 1e6:12.2f}{ratios[-1]:8.2f}x", flush=True)
    if ratios:
        print(f"{title:8}geometric mean {statistics.geometric_mean(ratios):.2f}x, worst {min(ratios):.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="regular expression over 'table/name'")
    only = parser.parse_args().only
    workloads = runpy.run_path(str(Path(__file__).with_name("workloads.py")))["WORKLOADS"]
    print(f"{'microseconds':36}{'numpy':>12}{'braze':>12}")
    with braze.Device("cpu"), numpy.errstate(all="ignore"):
        for title, size, calls, dtypes in ("large", 10**7, 1, ["float32", "float64"]), ("tiny", 10, 2000, ["float64"]):
            rows = {
                f"{name} {dtype}": (run, [(size, dtype)] * 2) for name, run in SINGLE_OPS.items() for dtype in dtypes
            }
            compare(title, rows, calls, only)
        compare("formula", {w.name: (w.run, w.inputs) for w in workloads if w.group == "formula"}, 1, only)


if __name__ == "__main__":
    main()

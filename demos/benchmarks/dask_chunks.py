"""Time dask.array on braze's chunks beside CuPy's, on one GPU.

The graph runs in one thread, as on a worker that has a GPU to itself. A time is the best of three runs after a
first, from the finished graph to the device being idle, with the result still held. The exit status is 1 if
the two libraries' results differ.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import cupy
import dask
import dask.array as da
import numpy

import braze

WAITS = {"cupy": cupy.cuda.runtime.deviceSynchronize, "braze": braze.synchronize}
COLUMNS = 256


def blur(block: Any) -> Any:
    smooth = block.copy()
    smooth[1:-1] = 0.25 * block[:-2] + 0.5 * block[1:-1] + 0.25 * block[2:]
    return smooth


WORKLOADS: dict[str, Callable[[da.Array], da.Array]] = {
    "formula": lambda x: da.exp(-x * x) * da.sqrt(x) + 0.5 * x,
    "sum of a formula": lambda x: (da.exp(-x * x) * x).sum(),
    "standardise": lambda x: (x - x.mean(axis=0)) / x.std(axis=0),
    "dot": lambda x: da.dot(x.T, x),
    "svd": lambda x: da.linalg.svd(x)[1],
    "fft power": lambda x: (abs(da.fft.rfft(x)) ** 2).mean(axis=0),
    "cumsum": lambda x: x.cumsum(axis=0),
    "map_overlap": lambda x: x.map_overlap(blur, depth={0: 1}, boundary="periodic", meta=x._meta),
}


def measure(result: da.Array, wait: Callable[[], None]) -> tuple[float, numpy.ndarray]:
    """The seconds that computing takes, and the last values of the result."""
    times = []
    for _ in range(4):
        held = None
        start = time.perf_counter()
        held = result.persist()
        wait()
        times.append(time.perf_counter() - start)
    last = held.blocks[(-1,) * held.ndim] if held.ndim else held
    return min(times[1:]), last.compute().reshape(-1)[-1000:].get()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chunks", type=int, default=16)
    parser.add_argument("--megabytes", type=int, default=512, help="of each chunk")
    options = parser.parse_args()
    dask.config.set(scheduler="synchronous")
    rows = (options.megabytes << 20) // (8 * COLUMNS)
    with dask.config.set({"array.backend": "braze"}):
        ours = da.random.default_rng(0).random((options.chunks * rows, COLUMNS), chunks=(rows, -1)).persist()
    theirs = ours.map_blocks(lambda chunk: cupy.asarray(chunk.copy()).copy(), meta=cupy.empty((0, 0))).persist()

    print(f"{options.chunks} chunks of {options.megabytes} MiB of float64, on {braze.show_config('dicts')['cuda:0']}")
    print(f"{'':18}{'CuPy':>11}{'braze':>11}{'speedup':>9}")
    speedups, agree = [], True
    for name, workload in WORKLOADS.items():
        (before, want), (after, got) = map(measure, map(workload, (theirs, ours)), WAITS.values())
        speedups.append(before / after)
        close = numpy.allclose(got, want, rtol=1e-9)
        agree = agree and close
        figures = f"{before * 1e3:8.1f} ms{after * 1e3:8.1f} ms{speedups[-1]:8.2f}x"
        print(f"{name:18}{figures}", "" if close else "results differ", flush=True)
    print(f"geometric mean {statistics.geometric_mean(speedups):.2f}x")
    sys.exit(not agree)


if __name__ == "__main__":
    main()

"""Find the patterns in more sensor readings than the workers may hold, with Dask on braze's chunks.

The readings are simulated a chunk at a time: three patterns, hidden in much stronger noise. Sizes are in gigabytes,
and the limit is each worker's. The workers share this machine's default device.
"""

from typing import Any

import dask
import dask.array as da
from _runner import Results, main
from distributed import Client, LocalCluster, progress
from matplotlib.figure import Figure

import braze as np

SENSORS = 128
STRENGTHS = 0.9, 0.6, 0.4
CHUNKS_IN_LIMIT = 32


def true_patterns() -> Any:
    """Orthonormal rows."""
    place = (np.arange(SENSORS) + 0.5) / SENSORS
    return np.sqrt(2 / SENSORS) * np.cos(np.pi * np.array([[1], [4], [9]]) * place)


def readings(rows: int, chunk_rows: int) -> da.Array:
    with dask.config.set({"array.backend": "braze"}):
        generator = da.random.default_rng(0)
    signals = generator.standard_normal((rows, len(STRENGTHS)), chunks=(chunk_rows, -1))
    noise = generator.standard_normal((rows, SENSORS), chunks=(chunk_rows, -1))
    return da.map_blocks(mix, signals, noise, chunks=noise.chunks, meta=noise._meta)


def mix(signals: Any, noise: Any) -> Any:
    return signals * np.array(STRENGTHS) @ true_patterns() + noise


def analyse(size: float, limit: float, workers: int) -> Results:
    rows_in_a_gigabyte = 1e9 / (8 * SENSORS)
    x = readings(int(size * rows_in_a_gigabyte), int(limit * rows_in_a_gigabyte / CHUNKS_IN_LIMIT))
    private = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    cluster = LocalCluster(n_workers=workers, threads_per_worker=1, memory_limit=limit * 1e9, **private)
    with cluster, Client(cluster) as client:
        job = client.compute(da.dot(x.T, x) / len(x))
        progress(job)
        covariance = job.result()

    variances, directions = np.linalg.eigh(covariance)
    found = directions[:, ::-1][:, : len(STRENGTHS)].T
    match = np.vecdot(found, true_patterns())
    summary = (
        f"{x.nbytes / 1e9:.3g} GB through {workers} x {limit:g} GB of memory: "
        f"every pattern is found with a correlation of at least {abs(match).min():.4f}"
    )
    print()  # ends the progress bar's line
    return {"summary": summary, "variances": variances[::-1], "found": found * np.sign(match)[:, None], "match": match}


def draw(figure: Figure, results: Results) -> None:
    spectrum, patterns = figure.subplots(1, 2, width_ratios=[1, 2])
    spectrum.plot(np.arange(1, 21), results["variances"][:20], "o")
    spectrum.set(xlabel="principal component", ylabel="variance", xticks=[1, 5, 10, 15, 20])
    patterns.plot(results["found"].T, ".", label=[f"component {n + 1}" for n in range(len(STRENGTHS))])
    patterns.plot(true_patterns().T, color="black", linewidth=0.5)
    patterns.set(xlabel="sensor", ylabel="weight (lines are the true patterns)")
    patterns.legend(loc="lower left")


if __name__ == "__main__":
    main(analyse, draw, size=16.0, limit=4.0, workers=2)

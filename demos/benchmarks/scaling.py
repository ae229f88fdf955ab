"""Time long programs at two sizes, a factor of ten apart, to show that their cost is in proportion."""

import resource
import time
from collections.abc import Callable

import braze


def chain(count: int) -> braze.ndarray:
    y = braze.zeros(8)
    for _ in range(count):
        y = y + 1
    return y


def concatenation(count: int) -> braze.ndarray:
    return braze.concatenate([braze.ones(3) for _ in range(count)])


def report(job: Callable[[int], braze.ndarray], count: int) -> None:
    start = time.process_time()
    job(count).get()
    seconds = time.process_time() - start
    host, device = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3, braze.memory_info().peak / 1e6
    print(
        f"{job.__name__:14}{count:12,}{seconds:9.2f} s   peaks so far: {host:5.0f} MB resident, {device:4.0f} MB pool"
    )


if __name__ == "__main__":
    print(braze.Device(), flush=True)
    for job, count in (chain, 1_000_000), (concatenation, 100_000):
        job(1000).get()
        report(job, count)
        report(job, 10 * count)

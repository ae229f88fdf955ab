"""The most GPU memory that one call of dot, svd, fft or a solver holds, under braze and under CuPy.

Figures are MiB taken from each library's pool beyond the inputs, so they include the result and the work areas of
NVIDIA's routines. `least` is the lowest `braze.limit_memory` under which the call succeeds, to within 2%. It is
sought only where braze's peak is above CuPy's.
"""

import argparse
import functools
import gc
import re
from collections.abc import Callable
from typing import Any

import cupy
from workloads import C8, C16, F4, F8, WORKLOADS, Workload, add

import braze

GROUPS = ("dot", "svd", "fft", "solve")
MIB = 1 << 20

add("dot", "dot_long_sums", lambda xp, a: a[:, :20].T @ a[:, 20:], ((1 << 20, 40), F8))
add("svd", "svd_full", lambda xp, a: xp.linalg.svd(a), ((2000, 500), C16))
add("svd", "svd_values", lambda xp, a: xp.linalg.svd(a, compute_uv=False), ((1024, 1024), F8))
add("fft", "fftn", lambda xp, a: xp.fft.fftn(a), ((256, 256, 256), C8))
add("fft", "irfft2", lambda xp, a: xp.fft.irfft2(a), ((4096, 2049), C16))
add("fft", "rfft_long_columns", lambda xp, a: xp.fft.rfft(a, axis=0), ((12_345, 1024), F8))
add("solve", "inv", lambda xp, a: xp.linalg.inv(a), ((1024, 1024), F8))
add("solve", "inv_f32", lambda xp, a: xp.linalg.inv(a), ((1024, 1024), F4))
add("solve", "cholesky", lambda xp, a: xp.linalg.cholesky(a + 2048 * xp.eye(2048)), ((2048, 2048), F8))
add("solve", "qr_square", lambda xp, a: xp.linalg.qr(a), ((2048, 2048), F8))
add("solve", "qr_wide", lambda xp, a: xp.linalg.qr(a), ((200, 20_000), F8))


class Peak(cupy.cuda.MemoryHook):  # type: ignore[misc]
    """Notes the most that CuPy's pool has lent."""

    nbytes = 0

    def malloc_postprocess(self, **details: Any) -> None:
        self.nbytes = max(self.nbytes, cupy.get_default_memory_pool().used_bytes())


def call_of(xp: Any, work: Workload) -> Callable[[], Any]:
    rng = xp.random.default_rng(0)
    return functools.partial(work.run, xp, *((rng.random(shape) + 0.5).astype(dtype) for shape, dtype in work.inputs))


def cupy_peak(call: Callable[[], Any]) -> int:
    cupy.fft.config.get_plan_cache().clear()  # a plan keeps its work area
    before = cupy.get_default_memory_pool().used_bytes()
    with Peak() as peak:
        call()
    return peak.nbytes - before


def braze_peak(call: Callable[[], Any]) -> int:
    before = braze.memory_info().used
    braze._core.statistics(reset_peak=True)
    _held = call()
    return braze.memory_info().peak - before


def succeeds_within(nbytes: int, call: Callable[[], Any]) -> bool:
    braze.free_cached_memory()
    before = braze.limit_memory(braze.memory_info().used + nbytes)
    try:
        _held = call()
        braze.synchronize()
    except MemoryError:
        return False
    finally:
        braze.limit_memory(**before)
    return True


def least(call: Callable[[], Any], enough: int) -> int:
    too_little = 0
    while enough - too_little > max(enough // 50, MIB // 20):
        middle = (too_little + enough) // 2
        too_little, enough = (too_little, middle) if succeeds_within(middle, call) else (middle, enough)
    return enough


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", default="", help="regular expression over 'group/name'")
    only = parser.parse_args().only
    gc.freeze()  # each failure collects garbage
    print(f"{'':24}{'CuPy':>9}{'braze':>9}{'least':>9}")
    for work in sorted((each for each in WORKLOADS if each.group in GROUPS), key=lambda each: GROUPS.index(each.group)):
        if re.search(only, f"{work.group}/{work.name}"):
            figures = [cupy_peak(call_of(cupy, work)), braze_peak(call := call_of(braze, work))]
            figures += [least(call, figures[1])] if figures[1] > figures[0] else []
            print(f"{work.name:24}" + "".join(f"{each / MIB:9.1f}" for each in figures), flush=True)


if __name__ == "__main__":
    main()

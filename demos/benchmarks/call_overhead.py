"""What a call through braze.cublas, cufft or cusolver costs beyond the same call from C. Needs a GPU and a C compiler.

Both sides queue the same small routine on the same handle, in bursts short enough never to fill the GPU's queue.
"""

import ctypes
import itertools
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy

import braze
from braze import _core, _libraries, cublas, cufft, cusolver

BURST, ROUNDS = 100, 150

# Every argument of these routines is an integer or a pointer, and a caller may pass more than are read.
LOOP = f"""
void repeat(int (*routine)(), const long *a, int count) {{
    while (count-- > 0)
        routine({", ".join(f"a[{i}]" for i in range(14))});
}}
"""


def c_loop() -> Any:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "loop.so")
        subprocess.run(
            ["cc", "-std=c11", "-O2", "-shared", "-fPIC", "-xc", "-", "-o", path], input=LOOP.encode(), check=True
        )
        return ctypes.CDLL(str(path)).repeat


def microseconds(*bursts: Callable[[], Any]) -> numpy.ndarray:
    """The median time of one call in each kind of burst. The kinds take turns, so that drift touches all alike."""
    times = numpy.empty((ROUNDS, len(bursts)))
    for row in times:
        for i, burst in enumerate(bursts):
            braze.synchronize()
            start = time.perf_counter()
            burst()
            row[i] = time.perf_counter() - start
    return numpy.median(times, axis=0) / BURST * 1e6


def from_python(function: Callable[..., Any], arguments: list[Any]) -> Callable[[], None]:
    def burst() -> None:
        for _ in itertools.repeat(None, BURST):
            function(*given)

    given = tuple(arguments)
    return burst


def compare(repeat: Any, function: Callable[..., Any], suffix: str, *arguments: Any) -> None:
    path = _libraries.locate(function.__module__.removeprefix("braze."), _core.gpus()[0]["driver"])
    routine = getattr(ctypes.CDLL(path.decode()), function.__name__ + suffix)
    plain = [a.__cuda_array_interface__["data"][0] if isinstance(a, braze.ndarray) else a for a in arguments]
    plain = [a if isinstance(a, float) else int(a) for a in plain]
    scalars = {a: ctypes.c_double(a) for a in plain if isinstance(a, float)}
    words = (ctypes.c_long * 14)(*(ctypes.addressof(scalars[a]) if isinstance(a, float) else a for a in plain))
    c, arrays, addresses = microseconds(
        lambda: repeat(routine, words, BURST), from_python(function, list(arguments)), from_python(function, plain)
    )
    print(f"{function.__name__:<20}{c:>8.2f}{arrays - c:>+14.2f}{addresses - c:>+17.2f}", flush=True)


def main() -> None:
    repeat, blas, solver, plan = c_loop(), cublas.Handle(), cusolver.Handle(), cufft.cufftPlan1d(64, "Z2Z", 1)
    a, b, c, z, info = braze.eye(8), braze.eye(8), braze.eye(8), braze.zeros(64, "complex128"), braze.zeros(1, "int32")
    print(f"{_core.gpus()[0]['name']}, microseconds a call")
    print(f"{'':<20}{'from C':>8}{'with arrays':>14}{'with addresses':>17}")
    compare(repeat, cublas.cublasDaxpy, "_v2_64", blas, 64, 0.5, a, 1, c, 1)
    compare(repeat, cublas.cublasDgemm, "_v2_64", blas, 0, 0, 8, 8, 8, 0.5, a, 8, b, 8, 0.25, c, 8)
    compare(repeat, cufft.cufftExecZ2Z, "", plan, z, z, -1)
    compare(repeat, cusolver.cusolverDnDpotrs, "", solver, 0, 8, 1, a, 8, c, 8, info)


if __name__ == "__main__":
    main()

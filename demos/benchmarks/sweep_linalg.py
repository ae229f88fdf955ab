"""Workloads for run.py: factorisations on each side of every switch of route, in each dtype.

python run.py --workloads sweep_linalg.py --libs braze,cupy
"""

import runpy
from collections.abc import Callable
from pathlib import Path
from typing import Any

_yardstick = runpy.run_path(str(Path(__file__).with_name("workloads.py")))
WORKLOADS, add, svd_values = _yardstick["WORKLOADS"], _yardstick["add"], _yardstick["svd_values"]
WORKLOADS.clear()
DTYPES = {"f4": "float32", "f8": "float64", "c8": "complex64", "c16": "complex128"}
Shape = tuple[int, ...]


def sweep(group: str, run: Callable, **shapes: list[Shape]) -> None:
    for dtype, listed in shapes.items():
        for shape in listed:
            add(group, f"{group}_{'x'.join(map(str, shape))}_{dtype}", run, (shape, DTYPES[dtype]))


def squares(*sides: int) -> list[Shape]:
    return [(side, side) for side in sides]


def stacks(*sides: int) -> list[Shape]:
    """Each has about a million elements."""
    return [((1 << 20) // side**2, side, side) for side in sides]


def regular(xp: Any, a: Any) -> Any:
    """Well conditioned, so that results can be compared, and in need of row exchanges."""
    n = a.shape[-1]
    return a - 1 + 2 * n**0.5 * xp.eye(n, dtype=a.dtype)[::-1]


def hermitian(a: Any) -> Any:
    return a + a.conj().swapaxes(-1, -2)


sweep(
    "svd",
    svd_values,
    f8=[*squares(8, 33, 64, 88, 89, 129, 501, 1024), (100_000, 3), (20_000, 100), (100, 20_000), (2000, 7, 3)],
    f4=[*squares(100, 1000), (2000, 16, 16), (30, 40, 70), (200, 88, 88), (200, 89, 89), (8, 200, 200)],
    c16=[*squares(64, 700), (5000, 60), (2000, 4, 4)],
)
sweep("lowrank", lambda xp, a: svd_values(xp, a[:, :10] @ a[:10]), f8=[*squares(100, 1000), (20_000, 100)])
sweep("full", lambda xp, a: xp.linalg.svd(a)[1], f8=[(4000, 100), (500, 20, 5)])
sweep("values", lambda xp, a: xp.linalg.svd(a, compute_uv=False), f8=[*squares(100, 1000), (20_000, 100)])
sweep(
    "inv",
    lambda xp, a: xp.linalg.inv(regular(xp, a)),
    f8=[*squares(3, 64, 65, 512, 513, 1024, 1056, 2048), *stacks(2, 4, 5, 8, 16, 32, 64, 65, 256)],
    f4=[*squares(1000), *stacks(3, 24)],
    c16=[*squares(1000), *stacks(4, 24, 32, 48, 49, 64)],
)
sweep(
    "solve",
    lambda xp, a: xp.linalg.solve(regular(xp, a), a[..., :1]),
    f8=[*squares(10, 200, 1000, 1700, 1800, 8192), *stacks(3, 16, 100)],
    f4=squares(3000),
    c8=squares(2000),
)
sweep("det", lambda xp, a: xp.linalg.slogdet(regular(xp, a))[1], f8=[*squares(3, 1000), *stacks(3, 16, 100)])
sweep(
    "cholesky",
    lambda xp, a: xp.linalg.cholesky(hermitian(a) + a.shape[-1] * xp.eye(a.shape[-1], dtype=a.dtype)),
    f8=[*squares(3, 64, 65, 128, 1000, 4000), *stacks(3, 16, 64, 65, 256)],
    f4=squares(1000, 4000),
)
sweep(
    "eigh",
    lambda xp, a: xp.linalg.eigh(hermitian(a))[0],
    f8=[*squares(3, 64, 65, 256, 1000, 3072, 3584, 3585), *stacks(3, 16, 64, 65, 128)],
    f4=[*squares(1000), *stacks(3, 32)],
    c16=squares(500, 1536, 2048, 2049),
)
sweep(
    "qr",
    lambda xp, a: xp.abs(xp.linalg.qr(a)[1]),
    f8=[
        *squares(3, 64, 65, 256, 257, 1000, 4096, 4097),
        *stacks(65, 256),
        (256, 40),
        (257, 40),
        (390, 20),
        (391, 20),
        (700, 40),
        (20, 1000),
        (4000, 8),
        (4000, 9),
        (8192, 32),
        (8192, 33),
        (1999, 1000),
        (2000, 1000),
        (300, 3000),
        (100_000, 8),
        (2000, 8, 4),
        (64, 64, 64),
    ],
    f4=[*squares(1000), (50_000, 100)],
    c16=[(20_000, 100)],
)

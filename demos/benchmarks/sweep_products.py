"""Workloads for run.py: products on each side of every switch of route, and the functions built on them.

python run.py --workloads sweep_products.py --libs braze,cupy
"""

import runpy
from pathlib import Path

_yardstick = runpy.run_path(str(Path(__file__).with_name("workloads.py")))
WORKLOADS, add = _yardstick["WORKLOADS"], _yardstick["add"]
WORKLOADS.clear()
DTYPES = {"f4": "float32", "f8": "float64", "c8": "complex64", "c16": "complex128", "i4": "int32", "i8": "int64"}
Shape = tuple[int, ...]


def label(dtype: str, *shapes: Shape) -> str:
    return "_".join([*("x".join(map(str, shape)) for shape in shapes), dtype])


def product(group: str, dtype: str, a: Shape, b: Shape) -> None:
    add(group, label(dtype, a, b), lambda xp, x, y: x @ y, (a, DTYPES[dtype]), (b, DTYPES[dtype]))


def gram(dtype: str, shape: Shape) -> None:
    add("gram", "gram_" + label(dtype, shape), lambda xp, x: x.T @ x, (shape, DTYPES[dtype]))


def einsum(subscripts: str, *shapes: Shape) -> None:
    add("einsum", subscripts, lambda xp, *x: xp.einsum(subscripts, *x), *((shape, "float64") for shape in shapes))


for side in 8, 9, 33, 100, 161, 162, 500, 1400, 1500, 3001:
    product("square", "f4", (side, side), (side, side))
for side in 1000, 2048:
    product("square", "c8", (side, side), (side, side))
product("square", "f4", (8192, 1024), (1024, 4096))

for rows, columns in (
    (300, 300),
    (1000, 1000),
    (5001, 5001),
    (1 << 20, 16),
    (1 << 20, 17),
    (1 << 18, 100),
    (40, 1 << 20),
):
    product("vector", "f8", (rows, columns), (columns,))
    product("vector", "f4", (rows,), (rows, columns))
for side in 3, 16, 24:
    product("vector", "f4", ((1 << 24) // side**2, side, side), ((1 << 24) // side**2, side, 1))

for dtype, sides in {"f8": (2, 7, 20, 21), "f4": (4, 28, 29), "c16": (4, 16)}.items():
    for side in sides:
        product("stack", dtype, ((1 << 23) // side**2, side, side), ((1 << 23) // side**2, side, side))
product("stack", "f8", (1 << 17, 3, 50), (1 << 17, 50, 4))
product("stack", "f4", (500, 1, 4, 4), (2000, 4, 4))
product("stack", "f8", (300, 1000, 20), (300, 20, 10))

for k, n in (3, 3), (16, 16), (17, 16), (32, 8), (33, 8):
    product("skinny", "f8", ((1 << 24) // k, k), (k, n))
product("skinny", "f4", (4, 4), (4, 1 << 22))

for side, k in (20, 1000), (20, 10_000), (20, 11_000), (64, 1000), (65, 1000), (511, 16), (512, 16):
    product("long", "f8", (side, k), (k, side))

add("gram", "gram_of_a_complex_stack", lambda xp, x: x @ x.swapaxes(1, 2), ((1 << 19, 3, 3), "complex128"))
for columns in 3, 8, 9, 48, 49, 255, 256, 512, 1000, 1535, 1536:
    gram("f8", ((1 << 25) // columns, columns))
for columns in 32, 600, 2048:
    gram("f4", ((1 << 25) // columns, columns))
for rows in 128, 255, 256:
    gram("f8", (rows, 4096))

product("integers", "i4", (1000, 1000), (1000, 1000))
product("integers", "i8", (1000, 1000), (1000, 1000))
product("integers", "i8", (50, 100_000), (100_000, 50))

einsum("ij,ij->i", (1 << 18, 64), (1 << 18, 64))
einsum("ij,ji", (4096, 4096), (4096, 4096))
einsum("ni,ij,nj->n", (1 << 20, 8), (8, 8), (1 << 20, 8))
einsum("bhqd,bhkd->bhqk", (8, 8, 512, 64), (8, 8, 512, 64))
einsum("ijk,ja,kb->iab", (200, 200, 200), (200, 50), (200, 50))
add("other", "cross", lambda xp, a, b: xp.cross(a, b), *[((1 << 22, 3), "float64")] * 2)
add("other", "kron", lambda xp, a, b: xp.kron(a, b), ((500, 500), "float64"), ((10, 10), "float64"))
add("other", "outer", lambda xp, a, b: xp.outer(a, b), *[((5000,), "float64")] * 2)

"""Random programs of views, overlapping writes, reductions and dropped names give NumPy's results.

Values are integers, so any difference is a fault. BRAZE_FUZZ_PROGRAMS sets how many programs each case runs.
"""

import os
import random

import numpy
import pytest
from oracle import sample

import braze

pytestmark = pytest.mark.emulated

PROGRAMS = int(os.environ.get("BRAZE_FUZZ_PROGRAMS", "0"))


def random_view(draw, a):
    for _ in range(draw.randrange(3)):
        if a.ndim == 0:
            break
        axis = draw.randrange(a.ndim)
        before, length = (slice(None),) * axis, a.shape[axis]
        parts = [slice(1, None), slice(None, -1), slice(None, None, -1), slice(None, None, 2), draw.randrange(length)]
        choice = draw.randrange(8)
        if choice < len(parts):
            a = a[(*before, parts[choice], ...)] if length > 1 else a
        else:
            a = a.T if choice < 7 else a[None] if a.ndim < 3 else a[0]
    return a


def fitting(draw, xp, arrays, shape):
    """A view of some array that broadcasts to `shape`, or a number."""
    for _ in range(6):
        view = random_view(draw, draw.choice(arrays))
        if view.ndim <= len(shape) and all(
            own in (1, n) for own, n in zip(view.shape[::-1], shape[::-1], strict=False)
        ):
            return view
    return draw.randrange(1, 9)


def random_step(draw, xp, arrays):
    a = random_view(draw, arrays[-1] if draw.random() < 0.5 else draw.choice(arrays))
    b, c = (fitting(draw, xp, arrays, a.shape) for _ in range(2))
    ufunc = getattr(xp, draw.choice(["add", "subtract", "multiply", "maximum", "bitwise_xor"]))
    axis = draw.randrange(a.ndim) if a.ndim else None
    places = [draw.randrange(a.shape[0]) for _ in range(a.shape[0])] if a.ndim else ...
    steps = [
        *[lambda: ufunc(a, b)] * 4,
        lambda: ufunc(b, c, out=a) if isinstance(b, xp.ndarray) else ufunc(a, c, out=a),
        # NumPy itself misses some overlaps of one-dimensional views with different strides.
        lambda: a.__setitem__(..., numpy.array(b) if xp is numpy else b),
        lambda: a.__setitem__(a > c, 3),
        lambda: a.__setitem__(places, xp.array(b)),
        lambda: a[places],
        lambda: xp.where(a > b, a, c),
        lambda: a.sum(axis, keepdims=draw.random() < 0.5),
        lambda: a - a.max(axis, keepdims=True),
        lambda: a.argmin(axis),
        lambda: a.cumsum(axis),
        lambda: (a + 1).reshape(-1),
        lambda: a.astype(draw.choice(["int8", "int32", "int64"])),
        lambda: a.copy("F"),
    ]
    return draw.choice(steps)()


def run(xp, seed, shape):
    draw = random.Random(seed)
    arrays, seen = [xp.array(sample(shape, "int64", seed + i)) for i in range(2)], []
    for _ in range(draw.randrange(5, 40)):
        result = random_step(draw, xp, arrays)
        if result is not None:
            arrays.append(xp.asarray(result))
        del result
        while len(arrays) > 2 and draw.random() < 0.45:
            del arrays[draw.randrange(len(arrays) - 1)]
        if draw.random() < 0.04:
            seen.append(numpy.array(draw.choice(arrays)))
    return seen + [numpy.array(array) for array in arrays]


@pytest.mark.parametrize(
    ("shape", "tape_limit", "on_cpu", "on_gpu"),
    [
        ((5, 5), 384, 1500, 200),
        ((3, 4, 4), 4, 500, 50),
        ((70, 70), 384, 300, 4),
        ((260, 260), 384, 300, 3),
        ((260, 260), 7, 100, 1),
    ],
    ids=str,
)
def test_random_programs(shape, tape_limit, on_cpu, on_gpu, device, configure):
    configure(tape_limit=tape_limit)
    for seed in range(PROGRAMS or (on_cpu if device == "cpu" else on_gpu)):
        with numpy.errstate(over="ignore"):
            wanted = run(numpy, seed, shape)
        for got, want in zip(run(braze, seed, shape), wanted, strict=True):
            numpy.testing.assert_array_equal(got, want, strict=True, err_msg=f"seed {seed}")

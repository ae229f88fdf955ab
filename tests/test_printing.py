"""Arrays print as NumPy's do."""

import numpy
import pytest
from oracle import sample

import braze

SHAPES = [(), (0,), (2, 0), (5,), (1001,), (7, 300), (8, 200), (9, 1, 12, 11), (2,) * 11]
OPTIONS = [
    {},
    {"precision": 2, "suppress": True, "linewidth": 40},
    {"threshold": 3, "edgeitems": 1},
    {"threshold": 0, "edgeitems": 5, "sign": "+"},
    {"edgeitems": 0},
    {"formatter": {"all": lambda x: f"<{x:.0f}>"}},
    {"legacy": "1.13"},
]


@pytest.mark.parametrize("options", OPTIONS, ids=lambda options: "-".join(options))
@pytest.mark.parametrize("dtype", ["int8", "float64"])
def test_repr_and_str(dtype, options):
    for shape in SHAPES:
        host = sample(shape, dtype).T
        a = braze.asarray(host)
        with braze.printoptions(**options):
            assert (repr(a), str(a)) == (repr(host), str(host))


def test_the_shape_wraps_where_numpys_does():
    host = sample(123456, "int8")[::-1]
    a = braze.asarray(host[::-1])[::-1]
    for width in range(20, 75):
        assert braze.array_repr(a, width) == numpy.array_repr(host, width)


def test_functions():
    host = sample((30, 40), "complex64")
    for function, args, options in [
        ("array2string", (60, 2), {"separator": ";", "threshold": 10, "edgeitems": 2}),
        ("array_str", (), {"precision": 1}),
        ("array_repr", (), {"suppress_small": True}),
    ]:
        want = getattr(numpy, function)(host, *args, **options)
        for xp in braze, numpy:
            assert getattr(xp, function)(braze.asarray(host), *args, **options) == want


def test_only_what_is_shown_is_downloaded():
    shape = (10**6, 10**6)  # eight terabytes
    assert repr(braze.broadcast_to(braze.ones(()), shape)) == repr(numpy.broadcast_to(1.0, shape))

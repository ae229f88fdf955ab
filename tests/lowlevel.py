"""What the tests of braze.cublas and its like have in common."""

import inspect
import re

import numpy
import pytest
from oracle import sample

import braze

DTYPES = ["float32", "float64", "complex64", "complex128"]


def spelt(*patterns):
    """The names and dtypes that patterns such as "{S,D,,}rotm" stand for."""
    found = (re.fullmatch(r"(\w*)\{(.*)\}(\w*)", pattern).groups() for pattern in patterns)
    return [
        (start + part + end, numpy.dtype(dtype))
        for start, parts, end in found
        for part, dtype in zip(parts.split(","), DTYPES, strict=True)
        if part
    ]


def each_of(*patterns):
    """Parametrises a test's `name` and `dtype`."""
    return pytest.mark.parametrize(("name", "dtype"), [pytest.param(*pair, id=pair[0]) for pair in spelt(*patterns)])


def parameters(function):
    return list(inspect.signature(function).parameters)


def on_gpu(matrices):
    """A copy whose matrices are column-major."""
    return braze.asarray(numpy.ascontiguousarray(matrices.mT)).mT


def address(array):
    return array.__cuda_array_interface__["data"][0]


def real_type(dtype):
    return numpy.finfo(dtype).dtype


def adjoint(a):
    return a.conj().mT


def op(a, trans):
    return {"N": a, "T": a.mT, "C": adjoint(a)}[trans]


def regular(shape, dtype, seed=0):
    """Matrices that are far from singular, and that LU has to pivot."""
    return sample(shape, dtype, seed) + 6 * numpy.eye(*shape[-2:], dtype=dtype)[::-1]


def definite(shape, dtype, seed=0):
    a = sample(shape, dtype, seed)
    return a @ adjoint(a) + shape[-1] * numpy.eye(shape[-1], dtype=dtype)


def assert_close(got, want, note=""):
    """To rounding, for small and well-conditioned problems."""
    got, want = numpy.asarray(got), numpy.asarray(want)
    assert got.shape == want.shape
    tolerance = 500 * numpy.finfo(got.dtype).eps * numpy.abs(want).max(initial=1)
    numpy.testing.assert_allclose(got, want, rtol=0, atol=tolerance, equal_nan=False, err_msg=str(note))


def assert_each_array_is_needed_whole(function, arguments):
    """The arrays among `arguments` are as short as they can be, so the call must refuse any that is shorter."""
    for name, value in arguments.items():
        if isinstance(value, braze.ndarray) and value.size > 0:
            with pytest.raises(ValueError, match=f"argument '{name}'.*does not fit"):
                function(**arguments | {name: value.ravel("K")[:-1]})

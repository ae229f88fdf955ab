"""A short run of every kernel, at sizes that leave ragged ends. `make sanitize-gpu` runs it under compute-sanitizer."""

import re

import numpy
import pytest
from oracle import check, sample
from test_mot import totals

from braze import _core, custom


def softmax(xp, a):
    e = xp.exp(a - a.max(axis=1, keepdims=True))
    return e / e.sum(axis=1, keepdims=True)


def chain(xp, a):
    for i in range(1, len(a)):
        a[i] += a[i - 1].cumsum() / a[i - 1].size + a.max(axis=0)
    return a, a[[2, 0]], a[a > 0]


def scatter(xp, a):
    places = xp.arange(a.size) * 7 % 13
    a[places] = a * 2
    xp.add.at(a, places, 1)
    return a


def well_posed(xp, a):
    return a + 9 * xp.eye(a.shape[-1])


def rebuilt_from_eigenvectors(xp, a):
    values, vectors = xp.linalg.eigh(a)
    return vectors * values @ vectors.T


def stencils(xp, a):
    if xp is numpy:
        return [numpy.roll(a, 1, axis) for axis in (0, 1, (0, 1))]
    before = custom.stencil("T before(const T *p) { return p[-1]; }", radius=1)
    corner = custom.stencil("T corner(const T *p, int stride) { return p[-stride - 1]; }", radius=(1, 1))
    return [before(a, axis=0, mode="wrap"), before(a, mode="wrap"), corner(a, mode="wrap")]


def doubled(xp, a):
    if xp is numpy:
        return 2 * a
    custom.foreach("void twice(long *a, long i) { a[i] *= 2; }", a)(a.size)
    return a


# For each kernel: a shape, a dtype, and a formula that takes one route through it.
CASES = {
    "interpret": [((5, 37), "float64", chain), ((131, 67), "float64", lambda xp, a: (a.sum(0), a.sum(), a.cumsum(1)))],
    "fused": [
        (70_001, "float32", lambda xp, a: (a[1:] * a[:-1], a * 2)),
        ((259, 259), "float32", lambda xp, a: a + a.T),
        ((259, 261), "float32", softmax),
        ((259, 261), "float64", lambda xp, a: (a.sum(axis=0), a.argmax())),
        (70_001, "float64", lambda xp, a: (a.cumsum(), a[a > 0])),
        ((9001, 7), "int32", lambda xp, a: (a.cumsum(axis=0), a.cumsum(axis=1))),
        ((9001, 3), "float32", lambda xp, a: a.cumsum(axis=0)),
        ((601, 131), "float32", lambda xp, a: a.cumsum(axis=0)),
        (5003, "int16", scatter),
        ((7001, 11), "float32", lambda xp, a: (softmax(xp, a), a.cumsum(axis=1))),
    ],
    "network_sort": [((7, 301), "float32", lambda xp, a: (xp.sort(a), xp.argsort(a, kind="stable")))],
    "count_digits move_by_digit": [(40_001, "int16", lambda xp, a: (xp.sort(a), xp.argsort(a, kind="stable")))],
    "count_candidates choose_digits": [(300_001, "float32", lambda xp, a: xp.median(a))],
    "search_sorted": [(20_001, "int64", lambda xp, a: xp.searchsorted(xp.arange(-40, 41), a))],
    "tally": [(20_001, "uint8", lambda xp, a: (xp.bincount(a), xp.histogram(a, 7, (0, 99))[0]))],
    "fft": [
        ((1031, 256), "complex64", lambda xp, a: (xp.fft.fft(a), xp.fft.ifft(a.T.copy(), axis=0))),
        ((733, 360), "float64", lambda xp, a: xp.fft.irfft(xp.fft.rfft(a))),
        ((307, 6833), "float64", lambda xp, a: xp.fft.rfft(a, axis=0)),
        ((90_000, 3), "complex64", lambda xp, a: xp.fft.ifft(a, axis=0)),
    ],
    "multiply": [((11_001, 5, 5), "float32", lambda xp, a: a @ a), ((171, 171), "int32", lambda xp, a: a @ a.T)],
    "mirror": [((257, 1537), "float64", lambda xp, a: a.T @ a), ((30_001, 3, 3), "complex64", lambda xp, a: a @ a.mT)],
    "list_addresses": [((3, 130, 2501), "float64", lambda xp, a: xp.linalg.solve(well_posed(xp, a[..., :130] / 9), a))],
    "factor": [
        ((67, 3, 3), "float64", lambda xp, a: xp.linalg.inv(well_posed(xp, a))),
        ((5, 37, 37), "float64", lambda xp, a: (xp.linalg.inv(well_posed(xp, a)), abs(xp.linalg.qr(a, "r")))),
        ((5, 37, 37), "float64", lambda xp, a: xp.linalg.cholesky(well_posed(xp, (a + a.mT) / 9))),
    ],
    "factor_panel exchange_rows trace_rows substitute": [
        ((201, 201), "float64", lambda xp, a: xp.linalg.inv(well_posed(xp, a / 9)))
    ],
    "reflect_panel": [((601, 401), "float64", lambda xp, a: abs(xp.linalg.qr(a, "r")))],
    "tridiagonalize gather_poles find_roots place_roots form_vectors": [
        ((99, 99), "float64", rebuilt_from_eigenvectors)
    ],
    "mot_entry": [((67, 77), "int64", lambda xp, a: a.sum(1) if xp is numpy else xp.asarray(totals(a, True)) // 1000)],
    "braze_kernel": [((67, 131), "int64", stencils), (5003, "int64", doubled)],
    "jacobi": [
        ((67, 3, 3), "float64", lambda xp, a: xp.linalg.svd(a)[1]),
        ((5, 21, 21), "float64", lambda xp, a: (xp.linalg.svd(a)[1], xp.linalg.eigh(a)[0])),
    ],
}


def test_each_kernel_has_a_case():
    names = re.findall(r"^KERNEL\(.*?\) (\w+)\(PARAMETER", "\n".join(_core.kernel_files().values()), re.MULTILINE)
    assert {*names, "fused"} == set(" ".join(CASES).split())


@pytest.mark.gpu
@pytest.mark.parametrize(("name", "number"), [(name, n) for name, cases in CASES.items() for n in range(len(cases))])
def test_kernel(name, number, configure):
    shape, dtype, formula = CASES[name][number]
    configure(compile_after=0 if name == "fused" else 1 << 60)
    check(formula, sample(shape, dtype), ulps=1000, scale=numpy.sqrt(numpy.max(shape)))

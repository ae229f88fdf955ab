"""Every route gives NumPy's product, whichever one the device would choose."""

import numpy
import pytest
from oracle import COMPLEXES, DTYPES, assert_matches, sample, within

import braze
from braze import _core

ROUTES = ["best", "tape", "tiles", "gemm", "widened"]
LAYOUTS = {
    "c": lambda x: x,
    "transposed": lambda x: x.swapaxes(-1, -2).copy().swapaxes(-1, -2),
    "fortran": lambda x: x.copy("F"),
    "reversed": lambda x: x[::-1, ..., ::-1],
    "padded": lambda x: x.reshape(-1, x.shape[-1])[:, [*range(x.shape[-1]), 0]].copy()[:, :-1].reshape(x.shape),
    "spaced": lambda x: x[..., sorted([*range(x.shape[-1])] * 2)].copy()[..., ::2],
}
SHAPES = [
    ((5, 7), (7, 3)),
    ((70, 41), (41, 90)),
    ((1, 9), (9, 6)),
    ((6, 9), (9, 1)),
    ((6, 1), (1, 4)),
    ((1, 20000), (20000, 1)),
    ((40, 3, 3), (40, 3, 3)),
    ((6, 4, 5), (5, 2)),
    ((4, 5), (6, 5, 2)),
    ((4, 5), (2, 6, 5, 1)),
    ((3, 1, 1, 5), (4, 5, 1)),
    ((2, 1, 3, 4, 5), (6, 1, 5, 2)),
    ((2, 1, 2, 1, 2, 2, 3), (3, 1, 3, 1, 3, 2)),
    ((3, 6, 5), (5,)),
    ((5,), (3, 5, 6)),
]


def assert_is_product(got, a, b):
    wide = {"f": "float64", "c": "complex128"}.get(numpy.result_type(a, b).kind)
    want = (a @ b if wide is None else a.astype(wide) @ b.astype(wide)).astype(numpy.result_type(a, b))
    if want.dtype == "float16":  # added in float32, and rounded once
        assert_matches(got, want, ulps=1, scale=0.1)
    else:
        assert_matches(got, want, ulps=6, scale=(abs(a.astype(complex)) @ abs(b.astype(complex))).max())
    assert got.flags.c_contiguous


def check_route(route, a, b, layouts=("c", "c"), pieces=0):
    lay_a, lay_b = (LAYOUTS[name] if x.ndim > 1 else LAYOUTS["c"] for name, x in zip(layouts, (a, b), strict=True))
    got = _core.matmul_by(lay_a(braze.asarray(a)), lay_b(braze.asarray(b)), route, pieces)
    assert_is_product(got, lay_a(a), lay_b(b))


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("dtype", DTYPES)
def test_dtypes(route, dtype):
    check_route(route, sample((37, 45), dtype), sample((45, 70), dtype, 1))
    check_route(route, sample((2, 3, 300), dtype), sample((2, 300, 2), dtype, 1), pieces=3)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(("first", "second"), SHAPES)
def test_shapes(route, first, second):
    for layouts in [("c", "c"), ("fortran", "transposed"), ("reversed", "spaced")]:
        check_route(route, sample(first, "float32"), sample(second, "float32", 1), layouts)


@pytest.mark.parametrize("route", ["tape", "gemm"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(route, layout):
    for first, second in SHAPES:
        for layouts in [(layout, "c"), ("c", layout), (layout, layout)]:
            check_route(route, sample(first), sample(second, "int8", 1), layouts)


@pytest.mark.emulated
@pytest.mark.parametrize(
    ("dtype", "first", "second", "layouts", "pieces"),
    [
        ("float64", (300, 3, 3), (300, 3, 3), ("c", "c"), 1),
        ("int8", (70, 41), (41, 90), ("transposed", "reversed"), 1),
        ("bool", (700, 2), (2, 5), ("c", "c"), 1),
        ("float16", (3, 4), (4, 1100), ("c", "padded"), 1),
        ("complex128", (5, 30, 32), (5, 32, 31), ("fortran", "c"), 1),
        ("float32", (3, 1000), (1000, 2), ("transposed", "c"), 5),
        ("int64", (2, 1, 2, 1, 2, 2, 3), (3, 1, 3, 1, 3, 2), ("c", "c"), 1),
    ],
)
def test_tiles(dtype, first, second, layouts, pieces):
    check_route("tiles", sample(first, dtype), sample(second, dtype, 1), layouts, pieces)


@pytest.mark.parametrize("route", [*ROUTES, "syrk"])
@pytest.mark.parametrize("dtype", COMPLEXES)
def test_conjugated_factors(route, dtype):
    for first, second in [*SHAPES[:4], SHAPES[9]]:
        a, b = sample(first, dtype), sample(second, dtype, 1)
        for lay in LAYOUTS["c"], LAYOUTS["transposed"]:
            for flags in [(True, False), (False, True), (True, True)]:
                got = _core.matmul_by(lay(braze.asarray(a)), lay(braze.asarray(b)), route, 0, *flags)
                assert_is_product(got, a.conj() if flags[0] else a, b.conj() if flags[1] else b)


def check_gram(route, a, layout, conjugate, pieces=0):
    x, a = LAYOUTS[layout](braze.asarray(a)), LAYOUTS[layout](a)
    got = _core.matmul_by(x.swapaxes(-1, -2), x, route, pieces, conjugate)
    reflect = (lambda m: m.swapaxes(-1, -2).conj()) if conjugate else lambda m: m.swapaxes(-1, -2)
    assert_is_product(got, reflect(a), a)
    numpy.testing.assert_array_equal(got.get(), reflect(got.get()))


@pytest.mark.parametrize("route", ["best", "tiles", "gemm", "syrk", "panels", "widened"])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", *COMPLEXES])
def test_one_array_on_both_sides_is_exactly_symmetric(route, dtype):
    for shape in [(200, 45), (2, 40, 140), (1, 5)]:
        for layout in ["c", "transposed", "spaced"]:
            for conjugate in {False, dtype in COMPLEXES}:
                check_gram(route, sample(shape, dtype), layout, conjugate)


@pytest.mark.emulated
@pytest.mark.parametrize("route", ["tiles", "panels"])
def test_mirroring_a_stack_in_pieces(route):
    check_gram(route, sample((2, 64, 35), "complex64"), "c", True, pieces=2)


@pytest.mark.emulated
@pytest.mark.parametrize("side", [2, 3, 11, 16, 17])
def test_mirroring_a_stack_of_small_matrices(side):
    for conjugate in False, True:
        check_gram("tiles", sample((61, 5, side), "complex128"), "c", conjugate)


@pytest.mark.parametrize("route", ROUTES)
def test_identity_and_infinities_survive(route):
    a = sample((70, 70), "float32") * numpy.float32(1e30)
    assert_matches(_core.matmul_by(a, numpy.eye(70, dtype="float32"), route), a)
    a[3, 69] = numpy.inf
    got = _core.matmul_by(a, numpy.ones((70, 33), "float32"), route).get()
    assert (got[3] == numpy.inf).all()
    assert numpy.isfinite(numpy.delete(got, 3, 0)).all()


@pytest.mark.emulated
@pytest.mark.parametrize(("route", "pieces"), [("widened", 0), ("gemm", 4)])
@pytest.mark.usefixtures("quick_collections")
def test_a_product_needs_room_only_for_its_result(route, pieces):
    a, b = sample((64, 128), "float32"), sample((128, 64), "float32", 1)
    operands = braze.asarray(a), braze.asarray(b)
    for room in 1, 2, 4, 8, 12:
        assert_is_product(within(room * 64 * 64 * a.itemsize, _core.matmul_by, *operands, route, pieces), a, b)


@pytest.mark.parametrize("route", ["tiles", "gemm"])
def test_misaligned_and_broadcast_operands(route):
    real, b = sample((6, 9)), sample((3, 4, 5), "complex128")
    got = _core.matmul_by(braze.asarray(real)[:, 1:].view("complex128"), b, route)
    assert_is_product(got, real[:, 1:].view("complex128"), b)
    got = _core.matmul_by(braze.broadcast_to(real[0, :4], (3, 7, 4)), braze.broadcast_to(b[0], b.shape), route)
    assert_is_product(got, numpy.broadcast_to(real[0, :4], (3, 7, 4)), b[0])


def extra_memory(compute):
    braze.synchronize()
    before = _core.statistics(reset_peak=True)["used_bytes"]
    result = compute()
    braze.synchronize()
    return _core.statistics()["peak_bytes"] - before - result.nbytes


@pytest.mark.parametrize("fuse", [True, False])
@pytest.mark.parametrize("dtype", ["int32", "float64"])
def test_no_copies_and_no_outer_product(configure, fuse, dtype):
    configure(fuse=fuse)
    a, b = braze.ones((250, 1100), dtype)[50:, 100:], braze.ones((200, 600), dtype)
    assert extra_memory(lambda: a.T @ b) < b.nbytes / 2
    assert extra_memory(lambda: a @ a[0]) < (a.nbytes / 4 if fuse else a.nbytes * 1.1)


@pytest.mark.gpu
def test_widening_goes_block_by_block():
    a, b = (braze.asarray(sample(shape, "int8")).astype("float32") for shape in [(9000, 64), (64, 9000)])
    assert bool((_core.matmul_by(a, b, "widened") == _core.matmul_by(a, b, "gemm")).all())
    assert extra_memory(lambda: _core.matmul_by(a, b, "widened")) < 9000 * 9000 * 8

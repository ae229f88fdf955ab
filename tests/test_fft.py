"""braze.fft against numpy.fft."""

import itertools
import pickle

import numpy
import pytest
from oracle import DTYPES, assert_matches, check, check_raises, sample

import braze
from braze import _core

ONE_AXIS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
MANY_AXES = ["fftn", "ifftn", "rfftn", "irfftn"]
LAYOUTS = {
    "dense": lambda a: a,
    "fortran": lambda a: a.T,
    "mixed": lambda a: a.swapaxes(0, 1),
    "stepped": lambda a: a[::2, ..., ::3],
    "shifted": lambda a: a[1:, ..., 1:],
    "reversed": lambda a: a[::-1, ..., ::-1],
}


def data_for(name, shape, single=False):
    real = name.startswith(("rfft", "ihfft"))
    return sample(shape, [["complex128", "complex64"], ["float64", "float32"]][real][single])


def check_transform(name, x, *args, view=lambda a: a, **options):
    """Within rounding of NumPy, measured against the largest value, and with the input left as it was."""
    want = getattr(numpy.fft, name)(view(x), *args, **options)
    a = braze.asarray(x)
    assert_matches(getattr(braze.fft, name)(view(a), *args, **options), want, 16, numpy.abs(want).max(initial=0))
    assert_matches(a, x)


def test_every_name_is_there():
    assert sorted(braze.fft.__all__) == sorted(numpy.fft.__all__)
    assert pickle.loads(pickle.dumps(braze.fft.rfft2)) is braze.fft.rfft2


@pytest.mark.parametrize("name", ONE_AXIS)
def test_lengths_and_norms(name):
    for n, norm in itertools.product([None, 1, 2, 3, 7, 16, 33], [None, "ortho", "forward"]):
        check_transform(name, data_for(name, (3, 16)), n, norm=norm)
        check_transform(name, data_for(name, (600, 16)), n, norm=norm)


@pytest.mark.parametrize("name", ONE_AXIS)
def test_dtypes(name):
    for dtype in DTYPES[: -2 if name in ("rfft", "ihfft") else None]:
        check_transform(name, sample(16, dtype))


@pytest.mark.parametrize("shape", [(6, 5, 9), (22, 13, 15)], ids=["on the tape", "by a library"])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", MANY_AXES)
def test_any_axes_of_any_layout(name, layout, shape):
    x = data_for(name, shape, single=layout in ("dense", "shifted"))
    for axes in [(0,), (1,), (2,), (0, 1), (1, 2), (0, 2), (2, 1), (1, 0), (0, 1, 2), (2, 0, 1)]:
        check_transform(name, x, axes=axes, view=LAYOUTS[layout])


@pytest.mark.parametrize("name", MANY_AXES)
def test_odd_requests(name):
    x = data_for(name, (3, 4, 1, 5, 6))
    check_transform(name, x)
    check_transform(name, x, (2, 7, 4), (0, 3, 4), norm="ortho")
    check_transform(name, x, (-1, 1), (1, 4))
    check_transform(name, x, (3, 8, 5), (1, 3, 1))
    check_transform(name, x, axes=[3])
    check_transform(name[:-1] + "2", x, (4, 4))
    check_transform(name[:-1] + "2", x[:0])
    check_transform(name, x[:, :0], (3, 4), (1, 0))
    with pytest.warns(DeprecationWarning, match="axes"):
        check_transform(name, x, (4, 4))


@pytest.mark.parametrize("name", ["fft", "rfft", "irfft"])
def test_stacks_that_need_several_calls(name):
    for shape in [(3, 22, 10), (10, 22, 2), (4, 11, 3)]:
        check_transform(name, data_for(name, shape), axis=1)


def test_overlapping_and_repeated_rows():
    x = sample(100)
    frames = _core.strided_view(braze.asarray(x), (22, 16), (32, 8))
    want = numpy.fft.rfft(numpy.lib.stride_tricks.sliding_window_view(x, 16)[::4])
    assert_matches(braze.fft.rfft(frames), want, 16, 16)
    check(lambda xp, a: xp.fft.fft2(xp.broadcast_to(a, (4, 8))), sample(8, "complex64"), ulps=16, scale=32)


@pytest.mark.parametrize("n", [8192, 16384, 4099])
def test_irfft_ignores_the_imaginary_parts_of_the_end_bins(n):
    x = sample((2, n // 2 + 1), "complex64")
    x[:, [0, -1]] += 5000j
    check_transform("irfft", x, n)
    check_transform("irfft2", x, (2, n))


@pytest.mark.parametrize("shape", [(8,), (11,), (64, 4096)])
def test_the_angle_of_a_negative_mean_is_pi(shape):
    check(lambda xp, a: xp.angle(xp.fft.fft(a)[..., 0]), sample(shape) - 9, ulps=4)


def test_results_are_new_and_keep_the_memory_order():
    a = braze.asarray(sample((6, 1), "complex128"))
    braze.fft.fft(a)[:] = 0
    assert_matches(a, sample((6, 1), "complex128"))
    assert braze.fft.ifft2(braze.ones((6, 8)).T).strides == (16, 128)
    spaced = braze.ones((30, 7, 31, 6, 5), "complex128")[::2, :, ::2, :, ::2]
    assert braze.fft.fftn(spaced, axes=(1, 3)).flags.c_contiguous


def test_writes_after_a_transform_do_not_reach_it():
    def program(xp, a):
        a *= 2
        spectrum = xp.fft.ifft(a)
        a += 1
        return spectrum, a

    check(program, sample(32, "complex128"), ulps=16, scale=1)


def test_out():
    def program(xp, a):
        wide = xp.zeros((4, 16), complex)
        assert xp.fft.ifft(a, out=a) is a
        xp.fft.rfft(a.real, 14, out=wide[:, ::2])
        return a, wide, xp.fft.fftn(a, out=a.T.copy().T)

    check(program, sample((4, 8), "complex128"), ulps=16, scale=8)


@pytest.mark.parametrize(
    "program",
    [
        lambda xp, a: xp.fft.fft(a, 0),
        lambda xp, a: xp.fft.fft(a, 2.5),
        lambda xp, a: xp.fft.fft(a[:, :0]),
        lambda xp, a: xp.fft.fft(a, axis=2),
        lambda xp, a: xp.fft.fft(a[0, 0]),
        lambda xp, a: xp.fft.fft(a, norm="unit"),
        lambda xp, a: xp.fft.fft(a, out=a),
        lambda xp, a: xp.fft.rfft(a, out=a + 0j),
        lambda xp, a: xp.fft.rfft(a + 1j),
        lambda xp, a: xp.fft.irfft(a[:, :1]),
        lambda xp, a: xp.fft.fft2(a[0]),
        lambda xp, a: xp.fft.fftn(a, (2,), (0, 1)),
        lambda xp, a: xp.fft.fftfreq(2.0),
        lambda xp, a: xp.fft.fftshift(a, 2),
    ],
)
def test_bad_input(program):
    check_raises(program, sample((3, 4)))


@pytest.mark.parametrize("n", [1, 8, 9])
def test_frequencies_and_shifts(n):
    check(lambda xp: (xp.fft.fftfreq(n, 0.3), xp.fft.rfftfreq(n, 2)))
    for axes in [None, 1, (0,), [-1, 0]]:
        check(lambda xp, a, axes: (xp.fft.fftshift(a, axes), xp.fft.ifftshift(a, axes)), sample((n, 5)), axes)


def test_scaling_fuses_with_what_follows():
    a = braze.asarray(sample((64, 64), "complex64"))
    power = abs(braze.fft.ifft(a)) ** 2
    assert len(_core.pending_kernels(power)) == 1


@pytest.mark.emulated
@pytest.mark.usefixtures("each_mode")
def test_small_transforms_need_no_library():
    for name, shape in [("fft", (1024,)), ("ifft", (3, 210)), ("rfft", (1000,)), ("ihfft", (5, 9))]:
        check_transform(name, data_for(name, shape))
    check_transform("rfftn", sample((6, 5, 8), "float32"), view=LAYOUTS["fortran"], norm="ortho")
    check(lambda xp: (xp.fft.fft(xp.ones(64)), xp.fft.fft([1, 2, 3, 4])))


def check_infinite(name, x, bins=...):
    """Each part is NumPy's, unless that is NaN, which depends on how the sums are arranged."""
    with numpy.errstate(invalid="ignore"):
        got, want = (numpy.asarray(getattr(xp.fft, name)(x, norm="ortho"))[bins] for xp in (braze, numpy))
    assert numpy.isinf(want).any()
    for ours, theirs in (got.real, want.real), (got.imag, want.imag):
        numpy.testing.assert_allclose(ours[~numpy.isnan(theirs)], theirs[~numpy.isnan(theirs)], atol=1e-4)


@pytest.mark.emulated
@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "ihfft"])
def test_small_transforms_keep_infinities(device, name):
    for n, single in (2, False), (8, True), (15, False), (28, False):
        x = data_for(name, (n, n), single)
        numpy.fill_diagonal(x, numpy.inf)
        x[0, -1] = -numpy.inf
        check_infinite(name, x)
    if device != "cpu":  # SciPy arranges a long real row differently from NumPy
        x = data_for(name, 1024)
        x[24] = numpy.inf
        check_infinite(name, x)


@pytest.mark.emulated
def test_the_kernel_keeps_an_infinite_first_point_and_an_infinite_sum():
    for name, shape in ("ifft", (270, 1000)), ("ifft", (3, 100_000)):
        x = data_for(name, shape, single=True)
        x[0, 0], x[1, 777] = numpy.inf, complex(1, -numpy.inf)
        check_infinite(name, x, ([0] * 1000 + [1], [*range(1000), 0]))
    x = sample((1100, 480))
    x[[0, 1], [0, 77]] = numpy.inf
    check_infinite("rfft", x, (..., 0))


@pytest.mark.emulated
def test_a_loop_of_small_transforms_shares_a_launch():
    x = sample((20, 64))
    a = braze.asarray(x)
    braze.synchronize()
    before = _core.statistics()["launches"]
    powers = [abs(braze.fft.fft(row * a[0])) ** 2 for row in a]
    braze.synchronize()
    assert _core.statistics()["launches"] - before <= 1
    want = abs(numpy.fft.fft(x * x[0])) ** 2
    assert_matches(braze.stack(powers), want, 32, want.max())


@pytest.mark.emulated
def test_powers_of_two_need_no_library():
    check_transform("ifft", sample((3, 64, 1400), "complex64"), axis=1, view=LAYOUTS["reversed"])
    check_transform("rfft2", sample((512, 1024)), norm="ortho")
    check_transform("irfft", sample((70, 2049), "complex64"))
    check_transform("ifft", sample((2, 1 << 19), "float32"))


@pytest.mark.emulated
@pytest.mark.parametrize(
    ("name", "shape", "axis", "single"),
    [
        ("ifft", (270, 1000), 1, True),
        ("ifft", (1200, 3 * 7 * 11), 1, False),
        ("ifft", (13 * 17, 1300), 0, False),
        ("rfft", (1100, 480), 1, False),
        ("irfft", (140, 1081), 1, True),
        ("ifft", (3, 100_000), 1, True),
        ("ifft", (5000, 57), 0, False),
        ("fft", (100_000, 3), 0, True),
        ("ifft", (3, 4500, 21), 1, True),
    ],
)
def test_products_of_small_primes_need_no_library(name, shape, axis, single):
    check_transform(name, data_for(name, shape, single), axis=axis, norm="ortho")


@pytest.mark.emulated
@pytest.mark.parametrize(
    ("name", "shape", "dtypes"),
    [
        ("rfft", (2100, 256), ("float32", "float32")),
        ("irfft", (2100, 129), ("complex128", "complex128")),
        ("fft", (16, 1 << 14), ("float32", "complex64")),
    ],
)
def test_a_gpu_never_stores_a_product_that_it_transforms(device, name, shape, dtypes):
    x, weights = sample(shape, dtypes[0]), sample(shape[1], dtypes[1], 1)
    a, w = braze.asarray(x), braze.asarray(weights)
    braze.synchronize()
    before = _core.statistics()["kernels"]
    got, want = getattr(braze.fft, name)(a * w, norm="ortho"), getattr(numpy.fft, name)(x * weights, norm="ortho")
    assert_matches(got, want, 16, abs(want).max())
    assert device == "cpu" or _core.statistics()["kernels"] == before
    product = a * w
    a += 1
    assert_matches(getattr(braze.fft, name)(product, norm="ortho"), want, 16, abs(want).max())


@pytest.mark.gpu
@pytest.mark.parametrize("single", [True, False])
@pytest.mark.parametrize(
    ("name", "shape", "axis", "layout"),
    [
        ("fft", (20_001, 16), 1, "dense"),
        ("ifft", (67, 4096), 1, "reversed"),
        ("fft", (2048, 131), 0, "dense"),
        ("fft", (4096, 67), 0, "dense"),
        ("ifft", (3000, 91), 0, "reversed"),
        ("rfft", (8192, 67), 0, "dense"),
        ("irfft", (4097, 35), 0, "dense"),
        ("rfft", (2100, 257), 1, "shifted"),
        ("irfft", (33, 5000), 0, "dense"),
        ("hfft", (5000, 65), 1, "dense"),
        ("ifft", (9, 1 << 15), 1, "dense"),
        ("fft", (1 << 21,), 0, "dense"),
        ("ifft", (5_000_000,), 0, "dense"),
        ("ifft", (2000, 150), 0, "reversed"),
        ("rfft", (100, 6000), 1, "dense"),
        ("irfft", (19 * 9 + 1, 1000), 0, "dense"),
    ],
)
def test_lengths_with_a_kernel_of_their_own(name, shape, axis, layout, single):
    check_transform(name, data_for(name, shape, single), axis=axis, view=LAYOUTS[layout], norm="ortho")


@pytest.mark.emulated
@pytest.mark.parametrize(
    ("name", "shape", "axis", "single"),
    [
        ("ifft", (1009, 2081), 0, True),
        ("ifft", (16_300, 129), 1, False),  # its convolution is as short as can be
        ("fft", (2300, 115), 0, False),
        ("fft", (620, 425), 0, True),
        ("ifft", (3 * 499, 1401), 0, True),
        ("ifft", (23 * 29, 401), 0, True),
        ("rfft", (2 * 503, 4171), 0, True),
        ("irfft", (504, 4171), 0, False),
        ("rfft", (6833, 307), 1, False),
        ("rfft", (2600, 7 * 29), 1, False),
        ("ihfft", (1001, 527), 0, True),
        ("ifft", (170, 15 * 823), 1, True),
        ("fft", (3 * 1009, 693), 0, False),
        ("ifft", (53 * 59, 671), 0, True),
        ("rfft", (3, 10_000, 18), 1, False),
        ("rfft", (14, 3**7 * 19), 1, True),
        ("ifft", (90_000, 3), 0, True),
        ("ifft", (293, 300, 3), 1, True),
        ("ifft", (10_400, 101, 2), 1, True),
    ],
)
def test_awkward_lengths(name, shape, axis, single):
    check_transform(name, data_for(name, shape, single), axis=axis)


@pytest.mark.emulated
def test_bins_that_are_their_own_mirror_images_are_real():
    assert not braze.fft.rfft(sample((307, 6833)), axis=0)[0].imag.any()
    assert not braze.fft.rfft(sample((10 * 1009, 209)), axis=0)[[0, -1]].imag.any()


@pytest.mark.gpu
@pytest.mark.parametrize("single", [True, False])
@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft"])
@pytest.mark.parametrize("shape", [(10_000, 131), (4099, 300), (1001, 1100), (3, 5000, 90), (4_500_000, 2)])
def test_long_columns_keep_the_memory_order(name, shape, single):
    x = data_for(name, shape, single)
    check_transform(name, x, axis=-2)
    assert getattr(braze.fft, name)(x, axis=-2).flags.c_contiguous


@pytest.mark.gpu
@pytest.mark.parametrize("single", [True, False])
@pytest.mark.parametrize("name", ["fft2", "rfft2", "irfft2"])
@pytest.mark.parametrize("rows", [4096, 4099, 6000])
def test_long_columns_of_an_image(name, rows, single):
    check_transform(name, data_for(name, (rows, 257 if name == "irfft2" else 256), single))


@pytest.mark.parametrize("name", ["fft", "ifft"])
@pytest.mark.parametrize(
    ("shape", "axis"), [((530, 1009), 1), ((4 * 1009, 131), 0), ((524_309,), 0), ((2, 300_001), 0)]
)
def test_whole_spectra_of_long_real_data(name, shape, axis):
    for dtype in "float32", "float64":
        check_transform(name, sample(shape, dtype), axis=axis)


@pytest.mark.gpu
@pytest.mark.parametrize("shape", [(1080, 1921), (1009, 1200), (30, 100, 301)])
def test_large_real_arrays_of_awkward_lengths(shape):
    check_transform("rfftn", sample(shape))
    check_transform("rfftn", sample(shape, "float32"), view=LAYOUTS["reversed"])


@pytest.mark.gpu
def test_more_plans_than_the_cache_holds():
    for n in [*range(2, 72), 2]:
        check_transform("fft", sample((600, n), "complex64"))


@pytest.mark.gpu
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_no_axis_of_a_large_array_is_copied(axis):
    x = sample((6, 600, 500), "complex128")
    a = braze.asarray(x)
    braze.synchronize()
    before = _core.statistics()["kernels"]
    spectrum = braze.fft.fft(a, axis=axis)
    braze.synchronize()
    assert _core.statistics()["kernels"] == before
    assert_matches(spectrum, numpy.fft.fft(x, axis=axis), 16, 100)

"""braze.skcuda.fft against numpy.fft."""

import numpy
import pytest
from oracle import assert_matches, sample

import braze
from braze.skcuda import driver, fft, gpuarray


def assert_close(got, want):
    assert_matches(got, want, ulps=32, scale=abs(want).max())


@pytest.mark.parametrize(
    ("shape", "batch", "dtype"),
    [
        (8, 1, "float32"),
        ((9,), 3, "float64"),
        ((4, 6), 1, "float32"),
        (8, 2, "complex64"),
        ((3, 4, 5), 2, "complex128"),
    ],
    ids=str,
)
@pytest.mark.parametrize("scale", [False, True])
def test_there_and_back(shape, batch, dtype, scale):
    forward = fft.Plan(shape, dtype, numpy.promote_types(dtype, "complex64"), batch)
    backward = fft.Plan(shape, forward.out_dtype, dtype, batch, stream=driver.Stream())
    x, count = sample((batch, *forward.shape), dtype), int(numpy.prod(shape))
    transform = numpy.fft.fftn if x.dtype.kind == "c" else numpy.fft.rfftn
    want = transform(x, axes=range(1, x.ndim)).squeeze()
    x_gpu, y_gpu = gpuarray.to_gpu(x.squeeze()), gpuarray.empty(want.shape, want.dtype)
    assert fft.fft(x_gpu, y_gpu, forward, scale) is None
    assert_close(y_gpu, want / count if scale else want)
    x_gpu.fill(0)
    fft.ifft(y_gpu, x_gpu, backward, scale)
    assert_close(x_gpu, x.squeeze() / count if scale else x.squeeze() * count)


def test_in_place_and_in_f_order():
    x = numpy.asfortranarray(sample((2, 8), "complex64"))
    for order in "CF":
        x_gpu = gpuarray.to_gpu(x.copy(order))
        fft.fft(x_gpu, x_gpu, fft.Plan(8, x.dtype, x.dtype, batch=2))
        assert_close(x_gpu, numpy.fft.fft(x))


@pytest.mark.emulated
@pytest.mark.parametrize("sharer", ["view", "address", "pending reader"])
def test_what_shares_the_output_stays_right(sharer):
    x, y_gpu = sample(8, "complex64"), gpuarray.to_gpu(numpy.ones(8, "complex64"))
    held = y_gpu[:] if sharer == "view" else y_gpu.ptr if sharer == "address" else y_gpu * 2
    fft.fft(gpuarray.to_gpu(x), y_gpu, fft.Plan(8, x.dtype, x.dtype))
    assert_close(y_gpu, numpy.fft.fft(x))
    if sharer == "address":
        assert y_gpu.ptr == held
    else:
        assert_matches(held, y_gpu.get() if sharer == "view" else numpy.full(8, 2, "complex64"))


def column_plan(**options):
    """Transforms the first two columns of an (8, 3) matrix into rows that are 10 apart."""
    embed = numpy.array([8], "int32")
    layout = {"inembed": embed, "istride": 3, "idist": 1, "onembed": embed, "odist": 10}
    return fft.Plan(8, "complex64", "complex64", 2, **layout, **options)


def assert_transforms_columns(transform):
    x, want = sample((8, 3), "complex64"), numpy.zeros((2, 10), "complex64")
    y_gpu = gpuarray.to_gpu(want)
    transform(gpuarray.to_gpu(x), y_gpu)
    want[:, :8] = numpy.fft.fft(x.T[:2])
    assert_close(y_gpu, want)


def test_an_embedded_layout():
    assert_transforms_columns(lambda x, y: fft.fft(x, y, column_plan()))


def test_a_work_area_of_ones_own():
    plan = column_plan(auto_allocate=False)
    plan.set_work_area(gpuarray.empty(plan.worksize, "uint8"))
    assert_transforms_columns(lambda x, y: fft.fft(x, y, plan))
    assert plan.fft_type == 0x29


@pytest.mark.gpu
def test_cufft_runs_the_handle():
    plan = column_plan(stream=driver.Stream())
    assert_transforms_columns(
        lambda x, y: (plan.fft_func(plan.handle, x.gpudata, y.ptr, -1), plan._stream.synchronize())
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x, y: fft.Plan(8, "float32", "float32"), "no transform"),
        (lambda x, y: fft.Plan(8, "float32", "complex128"), "no transform"),
        (lambda x, y: fft.Plan(8, "float32", "complex64", batch=0), "positive batch"),
        (lambda x, y: fft.Plan((2, 2, 2, 2), "float32", "complex64"), "1 to 3"),
        (lambda x, y: fft.Plan((4, 4), "float32", "complex64", inembed=[4, 3]), "cannot hold"),
        (lambda x, y: fft.fft(y, x, fft.Plan(8, "complex64", "float32")), "other way"),
        (lambda x, y: fft.ifft(x, y, fft.Plan(8, "float32", "complex64")), "other way"),
        (lambda x, y: fft.fft(y.view("float32"), y, fft.Plan(8, "float32", "complex64")), "in place"),
        (lambda x, y: fft.fft(x, y[:4], fft.Plan(8, "float32", "complex64")), "needs 5 elements"),
        (lambda x, y: fft.fft(x, y, fft.Plan(8, "float64", "complex128")), "of float64"),
        (lambda x, y: fft.fft(y, y, column_plan()), "needs 23 elements"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call(braze.ones(8, "float32"), braze.ones(5, "complex64"))

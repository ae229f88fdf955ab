"""Every cuFFT routine, against NumPy."""

import gc
import weakref

import numpy
import pytest
from lowlevel import address, assert_close, assert_each_array_is_needed_whole
from oracle import sample

import braze
from braze import cufft

pytestmark = pytest.mark.gpu

TYPES = {"C2C": "FF", "R2C": "fF", "C2R": "Ff", "Z2Z": "DD", "D2Z": "dD", "Z2D": "Dd"}
# For each way to plan: the batch and a transform's shape, and the arguments before and after the type.
PLANS = {
    "1d": ((3, 10), (10,), (3,)),
    "2d": ((1, 4, 9), (4, 9), ()),
    "3d": ((1, 3, 4, 6), (3, 4, 6), ()),
    "Many": ((3, 4, 6), (2, (4, 6), None, 1, 0, None, 1, 0), (3,)),
}


def sides(kind, shape):
    """An input and its unnormalised transform."""
    source, target = TYPES[kind]
    axes = tuple(range(1, len(shape)))
    if target.islower():
        x = sample(shape, target)
        return numpy.fft.rfftn(x, axes=axes), x * x[0].size
    x = sample(shape, source)
    return x, (numpy.fft.rfftn if source.islower() else numpy.fft.fftn)(x, axes=axes)


def check_execution(plan, kind, shape):
    x, want = sides(kind, shape)
    arguments = {"plan": plan, "idata": braze.array(x, order="C"), "odata": braze.empty(want.shape, want.dtype)}
    arguments |= {"direction": cufft.CUFFT_FORWARD} if kind in ("C2C", "Z2Z") else {}
    execute = getattr(cufft, f"cufftExec{kind}")
    assert_each_array_is_needed_whole(execute, arguments)
    execute(**arguments)
    assert_close(arguments["odata"], want)


@pytest.mark.parametrize("way", PLANS)
@pytest.mark.parametrize("kind", TYPES)
def test_transforms(kind, way):
    shape, before, after = PLANS[way]
    with getattr(cufft, f"cufftPlan{way}")(*before, getattr(cufft, f"CUFFT_{kind}"), *after) as plan:
        check_execution(plan, kind, shape)


@pytest.mark.parametrize("way", PLANS)
def test_plans_made_in_steps(way):
    shape, before, after = PLANS[way]
    description = *before, cufft.CUFFT_Z2Z, *after
    plan = cufft.cufftCreate()
    cufft.cufftSetAutoAllocation(plan, False)
    assert getattr(cufft, f"cufftEstimate{way}")(*description) >= 0
    with cufft.Plan() as other:
        assert getattr(cufft, f"cufftGetSize{way}")(other, *description) >= 0
    size = getattr(cufft, f"cufftMakePlan{way}")(plan, *description)
    assert cufft.cufftGetSize(plan) == size
    cufft.cufftSetWorkArea(plan, braze.empty(size + 16, "uint8"))
    check_execution(plan, "Z2Z", shape)
    cufft.cufftDestroy(plan)
    assert plan.closed


def test_a_work_area_is_required_checked_and_kept():
    n = 100_003  # a large prime needs one
    plan, x = cufft.Plan(), braze.ones(n, "complex128")
    cufft.cufftSetAutoAllocation(plan, 0)
    size = cufft.cufftMakePlan1d(plan, n, "Z2Z", 1)
    assert min(size, cufft.cufftEstimate1d(n, "Z2Z")) >= x.nbytes
    with pytest.raises(ValueError, match=f"needs {size} bytes"):
        cufft.cufftExecZ2Z(plan, x, x, -1)
    with pytest.raises(ValueError, match="does not fit"):
        cufft.cufftSetWorkArea(plan, braze.empty(size - 1, "uint8"))
    area = braze.empty(size, "uint8")
    cufft.cufftSetWorkArea(plan, area)
    area = weakref.ref(area)
    gc.collect()
    assert area() is not None
    check_execution(plan, "Z2Z", (1, n))
    plan.close()
    assert area() is None


def test_strided_layouts_given_by_address():
    x, n = sample((6, 3), "complex64"), numpy.array([6], "int32")
    plan = cufft.cufftPlanMany(1, n.ctypes.data, n.ctypes.data, 3, 1, n.ctypes.data, 1, 8, cufft.CUFFT_C2C, 3)
    arguments = {"plan": plan, "idata": braze.asarray(x), "odata": braze.zeros(22, "complex64"), "direction": 1}
    assert_each_array_is_needed_whole(cufft.cufftExecC2C, arguments)
    cufft.cufftExecC2C(int(plan), address(arguments["idata"]), address(arguments["odata"]), cufft.CUFFT_INVERSE)
    assert_close(numpy.resize(arguments["odata"].get(), (3, 8))[:, :6], 6 * numpy.fft.ifft(x.T))


def test_a_real_transform_in_place():
    x = sample((3, 10), "float64")
    padded = braze.asarray(x)
    cufft.cufftExecD2Z(cufft.cufftPlan2d(3, 8, "D2Z"), padded, padded.view("complex128"))
    assert_close(padded.view("complex128"), numpy.fft.rfft2(x[:, :8]))


def test_a_plan_takes_a_stream_before_or_after_it_is_made():
    stream = braze.Stream()
    early, late = cufft.Plan(stream), cufft.cufftPlan1d(10, "C2C", 3)
    cufft.cufftMakePlan1d(early, 10, "C2C", 3)
    cufft.cufftSetStream(late, stream.handle)
    for plan in early, late:
        check_execution(plan, "C2C", (3, 10))


def test_refusals():
    x = braze.ones(8, "complex128")
    with pytest.raises(ValueError, match="another type"):
        cufft.cufftExecZ2Z(cufft.cufftPlan1d(8, "C2C", 1), x, x, -1)
    with pytest.raises(ValueError, match="cufftMakePlan"):
        cufft.cufftExecZ2Z(cufft.Plan(), x, x, -1)
    with pytest.raises(KeyError, match="fft_type"):
        cufft.cufftPlan1d(8, 0x2B, 1)
    with pytest.raises(cufft.cufftInvalidSize, match="cufftPlan1d"):
        cufft.cufftPlan1d(0, "C2C", 1)


def test_version_and_compatibility_mode():
    assert cufft.cufftGetVersion() >= 11000
    plan = cufft.cufftPlan1d(10, "R2C", 3)
    cufft.cufftSetCompatibilityMode(plan, cufft.CUFFT_COMPATIBILITY_FFTW_PADDING)
    check_execution(plan, "R2C", (3, 10))
    with pytest.raises(NotImplementedError):
        cufft.cufftSetCompatibilityMode(plan, cufft.CUFFT_COMPATIBILITY_NATIVE)

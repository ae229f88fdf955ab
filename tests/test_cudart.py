"""Every routine of braze.cudart."""

import ctypes

import numpy
import pytest
from lowlevel import address

import braze
from braze import _core, cudart

pytestmark = pytest.mark.gpu


def test_memory_makes_a_round_trip():
    sent, received = numpy.arange(12.0), numpy.zeros(12)
    memory = cudart.cudaMalloc(96)
    cudart.cudaMemcpy_htod(memory, sent.ctypes.data_as(ctypes.POINTER(ctypes.c_double)), 96)
    cudart.cudaMemcpy_dtoh(received, ctypes.c_void_p(memory), 96)
    assert received.tolist() == sent.tolist()
    assert cudart.cudaPointerGetAttributes(memory) == (cudart.cudaMemoryTypeDevice, 0)
    assert cudart.cudaPointerGetAttributes(sent)[0] == cudart.cudaMemoryTypeUnregistered
    cudart.cudaFree(memory)


def test_pitched_rows_are_wide_enough():
    memory, pitch = cudart.cudaMallocPitch(100, 3)
    assert pitch >= 100
    got = numpy.zeros(100, "uint8")
    cudart.cudaMemcpy(memory + 2 * pitch, braze.full(100, 7, "uint8"), 100, cudart.cudaMemcpyDeviceToDevice)
    cudart.cudaMemcpy(got, memory + 2 * pitch, 100, cudart.cudaMemcpyDefault)
    assert (got == 7).all()
    cudart.cudaFree(memory)


def test_copies_are_counted_in_bytes():
    host, x = numpy.zeros(4, "int16"), braze.ones(3)
    with pytest.raises(ValueError, match=r"'dst'.*9 bytes"):
        cudart.cudaMemcpy_dtoh(host, x, 9)
    with pytest.raises(TypeError, match="plain data"):
        cudart.cudaMemcpy_dtoh(numpy.array([None]), x, 8)
    with pytest.raises(TypeError, match="an address"):
        cudart.cudaFree(x)
    cudart.cudaMemcpy_dtoh(host, address(x), 8)
    assert host.view("float64") == 1


def test_too_much_memory_is_a_memory_error():
    free, total = cudart.cudaMemGetInfo()
    assert 0 < free <= total == _core.gpus()[0]["bytes"]
    with pytest.raises(cudart.cudaErrorMemoryAllocation) as caught:
        cudart.cudaMalloc(2 * total)
    assert isinstance(caught.value, MemoryError)
    assert cudart.cudaGetErrorString(2) == b"out of memory"


def test_devices_and_versions():
    count = cudart.cudaGetDeviceCount()
    assert count == len(_core.gpus())
    with braze.Device("cpu"):
        cudart.cudaSetDevice(count - 1)
        assert cudart.cudaGetDevice() == count - 1
        assert braze.ones(1).device == f"cuda:{count - 1}"
    with pytest.raises(cudart.cudaErrorInvalidDevice):
        cudart.cudaSetDevice(count)
    assert cudart.cudaDriverGetVersion() == _core.gpus()[0]["driver"]
    assert cudart.cudaRuntimeGetVersion() >= 12000

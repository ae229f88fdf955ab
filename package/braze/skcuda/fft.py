"""skcuda.fft. The transforms are braze.fft's; a cuFFT plan is made only for a script that asks for its handle."""

import contextlib
import functools
import importlib
import math
import operator
from typing import Any

import numpy

from braze import _core
from braze._core import ndarray
from braze.skcuda._arguments import on_device, on_stream

__all__ = ["Plan", "fft", "ifft"]

CUFFT_COMPATIBILITY_NATIVE, CUFFT_COMPATIBILITY_FFTW_PADDING = 0, 1
CUFFT_COMPATIBILITY_FFTW_ASYMMETRIC, CUFFT_COMPATIBILITY_FFTW_ALL = 2, 3

_KINDS = {"fF": "R2C", "Ff": "C2R", "FF": "C2C", "dD": "D2Z", "Dd": "Z2D", "DD": "Z2Z"}


def _cufft(name: str) -> Any:
    return getattr(importlib.import_module("braze.cufft"), name)


class _Layout:
    """Where one side of a batch of transforms lies in a buffer."""

    def __init__(self, shape: tuple[int, ...], dtype: numpy.dtype, embed: Any, stride: int, distance: int) -> None:
        self.shape, self.dtype, self.size = shape, dtype, math.prod(shape)
        self.embed = None if embed is None else [int(length) for length in embed]
        self.stride, self.distance = (1, math.prod(shape[1:])) if embed is None else (int(stride), int(distance))
        self.extent = self.size
        if self.embed is None:
            return
        fits = len(self.embed) == len(shape) - 1 and all(map(operator.ge, self.embed[1:], shape[2:]))
        if not fits or self.stride < 1 or self.distance < (shape[0] > 1):
            raise ValueError(f"Plan: embed {self.embed}, stride {stride} and dist {distance} cannot hold {shape}")
        steps = [self.distance, *(self.stride * math.prod(self.embed[d:]) for d in range(1, len(shape)))]
        self.extent = 1 + sum(step * (length - 1) for step, length in zip(steps, shape, strict=True))
        self.strides = [step * dtype.itemsize for step in steps]

    def check(self, name: str, a: ndarray) -> None:
        """`a` must have the dtype, and room for the layout."""
        if a.dtype != self.dtype or a.size < self.extent:
            raise ValueError(
                f"{name}: the plan needs {self.extent} elements of {self.dtype}, not {a.size} of {a.dtype}"
            )

    def view(self, a: ndarray) -> ndarray:
        """The transforms' elements, with the batch as the first axis. It is a view if `a` is in C order."""
        if self.embed is not None:
            return _core.strided_view(a.ravel(), self.shape, self.strides)
        return (a if a.size == self.size else a.ravel()[: self.size]).reshape(self.shape)


class Plan:
    """`batch` transforms of `shape`, which is that of the real side if there is one. `mode` is ignored.

    With `inembed`, element ``j`` of vector ``b`` is at ``b * idist + j * istride``; likewise for the output.
    """

    def __init__(
        self,
        shape: Any,
        in_dtype: Any,
        out_dtype: Any,
        batch: int = 1,
        stream: Any = None,
        mode: int = 1,
        inembed: Any = None,
        istride: int = 1,
        idist: int = 0,
        onembed: Any = None,
        ostride: int = 1,
        odist: int = 0,
        auto_allocate: bool = True,
    ) -> None:
        self.shape = tuple(map(operator.index, shape if numpy.iterable(shape) else [shape]))
        self.in_dtype, self.out_dtype, self.batch = in_dtype, out_dtype, operator.index(batch)
        source, target = numpy.dtype(in_dtype), numpy.dtype(out_dtype)
        if source.char + target.char not in _KINDS:
            raise ValueError(f"Plan: there is no transform from {source} to {target}")
        if batch <= 0 or not 1 <= len(self.shape) <= 3 or min(self.shape) <= 0:
            raise ValueError(f"Plan: needs 1 to 3 positive lengths and a positive batch, not {shape} and {batch}")
        self._kind = _KINDS[source.char + target.char]
        whole = self.batch, *self.shape
        half = *whole[:-1], whole[-1] // 2 + 1
        self._input = _Layout(half if target.kind == "f" else whole, source, inembed, istride, idist)
        self._output = _Layout(half if source.kind == "f" else whole, target, onembed, ostride, odist)
        self._axes = tuple(range(1, len(whole)))
        self._stream, self._auto_allocate = stream, auto_allocate
        self._device = _core.Device()

    @property
    def fft_type(self) -> int:
        """cuFFT's constant for the pair of dtypes."""
        return _cufft(f"CUFFT_{self._kind}")

    @property
    def fft_func(self) -> Any:
        """The cuFFT routine that executes `handle`."""
        return _cufft(f"cufftExec{self._kind}")

    @functools.cached_property
    def handle(self) -> Any:
        """A cuFFT plan of the same transforms, freed with this object."""
        plan, layouts = _cufft("cufftCreate")(), []
        packed = self._input.embed is None and self._output.embed is None
        for side in self._input, self._output:
            layouts += [None if packed else side.embed or side.shape[1:], side.stride, max(side.distance, 1)]
        _cufft("cufftSetAutoAllocation")(plan, self._auto_allocate)
        _cufft("cufftMakePlanMany")(plan, len(self.shape), self.shape, *layouts, self.fft_type, self.batch)
        if self._stream is not None:
            _cufft("cufftSetStream")(plan, self._stream.handle)
        return plan

    @property
    def worksize(self) -> int:
        """The bytes of scratch memory that `handle` needs; 0 on the cpu device."""
        return 0 if self._device == "cpu" else _cufft("cufftGetSize")(self.handle)

    def set_work_area(self, work_area: Any) -> None:
        """Give `handle` its scratch memory. `fft` and `ifft` need none."""
        area = on_device(work_area)
        if area.nbytes < self.worksize:
            raise ValueError(f"set_work_area: the plan needs {self.worksize} bytes, not {area.nbytes}")
        if self.worksize > 0:
            _cufft("cufftSetWorkArea")(self.handle, area)
        self._work_area = area  # outlives the caller's reference


def _store(result: ndarray, y: ndarray, layout: _Layout) -> None:
    if layout.embed is None and y.size == layout.size:
        result = result.reshape(y.shape)
        if result.strides == y.strides and result.device == y.device and y._writeable:
            # Unless a view or an address shares the memory of `y`, it can take that of the result, and save a copy.
            with contextlib.suppress(ValueError):
                return _core.take_over(y, result, True)
        y[...] = result
        return
    packed = y if y._c_contiguous else y.copy()
    layout.view(packed)[...] = result
    if packed is not y:
        y[...] = packed


def _run(name: str, transform: Any, x_gpu: Any, y_gpu: Any, plan: Plan, scale: bool) -> None:
    x, y, forward = on_device(x_gpu), on_device(y_gpu), name == "fft"
    if (plan._output if forward else plan._input).dtype.kind == "f":
        raise ValueError(f"{name}: a plan from {plan._input.dtype} to {plan._output.dtype} goes the other way")
    if x.dtype != y.dtype and _core.memory_of(x) == _core.memory_of(y):
        raise ValueError(f"{name}: only a complex-to-complex transform can be done in place")
    count = (x if forward else y).size / plan.batch
    scales_itself = scale and count == math.prod(plan.shape)
    norm = "forward" if scales_itself == forward else "backward"
    plan._input.check(name, x)
    plan._output.check(name, y)
    with on_stream(plan._stream):
        result = transform(plan._input.view(x), plan.shape, plan._axes, norm)
        _store(result / count if scale and not scales_itself else result, y, plan._output)


def fft(x_gpu: Any, y_gpu: Any, plan: Plan, scale: bool = False) -> None:
    """Writes the transform of `x` into `y`; with `scale`, divided by ``x.size / batch``."""
    _run("fft", _core.fft_rfftn if plan._input.dtype.kind == "f" else _core.fft_fftn, x_gpu, y_gpu, plan, scale)


def ifft(x_gpu: Any, y_gpu: Any, plan: Plan, scale: bool = False) -> None:
    """Writes the unnormalised inverse transform of `x` into `y`; with `scale`, divided by ``y.size / batch``."""
    _run("ifft", _core.fft_irfftn if plan._output.dtype.kind == "f" else _core.fft_ifftn, x_gpu, y_gpu, plan, scale)

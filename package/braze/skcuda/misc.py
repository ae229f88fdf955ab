"""skcuda.misc: set-up, creation, indexing, arithmetic and reductions."""

import builtins
import math
from typing import Any

import numpy

from braze import _core
from braze._core import ndarray
from braze._core import ones_like as ones_like
from braze._core import zeros_like as zeros_like
from braze.skcuda import _session, driver
from braze.skcuda._arguments import on_device, one_of
from braze.skcuda._arithmetic import *
from braze.skcuda._reductions import *
from braze.skcuda._session import init as init
from braze.skcuda._session import shutdown as shutdown

_global_cublas_allocator = driver.mem_alloc


def __getattr__(name: str) -> int | None:
    if name not in ("_global_cublas_handle", "_global_cusolver_handle"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _session.handle(name.split("_")[2])


def init_device(n: int = 0) -> driver.Device:
    """The device with that number."""
    return driver.Device(n)


def get_current_device() -> driver.Device:
    """braze's default device."""
    return driver.current_device()


def init_context(dev: driver.Device) -> driver.Context:
    """A context that makes `dev` the default device."""
    return dev.make_context()


def done_context(ctx: driver.Context) -> None:
    """End a context from `init_context`."""
    ctx.detach()


def get_compute_capability(dev: Any) -> float:
    """The compute capability as ``major.minor``."""
    return float("{}.{}".format(*dev.compute_capability()))


def get_dev_attrs(dev: Any) -> list[Any]:
    """The most threads in a block, the largest block and the largest grid. They are the same on every GPU."""
    return [1024, (1024, 1024, 64), (2**31 - 1, 65535, 65535)]


def select_block_grid_sizes(dev: Any, data_shape: Any, threads_per_block: int | None = None) -> tuple[Any, Any]:
    """A block and a grid with at least one thread for each element."""
    most_threads, _, largest_grid = get_dev_attrs(dev)
    threads = most_threads if threads_per_block is None else threads_per_block
    if not 1 <= threads <= most_threads:
        raise ValueError(f"threads_per_block must lie between 1 and {most_threads}, not {threads}")
    blocks = builtins.max(-(-math.prod(map(int, numpy.atleast_1d(data_shape))) // threads), 1)
    grid = []
    for limit in largest_grid:
        grid.append(builtins.min(blocks, limit))
        blocks = -(-blocks // limit)
    if blocks > 1:
        raise ValueError(f"no grid is large enough for shape {data_shape}")
    return (threads, 1, 1), tuple(grid)


def isdoubletype(x: Any) -> bool:
    """True for float64 and complex128."""
    return numpy.dtype(x).char in "dD"


def iscomplextype(x: Any) -> bool:
    """True for complex64 and complex128."""
    return numpy.dtype(x).char in "FD"


def iceil(n: Any) -> int:
    """The ceiling, as an int."""
    return math.ceil(n)


def zeros(shape: Any, dtype: Any, order: str = "C", allocator: Any = None) -> ndarray:
    """An array of zeros."""
    return _core.zeros(shape, dtype, order)


def ones(shape: Any, dtype: Any, order: str = "C", allocator: Any = None) -> ndarray:
    """An array of ones."""
    return _core.ones(shape, dtype, order)


def inf(shape: Any, dtype: Any, order: str = "C", allocator: Any = None) -> ndarray:
    """An array of infinities."""
    if numpy.dtype(dtype).kind not in "fc":
        raise ValueError(f"inf: {numpy.dtype(dtype)} has no infinity")
    return _core.full(shape, math.inf, dtype, order)


def set_realloc(x_gpu: ndarray, data: numpy.ndarray) -> None:
    """Upload `data` into `x`, which takes on its shape, dtype and order. If they differ, its old address is void."""
    fresh = _core.array(data, device=x_gpu.device)
    if (x_gpu.shape, x_gpu.dtype, x_gpu.strides) == (fresh.shape, fresh.dtype, fresh.strides):
        x_gpu[...] = fresh
    else:
        _core.take_over(x_gpu, fresh, checks_views=False, checks_exports=False)


def _positions(ind: Any, array: ndarray) -> ndarray:
    positions = _core.as_array(ind, None, array.device)
    if positions.ndim != 1 or (positions.dtype.kind not in "iu" and positions.size > 0):
        raise AssertionError(f"ind must be a vector of integers, not {positions.dtype}{positions.shape}")
    return positions.astype(numpy.int64, copy=False)


def get_by_index(src_gpu: Any, ind: Any) -> ndarray:
    """The elements at the flat positions `ind`, which are checked."""
    source = on_device(src_gpu)
    return source.ravel()[_positions(ind, source)]


def set_by_index(dest_gpu: Any, ind: Any, src_gpu: Any, ind_which: str = "dest") -> None:
    """``dest[ind] = src``, or with ``ind_which='src'``, ``dest[:] = src[ind]``."""
    one_of("ind_which", ind_which, "dest", "src")
    target, source = on_device(dest_gpu), on_device(src_gpu)
    positions = _positions(ind, target)
    if positions.size == 0:
        return
    whole = source if ind_which == "dest" else target
    if target.dtype != source.dtype or positions.size != whole.size:
        raise AssertionError(
            f"set_by_index: {positions.size} positions in {ind_which} do not match "
            f"dest {target.dtype}{target.shape} and src {source.dtype}{source.shape}"
        )
    if ind_which == "src":
        target[...] = source.ravel()[positions].reshape(target.shape)
    elif target.ndim == 1:
        # Any one of several writes to a place may win, but the parts of a complex number must stay together.
        _core.scatter(target, positions, source.ravel(), distinct=target.dtype.kind != "c")
    else:
        target.put(positions, source)

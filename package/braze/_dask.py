"""braze's arrays as the chunks of dask.array. Importing this module registers them.

Dask imports it through the entry points in pyproject.toml. Chunks cross between workers as pickles, whose
elements travel out of band.
"""

from typing import Any

import dask.array
import numpy
from dask.array import backends, dispatch
from dask.array.chunk_types import register_chunk_type
from dask.sizeof import sizeof
from dask.utils import Dispatch

import braze
from braze import _core
from braze.random import _generators

_ARRAYS = (_core.ndarray, _core.scalar)


@sizeof.register(_ARRAYS)
def _size(a: Any) -> int:
    """What it takes to move or spill. A worker holds the sum of these to its memory limit."""
    return a.nbytes


@dispatch.numel_lookup.register(_ARRAYS)
def _element_count(a: Any, axis: Any = None, keepdims: bool = False, dtype: Any = float, **options: Any) -> Any:
    """Dask's own count is a NumPy array, which each later step of a mean would have to upload."""
    counts = backends._numel(a, coerce_np_ndarray=True, axis=axis, keepdims=keepdims, dtype=dtype)
    count = counts.flat[0] if counts.size else 0
    return braze.full(counts.shape, count, counts.dtype, device=a.device)


def _to_device(chunk: Any) -> _core.ndarray:
    return braze.asarray(chunk)


def _to_host(chunk: Any) -> numpy.ndarray:
    return braze.asnumpy(chunk)


_to_braze = Dispatch("to_braze")
_to_braze.register(object, _to_device)
dispatch.to_numpy_dispatch.register(_ARRAYS, _to_host)
dispatch.percentile_lookup.register(_ARRAYS, backends.percentile)
dispatch.empty_lookup.register(_ARRAYS, braze.empty)
dispatch.concatenate_lookup.register(_ARRAYS, braze.concatenate)
dispatch.take_lookup.register(_ARRAYS, braze.take)
dispatch.tensordot_lookup.register(_ARRAYS, braze.tensordot)
dispatch.einsum_lookup.register(_ARRAYS, braze.einsum)
for _kind in _ARRAYS:
    register_chunk_type(_kind)


class RandomState(_generators.RandomState):
    """Draws on the device even when seeded, as Dask seeds every chunk's."""

    def __init__(self, seed: Any = None) -> None:
        super().__init__(seed)
        self._counted = True


def _creator(name: str, model: str = "meta") -> Any:
    """Dask's own function, told through the keyword `model` to make chunks like ours."""

    def create(*args: Any, **kwargs: Any) -> dask.array.Array:
        if kwargs.get(model) is None:
            kwargs[model] = braze.empty(0)
        return getattr(backends.array_creation_dispatch.dispatch("numpy"), name)(*args, **kwargs)

    create.__name__ = name
    return staticmethod(create)


class Backend(backends.ArrayBackendEntrypoint):
    """What ``dask.config.set({"array.backend": "braze"})`` selects."""

    RandomState = RandomState
    default_bit_generator = _generators.DeviceSeed
    empty, full, ones, zeros = map(_creator, ["empty", "full", "ones", "zeros"])
    arange = _creator("arange", "like")

    @classmethod
    def to_backend_dispatch(cls) -> Dispatch:
        return _to_braze

    @staticmethod
    def to_backend(data: dask.array.Array, **options: Any) -> dask.array.Array:
        if isinstance(data._meta, _ARRAYS):
            return data
        return data.map_blocks(_to_device, meta=braze.empty((0,) * data.ndim, data.dtype), **options)


backends.array_creation_dispatch.register_backend("braze", Backend())

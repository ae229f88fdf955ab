"""NumPy's own uniform numbers from PCG64, made on the device by jumping ahead."""

import math
from typing import Any

import numpy

from braze import _core
from braze.random._counter import Array, Host, element_count, precision, to_unit

_LEAST_COUNT = 1 << 14  # fewer are quicker to draw on the host and upload
_ROW = 1 << 12


def _wide(number: int) -> Any:
    return numpy.frombuffer(number.to_bytes(16, "little"), numpy.complex128)[0]


def _outputs(state: dict[str, int], count: int) -> Array:
    """Whole rows of the next outputs: each row's first state, taken through the jump for each column."""
    increment, steps = _wide(state["inc"]), _core.counting(_ROW, 1, 1)
    starts = _core.pcg_advance(_core.counting((-(-count // _ROW), 1), (_ROW, 0)), _wide(state["state"]), increment)
    return _core.pcg_output(starts, _core.pcg_advance(steps, _wide(1), 0), _core.pcg_advance(steps, 0, increment))


def _high_half_of_output(state: int) -> int:
    folded = (state >> 64 ^ state) % 2**64
    return ((folded << 64 | folded) >> (state >> 122) >> 32) % 2**32


def _take(host: Any, size: Any, single: bool) -> Array | None:
    count, source = element_count(size), host.bit_generator
    if count < _LEAST_COUNT or type(host.bit_generator) is not numpy.random.PCG64:
        return None
    # A float32 takes half an output, and the other half waits in the generator.
    words = (count + 1) // 2 if single else count
    with source.lock:
        before = source.state
        if single and before["has_uint32"]:
            return None
        bits = _outputs(before["state"], words)
        after = {**before, "state": source.advance(words).state["state"]}
        if single:
            after.update(has_uint32=count % 2, uinteger=_high_half_of_output(after["state"]["state"]))
        source.state = after
    return to_unit((bits.view(numpy.uint32) if single else bits).reshape(-1)[:count].reshape(size), single)


def random(host: Host, size: Any = None, dtype: Any = numpy.float64, out: Any = None) -> Array | None:
    """Generator.random, or None to leave it to NumPy."""
    if size is None or out is not None or not precision(dtype):
        return None
    return _take(host, size, precision(dtype) == 32)


def uniform(host: Host, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Array | None:
    """Generator.uniform, or None to leave it to NumPy."""
    if size is None or not (isinstance(low, int | float) and isinstance(high, int | float)):
        return None
    span = float(high) - float(low)
    unit = _take(host, size, False) if 0 < span < math.inf else None
    return None if unit is None else unit * span + float(low)

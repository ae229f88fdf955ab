"""Reads the operands of a product."""

from typing import Any

from braze._core import array_base, as_array, ndarray


def on_one_device(*operands: Any) -> list[ndarray]:
    """The operands as arrays. Those on the host go where the first device array is."""
    if all(type(x) is ndarray for x in operands):
        return list(operands)
    device = next((x.device for x in operands if isinstance(x, array_base)), None)
    return [as_array(x, None, None if isinstance(x, array_base) else device) for x in operands]

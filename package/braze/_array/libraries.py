"""Allowances for libraries that were written for NumPy's arrays alone, and would otherwise go wrong silently."""

import sys
from types import FrameType
from typing import Any

from braze import _core
from braze._array.extend import extends

_NEED_NUMPYS_RESULTS = {"matplotlib", "pandas", "scipy", "skimage", "sklearn", "statsmodels"}


def _caller(depth: int = 1) -> tuple[str, str]:
    """The module and the function `depth` calls above the array's method that asks a question here."""
    try:
        frame = sys._getframe(depth + 2)
    except ValueError:
        return "", ""
    return str(frame.f_globals.get("__name__")), frame.f_code.co_name


def caller_needs_numpys_result() -> bool:
    """Whether it strides over what a NumPy function gives it, or passes that to compiled code."""
    return _caller()[0].partition(".")[0] in _NEED_NUMPYS_RESULTS


def caller_writes_to_conversion() -> bool:
    """Whether it fills its `output` argument through `numpy.asarray`, where a copy would lose the result."""
    return _caller()[0].startswith("scipy.ndimage.")


def _caller_looks_for_mask() -> bool:
    return _caller(3)[1].startswith(("is_bool_indexer", "is_array_like"))


def _labels_searched(frame: FrameType | None, key: Any) -> Any:
    """The index, if pandas is about to answer that `key` is not in it, or to add a row for `key` to it."""
    while frame is not None and str(frame.f_globals.get("__name__")).startswith("pandas.core."):
        if frame.f_code.co_name == "__contains__" and frame.f_locals.get("key") is key:
            return frame.f_locals["self"]
        if frame.f_code.co_name == "_setitem_with_indexer_missing" and frame.f_locals.get("indexer") is key:
            return frame.f_locals["self"].obj.index
        frame = frame.f_back
    return None


@extends(_core.scalar)
class _Scalar:
    def __hash__(self: Any) -> int:
        # Among numeric labels, pandas finds only Python's and NumPy's own numbers.
        value, labels = _core.host_scalar(self), _labels_searched(sys._getframe().f_back, self)
        if getattr(labels, "inferred_type", None) in ("integer", "floating") and value in labels:
            raise NotImplementedError(f"pandas would miss its label {value}, given as a device scalar: pass x.item()")
        return hash(value)


@extends(_core.ndarray)
class _Array:
    @property
    def _typ(self: Any) -> str:
        # pandas tells its own arrays by this attribute. It takes any other mask for the positions 0 and 1.
        if self.dtype.kind == "b" and _caller_looks_for_mask():
            return "extension"
        raise AttributeError("_typ")

"""Calls with an instance of a subclass of `ndarray`: they run on plain views, and their results are wrapped."""

from collections.abc import Callable, Iterator
from typing import Any

from braze import _core
from braze._core import array_base, ndarray
from braze._round_trip import map_leaves

# NumPy's functions whose results keep a subclass, as those of ufuncs and methods do.
_KEEPERS = frozenset(
    """
    all angle any apply_over_axes argpartition argsort array_split asanyarray astype atleast_1d atleast_2d atleast_3d
    average choose clip compress cumprod cumsum cumulative_prod cumulative_sum delete diagflat diagonal diff dot
    dsplit ediff1d empty_like expand_dims extract fix flip fliplr flipud full_like gradient hsplit imag inner insert
    isclose iscomplex isneginf isposinf isreal kron linalg.cholesky linalg.inv linalg.matmul linalg.matrix_power
    linalg.multi_dot linalg.pinv linalg.solve linspace logspace matmul matrix_transpose matvec max mean median
    meshgrid min minmax moveaxis nan_to_num nancumprod nancumsum nanmax nanmean nanmedian nanmin nanprod nanstd nansum
    nanvar ones_like partition piecewise prod ptp ravel real real_if_close repeat require reshape roll rollaxis
    rot90 round sort split squeeze std sum swapaxes take take_along_axis tile trace transpose trapezoid trim_zeros
    unique unstack unwrap var vecdot vecmat vsplit zeros_like
    """.split()
)


def _is_instance(value: Any) -> bool:
    return isinstance(value, ndarray) and type(value) is not ndarray


def _overriders(operands: tuple[Any, ...]) -> Iterator[Any]:
    """One operand of each class that has its own `__array_ufunc__`; subclasses come before their parents."""
    own = {type(a): a for a in operands if _is_instance(a) and type(a).__array_ufunc__ is not ndarray.__array_ufunc__}
    for kind in sorted(own, key=lambda kind: -sum(issubclass(kind, other) for other in own)):
        yield own[kind]


def _wrapping(function: Callable[..., Any], ufunc: Any = None, scalars: bool = True) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        originals: dict[int, Any] = {}

        def plain(value: Any) -> Any:
            view = _core.as_array(value) if _is_instance(value) else value
            if isinstance(view, ndarray):
                originals[id(view)] = value
            return view

        plain_args, plain_kwargs = map_leaves(plain, (args, kwargs))
        result = function(*plain_args, **plain_kwargs)
        model = max(filter(_is_instance, originals.values()), key=lambda a: a.__array_priority__)

        def wrapped(value: Any, position: int = 0) -> Any:
            if not kwargs.get("subok", True):
                return value if ufunc is None else originals.get(id(value), value)
            if id(value) in originals or not isinstance(value, array_base if scalars else ndarray):
                return originals.get(id(value), value)
            context = None if ufunc is None else (ufunc, args, position)
            return model.__array_wrap__(_core.as_array(value), context, isinstance(value, _core.scalar))

        if type(result) in (tuple, list):
            return type(result)(map(wrapped, result, range(len(result))))
        return wrapped(result)

    return call


def _as_ufunc(ufunc: Any, method: str) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        if method == "__call__" and len(args) > ufunc.nin and "out" not in kwargs:
            args, kwargs["out"] = args[: ufunc.nin], args[ufunc.nin :] + (None,) * (ufunc.nargs - len(args))
        if method in ("reduce", "accumulate"):  # overrides get the options by name
            names = "axis", "dtype", "out", "keepdims", "initial", "where"
            args, kwargs = args[:1], kwargs | dict(zip(names, args[1:], strict=False))
        outs = kwargs.get("out", ())
        outs = outs if isinstance(outs, tuple) else (outs,)
        overriders = list(_overriders((*args, *outs, kwargs.get("where"))))
        if not overriders:
            return _wrapping(getattr(ufunc, method), ufunc if method == "__call__" else None)(*args, **kwargs)
        kwargs.pop("out", None)
        kwargs |= {"out": outs} if any(out is not None for out in outs) else {}
        for operand in overriders:
            if type(operand).__array_ufunc__ is None:
                raise TypeError(f"{ufunc.__name__}: a {type(operand).__name__} does not support ufuncs")
            if (result := type(operand).__array_ufunc__(operand, ufunc, method, *args, **kwargs)) is not NotImplemented:
                return result
        raise TypeError(f"{ufunc.__name__}: every operand returned NotImplemented from __array_ufunc__")

    return call


def for_ufunc(ufunc: Any) -> Callable[..., Any]:
    """What takes over a call of `ufunc`."""
    return _as_ufunc(ufunc, "__call__")


def for_function(function: Any, name: str) -> Callable[..., Any] | None:
    """What takes over a call of the function with the dotted `name`; None if it takes no notice of subclasses."""
    if name.startswith("ufunc."):
        return lambda ufunc, /, *args, **kwargs: _as_ufunc(ufunc, name.removeprefix("ufunc."))(*args, **kwargs)
    if name in ("argmax", "argmin", "nanargmax", "nanargmin"):  # a single position is a plain number
        return _wrapping(function, scalars=False)
    if name in _KEEPERS or (name.startswith("ndarray.") and name not in ("ndarray.view", "ndarray.get")):
        return _wrapping(function)
    if name in ("array", "copy", "broadcast_to", "broadcast_arrays"):
        return lambda *args, subok=False, **kwargs: _wrapping(function)(*args, subok=subok, **kwargs)
    return None

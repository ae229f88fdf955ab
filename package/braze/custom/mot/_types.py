"""OpenCL C's type names, their dtypes, and the conversion of data to them."""

import functools
import re
from typing import Any

import numpy
from numpy.typing import DTypeLike

import braze

_DTYPES = {
    "bool": "?",
    "char": "i1",
    "uchar": "u1",
    "short": "i2",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    "long": "i8",
    "ulong": "u8",
    "float": "f4",
    "double": "f8",
    "cfloat_t": "c8",
    "cdouble_t": "c16",
}
_NAMES = {numpy.dtype(code): name for name, code in _DTYPES.items()}
_SYNONYMS = {
    **{f"unsigned {name}": f"u{name}" for name in ("char", "short", "int", "long")},
    **dict.fromkeys(["size_t", "uintptr_t"], "ulong"),
    **dict.fromkeys(["ptrdiff_t", "intptr_t"], "long"),
    "signed char": "char",
    "unsigned": "uint",
}
VECTOR = r"(u?(?:char|short|int|long)|float|double|mot_float_type)(2|3|4|8|16)"
_ANY_VECTOR = re.compile(r"(.*\D)(2|3|4|8|16)")


def is_vector_ctype(ctype: str) -> bool:
    """Whether the name ends in a vector length: 2, 3, 4, 8 or 16."""
    return _ANY_VECTOR.fullmatch(ctype) is not None


def split_vector_ctype(ctype: str) -> tuple[str, int]:
    """The element type and length of a vector type.

    >>> from braze.custom import mot
    >>> mot.split_vector_ctype("int16")
    ('int', 16)
    """
    found = _ANY_VECTOR.fullmatch(ctype)
    if found is None:
        raise ValueError(f"{ctype!r} is not a vector type")
    return found[1], int(found[2])


def is_built_in(ctype: str) -> bool:
    """Whether the type has a dtype, which one defined in the user's source has not."""
    return ctype in _DTYPES or ctype in _SYNONYMS or ctype == "mot_float_type" or bool(re.fullmatch(VECTOR, ctype))


@functools.cache
def _dtype_of(ctype: str, mot_float_type: str) -> numpy.dtype[Any]:
    if mot_float_type not in ("float", "double"):
        raise ValueError(f"mot_float_type is 'float' or 'double', not {mot_float_type!r}")
    if not is_built_in(ctype):
        raise ValueError(f"{ctype!r} is not one of OpenCL C's number or vector types")
    if not is_vector_ctype(ctype):
        return numpy.dtype(_DTYPES[mot_float_type if ctype == "mot_float_type" else _SYNONYMS.get(ctype, ctype)])
    name, length = split_vector_ctype(ctype)
    element = _dtype_of(name, mot_float_type)
    return numpy.dtype(
        {
            "names": [f"s{i:x}" for i in range(length)],
            "titles": [*"xyzw", *[None] * 12][:length],
            "formats": [element] * length,
            "itemsize": element.itemsize * (4 if length == 3 else length),
        }
    )


def ctype_to_dtype(cl_type: str, mot_float_type: str = "float") -> numpy.dtype[Any]:
    """The dtype of an OpenCL C type. A vector's has the fields ``s0``, ``s1``, ..., also called ``x`` to ``w``."""
    return _dtype_of(cl_type, mot_float_type)


def dtype_to_ctype(dtype: DTypeLike) -> str:
    """The OpenCL C type of a dtype."""
    return _ctype_of(numpy.dtype(dtype))


@functools.cache
def _ctype_of(given: numpy.dtype[Any]) -> str:
    lanes = [given[field] for field in given.names or ()]
    name = f"{_NAMES.get(lanes[0])}{len(lanes)}" if len(set(lanes)) == 1 else _NAMES.get(given.newbyteorder("="), "")
    if not is_built_in(name):
        raise ValueError(f"OpenCL C has no type for the dtype {given}")
    return name


def as_array(data: Any) -> Any:
    """An array, on the device if it was there."""
    return braze.asarray(data) if isinstance(data, braze.ndarray | braze.scalar) else numpy.asarray(data)


def module_of(array: Any) -> Any:
    return braze if isinstance(array, braze.ndarray) else numpy


def components(array: Any) -> Any:
    """An array of vectors as a view with one more axis, padding included. Any other array as it is."""
    if array.dtype.names is None:
        return array
    return array[..., None].view(array.dtype[0])


def device_layout(shape: tuple[int, ...], dtype: numpy.dtype[Any]) -> tuple[tuple[int, ...], numpy.dtype[Any]]:
    """The shape and dtype of the `components` of such an array."""
    return (shape, dtype) if dtype.names is None else ((*shape, dtype.itemsize // dtype[0].itemsize), dtype[0])


def converted(data: Any, dtype: numpy.dtype[Any]) -> Any:
    """C-contiguous data of that dtype; `data` itself if it is. A device holds vectors as their `components`."""
    array = as_array(data)
    if array.dtype.names is not None and array.dtype != dtype:
        dtype_to_ctype(array.dtype)  # refuses other records
        array = numpy.stack([array[name] for name in array.dtype.names], axis=-1)
    if array.dtype.kind not in ("biufc" if dtype.kind == "c" else "biuf") and array.dtype != dtype:
        raise TypeError(f"data of dtype {array.dtype} cannot be converted to {dtype_to_ctype(dtype)}")
    xp = module_of(array)
    if dtype.names is None or array.dtype == dtype:
        return array.astype(dtype, order="C", copy=not array.flags.aligned)
    length, slots = len(dtype.names), dtype.itemsize // dtype[0].itemsize
    if array.ndim == 0 or array.shape[-1] not in (length, slots):
        raise ValueError(f"{dtype_to_ctype(dtype)} needs a last axis of {length}, but the shape is {array.shape}")
    if array.shape[-1] < slots:
        array = xp.concatenate([array, xp.zeros_like(array[..., :1])], axis=-1)
    array = converted(array, dtype[0])
    return array if xp is braze else array.view(dtype)[..., 0]


def convert_data_to_dtype(data: Any, data_type: str, mot_float_type: str = "float") -> numpy.ndarray[Any, Any]:
    """A C-contiguous NumPy array of an OpenCL C type, copied only if need be. Vectors are packed from the last axis.

    >>> from braze.custom import mot
    >>> mot.convert_data_to_dtype([[1, 2], [3, 4], [5, 6]], "float2")["y"].tolist()
    [2.0, 4.0, 6.0]
    """
    return converted(numpy.asarray(data), ctype_to_dtype(data_type, mot_float_type))

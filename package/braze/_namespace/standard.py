"""What the array API standard asks of a namespace beyond its functions."""

from typing import Any

import numpy

from braze import _core

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


class __array_namespace_info__:
    """The devices, dtypes and optional features of braze, as the array API standard describes them."""

    __module__ = "braze"

    def capabilities(self) -> dict[str, Any]:
        """Which optional parts of the standard work."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    def default_device(self) -> _core.Device:
        """Where new arrays go."""
        return _core.Device()

    def devices(self) -> tuple[_core.Device, ...]:
        """The CPU and every GPU."""
        return _core.Device("cpu"), *(_core.Device(f"cuda:{ordinal}") for ordinal in range(len(_core.gpus())))

    def default_dtypes(self, *, device: Any = None) -> dict[str, Any]:
        """The dtype that each kind of number gets; the same on every device."""
        _core.Device(device)
        kinds = {"real floating": float, "complex floating": complex, "integral": int, "indexing": numpy.intp}
        return {kind: numpy.dtype(scalar_type) for kind, scalar_type in kinds.items()}

    def dtypes(self, *, device: Any = None, kind: Any = None) -> dict[str, numpy.dtype]:
        """The standard's dtypes by name, or those of one or more kinds; the same on every device."""
        _core.Device(device)
        integers = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
        dtypes = map(numpy.dtype, ["bool", *integers, "float32", "float64", "complex64", "complex128"])
        return {dtype.name: dtype for dtype in dtypes if kind is None or numpy.isdtype(dtype, kind)}

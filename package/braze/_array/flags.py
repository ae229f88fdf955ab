"""`a.flags`."""

from typing import Any

_LISTED = ("C_CONTIGUOUS", "F_CONTIGUOUS", "OWNDATA", "WRITEABLE", "ALIGNED", "WRITEBACKIFCOPY")
_KEYS = {key: key.lower() for key in (*_LISTED, "CONTIGUOUS", "FORTRAN", "BEHAVED", "CARRAY", "FARRAY", "FNC", "FORC")}
_KEYS |= {key[0]: key.lower() for key in (*_LISTED[:5], "BEHAVED")}
_KEYS |= {"X": "writebackifcopy", "CA": "carray", "FA": "farray"}


class flagsobj:
    """The memory layout of an array, by attribute or by key. Only `writeable` can be set."""

    __slots__ = ("_array",)
    aligned = True
    writebackifcopy = False
    c_contiguous = contiguous = property(lambda self: self._array._c_contiguous)
    f_contiguous = fortran = property(lambda self: self._array._f_contiguous)
    owndata = property(lambda self: self._array.base is None)
    writeable = property(lambda self: self._array._writeable, lambda self, value: self._array.setflags(write=value))
    behaved = property(lambda self: self.writeable)
    carray = property(lambda self: self.writeable and self.c_contiguous)
    farray = property(lambda self: self.writeable and self.fnc)
    fnc = property(lambda self: self.f_contiguous and not self.c_contiguous)
    forc = property(lambda self: self.f_contiguous or self.c_contiguous)

    def __init__(self, array: Any) -> None:
        self._array = array

    @property
    def num(self) -> int:
        """The flags as the bits of NumPy's C interface."""
        return sum(bit for key, bit in zip(_LISTED, (1, 2, 4, 0x400, 0x100, 0x2000), strict=True) if self[key])

    def __getitem__(self, key: str) -> bool:
        return getattr(self, _KEYS[key])

    def __setitem__(self, key: str, value: Any) -> None:
        option = {"writeable": "write", "aligned": "align", "writebackifcopy": "uic"}[_KEYS[key]]
        self._array.setflags(**{option: value})

    def __eq__(self, other: object) -> bool:
        return self.num == other.num if isinstance(other, flagsobj) else NotImplemented

    def __repr__(self) -> str:
        return "".join(f"  {key} : {self[key]}\n" for key in _LISTED)

"""The parameters of an OpenCL C function."""

import abc
import copy
import re
from typing import Self

from braze.custom._parsing import without_comments
from braze.custom.mot._types import is_vector_ctype, split_vector_ctype

ADDRESS_SPACES = ("global", "local", "constant", "private")
_DECLARATION = re.compile(
    r"\s*(?P<type>[A-Za-z_][\w\s]*?)(?:\s*(?P<stars>\*(?:[\s*]|(?:const|volatile|_*restrict_*)\b)*)|\s+)"
    r"(?P<name>[A-Za-z_][\w.]*)\s*(?P<sizes>(?:\[[^\[\]]*\]\s*)*)"
)
_SPECIFIERS = {"signed", "unsigned", "struct", "union", "enum", "long", "short"}


class CLFunctionParameter(abc.ABC):
    """A parameter has the attributes and methods of `SimpleCLFunctionParameter`."""

    name: str
    address_space: str
    ctype: str
    nmr_pointers: int
    array_sizes: list[int | str]

    @abc.abstractmethod
    def get_declaration(self) -> str:
        """The parameter as source text."""

    @abc.abstractmethod
    def get_renamed(self, name: str) -> Self:
        """A copy with another name."""

    @property
    def is_vector_type(self) -> bool:
        """Whether `ctype` ends in a vector length."""
        return is_vector_ctype(self.ctype)

    @property
    def basic_ctype(self) -> str:
        """`ctype` without its vector length."""
        return split_vector_ctype(self.ctype)[0] if self.is_vector_type else self.ctype

    @property
    def vector_length(self) -> int | None:
        """The length of a vector type, or None."""
        return split_vector_ctype(self.ctype)[1] if self.is_vector_type else None

    @property
    def is_pointer_type(self) -> bool:
        """Whether it is declared with a star."""
        return self.nmr_pointers > 0

    @property
    def is_array_type(self) -> bool:
        """Whether it is declared with sizes in brackets."""
        return bool(self.array_sizes)


class SimpleCLFunctionParameter(CLFunctionParameter):
    """A parameter, parsed from its declaration. A size that is not a plain number is kept as text.

    >>> from braze.custom import mot
    >>> p = mot.SimpleCLFunctionParameter("__global const float4* p")
    >>> p.address_space, p.basic_ctype, p.vector_length, p.nmr_pointers
    ('global', 'float', 4, 1)
    """

    def __init__(self, declaration: str) -> None:
        found = _DECLARATION.fullmatch(" ".join(without_comments(declaration).split()))
        if found is None:
            raise ValueError(f"a parameter needs a type and a name, and {declaration!r} does not parse as one")
        words = [w.removeprefix("__") if w.removeprefix("__") in ADDRESS_SPACES else w for w in found["type"].split()]
        spaces = [word for word in words if word in ADDRESS_SPACES]
        qualifiers = [word for word in words if word in ("const", "volatile")]
        names = [word for word in words if word not in spaces + qualifiers]
        levels = [level.split() for level in (found["stars"] or "").split("*")[1:]]
        if len(spaces) > 1 or any(len(set(group)) < len(group) for group in (qualifiers, *levels)):
            raise ValueError(f"the parameter {declaration!r} repeats a qualifier")
        if not names or not _SPECIFIERS.issuperset(names[:-1]):
            raise ValueError(f"the parameter {declaration!r} needs one type and one name")
        sizes = [size.strip() for size in re.findall(r"\[(.*?)\]", found["sizes"])]
        self.name = found["name"]
        self.address_space = spaces[0] if spaces else "private"
        self.ctype = " ".join(names)
        self.nmr_pointers = len(levels)
        self.array_sizes = [int(size) if re.fullmatch(r"[1-9]\d*", size) else size for size in sizes]
        self._type = " ".join(spaces + qualifiers + names) + "".join(" ".join(["*", *level]) for level in levels)

    def get_declaration(self) -> str:
        return f"{self._type} {self.name}" + "".join(f"[{size}]" for size in self.array_sizes)

    def get_renamed(self, name: str) -> Self:
        renamed = copy.copy(self)
        renamed.name, renamed.array_sizes = name, self.array_sizes.copy()
        return renamed

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.get_declaration()!r})"


def is_indirect(parameter: CLFunctionParameter) -> bool:
    return parameter.is_pointer_type or parameter.is_array_type


def is_read_only(parameter: CLFunctionParameter) -> bool:
    return parameter.address_space == "constant" or "const" in parameter.get_declaration().partition("*")[0].split()

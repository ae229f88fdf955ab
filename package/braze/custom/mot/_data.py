"""Kernel data: the base class, single values and scratch memory."""

import abc
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy
from numpy.typing import DTypeLike

from braze._core import Device
from braze.custom.mot._types import converted, ctype_to_dtype, dtype_to_ctype, is_built_in

GROUP_SIZE = 32  # as in kernels/shared/work_group.h


class Launch(NamedTuple):
    instances: int
    group_size: int


class KernelData(abc.ABC):
    """Describes one argument: the source that makes it, and what the kernel is given for that.

    A subclass defines `get_data` and `get_function_call_input`, and overrides what else it needs.
    """

    _ctype: str | None = None  # of the argument, or of what it points to; None if only the compiler can tell
    _is_pointer = True
    _mot_float_type = "float"

    def set_mot_float_dtype(self, mot_float_dtype: DTypeLike) -> None:
        """Fixes the precision. Each call does this first."""
        self._mot_float_type = dtype_to_ctype(mot_float_dtype)

    @abc.abstractmethod
    def get_data(self) -> Any:
        """The data, with what the function wrote to it."""

    def get_type_definitions(self) -> str:
        """Source for the file scope."""
        return ""

    def get_kernel_parameters(self, kernel_param_name: str) -> list[str]:
        """The declarations of the kernel's parameters."""
        return []

    def get_kernel_inputs(self, cl_context: Device, workgroup_size: int) -> list[Any]:
        """For each of those a number, or for a pointer an array on that device."""
        return []

    def get_scalar_arg_dtypes(self) -> list[Any]:
        """For each of those a dtype, or None for a pointer."""
        return []

    def get_nmr_kernel_inputs(self) -> int:
        """How many parameters the kernel has for this."""
        return len(self.get_scalar_arg_dtypes())

    def initialize_variable(
        self, variable_name: str, kernel_param_name: str, problem_id_substitute: str, address_space: str
    ) -> str:
        """Statements before the call. `address_space` is that of the function's parameter."""
        return ""

    @abc.abstractmethod
    def get_function_call_input(
        self, variable_name: str, kernel_param_name: str, problem_id_substitute: str, address_space: str
    ) -> str:
        """The expression that the function is called with."""

    def post_function_callback(
        self, variable_name: str, kernel_param_name: str, problem_id_substitute: str, address_space: str
    ) -> str:
        """Statements after the call."""
        return ""

    def get_struct_declaration(self, name: str) -> str:
        """The field that stands for this in a `Struct`."""
        if self._ctype is None:
            raise TypeError(f"{type(self).__name__} needs a get_struct_declaration method to be in a Struct")
        return f"{self._ctype}{'*' * self._is_pointer} {name};"

    def get_struct_initialization(self, variable_name: str, kernel_param_name: str, problem_id_substitute: str) -> str:
        """The value of that field."""
        return self.get_function_call_input(variable_name, kernel_param_name, problem_id_substitute, "global")

    def enqueue_readouts(self, queue: Device, buffers: Sequence[Any], range_start: int, range_end: int) -> None:
        """Takes what a range of instances wrote from `buffers`, which `get_kernel_inputs` gave."""
        return

    def _parts(self, address_space: str) -> Iterator[tuple["KernelData", str]]:
        """This and all that is inside it, each with the address space that it is passed in."""
        yield self, address_space

    def _prepare(self, launch: Launch) -> None:
        """Raises ValueError if the data does not suit the launch."""
        return

    def _scratch(self, address_space: str) -> tuple[str, int]:
        """The space in which it declares elements of its type, and how many."""
        return address_space, 0

    def _dtype(self) -> numpy.dtype[Any]:
        return ctype_to_dtype(self._ctype or "", self._mot_float_type)


def type_name(ctype: str) -> str:
    if not isinstance(ctype, str) or not re.fullmatch(r"[A-Za-z_][\w *]*", ctype):
        raise ValueError(f"ctype must be the name of a C type, not {ctype!r}")
    return ctype


class Scalar(KernelData):
    """One value for all instances. It is an argument of the kernel, so a new value compiles nothing."""

    _is_pointer = False

    def __init__(self, value: Any, ctype: str | None = None) -> None:
        if isinstance(value, str) and value in ("INFINITY", "-INFINITY"):
            value = float(value)
        given = numpy.asarray(value)
        self._ctype = dtype_to_ctype(given.dtype) if ctype is None else ctype
        self._values = given.reshape(()).item() if given.dtype.names and given.size == 1 else given.ravel().tolist()
        length = len(self._dtype().names or [self._ctype])
        if given.dtype.kind not in "biufcV" or not 1 <= len(self._values) <= length:
            raise ValueError(f"{value!r} is not a value of type {self._ctype}")
        self._value()

    def _value(self) -> Any:
        dtype = self._dtype()
        if dtype.names is None:
            return numpy.array(self._values[0], dtype)
        return converted(numpy.array([*self._values, *[0] * 16][: len(dtype.names)], dtype[0]), dtype)

    def get_data(self) -> Any:
        """A Python number, or a tuple of them for a vector."""
        return self._value().item()

    def get_kernel_parameters(self, kernel_param_name: str) -> list[str]:
        return [f"{self._ctype} {kernel_param_name}"]

    def get_kernel_inputs(self, cl_context: Device, workgroup_size: int) -> list[Any]:
        return [self._value()[()]]

    def get_scalar_arg_dtypes(self) -> list[Any]:
        return [self._dtype()]

    def get_function_call_input(
        self, variable_name: str, kernel_param_name: str, problem_id_substitute: str, address_space: str
    ) -> str:
        return kernel_param_name


class Scratch(KernelData):
    """A pointer to elements that the kernel declares."""

    _space: str
    _count: int

    def get_data(self) -> Any:
        return None

    def initialize_variable(
        self, variable_name: str, kernel_param_name: str, problem_id_substitute: str, address_space: str
    ) -> str:
        return self._variable(variable_name)

    def _variable(self, name: str) -> str:
        return f"{self._space} {self._ctype} {name}[{max(self._count, 1)}];"

    def get_function_call_input(
        self, variable_name: str, kernel_param_name: str, problem_id_substitute: str, address_space: str
    ) -> str:
        return variable_name

    def _scratch(self, address_space: str) -> tuple[str, int]:
        return self._space, self._count if is_built_in(self._ctype or "") else 0


def as_count(number: Any, name: str) -> int:
    if operator.index(number) < 0:
        raise ValueError(f"{name} cannot be negative, but is {number}")
    return operator.index(number)


class LocalMemory(Scratch):
    """Uninitialised memory that a work group shares. `nmr_items` may be a function of the group's size, its default."""

    _space = "local"

    def __init__(self, ctype: str, nmr_items: int | Callable[[int], int] | None = None) -> None:
        self._ctype = type_name(ctype)
        self._items = nmr_items
        self._prepare(Launch(0, GROUP_SIZE))  # inside a user's own kernel data, no call does this

    def _prepare(self, launch: Launch) -> None:
        items = launch.group_size if self._items is None else self._items
        self._count = as_count(items(launch.group_size) if callable(items) else items, "nmr_items")


class PrivateMemory(Scratch):
    """Uninitialised memory for each work item."""

    _space = "private"

    def __init__(self, nmr_items: int, ctype: str) -> None:
        self._ctype = type_name(ctype)
        self._count = as_count(nmr_items, "nmr_items")

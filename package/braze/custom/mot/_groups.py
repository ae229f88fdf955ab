"""Kernel data that is made of other kernel data."""

import abc
import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from numpy.typing import DTypeLike

from braze._core import Device
from braze.custom.mot._data import KernelData, Scratch, type_name
from braze.custom.mot._source import add_include_guards


class Group(KernelData):
    """Gives the kernel the inputs of all its members, in order."""

    _members: list[KernelData]

    def _named(self, *names: str) -> Iterator[tuple[KernelData, list[str]]]:
        for i, member in enumerate(self._members):
            yield member, [f"{name}_{i}" for name in names]

    def set_mot_float_dtype(self, mot_float_dtype: DTypeLike) -> None:
        super().set_mot_float_dtype(mot_float_dtype)
        for member in self._members:
            member.set_mot_float_dtype(mot_float_dtype)

    def get_type_definitions(self) -> str:
        return "".join(dict.fromkeys(member.get_type_definitions() for member in self._members))

    def get_kernel_parameters(self, kernel_param_name: str) -> list[str]:
        return [
            each for member, (name,) in self._named(kernel_param_name) for each in member.get_kernel_parameters(name)
        ]

    def get_kernel_inputs(self, cl_context: Device, workgroup_size: int) -> list[Any]:
        return [each for member in self._members for each in member.get_kernel_inputs(cl_context, workgroup_size)]

    def get_scalar_arg_dtypes(self) -> list[Any]:
        return [each for member in self._members for each in member.get_scalar_arg_dtypes()]

    def initialize_variable(
        self, variable_name: str, kernel_param_name: str, problem_id_substitute: str, address_space: str
    ) -> str:
        named = list(self._named(variable_name, kernel_param_name))
        values = [member.get_struct_initialization(v, k, problem_id_substitute) for member, (v, k) in named]
        lines = [member.initialize_variable(v, k, problem_id_substitute, "global") for member, (v, k) in named]
        return "\n".join(filter(None, [*lines, self._declaration(variable_name, values)]))

    @abc.abstractmethod
    def _declaration(self, name: str, values: list[str]) -> str:
        """Statements that make the variable from the members' values."""

    def post_function_callback(
        self, variable_name: str, kernel_param_name: str, problem_id_substitute: str, address_space: str
    ) -> str:
        named = self._named(variable_name, kernel_param_name)
        return "".join(member.post_function_callback(v, k, problem_id_substitute, "global") for member, (v, k) in named)

    def enqueue_readouts(self, queue: Device, buffers: Sequence[Any], range_start: int, range_end: int) -> None:
        for member in self._members:
            count = member.get_nmr_kernel_inputs()
            member.enqueue_readouts(queue, buffers[:count], range_start, range_end)
            buffers = buffers[count:]

    def _parts(self, address_space: str) -> Iterator[tuple[KernelData, str]]:
        yield self, address_space
        for member in self._members:
            yield from member._parts("global")


class Struct(Group):
    """A pointer to a struct for each instance, whose fields are sorted by name. Its typedef is generated.

    A nested `Struct`, or a dict, is a pointer too. An `anonymous` struct's type has no name to write.
    """

    def __init__(
        self, elements: Mapping[str, KernelData | Mapping[str, Any]], ctype: str, anonymous: bool = False
    ) -> None:
        self._elements: dict[str, KernelData] = {}
        for name, element in sorted(elements.items()):
            if not isinstance(name, str) or not name.isidentifier():
                raise ValueError(f"{name!r} cannot be the name of a field")
            if not isinstance(element, KernelData | Mapping):
                raise TypeError(f"the field {name!r} must be kernel data or a dict, not {type(element).__name__}")
            self._elements[name] = element if isinstance(element, KernelData) else Struct(element, name, True)
        self._members = list(self._elements.values())
        self._ctype = (
            f"mot_struct_{hashlib.sha256(self._fields().encode()).hexdigest()[:16]}" if anonymous else type_name(ctype)
        )

    def _fields(self) -> str:
        return "".join(f"    {member.get_struct_declaration(name)}\n" for name, member in self._elements.items())

    def get_data(self) -> dict[str, Any]:
        return {name: member.get_data() for name, member in self._elements.items()}

    def get_type_definitions(self) -> str:
        own = f"typedef struct {self._ctype} {{\n{self._fields()}}} {self._ctype};"
        return super().get_type_definitions() + add_include_guards(own)

    def _declaration(self, name: str, values: list[str]) -> str:
        return f"{self._ctype} {name} = {{{', '.join(values)}}};"

    def get_function_call_input(
        self, variable_name: str, kernel_param_name: str, problem_id_substitute: str, address_space: str
    ) -> str:
        return f"&{variable_name}"

    def __getitem__(self, name: str) -> KernelData:
        return self._elements[name]

    def __contains__(self, name: object) -> bool:
        return name in self._elements

    def __iter__(self) -> Iterator[str]:
        return iter(self._elements)

    def __len__(self) -> int:
        return len(self._elements)


class CompositeArray(Group, Scratch):
    """A pointer to values that each instance gathers from `Scalar` and ``as_scalar`` elements."""

    def __init__(self, elements: Iterable[KernelData], ctype: str, address_space: str = "private") -> None:
        if address_space not in ("private", "local", "global"):
            raise ValueError(f"address_space is 'private', 'local' or 'global', not {address_space!r}")
        self._members = list(elements)
        for member in self._members:
            if not isinstance(member, KernelData) or (member._ctype is not None and member._is_pointer):
                raise TypeError(f"an element must be a Scalar or an as_scalar Array, not this {type(member).__name__}")
        self._ctype, self._count = type_name(ctype), len(self._members)
        # Only its own work group ever sees a global one.
        self._space = "private" if address_space == "private" else "local"

    def get_data(self) -> list[Any]:
        return [member.get_data() for member in self._members]

    def _declaration(self, name: str, values: list[str]) -> str:
        stores = " ".join(f"{name}[{i}] = {value};" for i, value in enumerate(values))
        if self._space == "local":
            stores = f"if (opencl::item() == 0) {{ {stores} }}\nopencl::barrier(CLK_LOCAL_MEM_FENCE);"
        return f"{self._variable(name)}\n{stores}"

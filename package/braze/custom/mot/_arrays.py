"""Kernel data that lives in an array, on the host or on a device."""

import math
import weakref
from collections.abc import MutableMapping, Sequence
from typing import Any

import numpy
from numpy.typing import DTypeLike

import braze
from braze._core import Device
from braze.custom.mot._data import KernelData, Launch
from braze.custom.mot._types import as_array, components, converted, device_layout, dtype_to_ctype, module_of


class Array(KernelData):
    """A pointer into an array: to each instance's row, or by the C expression `offset_str` in ``{problem_id}``.

    With `as_scalar`, the element there. A braze array stays on its device, and anything else is uploaded for each
    call. If `mode` has a 'w', writes reach `data` itself unless it had to be converted, and `get_data` always.
    """

    def __init__(
        self,
        data: Any,
        ctype: str | None = None,
        mode: str = "r",
        offset_str: str | int | None = None,
        ensure_zero_copy: bool = False,
        as_scalar: bool = False,
    ) -> None:
        if mode not in ("r", "w", "rw"):
            raise ValueError(f"mode is 'r', 'w' or 'rw', not {mode!r}")
        self._original = as_array(data)
        self._ctype = dtype_to_ctype(self._original.dtype) if ctype is None else ctype
        self._is_pointer = not as_scalar
        self._is_writable = "w" in mode and not as_scalar
        self._offset = None if offset_str is None else str(offset_str).strip()
        self._must_share = ensure_zero_copy and self._is_writable
        self._is_callers = isinstance(data, numpy.ndarray | braze.ndarray)
        self._instances = 0
        self._buffers: MutableMapping[Device, Any] | None = None  # of this call, which may take it more than once
        self._data: Any = None
        packs = self._dtype().names is not None and self._original.dtype.names is None
        self._shape = self._original.shape[: -1 if packs else None]
        if as_scalar and len(self._shape) != 1:
            raise ValueError(f"as_scalar needs one element for each instance, not data of shape {self._shape}")
        if not self._ctype.startswith("mot_float_type"):
            self._stored()

    def set_mot_float_dtype(self, mot_float_dtype: DTypeLike) -> None:
        super().set_mot_float_dtype(mot_float_dtype)
        if str(self._ctype).startswith("mot_float_type"):
            self._data = None

    def get_data(self) -> Any:
        """The array, with what was written. On a device, a vector's components are its last axis."""
        data = self._stored()
        return data[..., :3] if module_of(data) is braze and len(self._dtype().names or ()) == 3 else data

    def _stored(self) -> Any:
        if self._data is None:
            data = converted(self._original, self._dtype())
            # The next call may need a list's values again, in another precision.
            is_in_place = self._is_writable and self._shares_memory(data)
            if is_in_place and not (self._is_callers and data.flags.writeable):
                data, is_in_place = data.copy(), False
            if self._must_share and not is_in_place:
                raise ValueError(f"ensure_zero_copy needs a writable, aligned, C-contiguous array of {self._ctype}")
            self._data = data
        return self._data

    def _shares_memory(self, data: Any) -> bool:
        return data is self._original or module_of(data).may_share_memory(data, self._original)

    def _row_length(self) -> int:
        """The elements that are one instance's. If they are not known, all of them."""
        return math.prod(self._shape[1:] if self._has_rows() else self._shape)

    def _has_rows(self) -> bool:
        return self._offset is None or (self._offset != "0" and len(self._shape) > 1)

    def _prepare(self, launch: Launch) -> None:
        self._instances, self._buffers = launch.instances, weakref.WeakValueDictionary()
        if self._offset is None and (self._shape or (1,))[0] < launch.instances:
            raise ValueError(
                f"data of shape {self._shape} has too few rows for {launch.instances} instances; "
                "offset_str='0' gives all of it to each"
            )
        if self._offset == "0" and 0 in self._shape and not self._is_pointer:
            raise ValueError("as_scalar needs an element, and the data is empty")

    def _is_checked(self) -> bool:
        """Whether only the kernel can tell if the offsets are inside the data."""
        return self._offset not in (None, "0")

    def _scratch(self, address_space: str) -> tuple[str, int]:
        is_copied = self._is_pointer and address_space in ("private", "local")
        return address_space, self._row_length() if is_copied and (self._has_rows() or self._offset == "0") else 0

    def get_kernel_parameters(self, kernel_param_name: str) -> list[str]:
        name, const = kernel_param_name, "" if self._is_writable else "const "
        others = [f"long {name}_size", f"global long* {name}_stray"] if self._is_checked() else [f"long {name}_row"]
        return [f"global {const}{self._ctype}* {name}", *others]

    def get_scalar_arg_dtypes(self) -> list[Any]:
        return [None, numpy.dtype(numpy.int64), *[None] * self._is_checked()]

    def get_kernel_inputs(self, cl_context: Device, workgroup_size: int) -> list[Any]:
        buffers = {} if self._buffers is None else self._buffers
        buffer = buffers.get(cl_context)
        buffers[cl_context] = buffer = self._buffer(cl_context) if buffer is None else buffer
        if self._is_checked():
            return [buffer, math.prod(self._shape), braze.full(1, -1, "int64", device=cl_context)]
        return [buffer, self._row_length()]

    def _buffer(self, device: Device) -> braze.ndarray:
        buffer = braze.asarray(components(self._stored()), device=device)
        may_be_misaligned = self._dtype().names is not None and not buffer.flags.owndata
        return buffer.copy() if may_be_misaligned else buffer

    def _offset_of(self, kernel_param_name: str, problem_id: str) -> str:
        offset = f"{{problem_id}} * {kernel_param_name}_row" if self._offset is None else self._offset
        return f"({offset.replace('{problem_id}', f'({problem_id})')})"

    def _place(self, kernel_param_name: str, problem_id: str) -> str:
        return f"({self._ctype}*){kernel_param_name} + {self._offset_of(kernel_param_name, problem_id)}"

    def initialize_variable(
        self, variable_name: str, kernel_param_name: str, problem_id_substitute: str, address_space: str
    ) -> str:
        name, instance = kernel_param_name, problem_id_substitute
        space, count = self._scratch(address_space)
        lines = []
        if self._is_checked():
            is_inside = f"opencl::is_inside({self._offset_of(name, instance)}, {max(count, 1)}, {name}_size)"
            lines.append(f"if (!{is_inside}) {{ *{name}_stray = {instance}; return; }}")
        if count > 0:
            copy = "copy_together" if space == "local" else "copy_alone"
            lines.append(f"{space} {self._ctype} {variable_name}[{count}];")
            lines.append(f"opencl::{copy}({variable_name}, {self._place(name, instance)}, {count});")
        return "\n".join(lines)

    def get_function_call_input(
        self, variable_name: str, kernel_param_name: str, problem_id_substitute: str, address_space: str
    ) -> str:
        if self._scratch(address_space)[1] > 0:
            return variable_name
        return f"{'' if self._is_pointer else '*'}({self._place(kernel_param_name, problem_id_substitute)})"

    def post_function_callback(
        self, variable_name: str, kernel_param_name: str, problem_id_substitute: str, address_space: str
    ) -> str:
        space, count = self._scratch(address_space)
        if count == 0 or not self._is_writable:
            return ""
        copy = "copy_together" if space == "local" else "copy_from_first"
        return f"opencl::{copy}({self._place(kernel_param_name, problem_id_substitute)}, {variable_name}, {count});"

    def enqueue_readouts(self, queue: Device, buffers: Sequence[Any], range_start: int, range_end: int) -> None:
        if self._is_checked() and (stray := int(buffers[2][0])) >= 0:
            raise IndexError(f"offset_str {self._offset!r} takes instance {stray} outside data of shape {self._shape}")
        if self._is_writable and buffers[0] is not self._data:
            self._read(buffers[0], range_start, range_end)

    def _read(self, buffer: braze.ndarray, range_start: int, range_end: int) -> None:
        # What lies beyond the last instance's row is within its reach.
        rows = slice(range_start, range_end if range_end < self._instances else None) if self._shape else ...
        target, written = components(self._stored())[rows], buffer[rows]
        target[...] = written.to_device(target.device) if isinstance(target, braze.ndarray) else written.get()


class Zeros(Array):
    """An `Array` of zeros, whose shape includes the axis of the instances."""

    def __init__(
        self, shape: int | Sequence[int], ctype: str, offset_str: str | int | None = None, mode: str = "w"
    ) -> None:
        self._ctype = ctype
        super().__init__(numpy.broadcast_to(numpy.zeros((), self._dtype()), shape), ctype, mode, offset_str)
        self._data = None

    def _stored(self) -> Any:
        if self._data is None:
            self._data = numpy.zeros(self._shape, self._dtype())
        return self._data

    def _buffer(self, device: Device) -> braze.ndarray:
        if self._data is not None:
            return super()._buffer(device)
        return braze.zeros(*device_layout(self._shape, self._dtype()), device=device)

    def _read(self, buffer: braze.ndarray, range_start: int, range_end: int) -> None:
        if self._data is None and range_end - range_start == self._instances:
            self._data = converted(buffer.get(), self._dtype())  # nobody has seen the zeros, so nothing is copied
        else:
            super()._read(buffer, range_start, range_end)


class Argument(Array):
    """A plain array that was given for a pointer. Its caller has no `get_data`, so writes always have to reach it."""

    def __init__(self, target: Any, ctype: str | None, overlaps: bool) -> None:
        """One that `overlaps` another input works on a snapshot, so that it cannot undo the writes to that one."""
        self._target = target
        snapshot = target.copy() if overlaps else target
        if overlaps:
            snapshot.flags.writeable = False
        super().__init__(snapshot, ctype, "rw")

    def write_back(self) -> None:
        """Only the elements that changed, since the conversion may have rounded the others."""
        data = self._stored()
        if self._shares_memory(data):
            return
        target = components(self._target)
        lanes = (..., slice(target.shape[-1])) if self._dtype().names else ...
        before, after = (components(each)[lanes] for each in (converted(self._original, self._dtype()), data))
        changed = (before != after) & ((before == before) | (after == after))
        if target.flags.writeable:
            module_of(target).copyto(target, after, casting="unsafe", where=changed)
        elif changed.any():
            raise ValueError(f"the function wrote to a read-only array of shape {target.shape}")

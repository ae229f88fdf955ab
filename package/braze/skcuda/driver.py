"""What scikit-cuda's users need of pycuda.driver. Contexts are braze's own, so these only choose a device."""

from typing import Any, Self

import numpy

from braze import _core
from braze._streams import Stream as Stream

__all__ = ["Context", "Device", "DeviceAllocation", "Stream", "init", "mem_alloc"]


def init(flags: int = 0) -> None:
    """Nothing: braze starts the driver when it is first needed."""


class Device:
    """A GPU by its number. While the cpu device is braze's default, it is the only one."""

    def __init__(self, number: int) -> None:
        if not 0 <= number < self.count():
            raise ValueError(f"there is no device {number}: the count is {self.count()}")
        self._number = number
        self._device = _core.Device("cpu" if _core.Device() == "cpu" else f"cuda:{number}")

    @staticmethod
    def count() -> int:
        """The number of devices."""
        return 1 if _core.Device() == "cpu" else len(_core.gpus())

    def name(self) -> str:
        """The product's name."""
        return "cpu" if self._device == "cpu" else _core.gpus()[self._number]["name"]

    def compute_capability(self) -> tuple[int, int]:
        """``(major, minor)``. The cpu device gives (1, 3), the first with double precision, which scripts test for."""
        return (1, 3) if self._device == "cpu" else divmod(_core.gpus()[self._number]["architecture"], 10)

    def make_context(self, flags: int = 0) -> "Context":
        """A context that makes this the default device until it is popped."""
        context = Context(self)
        context.push()
        return context

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and self._device == other._device

    def __hash__(self) -> int:
        return hash(self._device)


def current_device() -> Device:
    """braze's default device."""
    return Device(int(str(_core.Device()).partition(":")[2] or 0))


class Context:
    """Makes a device braze's default between `push` and `pop`."""

    def __init__(self, device: Device) -> None:
        self._owner = device
        self._switched: list[bool] = []

    def get_device(self) -> Device:
        """The device."""
        return self._owner

    def push(self) -> None:
        """Make the device the default."""
        self._switched.append(_core.Device() != self._owner._device)
        if self._switched[-1]:
            self._owner._device.__enter__()

    def pop(self) -> None:
        """Undo the latest `push`."""
        if not self._switched:
            raise RuntimeError("the context is not current")
        if self._switched.pop():
            self._owner._device.__exit__()

    def detach(self) -> None:
        """Undo every `push`. Arrays stay valid."""
        while self._switched:
            self.pop()

    @staticmethod
    def synchronize() -> None:
        """Wait for all work on the default device."""
        _core.Device().synchronize()


class DeviceAllocation(int):
    """The address of an array's first element, which keeps the array alive. From now on nothing on it is deferred."""

    array: Any  # what a kernel is given in its place

    def __new__(cls, array: Any) -> Self:
        self = super().__new__(cls, address_of(array))
        self.array = array
        return self

    def free(self) -> None:
        """Let go of the array. Its memory is freed once nothing else refers to it."""
        self.array = None


def address_of(array: Any) -> int:
    """The address of an array's first element, in its device's memory."""
    if array.device == "cpu":
        return numpy.from_dlpack(_core.as_array(array)).ctypes.data
    return array.__cuda_array_interface__["data"][0]


def mem_alloc(nbytes: int) -> DeviceAllocation:
    """Uninitialised memory from braze's pool."""
    return DeviceAllocation(_core.empty(nbytes, "uint8"))

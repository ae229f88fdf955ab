"""MOT's environments, as braze's devices."""

import enum
import platform as host
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy

from braze import _core
from braze._core import Device


class device_type(enum.IntFlag):
    """OpenCL's constants for the kinds of device."""

    CPU = 2
    GPU = 4
    ACCELERATOR = 8
    CUSTOM = 16
    ALL = 0xFFFFFFFF


def device_type_from_string(cl_device_type_str: str) -> device_type | None:
    """The constant for 'gpu', 'cpu', 'accelerator' or 'custom', in any case. None for 'all' and any other word."""
    found = device_type.__members__.get(cl_device_type_str.upper())
    return None if found is device_type.ALL else found


def device_supports_double(cl_device: Device | str) -> bool:
    """True for each of braze's devices."""
    Device(cl_device)  # refuses what is not one
    return True


def _platform_of(device: Device) -> str:
    return "host" if device == "cpu" else "CUDA"


@dataclass(frozen=True, init=False)
class CLEnvironment:
    """A device, given as a ``braze.Device`` or its name. `platform` is 'CUDA' or 'host', or None for the device's."""

    platform: str
    device: Device

    def __init__(self, platform: str | None, device: Device | str) -> None:
        device = Device(device)
        if platform not in (None, _platform_of(device)):
            raise ValueError(f"the platform of {device} is {_platform_of(device)!r}, not {platform!r}")
        vars(self).update(platform=_platform_of(device), device=device)

    @property
    def context(self) -> Device:
        """The device, which holds its own memory."""
        return self.device

    @property
    def queue(self) -> Device:
        """The device, whose work is in one order."""
        return self.device

    @property
    def is_cpu(self) -> bool:
        """Whether this is the cpu device."""
        return self.device == "cpu"

    @property
    def is_gpu(self) -> bool:
        """Whether this is a cuda device."""
        return not self.is_cpu

    @property
    def device_type(self) -> device_type:
        """The constant for its kind."""
        return device_type.CPU if self.is_cpu else device_type.GPU

    @property
    def supports_double(self) -> bool:
        """Always true."""
        return device_supports_double(self.device)

    def __str__(self) -> str:
        name = host.machine() if self.is_cpu else _core.gpus()[int(str(self.device).removeprefix("cuda:"))]["name"]
        return f"{self.device_type.name} - {name} ({self.platform})"


def _kinds(wanted: str | int | None) -> int:
    if not isinstance(wanted, str):
        return device_type.ALL if wanted is None else wanted
    name = "ACCELERATOR" if wanted.upper() == "APU" else wanted.upper()
    if name not in device_type.__members__:
        raise ValueError(f"a device type is one of {', '.join(device_type.__members__)}, not {wanted!r}")
    return device_type[name]


class CLEnvironmentFactory:
    """Lists environments, the GPUs first."""

    @staticmethod
    def all_devices(cl_device_type: str | int | None = None, platform: str | None = None) -> list[CLEnvironment]:
        """Every device of that type and platform."""
        kinds = _kinds(cl_device_type)
        gpus = len(_core.gpus()) if kinds & device_type.GPU else 0
        every = [CLEnvironment(None, name) for name in (*(f"cuda:{i}" for i in range(gpus)), "cpu")]
        return [each for each in every if each.device_type & kinds and platform in (None, each.platform)]

    @staticmethod
    def single_device(
        cl_device_type: str | int = "GPU", platform: str | None = None, fallback_to_any_device_type: bool = False
    ) -> list[CLEnvironment]:
        """A list of one: the first device of that type and platform."""
        found = CLEnvironmentFactory.all_devices(cl_device_type, platform)
        if not found and fallback_to_any_device_type:
            found = CLEnvironmentFactory.all_devices(None, platform)
        if not found:
            where = "" if platform is None else f" on the platform {platform!r}"
            raise ValueError(f"there is no device of type {cl_device_type!r}{where}")
        return found[:1]

    @staticmethod
    def smart_device_selection(preferred_device_type: str | None = None) -> list[CLEnvironment]:
        """The devices of that type, or all of them if there is none."""
        return CLEnvironmentFactory.all_devices(preferred_device_type) or CLEnvironmentFactory.all_devices()


class CLRuntimeInfo:
    """The devices, compiler flags and precision of a call.

    By default these are every GPU (or the cpu device, while that is braze's default), no flags and single precision.
    """

    def __init__(
        self,
        cl_environments: Iterable[CLEnvironment] | None = None,
        compile_flags: Iterable[str] | None = None,
        double_precision: bool | None = None,
    ) -> None:
        if cl_environments is None:
            cl_environments = CLEnvironmentFactory.all_devices("CPU" if Device() == "cpu" else "GPU")
        self.cl_environments = list(cl_environments)
        self.compile_flags = [compile_flags] if isinstance(compile_flags, str) else list(compile_flags or ())
        self.double_precision = bool(double_precision)
        if not self.cl_environments:
            raise ValueError("cl_environments is empty")
        for environment in self.cl_environments:
            if not isinstance(environment, CLEnvironment):
                raise TypeError(f"cl_environments holds CLEnvironment objects, not {environment!r}")

    @property
    def mot_float_dtype(self) -> Any:
        """The dtype of ``mot_float_type``."""
        return numpy.float64 if self.double_precision else numpy.float32

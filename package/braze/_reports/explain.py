"""Shows what the engine is going to do."""

from dataclasses import dataclass
from html import escape
from typing import Any, NamedTuple

import numpy

from braze import _core
from braze._reports.drawing import draw


class Memory(NamedTuple):
    """An array that a kernel reads or writes. Views of one array have the same name."""

    name: str
    dtype: numpy.dtype
    nbytes: int

    def __str__(self) -> str:
        return f"{self.name} ({self.dtype}, {self.nbytes} bytes)"


@dataclass(frozen=True)
class Kernel:
    """Operations that run as one. Values that it does not write stay in registers."""

    shape: tuple[int, ...]
    ops: tuple[str, ...]
    reads: tuple[Memory, ...]
    writes: tuple[Memory, ...]
    source: str

    def summary(self) -> str:
        """What it computes and touches, without the source."""
        reads, writes = (", ".join(map(str, arrays)) or "nothing" for arrays in (self.reads, self.writes))
        return f"kernel over {self.shape}: {', '.join(self.ops)}\n  reads {reads}\n  writes {writes}"


@dataclass(frozen=True, repr=False)
class Explanation:
    """The kernels that an array is waiting for, in order."""

    kernels: tuple[Kernel, ...]

    def __repr__(self) -> str:
        return "\n".join(f"{kernel.summary()}\n\n{kernel.source}" for kernel in self.kernels) or "already computed"

    def svg(self) -> str:
        """A drawing of the plan, which a notebook shows by itself."""
        return draw(self.kernels)

    def _repr_html_(self) -> str | None:
        sources = "".join(
            f"<details><summary>source of kernel {number}</summary><pre>{escape(kernel.source)}</pre></details>"
            for number, kernel in enumerate(self.kernels, 1)
        )
        return self.svg() + sources if self.kernels else None


def explain(x: Any) -> Explanation:
    """The kernels that would compute `x`, with their CUDA source. Nothing is run. A notebook draws them.

    >>> x = braze.linspace(0, 1, 1000)
    >>> braze.synchronize()
    >>> (kernel,) = braze.explain(braze.sum(x * x + 1)).kernels
    >>> print(kernel.summary())
    kernel over (1000,): multiply, add, add.reduce
      reads array0 (float64, 8000 bytes)
      writes array1 (float64, 8 bytes)
    """
    names: dict[int, str] = {}

    def arrays(operands: list[tuple[int, numpy.dtype, int]]) -> tuple[Memory, ...]:
        found = [Memory(names.setdefault(key, f"array{len(names)}"), dtype, nbytes) for key, dtype, nbytes in operands]
        return tuple(dict.fromkeys(found))

    return Explanation(
        tuple(
            Kernel(
                facts["shape"], tuple(facts["ops"]), arrays(facts["reads"]), arrays(facts["writes"]), facts["source"]
            )
            for facts in _core.pending_kernels(x)
        )
    )

"""A plan as SVG: a row for each kernel, between the arrays that it reads and those that it writes."""

import textwrap
from collections.abc import Iterator, Sequence
from html import escape
from typing import TYPE_CHECKING

from braze._reports.units import byte_text

if TYPE_CHECKING:
    from braze._reports.explain import Kernel, Memory

_LINE, _PADDING, _GAP = 16, 6, 10  # pixels
_ARRAY_WIDTH, _ARROW_WIDTH, _KERNEL_WIDTH, _KERNEL_CHARACTERS = 150, 40, 300, 38
_KERNEL_LEFT = 1 + _ARRAY_WIDTH + _ARROW_WIDTH
_KERNEL_RIGHT = _KERNEL_LEFT + _KERNEL_WIDTH
_ARRAY_PITCH = 2 * _LINE + 2 * _PADDING + _GAP
_HUES = 210, 30, 130, 330, 270, 55, 180, 0


def _box(left: float, middle: float, width: float, lines: Sequence[str], colour: str) -> Iterator[str]:
    """The first line is its title. Text takes the page's colour, so that dark themes work."""
    height = _LINE * len(lines) + 2 * _PADDING
    top = middle - height / 2
    yield (
        f'<rect x="{left}" y="{top}" width="{width}" height="{height}" rx="6" '
        f'fill="{colour}" fill-opacity="0.2" stroke="{colour}"/>'
    )
    for index, line in enumerate(lines):
        place = f'x="{left + width / 2}" y="{top + _PADDING + _LINE * (index + 0.75)}"'
        yield f'<text {place} font-weight="{"normal" if index else "bold"}">{escape(line)}</text>'


def _arrow(x: float, y: float, end_y: float) -> str:
    end, bend = x + _ARROW_WIDTH, x + _ARROW_WIDTH / 2
    curve = f"M{x},{y} C{bend},{y} {bend},{end_y} {end - 6},{end_y} H{end}"
    return f'<path d="{curve} m-6,-4 l6,4 l-6,4" fill="none" stroke="currentColor"/>'


def _stacked(arrays: Sequence["Memory"], middle: float) -> Iterator[tuple["Memory", float]]:
    return ((array, middle + _ARRAY_PITCH * (index - (len(arrays) - 1) / 2)) for index, array in enumerate(arrays))


def draw(kernels: Sequence["Kernel"]) -> str:
    """An array keeps its colour from row to row."""
    parts: list[str] = []
    hues: dict[str, int] = {}
    top = 0.0

    def draw_array(array: "Memory", left: float, middle: float) -> None:
        hue = hues.setdefault(array.name, _HUES[len(hues) % len(_HUES)])
        lines = array.name, f"{array.dtype}, {byte_text(array.nbytes)}"
        parts.extend(_box(left, middle, _ARRAY_WIDTH, lines, f"hsl({hue}, 70%, 50%)"))

    for number, kernel in enumerate(kernels, 1):
        lines = textwrap.wrap(f"kernel {number} over {kernel.shape}", _KERNEL_CHARACTERS)
        lines += textwrap.wrap(", ".join(kernel.ops), _KERNEL_CHARACTERS)
        arrays = max(len(kernel.reads), len(kernel.writes))
        height = max(_LINE * len(lines) + 2 * _PADDING + _GAP, _ARRAY_PITCH * arrays) + _GAP
        middle, top = top + height / 2, top + height
        parts.extend(_box(_KERNEL_LEFT, middle, _KERNEL_WIDTH, lines, "gray"))
        for array, y in _stacked(kernel.reads, middle):
            draw_array(array, 1, y)
            parts.append(_arrow(_KERNEL_LEFT - _ARROW_WIDTH, y, middle))
        for array, y in _stacked(kernel.writes, middle):
            draw_array(array, _KERNEL_RIGHT + _ARROW_WIDTH, y)
            parts.append(_arrow(_KERNEL_RIGHT, middle, y))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_KERNEL_RIGHT + _KERNEL_LEFT}" height="{top}" '
        f'fill="currentColor" font-family="monospace" font-size="12" text-anchor="middle">{"".join(parts)}</svg>'
    )

"""Shows what each line of a program costs. The engine keeps the totals: see csrc/core/ledger.h."""

import contextlib
import functools
import linecache
import os
import struct
import sys
import time
from collections.abc import Callable, Iterator
from html import escape
from types import FrameType
from typing import Any, NamedTuple

from braze import _core
from braze._installed import is_installed
from braze._ipython import running_shell
from braze._reports.units import byte_text, time_text


class Line(NamedTuple):
    """The totals of one line of source. A fused kernel counts for the line of its last operation."""

    file: str
    number: int
    source: str
    operations: int
    kernels: int
    device_bytes: int
    uploaded_bytes: int
    downloaded_bytes: int
    compiles: int
    compile_seconds: float
    waits: int
    wait_seconds: float
    fallbacks: int


_TOTALS = Line._fields[3:]
_ACCOUNT = struct.Struct(f"{len(_TOTALS)}q")
_FOLDER = os.path.dirname(_core.__file__) + os.sep

# Deferred operations point into these, so none is ever dropped, replaced or resized.
_accounts: dict[tuple[str, int], bytearray] = {}
_running: list["Profile"] = []


@functools.cache
def _is_library(file: str) -> bool:
    return file.startswith((_FOLDER, "<frozen ")) or (not file.startswith("<") and is_installed(file))


def _current_place() -> tuple[str, int]:
    """The innermost line of the user's own code or, in a thread that runs none, outside braze."""
    frame: FrameType | None = sys._getframe()
    place = None
    while frame is not None:
        file = frame.f_code.co_filename
        if not _is_library(file):
            return file, frame.f_lineno or 0
        if place is None and not file.startswith(_FOLDER):
            place = file, frame.f_lineno or 0
        frame = frame.f_back
    return place or ("<unknown>", 0)


def _current_account() -> bytearray:
    return _accounts.setdefault(_current_place(), bytearray(_ACCOUNT.size))


def _snapshot() -> dict[tuple[str, int], tuple[int, ...]]:
    return {place: _ACCOUNT.unpack(account) for place, account in _accounts.copy().items()}


def _lines_since(before: dict[tuple[str, int], tuple[int, ...]]) -> Iterator[Line]:
    for place, after in sorted(_snapshot().items()):
        totals: list[Any] = [now - then for now, then in zip(after, before.get(place, [0] * len(after)), strict=True)]
        if any(totals):
            totals = [x / 1e9 if name.endswith("seconds") else x for name, x in zip(_TOTALS, totals, strict=True)]
            yield Line(*place, linecache.getline(*place).strip(), *totals)


def _place(line: Line) -> str:
    shell = running_shell()
    cell = shell and shell.compile.format_code_name(line.file)
    return f"{cell[1] if cell else os.path.basename(line.file)}:{line.number}"


_COLUMNS: dict[str, Callable[[Line], Any]] = {
    "ops": lambda line: line.operations,
    "kernels": lambda line: line.kernels,
    "memory": lambda line: line.device_bytes and byte_text(line.device_bytes),
    "upload": lambda line: line.uploaded_bytes and byte_text(line.uploaded_bytes),
    "download": lambda line: line.downloaded_bytes and byte_text(line.downloaded_bytes),
    "compiles": lambda line: line.compiles and f"{line.compiles} in {time_text(line.compile_seconds)}",
    "waits": lambda line: line.waits and f"{line.waits} in {time_text(line.wait_seconds)}",
    "fallbacks": lambda line: line.fallbacks,
}


class Profile:
    """What `profile` gives. Its `lines` and `seconds` are filled in when the block ends."""

    def __init__(self) -> None:
        self.lines: tuple[Line, ...] = ()
        self.seconds = 0.0

    @property
    def total(self) -> Line:
        """The sums over all lines."""
        return Line("", 0, "", *(sum(getattr(line, name) for line in self.lines) for name in _TOTALS))

    def _table(self) -> list[list[str]]:
        """A heading, the lines and the total, without the columns that are empty."""
        total = self.total
        shown = {title: cell for title, cell in _COLUMNS.items() if cell(total)}
        rows = [(_place(line), line, line.source) for line in self.lines]
        rows.append(("total", total, f"{time_text(self.seconds)} in all"))
        return [
            ["line", *shown, "source"],
            *([place, *(str(cell(line) or "") for cell in shown.values()), source] for place, line, source in rows),
        ]

    def __repr__(self) -> str:
        table = self._table()
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        return "\n".join(
            "  ".join([place.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), source]).rstrip()
            for place, *cells, source in table
        )

    def _repr_html_(self) -> str:
        def row(tag: str, cells: list[str]) -> str:
            *figures, source = map(escape, cells)
            last = f'<{tag} style="text-align: left; font-family: monospace">{source}</{tag}>'
            return f"<tr>{''.join(f'<{tag}>{figure}</{tag}>' for figure in figures)}{last}</tr>"

        heading, *lines, total = self._table()
        body = "".join(row("td", line) for line in lines)
        return (
            f"<table><thead>{row('th', heading)}</thead><tbody>{body}</tbody><tfoot>{row('th', total)}</tfoot></table>"
        )


@contextlib.contextmanager
def profile() -> Iterator[Profile]:
    """Count the kernels, bytes moved, compiles, waits and fallbacks of each line that runs in the block.

    It covers every thread and device, and waits for the devices at both ends. Print the result for a table.

    >>> x = braze.ones(1000)
    >>> with braze.profile() as p:
    ...     y = braze.exp(-x * x)
    ...     for _ in range(3):
    ...         total = float(y.sum())
    >>> [(line.operations, line.waits) for line in p.lines]
    [(3, 0), (3, 3)]
    """
    result = Profile()
    _running.append(result)
    before, start = _snapshot(), time.perf_counter()
    try:
        _core.set_accountant(_current_account)
        before, start = _snapshot(), time.perf_counter()  # without the earlier work that has just been finished
        yield result
    finally:
        _running.remove(result)
        _core.set_accountant(_current_account if _running else None)
        result.seconds = time.perf_counter() - start
        result.lines = tuple(_lines_since(before))

"""Timing a device's work."""

import statistics
from typing import Any, Self

from braze import _core
from braze._streams import Event


class Timer:
    """Times the work inside each ``with`` block on a device, and keeps every run, in seconds.

    Work that was deferred before the block is not counted, and what is deferred inside it is. A result that nothing
    refers to at the end of the block is never computed, so assign it to a name.

    >>> timer = braze.Timer()
    >>> for _ in range(3):
    ...     with timer:
    ...         y = braze.ones(1000).cumsum()
    >>> len(timer.runs), timer.min <= timer.mean <= timer.max
    (3, True)
    """

    __module__ = "braze"

    def __init__(self, device: Any = None) -> None:
        self.device = _core.Device(device)
        self.runs: list[float] = []
        self._start: Event | None = None

    def start(self) -> None:
        """Begin a run, once the device is idle."""
        if self._start is not None:
            raise RuntimeError("Timer.start: the timer is already running")
        self.device.synchronize()
        self._start = Event(self.device).record()

    def stop(self) -> float:
        """End the run, wait for its work, and return its time."""
        if self._start is None:
            raise RuntimeError("Timer.stop: the timer is not running")
        start, self._start = self._start, None
        self.runs.append(Event(self.device).record().seconds_since(start))
        return self.runs[-1]

    def reset(self) -> None:
        """Forget all runs."""
        self.runs, self._start = [], None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is None:
            self.stop()
        self._start = None  # a block that fails is no run

    def _some_runs(self) -> list[float]:
        if not self.runs:
            raise ValueError("the timer has no runs yet")
        return self.runs

    @property
    def total(self) -> float:
        """The time of all runs."""
        return sum(self.runs, 0.0)

    @property
    def mean(self) -> float:
        """The time of the average run."""
        return statistics.mean(self._some_runs())

    @property
    def min(self) -> float:
        """The time of the shortest run."""
        return min(self._some_runs())

    @property
    def max(self) -> float:
        """The time of the longest run."""
        return max(self._some_runs())

    def __repr__(self) -> str:
        return f"<braze.Timer on {self.device}: {len(self.runs)} runs, {self.total:.6g} s>"

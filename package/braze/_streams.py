"""Streams and events, to order braze's work with that of other CUDA libraries, and to time it.

The driver's objects are reused and never destroyed: a library may keep a stream's handle as long as an array.
"""

import operator
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any, Self

from braze import _core

_LEGACY, _PER_THREAD = 1, 2

_entered: defaultdict[_core.Device, list["Stream"]] = defaultdict(list)
_spare_handles: defaultdict[tuple[Any, _core.Device], list[int]] = defaultdict(list)


class _Handle:
    """Something of the driver's on a GPU, and nothing on the cpu device."""

    device: _core.Device
    handle = 0
    _spares: list[int] | None = None

    def _acquire(self, create: Callable[[_core.Device], int]) -> None:
        if self.device != "cpu":
            spares = _spare_handles[create, self.device]
            self.handle = spares.pop() if spares else create(self.device)
            self._spares = spares

    def __del__(self) -> None:
        if self._spares is not None:
            self._spares.append(self.handle)

    def __reduce__(self) -> Any:
        raise TypeError(f"a {type(self).__name__} cannot be copied or pickled")

    def __repr__(self) -> str:
        return f"<braze.{type(self).__name__} {self.handle:#x} on {self.device}>"


class Stream(_Handle):
    """A CUDA stream: a new one, or another library's, given as its handle or as an object with ``__cuda_stream__``.

    Inside ``with stream:`` all of braze's work on that device, from any thread, goes to the stream. It still follows
    braze's earlier work, so arrays need no care. On the cpu device a stream does nothing.

    >>> with braze.Stream() as stream:
    ...     total = braze.arange(4).sum()
    >>> stream.synchronize()
    """

    __module__ = "braze"

    def __init__(self, device: Any = None, *, handle: Any = None) -> None:
        self.device = _core.Device(device)
        if handle is None:
            self._acquire(_core.new_stream)
            return
        self._owner = handle
        number = operator.index(handle.__cuda_stream__()[1] if hasattr(handle, "__cuda_stream__") else handle)
        if number < 0 or number == _PER_THREAD or (self.device == "cpu" and number != 0):
            raise ValueError(f"Stream: the work of {self.device} cannot go to the stream {number}")
        self.handle = 0 if self.device == "cpu" else number or _LEGACY

    @classmethod
    def current(cls, device: Any = None) -> "Stream":
        """The stream that a device's work goes to now. Unless one is entered, it is CUDA's legacy default stream."""
        entered = _entered[_core.Device(device)]
        return entered[-1] if entered else cls(device, handle=0)

    def __enter__(self) -> Self:
        if self.handle:
            _core.use_stream(self.device, self.handle)
        _entered[self.device].append(self)
        return self

    def __exit__(self, *error: object) -> None:
        entered = _entered[self.device]
        del entered[-1 - entered[::-1].index(self)]  # threads may leave in any order
        if self.handle:
            _core.use_stream(self.device, Stream.current(self.device).handle)

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.handle

    def record(self) -> "Event":
        """A new event that happens when the work so far on this stream is done."""
        return Event(self.device).record(self)

    def wait(self, event: "Event") -> None:
        """Make later work on this stream wait for `event`, without blocking the host."""
        if not isinstance(event, Event):
            raise TypeError(f"wait: expected a braze.Event, not {type(event).__name__}")
        if self.handle and event.handle and event._is_recorded:
            _core.queue_wait(self.device, event.handle, self.handle)
        else:
            event.synchronize()

    def synchronize(self) -> None:
        """Wait for the work on this stream, including what is still deferred."""
        self.record().synchronize()


class Event(_Handle):
    """A point in a device's work, to wait for or to measure time from.

    >>> start = braze.Event().record()
    >>> y = braze.ones(1000).cumsum()
    >>> braze.Event().record().seconds_since(start) >= 0
    True

    ``with`` records it at the end of a block, and times the block:

    >>> with braze.Event() as event:
    ...     y = y.cumsum()
    >>> event.seconds >= 0
    True
    """

    __module__ = "braze"
    _is_recorded = False
    _start: "Event | None" = None

    def __init__(self, device: Any = None) -> None:
        self.device = _core.Device(device)
        self._acquire(_core.new_event)

    def record(self, stream: Stream | None = None) -> Self:
        """Start all deferred work, and place the event after it on `stream`, or on the current one."""
        stream = Stream.current(self.device) if stream is None else stream
        if not isinstance(stream, Stream):
            raise TypeError(f"record: expected a braze.Stream, not {type(stream).__name__}; see Stream(handle=...)")
        if stream.device != self.device:
            raise ValueError(f"record: the event is on {self.device}, but the stream is on {stream.device}")
        if self.handle:
            _core.record_event(self.device, self.handle, stream.handle)
        else:
            self.device.synchronize()
            self._time = time.perf_counter()
        self._is_recorded = True
        return self

    def __enter__(self) -> Self:
        self._is_recorded = False
        self._start = Event(self.device).record()
        return self

    def __exit__(self, *error: object) -> None:
        self.record()

    @property
    def seconds(self) -> float:
        """The device's time for the event's ``with`` block; waits for it."""
        if self._start is None or not self._is_recorded:
            raise ValueError("seconds: the event has not ended a `with` block")
        return self.seconds_since(self._start)

    @property
    def done(self) -> bool:
        """Whether nothing is left to wait for."""
        return not (self.handle and self._is_recorded) or _core.has_happened(self.device, self.handle)

    def synchronize(self) -> None:
        """Wait until the event has happened."""
        if self.handle and self._is_recorded:
            _core.wait_for_event(self.device, self.handle)

    def seconds_since(self, start: "Event") -> float:
        """The device's time from `start` to this event; waits for both."""
        if not (self._is_recorded and start._is_recorded and start.device == self.device):
            raise ValueError("seconds_since: both events must have been recorded, on one device")
        if not self.handle:
            return self._time - start._time
        start.synchronize()
        self.synchronize()
        return _core.milliseconds_between(self.device, start.handle, self.handle) / 1000

"""Compiled kernels on disk. The cache is disposable: any entry that cannot be used is compiled again."""

import contextlib
import functools
import hashlib
import os
import queue
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

from braze import _core, _libraries

MAX_BYTES = 512 << 20
_DIGEST_BYTES = hashlib.sha256().digest_size


def directory() -> Path:
    """BRAZE_CACHE_DIR, or else the user's own cache folder."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("BRAZE_CACHE_DIR") or Path("/", home, "braze"))  # an unknown home stays "~"


@functools.cache
def _toolchain(driver_version: int) -> bytes:
    """Stands for all that shapes a kernel besides its source: NVRTC, its options and the included files."""
    paths = _libraries.locate("nvrtc", driver_version), _core.__file__
    builds = [(os.path.realpath(path), os.path.getsize(path), os.path.getmtime(path)) for path in paths]
    facts = builds, _core.kernel_files()
    return hashlib.sha256(repr(facts).encode()).digest()


def _read(path: Path, key: bytes) -> bytes | None:
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:  # opening a pipe would wait
            # An entry is code, so only the user's own are trusted.
            entry = file.read() if os.fstat(file.fileno()).st_uid == os.geteuid() else b""
    except OSError:
        return None
    image = entry[_DIGEST_BYTES:]
    return image if hashlib.sha256(key + image).digest() == entry[:_DIGEST_BYTES] else None


def _write(path: Path, key: bytes, image: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(path.suffix, dir=path.parent)  # if it is left behind, a trim counts it
    try:
        with open(descriptor, "wb") as file:
            file.write(hashlib.sha256(key + image).digest() + image)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _trim(folder: Path) -> None:
    entries = sorted(((path.stat(), path) for path in folder.glob("*.kernel")), key=lambda pair: -pair[0].st_atime)
    total = 0
    for facts, path in entries:
        total += facts.st_size
        if total > MAX_BYTES:
            path.unlink(missing_ok=True)


def _add(path: Path, key: bytes, build: Callable[[], bytes]) -> bytes:
    image = build()
    with contextlib.suppress(OSError):  # a full or read-only disk only costs time
        _write(path, key, image)
        if key[0] < 8:  # one write in 32
            _trim(path.parent)
    return image


def _interruptibly(work: Callable[[], bytes]) -> bytes:
    """NVRTC cannot be stopped, so the main thread leaves it to another, which fills the cache even after Ctrl-C."""
    main = threading.main_thread()
    if threading.current_thread() is not main or not main.is_alive():  # no thread starts once Python is exiting
        return work()
    outcomes: queue.SimpleQueue[bytes | Exception] = queue.SimpleQueue()

    def run() -> None:
        try:
            outcomes.put(work())
        except Exception as error:
            outcomes.put(error)

    threading.Thread(target=run, name="braze-compiler").start()
    outcome = outcomes.get()
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def cached(recipe: bytes, build: Callable[[], bytes]) -> bytes:
    """What `build` returns, now or in an earlier call with this `recipe`, which holds all that shapes it."""
    key = hashlib.sha256(recipe).digest()
    path = directory() / f"{key.hex()}.kernel"
    return _read(path, key) or _interruptibly(lambda: _add(path, key, build))


def image_of(source: str, architecture: int, driver_version: int) -> bytes:
    """The machine code for CUDA source."""
    recipe = _toolchain(driver_version) + f"{architecture} {source}".encode()
    return cached(recipe, lambda: _core.compile_source(source, architecture))

"""Compiled kernels on disk. The cache is disposable: any entry that cannot be used is compiled again."""

import contextlib
import functools
import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from braze import _core, _libraries

MAX_BYTES = 512 << 20
_DIGEST_BYTES = hashlib.sha256().digest_size


def directory() -> Path:
    """BRAZE_CACHE_DIR, or else the user's own cache folder."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("BRAZE_CACHE_DIR") or Path(home, "braze"))


@functools.cache
def _toolchain(driver_version: int) -> bytes:
    """Stands for all that shapes a kernel besides its source: NVRTC, its options and the included files."""
    builds = [os.stat(path) for path in (_libraries.locate("nvrtc", driver_version), _core.__file__)]
    facts = [(build.st_size, build.st_mtime_ns) for build in builds], _core.kernel_files()
    return hashlib.sha256(repr(facts).encode()).digest()


def _read(path: Path, key: bytes) -> bytes | None:
    try:
        with path.open("rb") as file:
            # An entry is code, so only the user's own are trusted.
            entry = file.read() if os.fstat(file.fileno()).st_uid == os.geteuid() else b""
    except OSError:
        return None
    image = entry[_DIGEST_BYTES:]
    return image if hashlib.sha256(key + image).digest() == entry[:_DIGEST_BYTES] else None


def _write(path: Path, key: bytes, image: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, suffix=path.suffix) as file:
        file.write(hashlib.sha256(key + image).digest() + image)
        file.flush()
        path.unlink(missing_ok=True)
        os.link(file.name, path)  # appears whole or not at all


def _trim(folder: Path) -> None:
    entries = sorted(((path.stat(), path) for path in folder.glob("*.kernel")), key=lambda pair: -pair[0].st_atime)
    total = 0
    for facts, path in entries:
        total += facts.st_size
        if total > MAX_BYTES:
            path.unlink(missing_ok=True)


def cached(recipe: bytes, build: Callable[[], bytes]) -> bytes:
    """What `build` returns, now or in an earlier call with this `recipe`, which holds all that shapes it."""
    key = hashlib.sha256(recipe).digest()
    path = directory() / f"{key.hex()}.kernel"
    image = _read(path, key)
    if image is None:
        image = build()
        with contextlib.suppress(OSError):  # a full or read-only disk only costs time
            _write(path, key, image)
            if key[0] < 8:  # one write in 32
                _trim(path.parent)
    return image


def image_of(source: str, architecture: int, driver_version: int) -> bytes:
    """The machine code for CUDA source."""
    recipe = _toolchain(driver_version) + f"{architecture} {source}".encode()
    return cached(recipe, lambda: _core.compile_source(source, architecture))

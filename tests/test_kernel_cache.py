"""The cache of compiled kernels on disk."""

import errno
import importlib.util
import os
import signal
import stat
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from braze import _core, _libraries


@pytest.fixture
def compiled(monkeypatch, tmp_path):
    """The sources given to a stand-in compiler, whose library is the file `nvrtc`."""
    sources = []

    def compile_source(source, architecture):
        sources.append(source)
        return f"{source} for {architecture}".encode()

    (tmp_path / "nvrtc").write_text("one release")
    monkeypatch.setattr(_core, "compile_source", compile_source)
    monkeypatch.setattr(_libraries, "locate", lambda library, driver_version: os.fsencode(tmp_path / library))
    monkeypatch.setenv("BRAZE_CACHE_DIR", str(tmp_path / "cache"))
    return sources


def new_cache():
    """The module as a new process would have it, which is also without the emulator's changes."""
    spec = importlib.util.find_spec("braze._kernel_cache")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def image(source="a", architecture=90):
    return new_cache().image_of(source, architecture, 13000)


def entries():
    return sorted(new_cache().directory().iterdir())


def test_a_later_process_compiles_nothing(compiled):
    assert image() == image() == b"a for 90"
    assert compiled == ["a"]
    assert len(entries()) == 1


def test_each_source_and_architecture_has_its_own_entry(compiled):
    for _ in range(2):
        assert [image("a", 90), image("b", 90), image("a", 80)] == [b"a for 90", b"b for 90", b"a for 80"]
    assert compiled == ["a", "b", "a"]


def test_another_compiler_or_other_kernel_files_compile_again(compiled, tmp_path, monkeypatch):
    image()
    (tmp_path / "nvrtc").write_text("a later release")
    image()
    monkeypatch.setattr(_core, "kernel_files", lambda: {"cuda/tile.cuh": "changed"})
    image()
    assert compiled == ["a"] * 3


@pytest.mark.parametrize(
    "damage",
    [lambda entry: b"", lambda entry: entry[:-1], lambda entry: entry[:-1] + b"!"],
    ids=["empty", "cut", "bit"],
)
def test_a_damaged_entry_is_replaced(compiled, damage):
    image()
    (path,) = entries()
    path.write_bytes(damage(path.read_bytes()))
    assert image() == image() == b"a for 90"
    assert compiled == ["a"] * 2


def test_an_entry_under_the_wrong_name_is_not_used(compiled):
    image("a")
    image("b")
    first, second = entries()
    first.write_bytes(second.read_bytes())
    assert [image("a"), image("b")] == [b"a for 90", b"b for 90"]
    assert len(compiled) == 3


def test_only_the_users_own_entries_are_trusted(compiled, monkeypatch):
    image()
    assert stat.S_IMODE(new_cache().directory().stat().st_mode) == 0o700
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    image()
    assert compiled == ["a"] * 2


def test_a_folder_that_cannot_be_made_costs_only_time(compiled, tmp_path, monkeypatch):
    monkeypatch.setenv("BRAZE_CACHE_DIR", str(tmp_path / "nvrtc" / "below a file"))
    assert image() == image() == b"a for 90"
    assert compiled == ["a"] * 2


def test_racing_writers_leave_one_whole_entry(compiled):
    cache = new_cache()
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: cache.image_of("a", 90, 13000), range(32))) == {b"a for 90"}
    compiled.clear()
    assert image() == b"a for 90"
    assert (compiled, len(entries())) == ([], 1)


def test_the_cache_is_trimmed_and_other_files_are_left(compiled, tmp_path):
    cache = new_cache()
    cache.MAX_BYTES = 0
    image()
    (first,) = entries()
    notes = cache.directory() / "notes.txt"
    notes.write_text("not an entry")
    for number in range(2000):  # about one write in 32 trims
        cache.image_of(str(number), 90, 13000)
        if not first.exists():
            break
    assert entries() == [notes]


def test_the_folder_follows_the_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.delenv("BRAZE_CACHE_DIR", raising=False)
    assert new_cache().directory() == tmp_path / ".cache" / "braze"
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "xdg"))
    assert new_cache().directory() == tmp_path / "xdg" / "braze"
    monkeypatch.setenv("BRAZE_CACHE_DIR", str(tmp_path / "chosen"))
    assert new_cache().directory() == tmp_path / "chosen"


WORKER = """
import os, resource, signal, sys
from braze import _kernel_cache

def code(number):
    return bytes([number]) * 100_000

{}
for number in range(40):
    assert _kernel_cache.cached(bytes([number]), lambda: code(number)) == code(number)
"""
LIMITED_FILES = "resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))"


@pytest.fixture
def workers(device, monkeypatch, tmp_path):
    """Runs a process after each prelude, all at once on one cache, and returns their exit statuses."""
    if device != "cpu":
        pytest.skip("the cache is the same for every device")
    monkeypatch.setenv("BRAZE_CACHE_DIR", str(tmp_path / "a b; $(exit) 'cache'"))

    def run(*preludes):
        started = [subprocess.Popen([sys.executable, "-B", "-c", WORKER.format(prelude)]) for prelude in preludes]
        return [process.wait() for process in started]

    return run


def test_eight_processes_while_some_trim_it(workers):
    assert workers(*["", "_kernel_cache.MAX_BYTES = 0"] * 4) == [0] * 8
    assert all(path.stat().st_size > 100_000 for path in entries())


def test_a_process_killed_in_the_middle_of_a_write(workers):
    fatal = "signal.signal(signal.SIGXFSZ, signal.SIG_DFL); resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); "
    assert workers(fatal + LIMITED_FILES) == [-signal.SIGXFSZ]
    assert [path.stat().st_size for path in entries()] == [50_000]
    assert workers("") == [0]


def test_a_full_disk_leaves_no_scraps(workers):
    assert workers(LIMITED_FILES) == [0]
    assert entries() == []


def test_a_read_only_home(compiled, monkeypatch):
    image("a")

    def refuse(*arguments, **options):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(tempfile, "mkstemp", refuse)  # permissions would not stop root
    assert [image("a"), image("b")] == [b"a for 90", b"b for 90"]
    assert (compiled, len(entries())) == (["a", "b"], 1)


def test_a_pipe_in_place_of_an_entry_is_not_waited_for(compiled):
    image()
    (path,) = entries()
    path.unlink()
    os.mkfifo(path)
    assert image() == b"a for 90"
    assert path.is_file()

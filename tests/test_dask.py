"""braze's arrays as Dask's chunks, in one process and on a cluster."""

import os
import signal
import subprocess
import sys
import time
from importlib import metadata

import numpy
import pytest
from oracle import sample

import braze

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")
pytest.importorskip("braze._dask")

X = sample((60, 12))
HAS_ENTRY_POINTS = bool(metadata.entry_points(group="dask.sizeof", name="braze"))


def smooth(block):
    return block + numpy.roll(block, 1, axis=0) + numpy.roll(block, -1, axis=1)


PROGRAMS = {
    "dot": lambda x: da.dot(x.T, x),
    "matmul": lambda x: x @ x.T,
    "einsum": lambda x: da.einsum("ij,ij->j", x, x),
    "svd": lambda x: da.linalg.svd(x.rechunk((20, -1))),
    "fft": lambda x: da.fft.fft(x.rechunk((20, -1))),
    "cumsum": lambda x: (x.cumsum(0), da.cumsum(x, 1, method="blelloch")),
    "reductions": lambda x: (x.sum(), x.mean(0), x.std(1), x.max(), (x > 2).any(0), da.nanmean(x, 0)),
    "standardise": lambda x: (x - x.mean(0)) / x.std(0),
    "map_overlap": lambda x: (x.map_overlap(smooth, 1, "periodic"), x.map_overlap(smooth, 1, 0.0)),
    "rearranging": lambda x: da.concatenate([x.rechunk((7, 5)), x[::-1]]).T,
}


@pytest.fixture(autouse=True)
def in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def as_tuple(results):
    return results if isinstance(results, tuple) else (results,)


@pytest.mark.parametrize("name", PROGRAMS)
def test_chunks_stay_on_the_device(name, device):
    host = da.from_array(X, (20, 6))
    program = as_tuple(PROGRAMS[name](host.to_backend("braze").persist()))
    with braze.profile() as profile:
        results = dask.compute(*program)
    for got, want in zip(results, dask.compute(*as_tuple(PROGRAMS[name](host))), strict=True):
        assert got.device == device
        assert isinstance(got, braze.ndarray | braze.scalar)
        numpy.testing.assert_allclose(got.get(), want, rtol=1e-10, atol=1e-12, strict=True)
    assert profile.total.uploaded_bytes == profile.total.fallbacks == 0
    assert profile.total.downloaded_bytes < X[:20, :6].nbytes / 10  # such as a factorisation's status


def test_many_threads_share_the_device():
    data = sample((4000, 40))

    def program(x):
        return ((x - x.mean(0)).cumsum(0).map_overlap(smooth, 1, "reflect") ** 2).T @ x

    want = program(da.from_array(data, (400, 20))).compute()
    got = program(da.from_array(data, (400, 20)).to_backend("braze")).compute(scheduler="threads", num_workers=8)
    numpy.testing.assert_allclose(got.get(), want, atol=1e-12 * abs(want).max())


@pytest.mark.filterwarnings("ignore::braze.FallbackWarning")  # argmax uses records; silent if Dask is in site-packages
def test_other_functions_agree():
    def program(x):
        return dask.compute(x.argmax(0), da.percentile(x[:, 0], [10, 50]), x[[5, 50, 2]], x[x > 1], da.topk(x, 2, 0))

    for got, want in zip(*(program(da.from_array(xp.asarray(X), (20, 6))) for xp in (braze, numpy)), strict=True):
        numpy.testing.assert_allclose(numpy.asarray(got), want, strict=True)


def test_the_backend_makes_and_converts_chunks():
    with dask.config.set({"array.backend": "braze"}):
        made = da.ones(4, chunks=2), da.zeros(4, dtype=int), da.full(4, 2.5), da.arange(4, chunks=3), da.empty(0)
    for array, want in zip(made, [[1.0] * 4, [0] * 4, [2.5] * 4, [0, 1, 2, 3], []], strict=True):
        assert type(array._meta) is type(array.compute()) is braze.ndarray
        host = array.to_backend("numpy").compute()
        assert type(host) is numpy.ndarray
        numpy.testing.assert_array_equal(host, want, strict=True)
    for mixed in made[0] + braze.arange(4), braze.arange(4) + made[0]:
        assert isinstance(mixed, da.Array)
        assert mixed.compute().tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize("make", [da.random.default_rng, da.random.RandomState])
def test_random_chunks_are_drawn_on_the_device(make):
    with dask.config.set({"array.backend": "braze"}), braze.profile() as profile:
        first, again, other = (make(seed).normal(size=20_000, chunks=10_000).compute() for seed in (1, 1, 2))
    assert profile.total.uploaded_bytes == 0
    assert (first == again).all()
    assert abs(braze.corrcoef([first[:10_000], first[10_000:], other[:10_000]]) - braze.eye(3)).max() < 0.05
    assert abs(first.std() - 1) < 0.05


def test_tokens_and_sizes():
    a = braze.array(X)
    tokens = [dask.base.tokenize(value) for value in (a, a.T, a + 1, a.astype("float32"), X, a[0, 0], a[0, 0, ...])]
    assert len(set(tokens)) == len(tokens)
    assert dask.base.tokenize(a * 1) == tokens[0]
    assert dask.sizeof.sizeof(a) == X.nbytes


def test_a_chunk_travels_as_one_frame_of_its_elements():
    a = braze.array(X).T
    with braze.profile() as profile:
        header, frames = distributed.protocol.serialize(a)
        back = distributed.protocol.deserialize(header, frames)
    assert memoryview(frames[-1]).nbytes == profile.total.downloaded_bytes == profile.total.uploaded_bytes == X.nbytes
    assert len(frames[0]) < 1000
    assert back.strides == a.strides
    assert (back == a).all()


@pytest.mark.skipif(not HAS_ENTRY_POINTS, reason="braze is not installed")
def test_dask_finds_braze_and_does_not_import_it_early(device):
    script = """if True:
        import sys, dask.array as da, dask.sizeof
        assert "braze" not in sys.modules
        import braze
        assert dask.sizeof.sizeof(braze.ones(1000)) == 8000
        assert dask.backends.detect_entrypoints("dask.array.backends")["braze"].load().__module__ == "braze._dask"
    """
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"BRAZE_DEVICE": str(device)}, check=True)


def device_of(chunk):
    return str(chunk.device)


def held_up(chunk, gate):
    """Tells the test which process has got this far, and stops there until the test opens the gate."""
    (gate / f"{os.getpid()}.arrived").touch()
    while not (gate / "open").exists():
        time.sleep(0.01)
    return chunk


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # the killed worker's sockets
def test_a_cluster_spills_and_survives_the_loss_of_a_worker(device, tmp_path):
    data = sample((8000, 50))
    settings = {
        "scheduler": None,
        "distributed.worker.memory.target": data.nbytes / 8 / 8e9,
        "distributed.worker.memory.spill": False,
    }
    with (
        dask.config.set(settings),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit=8e9,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            local_directory=str(tmp_path),
            env={"BRAZE_DEVICE": str(device)},
            preload=[] if HAS_ENTRY_POINTS else ["braze._dask"],
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        chunks = da.from_array(data, (500, -1)).to_backend("braze").persist()
        assert set(client.gather(client.map(device_of, distributed.futures_of(chunks)))) == {str(device)}
        assert all(client.run(lambda dask_worker: len(dask_worker.data.slow)).values())

        x = chunks.map_blocks(held_up, gate=tmp_path, meta=chunks._meta)
        job = client.compute([da.dot(x.T, x), x.cumsum(0)])
        wait_until(lambda: len(list(tmp_path.glob("*.arrived"))) == 2)
        os.kill(int(next(tmp_path.glob("*.arrived")).stem), signal.SIGKILL)
        (tmp_path / "open").touch()
        gram, running = (future.result(timeout=60) for future in job)
        wait_until(lambda: len(client.nthreads()) == 2)  # its replacement, which must not be starting at the close
    assert gram.device == running.device == device
    numpy.testing.assert_allclose(gram.get(), data.T @ data, atol=1e-9)
    numpy.testing.assert_allclose(running.get(), data.cumsum(0), atol=1e-9)

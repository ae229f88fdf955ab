"""braze.profile."""

import threading
import warnings

import numpy
import pytest

import braze

N = 5000


def by_source(profile):
    return {line.source: line for line in profile.lines}


@pytest.mark.emulated
def test_costs_go_to_the_lines_that_cause_them():
    host = numpy.ones(N)
    with braze.profile() as profile:
        x = braze.asarray(host)
        square = x * x
        y = square + x[::-1]
        del square
        y.get()
    lines = by_source(profile)
    assert list(lines) == ["x = braze.asarray(host)", "square = x * x", "y = square + x[::-1]", "y.get()"]
    assert [line.uploaded_bytes for line in lines.values()] == [8 * N, 0, 0, 0]
    assert [line.operations for line in lines.values()] == [0, 1, 1, 0]
    assert [line.kernels for line in lines.values()] == [0, 0, 1, 0]
    assert [line.device_bytes for line in lines.values()] == [0, 0, 16 * N, 0]
    assert [(line.waits, line.downloaded_bytes) for line in lines.values()] == [(0, 0)] * 3 + [(1, 8 * N)]
    assert 0 < profile.total.wait_seconds < profile.seconds


def test_earlier_work_is_left_out_and_deferred_work_is_not():
    x = braze.ones(N) * 2
    with braze.profile() as profile:
        y = x + 1
    y.get()
    assert (profile.total.kernels, profile.total.waits) == (1, 0)


def test_library_calls_waits_and_fallbacks_are_counted():
    a = braze.ones((300, 300))
    with braze.profile() as profile, warnings.catch_warnings(action="ignore"):
        a @ a
        braze.fft.fft(a)
        braze.sort(a)
        braze.linalg.det(a)
        braze.synchronize()
        a.device.synchronize()
        braze.array(["text"])
    product, transform, ordering, determinant, everything, one_device, text = profile.lines
    for line in product, transform, ordering, determinant:
        assert line.kernels >= 1
        assert line.device_bytes >= a.nbytes
    assert (everything.waits, one_device.waits, text.fallbacks) == (1, 1, 1)


def test_a_users_kernel_is_counted():
    x = braze.zeros(N, "float32")
    launch = braze.custom.foreach("void number(float *x, int i) { x[i] = i; }", x)
    with braze.profile() as profile:
        launch(N)
    assert (profile.total.kernels, profile.total.device_bytes) == (1, x.nbytes)


@pytest.mark.emulated
def test_a_compile_counts_for_its_formula(device, configure):
    configure(compile_after=0)
    x = braze.asarray(numpy.arange(N, dtype="int16"))
    with braze.profile() as profile:
        y = (x ^ 5) * x - (x | 3)
        y.get()
    assert [line.compiles for line in profile.lines] == [device != "cpu", 0]
    assert (profile.total.compile_seconds > 0) == (device != "cpu")


def test_profiles_nest_cover_threads_and_end_on_errors():
    x = braze.ones(3)
    thread = threading.Thread(target=lambda: x.get())
    with braze.profile() as outer:
        with pytest.raises(ZeroDivisionError), braze.profile() as inner:
            thread.start()
            thread.join()
            _ = 1 / 0
        x.get()
    x.get()
    assert (inner.total.waits, outer.total.waits) == (1, 2)


def test_the_table_shows_source_as_text():
    x = braze.ones(N)
    with braze.profile() as profile:
        y = x < 1  # </td>
        y.get()
    heading, formula, read, total = (row.split() for row in repr(profile).splitlines())
    assert [
        title for title in heading if title != "compiles"
    ] == "line ops kernels memory download waits source".split()
    assert formula[1:5] == ["1", "1", "45", "kB"]
    assert read[-1] == "y.get()"
    assert total[0] == "total"
    assert "y = x &lt; 1  # &lt;/td&gt;" in profile._repr_html_()

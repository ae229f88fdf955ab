"""What a notebook's user meets: magics, drawings, help, and the usual companions."""

import io
import re
from xml.etree import ElementTree

import numpy
import pytest
from oracle import sample

import braze
from braze import _ipython

X = sample((3, 4))


@pytest.fixture
def shell(tmp_path, monkeypatch):
    shells = pytest.importorskip("IPython.core.interactiveshell")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setattr(shells.InteractiveShell, "init_sys_modules", lambda self: None)  # it would replace __main__
    config = pytest.importorskip("traitlets.config").Config(HistoryManager={"enabled": False})
    shell = shells.InteractiveShell.instance(config=config, user_ns={"braze": braze})
    _ipython.add_magics(shell)
    yield shell
    shells.InteractiveShell.clear_instance()


def test_a_timed_cell_waits_and_gives_its_value(shell, capsys):
    shell.run_cell("earlier = braze.ones(7).cumsum()")
    result = shell.run_cell("%%braze_time\nx = braze.ones(5) * 2\ny = x + 1\nx.shape").result
    assert result == (5,)
    assert braze.explain(shell.user_ns["y"]).kernels == ()
    assert re.match(r"[\d.]+ [num]?s, 1 fused kernel\b", capsys.readouterr().out)
    assert shell.run_cell("%braze_time {y.size}").result == {5}
    assert isinstance(shell.run_cell("%%braze_time\n1 / 0").error_in_exec, ZeroDivisionError)


def test_a_profile_names_cells(shell):
    cell = "with braze.profile() as p:\n    braze.ones(3).get()\np"
    html = shell.run_cell(cell, store_history=True).result._repr_html_()
    row = [cell.text for cell in ElementTree.fromstring(html).find("tbody/tr")]
    assert re.fullmatch(r"In\[\d+\]:2", row[0])
    assert row[-1] == "braze.ones(3).get()"


def test_names_complete(shell):
    from IPython.core.completer import provisionalcompleter

    shell.Completer.use_jedi = False
    shell.run_cell("a = braze.ones(3)")
    for start, want in ("braze.hist", "histogram"), ("braze.linalg.sv", "svd"), ("a.cum", "cumsum"):
        with provisionalcompleter():
            found = [completion.text for completion in shell.Completer.completions(start, len(start))]
        assert any(text.endswith(want) for text in found)


def test_explain_draws_each_kernel_with_its_arrays():
    x = braze.asarray(numpy.ones(50_000))
    plan = braze.explain(braze.exp(x - x.max()))
    drawing, *sources = ElementTree.fromstring(f"<div>{plan._repr_html_()}</div>")
    texts = [element.text for element in drawing.iterfind("{*}text")]
    assert [text for text in texts if text.startswith("kernel")] == [f"kernel {n} over (50000,)" for n in (1, 2)]
    assert {"maximum.reduce", "subtract, exp", "float64, 400 kB"} <= set(texts)
    assert texts.count("array1") == 2  # the first writes it, and the second reads it
    assert [details.find("pre").text for details in sources] == [kernel.source for kernel in plan.kernels]
    assert braze.explain(x)._repr_html_() is None


def test_matplotlib_draws_what_it_draws_for_numpy():
    figures = pytest.importorskip("matplotlib.figure")

    def picture(a):
        figure = figures.Figure(figsize=(2, 2))
        axes = figure.add_axes((0, 0, 1, 1))
        axes.imshow(a, vmin=a.min(), vmax=a.max())
        axes.plot(a[0], a.T)
        axes.scatter(a[0], a[1], c=a[2])
        axes.hist(a.ravel())
        axes.fill_between(a[0], a[1], where=a[2] < 0)
        axes.axvline(a.max())
        figure.savefig(pixels := io.BytesIO(), format="raw")
        return pixels.getvalue()

    assert picture(braze.asarray(X)) == picture(X)


def test_pandas_takes_arrays():
    pandas = pytest.importorskip("pandas")

    def table(a):
        frame = pandas.DataFrame(a, index=a[:, 0]).assign(total=a.sum(axis=1))
        return frame.assign(scaled=a[:, 1] * frame.total, series=pandas.Series(a[:, 2], index=frame.index))

    pandas.testing.assert_frame_equal(table(braze.asarray(X)), table(X))


def test_xarray_computes_on_the_device(device):
    xarray = pytest.importorskip("xarray")

    def analysis(a):
        field = xarray.DataArray(a, dims=("x", "y"), coords={"y": [0, 1, 2, 4]})
        anomaly = (field - field.mean("x")).where(field > -1)
        return xarray.concat([anomaly, numpy.sin(field)], "x").rolling(y=2).mean().fillna(0).integrate("y")

    got = analysis(braze.asarray(X))
    assert got.data.device == device
    numpy.testing.assert_allclose(got.to_numpy(), analysis(X).data, strict=True)

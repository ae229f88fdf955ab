"""Puts a bar chart above each table that has the class "chart". Its bars are the column headed "speedup"."""

import io
import re
from typing import Any

import matplotlib
from docutils import nodes
from matplotlib.figure import Figure


def _svg(speedups: dict[str, float]) -> str:
    figure = Figure(figsize=(7.5, 0.7 + 0.2 * len(speedups)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(list(speedups), [speedup - 1 for speedup in speedups.values()], left=1)
    axes.bar_label(bars, [f"{speedup:g}" for speedup in speedups.values()], padding=3, fontsize=8)
    axes.axvline(1, color="black", linewidth=0.8)
    limits = min(1, *speedups.values()) / 1.3, max(1, *speedups.values()) * 1.3
    axes.set(xscale="log", xlim=limits, ylim=(len(speedups) - 0.4, -0.6), xlabel="times as fast")
    ticks = [tick for power in range(-1, 4) for n in (1, 2, 5) if limits[0] <= (tick := n * 10**power) <= limits[1]]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.minorticks_off()
    axes.tick_params(labelsize=9)
    axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.hashsalt": "braze"}):
        figure.savefig(text := io.StringIO(), format="svg", metadata={"Date": None})
    return '<svg style="max-width: 100%; height: auto"' + text.getvalue().partition("<svg")[2]


def _add_charts(app: Any, document: nodes.document) -> None:
    for table in [table for table in document.findall(nodes.table) if "chart" in table["classes"]]:
        heading, *rows = ([cell.astext() for cell in row] for row in table.findall(nodes.row))
        column = heading.index("speedup")
        speedups = {row[0]: float(found[0]) for row in rows if (found := re.match(r"[\d.]+", row[column]))}
        table.parent.insert(table.parent.index(table), nodes.raw("", _svg(speedups), format="html"))


def setup(app: Any) -> None:
    app.connect("doctree-read", _add_charts)

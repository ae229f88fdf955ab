"""Time every public function on a small and a large input, under braze, CuPy and NumPy.

A time is the median wall clock, in microseconds, of one call followed by a wait for the device. It is taken after
up to 80 such calls, by when every library has compiled what it is going to. Small calls are so brief that one
disturbance can spoil all of a row's, so they are timed in three rounds, and the median round counts.
First, worker processes share out the calls: they fill the libraries' kernel caches, and compare braze's results
with NumPy's, if NumPy is among the libraries. Its times on large inputs come from there: one call, on one core,
beside the other workers. Then one process takes all the other times. The exit status is 1 if a function has no entry in
function_cases.py, or if braze raises, falls back or differs from NumPy.
"""

import argparse
import contextlib
import functools
import inspect
import json
import multiprocessing
import os
import re
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy
from function_cases import INPUTS, NOT_TIMED, OVERWRITTEN, SIZES, Case, cases
from run import open_library

import braze
from braze import _background
from braze._fallback import StandIn

Row = dict[str, Any]  # microseconds under each library's name, and "fault" if braze has one

CASES = {case.name: case for case in cases()}
WARM_UP_CALLS, FEWEST_TIMED_CALLS, TIMED_CALLS, ENOUGH_SECONDS = 80, 5, 31, 0.005
ROUNDS = {"small": 3, "large": 1}
PAR = 0.95
WORKER_CACHE_BYTES = 1 << 29  # all the workers share one card

library = functools.cache(open_library)


def unlisted() -> list[str]:
    """braze's versions of NumPy's functions that no entry times, under any of their names, or excuses."""
    names: dict[int, list[str]] = {}
    for prefix, module, original in [
        ("", braze, numpy),
        ("linalg.", braze.linalg, numpy.linalg),
        ("fft.", braze.fft, numpy.fft),
        ("random.", braze.random, numpy.random),
    ]:
        for name in module.__all__:
            value = getattr(module, name)
            is_function = callable(value) and not inspect.isclass(value) and not isinstance(value, StandIn)
            if is_function and value is not getattr(original, name, value):
                names.setdefault(id(value), []).append(prefix + name)
    return [aliases[0] for aliases in names.values() if {*CASES, *NOT_TIMED}.isdisjoint(aliases)]


@functools.cache
def host_input(size: str, name: str) -> numpy.ndarray:
    return INPUTS[name](SIZES[size])


def upload(xp: Any, size: str, name: str) -> Any:
    return xp.asarray(host_input(size, name))


def prepare(case: Case, size: str, xp: Any, fetch: Callable = upload) -> tuple[Callable[[], Any], list[Any]]:
    """The call as a function, and the arrays that it overwrites."""
    words = set(re.findall(r"\w+", case.body)) - ({"i", "j"} if case.group == "loop" else set())
    inputs = {name: fetch(xp, size, name) for name in INPUTS if name in words}
    written = {name: array.copy() for name, array in inputs.items() if name in OVERWRITTEN}
    scope = {"xp": xp, **vars(SIZES[size]), **inputs, **written}
    if "rng" in words:
        scope["rng"] = xp.random.default_rng()
    exec(f"def call(): {case.body}", scope)
    return scope["call"], list(written.values())


def seconds_of_each(call: Callable[[], Any], wait: Callable, fewest: int, most: int) -> list[float]:
    times: list[float] = []
    while len(times) < fewest or (len(times) < most and len(times) * min(times) < ENOUGH_SECONDS):
        result = None
        start = time.perf_counter()
        result = call()
        wait(result)
        times.append(time.perf_counter() - start)
        _background.finish()
    return times


def microseconds(call: Callable[[], Any], wait: Callable) -> float:
    wait(None)
    seconds_of_each(call, wait, 2, WARM_UP_CALLS)
    return 1e6 * statistics.median_low(seconds_of_each(call, wait, FEWEST_TIMED_CALLS, TIMED_CALLS))


def difference(got: Any, want: Any, values: bool) -> str:
    """How a result differs from NumPy's, at up to about 100,000 places; an empty string if it does not."""
    if isinstance(want, tuple | list):
        if len(got) != len(want):
            return f"{len(got)} results for {len(want)}"
        return next(filter(None, (difference(*pair, values) for pair in zip(got, want, strict=True))), "")
    if want is None or isinstance(want, bytes):
        return "" if type(got) is type(want) else f"gives {type(got).__name__}"
    got, want = numpy.asarray(got), numpy.asarray(want)
    if (got.shape, got.dtype) != (want.shape, want.dtype):
        return f"{got.dtype}{got.shape} for {want.dtype}{want.shape}"
    step = want.size // 100_000 | 1
    got, want = got.flat[::step], want.flat[::step]
    if want.dtype.kind in "fc":
        floor = 1e-12 * abs(want[numpy.isfinite(want)]).max(initial=0)
        same = numpy.isclose(got, want, rtol=1e-7, atol=floor, equal_nan=True)
    else:
        same = got == want
    return "" if not values or same.all() else f"{got[~same][0]} for {want[~same][0]}"


def describe(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".splitlines()[0][:120]


def check(case: Case, size: str) -> Row:
    """Compare braze with NumPy, and note NumPy's time."""
    call, written = prepare(case, size, numpy)
    start = time.perf_counter()
    try:
        want = call(), written
    except AttributeError:  # this NumPy is older than the function
        return {}
    row: Row = {"numpy": 1e6 * (time.perf_counter() - start)}
    try:
        call, written = prepare(case, size, braze)
        fault = difference((call(), written), want, case.has_fixed_values)
    except Exception as error:
        fault = describe(error)
    return {**row, "fault": fault} if fault else row


def measure(case: Case, size: str, name: str, fetch: Callable = upload) -> Row:
    xp, wait = library(name)
    try:
        return {name: microseconds(prepare(case, size, xp, fetch)[0], wait)}
    except Exception as error:  # a peer may lack the function or an option
        return {"fault" if name == "braze" else f"{name} error": describe(error)}


def quieten() -> None:
    os.environ["BRAZE_STRICT"] = "1"
    warnings.simplefilter("ignore")


def start_worker() -> None:
    quieten()
    braze.limit_memory(cached=WORKER_CACHE_BYTES)


def in_worker(task: tuple[str, str, str]) -> tuple[str, Row]:
    """Fills one library's kernel cache for a call, or with NumPy as the library, checks braze's result."""
    name, size, each = task
    if each == "numpy":
        return f"{name}/{size}", {"checked": True, **check(CASES[name], size)}
    measure(CASES[name], size, each)
    if each == "cupy":  # whose cache has no bound
        library(each)[0].get_default_memory_pool().free_all_blocks()
    return f"{name}/{size}", {}


def warm_up_all(chosen: list[Case], libraries: list[str], workers: int, deadline: float) -> dict[str, Row]:
    """The tasks go by urgency, since time may run out."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    passes = [("large", "cupy"), ("small", "cupy"), ("small", "braze"), ("large", "braze")]
    passes = [(size, name) for size, name in [*passes, ("small", "numpy"), ("large", "numpy")] if name in libraries]
    tasks = [(case.name, size, name) for size, name in passes for case in chosen]
    rows: dict[str, Row] = {}
    with multiprocessing.get_context("spawn").Pool(workers, start_worker) as pool:
        results = pool.imap_unordered(in_worker, tasks)
        for name in libraries:
            library(name)
        words = {word for case in chosen for word in re.findall(r"\w+", case.body)}
        for name in words & INPUTS.keys():  # while this process has nothing else to do
            host_input("large", name)
        with contextlib.suppress(multiprocessing.TimeoutError):  # also how a worker's death shows
            for _ in tasks:
                key, row = results.next(min(deadline - time.monotonic(), 60))
                rows.setdefault(key, {}).update(row)
    return rows


def time_round(chosen: list[Case], size: str, libraries: list[str], deadline: float) -> list[Row]:
    resident = functools.cache(upload)
    timed = [name for name in libraries if (name, size) != ("numpy", "large")]
    return [
        {key: value for name in timed for key, value in measure(case, size, name, resident).items()}
        if time.monotonic() < deadline
        else {"fault": "not reached in time"}
        for case in chosen
    ]


def time_all(chosen: list[Case], libraries: list[str], rows: dict[str, Row], deadline: float) -> None:
    for size in SIZES:
        rounds = [time_round(chosen, size, libraries, deadline) for _ in range(ROUNDS[size])]
        for case, *results in zip(chosen, *rounds, strict=True):
            row = rows.setdefault(f"{case.name}/{size}", {})
            # A wrong answer keeps its message, and earns no time.
            for key in set().union(*results) - ({"fault", "braze"} if "fault" in row else set()):
                row[key] = statistics.median_low(result[key] for result in results if key in result)
            if case.group == "loop":
                row.update({name: row[name] / SIZES[size].t ** 2 for name in {"numpy", *libraries} & row.keys()})


def speedup(row: Row, peer: str) -> float | None:
    return row[peer] / row["braze"] if peer in row and "braze" in row else None


def report(rows: dict[str, Row], libraries: list[str]) -> None:
    peers = [name for name in libraries if name != "braze"]
    print(f"{'':52}" + "".join(f"{title:>11}" for title in [*libraries, *(f"/ {peer}" for peer in peers)]))
    for key, row in sorted(rows.items(), key=lambda item: speedup(item[1], "cupy") or numpy.inf):
        cells = [f"{row[name]:.1f}" if name in row else "-" for name in libraries]
        cells += [f"{ratio:.2f}x" if (ratio := speedup(row, peer)) else "-" for peer in peers]
        print(f"{key:52}" + "".join(f"{cell:>11}" for cell in cells))
    groups = dict.fromkeys(case.group for case in CASES.values())
    for peer in peers:
        print(f"\nbraze's speed over {peer}'s: geometric mean, worst, and how many are under {PAR}x")
        for group in [*groups, "all"]:
            cells = []
            for size in SIZES:
                keys = [f"{case.name}/{size}" for case in CASES.values() if group in (case.group, "all")]
                if ratios := [ratio for key in keys if (ratio := speedup(rows.get(key, {}), peer))]:
                    mean, slow = statistics.geometric_mean(ratios), sum(ratio < PAR for ratio in ratios)
                    cells.append(f"{size} {mean:7.2f}x {min(ratios):7.2f}x {slow:3} of {len(ratios):3}")
            if cells:
                print(f"{group:10}", *cells, sep="    ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--libs", default="braze,cupy,numpy", type=lambda text: text.split(","))
    parser.add_argument("--only", default="", help="regular expression over 'group/name'")
    parser.add_argument("--json", type=Path, help="also write every row to this file")
    parser.add_argument("--workers", type=int, default=min(len(os.sched_getaffinity(0)), 16))
    parser.add_argument("--seconds", type=float, default=3600, help="stop after about this long, with what there is")
    parser.add_argument("--check", action="store_true", help="time nothing: compare small results, on any device")
    options = parser.parse_args()
    quieten()
    chosen = [case for case in CASES.values() if re.search(options.only, f"{case.group}/{case.name}")]
    if options.check:
        rows = {f"{case.name}/small": check(case, "small") for case in chosen}
    else:
        start = time.monotonic()
        rows = warm_up_all(chosen, options.libs, options.workers, start + 0.5 * options.seconds)
        checked = sum("checked" in row for row in rows.values())
        print(f"checked {checked} of {len(chosen) * len(SIZES)} calls in {time.monotonic() - start:.0f} s", flush=True)
        time_all(chosen, options.libs, rows, start + options.seconds)
        for row in rows.values():
            if "numpy" in options.libs and "checked" not in row:
                row.setdefault("fault", "not compared with NumPy")
        report(rows, options.libs)
        print(f"\n{time.monotonic() - start:.0f} s in all")
    if options.json:
        options.json.write_text(json.dumps(rows, indent=1))
    faults = [f"{key}: {row['fault']}" for key, row in rows.items() if "fault" in row]
    faults += [f"{name}: has no entry in function_cases.py" for name in unlisted()]
    print(*faults, f"{len(rows)} calls, {len(faults)} faults", sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()

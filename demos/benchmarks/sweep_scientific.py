"""Time braze.special, integrate, rlinalg and braze.skcuda's high-level functions beside CuPy, small and large.

A time is the median wall clock, in microseconds, of one call followed by a wait for the device. Worker processes
share out the calls and compile them side by side, and then take turns to time them. Where CuPy has no such
function, its column is the same formula written with CuPy. Inputs are those of function_cases.py.
"""

import argparse
import functools
import multiprocessing
import os
import re
import sys
import time
from collections.abc import Iterator
from typing import Any

from function_cases import SIZES, Case
from run import Namespace
from sweep_functions import PAR, describe, library, microseconds, prepare, upload

import braze

COLUMNS = ("braze", "skcuda", "cupy")
WARM_CALLS = 9  # braze compiles a small kernel at its eighth use

# name | with braze | with braze.skcuda | with CuPy, if it is not as with braze; a dash if it has none
# A call must give back what it writes, or braze would not compute it.
TABLE = """
trapz | xp.trapezoid(x).item() | sk.integrate.trapz(x)
trapz2d | xp.integrate.trapz2d(M).item() | sk.integrate.trapz2d(M) | xp.trapezoid(xp.trapezoid(M)).item()
simps | xp.integrate.simpson(x).item() | sk.integrate.simps(x) | (x[:-2:2] + 4 * x[1:-1:2] + x[2::2]).sum().item() / 3
cumulative_trapezoid | xp.integrate.cumulative_trapezoid(x) | | xp.cumsum((x[1:] + x[:-1]) * 0.5)
sici | xp.special.sici(x) | sk.special.sici(x)
complex_exp1 | xp.special.exp1(z) | sk.special.exp1(z) | -
complex_expi | xp.special.expi(z) | sk.special.expi(z) | -
logsumexp | xp.special.logsumexp(M, 1) |
softmax | xp.special.softmax(M, 1) |
log_softmax | xp.special.log_softmax(M, 1) |
fft | xp.fft.fft(z) | sk.fft.fft(z, out := xp.empty_like(z), xp.plan(n, "D", "D")) or out
ifft2 | xp.fft.ifft2(Z) | sk.fft.ifft(Z, out := xp.empty_like(Z), xp.plan((m, m), "D", "D"), True) or out
rfft_batch | xp.fft.rfft(M) | sk.fft.fft(M, out := xp.empty((m, m // 2 + 1), "D"), xp.plan(m, "d", "D", m)) or out
dot_vectors | xp.dot(x, y).item() | sk.linalg.dot(x, y)
dot | P.T @ R | sk.linalg.dot(P, R, "T")
dot_matvec | M @ v | sk.linalg.dot(M, v)
add_dot | xp.add(2 * (M @ M), W, W) | sk.linalg.add_dot(M, M, W, alpha=2)
mdot | P @ R @ P | sk.linalg.mdot(P, R, P)
dot_diag | v[:, None] * M | sk.linalg.dot_diag(v, M)
add_diag | M + xp.diag(v) | sk.linalg.add_diag(v, M)
multiply | x * y | sk.linalg.multiply(x, y)
scale | xp.multiply(w, 0.5, w) | sk.linalg.scale(0.5, w)
conj | z.conj() | sk.linalg.conj(z)
norm | xp.linalg.norm(M).item() | sk.linalg.norm(M)
trace | M.trace().item() | sk.linalg.trace(M)
transpose | M.T.copy() | sk.linalg.transpose(M)
hermitian | Z.T.copy().conj() | sk.linalg.hermitian(Z)
diag | xp.diag(v) | sk.linalg.diag(v)
eye | xp.eye(m) | sk.linalg.eye(m, "d")
tril | xp.tril(M) | sk.linalg.tril(M)
triu | xp.triu(M) | sk.linalg.triu(M)
vander | xp.vander(v, increasing=True) | sk.linalg.vander(v)
zeros | xp.zeros(n) | sk.misc.zeros(n, "d")
ones_like | xp.ones_like(x) | sk.misc.ones_like(x)
get_by_index | x[i] | sk.misc.get_by_index(x, i)
set_by_index | w[i] = x | sk.misc.set_by_index(w, i, x)
maxabs | abs(x).max() | sk.misc.maxabs(x)
cumsum | x.cumsum() | sk.misc.cumsum(x)
diff | xp.diff(x) | sk.misc.diff(x)
add | x + y | sk.misc.add(x, y)
subtract | M - v | sk.misc.subtract(M, v)
divide | x / y | sk.misc.divide(x, y)
add_matvec | M + v | sk.misc.add_matvec(M, v)
mult_matvec | M * v[:, None] | sk.misc.mult_matvec(M, v, 0)
div_matvec | M / v | sk.misc.div_matvec(M, v)
sum | M.sum(0) | sk.misc.sum(M, 0)
mean | M.mean() | sk.misc.mean(M)
var | M.var(0) | sk.misc.var(M, 0, 0)
std | M.std(1) | sk.misc.std(M, 0, 1)
max | M.max(0) | sk.misc.max(M, 0)
min | M.min() | sk.misc.min(M)
argmax | M.argmax(1) | sk.misc.argmax(M, 1)
argmin | M.argmin(0) | sk.misc.argmin(M, 0)
"""
FACTORISATIONS = """
svd | xp.linalg.svd(A) | sk.linalg.svd(A)
pinv | xp.linalg.pinv(A) | sk.linalg.pinv(A)
qr | xp.linalg.qr(A) | sk.linalg.qr(A)
eigh | xp.linalg.eigh(S) | sk.linalg.eig(S)
eig | xp.linalg.eig(A[:256, :256]) | sk.linalg.eig(A[:256, :256], imag="T")
cholesky | xp.linalg.cholesky(S) | sk.linalg.cholesky(out := S.copy()) or out
cho_solve | xp.linalg.cho_solve(xp.linalg.cho_factor(S), b) | \
    sk.linalg.cho_solve(factor := S.copy(), out := b.copy()) or (factor, out) | \
    xp.linalg.solve(S, b)
inv | xp.linalg.inv(A) | sk.linalg.inv(A)
det | xp.linalg.det(A).item() | sk.linalg.det(A)
pca | xp.scores(M[:, : m // 16]) | sk.linalg.PCA().fit_transform(M[:, : m // 16])
rsvd | xp.rlinalg.rsvd(M, m // 64 + 4, 5, 1) | sk.rlinalg.rsvd(M, m // 64 + 4, 5, 1) | xp.rsvd(M, m // 64 + 4)
dmd | xp.rlinalg.dmd(M[:, : m // 4], 6) | sk.linalg.dmd(M[:, : m // 4], 6) | xp.dmd(M[:, : m // 4], 6)
rdmd | xp.rlinalg.rdmd(M, 6, 5, 1) | sk.rlinalg.rdmd(M, 6) | xp.dmd(M, 6, xp.rsvd)
cdmd | xp.rlinalg.cdmd(M, 6, 24) | sk.rlinalg.cdmd(M, 6, 24) | xp.dmd(M, 6, rows=24)
"""
PROBABILITIES = ("erfinv", "erfcinv", "ndtri", "logit")


def cases() -> Iterator[tuple[str, list[str]]]:
    """A name, and the call for each column."""
    for group, table in ("routine", TABLE), ("factor", FACTORISATIONS):
        for line in table.strip().splitlines():
            name, own, adapted, *peer = (cell.strip() for cell in line.split("|"))
            yield f"{group}/{name}", [own, adapted.replace("sk.", "xp.sk."), peer[0].lstrip("-") if peer else own]
    for name, ufunc in vars(braze.special).items():
        if isinstance(ufunc, braze.ufunc) and name == ufunc.__name__:
            for code in "D" if name == "wofz" else "fd":
                span = 1 if name in PROBABILITIES else 12
                operands = ", ".join(f"xp.spread({each}, {span}, '{code}')" for each in "xy"[: ufunc.nin])
                yield f"special/{name}/{code}", [call := f"xp.special.{name}({operands})", "", call]


def scores(xp: Any, x: Any) -> Any:
    u, s, _ = xp.linalg.svd(x - x.mean(0), full_matrices=False)
    return u * s


def rsvd(xp: Any, a: Any, k: int) -> Any:
    basis = xp.linalg.qr(a @ xp.random.uniform(-1, 1, (a.shape[1], k + 5)))[0]
    basis = xp.linalg.qr(a @ xp.linalg.qr(a.T @ basis)[0])[0]
    u, s, vh = xp.linalg.svd(basis.T @ a, full_matrices=False)
    return basis @ u[:, :k], s[:k], vh[:k]


def dmd(xp: Any, a: Any, k: int, factor: Any = None, rows: int = 0) -> Any:
    small = xp.random.uniform(-1, 1, (rows, len(a))) @ a if rows else a
    u, s, vh = factor(small[:, :-1], k) if factor else xp.linalg.svd(small[:, :-1], full_matrices=False)
    inverse = vh[:k].T / s[:k]
    image = a[:, 1:] @ inverse
    values, vectors = xp.linalg.eig(u[:, :k].T @ (small[:, 1:] @ inverse if rows else image))
    return image @ vectors, xp.log(values)


@functools.cache
def namespace(of_cupy: bool) -> Any:
    xp = library("cupy" if of_cupy else "braze")[0]
    scaled: dict[Any, Any] = {}

    def spread(x: Any, span: int, code: str) -> Any:
        if (key := (id(x), span, code)) not in scaled:
            scaled[key] = (x * span).astype(code)
        return scaled[key]

    names = {each.__name__: functools.partial(each, xp) for each in (scores, rsvd, dmd)}
    if of_cupy:
        import cupyx.scipy.special

        return Namespace(xp, special=cupyx.scipy.special, spread=spread, **names)
    return Namespace(xp, sk=braze.skcuda, plan=functools.cache(braze.skcuda.fft.Plan), spread=spread, **names)


def wait_of(column: str) -> Any:
    return library("cupy" if column == "cupy" else "braze")[1]


def warmed(name: str, bodies: list[str], size: str, fetch: Any) -> dict[str, Any]:
    """The calls of one row, each with its kernels compiled."""
    calls = {}
    for column, body in zip(COLUMNS, bodies, strict=True):
        if body:
            case = Case("", name, body if " = " in body else f"return {body}")
            try:
                call = prepare(case, size, namespace(column == "cupy"), fetch)[0]
                for _ in range(1 if column == "cupy" else WARM_CALLS):
                    wait_of(column)(call())
            except (AttributeError, TypeError) as error:
                if column != "cupy":
                    raise
                print(f"{name}/{size} is not in CuPy: {describe(error)}", flush=True)
            else:
                calls[column] = call
    return calls


def work(share: list[tuple[str, list[str]]], deadline: float, all_warm: Any, turn: Any, at_par: Any) -> None:
    resident = functools.cache(upload)
    try:
        rows = {
            f"{name}/{size}": warmed(name, bodies, size, resident)
            for name, bodies in share
            for size in SIZES
            if time.monotonic() < deadline
        }
    finally:
        all_warm.wait(600)
    with turn:
        for key, calls in rows.items():
            times = {column: microseconds(call, wait_of(column)) for column, call in calls.items()}
            ratios = [times["cupy"] / times[column] for column in COLUMNS[:2] if {column, "cupy"} <= times.keys()]
            cells = "".join(f"{times[column]:11.1f}" if column in times else f"{'-':>11}" for column in COLUMNS)
            print(f"{key:40}{cells}" + (f"{min(ratios):10.2f}x" if ratios else ""), flush=True)
            at_par.value += min(ratios, default=1) >= PAR


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", default="", help="regular expression over 'group/name'")
    parser.add_argument("--workers", type=int, default=min(len(os.sched_getaffinity(0)), 16))
    parser.add_argument("--warm-seconds", type=float, default=600, help="leave out the rows not begun by then")
    options = parser.parse_args()
    chosen = [case for case in cases() if re.search(options.only, case[0])]
    context, count = multiprocessing.get_context("fork"), options.workers  # CUDA is not started yet
    shared = time.monotonic() + options.warm_seconds, context.Barrier(count), context.Lock(), context.Value("i", 0)
    print(f"{'':40}" + "".join(f"{title:>11}" for title in (*COLUMNS, "least gain")), flush=True)
    workers = [context.Process(target=work, args=(chosen[start::count], *shared)) for start in range(count)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    at_par, rows = shared[-1].value, len(chosen) * len(SIZES)
    print(f"{at_par} of {rows} rows were timed, and have at least {PAR}x of CuPy's speed")
    sys.exit(at_par < rows)


if __name__ == "__main__":
    main()

"""Writes kernels/cuda/special/fits.cuh: polynomials that equal the smooth parts of the special functions to rounding.

Each is a Chebyshev interpolant, computed with mpmath and cut at the lowest degree that is accurate enough, once for
float32 and once for float64. Run it from the repository root, and then clang-format its output.
"""

import functools
import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mpmath as mp

mp.mp.dps = 50
NODES = 56
TOLERANCES = {"f32": 2.0**-25, "f64": 2.0**-54}
PSI_ROOT, EI_ROOT = mp.findroot(mp.digamma, 1.46), mp.findroot(mp.ei, 0.37)

Function = Callable[[Any], Any]


def of_square(function: Function) -> Function:
    return lambda square: function(mp.sqrt(square))


def of_inverse(function: Function) -> Function:
    return lambda inverse: function(1 / inverse)


def dawson(x: Any) -> Any:
    return x * mp.hyp1f1(1, 1.5, -x * x)


def stirling_rest(x: Any) -> Any:
    return mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2


def hankel(order: int, x: Any) -> Any:
    """P + iQ, the slow factor of J + iY."""
    return mp.sqrt(-2j * x) * (-2j * x) ** order * mp.hyperu(order + 0.5, 2 * order + 1, -2j * x)


def auxiliary(x: Any) -> Any:
    """g - if, the slow factor of the sine and cosine integrals."""
    return mp.exp(1j * x) * mp.e1(1j * x)


def bessel_fits(n: int) -> list[tuple[str, str, Function, list[float]]]:
    def y_rest(x: Any) -> Any:
        return (mp.bessely(n, x) - 2 / mp.pi * (mp.log(x) * mp.besselj(n, x) - n / x)) / x**n

    def k_rest(x: Any) -> Any:
        return (mp.besselk(n, x) + (-1) ** n * mp.log(x / 2) * mp.besseli(n, x)) * x**n

    def k_scaled(x: Any) -> Any:
        return mp.sqrt(mp.pi) * (2 * x) ** n * mp.hyperu(n + 0.5, 2 * n + 1, 2 * x) * mp.sqrt(x)

    over_x = " / x" * n
    y_formula = ["Y0(x) - 2/pi log(x) J0(x)", "(Y1(x) - 2/pi (log(x) J1(x) - 1/x)) / x"][n]
    k_formula = ["K0(x) + log(x/2) I0(x)", "x (K1(x) - log(x/2) I1(x))"][n]
    return [
        (f"j{n}_near", f"x^2 -> J{n}(x){over_x}", of_square(lambda x: mp.besselj(n, x) / x**n), [0, 25]),
        (f"y{n}_near", f"x^2 -> {y_formula}", of_square(y_rest), [0, 25]),
        (f"hankel_p{n}", f"1/x^2 -> P{n}(x)", of_square(of_inverse(lambda x: hankel(n, x).real)), [0, 0.04]),
        (f"hankel_q{n}", f"1/x^2 -> x Q{n}(x)", of_square(of_inverse(lambda x: x * hankel(n, x).imag)), [0, 0.04]),
        (f"i{n}_near", f"x^2 -> I{n}(x){over_x}", of_square(lambda x: mp.besseli(n, x) / x**n), [0, 100]),
        (
            f"i{n}_far",
            f"1/x -> sqrt(x) exp(-x) I{n}(x)",
            of_inverse(lambda x: mp.sqrt(x) * mp.exp(-x) * mp.besseli(n, x)),
            [0, 0.1],
        ),
        (f"k{n}_near", f"x^2 -> {k_formula}", of_square(k_rest), [0, 4]),
        (f"k{n}_log", f"x^2 -> I{n}(x){over_x}", of_square(lambda x: mp.besseli(n, x) / x**n), [0, 4]),
        (f"k{n}_far", f"1/x -> sqrt(x) exp(x) K{n}(x)", of_inverse(k_scaled), [0, 0.5]),
    ]


# A name, a description, the function, and the ends of its pieces.
FITS: list[tuple[str, str, Function, list[float]]] = [
    ("dawson_near", "x^2 -> dawsn(x) / x", of_square(lambda x: dawson(x) / x), [0, 4, 16]),
    ("dawson_far", "1/x^2 -> x dawsn(x)", of_square(of_inverse(lambda x: x * dawson(x))), [0, 1 / 40, 1 / 16]),
    ("psi_near", "x -> x psi(x) / (x - root)", lambda x: x * mp.digamma(x) / (x - PSI_ROOT), [0, 2]),
    ("psi_far", "1/x -> x (log(x) - psi(x))", of_inverse(lambda x: x * (mp.log(x) - mp.digamma(x))), [0, 0.5]),
    (
        "inverse_factorial",
        "x -> (1 / gamma(1 + x) - 1) / (x (x - 1))",
        lambda x: (mp.rgamma(1 + x) - 1) / (x * (x - 1)),
        [0, 1],
    ),
    ("log_factorial", "x -> log(gamma(1 + x)) / (x (x - 1))", lambda x: mp.loggamma(1 + x) / (x * (x - 1)), [0, 1]),
    (
        "stirling_far",
        "1/x^2 -> x (log(gamma(x)) - Stirling's formula)",
        of_square(of_inverse(lambda x: x * stirling_rest(x))),
        [0, 0.01],
    ),
    ("si_near", "x^2 -> Si(x) / x", of_square(lambda x: mp.si(x) / x), [0, 16]),
    ("ci_near", "x^2 -> Ci(x) - log(x)", of_square(lambda x: mp.ci(x) - mp.log(x)), [0, 16]),
    ("sici_f", "1/x -> x f(x)", of_inverse(lambda x: -x * auxiliary(x).imag), [0, 0.25]),
    ("sici_g", "1/x -> x^2 g(x)", of_inverse(lambda x: x * x * auxiliary(x).real), [0, 0.25]),
    ("e1_near", "x -> E1(x) + log(x)", lambda x: mp.e1(x) + mp.log(x), [0, 1]),
    ("e1_far", "1/x -> x exp(x) E1(x)", of_inverse(lambda x: x * mp.exp(x) * mp.e1(x)), [0, 0.25, 1]),
    (
        "ei_near",
        "x -> (Ei(x) - log(x / root)) / (x - root)",
        lambda x: (mp.ei(x) - mp.log(x / EI_ROOT)) / (x - EI_ROOT),
        [0, 8],
    ),
    ("ei_far", "1/x -> x exp(-x) Ei(x)", of_inverse(lambda x: x * mp.exp(-x) * mp.ei(x)), [0, 1 / 48, 1 / 20, 1 / 8]),
    *bessel_fits(0),
    *bessel_fits(1),
]


@functools.cache
def chebyshev(function: Function, low: float, high: float) -> tuple[list[Any], list[Any], list[Any]]:
    """The interpolant's coefficients, its nodes, and the size that errors are measured by at each."""
    angles = [mp.pi * (j + 0.5) / NODES for j in range(NODES)]
    nodes = [low + (mp.mpf(high) - low) * (1 + mp.cos(angle)) / 2 for angle in angles]
    values = [function(node) for node in nodes]
    coefficients = [mp.fdot(values, [mp.cos(k * a) for a in angles]) * (2 if k else 1) / NODES for k in range(NODES)]
    crosses_zero = min(values) < 0 < max(values)
    return coefficients, nodes, [max(map(abs, values)) / 4 if crosses_zero else abs(value) for value in values]


def in_powers(coefficients: list[Any], low: float, high: float, origin: float) -> list[Any]:
    """A Chebyshev series on an interval, as coefficients of the powers of x - origin."""
    slope = 2 / (mp.mpf(high) - low)
    offset = (origin - mp.mpf(low)) * slope - 1
    count = len(coefficients)
    total, before, current = [0] * count, [offset, slope] + [0] * count, [1] + [0] * count
    for coefficient in coefficients:
        total = [a + coefficient * b for a, b in zip(total, current, strict=False)]
        following = [2 * (offset * a + slope * b) - c for a, b, c in zip(current, [0, *current], before, strict=False)]
        before, current = current, following
    return total


def piece(function: Function, low: float, high: float, kind: str) -> tuple[str, str]:
    """The polynomial's argument and its coefficients."""
    coefficients, nodes, sizes = chebyshev(function, low, high)
    allowed = TOLERANCES[kind] * min(sizes)
    count = next(n for n in range(2, NODES - 4) if mp.fsum(coefficients[n:], absolute=True) < allowed)

    def cancellation(origin: float) -> Any:
        magnitudes = [abs(c) for c in in_powers(coefficients[:count], low, high, origin)]
        return max(
            mp.fsum(c * abs(x - origin) ** k for k, c in enumerate(magnitudes)) / size
            for x, size in zip(nodes, sizes, strict=True)
        )

    # An origin of few bits is exact in either type.
    origin = min((float(mp.fadd(low, (high - low) * share, prec=8)) for share in (0, 0.5, 0.75)), key=cancellation)
    powers = [float(c) for c in in_powers(coefficients[:count], low, high, origin)]
    literals = ", ".join(f"{c:.9g}" if kind == "f32" else repr(c) for c in powers)
    return f"t - ({kind}){origin}" if origin else "t", literals


def definition(name: str, function: Function, ends: list[float], kind: str) -> str:
    """A float32 fits in an instruction. A float64 takes two more to load, but only one from constant memory."""
    tables, body = "", ""
    for number, (low, high) in enumerate(itertools.pairwise(ends)):
        argument, coefficients = piece(function, low, high, kind)
        if kind == "f64":
            tables += f"static __constant__ f64 {name}_{number}[] = {{{coefficients}}};\n"
            coefficients = f"{name}_{number}"
        body += f"if (t < ({kind}){high:.6g}) " * (high != ends[-1]) + f"return horner({argument}, {coefficients});"
    return f"{tables}inline {kind} {name}({kind} t) {{ {body} }}\n"


def temme_series(count: int) -> list[Any]:
    """The Taylor coefficients of eta / mu, where eta^2 / 2 = mu - log(1 + mu), so that mu mu' = eta (1 + mu)."""
    mu = [0, mp.mpf(1)]
    for n in range(2, count + 1):
        mu.append((mu[n - 1] - sum(j * mu[j] * mu[n + 1 - j] for j in range(2, n))) / (n + 1))
    series = [mp.mpf(1)]
    for n in range(1, count):
        series.append(-sum(mu[j + 1] * series[n - j] for j in range(1, n + 1)))
    return series


def table(name: str, values: list[Any]) -> str:
    return f"#define {name} {', '.join(repr(float(value)) for value in values)}\n"


def main() -> None:
    text = "// fits.cuh: written by tools/fit_special.py. Each comment maps the argument to the value.\n"
    text += '#pragma once\n\n#include "cuda/special/common.cuh"\n\nnamespace special\n{\n'
    for name, root in ("PSI_ROOT", PSI_ROOT), ("EI_ROOT", EI_ROOT):
        text += f"constexpr f64 {name} = {float(root)!r}, {name}_REST = {float(root - float(root))!r};\n"
    text += table("TEMME_SERIES", temme_series(28))
    text += table("GAUSSIAN_AT_QUARTERS", [mp.exp(-((k / mp.mpf(4)) ** 2)) for k in range(26)])
    for name, description, function, ends in FITS:
        text += f"\n// {description}, up to {ends[-1]:g}\n"
        text += "".join(definition(name, function, ends, kind) for kind in TOLERANCES)
    Path("kernels/cuda/special/fits.cuh").write_text(text + "} // namespace special\n")


if __name__ == "__main__":
    main()

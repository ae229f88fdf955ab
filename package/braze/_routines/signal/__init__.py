"""Convolution, windows and polynomials."""

from braze._routines.signal.convolution import convolve, correlate
from braze._routines.signal.polynomials import (
    poly,
    polyadd,
    polyder,
    polydiv,
    polyfit,
    polyint,
    polymul,
    polysub,
    polyval,
    roots,
    vander,
)
from braze._routines.signal.windows import bartlett, blackman, hamming, hanning, i0, kaiser, sinc

__all__ = [
    "bartlett",
    "blackman",
    "convolve",
    "correlate",
    "hamming",
    "hanning",
    "i0",
    "kaiser",
    "poly",
    "polyadd",
    "polyder",
    "polydiv",
    "polyfit",
    "polyint",
    "polymul",
    "polysub",
    "polyval",
    "roots",
    "sinc",
    "vander",
]

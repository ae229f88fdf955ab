"""Discrete Fourier transforms, as in numpy.fft."""

from braze import _core
from braze.fft._frequencies import fftfreq, fftshift, ifftshift, rfftfreq

fft, fft2, fftn = _core.fft_fft, _core.fft_fft2, _core.fft_fftn
ifft, ifft2, ifftn = _core.fft_ifft, _core.fft_ifft2, _core.fft_ifftn
rfft, rfft2, rfftn = _core.fft_rfft, _core.fft_rfft2, _core.fft_rfftn
irfft, irfft2, irfftn = _core.fft_irfft, _core.fft_irfft2, _core.fft_irfftn
hfft, ihfft = _core.fft_hfft, _core.fft_ihfft

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]

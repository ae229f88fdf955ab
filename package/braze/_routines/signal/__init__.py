"""Convolution, windows and polynomial fits."""

__all__: list[str] = []

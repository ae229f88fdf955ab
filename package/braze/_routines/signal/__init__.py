"""Convolution, windows and polynomials."""

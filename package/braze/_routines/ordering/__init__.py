"""Sorting, searching, sets, quantiles and histograms."""

__all__: list[str] = []

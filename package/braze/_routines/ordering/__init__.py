"""Sorting, searching, sets, quantiles and histograms."""

from braze._core import argpartition, argsort, partition, searchsorted, sort

__all__ = ["argpartition", "argsort", "partition", "searchsorted", "sort"]

"""Sorting, searching, sets, quantiles and histograms."""

from braze._core import argpartition, argsort, partition, searchsorted, sort
from braze._routines.ordering.edges import histogram_bin_edges
from braze._routines.ordering.histograms import bincount, histogram, histogram2d, histogramdd
from braze._routines.ordering.lookup import digitize, interp
from braze._routines.ordering.quantiles import median, nanmedian, nanpercentile, nanquantile, percentile, quantile
from braze._routines.ordering.sets import in1d, intersect1d, isin, setdiff1d, setxor1d, union1d
from braze._routines.ordering.sorts import lexsort, sort_complex, top_k
from braze._routines.ordering.uniques import unique, unique_all, unique_counts, unique_inverse, unique_values

__all__ = [
    "argpartition",
    "argsort",
    "bincount",
    "digitize",
    "histogram",
    "histogram2d",
    "histogram_bin_edges",
    "histogramdd",
    "in1d",
    "interp",
    "intersect1d",
    "isin",
    "lexsort",
    "median",
    "nanmedian",
    "nanpercentile",
    "nanquantile",
    "partition",
    "percentile",
    "quantile",
    "searchsorted",
    "setdiff1d",
    "setxor1d",
    "sort",
    "sort_complex",
    "top_k",
    "union1d",
    "unique",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
]

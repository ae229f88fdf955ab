"""Dask loads this module in every process, through an entry point. It is outside braze so as to import nothing."""

import importlib
from typing import Any


def register(sizeof: Any) -> None:
    """Has Dask register braze when it first measures one of its arrays, as a worker does with every result."""
    sizeof.register_lazy("braze", lambda: importlib.import_module("braze._dask"))

"""The members of arrays and device scalars that no loop would call. Importing this adds them to the C types."""

from braze._array import dispatch, methods, printing, scalars

__all__ = ["dispatch", "methods", "printing", "scalars"]

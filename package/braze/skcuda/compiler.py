"""What scikit-cuda's users need of pycuda.compiler."""

from braze.custom import Module as SourceModule

__all__ = ["SourceModule"]

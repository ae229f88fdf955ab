"""What scikit-cuda's users need of pycuda.tools."""

from braze.skcuda import driver

__all__ = ["clear_context_caches", "make_default_context"]


def make_default_context() -> driver.Context:
    """A current context on braze's default device."""
    return driver.current_device().make_context()


def clear_context_caches() -> None:
    """Nothing: braze's kernels and memory outlive a context."""

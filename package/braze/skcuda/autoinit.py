"""Stands for both skcuda.autoinit and pycuda.autoinit."""

import atexit

from braze.skcuda import misc, tools

__all__ = ["context", "device"]

context = tools.make_default_context()
device = context.get_device()
misc.init()
atexit.register(misc.shutdown)

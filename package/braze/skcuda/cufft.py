"""skcuda.cufft: braze.cufft as it is."""

from braze.cufft import *

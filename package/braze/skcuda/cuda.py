"""skcuda.cuda: another name for skcuda.cudart."""

from braze.skcuda.cudart import *

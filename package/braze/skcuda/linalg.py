"""skcuda.linalg. Every function takes any memory order and needs no handle, so `handle` is ignored."""

from braze.skcuda._arithmetic import add_matvec as add_matvec
from braze.skcuda._arithmetic import div_matvec as div_matvec
from braze.skcuda._arithmetic import mult_matvec as mult_matvec
from braze.skcuda._factorisations import *
from braze.skcuda._matrices import *
from braze.skcuda._modes import *
from braze.skcuda._session import init as init
from braze.skcuda._session import shutdown as shutdown

_has_cula = _has_cusolver = True

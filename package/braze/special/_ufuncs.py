"""SciPy's ufuncs, each with the file in kernels/cuda/special that computes it on a GPU."""

import inspect as _inspect

import scipy.special as _scipy

from braze import _core


def _adopt(name: str, family: str) -> _core.ufunc:
    original = _inspect.unwrap(getattr(_scipy, name))  # SCIPY_ARRAY_API=1 puts a function around it
    ufunc = _core.adopt_ufunc(original, name, f'#include "cuda/special/{family}.cuh"')
    ufunc.__module__ = "braze.special"  # where pickle finds it
    return ufunc


dawsn = _adopt("dawsn", "error")
erf = _adopt("erf", "error")
erfc = _adopt("erfc", "error")
erfcinv = _adopt("erfcinv", "error")
erfcx = _adopt("erfcx", "error")
erfi = _adopt("erfi", "error")
erfinv = _adopt("erfinv", "error")
log_ndtr = _adopt("log_ndtr", "error")
ndtr = _adopt("ndtr", "error")
ndtri = _adopt("ndtri", "error")
wofz = _adopt("wofz", "error")

beta = _adopt("beta", "gamma")
betaln = _adopt("betaln", "gamma")
gamma = _adopt("gamma", "gamma")
gammaln = _adopt("gammaln", "gamma")
gammasgn = _adopt("gammasgn", "gamma")
loggamma = _adopt("loggamma", "gamma")
psi = _adopt("psi", "gamma")
rgamma = _adopt("rgamma", "gamma")
digamma = psi

gammainc = _adopt("gammainc", "incomplete_gamma")
gammaincc = _adopt("gammaincc", "incomplete_gamma")

i0 = _adopt("i0", "bessel")
i0e = _adopt("i0e", "bessel")
i1 = _adopt("i1", "bessel")
i1e = _adopt("i1e", "bessel")
j0 = _adopt("j0", "bessel")
j1 = _adopt("j1", "bessel")
k0 = _adopt("k0", "bessel")
k0e = _adopt("k0e", "bessel")
k1 = _adopt("k1", "bessel")
k1e = _adopt("k1e", "bessel")
y0 = _adopt("y0", "bessel")
y1 = _adopt("y1", "bessel")

exp1 = _adopt("exp1", "integrals")
expi = _adopt("expi", "integrals")
sici = _adopt("sici", "integrals")

entr = _adopt("entr", "logistic")
expit = _adopt("expit", "logistic")
exprel = _adopt("exprel", "logistic")
log_expit = _adopt("log_expit", "logistic")
logit = _adopt("logit", "logistic")
rel_entr = _adopt("rel_entr", "logistic")
xlog1py = _adopt("xlog1py", "logistic")
xlogy = _adopt("xlogy", "logistic")

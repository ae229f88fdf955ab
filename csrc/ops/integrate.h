/* integrate.h: integrals of samples. */
#pragma once

#include "ops/input.h"

/* numpy.trapezoid, over the points `x` or, if that is NULL, with spacing `dx`.
 * `axis` may be negative: an `x` with fewer dimensions than `y` counts it from its own end. */
bz_array *bz_trapezoid(bz_array *y, bz_array *x, bz_input dx, int axis);

/* pending.h: looks at what an array is waiting for, so that a kernel outside the engine can take that work in. */
#pragma once

#include "core/array.h"

/* If `a` is the tape's last result, and the product of two arrays that are in memory, sets `factors` to new views
 * of those in the shape of `a`, and returns 1. The first has the dtype of `a`; the second has that or its real
 * one. They hold the right values for as long as the caller keeps the device's lock. */
int bz_pending_factors(const bz_array *a, bz_array *factors[2]);

/* array_types.h: braze.ndarray, braze.scalar and their common base. The package adds methods in Python. */
#pragma once

#include "core/array.h"

/* The NumPy scalar in an array of one element. A device scalar downloads it only once. */
PyObject *bz_host_scalar(bz_array *a);
/* Reads a shape that may hold one -1, for an array of `size` elements. */
int bz_parse_new_shape(PyObject *object, int64_t size, bz_shape *shape);

extern PyGetSetDef bz_array_attributes[];

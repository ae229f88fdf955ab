/* array_types.h: braze.ndarray, braze.scalar and their common base. The package adds methods in Python. */
#pragma once

#include "core/array.h"

/* The NumPy scalar in an array of one element. A device scalar downloads it only once. */
PyObject *bz_host_scalar(bz_array *a);
/* Reads a shape that may hold one -1, for an array of `size` elements. */
int bz_parse_new_shape(PyObject *object, int64_t size, bz_shape *shape);

extern PyGetSetDef bz_array_attributes[];

/* Steals a new `view`, and gives it again as an instance of `type`, whose __array_finalize__ sees `parent`. */
PyObject *bz_recast(bz_array *view, PyTypeObject *type, PyObject *parent);

/* The same for a view or copy that was made from `parent`, and keeps its class. */
static inline PyObject *bz_in_class_of(PyObject *parent, bz_array *view)
{
    return bz_is_subclassed(parent) ? bz_recast(view, Py_TYPE(parent), parent) : (PyObject *)view;
}

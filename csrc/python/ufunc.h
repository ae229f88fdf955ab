/* ufunc.h: braze.ufunc, and the operators that call it. */
#pragma once

#include "core/op.h"

typedef struct {
    PyObject_HEAD
    vectorcallfunc vectorcall;
    bz_op op; /* of its first output */
    PyObject *dict;
} bz_ufunc;

extern PyTypeObject *bz_ufunc_type;

/* The ufunc of `op` on its inputs, into `out` unless that is NULL; with no fallback to NumPy. */
PyObject *bz_run_ufunc(bz_op op, PyObject *const *inputs, PyObject *out);
/* Raises TypeError unless `object` is a braze.ufunc. */
int bz_parse_ufunc(PyObject *object, bz_op *op);

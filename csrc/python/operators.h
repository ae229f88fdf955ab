/* operators.h: the number protocol of arrays and device scalars. */
#pragma once

#include "core/base.h"

/* Each list ends with an empty slot. Only arrays work in place: `x += 1` rebinds a scalar. */
extern const PyType_Slot bz_operator_slots[], bz_in_place_slots[];

PyObject *bz_compare(PyObject *self, PyObject *other, int comparison);

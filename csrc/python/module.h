/* module.h: the parts of braze._core. */
#pragma once

#include "python/function.h"

/* X(name) for each bz_add_<name>, which adds its functions and types to the module, in this order. */
#define BZ_MODULE_PARTS(X) \
    X(function_types)      \
    X(array_types)         \
    X(device_type)         \
    X(ufuncs)              \
    X(creation)            \
    X(shaping)             \
    X(selection)           \
    X(reductions)          \
    X(products)            \
    X(linalg)              \
    X(fourier)             \
    X(sorting)             \
    X(random)              \
    X(exchange)            \
    X(lowlevel)            \
    X(kernel_type)         \
    X(memory)              \
    X(runtime)

#define BZ_DECLARE_PART(name) int bz_add_##name(PyObject *module);
BZ_MODULE_PARTS(BZ_DECLARE_PART)

#include "python/module.h"

static const bz_function_def functions[] = {{0}};

int bz_add_exchange(PyObject *module) { return bz_add_functions(module, functions); }

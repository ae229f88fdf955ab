/* evaluate.h: operations on single numbers that the host can do in place of a device, with the same bits. */
#pragma once

#include "engine/tape.h"

/* False if the operation is not one of those, or the host does not know an input. The result has type `dtype`. */
bool bz_evaluate(const bz_operation *operation, bz_dtype dtype, bz_value *result);

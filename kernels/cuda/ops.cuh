// ops.cuh: op_<name> for every row of the op table.
#pragma once

#include "cuda/complex_ops.cuh"

#include "shared/primitives.h"

template <class T> inline T op_clip(T a, T low, T high) { return op_minimum(op_maximum(a, low), high); }

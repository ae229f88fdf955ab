/* reduce.h: deferred reductions and scans. A NULL array gives NULL.
 * A reduction's result is a fresh array that keeps the reduced axes, with length one. */
#pragma once

#include "ops/input.h"

/* The type that NumPy accumulates in when it is given none. */
bz_dtype bz_accumulator_dtype(bz_op op, bz_dtype dtype);
/* The value that leaves any other unchanged. `op` has BZ_REORDERS, here and below. */
bz_input bz_identity(bz_op op, bz_dtype dtype);
/* False for the likes of maximum, which NumPy refuses to apply to nothing. */
bool bz_reduces_nothing(bz_op op);

/* Elements are cast to `dtype`, which may be BZ_NO_DTYPE for NumPy's choice. Empty axes give the identity. */
bz_array *bz_reduce(bz_op op, bz_array *a, bz_axes axes, bz_dtype dtype);
/* A sum that starts from -0, where NumPy's usually starts from +0, and so keeps the sign of a sum of negative zeros. */
bz_array *bz_signed_sum(bz_array *a, bz_axes axes, bz_dtype dtype);
#define BZ_NEGATIVE_ZERO ((bz_input){.dtype = BZ_C128, .value.c128 = {-0.0, -0.0}})
bz_array *bz_reduce_all(bz_op op, bz_array *a);
bz_array *bz_scan(bz_op op, bz_array *a, int axis, bz_dtype dtype);
/* Runs one loop, whose operands and result have one type. `first` stands in for the identity, unless NULL. */
bz_array *bz_fold_by_loop(bz_code code, int loop, bz_array *a, bz_axes axes, const bz_input *first);
/* Steals a reduction's result, and removes `axes` from it. */
bz_array *bz_without_axes(bz_array *result, bz_axes axes);

/* How many elements each result is made from. */
int64_t bz_folded_size(const bz_array *a, bz_axes axes);
/* True if the device can use a reduction's result, at every element, without reading `a` again. */
bool bz_rereads_for_free(const bz_array *a, bz_axes axes);

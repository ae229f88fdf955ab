/* statistics.h: what is built from reductions. Results keep the reduced axes, as in reduce.h. */
#pragma once

#include "ops/reduce.h"

typedef struct {
    bz_axes axes;
    bz_dtype dtype;  /* or BZ_NO_DTYPE */
    bz_array *where; /* a mask in the shape of the input, or NULL */
} bz_selection;

/* bz_reduce over the selected elements. */
bz_array *bz_reduce_selected(bz_op op, bz_array *a, const bz_selection *selection);
bz_array *bz_mean(bz_array *a, const bz_selection *selection);
/* `centre` is the mean, if the caller has it, or NULL. */
bz_array *bz_variance(bz_array *a, const bz_selection *selection, double ddof, bz_array *centre);
/* The flat position within `axes` of the first largest (BZ_MAXIMUM) or smallest element, or first NaN. */
bz_array *bz_arg_extreme(bz_op op, bz_array *a, bz_axes axes);

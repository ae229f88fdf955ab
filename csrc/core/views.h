/* views.h: the common views of an array. Axes are already normalised; a NULL array gives NULL. */
#pragma once

#include "core/array.h"

/* Axis d of the result is axis axes[d] of `a`; NULL reverses them. */
bz_array *bz_transpose(bz_array *a, const int *axes);
bz_array *bz_swap_axes(bz_array *a, int first, int second);
bz_array *bz_move_axis(bz_array *a, int from, int to);
/* `length` elements of one axis, from `start` on, `step` apart. */
bz_array *bz_slice(bz_array *a, int axis, int64_t start, int64_t length, int64_t step);
/* Inserts an axis of length one. */
bz_array *bz_new_axis(bz_array *a, int axis);
/* Removes axes, keeping index 0 of each. */
bz_array *bz_drop_axes(bz_array *a, bz_axes axes);
/* Raises ValueError if the shapes do not broadcast. */
bz_array *bz_broadcast_to(bz_array *a, int ndim, const int64_t *dims);
/* Part 0 (real) or 1 (imaginary) of a complex array. */
bz_array *bz_complex_part(bz_array *a, int part);

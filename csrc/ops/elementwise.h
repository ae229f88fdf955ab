/* elementwise.h: deferred elementwise operations, with NumPy's broadcasting, promotion and memory order.
 * A NULL array among the inputs gives NULL, so a formula needs one check at its end. Drop a formula's
 * temporaries before anything flushes the tape, or they will be stored. */
#pragma once

#include "ops/input.h"

bz_array *bz_apply(bz_op op, const bz_input *inputs);
/* With the loop given, and into `out` unless that is NULL. Any cast is allowed. */
bz_array *bz_apply_loop(int loop, const bz_input *inputs, bz_array *out);
/* inputs[0] ? inputs[1] : inputs[2], into `out` unless that is NULL. */
bz_array *bz_choose(const bz_input *inputs, bz_array *out);

#define bz_unary(op, a) bz_apply(op, (bz_input[]){BZ_IN(a)})
#define bz_binary(op, a, b) bz_apply(op, (bz_input[]){BZ_IN(a), BZ_IN(b)})
#define bz_where(condition, a, b) bz_choose((bz_input[]){BZ_IN(condition), BZ_IN(a), BZ_IN(b)}, NULL)

/* Broadcasts and casts `value` into `out`, which it may overlap. */
int bz_assign(bz_array *out, bz_input value);
bz_array *bz_full(bz_device *device, bz_dtype dtype, int ndim, const int64_t *dims, bz_input value);
/* Always a new array. NPY_ANYORDER and NPY_KEEPORDER look at `a`. */
bz_array *bz_copy(bz_array *a, bz_dtype dtype, NPY_ORDER order);
/* `a` itself if it has that dtype. */
bz_array *bz_cast(bz_array *a, bz_dtype dtype);
/* `a` itself if it has that dtype and is C-contiguous. */
bz_array *bz_contiguous(bz_array *a, bz_dtype dtype);
/* In C order: a view if there is one, otherwise a copy. `dims` has the size of `a`. */
bz_array *bz_reshape(bz_array *a, int ndim, const int64_t *dims);
bz_array *bz_flatten(bz_array *a);

/* The memory order that `order` means for a copy of `a`; NULL, or `storage` filled in. */
const int *bz_resolve_order(const bz_array *a, NPY_ORDER order, int *storage);
int bz_require_writable(const bz_array *a);

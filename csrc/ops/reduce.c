#include "ops/reduce.h"

#include <math.h>

#include "core/errors.h"
#include "ops/elementwise.h"

bz_dtype bz_accumulator_dtype(bz_op op, bz_dtype dtype)
{
    if (op == BZ_LOGICAL_AND || op == BZ_LOGICAL_OR || op == BZ_LOGICAL_XOR)
        return BZ_BOOL;
    if ((op != BZ_ADD && op != BZ_MULTIPLY) || bz_is_inexact(dtype))
        return dtype;
    return bz_kind(dtype) == 'u' ? BZ_U64 : BZ_I64;
}

static bz_input extreme(bz_dtype dtype, bool highest)
{
    const double infinity = highest ? HUGE_VAL : -HUGE_VAL;
    if (bz_is_inexact(dtype))
        return (bz_input){.dtype = BZ_C128, .value.c128 = {infinity, infinity}};
    if (bz_kind(dtype) != 'i')
        return (bz_input){.dtype = BZ_I64, .value.i64 = highest ? -1 : 0};
    const int64_t largest = INT64_MAX >> (64 - 8 * bz_itemsize(dtype));
    return bz_int_input(highest ? largest : -largest - 1);
}

bz_input bz_identity(bz_op op, bz_dtype dtype)
{
    switch (op) {
    case BZ_MULTIPLY:
    case BZ_SCALED_PRODUCT:
    case BZ_LOGICAL_AND:
        return bz_int_input(1);
    case BZ_BITWISE_AND:
        return (bz_input){.dtype = BZ_I64, .value.i64 = -1};
    case BZ_FMAX:
    case BZ_FMIN:
        return bz_is_inexact(dtype) ? bz_real_input(NAN) : extreme(dtype, op == BZ_FMIN);
    case BZ_MAXIMUM:
    case BZ_MINIMUM:
        return extreme(dtype, op == BZ_MINIMUM);
    case BZ_LOGADDEXP:
    case BZ_LOGADDEXP2:
        return bz_real_input(-HUGE_VAL);
    default:
        return bz_int_input(0);
    }
}

bool bz_reduces_nothing(bz_op op) { return op != BZ_MAXIMUM && op != BZ_MINIMUM && op != BZ_FMAX && op != BZ_FMIN; }

int64_t bz_folded_size(const bz_array *a, bz_axes axes)
{
    int64_t size = 1;
    for (int d = 0; d < a->ndim; d++)
        size *= bz_has_axis(axes, d) ? a->shape[d] : 1;
    return size;
}

bool bz_rereads_for_free(const bz_array *a, bz_axes axes)
{
    int order[BZ_MAXDIMS];
    bz_order_of(a, order);
    const bz_fold fold = bz_fold_in_order(a->ndim, a->shape, order, axes);
    const bz_device *device = bz_device_of(a);
    return device->backend->fusions(device, &fold) & BZ_FUSE_PHASES;
}

bz_array *bz_fold_by_loop(bz_code code, int loop, bz_array *a, bz_axes axes, const bz_input *first)
{
    if (a == NULL)
        return NULL;
    const bz_op op = bz_loops[loop].op;
    const bz_dtype dtype = bz_loops[loop].out;
    const int64_t folded = bz_folded_size(a, axes);
    const bz_input identity = first != NULL ? *first : bz_identity(op, dtype);
    if (folded == 1)
        return code == BZ_SCAN ? bz_copy(a, dtype, NPY_KEEPORDER)
                               : bz_apply_loop(loop, (bz_input[]){identity, BZ_IN(a)}, NULL);
    int64_t dims[BZ_MAXDIMS];
    int order[BZ_MAXDIMS];
    for (int d = 0; d < a->ndim; d++)
        dims[d] = code == BZ_REDUCE && bz_has_axis(axes, d) ? 1 : a->shape[d];
    bz_order_of(a, order);
    BZ_AUTO bz_array *out = bz_empty(bz_device_of(a), dtype, a->ndim, dims, order);
    bz_argument start;
    if (out == NULL || bz_bind(&identity, dtype, &start) < 0)
        return NULL;
    const bz_operation operation = {code, loop, dtype, 1, {{.array = a, .as = dtype}}, axes, start.value};
    const int status = folded == 0 ? bz_assign(out, identity) : bz_defer(out, &operation);
    return status < 0 ? NULL : BZ_NEWREF(out);
}

/* `first`, unless NULL, takes the place of the identity. */
static bz_array *fold(bz_code code, bz_op op, bz_array *a, bz_axes axes, bz_dtype dtype, const bz_input *first)
{
    if (a == NULL)
        return NULL;
    if (dtype == BZ_NO_DTYPE)
        dtype = bz_accumulator_dtype(op, a->dtype);
    const int loop = bz_resolve_loop(op, (bz_dtype[]){dtype, dtype});
    if (loop < 0)
        return NULL;
    const bz_dtype result = bz_loops[loop].out;
    if (result != bz_loops[loop].in[0])
        return BZ_RAISE(PyExc_TypeError, "%s cannot accumulate in %S", bz_ops[op].name, bz_descr(dtype));
    const bool scaled = op == BZ_MULTIPLY && bz_kind(result) == 'f' && !bz_device_of(a)->backend->goes_in_order;
    if (!scaled && result != BZ_F16)
        return bz_fold_by_loop(code, loop, a, axes, first);

    BZ_AUTO bz_array *work = bz_cast(a, result);
    if (scaled) {
        BZ_SET(work, bz_unary(BZ_TO_SCALED, work));
        BZ_SET(work, bz_fold_by_loop(code, bz_ops[BZ_SCALED_PRODUCT].first_loop, work, axes, NULL));
        BZ_SET(work, bz_unary(BZ_FROM_SCALED, work));
    } else {
        BZ_SET(work, bz_fold_by_loop(code, bz_find_loop(op, (bz_dtype[]){BZ_F32, BZ_F32}), work, axes, first));
    }
    return bz_cast(work, result);
}

bz_array *bz_reduce(bz_op op, bz_array *a, bz_axes axes, bz_dtype dtype)
{
    return fold(BZ_REDUCE, op, a, axes, dtype, NULL);
}

bz_array *bz_signed_sum(bz_array *a, bz_axes axes, bz_dtype dtype)
{
    return fold(BZ_REDUCE, BZ_ADD, a, axes, dtype, &BZ_NEGATIVE_ZERO);
}

bz_array *bz_reduce_all(bz_op op, bz_array *a)
{
    const bz_axes axes = a == NULL ? 0 : bz_all_axes(a->ndim);
    return bz_without_axes(bz_reduce(op, a, axes, BZ_NO_DTYPE), axes);
}

bz_array *bz_scan(bz_op op, bz_array *a, int axis, bz_dtype dtype)
{
    return fold(BZ_SCAN, op, a, bz_axis_bit(axis), dtype, NULL);
}

bz_array *bz_without_axes(bz_array *result, bz_axes axes)
{
    if (result == NULL)
        return NULL;
    int ndim = 0;
    for (int d = 0; d < result->ndim; d++) {
        if (!bz_has_axis(axes, d)) {
            result->shape[ndim] = result->shape[d];
            result->strides[ndim++] = result->strides[d];
        }
    }
    result->ndim = ndim;
    return result;
}

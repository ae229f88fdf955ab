#include "ops/statistics.h"

#include <float.h>

#include "core/views.h"
#include "ops/elementwise.h"

/* Variance takes its reference value from this fraction of the data, which bounds the cancellation. */
enum { SAMPLE_FRACTION = 64, ONE_PASS_SIZE = 1 << 16 };

bz_array *bz_reduce_selected(bz_op op, bz_array *a, const bz_selection *selection)
{
    if (a == NULL || selection->where == NULL)
        return bz_reduce(op, a, selection->axes, selection->dtype);
    const bz_dtype dtype = selection->dtype != BZ_NO_DTYPE ? selection->dtype : bz_accumulator_dtype(op, a->dtype);
    BZ_AUTO bz_array *masked = bz_empty_like(a, dtype);
    if (masked != NULL)
        BZ_SET(masked, bz_choose((bz_input[]){BZ_IN(selection->where), BZ_IN(a), bz_identity(op, dtype)}, masked));
    return bz_reduce(op, masked, selection->axes, dtype);
}

/* total / max(count - ddof, 0), in the dtype of `total`. */
static bz_array *divide_by_count(bz_array *total, const bz_array *a, const bz_selection *selection, double ddof)
{
    if (total == NULL)
        return NULL;
    BZ_AUTO bz_array *work = NULL;
    if (selection->where == NULL) {
        const double count = (double)bz_folded_size(a, selection->axes) - ddof;
        work = bz_binary(BZ_DIVIDE, total, count < 0 ? 0.0 : count);
    } else {
        work = bz_reduce(BZ_ADD, selection->where, selection->axes, BZ_F64);
        BZ_SET(work, bz_binary(BZ_SUBTRACT, work, ddof));
        BZ_SET(work, bz_binary(BZ_MAXIMUM, work, 0));
        BZ_SET(work, bz_binary(BZ_DIVIDE, total, work));
    }
    return bz_cast(work, total->dtype);
}

static bz_dtype mean_dtype(const bz_array *a, const bz_selection *selection)
{
    return selection->dtype != BZ_NO_DTYPE ? selection->dtype : bz_is_inexact(a->dtype) ? a->dtype : BZ_F64;
}

static bz_array *mean_in(bz_array *a, const bz_selection *selection, bz_dtype dtype)
{
    const bz_selection summed = {selection->axes, dtype == BZ_F16 ? BZ_F32 : dtype, selection->where};
    BZ_AUTO bz_array *total = bz_reduce_selected(BZ_ADD, a, &summed);
    return divide_by_count(total, a, selection, 0);
}

bz_array *bz_mean(bz_array *a, const bz_selection *selection)
{
    if (a == NULL)
        return NULL;
    BZ_AUTO bz_array *mean = mean_in(a, selection, mean_dtype(a, selection));
    return bz_cast(mean, mean_dtype(a, selection));
}

static bz_array *squared_magnitude(bz_array *a)
{
    if (a == NULL || !bz_is_complex(a->dtype))
        return bz_unary(BZ_SQUARE, a);
    BZ_AUTO bz_array *re = bz_cast(a, bz_real_dtype(a->dtype)), *im = bz_unary(BZ_IMAGINARY_PART, a);
    BZ_SET(im, bz_cast(im, bz_real_dtype(a->dtype)));
    BZ_SET(re, bz_unary(BZ_SQUARE, re));
    BZ_SET(im, bz_unary(BZ_SQUARE, im));
    return bz_binary(BZ_ADD, re, im);
}

static bz_array *squares_about_mean(bz_array *a, const bz_selection *selection, bz_array *centre)
{
    const bz_dtype dtype = bz_promote(mean_dtype(a, selection), bz_is_complex(a->dtype) ? BZ_C64 : BZ_F32);
    BZ_AUTO bz_array *work = centre != NULL ? BZ_NEWREF(centre) : mean_in(a, selection, dtype);
    BZ_SET(work, bz_binary(BZ_SUBTRACT, a, work));
    BZ_SET(work, squared_magnitude(work));
    return bz_reduce_selected(BZ_ADD, work, &(bz_selection){selection->axes, bz_real_dtype(dtype), selection->where});
}

static bz_array *sample_mean(bz_array *a, bz_axes axes)
{
    int longest = -1;
    for (int d = 0; d < a->ndim; d++)
        if (bz_has_axis(axes, d) && (longest < 0 || a->shape[d] > a->shape[longest]))
            longest = d;
    /* A spread sample follows a trend better, but is as cheap only if its pieces are long. */
    const int64_t step = bz_abs(a->strides[longest]) >= 256 ? SAMPLE_FRACTION : 1;
    BZ_AUTO bz_array *sample = bz_slice(a, longest, 0, bz_ceil_div(a->shape[longest], SAMPLE_FRACTION), step);
    return sample == NULL ? NULL : mean_in(sample, &(bz_selection){axes, BZ_F64, NULL}, BZ_F64);
}

/* One pass over real data: sum(d**2) - sum(d)**2 / n, where d is the distance from a sample's mean. */
static bz_array *squares_in_one_pass(bz_array *a, bz_axes axes)
{
    if (a == NULL)
        return NULL;
    BZ_AUTO bz_array *work = sample_mean(a, axes);
    BZ_SET(work, bz_binary(BZ_SUBTRACT, a, work));
    BZ_AUTO bz_array *sum = bz_reduce(BZ_ADD, work, axes, BZ_F64);
    BZ_SET(work, bz_unary(BZ_SQUARE, work));
    BZ_AUTO bz_array *squares = bz_reduce(BZ_ADD, work, axes, BZ_F64);
    BZ_SET(work, bz_binary(BZ_DIVIDE, sum, bz_folded_size(a, axes)));
    BZ_SET(work, bz_binary(BZ_MULTIPLY, work, sum));
    /* As in NumPy, squares that overflow give infinity, and infinite data gives NaN. */
    BZ_SET(work, bz_binary(BZ_MINIMUM, work, DBL_MAX));
    BZ_SET(work, bz_binary(BZ_SUBTRACT, squares, work));
    BZ_SET(sum, bz_binary(BZ_SUBTRACT, sum, sum));
    return bz_binary(BZ_MAXIMUM, work, sum);
}

static bz_array *squared_deviations(bz_array *a, const bz_selection *selection, bz_array *centre)
{
    const bz_axes axes = selection->axes;
    if (centre != NULL || selection->where != NULL || a->size < ONE_PASS_SIZE || bz_folded_size(a, axes) < 2 ||
        bz_rereads_for_free(a, axes))
        return squares_about_mean(a, selection, centre);
    if (!bz_is_complex(a->dtype))
        return squares_in_one_pass(a, axes);
    BZ_AUTO bz_array *re = bz_complex_part(a, 0), *im = bz_complex_part(a, 1);
    BZ_SET(re, squares_in_one_pass(re, axes));
    BZ_SET(im, squares_in_one_pass(im, axes));
    return bz_binary(BZ_ADD, re, im);
}

bz_array *bz_variance(bz_array *a, const bz_selection *selection, double ddof, bz_array *centre)
{
    if (a == NULL)
        return NULL;
    BZ_AUTO bz_array *work = squared_deviations(a, selection, centre);
    BZ_SET(work, divide_by_count(work, a, selection, ddof));
    const bz_dtype dtype = mean_dtype(a, selection);
    return bz_cast(work, selection->dtype == BZ_NO_DTYPE ? bz_real_dtype(dtype) : dtype);
}

/* Complex values are too wide for a rank: find the extreme, then the first element that equals it. */
static bz_array *first_match(bz_op op, bz_array *a, bz_axes axes, bz_array *positions)
{
    BZ_AUTO bz_array *work = bz_reduce(op, a, axes, BZ_NO_DTYPE), *missing = bz_unary(BZ_ISNAN, a);
    BZ_SET(work, bz_binary(BZ_EQUAL, a, work));
    BZ_SET(work, bz_binary(BZ_LOGICAL_OR, work, missing));
    BZ_SET(work, bz_where(work, positions, INT64_MAX));
    return bz_reduce(BZ_MINIMUM, work, axes, BZ_I64);
}

static bz_array *ranks(bz_op op, bz_op rank, bz_array *a, bz_array *positions)
{
    const bool real = rank != BZ_RANK_UNSIGNED;
    const int loop = bz_ops[rank].first_loop;
    BZ_AUTO bz_array *key = bz_cast(a, bz_loops[loop].in[0]);
    if (!real && bz_kind(a->dtype) == 'i')
        BZ_SET(key, bz_binary(BZ_BITWISE_XOR, key, ((bz_input){.dtype = BZ_U64, .value.i64 = INT64_MIN})));
    if (op == BZ_MINIMUM)
        BZ_SET(key, bz_unary(real ? BZ_NEGATIVE : BZ_INVERT, key));
    /* Laid out as `a`, so that the positions have no say in the order of the pass. */
    BZ_AUTO bz_array *out = bz_empty_like(key, bz_loops[loop].out);
    return out == NULL ? NULL : bz_apply_loop(loop, (bz_input[]){BZ_IN(key), BZ_IN(positions)}, out);
}

static bz_array *best_in_one_word(bz_op op, bz_array *a, bz_axes axes, bz_array *positions)
{
    BZ_AUTO bz_array *work = ranks(op, BZ_RANK_SINGLE, a, positions);
    BZ_SET(work, bz_reduce(BZ_MAXIMUM, work, axes, BZ_U64));
    BZ_SET(work, bz_cast(work, BZ_U32));
    BZ_SET(work, bz_unary(BZ_INVERT, work));
    return bz_cast(work, BZ_I64);
}

bz_array *bz_arg_extreme(bz_op op, bz_array *a, bz_axes axes)
{
    if (a == NULL)
        return NULL;
    int64_t dims[BZ_MAXDIMS], steps[BZ_MAXDIMS];
    for (int d = 0; d < a->ndim; d++)
        dims[d] = bz_has_axis(axes, d) ? a->shape[d] : 1;
    bz_dense_strides(a->ndim, dims, NULL, 1, steps);
    BZ_AUTO bz_array *positions = bz_counting(bz_device_of(a), 0, a->ndim, dims, steps);
    if (bz_is_complex(a->dtype))
        return first_match(op, a, axes, positions);
    if ((a->dtype == BZ_F32 || bz_itemsize(a->dtype) <= 2) && bz_folded_size(a, axes) <= UINT32_MAX)
        return best_in_one_word(op, a, axes, positions);
    BZ_AUTO bz_array *work = ranks(op, bz_is_inexact(a->dtype) ? BZ_RANK_REAL : BZ_RANK_UNSIGNED, a, positions);
    BZ_SET(work, bz_reduce(BZ_BEST_RANK, work, axes, BZ_C128));
    return bz_unary(BZ_RANK_POSITION, work);
}

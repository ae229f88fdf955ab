#include "ops/integrate.h"

#include "core/errors.h"
#include "core/views.h"
#include "ops/elementwise.h"
#include "ops/reduce.h"

/* op(a[1:], a[:-1]) along one axis. */
static bz_array *of_neighbours(bz_op op, bz_array *a, int axis)
{
    if ((axis = bz_normalize_axis(axis, a->ndim)) < 0)
        return NULL;
    const int64_t length = bz_max(a->shape[axis] - 1, 0);
    BZ_AUTO bz_array *later = bz_slice(a, axis, 1, length, 1), *earlier = bz_slice(a, axis, 0, length, 1);
    return bz_binary(op, later, earlier);
}

static bz_array *spacings(bz_array *x, const bz_array *y, int axis)
{
    if (x->ndim == 0)
        return BZ_RAISE(PyExc_ValueError, "x must have at least one dimension");
    BZ_AUTO bz_array *gaps =
        of_neighbours(x->dtype == BZ_BOOL ? BZ_NOT_EQUAL : BZ_SUBTRACT, x, x->ndim == 1 ? 0 : axis);
    if (gaps == NULL || x->ndim > 1)
        return BZ_NEWREF(gaps);
    int64_t dims[BZ_MAXDIMS];
    for (int d = 0; d < y->ndim; d++)
        dims[d] = d == (axis + y->ndim) % y->ndim ? gaps->size : 1;
    return bz_reshape(gaps, y->ndim, dims);
}

bz_array *bz_trapezoid(bz_array *y, bz_array *x, bz_input dx, int axis)
{
    /* NumPy's formula, term for term, so that overflow and infinities come out as they do there. */
    BZ_AUTO bz_array *gaps = NULL;
    if (bz_normalize_axis(axis, y->ndim) < 0 || (x != NULL && (gaps = spacings(x, y, axis)) == NULL))
        return NULL;
    BZ_AUTO bz_array *areas = of_neighbours(BZ_ADD, y, axis);
    BZ_SET(areas, bz_binary(BZ_MULTIPLY, x != NULL ? BZ_IN(gaps) : dx, areas));
    BZ_SET(areas, bz_binary(BZ_MULTIPLY, areas, 0.5));
    if (areas == NULL)
        return NULL;
    const bz_axes axes = bz_axis_bit(bz_normalize_axis(axis, areas->ndim));
    return bz_without_axes(bz_reduce(BZ_ADD, areas, axes, BZ_NO_DTYPE), axes);
}

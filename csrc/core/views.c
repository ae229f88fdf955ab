#include "core/views.h"

#include "core/errors.h"

bz_array *bz_transpose(bz_array *a, const int *axes)
{
    if (a == NULL)
        return NULL;
    int64_t dims[BZ_MAXDIMS], strides[BZ_MAXDIMS];
    for (int d = 0; d < a->ndim; d++) {
        const int from = axes == NULL ? a->ndim - 1 - d : axes[d];
        dims[d] = a->shape[from];
        strides[d] = a->strides[from];
    }
    return bz_view(a, 0, a->ndim, dims, strides);
}

bz_array *bz_swap_axes(bz_array *a, int first, int second)
{
    int axes[BZ_MAXDIMS];
    for (int d = 0; a != NULL && d < a->ndim; d++)
        axes[d] = d == first ? second : d == second ? first : d;
    return bz_transpose(a, axes);
}

bz_array *bz_move_axis(bz_array *a, int from, int to)
{
    int axes[BZ_MAXDIMS];
    for (int d = 0; a != NULL && d < a->ndim; d++) {
        const int rank = d - (d > to);
        axes[d] = d == to ? from : rank + (rank >= from);
    }
    return bz_transpose(a, axes);
}

bz_array *bz_slice(bz_array *a, int axis, int64_t start, int64_t length, int64_t step)
{
    if (a == NULL)
        return NULL;
    bz_array *view = bz_view(a, length > 0 ? start * a->strides[axis] : 0, a->ndim, a->shape, a->strides);
    if (view != NULL) {
        view->shape[axis] = length;
        view->strides[axis] *= step;
        view->size = bz_product(view->ndim, view->shape);
    }
    return view;
}

bz_array *bz_new_axis(bz_array *a, int axis)
{
    if (a == NULL)
        return NULL;
    int64_t dims[BZ_MAXDIMS + 1], strides[BZ_MAXDIMS + 1];
    for (int d = 0; d <= a->ndim; d++) {
        dims[d] = d == axis ? 1 : a->shape[d - (d > axis)];
        strides[d] = d == axis ? 0 : a->strides[d - (d > axis)];
    }
    return bz_view(a, 0, a->ndim + 1, dims, strides);
}

bz_array *bz_drop_axes(bz_array *a, bz_axes axes)
{
    if (a == NULL)
        return NULL;
    int64_t dims[BZ_MAXDIMS], strides[BZ_MAXDIMS];
    int ndim = 0;
    for (int d = 0; d < a->ndim; d++) {
        if (!bz_has_axis(axes, d)) {
            dims[ndim] = a->shape[d];
            strides[ndim++] = a->strides[d];
        }
    }
    return bz_view(a, 0, ndim, dims, strides);
}

bz_array *bz_broadcast_to(bz_array *a, int ndim, const int64_t *dims)
{
    if (a == NULL || bz_checked_size(ndim, dims, bz_itemsize(a->dtype)) < 0)
        return NULL;
    int64_t strides[BZ_MAXDIMS];
    bool fits = ndim >= a->ndim;
    for (int d = 0; d < ndim && fits; d++) {
        const int own = d - (ndim - a->ndim);
        const bool repeated = own < 0 || a->shape[own] == 1;
        fits = repeated || a->shape[own] == dims[d];
        strides[d] = repeated ? 0 : a->strides[own];
    }
    if (fits)
        return bz_view(a, 0, ndim, dims, strides);
    BZ_AUTO PyObject *from = bz_dims_tuple(a->ndim, a->shape), *to = bz_dims_tuple(ndim, dims);
    if (from == NULL || to == NULL)
        return NULL;
    return BZ_RAISE(PyExc_ValueError, "could not broadcast input array from shape %S into shape %S", from, to);
}

bz_array *bz_complex_part(bz_array *a, int part)
{
    if (a == NULL)
        return NULL;
    const bz_dtype real = bz_real_dtype(a->dtype);
    bz_array *view = bz_view(a, (int64_t)part * bz_itemsize(real), a->ndim, a->shape, a->strides);
    if (view != NULL)
        view->dtype = real;
    return view;
}

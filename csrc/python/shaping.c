/* shaping.c: functions that give views of an array. */
#include "core/errors.h"
#include "core/views.h"
#include "ops/elementwise.h"
#include "python/array_types.h"
#include "python/convert.h"
#include "python/module.h"

int bz_parse_new_shape(PyObject *object, int64_t size, bz_shape *shape)
{
    if (bz_parse_shape(object, shape) < 0)
        return -1;
    int unknown = -1;
    for (int d = 0; d < shape->ndim; d++) {
        if (shape->dims[d] >= 0)
            continue;
        if (unknown >= 0)
            return BZ_FAIL(PyExc_ValueError, "can only specify one unknown dimension");
        shape->dims[unknown = d] = 1;
    }
    const int64_t known = bz_checked_size(shape->ndim, shape->dims, 1);
    if (known < 0)
        return -1;
    if (unknown < 0 ? known != size : known == 0 || size % known != 0)
        return BZ_FAIL(PyExc_ValueError, "cannot reshape array of size %lld into shape %S", (long long)size, object);
    if (unknown >= 0)
        shape->dims[unknown] = size / known;
    return 0;
}

static bz_array *reshape_in_order(bz_array *a, const bz_shape *shape, NPY_ORDER order)
{
    int storage[BZ_MAXDIMS];
    if (bz_resolve_order(a, order, storage) == NULL)
        return bz_reshape(a, shape->ndim, shape->dims);
    int64_t reversed[BZ_MAXDIMS];
    for (int d = 0; d < shape->ndim; d++)
        reversed[d] = shape->dims[shape->ndim - 1 - d];
    BZ_AUTO bz_array *work = bz_transpose(a, NULL);
    BZ_SET(work, bz_reshape(work, shape->ndim, reversed));
    return bz_transpose(work, NULL);
}

static PyObject *reshape(PyObject *const *args)
{
    enum { A, SHAPE, ORDER, COPY };
    bz_shape shape;
    NPY_ORDER order = NPY_CORDER;
    bool copy = false;
    BZ_AUTO bz_array *a = bz_as_viewable(args[A]);
    if (a == NULL || bz_parse_new_shape(args[SHAPE], a->size, &shape) < 0 || bz_parse_order(args[ORDER], &order) < 0 ||
        bz_parse_flag(args[COPY], &copy) < 0)
        return NULL;
    if (order == NPY_KEEPORDER)
        return BZ_RAISE(PyExc_ValueError, "order 'K' is not permitted for reshaping");
    BZ_AUTO bz_array *result = reshape_in_order(a, &shape, order);
    if (result == NULL || !bz_given(args[COPY]) || copy == (result->buffer != a->buffer))
        return Py_XNewRef(result);
    if (!copy)
        return BZ_RAISE(PyExc_ValueError, "Unable to avoid creating a copy while reshaping.");
    return (PyObject *)bz_copy(result, result->dtype, NPY_KEEPORDER);
}

/* Methods take f(1, 2) for f((1, 2)). Borrowed. */
static PyObject *unpacked(PyObject *rest) { return PyTuple_GET_SIZE(rest) == 1 ? PyTuple_GET_ITEM(rest, 0) : rest; }

static PyObject *reshape_method(PyObject *const *args)
{
    if (PyTuple_GET_SIZE(args[1]) == 0)
        return BZ_RAISE(PyExc_TypeError, "reshape() takes exactly 1 argument (0 given)");
    return reshape((PyObject *[]){args[0], unpacked(args[1]), args[2], args[3]});
}

static bz_array *flattened(PyObject *const *args, bool always_copies)
{
    NPY_ORDER order = NPY_CORDER;
    int storage[BZ_MAXDIMS];
    BZ_AUTO bz_array *work = bz_as_viewable(args[0]);
    if (work == NULL || bz_parse_order(args[1], &order) < 0)
        return NULL;
    if (bz_resolve_order(work, order, storage) != NULL)
        BZ_SET(work, bz_transpose(work, storage));
    if (work == NULL || (!always_copies && bz_is_c_contiguous(work)))
        return bz_flatten(work);
    BZ_SET(work, bz_copy(work, work->dtype, NPY_CORDER));
    if (work == NULL || bz_set_layout(work, 1, (int64_t[]){work->size}, (int64_t[]){bz_itemsize(work->dtype)}) < 0)
        return NULL;
    return BZ_NEWREF(work);
}

static PyObject *ravel(PyObject *const *args) { return (PyObject *)flattened(args, false); }
static PyObject *flatten(PyObject *const *args) { return (PyObject *)flattened(args, true); }

static PyObject *transpose(PyObject *const *args)
{
    bz_shape given;
    int axes[BZ_MAXDIMS];
    BZ_AUTO bz_array *a = bz_as_viewable(args[0]);
    if (a == NULL || !bz_given(args[1]))
        return bz_is_scalar(args[0]) ? Py_NewRef(args[0]) : (PyObject *)bz_transpose(a, NULL);
    if (bz_parse_shape(args[1], &given) < 0)
        return NULL;
    if (given.ndim != a->ndim)
        return BZ_RAISE(PyExc_ValueError, "axes don't match array: %S for %d dimensions", args[1], a->ndim);
    bz_axes seen = 0;
    for (int d = 0; d < a->ndim; d++) {
        if ((axes[d] = bz_normalize_axis(given.dims[d], a->ndim)) < 0)
            return NULL;
        if (bz_has_axis(seen, axes[d]))
            return BZ_RAISE(PyExc_ValueError, "repeated axis in transpose: %S", args[1]);
        seen |= bz_axis_bit(axes[d]);
    }
    return (PyObject *)bz_transpose(a, axes);
}

static PyObject *transpose_method(PyObject *const *args)
{
    return transpose((PyObject *[]){args[0], PyTuple_GET_SIZE(args[1]) == 0 ? NULL : unpacked(args[1])});
}

static PyObject *swapaxes(PyObject *const *args)
{
    BZ_AUTO bz_array *a = bz_as_viewable(args[0]);
    const int first = a == NULL ? -1 : bz_parse_axis(args[1], 0, a->ndim);
    const int second = first < 0 ? -1 : bz_parse_axis(args[2], 0, a->ndim);
    return second < 0 ? NULL : (PyObject *)bz_swap_axes(a, first, second);
}

static PyObject *squeeze(PyObject *const *args)
{
    bz_axes axes;
    BZ_AUTO bz_array *a = bz_as_array(args[0]);
    if (a == NULL || bz_parse_axes(args[1], a->ndim, &axes) < 0)
        return NULL;
    for (int d = 0; d < a->ndim; d++) {
        if (a->shape[d] != 1 && bz_has_axis(axes, d) && bz_given(args[1]))
            return BZ_RAISE(PyExc_ValueError, "cannot select an axis to squeeze out which has size not equal to one");
        axes &= a->shape[d] == 1 ? axes : ~bz_axis_bit(d);
    }
    return axes == 0 ? Py_NewRef(a) : (PyObject *)bz_drop_axes(a, axes);
}

static PyObject *broadcast_to(PyObject *const *args)
{
    bz_shape shape;
    BZ_AUTO bz_array *a = bz_as_viewable(args[0]);
    bz_array *view =
        a == NULL || bz_parse_shape(args[1], &shape) < 0 ? NULL : bz_broadcast_to(a, shape.ndim, shape.dims);
    if (view != NULL)
        view->readonly = true;
    return (PyObject *)view;
}

static PyObject *broadcast_together(PyObject *const *args)
{
    const int count = (int)PyTuple_GET_SIZE(args[0]);
    bz_device *device = bz_device_among(count, PySequence_Fast_ITEMS(args[0]));
    BZ_AUTO PyObject *views = device == NULL ? NULL : PyList_New(count);
    bz_shape shape = {.ndim = 0};
    for (int i = 0; i < count && views != NULL; i++) {
        PyObject *given = PyTuple_GET_ITEM(args[0], i);
        bz_array *a = bz_is_array(given) ? bz_as_viewable(given) : bz_convert(given, device, BZ_NO_DTYPE);
        if (a == NULL)
            return NULL;
        PyList_SET_ITEM(views, i, (PyObject *)a);
        if (!bz_broadcast_with(&shape, a->ndim, a->shape))
            return BZ_RAISE(PyExc_ValueError, "shape mismatch: argument %d cannot be broadcast with those before it",
                            i);
    }
    for (int i = 0; i < count && views != NULL; i++) {
        bz_array *a = (bz_array *)PyList_GET_ITEM(views, i);
        if (bz_has_shape(a, shape.ndim, shape.dims) && !bz_is_subclassed((PyObject *)a))
            continue;
        bz_array *view = bz_broadcast_to(a, shape.ndim, shape.dims);
        if (view == NULL || PyList_SetItem(views, i, (PyObject *)view) < 0)
            return NULL;
    }
    return views == NULL ? NULL : PyList_AsTuple(views);
}

/* Steals `view`. Kernels fault on elements outside the buffer, or out of line. */
static PyObject *checked_view(bz_array *view, PyObject *misalignment_error)
{
    BZ_AUTO bz_array *owned = view;
    if (view == NULL || view->size == 0)
        return Py_XNewRef(view);
    int64_t misalignment = view->offset + (intptr_t)view->buffer->data;
    double low = (double)view->offset, high = low + bz_itemsize(view->dtype);
    for (int d = 0; d < view->ndim; d++) {
        misalignment |= view->shape[d] > 1 ? view->strides[d] : 0;
        *(view->strides[d] < 0 ? &low : &high) += (double)(view->shape[d] - 1) * (double)view->strides[d];
    }
    if (low < 0 || high > (double)view->buffer->nbytes)
        return BZ_RAISE(PyExc_ValueError, "the view reaches outside the array's memory");
    if (misalignment % bz_itemsize(bz_real_dtype(view->dtype)) != 0)
        return BZ_RAISE(misalignment_error, "the view's elements are not aligned for %S; copy the array first",
                        bz_descr(view->dtype));
    return Py_NewRef(view);
}

static PyObject *strided_view(PyObject *const *args)
{
    bz_shape shape, strides;
    int64_t shift = 0;
    BZ_AUTO bz_array *a = bz_as_viewable(args[0]);
    if (a == NULL || bz_parse_shape(args[1], &shape) < 0 || bz_parse_shape(args[2], &strides) < 0 ||
        bz_parse_integer(args[3], &shift) < 0 || bz_checked_size(shape.ndim, shape.dims, bz_itemsize(a->dtype)) < 0)
        return NULL;
    if (shape.ndim != strides.ndim)
        return BZ_RAISE(PyExc_ValueError, "shape %S and strides %S differ in length", args[1], args[2]);
    return checked_view(bz_view(a, shift, shape.ndim, shape.dims, strides.dims), PyExc_ValueError);
}

static int resize_last_axis(bz_array *view, int itemsize)
{
    const int last = view->ndim - 1, before = bz_itemsize(view->dtype);
    if (last < 0)
        return BZ_FAIL(PyExc_ValueError,
                       "Changing the dtype of a 0d array is only supported if the itemsize is unchanged");
    if (view->shape[last] != 1 && view->size != 0 && view->strides[last] != before)
        return BZ_FAIL(PyExc_ValueError, "To change to a dtype of a different size, the last axis must be contiguous");
    if (view->shape[last] * before % itemsize != 0)
        return BZ_FAIL(PyExc_ValueError, "When changing to a larger dtype, its size must be a divisor of the total "
                                         "size in bytes of the last axis of the array.");
    view->shape[last] = view->shape[last] * before / itemsize;
    view->strides[last] = itemsize;
    view->size = bz_product(view->ndim, view->shape);
    return 0;
}

static bool is_array_class(PyObject *object)
{
    return bz_given(object) && PyType_Check(object) && PyType_IsSubtype((PyTypeObject *)object, bz_ndarray_type);
}

static PyObject *view_method(PyObject *const *args)
{
    PyObject *type = is_array_class(args[1]) ? args[1] : args[2];
    if ((bz_given(type) && !is_array_class(type)) ||
        (bz_given(args[1]) && PyType_Check(args[1]) && PyType_IsSubtype((PyTypeObject *)args[1], &PyArray_Type)))
        return BZ_RAISE(bz_unsupported, "the type is no subclass of braze.ndarray");
    BZ_AUTO bz_array *a = bz_as_viewable(args[0]);
    BZ_AUTO bz_array *view = a == NULL ? NULL : bz_view(a, 0, a->ndim, a->shape, a->strides);
    bz_dtype dtype = view == NULL ? BZ_NO_DTYPE : view->dtype;
    if (view == NULL || (type != args[1] && bz_parse_dtype(args[1], &dtype) < 0) ||
        (bz_itemsize(dtype) != bz_itemsize(view->dtype) && resize_last_axis(view, bz_itemsize(dtype)) < 0))
        return NULL;
    view->dtype = dtype;
    bz_array *checked = (bz_array *)checked_view(BZ_NEWREF(view), bz_unsupported);
    if (!bz_given(type))
        return bz_is_scalar(args[0]) ? bz_result(checked) : bz_in_class_of(args[0], checked);
    return bz_recast(checked, (PyTypeObject *)type, args[0]);
}

static PyObject *recast(PyObject *const *args)
{
    if (!is_array_class(args[1]))
        return BZ_RAISE(PyExc_TypeError, "%R is no subclass of braze.ndarray", args[1]);
    BZ_AUTO bz_array *a = bz_as_viewable(args[0]);
    return a == NULL ? NULL : bz_recast(bz_view(a, 0, a->ndim, a->shape, a->strides), (PyTypeObject *)args[1], args[2]);
}

static PyObject *memory_of(PyObject *const *args)
{
    BZ_AUTO bz_array *a = bz_as_array(args[0]);
    return a == NULL ? NULL : Py_BuildValue("(NL)", PyLong_FromVoidPtr(a->buffer), (long long)a->offset);
}

static const bz_function_def functions[] = {
    {"reshape(a, /, shape, order='C', *, copy=None)", reshape, "The same elements in a new shape: a view if possible."},
    {"ravel(a, order='C')", ravel, "The elements along one axis: a view if they are contiguous."},
    {"transpose(a, axes=None)", transpose, "A view with the axes reversed, or in the order `axes`."},
    {"swapaxes(a, axis1, axis2)", swapaxes, "A view with two axes exchanged."},
    {"squeeze(a, axis=None)", squeeze, "A view without axes of length one."},
    {"broadcast_to(array, shape, subok=False)", broadcast_to, "A read-only view that repeats `array` to fill `shape`."},
    {"broadcast_together(*arrays)", broadcast_together, "Views of the arrays in the shape that they broadcast to."},
    {"strided_view(a, shape, strides, shift=0)", strided_view,
     "A view with any strides, from `shift` bytes after the first element, within the memory that `a` is in."},
    {"recast(a, cls, parent)", recast, "A view of `a` in the class `cls`, whose __array_finalize__ sees `parent`."},
    {"memory_of(a)", memory_of, "A number that identifies the memory of `a`, and the offset of its first element."},
    {"ndarray.reshape(self, /, *shape, order='C', copy=None)", reshape_method, "The same elements in a new shape."},
    {"ndarray.flatten(self, /, order='C')", flatten, "A copy of the elements along one axis."},
    {"ndarray.transpose(self, /, *axes)", transpose_method, "A view with the axes reversed, or in the order given."},
    {"ndarray.view(self, /, dtype=None, type=None)", view_method, "The same memory, seen as another dtype or class."},
    {0},
};

int bz_add_shaping(PyObject *module) { return bz_add_functions(module, functions); }

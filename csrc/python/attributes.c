/* attributes.c: the attributes of arrays and device scalars. */
#include "core/errors.h"
#include "core/views.h"
#include "ops/elementwise.h"
#include "python/array_types.h"
#include "python/convert.h"
#include "python/device_type.h"

#define GETTER(name, expression)                              \
    static PyObject *get_##name(PyObject *self, void *unused) \
    {                                                         \
        (void)unused;                                         \
        bz_array *a = (bz_array *)self;                       \
        return (PyObject *)(expression);                      \
    }

GETTER(shape, bz_dims_tuple(a->ndim, a->shape))
GETTER(strides, bz_dims_tuple(a->ndim, a->strides))
GETTER(ndim, PyLong_FromLong(a->ndim))
GETTER(size, PyLong_FromLongLong(a->size))
GETTER(itemsize, PyLong_FromLong(bz_itemsize(a->dtype)))
GETTER(nbytes, PyLong_FromLongLong(bz_itemsize(a->dtype) * a->size))
GETTER(dtype, Py_NewRef(bz_descr(a->dtype)))
GETTER(device, bz_device_object(bz_device_of(a)))
GETTER(base, Py_NewRef(a->base == NULL ? Py_None : (PyObject *)a->base))
GETTER(transposed, bz_is_scalar(a) ? Py_NewRef(a) : bz_in_class_of(self, bz_transpose(a, NULL)))
GETTER(matrix_transposed, a->ndim >= 2 ? bz_in_class_of(self, bz_swap_axes(a, a->ndim - 2, a->ndim - 1))
                                       : BZ_RAISE(PyExc_ValueError, "matrix transpose with ndim < 2 is undefined"))
GETTER(c_contiguous, PyBool_FromLong(bz_is_c_contiguous(a)))
GETTER(f_contiguous, PyBool_FromLong(bz_is_f_contiguous(a)))
GETTER(writeable, PyBool_FromLong(!a->readonly && !bz_is_scalar(a)))

static int refuse_deletion(const PyObject *value)
{
    return value == NULL ? BZ_FAIL(PyExc_AttributeError, "cannot delete an attribute of an array") : 0;
}

static int set_shape(PyObject *self, PyObject *value, void *unused)
{
    (void)unused;
    bz_array *a = (bz_array *)self;
    bz_shape shape;
    if (bz_is_scalar(a))
        return BZ_FAIL(PyExc_AttributeError, "the shape of a device scalar cannot be changed");
    if (refuse_deletion(value) < 0 || bz_parse_new_shape(value, a->size, &shape) < 0)
        return -1;
    BZ_AUTO bz_array *view = bz_reshape(a, shape.ndim, shape.dims);
    if (view != NULL && view->buffer != a->buffer)
        return BZ_FAIL(PyExc_AttributeError, "Incompatible shape for in-place modification. Use `.reshape()` to "
                                             "make a copy with the desired shape.");
    return view == NULL ? -1 : bz_set_layout(a, view->ndim, view->shape, view->strides);
}

static int set_writeable(PyObject *self, PyObject *value, void *unused)
{
    (void)unused;
    bz_array *a = (bz_array *)self;
    bool writeable = false;
    if (refuse_deletion(value) < 0 || bz_parse_flag(value, &writeable) < 0)
        return -1;
    if (writeable && a->base != NULL && a->base->readonly)
        return BZ_FAIL(PyExc_ValueError, "cannot set WRITEABLE flag to True of this array");
    a->readonly = !writeable;
    return 0;
}

/* `imaginary` is NULL for the real part. */
static PyObject *get_part(PyObject *self, void *imaginary)
{
    bz_array *a = (bz_array *)self, *part;
    if (bz_is_complex(a->dtype))
        part = bz_complex_part(a, imaginary != NULL);
    else if (imaginary == NULL)
        return Py_NewRef(self);
    else if ((part = bz_full(bz_device_of(a), a->dtype, a->ndim, a->shape, BZ_IN(0))) != NULL)
        part->readonly = true;
    return bz_is_scalar(a) ? bz_result(part) : bz_in_class_of(self, part);
}

static int set_part(PyObject *self, PyObject *value, void *imaginary)
{
    if (refuse_deletion(value) < 0)
        return -1;
    if (imaginary != NULL && !bz_is_complex(((bz_array *)self)->dtype))
        return BZ_FAIL(PyExc_TypeError, "array does not have imaginary part to set");
    BZ_AUTO PyObject *part = get_part(self, imaginary);
    return part == NULL ? -1 : PyObject_SetItem(part, Py_Ellipsis, value);
}

PyGetSetDef bz_array_attributes[] = {
    {"shape", get_shape, set_shape, "The length of each axis.", NULL},
    {"strides", get_strides, NULL, "The bytes from one element to the next along each axis.", NULL},
    {"ndim", get_ndim, NULL, "The number of axes.", NULL},
    {"size", get_size, NULL, "The number of elements.", NULL},
    {"itemsize", get_itemsize, NULL, "The bytes in one element.", NULL},
    {"nbytes", get_nbytes, NULL, "The bytes in all the elements.", NULL},
    {"dtype", get_dtype, NULL, "The numpy.dtype of the elements.", NULL},
    {"device", get_device, NULL, "The Device that holds the elements.", NULL},
    {"base", get_base, NULL, "The array that this one is a view of, or None.", NULL},
    {"T", get_transposed, NULL, "A view with the axes reversed.", NULL},
    {"mT", get_matrix_transposed, NULL, "A view with the last two axes swapped.", NULL},
    {"real", get_part, set_part, "The real part.", NULL},
    {"imag", get_part, set_part, "The imaginary part.", "imaginary"},
    {"_c_contiguous", get_c_contiguous, NULL, NULL, NULL},
    {"_f_contiguous", get_f_contiguous, NULL, NULL, NULL},
    {"_writeable", get_writeable, set_writeable, NULL, NULL},
    {0},
};

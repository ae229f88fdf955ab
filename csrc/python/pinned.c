/* pinned.c: NumPy arrays in host memory that a GPU reaches directly. */
#include "cuda/pinned.h"
#include "core/errors.h"
#include "engine/devices.h"
#include "python/convert.h"
#include "python/exchange.h"
#include "python/module.h"

static PyObject *pinned_bytes(bz_device *gpu, int64_t nbytes)
{
    BZ_LOCKED(device, gpu);
    return device == NULL ? NULL : bz_pinned_new(device, (size_t)nbytes);
}

static PyObject *empty_pinned(PyObject *const *args)
{
    enum { SHAPE, DTYPE, ORDER };
    bz_shape shape;
    bz_dtype dtype = BZ_F64;
    NPY_ORDER order = NPY_CORDER;
    bz_device *device = bz_default_device();
    if (device == NULL || bz_parse_shape(args[SHAPE], &shape) < 0 || bz_parse_dtype(args[DTYPE], &dtype) < 0 ||
        (bz_given(args[ORDER]) && !PyArray_OrderConverter(args[ORDER], &order)))
        return NULL;
    if (order != NPY_CORDER && order != NPY_FORTRANORDER)
        return BZ_RAISE(PyExc_ValueError, "the order must be 'C' or 'F', not %R", args[ORDER]);
    const int64_t size = bz_checked_size(shape.ndim, shape.dims, bz_itemsize(dtype));
    if (size <= 0 || device->ordinal < 0)
        return size < 0 ? NULL
                        : PyArray_Empty(shape.ndim, shape.dims, BZ_NEWREF(bz_descr(dtype)), order == NPY_FORTRANORDER);
    BZ_AUTO PyObject *owner = pinned_bytes(device, size * bz_itemsize(dtype));
    if (owner == NULL)
        return NULL;
    BZ_AUTO PyObject *host =
        PyArray_NewFromDescr(&PyArray_Type, BZ_NEWREF(bz_descr(dtype)), shape.ndim, shape.dims, NULL,
                             bz_pinned_data(owner), order == NPY_CORDER ? NPY_ARRAY_CARRAY : NPY_ARRAY_FARRAY, NULL);
    return host == NULL || PyArray_SetBaseObject((PyArrayObject *)host, Py_NewRef(owner)) < 0 ? NULL : Py_NewRef(host);
}

static const bz_function_def functions[] = {
    {"empty_pinned(shape, dtype=None, order='C')", empty_pinned,
     "A NumPy array in page-locked memory, which a GPU reads and writes at the full speed of its bus.\n\n"
     "Pinning is slow, so make one array and reuse it. While the default device is the CPU, nothing is pinned.\n\n"
     ">>> host = braze.empty_pinned(3)\n>>> host[...] = 2\n>>> (braze.asarray(host) ** 3).get(out=host)\n"
     "array([8., 8., 8.])"},
    {0},
};

int bz_add_pinned(PyObject *module) { return bz_add_functions(module, functions); }

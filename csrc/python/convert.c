#include "python/convert.h"

#include "core/errors.h"
#include "engine/devices.h"
#include "engine/transfer.h"
#include "ops/elementwise.h"
#include "python/array_types.h"
#include "python/device_type.h"
#include "python/exchange.h"
#include "python/names.h"

bz_device *bz_device_among(int count, PyObject *const *objects)
{
    for (int i = 0; i < count; i++)
        if (objects[i] != NULL && bz_is_array(objects[i]))
            return bz_device_of((bz_array *)objects[i]);
    return bz_default_device();
}

static bool is_ordinary(PyObject *object)
{
    return bz_is_array(object) || PyLong_CheckExact(object) || object == Py_None || PyFloat_CheckExact(object) ||
           PyArray_CheckExact(object) || PyList_CheckExact(object) || PyTuple_CheckExact(object) ||
           PyBool_Check(object) || PyType_Check(object) || PyArray_IsAnyScalar(object) || PySlice_Check(object) ||
           PyArray_DescrCheck(object);
}

static bool is_gpu_array(PyObject *object)
{
    return PyObject_HasAttr((PyObject *)Py_TYPE(object), BZ_NAME(__cuda_array_interface__));
}

static bool has_protocol(PyObject *object, PyObject *name)
{
    PyTypeObject *type = Py_TYPE(object);
    if (PyArray_Check(object)) /* NumPy's results keep a subclass, and what it carries */
        return strcmp(type->tp_name, "memmap") != 0;
    return PyObject_HasAttr((PyObject *)type, name) && !is_gpu_array(object);
}

bool bz_takes_over(PyObject *object)
{
    return !is_ordinary(object) &&
           (has_protocol(object, BZ_NAME(__array_ufunc__)) || has_protocol(object, BZ_NAME(__array_priority__)));
}

bool bz_overrides_functions(PyObject *object, int depth)
{
    if (!PyList_CheckExact(object) && !PyTuple_CheckExact(object))
        return !is_ordinary(object) && has_protocol(object, BZ_NAME(__array_function__));
    for (Py_ssize_t i = 0; depth > 0 && i < PySequence_Fast_GET_SIZE(object); i++)
        if (bz_overrides_functions(PySequence_Fast_GET_ITEM(object, i), depth - 1))
            return true;
    return false;
}

static bool is_on_device(PyObject *object)
{
    PyObject *leaf = bz_first_leaf(object);
    return leaf == NULL || bz_is_array(leaf) || (!is_ordinary(leaf) && is_gpu_array(leaf));
}

PyObject *bz_beside_arguments(PyObject *result, PyObject *const *args, Py_ssize_t count)
{
    if (result == NULL || !bz_is_scalar(result) || count == 0 || bz_is_array(args[0]))
        return result;
    BZ_AUTO PyObject *owned = result;
    while (count-- > 0)
        if (is_on_device(args[count]))
            return PyErr_Occurred() ? NULL : Py_NewRef(result);
    return bz_host_scalar((bz_array *)result);
}

bz_array *bz_as_operand(PyObject *object, bz_device *device)
{
    if (bz_takes_over(object))
        return BZ_RAISE(bz_unsupported, "a %s belongs to another library", Py_TYPE(object)->tp_name);
    return bz_convert(object, device, BZ_NO_DTYPE);
}

/* NumPy has just refused `object`, as it does one whose __array__ gives an array of ours. */
static bz_array *from_array_method(PyObject *object)
{
    if (!PyErr_ExceptionMatches(PyExc_ValueError) || PyArray_Check(object))
        return NULL;
    BZ_AUTO PyObject *refusal = bz_take_error(), *array = PyObject_CallMethod(object, "__array__", NULL);
    if (array != NULL && bz_is_array(array))
        return BZ_NEWREF((bz_array *)array);
    bz_restore_error(Py_NewRef(refusal));
    return NULL;
}

bz_array *bz_convert(PyObject *object, bz_device *device, bz_dtype dtype)
{
    if (bz_is_array(object))
        return BZ_NEWREF((bz_array *)object);
    PyArray_Descr *descr = dtype == BZ_NO_DTYPE ? NULL : bz_descr(dtype);
    /* Lists of device arrays are joined on the device. Looking at the first leaf alone keeps other lists cheap. */
    PyObject *leaf = bz_first_leaf(object);
    if (leaf == NULL)
        return NULL;
    if (bz_is_array(leaf))
        return (bz_array *)bz_call_python("braze._nested", "join", "(OO)", object,
                                          descr == NULL ? Py_None : (PyObject *)descr);
    if (PyArray_Check(object) && !PyArray_CheckExact(object) && PyObject_HasAttr(object, BZ_NAME(_mask)))
        return BZ_RAISE(bz_unsupported, "device arrays have no mask");
    bz_array *shared = bz_from_cuda_interface(object);
    if (shared != NULL || PyErr_Occurred())
        return shared;
    if (device == NULL && (device = bz_default_device()) == NULL)
        return NULL;
    BZ_AUTO PyObject *host = PyArray_FromAny(object, BZ_NEWREF(descr), 0, 0, NPY_ARRAY_FORCECAST, NULL);
    return host == NULL ? from_array_method(object) : bz_upload(device, (PyArrayObject *)host);
}

bz_array *bz_as_viewable(PyObject *object)
{
    if (bz_is_scalar(object))
        return bz_copy((bz_array *)object, ((bz_array *)object)->dtype, NPY_CORDER);
    return bz_as_array(object);
}

/* True if `object` is an array or a Python number, which need no conversion. */
static bool read_plain(PyObject *object, bz_input *input)
{
    if (PyFloat_CheckExact(object)) {
        *input = bz_real_input(PyFloat_AS_DOUBLE(object));
    } else if (bz_is_array(object)) {
        *input = bz_array_input((bz_array *)object);
    } else if (PyLong_CheckExact(object)) {
        int overflow;
        *input = bz_int_input(PyLong_AsLongLongAndOverflow(object, &overflow));
        input->big = overflow ? object : NULL;
    } else if (PyBool_Check(object)) {
        *input = (bz_input){.dtype = BZ_BOOL, .value.boolean = object == Py_True};
    } else if (PyComplex_CheckExact(object)) {
        const Py_complex z = PyComplex_AsCComplex(object);
        *input = (bz_input){.dtype = BZ_WEAK_COMPLEX, .value.c128 = {z.real, z.imag}};
    } else {
        return false;
    }
    return true;
}

static int read_numpy_scalar(PyObject *object, bz_input *input)
{
    BZ_AUTO PyArray_Descr *descr = PyArray_DescrFromScalar(object);
    *input = (bz_input){.dtype = descr == NULL ? BZ_NO_DTYPE : bz_dtype_of_descr(descr)};
    if (input->dtype == BZ_NO_DTYPE)
        return -1;
    PyArray_ScalarAsCtype(object, &input->value);
    return 0;
}

static int keep(bz_operands *operands, int index, bz_array *array)
{
    if (array == NULL)
        return -1;
    operands->inputs[index] = bz_array_input(operands->owned[operands->owned_count++] = array);
    return 0;
}

int bz_read_operands(bz_operands *operands, int count, PyObject *const *objects, bz_device *device)
{
    for (int i = 0; i < count; i++) {
        if (read_plain(objects[i], &operands->inputs[i]))
            continue;
        if (PyArray_IsScalar(objects[i], Generic)) {
            if (read_numpy_scalar(objects[i], &operands->inputs[i]) < 0)
                return -1;
            continue;
        }
        if (device == NULL && (device = bz_device_among(count, objects)) == NULL)
            return -1;
        if (keep(operands, i, bz_as_operand(objects[i], device)) < 0)
            return -1;
    }
    return 0;
}

int bz_read_value_for(bz_operands *operands, PyObject *object, const bz_array *target)
{
    bz_input *input = &operands->inputs[0];
    if (bz_is_array(object)) {
        *input = bz_array_input((bz_array *)object);
        return bz_check_cast(input->dtype, target->dtype, NPY_UNSAFE_CASTING);
    }
    if (PyArray_Check(object)) { /* an assignment takes no notice of a subclass */
        BZ_AUTO PyObject *plain = PyArray_EnsureArray(Py_NewRef(object));
        return plain == NULL ? -1 : keep(operands, 0, bz_convert(plain, bz_device_of(target), target->dtype));
    }
    if (!PyArray_IsAnyScalar(object))
        return keep(operands, 0, bz_convert(object, bz_device_of(target), target->dtype));
    *input = (bz_input){.dtype = target->dtype};
    return PyArray_Pack(bz_descr(target->dtype), &input->value, object);
}

int bz_parse_out(PyObject *object, bz_array **out)
{
    if (object != NULL && PyTuple_Check(object) && PyTuple_GET_SIZE(object) == 1)
        object = PyTuple_GET_ITEM(object, 0);
    *out = NULL;
    if (object == NULL || object == Py_None || object == Py_Ellipsis)
        return 0;
    if (PyArray_Check(object) || bz_takes_over(object))
        return BZ_FAIL(bz_unsupported, "`out` is a %s", Py_TYPE(object)->tp_name);
    if (!bz_is_array(object) || bz_is_scalar(object))
        return BZ_FAIL(PyExc_TypeError, "`out` must be an array, not %s", Py_TYPE(object)->tp_name);
    *out = (bz_array *)object;
    return 0;
}

int bz_check_cast(bz_dtype from, bz_dtype to, NPY_CASTING casting)
{
    static const char *const rules[] = {"no", "equiv", "safe", "same_kind"};
    if (casting < NPY_UNSAFE_CASTING && !bz_can_cast(from, to, casting))
        return BZ_FAIL(PyExc_TypeError, "Cannot cast array data from %R to %R according to the rule '%s'",
                       bz_descr(from), bz_descr(to), rules[casting]);
    if (!bz_is_complex(from) || bz_is_complex(to) || to == BZ_BOOL)
        return 0;
    BZ_AUTO PyObject *category = bz_import("numpy.exceptions", "ComplexWarning");
    return category == NULL ? -1
                            : PyErr_WarnEx(category, "Casting complex values to real discards the imaginary part", 1);
}

PyObject *bz_deliver(bz_array *result, PyObject *out, NPY_CASTING casting)
{
    if (!bz_given(out))
        return bz_result(result);
    BZ_AUTO bz_array *owned = result;
    bz_array *target;
    if (result == NULL || bz_parse_out(out, &target) < 0)
        return NULL;
    if (target == NULL)
        return out == Py_Ellipsis ? Py_NewRef(result) : bz_result(BZ_NEWREF(result));
    if (!bz_has_shape(target, result->ndim, result->shape)) {
        BZ_AUTO PyObject *given = bz_dims_tuple(target->ndim, target->shape);
        BZ_AUTO PyObject *needed = bz_dims_tuple(result->ndim, result->shape);
        if (given == NULL || needed == NULL)
            return NULL;
        return BZ_RAISE(PyExc_ValueError, "`out` has shape %S, but the result has shape %S", given, needed);
    }
    if (bz_check_cast(result->dtype, target->dtype, casting) < 0 || bz_assign(target, BZ_IN(result)) < 0)
        return NULL;
    return Py_NewRef(target);
}

int bz_parse_dtype(PyObject *object, bz_dtype *dtype)
{
    if (!bz_given(object))
        return 0;
    BZ_AUTO PyArray_Descr *descr = NULL;
    if (!PyArray_DescrConverter(object, &descr))
        return -1;
    if (!PyArray_ISNBO(descr->byteorder))
        return BZ_FAIL(bz_unsupported, "device arrays are in native byte order, not %S", descr);
    return (*dtype = bz_dtype_of_descr(descr)) == BZ_NO_DTYPE ? -1 : 0;
}

int bz_parse_flag(PyObject *object, bool *flag)
{
    const int truth = bz_given(object) ? PyObject_IsTrue(object) : *flag;
    *flag = truth > 0;
    return truth < 0 ? -1 : 0;
}

int bz_parse_integer(PyObject *object, int64_t *value)
{
    if (!bz_given(object))
        return 0;
    *value = PyNumber_AsSsize_t(object, PyExc_OverflowError);
    return *value == -1 && PyErr_Occurred() ? -1 : 0;
}

int bz_parse_order(PyObject *object, NPY_ORDER *order)
{
    return !bz_given(object) || PyArray_OrderConverter(object, order) ? 0 : -1;
}

int bz_parse_casting(PyObject *object, NPY_CASTING *casting)
{
    if (bz_given(object) && PyUnicode_Check(object) && PyUnicode_CompareWithASCIIString(object, "same_value") == 0)
        return BZ_FAIL(bz_unsupported, "casting='same_value' is checked by NumPy");
    return !bz_given(object) || PyArray_CastingConverter(object, casting) ? 0 : -1;
}

int bz_parse_device(PyObject *object, bz_device **device)
{
    return !bz_given(object) || (*device = bz_device_from_object(object)) != NULL ? 0 : -1;
}

int bz_parse_shape(PyObject *object, bz_shape *shape)
{
    BZ_AUTO PyObject *plain = bz_is_array(object) ? (PyObject *)bz_download((bz_array *)object) : Py_NewRef(object);
    PyArray_Dims dims = {NULL, 0};
    if (plain == NULL || !PyArray_IntpConverter(plain, &dims))
        return -1;
    shape->ndim = dims.len;
    bz_copy_dims(dims.len, shape->dims, dims.ptr);
    PyDimMem_FREE(dims.ptr);
    return 0;
}

int bz_parse_axis(PyObject *object, int64_t fallback, int ndim)
{
    if (object != NULL && (object == Py_None || PyBool_Check(object)))
        return BZ_FAIL(PyExc_TypeError, "an integer is required for the axis, not %R", object);
    return bz_parse_integer(object, &fallback) < 0 ? -1 : bz_normalize_axis(fallback, ndim);
}

int bz_parse_axes(PyObject *object, int ndim, bz_axes *axes)
{
    *axes = bz_given(object) ? 0 : bz_all_axes(ndim);
    if (!bz_given(object))
        return 0;
    const bool many = PyTuple_Check(object);
    for (Py_ssize_t i = 0; i < (many ? PyTuple_GET_SIZE(object) : 1); i++) {
        /* NumPy lets an array with no axes be reduced along axis 0 or -1. */
        const int axis = bz_parse_axis(many ? PyTuple_GET_ITEM(object, i) : object, 0, many || ndim > 0 ? ndim : 1);
        if (axis < 0)
            return -1;
        if (bz_has_axis(*axes, axis))
            return BZ_FAIL(PyExc_ValueError, "duplicate value in 'axis': %R", object);
        *axes |= bz_axis_bit(axis) & bz_all_axes(ndim);
    }
    return 0;
}

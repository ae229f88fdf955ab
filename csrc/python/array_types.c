#include "python/array_types.h"

#include <structmember.h>

#include "core/errors.h"
#include "engine/transfer.h"
#include "ops/index.h"
#include "python/convert.h"
#include "python/module.h"
#include "python/operators.h"

PyObject *bz_host_scalar(bz_array *a)
{
    if (a->host_value != NULL)
        return Py_NewRef(a->host_value);
    bz_value value;
    PyObject *scalar = bz_read_value(a, a->dtype, &value) < 0 ? NULL : PyArray_Scalar(&value, bz_descr(a->dtype), NULL);
    if (bz_is_scalar(a))
        Py_XSETREF(a->host_value, Py_XNewRef(scalar));
    return scalar;
}

PyObject *bz_recast(bz_array *view, PyTypeObject *type, PyObject *parent)
{
    if (view == NULL || type == bz_ndarray_type)
        return (PyObject *)view;
    BZ_AUTO bz_array *owned = view, *instance = (bz_array *)type->tp_alloc(type, 0);
    if (instance == NULL)
        return NULL;
    instance->buffer = bz_buffer_retain(view->buffer);
    view->buffer->arrays++;
    instance->offset = view->offset;
    instance->dtype = view->dtype;
    instance->readonly = view->readonly;
    instance->base = BZ_NEWREF(view->base);
    if (bz_set_layout(instance, view->ndim, view->shape, view->strides) < 0)
        return NULL;
    BZ_AUTO PyObject *done = PyObject_CallMethod((PyObject *)instance, "__array_finalize__", "(O)", parent);
    return done == NULL ? NULL : Py_NewRef(instance);
}

static PyObject *get_item(PyObject *self, PyObject *key)
{
    bz_index index;
    bz_array *result = bz_resolve_index((bz_array *)self, key, &index) < 0 ? NULL : bz_index_get(&index);
    bz_index_clear(&index);
    return result != NULL && index.is_element ? bz_result(result) : bz_in_class_of(self, result);
}

/* NumPy refuses to store a scalar that is NaN, or out of range, in a signed integer. */
static bool may_not_fit(PyObject *value, bz_dtype dtype)
{
    return bz_kind(dtype) == 'i' && bz_is_scalar(value) &&
           !bz_can_cast(((bz_array *)value)->dtype, dtype, NPY_SAFE_CASTING);
}

/* NumPy asks a subclass for the number to store in one element, so that a masked value becomes NaN or an error. */
static bool is_host_subclass(PyObject *value)
{
    return !PyFloat_CheckExact(value) && !bz_is_array(value) && PyArray_Check(value) && !PyArray_CheckExact(value);
}

static PyObject *as_element(PyObject *value, bz_dtype dtype)
{
    bz_value element;
    return PyArray_Pack(bz_descr(dtype), &element, value) < 0 ? NULL : PyArray_Scalar(&element, bz_descr(dtype), NULL);
}

static int set_item(PyObject *self, PyObject *key, PyObject *value)
{
    if (value == NULL)
        return BZ_FAIL(PyExc_ValueError, "cannot delete array elements");
    bz_index index;
    BZ_OPERANDS(operands);
    int status = bz_resolve_index((bz_array *)self, key, &index);
    BZ_AUTO PyObject *checked = NULL;
    if (status == 0 && index.is_element && may_not_fit(value, ((bz_array *)self)->dtype))
        status = (value = checked = bz_host_scalar((bz_array *)value)) == NULL ? -1 : 0;
    if (status == 0 && index.is_element && is_host_subclass(value))
        status = (value = checked = as_element(value, ((bz_array *)self)->dtype)) == NULL ? -1 : 0;
    if (status == 0)
        status = bz_read_value_for(&operands, value, (bz_array *)self);
    if (status == 0)
        status = bz_index_set(&index, operands.inputs[0], 0);
    bz_index_clear(&index);
    return status;
}

static Py_ssize_t length(PyObject *self)
{
    const bz_array *a = (bz_array *)self;
    return a->ndim > 0 ? a->shape[0] : BZ_FAIL(PyExc_TypeError, "len() of unsized object");
}

static PyObject *get_row(PyObject *self, Py_ssize_t row)
{
    bz_array *a = (bz_array *)self;
    if (a->ndim > 1 && row >= 0 && row < a->shape[0])
        return bz_in_class_of(self, bz_view(a, row * a->strides[0], a->ndim - 1, a->shape + 1, a->strides + 1));
    BZ_AUTO PyObject *key = PyLong_FromSsize_t(row);
    return key == NULL ? NULL : get_item(self, key);
}

static PyObject *iterate(PyObject *self)
{
    return ((bz_array *)self)->ndim > 0 ? PySeqIter_New(self) : BZ_RAISE(PyExc_TypeError, "iteration over a 0-d array");
}

static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    return bz_call_python("braze._creation", "construct", "(OOO)", type, args, keywords == NULL ? Py_None : keywords);
}

/* isinstance also asks for __class__, so a device scalar passes for NumPy's. It must not pass for a Python float or
 * complex, as float64 and complex128 do, since code such as json's then reads the value from the object's memory. */
static PyObject *get_class(PyObject *self, void *unused)
{
    (void)unused;
    const bz_dtype dtype = ((bz_array *)self)->dtype;
    return Py_NewRef(dtype == BZ_F64    ? &PyFloatingArrType_Type
                     : dtype == BZ_C128 ? &PyComplexFloatingArrType_Type
                                        : bz_descr(dtype)->typeobj);
}

/* `type(x)(value)` converts as it does for a NumPy scalar. */
static PyObject *create_scalar(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    BZ_AUTO PyArray_Descr *descr = (PyArray_Descr *)PyObject_GetAttrString((PyObject *)type, "dtype");
    BZ_AUTO PyObject *value = descr == NULL ? NULL : PyObject_Call((PyObject *)descr->typeobj, args, keywords);
    return value == NULL ? NULL : bz_result(bz_as_array(value));
}

static PyGetSetDef scalar_attributes[] = {{"__class__", get_class, NULL, NULL, NULL}, {0}};

static PyMemberDef members[] = {
    {"__weaklistoffset__", T_PYSSIZET, offsetof(bz_array, weak_references), READONLY, NULL},
    {0},
};

static const PyType_Slot base_slots[] = {
    {Py_tp_doc, "What arrays and device scalars have in common."},
    {Py_tp_dealloc, bz_array_dealloc},
    {Py_tp_richcompare, bz_compare},
    {Py_tp_getset, bz_array_attributes},
    {Py_tp_members, members},
    {Py_mp_subscript, get_item},
    {0},
};

static const PyType_Slot ndarray_slots[] = {
    {Py_tp_doc, "ndarray(shape, dtype=None, buffer=None, offset=0, strides=None, order=None)\n--\n\n"
                "An array on a device, with the interface of numpy.ndarray."},
    {Py_tp_dealloc, bz_array_dealloc},
    {Py_tp_new, create},
    {Py_tp_iter, iterate},
    {Py_mp_length, length},
    {Py_sq_length, length},
    {Py_sq_item, get_row},
    {Py_mp_subscript, get_item}, /* again, or subclasses would take __getitem__ from the slot above */
    {Py_mp_ass_subscript, set_item},
    {0},
};

static const PyType_Slot scalar_slots[] = {
    {Py_tp_doc, "One immutable number on a device. It acts as a NumPy scalar, and is downloaded when first read.\n\n"
                ">>> total = braze.arange(4.0).sum()\n>>> f'{total:.1f}'\n'6.0'"},
    {Py_tp_dealloc, bz_array_dealloc},
    {Py_tp_getset, scalar_attributes},
    {Py_tp_richcompare, bz_compare},
    {0},
};

static PyTypeObject *add_type(PyObject *module, const char *name, unsigned flags, const PyType_Slot *own,
                              const PyType_Slot *shared)
{
    PyType_Slot slots[48] = {{0}}, *next = slots;
    while (own->slot != 0)
        *next++ = *own++;
    while (shared != NULL && shared->slot != 0)
        *next++ = *shared++;
    return bz_add_type(module, &(PyType_Spec){name, sizeof(bz_array), 0, Py_TPFLAGS_DEFAULT | flags, slots},
                       bz_array_base_type);
}

/* numpy.dtype reads the attribute `dtype` of a class, so it accepts `type(x)`. */
static PyTypeObject *add_scalar_class(PyObject *module, bz_dtype dtype)
{
    char name[48];
    PyOS_snprintf(name, sizeof name, "braze._core.%s_scalar", strchr(bz_descr(dtype)->typeobj->tp_name, '.') + 1);
    PyType_Slot slots[] = {{Py_tp_new, create_scalar}, {Py_tp_dealloc, bz_array_dealloc}, {0}};
    PyType_Spec spec = {name, sizeof(bz_array), 0, Py_TPFLAGS_DEFAULT, slots};
    PyTypeObject *type = bz_add_type(module, &spec, bz_scalar_type);
    if (type == NULL || PyObject_SetAttrString((PyObject *)type, "dtype", (PyObject *)bz_descr(dtype)) < 0)
        return NULL;
    return type;
}

int bz_add_array_types(PyObject *module)
{
    const unsigned abstract = Py_TPFLAGS_DISALLOW_INSTANTIATION;
    bz_array_base_type =
        add_type(module, "braze._core.array_base", Py_TPFLAGS_BASETYPE | abstract, base_slots, bz_operator_slots);
    if (bz_array_base_type == NULL)
        return -1;
    bz_ndarray_type =
        add_type(module, "braze.ndarray", Py_TPFLAGS_BASETYPE | Py_TPFLAGS_SEQUENCE, ndarray_slots, bz_in_place_slots);
    if (bz_ndarray_type == NULL)
        return -1;
    bz_scalar_type = add_type(module, "braze.scalar", Py_TPFLAGS_BASETYPE | abstract, scalar_slots, NULL);
    for (bz_dtype dtype = 0; dtype < BZ_DTYPE_COUNT; dtype++)
        if (bz_scalar_type == NULL || (bz_scalar_types[dtype] = add_scalar_class(module, dtype)) == NULL)
            return -1;
    return 0;
}

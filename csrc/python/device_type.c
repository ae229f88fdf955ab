#include "python/device_type.h"

#include "core/errors.h"
#include "core/ledger.h"
#include "engine/devices.h"
#include "engine/tape.h"
#include "python/module.h"

typedef struct {
    PyObject_HEAD
    bz_device *device;
} device_object;

enum { MAX_NESTING = 64 };

static PyTypeObject *type;
static _Thread_local bz_device *outer_devices[MAX_NESTING];
static _Thread_local int nesting;

static bz_device *device_of(PyObject *self) { return ((device_object *)self)->device; }

PyObject *bz_device_object(bz_device *device)
{
    if (device != NULL && device->object == NULL && (device->object = PyType_GenericAlloc(type, 0)) != NULL)
        ((device_object *)device->object)->device = device;
    return device == NULL ? NULL : Py_XNewRef(device->object);
}

bz_device *bz_device_from_object(PyObject *object)
{
    if (Py_IS_TYPE(object, type))
        return device_of(object);
    if (!PyUnicode_Check(object))
        return BZ_RAISE(PyExc_ValueError, "a device is a braze.Device or a name such as 'cuda:0', not %R", object);
    const char *name = PyUnicode_AsUTF8(object);
    return name == NULL ? NULL : bz_device_named(name);
}

static PyObject *create(PyTypeObject *cls, PyObject *args, PyObject *keywords)
{
    (void)cls;
    PyObject *name = NULL;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "|O:Device", (char *[]){"name", NULL}, &name))
        return NULL;
    return bz_device_object(bz_given(name) ? bz_device_from_object(name) : bz_default_device());
}

static PyObject *to_text(PyObject *self) { return PyUnicode_FromString(device_of(self)->name); }
static PyObject *represent(PyObject *self) { return PyUnicode_FromFormat("Device('%s')", device_of(self)->name); }

/* A device equals its name, as NumPy's device is the string "cpu". */
static PyObject *compare(PyObject *self, PyObject *other, int op)
{
    if (!PyUnicode_Check(other) || (op != Py_EQ && op != Py_NE))
        Py_RETURN_NOTIMPLEMENTED;
    return PyBool_FromLong((PyUnicode_CompareWithASCIIString(other, device_of(self)->name) == 0) == (op == Py_EQ));
}

static Py_hash_t hash(PyObject *self)
{
    BZ_AUTO PyObject *name = to_text(self);
    return name == NULL ? -1 : PyObject_Hash(name);
}

static PyObject *enter(PyObject *self, PyObject *unused)
{
    (void)unused;
    if (nesting == MAX_NESTING)
        return BZ_RAISE(PyExc_RuntimeError, "devices can be entered only %d deep", MAX_NESTING);
    outer_devices[nesting++] = bz_enter_device(device_of(self));
    return Py_NewRef(self);
}

static PyObject *leave(PyObject *self, PyObject *unused)
{
    (void)unused;
    if (nesting == 0)
        return BZ_RAISE(PyExc_RuntimeError, "%R was not entered in this thread", self);
    bz_enter_device(outer_devices[--nesting]);
    Py_RETURN_NONE;
}

static PyObject *synchronize(PyObject *self, PyObject *unused)
{
    (void)unused;
    BZ_STOPWATCH(watch);
    return bz_start_stopwatch(&watch, BZ_WAITS) < 0 || bz_synchronize(device_of(self)) < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *pickle(PyObject *self, PyObject *unused)
{
    (void)unused;
    return Py_BuildValue("O(s)", type, device_of(self)->name);
}

static PyMethodDef methods[] = {
    {"__enter__", enter, METH_NOARGS, NULL},
    {"__exit__", leave, METH_VARARGS, NULL},
    {"__reduce__", pickle, METH_NOARGS, NULL},
    {"synchronize", synchronize, METH_NOARGS, "synchronize($self)\n--\n\nFinish all work on this device."},
    {0},
};
static PyType_Slot slots[] = {
    {Py_tp_doc, "Device(name=None)\n--\n\n"
                "A place for arrays: 'cpu', 'cuda' or 'cuda:N', or with no name the current default.\n\n"
                "Inside ``with device:`` this thread makes its new arrays there.\n\n"
                ">>> with braze.Device('cpu'):\n...     braze.zeros(2).device\nDevice('cpu')"},
    {Py_tp_new, create},
    {Py_tp_str, to_text},
    {Py_tp_repr, represent},
    {Py_tp_richcompare, compare},
    {Py_tp_hash, hash},
    {Py_tp_methods, methods},
    {0},
};
static PyType_Spec spec = {"braze.Device", sizeof(device_object), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE,
                           slots};

int bz_add_device_type(PyObject *module) { return (type = bz_add_type(module, &spec, NULL)) == NULL ? -1 : 0; }

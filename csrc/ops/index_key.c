/* index_key.c: reads the Python object between the brackets. */
#include "ops/index.h"

#include "core/errors.h"
#include "engine/transfer.h"
#include "ops/elementwise.h"

typedef enum { INTEGER, SLICE, NEW_AXIS, ELLIPSIS, ARRAY } item_kind;

typedef struct {
    item_kind kind;
    int axes; /* of the source that it uses up */
    int64_t integer;
    PyObject *object; /* owned for ARRAY: a device or NumPy array */
} item;

static const char not_an_index[] = "only integers, slices (`:`), ellipsis (`...`), numpy.newaxis (`None`) and "
                                   "integer or boolean arrays are valid indices";

int bz_check_position(int64_t position, int axis, int64_t length)
{
    if (position >= -length && position < length)
        return 0;
    return BZ_FAIL(PyExc_IndexError, "index %lld is out of bounds for axis %d with size %lld", (long long)position,
                   axis, (long long)length);
}

static int read_integer(PyObject *object, item *out)
{
    *out = (item){INTEGER, 1, PyNumber_AsSsize_t(object, PyExc_IndexError), NULL};
    return out->integer == -1 && PyErr_Occurred() ? -1 : 0;
}

static int read_array(PyObject *object, bz_index *index, item *out)
{
    const bool on_device = bz_is_array(object), was_array = on_device || PyArray_Check(object);
    if (!was_array && PyIndex_Check(object) && !PyBool_Check(object) && !PyArray_IsScalar(object, Bool))
        return read_integer(object, out);
    BZ_AUTO PyObject *array = on_device                       ? Py_NewRef(object)
                              : bz_first_leaf(object) == NULL ? NULL
                                                              : PyArray_FROM_O(object);
    if (array != NULL && !was_array && PyArray_SIZE((PyArrayObject *)array) == 0)
        BZ_SET(array, PyArray_Cast((PyArrayObject *)array, NPY_INT64));
    if (array == NULL)
        return -1;
    const int ndim = on_device ? ((bz_array *)array)->ndim : PyArray_NDIM((PyArrayObject *)array);
    const int kind = on_device ? bz_kind(((bz_array *)array)->dtype) : PyArray_DESCR((PyArrayObject *)array)->kind;
    if (kind != 'b' && kind != 'i' && kind != 'u')
        return BZ_FAIL(PyExc_IndexError, "%s",
                       was_array ? "arrays used as indices must be of integer (or boolean) type" : not_an_index);
    if (ndim == 0 && kind != 'b') {
        index->copies |= !bz_is_scalar(array);
        return read_integer(array, out);
    }
    *out = (item){ARRAY, kind == 'b' ? ndim : 1, 0, Py_NewRef(array)};
    return 0;
}

static int read_item(PyObject *object, bz_index *index, item *out)
{
    if (PyLong_CheckExact(object))
        return read_integer(object, out);
    if (PySlice_Check(object))
        *out = (item){SLICE, 1, 0, object};
    else if (object == Py_None || object == Py_Ellipsis)
        *out = (item){object == Py_None ? NEW_AXIS : ELLIPSIS, 0, 0, NULL};
    else
        return read_array(object, index, out);
    return 0;
}

static void add_axis(bz_index *index, int64_t length, int64_t stride)
{
    index->dims[index->ndim] = length;
    index->strides[index->ndim++] = stride;
}

static int add_slice(bz_index *index, PyObject *slice, int axis)
{
    const bz_array *source = index->source;
    Py_ssize_t start, stop, step;
    if (PySlice_Unpack(slice, &start, &stop, &step) < 0)
        return -1;
    const Py_ssize_t length = PySlice_AdjustIndices(source->shape[axis], &start, &stop, step);
    index->shift += length > 0 ? start * source->strides[axis] : 0;
    add_axis(index, length, (length > 1 ? step : 1) * source->strides[axis]);
    return 0;
}

/* Indices that are still on the host are checked there, which saves a wait for the device. */
static bool in_range(PyArrayObject *host, int64_t length)
{
    BZ_AUTO PyArrayObject *plain =
        (PyArrayObject *)PyArray_FROM_OTF((PyObject *)host, NPY_INT64, NPY_ARRAY_IN_ARRAY | NPY_ARRAY_FORCECAST);
    if (plain == NULL) {
        PyErr_Clear(); /* the device checks them instead */
        return false;
    }
    const int64_t *positions = PyArray_DATA(plain), count = PyArray_SIZE(plain);
    bool inside = true;
    for (int64_t i = 0; i < count; i++)
        inside &= positions[i] >= -length && positions[i] < length;
    return inside;
}

static int add_selector(bz_index *index, PyObject *object, int axis)
{
    const bz_array *source = index->source;
    const bool on_host = PyArray_Check(object);
    bz_array *array =
        on_host ? bz_upload(bz_device_of(source), (PyArrayObject *)object) : BZ_NEWREF((bz_array *)object);
    if (array == NULL)
        return -1;
    bz_selector *selector = &index->selectors[index->selector_count++];
    *selector = (bz_selector){array, axis, false};
    if (array->dtype != BZ_BOOL) {
        selector->checked = on_host && in_range((PyArrayObject *)object, source->shape[axis]);
        return 0;
    }
    for (int d = 0; d < array->ndim; d++)
        if (array->shape[d] != source->shape[axis + d] && array->shape[d] != 0)
            return BZ_FAIL(PyExc_IndexError,
                           "boolean index did not match indexed array along axis %d; size of "
                           "axis is %lld but size of corresponding boolean axis is %lld",
                           axis + d, (long long)source->shape[axis + d], (long long)array->shape[d]);
    return 0;
}

static int add_item(bz_index *index, const item *next, int axis)
{
    const bz_array *source = index->source;
    switch (next->kind) {
    case INTEGER:
        if (bz_check_position(next->integer, axis, source->shape[axis]) < 0)
            return -1;
        index->shift += (next->integer + (next->integer < 0 ? source->shape[axis] : 0)) * source->strides[axis];
        return 0;
    case SLICE:
        return add_slice(index, next->object, axis);
    case NEW_AXIS:
        add_axis(index, 1, 0);
        return 0;
    case ELLIPSIS:
        for (int d = axis; d < axis + next->axes; d++)
            add_axis(index, source->shape[d], source->strides[d]);
        return 0;
    default:
        return add_selector(index, next->object, axis);
    }
}

/* `items` has room for one more. */
static int add_items(bz_index *index, item *items, int count)
{
    int used = 0, integers = 0, ellipsis = -1, new_axes = 0;
    for (int i = 0; i < count; i++) {
        if (items[i].kind == ELLIPSIS && ellipsis >= 0)
            return BZ_FAIL(PyExc_IndexError, "an index can only have a single ellipsis ('...')");
        ellipsis = items[i].kind == ELLIPSIS ? i : ellipsis;
        used += items[i].axes;
        integers += items[i].kind == INTEGER;
        new_axes += items[i].kind == NEW_AXIS;
    }
    const int ndim = index->source->ndim;
    if (used > ndim)
        return BZ_FAIL(PyExc_IndexError, "too many indices for array: array is %d-dimensional, but %d were indexed",
                       ndim, used);
    if (ndim - integers + new_axes > BZ_MAXDIMS)
        return BZ_FAIL(PyExc_IndexError, "number of dimensions must be within [0, %d]", BZ_MAXDIMS);
    index->is_element = integers == count && used == ndim;
    if (ellipsis < 0)
        items[ellipsis = count++] = (item){ELLIPSIS, 0, 0, NULL};
    items[ellipsis].axes = ndim - used;

    /* Index arrays and integers leave their shape where they stand, or first if anything parts them. */
    for (int i = 0, axis = 0, latest = -1; i < count; axis += items[i++].axes) {
        if (items[i].kind == INTEGER || items[i].kind == ARRAY) {
            index->place = latest < 0 ? index->ndim : latest == i - 1 ? index->place : 0;
            latest = i;
        }
        if (add_item(index, &items[i], axis) < 0)
            return -1;
    }
    return 0;
}

/* The usual key in a loop over elements: a Python int for each axis, all in range. */
static bool is_plain_element(const bz_array *source, PyObject *const *keys, Py_ssize_t count, int64_t *shift)
{
    int64_t total = 0;
    for (int d = 0; d < count; d++) {
        int overflow = 1;
        const int64_t position = PyLong_CheckExact(keys[d]) ? PyLong_AsLongLongAndOverflow(keys[d], &overflow) : 0;
        if (overflow || position < -source->shape[d] || position >= source->shape[d])
            return false;
        total += (position + (position < 0 ? source->shape[d] : 0)) * source->strides[d];
    }
    *shift = total;
    return true;
}

int bz_resolve_index(bz_array *source, PyObject *key, bz_index *index)
{
    index->source = source;
    index->shift = index->ndim = index->selector_count = index->place = 0;
    index->copies = index->distinct = index->from_front = false;
    const bool many = PyTuple_Check(key);
    const Py_ssize_t count = many ? PyTuple_GET_SIZE(key) : 1;
    index->is_element = count == source->ndim &&
                        is_plain_element(source, many ? PySequence_Fast_ITEMS(key) : &key, count, &index->shift);
    if (index->is_element)
        return 0;
    item items[2 * BZ_MAXDIMS + 1];
    if (count >= BZ_LENGTH(items))
        return BZ_FAIL(PyExc_IndexError, "too many indices for array");
    int read = 0;
    while (read < count && read_item(many ? PyTuple_GET_ITEM(key, read) : key, index, &items[read]) == 0)
        read++;
    const int status = read < count ? -1 : add_items(index, items, read);
    for (int i = 0; i < read; i++)
        if (items[i].kind == ARRAY)
            Py_DECREF(items[i].object);
    return status;
}

void bz_index_clear(bz_index *index)
{
    while (index->selector_count > 0)
        Py_DECREF(index->selectors[--index->selector_count].array);
}

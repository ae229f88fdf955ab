/* sorting.c: functions that sort, partition or search, and the primitives that sets and histograms build on. */
#include "core/errors.h"
#include "engine/reach.h"
#include "engine/transfer.h"
#include "ops/elementwise.h"
#include "ops/indirect.h"
#include "ops/reduce.h"
#include "ops/sort.h"
#include "python/convert.h"
#include "python/module.h"

typedef enum { VALUES, INDICES } product;

/* The array to order, flattened if `axis` is None, and the axis to order it along. */
static bz_array *read_rows(PyObject *object, PyObject *axis, PyObject *fields, product wanted, int *along)
{
    BZ_AUTO bz_array *a = bz_as_array(object);
    if (a != NULL && bz_given(fields))
        return BZ_RAISE(PyExc_ValueError, "Cannot specify order when the array has no fields.");
    if (a != NULL && (axis == Py_None || (a->ndim == 0 && wanted == INDICES)))
        BZ_SET(a, bz_flatten(a));
    if (a == NULL || (*along = bz_parse_axis(axis == Py_None ? NULL : axis, -1, a->ndim)) < 0)
        return NULL;
    return BZ_NEWREF(a);
}

static PyObject *ordered(bz_array *a, int axis, const bz_ordering *ordering, product wanted)
{
    BZ_AUTO bz_array *result = NULL;
    const int status =
        bz_sort(a, axis, ordering, wanted == VALUES ? &result : NULL, wanted == INDICES ? &result : NULL);
    if (status == 0 && wanted == INDICES)
        bz_vouch_for(result, a->shape[axis]);
    return status < 0 ? NULL : Py_XNewRef(result);
}

static PyObject *sorted(PyObject *const *args, product wanted)
{
    enum { A, AXIS, KIND, ORDER, STABLE, DESCENDING };
    int axis;
    NPY_SORTKIND kind = NPY_QUICKSORT;
    BZ_AUTO bz_array *a = read_rows(args[A], args[AXIS], args[ORDER], wanted, &axis);
    if (a == NULL || (bz_given(args[KIND]) && !PyArray_SortkindConverter(args[KIND], &kind)))
        return NULL;
    if (bz_given(args[KIND]) && (bz_given(args[STABLE]) || bz_given(args[DESCENDING])))
        return BZ_RAISE(
            PyExc_ValueError,
            "`kind` and keyword parameters can't be provided at the same time: give %R or `stable` and `descending`",
            args[KIND]);
    bz_ordering ordering = {.stable = kind == NPY_STABLESORT};
    if (bz_parse_flag(args[STABLE], &ordering.stable) < 0 || bz_parse_flag(args[DESCENDING], &ordering.descending) < 0)
        return NULL;
    return ordered(a, axis, &ordering, wanted);
}

static PyObject *sort(PyObject *const *args) { return sorted(args, VALUES); }
static PyObject *argsort(PyObject *const *args) { return sorted(args, INDICES); }

static PyArrayObject *read_kth(PyObject *object, const bz_array *a, int axis)
{
    BZ_AUTO PyArrayObject *kth = (PyArrayObject *)PyArray_FromAny(object, NULL, 0, 1, 0, NULL);
    if (kth != NULL && !PyArray_ISINTEGER(kth))
        return BZ_RAISE(PyArray_ISBOOL(kth) ? PyExc_ValueError : PyExc_TypeError,
                        "Partition index must be integer, not %S", PyArray_DESCR(kth));
    if (kth != NULL)
        BZ_SET(kth, (PyArrayObject *)PyArray_Cast(kth, NPY_INT64));
    for (int64_t i = 0; kth != NULL && a->size > 0 && i < PyArray_SIZE(kth); i++) {
        const long long place = ((int64_t *)PyArray_DATA(kth))[i], length = a->shape[axis];
        if (place < -length || place >= length)
            return BZ_RAISE(PyExc_ValueError, "kth(=%lld) out of bounds (%lld)", place, length);
    }
    return BZ_NEWREF(kth);
}

static PyObject *partitioned(PyObject *const *args, product wanted)
{
    enum { A, KTH, AXIS, KIND, ORDER, DESCENDING };
    int axis;
    NPY_SELECTKIND kind;
    BZ_AUTO bz_array *a = read_rows(args[A], args[AXIS], args[ORDER], wanted, &axis);
    if (a == NULL || (bz_given(args[KIND]) && !PyArray_SelectkindConverter(args[KIND], &kind)))
        return NULL;
    BZ_AUTO PyArrayObject *kth = read_kth(args[KTH], a, axis);
    bz_ordering ordering = {.kth = kth};
    if (kth == NULL || bz_parse_flag(args[DESCENDING], &ordering.descending) < 0)
        return NULL;
    return ordered(a, axis, &ordering, wanted);
}

static PyObject *partition(PyObject *const *args) { return partitioned(args, VALUES); }
static PyObject *argpartition(PyObject *const *args) { return partitioned(args, INDICES); }

static PyObject *sort_with_indices(PyObject *const *args)
{
    int axis;
    bz_ordering ordering = {.stable = true};
    BZ_AUTO bz_array *a = read_rows(args[0], args[1], NULL, VALUES, &axis), *values = NULL, *indices = NULL;
    if (a == NULL || bz_parse_flag(args[2], &ordering.descending) < 0 ||
        bz_sort(a, axis, &ordering, &values, &indices) < 0)
        return NULL;
    return PyTuple_Pack(2, values, indices);
}

static PyObject *order_statistics(PyObject *const *args)
{
    BZ_AUTO bz_array *rows = bz_as_array(args[0]), *places = rows == NULL ? NULL : bz_as_array(args[1]);
    if (places == NULL)
        return NULL;
    if (rows->ndim != 2 || places->ndim != 2 || rows->shape[0] != places->shape[0] || rows->size == 0 ||
        places->size == 0 || places->shape[1] > BZ_MAX_TARGETS || bz_is_complex(rows->dtype))
        return BZ_RAISE(PyExc_ValueError, "expected real rows, and 1 to %d places for each", BZ_MAX_TARGETS);
    return (PyObject *)bz_select(rows, places);
}

/* a[sorter]. Waits to learn that the indices are in range. */
static bz_array *arranged_by(bz_array *a, PyObject *object)
{
    BZ_AUTO bz_array *sorter = bz_convert(object, bz_device_of(a), BZ_NO_DTYPE);
    if (sorter == NULL)
        return NULL;
    if (sorter->ndim != 1 || !bz_is_integer(sorter->dtype))
        return BZ_RAISE(PyExc_TypeError, "sorter must be a vector of integers");
    if (sorter->size != a->size)
        return BZ_RAISE(PyExc_ValueError, "sorter.size must equal a.size, but is %lld", (long long)sorter->size);
    bz_value largest;
    BZ_AUTO bz_array *work = bz_reduce(BZ_MAXIMUM, sorter, bz_axis_bit(0), BZ_U64);
    if (bz_read_value(work, BZ_U64, &largest) < 0)
        return NULL;
    if (a->size > 0 && largest.u64 >= (uint64_t)a->size)
        return BZ_RAISE(PyExc_ValueError, "Sorter index out of range.");
    BZ_SET(work, bz_cast(sorter, BZ_I64));
    BZ_SET(work, bz_binary(BZ_MULTIPLY, work, a->strides[0]));
    BZ_AUTO bz_array *origin = work == NULL ? NULL : bz_view(a, 0, 1, a->shape, (int64_t[]){0});
    return bz_gather(origin, work);
}

/* A number becomes an array with no upload. */
static bz_array *read_wanted(PyObject *object, bz_device *device)
{
    BZ_OPERANDS(operands);
    const bz_input *input = operands.inputs;
    if (bz_read_operands(&operands, 1, &object, device) < 0)
        return NULL;
    if (input->big != NULL)
        return bz_convert(object, device, BZ_NO_DTYPE);
    return input->array != NULL ? BZ_NEWREF(input->array)
                                : bz_full(device, bz_strong_dtype(input->dtype), 0, NULL, *input);
}

static PyObject *searchsorted(PyObject *const *args)
{
    enum { A, V, SIDE, SORTER };
    NPY_SEARCHSIDE side = NPY_SEARCHLEFT;
    bz_device *device = bz_device_among(4, args);
    BZ_AUTO bz_array *a = device == NULL ? NULL : bz_convert(args[A], device, BZ_NO_DTYPE);
    BZ_AUTO bz_array *wanted = a == NULL ? NULL : read_wanted(args[V], device);
    if (wanted == NULL || (args[SIDE] != NULL && !PyArray_SearchsideConverter(args[SIDE], &side)))
        return NULL;
    if (a->ndim != 1)
        return BZ_RAISE(PyExc_ValueError, "`a` must have one dimension, not %d", a->ndim);
    if (bz_given(args[SORTER]))
        BZ_SET(a, arranged_by(a, args[SORTER]));
    return bz_result(bz_search_sorted(a, wanted, side == NPY_SEARCHRIGHT));
}

static PyObject *tally(PyObject *const *args)
{
    enum { A, BINS, WEIGHTS };
    int64_t bins = 0;
    BZ_AUTO bz_array *a = bz_as_array(args[A]), *weights = NULL;
    bz_array *edges = bz_is_array(args[BINS]) ? (bz_array *)args[BINS] : NULL;
    if (a == NULL || (edges == NULL && bz_parse_integer(args[BINS], &bins) < 0) ||
        (bz_given(args[WEIGHTS]) && (weights = bz_convert(args[WEIGHTS], bz_device_of(a), BZ_F64)) == NULL))
        return NULL;
    if (edges != NULL ? bz_is_complex(a->dtype) : bz_is_inexact(a->dtype))
        return BZ_RAISE(PyExc_TypeError, "%S values have no bins", bz_descr(a->dtype));
    if (weights != NULL && weights->size != a->size)
        return BZ_RAISE(PyExc_ValueError, "there must be one weight for each value");
    return (PyObject *)bz_tally(a, edges != NULL ? bz_max(edges->size - 1, 0) : bins, edges, weights);
}

#define SORTING "(a, axis=-1, kind=None, order=None, *, stable=None, descending=None)"
#define PARTITIONING "(a, kth, axis=-1, kind=None, order=None, descending=None)"

static const bz_function_def functions[] = {
    {"sort" SORTING, sort,
     "A copy that is sorted along an axis, with NaN last. On a GPU the sort is always stable.\n\n"
     ">>> braze.sort(braze.asarray([3, 1, 2])).tolist()\n[1, 2, 3]"},
    {"argsort" SORTING, argsort, "The indices that sort along an axis. On a GPU the sort is always stable."},
    {"partition" PARTITIONING, partition,
     "A copy with the elements at `kth` where a sort would put them, and the rest on their proper sides."},
    {"argpartition" PARTITIONING, argpartition, "The indices that partition along an axis."},
    {"searchsorted(a, v, side='left', sorter=None)", searchsorted,
     "Where each of `v` would be inserted to keep the vector `a` sorted. With `sorter`, waits to check it."},
    {"sort_with_indices(a, axis=-1, descending=False)", sort_with_indices, "A stable `sort` and `argsort` at once."},
    {"order_statistics(rows, places)", order_statistics,
     "What sorting each row of a real matrix would put at its few `places`, which are clipped to the row."},
    {"tally(a, bins, weights=None)", tally,
     "The number of elements, or their float64 weight, in each bin. Elements in no bin are left out.\n\n"
     "`bins` is an array of rising edges, or the number of bins if each element names its own."},
    {0},
};

int bz_add_sorting(PyObject *module) { return bz_add_functions(module, functions); }

/* memory.c: holds a call's arrays and addresses against what its routine will touch. */
#include "core/errors.h"
#include "engine/tape.h"
#include "python/lowlevel/routine.h"

bz_dtype bz_dtype_of_element(const bz_routine *routine, const bz_parameter *parameter)
{
    static const bz_dtype fixed[] = {
        [BZ_FLOAT64] = BZ_F64, [BZ_INT32] = BZ_I32, [BZ_POINTER] = BZ_U64, [BZ_BYTE] = BZ_NO_DTYPE};
    return parameter->detail == BZ_T   ? routine->dtype
           : parameter->detail == BZ_R ? bz_real_dtype(routine->dtype)
                                       : fixed[parameter->detail];
}

/* Asks the routine's _bufferSize, unless the sizes are those of the last time. */
static int64_t workspace_of(const bz_call *call)
{
    bz_routine *routine = call->routine;
    const bz_row *row = routine->row, *query = routine->query->row;
    for (int i = 0; i < row->count; i++) {
        const bz_role role = row->parameters[i].role;
        if ((role == BZ_ROLE_INTEGER || role == BZ_ROLE_FLAG) && routine->queried[i].integer != call->words[i].integer)
            routine->workspace = -1;
        routine->queried[i] = call->words[i];
    }
    if (routine->workspace >= 0)
        return routine->workspace;
    int elements = 0;
    bz_word words[BZ_MAX_ARGUMENTS];
    for (int i = 0; i < query->count; i++)
        words[i] = query->parameters[i].role == BZ_ROLE_COUNT
                       ? (bz_word){.pointer = &elements}
                       : call->words[bz_parameter_named(row, query->parameters[i].name)];
    if (bz_check_status(routine, query->invoke(*routine->query->pointer, words)) < 0)
        return -1;
    return routine->workspace = bz_max(elements, 0);
}

static int check_address(const bz_call *call, int i, const bz_footprint *footprint)
{
    const bz_parameter *parameter = &call->routine->row->parameters[i];
    const bz_dtype dtype = bz_dtype_of_element(call->routine, parameter);
    const int64_t address = call->words[i].integer;
    if (address == 0 && !(parameter->traits & BZ_OPTIONAL) && bz_footprint_span(footprint) > 0)
        return BZ_FAIL(PyExc_ValueError, "is a null pointer");
    if (!(parameter->traits & BZ_ON_HOST) && dtype != BZ_NO_DTYPE && (address & (bz_itemsize(dtype) - 1)) != 0)
        return BZ_FAIL(PyExc_ValueError, "%p is not aligned for %S", call->words[i].pointer, bz_descr(dtype));
    return 0;
}

static int check_size(const bz_parameter *parameter, const bz_footprint *footprint, const bz_region *region)
{
    bz_region counted = *region;
    int64_t dims[BZ_MAXDIMS + 1], strides[BZ_MAXDIMS + 1];
    if (parameter->detail == BZ_BYTE) {
        bz_copy_dims(region->ndim, dims, region->dims);
        bz_copy_dims(region->ndim, strides, region->strides);
        dims[region->ndim] = region->itemsize;
        strides[region->ndim] = 1;
        counted = (bz_region){0, 1, region->ndim + 1, dims, strides};
    }
    if (bz_footprint_fits(footprint, &counted))
        return 0;
    BZ_AUTO PyObject *shape = bz_dims_tuple(region->ndim, region->dims);
    BZ_AUTO PyObject *steps = shape == NULL ? NULL : bz_dims_tuple(region->ndim, region->strides);
    return steps == NULL
               ? -1
               : BZ_FAIL(PyExc_ValueError, "%s spans %lld %s, and does not fit an array of shape %S and strides %S",
                         parameter->traits & BZ_WORKSPACE ? "the workspace" : parameter->footprint,
                         (long long)bz_footprint_span(footprint), parameter->detail == BZ_BYTE ? "bytes" : "elements",
                         shape, steps);
}

static int check_array(const bz_call *call, int i, bz_footprint *footprint)
{
    const bz_parameter *parameter = &call->routine->row->parameters[i];
    const bz_dtype wanted = bz_dtype_of_element(call->routine, parameter);
    PyArrayObject *host = PyArray_Check(call->objects[i]) ? (PyArrayObject *)call->objects[i] : NULL;
    const bz_array *a = (bz_array *)call->objects[i];
    PyArray_Descr *descr = host != NULL ? PyArray_DESCR(host) : bz_descr(a->dtype);
    if (wanted == BZ_NO_DTYPE ? PyDataType_REFCHK(descr)
                              : descr != bz_descr(wanted) && !PyArray_EquivTypes(descr, bz_descr(wanted)) &&
                                    !(wanted == BZ_U64 && descr == bz_descr(BZ_I64)))
        return BZ_FAIL(PyExc_TypeError, "must hold %s, not %S",
                       wanted == BZ_NO_DTYPE ? "plain data" : bz_descr(wanted)->typeobj->tp_name, descr);
    if (host == NULL && bz_device_of(a) != call->device)
        return BZ_FAIL(PyExc_ValueError, "is on %s, and the call on %s", bz_device_of(a)->name, call->device->name);
    if (parameter->traits & BZ_WRITTEN && (host != NULL ? !PyArray_ISWRITEABLE(host) : a->readonly || bz_is_scalar(a)))
        return BZ_FAIL(PyExc_ValueError, "is read-only");
    if (parameter->traits & BZ_WORKSPACE) {
        const int64_t needed = workspace_of(call);
        if (needed < 0)
            return -1;
        footprint->lengths[0] = bz_max(footprint->lengths[0], needed);
    }
    const bz_region region = host == NULL ? bz_region_of(a)
                                          : (bz_region){0, (int)PyArray_ITEMSIZE(host), PyArray_NDIM(host),
                                                        PyArray_DIMS(host), PyArray_STRIDES(host)};
    return check_size(parameter, footprint, &region);
}

int bz_place_arrays(bz_call *call)
{
    const bz_row *row = call->routine->row;
    bz_footprint footprints[BZ_MAX_ARGUMENTS];
    int on_device = 0;
    row->measure(call->words, call->handle == NULL ? NULL : &call->handle->plan, footprints);
    for (bz_positions left = call->routine->memories; left != 0;) {
        const int i = bz_take_position(&left);
        const bz_parameter *parameter = &row->parameters[i];
        PyObject *object = call->objects[i];
        if ((object == NULL ? check_address(call, i, &footprints[i]) : check_array(call, i, &footprints[i])) < 0)
            return bz_blame(parameter);
        if (object != NULL && PyArray_Check(object)) {
            call->words[i].pointer = PyArray_DATA((PyArrayObject *)object);
        } else if (object != NULL) {
            if (bz_realize((bz_array *)object, parameter->traits & BZ_WRITTEN ? BZ_TO_WRITE : BZ_TO_READ) < 0)
                return -1;
            call->words[i].pointer = bz_data((bz_array *)object);
            on_device++;
        }
    }
    return on_device;
}

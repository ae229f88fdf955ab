#include "ops/elementwise.h"

#include <math.h>

#include "core/errors.h"
#include "engine/transfer.h"
#include "ops/custom.h"
#include "ops/reduce.h"

static int raise_mismatch(int count, const bz_input *inputs, const bz_array *out)
{
    BZ_AUTO PyObject *text = PyUnicode_FromString("operands could not be broadcast together with shapes");
    for (int i = 0; i < count + (out != NULL) && text != NULL; i++) {
        const bz_array *a = i < count ? inputs[i].array : out;
        BZ_AUTO PyObject *shape = a == NULL ? PyTuple_New(0) : bz_dims_tuple(a->ndim, a->shape);
        BZ_SET(text, shape == NULL ? NULL : PyUnicode_FromFormat("%U %s%S", text, i < count ? "" : "into ", shape));
    }
    if (text != NULL)
        PyErr_SetObject(PyExc_ValueError, text);
    return -1;
}

static int broadcast_inputs(int count, const bz_input *inputs, const bz_array *out, bz_shape *shape)
{
    shape->ndim = 0;
    bool fits = out == NULL || bz_broadcast_with(shape, out->ndim, out->shape);
    for (int i = 0; i < count && fits; i++)
        fits = inputs[i].array == NULL || bz_broadcast_with(shape, inputs[i].array->ndim, inputs[i].array->shape);
    if (fits && (out == NULL || bz_has_shape(out, shape->ndim, shape->dims)))
        return 0;
    return raise_mismatch(count, inputs, out);
}

static void strides_within(const bz_array *a, int ndim, int64_t *strides)
{
    for (int d = 0; d < ndim; d++) {
        const int own = d - (ndim - a->ndim);
        strides[d] = own < 0 || a->shape[own] == 1 ? 0 : a->strides[own];
    }
}

static bz_array *new_result(bz_device *device, const bz_operation *operation, const bz_shape *shape)
{
    if (shape->ndim < 2)
        return bz_empty(device, operation->result, shape->ndim, shape->dims, NULL);
    int64_t storage[BZ_MAX_INPUTS][BZ_MAXDIMS];
    const int64_t *strides[BZ_MAX_INPUTS];
    int order[BZ_MAXDIMS], count = 0;
    for (int i = 0; i < operation->count; i++) {
        if (operation->in[i].array != NULL) {
            strides_within(operation->in[i].array, shape->ndim, storage[count]);
            strides[count] = storage[count];
            count++;
        }
    }
    bz_memory_order(shape->ndim, count, strides, order);
    return bz_empty(device, operation->result, shape->ndim, shape->dims, order);
}

/* True if writing `out` could change an element of `in` that another point has yet to read. */
static bool disturbs(const bz_array *out, const bz_array *in)
{
    if (in == NULL || (in->buffer != out->buffer && !in->buffer->exported))
        return false;
    int64_t own[BZ_MAXDIMS], others[BZ_MAXDIMS];
    strides_within(out, out->ndim, own);
    strides_within(in, out->ndim, others);
    const bool same = in->buffer == out->buffer && in->offset == out->offset && in->dtype == out->dtype &&
                      bz_same_dims(out->ndim, own, others);
    return !same && bz_may_overlap(out, in);
}

int bz_require_writable(const bz_array *a)
{
    if (bz_is_scalar(a))
        return BZ_FAIL(PyExc_TypeError, "a device scalar cannot be changed");
    return a->readonly ? BZ_FAIL(PyExc_ValueError, "assignment destination is read-only") : 0;
}

static bz_array *record(bz_operation *operation, const bz_input *inputs, const bz_dtype *types, bz_array *out)
{
    bz_shape shape;
    bz_device *device = bz_common_device(operation->count, inputs, out);
    if (device == NULL || broadcast_inputs(operation->count, inputs, out, &shape) < 0 ||
        (out != NULL && bz_require_writable(out) < 0))
        return NULL;
    bool direct = out != NULL;
    for (int i = 0; i < operation->count; i++) {
        if (bz_bind(&inputs[i], types[i], &operation->in[i]) < 0)
            return NULL;
        direct = direct && !disturbs(out, inputs[i].array);
    }
    BZ_AUTO bz_array *target = direct ? BZ_NEWREF(out) : new_result(device, operation, &shape);
    if (target == NULL || bz_defer(target, operation) < 0)
        return NULL;
    if (out == NULL || direct)
        return BZ_NEWREF(target);
    return bz_assign(out, BZ_IN(target)) < 0 ? NULL : BZ_NEWREF(out);
}

static bz_array *record_loop(int loop, const bz_input *inputs, bz_array *out)
{
    const bz_loop *info = &bz_loops[loop];
    bz_operation operation;
    operation.code = BZ_APPLY;
    operation.loop = loop;
    operation.result = info->out;
    operation.count = bz_ops[info->op].inputs;
    return record(&operation, inputs, info->in, out);
}

static int refuse_negative_exponents(const bz_input *exponent, const bz_input *base)
{
    bz_value negative = {.boolean = false};
    if (base->array != NULL && base->array->size == 0)
        return 0;
    if (exponent->array != NULL && bz_kind(exponent->dtype) == 'i') {
        BZ_AUTO bz_array *any = bz_binary(BZ_LESS, exponent->array, 0);
        BZ_SET(any, bz_reduce_all(BZ_LOGICAL_OR, any));
        if (bz_read_value(any, BZ_BOOL, &negative) < 0)
            return -1;
    } else if (exponent->array == NULL && exponent->big == NULL) {
        bz_value value;
        bz_cast_elements(&value, BZ_F64, &exponent->value, bz_strong_dtype(exponent->dtype), 1);
        negative.boolean = value.f64 < 0;
    }
    return negative.boolean ? BZ_FAIL(PyExc_ValueError, "Integers to negative integer powers are not allowed.") : 0;
}

/* The loop that gives x**exponent exactly and cheaply, as in NumPy, or 0. */
static int shortcut_for_power(const bz_loop *power, const bz_input *exponent)
{
    if (exponent->array != NULL || exponent->big != NULL || bz_is_complex(bz_strong_dtype(exponent->dtype)))
        return 0;
    bz_value value;
    bz_cast_elements(&value, BZ_F64, &exponent->value, bz_strong_dtype(exponent->dtype), 1);
    if (value.f64 == 2 || value.f64 == 1)
        return bz_find_loop(value.f64 == 2 ? BZ_SQUARE : BZ_POSITIVE, power->in);
    if ((power->out == BZ_F32 || power->out == BZ_F64) && (value.f64 == 0.5 || value.f64 == -1))
        return bz_find_loop(value.f64 == 0.5 ? BZ_SQRT : BZ_RECIPROCAL, power->in);
    return 0;
}

static bz_array *record_power(int loop, const bz_input *inputs, bz_array *out)
{
    if (bz_kind(bz_loops[loop].out) == 'i' && refuse_negative_exponents(&inputs[1], &inputs[0]) < 0)
        return NULL;
    const int shortcut = shortcut_for_power(&bz_loops[loop], &inputs[1]);
    return record_loop(shortcut != 0 ? shortcut : loop, inputs, out);
}

/* Replaces a Python int that is outside an integer loop's range by the infinity on that side. */
static bool saturate(const bz_input *input, bz_dtype dtype, bz_input *infinity)
{
    bz_argument unused;
    if (input->dtype != BZ_WEAK_INT || !bz_is_integer(dtype) || bz_bind(input, dtype, &unused) == 0)
        return false;
    PyErr_Clear();
    int sign = input->value.i64 < 0 ? -1 : 1;
    if (input->big != NULL)
        PyLong_AsLongLongAndOverflow(input->big, &sign);
    *infinity = bz_real_input(sign < 0 ? -HUGE_VAL : HUGE_VAL);
    return true;
}

bz_array *bz_apply_loop(int loop, const bz_input *inputs, bz_array *out)
{
    const bz_loop *info = &bz_loops[loop];
    if (bz_is_custom(loop)) {
        bz_custom_call call;
        bz_array *result =
            bz_start_custom_call(&call, loop, inputs, out) < 0 ? NULL : record_loop(loop, call.inputs, out);
        bz_end_custom_call(&call);
        return result;
    }
    if (info->op == BZ_POWER)
        return record_power(loop, inputs, out);
    if (bz_ops[info->op].flags & BZ_COMPARES) {
        bz_input pair[] = {inputs[0], inputs[1]};
        if (saturate(&inputs[0], info->in[0], &pair[0]) || saturate(&inputs[1], info->in[1], &pair[1]))
            return record_loop(bz_find_loop(info->op, (bz_dtype[]){BZ_F64, BZ_F64}), pair, out);
    }
    return record_loop(loop, inputs, out);
}

bz_array *bz_apply(bz_op op, const bz_input *inputs)
{
    bz_dtype types[BZ_MAX_INPUTS];
    for (int i = 0; i < bz_ops[op].inputs; i++)
        if ((types[i] = inputs[i].dtype) == BZ_NO_DTYPE)
            return NULL;
    const int loop = bz_resolve_loop(op, types);
    return loop < 0 ? NULL : bz_apply_loop(loop, inputs, NULL);
}

bz_array *bz_choose(const bz_input *inputs, bz_array *out)
{
    if (inputs[1].dtype == BZ_NO_DTYPE || inputs[2].dtype == BZ_NO_DTYPE)
        return NULL;
    const bz_dtype dtype = out != NULL ? out->dtype : bz_strong_dtype(bz_promote(inputs[1].dtype, inputs[2].dtype));
    return record(&(bz_operation){.code = BZ_SELECT, .result = dtype, .count = 3}, inputs,
                  (bz_dtype[]){BZ_BOOL, dtype, dtype}, out);
}

int bz_assign(bz_array *out, bz_input value)
{
    if (out == NULL)
        return -1;
    bz_operation operation;
    operation.code = BZ_CAST;
    operation.loop = 0;
    operation.result = out->dtype;
    operation.count = 1;
    BZ_AUTO bz_array *done = record(&operation, &value, &out->dtype, out);
    return done == NULL ? -1 : 0;
}

bz_array *bz_full(bz_device *device, bz_dtype dtype, int ndim, const int64_t *dims, bz_input value)
{
    BZ_AUTO bz_array *out = bz_empty(device, dtype, ndim, dims, NULL);
    return bz_assign(out, value) < 0 ? NULL : BZ_NEWREF(out);
}

const int *bz_resolve_order(const bz_array *a, NPY_ORDER order, int *storage)
{
    if (order == NPY_KEEPORDER)
        bz_order_of(a, storage);
    else if (order == NPY_FORTRANORDER || (order == NPY_ANYORDER && bz_is_f_contiguous(a) && !bz_is_c_contiguous(a)))
        bz_fortran_order(a->ndim, storage);
    else
        return NULL;
    return storage;
}

bz_array *bz_copy(bz_array *a, bz_dtype dtype, NPY_ORDER order)
{
    if (a == NULL)
        return NULL;
    int storage[BZ_MAXDIMS];
    BZ_AUTO bz_array *out = bz_empty(bz_device_of(a), dtype, a->ndim, a->shape, bz_resolve_order(a, order, storage));
    return bz_assign(out, BZ_IN(a)) < 0 ? NULL : BZ_NEWREF(out);
}

bz_array *bz_cast(bz_array *a, bz_dtype dtype)
{
    return a == NULL || a->dtype == dtype ? BZ_NEWREF(a) : bz_copy(a, dtype, NPY_KEEPORDER);
}

bz_array *bz_contiguous(bz_array *a, bz_dtype dtype)
{
    return a == NULL || (a->dtype == dtype && bz_is_c_contiguous(a)) ? BZ_NEWREF(a) : bz_copy(a, dtype, NPY_CORDER);
}

bz_array *bz_reshape(bz_array *a, int ndim, const int64_t *dims)
{
    if (a == NULL)
        return NULL;
    int64_t strides[BZ_MAXDIMS];
    const int itemsize = bz_itemsize(a->dtype);
    if (a->size > 0 && bz_reshape_strides(a->ndim, a->shape, a->strides, ndim, dims, itemsize, strides))
        return bz_view(a, 0, ndim, dims, strides);
    bz_dense_strides(ndim, dims, NULL, itemsize, strides);
    if (a->size == 0)
        return bz_view(a, 0, ndim, dims, strides);
    BZ_AUTO bz_array *copy = bz_copy(a, a->dtype, NPY_CORDER);
    return copy == NULL || bz_set_layout(copy, ndim, dims, strides) < 0 ? NULL : BZ_NEWREF(copy);
}

bz_array *bz_flatten(bz_array *a) { return a == NULL ? NULL : bz_reshape(a, 1, &a->size); }

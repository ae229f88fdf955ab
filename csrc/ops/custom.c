#include "ops/custom.h"

#include "core/errors.h"
#include "ops/elementwise.h"
#include "ops/reduce.h"

static int prepare(int index, const bz_device *device)
{
    bz_loop *loop = &bz_loops[index];
    const bool gpu = device->ordinal >= 0;
    if (gpu ? loop->suits_gpu : loop->host != NULL)
        return 0;
    const bz_op_info *op = &bz_ops[loop->op];
    BZ_AUTO PyObject *code = PyObject_CallMethod(op->ufunc, "prepare", "is", index - op->first_loop, device->name);
    const char *source, *symbol;
    unsigned long long host;
    if (code == NULL || !PyArg_ParseTuple(code, "ssK", &source, &symbol, &host))
        return -1;
    if (loop->source == NULL) {
        Py_INCREF(code);
        loop->source = source;
        loop->symbol = symbol;
    }
    if (gpu)
        loop->suits_gpu = true;
    else
        loop->host = (bz_inner_loop *)(uintptr_t)host;
    return 0;
}

static int refuse_complex(bz_dtype given, bz_dtype declared, int position)
{
    if (bz_is_complex(bz_strong_dtype(given)) && !bz_is_complex(declared))
        return BZ_FAIL(PyExc_TypeError, "argument %d is complex, but the function takes %S", position + 1,
                       bz_descr(declared));
    return 0;
}

/* The first element of a dense array that the call does not write to. */
static bz_array *pointer_to(bz_array *a, bz_dtype dtype, const bz_array *out)
{
    BZ_AUTO bz_array *dense =
        out != NULL && bz_may_overlap(out, a) ? bz_copy(a, dtype, NPY_CORDER) : bz_contiguous(a, dtype);
    return dense == NULL ? NULL : bz_view(dense, 0, 0, NULL, NULL);
}

int bz_start_custom_call(bz_custom_call *call, int loop, const bz_input *inputs, const bz_array *out)
{
    const bz_loop *info = &bz_loops[loop];
    const int count = bz_ops[info->op].inputs;
    call->owned_count = 0;
    const bz_device *device = bz_common_device(count, inputs, out);
    if (device == NULL)
        return -1;
    for (int i = 0; i < count; i++) {
        call->inputs[i] = inputs[i];
        if (refuse_complex(inputs[i].dtype, info->in[i], i) < 0)
            return -1;
        if (!(info->pointers >> i & 1))
            continue;
        if (inputs[i].array == NULL)
            return BZ_FAIL(PyExc_TypeError, "argument %d is for a pointer, so it must be an array", i + 1);
        bz_array *first = pointer_to(inputs[i].array, info->in[i], out);
        if (first == NULL)
            return -1;
        call->inputs[i] = bz_array_input(call->owned[call->owned_count++] = first);
    }
    return prepare(loop, device);
}

void bz_end_custom_call(bz_custom_call *call)
{
    while (call->owned_count > 0)
        Py_DECREF(call->owned[--call->owned_count]);
}

static int loop_to_fold_by(bz_op op, bz_dtype given, bz_dtype wanted)
{
    const bz_op_info *info = &bz_ops[op];
    if (!(info->flags & BZ_CUSTOM) || info->inputs != 2)
        return BZ_FAIL(PyExc_ValueError, "only a function of two operands can reduce or accumulate");
    const bz_dtype dtype = wanted == BZ_NO_DTYPE ? given : wanted;
    const int index = bz_resolve_loop(op, (bz_dtype[]){dtype, dtype});
    const bz_loop *loop = &bz_loops[index];
    if (loop->pointers != 0 || loop->in[0] != loop->out || loop->in[1] != loop->out)
        return BZ_FAIL(PyExc_TypeError, "to reduce or accumulate, both operands and the result must have one type");
    if (wanted != BZ_NO_DTYPE && wanted != loop->out)
        return BZ_FAIL(PyExc_TypeError, "the function works in %S, not in %S", bz_descr(loop->out), bz_descr(wanted));
    return refuse_complex(given, loop->out, 0) < 0 ? -1 : index;
}

bz_array *bz_fold_custom(bz_code code, bz_op op, bz_array *a, bz_axes axes, bz_dtype dtype)
{
    const int loop = loop_to_fold_by(op, a->dtype, dtype);
    if (loop < 0 || prepare(loop, bz_device_of(a)) < 0)
        return NULL;
    const int64_t folded = bz_folded_size(a, axes);
    if (folded == 0 && code == BZ_REDUCE)
        return BZ_RAISE(PyExc_ValueError, "zero-size array to a reduction that has no identity; give `initial`");
    return folded == 1 ? bz_copy(a, bz_loops[loop].out, NPY_KEEPORDER) : bz_fold_by_loop(code, loop, a, axes, NULL);
}

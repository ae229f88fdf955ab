#include "ops/input.h"

#include "core/errors.h"
#include "engine/devices.h"

static bool holds(bz_dtype dtype, int64_t n)
{
    const int bits = 8 * bz_itemsize(dtype);
    if (bz_kind(dtype) == 'u')
        return n >= 0 && (bits == 64 || n >> bits == 0);
    return n >> (bits - 1) == 0 || n >> (bits - 1) == -1;
}

static int bind_number(const bz_input *input, bz_dtype dtype, bz_value *value)
{
    if (input->big != NULL)
        return PyArray_Pack(bz_descr(dtype), value, input->big);
    if (input->dtype == BZ_WEAK_INT && bz_is_integer(dtype) && !holds(dtype, input->value.i64))
        return BZ_FAIL(PyExc_OverflowError, "Python integer %lld out of bounds for %S", (long long)input->value.i64,
                       bz_descr(dtype));
    const bz_dtype own = bz_strong_dtype(input->dtype);
    if (own == dtype)
        *value = input->value;
    else
        bz_cast_elements(value, dtype, &input->value, own, 1);
    return 0;
}

int bz_strengthen(bz_input *input)
{
    if (input->big == NULL)
        return 0;
    *input = (bz_input){.dtype = BZ_U64, .value.i64 = (int64_t)PyLong_AsUnsignedLongLong(input->big)};
    return PyErr_Occurred() ? BZ_FAIL(bz_unsupported, "an integer needs more than 64 bits") : 0;
}

int bz_bind(const bz_input *input, bz_dtype dtype, bz_argument *argument)
{
    *argument = (bz_argument){.array = input->array, .as = dtype};
    if (input->dtype == BZ_NO_DTYPE)
        return -1;
    return input->array != NULL ? 0 : bind_number(input, dtype, &argument->value);
}

bz_device *bz_common_device(int count, const bz_input *inputs, const bz_array *out)
{
    bz_device *device = out == NULL ? NULL : bz_device_of(out);
    for (int i = 0; i < count; i++) {
        if (inputs[i].dtype == BZ_NO_DTYPE)
            return NULL;
        if (inputs[i].array == NULL)
            continue;
        bz_device *own = bz_device_of(inputs[i].array);
        if (device != NULL && own != device)
            return BZ_RAISE(PyExc_ValueError,
                            "operands are on different devices, %s and %s; move one with "
                            "to_device()",
                            device->name, own->name);
        device = own;
    }
    return device != NULL ? device : bz_default_device();
}

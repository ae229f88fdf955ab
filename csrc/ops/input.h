/* input.h: an operand of an elementwise op, which is an array or a number. */
#pragma once

#include "engine/tape.h"

typedef struct {
    bz_array *array; /* borrowed; NULL for a number */
    bz_dtype dtype;  /* weak for a Python number; BZ_NO_DTYPE if making the operand failed */
    bz_value value;  /* weak numbers are held as int64, float64 or complex128 */
    PyObject *big;   /* borrowed: a Python int beyond int64, in place of `value` */
} bz_input;

static inline bz_input bz_array_input(bz_array *a)
{
    return (bz_input){.array = a, .dtype = a == NULL ? BZ_NO_DTYPE : a->dtype};
}
static inline bz_input bz_int_input(int64_t n) { return (bz_input){.dtype = BZ_WEAK_INT, .value.i64 = n}; }
static inline bz_input bz_real_input(double x) { return (bz_input){.dtype = BZ_WEAK_FLOAT, .value.f64 = x}; }
static inline bz_input bz_same_input(bz_input input) { return input; }

/* An array, or a C number that then acts as a Python number does. */
#define BZ_IN(x)                       \
    _Generic((x), bz_array *           \
             : bz_array_input, int     \
             : bz_int_input, int64_t   \
             : bz_int_input, double    \
             : bz_real_input, bz_input \
             : bz_same_input)(x)

/* Gives a Python int beyond int64 the type that it has alone: uint64, or else none that a device has. */
int bz_strengthen(bz_input *input);
/* Readies an input for the tape, as `dtype`. A Python int that does not fit raises OverflowError. */
int bz_bind(const bz_input *input, bz_dtype dtype, bz_argument *argument);
/* The device that all the arrays among `inputs` and `out` are on, or else the default. `out` may be NULL. */
bz_device *bz_common_device(int count, const bz_input *inputs, const bz_array *out);

#include "python/operators.h"

#include "core/errors.h"
#include "python/array_types.h"
#include "python/convert.h"
#include "python/ufunc.h"

static PyObject *binary(bz_op op, PyObject *a, PyObject *b)
{
    if (PyFloat_CheckExact(b) || !bz_takes_over(b))
        return bz_call_ufunc(op, (PyObject *[]){a, b}, NULL);
    Py_RETURN_NOTIMPLEMENTED;
}

static PyObject *in_place(bz_op op, PyObject *a, PyObject *b) { return bz_call_ufunc(op, (PyObject *[]){a, b}, a); }

/* X(slot name, op) */
#define ARITHMETIC(X)             \
    X(add, ADD)                   \
    X(subtract, SUBTRACT)         \
    X(true_divide, DIVIDE)        \
    X(floor_divide, FLOOR_DIVIDE) \
    X(remainder, REMAINDER)       \
    X(lshift, LEFT_SHIFT)         \
    X(rshift, RIGHT_SHIFT)        \
    X(and, BITWISE_AND)           \
    X(or, BITWISE_OR)             \
    X(xor, BITWISE_XOR)
#define SIGNS(X)          \
    X(negative, NEGATIVE) \
    X(positive, POSITIVE) \
    X(absolute, ABSOLUTE) \
    X(invert, INVERT)

#define DEFINE_BINARY(name, op)                                                                \
    static PyObject *binary_##name(PyObject *a, PyObject *b) { return binary(BZ_##op, a, b); } \
    static PyObject *in_place_##name(PyObject *a, PyObject *b) { return in_place(BZ_##op, a, b); }
#define DEFINE_UNARY(name, op) \
    static PyObject *unary_##name(PyObject *a) { return bz_call_ufunc(BZ_##op, &a, NULL); }
ARITHMETIC(DEFINE_BINARY)
SIGNS(DEFINE_UNARY)

/* As with a NumPy integer, `[0] * n` repeats the list. */
static bool repeats(PyObject *count, PyObject *items)
{
    return bz_is_scalar(count) &&
           (PyList_Check(items) || PyTuple_Check(items) || PyUnicode_Check(items) || PyBytes_Check(items));
}

static PyObject *multiply(PyObject *a, PyObject *b)
{
    if (repeats(a, b) || repeats(b, a))
        Py_RETURN_NOTIMPLEMENTED;
    return binary(BZ_MULTIPLY, a, b);
}

static PyObject *multiply_in_place(PyObject *a, PyObject *b) { return in_place(BZ_MULTIPLY, a, b); }
static PyObject *quotient_and_remainder(PyObject *a, PyObject *b) { return binary(BZ_DIVMOD, a, b); }

static PyObject *power(PyObject *a, PyObject *b, PyObject *modulus)
{
    return modulus == Py_None ? binary(BZ_POWER, a, b) : Py_NewRef(Py_NotImplemented);
}

static PyObject *power_in_place(PyObject *a, PyObject *b, PyObject *modulus)
{
    return modulus == Py_None ? in_place(BZ_POWER, a, b) : Py_NewRef(Py_NotImplemented);
}

/* `@` is the function matmul, with its checks and its fallback. */
static PyObject *call_matmul(PyObject *const *args, size_t count)
{
    static PyObject *matmul;
    if (matmul == NULL && (matmul = bz_import("braze._core", "matmul")) == NULL)
        return NULL;
    return PyObject_Vectorcall(matmul, args, count, NULL);
}

static PyObject *product(PyObject *a, PyObject *b)
{
    return bz_takes_over(b) ? Py_NewRef(Py_NotImplemented) : call_matmul((PyObject *[]){a, b}, 2);
}

static PyObject *product_in_place(PyObject *a, PyObject *b) { return call_matmul((PyObject *[]){a, b, a}, 3); }

PyObject *bz_compare(PyObject *self, PyObject *other, int comparison)
{
    static const bz_op ops[] = {[Py_LT] = BZ_LESS,      [Py_LE] = BZ_LESS_EQUAL, [Py_EQ] = BZ_EQUAL,
                                [Py_NE] = BZ_NOT_EQUAL, [Py_GT] = BZ_GREATER,    [Py_GE] = BZ_GREATER_EQUAL};
    /* No number equals None or text, and saying so needs no object array. */
    const bool alien = other == Py_None || PyUnicode_Check(other) || PyBytes_Check(other);
    if (alien && (comparison == Py_EQ || comparison == Py_NE)) {
        BZ_AUTO PyObject *nan = PyFloat_FromDouble(Py_NAN);
        return nan == NULL ? NULL : binary(ops[comparison], self, nan);
    }
    return binary(ops[comparison], self, other);
}

static int truth(PyObject *self)
{
    const bz_array *a = (bz_array *)self;
    if (a->size != 1)
        return BZ_FAIL(PyExc_ValueError, "%s",
                       a->size == 0 ? "The truth value of an empty array is ambiguous. Use `array.size > 0` to "
                                      "check that an array is not empty."
                                    : "The truth value of an array with more than one element is ambiguous. "
                                      "Use a.any() or a.all()");
    BZ_AUTO PyObject *value = bz_host_scalar((bz_array *)self);
    return value == NULL ? -1 : PyObject_IsTrue(value);
}

static PyObject *converted(PyObject *self, PyObject *(*convert)(PyObject *))
{
    if (((bz_array *)self)->ndim != 0)
        return BZ_RAISE(PyExc_TypeError, "only 0-dimensional arrays can be converted to Python scalars");
    BZ_AUTO PyObject *value = bz_host_scalar((bz_array *)self);
    return value == NULL ? NULL : convert(value);
}

static PyObject *to_int(PyObject *self) { return converted(self, PyNumber_Long); }
static PyObject *to_float(PyObject *self) { return converted(self, PyNumber_Float); }

static PyObject *to_index(PyObject *self)
{
    if (((bz_array *)self)->ndim != 0 || !bz_is_integer(((bz_array *)self)->dtype))
        return BZ_RAISE(PyExc_TypeError, "only integer scalar arrays can be converted to a scalar index");
    return to_int(self);
}

#define BINARY_SLOT(name, op) {Py_nb_##name, binary_##name},
#define UNARY_SLOT(name, op) {Py_nb_##name, unary_##name},
#define IN_PLACE_SLOT(name, op) {Py_nb_inplace_##name, in_place_##name},

const PyType_Slot bz_operator_slots[] = {
    ARITHMETIC(BINARY_SLOT) SIGNS(UNARY_SLOT){Py_nb_multiply, multiply},
    {Py_nb_divmod, quotient_and_remainder},
    {Py_nb_power, power},
    {Py_nb_matrix_multiply, product},
    {Py_nb_bool, truth},
    {Py_nb_int, to_int},
    {Py_nb_float, to_float},
    {Py_nb_index, to_index},
    {0},
};

const PyType_Slot bz_in_place_slots[] = {
    ARITHMETIC(IN_PLACE_SLOT){Py_nb_inplace_multiply, multiply_in_place},
    {Py_nb_inplace_power, power_in_place},
    {Py_nb_inplace_matrix_multiply, product_in_place},
    {0},
};

#include "python/operators.h"

#include "core/errors.h"
#include "python/array_types.h"
#include "python/convert.h"
#include "python/ufunc.h"

/* `name` is that of the function in Python's module `operator`, or NULL for divmod, here and below. */
static PyObject *in_numpy(bz_op op, const char *name, PyObject *a, PyObject *b)
{
    BZ_AUTO PyObject *error = bz_take_error(),
                     *function = name == NULL ? bz_import("builtins", "divmod") : bz_import("operator", name);
    if (function == NULL)
        return NULL;
    bz_restore_error(Py_NewRef(error));
    return bz_recover(bz_ops[op].name, function, (PyObject *[]){a, b}, 2, NULL);
}

static PyObject *apply(bz_op op, const char *name, PyObject *a, PyObject *b, PyObject *out)
{
    PyObject *result = bz_run_ufunc(op, (PyObject *[]){a, b}, out);
    return result != NULL ? result : in_numpy(op, name, a, b);
}

/* A subclass of numpy.ndarray may not know us, so it gets NumPy's operator on a NumPy array. */
static bool defers_to(PyObject *other)
{
    return !PyFloat_CheckExact(other) && bz_takes_over(other) && !PyArray_Check(other);
}

static PyObject *binary(bz_op op, const char *name, PyObject *a, PyObject *b)
{
    return defers_to(b) ? Py_NewRef(Py_NotImplemented) : apply(op, name, a, b, NULL);
}

/* X(slot name, op, name) */
#define ARITHMETIC(X)                         \
    X(add, ADD, "add")                        \
    X(subtract, SUBTRACT, "sub")              \
    X(true_divide, DIVIDE, "truediv")         \
    X(floor_divide, FLOOR_DIVIDE, "floordiv") \
    X(remainder, REMAINDER, "mod")            \
    X(lshift, LEFT_SHIFT, "lshift")           \
    X(rshift, RIGHT_SHIFT, "rshift")          \
    X(and, BITWISE_AND, "and")                \
    X(or, BITWISE_OR, "or")                   \
    X(xor, BITWISE_XOR, "xor")
#define SIGNS(X)          \
    X(negative, NEGATIVE) \
    X(positive, POSITIVE) \
    X(absolute, ABSOLUTE) \
    X(invert, INVERT)

static PyObject *unary(bz_op op, PyObject *a)
{
    PyObject *result = bz_run_ufunc(op, &a, NULL);
    return result != NULL ? result : bz_recover(bz_ops[op].name, NULL, &a, 1, NULL);
}

#define DEFINE_BINARY(slot, op, name)                                                                          \
    static PyObject *binary_##slot(PyObject *a, PyObject *b) { return binary(BZ_##op, "__" name "__", a, b); } \
    static PyObject *in_place_##slot(PyObject *a, PyObject *b) { return apply(BZ_##op, "i" name, a, b, a); }
#define DEFINE_UNARY(slot, op) \
    static PyObject *unary_##slot(PyObject *a) { return unary(BZ_##op, a); }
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
    return binary(BZ_MULTIPLY, "mul", a, b);
}

static PyObject *multiply_in_place(PyObject *a, PyObject *b) { return apply(BZ_MULTIPLY, "imul", a, b, a); }
static PyObject *quotient_and_remainder(PyObject *a, PyObject *b) { return binary(BZ_DIVMOD, NULL, a, b); }

/* Where NumPy's `a ** b` is another ufunc of `a` alone, whose answer differs from that of power; else BZ_POWER. */
static bz_op power_as_unary(PyObject *a, PyObject *b)
{
    if (!bz_is_array(a) || bz_is_scalar(a))
        return BZ_POWER;
    const bz_dtype dtype = ((bz_array *)a)->dtype;
    int overflow;
    const long whole = PyLong_CheckExact(b) ? PyLong_AsLongAndOverflow(b, &overflow) : 0;
    if (whole == 2 || (whole == -1 && !overflow && bz_is_inexact(dtype)))
        return whole == 2 ? BZ_SQUARE : BZ_RECIPROCAL;
    return PyFloat_CheckExact(b) && PyFloat_AS_DOUBLE(b) == 0.5 && bz_is_inexact(dtype) ? BZ_SQRT : BZ_POWER;
}

static PyObject *power(PyObject *a, PyObject *b, PyObject *modulus)
{
    return modulus == Py_None ? binary(power_as_unary(a, b), "pow", a, b) : Py_NewRef(Py_NotImplemented);
}

static PyObject *power_in_place(PyObject *a, PyObject *b, PyObject *modulus)
{
    return modulus == Py_None ? apply(power_as_unary(a, b), "ipow", a, b, a) : Py_NewRef(Py_NotImplemented);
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
    return defers_to(b) ? Py_NewRef(Py_NotImplemented) : call_matmul((PyObject *[]){a, b}, 2);
}

static PyObject *product_in_place(PyObject *a, PyObject *b)
{
    BZ_AUTO PyObject *ndim = bz_call_python("braze", "ndim", "(O)", b);
    if (ndim != NULL && PyLong_AsLong(ndim) < 2)
        return BZ_RAISE(PyExc_ValueError, "inplace matrix multiplication requires the first operand to have at least "
                                          "one and the second at least two dimensions.");
    return ndim == NULL ? NULL : call_matmul((PyObject *[]){a, b, a}, 3);
}

/* Without this slot, operator.concat would add. */
static PyObject *refuse_concatenation(PyObject *a, PyObject *b)
{
    return BZ_RAISE(PyExc_TypeError, "cannot add or concatenate '%s' and '%s'; concatenate() joins arrays",
                    Py_TYPE(a)->tp_name, Py_TYPE(b)->tp_name);
}

PyObject *bz_compare(PyObject *self, PyObject *other, int comparison)
{
    static const bz_op ops[] = {[Py_LT] = BZ_LESS,      [Py_LE] = BZ_LESS_EQUAL, [Py_EQ] = BZ_EQUAL,
                                [Py_NE] = BZ_NOT_EQUAL, [Py_GT] = BZ_GREATER,    [Py_GE] = BZ_GREATER_EQUAL};
    static const char *const names[] = {
        [Py_LT] = "lt", [Py_LE] = "le", [Py_EQ] = "eq", [Py_NE] = "ne", [Py_GT] = "gt", [Py_GE] = "ge"};
    /* No number equals None or text, and saying so needs no object array. */
    const bool alien = other == Py_None || PyUnicode_Check(other) || PyBytes_Check(other);
    if (alien && (comparison == Py_EQ || comparison == Py_NE)) {
        BZ_AUTO PyObject *nan = PyFloat_FromDouble(Py_NAN);
        return nan == NULL ? NULL : binary(ops[comparison], names[comparison], self, nan);
    }
    return binary(ops[comparison], names[comparison], self, other);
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

#define BINARY_SLOT(slot, ...) {Py_nb_##slot, binary_##slot},
#define UNARY_SLOT(slot, ...) {Py_nb_##slot, unary_##slot},
#define IN_PLACE_SLOT(slot, ...) {Py_nb_inplace_##slot, in_place_##slot},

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
    {Py_sq_concat, refuse_concatenation},
    {Py_nb_add, binary_add}, /* again, or __add__ would come from the slot above */
    {0},
};

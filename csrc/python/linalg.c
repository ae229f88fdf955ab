/* linalg.c: the factorisations of numpy.linalg. Leading axes become one on the way in, and come back after. */
#include "core/errors.h"
#include "ops/linalg/matrices.h"
#include "python/convert.h"
#include "python/module.h"

/* An argument, as a stack in the dtype of the results. */
typedef struct {
    bz_array *a;
    bz_shape leading;
    bz_dtype dtype;
    int64_t m, n;
    bz_factors factors;
} request;

static void clear_request(request *call)
{
    Py_XDECREF(call->a);
    bz_factors_clear(&call->factors);
}

#define REQUEST(name)                                     \
    __attribute__((cleanup(clear_request))) request name; \
    name.a = NULL;                                        \
    name.factors = (bz_factors) { NULL, NULL, NULL }

static bz_dtype result_dtype(const bz_array *a)
{
    if (a->dtype == BZ_F16)
        return BZ_FAIL(PyExc_TypeError, "array type float16 is unsupported in linalg");
    return bz_is_inexact(a->dtype) ? a->dtype : BZ_F64;
}

static int check_matrices(const bz_array *a, bool square)
{
    if (a->ndim < 2)
        return BZ_FAIL(bz_linalg_error, "%d-dimensional array given. Array must be at least two-dimensional", a->ndim);
    const long long m = a->shape[a->ndim - 2], n = a->shape[a->ndim - 1];
    if (square && m != n)
        return BZ_FAIL(bz_linalg_error, "Last 2 dimensions of the array must be square, not %lld by %lld", m, n);
    return 0;
}

static bz_shape followed_by(const bz_shape *leading, int ndim, const int64_t *dims)
{
    bz_shape shape = *leading;
    bz_copy_dims(ndim, shape.dims + shape.ndim, dims);
    shape.ndim += ndim;
    return shape;
}

static bz_shape leading_shape(const bz_array *a)
{
    bz_shape shape = {.ndim = a->ndim - 2};
    bz_copy_dims(shape.ndim, shape.dims, a->shape);
    return shape;
}

static bz_array *as_stack(bz_array *a, const bz_shape *leading, bz_dtype dtype)
{
    const int64_t *last = a->shape + a->ndim - 2;
    const bz_shape whole = followed_by(leading, 2, last);
    BZ_AUTO bz_array *work = bz_cast(a, dtype);
    BZ_SET(work, bz_broadcast_to(work, whole.ndim, whole.dims));
    return bz_reshape(work, 3, (int64_t[]){bz_product(leading->ndim, leading->dims), last[0], last[1]});
}

static int read_request(PyObject *object, bool square, request *call)
{
    BZ_AUTO bz_array *a = bz_as_array(object);
    if (a == NULL || check_matrices(a, square) < 0 || (call->dtype = result_dtype(a)) == BZ_NO_DTYPE)
        return -1;
    call->leading = leading_shape(a);
    call->m = a->shape[a->ndim - 2];
    call->n = a->shape[a->ndim - 1];
    return (call->a = as_stack(a, &call->leading, call->dtype)) == NULL ? -1 : 0;
}

/* A stack's results under the argument's leading axes, with `ndim` of their own. */
static PyObject *deliver(const request *call, bz_array *stack, int ndim, bz_dtype dtype)
{
    if (stack == NULL)
        return NULL;
    const bz_shape shape = followed_by(&call->leading, ndim, stack->shape + 1);
    BZ_AUTO bz_array *packed = bz_contiguous(stack, dtype);
    bz_array *result = bz_reshape(packed, shape.ndim, shape.dims);
    if (result != NULL && result->buffer->nbytes == (size_t)(result->size * bz_itemsize(dtype))) {
        Py_CLEAR(result->base); /* nothing else shows this memory */
        result->readonly = false;
    }
    return bz_result(result);
}

static PyObject *deliver_matrices(const request *call, bz_array *stack) { return deliver(call, stack, 2, call->dtype); }

static PyObject *deliver_real_values(const request *call)
{
    return deliver(call, call->factors.values, 1, bz_real_dtype(call->dtype));
}

/* Steals the tuple of `fields`. */
static PyObject *named_result(const char *name, PyObject *fields)
{
    static PyObject *module;
    BZ_AUTO PyObject *owned = fields;
    if (fields == NULL || (module == NULL && (module = PyImport_ImportModule("braze.linalg._results")) == NULL))
        return NULL;
    BZ_AUTO PyObject *type = PyObject_GetAttrString(module, name);
    return type == NULL ? NULL : PyObject_CallObject(type, fields);
}

/* Stands for the results of an argument with no elements: identities, where they have any. */
static int trivial_factors(request *call, int64_t left_columns, int64_t right_rows)
{
    bz_array *a = call->a;
    BZ_AUTO bz_array *left = bz_matrix_mask(bz_device_of(a), BZ_EQUAL, call->m, left_columns);
    BZ_AUTO bz_array *right = bz_matrix_mask(bz_device_of(a), BZ_EQUAL, right_rows, call->n);
    call->factors = (bz_factors){bz_broadcast_to(left, 3, (int64_t[]){bz_stack_size(a), call->m, left_columns}),
                                 bz_new_vectors(a, BZ_F64, bz_min(call->m, call->n)),
                                 bz_broadcast_to(right, 3, (int64_t[]){bz_stack_size(a), right_rows, call->n})};
    return PyErr_Occurred() ? -1 : 0;
}

static int trivial_square_factors(request *call) { return trivial_factors(call, call->m, call->n); }

static int check(int found, int failures, const char *message)
{
    return found < 0 ? -1 : found & failures ? BZ_FAIL(bz_linalg_error, "%s", message) : 0;
}

static PyObject *invert(PyObject *object, int failures)
{
    REQUEST(call);
    if (read_request(object, true, &call) < 0)
        return NULL;
    const int found = call.a->size == 0 ? trivial_square_factors(&call) : bz_solve(call.a, NULL, &call.factors);
    return check(found, failures, "Singular matrix") < 0 ? NULL : deliver_matrices(&call, call.factors.left);
}

static PyObject *inv(PyObject *const *args) { return invert(args[0], BZ_FOUND_FAILURE); }
static PyObject *unchecked_inv(PyObject *const *args) { return invert(args[0], 0); }

/* Solves with the whole of each matrix, or with a `triangle` of it. */
static int solve_each(bz_array *a, const bz_triangle_kind *triangle, bz_array *b, bz_factors *out)
{
    if (triangle == NULL)
        return bz_solve(a, b, out);
    return (out->left = bz_solve_triangular(a, *triangle, b)) == NULL ? -1 : 0;
}

/* One matrix is factored once, with a whole stack's right-hand sides as its columns. */
static int solve_shared(bz_array *a, const bz_triangle_kind *triangle, bz_array *b, bz_factors *out)
{
    const int64_t count = bz_stack_size(b), n = bz_rows(b), k = bz_columns(b);
    BZ_AUTO bz_array *one = bz_slice(a, 0, 0, 1, 1), *sides = bz_swap_axes(b, 0, 1);
    BZ_SET(sides, bz_reshape(sides, 3, (int64_t[]){1, n, count * k}));
    const int found = sides == NULL ? -1 : solve_each(one, triangle, sides, out);
    if (found != 0)
        return found;
    BZ_SET(sides, bz_reshape(out->left, 3, (int64_t[]){n, count, k}));
    BZ_SET(out->left, bz_swap_axes(sides, 0, 1));
    return out->left == NULL ? -1 : 0;
}

static PyObject *solve_systems(PyObject *const *args, const bz_triangle_kind *triangle)
{
    REQUEST(call);
    bz_device *device = bz_device_among(2, args);
    BZ_AUTO bz_array *a = device == NULL ? NULL : bz_convert(args[0], device, BZ_NO_DTYPE);
    BZ_AUTO bz_array *b = a == NULL || check_matrices(a, true) < 0 ? NULL : bz_convert(args[1], device, BZ_NO_DTYPE);
    if (b == NULL || bz_common_device(2, (bz_input[]){BZ_IN(a), BZ_IN(b)}, NULL) == NULL ||
        result_dtype(a) == BZ_NO_DTYPE || result_dtype(b) == BZ_NO_DTYPE)
        return NULL;
    const bool is_vector = b->ndim == 1;
    BZ_AUTO bz_array *sides = is_vector ? bz_new_axis(b, 1) : BZ_NEWREF(b);
    if (sides == NULL)
        return NULL;
    call.dtype = bz_promote(result_dtype(a), result_dtype(b));
    call.leading = leading_shape(a);
    if (b->ndim == 0 || sides->shape[sides->ndim - 2] != a->shape[a->ndim - 1] ||
        !bz_broadcast_with(&call.leading, sides->ndim - 2, sides->shape)) {
        BZ_AUTO PyObject *a_shape = bz_dims_tuple(a->ndim, a->shape), *b_shape = bz_dims_tuple(b->ndim, b->shape);
        return PyErr_Occurred() ? NULL : BZ_RAISE(PyExc_ValueError, "shapes %R and %R do not match", a_shape, b_shape);
    }
    BZ_SET(sides, as_stack(sides, &call.leading, call.dtype));
    if (sides == NULL || (call.a = as_stack(a, &call.leading, call.dtype)) == NULL)
        return NULL;
    int found = 0;
    if (sides->size == 0)
        call.factors.left = bz_empty_like(sides, call.dtype);
    else if (bz_stack_size(call.a) > 1 && call.a->strides[0] == 0)
        found = solve_shared(call.a, triangle, sides, &call.factors);
    else
        found = solve_each(call.a, triangle, sides, &call.factors);
    if (check(found, BZ_FOUND_FAILURE, "Singular matrix") < 0)
        return NULL;
    return deliver(&call, call.factors.left, is_vector ? 1 : 2, call.dtype);
}

static PyObject *solve(PyObject *const *args) { return solve_systems(args, NULL); }

static PyObject *substitute(PyObject *const *args)
{
    bz_triangle_kind triangle = {0};
    if (bz_parse_flag(args[2], &triangle.lower) < 0 || bz_parse_flag(args[3], &triangle.unit_diagonal) < 0)
        return NULL;
    return solve_systems(args, &triangle);
}

static PyObject *lu_factors(PyObject *const *args)
{
    REQUEST(call);
    if (read_request(args[0], false, &call) < 0)
        return NULL;
    const int found = call.a->size == 0 ? trivial_square_factors(&call) : bz_lu(call.a, &call.factors);
    BZ_AUTO bz_array *pivots = found < 0 ? NULL : bz_binary(BZ_SUBTRACT, call.factors.values, 1);
    if (pivots == NULL)
        return NULL;
    return Py_BuildValue("NNO", deliver_matrices(&call, call.a->size == 0 ? call.a : call.factors.left),
                         deliver(&call, pivots, 1, BZ_I32), found ? Py_True : Py_False);
}

static PyObject *row_order(PyObject *const *args)
{
    BZ_AUTO bz_array *pivots = bz_as_array(args[0]);
    if (pivots == NULL)
        return NULL;
    if (pivots->ndim != 2 || pivots->size == 0)
        return BZ_RAISE(PyExc_ValueError, "the pivots must be a matrix that is not empty");
    BZ_SET(pivots, bz_cast(pivots, BZ_I64));
    BZ_SET(pivots,
           bz_apply(BZ_CLIP, (bz_input[]){BZ_IN(pivots), BZ_IN(0), BZ_IN(pivots == NULL ? 0 : pivots->shape[1] - 1)}));
    BZ_SET(pivots, bz_binary(BZ_ADD, pivots, 1));
    return bz_result(bz_row_order(pivots));
}

static int read_determinants(PyObject *object, request *call)
{
    if (read_request(object, true, call) < 0)
        return -1;
    if (call->a->size > 0)
        return bz_slogdet(call->a, &call->factors);
    call->factors.left = bz_full(bz_device_of(call->a), BZ_F64, 1, call->a->shape, BZ_IN(1));
    call->factors.values = bz_full(bz_device_of(call->a), BZ_F64, 1, call->a->shape, BZ_IN(0));
    return PyErr_Occurred() ? -1 : 0;
}

static PyObject *slogdet(PyObject *const *args)
{
    REQUEST(call);
    if (read_determinants(args[0], &call) < 0)
        return NULL;
    return named_result("SlogdetResult",
                        Py_BuildValue("NN", deliver(&call, call.factors.left, 0, call.dtype),
                                      deliver(&call, call.factors.values, 0, bz_real_dtype(call.dtype))));
}

static PyObject *det(PyObject *const *args)
{
    REQUEST(call);
    BZ_AUTO bz_array *work = read_determinants(args[0], &call) < 0 ? NULL : bz_unary(BZ_EXP, call.factors.values);
    BZ_SET(work, bz_binary(BZ_MULTIPLY, call.factors.left, work));
    return work == NULL ? NULL : deliver(&call, work, 0, call.dtype);
}

static PyObject *cholesky(PyObject *const *args)
{
    REQUEST(call);
    bool upper = false;
    if (bz_parse_flag(args[1], &upper) < 0 || read_request(args[0], true, &call) < 0)
        return NULL;
    BZ_AUTO bz_array *work = upper ? bz_transposed(call.a) : BZ_NEWREF(call.a);
    const int found = call.a->size == 0 ? trivial_square_factors(&call) : bz_cholesky(work, &call.factors);
    if (check(found, BZ_FOUND_FAILURE, "Matrix is not positive definite") < 0)
        return NULL;
    BZ_SET(work, upper ? bz_transposed(call.factors.left) : BZ_NEWREF(call.factors.left));
    return deliver_matrices(&call, work);
}

/* The position of a str among `choices`; the first serves if it was left out. -1, with no exception, otherwise. */
static int choice_of(PyObject *object, const char *const *choices)
{
    for (int i = 0; choices[i] != NULL; i++)
        if (object == NULL || (PyUnicode_Check(object) && PyUnicode_CompareWithASCIIString(object, choices[i]) == 0))
            return i;
    return -1;
}

static PyObject *raw_qr(request *call)
{
    if ((call->a->size == 0 ? trivial_factors(call, 0, call->m) : bz_raw_qr(call->a, &call->factors)) < 0)
        return NULL;
    BZ_AUTO bz_array *reflectors = bz_transposed(call->factors.right);
    return Py_BuildValue("NN", deliver_matrices(call, reflectors), deliver(call, call->factors.values, 1, call->dtype));
}

static PyObject *qr(PyObject *const *args)
{
    enum { REDUCED, COMPLETE, R_ALONE, RAW };
    REQUEST(call);
    const int mode = choice_of(args[1], (const char *[]){"reduced", "complete", "r", "raw", NULL});
    if (mode < 0)
        return BZ_RAISE(PyExc_ValueError, "Unrecognized mode %R; use 'reduced', 'complete', 'r' or 'raw'", args[1]);
    if (read_request(args[0], false, &call) < 0)
        return NULL;
    if (mode == RAW)
        return raw_qr(&call);
    const bz_vectors vectors = mode == R_ALONE ? BZ_NO_VECTORS : mode == COMPLETE ? BZ_FULL : BZ_THIN;
    const int64_t k = mode == COMPLETE ? call.m : bz_min(call.m, call.n);
    if ((call.a->size == 0 ? trivial_factors(&call, k, k) : bz_qr(call.a, vectors, &call.factors)) < 0)
        return NULL;
    PyObject *r = deliver_matrices(&call, call.factors.right);
    if (mode == R_ALONE)
        return r;
    return named_result("QRResult", Py_BuildValue("NN", deliver_matrices(&call, call.factors.left), r));
}

static PyObject *hermitian_eigen(PyObject *const *args, bz_vectors vectors)
{
    REQUEST(call);
    const int side = choice_of(args[1], (const char *[]){"L", "l", "U", "u", NULL});
    if (side < 0)
        return BZ_RAISE(PyExc_ValueError, "UPLO argument must be 'L' or 'U', not %R", args[1]);
    if (read_request(args[0], true, &call) < 0)
        return NULL;
    /* The upper triangle is the lower one of the transpose, whose eigenvectors are the conjugates. */
    const bool upper = side >= 2;
    BZ_AUTO bz_array *work = upper ? bz_transposed(call.a) : BZ_NEWREF(call.a);
    const int found = call.a->size == 0 ? trivial_square_factors(&call) : bz_eigh(work, vectors, &call.factors);
    if (check(found, BZ_FOUND_FAILURE, "Eigenvalues did not converge") < 0)
        return NULL;
    if (vectors == BZ_NO_VECTORS)
        return deliver_real_values(&call);
    BZ_SET(work, upper && bz_is_complex(call.dtype) ? bz_unary(BZ_CONJUGATE, call.factors.left)
                                                    : BZ_NEWREF(call.factors.left));
    return named_result("EighResult", Py_BuildValue("NN", deliver_real_values(&call), deliver_matrices(&call, work)));
}

static PyObject *eigh(PyObject *const *args) { return hermitian_eigen(args, BZ_THIN); }
static PyObject *eigvalsh(PyObject *const *args) { return hermitian_eigen(args, BZ_NO_VECTORS); }

/* Before NumPy 2.5, real matrices whose eigenvalues are all real give real results. */
static int settle_eigen_dtype(request *call)
{
    BZ_AUTO PyObject *answer = bz_import("braze.linalg._results", "EIG_IS_ALWAYS_COMPLEX");
    if (answer == NULL)
        return -1;
    double imaginary = answer == Py_True || bz_is_complex(call->dtype);
    if (imaginary == 0 && call->a->size > 0) {
        BZ_AUTO bz_array *parts = bz_unary(BZ_IMAGINARY_PART, call->factors.values);
        if (bz_read_largest(parts, &imaginary) < 0)
            return -1;
    }
    call->dtype = imaginary == 0 ? call->dtype : bz_promote(call->dtype, BZ_C64);
    return 0;
}

static PyObject *general_eigen(PyObject *object, bz_vectors vectors)
{
    REQUEST(call);
    if (read_request(object, true, &call) < 0)
        return NULL;
    const int found = call.a->size == 0 ? trivial_square_factors(&call) : bz_eig(call.a, vectors, &call.factors);
    if (check(found, BZ_FOUND_NOT_FINITE, "Array must not contain infs or NaNs") < 0 ||
        check(found, BZ_FOUND_FAILURE, "Eigenvalues did not converge") < 0 || settle_eigen_dtype(&call) < 0)
        return NULL;
    PyObject *values = deliver(&call, call.factors.values, 1, call.dtype);
    if (vectors == BZ_NO_VECTORS)
        return values;
    return named_result("EigResult", Py_BuildValue("NN", values, deliver_matrices(&call, call.factors.left)));
}

static PyObject *eig(PyObject *const *args) { return general_eigen(args[0], BZ_THIN); }
static PyObject *eigvals(PyObject *const *args) { return general_eigen(args[0], BZ_NO_VECTORS); }

static PyObject *decompose(PyObject *object, bz_vectors vectors, bool hermitian)
{
    REQUEST(call);
    if (read_request(object, hermitian, &call) < 0)
        return NULL;
    const int64_t k = bz_min(call.m, call.n);
    int found;
    if (call.a->size == 0)
        found = vectors == BZ_FULL ? trivial_square_factors(&call) : trivial_factors(&call, k, k);
    else
        found = (hermitian ? bz_hermitian_svd : bz_svd)(call.a, vectors, &call.factors);
    if (check(found, BZ_FOUND_NOT_FINITE, "SVD did not converge: the array holds NaN or infinity") < 0 ||
        check(found, BZ_FOUND_FAILURE, "SVD did not converge") < 0)
        return NULL;
    if (vectors == BZ_NO_VECTORS)
        return deliver_real_values(&call);
    return named_result("SVDResult",
                        Py_BuildValue("NNN", deliver_matrices(&call, call.factors.left), deliver_real_values(&call),
                                      deliver_matrices(&call, call.factors.right)));
}

static PyObject *svd(PyObject *const *args)
{
    bool full = args[1] == NULL, vectors = args[2] == NULL, hermitian = false;
    if (bz_parse_flag(args[1], &full) < 0 || bz_parse_flag(args[2], &vectors) < 0 ||
        bz_parse_flag(args[3], &hermitian) < 0)
        return NULL;
    return decompose(args[0], !vectors ? BZ_NO_VECTORS : full ? BZ_FULL : BZ_THIN, hermitian);
}

static PyObject *svdvals(PyObject *const *args) { return decompose(args[0], BZ_NO_VECTORS, false); }

static PyObject *choose_route(PyObject *const *args)
{
    const int route = choice_of(args[0], (const char *[]){"any", "library", "small", "large", NULL});
    if (route < 0)
        return BZ_RAISE(PyExc_ValueError, "there is no route %R", args[0]);
    bz_chosen_route = route;
    Py_RETURN_NONE;
}

static const bz_function_def functions[] = {
    {"linalg.svd(a, full_matrices=True, compute_uv=True, hermitian=False)", svd,
     "The singular value decomposition ``(U, S, Vh)`` of each matrix, or `S` alone.\n\n"
     ">>> braze.linalg.svd(braze.asarray([[0.0, 2.0], [3.0, 0.0]])).S\narray([3., 2.])"},
    {"linalg.svdvals(x, /)", svdvals, "The singular values of each matrix, largest first."},
    {"linalg.solve(a, b)", solve, "The `x` for which ``a @ x`` is `b`. Raises LinAlgError if a matrix is singular."},
    {"linalg.inv(a)", inv, "The inverse of each matrix. Raises LinAlgError if one is singular."},
    {"linalg.det(a)", det, "The determinant of each matrix."},
    {"linalg.slogdet(a)", slogdet, "The sign of each matrix's determinant, and the logarithm of its size."},
    {"linalg.cholesky(a, /, *, upper=False)", cholesky,
     "The triangular factor of each positive definite matrix, read from the same triangle."},
    {"linalg.qr(a, mode='reduced')", qr, "Each matrix as a product of orthonormal columns and an upper triangle."},
    {"linalg.eigh(a, UPLO='L')", eigh, "The eigenvalues, ascending, and eigenvectors of each Hermitian matrix."},
    {"linalg.eigvalsh(a, UPLO='L')", eigvalsh, "The eigenvalues of each Hermitian matrix, ascending."},
    {"linalg.eig(a)", eig, "The eigenvalues and right eigenvectors of each matrix."},
    {"linalg.eigvals(a)", eigvals, "The eigenvalues of each matrix."},
    {"substitute(a, b, lower=False, unit_diagonal=False)", substitute,
     "linalg.solve with one triangle of each matrix, whose diagonal is not checked."},
    {"lu_factors(a)", lu_factors, "The packed LU factors, the pivots, and whether any matrix is singular."},
    {"row_order(pivots)", row_order, "The permutation that each row of `pivots`, clipped to its length, stands for."},
    {"unchecked_inv(a)", unchecked_inv, "linalg.inv that gives infinities or NaN for a singular matrix."},
    {"choose_linalg_route(route='any')", choose_route,
     "Hold factorisations to 'library', 'small' or 'large' routes, for tests and benchmarks."},
    {0},
};

int bz_add_linalg(PyObject *module) { return bz_add_functions(module, functions); }

#include "ops/dot.h"

#include "core/errors.h"
#include "core/views.h"
#include "ops/elementwise.h"
#include "ops/reduce.h"
#include "ops/stacks.h"

static int raise_mismatch(const bz_array *a, const bz_array *b, const char *reason)
{
    BZ_AUTO PyObject *first = bz_dims_tuple(a->ndim, a->shape), *second = bz_dims_tuple(b->ndim, b->shape);
    if (first == NULL || second == NULL)
        return -1;
    return BZ_FAIL(PyExc_ValueError, "shapes %S and %S not aligned: %s", first, second, reason);
}

static int check_sum_lengths(const bz_array *a, const bz_array *b, int b_axis)
{
    if (a->shape[a->ndim - 1] == b->shape[b_axis])
        return 0;
    char reason[96];
    PyOS_snprintf(reason, sizeof reason, "%lld (dim %d) != %lld (dim %d)", (long long)a->shape[a->ndim - 1],
                  a->ndim - 1, (long long)b->shape[b_axis], b_axis);
    return raise_mismatch(a, b, reason);
}

static int find_shape(const bz_factor *factors, bz_shape *shape)
{
    const bz_array *a = factors[0].array, *b = factors[1].array;
    const int a_stack = a->ndim - bz_core_ndim(&factors[0]), b_stack = b->ndim - bz_core_ndim(&factors[1]);
    if (a_stack < 0 || b_stack < 0)
        return raise_mismatch(a, b, "an operand does not have enough dimensions");
    if (check_sum_lengths(a, b, b_stack) < 0)
        return -1;
    shape->ndim = a_stack;
    bz_copy_dims(a_stack, shape->dims, a->shape);
    if (!bz_broadcast_with(shape, b_stack, b->shape))
        return raise_mismatch(a, b, "their stacks could not be broadcast together");
    if (shape->ndim + !factors[0].vectors + !factors[1].vectors > BZ_MAXDIMS)
        return raise_mismatch(a, b, "the result would have too many dimensions");
    if (!factors[0].vectors)
        shape->dims[shape->ndim++] = a->shape[a_stack];
    if (!factors[1].vectors)
        shape->dims[shape->ndim++] = b->shape[b_stack + 1];
    return 0;
}

static bz_array *value_of(const bz_factor *factor)
{
    return factor->conjugated ? bz_unary(BZ_CONJUGATE, factor->array) : BZ_NEWREF(factor->array);
}

/* The terms span (stack, m, k, n), less the axes that vectors lack, and are never stored. */
static bz_array *multiply_on_tape(const bz_factor *factors, bz_dtype dtype)
{
    BZ_AUTO bz_array *a = value_of(&factors[0]), *b = value_of(&factors[1]);
    if (a == NULL || b == NULL)
        return NULL;
    const int b_stack = b->ndim - bz_core_ndim(&factors[1]);
    if (!factors[1].vectors)
        BZ_SET(a, bz_new_axis(a, a->ndim));
    if (!factors[0].vectors && b_stack > 0)
        BZ_SET(b, bz_new_axis(b, b_stack));
    const bz_dtype working = dtype == BZ_F16 ? BZ_F32 : dtype;
    const int loop = bz_resolve_loop(BZ_MULTIPLY, (bz_dtype[]){working, working});
    BZ_AUTO bz_array *result =
        a == NULL || b == NULL || loop < 0 ? NULL : bz_apply_loop(loop, (bz_input[]){BZ_IN(a), BZ_IN(b)}, NULL);
    if (result == NULL)
        return NULL;
    const bz_axes summed = bz_axis_bit(result->ndim - bz_core_ndim(&factors[1]));
    BZ_SET(result, bz_without_axes(bz_reduce(BZ_ADD, result, summed, working), summed));
    return bz_contiguous(result, dtype);
}

static bz_array *widened_part(bz_array *a, int axis, int64_t start, int64_t length, bz_dtype dtype)
{
    BZ_AUTO bz_array *part = bz_slice(a, axis, start, bz_min(length, a->shape[axis] - start), 1);
    return bz_cast(part, dtype);
}

/* Cuts `length` into equal parts of at most `limit`, in whole tiles where they are that long. */
static int64_t part_length(int64_t length, int64_t limit)
{
    enum { TILE = 128 };
    if (length <= limit || limit < TILE)
        return bz_max(bz_min(length, limit), 1);
    return bz_round_up(bz_ceil_div(length, bz_ceil_div(length, limit / TILE * TILE)), TILE);
}

static bz_route library_route(const bz_stacks *stacks) { return stacks->gram ? BZ_BY_SYRK : BZ_BY_GEMM; }

/* Of two matrices. */
static bz_array *multiply_widened(const bz_factor *factors, const bz_stacks *stacks)
{
    const bz_dtype wide = bz_promote(stacks->dtype, BZ_F64);
    const int64_t room = BZ_WIDENED_BYTES / bz_itemsize(wide), columns = part_length(stacks->n, room / stacks->k);
    const int64_t rows = part_length(stacks->m, room / bz_max(stacks->k, columns));
    bz_device *device = bz_device_of(factors[0].array);
    BZ_AUTO bz_array *c = bz_empty(device, stacks->dtype, 2, (int64_t[]){stacks->m, stacks->n}, NULL);
    for (int64_t j = 0; j < stacks->n && c != NULL; j += columns) {
        BZ_AUTO bz_array *b = widened_part(factors[1].array, 1, j, columns, wide);
        for (int64_t i = 0; i < stacks->m; i += rows) {
            BZ_AUTO bz_array *a =
                stacks->gram ? bz_transpose(b, NULL) : widened_part(factors[0].array, 0, i, rows, wide);
            BZ_AUTO bz_array *block =
                bz_multiply(&(bz_multiplication){.factors = {{.array = a, .conjugated = factors[0].conjugated},
                                                             {.array = b, .conjugated = factors[1].conjugated}},
                                                 .route = library_route(stacks)});
            if (block == NULL)
                return NULL;
            BZ_AUTO bz_array *place = bz_view(c, i * c->strides[0] + j * c->strides[1], 2, block->shape, c->strides);
            if (bz_assign(place, BZ_IN(block)) < 0)
                return NULL;
        }
    }
    return BZ_NEWREF(c);
}

static bool can_serve(bz_route route, const bz_factor *factors, const bz_stacks *stacks)
{
    switch (route) {
    case BZ_ON_TAPE:
    case BZ_IN_TILES:
        return true;
    case BZ_BY_GEMM:
        return !bz_is_integer(stacks->dtype);
    case BZ_BY_SYRK:
    case BZ_IN_PANELS:
        return stacks->gram && !bz_is_integer(stacks->dtype);
    case BZ_WIDENED:
        /* Blocks on opposite sides of the diagonal could round differently. */
        if (stacks->gram && bz_max(stacks->n, stacks->k) > BZ_WIDENED_BYTES / (2 * stacks->c.row))
            return false;
        return bz_real_dtype(stacks->dtype) == BZ_F32 && !factors[0].vectors && !factors[1].vectors &&
               factors[0].array->ndim == 2 && factors[1].array->ndim == 2;
    default:
        return false;
    }
}

/* True if a route failed for lack of memory. The flush drops the records that still hold on to its temporaries. */
static bool recovers_memory(bz_device *device) { return bz_clear_memory_error() && bz_flush(device) == 0; }

bz_array *bz_multiply(const bz_multiplication *given)
{
    bz_multiplication job = *given;
    bz_array *a = job.factors[0].array, *b = job.factors[1].array;
    bz_shape shape;
    bz_device *device = a == NULL || b == NULL ? NULL : bz_common_device(2, (bz_input[]){BZ_IN(a), BZ_IN(b)}, NULL);
    if (device == NULL || find_shape(job.factors, &shape) < 0)
        return NULL;
    const bz_dtype dtype = bz_promote(a->dtype, b->dtype);
    if (a->size == 0 || b->size == 0)
        return bz_full(device, dtype, shape.ndim, shape.dims, bz_int_input(0));
    if (bz_checked_size(shape.ndim, shape.dims, bz_itemsize(dtype)) < 0)
        return NULL;
    job.factors[0].conjugated &= bz_is_complex(a->dtype);
    job.factors[1].conjugated &= bz_is_complex(b->dtype);

    const struct bz_blas *blas = device->backend->blas;
    bz_stacks stacks;
    bz_describe_stacks(job.factors, &shape, dtype, &stacks);
    if (!can_serve(job.route, job.factors, &stacks))
        job.route = blas->route(device, &stacks, bz_engine.fuse);

    /* The terms take one axis more than the result. */
    if (job.route == BZ_ON_TAPE && shape.ndim == BZ_MAXDIMS)
        job.route = BZ_IN_TILES;
    if (job.route == BZ_ON_TAPE)
        return multiply_on_tape(job.factors, dtype);
    if (job.route == BZ_WIDENED) {
        bz_array *c = can_serve(job.route, job.factors, &stacks) ? multiply_widened(job.factors, &stacks) : NULL;
        if (c != NULL || (PyErr_Occurred() && !recovers_memory(device)))
            return c;
        /* Blocks do not suit the operands, or something else holds the memory that they need. */
        job.route = library_route(&stacks);
    }

    if (job.pieces == 0 && blas->pieces != NULL)
        job.pieces = bz_max(blas->pieces(device, &stacks, job.route),
                            job.longest_sum == 0 ? 1 : bz_ceil_div(stacks.k, job.longest_sum));
    bz_array *c = bz_multiply_in_memory(&job, &shape, dtype);
    if (c != NULL || job.pieces <= 1 || !recovers_memory(device))
        return c;
    job.pieces = 1;
    return bz_multiply_in_memory(&job, &shape, dtype);
}

bz_array *bz_matmul_conjugated(bz_array *a, bool conjugate_a, bz_array *b, bool conjugate_b)
{
    bz_multiplication job = {.factors = {bz_matmul_factor(a), bz_matmul_factor(b)}};
    job.factors[0].conjugated = conjugate_a;
    job.factors[1].conjugated = conjugate_b;
    return bz_multiply(&job);
}

bz_array *bz_matmul(bz_array *a, bz_array *b) { return bz_matmul_conjugated(a, false, b, false); }

/* Sums along the last axis of `a` and `axis` of `b`. The result has all their other axes. */
static bz_array *contract(bz_array *a, bz_array *b, int axis, bz_array *out)
{
    if (a->ndim == 0 || b->ndim == 0)
        return bz_binary(BZ_MULTIPLY, a, b);
    if (axis == bz_max(b->ndim - 2, 0) && (a->ndim == 1 || b->ndim <= 2))
        return bz_multiply(&(bz_multiplication){.factors = {bz_matmul_factor(a), bz_matmul_factor(b)}, .out = out});
    const int ndim = a->ndim + b->ndim - 2;
    if (ndim > BZ_MAXDIMS)
        return BZ_RAISE(PyExc_ValueError, "the result would have %d dimensions, and %d is the most", ndim, BZ_MAXDIMS);
    BZ_AUTO bz_array *columns = check_sum_lengths(a, b, axis) < 0 ? NULL : bz_move_axis(b, axis, 0);
    if (columns == NULL)
        return NULL;
    int64_t dims[BZ_MAXDIMS], strides[BZ_MAXDIMS];
    bz_copy_dims(a->ndim - 1, dims, a->shape);
    bz_copy_dims(b->ndim - 1, dims + a->ndim - 1, columns->shape + 1);
    BZ_SET(columns, bz_reshape(columns, 2, (int64_t[]){b->shape[axis], bz_product(b->ndim - 1, columns->shape + 1)}));
    BZ_AUTO bz_array *c = bz_matmul(a, columns);
    if (c == NULL)
        return NULL;
    bz_dense_strides(ndim, dims, NULL, bz_itemsize(c->dtype), strides);
    return bz_set_layout(c, ndim, dims, strides) < 0 ? NULL : BZ_NEWREF(c);
}

bz_array *bz_dot(bz_array *a, bz_array *b, bz_array *out)
{
    return a == NULL || b == NULL ? NULL : contract(a, b, (int)bz_max(b->ndim - 2, 0), out);
}

bz_array *bz_inner(bz_array *a, bz_array *b)
{
    return a == NULL || b == NULL ? NULL : contract(a, b, b->ndim - 1, NULL);
}

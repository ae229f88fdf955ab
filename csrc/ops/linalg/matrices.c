#include "ops/linalg/matrices.h"

#include "core/errors.h"
#include "core/ledger.h"
#include "engine/transfer.h"
#include "ops/indirect.h"
#include "ops/sort.h"

enum { SHORT_SUM = 1024 };

bz_linalg_route bz_chosen_route = BZ_ANY_ROUTE;

bz_array *bz_new_matrices(const bz_array *a, int64_t rows, int64_t columns)
{
    return bz_empty(bz_device_of(a), a->dtype, 3, (int64_t[]){bz_stack_size(a), rows, columns}, NULL);
}

bz_array *bz_new_for_lapack(const bz_array *a, int64_t rows, int64_t columns)
{
    return bz_empty(bz_device_of(a), bz_double_dtype(a->dtype), 3, (int64_t[]){bz_stack_size(a), rows, columns},
                    (int[]){0, 2, 1});
}

bz_array *bz_copy_for_lapack(bz_array *a)
{
    BZ_AUTO bz_array *copy = a == NULL ? NULL : bz_new_for_lapack(a, bz_rows(a), bz_columns(a));
    return copy == NULL || bz_assign(copy, BZ_IN(a)) < 0 ? NULL : BZ_NEWREF(copy);
}

bz_array *bz_new_vectors(const bz_array *a, bz_dtype dtype, int64_t length)
{
    return bz_empty(bz_device_of(a), dtype, 2, (int64_t[]){bz_stack_size(a), length}, NULL);
}

static int realize(const bz_problem *problem, bz_purpose inputs)
{
    bz_array *arrays[] = {problem->a, problem->b, problem->values, problem->left, problem->right, problem->pivots};
    if (bz_charge_routine(BZ_LENGTH(arrays), arrays) < 0)
        return -1;
    for (int i = 0; i < BZ_LENGTH(arrays); i++)
        if (arrays[i] != NULL && bz_realize(arrays[i], i < 2 ? inputs : BZ_TO_WRITE) < 0)
            return -1;
    return 0;
}

int bz_run_lapack(bz_lapack_routine *routine, const bz_problem *problem)
{
    if (PyErr_Occurred())
        return -1;
    BZ_LOCKED(device, bz_device_of(problem->a));
    return device == NULL || realize(problem, BZ_TO_WRITE) < 0 ? -1 : routine(problem);
}

int bz_run_small(bz_small_job job, const bz_problem *problem, bz_factors *out)
{
    if (PyErr_Occurred())
        return -1;
    const struct bz_lapack *lapack = bz_lapack_of(problem->a);
    const bz_fitness fitness = lapack->small_fitness == NULL ? BZ_UNFIT : lapack->small_fitness(job, problem);
    const bool is_free = bz_chosen_route == BZ_ANY_ROUTE || job == BZ_SMALL_SIGNS;
    if (is_free ? fitness != BZ_FASTEST : fitness == BZ_UNFIT || bz_chosen_route != BZ_SMALL_ROUTE)
        return BZ_DECLINED;
    *out = (bz_factors){BZ_NEWREF(problem->left), BZ_NEWREF(problem->values), BZ_NEWREF(problem->right)};
    BZ_LOCKED(device, bz_device_of(problem->a));
    return device == NULL || realize(problem, BZ_TO_READ) < 0 ? -1 : lapack->run_small(job, problem);
}

bool bz_prefers_products(const bz_array *a, int slowdown)
{
    const struct bz_lapack *lapack = bz_lapack_of(a);
    if (bz_chosen_route != BZ_ANY_ROUTE)
        return bz_chosen_route == BZ_LARGE_ROUTE;
    return lapack->product_slowdown != NULL && lapack->product_slowdown(bz_device_of(a)) <= slowdown;
}

int bz_decline_if_short_of_memory(int found, bz_factors *out)
{
    if (found >= 0 || !bz_clear_memory_error())
        return found;
    if (out != NULL)
        bz_factors_clear(out);
    return BZ_DECLINED;
}

bz_array *bz_block(bz_array *a, int64_t row, int64_t rows, int64_t column, int64_t columns)
{
    BZ_AUTO bz_array *band = bz_slice(a, 1, row, rows, 1);
    return bz_slice(band, 2, column, columns, 1);
}

bz_array *bz_diagonals(bz_array *a)
{
    if (a == NULL)
        return NULL;
    return bz_view(a, 0, 2, (int64_t[]){bz_stack_size(a), bz_min(bz_rows(a), bz_columns(a))},
                   (int64_t[]){a->strides[0], a->strides[1] + a->strides[2]});
}

bz_array *bz_real_diagonals(bz_array *a)
{
    BZ_AUTO bz_array *diagonals = bz_diagonals(a);
    return bz_real_part(diagonals);
}

bz_array *bz_matrix_mask(bz_device *device, bz_op compare, int64_t rows, int64_t columns)
{
    BZ_AUTO bz_array *difference = bz_counting(device, 0, 3, (int64_t[]){1, rows, columns}, (int64_t[]){0, 1, -1});
    return bz_binary(compare, difference, 0);
}

bz_array *bz_triangle(bz_array *a, bz_op compare)
{
    BZ_AUTO bz_array *mask = a == NULL ? NULL : bz_matrix_mask(bz_device_of(a), compare, bz_rows(a), bz_columns(a));
    return bz_where(mask, a, 0);
}

bz_array *bz_add_identity(bz_array *a, double diagonal)
{
    BZ_AUTO bz_array *work = a == NULL ? NULL : bz_matrix_mask(bz_device_of(a), BZ_EQUAL, bz_rows(a), bz_columns(a));
    BZ_SET(work, bz_where(work, diagonal, 0.0));
    return bz_binary(BZ_ADD, a, work);
}

bz_array *bz_subtract_into(bz_array *a, bz_array *spare)
{
    const int loop =
        a == NULL || spare == NULL ? -1 : bz_find_loop(BZ_SUBTRACT, (bz_dtype[]){spare->dtype, spare->dtype});
    return loop < 0 ? NULL : bz_apply_loop(loop, (bz_input[]){BZ_IN(a), BZ_IN(spare)}, spare);
}

bz_array *bz_real_part(bz_array *a) { return a == NULL ? NULL : bz_cast(a, bz_real_dtype(a->dtype)); }

bz_array *bz_with_real_diagonal(bz_array *a)
{
    if (a == NULL || !bz_is_complex(a->dtype))
        return BZ_NEWREF(a);
    BZ_AUTO bz_array *mask = bz_matrix_mask(bz_device_of(a), BZ_EQUAL, bz_rows(a), bz_columns(a));
    BZ_AUTO bz_array *real = bz_real_part(a);
    return bz_where(mask, real, a);
}

bz_array *bz_squared_sizes(bz_array *a)
{
    BZ_AUTO bz_array *sizes = bz_unary(BZ_ABSOLUTE, a);
    return bz_unary(BZ_SQUARE, sizes);
}

bz_array *bz_gram(bz_array *a)
{
    BZ_AUTO bz_array *transposed = bz_transposed(a);
    if (transposed == NULL)
        return NULL;
    /* What is measured by it is no more accurate than its sums, and where their terms are alike, each term adds a
     * fifth of a rounding. The pieces' results take at most half the memory of `a`. */
    return bz_multiply(&(bz_multiplication){.factors = {{.array = transposed, .conjugated = true}, {.array = a}},
                                            .longest_sum = bz_max(SHORT_SUM, 2 * bz_columns(a))});
}

bz_array *bz_nearer_unitary(bz_array *a)
{
    BZ_AUTO bz_array *work = bz_gram(a);
    BZ_SET(work, bz_binary(BZ_MULTIPLY, work, -0.5));
    BZ_SET(work, bz_add_identity(work, 1.5));
    return bz_matmul(a, work);
}

bz_array *bz_scale_along(bz_array *a, int axis, bz_array *vectors)
{
    BZ_AUTO bz_array *factors = bz_new_axis(vectors, 3 - axis);
    return bz_binary(BZ_MULTIPLY, a, factors);
}

bz_array *bz_largest_sizes(bz_array *a)
{
    BZ_AUTO bz_array *sizes = a == NULL ? NULL : bz_cast(a, bz_double_dtype(a->dtype));
    BZ_SET(sizes, bz_unary(BZ_ABSOLUTE, sizes));
    return bz_reduce(BZ_MAXIMUM, sizes, BZ_EACH_MATRIX, BZ_F64);
}

bz_array *bz_unit_scales(bz_array *sizes)
{
    BZ_AUTO bz_array *work = bz_unary(BZ_LOG2, sizes);
    BZ_SET(work, bz_unary(BZ_FLOOR, work));
    BZ_SET(work, bz_apply(BZ_CLIP, (bz_input[]){BZ_IN(work), BZ_IN(-1000.0), BZ_IN(1000.0)}));
    BZ_SET(work, bz_unary(BZ_NEGATIVE, work));
    return bz_unary(BZ_EXP2, work);
}

int bz_read_largest(bz_array *a, double *largest)
{
    bz_value value = {0};
    BZ_AUTO bz_array *result = bz_reduce_all(BZ_MAXIMUM, a);
    const int status = bz_read_value(result, BZ_F64, &value);
    *largest = value.f64;
    return status;
}

int bz_check_finite(bz_array *a)
{
    bz_value all;
    BZ_AUTO bz_array *work = bz_unary(BZ_ISFINITE, a);
    BZ_SET(work, bz_reduce_all(BZ_LOGICAL_AND, work));
    return bz_read_value(work, BZ_BOOL, &all) < 0 ? -1 : all.boolean ? 0 : BZ_FOUND_NOT_FINITE;
}

bz_array *bz_descending_order(bz_array *values)
{
    BZ_AUTO bz_array *order = NULL;
    const bz_ordering ordering = {.descending = true, .stable = true};
    return bz_sort(values, 1, &ordering, NULL, &order) < 0 ? NULL : BZ_NEWREF(order);
}

bz_array *bz_reorder(bz_array *a, int axis, bz_array *order)
{
    if (a == NULL || order == NULL)
        return NULL;
    BZ_AUTO bz_array *first = bz_slice(a, axis, 0, 1, 1), *offsets = bz_binary(BZ_MULTIPLY, order, a->strides[axis]);
    BZ_SET(first, bz_broadcast_to(first, a->ndim, a->shape));
    if (a->ndim == 3)
        BZ_SET(offsets, bz_new_axis(offsets, 3 - axis));
    return bz_gather(first, offsets);
}

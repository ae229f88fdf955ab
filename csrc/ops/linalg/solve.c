/* solve.c: what follows from LU and Cholesky factors. */
#include "ops/linalg/matrices.h"

int bz_solve(bz_array *a, bz_array *b, bz_factors *out)
{
    if (a == NULL)
        return -1;
    const int64_t n = bz_rows(a), sides = b == NULL ? n : bz_columns(b);
    BZ_AUTO bz_array *x = bz_new_matrices(a, n, sides);
    const int found = bz_run_small(BZ_SMALL_SOLVE, &(bz_problem){.a = a, .b = b, .left = x}, out);
    if (found != BZ_DECLINED)
        return found;
    BZ_AUTO bz_array *lu = bz_copy_for_lapack(a), *pivots = bz_new_vectors(a, BZ_I64, n);
    BZ_SET(x, b != NULL ? BZ_NEWREF(b) : bz_matrix_mask(bz_device_of(a), BZ_EQUAL, n, n));
    if ((out->left = bz_new_for_lapack(a, n, sides)) == NULL || bz_assign(out->left, BZ_IN(x)) < 0)
        return -1;
    Py_CLEAR(x);
    return bz_run_lapack(bz_lapack_of(a)->getrf, &(bz_problem){.a = lu, .b = out->left, .pivots = pivots});
}

/* The diagonal of U, negated where rows were exchanged, so that its product is the determinant. */
static bz_array *signed_pivots(bz_array *a)
{
    const int64_t n = bz_rows(a);
    BZ_FACTORS(small);
    BZ_AUTO bz_array *diagonal = bz_new_vectors(a, bz_double_dtype(a->dtype), n);
    const int found = bz_run_small(BZ_SMALL_PIVOTS, &(bz_problem){.a = a, .values = diagonal}, &small);
    if (found != BZ_DECLINED)
        return found < 0 ? NULL : BZ_NEWREF(diagonal);
    BZ_AUTO bz_array *lu = bz_copy_for_lapack(a), *pivots = bz_new_vectors(a, BZ_I64, n);
    if (bz_run_lapack(bz_lapack_of(a)->getrf, &(bz_problem){.a = lu, .pivots = pivots}) < 0)
        return NULL;
    BZ_SET(diagonal, bz_diagonals(lu));
    BZ_AUTO bz_array *kept = bz_counting(bz_device_of(a), 1, 1, &n, (int64_t[]){1});
    BZ_AUTO bz_array *negated = bz_unary(BZ_NEGATIVE, diagonal);
    BZ_SET(kept, bz_binary(BZ_EQUAL, pivots, kept));
    return bz_where(kept, diagonal, negated);
}

int bz_slogdet(bz_array *a, bz_factors *out)
{
    BZ_AUTO bz_array *pivots = a == NULL ? NULL : signed_pivots(a);
    if (pivots == NULL)
        return -1;
    BZ_AUTO bz_array *sizes = bz_unary(BZ_ABSOLUTE, pivots), *signs = NULL;
    if (bz_is_complex(a->dtype)) {
        signs = bz_unary(BZ_SIGN, pivots);
    } else { /* NaN counts as positive */
        signs = bz_binary(BZ_LESS, pivots, 0);
        BZ_SET(signs, bz_where(signs, -1.0, 1.0));
    }
    BZ_SET(signs, bz_reduce(BZ_MULTIPLY, signs, bz_axis_bit(1), BZ_NO_DTYPE));
    BZ_AUTO bz_array *regular = bz_reduce(BZ_LOGICAL_AND, sizes, bz_axis_bit(1), BZ_BOOL);
    BZ_SET(sizes, bz_unary(BZ_LOG, sizes));
    BZ_SET(sizes, bz_reduce(BZ_ADD, sizes, bz_axis_bit(1), BZ_NO_DTYPE));
    out->left = bz_where(regular, signs, 0);
    out->values = bz_where(regular, sizes, -(double)INFINITY);
    return out->left == NULL || out->values == NULL ? -1 : 0;
}

int bz_cholesky(bz_array *a, bz_factors *out)
{
    if (a == NULL)
        return -1;
    BZ_AUTO bz_array *factor = bz_new_matrices(a, bz_rows(a), bz_rows(a));
    int found = bz_run_small(BZ_SMALL_CHOLESKY, &(bz_problem){.a = a, .left = factor}, out);
    if (found != BZ_DECLINED)
        return found;
    BZ_SET(factor, bz_copy_for_lapack(a));
    found = bz_run_lapack(bz_lapack_of(a)->potrf, &(bz_problem){.a = factor});
    return found < 0 || (out->left = bz_triangle(factor, BZ_GREATER_EQUAL)) == NULL ? -1 : found;
}

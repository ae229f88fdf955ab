/* qr_signs.c: the signs that LAPACK would give to a QR that was found in another way. Householder's method meets the
 * same pivots in Q as in the matrix itself, and gives R the opposite signs. They follow from the square at the top of Q
 * alone (Ballard and others, "Reconstructing Householder vectors"). */
#include "ops/linalg/products.h"

/* A sign is open to rounding if its pivot is this close to zero, or to one, where LAPACK may not reflect. */
static const double SIGN_MARGIN = 1e-12;
enum { SIGN_BLOCK = 128 };

/* The real parts of the pivots of BZ_SMALL_SIGNS, in as large a leading block as the device takes at once. */
static bz_array *leading_pivots(bz_array *a)
{
    for (int64_t size = bz_min(bz_rows(a), SIGN_BLOCK); size > 1; size /= 2) {
        BZ_FACTORS(small);
        BZ_AUTO bz_array *block = bz_block(a, 0, size, 0, size), *pivots = bz_new_vectors(a, a->dtype, size);
        const int found = bz_run_small(BZ_SMALL_SIGNS, &(bz_problem){.a = block, .values = pivots}, &small);
        if (found != BZ_DECLINED)
            return found < 0 ? NULL : bz_real_part(pivots);
    }
    BZ_AUTO bz_array *corner = bz_block(a, 0, 1, 0, 1);
    return bz_real_diagonals(corner);
}

/* What is left of `a` once the leading block, with `pivots` moved away from zero, has been eliminated. */
static bz_array *schur_complement(bz_array *a, bz_array *pivots)
{
    const int64_t size = pivots->shape[1], rest = bz_rows(a) - size;
    BZ_AUTO bz_array *block = bz_block(a, 0, size, 0, size), *right = bz_block(a, 0, size, size, rest);
    BZ_AUTO bz_array *work = bz_matrix_mask(bz_device_of(a), BZ_EQUAL, size, size);
    BZ_AUTO bz_array *shifts = bz_binary(BZ_COPYSIGN, 1.0, pivots);
    BZ_SET(work, bz_scale_along(work, 2, shifts));
    BZ_SET(block, bz_binary(BZ_ADD, block, work));
    BZ_FACTORS(solution);
    if (right == NULL || bz_solve(block, right, &solution) < 0)
        return NULL;
    BZ_SET(work, bz_block(a, size, rest, 0, size));
    BZ_SET(work, bz_matmul(work, solution.left));
    BZ_SET(block, bz_block(a, size, rest, size, rest));
    return bz_binary(BZ_SUBTRACT, block, work);
}

static bz_array *householder_pivots(bz_array *top)
{
    const int64_t n = bz_rows(top);
    BZ_AUTO bz_array *all = bz_new_vectors(top, BZ_F64, n), *rest = BZ_NEWREF(top);
    for (int64_t done = 0; all != NULL && rest != NULL;) {
        BZ_AUTO bz_array *pivots = leading_pivots(rest);
        BZ_AUTO bz_array *place = pivots == NULL ? NULL : bz_slice(all, 1, done, pivots->shape[1], 1);
        if (place == NULL || bz_assign(place, BZ_IN(pivots)) < 0)
            return NULL;
        if ((done += pivots->shape[1]) == n)
            return BZ_NEWREF(all);
        BZ_SET(rest, schur_complement(rest, pivots));
    }
    return NULL;
}

int bz_take_lapack_signs(bz_array *top, bz_array **last_factor, bz_array **r)
{
    double offset;
    BZ_AUTO bz_array *signs = top == NULL ? NULL : householder_pivots(top), *work = bz_unary(BZ_ABSOLUTE, signs);
    BZ_SET(work, bz_binary(BZ_SUBTRACT, work, 0.5));
    BZ_SET(work, bz_unary(BZ_ABSOLUTE, work));
    if (bz_read_largest(work, &offset) < 0)
        return -1;
    if (!(offset < 0.5 - SIGN_MARGIN))
        return BZ_DECLINED;
    BZ_SET(signs, bz_unary(BZ_SIGN, signs));
    BZ_SET(signs, bz_unary(BZ_NEGATIVE, signs));
    BZ_SET(*last_factor, bz_scale_along(*last_factor, 2, signs));
    BZ_SET(work, bz_scale_along(*r, 1, signs));
    BZ_SET(*r, bz_triangle(work, BZ_LESS_EQUAL));
    return *last_factor == NULL || *r == NULL ? -1 : 0;
}

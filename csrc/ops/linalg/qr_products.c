/* qr_products.c: QR from the Cholesky factor of a^H a, repeated once if the columns were far from orthogonal. */
#include "ops/linalg/products.h"

/* Bounds on the squared Frobenius distance of a Gram matrix, scaled to a unit diagonal, from the identity. */
static const double FIRST_ORDER_IS_EXACT = 1e-17, ONE_PASS_IS_ENOUGH = 0.6;
/* The most by which multiplying by an inverse, in place of substitution, may raise the squared residual. */
static const double GROWTH_LIMIT = 16;
/* Below this, products that underflowed could matter to a sum of squares. */
static const double SMALLEST_SQUARE = 1e-280;
/* A sign is open to rounding if its pivot is this close to zero, or to one, where LAPACK may not reflect. */
static const double SIGN_MARGIN = 1e-12;
enum { SIGN_BLOCK = 128 };

/* Q is basis @ inverse, a product that is left for last. */
typedef struct {
    bz_array *basis, *inverse, *r;
} partial_qr;

static void clear_partial(partial_qr *qr)
{
    Py_XDECREF(qr->basis);
    Py_XDECREF(qr->inverse);
    Py_XDECREF(qr->r);
}

#define PARTIAL_QR(name) __attribute__((cleanup(clear_partial))) partial_qr name = {NULL, NULL, NULL}

/* b @ inv(r) for upper triangular r. */
static bz_array *divide_by_triangle(bz_array *b, bz_array *r)
{
    BZ_AUTO bz_array *lower = bz_transposed(r), *x = bz_transposed(b);
    BZ_SET(x, bz_solve_triangular(lower, (bz_triangle_kind){.lower = true}, x));
    return bz_transposed(x);
}

/* Sets `r` and `inverse` from the Gram matrix of the basis, and measures how far that is from diagonal. */
static int factor_gram(bz_array *gram, partial_qr *qr, double *distance)
{
    BZ_AUTO bz_array *lengths = bz_real_diagonals(gram), *work = bz_binary(BZ_GREATER, lengths, SMALLEST_SQUARE);
    BZ_SET(lengths, bz_unary(BZ_SQRT, lengths));
    BZ_SET(lengths, bz_where(work, lengths, (double)NAN));
    BZ_AUTO bz_array *inverses = bz_unary(BZ_RECIPROCAL, lengths), *cosines = bz_scale_along(gram, 1, inverses);
    BZ_SET(cosines, bz_scale_along(cosines, 2, inverses));
    BZ_SET(cosines, bz_triangle(cosines, BZ_LESS));
    BZ_SET(work, bz_scale_along(cosines, 2, lengths));
    BZ_SET(work, bz_binary(BZ_MULTIPLY, work, 0)); /* NaN for a length that is out of range */
    BZ_SET(work, bz_binary(BZ_ADD, work, cosines));
    BZ_SET(work, bz_squared_sizes(work));
    BZ_SET(work, bz_reduce(BZ_ADD, work, BZ_EACH_MATRIX, BZ_F64));
    if (bz_read_largest(work, distance) < 0)
        return -1;
    *distance *= 2;
    if (isnan(*distance))
        return BZ_DECLINED;
    if (*distance < FIRST_ORDER_IS_EXACT) {
        BZ_SET(work, bz_add_identity(cosines, 1));
        BZ_SET(qr->r, bz_scale_along(work, 2, lengths));
        BZ_SET(work, bz_unary(BZ_NEGATIVE, cosines));
        BZ_SET(work, bz_add_identity(work, 1));
        BZ_SET(qr->inverse, bz_scale_along(work, 1, inverses));
    } else {
        BZ_FACTORS(lower);
        BZ_SET(work, bz_transposed(gram));
        const int found = bz_cholesky(work, &lower);
        if (found != 0)
            return found < 0 ? -1 : BZ_DECLINED;
        BZ_SET(qr->r, bz_transposed(lower.left));
        BZ_SET(work, bz_matrix_mask(bz_device_of(gram), BZ_EQUAL, bz_rows(gram), bz_rows(gram)));
        BZ_SET(qr->inverse, divide_by_triangle(work, qr->r));
    }
    return qr->r == NULL || qr->inverse == NULL ? -1 : 0;
}

/* The squared residual of (a @ inverse) @ r that rounding errors lead one to expect, in units of a's own. */
static int measure_growth(bz_array *gram, const partial_qr *qr, double *growth)
{
    BZ_AUTO bz_array *lengths = bz_real_diagonals(gram), *rows = bz_squared_sizes(qr->r);
    BZ_AUTO bz_array *work = bz_squared_sizes(qr->inverse);
    BZ_SET(rows, bz_reduce(BZ_ADD, rows, BZ_ALONG_ROWS, BZ_F64));
    BZ_SET(rows, bz_transposed(rows));
    BZ_SET(work, bz_scale_along(work, 1, lengths));
    BZ_SET(work, bz_binary(BZ_MULTIPLY, work, rows));
    BZ_SET(work, bz_reduce(BZ_ADD, work, BZ_EACH_MATRIX, BZ_F64));
    BZ_SET(rows, bz_reduce(BZ_ADD, rows, BZ_EACH_MATRIX, BZ_F64));
    BZ_SET(work, bz_binary(BZ_DIVIDE, work, rows));
    return bz_read_largest(work, growth);
}

static int orthogonalize(bz_array *a, bz_array *gram, partial_qr *qr)
{
    double distance, growth;
    int found = gram == NULL ? -1 : factor_gram(gram, qr, &distance);
    if (found != 0 || distance < ONE_PASS_IS_ENOUGH) {
        qr->basis = BZ_NEWREF(a);
        return found;
    }
    if (measure_growth(gram, qr, &growth) < 0)
        return -1;
    qr->basis = growth < GROWTH_LIMIT ? bz_matmul(a, qr->inverse) : divide_by_triangle(a, qr->r);
    BZ_AUTO bz_array *first_r = BZ_NEWREF(qr->r), *second_gram = bz_gram(qr->basis);
    if ((found = second_gram == NULL ? -1 : factor_gram(second_gram, qr, &distance)) != 0)
        return found;
    BZ_SET(qr->r, bz_matmul(qr->r, first_r));
    return qr->r == NULL ? -1 : distance < ONE_PASS_IS_ENOUGH ? 0 : BZ_DECLINED;
}

static bz_array *basis_by_reflectors(bz_array *a)
{
    BZ_FACTORS(qr);
    if (bz_householder_qr(a, BZ_THIN, &qr) < 0)
        return NULL;
    BZ_AUTO bz_array *signs = bz_real_diagonals(qr.right);
    BZ_SET(signs, bz_binary(BZ_COPYSIGN, 1.0, signs));
    return bz_scale_along(qr.left, 2, signs);
}

bz_array *bz_orthonormal_basis(bz_array *a, bz_array *gram)
{
    PARTIAL_QR(qr);
    const int found = a == NULL ? -1 : orthogonalize(a, gram, &qr);
    if (found != BZ_DECLINED)
        return found < 0 ? NULL : bz_matmul(qr.basis, qr.inverse);
    Py_CLEAR(qr.basis);
    return basis_by_reflectors(a);
}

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

/* Householder's method meets the same pivots in Q as in the matrix itself, and gives R the opposite signs. They
 * follow from the square at the top of Q alone (Ballard and others, "Reconstructing Householder vectors"). */
static bz_array *householder_pivots(const partial_qr *qr)
{
    const int64_t n = bz_rows(qr->r);
    BZ_AUTO bz_array *all = bz_new_vectors(qr->r, BZ_F64, n), *rest = bz_block(qr->basis, 0, n, 0, n);
    BZ_SET(rest, bz_matmul(rest, qr->inverse));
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

int bz_qr_by_products(bz_array *a, bz_vectors vectors, bz_factors *out)
{
    PARTIAL_QR(qr);
    BZ_AUTO bz_array *work = bz_gram(a);
    const int found = orthogonalize(a, work, &qr);
    if (found != 0)
        return found;
    double offset;
    BZ_AUTO bz_array *signs = householder_pivots(&qr);
    BZ_SET(work, bz_unary(BZ_ABSOLUTE, signs));
    BZ_SET(work, bz_binary(BZ_SUBTRACT, work, 0.5));
    BZ_SET(work, bz_unary(BZ_ABSOLUTE, work));
    if (bz_read_largest(work, &offset) < 0)
        return -1;
    if (!(offset < 0.5 - SIGN_MARGIN))
        return BZ_DECLINED;
    BZ_SET(signs, bz_unary(BZ_SIGN, signs));
    BZ_SET(signs, bz_unary(BZ_NEGATIVE, signs));
    BZ_SET(work, bz_scale_along(qr.r, 1, signs));
    if ((out->right = bz_triangle(work, BZ_LESS_EQUAL)) == NULL || vectors == BZ_NO_VECTORS)
        return out->right == NULL ? -1 : 0;
    BZ_SET(work, bz_scale_along(qr.inverse, 2, signs));
    return (out->left = bz_matmul(qr.basis, work)) == NULL ? -1 : 0;
}

/* qr_products.c: QR from the Cholesky factor of a^H a, repeated once if the columns were far from orthogonal. */
#include "ops/linalg/products.h"

/* Bounds on the squared Frobenius distance of a Gram matrix, scaled to a unit diagonal, from the identity. */
static const double FIRST_ORDER_IS_EXACT = 1e-17, ONE_PASS_IS_ENOUGH = 0.6;
/* The most by which multiplying by an inverse, in place of substitution, may raise the squared residual. */
static const double GROWTH_LIMIT = 16;
/* Below this, products that underflowed could matter to a sum of squares. */
static const double SMALLEST_SQUARE = 1e-280;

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

int bz_qr_by_products(bz_array *a, bz_vectors vectors, bz_factors *out)
{
    PARTIAL_QR(qr);
    BZ_AUTO bz_array *work = bz_gram(a);
    int found = orthogonalize(a, work, &qr);
    if (found != 0)
        return found;
    BZ_SET(work, bz_slice(qr.basis, 1, 0, bz_columns(a), 1));
    BZ_SET(work, bz_matmul(work, qr.inverse));
    if ((found = bz_take_lapack_signs(work, &qr.inverse, &qr.r)) != 0)
        return found;
    out->right = BZ_NEWREF(qr.r);
    return vectors != BZ_NO_VECTORS && (out->left = bz_matmul(qr.basis, qr.inverse)) == NULL ? -1 : 0;
}

/* qr.c: QR by reflectors, and the choice between them and products. */
#include "ops/linalg/products.h"

/* Products do twice the arithmetic of reflectors, and need several waits. */
enum { TALLNESS = 2, FEWEST_ELEMENTS = 1 << 15, PRODUCT_SLOWDOWN = 4 };

static int64_t q_columns(const bz_array *a, bz_vectors vectors)
{
    return vectors == BZ_FULL ? bz_rows(a) : bz_min(bz_rows(a), bz_columns(a));
}

static int small_qr(bz_array *a, bz_vectors vectors, bz_factors *out)
{
    const int64_t k = q_columns(a, vectors);
    BZ_AUTO bz_array *q = vectors == BZ_NO_VECTORS ? NULL : bz_new_matrices(a, bz_rows(a), k);
    BZ_AUTO bz_array *r = bz_new_matrices(a, k, bz_columns(a));
    return bz_run_small(BZ_SMALL_QR, &(bz_problem){.a = a, .left = q, .right = r}, out);
}

static int library_reflectors(bz_array *a, bz_factors *out)
{
    out->right = bz_copy_for_lapack(a);
    out->values = bz_new_vectors(a, bz_double_dtype(a->dtype), q_columns(a, BZ_THIN));
    return bz_run_lapack(bz_lapack_of(a)->geqrf, &(bz_problem){.a = out->right, .values = out->values});
}

static bz_array *q_by_products(const bz_factors *raw, int64_t columns)
{
    const int64_t m = bz_rows(raw->right), k = raw->values->shape[1];
    BZ_AUTO bz_array *v = bz_block(raw->right, 0, m, 0, k), *reflects = bz_binary(BZ_NOT_EQUAL, raw->values, 0);
    BZ_AUTO bz_array *taus = bz_where(reflects, raw->values, 1);
    BZ_SET(v, bz_triangle(v, BZ_GREATER));
    BZ_SET(v, bz_add_identity(v, 1));
    BZ_SET(v, bz_scale_along(v, 2, reflects));
    return bz_apply_reflectors(v, taus, NULL, columns);
}

static int library_qr(bz_array *a, bz_vectors vectors, bz_factors *out)
{
    const int64_t m = bz_rows(a), n = bz_columns(a), k = q_columns(a, vectors);
    BZ_FACTORS(raw);
    if (library_reflectors(a, &raw) < 0)
        return -1;
    BZ_AUTO bz_array *part = bz_block(raw.right, 0, k, 0, n);
    if ((out->right = bz_triangle(part, BZ_LESS_EQUAL)) == NULL || vectors == BZ_NO_VECTORS)
        return out->right == NULL ? -1 : 0;
    if (bz_prefers_products(a, PRODUCT_SLOWDOWN)) {
        const int found = bz_decline_if_short_of_memory((out->left = q_by_products(&raw, k)) == NULL ? -1 : 0, NULL);
        if (found != BZ_DECLINED)
            return found;
    }
    if (k == n) {
        out->left = BZ_NEWREF(raw.right);
    } else {
        out->left = bz_new_for_lapack(a, m, k);
        BZ_AUTO bz_array *place = bz_block(out->left, 0, m, 0, bz_min(k, n));
        BZ_SET(part, bz_block(raw.right, 0, m, 0, bz_min(k, n)));
        if (place == NULL || bz_assign(out->left, BZ_IN(0)) < 0 || bz_assign(place, BZ_IN(part)) < 0)
            return -1;
    }
    return bz_run_lapack(bz_lapack_of(a)->orgqr, &(bz_problem){.a = out->left, .values = raw.values});
}

int bz_householder_qr(bz_array *a, bz_vectors vectors, bz_factors *out)
{
    const int found = a == NULL ? -1 : small_qr(a, vectors, out);
    return found != BZ_DECLINED ? found : library_qr(a, vectors, out);
}

/* The square at the left decides Q, and one product then gives R. */
static int wide_qr(bz_array *a, bz_vectors vectors, bz_factors *out)
{
    const int64_t m = bz_rows(a);
    BZ_FACTORS(square);
    BZ_AUTO bz_array *work = bz_block(a, 0, m, 0, m), *precise = bz_cast(a, bz_double_dtype(a->dtype));
    BZ_SET(work, bz_cast(work, bz_double_dtype(a->dtype)));
    if (bz_qr(work, BZ_THIN, &square) < 0)
        return -1;
    BZ_SET(work, bz_transposed(square.left));
    out->left = vectors == BZ_NO_VECTORS ? NULL : BZ_NEWREF(square.left);
    out->right = bz_matmul_conjugated(work, true, precise, false);
    BZ_SET(work, bz_block(out->right, 0, m, 0, m));
    return work == NULL ? -1 : bz_assign(work, BZ_IN(square.right));
}

int bz_qr(bz_array *a, bz_vectors vectors, bz_factors *out)
{
    if (a == NULL)
        return -1;
    const bool forced = bz_chosen_route == BZ_LARGE_ROUTE;
    int found = small_qr(a, vectors, out);
    if (found == BZ_DECLINED && bz_columns(a) >= TALLNESS * bz_rows(a) && bz_prefers_products(a, INT_MAX))
        return wide_qr(a, vectors, out);
    if (found == BZ_DECLINED && vectors != BZ_FULL && bz_rows(a) >= TALLNESS * bz_columns(a) &&
        (forced || a->size >= FEWEST_ELEMENTS) && bz_prefers_products(a, PRODUCT_SLOWDOWN)) {
        BZ_AUTO bz_array *precise = bz_cast(a, bz_double_dtype(a->dtype));
        found = bz_decline_if_short_of_memory(precise == NULL ? -1 : bz_qr_by_products(precise, vectors, out), out);
    }
    return found != BZ_DECLINED ? found : library_qr(a, vectors, out);
}

int bz_raw_qr(bz_array *a, bz_factors *out)
{
    if (a == NULL)
        return -1;
    BZ_AUTO bz_array *packed = bz_new_matrices(a, bz_rows(a), bz_columns(a));
    BZ_AUTO bz_array *taus = bz_new_vectors(a, a->dtype, q_columns(a, BZ_THIN));
    const int found = bz_run_small(BZ_SMALL_QR, &(bz_problem){.a = a, .values = taus, .right = packed}, out);
    return found != BZ_DECLINED ? found : library_reflectors(a, out);
}

/* qr.c: QR by reflectors, and the choice between them and products. */
#include "ops/linalg/products.h"

/* Products do twice the arithmetic of reflectors, and need several waits. */
enum { TALLNESS = 2, FEWEST_ELEMENTS = 1 << 15, PRODUCT_SLOWDOWN = 4 };
/* Up to which two launches of the small kernel are quickest: columns, elements of a band, and bands in all. */
enum { WIDEST_BAND = 8, LARGEST_BAND = 6144, MOST_BANDS = 512 };
/* Up to this many reflectors, LAPACK applies most of them without products, and refining R costs next to nothing. */
enum { ALWAYS_REFINED = 256 };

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

/* The rows of `a` as a longer stack, in double precision, with zeros at the end of each matrix's last band. */
static bz_array *in_bands(bz_array *a, int64_t bands, int64_t height)
{
    const int64_t count = bz_stack_size(a), m = bz_rows(a), n = bz_columns(a);
    BZ_AUTO bz_array *all =
        bz_empty(bz_device_of(a), bz_double_dtype(a->dtype), 3, (int64_t[]){count, bands * height, n}, NULL);
    BZ_AUTO bz_array *place = bz_slice(all, 1, 0, m, 1), *margin = bz_slice(all, 1, m, bands * height - m, 1);
    if (place == NULL || bz_assign(margin, BZ_IN(0)) < 0 || bz_assign(place, BZ_IN(a)) < 0)
        return NULL;
    return bz_reshape(all, 3, (int64_t[]){count * bands, height, n});
}

/* Factors bands of rows side by side, and then their Rs, one above another, which are about as tall as a band. */
static int banded_qr(bz_array *a, bz_vectors vectors, bz_factors *out)
{
    const int64_t count = bz_stack_size(a), m = bz_rows(a), n = bz_columns(a);
    const int64_t bands = (int64_t)sqrt((double)bz_ceil_div(m, n)), height = bz_ceil_div(m, bands);
    if (bz_lapack_of(a)->run_small == NULL || bands < 2 || n > WIDEST_BAND || height * n > LARGEST_BAND ||
        count * bands > MOST_BANDS)
        return BZ_DECLINED;
    BZ_FACTORS(first);
    BZ_FACTORS(second);
    BZ_AUTO bz_array *work = in_bands(a, bands, height);
    int found = work == NULL ? -1 : small_qr(work, BZ_THIN, &first);
    if (found != 0)
        return found;
    BZ_SET(work, bz_reshape(first.right, 3, (int64_t[]){count, bands * n, n}));
    if ((found = work == NULL ? -1 : small_qr(work, BZ_THIN, &second)) != 0)
        return found;
    BZ_AUTO bz_array *mixture = bz_slice(second.left, 1, 0, n, 1);
    BZ_SET(work, bz_slice(first.left, 0, 0, count, bands));
    BZ_SET(work, bz_slice(work, 1, 0, n, 1));
    BZ_SET(work, bz_matmul(work, mixture));
    if ((found = bz_take_lapack_signs(work, &second.left, &second.right)) != 0)
        return found;
    out->right = BZ_NEWREF(second.right);
    if (vectors == BZ_NO_VECTORS)
        return 0;
    BZ_SET(mixture, bz_reshape(second.left, 3, (int64_t[]){count * bands, n, n}));
    BZ_SET(work, bz_matmul(first.left, mixture));
    BZ_SET(work, bz_reshape(work, 3, (int64_t[]){count, bands * height, n}));
    BZ_SET(work, bz_slice(work, 1, 0, m, 1));
    return (out->left = bz_copy(work, a->dtype, NPY_CORDER)) == NULL ? -1 : 0;
}

static bz_array *q_by_products(const bz_factors *raw, int64_t columns, bool *overlap)
{
    const int64_t m = bz_rows(raw->right), k = raw->values->shape[1];
    BZ_AUTO bz_array *v = bz_block(raw->right, 0, m, 0, k), *reflects = bz_binary(BZ_NOT_EQUAL, raw->values, 0);
    BZ_AUTO bz_array *taus = bz_where(reflects, raw->values, 1);
    BZ_SET(v, bz_triangle(v, BZ_GREATER));
    BZ_SET(v, bz_add_identity(v, 1));
    BZ_SET(v, bz_scale_along(v, 2, reflects));
    return bz_apply_reflectors(v, taus, NULL, columns, overlap);
}

static int qr_by_reflectors(bz_array *a, bz_vectors vectors, bz_factors *out, bool *overlap)
{
    const int64_t m = bz_rows(a), n = bz_columns(a), k = q_columns(a, vectors);
    BZ_FACTORS(raw);
    if (bz_make_reflectors(a, &raw) < 0)
        return -1;
    BZ_AUTO bz_array *part = bz_block(raw.right, 0, k, 0, n);
    if ((out->right = bz_triangle(part, BZ_LESS_EQUAL)) == NULL || vectors == BZ_NO_VECTORS)
        return out->right == NULL ? -1 : 0;
    if (bz_prefers_products(a, PRODUCT_SLOWDOWN)) {
        out->left = q_by_products(&raw, k, overlap);
        const int found = bz_decline_if_short_of_memory(out->left == NULL ? -1 : 0, NULL);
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

static int householder_qr(bz_array *a, bz_vectors vectors, bz_factors *out, bool *overlap)
{
    const int found = a == NULL ? -1 : small_qr(a, vectors, out);
    return found != BZ_DECLINED ? found : qr_by_reflectors(a, vectors, out, overlap);
}

int bz_householder_qr(bz_array *a, bz_vectors vectors, bz_factors *out)
{
    bool overlap;
    return householder_qr(a, vectors, out, &overlap);
}

static bz_array *coordinates_in(bz_array *q, bz_array *a)
{
    BZ_AUTO bz_array *transposed = bz_transposed(q);
    return bz_matmul_conjugated(transposed, true, a, false);
}

/* The square at the left decides Q, and one product then gives R. */
static int wide_qr(bz_array *a, bz_factors *out, bool *overlap)
{
    const int64_t m = bz_rows(a);
    BZ_FACTORS(square);
    BZ_AUTO bz_array *precise = bz_cast(a, bz_double_dtype(a->dtype)), *work = bz_block(precise, 0, m, 0, m);
    if (householder_qr(work, BZ_THIN, &square, overlap) < 0)
        return -1;
    out->left = BZ_NEWREF(square.left);
    out->right = coordinates_in(square.left, precise);
    BZ_SET(work, bz_block(out->right, 0, m, 0, m));
    return work == NULL ? -1 : bz_assign(work, BZ_IN(square.right));
}

/* A product adds its terms in one sequence. If they are all alike, so are the rounding errors, which then leave a
 * fifth of a rounding in R for each row of `a`. The residual has no such long sums, and shows what to add to R. */
static int refine_r(bz_array *a, bz_factors *qr)
{
    const int64_t k = q_columns(a, BZ_THIN);
    BZ_AUTO bz_array *q = bz_slice(qr->left, 2, 0, k, 1), *r = bz_slice(qr->right, 1, 0, k, 1), *work = bz_matmul(q, r);
    BZ_SET(work, bz_subtract_into(a, work));
    BZ_SET(work, coordinates_in(q, work));
    BZ_AUTO bz_array *finite = bz_unary(BZ_ISFINITE, work);
    BZ_SET(work, bz_where(finite, work, 0));
    BZ_SET(work, bz_triangle(work, BZ_LESS_EQUAL));
    BZ_SET(work, bz_with_real_diagonal(work));
    BZ_SET(work, bz_binary(BZ_ADD, r, work));
    return work == NULL ? -1 : bz_assign(r, BZ_IN(work));
}

static int large_qr(bz_array *a, bz_vectors vectors, bz_factors *out)
{
    const bool multiplies = bz_prefers_products(a, INT_MAX);
    bool overlap = false;
    int found = BZ_DECLINED;
    if (multiplies && bz_columns(a) >= TALLNESS * bz_rows(a))
        found = bz_decline_if_short_of_memory(wide_qr(a, out, &overlap), out);
    if (found == BZ_DECLINED)
        found = qr_by_reflectors(a, vectors, out, &overlap);
    if (vectors == BZ_NO_VECTORS)
        Py_CLEAR(out->left);
    const bool is_rounded = a->dtype != bz_double_dtype(a->dtype);
    if (found != 0 || out->left == NULL || !multiplies || is_rounded ||
        !(overlap || q_columns(a, BZ_THIN) <= ALWAYS_REFINED))
        return found;
    return bz_decline_if_short_of_memory(refine_r(a, out), NULL) < 0 ? -1 : 0;
}

static bool suits_products(const bz_array *a)
{
    /* Panels are quicker than products if there is only one. */
    const struct bz_lapack *lapack = bz_lapack_of(a);
    const bool is_one_panel = bz_columns(a) <= lapack->panel_width && bz_takes(lapack->suits_qr_panels, a);
    return bz_rows(a) >= TALLNESS * bz_columns(a) && bz_prefers_products(a, PRODUCT_SLOWDOWN) &&
           (bz_chosen_route == BZ_LARGE_ROUTE || (a->size >= FEWEST_ELEMENTS && !is_one_panel));
}

int bz_qr(bz_array *a, bz_vectors vectors, bz_factors *out)
{
    if (a == NULL)
        return -1;
    int found = small_qr(a, vectors, out);
    if (found == BZ_DECLINED && vectors != BZ_FULL)
        found = bz_decline_if_short_of_memory(banded_qr(a, vectors, out), out);
    if (found == BZ_DECLINED && vectors != BZ_FULL && suits_products(a)) {
        BZ_AUTO bz_array *precise = bz_cast(a, bz_double_dtype(a->dtype));
        found = bz_decline_if_short_of_memory(precise == NULL ? -1 : bz_qr_by_products(precise, vectors, out), out);
    }
    return found != BZ_DECLINED ? found : large_qr(a, vectors, out);
}

int bz_raw_qr(bz_array *a, bz_factors *out)
{
    if (a == NULL)
        return -1;
    BZ_AUTO bz_array *packed = bz_new_matrices(a, bz_rows(a), bz_columns(a));
    BZ_AUTO bz_array *taus = bz_new_vectors(a, a->dtype, q_columns(a, BZ_THIN));
    const int found = bz_run_small(BZ_SMALL_QR, &(bz_problem){.a = a, .values = taus, .right = packed}, out);
    return found != BZ_DECLINED ? found : bz_make_reflectors(a, out);
}

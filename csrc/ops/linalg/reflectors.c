/* reflectors.c: makes Householder reflectors, and applies many at once. Their product is I - V T V^H, where inv(T) is
 * the upper triangle of V^H V with 1 / tau for its diagonal. */
#include "ops/linalg/products.h"

#include <float.h>

/* Rounding errors grow with the mean sum of a reflector's squared products with the others. That is below two unless
 * they were made from the rounding errors of a rank-deficient matrix. Then only a few are taken together. */
static const double OVERLAP_LIMIT = 4;
enum { FEW_REFLECTORS = 16 };

/* Rounding alone leaves a reflector far closer to unitary than this. */
static const double DEFECT_LIMIT = 1e-13;

static int reflect_copy(bz_lapack_routine *geqrf, bz_array *a, bz_factors *out)
{
    if ((out->right = bz_copy_for_lapack(a)) == NULL)
        return -1;
    out->values = bz_new_vectors(a, out->right->dtype, bz_min(bz_rows(a), bz_columns(a)));
    return bz_run_lapack(geqrf, &(bz_problem){.a = out->right, .values = out->values});
}

/* The most by which |tau|^2 |v|^2 differs from 2 real(tau). NaN does not count. */
static int measure_defect(const bz_factors *raw, double *defect)
{
    BZ_AUTO bz_array *work = bz_slice(raw->right, 2, 0, raw->values->shape[1], 1),
                     *taus = bz_squared_sizes(raw->values);
    BZ_SET(work, bz_triangle(work, BZ_GREATER));
    BZ_SET(work, bz_squared_sizes(work));
    BZ_SET(work, bz_without_axes(bz_reduce(BZ_ADD, work, BZ_DOWN_COLUMNS, BZ_F64), BZ_DOWN_COLUMNS));
    BZ_SET(work, bz_binary(BZ_ADD, work, 1));
    BZ_SET(work, bz_binary(BZ_MULTIPLY, work, taus));
    BZ_SET(taus, bz_real_part(raw->values));
    BZ_SET(taus, bz_binary(BZ_MULTIPLY, taus, 2));
    BZ_SET(work, bz_binary(BZ_SUBTRACT, work, taus));
    BZ_SET(work, bz_unary(BZ_ABSOLUTE, work));
    BZ_SET(work, bz_binary(BZ_FMAX, work, 0));
    return bz_read_largest(work, defect);
}

/* What is left of equal columns shrinks by a rounding at each step, until it underflows. That ends if the columns
 * are at the scale of one, and a random half of the elements are moved by a rounding. */
static int reflect_dithered(bz_array *a, bz_factors *out)
{
    const int64_t m = bz_rows(a), n = bz_columns(a);
    BZ_AUTO bz_array *work = bz_cast(a, bz_double_dtype(a->dtype)), *scales = bz_unary(BZ_ABSOLUTE, work);
    BZ_SET(scales, bz_reduce(BZ_MAXIMUM, scales, BZ_DOWN_COLUMNS, BZ_F64));
    BZ_AUTO bz_array *moves = bz_counting(bz_device_of(a), 0, 2, a->shape + 1, (int64_t[]){1, m});
    BZ_SET(moves, bz_binary(BZ_PHILOX, moves, 0));
    BZ_SET(moves, bz_binary(BZ_BITWISE_AND, moves, 1));
    BZ_SET(moves, bz_binary(BZ_LOGICAL_AND, moves, scales));
    BZ_SET(scales, bz_unit_scales(scales));
    BZ_SET(work, bz_binary(BZ_MULTIPLY, work, scales));
    BZ_AUTO bz_array *moved = bz_binary(BZ_MULTIPLY, work, 1 + DBL_EPSILON);
    BZ_SET(moved, bz_binary(BZ_ADD, moved, DBL_EPSILON * DBL_EPSILON));
    BZ_SET(work, bz_where(moves, moved, work));
    Py_CLEAR(moves);
    Py_CLEAR(moved);
    if (work == NULL || bz_assign(out->right, BZ_IN(work)) < 0)
        return -1;
    Py_CLEAR(work);
    const int found = bz_run_lapack(bz_lapack_of(a)->geqrf, &(bz_problem){.a = out->right, .values = out->values});
    if (found != 0)
        return found;
    BZ_AUTO bz_array *is_r = bz_matrix_mask(bz_device_of(a), BZ_LESS_EQUAL, m, n);
    BZ_SET(scales, bz_where(is_r, scales, 1));
    BZ_SET(work, bz_binary(BZ_DIVIDE, out->right, scales));
    return work == NULL ? -1 : bz_assign(out->right, BZ_IN(work));
}

int bz_make_reflectors(bz_array *a, bz_factors *out)
{
    const struct bz_lapack *lapack = bz_lapack_of(a);
    int found = BZ_DECLINED;
    if (bz_takes(lapack->suits_qr_panels, a))
        found = bz_decline_if_short_of_memory(reflect_copy(lapack->geqrf_in_panels, a, out), out);
    if (found != BZ_DECLINED)
        return found;
    double defect = 0;
    if ((found = reflect_copy(lapack->geqrf, a, out)) != 0 ||
        (lapack->geqrf_underflows && measure_defect(out, &defect) < 0))
        return found != 0 ? found : -1;
    return defect <= DEFECT_LIMIT ? 0 : reflect_dithered(a, out);
}

static bz_array *apply_together(bz_array *v, bz_array *inverse, bz_array *a, int64_t columns)
{
    BZ_AUTO bz_array *work = bz_transposed(v);
    if (a != NULL) {
        BZ_SET(work, bz_matmul_conjugated(work, true, a, false));
    } else {
        BZ_SET(work, bz_slice(work, 2, 0, columns, 1));
        BZ_SET(work, bz_unary(BZ_CONJUGATE, work));
    }
    BZ_SET(work, bz_solve_triangular(inverse, (bz_triangle_kind){.lower = false}, work));
    BZ_SET(work, bz_matmul(v, work));
    if (work == NULL)
        return NULL;
    BZ_AUTO bz_array *first = a != NULL ? BZ_NEWREF(a) : bz_matrix_mask(bz_device_of(v), BZ_EQUAL, bz_rows(v), columns);
    return bz_subtract_into(first, work);
}

static int measure_overlap(bz_array *gram, double *overlap)
{
    BZ_AUTO bz_array *work = bz_squared_sizes(gram);
    BZ_SET(work, bz_triangle(work, BZ_LESS));
    BZ_SET(work, bz_reduce(BZ_ADD, work, BZ_EACH_MATRIX, BZ_F64));
    BZ_SET(work, bz_binary(BZ_DIVIDE, work, bz_rows(gram)));
    return bz_read_largest(work, overlap);
}

bz_array *bz_apply_reflectors(bz_array *v, bz_array *taus, bz_array *a, int64_t columns, bool *overlap)
{
    double mean = 0;
    BZ_AUTO bz_array *inverse = bz_gram(v), *diagonal = bz_diagonals(inverse), *work = bz_unary(BZ_RECIPROCAL, taus);
    if (diagonal == NULL || bz_assign(diagonal, BZ_IN(work)) < 0 ||
        (bz_columns(v) > FEW_REFLECTORS && measure_overlap(inverse, &mean) < 0))
        return NULL;
    *overlap = !(mean <= OVERLAP_LIMIT);
    BZ_SET(work, BZ_NEWREF(a));
    for (int64_t end = bz_columns(v); end > 0;) {
        const int64_t count = *overlap ? bz_min(end, FEW_REFLECTORS) : end;
        end -= count;
        BZ_AUTO bz_array *some = bz_slice(v, 2, end, count, 1), *block = bz_block(inverse, end, count, end, count);
        BZ_SET(work, apply_together(some, block, work, columns));
        if (work == NULL)
            return NULL;
    }
    return BZ_NEWREF(work);
}

/* eigen.c: eigenvalues and eigenvectors. */
#include "engine/devices.h"
#include "engine/transfer.h"
#include "ops/indirect.h"
#include "ops/linalg/matrices.h"

/* Libraries differ in what they do with extreme or infinite numbers, so they are shown none. */
static int library_eigh(bz_array *a, bz_vectors vectors, bz_factors *out)
{
    BZ_AUTO bz_array *lower = bz_triangle(a, BZ_GREATER_EQUAL), *scales = bz_largest_sizes(lower);
    BZ_AUTO bz_array *finite = bz_unary(BZ_ISFINITE, scales);
    BZ_SET(scales, bz_unit_scales(scales));
    BZ_SET(lower, bz_triangle(a, BZ_GREATER));
    BZ_AUTO bz_array *work = bz_real_part(a);
    BZ_SET(work, bz_triangle(work, BZ_EQUAL));
    BZ_SET(work, bz_binary(BZ_ADD, lower, work));
    Py_CLEAR(lower);
    BZ_SET(work, bz_binary(BZ_MULTIPLY, work, scales));
    BZ_SET(work, bz_where(finite, work, 0));
    BZ_SET(work, bz_copy_for_lapack(work));
    BZ_AUTO bz_array *values = bz_new_vectors(a, BZ_F64, bz_rows(a));
    const bz_problem problem = {.a = work, .values = values, .left = vectors == BZ_NO_VECTORS ? NULL : work};
    const int found = bz_run_lapack(bz_lapack_of(a)->syevd, &problem);
    if (found < 0 || (problem.left != NULL && (out->left = bz_where(finite, work, (double)NAN)) == NULL))
        return -1;
    BZ_SET(scales, bz_where(finite, scales, (double)NAN));
    BZ_SET(scales, bz_drop_axes(scales, BZ_ALONG_ROWS));
    return (out->values = bz_binary(BZ_DIVIDE, values, scales)) == NULL ? -1 : found;
}

int bz_eigh(bz_array *a, bz_vectors vectors, bz_factors *out)
{
    if (a == NULL)
        return -1;
    const int64_t n = bz_rows(a);
    BZ_AUTO bz_array *values = bz_new_vectors(a, bz_real_dtype(a->dtype), n);
    BZ_AUTO bz_array *left = vectors == BZ_NO_VECTORS ? NULL : bz_new_matrices(a, n, n);
    const int found = bz_run_small(BZ_SMALL_EIGH, &(bz_problem){.a = a, .values = values, .left = left}, out);
    return found != BZ_DECLINED ? found : library_eigh(a, vectors, out);
}

/* A conjugate pair of vectors is packed as its real part and then the first one's imaginary part. */
static bz_array *unpack_pairs(bz_array *packed, bz_array *values)
{
    const int64_t stride = packed->strides[2];
    BZ_AUTO bz_array *side = bz_unary(BZ_IMAGINARY_PART, values);
    BZ_SET(side, bz_unary(BZ_SIGN, side));
    BZ_SET(side, bz_new_axis(side, 1));
    BZ_AUTO bz_array *first = bz_binary(BZ_GREATER, side, 0), *second = bz_binary(BZ_LESS, side, 0);
    BZ_AUTO bz_array *re = bz_binary(BZ_MULTIPLY, second, -stride), *im = bz_binary(BZ_MULTIPLY, first, stride);
    BZ_SET(re, bz_gather(packed, re));
    BZ_SET(im, bz_gather(packed, im));
    BZ_SET(im, bz_binary(BZ_MULTIPLY, im, side));
    BZ_SET(im, bz_where(side, im, 0));
    return bz_binary(BZ_MAKE_COMPLEX, re, im);
}

static int library_eig(bz_array *a, bz_vectors vectors, bz_factors *out)
{
    const int64_t n = bz_rows(a);
    BZ_AUTO bz_array *work = bz_copy_for_lapack(a);
    BZ_AUTO bz_array *right = vectors == BZ_NO_VECTORS ? NULL : bz_new_for_lapack(a, n, n);
    out->values = bz_new_vectors(a, BZ_C128, n);
    const bz_problem problem = {.a = work, .values = out->values, .right = right};
    const int found = bz_run_lapack(bz_lapack_of(a)->geev, &problem);
    if (found != 0 || right == NULL)
        return found;
    out->left = bz_is_complex(a->dtype) ? BZ_NEWREF(right) : unpack_pairs(right, out->values);
    return out->left == NULL ? -1 : 0;
}

static bz_array *moved_to(bz_device *device, bz_array *a)
{
    BZ_AUTO PyArrayObject *host = device == NULL ? NULL : bz_download(a);
    return host == NULL ? NULL : bz_upload(device, host);
}

static int eig_on_host(bz_array *a, bz_vectors vectors, bz_factors *out)
{
    BZ_FACTORS(results);
    BZ_AUTO bz_array *moved = moved_to(bz_device_named("cpu"), a);
    int found = bz_check_finite(moved);
    if (found != 0 || (found = library_eig(moved, vectors, &results)) != 0)
        return found;
    if (results.left != NULL && (out->left = moved_to(bz_device_of(a), results.left)) == NULL)
        return -1;
    return (out->values = moved_to(bz_device_of(a), results.values)) == NULL ? -1 : 0;
}

int bz_eig(bz_array *a, bz_vectors vectors, bz_factors *out)
{
    if (a != NULL && bz_rows(a) < bz_lapack_of(a)->smallest_geev && bz_chosen_route != BZ_LIBRARY_ROUTE)
        return eig_on_host(a, vectors, out);
    const int found = bz_check_finite(a);
    return found != 0 ? found : library_eig(a, vectors, out);
}

/* products.h: factorisations made of matrix products, for stacks in double precision with rows >= columns.
 * Each measures its own error, and returns BZ_DECLINED, with no results, if that is above rounding. */
#pragma once

#include "ops/linalg/matrices.h"

/* The thin Q whose R has no negative diagonal, given a^H @ a. This one turns to reflectors rather than decline. */
bz_array *bz_orthonormal_basis(bz_array *a, bz_array *gram);
/* What geqrf leaves, as in bz_raw_qr, for any stack that is too large for one kernel. */
int bz_make_reflectors(bz_array *a, bz_factors *out);
/* The product of the reflectors I - tau v v^H, one for each column of `v` and with no tau zero, times `a`, which has
 * `columns`. Here a NULL `a` is the identity. Tells whether they `overlap`, as those made of like rounding errors do.
 */
bz_array *bz_apply_reflectors(bz_array *v, bz_array *taus, bz_array *a, int64_t columns, bool *overlap);
/* QR by reflectors, for any stack. */
int bz_householder_qr(bz_array *a, bz_vectors vectors, bz_factors *out);
/* Given the square at the `top` of a Q, replaces R, whose diagonal is real, and the last of Q's factors. */
int bz_take_lapack_signs(bz_array *top, bz_array **last_factor, bz_array **r);
/* QR with LAPACK's signs, thin or without Q. */
int bz_qr_by_products(bz_array *a, bz_vectors vectors, bz_factors *out);
/* SVD, thin or without vectors. The squares of the elements' squares are far from overflow and underflow. */
int bz_svd_by_products(bz_array *a, bz_vectors vectors, bz_factors *out);

/* matrices.h: what the factorisations share. Stacks are as in linalg.h, and a NULL array gives NULL. */
#pragma once

#include "core/views.h"
#include "ops/dot.h"
#include "ops/elementwise.h"
#include "ops/linalg/linalg.h"
#include "ops/reduce.h"

/* Axes of a stack, for reductions. */
enum { BZ_DOWN_COLUMNS = 2, BZ_ALONG_ROWS = 4, BZ_EACH_MATRIX = 6 };

/* What a fast route returns, in place of flags, if it cannot vouch for its result. */
enum { BZ_DECLINED = BZ_FOUND_LIMIT };

static inline const struct bz_lapack *bz_lapack_of(const bz_array *a) { return bz_device_of(a)->backend->lapack; }

/* As many matrices as `a` has, in its dtype. */
bz_array *bz_new_matrices(const bz_array *a, int64_t rows, int64_t columns);
/* The same for LAPACK: column-major, in double precision. */
bz_array *bz_new_for_lapack(const bz_array *a, int64_t rows, int64_t columns);
bz_array *bz_copy_for_lapack(bz_array *a);
bz_array *bz_new_vectors(const bz_array *a, bz_dtype dtype, int64_t length);

/* These realize the problem's arrays, and fail if an exception is set, so that making those needs no check. */
int bz_run_lapack(bz_lapack_routine *routine, const bz_problem *problem);
/* BZ_DECLINED if the device has no kernel for it. Otherwise `out` gets the problem's results. */
int bz_run_small(bz_small_job job, const bz_problem *problem, bz_factors *out);
/* Whether to take one of the device's own routes for larger matrices, given its slot that says what suits it. */
static inline bool bz_takes(bool (*suits)(const bz_array *a), const bz_array *a)
{
    return bz_chosen_route != BZ_LIBRARY_ROUTE && suits != NULL && suits(a);
}
/* Whether to factor by matrix products, if that pays only where they are at most `slowdown` below full rate. */
bool bz_prefers_products(const bz_array *a, int slowdown);

/* Passes on what a fast route returned, but turns MemoryError into BZ_DECLINED: the library needs less. It then
 * clears `out`, unless that is NULL. */
int bz_decline_if_short_of_memory(int found, bz_factors *out);

static inline bz_array *bz_transposed(bz_array *a) { return bz_swap_axes(a, 1, 2); }
bz_array *bz_block(bz_array *a, int64_t row, int64_t rows, int64_t column, int64_t columns);
/* A view of shape (count, length). */
bz_array *bz_diagonals(bz_array *a);
bz_array *bz_real_diagonals(bz_array *a);
/* A mask of one matrix of this shape: compare(row, column). */
bz_array *bz_matrix_mask(bz_device *device, bz_op compare, int64_t rows, int64_t columns);
/* `a` where compare(row, column), and zero elsewhere. */
bz_array *bz_triangle(bz_array *a, bz_op compare);
/* diagonal * I + a */
bz_array *bz_add_identity(bz_array *a, double diagonal);
/* a - spare, in the memory and the dtype of `spare` */
bz_array *bz_subtract_into(bz_array *a, bz_array *spare);
bz_array *bz_real_part(bz_array *a);
bz_array *bz_with_real_diagonal(bz_array *a);
bz_array *bz_squared_sizes(bz_array *a);
/* a^H @ a */
bz_array *bz_gram(bz_array *a);
/* One step of Newton and Schulz, which squares the distance of the columns from orthonormal. */
bz_array *bz_nearer_unitary(bz_array *a);
/* Multiplies each row (axis 1) or column (axis 2) by its element of `vectors`. */
bz_array *bz_scale_along(bz_array *a, int axis, bz_array *vectors);
/* The largest size in each matrix, as doubles of shape (count, 1, 1). */
bz_array *bz_largest_sizes(bz_array *a);
/* Powers of two that bring `sizes` near one. */
bz_array *bz_unit_scales(bz_array *sizes);
/* Waits for the largest element, which is NaN if any is. */
int bz_read_largest(bz_array *a, double *largest);
/* BZ_FOUND_NOT_FINITE, 0 or -1. Waits. */
int bz_check_finite(bz_array *a);

/* The positions that put each of a stack's vectors in descending order. */
bz_array *bz_descending_order(bz_array *values);
/* Element k along `axis`, in each matrix or vector of a stack, is its element order[k]. */
bz_array *bz_reorder(bz_array *a, int axis, bz_array *order);

/* lapack.h: a device's matrix factorisations. Callers hold the device's lock, and have realized every array.
 * A routine returns -1, or the BZ_FOUND_ flags of what it met in any matrix. No length is zero. */
#pragma once

#include "core/array.h"
#include "shared/matrices.h"

/* Matrices are stacks of shape (count, rows, columns), and vectors (count, length). What is not used is NULL. */
typedef struct {
    bz_array *a, *b;
    bz_array *values;
    bz_array *left, *right;
    bz_array *pivots; /* int64, counted from one */
} bz_problem;

static inline int64_t bz_stack_size(const bz_array *stack) { return stack->shape[0]; }
static inline int64_t bz_rows(const bz_array *stack) { return stack->shape[1]; }
static inline int64_t bz_columns(const bz_array *stack) { return stack->shape[2]; }
/* The address of one matrix or vector; NULL for an array that is not used. */
static inline void *bz_item(const bz_array *stack, int64_t index)
{
    return stack == NULL ? NULL : bz_data(stack) + index * stack->strides[0];
}

/* The precision that all factorisations work in, as NumPy's do. */
static inline bz_dtype bz_double_dtype(bz_dtype dtype) { return bz_is_complex(dtype) ? BZ_C128 : BZ_F64; }

/* What a device may do in one kernel for a whole stack. Arrays have any strides, and the precision of `a`, which
 * is not changed. Those marked * do not wait, and so report nothing. */
typedef enum {
    BZ_SMALL_SOLVE,    /* left = inv(a) @ b, where no b is the identity */
    BZ_SMALL_PIVOTS,   /* * values: the pivots of LU in double precision, negated where rows were exchanged */
    BZ_SMALL_CHOLESKY, /* left: the lower factor, from the lower triangle */
    BZ_SMALL_QR,       /* * any left: Q; right: R, or with values what geqrf leaves */
    BZ_SMALL_SIGNS,    /* * values: the diagonal met by elimination that first moves each pivot 1 away from zero */
    BZ_SMALL_EIGH,     /* values, ascending, and any left: vectors, from the lower triangle */
    BZ_SMALL_SVD,      /* values, and any left and right: thin U and Vh; rows >= columns */
} bz_small_job;

typedef enum { BZ_UNFIT, BZ_POSSIBLE, BZ_FASTEST } bz_fitness;

typedef int bz_lapack_routine(const bz_problem *problem);

struct bz_lapack {
    /* LAPACK's routines, on packed column-major matrices in double precision. They overwrite `a`. */
    bz_lapack_routine *getrf;     /* a, pivots */
    bz_lapack_routine *potrf;     /* a: its lower triangle */
    bz_lapack_routine *geqrf;     /* a, values */
    bz_lapack_routine *orgqr;     /* a, values */
    bz_lapack_routine *syevd;     /* a: its lower triangle, values; left is `a` again if it is to become the vectors */
    bz_lapack_routine *gesvd;     /* a, values, and any left and right, thin or full */
    bz_lapack_routine *geev;      /* a, complex values, and any right: vectors in the dtype of `a`, packed if real */
    bz_lapack_routine *row_order; /* a: pivots; values: int64, the row that their exchanges bring to each place */
    bool gesvd_needs_tall, getrf_needs_finite;
    bool geqrf_underflows; /* it can make reflectors that are not unitary from columns of tiny numbers */
    int64_t smallest_geev; /* the host is quicker with matrices of fewer rows */

    /* The rest are NULL on a device that lacks them. */
    bz_fitness (*small_fitness)(bz_small_job job, const bz_problem *problem);
    int (*run_small)(bz_small_job job, const bz_problem *problem);
    /* getrf and geqrf by the device's own kernels. */
    bool (*suits_panels)(const bz_array *a);
    bz_lapack_routine *getrf_in_panels;
    int panel_width; /* in columns */
    bool (*suits_qr_panels)(const bz_array *a);
    bz_lapack_routine *geqrf_in_panels;
    /* Reduces `a`, which is Hermitian in full and has elements near one, to a real tridiagonal matrix, and gives its
     * eigenvalues as `values` and any vectors as `right`, in C order. With those come the reflectors, as the
     * n - 1 columns of `left`, and their factors, none zero, as `b`. */
    bool (*suits_tridiagonal)(const bz_array *a);
    bz_lapack_routine *tridiagonal_eigh;
    /* How many times slower than at full rate products of doubles are, where they far outrun the routines above. */
    int (*product_slowdown)(bz_device *device);
};

/* matrices.h: what the kernels for stacks of small matrices are given, and what factorisations report. */
#ifndef BZ_SHARED_MATRICES
#define BZ_SHARED_MATRICES

#include "shared/types.h"

enum {
    BZ_FOUND_FAILURE = 1,    /* singular, not positive definite, or not converged */
    BZ_FOUND_NOT_FINITE = 2, /* by the Jacobi kernel, which then gives NaN */
    BZ_FOUND_NULL_SPACE = 4, /* the columns of U that belong to negligible singular values were left zero */
    BZ_FOUND_STALL = 8,      /* a block waited in vain for another; the device makes this an error */
    BZ_FOUND_LIMIT = 16
};

/* A stack of matrices, with strides in bytes. A vector is one column. */
typedef struct {
    char *data; /* NULL if it is not used */
    i64 step, row_stride, column_stride;
    i64 rows, columns;
} bz_small_stack;

typedef struct {
    bz_small_stack a, b, values, left, right;
    i64 count;
    volatile int *found; /* indexed by flag, so that plain stores can set them */
    int per_block;       /* matrices */
    int parts;           /* blocks that repeat a factorisation, each for a part of the result */
    /* team.cuh alone uses the rest. */
    int lanes, groups, width;
    char *scratch;
} bz_small_arguments;

#endif

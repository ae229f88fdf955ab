/* blas.h: a device's matrix products, on stacks of column-major matrices in realized memory.
 * Callers hold the device's lock. No length is zero, and outputs overlap no input. */
#pragma once

#include "core/device.h"
#include "core/dtype.h"

/* Element (i, j) of matrix s is at data[i + j * lead + s * step], counting in elements. */
typedef struct {
    void *data;
    int64_t lead; /* at least the number of rows stored */
    int64_t step; /* zero repeats an input */
    char op;      /* an input is used as it is ('N'), transposed ('T'), or conjugated and transposed ('C') */
} bz_matrices;

/* c = alpha * op(a) @ op(b) + beta * c for `count` matrices; c is m by n, and is not read if beta is zero. */
typedef struct {
    bz_dtype dtype; /* float32, float64, complex64 or complex128, here and below */
    int64_t m, n, k, count;
    bz_matrices a, b, c;
    double alpha, beta;
} bz_gemm;

/* Solves op(a) @ x = b, or x @ op(a) = b, for triangular a; x replaces b, which is m by n. */
typedef struct {
    bz_dtype dtype;
    int64_t m, n, count;
    bz_matrices a, b;
    bool on_right, lower, unit_diagonal; /* `lower` is said of a as it is stored */
} bz_trsm;

struct bz_blas {
    int (*gemm)(bz_device *device, const bz_gemm *call);
    /* The same where b is a, and one op is 'N': only the lower triangle of c is written. With 'C' as the other op
     * it is herk. */
    int (*syrk)(bz_device *device, const bz_gemm *call);
    int (*trsm)(bz_device *device, const bz_trsm *call);
};

/* blas.h: a device's matrix products, on stacks of matrices in realized memory.
 * Callers hold the device's lock. No length is zero, and outputs overlap no input. */
#pragma once

#include "core/device.h"
#include "core/dtype.h"

/* Column-major: element (i, j) of matrix s is at data[i + j * lead + s * step], counting in elements. */
typedef struct {
    void *data;
    int64_t lead; /* at least the number of rows stored */
    int64_t step; /* zero repeats an input */
    char op;      /* an input is used as it is ('N'), transposed ('T'), or conjugated and transposed ('C') */
} bz_matrices;

static inline void *bz_matrix_at(const bz_matrices *matrices, bz_dtype dtype, int64_t index)
{
    return (char *)matrices->data + index * matrices->step * bz_itemsize(dtype);
}

/* A real number in the precision of `dtype`, which serves for a complex one too. */
static inline bz_value bz_blas_scalar(bz_dtype dtype, double x)
{
    bz_value value = {.c128 = {0, 0}};
    if (bz_real_dtype(dtype) == BZ_F64)
        value.f64 = x;
    else
        value.f32 = (float)x;
    return value;
}

/* c = alpha * op(a) @ op(b) + beta * c for `count` matrices; c is m by n, and is not read if beta is zero. */
typedef struct {
    bz_dtype dtype; /* float32, float64, complex64 or complex128; float16 too if the device takes it */
    int64_t m, n, k, count;
    bz_matrices a, b, c;
    double alpha, beta;
} bz_gemm;

static inline bool bz_is_herk(const bz_gemm *call)
{
    return bz_is_complex(call->dtype) && (call->a.op == 'C' || call->b.op == 'C');
}

/* Solves op(a) @ x = b, or x @ op(a) = b, for triangular a; x replaces b, which is m by n. */
typedef struct {
    bz_dtype dtype; /* float32, float64, complex64 or complex128 */
    int64_t m, n, count;
    bz_matrices a, b;
    bool on_right, lower, unit_diagonal; /* `lower` is said of a as it is stored */
} bz_trsm;

/* A stack's axes, and one more for the pieces of a sum. */
#define BZ_MAX_LEVELS (BZ_MAXDIMS + 1)

/* Matrices in any layout. Distances count bytes, and are multiples of the element's size, as the address is. */
typedef struct {
    char *data;
    int64_t row, column, steps[BZ_MAX_LEVELS];
} bz_strided;

/* c = a @ b, m by k times k by n, for each of `count` places in a stack of several levels. Each c is in C order. */
typedef struct {
    bz_dtype dtype;
    int64_t m, n, k, count;
    bool gram; /* b is the transpose of a, but for conjugation */
    int levels;
    int64_t lengths[BZ_MAX_LEVELS]; /* there is always a level 0 */
    bz_strided a, b, c;
} bz_stacks;

/* Where an operand's part number `index` starts, if the stack is cut into parts of its first `inner` levels. */
static inline char *bz_stack_part(const bz_stacks *stacks, const bz_strided *operand, int inner, int64_t index)
{
    char *data = operand->data;
    int level = inner;
    for (; level < stacks->levels - 1; index /= stacks->lengths[level++])
        data += index % stacks->lengths[level] * operand->steps[level];
    return level < stacks->levels ? data + index * operand->steps[level] : data;
}

typedef enum {
    BZ_BEST_ROUTE,
    BZ_ON_TAPE,  /* a multiplication and a sum, which fuse with their neighbours */
    BZ_IN_TILES, /* the slot `multiply` */
    BZ_BY_GEMM,
    BZ_BY_SYRK,
    BZ_IN_PANELS, /* a triangle, as a few gemms of falling height */
    BZ_WIDENED,   /* single precision in double, a block at a time */
} bz_route;

/* The most memory that each of the three blocks of a widened product takes. */
#define BZ_WIDENED_BYTES ((int64_t)512 << 20)

struct bz_blas {
    int (*gemm)(bz_device *device, const bz_gemm *call);
    /* The same where b is a, and one op is 'N': only the lower triangle of c is written. With 'C' as the other op
     * it is herk. Not for float16. */
    int (*syrk)(bz_device *device, const bz_gemm *call);
    int (*trsm)(bz_device *device, const bz_trsm *call);
    /* Copies the lower triangle of each n by n matrix over the upper. With op 'C' it makes them Hermitian. */
    int (*mirror)(bz_device *device, bz_dtype dtype, int64_t n, int64_t count, const bz_matrices *c);
    /* The device's own kernel, for any dtype. */
    int (*multiply)(bz_device *device, const bz_stacks *stacks);
    bool takes_half; /* gemm and multiply read and write float16, and add in float32 */
    /* Sums up to this long are added in one order for all of c, so a real a @ a.T needs no mirroring. */
    int64_t uniform_depth;

    /* These two look at shapes alone, and need no lock. A route is on the tape only if it is small or `fuses`. */
    bz_route (*route)(bz_device *device, const bz_stacks *stacks, bool fuses);
    /* How many pieces to cut each sum into, so that few and long ones keep the device busy. May be NULL. */
    int64_t (*pieces)(bz_device *device, const bz_stacks *stacks, bz_route route);
};

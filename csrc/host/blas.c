/* blas.c: the cpu device's products, through SciPy's BLAS. */
#include "host/products.h"
#include "host/scipy.h"

enum {
    TINY_PRODUCT = 256,    /* below this many multiplications, calling BLAS costs more than the product does */
    LONG_VECTOR = 1 << 14, /* from here on, BLAS's single pass gains more than fusing does */
};

typedef const char *flag;
typedef const int *size;
typedef const void *input;
typedef void gemm_routine(flag op_a, flag op_b, size m, size n, size k, input alpha, input a, size lda, input b,
                          size ldb, input beta, void *c, size ldc);
typedef float sdot_routine(size n, input x, size x_step, input y, size y_step);
typedef double ddot_routine(size n, input x, size x_step, input y, size y_step);
typedef void gemv_routine(flag op, size m, size n, input alpha, input a, size lda, input x, size x_step, input beta,
                          void *y, size y_step);
typedef void syrk_routine(flag triangle, flag op, size n, size k, input alpha, input a, size lda, input beta, void *c,
                          size ldc);
typedef void trsm_routine(flag side, flag triangle, flag op, flag diagonal, size m, size n, input alpha, input a,
                          size lda, void *b, size ldb);

/* A gemm's arguments in the types that BLAS takes. */
typedef struct {
    int m, n, k, lda, ldb, ldc;
    bz_value alpha, beta;
    double work;
} arguments;

static void *find_routine(const bz_gemm *call, const char *name, arguments *args)
{
    const int64_t longest = bz_max(bz_max(call->m, call->n), call->k);
    if (bz_scipy_check_size(bz_max(bz_max(longest, call->a.lead), bz_max(call->b.lead, call->c.lead))) < 0)
        return NULL;
    *args = (arguments){(int)call->m,
                        (int)call->n,
                        (int)call->k,
                        (int)call->a.lead,
                        (int)call->b.lead,
                        (int)call->c.lead,
                        bz_blas_scalar(call->dtype, call->alpha),
                        bz_blas_scalar(call->dtype, call->beta),
                        (double)(call->m * call->n * call->count) * (double)call->k};
    return bz_scipy_routine("blas", call->dtype, name);
}

/* For a real c of one element, which is only to be written. */
static int dot(const bz_gemm *call)
{
    arguments args;
    void *routine = find_routine(call, "dot", &args);
    if (routine == NULL)
        return -1;
    const int x_step = call->a.op == 'N' ? args.lda : 1, y_step = call->b.op == 'N' ? 1 : args.ldb;
    PyThreadState *thread = bz_begin_long_work(args.work);
    if (call->dtype == BZ_F32)
        *(float *)call->c.data = ((sdot_routine *)routine)(&args.k, call->a.data, &x_step, call->b.data, &y_step);
    else
        *(double *)call->c.data = ((ddot_routine *)routine)(&args.k, call->a.data, &x_step, call->b.data, &y_step);
    bz_end_long_work(thread);
    return 0;
}

/* For a c of one column, or else of one row, which is then read as c.T = op(b).T @ op(a).T. */
static int gemv(const bz_gemm *call)
{
    arguments args;
    gemv_routine *routine = find_routine(call, "gemv", &args);
    if (routine == NULL)
        return -1;
    const bool column = call->n == 1;
    const bz_matrices *matrix = column ? &call->a : &call->b, *x = column ? &call->b : &call->a;
    const char *op = column ? &matrix->op : matrix->op == 'N' ? "T" : "N";
    const int kept = column ? args.m : args.n, lead = (int)matrix->lead;
    const int x_step = (x->op == 'N') == column ? 1 : (int)x->lead, y_step = column ? 1 : args.ldc;
    PyThreadState *thread = bz_begin_long_work(args.work);
    for (int64_t i = 0; i < call->count; i++)
        routine(op, *op == 'N' ? &kept : &args.k, *op == 'N' ? &args.k : &kept, &args.alpha,
                bz_matrix_at(matrix, call->dtype, i), &lead, bz_matrix_at(x, call->dtype, i), &x_step, &args.beta,
                bz_matrix_at(&call->c, call->dtype, i), &y_step);
    bz_end_long_work(thread);
    return 0;
}

static int gemm(bz_device *device, const bz_gemm *call)
{
    (void)device;
    if (call->m * call->n * call->count == 1 && call->alpha == 1 && call->beta == 0 && !bz_is_complex(call->dtype))
        return dot(call);
    if (call->b.op != 'C' && (call->n == 1 || (call->m == 1 && call->a.op != 'C')))
        return gemv(call);
    arguments args;
    gemm_routine *routine = find_routine(call, "gemm", &args);
    if (routine == NULL)
        return -1;
    PyThreadState *thread = bz_begin_long_work(args.work);
    for (int64_t i = 0; i < call->count; i++)
        routine(&call->a.op, &call->b.op, &args.m, &args.n, &args.k, &args.alpha,
                bz_matrix_at(&call->a, call->dtype, i), &args.lda, bz_matrix_at(&call->b, call->dtype, i), &args.ldb,
                &args.beta, bz_matrix_at(&call->c, call->dtype, i), &args.ldc);
    bz_end_long_work(thread);
    return 0;
}

static int syrk(bz_device *device, const bz_gemm *call)
{
    (void)device;
    arguments args;
    syrk_routine *routine = find_routine(call, bz_is_herk(call) ? "herk" : "syrk", &args);
    if (routine == NULL)
        return -1;
    PyThreadState *thread = bz_begin_long_work(args.work);
    for (int64_t i = 0; i < call->count; i++)
        routine("L", &call->a.op, &args.n, &args.k, &args.alpha, bz_matrix_at(&call->a, call->dtype, i), &args.lda,
                &args.beta, bz_matrix_at(&call->c, call->dtype, i), &args.ldc);
    bz_end_long_work(thread);
    return 0;
}

static int trsm(bz_device *device, const bz_trsm *call)
{
    (void)device;
    const int64_t order = call->on_right ? call->n : call->m;
    const bz_gemm alike = {call->dtype, call->m, call->n, order, call->count, call->a, call->b, call->b, 1, 0};
    arguments args;
    trsm_routine *routine = find_routine(&alike, "trsm", &args);
    if (routine == NULL)
        return -1;
    PyThreadState *thread = bz_begin_long_work(args.work);
    for (int64_t i = 0; i < call->count; i++)
        routine(call->on_right ? "R" : "L", call->lower ? "L" : "U", &call->a.op, call->unit_diagonal ? "U" : "N",
                &args.m, &args.n, &args.alpha, bz_matrix_at(&call->a, call->dtype, i), &args.lda,
                bz_matrix_at(&call->b, call->dtype, i), &args.ldb);
    bz_end_long_work(thread);
    return 0;
}

static bz_route route(bz_device *device, const bz_stacks *stacks, bool fuses)
{
    (void)device;
    const int64_t results = stacks->m * stacks->n;
    const bool real = stacks->dtype == BZ_F32 || stacks->dtype == BZ_F64;
    if (real && results * stacks->count == 1 && stacks->k >= LONG_VECTOR && stacks->k <= INT_MAX &&
        stacks->a.column == stacks->c.column && stacks->b.row == stacks->c.column)
        return BZ_BY_GEMM;
    if (!stacks->gram && (stacks->k == 1 || (results == 1 && fuses)))
        return BZ_ON_TAPE;
    if (!bz_is_inexact(stacks->dtype) || (results <= TINY_PRODUCT / stacks->k && !bz_is_complex(stacks->dtype)))
        return BZ_IN_TILES;
    return stacks->gram ? BZ_BY_SYRK : BZ_BY_GEMM;
}

const struct bz_blas bz_host_blas = {
    .gemm = gemm, .syrk = syrk, .trsm = trsm, .mirror = bz_host_mirror, .multiply = bz_host_multiply, .route = route};

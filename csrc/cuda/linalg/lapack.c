/* lapack.c: factorisations by cuSOLVER. A stack's calls are all queued, and their `info` read in one wait. */
#include "cuda/linalg/lapack.h"

#include "core/errors.h"
#include "core/ledger.h"
#include "cuda/linalg/cusolver.h"
#include "cuda/linalg/panels.h"
#include "cuda/linalg/products.h"
#include "cuda/pinned.h"

enum { REAL_DOUBLE = 1, COMPLEX_DOUBLE = 5 /* cudaDataType */, LOWER = 0 };
/* XsyevBatched's workspace is large, and it has failed on long stacks. */
enum { LONGEST_BATCH = 2048, BATCH_ELEMENTS = 1 << 25, LARGEST_BATCHED_ALONE = 512 };
/* Larger matrices keep the GPU busy one at a time. */
enum { LARGEST_BATCHED_POTRF = 1024 };

/* One call, on `count` matrices from `index` on. With no `info` it only asks for the sizes of the workspaces. */
typedef struct {
    const bz_problem *problem;
    void *handle, *params;
    int type;
    int64_t m, n, index, count;
    void *device_work, *host_work;
    size_t device_bytes, host_bytes;
    int *info;
    void **addresses; /* of the matrices, for a routine that wants them */
} request;

typedef int caller(request *call);

#define ITEM(name) bz_item(call->problem->name, call->index)
#define HANDLES call->handle, call->params
#define MATRIX call->type, ITEM(a), call->m
#define SIZES call->type, &call->device_bytes, &call->host_bytes
#define WORK call->type, call->device_work, call->device_bytes, call->host_work, call->host_bytes, call->info
#define ASK_OR_RUN(routine, ...) \
    (call->info == NULL ? bz_cusolver.routine##_bufferSize(__VA_ARGS__, SIZES) : bz_cusolver.routine(__VA_ARGS__, WORK))

static int call_getrf(request *call)
{
    if (call->info == NULL)
        return bz_cusolver.cusolverDnXgetrf_bufferSize(HANDLES, call->m, call->n, MATRIX, SIZES);
    return bz_cusolver.cusolverDnXgetrf(HANDLES, call->m, call->n, MATRIX, ITEM(pivots), WORK);
}

static int call_potrf(request *call) { return ASK_OR_RUN(cusolverDnXpotrf, HANDLES, LOWER, call->n, MATRIX); }

static int call_batched_potrf(request *call)
{
    if (call->info == NULL)
        return 0;
    return (call->type == REAL_DOUBLE ? bz_cusolver.cusolverDnDpotrfBatched : bz_cusolver.cusolverDnZpotrfBatched)(
        call->handle, LOWER, (int)call->n, call->addresses + call->index, (int)call->n, call->info, (int)call->count);
}

static int call_geqrf(request *call)
{
    return ASK_OR_RUN(cusolverDnXgeqrf, HANDLES, call->m, call->n, MATRIX, call->type, ITEM(values));
}

static int call_orgqr(request *call)
{
    const int precision = bz_precision(call->problem->a->dtype);
    const int m = (int)call->m, n = (int)call->n, k = (int)call->problem->values->shape[1];
    const size_t itemsize = bz_itemsize(call->problem->a->dtype);
    int length = (int)(call->device_bytes / itemsize);
    if (call->info != NULL)
        return bz_cusolver.orgqr[precision](call->handle, m, n, k, ITEM(a), m, ITEM(values), call->device_work, length,
                                            call->info);
    const int status = bz_cusolver.orgqr_work[precision](call->handle, m, n, k, ITEM(a), m, ITEM(values), &length);
    call->device_bytes = (size_t)length * itemsize;
    return status;
}

#define SYEVD HANDLES, call->problem->left != NULL, LOWER, call->n, MATRIX, REAL_DOUBLE, ITEM(values)

static int call_syevd(request *call) { return ASK_OR_RUN(cusolverDnXsyevd, SYEVD); }

static int call_batched_syev(request *call)
{
    const int status = call->info == NULL ? bz_cusolver.cusolverDnXsyevBatched_bufferSize(SYEVD, SIZES, call->count)
                                          : bz_cusolver.cusolverDnXsyevBatched(SYEVD, WORK, call->count);
    if (status != BZ_MISSING_ROUTINE)
        return status;
    call->count = 1; /* it came with CUDA 12.6 */
    return call_syevd(call);
}

static int call_gesvd(request *call)
{
    const bz_array *u = call->problem->left;
    const signed char job = u == NULL ? 'N' : bz_columns(u) == call->m ? 'A' : 'S';
    return ASK_OR_RUN(cusolverDnXgesvd, HANDLES, job, job, call->m, call->n, MATRIX, REAL_DOUBLE, ITEM(values),
                      call->type, ITEM(left), call->m, call->type, ITEM(right), call->n);
}

static int call_geev(request *call)
{
    return ASK_OR_RUN(cusolverDnXgeev, HANDLES, false, call->problem->right != NULL, call->n, MATRIX, COMPLEX_DOUBLE,
                      ITEM(values), call->type, NULL, call->n, call->type, ITEM(right), call->n);
}

static int queue_calls(caller *routine, request *call, int *info)
{
    const int64_t total = bz_stack_size(call->problem->a);
    int status = 0;
    PyThreadState *thread = PyEval_SaveThread();
    for (; status == 0 && call->index < total; call->index += call->count) {
        call->count = bz_min(call->count, total - call->index);
        call->info = info + call->index;
        status = routine(call);
    }
    PyEval_RestoreThread(thread);
    return status;
}

static int read_info(const int *info, int64_t count, const char *name)
{
    int found = 0;
    for (int64_t i = 0; i < count; i++) {
        if (info[i] < 0)
            return BZ_FAIL(bz_cuda_error, "%s refused its argument %d", name, -info[i]);
        found |= info[i] > 0 ? BZ_FOUND_FAILURE : 0;
    }
    return found;
}

static int run(const bz_problem *problem, caller *routine, const char *name, int64_t batch)
{
    const bz_array *a = problem->a;
    bz_device *device = bz_device_of(a);
    const bz_solver_handle *solver = bz_solver_handle_of(device);
    if (solver == NULL)
        return -1;
    request call = {.problem = problem,
                    .handle = solver->handle,
                    .params = solver->params,
                    .type = bz_is_complex(a->dtype) ? COMPLEX_DOUBLE : REAL_DOUBLE,
                    .m = bz_rows(a),
                    .n = bz_columns(a),
                    .count = bz_min(batch, bz_stack_size(a))};
    const bz_matrices stack = {bz_data(a), call.m, call.m * call.n, 'N'};
    BZ_AUTO_BUFFER bz_buffer *list = NULL;
    if (routine == call_batched_potrf && (list = bz_cuda_addresses(device, &stack, a->dtype, bz_stack_size(a))) == NULL)
        return -1;
    call.addresses = list == NULL ? NULL : (void **)list->data;
    if (bz_cusolver_check(routine(&call), name) < 0)
        return -1;
    /* On each side, `info` comes first and the workspace after it. geev copies to and from the host's all the time. */
    const size_t info_bytes = bz_round_up(bz_stack_size(a) * (int64_t)sizeof(int), 512);
    BZ_AUTO_BUFFER bz_buffer *memory = bz_buffer_allocated(device, info_bytes + call.device_bytes);
    BZ_AUTO PyObject *host = memory == NULL ? NULL : bz_pinned_workspace(device, info_bytes + call.host_bytes);
    if (host == NULL || bz_cuda_clear(device, memory->data, info_bytes) < 0)
        return -1;
    call.device_work = memory->data + info_bytes;
    call.host_work = bz_pinned_data(host) + info_bytes;
    const int status = queue_calls(routine, &call, (int *)memory->data);
    /* This waits even after a failure, because queued work may use the host's workspace. */
    if (bz_cuda_download(device, bz_pinned_data(host), memory->data, info_bytes) < 0 ||
        bz_cusolver_check(status, name) < 0)
        return -1;
    return read_info((int *)bz_pinned_data(host), bz_stack_size(a), name);
}

static int getrf(const bz_problem *problem) { return run(problem, call_getrf, "cusolverDnXgetrf", 1); }
static int geqrf(const bz_problem *problem) { return run(problem, call_geqrf, "cusolverDnXgeqrf", 1); }
static int gesvd(const bz_problem *problem) { return run(problem, call_gesvd, "cusolverDnXgesvd", 1); }
static int geev(const bz_problem *problem) { return run(problem, call_geev, "cusolverDnXgeev", 1); }

static int potrf(const bz_problem *problem)
{
    if (bz_stack_size(problem->a) > 2 && bz_rows(problem->a) <= LARGEST_BATCHED_POTRF)
        return run(problem, call_batched_potrf, "cusolverDnDpotrfBatched", LONGEST_BATCH);
    return run(problem, call_potrf, "cusolverDnXpotrf", 1);
}

static int orgqr(const bz_problem *problem)
{
    const int64_t m = bz_rows(problem->a), n = bz_columns(problem->a);
    if (m * n > INT_MAX)
        return BZ_FAIL(PyExc_ValueError, "a Q of %lld by %lld is beyond the %d elements that cuSOLVER can form",
                       (long long)m, (long long)n, INT_MAX);
    return run(problem, call_orgqr, "cusolverDnDorgqr", 1);
}

static int syevd(const bz_problem *problem)
{
    const int64_t n = bz_rows(problem->a), batch = bz_min(BATCH_ELEMENTS / (n * n), LONGEST_BATCH);
    if (bz_min(batch, bz_stack_size(problem->a)) <= 1 && n > LARGEST_BATCHED_ALONE)
        return run(problem, call_syevd, "cusolverDnXsyevd", 1);
    return run(problem, call_batched_syev, "cusolverDnXsyevBatched", batch);
}

int *bz_cuda_new_findings(bz_device *device) { return memset(device->mailbox->data, 0, BZ_FOUND_LIMIT * sizeof(int)); }

int bz_cuda_await_findings(bz_device *device, int status)
{
    BZ_STOPWATCH(watch);
    if (status >= 0)
        status = bz_start_stopwatch(&watch, BZ_WAITS);
    if (bz_cuda_wait(device) < 0 || status < 0)
        return -1;
    const int *found = (const int *)device->mailbox->data;
    if (found[BZ_FOUND_STALL])
        return BZ_FAIL(bz_cuda_error, "a factorisation stalled, because other work holds on to part of the GPU");
    int flags = 0;
    for (int flag = 1; flag < BZ_FOUND_LIMIT; flag *= 2)
        flags |= found[flag] ? flag : 0;
    return flags;
}

static int product_slowdown(bz_device *device) { return (int)bz_max(bz_gpu_of(device)->double_slowdown / 2, 1); }

const struct bz_lapack bz_cuda_lapack = {
    .getrf = getrf,
    .potrf = potrf,
    .geqrf = geqrf,
    .orgqr = orgqr,
    .syevd = syevd,
    .gesvd = gesvd,
    .geev = geev,
    .gesvd_needs_tall = true,
    .getrf_needs_finite = true, /* it can turn NaN into ordinary numbers, or into a zero pivot */
    .geqrf_underflows = true,
    .smallest_geev = 256,
    .row_order = bz_cuda_row_order,
    .suits_panels = bz_cuda_suits_panels,
    .getrf_in_panels = bz_cuda_getrf_in_panels,
    .panel_width = PANEL_WIDTH,
    .suits_qr_panels = bz_cuda_suits_qr_panels,
    .geqrf_in_panels = bz_cuda_geqrf_in_panels,
    .suits_tridiagonal = bz_cuda_suits_tridiagonal,
    .tridiagonal_eigh = bz_cuda_tridiagonal_eigh,
    .small_fitness = bz_cuda_small_fitness,
    .run_small = bz_cuda_run_small,
    .product_slowdown = product_slowdown,
};

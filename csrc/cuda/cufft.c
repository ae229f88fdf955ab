#include "cuda/cufft.h"

#include "core/errors.h"

enum { MAX_PLANS = 64 };

/* cufftResult */
enum { ALLOC_FAILED = 2, INTERNAL_ERROR = 5, INVALID_SIZE = 8 };

typedef struct {
    bz_cufft_job job;
    int handle;
    size_t work_bytes;
    void *stream, *work; /* as last set */
} plan;

/* The most recently used comes first. */
typedef struct {
    int count;
    plan plans[MAX_PLANS];
} plan_cache;

static plan_cache caches[BZ_MAX_GPUS];

static struct {
    BZ_CUFFT_ROUTINES(BZ_ROUTINE_POINTER)
} cufft;

static int check(int status, const char *routine)
{
    if (status == 0)
        return 0;
    return BZ_FAIL(status == ALLOC_FAILED ? PyExc_MemoryError : bz_cuda_error, "%s failed with cuFFT status %d%s",
                   routine, status,
                   status == INVALID_SIZE ? ": beyond 2**31 points, a length needs prime factors below 128" : "");
}

/* Returns cuFFT's status. */
static int create(plan *made)
{
    bz_cufft_job job = made->job;
    PyThreadState *thread = PyEval_SaveThread();
    int status = cufft.cufftCreate(&made->handle);
    if (status == 0) {
        if ((status = cufft.cufftSetAutoAllocation(made->handle, 0)) == 0)
            status = cufft.cufftMakePlanMany64(made->handle, job.rank, job.lengths, job.in.embed, job.in.stride,
                                               job.in.distance, job.out.embed, job.out.stride, job.out.distance,
                                               (int)job.type, job.batch, &made->work_bytes);
        if (status != 0)
            cufft.cufftDestroy(made->handle);
    }
    PyEval_RestoreThread(thread);
    return status;
}

static int evict(bz_gpu *gpu, plan_cache *cache, int keep)
{
    if (cache->count > keep && bz_cuda_wait(&gpu->device) < 0)
        return -1;
    while (cache->count > keep)
        cufft.cufftDestroy(cache->plans[--cache->count].handle);
    return 0;
}

static int add_plan(bz_gpu *gpu, plan_cache *cache, const bz_cufft_job *job)
{
    static const char *const names[] = {BZ_CUFFT_ROUTINES(BZ_ROUTINE_NAME) NULL};
    if (bz_load_library("cufft", names, &cufft) < 0 || evict(gpu, cache, MAX_PLANS - 1) < 0)
        return -1;
    plan made = {.job = *job};
    int status = create(&made);
    /* A plan's tables do not come from the pool, and cuFFT reports a lack of room for them in either way. */
    if (status == ALLOC_FAILED || status == INTERNAL_ERROR) {
        if (evict(gpu, cache, 0) < 0)
            return -1;
        bz_pool_trim(&gpu->device, 0);
        status = create(&made);
    }
    if (check(status, "cufftMakePlanMany64") < 0)
        return -1;
    cache->plans[cache->count] = made;
    return cache->count++;
}

static plan *plan_for(bz_gpu *gpu, const bz_cufft_job *job)
{
    plan_cache *cache = &caches[gpu->device.ordinal];
    int index = 0;
    while (index < cache->count && memcmp(&cache->plans[index].job, job, sizeof *job) != 0)
        index++;
    if (index == cache->count && (index = add_plan(gpu, cache, job)) < 0)
        return NULL;
    if (index > 0) {
        const plan found = cache->plans[index];
        memmove(cache->plans + 1, cache->plans, index * sizeof found);
        cache->plans[0] = found;
    }
    return cache->plans;
}

#define CUFFT(routine, ...) check(cufft.routine(__VA_ARGS__), #routine)

static int start(const plan *chosen, void *in, void *out, int direction)
{
    switch (chosen->job.type) {
    case BZ_CUFFT_C2C:
        return CUFFT(cufftExecC2C, chosen->handle, in, out, direction);
    case BZ_CUFFT_Z2Z:
        return CUFFT(cufftExecZ2Z, chosen->handle, in, out, direction);
    case BZ_CUFFT_R2C:
        return CUFFT(cufftExecR2C, chosen->handle, in, out);
    case BZ_CUFFT_D2Z:
        return CUFFT(cufftExecD2Z, chosen->handle, in, out);
    case BZ_CUFFT_C2R:
        return CUFFT(cufftExecC2R, chosen->handle, in, out);
    default:
        return CUFFT(cufftExecZ2D, chosen->handle, in, out);
    }
}

int bz_cufft_execute(bz_gpu *gpu, const bz_cufft_job *job, void *in, void *out, bool inverse)
{
    plan *chosen = plan_for(gpu, job);
    if (chosen == NULL || (chosen->stream != gpu->stream && CUFFT(cufftSetStream, chosen->handle, gpu->stream) < 0))
        return -1;
    chosen->stream = gpu->stream;
    BZ_AUTO_BUFFER bz_buffer *work = NULL;
    if (chosen->work_bytes > 0) {
        if ((work = bz_buffer_allocated(&gpu->device, chosen->work_bytes)) == NULL ||
            (chosen->work != work->data && CUFFT(cufftSetWorkArea, chosen->handle, work->data) < 0))
            return -1;
        chosen->work = work->data;
    }
    return start(chosen, in, out, inverse ? 1 : -1);
}

#include "cuda/fft/cufft.h"

#include "core/errors.h"
#include "core/shape.h"
#include "cuda/streams.h"

enum { MAX_PLANS = 64 };

/* cufftResult */
enum { ALLOC_FAILED = 2, INTERNAL_ERROR = 5 };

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

struct bz_cufft bz_cufft;

int bz_cufft_load(void)
{
    static const char *const names[] = {BZ_NAMES(BZ_CUFFT_TABLE)};
    return bz_load_library("cufft", names, &bz_cufft);
}

static int check(int status, const char *routine)
{
    if (status == 0)
        return 0;
    return BZ_FAIL(status == ALLOC_FAILED ? PyExc_MemoryError : bz_cuda_error, "%s failed with cuFFT status %d",
                   routine, status);
}

/* Returns cuFFT's status. */
static int create(plan *made)
{
    bz_cufft_job job = made->job;
    PyThreadState *thread = PyEval_SaveThread();
    int status = bz_cufft.cufftCreate(&made->handle);
    if (status == 0) {
        if ((status = bz_cufft.cufftSetAutoAllocation(made->handle, 0)) == 0)
            status = bz_cufft.cufftMakePlanMany64(made->handle, job.rank, job.lengths, job.in.embed, job.in.stride,
                                                  job.in.distance, job.out.embed, job.out.stride, job.out.distance,
                                                  (int)job.type, job.batch, &made->work_bytes);
        if (status != 0)
            bz_cufft.cufftDestroy(made->handle);
    }
    PyEval_RestoreThread(thread);
    return status;
}

static void evict(bz_device *device, int keep)
{
    plan_cache *cache = &caches[device->ordinal];
    if (cache->count > keep)
        bz_finish_launched(device, bz_stream_of(device));
    while (cache->count > keep)
        bz_cufft.cufftDestroy(cache->plans[--cache->count].handle);
}

void bz_cufft_forget_plans(bz_device *device) { evict(device, 0); }

static int add_plan(bz_gpu *gpu, plan_cache *cache, const bz_cufft_job *job)
{
    if (bz_cufft_load() < 0)
        return -1;
    evict(&gpu->device, MAX_PLANS - 1);
    plan made = {.job = *job};
    int status = create(&made);
    /* A plan's tables do not come from the pool, and cuFFT reports a lack of room for them in either way. */
    if (status == ALLOC_FAILED || status == INTERNAL_ERROR) {
        bz_empty_caches(&gpu->device);
        status = create(&made);
    }
    const int64_t points = bz_product(job->rank, (const int64_t *)job->lengths);
    if (status == ALLOC_FAILED)
        return BZ_FAIL(PyExc_MemoryError,
                       "cuFFT cannot allocate its tables for %lld points on cuda:%d, which has %zu bytes free",
                       (long long)points, gpu->device.ordinal, gpu->device.backend->free_bytes(&gpu->device));
    if (status != 0 && points > INT32_MAX)
        return BZ_FAIL(bz_cuda_error,
                       "cuFFT cannot transform %lld points (status %d): from 2**31 on, lengths need prime factors "
                       "below 128, and the last of real data must be even",
                       (long long)points, status);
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

#define CUFFT(routine, ...) check(bz_cufft.routine(__VA_ARGS__), #routine)

static int start(const plan *chosen, void *in, void *out, int direction)
{
    const bz_cufft_type type = chosen->job.type;
    const int precision = bz_cufft_precision(type);
    return check(bz_cufft_is_from_real(type) ? bz_cufft.from_real[precision](chosen->handle, in, out)
                 : bz_cufft_is_to_real(type) ? bz_cufft.to_real[precision](chosen->handle, in, out)
                                             : bz_cufft.transform[precision](chosen->handle, in, out, direction),
                 "cufftExec");
}

int bz_cufft_execute(bz_gpu *gpu, const bz_cufft_job *job, void *in, void *out, bool inverse)
{
    plan *chosen = plan_for(gpu, job);
    BZ_AUTO_BUFFER bz_buffer *work = NULL;
    /* Finding the memory may cost the plan its place, and a new plan may want more. */
    while (chosen != NULL && chosen->work_bytes > (work == NULL ? 0 : work->nbytes)) {
        bz_buffer_release(work);
        work = bz_buffer_allocated(&gpu->device, chosen->work_bytes);
        chosen = work == NULL ? NULL : plan_for(gpu, job);
    }
    if (chosen == NULL || (chosen->stream != gpu->stream && CUFFT(cufftSetStream, chosen->handle, gpu->stream) < 0))
        return -1;
    chosen->stream = gpu->stream;
    if (work != NULL && chosen->work != work->data) {
        if (CUFFT(cufftSetWorkArea, chosen->handle, work->data) < 0)
            return -1;
        chosen->work = work->data;
    }
    return start(chosen, in, out, inverse ? 1 : -1);
}

/* transfer.c: copies between host and GPU. The driver moves pageable memory on one thread, so large
 * copies go through pinned chunks on many, which also share the page faults of a fresh NumPy array. */
#include "core/threads.h"
#include "cuda/device.h"

#include <stdatomic.h>

enum { CHUNK = 2 << 20, MAX_STAGES = 16, STAGED_BYTES = 4 << 20, BRIEF_BYTES = 64 << 10 };

/* One thread's stream and its two chunks: one is copied on the host while the other crosses the bus. */
struct bz_stage {
    void *stream, *ready;
    void *crossed[2];
    char *chunks;
};

typedef struct {
    bz_gpu *gpu;
    char *to;
    const char *from;
    int64_t nbytes, chunk;
    atomic_llong next; /* the first byte that no thread has claimed */
    atomic_int status;
} copy;

static int prepare_stage(struct bz_stage *stage, bz_gpu *gpu)
{
    if (stage->chunks == NULL &&
        (BZ_DRIVER(cuStreamCreate, &stage->stream, BZ_STREAM_NON_BLOCKING) < 0 ||
         BZ_DRIVER(cuEventCreate, &stage->ready, BZ_EVENT_WITHOUT_TIMING) < 0 ||
         BZ_DRIVER(cuEventCreate, &stage->crossed[0], BZ_EVENT_WITHOUT_TIMING) < 0 ||
         BZ_DRIVER(cuEventCreate, &stage->crossed[1], BZ_EVENT_WITHOUT_TIMING) < 0 ||
         BZ_DRIVER(cuMemHostAlloc, (void **)&stage->chunks, (size_t)2 * CHUNK, BZ_PINNED_AND_MAPPED) < 0))
        return -1;
    if (stage == gpu->stages && BZ_DRIVER(cuEventRecord, stage->ready, gpu->stream) < 0)
        return -1;
    return BZ_DRIVER(cuStreamWaitEvent, stage->stream, gpu->stages->ready, 0);
}

static bool passes(copy *job, int status)
{
    if (status != 0)
        job->status = status;
    return status == 0;
}

/* The length of the next piece to copy, which starts at *start; 0 when none is left. */
static int64_t claim(copy *job, int64_t *start)
{
    *start = atomic_fetch_add(&job->next, job->chunk);
    return job->status != 0 ? 0 : bz_max(bz_min(job->chunk, job->nbytes - *start), 0);
}

static void upload_chunks(void *context, int64_t index, int worker)
{
    (void)worker;
    copy *job = context;
    const struct bz_stage *stage = &job->gpu->stages[index];
    passes(job, bz_driver.cuCtxSetCurrent(job->gpu->context));
    for (int64_t side = 0, start, length; (length = claim(job, &start)) > 0; side ^= 1) {
        char *pinned = stage->chunks + side * CHUNK;
        passes(job, bz_driver.cuEventSynchronize(stage->crossed[side]));
        memcpy(pinned, job->from + start, length);
        passes(job, bz_driver.cuMemcpyHtoDAsync(job->to + start, pinned, length, stage->stream));
        passes(job, bz_driver.cuEventRecord(stage->crossed[side], stage->stream));
    }
    passes(job, bz_driver.cuStreamSynchronize(stage->stream));
}

static void download_chunks(void *context, int64_t index, int worker)
{
    (void)worker;
    copy *job = context;
    const struct bz_stage *stage = &job->gpu->stages[index];
    int64_t start[2], length[2] = {0, 0}, side = 0;
    passes(job, bz_driver.cuCtxSetCurrent(job->gpu->context));
    do {
        if ((length[side] = claim(job, &start[side])) > 0) {
            passes(job, bz_driver.cuMemcpyDtoHAsync(stage->chunks + side * CHUNK, job->from + start[side], length[side],
                                                    stage->stream));
            passes(job, bz_driver.cuEventRecord(stage->crossed[side], stage->stream));
        }
        side ^= 1;
        if (length[side] > 0 && passes(job, bz_driver.cuEventSynchronize(stage->crossed[side])))
            memcpy(job->to + start[side], stage->chunks + side * CHUNK, length[side]);
    } while (length[side ^ 1] > 0);
}

static int copy_in_stages(bz_gpu *gpu, void *to, const void *from, size_t nbytes, bz_task *task)
{
    if (gpu->stages == NULL && (gpu->stages = PyMem_RawCalloc(MAX_STAGES, sizeof *gpu->stages)) == NULL) {
        PyErr_NoMemory();
        return -1;
    }
    const int threads = (int)bz_min(bz_min(bz_thread_count(), MAX_STAGES), (int64_t)nbytes / (CHUNK / 2));
    for (int i = 0; i < threads; i++)
        if (prepare_stage(&gpu->stages[i], gpu) < 0)
            return -1;
    copy job = {gpu, to, from, (int64_t)nbytes, bz_min(CHUNK, bz_pow2_floor((int64_t)nbytes / threads / 2)), 0, 0};
    PyThreadState *thread = PyEval_SaveThread();
    bz_parallel_for(threads, threads, task, &job);
    PyEval_RestoreThread(thread);
    return bz_driver_check(job.status, "a copy between host and GPU");
}

static bool is_pinned(const char *address)
{
    enum { MEMORY_TYPE = 2, ON_HOST = 1 }; /* CUpointer_attribute, CUmemorytype */
    unsigned type = 0;
    /* Unlike its singular, this routine takes pageable memory for no error, which a sanitizer would report. */
    return bz_driver.cuPointerGetAttributes(1, &(int){MEMORY_TYPE}, &(void *){&type}, (void *)address) == 0 &&
           type == ON_HOST;
}

static bool needs_stages(const char *host, size_t nbytes)
{
    return nbytes >= STAGED_BYTES && !(is_pinned(host) && is_pinned(host + nbytes - 1));
}

/* The driver has read pageable memory by the time it returns, but not pinned memory, which this may be. */
int bz_cuda_upload(bz_device *device, void *to, const void *from, size_t nbytes)
{
    bz_gpu *gpu = bz_gpu_of(device);
    if (needs_stages(from, nbytes))
        return copy_in_stages(gpu, to, from, nbytes, upload_chunks);
    if (nbytes <= BRIEF_BYTES) {
        char pageable[BRIEF_BYTES];
        return BZ_DRIVER(cuMemcpyHtoDAsync, to, memcpy(pageable, from, nbytes), nbytes, gpu->stream);
    }
    PyThreadState *thread = PyEval_SaveThread();
    const int status = bz_driver.cuMemcpyHtoDAsync(to, from, nbytes, gpu->stream);
    PyEval_RestoreThread(thread);
    return bz_driver_check(status, "a copy to the GPU") < 0 ? -1 : bz_cuda_wait(device);
}

int bz_cuda_download(bz_device *device, void *to, const void *from, size_t nbytes)
{
    bz_gpu *gpu = bz_gpu_of(device);
    if (needs_stages(to, nbytes))
        return copy_in_stages(gpu, to, from, nbytes, download_chunks);
    PyThreadState *thread = PyEval_SaveThread();
    const int status = bz_driver.cuMemcpyDtoHAsync(to, from, nbytes, gpu->stream);
    PyEval_RestoreThread(thread);
    return bz_driver_check(status, "a copy from the GPU") < 0 ? -1 : bz_cuda_wait(device);
}

#include "cuda/device.h"

#include <unistd.h>

#include "core/errors.h"
#include "core/threads.h"
#include "cuda/burst.h"
#include "cuda/fft/cufft.h"
#include "cuda/fused/interpreter.h"
#include "cuda/fused/launch.h"
#include "cuda/fused/order.h"
#include "cuda/pinned.h"
#include "cuda/receipt.h"

enum { MAILBOX_BYTES = 16 << 10, OLDEST_ARCHITECTURE = 70 };

/* CUdevice_attribute */
enum { MULTIPROCESSORS = 16, MAJOR = 75, MINOR = 76, DOUBLE_SLOWDOWN = 87, SHARED_BYTES_OPT_IN = 97 };

static bz_gpu *opened[BZ_MAX_GPUS];
static int opened_count;

/* Other libraries switch the thread's context, so it is set on every entry. */
static int activate(bz_device *device)
{
    if (bz_driver_was_forked())
        return bz_refuse_forked_child();
    void *current = NULL, *ours = bz_gpu_of(device)->context;
    bz_driver.cuCtxGetCurrent(&current); /* which costs less than setting it */
    return current == ours ? 0 : BZ_DRIVER(cuCtxSetCurrent, ours);
}

/* Kernels load aligned vectors whole, so the last of them is part of the block, and has a value. */
static void *allocate(bz_device *device, size_t nbytes)
{
    char *data = NULL;
    const size_t padding = -nbytes % BZ_VECTOR_BYTES;
    const int status = bz_driver.cuMemAlloc((void **)&data, nbytes + padding);
    if (status == BZ_CUDA_OUT_OF_MEMORY || bz_driver_check(status, "cuMemAlloc") < 0)
        return NULL;
    if (padding > 0)
        bz_driver.cuMemsetD8Async(data + nbytes, 0, padding, bz_gpu_of(device)->stream);
    return data;
}

static void release(bz_device *device, void *data)
{
    BZ_BORROW_CONTEXT(usable, bz_gpu_of(device)->context);
    if (!usable)
        return;
    bz_driver.cuStreamSynchronize(bz_gpu_of(device)->stream);
    bz_driver.cuMemFree(data);
}

static size_t free_bytes(bz_device *device)
{
    (void)device;
    size_t available = 0, total;
    bz_driver.cuMemGetInfo(&available, &total);
    return available;
}

int bz_cuda_clear(bz_device *device, void *data, size_t nbytes)
{
    return BZ_DRIVER(cuMemsetD8Async, data, 0, nbytes, bz_gpu_of(device)->stream);
}

bz_buffer *bz_cuda_zeros(bz_device *device, size_t nbytes)
{
    BZ_AUTO_BUFFER bz_buffer *memory = bz_buffer_allocated(device, nbytes);
    return memory == NULL || bz_cuda_clear(device, memory->data, nbytes) < 0 ? NULL : bz_buffer_retain(memory);
}

int bz_cuda_wait(bz_device *device)
{
    PyThreadState *thread = PyEval_SaveThread();
    const int status = bz_driver.cuStreamSynchronize(bz_gpu_of(device)->stream);
    PyEval_RestoreThread(thread);
    return bz_driver_check(status, "work on the GPU");
}

/* It spins, as the driver's own wait does, until the work has proved long. */
int bz_cuda_wait_until(bz_device *device, int (*query_work)(void *), void *handle)
{
    enum { NAP_MICROSECONDS = 200 };
    int status = query_work(handle);
    for (bool naps = false; status == BZ_CUDA_NOT_READY; naps = true) {
        if (naps && bz_run_signal_handlers(device) < 0)
            return -1;
        PyThreadState *thread = PyEval_SaveThread();
        const int64_t next_look = bz_nanoseconds() + BZ_NANOSECONDS_BETWEEN_LOOKS;
        while ((status = query_work(handle)) == BZ_CUDA_NOT_READY && bz_nanoseconds() < next_look)
            if (naps)
                usleep(NAP_MICROSECONDS);
        PyEval_RestoreThread(thread);
    }
    return bz_driver_check(status, "work on the GPU");
}

static void empty_library_caches(bz_device *device)
{
    bz_cufft_forget_plans(device);
    bz_forget_workspace(device);
}

static int submit(bz_device *device) { return bz_end_burst(device) < 0 ? -1 : bz_interpreter_submit(device); }

static const bz_backend backend = {
    .activate = activate,
    .allocate = allocate,
    .release = release,
    .free_bytes = free_bytes,
    .empty_library_caches = empty_library_caches,
    .upload = bz_cuda_upload,
    .download = bz_cuda_download,
    .wait = bz_cuda_await,
    .fusions = bz_cuda_fusions,
    .lanes = bz_cuda_lanes,
    .packs = true,
    .run = bz_cuda_run,
    .submit = submit,
    .blas = &bz_cuda_blas,
    .lapack = &bz_cuda_lapack,
    .fourier = &bz_cuda_fourier,
    .sorter = &bz_cuda_sorter,
};

/* Returns the driver's handle of the GPU. */
static int query(bz_gpu *gpu, int ordinal)
{
    int handle, major, minor;
    if (bz_driver_was_forked())
        return bz_refuse_forked_child();
    if (BZ_DRIVER(cuDeviceGet, &handle, ordinal) < 0 || BZ_DRIVER(cuDeviceGetAttribute, &major, MAJOR, handle) < 0 ||
        BZ_DRIVER(cuDeviceGetAttribute, &minor, MINOR, handle) < 0 ||
        BZ_DRIVER(cuDeviceGetAttribute, &gpu->multiprocessors, MULTIPROCESSORS, handle) < 0 ||
        BZ_DRIVER(cuDeviceGetAttribute, &gpu->shared_bytes, SHARED_BYTES_OPT_IN, handle) < 0 ||
        BZ_DRIVER(cuDeviceGetAttribute, &gpu->double_slowdown, DOUBLE_SLOWDOWN, handle) < 0 ||
        BZ_DRIVER(cuDeviceTotalMem, &gpu->device.total_bytes, handle) < 0)
        return -1;
    gpu->architecture = 10 * major + minor;
    return handle;
}

static int start(bz_gpu *gpu, int ordinal)
{
    bz_device *device = &gpu->device;
    char *mailbox;
    const size_t receipt_bytes = BZ_RECEIPT_WORDS * sizeof *gpu->receipt;
    const int handle = query(gpu, ordinal);
    if (handle >= 0 && gpu->architecture < OLDEST_ARCHITECTURE)
        return BZ_FAIL(bz_cuda_error,
                       "cuda:%d has compute capability %d.%d, and braze needs 7.0 or later; set BRAZE_DEVICE=cpu",
                       ordinal, gpu->architecture / 10, gpu->architecture % 10);
    if (handle < 0 || BZ_DRIVER(cuDevicePrimaryCtxRetain, &gpu->context, handle) < 0 || activate(device) < 0 ||
        BZ_DRIVER(cuMemHostAlloc, (void **)&mailbox, MAILBOX_BYTES + receipt_bytes, BZ_PINNED_AND_MAPPED) < 0 ||
        bz_device_init(device, &backend, ordinal, device->total_bytes) < 0 ||
        (device->mailbox = bz_buffer_new(device, MAILBOX_BYTES)) == NULL || (gpu->functions = PyDict_New()) == NULL ||
        (gpu->sightings = PyDict_New()) == NULL)
        return -1;
    device->mailbox->data = mailbox; /* with unified addressing, the GPU sees it at the same address */
    gpu->receipt = memset(mailbox + MAILBOX_BYTES, 0, receipt_bytes);
    device->pool.idle_limit = device->total_bytes / 4;
    return 0;
}

bz_device *bz_cuda_open(int ordinal)
{
    for (int i = 0; i < opened_count; i++)
        if (opened[i]->device.ordinal == ordinal)
            return &opened[i]->device;
    const int count = bz_cuda_count();
    if (count < 0)
        return NULL;
    if (ordinal >= bz_min(count, BZ_MAX_GPUS))
        return BZ_RAISE(bz_cuda_error, "there is no cuda:%d: this machine has %d NVIDIA GPUs that a driver shows",
                        ordinal, count);
    bz_gpu *gpu = PyMem_RawCalloc(1, sizeof *gpu);
    if (gpu == NULL)
        return BZ_RAISE(PyExc_MemoryError, "cannot open cuda:%d", ordinal);
    if (start(gpu, ordinal) < 0) {
        PyMem_RawFree(gpu);
        return NULL;
    }
    opened[opened_count++] = gpu;
    return &gpu->device;
}

bz_device *bz_cuda_opened(int index) { return index < opened_count ? &opened[index]->device : NULL; }

PyObject *bz_cuda_describe_gpus(void)
{
    const int count = bz_cuda_count();
    BZ_AUTO PyObject *list = count < 0 ? NULL : PyList_New(count);
    for (int ordinal = 0; list != NULL && ordinal < count; ordinal++) {
        bz_gpu gpu;
        char name[256];
        const int handle = query(&gpu, ordinal);
        if (handle < 0 || BZ_DRIVER(cuDeviceGetName, name, sizeof name, handle) < 0)
            return NULL;
        PyObject *facts =
            Py_BuildValue("{sssisisnsi}", "name", name, "architecture", gpu.architecture, "multiprocessors",
                          gpu.multiprocessors, "bytes", gpu.device.total_bytes, "driver", bz_driver_version);
        if (facts == NULL)
            return NULL;
        PyList_SET_ITEM(list, ordinal, facts);
    }
    return Py_XNewRef(list);
}

#include "cuda/pinned.h"

#include "core/errors.h"

enum { KEPT_BYTES = 256 << 20 };

static const char owner_name[] = "braze.pinned_memory";

char *bz_pinned_data(PyObject *owner) { return PyCapsule_GetPointer(owner, owner_name); }

static void release(PyObject *owner)
{
    BZ_BORROW_CONTEXT(usable, bz_gpu_of(PyCapsule_GetContext(owner))->context);
    if (usable)
        bz_driver.cuMemFreeHost(bz_pinned_data(owner));
}

PyObject *bz_pinned_new(bz_device *device, size_t nbytes)
{
    void *data;
    const int status = bz_driver.cuMemHostAlloc(&data, nbytes, BZ_PINNED_AND_MAPPED);
    if (status == BZ_CUDA_OUT_OF_MEMORY)
        return BZ_RAISE(PyExc_MemoryError, "cannot pin %zu bytes of host memory", nbytes);
    if (bz_driver_check(status, "cuMemHostAlloc") < 0)
        return NULL;
    PyObject *owner = PyCapsule_New(data, owner_name, release);
    if (owner == NULL)
        bz_driver.cuMemFreeHost(data);
    else
        PyCapsule_SetContext(owner, device);
    return owner;
}

void bz_forget_workspace(bz_device *device) { Py_CLEAR(bz_gpu_of(device)->workspace); }

PyObject *bz_pinned_workspace(bz_device *device, size_t nbytes)
{
    bz_gpu *gpu = bz_gpu_of(device);
    if (nbytes > KEPT_BYTES)
        return bz_pinned_new(device, nbytes);
    if (gpu->workspace == NULL || gpu->workspace_bytes < nbytes) {
        gpu->workspace_bytes = (size_t)bz_pow2_ceil((int64_t)nbytes);
        bz_forget_workspace(device);
        gpu->workspace = bz_pinned_new(device, gpu->workspace_bytes);
    }
    return Py_XNewRef(gpu->workspace);
}

#include "cuda/driver.h"

#include <dlfcn.h>
#include <pthread.h>

#include "core/errors.h"

/* Asking for a fixed version keeps each routine's signature as driver.h has it. */
enum { API_VERSION = 12000, NOT_INITIALIZED = 3, STUB_LIBRARY = 34, NO_DEVICE = 100 };

struct bz_driver bz_driver;
int bz_driver_version;

static bool forked;

static void note_fork(void) { forked = true; }
bool bz_driver_was_forked(void) { return forked; }

int bz_refuse_forked_child(void)
{
    return BZ_FAIL(bz_cuda_error, "a forked process cannot use the GPU that its parent used; start workers with "
                                  "multiprocessing.get_context('spawn')");
}

int bz_driver_failure(int status, const char *routine)
{
    const char *text = NULL;
    bz_driver.cuGetErrorString(status, &text);
    return BZ_FAIL(status == BZ_CUDA_OUT_OF_MEMORY ? PyExc_MemoryError : bz_cuda_error, "%s failed: %s (CUDA error %d)",
                   routine, text == NULL ? "unknown error" : text, status);
}

static int find_routines(void *library)
{
    static const char *const names[] = {BZ_DRIVER_ROUTINES(BZ_ROUTINE_NAME)};
    int (*find)(const char *, void **, int, uint64_t, int *) = dlsym(library, "cuGetProcAddress_v2");
    if (find == NULL)
        return BZ_FAIL(bz_cuda_error, "the NVIDIA driver is older than CUDA 12; install version 525 or later, or "
                                      "set BRAZE_DEVICE=cpu");
    void **routines = (void **)&bz_driver;
    for (int i = 0; i < BZ_LENGTH(names); i++) {
        int found;
        const int status = find(names[i], &routines[i], API_VERSION, 0, &found);
        if (status != 0 || routines[i] == NULL)
            return BZ_FAIL(bz_cuda_error, "the NVIDIA driver has no %s (CUDA error %d)", names[i], status);
    }
    return 0;
}

static int start_driver(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    int (*start)(unsigned) = library == NULL ? NULL : dlsym(library, "cuInit");
    const int status = start == NULL ? NO_DEVICE : start(0);
    if (status == NO_DEVICE || status == STUB_LIBRARY)
        return 0;
    if (status != 0)
        return BZ_FAIL(bz_cuda_error,
                       "the NVIDIA driver does not start (CUDA error %d); check it with nvidia-smi, "
                       "or set BRAZE_DEVICE=cpu%s",
                       status,
                       status == NOT_INITIALIZED ? ". If this process was forked from one that used CUDA, use 'spawn'"
                                                 : "");
    int count;
    if (find_routines(library) < 0 || BZ_DRIVER(cuDriverGetVersion, &bz_driver_version) < 0 ||
        BZ_DRIVER(cuDeviceGetCount, &count) < 0)
        return -1;
    pthread_atfork(NULL, NULL, note_fork);
    return count;
}

int bz_cuda_count(void)
{
    static int count = -1;
    if (count < 0)
        count = start_driver();
    return count;
}

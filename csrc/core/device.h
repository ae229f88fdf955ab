/* device.h: a device, and the table through which everything above reaches it. */
#pragma once

#include "core/pool.h"

#include <pthread.h>

typedef struct bz_device bz_device;
struct bz_buffer;
struct bz_fold;
struct bz_kernel;
struct bz_record;

/* What may share a kernel with a reduction, besides the formulas before and after it. */
enum {
    BZ_FUSE_SIBLINGS = 1, /* other reductions over the same axes */
    BZ_FUSE_PHASES = 2,   /* formulas that broadcast its result back over those axes */
};

enum { BZ_HALF_DONE = -2 };

/* Slots are called with the GIL and, except `release`, the device's lock. They let the GIL go to wait.
 * Work may run after a slot returns, but always in the order of the calls. */
typedef struct {
    /* Makes the device this thread's own; runs whenever the lock is taken. */
    int (*activate)(bz_device *device);
    /* NULL with no exception when memory is short. Aligned to 256 bytes on a GPU, 64 on the CPU. */
    void *(*allocate)(bz_device *device, size_t nbytes);
    void (*release)(bz_device *device, void *data);
    size_t (*free_bytes)(bz_device *device);
    void (*empty_library_caches)(bz_device *device); /* optional: those outside the pool */
    /* Both have finished with the host memory when they return. */
    int (*upload)(bz_device *device, void *to, const void *from, size_t nbytes);
    int (*download)(bz_device *device, void *to, const void *from, size_t nbytes);
    /* Waits for all work, and reports its faults. Signal handlers run meanwhile, and may use the device.
     * `has_launched` vouches that nothing of concern was queued after the last launch. */
    int (*wait)(bz_device *device, bool has_launched);
    unsigned (*fusions)(const bz_device *device, const struct bz_fold *fold);
    /* Optional: a short reduction deals its terms in turn to this many lanes, and joins those as a binary tree. */
    int (*lanes)(const struct bz_fold *fold);
    /* May rearrange the kernel, and may hold it back until `submit`. After -1 the kernel can be run again, and
     * after BZ_HALF_DONE it cannot. InterruptedError means that it gave way to Ctrl-C. */
    int (*run)(bz_device *device, struct bz_kernel *kernel);
    /* On failure the kernels are still held back. */
    int (*submit)(bz_device *device);
    bool goes_in_order; /* scans, products and scatters along one axis take its elements one after another */
    bool packs;         /* it has BZ_PACK */

    /* Library routines, each declared in the header of its name. */
    const struct bz_blas *blas;
    const struct bz_lapack *lapack;
    const struct bz_fourier *fourier;
    const struct bz_sorter *sorter;
} bz_backend;

typedef struct {
    struct bz_record *first, *last;
} bz_record_list;

typedef struct {
    bz_record_list records;
    int length;
    int set_aside;            /* records that the last flush could not run */
    struct bz_buffer *spared; /* see bz_read_sparing; usually NULL */
    bool flushing;
    bool awaited;   /* a wait will follow this flush */
    bool spoiled;   /* some record has been, so a flush has to look */
    bool held_back; /* the device failed to submit kernels whose records are gone */
    bool in_burst;  /* launches of users' kernels wait for `submit` */
} bz_tape;

typedef struct {
    int64_t kernels;  /* fused groups run */
    int64_t launches; /* kernels of ours started on a GPU */
    int64_t compiles;
} bz_counters;

struct bz_device {
    const bz_backend *backend;
    char name[16];
    int ordinal; /* of a GPU; -1 for the CPU */
    size_t total_bytes;
    bz_pool pool;
    bz_tape tape;
    size_t held_bytes;          /* memory that only the tape keeps alive */
    struct bz_buffer *counting; /* has no memory: each element reads as its own offset */
    struct bz_buffer *mailbox;  /* memory that the host can read after a wait; NULL on the CPU */
    struct bz_window *windows;
    bz_counters counters;
    pthread_mutex_t mutex;
    pthread_t holder;
    int depth;
    PyObject *object; /* the braze.Device, once made */
};

int bz_device_init(bz_device *device, const bz_backend *backend, int ordinal, size_t total_bytes);

/* The lock is recursive, and lets the GIL go while it waits. */
int bz_device_lock(bz_device *device);
void bz_device_unlock(bz_device *device);

/* PyErr_CheckSignals, for a holder of the lock. A handler may make another GPU the thread's own. */
int bz_run_signal_handlers(bz_device *device);

static inline void bz_unlock_variable(bz_device **device)
{
    if (*device != NULL)
        bz_device_unlock(*device);
}

/* Declares `name`, which holds the lock until it leaves scope, or is NULL with an exception set. */
#define BZ_LOCKED(name, device) \
    __attribute__((cleanup(bz_unlock_variable))) bz_device *name = bz_device_lock(device) < 0 ? NULL : (device)

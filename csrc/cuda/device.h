/* device.h: a GPU. Everything in this folder but opening one needs the device's lock. */
#pragma once

#include "core/buffer.h"
#include "cuda/driver.h"

#define BZ_MAX_GPUS 64
#define BZ_RECEIPT_WORDS 64

typedef struct {
    bz_device device;
    void *context;
    void *stream;     /* all work goes here; NULL is the legacy default stream */
    int architecture; /* 90 for compute capability 9.0 */
    int multiprocessors;
    int shared_bytes;        /* the most that one block can have */
    int double_slowdown;     /* how many times slower float64 is than float32 */
    PyObject *functions;     /* dict: key -> address of a loaded kernel */
    PyObject *sightings;     /* dict: key -> work done so far by a kernel that is being interpreted */
    struct bz_batch *batch;  /* interpreter.c */
    struct bz_burst *burst;  /* burst.c */
    struct bz_stage *stages; /* transfer.c */
    PyObject *workspace;     /* pinned.c */
    size_t workspace_bytes;
    bz_buffer *board; /* launch.c: where the blocks of a scan post their totals */
    uint32_t epoch;
    bool went_backwards; /* launch.c: of the last large kernel */
    /* receipt.c: the host memory that blocks sign, and what was last asked of them */
    uint32_t *receipt, receipt_number;
    int signers;
    int64_t signed_launch;
} bz_gpu;

static inline bz_gpu *bz_gpu_of(bz_device *device) { return (bz_gpu *)device; }

bz_device *bz_cuda_open(int ordinal);
/* The index-th GPU that has been opened, or NULL. */
bz_device *bz_cuda_opened(int index);
/* A list with a dict of facts for each GPU. */
PyObject *bz_cuda_describe_gpus(void);

extern const struct bz_blas bz_cuda_blas;
extern const struct bz_lapack bz_cuda_lapack;
extern const struct bz_fourier bz_cuda_fourier;
extern const struct bz_sorter bz_cuda_sorter;

/* Calls a routine that needs memory of the driver's own, and once more with the caches empty if it finds none. */
#define BZ_DRIVER_WITH_ROOM(device, routine, ...)                                \
    __extension__({                                                              \
        int outcome = bz_driver.routine(__VA_ARGS__);                            \
        if (outcome == BZ_CUDA_OUT_OF_MEMORY)                                    \
            outcome = (bz_empty_caches(device), bz_driver.routine(__VA_ARGS__)); \
        bz_driver_check(outcome, #routine);                                      \
    })

/* A library allocates for itself as it starts, so on a full card it gets the memory that the pool is not using. */
static inline void bz_leave_room_for_library(bz_device *device)
{
    if (device->backend->free_bytes(device) < (size_t)1 << 30)
        bz_pool_trim(device, 0);
}
int bz_cuda_clear(bz_device *device, void *data, size_t nbytes);
/* bz_buffer_allocated, and cleared. */
bz_buffer *bz_cuda_zeros(bz_device *device, size_t nbytes);

/* Waits for all work, whatever signals arrive, so host memory that it uses can be freed afterwards. */
int bz_cuda_wait(bz_device *device);
/* Waits until cuStreamQuery or cuEventQuery says done. Signal handlers run meanwhile, and can end the wait. */
int bz_cuda_wait_until(bz_device *device, int (*query_work)(void *), void *handle);
int bz_cuda_upload(bz_device *device, void *to, const void *from, size_t nbytes);
int bz_cuda_download(bz_device *device, void *to, const void *from, size_t nbytes);

/* pool.h: a device's cache of freed memory. All work on a device is in one order, so a block can be handed
 * out again as soon as the last work on it has been queued. */
#pragma once

#include "core/base.h"

struct bz_device;

typedef struct {
    void **blocks;
    int count, capacity;
} bz_bin;

/* Sixteen sizes in each doubling, so that at most 6% of a block is unused. */
#define BZ_BINS_PER_DOUBLING 16
#define BZ_BIN_COUNT (64 * BZ_BINS_PER_DOUBLING)

typedef struct {
    bz_bin bins[BZ_BIN_COUNT];
    size_t used_bytes, peak_bytes, idle_bytes, idle_limit;
} bz_pool;

/* Needs the device's lock. Raises MemoryError if the memory is not there once the cache is empty. */
void *bz_pool_take(struct bz_device *device, size_t nbytes);
/* `nbytes` is what was asked for. */
void bz_pool_give(struct bz_device *device, void *data, size_t nbytes);
/* Returns idle memory to the system, largest blocks first, until at most `keep` bytes are left. */
void bz_pool_trim(struct bz_device *device, size_t keep);

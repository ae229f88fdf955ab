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
    size_t used_bytes, peak_bytes, idle_bytes;
    size_t limit, idle_limit; /* of used and idle memory together, and of idle memory */
} bz_pool;

/* A block of at least `nbytes`, whose size goes to `capacity`. Needs the device's lock.
 * When memory is short it empties the caches and collects garbage, and only then raises MemoryError. */
void *bz_pool_take(struct bz_device *device, size_t nbytes, size_t *capacity);
void bz_pool_give(struct bz_device *device, void *data, size_t capacity);
/* Returns idle memory to the system, largest blocks first, until at most `keep` bytes are left. */
void bz_pool_trim(struct bz_device *device, size_t keep);
/* Returns all idle memory, and what the libraries' plans hold. Needs the device's lock. */
void bz_empty_caches(struct bz_device *device);
/* What the pool could still take from the system. Needs the device's lock. */
size_t bz_free_bytes(struct bz_device *device);

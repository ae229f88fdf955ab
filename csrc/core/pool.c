#include "core/pool.h"

#include "core/device.h"
#include "core/errors.h"

enum { GRANULE = 256 };

static int bin_of(size_t nbytes)
{
    const int64_t last = nbytes == 0 ? 0 : (int64_t)((nbytes - 1) / GRANULE);
    const int shift = bz_log2_floor(last / BZ_BINS_PER_DOUBLING);
    return shift * BZ_BINS_PER_DOUBLING + (int)(last >> shift);
}

static size_t bytes_of(int bin)
{
    const int shift = (int)bz_max(bin / BZ_BINS_PER_DOUBLING - 1, 0);
    return ((size_t)(bin - shift * BZ_BINS_PER_DOUBLING + 1) << shift) * GRANULE;
}

static size_t room_below_limit(const bz_pool *pool)
{
    return pool->limit > pool->used_bytes ? pool->limit - pool->used_bytes : 0;
}

static void *allocate(bz_device *device, size_t nbytes)
{
    const size_t room = room_below_limit(&device->pool);
    if (nbytes > room)
        return NULL;
    if (device->pool.idle_bytes > room - nbytes)
        bz_pool_trim(device, room - nbytes);
    return device->backend->allocate(device, nbytes);
}

static void *take_new(bz_device *device, size_t nbytes)
{
    void *data = allocate(device, nbytes);
    /* Garbage is dear to collect, and a record that has been set aside is tried at every flush. */
    const int remedies = nbytes > device->total_bytes ? 0 : device->tape.flushing && device->tape.set_aside > 0 ? 1 : 2;
    for (int remedy = 0; remedy < remedies && data == NULL; remedy++) {
        if (PyErr_Occurred() || device->backend->submit(device) < 0)
            return NULL;
        /* A finaliser may make another GPU the thread's own. */
        if (remedy > 0 && PyGC_Collect() > 0 && device->backend->activate(device) < 0)
            return NULL;
        bz_empty_caches(device);
        data = allocate(device, nbytes);
    }
    if (data == NULL && !PyErr_Occurred())
        PyErr_Format(PyExc_MemoryError, "cannot allocate %zu bytes on %s, which has %zu bytes free", nbytes,
                     device->name, bz_free_bytes(device));
    return data;
}

void *bz_pool_take(bz_device *device, size_t nbytes, size_t *capacity)
{
    bz_pool *pool = &device->pool;
    const int index = bin_of(nbytes);
    size_t size = bytes_of(index);
    bz_bin *bin = &pool->bins[index];
    void *data;
    if (bin->count > 0) {
        data = bin->blocks[--bin->count];
        pool->idle_bytes -= size;
    } else {
        /* Rounding up serves only a block that can be cached, and must not be why one does not fit. */
        if (size > pool->idle_limit || size > room_below_limit(pool))
            size = nbytes == 0 ? 1 : nbytes;
        if ((data = take_new(device, size)) == NULL)
            return NULL;
    }
    *capacity = size;
    pool->used_bytes += size;
    if (pool->used_bytes > pool->peak_bytes)
        pool->peak_bytes = pool->used_bytes;
    return data;
}

static bool make_room(bz_bin *bin)
{
    if (bin->count < bin->capacity)
        return true;
    const int capacity = 2 * bin->capacity + 8;
    void **blocks = PyMem_RawRealloc(bin->blocks, capacity * sizeof *blocks);
    if (blocks == NULL)
        return false;
    bin->blocks = blocks;
    bin->capacity = capacity;
    return true;
}

void bz_pool_give(bz_device *device, void *data, size_t capacity)
{
    bz_pool *pool = &device->pool;
    const int index = bin_of(capacity);
    const size_t size = bytes_of(index);
    bz_bin *bin = &pool->bins[index];
    pool->used_bytes -= capacity;
    if (capacity != size || size > pool->idle_limit || !make_room(bin)) {
        device->backend->release(device, data);
        return;
    }
    /* The block just freed is the likeliest to be wanted again, so older ones make way for it. */
    if (pool->idle_bytes + size > pool->idle_limit)
        bz_pool_trim(device, pool->idle_limit - size);
    bin->blocks[bin->count++] = data;
    pool->idle_bytes += size;
}

void bz_pool_trim(bz_device *device, size_t keep)
{
    bz_pool *pool = &device->pool;
    for (int index = BZ_BIN_COUNT - 1; index >= 0 && pool->idle_bytes > keep; index--) {
        bz_bin *bin = &pool->bins[index];
        while (bin->count > 0 && pool->idle_bytes > keep) {
            device->backend->release(device, bin->blocks[--bin->count]);
            pool->idle_bytes -= bytes_of(index);
        }
    }
}

void bz_empty_caches(bz_device *device)
{
    bz_pool_trim(device, 0);
    if (device->backend->empty_library_caches != NULL)
        device->backend->empty_library_caches(device);
}

size_t bz_free_bytes(bz_device *device)
{
    const size_t available = device->backend->free_bytes(device), room = room_below_limit(&device->pool);
    const size_t allowed = room > device->pool.idle_bytes ? room - device->pool.idle_bytes : 0;
    return available < allowed ? available : allowed;
}

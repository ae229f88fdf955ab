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

static void *take_new(bz_device *device, size_t nbytes)
{
    const bz_backend *backend = device->backend;
    void *data = nbytes > device->total_bytes ? NULL : backend->allocate(device, nbytes);
    if (data == NULL && !PyErr_Occurred() && nbytes <= device->total_bytes) {
        if (backend->submit(device) < 0)
            return NULL;
        bz_pool_trim(device, 0);
        data = backend->allocate(device, nbytes);
    }
    if (data == NULL && !PyErr_Occurred())
        PyErr_Format(PyExc_MemoryError, "cannot allocate %zu bytes on %s, which has %zu bytes free", nbytes,
                     device->name, backend->free_bytes(device));
    return data;
}

void *bz_pool_take(bz_device *device, size_t nbytes)
{
    bz_pool *pool = &device->pool;
    const int index = bin_of(nbytes);
    const size_t size = bytes_of(index);
    bz_bin *bin = &pool->bins[index];
    void *data;
    if (bin->count > 0) {
        data = bin->blocks[--bin->count];
        pool->idle_bytes -= size;
    } else if ((data = take_new(device, size)) == NULL) {
        return NULL;
    }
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

void bz_pool_give(bz_device *device, void *data, size_t nbytes)
{
    bz_pool *pool = &device->pool;
    const int index = bin_of(nbytes);
    const size_t size = bytes_of(index);
    bz_bin *bin = &pool->bins[index];
    pool->used_bytes -= size;
    if (size > pool->idle_limit || !make_room(bin)) {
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

/* memory.c: what users can see and change of the pools. */
#include "core/errors.h"
#include "engine/devices.h"
#include "engine/tape.h"
#include "python/convert.h"
#include "python/device_type.h"
#include "python/module.h"

static PyTypeObject *info_type;

/* Locks the device, with its deferred work queued so that only live arrays hold memory. */
static bz_device *settled(PyObject *object)
{
    bz_device *device = bz_given(object) ? bz_device_from_object(object) : bz_default_device();
    return device == NULL || bz_flush(device) < 0 || bz_device_lock(device) < 0 ? NULL : device;
}

#define SETTLED(name, object) __attribute__((cleanup(bz_unlock_variable))) bz_device *name = settled(object)

static PyObject *memory_info(PyObject *const *args)
{
    SETTLED(device, args[0]);
    if (device == NULL)
        return NULL;
    const bz_pool *pool = &device->pool;
    return PyObject_CallFunction((PyObject *)info_type, "((nnnnn))", pool->used_bytes, pool->idle_bytes,
                                 pool->peak_bytes, bz_free_bytes(device), device->total_bytes);
}

static PyObject *free_cached_memory(PyObject *const *args)
{
    SETTLED(device, args[0]);
    if (device == NULL)
        return NULL;
    bz_empty_caches(device);
    Py_RETURN_NONE;
}

static PyObject *limit_memory(PyObject *const *args)
{
    enum { TOTAL, CACHED, DEVICE };
    SETTLED(device, args[DEVICE]);
    if (device == NULL)
        return NULL;
    bz_pool *pool = &device->pool;
    int64_t total = (int64_t)pool->limit, cached = (int64_t)pool->idle_limit;
    BZ_AUTO PyObject *before = Py_BuildValue("{snsn}", "total", pool->limit, "cached", pool->idle_limit);
    if (before == NULL || bz_parse_integer(args[TOTAL], &total) < 0 || bz_parse_integer(args[CACHED], &cached) < 0)
        return NULL;
    if (total < 0 || cached < 0)
        return BZ_RAISE(PyExc_ValueError, "a limit is a number of bytes, not %lld", (long long)bz_min(total, cached));
    pool->limit = bz_min(total, (int64_t)device->total_bytes);
    pool->idle_limit = cached;
    bz_pool_trim(device, bz_clamp(total - (int64_t)pool->used_bytes, 0, cached));
    return Py_NewRef(before);
}

static const bz_function_def functions[] = {
    {"memory_info(device=None)", memory_info,
     "The bytes of a device's memory that are `used` by arrays, `cached` for reuse, used at the `peak`, `free`, and\n"
     "there in `total`. Deferred work is started first.\n\n"
     ">>> a = braze.ones(1000)\n>>> braze.memory_info().used >= a.nbytes\nTrue"},
    {"free_cached_memory(device=None)", free_cached_memory,
     "Give back the memory that no array uses, and that of FFT plans, for another library or process to take.\n\n"
     ">>> braze.free_cached_memory()\n>>> braze.memory_info().cached\n0"},
    {"limit_memory(total=None, cached=None, device=None)", limit_memory,
     "Bound the bytes that braze holds on a device in `total`, and those that it keeps `cached` for reuse.\n\n"
     "Returns the bounds as they were. NVIDIA's libraries hold some memory of their own besides.\n\n"
     ">>> before = braze.limit_memory(cached=0)\n>>> braze.limit_memory(**before)['cached']\n0"},
    {0},
};

int bz_add_memory(PyObject *module)
{
    static PyStructSequence_Field fields[] = {{"used", NULL}, {"cached", NULL}, {"peak", NULL},
                                              {"free", NULL}, {"total", NULL},  {NULL, NULL}};
    static PyStructSequence_Desc info = {"braze._core.MemoryInfo", "Bytes of a device's memory.", fields, 5};
    if ((info_type = PyStructSequence_NewType(&info)) == NULL || PyModule_AddType(module, info_type) < 0)
        return -1;
    return bz_add_functions(module, functions);
}

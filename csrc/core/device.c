#include "core/device.h"

#include "core/buffer.h"
#include "core/errors.h"

int bz_device_init(bz_device *device, const bz_backend *backend, int ordinal, size_t total_bytes)
{
    device->backend = backend;
    device->ordinal = ordinal;
    device->pool.limit = device->total_bytes = total_bytes;
    PyOS_snprintf(device->name, sizeof device->name, ordinal < 0 ? "cpu" : "cuda:%d", ordinal);
    pthread_mutex_init(&device->mutex, NULL);
    device->counting = bz_buffer_new(device, 0);
    return device->counting == NULL ? -1 : 0;
}

int bz_device_lock(bz_device *device)
{
    /* The GIL guards `holder` and `depth`. */
    if (device->depth > 0 && pthread_equal(device->holder, pthread_self())) {
        device->depth++;
        return 0;
    }
    if (pthread_mutex_trylock(&device->mutex) != 0) {
        /* Python has stopped its daemon threads by then, wherever they were. */
        if (!Py_IsInitialized())
            return BZ_FAIL(PyExc_RuntimeError, "Python is exiting, and another thread was using %s", device->name);
        PyThreadState *thread = PyEval_SaveThread();
        pthread_mutex_lock(&device->mutex);
        PyEval_RestoreThread(thread);
    }
    device->holder = pthread_self();
    device->depth = 1;
    if (device->backend->activate(device) == 0)
        return 0;
    bz_device_unlock(device);
    return -1;
}

void bz_device_unlock(bz_device *device)
{
    if (--device->depth > 0)
        return;
    pthread_mutex_unlock(&device->mutex);
    bz_release_foreign_owners();
}

int bz_run_signal_handlers(bz_device *device)
{
    return PyErr_CheckSignals() < 0 ? -1 : device->backend->activate(device);
}

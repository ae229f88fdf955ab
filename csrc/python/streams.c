/* streams.c: the driver's streams and events as integer handles, for braze.Stream and braze.Event. */
#include "cuda/streams.h"

#include "core/errors.h"
#include "core/ledger.h"
#include "engine/devices.h"
#include "engine/tape.h"
#include "python/convert.h"
#include "python/device_type.h"
#include "python/exchange.h"
#include "python/module.h"

typedef PyObject *gpu_action(bz_device *device, void *first, void *second);

/* `args` are a GPU and up to two handles. The action runs under the GPU's lock. */
static PyObject *on_gpu(gpu_action *action, PyObject *const *args)
{
    int64_t first = 0, second = 0;
    bz_device *device = bz_device_from_object(args[0]);
    if (device == NULL || bz_parse_integer(args[1], &first) < 0 || bz_parse_integer(args[2], &second) < 0)
        return NULL;
    if (device->ordinal < 0)
        return BZ_RAISE(PyExc_ValueError, "the cpu device has no streams");
    BZ_LOCKED(locked, device);
    return locked == NULL ? NULL : action(device, (void *)(intptr_t)first, (void *)(intptr_t)second);
}

#define UNUSED __attribute__((unused))
#define GPU_FUNCTION(name, first, second)                                            \
    static gpu_action name##_on;                                                     \
    static PyObject *name(PyObject *const *args) { return on_gpu(name##_on, args); } \
    static PyObject *name##_on(UNUSED bz_device *device, UNUSED void *first, UNUSED void *second)

/* It stays ordered with the legacy default stream, where libraries that ignore streams work. */
GPU_FUNCTION(new_stream, first, second)
{
    void *stream;
    return BZ_DRIVER(cuStreamCreate, &stream, 0) < 0 ? NULL : PyLong_FromVoidPtr(stream);
}

GPU_FUNCTION(new_event, first, second)
{
    void *event;
    return BZ_DRIVER(cuEventCreate, &event, 0) < 0 ? NULL : PyLong_FromVoidPtr(event);
}

/* The pool reuses memory without waiting, which is safe only while all work is in one order. */
GPU_FUNCTION(use_stream, stream, second)
{
    if (bz_flush(device) < 0 || bz_order_streams(device, bz_stream_of(device), stream) < 0)
        return NULL;
    bz_gpu_of(device)->stream = stream == BZ_LEGACY_STREAM ? NULL : stream;
    Py_RETURN_NONE;
}

GPU_FUNCTION(record_event, event, stream)
{
    return bz_flush(device) < 0 || BZ_DRIVER(cuEventRecord, event, stream) < 0 ? NULL : Py_NewRef(Py_None);
}

GPU_FUNCTION(queue_wait, event, stream)
{
    return BZ_DRIVER(cuStreamWaitEvent, stream, event, 0) < 0 ? NULL : Py_NewRef(Py_None);
}

GPU_FUNCTION(wait_for_event, event, second)
{
    BZ_STOPWATCH(watch);
    if (bz_start_stopwatch(&watch, BZ_WAITS) < 0)
        return NULL;
    return bz_cuda_wait_until(device, bz_driver.cuEventQuery, event) < 0 ? NULL : Py_NewRef(Py_None);
}

GPU_FUNCTION(has_happened, event, second)
{
    const int status = bz_driver.cuEventQuery(event);
    return status != BZ_CUDA_NOT_READY && bz_driver_check(status, "work on the GPU") < 0 ? NULL
                                                                                         : PyBool_FromLong(status == 0);
}

GPU_FUNCTION(milliseconds_between, start, end)
{
    float elapsed;
    return BZ_DRIVER(cuEventElapsedTime, &elapsed, start, end) < 0 ? NULL : PyFloat_FromDouble(elapsed);
}

static PyObject *open_devices(UNUSED PyObject *const *args)
{
    BZ_AUTO PyObject *list = PyList_New(0);
    for (int i = 0; list != NULL && bz_open_device(i) != NULL; i++) {
        BZ_AUTO PyObject *device = bz_device_object(bz_open_device(i));
        if (device == NULL || PyList_Append(list, device) < 0)
            return NULL;
    }
    return Py_XNewRef(list);
}

static const bz_function_def functions[] = {
    {"new_stream(device)", new_stream, "A stream that lives as long as the process."},
    {"new_event(device)", new_event, "An event that lives as long as the process."},
    {"use_stream(device, stream)", use_stream, "Send the GPU's work to `stream`, after all its work so far."},
    {"record_event(device, event, stream)", record_event, "Queue all deferred work, and then the event."},
    {"queue_wait(device, event, stream)", queue_wait, "Make later work on `stream` wait for the event."},
    {"wait_for_event(device, event)", wait_for_event, "Wait until the event has happened."},
    {"has_happened(device, event)", has_happened, "Whether the event has happened."},
    {"milliseconds_between(device, start, end)", milliseconds_between, "The time between two events that happened."},
    {"open_devices()", open_devices, "The devices that this process has used, the CPU first."},
    {0},
};

int bz_add_streams(PyObject *module) { return bz_add_functions(module, functions); }

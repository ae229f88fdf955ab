/* call.c: one call of a library routine, from its arguments to its results. */
#include "core/errors.h"
#include "cuda/streams.h"
#include "engine/devices.h"
#include "python/lowlevel/routine.h"

enum { ROTATION_LENGTH = 5 };

int bz_check_status(const bz_routine *routine, int status)
{
    if (status == 0)
        return 0;
    if (status == BZ_MISSING_ROUTINE)
        return BZ_FAIL(bz_cuda_error, "the installed library lacks %s", routine->name);
    if (routine->library->after_failure != NULL)
        routine->library->after_failure();
    BZ_AUTO PyObject *none = bz_call_python(routine->library->module, "_raise", "(is)", status, routine->name);
    return -1;
}

bz_device *bz_current_gpu(void)
{
    bz_device *device = bz_default_device();
    if (device == NULL || device->ordinal >= 0)
        return device;
    const int count = bz_cuda_count();
    if (count == 0)
        PyErr_SetString(bz_cuda_error, "NVIDIA's libraries need a GPU, and this machine has none that a driver shows");
    return count > 0 ? bz_cuda_open(0) : NULL;
}

/* Under the lock, since another thread may have closed a handle while this one waited for it. */
static int check_handles(const bz_call *call)
{
    const bz_routine *routine = call->routine;
    for (bz_positions left = routine->handles; left != 0;) {
        const int i = bz_take_position(&left);
        const bz_handle *handle = (bz_handle *)call->objects[i];
        if (handle->number == NULL)
            return BZ_FAIL(PyExc_ValueError, "argument '%s': is closed", routine->row->parameters[i].name);
        if (handle->scalars_on_device && routine->host_values != 0)
            return BZ_FAIL(PyExc_ValueError, "its scalars are on the host, so the handle needs pointer mode 0");
    }
    return 0;
}

static int invoke(const bz_call *call)
{
    PyThreadState *thread = PyEval_SaveThread();
    const int status = call->routine->row->invoke(*call->routine->pointer, call->words);
    PyEval_RestoreThread(thread);
    return status;
}

/* The libraries allocate for themselves. A routine that can do no harm twice gets what the pool is not using. */
static int invoke_with_room(const bz_call *call)
{
    const int status = invoke(call);
    if (status <= 0 || status >= 32 || !(call->routine->library->short_of_memory >> status & 1) ||
        call->routine->memories & ~call->routine->host_values)
        return status;
    bz_pool_trim(call->device, 0);
    return invoke(call);
}

/* The pool reuses memory in the order of braze's stream, so work on arrays elsewhere takes a place in that order. */
static int invoke_in_order(const bz_call *call, bool has_arrays)
{
    void *ours = bz_stream_of(call->device);
    void *theirs = call->handle == NULL || call->handle->stream == NULL ? BZ_LEGACY_STREAM : call->handle->stream;
    if (has_arrays && bz_order_streams(call->device, ours, theirs) < 0)
        return -1;
    const int status = invoke_with_room(call);
    if (has_arrays && bz_order_streams(call->device, theirs, ours) < 0)
        return -1;
    return bz_check_status(call->routine, status);
}

/* Brings the handle's object up to date with what the routine has done. */
static int note_effects(bz_call *call)
{
    const bz_row *row = call->routine->row;
    bz_handle *handle = call->handle;
    if (handle == NULL)
        return 0;
    if (row->parameters[0].role == BZ_ROLE_NEW_HANDLE)
        return bz_open_handle(handle, call->values[0].i64);
    if (bz_destroys(call->routine, handle))
        bz_forget_handle(handle);
    if (row->parameters[row->count - 1].role == BZ_ROLE_STREAM) {
        handle->stream = call->words[row->count - 1].pointer;
        bz_swap_objects(&handle->given_stream, &call->objects[row->count - 1]);
    }
    return 0;
}

static int run(bz_call *call)
{
    const bz_routine *routine = call->routine;
    const bz_parameter *first = routine->row->parameters;
    if ((call->device = call->handle != NULL ? call->handle->device : bz_current_gpu()) == NULL)
        return -1;
    BZ_LOCKED(locked, call->device);
    if (locked == NULL || check_handles(call) < 0 || (routine->hook.before != NULL && routine->hook.before(call) < 0))
        return -1;
    const int arrays = bz_place_arrays(call);
    if (arrays < 0 || (call->handle != NULL && bz_check_status(routine, bz_bind_stream(call->handle)) < 0))
        return -1;
    if (first->role == BZ_ROLE_NEW_HANDLE &&
        (call->objects[0] = (PyObject *)(call->handle = bz_new_handle(first->detail, call->device))) == NULL)
        return -1;
    if (invoke_in_order(call, arrays > 0 || (call->handle != NULL && call->handle->work_area != NULL)) < 0 ||
        note_effects(call) < 0)
        return -1;
    return routine->hook.after == NULL ? 0 : routine->hook.after(call);
}

static PyObject *result_at(bz_call *call, int i)
{
    const bz_parameter *parameter = &call->routine->row->parameters[i];
    const int64_t integer = call->values[i].i64;
    switch (parameter->role) {
    case BZ_ROLE_NEW_HANDLE:
        return Py_NewRef(call->objects[i]);
    case BZ_ROLE_COUNT:
        return PyLong_FromLongLong(integer);
    case BZ_ROLE_POSITION:
        return PyLong_FromLongLong(integer - 1);
    case BZ_ROLE_ITS_STREAM:
        return integer == 0 ? Py_NewRef(Py_None) : PyLong_FromLongLong(integer);
    case BZ_ROLE_ATTRIBUTES: /* cudaPointerAttributes starts with these two */
        return Py_BuildValue("(ii)", ((int *)call->wide)[0], ((int *)call->wide)[1]);
    case BZ_ROLE_ROTATION: {
        PyObject *array = PyArray_SimpleNew(1, (npy_intp[]){ROTATION_LENGTH}, bz_descr(call->routine->dtype)->type_num);
        if (array != NULL)
            memcpy(PyArray_DATA((PyArrayObject *)array), call->wide, PyArray_NBYTES((PyArrayObject *)array));
        return array;
    }
    default:
        return PyArray_Scalar(&call->values[i], bz_descr(bz_dtype_of_element(call->routine, parameter)), NULL);
    }
}

/* None, the only result, or a tuple. */
static PyObject *results_of(bz_call *call)
{
    bz_positions left = call->routine->results;
    if ((left & (left - 1)) == 0)
        return left == 0 ? Py_NewRef(Py_None) : result_at(call, bz_take_position(&left));
    BZ_AUTO PyObject *results = PyTuple_New(__builtin_popcount(left));
    for (int r = 0; results != NULL && left != 0; r++) {
        PyObject *result = result_at(call, bz_take_position(&left));
        if (result == NULL)
            return NULL;
        PyTuple_SET_ITEM(results, r, result);
    }
    return Py_XNewRef(results);
}

PyObject *bz_call_routine(PyObject *state, PyObject *const *args, Py_ssize_t count, PyObject *keywords)
{
    bz_call call;
    bz_routine *routine = call.routine = PyModule_GetState(state);
    call.handle = NULL;
    call.count = 0;
    if (*routine->pointer == NULL && (bz_current_gpu() == NULL || routine->library->load() < 0))
        return NULL;
    PyObject *results = bz_read_call(&call, args, count, keywords) < 0 || run(&call) < 0 ? NULL : results_of(&call);
    while (call.count > 0) {
        call.count--;
        Py_XDECREF(call.objects[call.count]);
    }
    if (results == NULL)
        bz_name_error(routine->name);
    return results;
}

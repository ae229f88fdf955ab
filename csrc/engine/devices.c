#include "engine/devices.h"

#include "core/errors.h"
#include "cuda/device.h"
#include "host/host.h"

static _Thread_local bz_device *entered;

bz_device *bz_device_named(const char *name)
{
    if (strcmp(name, "cpu") == 0)
        return &bz_host_device;
    if (strcmp(name, "cuda") == 0)
        return bz_cuda_open(0);
    char *end = NULL;
    const long ordinal = strncmp(name, "cuda:", 5) == 0 ? strtol(name + 5, &end, 10) : -1;
    if (ordinal < 0 || end == name + 5 || *end != '\0')
        return BZ_RAISE(PyExc_ValueError, "unknown device '%s': use 'cpu', 'cuda' or 'cuda:N'", name);
    return bz_cuda_open((int)bz_min(ordinal, INT_MAX));
}

bz_device *bz_default_device(void)
{
    static bz_device *chosen;
    if (entered != NULL)
        return entered;
    if (chosen == NULL) {
        const char *name = getenv("BRAZE_DEVICE");
        if (name == NULL || *name == '\0') {
            const int gpus = bz_cuda_count();
            if (gpus < 0)
                return NULL;
            name = gpus > 0 ? "cuda" : "cpu";
        }
        chosen = bz_device_named(name);
    }
    return chosen;
}

bz_device *bz_enter_device(bz_device *device)
{
    bz_device *before = entered;
    entered = device;
    return before;
}

bz_device *bz_open_device(int index) { return index == 0 ? &bz_host_device : bz_cuda_opened(index - 1); }

static PyObject *before_fork(PyObject *self, PyObject *unused)
{
    (void)self, (void)unused;
    return bz_device_lock(&bz_host_device) < 0 ? NULL : Py_NewRef(Py_None);
}

/* In the child, no thread is left to unlock a GPU, and its users must get as far as the error. */
static PyObject *after_fork(PyObject *in_child, PyObject *unused)
{
    (void)unused;
    bz_device *gpu;
    for (int i = 0; in_child == Py_True && (gpu = bz_cuda_opened(i)) != NULL; i++) {
        if (gpu->depth == 0 || !pthread_equal(gpu->holder, pthread_self())) {
            pthread_mutex_init(&gpu->mutex, NULL);
            gpu->depth = 0;
        }
    }
    if (bz_host_device.depth > 0 && pthread_equal(bz_host_device.holder, pthread_self()))
        bz_device_unlock(&bz_host_device);
    Py_RETURN_NONE;
}

int bz_prepare_for_forks(void)
{
    static PyMethodDef before = {"before_fork", before_fork, METH_NOARGS, NULL};
    static PyMethodDef after = {"after_fork", after_fork, METH_NOARGS, NULL};
    BZ_AUTO PyObject *enrol = bz_import("os", "register_at_fork"), *none = PyTuple_New(0);
    BZ_AUTO PyObject *hooks =
        enrol == NULL || none == NULL
            ? NULL
            : Py_BuildValue("{sNsNsN}", "before", PyCFunction_New(&before, NULL), "after_in_parent",
                            PyCFunction_New(&after, Py_False), "after_in_child", PyCFunction_New(&after, Py_True));
    BZ_AUTO PyObject *done = hooks == NULL ? NULL : PyObject_Call(enrol, none, hooks);
    return done == NULL ? -1 : 0;
}

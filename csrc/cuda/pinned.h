/* pinned.h: host memory that a GPU reaches directly. Callers hold the device's lock. */
#pragma once

#include "cuda/device.h"

/* New reference to a capsule that owns `nbytes` of it, which must be more than none. */
PyObject *bz_pinned_new(bz_device *device, size_t nbytes);
/* The same, for the length of one library call. Pinning is slow, so the GPU keeps a modest block for the next. */
PyObject *bz_pinned_workspace(bz_device *device, size_t nbytes);
void bz_forget_workspace(bz_device *device);
char *bz_pinned_data(PyObject *owner);

/* exchange.h: memory shared with other libraries, by DLPack and __cuda_array_interface__. */
#pragma once

#include "core/array.h"

/* Queues all work on the memory of `a`, and marks it as shared for the rest of its life.
 * On a GPU, `stream` is made to wait for that work unless it is NULL. */
int bz_hand_out(bz_array *a, void *stream);

/* Another library's description of an array. Strides count bytes. */
typedef struct {
    bz_device *device;
    char *data; /* the first element */
    bz_dtype dtype;
    bz_shape shape;
    int64_t strides[BZ_MAXDIMS];
    bool has_strides; /* otherwise it is in C order */
    bool readonly;
} bz_foreign;

/* Checks the description, and gives an array over that memory, which `owner` keeps alive.
 * Elements that are out of line are copied instead, or with `may_copy` false refused with BufferError. */
bz_array *bz_adopt(bz_foreign *foreign, PyObject *owner, bool may_copy);

/* An array over the memory of an object with __dlpack__. */
bz_array *bz_from_dlpack(PyObject *object);
/* An array over the memory of an object with __cuda_array_interface__. NULL with no exception for other objects. */
bz_array *bz_from_cuda_interface(PyObject *object);

int bz_add_dlpack(PyObject *module);
int bz_add_pinned(PyObject *module);
int bz_add_streams(PyObject *module);

/* products.h: the cpu device's own loops for the slots of core/blas.h that no BLAS has. */
#pragma once

#include "core/blas.h"

int bz_host_multiply(bz_device *device, const bz_stacks *stacks);
int bz_host_mirror(bz_device *device, bz_dtype dtype, int64_t n, int64_t count, const bz_matrices *c);

/* Lets the GIL go if `work`, in multiplications, is worth that. Give the result to bz_end_long_work. */
static inline PyThreadState *bz_begin_long_work(double work) { return work > 1 << 16 ? PyEval_SaveThread() : NULL; }

static inline void bz_end_long_work(PyThreadState *thread)
{
    if (thread != NULL)
        PyEval_RestoreThread(thread);
}

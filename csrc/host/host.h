/* host.h: the cpu device. Its work is done by the time a call returns. */
#pragma once

#include "core/kernel.h"
#include "shared/work_group.h"

extern bz_device bz_host_device;

extern const struct bz_blas bz_host_blas;
extern const struct bz_lapack bz_host_lapack;
extern const struct bz_fourier bz_host_fourier;
extern const struct bz_sorter bz_host_sorter;

int bz_host_init(void);
int bz_host_run(bz_device *device, bz_kernel *kernel);

/* A user's kernel, which does the indices from `begin` to `end`. */
typedef void bz_range_function(const void *arguments, int64_t begin, int64_t end);
/* Runs it from 0 to `count`, without the GIL, and on all cores if that takes long enough. */
void bz_host_run_range(bz_range_function *function, const void *arguments, int64_t count);
/* For such a kernel to call, if it has barriers. */
bz_work_group_source bz_host_work_group;

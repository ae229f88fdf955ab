/* host.h: the cpu device. Its work is done by the time a call returns. */
#pragma once

#include "core/kernel.h"

extern bz_device bz_host_device;

extern const struct bz_blas bz_host_blas;
extern const struct bz_lapack bz_host_lapack;
extern const struct bz_fourier bz_host_fourier;
extern const struct bz_sorter bz_host_sorter;

int bz_host_init(void);
int bz_host_run(bz_device *device, bz_kernel *kernel);

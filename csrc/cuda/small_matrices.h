/* small_matrices.h: our own kernels for stacks of small matrices. These are two slots of bz_lapack. */
#pragma once

#include "core/lapack.h"

bool bz_cuda_is_small(bz_small_job job, const bz_problem *problem);
int bz_cuda_run_small(bz_small_job job, const bz_problem *problem);

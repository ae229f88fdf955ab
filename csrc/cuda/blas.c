#include "core/blas.h"

const struct bz_blas bz_cuda_blas = {0};

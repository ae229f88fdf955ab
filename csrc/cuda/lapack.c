#include "core/lapack.h"

const struct bz_lapack bz_cuda_lapack = {0};

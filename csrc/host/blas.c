#include "core/blas.h"

const struct bz_blas bz_host_blas = {0};

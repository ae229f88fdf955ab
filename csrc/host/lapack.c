#include "core/lapack.h"

const struct bz_lapack bz_host_lapack = {0};

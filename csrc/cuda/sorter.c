#include "core/sorter.h"

const struct bz_sorter bz_cuda_sorter = {0};

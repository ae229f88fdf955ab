#include "core/fourier.h"

const struct bz_fourier bz_cuda_fourier = {0};

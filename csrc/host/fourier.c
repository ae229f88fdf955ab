#include "core/fourier.h"

const struct bz_fourier bz_host_fourier = {0};

#pragma once

#include "core/device.h"

struct bz_blas {
    int unused;
};

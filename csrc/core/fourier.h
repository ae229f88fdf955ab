#pragma once

#include "core/device.h"

struct bz_fourier {
    int unused;
};

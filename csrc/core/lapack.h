#pragma once

#include "core/device.h"

struct bz_lapack {
    int unused;
};

#pragma once

#include "core/device.h"

struct bz_sorter {
    int unused;
};

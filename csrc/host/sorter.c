#include "core/sorter.h"

const struct bz_sorter bz_host_sorter = {0};

#include "engine/devices.h"

#include "core/errors.h"
#include "cuda/device.h"
#include "host/host.h"

static _Thread_local bz_device *entered;

bz_device *bz_device_named(const char *name)
{
    if (strcmp(name, "cpu") == 0)
        return &bz_host_device;
    if (strcmp(name, "cuda") == 0)
        return bz_cuda_open(0);
    char *end = NULL;
    const long ordinal = strncmp(name, "cuda:", 5) == 0 ? strtol(name + 5, &end, 10) : -1;
    if (ordinal < 0 || end == name + 5 || *end != '\0')
        return BZ_RAISE(PyExc_ValueError, "unknown device '%s': use 'cpu', 'cuda' or 'cuda:N'", name);
    return bz_cuda_open((int)bz_min(ordinal, INT_MAX));
}

bz_device *bz_default_device(void)
{
    static bz_device *chosen;
    if (entered != NULL)
        return entered;
    if (chosen == NULL) {
        const char *name = getenv("BRAZE_DEVICE");
        if (name == NULL || *name == '\0') {
            const int gpus = bz_cuda_count();
            if (gpus < 0)
                return NULL;
            name = gpus > 0 ? "cuda" : "cpu";
        }
        chosen = bz_device_named(name);
    }
    return chosen;
}

bz_device *bz_enter_device(bz_device *device)
{
    bz_device *before = entered;
    entered = device;
    return before;
}

bz_device *bz_open_device(int index) { return index == 0 ? &bz_host_device : bz_cuda_opened(index - 1); }

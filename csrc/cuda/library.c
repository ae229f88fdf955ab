#include "cuda/library.h"

#include <dlfcn.h>

#include "core/errors.h"
#include "cuda/driver.h"

static int missing_routine(void) { return BZ_MISSING_ROUTINE; }

int bz_load_library(const char *library, const char *const *names, void *table)
{
    void **routines = table;
    if (routines[0] != NULL)
        return 0;
    BZ_AUTO PyObject *path = bz_call_python("braze._libraries", "locate", "(si)", library, bz_driver_version);
    if (path == NULL)
        return -1;
    void *handle = dlopen(PyBytes_AsString(path), RTLD_NOW);
    if (handle == NULL)
        return BZ_FAIL(bz_cuda_error, "cannot load %s: %s", library, dlerror());
    for (int i = 0; names[i] != NULL; i++) {
        void *routine = dlsym(handle, names[i]);
        routines[i] = routine != NULL ? routine : (void *)missing_routine;
    }
    return 0;
}

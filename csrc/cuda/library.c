#include "cuda/library.h"

#include <dlfcn.h>

#include "core/errors.h"
#include "cuda/driver.h"

static int missing_routine(void) { return BZ_MISSING_ROUTINE; }

bool bz_spell_symbol(const char *name, int precision, char symbol[BZ_MAX_SYMBOL])
{
    const int start = (int)strcspn(name, "{");
    if (name[start] == '\0')
        return PyOS_snprintf(symbol, BZ_MAX_SYMBOL, "%s", name) > 0;
    const char *part = name + start + 1;
    while (precision-- > 0)
        part = strchr(part, ',') + 1;
    const int length = (int)strcspn(part, ",}");
    PyOS_snprintf(symbol, BZ_MAX_SYMBOL, "%.*s%.*s%s", start, name, length, part, strchr(part, '}') + 1);
    return length > 0;
}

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
    for (; *names != NULL; names++)
        for (int precision = 0; precision < bz_symbol_count(*names); precision++) {
            char symbol[BZ_MAX_SYMBOL];
            void *routine = bz_spell_symbol(*names, precision, symbol) ? dlsym(handle, symbol) : NULL;
            *routines++ = routine != NULL ? routine : (void *)missing_routine;
        }
    return 0;
}

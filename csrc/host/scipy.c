#include "host/scipy.h"

#include "core/errors.h"

/* A borrowed dict of the library's capsules, each named by its routine's C signature. */
static PyObject *capsules_of(const char *library)
{
    static PyObject *tables[2];
    const bool blas = strcmp(library, "blas") == 0;
    if (tables[blas] != NULL)
        return tables[blas];
    BZ_AUTO PyObject *table =
        bz_import(blas ? "scipy.linalg.cython_blas" : "scipy.linalg.cython_lapack", "__pyx_capi__");
    BZ_AUTO PyObject *sample = table == NULL ? NULL : PyMapping_GetItemString(table, blas ? "dscal" : "dgetrf");
    const char *signature = sample == NULL ? NULL : PyCapsule_GetName(sample);
    if (signature == NULL)
        return NULL;
    if (strncmp(signature, "void (int *", strlen("void (int *")) != 0)
        return BZ_RAISE(PyExc_ImportError, "the cpu device needs a SciPy whose cython_%s has 32-bit integers, not %s",
                        library, signature);
    return tables[blas] = Py_NewRef(table);
}

void *bz_scipy_routine(const char *library, bz_dtype dtype, const char *name)
{
    char full_name[32] = {"sdcz"[dtype - BZ_F32]};
    strncat(full_name, name, sizeof full_name - 2);
    PyObject *capsules = capsules_of(library);
    BZ_AUTO PyObject *capsule = capsules == NULL ? NULL : PyMapping_GetItemString(capsules, full_name);
    return capsule == NULL ? NULL : PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule));
}

int bz_scipy_check_size(int64_t size)
{
    if (size <= INT_MAX)
        return 0;
    return BZ_FAIL(PyExc_ValueError, "a length of %lld is beyond the %d that SciPy's BLAS and LAPACK can index",
                   (long long)size, INT_MAX);
}

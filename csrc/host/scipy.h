/* scipy.h: the BLAS and LAPACK that SciPy exports to C. They are column-major, take every argument by pointer,
 * count in `int`, and need no GIL. SciPy is imported on first use. */
#pragma once

#include "core/dtype.h"

/* The routine of `library` ("blas" or "lapack") named by the letter of `dtype` (s, d, c or z) and `name`: BZ_F64
 * and "gemm" give dgemm. Raises ImportError if SciPy was built with integers of another width. */
void *bz_scipy_routine(const char *library, bz_dtype dtype, const char *name);

/* Raises ValueError, naming the limit, if a length or a leading dimension is too large for those routines. */
int bz_scipy_check_size(int64_t size);

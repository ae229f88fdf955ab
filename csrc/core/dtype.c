#include "core/dtype.h"

#include "core/errors.h"

#define DTYPE_ROW(id, name, number, bytes, kind) {#name, number, bytes, kind, NULL},
bz_dtype_info bz_dtypes[BZ_DTYPE_COUNT] = {BZ_DTYPES(DTYPE_ROW)};

static bz_dtype promotions[BZ_DTYPE_COUNT][BZ_DTYPE_COUNT];

int bz_dtypes_init(void)
{
    for (int a = 0; a < BZ_DTYPE_COUNT; a++) {
        bz_dtypes[a].descr = PyArray_DescrFromType(bz_dtypes[a].type_number);
        if (bz_dtypes[a].descr == NULL)
            return -1;
        for (int b = 0; b <= a; b++) {
            BZ_AUTO PyArray_Descr *common = PyArray_PromoteTypes(bz_descr(a), bz_descr(b));
            if (common == NULL)
                return -1;
            promotions[a][b] = promotions[b][a] = bz_dtype_of_number(common->type_num);
        }
    }
    return 0;
}

bz_dtype bz_dtype_of_number(int type_number)
{
#define DTYPE_CASE(id, name, number, ...) \
    case number:                          \
        return BZ_##id;
    switch (type_number) {
        BZ_DTYPES(DTYPE_CASE)
    case NPY_LONGLONG:
        return BZ_I64;
    case NPY_ULONGLONG:
        return BZ_U64;
    default:
        return BZ_NO_DTYPE;
    }
}

bz_dtype bz_dtype_of_descr(PyArray_Descr *descr)
{
    const bz_dtype dtype = bz_dtype_of_number(descr->type_num);
    if (dtype == BZ_NO_DTYPE)
        PyErr_Format(bz_unsupported, "device arrays cannot hold dtype %S", descr);
    return dtype;
}

bz_dtype bz_strong_dtype(bz_dtype dtype)
{
    static const bz_dtype defaults[] = {BZ_I64, BZ_F64, BZ_C128};
    return bz_is_weak(dtype) ? defaults[dtype - BZ_WEAK_INT] : dtype;
}

bz_dtype bz_promote(bz_dtype a, bz_dtype b)
{
    const bz_dtype low = a < b ? a : b, high = a < b ? b : a;
    if (!bz_is_weak(high))
        return promotions[a][b];
    if (bz_is_weak(low))
        return high;
    if (bz_is_inexact(low))
        return high == BZ_WEAK_COMPLEX ? promotions[low][BZ_C64] : low;
    return high == BZ_WEAK_INT && low != BZ_BOOL ? low : bz_strong_dtype(high);
}

bool bz_can_cast(bz_dtype from, bz_dtype to, NPY_CASTING casting)
{
    return from == to || PyArray_CanCastTypeTo(bz_descr(from), bz_descr(to), casting);
}

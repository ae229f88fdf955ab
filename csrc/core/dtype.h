/* dtype.h: the element types of device arrays. Promotion and casting rules are NumPy's own. */
#pragma once

#include "core/base.h"

/* X(id, name in kernel source, NumPy type number, bytes, kind) */
#define BZ_DTYPES(X)                   \
    X(BOOL, bool, NPY_BOOL, 1, 'b')    \
    X(I8, i8, NPY_INT8, 1, 'i')        \
    X(I16, i16, NPY_INT16, 2, 'i')     \
    X(I32, i32, NPY_INT32, 4, 'i')     \
    X(I64, i64, NPY_INT64, 8, 'i')     \
    X(U8, u8, NPY_UINT8, 1, 'u')       \
    X(U16, u16, NPY_UINT16, 2, 'u')    \
    X(U32, u32, NPY_UINT32, 4, 'u')    \
    X(U64, u64, NPY_UINT64, 8, 'u')    \
    X(F16, f16, NPY_FLOAT16, 2, 'f')   \
    X(F32, f32, NPY_FLOAT32, 4, 'f')   \
    X(F64, f64, NPY_FLOAT64, 8, 'f')   \
    X(C64, c64, NPY_COMPLEX64, 8, 'c') \
    X(C128, c128, NPY_COMPLEX128, 16, 'c')

#define BZ_DTYPE_ID(id, ...) BZ_##id,
typedef enum {
    BZ_NO_DTYPE = -1,
    BZ_DTYPES(BZ_DTYPE_ID) BZ_DTYPE_COUNT,
    /* Python numbers, which take the precision of the other operand. No array has these. */
    BZ_WEAK_INT = BZ_DTYPE_COUNT,
    BZ_WEAK_FLOAT,
    BZ_WEAK_COMPLEX,
    BZ_OPERAND_TYPE_COUNT
} bz_dtype;

typedef struct {
    const char *name;
    int type_number, itemsize;
    char kind;
    PyArray_Descr *descr;
} bz_dtype_info;

/* One element of any dtype, as it lies in memory. */
typedef union {
    char bytes[16];
    bool boolean;
    int64_t i64;
    uint64_t u64;
    float f32;
    double f64, c128[2];
} bz_value;

extern bz_dtype_info bz_dtypes[BZ_DTYPE_COUNT];

int bz_dtypes_init(void);

static inline int bz_itemsize(bz_dtype dtype) { return bz_dtypes[dtype].itemsize; }
static inline char bz_kind(bz_dtype dtype) { return bz_dtypes[dtype].kind; }
/* Borrowed. */
static inline PyArray_Descr *bz_descr(bz_dtype dtype) { return bz_dtypes[dtype].descr; }
static inline bool bz_is_weak(bz_dtype dtype) { return dtype >= BZ_WEAK_INT; }
static inline bool bz_is_integer(bz_dtype dtype) { return dtype >= BZ_I8 && dtype <= BZ_U64; }
static inline bool bz_is_inexact(bz_dtype dtype) { return dtype >= BZ_F16 && dtype <= BZ_C128; }
static inline bool bz_is_complex(bz_dtype dtype) { return dtype == BZ_C64 || dtype == BZ_C128; }

/* The type of a complex number's parts; any other type is its own. */
static inline bz_dtype bz_real_dtype(bz_dtype dtype)
{
    return dtype == BZ_C64 ? BZ_F32 : dtype == BZ_C128 ? BZ_F64 : dtype;
}

/* BZ_NO_DTYPE, with no exception, for a type that devices lack. */
bz_dtype bz_dtype_of_number(int type_number);
/* Byte order is ignored. BZ_NO_DTYPE with bz_unsupported raised for a type that devices lack. */
bz_dtype bz_dtype_of_descr(PyArray_Descr *descr);

/* numpy.result_type of two operand types; two weak types give a weak one. */
bz_dtype bz_promote(bz_dtype a, bz_dtype b);
/* The dtype that a weak type has on its own. */
bz_dtype bz_strong_dtype(bz_dtype dtype);
bool bz_can_cast(bz_dtype from, bz_dtype to, NPY_CASTING casting);

/* Converts contiguous elements in host memory, which do not overlap, as astype does. Needs no GIL. */
void bz_cast_elements(void *to, bz_dtype to_dtype, const void *from, bz_dtype from_dtype, int64_t count);

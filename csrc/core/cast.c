/* cast.c: astype on host memory. */
#include "core/dtype.h"

#include <math.h>

#include "shared/types.h"

static inline f64 from_half(u16 bits)
{
    const u64 size = (u64)(bits & 0x7fff) << 42, sign = (u64)(bits >> 15) << 63;
    const bool special = (bits & 0x7c00) == 0x7c00;
    if ((bits & 0x7c00) == 0)
        return copysign((bits & 0x3ff) * 0x1p-24, f64_of_bits(sign));
    return f64_of_bits(sign | (special ? size | 0x7ffULL << 52 : size + (1008ULL << 52)));
}

/* Rounds to the nearest, and ties to even. */
static inline u16 to_half(f64 value)
{
    const f64 size = fabs(value);
    const u64 bits = bits_of_f64(size), sign = bits_of_f64(value) >> 63 << 15;
    if (!(size < 65520))
        return sign | (size != size ? 0x7e00 : 0x7c00);
    if (size < 0x1p-14) /* adding 2**28 leaves units of 2**-24 in the low bits */
        return sign | (u16)bits_of_f64(size + 0x1p28);
    return sign | ((bits - (1008ULL << 52) + (1ULL << 41) - 1 + (bits >> 42 & 1)) >> 42);
}

#define EACH(statement)                   \
    for (int64_t i = 0; i < count; i++) { \
        statement;                        \
    }                                     \
    return
#define PLAIN(type, re) EACH(((type *)to)[i] = (type)(re))
#define PARTS(type, re, im) EACH(((type *)to)[2 * i] = (type)(re); ((type *)to)[2 * i + 1] = (type)(im))

/* `re` and `im` are the parts of element i of `from`. */
#define CAST_FROM(name, type, re, im)                                                                           \
    BZ_VECTORIZED static void cast_##name(void *restrict to, bz_dtype dtype, const void *source, int64_t count) \
    {                                                                                                           \
        const type *restrict from = source;                                                                     \
        switch (dtype) {                                                                                        \
        case BZ_BOOL:                                                                                           \
            PLAIN(u8, ((re) != 0) | ((im) != 0));                                                               \
        case BZ_I8:                                                                                             \
            PLAIN(i8, re);                                                                                      \
        case BZ_I16:                                                                                            \
            PLAIN(i16, re);                                                                                     \
        case BZ_I32:                                                                                            \
            PLAIN(i32, re);                                                                                     \
        case BZ_I64:                                                                                            \
            PLAIN(i64, re);                                                                                     \
        case BZ_U8:                                                                                             \
            PLAIN(u8, re);                                                                                      \
        case BZ_U16:                                                                                            \
            PLAIN(u16, re);                                                                                     \
        case BZ_U32:                                                                                            \
            PLAIN(u32, re);                                                                                     \
        case BZ_U64:                                                                                            \
            PLAIN(u64, re);                                                                                     \
        case BZ_F16:                                                                                            \
            PLAIN(u16, to_half((f64)(re)));                                                                     \
        case BZ_F32:                                                                                            \
            PLAIN(f32, re);                                                                                     \
        case BZ_F64:                                                                                            \
            PLAIN(f64, re);                                                                                     \
        case BZ_C64:                                                                                            \
            PARTS(f32, re, im);                                                                                 \
        default:                                                                                                \
            PARTS(f64, re, im);                                                                                 \
        }                                                                                                       \
    }
#define CAST_FROM_REAL(type) CAST_FROM(type, type, from[i], 0)

CAST_FROM(bool, u8, from[i] != 0, 0)
CAST_FROM_REAL(i8)
CAST_FROM_REAL(i16)
CAST_FROM_REAL(i32)
CAST_FROM_REAL(i64)
CAST_FROM_REAL(u8)
CAST_FROM_REAL(u16)
CAST_FROM_REAL(u32)
CAST_FROM_REAL(u64)
CAST_FROM(f16, u16, from_half(from[i]), 0)
CAST_FROM_REAL(f32)
CAST_FROM_REAL(f64)
CAST_FROM(c64, f32, from[2 * i], from[2 * i + 1])
CAST_FROM(c128, f64, from[2 * i], from[2 * i + 1])

void bz_cast_elements(void *to, bz_dtype to_dtype, const void *from, bz_dtype from_dtype, int64_t count)
{
#define CAST_ROW(id, name, ...) cast_##name,
    static void (*const casts[])(void *, bz_dtype, const void *, int64_t) = {BZ_DTYPES(CAST_ROW)};
    casts[from_dtype](to, to_dtype, from, count);
}

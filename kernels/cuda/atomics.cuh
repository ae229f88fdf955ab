// atomics.cuh: the ways in which a scatter changes an element that other threads may be changing too.
#pragma once

#include "cuda/ops.cuh"

struct Overwrite {
};
struct Add {
};
struct Maximum {
};

template <class T> inline void update(T *element, ValueOf<T> value, Overwrite) { *element = pack<T>(value); }

// Any op, by retrying until the word that holds the element has stood still.
template <class T, class Op> inline void update(T *element, ValueOf<T> value, Op op)
{
    typedef Either<sizeof(T) == 8, u64, u32> Word;
    const int shift = sizeof(T) < 4 ? 8 * ((size_t)element % 4) : 0;
    const Word mask = (Word)(~0ULL >> (64 - 8 * sizeof(T))) << shift;
    Word *word = (Word *)((char *)element - shift / 8), seen = *(volatile Word *)word, expected;
    do {
        expected = seen;
        const T changed = pack<T>(op(unpack(reinterpret<T>(expected >> shift)), value));
        const Word wanted = (expected & ~mask) | reinterpret<Word>(changed) << shift;
        seen = wanted == expected ? expected : atomicCAS(word, expected, wanted);
    } while (seen != expected);
}

// The hardware's float32 add flushes subnormals, so it serves only for values that dwarf them.
template <class T> inline void update(T *element, ValueOf<T> value, Add)
{
    typedef ValueOf<T> Value;
    if constexpr (is_same<T, f64>)
        atomicAdd(element, value);
    else if constexpr (is_same<T, i32> || is_same<T, u32> || is_same<T, i64> || is_same<T, u64>)
        atomicAdd((Wrapping<T> *)element, (Wrapping<T>)value);
    else if constexpr (is_same<T, f32>)
        fabsf(value) > 0x1p-100f ? (void)atomicAdd(element, value)
                                 : update(element, value, [](f32 a, f32 b) { return a + b; });
    else
        update(element, value, [](Value a, Value b) { return op_add(a, b); });
}

template <class T> inline void update(T *element, T value, Maximum)
{
    if constexpr (sizeof(T) >= 4)
        atomicMax(element, value);
    else
        update(element, value, [](T a, T b) { return op_maximum(a, b); });
}

// describe.cuh: reports a kernel's parameters as the compiler sees them, behind any typedef or macro.
#pragma once

namespace braze_describe
{
// NumPy's letter for a type, or 0.
template <class T> constexpr char letter = 0;
template <class T> constexpr char letter<const T> = letter<T>;
template <class T> constexpr char letter<volatile T> = letter<T>;
template <class T> constexpr char letter<const volatile T> = letter<T>;
template <class T, int N> constexpr char letter<T[N]> = letter<T>;
#define BRAZE_LETTER(type, code) template <> constexpr char letter<type> = code;
BRAZE_LETTER(bool, '?')
BRAZE_LETTER(char, 'b')
BRAZE_LETTER(signed char, 'b')
BRAZE_LETTER(unsigned char, 'B')
BRAZE_LETTER(short, 'h')
BRAZE_LETTER(unsigned short, 'H')
BRAZE_LETTER(int, 'i')
BRAZE_LETTER(unsigned, 'I')
BRAZE_LETTER(long, 'l')
BRAZE_LETTER(unsigned long, 'L')
BRAZE_LETTER(long long, 'l')
BRAZE_LETTER(unsigned long long, 'L')
BRAZE_LETTER(float, 'f')
BRAZE_LETTER(double, 'd')
#ifdef __CUDACC_RTC__
// An array of vectors is an array of their elements.
#define BRAZE_VECTORS(name, code) BRAZE_LETTER(name##2, code) BRAZE_LETTER(name##3, code) BRAZE_LETTER(name##4, code)
BRAZE_VECTORS(uchar, 'B')
BRAZE_VECTORS(int, 'i')
BRAZE_VECTORS(uint, 'I')
BRAZE_VECTORS(float, 'f')
BRAZE_VECTORS(double, 'd')
#endif

template <class T> constexpr int alignment = alignof(T);
template <> constexpr int alignment<void> = 1;

// Five numbers each: the letter, whether it is a pointer, and to const, the size, and the alignment.
template <class T> void describe(int *&out, T *)
{
    *out++ = letter<T>, *out++ = 0, *out++ = 0, *out++ = sizeof(T), *out++ = alignof(T);
}
template <class T> void describe(int *&out, T **)
{
    *out++ = letter<T>, *out++ = 1, *out++ = 0, *out++ = 0, *out++ = alignment<T>;
}
template <class T> void describe(int *&out, const T **)
{
    describe(out, (T **)nullptr);
    out[-3] = 1;
}

template <class... Types> void describe_all(int *out, int room, void (*)(Types...))
{
    *out++ = sizeof...(Types);
    if (sizeof...(Types) <= room)
        (describe(out, (Types *)nullptr), ...);
}
} // namespace braze_describe

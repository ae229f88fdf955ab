/* rows.h: the form of a library's signature table. It yields the function pointers that braze calls through, and
 * the functions of braze.cublas and its like. A table takes three macros, one for each kind of row:
 *
 *   X(symbol, (C parameters))                 a routine that only braze calls
 *   ONE(symbol, summary, parameters...)       one that Python can call too, without any "_v2" or "_64" in its name
 *   FOUR(member, symbols, summary, parameters...)   the same in each precision
 *
 * `symbols` has a part for float32, float64, complex64 and complex128 in braces; an empty part means that there is
 * no such routine. Every routine returns an int status. tests/test_signature_tables.py holds the rows against the
 * headers. */
#pragma once

/* A parameter is one of the following, which stand for: C type, name, role, detail, traits, footprint.
 *
 * An element is T for the routine's precision, R for its real type, FLOAT64, INT32, POINTER or BYTE.
 * A footprint is an expression of the other parameters that gives the elements touched: see lowlevel/footprint.h. */
#define BZ_P_HANDLE(kind, name) void *, name, HANDLE, kind, 0, unstated()
#define BZ_P_NEW(kind, name) void **, name, NEW_HANDLE, kind, 0, unstated()
#define BZ_P_PLAN(name) int, name, HANDLE, PLAN, 0, unstated()
#define BZ_P_NEW_PLAN(name) int *, name, NEW_HANDLE, PLAN, 0, unstated()
#define BZ_P_STREAM(name) void *, name, STREAM, NONE, 0, unstated()
#define BZ_P_ADDRESS(name) const void *, name, ADDRESS, NONE, 0, unstated()

#define BZ_P_FLAG(set, name) int, name, FLAG, set, 0, unstated()
#define BZ_P_JOB(name) signed char, name, FLAG, JOB, 0, unstated()
#define BZ_P_SIZE(name) int64_t, name, INTEGER, NONE, 0, unstated()
#define BZ_P_SIZE32(name) int, name, INTEGER, NONE, BZ_NARROW, unstated()
#define BZ_P_SIZE32_OR_1(name) int, name, INTEGER, NONE, BZ_NARROW | BZ_OPTIONAL, unstated()
#define BZ_P_SIGNED(name) int64_t, name, INTEGER, NONE, BZ_SIGNED, unstated()
#define BZ_P_SIGNED32(name) int, name, INTEGER, NONE, BZ_SIGNED | BZ_NARROW, unstated()
#define BZ_P_DOUBLE(name) double, name, DOUBLE, NONE, 0, unstated()

/* A number that goes by address. A SPENT one may be overwritten, and an UPDATED one is a result too. */
#define BZ_P_SCALAR(element, name) const void *, name, SCALAR, element, 0, unstated()
#define BZ_P_SPENT(element, name) void *, name, SCALAR, element, 0, unstated()
#define BZ_P_UPDATED(element, name) void *, name, SCALAR, element, BZ_WRITTEN, unstated()

/* Results, in the host's memory. */
#define BZ_P_RESULT(element, name) void *, name, RESULT, element, 0, unstated()
#define BZ_P_ROTATION(element, name) void *, name, ROTATION, element, 0, unstated()
#define BZ_P_COUNT(type, name) type *, name, COUNT, NONE, 0, unstated()
#define BZ_P_POSITION(name) int64_t *, name, POSITION, NONE, 0, unstated()
#define BZ_P_ITS_STREAM(name) void **, name, ITS_STREAM, NONE, 0, unstated()
#define BZ_P_ATTRIBUTES(name) void *, name, ATTRIBUTES, NONE, 0, unstated()

/* Memory of the device, unless it is HOST or ANY. A MAYBE can be NULL. WORK is what the routine's _bufferSize
 * asks for. */
#define BZ_MEMORY(type, traits, element, name, footprint) type, name, MEMORY, element, traits, footprint
#define BZ_P_IN(...) BZ_MEMORY(const void *, BZ_ON_DEVICE, __VA_ARGS__)
#define BZ_P_OUT(...) BZ_MEMORY(void *, BZ_ON_DEVICE | BZ_WRITTEN, __VA_ARGS__)
#define BZ_P_MAYBE_IN(...) BZ_MEMORY(const void *, BZ_ON_DEVICE | BZ_OPTIONAL, __VA_ARGS__)
#define BZ_P_MAYBE_OUT(...) BZ_MEMORY(void *, BZ_ON_DEVICE | BZ_WRITTEN | BZ_OPTIONAL, __VA_ARGS__)
#define BZ_P_WORK(...) BZ_MEMORY(void *, BZ_ON_DEVICE | BZ_WRITTEN | BZ_WORKSPACE, __VA_ARGS__)
#define BZ_P_HOST_IN(...) BZ_MEMORY(const void *, BZ_ON_HOST, __VA_ARGS__)
#define BZ_P_HOST_OUT(...) BZ_MEMORY(void *, BZ_ON_HOST | BZ_WRITTEN, __VA_ARGS__)
#define BZ_P_MAYBE_HOST_IN(...) BZ_MEMORY(const void *, BZ_ON_HOST | BZ_OPTIONAL, __VA_ARGS__)
#define BZ_P_ANY_IN(...) BZ_MEMORY(const void *, BZ_ON_DEVICE | BZ_ON_HOST, __VA_ARGS__)
#define BZ_P_ANY_OUT(...) BZ_MEMORY(void *, BZ_ON_DEVICE | BZ_ON_HOST | BZ_WRITTEN, __VA_ARGS__)

#define BZ_MAX_ARGUMENTS 18

/* F(index, C type, name, role, detail, traits, footprint) for each parameter, with commas between. */
#define BZ_EACH(F, ...) \
    BZ_EACH_OF(__VA_ARGS__, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1)(F, 0, __VA_ARGS__)
#define BZ_EACH_OF(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, count, ...) BZ_EACH_##count
#define BZ_SPREAD(F, ...) F(__VA_ARGS__)
#define BZ_EACH_1(F, i, last) BZ_SPREAD(F, i, BZ_P_##last)
#define BZ_EACH_2(F, i, first, ...) BZ_EACH_1(F, i, first), BZ_EACH_1(F, i + 1, __VA_ARGS__)
#define BZ_EACH_3(F, i, first, ...) BZ_EACH_1(F, i, first), BZ_EACH_2(F, i + 1, __VA_ARGS__)
#define BZ_EACH_4(F, i, first, ...) BZ_EACH_1(F, i, first), BZ_EACH_3(F, i + 1, __VA_ARGS__)
#define BZ_EACH_5(F, i, first, ...) BZ_EACH_1(F, i, first), BZ_EACH_4(F, i + 1, __VA_ARGS__)
#define BZ_EACH_6(F, i, first, ...) BZ_EACH_1(F, i, first), BZ_EACH_5(F, i + 1, __VA_ARGS__)
#define BZ_EACH_7(F, i, first, ...) BZ_EACH_1(F, i, first), BZ_EACH_6(F, i + 1, __VA_ARGS__)
#define BZ_EACH_8(F, i, first, ...) BZ_EACH_1(F, i, first), BZ_EACH_7(F, i + 1, __VA_ARGS__)
#define BZ_EACH_9(F, i, first, ...) BZ_EACH_1(F, i, first), BZ_EACH_8(F, i + 1, __VA_ARGS__)
#define BZ_EACH_10(F, i, first, ...) BZ_EACH_1(F, i, first), BZ_EACH_9(F, i + 1, __VA_ARGS__)
#define BZ_EACH_11(F, i, first, ...) BZ_EACH_1(F, i, first), BZ_EACH_10(F, i + 1, __VA_ARGS__)
#define BZ_EACH_12(F, i, first, ...) BZ_EACH_1(F, i, first), BZ_EACH_11(F, i + 1, __VA_ARGS__)
#define BZ_EACH_13(F, i, first, ...) BZ_EACH_1(F, i, first), BZ_EACH_12(F, i + 1, __VA_ARGS__)
#define BZ_EACH_14(F, i, first, ...) BZ_EACH_1(F, i, first), BZ_EACH_13(F, i + 1, __VA_ARGS__)
#define BZ_EACH_15(F, i, first, ...) BZ_EACH_1(F, i, first), BZ_EACH_14(F, i + 1, __VA_ARGS__)
#define BZ_EACH_16(F, i, first, ...) BZ_EACH_1(F, i, first), BZ_EACH_15(F, i + 1, __VA_ARGS__)
#define BZ_EACH_17(F, i, first, ...) BZ_EACH_1(F, i, first), BZ_EACH_16(F, i + 1, __VA_ARGS__)
#define BZ_EACH_18(F, i, first, ...) BZ_EACH_1(F, i, first), BZ_EACH_17(F, i + 1, __VA_ARGS__)

#define BZ_C_TYPE(i, type, ...) type
#define BZ_ONE_POINTER(symbol, summary, ...) int (*symbol)(BZ_EACH(BZ_C_TYPE, __VA_ARGS__));
#define BZ_FOUR_POINTERS(member, symbols, summary, ...) int (*member[4])(BZ_EACH(BZ_C_TYPE, __VA_ARGS__));
#define BZ_ONE_NAME(symbol, ...) #symbol,
#define BZ_FOUR_NAMES(member, symbols, ...) (symbols),

/* The members of a table's struct, and the names that bz_load_library fills it from. */
#define BZ_POINTERS(TABLE) TABLE(BZ_ROUTINE_POINTER, BZ_ONE_POINTER, BZ_FOUR_POINTERS)
#define BZ_NAMES(TABLE) TABLE(BZ_ROUTINE_NAME, BZ_ONE_NAME, BZ_FOUR_NAMES) NULL

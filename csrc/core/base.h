/* base.h: the Python and NumPy APIs, and the few helpers that every file uses.
 * Unless a header says otherwise: callers hold the GIL, arguments are borrowed, a returned object is a new
 * reference, and failure is NULL or -1 with a Python exception set. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL bz_numpy_api
#define NO_IMPORT_UFUNC
#ifndef BZ_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define BZ_MAXDIMS 64
#define BZ_LENGTH(table) ((int)(sizeof(table) / sizeof((table)[0])))

/* Marks a function of loops that gain from wide vectors: it is also built for AVX2, and chosen at load. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define BZ_VECTORIZED __attribute__((target_clones("avx2", "default")))
#else
#define BZ_VECTORIZED
#endif

/* How many freed structs to keep for reuse, which would hide a stale pointer from AddressSanitizer. */
#ifdef __SANITIZE_ADDRESS__
#define BZ_SPARES(count) 0
#else
#define BZ_SPARES(count) (count)
#endif

static inline void bz_drop_reference(void *variable)
{
    PyObject *object;
    memcpy(&object, variable, sizeof(PyObject *));
    Py_XDECREF(object);
}

/* Marks a local that owns a reference, or is NULL: the reference is dropped when it leaves scope. */
#define BZ_AUTO __attribute__((cleanup(bz_drop_reference), unused))

/* A new reference to `object`, which may be NULL, in the object's own C type. */
#define BZ_NEWREF(object) ((__typeof__(object))Py_XNewRef((PyObject *)(object)))

/* Stores a new reference in a BZ_AUTO local and then drops the old one, which `value` may use. */
#define BZ_SET(variable, value) Py_XSETREF(variable, value)

static inline int64_t bz_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t bz_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t bz_clamp(int64_t a, int64_t low, int64_t high) { return bz_max(low, bz_min(a, high)); }
static inline int64_t bz_abs(int64_t a) { return a < 0 ? -a : a; }
static inline int64_t bz_ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
static inline int64_t bz_round_up(int64_t a, int64_t step) { return bz_ceil_div(a, step) * step; }
static inline int bz_log2_floor(int64_t a) { return a <= 1 ? 0 : 63 - __builtin_clzll((uint64_t)a); }
static inline int bz_log2_ceil(int64_t a) { return a <= 1 ? 0 : bz_log2_floor(a - 1) + 1; }
static inline int64_t bz_pow2_floor(int64_t a) { return (int64_t)1 << bz_log2_floor(a); }
static inline int64_t bz_pow2_ceil(int64_t a) { return (int64_t)1 << bz_log2_ceil(a); }

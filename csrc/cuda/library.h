/* library.h: NVIDIA's libraries, loaded on first use. Nothing is linked, so building needs no toolkit.
 * A library's routines are listed once, as X(name, (parameters)) rows that all return an int status.
 * tables/rows.h adds the rows of routines that Python can call. */
#pragma once

#include "core/dtype.h"

/* What a routine returns if the installed library lacks it. */
#define BZ_MISSING_ROUTINE (-1)

#define BZ_ROUTINE_POINTER(name, parameters) int(*name) parameters; /* NOLINT(bugprone-macro-parentheses) */
#define BZ_ROUTINE_NAME(name, parameters) #name,

/* A dtype's place among the four pointers of a routine that comes in each precision. */
static inline int bz_precision(bz_dtype dtype) { return dtype - BZ_F32; }

#define BZ_MAX_SYMBOL 64
static inline int bz_symbol_count(const char *name) { return strchr(name, '{') == NULL ? 1 : 4; }
/* Spells out a name such as "cublas{S,D,C,Z}gemm" for one precision; false if that one's part is empty. */
bool bz_spell_symbol(const char *name, int precision, char symbol[BZ_MAX_SYMBOL]);

/* Fills `table`, a struct of BZ_ROUTINE_POINTERs, from the library called "cublas", "nvrtc" and so on.
 * `names` ends with NULL; one with braces fills four pointers. Does nothing once the table is full. If the library is
 * not installed, the error names the command that installs it. */
int bz_load_library(const char *library, const char *const *names, void *table);

/* Makes the library that holds `routine` leave the process's signal handlers alone. */
void bz_disarm_signal_calls(void *routine);

/* library.h: NVIDIA's libraries, loaded on first use. Nothing is linked, so building needs no toolkit.
 * A library's routines are listed once, as X(name, (parameters)) rows that all return an int status. */
#pragma once

#include "core/base.h"

/* What a routine returns if the installed library lacks it. */
#define BZ_MISSING_ROUTINE (-1)

#define BZ_ROUTINE_POINTER(name, parameters) int(*name) parameters; /* NOLINT(bugprone-macro-parentheses) */
#define BZ_ROUTINE_NAME(name, parameters) #name,

/* Fills `table`, a struct of BZ_ROUTINE_POINTERs, from the library called "cublas", "nvrtc" and so on.
 * `names` ends with NULL. Does nothing once the table is full. If the library is not installed, the error
 * names the command that installs it. */
int bz_load_library(const char *library, const char *const *names, void *table);

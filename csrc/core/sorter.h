/* sorter.h: a device's routines that sort, select, search and tally. All data is dense, on the device and not empty.
 * The order is NumPy's: NaN last, both zeros equal, complex numbers by real and then imaginary part. */
#pragma once

#include "core/device.h"
#include "core/dtype.h"

typedef struct {
    bool descending;    /* NaN is last all the same */
    bool stable;        /* equal elements must keep their order */
    PyArrayObject *kth; /* NULL, or the only places that need their right elements, with a partition around each */
} bz_ordering;

typedef struct {
    bz_ordering ordering;
    bz_dtype dtype;
    int64_t rows, length; /* a row has at least two elements */
    const char *in;
    char *values;     /* the sorted rows, or NULL */
    int64_t *indices; /* the columns that they came from, or NULL */
} bz_sort_job;

/* Each target takes 8 KiB of a GPU block's shared memory. */
#define BZ_MAX_TARGETS 7

typedef struct {
    bz_dtype dtype; /* real */
    int64_t rows, length;
    int targets; /* in each row */
    const char *in;
    const int64_t *places; /* in the sorted row, for each target */
    char *values;          /* the elements that would be there */
} bz_select_job;

typedef struct {
    bz_dtype dtype;
    const char *sorted, *wanted;
    int64_t length, count; /* of those two */
    int64_t *places;
    bool right; /* after equal elements, not before them */
} bz_search_job;

typedef struct {
    bz_dtype dtype; /* real; an integer type if there are no edges */
    const char *values;
    int64_t count, bins;
    const double *edges;   /* bins + 1 that never fall, or NULL if each value is the number of its bin */
    const double *weights; /* or NULL */
    char *totals;          /* float64 with weights, otherwise int64; values that are in no bin are left out */
} bz_tally_job;

struct bz_sorter {
    int (*sort)(bz_device *device, const bz_sort_job *job);
    int (*select)(bz_device *device, const bz_select_job *job);
    int (*search)(bz_device *device, const bz_search_job *job);
    int (*tally)(bz_device *device, const bz_tally_job *job);
};

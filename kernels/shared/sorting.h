/* sorting.h: the arguments of the kernels that sort, select, search and tally. */
#ifndef BZ_SHARED_SORTING
#define BZ_SHARED_SORTING

#include "shared/types.h"

enum { NETWORK_THREADS = 512, RADIX = 256, COUNTING_THREADS = 512, TALLY_THREADS = 512 };
enum { SEARCH_THREADS = 512, SEARCH_BATCH = 4 };
enum { SELECT_BITS = 11, SELECT_RADIX = 1 << SELECT_BITS };

typedef struct {
    const void *in;
    void *values; /* either result may be null */
    i64 *indices;
    i64 rows, length;
    i32 descending;
} SortRows;

typedef struct {
    SortRows sort;
    u32 log_width;  /* rows are padded to a power of two */
    u32 reciprocal; /* of the length, times 2^32 and rounded up */
} NetworkArguments;

typedef struct {
    SortRows sort;
    void *keys[2];       /* passes alternate between these, and the last writes to the first */
    void *spare_indices; /* alternates with the memory of sort.indices */
    void *totals;        /* zeroed: [row][byte][digit] */
    void *board;         /* zeroed: [row][tile][digit] */
    u32 *varying;        /* zeroed: for each row, a bit for each byte in which its ranks differ */
    u32 blocks_per_row, byte;
} RadixArguments;

typedef struct {
    u64 rank;   /* the digits that have been chosen */
    u64 passed; /* how many elements are known to come earlier */
} SelectTarget;

typedef struct {
    const void *in;
    const i64 *places; /* [row][target], as are the next two */
    void *values;
    SelectTarget *targets; /* zeroed */
    u64 *counts;           /* zeroed: [row][target][digit] */
    i64 length;
    u32 blocks_per_row, shift;
} SelectArguments;

typedef struct {
    const void *sorted, *wanted;
    i64 *places;
    i64 length, count;
    u32 levels; /* of the tree in shared memory */
} SearchArguments;

typedef struct {
    const void *values;
    const f64 *weights, *edges;
    void *totals;
    i64 count, bins;
    u32 copies; /* of the totals in each block's shared memory: a power of two, or 0 */
} TallyArguments;

/* Bins per unit, if the edges were evenly spaced. */
static inline f64 bin_density(const f64 *edges, i64 bins) { return (f64)bins / (edges[bins] - edges[0]); }

/* The bin of a value between the outer edges. A bin includes its left edge, and the last one both. */
static inline i64 bin_of(f64 value, const f64 *edges, i64 bins, f64 first, f64 density)
{
    const f64 estimate = (value - first) * density;
    i64 bin = estimate < (f64)bins ? (i64)estimate : bins - 1;
    if (edges[bin] <= value && value < edges[bin + 1])
        return bin;
    bin = 0;
    for (i64 span = bins; span > 1; span -= span / 2)
        bin += edges[bin + span / 2] <= value ? span / 2 : 0;
    return bin;
}

#endif

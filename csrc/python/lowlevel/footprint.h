/* footprint.h: the elements that a routine touches through a pointer, in the words of the signature tables.
 * Matrices are column-major. Sizes are not negative, and small enough to add. */
#pragma once

#include "core/shape.h"

enum { BZ_FOOTPRINT_AXES = 3 };

/* Steps count elements. */
typedef struct {
    int64_t lengths[BZ_FOOTPRINT_AXES], steps[BZ_FOOTPRINT_AXES];
} bz_footprint;

/* The elements from the first that is touched to the last, or INT64_MAX if there are more. */
int64_t bz_footprint_span(const bz_footprint *footprint);
/* True if all that is touched belongs to an array, when the pointer is that of its first element. */
bool bz_footprint_fits(const bz_footprint *footprint, const bz_region *array);

#ifdef BZ_TABLE_WORDS

static inline int64_t min(int64_t a, int64_t b) { return bz_min(a, b); }

static inline bz_footprint matrix(int64_t rows, int64_t columns, int64_t lead)
{
    return (bz_footprint){{rows, columns, 1}, {1, lead, 0}};
}

static inline bz_footprint batch(bz_footprint each, int64_t count, int64_t stride)
{
    each.lengths[2] = count;
    each.steps[2] = stride;
    return each;
}

static inline bz_footprint run(int64_t count) { return matrix(bz_max(count, 0), 1, 0); }
static inline bz_footprint runs(int64_t length, int64_t count) { return matrix(length, count, length); }
static inline bz_footprint unstated(void) { return run(0); }
/* A negative increment goes backwards over the same elements. */
static inline bz_footprint vector(int64_t count, int64_t increment) { return matrix(1, count, bz_abs(increment)); }
static inline bz_footprint square(int64_t n, int64_t lead) { return matrix(n, n, lead); }
/* Only for 32-bit sizes. */
static inline bz_footprint squares(int64_t n, int64_t lead, int64_t count)
{
    return batch(square(n, lead), count, n * lead);
}

/* n (n + 1) / 2, as two factors that cannot overflow. */
static inline bz_footprint packed(int64_t n) { return runs(n | 1, (n + 1) / 2); }

/* The matrix that has this shape once `op` is applied. */
static inline bz_footprint operand(int64_t op, int64_t rows, int64_t columns, int64_t lead)
{
    return op == 0 ? matrix(rows, columns, lead) : matrix(columns, rows, lead);
}

/* `scalar` is the address of a number that is padded with zeros to a complex128. */
static inline bz_footprint unless_zero(int64_t scalar, bz_footprint footprint)
{
    const int64_t *bits = (const int64_t *)scalar;
    return bits[0] == 0 && bits[1] == 0 ? unstated() : footprint;
}

/* How many singular vectors of this length a job stores apart from the matrix. */
static inline int64_t vectors(int64_t job, int64_t length, int64_t other_length)
{
    return job == 'A' ? length : job == 'S' ? min(length, other_length) : 0;
}

#endif

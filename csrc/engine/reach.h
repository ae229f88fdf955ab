/* reach.h: how far an array of indices reaches: the largest of its elements and their complements.
 * They all fit an axis if that is below its length. It is remembered until they change, since finding it takes a wait.
 */
#pragma once

#include "core/array.h"

/* No less than the reach of `indices`; INT64_MAX if nothing is known. */
int64_t bz_known_reach_of(const bz_array *indices);
/* `writes` is what their buffer counted when `reach` was, or began to be, found. */
void bz_remember_reach(const bz_array *indices, int64_t reach, uint64_t writes);

/* For fresh indices that are made to lie in [0, length). NULL is ignored. */
static inline void bz_vouch_for(const bz_array *indices, int64_t length)
{
    if (indices != NULL)
        bz_remember_reach(indices, length - 1, indices->buffer->known.writes);
}

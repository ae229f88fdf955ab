/* sort.h: sorting, selecting, searching and tallying, for arrays of any layout. A NULL array gives NULL or -1. */
#pragma once

#include "core/array.h"
#include "core/sorter.h"

/* Orders `a` along `axis`, and stores new references where they are asked for: the elements in the memory
 * order of `a`, and the indices that they came from in C order. On failure the caller still drops both. */
int bz_sort(bz_array *a, int axis, const bz_ordering *ordering, bz_array **values, bz_array **indices);
/* What a sort of each row of a real matrix would put at that row's `places`, which are clipped to the row. There
 * are at most BZ_MAX_TARGETS in a row, and neither matrix is empty. Pays for long rows only. */
bz_array *bz_select(bz_array *rows, bz_array *places);
/* Where each of `wanted` would go in the vector `sorted`, once both have their common type. */
bz_array *bz_search_sorted(bz_array *sorted, bz_array *wanted, bool right);
/* A vector of `bins` totals, as in bz_tally_job. `edges` and `weights`, of the size of `values`, may be NULL. */
bz_array *bz_tally(bz_array *values, int64_t bins, bz_array *edges, bz_array *weights);

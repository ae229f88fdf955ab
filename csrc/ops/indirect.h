/* indirect.h: reads and writes at computed places. Offsets count bytes, and are not checked.
 * A NULL array gives NULL or -1. */
#pragma once

#include "ops/input.h"

/* A `base` with the shape of `like`, all of whose elements are the one `shift` bytes into `table`. */
bz_array *bz_origin_of(bz_array *table, const bz_array *like, int64_t shift);
/* For each element of `base`, the one `offsets` further on; the offsets broadcast to its shape. */
bz_array *bz_gather(bz_array *base, bz_array *offsets);
/* Where `mask` holds, stores `values` at `offsets` beyond each element of `base`. With a `loop` on the
 * dtype of `base` they are combined with what is there, in any order; with 0, one store to a place wins. */
int bz_scatter(bz_array *base, bz_input offsets, bz_input values, bz_input mask, int loop);
/* The elements of `values` where `mask`, of the same shape, holds; in C order. Waits for their number. */
bz_array *bz_compress(bz_array *values, bz_array *mask);
/* A mask of the elements of `keys` that no later one, in C order, equals. Keys are in [0, limit). */
bz_array *bz_last_occurrences(bz_array *keys, int64_t limit);
/* The positions, in C order, of a mask's true elements. Waits for their number. */
bz_array *bz_flat_nonzero(bz_array *mask);

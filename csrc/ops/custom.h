/* custom.h: what a user's ufunc needs before it goes on the tape. Its loops are compiled at their first call on a
 * device, so that a fault in the source is raised there and not by a flush. */
#pragma once

#include "ops/input.h"

typedef struct {
    bz_input inputs[BZ_MAX_INPUTS]; /* with pointers as the tape takes them */
    int owned_count;
    bz_array *owned[BZ_MAX_INPUTS];
} bz_custom_call;

/* `out` may be NULL. bz_end_custom_call follows, even after a failure. */
int bz_start_custom_call(bz_custom_call *call, int loop, const bz_input *inputs, const bz_array *out);
void bz_end_custom_call(bz_custom_call *call);

/* bz_reduce or bz_scan for a custom op. With no identity, it refuses to reduce nothing. */
bz_array *bz_fold_custom(bz_code code, bz_op op, bz_array *a, bz_axes axes, bz_dtype dtype);

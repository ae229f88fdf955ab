#include "python/lowlevel/footprint.h"

int64_t bz_footprint_span(const bz_footprint *footprint)
{
    int64_t span = 1, reach;
    bool overflows = false;
    for (int a = 0; a < BZ_FOOTPRINT_AXES; a++) {
        if (footprint->lengths[a] == 0)
            return 0;
        overflows |= __builtin_mul_overflow(footprint->lengths[a] - 1, footprint->steps[a], &reach);
        overflows |= __builtin_add_overflow(span, reach, &span);
    }
    return overflows ? INT64_MAX : span;
}

static bool is_dense(const bz_region *array)
{
    int64_t covered = array->itemsize;
    for (int d = 0; d < array->ndim; d++)
        if (array->dims[d] > 1 && array->strides[d] == covered) {
            covered *= array->dims[d];
            d = -1;
        }
    return covered == bz_product(array->ndim, array->dims) * array->itemsize;
}

/* Spends, out of the `room` along the array's axes, what the footprint's axes from `a` on need. */
static bool goes_along_axes(const bz_footprint *footprint, int a, const bz_region *array, int64_t *room)
{
    if (a == BZ_FOOTPRINT_AXES)
        return true;
    const int64_t moves = footprint->lengths[a] - 1;
    if (moves == 0 || footprint->steps[a] == 0)
        return goes_along_axes(footprint, a + 1, array, room);
    for (int d = 0; d < array->ndim; d++) {
        const int64_t stride = array->strides[d] / array->itemsize;
        if (stride <= 0 || array->strides[d] % array->itemsize != 0 || footprint->steps[a] % stride != 0)
            continue;
        const int64_t used = moves * (footprint->steps[a] / stride);
        room[d] -= used;
        if (room[d] > 0 && goes_along_axes(footprint, a + 1, array, room))
            return true;
        room[d] += used;
    }
    return false;
}

bool bz_footprint_fits(const bz_footprint *footprint, const bz_region *array)
{
    const int64_t span = bz_footprint_span(footprint), size = bz_product(array->ndim, array->dims);
    if (span == 0 || size == 0 || span == INT64_MAX)
        return span == 0;
    if (is_dense(array))
        return span <= size;
    int64_t room[BZ_MAXDIMS];
    bz_copy_dims(array->ndim, room, array->dims);
    return goes_along_axes(footprint, 0, array, room);
}

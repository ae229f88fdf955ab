#include "ops/indirect.h"

#include "core/views.h"
#include "engine/transfer.h"
#include "ops/elementwise.h"
#include "ops/reduce.h"

/* Up to this many keys, comparing all pairs is cheaper than a table. */
enum { FEW_KEYS = 512 };
/* Up to this many values, a scan and a scatter need no kernel of their own. */
enum { FEW_VALUES = 8192 };

bz_array *bz_gather(bz_array *base, bz_array *offsets)
{
    if (bz_common_device(2, (bz_input[]){BZ_IN(base), BZ_IN(offsets)}, NULL) == NULL)
        return NULL;
    BZ_AUTO bz_array *out = bz_empty(bz_device_of(base), base->dtype, base->ndim, base->shape, NULL);
    const bz_operation operation = {.code = BZ_GATHER,
                                    .result = base->dtype,
                                    .count = 2,
                                    .in = {{.array = base, .as = base->dtype}, {.array = offsets, .as = BZ_I64}}};
    return out == NULL || bz_defer(out, &operation) < 0 ? NULL : BZ_NEWREF(out);
}

/* A scatter may land anywhere in its buffer, so nothing that it reads may be there. */
static bz_array *apart_from(const bz_array *target, bz_array *a)
{
    const bool shared = a->buffer == target->buffer || (a->buffer->exported && target->buffer->exported);
    return shared ? bz_copy(a, a->dtype, NPY_KEEPORDER) : BZ_NEWREF(a);
}

int bz_scatter(bz_array *base, bz_input offsets, bz_input values, bz_input mask, int loop)
{
    const bz_input inputs[] = {offsets, values, mask};
    if (base == NULL || bz_common_device(3, inputs, base) == NULL || bz_require_writable(base) < 0)
        return -1;
    const bz_dtype types[] = {BZ_I64, base->dtype, BZ_BOOL};
    bz_operation operation = {.code = BZ_SCATTER, .loop = loop, .result = base->dtype, .count = 3};
    int status = 0, bound = 0;
    for (; bound < 3 && status == 0; bound++) {
        bz_argument *in = &operation.in[bound];
        status = bz_bind(&inputs[bound], types[bound], in);
        if (in->array != NULL && (in->array = apart_from(base, in->array)) == NULL)
            status = -1;
    }
    if (status == 0)
        status = bz_defer(base, &operation);
    while (bound > 0)
        Py_XDECREF(operation.in[--bound].array);
    return status;
}

static bz_array *positions_of(const bz_array *a)
{
    int64_t steps[BZ_MAXDIMS];
    bz_dense_strides(a->ndim, a->shape, NULL, 1, steps);
    return bz_counting(bz_device_of(a), 0, a->ndim, a->shape, steps);
}

bz_array *bz_origin_of(bz_array *table, const bz_array *like, int64_t shift)
{
    static const int64_t still[BZ_MAXDIMS];
    return like == NULL ? NULL : bz_view(table, shift, like->ndim, like->shape, still);
}

static int pack_by_ranks(bz_array *values, bz_array *mask, bz_array *out, bz_array *count)
{
    const int itemsize = bz_itemsize(values->dtype);
    BZ_AUTO bz_array *ranks = bz_scan(BZ_ADD, mask, 0, mask->size <= INT32_MAX ? BZ_I32 : BZ_I64);
    BZ_AUTO bz_array *offsets = bz_binary(BZ_MULTIPLY, ranks, ((bz_input){.dtype = BZ_I64, .value.i64 = itemsize}));
    BZ_AUTO bz_array *base = bz_origin_of(out, offsets, -itemsize);
    if (bz_scatter(base, BZ_IN(offsets), BZ_IN(values), BZ_IN(mask), 0) < 0)
        return -1;
    if (count == NULL)
        return 0;
    BZ_AUTO bz_array *last = positions_of(ranks);
    BZ_SET(last, bz_binary(BZ_EQUAL, last, mask->size - 1));
    BZ_SET(base, bz_origin_of(count, ranks, 0));
    return bz_scatter(base, BZ_IN(0), BZ_IN(ranks), BZ_IN(last), 0);
}

static bool packs_directly(const bz_array *values)
{
    return bz_device_of(values)->backend->packs && values->size > FEW_VALUES;
}

/* Packs the chosen values into `out` in one pass, and stores their number in `count` if that is not NULL. */
static int pack(bz_array *values, bz_array *mask, bz_array *out, bz_array *count)
{
    BZ_AUTO bz_array *flat = bz_flatten(values), *chosen = flat == NULL ? NULL : bz_flatten(mask);
    if (chosen == NULL)
        return -1;
    if (!packs_directly(values))
        return pack_by_ranks(flat, chosen, out, count);
    BZ_AUTO bz_array *base = bz_origin_of(out, flat, 0);
    const bz_operation operation = {.code = BZ_PACK,
                                    .result = flat->dtype,
                                    .count = 3,
                                    .in = {{.array = flat, .as = flat->dtype},
                                           {.array = chosen, .as = BZ_BOOL},
                                           {.as = BZ_I64, .value.i64 = count == NULL ? -1 : count->offset}},
                                    .axes = 1};
    return base == NULL ? -1 : bz_defer(base, &operation);
}

/* Room for all of `values`, and for a count: at the end of the same buffer, if one operation is to write both. */
static bz_array *room_for(const bz_array *values, bz_array **count)
{
    const int itemsize = bz_itemsize(values->dtype);
    const int64_t end = bz_round_up(values->size * itemsize, sizeof(bz_value));
    const int64_t size = packs_directly(values) ? (end + (int64_t)sizeof(bz_value)) / itemsize : values->size;
    BZ_AUTO bz_array *room = bz_empty(bz_device_of(values), values->dtype, 1, &size, NULL);
    if (room == NULL)
        return NULL;
    *count = packs_directly(values) ? bz_array_over(room->buffer, BZ_I64, end, 0, NULL, NULL)
                                    : bz_empty(bz_device_of(values), BZ_I64, 0, NULL, NULL);
    return *count == NULL ? NULL : BZ_NEWREF(room);
}

static bz_array *count_then_pack(bz_array *values, bz_array *mask)
{
    bz_value count;
    BZ_AUTO bz_array *total = bz_reduce_all(BZ_ADD, mask);
    if (bz_read_value(total, BZ_I64, &count) < 0)
        return NULL;
    BZ_AUTO bz_array *out = bz_empty(bz_device_of(mask), values->dtype, 1, &count.i64, NULL);
    return out == NULL || (count.i64 > 0 && pack(values, mask, out, NULL) < 0) ? NULL : BZ_NEWREF(out);
}

bz_array *bz_compress(bz_array *values, bz_array *mask)
{
    bz_device *device = bz_common_device(2, (bz_input[]){BZ_IN(values), BZ_IN(mask)}, NULL);
    if (device == NULL)
        return NULL;
    /* Room for every value saves a pass, unless counting is cheap beside the packing, or the room is dear. */
    if (values->buffer == device->counting || device->backend->goes_in_order || values->size == 0 ||
        (size_t)values->size * bz_itemsize(values->dtype) > device->total_bytes / 16)
        return count_then_pack(values, mask);
    bz_value count;
    /* Only the caller and its index hold the mask of a[a > 0]. A wrong guess costs time, and nothing else. */
    const bool fleeting = Py_REFCNT(mask) <= 2 && mask->buffer->arrays == 1;
    BZ_AUTO bz_array *total = NULL, *room = room_for(values, &total);
    if (room == NULL || pack(values, mask, room, total) < 0 ||
        (fleeting ? bz_read_sparing(total, BZ_I64, &count, mask) : bz_read_value(total, BZ_I64, &count)) < 0)
        return NULL;
    room->size = room->shape[0] = count.i64;
    return count.i64 >= values->size / 4 ? BZ_NEWREF(room) : bz_copy(room, room->dtype, NPY_CORDER);
}

static bz_array *last_by_pairs(bz_array *keys)
{
    BZ_AUTO bz_array *row = bz_flatten(keys), *column = bz_new_axis(row, 1);
    BZ_AUTO bz_array *work = bz_binary(BZ_EQUAL, column, row), *positions = work == NULL ? NULL : positions_of(row);
    BZ_SET(work, bz_where(work, positions, 0));
    BZ_SET(work, bz_without_axes(bz_reduce(BZ_MAXIMUM, work, bz_axis_bit(1), BZ_I64), bz_axis_bit(1)));
    BZ_SET(work, bz_binary(BZ_EQUAL, work, positions));
    return bz_reshape(work, keys->ndim, keys->shape);
}

bz_array *bz_last_occurrences(bz_array *keys, int64_t limit)
{
    if (keys == NULL || keys->size <= FEW_KEYS)
        return keys == NULL ? NULL : last_by_pairs(keys);
    /* Only the entries that the keys name are ever touched. */
    const bz_dtype dtype = keys->size <= INT32_MAX ? BZ_I32 : BZ_I64;
    BZ_AUTO bz_array *table = bz_empty(bz_device_of(keys), dtype, 1, &limit, NULL);
    BZ_AUTO bz_array *base = bz_origin_of(table, keys, 0), *positions = positions_of(keys);
    BZ_AUTO bz_array *offsets = bz_binary(BZ_MULTIPLY, keys, bz_itemsize(dtype));
    const int maximum = bz_find_loop(BZ_MAXIMUM, (bz_dtype[]){dtype, dtype});
    if (bz_scatter(base, BZ_IN(offsets), BZ_IN(0), BZ_IN(1), 0) < 0 ||
        bz_scatter(base, BZ_IN(offsets), BZ_IN(positions), BZ_IN(1), maximum) < 0)
        return NULL;
    BZ_AUTO bz_array *winners = bz_gather(base, offsets);
    return bz_binary(BZ_EQUAL, winners, positions);
}

bz_array *bz_flat_nonzero(bz_array *mask)
{
    BZ_AUTO bz_array *positions = mask == NULL ? NULL : positions_of(mask);
    return bz_compress(positions, mask);
}

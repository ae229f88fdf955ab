/* index.c: reads and writes through a resolved index. */
#include "ops/index.h"

#include "core/errors.h"
#include "core/views.h"
#include "engine/foresight.h"
#include "engine/reach.h"
#include "engine/transfer.h"
#include "ops/at_hand.h"
#include "ops/elementwise.h"
#include "ops/indirect.h"
#include "ops/reduce.h"

/* The index's view, with `ndim` more axes where the selectors' shape goes. NULL strides stand still. */
static bz_array *view_with(const bz_index *index, int ndim, const int64_t *dims, const int64_t *strides)
{
    int64_t all_dims[3 * BZ_MAXDIMS], all_strides[3 * BZ_MAXDIMS];
    if (index->ndim + ndim > BZ_MAXDIMS)
        return BZ_RAISE(PyExc_IndexError, "number of dimensions must be within [0, %d]", BZ_MAXDIMS);
    for (int d = 0; d < index->ndim + ndim; d++) {
        const int own = d - index->place, kept = own < 0 ? d : d - ndim;
        const bool added = own >= 0 && own < ndim;
        all_dims[d] = added ? dims[own] : index->dims[kept];
        all_strides[d] = !added ? index->strides[kept] : strides == NULL ? 0 : strides[own];
    }
    return bz_view(index->source, index->shift, index->ndim + ndim, all_dims, all_strides);
}

/* Lines up an array in the selectors' shape with the result of view_with. */
static bz_array *aligned(const bz_index *index, bz_array *a)
{
    BZ_AUTO bz_array *view = BZ_NEWREF(a);
    for (int d = index->place; d < index->ndim && view != NULL; d++)
        BZ_SET(view, bz_new_axis(view, view->ndim));
    return BZ_NEWREF(view);
}

static bz_array *sole_mask(const bz_index *index)
{
    bz_array *mask = index->selectors[0].array;
    return index->selector_count == 1 && mask->dtype == BZ_BOOL && mask->size > 0 ? mask : NULL;
}

static bz_array *view_under_mask(const bz_index *index)
{
    const bz_selector *mask = &index->selectors[0];
    return view_with(index, mask->array->ndim, mask->array->shape, index->source->strides + mask->axis);
}

int bz_check_positions(bz_array *indices, int axis, int64_t length)
{
    if (indices->size == 0 || bz_known_reach_of(indices) < length)
        return 0;
    const uint64_t writes = indices->buffer->known.writes;
    BZ_AUTO bz_array *positions = bz_cast(indices, BZ_I64), *work = bz_unary(BZ_INVERT, positions);
    BZ_SET(work, bz_binary(BZ_MAXIMUM, positions, work));
    Py_CLEAR(positions);
    BZ_SET(work, bz_reduce_all(BZ_MAXIMUM, work));
    bz_value farthest, highest;
    if (bz_read_value(work, BZ_I64, &farthest) < 0)
        return -1;
    bz_remember_reach(indices, farthest.i64, writes);
    if (farthest.i64 < length)
        return 0;
    BZ_SET(work, bz_reduce_all(BZ_MAXIMUM, indices));
    if (bz_read_value(work, BZ_I64, &highest) < 0)
        return -1;
    return bz_check_position(highest.i64 == farthest.i64 ? highest.i64 : ~farthest.i64, axis, length);
}

/* Replaces each mask by the flat positions of its true elements, and checks all the indices. */
static int prepare_selectors(bz_index *index, int *spans, bz_shape *shape)
{
    shape->ndim = 0;
    for (int i = 0; i < index->selector_count; i++) {
        bz_selector *selector = &index->selectors[i];
        spans[i] = selector->array->dtype == BZ_BOOL ? selector->array->ndim : 1;
        if (bz_common_device(1, (bz_input[]){BZ_IN(selector->array)}, index->source) == NULL)
            return -1;
        if (selector->array->dtype == BZ_BOOL) {
            bz_array *positions = bz_flat_nonzero(selector->array);
            if (positions == NULL)
                return -1;
            BZ_SET(selector->array, positions);
            selector->checked = true;
        }
        if (!bz_broadcast_with(shape, selector->array->ndim, selector->array->shape)) {
            BZ_AUTO PyObject *own = bz_dims_tuple(selector->array->ndim, selector->array->shape);
            return own == NULL ? -1
                               : BZ_FAIL(PyExc_IndexError,
                                         "shape mismatch: an indexing array of shape %S could "
                                         "not be broadcast together with those before it",
                                         own);
        }
    }
    for (int i = 0; i < index->selector_count && bz_product(shape->ndim, shape->dims) > 0; i++) {
        const bz_selector *own = &index->selectors[i];
        if (!own->checked && bz_check_positions(own->array, own->axis, index->source->shape[own->axis]) < 0)
            return -1;
    }
    return 0;
}

/* How far the flat `positions` within `ndim` axes are from the first. */
static bz_array *distances(bz_array *positions, int ndim, const int64_t *dims, const int64_t *strides)
{
    int64_t size = bz_product(ndim, dims), stride = 0;
    if (ndim == 0 || size == 0 || bz_reshape_strides(ndim, dims, strides, 1, &size, 1, &stride))
        return bz_binary(BZ_MULTIPLY, positions, stride);
    BZ_AUTO bz_array *slow = bz_binary(BZ_FLOOR_DIVIDE, positions, dims[ndim - 1]);
    BZ_AUTO bz_array *fast = bz_binary(BZ_REMAINDER, positions, dims[ndim - 1]);
    BZ_SET(slow, distances(slow, ndim - 1, dims, strides));
    BZ_SET(fast, bz_binary(BZ_MULTIPLY, fast, strides[ndim - 1]));
    return bz_binary(BZ_ADD, slow, fast);
}

static bz_array *from_front(bz_array *positions, int64_t length)
{
    BZ_AUTO bz_array *negative = bz_binary(BZ_LESS, positions, 0), *wrapped = bz_binary(BZ_ADD, positions, length);
    return bz_where(negative, wrapped, positions);
}

/* The selected places in an array with the source's shape and these strides. */
static bz_array *offsets_of(const bz_index *index, const int *spans, const int64_t *strides)
{
    BZ_AUTO bz_array *total = NULL;
    for (int i = 0; i < index->selector_count; i++) {
        const bz_selector *selector = &index->selectors[i];
        const int64_t *dims = index->source->shape + selector->axis;
        BZ_AUTO bz_array *term = bz_cast(selector->array, BZ_I64);
        if (!index->from_front)
            BZ_SET(term, from_front(term, bz_product(spans[i], dims)));
        BZ_SET(term, distances(term, spans[i], dims, strides + selector->axis));
        BZ_SET(total, i == 0 ? BZ_NEWREF(term) : bz_binary(BZ_ADD, total, term));
    }
    return BZ_NEWREF(total);
}

/* A view of the one element, which is no Python object: it serves only as an operand, and loops pay for no more. */
static void view_element(const bz_index *index, bz_array *element)
{
    element->buffer = index->source->buffer;
    element->offset = index->source->offset + index->shift;
    element->dtype = index->source->dtype;
    element->size = 1;
    element->ndim = 0;
}

static int copy_element(bz_array *to, const bz_input *from)
{
    bz_operation copy;
    copy.code = BZ_CAST;
    copy.loop = 0;
    copy.result = to->dtype;
    copy.count = 1;
    return bz_bind(from, to->dtype, &copy.in[0]) < 0 ? -1 : bz_defer(to, &copy);
}

static bz_array *pick(const bz_index *index)
{
    bz_array element;
    view_element(index, &element);
    if (index->source->size > 1 && bz_notice_pick(&element) < 0)
        return NULL;
    BZ_AUTO bz_array *out = bz_empty(bz_device_of(&element), element.dtype, 0, NULL, NULL);
    return out == NULL || copy_element(out, &(bz_input){.array = &element, .dtype = element.dtype}) < 0
               ? NULL
               : BZ_NEWREF(out);
}

/* `value` is a number or a device scalar, so it cannot overlap the element. */
static int store(const bz_index *index, const bz_input *value)
{
    bz_array element;
    view_element(index, &element);
    return bz_common_device(1, value, &element) == NULL || copy_element(&element, value) < 0
               ? -1
               : bz_notice_store(&element);
}

bz_array *bz_index_get(bz_index *index)
{
    if (index->is_element)
        return pick(index);
    if (index->selector_count == 0) {
        bz_array *source = index->source;
        BZ_AUTO bz_array *view = bz_view(source, index->shift, index->ndim, index->dims, index->strides);
        const bool copies = index->copies || bz_is_scalar(source);
        return copies ? bz_copy(view, source->dtype, NPY_KEEPORDER) : BZ_NEWREF(view);
    }
    if (sole_mask(index) != NULL && index->ndim == 0) {
        BZ_AUTO bz_array *values = view_under_mask(index);
        const bool is_at_hand = values != NULL && bz_is_at_hand(values) && bz_is_at_hand(sole_mask(index));
        return (is_at_hand ? bz_compress_at_hand : bz_compress)(values, sole_mask(index));
    }
    int spans[2 * BZ_MAXDIMS];
    bz_shape shape;
    if (prepare_selectors(index, spans, &shape) < 0)
        return NULL;
    BZ_AUTO bz_array *base = view_with(index, shape.ndim, shape.dims, NULL);
    BZ_AUTO bz_array *offsets = base == NULL ? NULL : offsets_of(index, spans, index->source->strides);
    BZ_SET(offsets, aligned(index, offsets));
    return bz_gather(base, offsets);
}

/* `value` in the shape of `target`. As in NumPy, it may have more leading axes if they have length one. */
static bz_array *fitted(bz_array *value, const bz_array *target)
{
    int extra = 0;
    while (extra < value->ndim - target->ndim && value->shape[extra] == 1)
        extra++;
    if (extra == 0 && bz_has_shape(value, target->ndim, target->shape))
        return BZ_NEWREF(value);
    BZ_AUTO bz_array *trimmed = bz_drop_axes(value, bz_all_axes(extra));
    return bz_broadcast_to(trimmed, target->ndim, target->shape);
}

static bool fit(bz_input *value, const bz_array *target, bz_array **holder)
{
    if (target != NULL && value->array != NULL)
        value->array = *holder = fitted(value->array, target);
    return target != NULL && !PyErr_Occurred();
}

/* A mask of the selected places that are not selected again later. */
static bz_array *final_writes(const bz_index *index, const int *spans)
{
    int64_t steps[BZ_MAXDIMS], limit = 1;
    for (int i = index->selector_count - 1; i >= 0; i--) {
        for (int d = index->selectors[i].axis + spans[i] - 1; d >= index->selectors[i].axis; d--) {
            steps[d] = limit;
            limit *= index->source->shape[d];
        }
    }
    BZ_AUTO bz_array *work = offsets_of(index, spans, steps);
    BZ_SET(work, bz_last_occurrences(work, limit));
    return aligned(index, work);
}

/* True if the index arrays, which are no masks, name single elements, and a good part of all that they could. */
static bool covers_much(const bz_index *index, int64_t count)
{
    int64_t places = 1;
    for (int i = 0; i < index->selector_count; i++)
        places *= index->source->shape[index->selectors[i].axis];
    return index->ndim == 0 && count >= places / 4 && count < INT32_MAX;
}

/* Notes in `table` the last position, counted from one, that selects each place. It goes through the indices once for
 * each part of the table that fits in a GPU's cache, unless there are too many parts for that to pay. */
static int note_last_positions(const bz_index *index, const int *spans, bz_array *table, const bz_array *like)
{
    enum { PART_BITS = 24, MOST_PARTS = 8 };
    int64_t steps[BZ_MAXDIMS], counts[BZ_MAXDIMS], parts = bz_ceil_div((int64_t)table->buffer->nbytes, 1 << PART_BITS);
    parts = parts > MOST_PARTS || bz_device_of(table)->ordinal < 0 ? 1 : parts;
    for (int i = 0; i < index->selector_count; i++)
        steps[index->selectors[i].axis] = table->strides[i];
    bz_dense_strides(like->ndim, like->shape, NULL, 1, counts);
    BZ_AUTO bz_array *positions = bz_counting(bz_device_of(table), 1, like->ndim, like->shape, counts);
    BZ_AUTO bz_array *origin = bz_origin_of(table, positions, 0);
    const int maximum = bz_find_loop(BZ_MAXIMUM, (bz_dtype[]){BZ_I32, BZ_I32});
    for (int part = 0; part < parts; part++) {
        BZ_AUTO bz_array *offsets = offsets_of(index, spans, steps), *inside = NULL;
        if (parts > 1) {
            inside = bz_binary(BZ_RIGHT_SHIFT, offsets, (int)PART_BITS);
            BZ_SET(inside, bz_binary(BZ_EQUAL, inside, part));
        }
        if (bz_scatter(origin, BZ_IN(offsets), BZ_IN(positions), parts > 1 ? BZ_IN(inside) : BZ_IN(1), maximum) < 0)
            return -1;
    }
    return 0;
}

/* Random writes cost much more than random reads, unless they stay in the cache. So a narrow table notes which value
 * each place is to get, and then the places fetch theirs, in order. */
static int scatter_by_table(const bz_index *index, const int *spans, bz_array *values)
{
    const int count = index->selector_count;
    int64_t dims[BZ_MAXDIMS], strides[BZ_MAXDIMS];
    for (int i = 0; i < count; i++) {
        dims[i] = index->source->shape[index->selectors[i].axis];
        strides[i] = index->source->strides[index->selectors[i].axis];
    }
    bz_device *device = bz_device_of(index->source);
    BZ_AUTO bz_array *target = bz_view(index->source, index->shift, count, dims, strides), *flat = bz_flatten(values);
    BZ_AUTO bz_array *table = target == NULL || flat == NULL ? NULL : bz_full(device, BZ_I32, count, dims, BZ_IN(0));
    if (table == NULL || note_last_positions(index, spans, table, values) < 0)
        return -1;
    BZ_AUTO bz_array *work = bz_binary(BZ_MAXIMUM, table, 1), *origin = bz_origin_of(flat, table, 0);
    BZ_SET(work, bz_cast(work, BZ_I64));
    BZ_SET(work, bz_binary(BZ_SUBTRACT, work, 1));
    BZ_SET(work, bz_binary(BZ_MULTIPLY, work, flat->strides[0]));
    BZ_SET(work, bz_gather(origin, work));
    return bz_scatter(target, BZ_IN(0), BZ_IN(work), BZ_IN(table), 0);
}

/* 1 if the index is one long array whose places rise, as those from `nonzero` do. Finding out takes a wait, which is
 * little beside the search for repeats that it saves. */
static int rises(const bz_index *index)
{
    enum { LONG_INDEX = 1 << 20 };
    bz_array *places = index->selectors[0].array;
    if (index->selector_count > 1 || places->ndim != 1 || places->size < LONG_INDEX)
        return 0;
    BZ_AUTO bz_array *earlier = bz_slice(places, 0, 0, places->size - 1, 1);
    BZ_AUTO bz_array *work = earlier == NULL ? NULL : bz_slice(places, 0, 1, places->size - 1, 1);
    BZ_SET(work, bz_binary(BZ_GREATER, work, earlier));
    BZ_SET(earlier, work == NULL ? NULL : bz_binary(BZ_GREATER_EQUAL, earlier, 0));
    BZ_SET(work, bz_binary(BZ_LOGICAL_AND, work, earlier));
    BZ_SET(work, bz_reduce_all(BZ_LOGICAL_AND, work));
    bz_value answer;
    return bz_read_value(work, BZ_BOOL, &answer) < 0 ? -1 : answer.boolean;
}

static int scatter_through(bz_index *index, bz_input value, int loop)
{
    int masks = 0;
    for (int i = 0; i < index->selector_count; i++)
        masks += index->selectors[i].array->dtype == BZ_BOOL;
    const bool may_repeat = masks < index->selector_count && !index->distinct;
    int spans[2 * BZ_MAXDIMS];
    bz_shape shape;
    if (prepare_selectors(index, spans, &shape) < 0)
        return -1;
    BZ_AUTO bz_array *base = view_with(index, shape.ndim, shape.dims, NULL), *values = NULL;
    if (!fit(&value, base, &values))
        return -1;
    bool varies = false;
    for (int d = index->place; d < index->place + shape.ndim && values != NULL; d++)
        varies |= values->shape[d] > 1 && values->strides[d] != 0;
    const bool ordered = shape.ndim == 1 && bz_device_of(base)->backend->goes_in_order;
    const int distinct = may_repeat && varies && loop == 0 && !ordered && base->size > 0 ? rises(index) : 1;
    if (distinct < 0)
        return -1;
    const bool contested = !distinct;
    if (contested && masks == 0 && covers_much(index, base->size))
        return scatter_by_table(index, spans, values);
    BZ_AUTO bz_array *winners = contested ? final_writes(index, spans) : NULL;
    if (contested && winners == NULL)
        return -1;
    BZ_AUTO bz_array *offsets = offsets_of(index, spans, index->source->strides);
    BZ_SET(offsets, aligned(index, offsets));
    return bz_scatter(base, index->selector_count == 0 ? BZ_IN(0) : BZ_IN(offsets), value,
                      contested ? BZ_IN(winners) : BZ_IN(1), loop);
}

int bz_index_set(bz_index *index, bz_input value, int loop)
{
    BZ_AUTO bz_array *target = NULL, *values = NULL;
    if (bz_require_writable(index->source) < 0)
        return -1;
    if (index->is_element && loop == 0 && (value.array == NULL || bz_is_scalar(value.array)))
        return store(index, &value);
    if (index->selector_count == 0 && loop == 0) {
        if (index->is_element && value.array != NULL && value.array->ndim > 0)
            return BZ_FAIL(PyExc_ValueError, "setting an array element with a sequence.");
        target = bz_view(index->source, index->shift, index->ndim, index->dims, index->strides);
        if (!fit(&value, target, &values) || bz_assign(target, value) < 0)
            return -1;
        return index->is_element ? bz_notice_store(target) : 0;
    }
    /* One value for everything under a mask needs no count of the mask, and so no wait. */
    if (loop != 0 || sole_mask(index) == NULL ||
        (value.array != NULL && value.array->ndim > index->ndim - index->place))
        return scatter_through(index, value, loop);
    target = view_under_mask(index);
    if (!fit(&value, target, &values))
        return -1;
    BZ_AUTO bz_array *mask = aligned(index, sole_mask(index));
    BZ_AUTO bz_array *done = bz_choose((bz_input[]){BZ_IN(mask), value, BZ_IN(target)}, target);
    return done == NULL ? -1 : 0;
}

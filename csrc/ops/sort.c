#include "ops/sort.h"

#include "core/ledger.h"
#include "core/views.h"
#include "ops/elementwise.h"

/* Readies the arrays that are not NULL. Results are fresh, so nothing can be waiting to read them. */
static int realize_all(int count, bz_array *const *arrays)
{
    if (bz_charge_routine(count, arrays) < 0)
        return -1;
    for (int i = 0; i < count; i++)
        if (arrays[i] != NULL && bz_realize(arrays[i], BZ_TO_READ) < 0)
            return -1;
    return 0;
}

static void *data_or_null(const bz_array *a) { return a == NULL ? NULL : bz_data(a); }

/* Along the last axis of C-contiguous arrays. */
static int sort_rows(bz_array *rows, const bz_ordering *ordering, bz_array *values, bz_array *indices)
{
    BZ_LOCKED(device, bz_device_of(rows));
    if (device == NULL || realize_all(3, (bz_array *[]){rows, values, indices}) < 0)
        return -1;
    const int64_t length = rows->shape[rows->ndim - 1];
    const bz_sort_job job = {*ordering,     rows->dtype,          rows->size / length,  length,
                             bz_data(rows), data_or_null(values), data_or_null(indices)};
    return device->backend->sorter->sort(device, &job);
}

/* Where the sorted rows go: `result` itself if they are dense there, otherwise an array to copy them from. */
static bz_array *rows_for(bz_array *result, const int *axes)
{
    BZ_AUTO bz_array *rows = bz_transpose(result, axes);
    if (rows == NULL || bz_is_c_contiguous(rows))
        return BZ_NEWREF(rows);
    return bz_empty(bz_device_of(rows), rows->dtype, rows->ndim, rows->shape, NULL);
}

static int copy_back(bz_array *result, const int *axes, bz_array *rows)
{
    if (rows == NULL || rows->buffer == result->buffer)
        return 0;
    BZ_AUTO bz_array *target = bz_transpose(result, axes);
    return bz_assign(target, BZ_IN(rows));
}

int bz_sort(bz_array *a, int axis, const bz_ordering *ordering, bz_array **values, bz_array **indices)
{
    if (a == NULL || (values != NULL && (*values = bz_empty_like(a, a->dtype)) == NULL) ||
        (indices != NULL && (*indices = bz_empty(bz_device_of(a), BZ_I64, a->ndim, a->shape, NULL)) == NULL))
        return -1;
    bz_array *elements = values == NULL ? NULL : *values, *columns = indices == NULL ? NULL : *indices;
    if (a->size == 0 || a->shape[axis] == 1) {
        if (elements != NULL && bz_assign(elements, BZ_IN(a)) < 0)
            return -1;
        return columns == NULL ? 0 : bz_assign(columns, BZ_IN(0));
    }
    /* The other axes keep their memory order, so that rows which are dense already are not moved. */
    int order[BZ_MAXDIMS], axes[BZ_MAXDIMS], count = 0;
    bz_order_of(a, order);
    for (int d = 0; d < a->ndim; d++)
        if (order[d] != axis)
            axes[count++] = order[d];
    axes[count] = axis;
    BZ_AUTO bz_array *rows = bz_transpose(a, axes);
    BZ_SET(rows, bz_contiguous(rows, a->dtype));
    BZ_AUTO bz_array *element_rows = NULL, *column_rows = NULL;
    if (rows == NULL || (elements != NULL && (element_rows = rows_for(elements, axes)) == NULL) ||
        (columns != NULL && (column_rows = rows_for(columns, axes)) == NULL) ||
        sort_rows(rows, ordering, element_rows, column_rows) < 0 || copy_back(elements, axes, element_rows) < 0)
        return -1;
    return copy_back(columns, axes, column_rows);
}

bz_array *bz_select(bz_array *rows, bz_array *places)
{
    bz_device *home = bz_common_device(2, (bz_input[]){BZ_IN(rows), BZ_IN(places)}, NULL);
    if (home == NULL)
        return NULL;
    BZ_AUTO bz_array *clipped = bz_contiguous(places, BZ_I64);
    BZ_SET(clipped, bz_binary(BZ_MINIMUM, clipped, rows->shape[1] - 1));
    BZ_SET(clipped, bz_binary(BZ_MAXIMUM, clipped, 0));
    BZ_AUTO bz_array *dense = clipped == NULL ? NULL : bz_contiguous(rows, rows->dtype);
    BZ_AUTO bz_array *values = dense == NULL ? NULL : bz_empty(home, rows->dtype, 2, places->shape, NULL);
    if (values == NULL)
        return NULL;
    BZ_LOCKED(device, home);
    if (device == NULL || realize_all(3, (bz_array *[]){dense, clipped, values}) < 0)
        return NULL;
    const bz_select_job job = {rows->dtype,    rows->shape[0],        rows->shape[1], (int)places->shape[1],
                               bz_data(dense), data_or_null(clipped), bz_data(values)};
    return device->backend->sorter->select(device, &job) < 0 ? NULL : BZ_NEWREF(values);
}

bz_array *bz_search_sorted(bz_array *sorted, bz_array *wanted, bool right)
{
    bz_device *home = bz_common_device(2, (bz_input[]){BZ_IN(sorted), BZ_IN(wanted)}, NULL);
    if (home == NULL)
        return NULL;
    if (sorted->size == 0 || wanted->size == 0)
        return bz_full(home, BZ_I64, wanted->ndim, wanted->shape, BZ_IN(0));
    const bz_dtype dtype = bz_promote(sorted->dtype, wanted->dtype);
    BZ_AUTO bz_array *table = bz_contiguous(sorted, dtype), *keys = table == NULL ? NULL : bz_contiguous(wanted, dtype);
    BZ_AUTO bz_array *places = keys == NULL ? NULL : bz_empty(home, BZ_I64, keys->ndim, keys->shape, NULL);
    if (places == NULL)
        return NULL;
    BZ_LOCKED(device, home);
    if (device == NULL || realize_all(3, (bz_array *[]){table, keys, places}) < 0)
        return NULL;
    const bz_search_job job = {dtype,      bz_data(table),       bz_data(keys), table->size,
                               keys->size, data_or_null(places), right};
    return device->backend->sorter->search(device, &job) < 0 ? NULL : BZ_NEWREF(places);
}

bz_array *bz_tally(bz_array *values, int64_t bins, bz_array *edges, bz_array *weights)
{
    const bz_input operands[] = {BZ_IN(values), BZ_IN(edges != NULL ? edges : values),
                                 BZ_IN(weights != NULL ? weights : values)};
    bz_device *home = bz_common_device(3, operands, NULL);
    const bz_dtype dtype = weights != NULL ? BZ_F64 : BZ_I64;
    if (home == NULL)
        return NULL;
    if (values->size == 0 || bins == 0)
        return bz_full(home, dtype, 1, &bins, BZ_IN(0));
    BZ_AUTO bz_array *dense = bz_contiguous(values, values->dtype), *bounds = NULL, *amounts = NULL;
    BZ_AUTO bz_array *totals = dense == NULL ? NULL : bz_empty(home, dtype, 1, &bins, NULL);
    if (totals == NULL || (edges != NULL && (bounds = bz_contiguous(edges, BZ_F64)) == NULL) ||
        (weights != NULL && (amounts = bz_contiguous(weights, BZ_F64)) == NULL))
        return NULL;
    BZ_LOCKED(device, home);
    if (device == NULL || realize_all(4, (bz_array *[]){dense, bounds, amounts, totals}) < 0)
        return NULL;
    const bz_tally_job job = {dense->dtype,         bz_data(dense),        dense->size,    bins,
                              data_or_null(bounds), data_or_null(amounts), bz_data(totals)};
    return device->backend->sorter->tally(device, &job) < 0 ? NULL : BZ_NEWREF(totals);
}

#include "ops/pending.h"

#include "engine/record.h"
#include "engine/tape.h"

static bool writes_all_of(const bz_record *record, const bz_array *a)
{
    const bz_access *out = &record->access[0];
    if (out->buffer != a->buffer || a->buffer->data != NULL || a->buffer->writers != 1 || out->offset != a->offset ||
        out->dtype != a->dtype || out->as != a->dtype || bz_owes(&a->buffer->known))
        return false;
    int own = 0;
    for (int d = 0; d < a->ndim; d++) {
        if (a->shape[d] == 1)
            continue;
        if (own == record->ndim || record->dims[own] != a->shape[d] || out->strides[own] != a->strides[d])
            return false;
        own++;
    }
    return own == record->ndim;
}

static bool is_in_memory(const bz_access *access)
{
    return bz_has_memory(access) && access->buffer->data != NULL && access->buffer->writers == 0 &&
           !bz_owes(&access->buffer->known);
}

static bz_array *view_of(const bz_access *access, const bz_array *space)
{
    int64_t strides[BZ_MAXDIMS];
    for (int d = 0, own = 0; d < space->ndim; d++)
        strides[d] = space->shape[d] == 1 ? 0 : access->strides[own++];
    return bz_array_over(access->buffer, access->dtype, access->offset, space->ndim, space->shape, strides);
}

int bz_pending_factors(const bz_array *a, bz_array *factors[2])
{
    const bz_record *record = bz_device_of(a)->tape.records.last;
    if (!bz_engine.fuse || record == NULL || record->code != BZ_APPLY || bz_loops[record->loop].op != BZ_MULTIPLY ||
        !writes_all_of(record, a))
        return 0;
    const bool swapped = record->access[1].dtype != a->dtype;
    const bz_access *first = &record->access[1 + swapped], *second = &record->access[2 - swapped];
    if (!is_in_memory(first) || !is_in_memory(second) || first->dtype != a->dtype ||
        (second->dtype != a->dtype && second->dtype != bz_real_dtype(a->dtype)))
        return 0;
    return (factors[0] = view_of(first, a)) == NULL || (factors[1] = view_of(second, a)) == NULL ? -1 : 1;
}

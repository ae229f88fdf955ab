#include "engine/reach.h"

/* Describes the elements as evenly spaced and rising; false if they are not. */
static bool describe(const bz_array *a, bz_known_reach *span)
{
    *span = (bz_known_reach){a->buffer->known.writes, a->offset, a->size, bz_itemsize(a->dtype), 0, (int)a->dtype};
    if (a->buffer->exported || a->size == 0)
        return false;
    if (bz_is_dense(a))
        return true;
    span->stride = bz_abs(a->strides[0]);
    span->offset += bz_min(a->strides[0], 0) * (a->size - 1);
    return a->shape[0] == a->size && span->stride > 0;
}

static bool contains(const bz_known_reach *whole, const bz_known_reach *part)
{
    const int64_t first = part->offset - whole->offset, last = first + (part->count - 1) * part->stride;
    return whole->count > 0 && whole->writes == part->writes && whole->dtype == part->dtype && first >= 0 &&
           first % whole->stride == 0 && part->stride % whole->stride == 0 && last / whole->stride < whole->count;
}

int64_t bz_known_reach_of(const bz_array *indices)
{
    const bz_knowledge *known = &indices->buffer->known;
    bz_known_reach span;
    int64_t reach = INT64_MAX;
    if (describe(indices, &span))
        for (int i = 0; i < BZ_LENGTH(known->reaches); i++)
            reach = contains(&known->reaches[i], &span) ? bz_min(reach, known->reaches[i].reach) : reach;
    return reach;
}

void bz_remember_reach(const bz_array *indices, int64_t reach, uint64_t writes)
{
    bz_knowledge *known = &indices->buffer->known;
    bz_known_reach span;
    if (writes != known->writes || !describe(indices, &span))
        return;
    span.reach = reach;
    memmove(known->reaches + 1, known->reaches, sizeof known->reaches - sizeof span);
    known->reaches[0] = span;
}

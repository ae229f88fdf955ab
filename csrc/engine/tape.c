/* tape.c: appends records. */
#include "engine/tape.h"

#include "engine/flush.h"
#include "engine/foresight.h"

bz_engine_settings bz_engine = {.fuse = true, .tape_limit = 384};

static int64_t constants_made;

/* `axes` lists the axes of `space` that the record keeps. */
static void add_array(bz_record *record, const bz_array *a, bz_dtype as, const bz_array *space, const int *axes)
{
    bz_access *access = bz_record_add(record, a->buffer, a->offset, a->dtype, as);
    const int missing = space->ndim - a->ndim;
    for (int d = 0; d < record->ndim; d++) {
        const int own = axes[d] - missing;
        access->strides[d] = own < 0 || a->shape[own] == 1 ? 0 : a->strides[own];
    }
}

static bz_record *make_record(const bz_array *out, const bz_operation *operation, const bz_array *space)
{
    int axes[BZ_MAXDIMS], ndim = 0;
    for (int d = 0; d < space->ndim; d++)
        if (space->shape[d] != 1)
            axes[ndim++] = d;
    bz_record *record = bz_record_new(operation->code, operation->loop, ndim);
    if (record == NULL)
        return NULL;
    record->size = space->size;
    for (int d = 0; d < ndim; d++)
        record->dims[d] = space->shape[axes[d]];
    add_array(record, out, operation->result, space, axes);
    for (int i = 0; i < operation->count; i++) {
        const bz_argument *in = &operation->in[i];
        if (in->array != NULL)
            add_array(record, in->array, in->as, space, axes);
        else
            bz_record_add(record, NULL, ++constants_made, in->as, in->as)->value = in->value;
    }
    if (bz_is_fold(record)) {
        record->access[0].value = operation->identity;
        for (int d = 0; d < ndim; d++)
            record->axes |= (bz_axes)bz_has_axis(operation->axes, axes[d]) << d;
    }
    return record;
}

/* Returns the number of records that the operation took. */
static int append(bz_array *out, const bz_operation *operation)
{
    bz_device *device = bz_device_of(out);
    bz_tape *tape = &device->tape;
    const bz_array *space = operation->code == BZ_REDUCE ? operation->in[0].array : out;
    if (space->size == 0)
        return 0;
    if (tape->length >= tape->set_aside + bz_engine.tape_limit && bz_flush_older_part(device) < 0)
        return -1;
    bz_account *account;
    bz_record *record = bz_find_account(&account) < 0 ? NULL : make_record(out, operation, space);
    if (record == NULL)
        return -1;
    if (out->buffer != device->mailbox) /* reading a value is no operation of the user's */
        record->account = account;
    bz_charge(record->account, BZ_OPERATIONS, 1);
    bz_list_append(&tape->records, record);
    tape->length++;
    return 1;
}

int bz_perform(bz_array *out, const bz_operation *operation)
{
    BZ_LOCKED(device, bz_device_of(out));
    const int appended = device == NULL ? -1 : append(out, operation);
    bz_foresee(out, NULL);
    if (appended <= 0 || bz_realize(out, BZ_TO_READ) == 0)
        return appended < 0 ? -1 : 0;
    /* Writes run in order, so if any is left, the last is this one. */
    bz_record *record = device->tape.records.last;
    while (record != NULL && record->access[0].buffer != out->buffer)
        record = record->previous;
    if (record != NULL && !record->spoiled) {
        bz_list_remove(&device->tape.records, record);
        bz_record_free(record);
        device->tape.length--;
    }
    return -1;
}

int bz_defer(bz_array *out, const bz_operation *operation)
{
    bool exported = out->buffer->exported;
    for (int i = 0; i < operation->count; i++)
        exported |= operation->in[i].array != NULL && operation->in[i].array->buffer->exported;
    if (exported)
        return bz_perform(out, operation);
    const int appended = append(out, operation);
    if (appended > 0)
        bz_foresee(out, operation);
    return appended < 0 ? -1 : 0;
}

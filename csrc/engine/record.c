#include "engine/record.h"

#include "core/errors.h"

enum {
    MAX_SPARES = BZ_SPARES(1024),
    MAX_WIDE_AXES = 24, /* with more, the strides of many inputs would not fit in a kernel's arguments */
};

static bz_record *spares;
static int spare_count;

bz_record *bz_record_new(bz_code code, int loop, int ndim)
{
    const size_t inputs = bz_max(bz_ops[bz_loops[loop].op].inputs, BZ_USUAL_INPUTS);
    const bool usual = inputs == BZ_USUAL_INPUTS;
    if (!usual && ndim > MAX_WIDE_AXES)
        return BZ_RAISE(PyExc_ValueError, "a ufunc of more than %d inputs works on at most %d axes longer than one",
                        BZ_USUAL_INPUTS, MAX_WIDE_AXES);
    bz_record *record = usual ? spares : NULL;
    if (record != NULL) {
        spares = record->next;
        spare_count--;
    } else if ((record = PyMem_Malloc(sizeof *record + (1 + inputs) * sizeof(bz_access))) == NULL) {
        PyErr_NoMemory();
        return NULL;
    }
    record->code = code;
    record->loop = loop;
    record->ndim = ndim;
    record->accesses = 0;
    record->axes = 0;
    record->spoiled = false;
    record->account = NULL;
    record->dims =
        usual && ndim <= BZ_INLINE_DIMS ? record->inline_dims : PyMem_Malloc(sizeof(int64_t) * (2 + inputs) * ndim);
    if (record->dims != NULL)
        return record;
    bz_record_free(record);
    PyErr_NoMemory();
    return NULL;
}

void bz_record_free(bz_record *record)
{
    for (int i = 0; i < record->accesses; i++) {
        bz_buffer *buffer = record->access[i].buffer;
        if (buffer != NULL) {
            *(i == 0 ? &buffer->writers : &buffer->readers) -= 1;
            bz_buffer_release(buffer);
        }
    }
    if (record->dims != record->inline_dims)
        PyMem_Free(record->dims);
    if (spare_count == MAX_SPARES) {
        PyMem_Free(record);
        return;
    }
    record->next = spares;
    spares = record;
    spare_count++;
}

void bz_list_insert(bz_record_list *list, bz_record *place, bz_record_list *items)
{
    if (items->first == NULL)
        return;
    bz_record *before = place == NULL ? list->last : place->previous;
    items->first->previous = before;
    items->last->next = place;
    *(before == NULL ? &list->first : &before->next) = items->first;
    *(place == NULL ? &list->last : &place->previous) = items->last;
    *items = (bz_record_list){NULL, NULL};
}

void bz_list_prepend(bz_record_list *list, bz_record *record)
{
    bz_list_insert(list, list->first, &(bz_record_list){record, record});
}

void bz_list_remove(bz_record_list *list, bz_record *record)
{
    *(record->previous == NULL ? &list->first : &record->previous->next) = record->next;
    *(record->next == NULL ? &list->last : &record->next->previous) = record->previous;
}

void bz_list_free(bz_record_list *list)
{
    for (bz_record *record = list->first, *next; record != NULL; record = next) {
        next = record->next;
        bz_record_free(record);
    }
    *list = (bz_record_list){NULL, NULL};
}

void bz_redirect_input(bz_access *input, bz_buffer *buffer)
{
    bz_buffer *before = input->buffer;
    input->buffer = bz_buffer_retain(buffer);
    buffer->readers++;
    before->readers--;
    bz_buffer_release(before);
}

bz_fold bz_fold_of(const bz_record *record, int *order)
{
    bz_memory_order(record->ndim, 1, (const int64_t *[]){record->access[1].strides}, order);
    return bz_fold_in_order(record->ndim, record->dims, order, record->axes);
}

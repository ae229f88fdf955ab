/* simplify.c: passes over the whole tape, before it is planned. */
#include "engine/plan.h"
#include "engine/tape.h"

static bool drop_dead_records(bz_record_list *records)
{
    const uint64_t needed = bz_new_stamp();
    bool large = false;
    for (bz_record *record = records->last, *previous; record != NULL; record = previous) {
        previous = record->previous;
        const bz_buffer *out = record->access[0].buffer;
        if (!bz_is_visible(out) && out->plan.stamp != needed) {
            bz_list_remove(records, record);
            bz_record_free(record);
            continue;
        }
        large |= record->size >= BZ_LARGE;
        for (int i = 1; i < record->accesses; i++)
            if (record->access[i].buffer != NULL)
                record->access[i].buffer->plan.stamp = needed;
    }
    return large;
}

int bz_simplify(bz_record_list *records)
{
    if (!drop_dead_records(records))
        return 0;
    if (bz_engine.fuse && bz_inline_views(records) < 0)
        return -1;
    return drop_dead_records(records);
}

bz_record *bz_cheapest_cut(const bz_record_list *records)
{
    const uint64_t stamp = bz_new_stamp();
    int length = 0;
    for (bz_record *record = records->first; record != NULL; record = record->next, length++) {
        for (int i = 0; i < record->accesses; i++) {
            if (!bz_has_memory(&record->access[i]))
                continue;
            bz_marks *marks = bz_marks_for(&record->access[i].buffer->plan, stamp);
            if (marks->written < 0)
                marks->written = length;
            marks->read = length;
        }
    }
    /* A buffer is in flight from its first use to its last, or to the end if users can see it. */
    double bytes = 0, fewest = HUGE_VAL;
    bz_record *cut = NULL;
    int position = 0;
    for (bz_record *record = records->first; record != NULL; record = record->next, position++) {
        for (int i = 0; i < record->accesses; i++) {
            bz_buffer *buffer = record->access[i].buffer;
            if (!bz_has_memory(&record->access[i]) || buffer->data != NULL)
                continue;
            if (buffer->plan.written == position) {
                bytes += (double)buffer->nbytes;
                buffer->plan.written = -1;
            }
            if (buffer->plan.read == position && !bz_is_visible(buffer)) {
                bytes -= (double)buffer->nbytes;
                buffer->plan.read = -1;
            }
        }
        if (2 * position >= length && bytes <= fewest) {
            fewest = bytes;
            cut = record->next;
        }
    }
    return cut;
}

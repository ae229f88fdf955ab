/* unroll.c: turns a short reduction over all pairs, as in ((a[:, None] - b) ** 2).sum(-1), into a plain formula.
 * That fuses with a reduction after it, so the table of pairs need never be stored. */
#include "engine/rewrite.h"

enum {
    MAX_TERMS = 16,
    FEWEST_REPEATS = 16, /* of each input, which then comes from the cache */
    FEWEST_POINTS = 1 << 18,
    RESULTS_PER_TERM = 1 << 14, /* to repay the microsecond that the host spends on it */
};

/* The reduction without its axis, in the form of a record, which the copies take their space from. */
typedef struct {
    bz_record_list *records;
    const bz_record *reduction;
    int axis;
    bz_record *space;
} unrolling;

static void without_axis(const unrolling *job, const int64_t *from, int64_t *to)
{
    for (int d = 0; d < job->space->ndim; d++)
        to[d] = from[d + (d >= job->axis)];
}

static int64_t repeats_of(const unrolling *job, const bz_access *view)
{
    int64_t repeats = 1;
    for (int d = 0; d < job->reduction->ndim; d++)
        repeats *= d != job->axis && view->strides[d] == 0 ? job->reduction->dims[d] : 1;
    return repeats;
}

/* The records that compute `view`; above `limit` if that is too many, or an input would stream from memory. */
static int formula_length(const bz_rewriting *state, const unrolling *job, const bz_access *view, int limit)
{
    const bz_record *producer = bz_producer_of(state, view);
    if (producer == NULL)
        return !bz_has_memory(view) || repeats_of(job, view) >= FEWEST_REPEATS ? 0 : limit + 1;
    if (!bz_reads_as_written(job->reduction, view, producer))
        return limit + 1;
    int length = 1;
    for (int j = 1; j < producer->accesses && length <= limit; j++)
        length += bz_is_indirect(producer, j) ? 0 : formula_length(state, job, &producer->access[j], limit - length);
    return length;
}

/* Copies an input so that each term's part of it lies along the result's fastest axis. */
static int transpose_input(bz_rewriting *state, const unrolling *job, bz_record *reader, bz_access *input,
                           const int *order)
{
    int axes[BZ_MAXDIMS], ndim = 0;
    int64_t size = 1;
    for (int i = 0; i < reader->ndim; i++) {
        if (input->strides[order[i]] != 0) {
            axes[ndim++] = order[i];
            size *= reader->dims[order[i]];
        }
    }
    BZ_AUTO_BUFFER bz_buffer *buffer = bz_buffer_new(input->buffer->device, size * bz_itemsize(input->dtype));
    bz_record *copy = buffer == NULL ? NULL : bz_record_new(BZ_CAST, 0, ndim);
    if (copy == NULL)
        return -1;
    bz_access *to = bz_record_add(copy, buffer, 0, input->dtype, input->dtype);
    bz_access *from = bz_record_add(copy, input->buffer, input->offset, input->dtype, input->dtype);
    for (int d = 0; d < ndim; d++) {
        copy->dims[d] = reader->dims[axes[d]];
        from->strides[d] = input->strides[axes[d]];
    }
    copy->size = size;
    bz_dense_strides(ndim, copy->dims, NULL, bz_itemsize(input->dtype), to->strides);
    bz_redirect_input(input, buffer);
    input->offset = 0;
    for (int d = 0; d < ndim; d++)
        input->strides[axes[d]] = to->strides[d];
    bz_note_write(state, copy);
    copy->position = reader->position - 1;
    bz_list_insert(job->records, reader, &(bz_record_list){copy, copy});
    return 0;
}

/* `order` starts with the reduced axis, and goes on as the result lies in memory. */
static int align_inputs(bz_rewriting *state, const unrolling *job, bz_record *record, const int *order)
{
    for (int j = 1; j < record->accesses; j++) {
        bz_access *input = &record->access[j];
        if (!bz_has_memory(input) || bz_is_indirect(record, j))
            continue;
        bz_record *producer = bz_producer_of(state, input);
        const bool scattered = bz_abs(input->strides[order[record->ndim - 1]]) > bz_itemsize(input->dtype);
        if (producer != NULL ? align_inputs(state, job, producer, order) < 0
                             : scattered && transpose_input(state, job, record, input, order) < 0)
            return -1;
    }
    return 0;
}

static void add_term(bz_record *join, const bz_record *term)
{
    const bz_access *result = &term->access[0];
    const bz_dtype as = bz_loops[join->loop].out;
    bz_copy_dims(join->ndim, bz_record_add(join, result->buffer, 0, result->dtype, as)->strides, result->strides);
}

/* Appends loop(left, right) to the copies; with no `left`, the reduction's identity takes its place. */
static bz_record *join(bz_rewriting *state, const unrolling *job, const bz_record *left, const bz_record *right)
{
    const bz_access *result = &job->space->access[0];
    bz_record *record = bz_start_copy(job->space, BZ_APPLY, job->reduction->loop, result, result->as);
    if (record == NULL)
        return NULL;
    if (left == NULL)
        bz_record_add(record, NULL, bz_new_constant(), result->as, result->as)->value = job->reduction->access[0].value;
    else
        add_term(record, left);
    add_term(record, right);
    record->account = job->reduction->account;
    bz_note_write(state, record);
    bz_list_append(&state->copies, record);
    return record;
}

/* Joins the terms as the device would: dealt in turn to its lanes, and those as a tree. Once is enough for the
 * identity, which can change only the sign of a zero. */
static int write_terms(bz_rewriting *state, const unrolling *job, int lanes)
{
    const bz_access *input = &job->reduction->access[1];
    const int terms = (int)job->reduction->dims[job->axis];
    bz_record *totals[MAX_TERMS] = {NULL};
    int64_t strides[BZ_MAXDIMS];
    without_axis(job, input->strides, strides);
    for (int k = 0; k < terms; k++) {
        const bz_access term = {.buffer = input->buffer,
                                .offset = k * input->strides[job->axis],
                                .strides = strides,
                                .dtype = input->dtype};
        const int copied = bz_copy_formula(state, &term);
        if (copied <= 0)
            return copied;
        bz_record **total = &totals[k % lanes], *value = state->copies.last;
        if ((*total = k == 0 || k >= lanes ? join(state, job, *total, value) : value) == NULL)
            return -1;
    }
    for (int reach = 1; reach < bz_min(lanes, terms); reach *= 2)
        for (int lane = 0; lane + reach < bz_min(lanes, terms); lane += 2 * reach)
            if ((totals[lane] = join(state, job, totals[lane], totals[lane + reach])) == NULL)
                return -1;
    return 1;
}

static int replace(bz_rewriting *state, unrolling *job, bz_record *reduction, int lanes)
{
    const bz_access *result = &reduction->access[0];
    bz_record *space = job->space;
    int order[BZ_MAXDIMS] = {job->axis};
    space->size = reduction->size / reduction->dims[job->axis];
    without_axis(job, reduction->dims, space->dims);
    bz_access *out = bz_record_add(space, result->buffer, result->offset, result->dtype, result->as);
    without_axis(job, result->strides, out->strides);
    bz_memory_order(space->ndim, 1, (const int64_t *[]){out->strides}, order + 1);
    for (int i = 1; i < reduction->ndim; i++)
        order[i] += order[i] >= job->axis;
    if (align_inputs(state, job, reduction, order) < 0)
        return -1;
    state->reader = space;
    state->budget = BZ_MAX_RECORDS;
    const int status = write_terms(state, job, lanes);
    if (status <= 0)
        return status;
    const bz_access *total = &state->copies.last->access[0];
    bz_copy_dims(space->ndim, bz_record_add(space, total->buffer, 0, total->dtype, total->as)->strides, total->strides);
    bz_note_write(state, space);
    bz_list_append(&state->copies, space);
    bz_list_insert(job->records, reduction, &state->copies);
    return 1;
}

static bool is_plain_fold(bz_op op)
{
    return op == BZ_ADD || op == BZ_MAXIMUM || op == BZ_MINIMUM || op == BZ_LOGICAL_AND || op == BZ_LOGICAL_OR;
}

int bz_unroll(bz_rewriting *state, bz_record_list *records, bz_record *reduction)
{
    const bz_device *device = reduction->access[0].buffer->device;
    if (reduction->code != BZ_REDUCE || reduction->size < FEWEST_POINTS || device->backend->lanes == NULL ||
        reduction->spoiled || !is_plain_fold(bz_loops[reduction->loop].op) ||
        __builtin_popcountll(reduction->axes) != 1)
        return 0;
    unrolling job = {records, reduction, __builtin_ctzll(reduction->axes), NULL};
    const int64_t terms = reduction->dims[job.axis];
    /* All must fit in one kernel, whose arguments have an address and strides for each of a record's three views. */
    const int room = BZ_MAX_ARGUMENT_BYTES / (3 * 8 * reduction->ndim);
    const bool pays = terms <= MAX_TERMS && reduction->size / terms >= terms * RESULTS_PER_TERM;
    const int limit = !pays ? 0 : (int)(bz_min(room, BZ_MAX_RECORDS) / terms) - 1;
    const int length = formula_length(state, &job, &reduction->access[1], limit);
    if (length == 0 || length > limit)
        return 0;
    /* The last record copies the total to the result. Until then it stands for the space. */
    if ((job.space = bz_record_new(BZ_CAST, 0, reduction->ndim - 1)) == NULL)
        return -1;
    int order[BZ_MAXDIMS];
    const bz_fold fold = bz_fold_of(reduction, order);
    const int status = replace(state, &job, reduction, device->backend->lanes(&fold));
    if (status <= 0) {
        bz_list_free(&state->copies);
        bz_record_free(job.space);
    }
    return status;
}

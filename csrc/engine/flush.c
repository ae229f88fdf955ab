/* flush.c: takes records off the tape and runs them, kernel by kernel. */
#include "engine/flush.h"

#include "core/errors.h"
#include "engine/plan.h"
#include "engine/tape.h"

/* Memory that only the tape keeps alive is given back once it passes this. */
static const size_t held_limit = (size_t)128 << 20;

static int run_group(bz_device *device, const bz_group *group, int peers)
{
    bz_kernel kernel;
    if (!bz_lower(group, &kernel))
        return 0;
    for (int i = 0; i < kernel.operand_count; i++) {
        bz_buffer *buffer = kernel.operands[i].buffer;
        if (buffer != device->counting && bz_buffer_allocate(buffer) < 0)
            return -1;
    }
    kernel.peers = peers;
    device->counters.kernels++;
    if (bz_accountant == NULL)
        return device->backend->run(device, &kernel);
    bz_running_account = bz_charge_kernel(group, &kernel);
    const int status = device->backend->run(device, &kernel);
    bz_running_account = NULL;
    return status;
}

/* How many groups from `first` on look like turns of one loop; negated if each turn needs the one before. */
static int count_peers(const bz_plan *plan, int first)
{
    const bz_group *groups = plan->groups;
    int end = first + 1;
    while (end < plan->count && groups[end].length == groups[first].length &&
           groups[end].space->size == groups[first].space->size)
        end++;
    if (end == first + 1)
        return 1;
    const uint64_t stamp = bz_new_stamp();
    bz_mark_group(&groups[first], stamp);
    return bz_follows_marked(&groups[first + 1], stamp) ? first - end : end - first;
}

/* Keeps the first failure that concerns only one group's results; any other stays raised. */
static bool note_local_failure(PyObject **failure)
{
    if (!PyErr_ExceptionMatches(PyExc_MemoryError) && !PyErr_ExceptionMatches(bz_cuda_error))
        return false;
    PyObject *error = bz_take_error();
    if (*failure == NULL)
        *failure = error;
    else
        Py_DECREF(error);
    return true;
}

/* Runs what it can, and moves the rest to `left`. */
static int run_groups(bz_device *device, bz_plan *plan, bz_record_list *left, PyObject **failure)
{
    const uint64_t stamp = bz_new_stamp();
    int status = 0, peers = 1;
    for (int g = 0, next_run = 0; g < plan->count; g++) {
        bz_group *group = &plan->groups[g];
        if (g == next_run && *failure == NULL) /* after a failure the marks are in use */
            next_run += (int)bz_abs(peers = count_peers(plan, g));
        if (status == 0 && (*failure == NULL || !bz_follows_marked(group, stamp))) {
            if (PyErr_CheckSignals() == 0 && run_group(device, group, g < next_run && peers > 0 ? peers : 1) == 0) {
                bz_list_free(&group->records);
                continue;
            }
            status = note_local_failure(failure) ? 0 : -1;
        }
        bz_mark_group(group, stamp);
        bz_list_insert(left, NULL, &group->records);
    }
    PyObject *error = bz_take_error();
    if (device->backend->submit(device) < 0)
        status = -1;
    bz_restore_error(error);
    return status;
}

static int count_records(const bz_record_list *list)
{
    int count = 0;
    for (const bz_record *record = list->first; record != NULL; record = record->next)
        count++;
    return count;
}

/* Other threads may append to the tape while this waits, so the records to run are taken off it first. */
static int run_tape(bz_device *device, bool whole, PyObject **failure)
{
    bz_tape *tape = &device->tape;
    const int large = bz_simplify(&tape->records);
    if (large < 0)
        return -1;
    bz_record_list due = tape->records;
    bz_record *cut = whole || !large ? NULL : bz_cheapest_cut(&due);
    tape->records = (bz_record_list){cut, cut == NULL ? NULL : due.last};
    if (cut != NULL) {
        due.last = cut->previous;
        due.last->next = cut->previous = NULL;
    }
    bz_plan plan;
    int status = bz_make_plan(device, &due, &plan);
    if (status == 0) {
        status = run_groups(device, &plan, &due, failure);
        bz_free_plan(&plan);
    }
    tape->set_aside = status == 0 ? count_records(&due) : 0;
    bz_list_insert(&tape->records, tape->records.first, &due);
    tape->length = count_records(&tape->records);
    device->held_bytes = 0;
    return status;
}

static int flush(bz_device *device, bool whole, PyObject **failure)
{
    BZ_LOCKED(locked, device);
    if (locked == NULL)
        return -1;
    if (device->tape.flushing)
        return BZ_FAIL(PyExc_RuntimeError,
                       "a signal handler or finaliser needs a result from %s, which is "
                       "in the middle of computing another",
                       device->name);
    if (device->tape.records.first == NULL)
        return 0;
    device->tape.flushing = true;
    const int status = run_tape(device, whole, failure);
    device->tape.flushing = false;
    return status;
}

int bz_flush(bz_device *device)
{
    BZ_AUTO PyObject *failure = NULL;
    return flush(device, true, &failure);
}

int bz_flush_older_part(bz_device *device)
{
    BZ_AUTO PyObject *failure = NULL;
    return flush(device, false, &failure);
}

static int raise_again(PyObject *failure)
{
    bz_restore_error(Py_NewRef(failure));
    return -1;
}

int bz_synchronize(bz_device *device)
{
    BZ_AUTO PyObject *failure = NULL;
    BZ_LOCKED(locked, device);
    if (locked == NULL || flush(device, true, &failure) < 0 || device->backend->wait(device) < 0)
        return -1;
    return failure == NULL ? 0 : raise_again(failure);
}

static bool is_pending(const bz_buffer *buffer, bz_purpose purpose)
{
    return buffer->writers > 0 || (purpose == BZ_TO_WRITE && buffer->readers > 0);
}

int bz_realize(bz_array *a, bz_purpose purpose)
{
    bz_buffer *buffer = a->buffer;
    BZ_AUTO PyObject *failure = NULL;
    BZ_LOCKED(device, buffer->device);
    if (device == NULL)
        return -1;
    const bool crowded = buffer->data == NULL && device->held_bytes > held_limit;
    if ((crowded || is_pending(buffer, purpose)) && flush(device, true, &failure) < 0)
        return -1;
    if (failure != NULL && is_pending(buffer, purpose))
        return raise_again(failure);
    return bz_buffer_allocate(buffer);
}

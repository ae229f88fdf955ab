#include "core/sorter.h"

#include <stdatomic.h>

#include "core/buffer.h"
#include "core/errors.h"
#include "core/threads.h"
#include "shared/sorting.h"

enum { ELEMENTS_PER_TASK = 1 << 14, TALLY_STRIP = 512 };

/* A NumPy matrix over memory of ours; with `rows` 0, a vector. */
static PyArrayObject *wrap(const void *data, bz_dtype dtype, int64_t rows, int64_t length)
{
    const npy_intp dims[] = {rows, length};
    return (PyArrayObject *)PyArray_SimpleNewFromData(rows == 0 ? 1 : 2, dims + (rows == 0),
                                                      bz_dtypes[dtype].type_number, (void *)data);
}

/* Steals a NumPy array of indices, and stores them. */
static int store_indices(int64_t *to, PyObject *indices)
{
    BZ_AUTO PyArrayObject *owned = (PyArrayObject *)indices;
    if (owned != NULL)
        memcpy(to, PyArray_DATA(owned), PyArray_NBYTES(owned));
    return owned == NULL ? -1 : 0;
}

/* Copies elements, in place or not, with their order reversed but NaN still NaN. A second call undoes it. */
static void reverse_order(char *to, const char *from, bz_dtype dtype, int64_t count)
{
    const int64_t nbytes = count * bz_itemsize(dtype), part = bz_itemsize(bz_real_dtype(dtype));
    unsigned char flips[8];
    for (int i = 0; i < 8; i++) {
        const bool has_sign = i % part == (NPY_BYTE_ORDER == NPY_BIG_ENDIAN ? 0 : part - 1);
        flips[i] = dtype == BZ_BOOL ? 1 : !bz_is_inexact(dtype) ? 0xff : has_sign ? 0x80 : 0;
    }
    for (int64_t i = 0; i < nbytes; i++)
        to[i] = (char)(from[i] ^ flips[i % 8]);
}

typedef struct {
    const bz_sort_job *job;
    const char *keys; /* the input, or a copy that sorts the other way */
    int64_t rows_per_task;
    PyArray_SortFunc *sort;
    PyArray_ArgSortFunc *argsort;
    atomic_bool failed;
} sorting;

static void fetch_values(const bz_sort_job *job, int64_t row)
{
    const int size = bz_itemsize(job->dtype);
    const int64_t first = row * job->length;
    for (int64_t i = first; job->values != NULL && i < first + job->length; i++)
        memcpy(job->values + i * size, job->in + (first + job->indices[i]) * size, size);
}

static int sort_row(const sorting *work, int64_t row)
{
    const bz_sort_job *job = work->job;
    const int64_t row_bytes = job->length * bz_itemsize(job->dtype);
    const char *keys = work->keys + row * row_bytes;
    if (job->indices == NULL) {
        if (work->keys != job->values)
            memcpy(job->values + row * row_bytes, keys, row_bytes);
        return work->sort(job->values + row * row_bytes, job->length, NULL);
    }
    int64_t *indices = job->indices + row * job->length;
    for (int64_t i = 0; i < job->length; i++)
        indices[i] = i;
    const int status = work->argsort((void *)keys, indices, job->length, NULL);
    fetch_values(job, row);
    return status;
}

static void sort_some_rows(void *context, int64_t task, int worker)
{
    (void)worker;
    sorting *work = context;
    const int64_t first = task * work->rows_per_task, stop = bz_min(first + work->rows_per_task, work->job->rows);
    for (int64_t row = first; row < stop; row++)
        if (sort_row(work, row) < 0)
            work->failed = true;
}

static int sort_rows(const bz_sort_job *job, const char *keys)
{
    const PyArray_ArrFuncs *routines = PyDataType_GetArrFuncs(bz_descr(job->dtype));
    const NPY_SORTKIND kind = job->ordering.stable ? NPY_STABLESORT : NPY_QUICKSORT;
    sorting work = {
        job, keys, bz_ceil_div(ELEMENTS_PER_TASK, job->length), routines->sort[kind], routines->argsort[kind], false};
    if (work.sort == NULL || work.argsort == NULL)
        return BZ_FAIL(bz_unsupported, "this NumPy has no C routine that sorts %S", bz_descr(job->dtype));
    PyThreadState *thread = PyEval_SaveThread();
    bz_parallel_for(bz_ceil_div(job->rows, work.rows_per_task), bz_thread_count(), sort_some_rows, &work);
    PyEval_RestoreThread(thread);
    return work.failed ? BZ_FAIL(PyExc_MemoryError, "no room to sort %lld elements", (long long)job->length) : 0;
}

static int partition_rows(const bz_sort_job *job, const char *keys)
{
    if (job->indices == NULL && keys != job->values)
        memcpy(job->values, keys, job->rows * job->length * bz_itemsize(job->dtype));
    BZ_AUTO PyArrayObject *rows = wrap(job->indices == NULL ? job->values : keys, job->dtype, job->rows, job->length);
    if (rows == NULL)
        return -1;
    if (job->indices == NULL)
        return PyArray_Partition(rows, job->ordering.kth, 1, NPY_INTROSELECT);
    if (store_indices(job->indices, PyArray_ArgPartition(rows, job->ordering.kth, 1, NPY_INTROSELECT)) < 0)
        return -1;
    for (int64_t row = 0; row < job->rows; row++)
        fetch_values(job, row);
    return 0;
}

static int sort(bz_device *device, const bz_sort_job *job)
{
    int (*const arrange)(const bz_sort_job *, const char *) = job->ordering.kth != NULL ? partition_rows : sort_rows;
    const int64_t count = job->rows * job->length;
    if (!job->ordering.descending)
        return arrange(job, job->in);
    BZ_AUTO_BUFFER bz_buffer *scratch = NULL;
    if (job->indices != NULL && (scratch = bz_buffer_allocated(device, count * bz_itemsize(job->dtype))) == NULL)
        return -1;
    char *keys = scratch != NULL ? scratch->data : job->values;
    reverse_order(keys, job->in, job->dtype, count);
    const int status = arrange(job, keys);
    if (scratch == NULL)
        reverse_order(keys, keys, job->dtype, count);
    return status;
}

/* One place at a time, which NumPy does with vector instructions, and each only in what lies beyond the last. */
static int select_in_row(const bz_select_job *job, char *row, const int64_t *places, char *values)
{
    const int64_t size = bz_itemsize(job->dtype);
    for (int64_t settled = 0;;) {
        int64_t next = job->length;
        for (int t = 0; t < job->targets; t++)
            next = places[t] >= settled ? bz_min(next, places[t]) : next;
        if (next == job->length)
            break;
        const int64_t place = next - settled;
        BZ_AUTO PyArrayObject *rest = wrap(row + settled * size, job->dtype, 0, job->length - settled);
        BZ_AUTO PyArrayObject *kth = rest == NULL ? NULL : wrap(&place, BZ_I64, 0, 1);
        if (kth == NULL || PyArray_Partition(rest, kth, 0, NPY_INTROSELECT) < 0)
            return -1;
        settled = next + 1;
    }
    for (int t = 0; t < job->targets; t++)
        memcpy(values + t * size, row + places[t] * size, size);
    return 0;
}

static int select_elements(bz_device *device, const bz_select_job *job)
{
    const int64_t size = bz_itemsize(job->dtype), row_bytes = job->length * size;
    BZ_AUTO_BUFFER bz_buffer *copy = bz_buffer_allocated(device, row_bytes);
    int status = copy == NULL ? -1 : 0;
    for (int64_t row = 0; status == 0 && row < job->rows; row++) {
        memcpy(copy->data, job->in + row * row_bytes, row_bytes);
        status =
            select_in_row(job, copy->data, job->places + row * job->targets, job->values + row * job->targets * size);
    }
    return status;
}

static int search(bz_device *device, const bz_search_job *job)
{
    (void)device;
    BZ_AUTO PyArrayObject *sorted = wrap(job->sorted, job->dtype, 0, job->length);
    BZ_AUTO PyArrayObject *wanted = sorted == NULL ? NULL : wrap(job->wanted, job->dtype, 0, job->count);
    const NPY_SEARCHSIDE side = job->right ? NPY_SEARCHRIGHT : NPY_SEARCHLEFT;
    return wanted == NULL ? -1
                          : store_indices(job->places, PyArray_SearchSorted(sorted, (PyObject *)wanted, side, NULL));
}

/* The bin of each value in a strip, or a number that is no bin's. */
static void find_bins(const bz_tally_job *job, int64_t start, int64_t count, int64_t *bins)
{
    const char *strip = job->values + start * bz_itemsize(job->dtype);
    if (job->edges == NULL) {
        bz_cast_elements(bins, BZ_I64, strip, job->dtype, count);
        return;
    }
    double values[TALLY_STRIP];
    bz_cast_elements(values, BZ_F64, strip, job->dtype, count);
    const double first = job->edges[0], last = job->edges[job->bins], density = bin_density(job->edges, job->bins);
    for (int64_t i = 0; i < count; i++)
        bins[i] =
            values[i] >= first && values[i] <= last ? bin_of(values[i], job->edges, job->bins, first, density) : -1;
}

static void tally_strip(bz_tally_job job, int64_t start, int64_t count)
{
    int64_t bins[TALLY_STRIP];
    find_bins(&job, start, count, bins);
    for (int64_t i = 0; i < count; i++) {
        if ((uint64_t)bins[i] >= (uint64_t)job.bins)
            continue;
        if (job.weights != NULL)
            ((double *)job.totals)[bins[i]] += job.weights[start + i];
        else
            ((int64_t *)job.totals)[bins[i]]++;
    }
}

static int tally(bz_device *device, const bz_tally_job *job)
{
    (void)device;
    PyThreadState *thread = PyEval_SaveThread();
    memset(job->totals, 0, job->bins * 8);
    for (int64_t start = 0; start < job->count; start += TALLY_STRIP)
        tally_strip(*job, start, bz_min(TALLY_STRIP, job->count - start));
    PyEval_RestoreThread(thread);
    return 0;
}

const struct bz_sorter bz_host_sorter = {sort, select_elements, search, tally};

#include "engine/foresight.h"

#include <math.h>

#include "engine/transfer.h"

/* A window takes about as long to download as one element. It opens once picking elements has led to so many waits,
 * which bounds the waits that it can add. */
enum { WINDOW_BYTES = 32 << 10, WAITS_BEFORE_WINDOW = 3 };

typedef struct bz_window {
    int64_t start, length;
    char bytes[]; /* `length` of the buffer's, then a flag for each that is no longer known */
} bz_window;

static unsigned waits;

static bool fills_buffer(const bz_array *a) { return a->buffer->nbytes == (size_t)bz_itemsize(a->dtype); }

static char *place_in_window(const bz_array *a)
{
    bz_window *window = a->buffer->seen.window;
    if (window == NULL || a->offset < window->start ||
        a->offset + bz_itemsize(a->dtype) > window->start + window->length)
        return NULL;
    return window->bytes + (a->offset - window->start);
}

bool bz_recall(const bz_array *a, bz_value *value)
{
    const bz_seen *seen = &a->buffer->seen;
    if ((!seen->has_value && seen->window == NULL) || a->buffer->exported)
        return false;
    const char *place = seen->has_value && fills_buffer(a) ? seen->value : place_in_window(a);
    const int size = bz_itemsize(a->dtype);
    if (place == NULL || (place != seen->value && memchr(place + seen->window->length, true, size) != NULL))
        return false;
    memcpy(value, place, size);
    return true;
}

/* `value` is NULL if it is unknown. */
static void store(const bz_array *a, const bz_value *value)
{
    bz_seen *seen = &a->buffer->seen;
    seen->has_value = value != NULL && fills_buffer(a);
    if (seen->has_value)
        memcpy(seen->value, value, bz_itemsize(a->dtype));
    if (seen->window == NULL)
        return;
    for (int64_t i = 0, at = a->offset - seen->window->start; i < bz_itemsize(a->dtype); i++, at++) {
        if (at >= 0 && at < seen->window->length) {
            seen->window->bytes[at] = value == NULL ? '\0' : ((const char *)value)[i];
            seen->window->bytes[at + seen->window->length] = (char)(value == NULL);
        }
    }
}

void bz_remember(const bz_array *a, const bz_value *value, unsigned writes)
{
    waits++;
    if (writes == a->buffer->seen.writes)
        store(a, value);
}

/* Powers of integers may raise, and what the reciprocal of zero is depends on the processor. */
static bool is_plain_ufunc(bz_op op)
{
    return op < BZ_OP_COUNT && bz_ops[op].ufunc != NULL && bz_ops[op].outputs == 1 && op != BZ_POWER &&
           op != BZ_RECIPROCAL;
}

/* True for what every device computes to the same bits, so long as the result is no NaN. */
static bool is_exact(const bz_loop *loop)
{
    if (bz_is_complex(loop->in[0]) || loop->in[0] == BZ_F16)
        return false;
    switch (loop->op) {
    case BZ_ADD:
    case BZ_SUBTRACT:
    case BZ_MULTIPLY:
    case BZ_DIVIDE:
    case BZ_SQUARE:
    case BZ_SQRT:
    case BZ_NEGATIVE:
    case BZ_ABSOLUTE:
    case BZ_ISNAN:
    case BZ_ISFINITE:
        return true;
    default:
        return bz_ops[loop->op].flags & BZ_COMPARES || (!bz_is_inexact(loop->in[0]) && is_plain_ufunc(loop->op));
    }
}

/* Devices may differ on casts of reals that are out of range, and on the bits of a NaN. */
static bool convert(bz_value *value, bz_dtype from, bz_dtype to)
{
    const bz_value own = *value;
    if (from == to)
        return true;
    if (bz_is_inexact(from) && (bz_is_integer(to) || bz_is_complex(from) || from == BZ_F16 || to == BZ_F16))
        return false;
    bz_cast_elements(value, to, &own, from, 1);
    return !bz_is_complex(to) && !(to == BZ_F32 ? isnan(value->f32) : to == BZ_F64 && isnan(value->f64));
}

static bool evaluate(const bz_operation *operation, bz_value *result)
{
    bz_value inputs[BZ_MAX_INPUTS];
    char *data[BZ_MAX_INPUTS + 1];
    for (int i = 0; i < operation->count; i++) {
        const bz_argument *in = &operation->in[i];
        if (in->array == NULL)
            inputs[i] = in->value;
        else if (in->array->size != 1 || !bz_recall(in->array, &inputs[i]) ||
                 !convert(&inputs[i], in->array->dtype, in->as))
            return false;
        data[i] = (char *)&inputs[i];
    }
    if (operation->code == BZ_CAST && operation->count == 1) {
        *result = inputs[0];
        return convert(result, operation->in[0].as, operation->result);
    }
    if (operation->code != BZ_APPLY || !is_exact(&bz_loops[operation->loop]))
        return false;
    const bz_loop *loop = &bz_loops[operation->loop];
    data[operation->count] = (char *)result;
    loop->host(data, &(npy_intp){1}, (npy_intp[BZ_MAX_INPUTS + 1]){0}, loop->extra);
    return !(loop->out == BZ_F32 ? isnan(result->f32) : loop->out == BZ_F64 && isnan(result->f64));
}

void bz_foresee(const bz_array *out, const bz_operation *operation)
{
    if (operation == NULL || out->size != 1 || operation->code == BZ_SCATTER) {
        bz_buffer_changed(out->buffer);
        return;
    }
    bz_value value;
    out->buffer->seen.writes++;
    store(out, evaluate(operation, &value) && convert(&value, operation->result, out->dtype) ? &value : NULL);
}

static int open_window(bz_array *element)
{
    bz_buffer *buffer = element->buffer;
    const unsigned writes = buffer->seen.writes;
    const int64_t start = element->offset / WINDOW_BYTES * WINDOW_BYTES;
    const int64_t length = bz_min(WINDOW_BYTES, (int64_t)buffer->nbytes - start);
    BZ_AUTO bz_array *bytes = bz_array_over(buffer, BZ_U8, start, 1, &length, &(int64_t){1});
    BZ_AUTO PyArrayObject *host = bz_download(bytes);
    if (host == NULL)
        return -1;
    /* Another thread may have written meanwhile. Without memory for a window, reads wait as before. */
    bz_window *window = writes == buffer->seen.writes ? PyMem_Calloc(1, sizeof *window + 2 * length) : NULL;
    if (window != NULL) {
        window->start = start;
        window->length = length;
        memcpy(window->bytes, PyArray_DATA(host), length);
        PyMem_Free(buffer->seen.window);
        buffer->seen.window = window;
    }
    return 0;
}

int bz_notice_element(bz_array *element)
{
    bz_seen *seen = &element->buffer->seen;
    const bool has_waited = seen->waits_then != waits;
    bz_value value;
    seen->waits_then = waits;
    if (!has_waited || element->buffer->exported || bz_recall(element, &value) || ++seen->waits < WAITS_BEFORE_WINDOW)
        return 0;
    seen->waits = 0;
    return open_window(element);
}

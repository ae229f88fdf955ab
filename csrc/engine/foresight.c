#include "engine/foresight.h"

#include "engine/transfer.h"

/* Filling a window, or settling one, takes about as long as twenty steps of the device. These counts keep that from
 * costing much more than it saves, whatever the program does next. */
enum {
    WAITS_BEFORE_WINDOW = 3,
    PICKS_BEFORE_WINDOW = 32,
    STORES_BEFORE_OWING = 16,
    MOST_RELUCTANCE = 8,
    LEAST_BYTES = 32 << 10,
    MOST_BYTES = 16 << 20,
    BYTES_PER_STEP = 1024, /* of transfer that one saved step is worth, with a margin */
};

static unsigned waits;

static bool fills_buffer(const bz_array *a) { return a->buffer->nbytes == (size_t)bz_itemsize(a->dtype); }

/* Where the element is in its buffer's window, or -1. */
static int64_t place_in_window(const bz_array *a)
{
    const bz_window *window = a->buffer->known.window;
    const int64_t place = window == NULL ? -1 : a->offset - window->start;
    return place < 0 || place + bz_itemsize(a->dtype) > window->length ? -1 : place;
}

bool bz_recall(const bz_array *a, bz_value *value)
{
    const bz_knowledge *known = &a->buffer->known;
    if ((!known->has_value && known->window == NULL) || a->buffer->exported)
        return false;
    if (known->has_value && fills_buffer(a)) {
        memcpy(value, known->value, sizeof known->value);
        return true;
    }
    const int64_t place = place_in_window(a);
    if (place < 0 || memchr(known->window->bytes + known->window->length + place, true, bz_itemsize(a->dtype)) != NULL)
        return false;
    memcpy(value, known->window->bytes + place, bz_itemsize(a->dtype));
    known->window->hits++;
    return true;
}

/* `value` is NULL if it is unknown. The element may lie partly in the window. */
static void note(const bz_array *a, const bz_value *value)
{
    bz_knowledge *known = &a->buffer->known;
    bz_window *window = known->window;
    known->has_value = value != NULL && fills_buffer(a);
    if (known->has_value)
        memcpy(known->value, value, sizeof known->value);
    if (window == NULL)
        return;
    const int64_t place = a->offset - window->start;
    const int64_t from = bz_max(place, 0), count = bz_min(place + bz_itemsize(a->dtype), window->length) - from;
    if (count > 0 && value != NULL)
        memcpy(window->bytes + from, (const char *)value + (from - place), count);
    if (count > 0)
        memset(window->bytes + window->length + from, value == NULL, count);
}

void bz_remember(const bz_array *a, const bz_value *value, uint64_t writes)
{
    waits++;
    if (writes == a->buffer->known.writes)
        note(a, value);
}

void bz_follow_write(const bz_array *out, const bz_value *value)
{
    out->buffer->known.writes++;
    note(out, value);
}

bool bz_owe(const bz_array *out, const bz_value *value)
{
    bz_knowledge *known = &out->buffer->known;
    bz_window *window = known->window;
    if (window == NULL) {
        if (!fills_buffer(out))
            return false;
        known->owes_value = true;
    } else {
        const int64_t place = place_in_window(out), end = place + bz_itemsize(out->dtype);
        if (place < 0 || ++window->streak < STORES_BEFORE_OWING)
            return false;
        const int64_t from = bz_owes(known) ? bz_min(window->owed_from, place) : place;
        const int64_t to = bz_owes(known) ? bz_max(window->owed_to, end) : end;
        if (to - from > LEAST_BYTES + window->streak * BYTES_PER_STEP)
            return false;
        window->owed_from = from;
        window->owed_to = to;
        window->hits++;
    }
    bz_follow_write(out, value);
    return true;
}

static int settle_value(bz_buffer *buffer)
{
    static const bz_dtype by_size[] = {BZ_U8, BZ_U16, BZ_U32, BZ_U64, BZ_C128};
    const bz_dtype dtype = by_size[bz_log2_floor((int64_t)buffer->nbytes)];
    bz_operation fill = {.code = BZ_CAST, .result = dtype, .count = 1, .in = {{.as = dtype}}};
    memcpy(&fill.in[0].value, buffer->known.value, sizeof buffer->known.value);
    BZ_AUTO bz_array *whole = bz_array_over(buffer, dtype, 0, 0, NULL, NULL);
    if (whole == NULL || bz_append(whole, &fill) < 0)
        return -1;
    buffer->known.owes_value = false;
    return 0;
}

static bz_array *bytes_of(bz_buffer *buffer, int64_t start, int64_t length)
{
    return bz_array_over(buffer, BZ_U8, start, 1, &length, &(int64_t){1});
}

/* Uploads the owed stretch, and its flags if some bytes in it are unknown. */
static int settle_window(bz_buffer *buffer)
{
    const bz_window *window = buffer->known.window;
    const uint64_t writes = buffer->known.writes;
    const int64_t start = window->start + window->owed_from, length = window->owed_to - window->owed_from;
    const char *bytes = window->bytes + window->owed_from, *flags = bytes + window->length;
    const bool has_gaps = memchr(flags, true, length) != NULL;
    BZ_AUTO PyArrayObject *host = (PyArrayObject *)PyArray_SimpleNew(1, &(npy_intp){length << has_gaps}, NPY_UINT8);
    if (host == NULL)
        return -1;
    memcpy(PyArray_DATA(host), bytes, length);
    memcpy(PyArray_BYTES(host) + length, flags, has_gaps ? length : 0);
    BZ_AUTO bz_array *sent = bz_upload(buffer->device, host);
    if (sent == NULL || writes != buffer->known.writes) /* another thread has stored more, so the caller tries again */
        return sent == NULL ? -1 : 0;
    BZ_AUTO bz_array *target = bytes_of(buffer, start, length), *values = bytes_of(sent->buffer, 0, length);
    BZ_AUTO bz_array *gaps = has_gaps ? bytes_of(sent->buffer, length, length) : BZ_NEWREF(values);
    const bz_argument old = {.array = target, .as = BZ_U8}, fresh = {.array = values, .as = BZ_U8};
    const bz_operation copy = {.code = BZ_CAST, .result = BZ_U8, .count = 1, .in = {fresh}};
    const bz_operation merge = {
        .code = BZ_SELECT, .result = BZ_U8, .count = 3, .in = {{.array = gaps, .as = BZ_BOOL}, old, fresh}};
    if (target == NULL || values == NULL || gaps == NULL || bz_append(target, has_gaps ? &merge : &copy) < 0)
        return -1;
    buffer->known.window->owed_from = buffer->known.window->owed_to = 0;
    return 0;
}

int bz_settle(bz_buffer *buffer)
{
    bz_knowledge *known = &buffer->known;
    while (bz_owes(known)) {
        if ((known->owes_value ? settle_value(buffer) : settle_window(buffer)) < 0)
            return -1;
        if (known->window != NULL)
            known->window->streak = 0;
    }
    return 0;
}

int bz_settle_windows(bz_device *device)
{
    for (bz_window *window = device->windows; window != NULL;) {
        if (!bz_owes(&window->buffer->known)) {
            window = window->next;
            continue;
        }
        BZ_AUTO_BUFFER bz_buffer *buffer = bz_buffer_retain(window->buffer);
        if (bz_settle(buffer) < 0)
            return -1;
        bz_buffer_release(buffer);
        buffer = NULL;
        window = device->windows; /* the list may have changed meanwhile */
    }
    return 0;
}

static bool is_wasted(const bz_window *window)
{
    return window != NULL && window->hits < bz_max(window->length, LEAST_BYTES) / BYTES_PER_STEP;
}

/* How many steps must miss before the next window, if `least` do for a first one. */
static int64_t pause_for(const bz_knowledge *known, int64_t least)
{
    return bz_max(least << known->reluctance,
                  is_wasted(known->window) ? 2 * known->window->length / BYTES_PER_STEP : 0);
}

/* A window that paid for itself is followed by a wider one. After any other comes a longer pause, which pays instead.
 */
static int open_window(bz_array *element, bool downloads)
{
    bz_buffer *buffer = element->buffer;
    bz_knowledge *known = &buffer->known;
    const bz_window *last = known->window;
    const bool wasted = is_wasted(last);
    const int64_t missed = known->picks + known->stores, all = (int64_t)buffer->nbytes;
    const int64_t earned = bz_max(last == NULL || wasted ? 0 : 2 * last->length, missed * BYTES_PER_STEP);
    const int64_t length = bz_min(bz_clamp(earned, LEAST_BYTES, MOST_BYTES), all);
    const int64_t start = bz_clamp((element->offset - length / 2) & ~(int64_t)15, 0, all - length);
    known->reluctance = wasted ? (int)bz_min(known->reluctance + 1, MOST_RELUCTANCE) : 0;
    known->picks = known->stores = known->waits = 0;
    if (bz_settle(buffer) < 0)
        return -1;
    const uint64_t writes = known->writes;
    BZ_AUTO bz_array *stretch = downloads ? bytes_of(buffer, start, length) : NULL;
    BZ_AUTO PyArrayObject *host = bz_download(stretch);
    if (downloads && host == NULL)
        return -1;
    /* Another thread may have written meanwhile. Without a window, the device does the work. */
    bz_window *window = writes == known->writes ? PyMem_Malloc(sizeof *window + 2 * length) : NULL;
    if (window == NULL)
        return 0;
    bz_close_window(known);
    bz_window **first = &buffer->device->windows;
    *window = (bz_window){*first, first, buffer, start, length, .streak = STORES_BEFORE_OWING};
    if (window->next != NULL)
        window->next->link = &window->next;
    known->window = *first = window;
    if (downloads)
        memcpy(window->bytes, PyArray_DATA(host), length);
    else
        memset(window->bytes, 0, length);
    memset(window->bytes + length, !downloads, length);
    return 0;
}

static bool can_have_window(const bz_array *element)
{
    return !element->buffer->exported && element->buffer->nbytes > sizeof element->buffer->known.value;
}

int bz_notice_pick(bz_array *element)
{
    bz_knowledge *known = &element->buffer->known;
    const bool has_waited = known->waits_then != waits;
    bz_value value;
    known->waits_then = waits;
    if (!can_have_window(element) || bz_recall(element, &value))
        return 0;
    known->waits += has_waited;
    known->picks++;
    /* Between two picks of one statement is a bad time, since its result would be unknown: a store comes first. */
    const bool is_due =
        known->waits >= WAITS_BEFORE_WINDOW || known->picks >= 2 * pause_for(known, PICKS_BEFORE_WINDOW);
    return is_due ? open_window(element, true) : 0;
}

int bz_notice_store(bz_array *element)
{
    bz_knowledge *known = &element->buffer->known;
    if (!can_have_window(element))
        return 0;
    if (known->picks > 0)
        return known->picks >= pause_for(known, PICKS_BEFORE_WINDOW) ? open_window(element, true) : 0;
    if (place_in_window(element) >= 0)
        return 0;
    return ++known->stores >= pause_for(known, STORES_BEFORE_OWING) ? open_window(element, false) : 0;
}

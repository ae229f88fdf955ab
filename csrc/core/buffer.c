#include "core/buffer.h"

enum { MAX_SPARES = BZ_SPARES(2048) };

static bz_buffer *spares, *awaiting_unlock;
static int spare_count;

uint64_t bz_new_stamp(void)
{
    static uint64_t last;
    return ++last;
}

bz_buffer *bz_buffer_new(bz_device *device, size_t nbytes)
{
    bz_buffer *buffer = spares;
    if (buffer != NULL) {
        spares = buffer->next;
        spare_count--;
    } else if ((buffer = PyMem_Calloc(1, sizeof *buffer)) == NULL) {
        PyErr_NoMemory();
        return NULL;
    }
    buffer->device = device;
    buffer->data = NULL;
    buffer->nbytes = nbytes;
    buffer->references = 1;
    buffer->exported = false;
    return buffer;
}

int bz_buffer_allocate(bz_buffer *buffer)
{
    if (buffer->data == NULL)
        buffer->data = bz_pool_take(buffer->device, buffer->nbytes, &buffer->capacity);
    return buffer->data == NULL ? -1 : 0;
}

void bz_buffer_deallocate(bz_buffer *buffer)
{
    bz_pool_give(buffer->device, buffer->data, buffer->capacity);
    buffer->data = NULL;
}

bz_buffer *bz_buffer_allocated(bz_device *device, size_t nbytes)
{
    BZ_AUTO_BUFFER bz_buffer *buffer = bz_buffer_new(device, nbytes);
    return buffer == NULL || bz_buffer_allocate(buffer) < 0 ? NULL : bz_buffer_retain(buffer);
}

bz_buffer *bz_buffer_wrap(bz_device *device, void *data, size_t nbytes, PyObject *owner)
{
    bz_buffer *buffer = bz_buffer_new(device, nbytes);
    if (buffer != NULL) {
        buffer->data = data;
        buffer->owner = Py_NewRef(owner);
        buffer->exported = true;
    }
    return buffer;
}

static void recycle(bz_buffer *buffer)
{
    Py_CLEAR(buffer->owner);
    bz_forget(&buffer->known);
    if (spare_count == MAX_SPARES) {
        PyMem_Free(buffer);
        return;
    }
    buffer->next = spares;
    spares = buffer;
    spare_count++;
}

void bz_buffer_destroy(bz_buffer *buffer)
{
    if (buffer->owner != NULL && buffer->device->depth > 0) {
        buffer->next = awaiting_unlock;
        awaiting_unlock = buffer;
        return;
    }
    if (buffer->owner == NULL && buffer->data != NULL)
        bz_buffer_deallocate(buffer);
    recycle(buffer);
}

void bz_release_foreign_owners(void)
{
    bz_buffer *waiting = awaiting_unlock;
    awaiting_unlock = NULL;
    while (waiting != NULL) {
        bz_buffer *buffer = waiting;
        waiting = buffer->next;
        bz_buffer_destroy(buffer);
    }
}

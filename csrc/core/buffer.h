/* buffer.h: device memory shared by an array and its views. A buffer has no memory until a kernel needs it. */
#pragma once

#include "core/device.h"
#include "core/knowledge.h"

/* Scratch for one pass over the tape, or one batch of launches: valid while `stamp` is that pass's. */
typedef struct {
    uint64_t stamp;
    int written, read;
    struct bz_record *writer;
} bz_marks;

typedef struct bz_buffer {
    bz_device *device;
    char *data;
    size_t nbytes, capacity;
    int references;       /* of every kind, the next three included */
    int arrays;           /* that can show it to a user */
    int readers, writers; /* operands on the tape */
    bool exported;        /* others may touch it at any time, so work on it is never deferred */
    PyObject *owner;      /* keeps foreign memory alive; NULL for the pool's */
    bz_marks plan, kernel, batch;
    struct bz_buffer *next;
    bz_knowledge known;
} bz_buffer;

/* One reference, and no memory yet. */
bz_buffer *bz_buffer_new(bz_device *device, size_t nbytes);
/* The same with memory from the pool. Needs the device's lock. */
bz_buffer *bz_buffer_allocated(bz_device *device, size_t nbytes);
/* One reference over foreign memory; keeps a reference of its own to `owner`. */
bz_buffer *bz_buffer_wrap(bz_device *device, void *data, size_t nbytes, PyObject *owner);
/* Gives the buffer memory if it has none. Needs the device's lock. */
int bz_buffer_allocate(bz_buffer *buffer);

/* Takes back memory from the pool that nothing has used yet. */
void bz_buffer_deallocate(bz_buffer *buffer);

void bz_buffer_destroy(bz_buffer *buffer);
/* Drops the foreign owners of buffers that died under a lock, where their finalisers must not run. */
void bz_release_foreign_owners(void);

static inline bz_buffer *bz_buffer_retain(bz_buffer *buffer)
{
    buffer->references++;
    return buffer;
}

/* NULL is ignored. Work already queued may still use the memory. */
static inline void bz_buffer_release(bz_buffer *buffer)
{
    if (buffer != NULL && --buffer->references == 0)
        bz_buffer_destroy(buffer);
}

static inline void bz_release_variable(bz_buffer **buffer) { bz_buffer_release(*buffer); }
/* Marks a local that owns a reference to a buffer, or is NULL. */
#define BZ_AUTO_BUFFER __attribute__((cleanup(bz_release_variable)))

/* A stamp that no marks have yet. */
uint64_t bz_new_stamp(void);

static inline bz_marks *bz_marks_for(bz_marks *marks, uint64_t stamp)
{
    if (marks->stamp != stamp)
        *marks = (bz_marks){stamp, -1, -1, NULL};
    return marks;
}

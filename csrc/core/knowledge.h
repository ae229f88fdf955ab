/* knowledge.h: what the host knows of a buffer's contents. engine/foresight.h and engine/reach.h keep it. */
#pragma once

#include "core/base.h"

/* A copy of part of a buffer, in which the host may also have stored elements that the device lacks. */
typedef struct bz_window {
    struct bz_window *next, **link; /* among its device's windows */
    struct bz_buffer *buffer;
    int64_t start, length;
    int64_t owed_from, owed_to; /* within the window; equal if the device has everything */
    int64_t hits, streak;       /* uses in all, and stores since the device last used the buffer */
    char bytes[];               /* `length` of the buffer's, then a flag for each that is unknown */
} bz_window;

/* Of evenly spaced integers: the largest of them and of their complements. */
typedef struct {
    uint64_t writes; /* when it was found */
    int64_t offset, count, stride, reach;
    int dtype;
} bz_known_reach;

typedef struct {
    uint64_t writes;
    bz_window *window;
    bool has_value, owes_value; /* of a buffer with one element */
    char value[16];
    int picks, stores, waits; /* of single elements that no window served, and what those picks have led to */
    int reluctance;           /* doubles the picks or stores that the next window takes */
    unsigned waits_then;      /* in all, when an element was last picked */
    bz_known_reach reaches[4];
} bz_knowledge;

/* True if the host has values that the device has yet to get. */
static inline bool bz_owes(const bz_knowledge *known)
{
    return known->owes_value || (known->window != NULL && known->window->owed_from != known->window->owed_to);
}

static inline void bz_close_window(bz_knowledge *known)
{
    bz_window *window = known->window;
    if (window == NULL)
        return;
    if ((*window->link = window->next) != NULL)
        window->next->link = window->link;
    PyMem_Free(window);
    known->window = NULL;
}

/* The buffer has been changed, or is gone. What the host owed it is lost. */
static inline void bz_forget(bz_knowledge *known)
{
    bz_close_window(known);
    known->writes++;
    known->has_value = known->owes_value = false;
    known->picks = known->stores = known->waits = known->reluctance = 0;
}

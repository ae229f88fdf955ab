/* index.h: NumPy's indexing. A key is first resolved to a basic view plus any index arrays. */
#pragma once

#include "ops/input.h"

/* An index array, or a mask, and the axes of the indexed array that it stands for. */
typedef struct {
    bz_array *array; /* owned */
    int axis;        /* the first of them */
    bool checked;    /* the indices are known to be in range */
} bz_selector;

typedef struct {
    bz_array *source;
    int64_t shift; /* bytes from the source's first element */
    /* The axes that slices and None leave. */
    int ndim;
    int64_t dims[2 * BZ_MAXDIMS], strides[2 * BZ_MAXDIMS];
    int selector_count;
    bz_selector selectors[2 * BZ_MAXDIMS];
    int place;       /* where the selectors' shape goes among `dims` */
    bool is_element; /* integers alone, one for each axis */
    bool copies;     /* a 0-d array stood for an integer */
    bool from_front; /* no index array holds a negative number */
    bool distinct;   /* the caller vouches that no place is selected twice */
} bz_index;

/* Call bz_index_clear afterwards, even on failure. */
int bz_resolve_index(bz_array *source, PyObject *key, bz_index *index);
void bz_index_clear(bz_index *index);
/* Raises IndexError unless -length <= position < length. */
int bz_check_position(int64_t position, int axis, int64_t length);

/* A view, or a copy where NumPy makes one. */
bz_array *bz_index_get(bz_index *index);
/* With repeated indices the last value is stored. With a `loop`, each is combined with what is there. */
int bz_index_set(bz_index *index, bz_input value, int loop);
/* Raises IndexError unless all the integers fit an axis. Waits, unless it is known how far they reach. */
int bz_check_positions(bz_array *indices, int axis, int64_t length);

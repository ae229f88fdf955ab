/* dlpack.h: the binary interface of DLPack 1.0, under names of our own. */
#pragma once

#include "core/base.h"

enum { DL_CPU = 1, DL_CUDA = 2, DL_PINNED = 3, DL_MANAGED = 13 };
enum { DL_READ_ONLY = 1, DL_COPIED = 2 };

/* NumPy's kind for each of DLPack's type codes. */
static const char dl_kinds[] = "iuf--cb";

typedef struct {
    void *data;
    int32_t device_type, device_id, ndim;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides; /* strides count elements; NULL means C order */
    uint64_t byte_offset;
} dl_tensor;

/* In a capsule named "dltensor_versioned". Only the first four fields are the same in other major versions. */
typedef struct dl_versioned {
    uint32_t major, minor;
    void *context;
    void (*deleter)(struct dl_versioned *self);
    uint64_t flags;
    dl_tensor tensor;
} dl_versioned;

/* In a capsule named "dltensor". */
typedef struct dl_legacy {
    dl_tensor tensor;
    void *context;
    void (*deleter)(struct dl_legacy *self);
} dl_legacy;

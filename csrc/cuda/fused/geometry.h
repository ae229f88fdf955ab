/* geometry.h: how a compiled kernel's points are dealt to blocks and threads. It changes no result. */
#pragma once

#include "cuda/fused/order.h"

/* What the source depends on besides the instructions; see kernels/cuda/tile.cuh. It is compared as bytes. */
typedef struct {
    uint16_t width, height; /* of a block */
    uint16_t team;          /* threads that share a stretch of folded points */
    uint8_t vector, unroll; /* a thread holds `unroll` runs of `vector` neighbours */
    uint8_t sets;           /* of a reduction's lanes, in each thread */
    uint8_t rows;           /* threads lie along the folded axes, not the kept */
    uint8_t narrow;         /* indices and strides fit in 32 bits */
    uint8_t looks_back;     /* a scan in several splits */
    uint8_t prefetches;
    uint8_t turns;    /* tiles that a block takes, one after another */
    uint8_t resident; /* blocks that must fit in a multiprocessor, or 0 */
    struct {
        uint8_t access, partner;
    } operands[BZ_MAX_OPERANDS];
} bz_variant;

typedef struct {
    bz_variant variant;
    int64_t kept_blocks; /* in each split */
} bz_geometry;

/* `lanes` is what bz_cuda_split returned. An elementwise kernel gets its span and splits here, and maybe new axes.
 * A step is shaped to end soon, and any other kernel to keep memory busy. */
void bz_cuda_geometry(bz_kernel *kernel, int lanes, bool is_step, bz_geometry *geometry);

/* access.c */
/* What a kernel's memory traffic is like. */
typedef struct {
    bool direct[BZ_MAX_OPERANDS]; /* loaded or stored at every point, not counted or reached through offsets */
    bool major[BZ_MAX_OPERANDS];  /* direct, and large enough to decide the kernel's speed */
    int loads;                    /* for each point */
    int loaded_bytes;             /* into registers, for each point */
    int streamed_bytes;           /* from memory: views of one array count once, and small operands not at all */
    int cost;                     /* roughly the machine instructions for one point */
} bz_traffic;

void bz_survey(const bz_kernel *kernel, bz_traffic *traffic);
/* Sets each operand's access and the widest vector, up to `limit`, that suits all the major ones; returns that. */
int bz_choose_vector(const bz_kernel *kernel, const bz_traffic *traffic, int64_t limit, bz_variant *variant);
/* True if every major operand has short rows end to end: along the folded axis with `rows`, and else the kept. */
bool bz_can_stage(const bz_kernel *kernel, const bz_traffic *traffic, bool rows);
/* Has the major operands go through shared memory, which takes `points` of each dtype. False if not all fit. */
bool bz_stage(const bz_kernel *kernel, const bz_traffic *traffic, int points, bz_variant *variant);
/* True if a major operand is stored in rows that start within a sector of memory. */
bool bz_stores_across_sectors(const bz_kernel *kernel, const bz_traffic *traffic);
/* The axes along which an operand moves. */
bz_axes bz_moving_axes(const bz_kernel *kernel, const bz_operand *operand);

/* in_order.c */
void bz_shape_in_order(const bz_kernel *kernel, const bz_traffic *traffic, bz_variant *variant);

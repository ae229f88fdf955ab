/* geometry.h: how a kernel's points are dealt to blocks and threads.
 *
 * A reduction deals a split's elements in turn to `lanes` accumulators, and joins those as a binary tree. A
 * scan is a Sklansky network within a split, and adds up the splits in a fixed order. Lanes and span follow
 * from the fold alone, so interpreted and compiled kernels give the same bits, whatever is fused. */
#pragma once

#include "core/kernel.h"

#include "shared/types.h"

#include "shared/arguments.h"

/* Up to this many points, a kernel is a step for one block of the interpreter. */
#define BZ_STEP_POINTS 4096

/* What the source depends on besides the instructions. It is compared as bytes. */
typedef struct {
    uint8_t rows;                      /* threads lie along the folded axes, not the kept */
    uint8_t narrow;                    /* indices and strides fit in 32 bits */
    uint8_t vector, unroll;            /* a thread holds `unroll` runs of `vector` neighbours */
    uint16_t max_threads, fixed_width; /* the width of a block, or 0 if that is an argument */
    struct {
        uint8_t access, partner;
    } operands[BZ_MAX_OPERANDS];
} bz_variant;

typedef struct {
    bz_variant variant;
    int width, height;   /* of a block */
    int64_t kept_blocks; /* in each split */
} bz_geometry;

unsigned bz_cuda_fusions(const bz_device *device, const bz_fold *fold);
/* Sets the span and splits of a reduction or scan, and returns a reduction's lanes. */
int bz_cuda_split(bz_kernel *kernel);
/* For the compiled form. An elementwise kernel may get new axes, and gets its span and splits here. */
void bz_cuda_geometry(bz_kernel *kernel, int lanes, bz_geometry *geometry);
/* The axes along which an operand moves. */
bz_axes bz_moving_axes(const bz_kernel *kernel, const bz_operand *operand);
/* Roughly the machine instructions that one point takes. */
int bz_cuda_cost(const bz_kernel *kernel);

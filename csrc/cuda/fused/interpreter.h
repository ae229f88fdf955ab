/* interpreter.h: one kernel that runs any small fused kernel, so that new formulas compile nothing.
 * Kernels that fit in a block become steps of a batch. Steps that depend on each other form a chain, which
 * one block runs in order; independent chains run side by side in the same launch. */
#pragma once

#include "cuda/device.h"
#include "cuda/fused/order.h"

/* The interpreter has every cheap op, and the heavy ones for the kinds of value in its edition, a set of
 * 1 << LANE_*. Random sampling and rare ops have LANE_BOOL's bit. That keeps its own compilation short. */
#define BZ_FULL_EDITION ((1U << LANE_KINDS) - 1)

/* In each block of a step that has a launch to itself. */
#define BZ_LONE_STEP_THREADS 128

/* True if one block is the best place for the kernel: it is tiny, or enough others will run beside it to make up
 * for the time that the block takes. */
static inline bool bz_is_step(const bz_kernel *kernel)
{
    const int64_t points = bz_points(&kernel->fold), work_per_launch = 8192;
    return points <= BZ_STEP_POINTS ||
           points * kernel->instruction_count <= work_per_launch * (bz_min(kernel->peers, 64) - 1);
}

/* The larger products keep one block busy for longer than a launch of their own takes, unless others run beside. */
static inline bool bz_is_slow_step(const bz_kernel *kernel)
{
    return kernel->reductions > 0 && kernel->ndim > 2 && kernel->peers == 1 &&
           bz_points(&kernel->fold) > BZ_STEP_POINTS / 8;
}

/* batch.c */
/* `lanes` is what bz_cuda_split returned. A step waits for bz_launch_steps; anything larger starts now. */
int bz_interpret(bz_gpu *gpu, const bz_kernel *kernel, int lanes);
/* Launches the steps that wait. The backend's `submit` is the same, at the end of a flush. */
int bz_launch_steps(bz_gpu *gpu, bool ends_flush);
int bz_interpreter_submit(bz_device *device);
bool bz_has_waiting_steps(const bz_gpu *gpu);

/* encode.c */
PyObject *bz_interpreter_source(unsigned edition);
bool bz_can_interpret(const bz_kernel *kernel);

typedef struct {
    int words, threads;
    int64_t blocks; /* of STEP_THREADS, if each took one round of the work */
    unsigned edition;
} bz_step_facts;

/* Writes a kernel that can be interpreted as a step. There is room for PROGRAM_WORDS. */
bz_step_facts bz_encode_step(const bz_kernel *kernel, int lanes, u64 *words);

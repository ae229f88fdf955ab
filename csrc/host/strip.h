/* strip.h: runs a kernel's instructions on a strip of points that stays in the cache.
 * Each instruction is one call of NumPy's own inner loop, so values are NumPy's to the bit. Needs no GIL. */
#pragma once

#include "core/kernel.h"

/* Consecutive points along the kept axes or along the folded ones. */
typedef struct {
    int64_t kept, folded; /* flat indices of the first */
    int64_t count;
    bool along_kept;
} bz_strip;

/* A value on a strip: contiguous elements, or a single one that stands for all. */
typedef struct {
    char *data;
    bool uniform;
} bz_lane;

/* One thread's state. */
typedef struct {
    const bz_kernel *kernel;
    const uint16_t *registers;
    char *memory; /* the registers, then the spare ones */
    int64_t register_bytes;
    int register_count;
    bool resumes; /* the strip goes on from the totals that the one before left */
    bz_value carry;
    int64_t coordinates[BZ_MAXDIMS];
    bz_lane lanes[BZ_MAX_INSTRUCTIONS];
} bz_runner;

/* The spare registers that an instruction needs: one for scratch, and one for each argument. */
static inline int bz_spares_for(const bz_instruction *instruction) { return 1 + instruction->arity; }

static inline char *bz_register(const bz_runner *runner, int index)
{
    return runner->memory + index * runner->register_bytes;
}

/* Along the kept axes, a reduction accumulates each point in its own register. Along the folded axes it
 * accumulates the strip in element `result` there. */
void bz_run_inner(bz_runner *runner, const bz_strip *strip, int64_t result);
/* Runs along the kept axes, on the results in the reductions' registers. */
void bz_run_outer(bz_runner *runner, const bz_strip *strip, int64_t split);

/* Folds `count` contiguous elements into `total`. */
void bz_fold_into(const bz_loop *loop, void *total, const void *elements, int64_t count);
void bz_copy_elements(char *to, int64_t to_stride, const char *from, int64_t from_stride, int64_t count, int itemsize);

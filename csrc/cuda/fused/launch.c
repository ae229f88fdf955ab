#include "cuda/fused/launch.h"

#include "core/errors.h"
#include "cuda/compiler.h"
#include "cuda/fused/interpreter.h"
#include "cuda/fused/source.h"
#include "cuda/receipt.h"

enum {
    /* Instruction-points from which a kernel is compiled at its second use, and at its first. With no steps between,
     * the kernels of a function that is called again and again are nearly all compiled in one call. */
    COSTLY_WORK = 1 << 22,
    HUGE_WORK = 7 * COSTLY_WORK,
    USUAL_SIGHTINGS = 8,
    STEP_PATIENCE = 4, /* a step needs this many times as many */
    FEW_STEPS = 3,
    MAX_SIGHTINGS = 4096,
    REGISTER_FILE = 1 << 16,
    FEW_SPILLED_BYTES = 16,
    LOCAL_BYTES = 3, /* CUfunction_attribute */
    REGISTERS = 4,
    CACHED_POINTS = 1 << 20, /* fewer stay in the L2 cache in any order */
    MAX_ARGUMENT_BYTES = 4096 + sizeof(Axis) * BZ_MAXDIMS,
};

int64_t bz_cuda_compile_after = USUAL_SIGHTINGS;

static char *append(char *at, const void *data, size_t nbytes)
{
    memcpy(at, data, nbytes);
    return at + nbytes;
}

/* Everything that the source is made from. Sizes, strides and constants are arguments instead. */
static PyObject *key_of(const bz_kernel *kernel, const bz_variant *variant)
{
    char key[64 + sizeof *variant + sizeof kernel->instructions + sizeof(bz_axes[BZ_MAX_OPERANDS])], *at = key;
    const int16_t counts[] = {(int16_t)kernel->ndim, (int16_t)kernel->kept_ndim, (int16_t)kernel->operand_count,
                              kernel->phased};
    at = append(at, counts, sizeof counts);
    at = append(at, variant, offsetof(bz_variant, operands) + kernel->operand_count * sizeof variant->operands[0]);
    for (int i = 0; i < kernel->operand_count; i++) {
        const bz_axes axes = bz_moving_axes(kernel, &kernel->operands[i]);
        at = append(at, &axes, sizeof axes);
    }
    for (int i = 0; i < kernel->instruction_count; i++) {
        const bz_instruction *instruction = &kernel->instructions[i];
        append(at, instruction, sizeof *instruction);
        at += offsetof(bz_instruction, args) + instruction->arity * sizeof instruction->args[0];
    }
    return PyBytes_FromStringAndSize(key, at - key);
}

/* Returns how often the kernel has been interpreted, this time included. */
static int64_t count_sighting(bz_gpu *gpu, PyObject *key)
{
    PyObject *before = PyDict_GetItem(gpu->sightings, key);
    const int64_t sightings = (before == NULL ? 0 : PyLong_AsLongLong(before)) + 1;
    if (PyDict_GET_SIZE(gpu->sightings) == MAX_SIGHTINGS)
        PyDict_Clear(gpu->sightings);
    BZ_AUTO PyObject *count = PyLong_FromLongLong(sightings);
    return count == NULL || PyDict_SetItem(gpu->sightings, key, count) < 0 ? -1 : sightings;
}

/* 1 once the interpreter has cost enough to make compiling worthwhile. */
static int is_hot(bz_gpu *gpu, const bz_kernel *kernel, PyObject *key)
{
    if (kernel->occasion == BZ_PERFORM_REHEARSED)
        return 0;
    const int64_t sightings = count_sighting(gpu, key), work = bz_points(&kernel->fold) * kernel->instruction_count;
    const int64_t credit = work >= HUGE_WORK ? USUAL_SIGHTINGS - 1 : work >= COSTLY_WORK ? USUAL_SIGHTINGS - 2 : 0;
    return sightings < 0 ? -1 : sightings + credit >= bz_cuda_compile_after;
}

/* Compiling a step saves only microseconds a use, so nothing waits for it: a thread of its own fills the cache, and is
 * asked ever more seldom. 1 if it has. */
static int is_compiled_ahead(bz_gpu *gpu, const bz_kernel *kernel, const bz_variant *variant, PyObject *key)
{
    const int64_t sightings = count_sighting(gpu, key);
    if (sightings / STEP_PATIENCE < bz_cuda_compile_after || sightings != bz_pow2_floor(sightings))
        return sightings < 0 ? -1 : 0;
    BZ_AUTO PyObject *source = bz_cuda_source(kernel, variant);
    BZ_AUTO PyObject *is_ready = source == NULL ? NULL
                                                : bz_call_python("braze._background", "is_ready", "(Oii)", source,
                                                                 gpu->architecture, bz_driver_version);
    return is_ready == NULL || gpu->device.backend->activate(&gpu->device) < 0 ? -1 : is_ready == Py_True;
}

static Axis axis_of(int64_t length)
{
    const int shift = bz_log2_ceil(length);
    if (length > INT32_MAX)
        return (Axis){length, 0, 0};
    return (Axis){length, (u32)(((((u64)1 << shift) - length) << 32) / length + 1), shift};
}

/* Words of an earlier launch carry an earlier epoch, so the board is cleared only when that runs out. */
static int prepare_board(bz_gpu *gpu, const bz_kernel *kernel, const bz_geometry *geometry, Extent *extent)
{
    extent->board_entries = kernel->splits + kernel->splits / (BOARD_RADIX - 1);
    const bz_variant *variant = &geometry->variant;
    const int line_bytes =
        variant->rows ? (int)sizeof(bz_value) : variant->width * variant->vector * bz_scan_itemsize(kernel);
    const size_t nbytes = (size_t)2 * line_bytes * extent->board_entries * geometry->kept_blocks;
    if (gpu->board == NULL || gpu->board->nbytes < nbytes || gpu->epoch == UINT32_MAX) {
        bz_buffer *board = bz_cuda_zeros(&gpu->device, nbytes);
        if (board == NULL)
            return -1;
        bz_buffer_release(gpu->board);
        gpu->board = board;
        gpu->epoch = 0;
    }
    extent->board = (u64 *)gpu->board->data;
    extent->epoch = ++gpu->epoch;
    return 0;
}

static int launch(bz_gpu *gpu, void *function, const bz_kernel *kernel, const bz_geometry *geometry)
{
    Extent extent = {.kept = kernel->fold.kept,
                     .folded = kernel->fold.folded,
                     .span = kernel->span,
                     .split_stride = kernel->split_stride,
                     .blocks = axis_of(geometry->variant.rows ? kernel->splits : geometry->kept_blocks),
                     .splits = (u32)kernel->splits,
                     .lead = (u32)gpu->multiprocessors * (geometry->variant.rows ? 2 : 1)};
    if (bz_launch_steps(gpu, false) < 0 ||
        (geometry->variant.looks_back && prepare_board(gpu, kernel, geometry, &extent) < 0))
        return -1;
    /* A kernel starts where the one before it ended, since that part of their arrays is still in the cache.
     * The blocks of a scan wait for each other, and so always go forwards. */
    if (bz_points(&kernel->fold) >= CACHED_POINTS)
        extent.backwards = gpu->went_backwards = !gpu->went_backwards && !geometry->variant.looks_back;
    const int64_t blocks = geometry->kept_blocks * kernel->splits;
    extent.receipt = bz_ask_for_receipt(gpu, blocks, kernel->ends_flush);
    /* The layout of Arguments in tile.cuh, whose arrays have at least one element. */
    _Alignas(16) char arguments[MAX_ARGUMENT_BYTES];
    const size_t axes = bz_max(kernel->ndim, 1);
    char *at = append(arguments, &extent, sizeof extent);
    for (int d = 0; d < kernel->ndim; d++)
        ((Axis *)at)[d] = axis_of(kernel->dims[d]);
    at += axes * sizeof(Axis);
    for (int i = 0; i < kernel->operand_count; i++) {
        *(char **)at = bz_operand_data(&kernel->operands[i]);
        bz_copy_dims(kernel->ndim, (int64_t *)at + 1, kernel->operands[i].strides);
        at += (axes + 1) * sizeof(int64_t);
    }
    append(at, kernel->constants, kernel->constant_count * sizeof *kernel->constants);
    if (blocks > INT32_MAX)
        return BZ_FAIL(bz_cuda_error, "a formula over %lld points needs more than the 2**31 - 1 blocks of a launch",
                       (long long)bz_points(&kernel->fold));
    const bz_launch shape = {
        .grid = {(unsigned)blocks}, .block = {geometry->variant.width, geometry->variant.height}, .starts_early = true};
    return bz_cuda_launch(&gpu->device, function, &shape, arguments);
}

/* Registers that spill cost more memory traffic than the arrays do, so a kernel that is too tight gets more. */
static void *compile(bz_gpu *gpu, const bz_kernel *kernel, bz_variant variant, PyObject *key)
{
    for (;; variant.resident = variant.resident > 2 ? variant.resident - 1 : 0) {
        BZ_AUTO PyObject *source = bz_cuda_source(kernel, &variant);
        void *function = bz_cuda_load(gpu, key, source, BZ_FUSED_KERNEL);
        int spilled = 0, registers = 0;
        if (function == NULL || BZ_DRIVER(cuFuncGetAttribute, &spilled, LOCAL_BYTES, function) < 0 ||
            BZ_DRIVER(cuFuncGetAttribute, &registers, REGISTERS, function) < 0)
            return NULL;
        /* Below the bound, local memory is some rare path's own. Registers are given out in eights. */
        const int threads = variant.resident * (int)bz_round_up((int64_t)variant.width * variant.height, BZ_WARP);
        if (spilled <= FEW_SPILLED_BYTES || (registers + 8) * threads <= REGISTER_FILE)
            return function;
    }
}

static int run_stage(bz_device *device, bz_kernel *kernel, const void *context)
{
    bz_gpu *gpu = bz_gpu_of(device);
    const int lanes = *(const int *)context;
    const bool can_interpret = bz_can_interpret(kernel), interpretable = can_interpret && bz_cuda_compile_after > 0;
    const bool is_step = interpretable && kernel->occasion == BZ_PERFORM && bz_is_step(kernel);
    /* Many steps gain more by sharing a launch than by being compiled. */
    if (is_step && !bz_is_slow_step(kernel) && kernel->flush_length > FEW_STEPS &&
        (!kernel->ends_flush || bz_has_waiting_steps(gpu)))
        return bz_interpret(gpu, kernel, lanes);
    const bool is_tiny_map = bz_points(&kernel->fold) <= BZ_STEP_POINTS && kernel->reductions == 0 && !kernel->scans;
    bz_geometry geometry;
    bz_cuda_geometry(kernel, lanes, is_step || (is_tiny_map && !can_interpret), &geometry);
    BZ_AUTO PyObject *key = key_of(kernel, &geometry.variant);
    if (key == NULL)
        return -1;
    void *function = bz_cuda_loaded(gpu, key);
    if (function == NULL) {
        const int hot = is_step         ? is_compiled_ahead(gpu, kernel, &geometry.variant, key)
                        : interpretable ? is_hot(gpu, kernel, key)
                                        : 1;
        if (hot <= 0)
            return hot < 0 ? -1 : bz_interpret(gpu, kernel, lanes);
        if ((function = compile(gpu, kernel, geometry.variant, key)) == NULL)
            return -1;
    }
    return kernel->occasion == BZ_REHEARSE ? 0 : launch(gpu, function, kernel, &geometry);
}

int bz_cuda_run(bz_device *device, bz_kernel *kernel)
{
    const int lanes = bz_cuda_split(kernel);
    if (kernel->reductions > 0 && kernel->splits > 1)
        return bz_kernel_run_in_stages(device, kernel, run_stage, &lanes);
    return run_stage(device, kernel, &lanes);
}

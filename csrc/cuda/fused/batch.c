/* batch.c: gathers steps into chains, and launches the interpreter on them. */
#include "cuda/compiler.h"
#include "cuda/fused/interpreter.h"
#include "cuda/receipt.h"

enum {
    MAX_STEPS = 1024,
    MAX_WORDS = 1 << 15,
    MAX_BUFFERS = 4096,
    MIN_THREADS = 128, /* to fetch a program quickly */
    /* Programs wait in pinned memory, which the GPU reads directly. A part is reused once its event is past. */
    RING_PARTS = 4,
    PART_WORDS = 4 * MAX_WORDS,
    SEVERAL = MAX_STEPS, /* in a buffer's marks: more than one chain reads it */
};

typedef struct {
    int start, words;      /* in the batch's words */
    int next;              /* step of its chain, or -1 */
    int leader;            /* an earlier step of its chain, or itself if it is the first */
    int last, chain_words; /* of the chain that it leads */
} step;

struct bz_batch {
    void *function;
    unsigned edition;
    uint64_t stamp;
    int step_count, chain_count, word_count, buffer_count, threads;
    bool mixes_points; /* a point of some step may depend on another point of an earlier one */
    bool reads_views;  /* of buffers, other than whole and in order */
    step steps[MAX_STEPS];
    bz_buffer *buffers[MAX_BUFFERS]; /* held until the launch, or another chain could be given their memory */
    u64 words[MAX_WORDS + PROGRAM_WORDS];
    u64 *ring;
    int part, part_used;
    void *part_done[RING_PARTS];
};

static int open_batch(bz_gpu *gpu)
{
    struct bz_batch *batch = PyMem_RawCalloc(1, sizeof *batch);
    if (batch == NULL) {
        PyErr_NoMemory();
        return -1;
    }
    int status =
        BZ_DRIVER(cuMemHostAlloc, (void **)&batch->ring, sizeof(u64) * RING_PARTS * PART_WORDS, BZ_PINNED_AND_MAPPED);
    for (int i = 0; i < RING_PARTS && status == 0; i++)
        status = BZ_DRIVER(cuEventCreate, &batch->part_done[i], BZ_EVENT_WITHOUT_TIMING);
    if (status < 0) {
        PyMem_RawFree(batch);
        return -1;
    }
    batch->stamp = bz_new_stamp();
    gpu->batch = batch;
    return 0;
}

/* Editions only grow, so the steps already in the batch can run in the new one. */
static int load_edition(bz_gpu *gpu, unsigned needed)
{
    struct bz_batch *batch = gpu->batch;
    if (batch->function != NULL && (needed & ~batch->edition) == 0)
        return 0;
    const unsigned edition = batch->edition | needed | 1U << LANE_F64 | 1U << LANE_I64;
    BZ_AUTO PyObject *source = bz_interpreter_source(edition);
    void *function = bz_cuda_load(gpu, source, source, "interpret");
    if (function == NULL)
        return -1;
    batch->function = function;
    batch->edition = edition;
    return 0;
}

static u64 *reserve(bz_gpu *gpu, int words)
{
    struct bz_batch *batch = gpu->batch;
    if (batch->part_used + words > PART_WORDS) {
        if (BZ_DRIVER(cuEventRecord, batch->part_done[batch->part], gpu->stream) < 0)
            return NULL;
        batch->part = (batch->part + 1) % RING_PARTS;
        batch->part_used = 0;
        PyThreadState *thread = PyEval_SaveThread();
        const int status = bz_driver.cuEventSynchronize(batch->part_done[batch->part]);
        PyEval_RestoreThread(thread);
        if (bz_driver_check(status, "work on the GPU") < 0)
            return NULL;
    }
    u64 *room = batch->ring + (ptrdiff_t)batch->part * PART_WORDS + batch->part_used;
    batch->part_used += (int)bz_round_up(words, 16);
    return room;
}

static int launch_chains(bz_gpu *gpu, int64_t blocks, bool ends_flush)
{
    struct bz_batch *batch = gpu->batch;
    Program program;
    const bool is_short =
        batch->chain_count < BZ_LENGTH(program.brief.starts) && batch->word_count <= BZ_LENGTH(program.brief.words);
    u64 *words = is_short ? program.brief.words : reserve(gpu, batch->word_count);
    if (words == NULL)
        return -1;
    program.words = is_short ? NULL : words;
    program.length = batch->word_count;
    program.chains = 0;
    u32 used = 0;
    for (int first = 0; first < batch->step_count; first++) {
        if (batch->steps[first].leader != first)
            continue;
        program.starts[program.chains] = used;
        for (int i = first; i >= 0; used += batch->steps[i].words, i = batch->steps[i].next)
            memcpy(words + used, batch->words + batch->steps[i].start, batch->steps[i].words * sizeof *words);
        program.chains++;
    }
    program.starts[program.chains] = used;
    /* A lone step needs no barrier, nor does a chain in which each thread keeps to its own points. They are quickest in
     * small blocks, on many multiprocessors. */
    int threads = (int)bz_max(batch->threads, MIN_THREADS);
    if (blocks == 1 && (batch->step_count == 1 || (batch->chain_count == 1 && !batch->mixes_points))) {
        const Step *lone = (const Step *)batch->words;
        threads = (int)bz_max(lone->kind == STEP_MAP ? 0 : 1 << lone->log_lanes, BZ_LONE_STEP_THREADS);
        blocks =
            bz_ceil_div((int64_t)lone->kept * (lone->kind == STEP_MAP ? lone->folded : 1U << lone->log_lanes), threads);
    }
    const bz_launch shape = {
        .grid = {(unsigned)bz_max(blocks, program.chains)}, .block = {threads}, .starts_early = true};
    program.receipt = bz_ask_for_receipt(gpu, shape.grid[0], ends_flush);
    return bz_cuda_launch(&gpu->device, batch->function, &shape, &program);
}

static void clear(struct bz_batch *batch)
{
    while (batch->buffer_count > 0)
        bz_buffer_release(batch->buffers[--batch->buffer_count]);
    batch->step_count = batch->chain_count = batch->word_count = batch->threads = 0;
    batch->mixes_points = batch->reads_views = false;
    batch->stamp = bz_new_stamp();
}

bool bz_has_waiting_steps(const bz_gpu *gpu) { return gpu->batch != NULL && gpu->batch->step_count > 0; }

/* The records of these steps are gone, so steps that cannot be launched have to be kept. */
int bz_launch_steps(bz_gpu *gpu, bool ends_flush)
{
    if (!bz_has_waiting_steps(gpu))
        return 0;
    if (launch_chains(gpu, 1, ends_flush) < 0)
        return -1;
    clear(gpu->batch);
    return 0;
}

int bz_interpreter_submit(bz_device *device) { return bz_launch_steps(bz_gpu_of(device), true); }

static int leader_of(struct bz_batch *batch, int index)
{
    step *steps = batch->steps;
    while (steps[index].leader != index)
        index = steps[index].leader = steps[steps[index].leader].leader;
    return index;
}

/* Makes one chain of two, which are independent so far, and returns its leader. */
static int join_chains(struct bz_batch *batch, int a, int b)
{
    if (a == b || a < 0 || b < 0)
        return (int)bz_max(a, b);
    step *first = &batch->steps[bz_min(a, b)], *second = &batch->steps[bz_max(a, b)];
    batch->steps[first->last].next = (int)bz_max(a, b);
    first->last = second->last;
    first->chain_words += second->chain_words;
    batch->chain_count--;
    return second->leader = (int)bz_min(a, b);
}

/* Joins the chains that the kernel must follow, and gives their leader or -1. False if it has to wait for
 * another launch. */
static bool find_chain(struct bz_batch *batch, const bz_kernel *kernel, int words, int *chain)
{
    *chain = -1;
    for (int i = 0; i < kernel->operand_count; i++) {
        const bz_operand *operand = &kernel->operands[i];
        const bz_marks *marks = &operand->buffer->batch;
        if (marks->stamp != batch->stamp)
            continue;
        const int before[] = {marks->written, operand->written ? marks->read : -1};
        for (int j = 0; j < 2; j++) {
            if (before[j] == SEVERAL)
                return false;
            const int other = before[j] < 0 ? *chain : leader_of(batch, before[j]);
            if (other == *chain)
                continue;
            if ((words += batch->steps[other].chain_words) > PROGRAM_WORDS)
                return false;
            *chain = join_chains(batch, *chain, other);
        }
    }
    return *chain >= 0 || batch->chain_count < PROGRAM_CHAINS;
}

/* True if the kernel is elementwise over the points of the first step, and whatever the batch writes is used whole. */
static bool keeps_to_its_points(struct bz_batch *batch, const bz_kernel *kernel)
{
    const int64_t points = bz_points(&kernel->fold);
    bool keeps = kernel->ndim == 1 && kernel->reductions == 0 && !kernel->scans && !kernel->scatters &&
                 points == ((const Step *)batch->words)->folded;
    for (int i = 0; i < kernel->instruction_count; i++)
        keeps &= kernel->instructions[i].code != BZ_GATHER;
    for (int i = 0; i < kernel->operand_count && keeps; i++) {
        const bz_operand *operand = &kernel->operands[i];
        const bz_marks *marks = &operand->buffer->batch;
        const bool is_known = marks->stamp == batch->stamp;
        const int itemsize = bz_itemsize(operand->dtype);
        if (operand->strides[0] != itemsize || (int64_t)operand->buffer->nbytes != points * itemsize) {
            keeps = !operand->written && !(is_known && marks->written >= 0);
            batch->reads_views |= operand->read;
        } else {
            keeps = !(operand->written && is_known && batch->reads_views);
        }
    }
    return keeps;
}

static void add_step(struct bz_batch *batch, const bz_kernel *kernel, const bz_step_facts *facts, int chain)
{
    batch->mixes_points = batch->mixes_points || !keeps_to_its_points(batch, kernel);
    const int index = batch->step_count++;
    batch->steps[index] = (step){batch->word_count, facts->words, -1, index, index, facts->words};
    batch->word_count += facts->words;
    batch->threads = (int)bz_max(batch->threads, facts->threads);
    batch->chain_count++;
    chain = join_chains(batch, chain, index);
    for (int i = 0; i < kernel->operand_count; i++) {
        const bz_operand *operand = &kernel->operands[i];
        if (operand->buffer->batch.stamp != batch->stamp)
            batch->buffers[batch->buffer_count++] = bz_buffer_retain(operand->buffer);
        bz_marks *marks = bz_marks_for(&operand->buffer->batch, batch->stamp);
        if (operand->written)
            marks->written = index;
        if (operand->read)
            marks->read =
                marks->read < 0 || (marks->read != SEVERAL && leader_of(batch, marks->read) == chain) ? index : SEVERAL;
    }
}

int bz_interpret(bz_gpu *gpu, const bz_kernel *kernel, int lanes)
{
    if (gpu->batch == NULL && open_batch(gpu) < 0)
        return -1;
    struct bz_batch *batch = gpu->batch;
    const u64 *words = batch->words + batch->word_count;
    const bz_step_facts facts = bz_encode_step(kernel, lanes, batch->words + batch->word_count);
    if (load_edition(gpu, facts.edition) < 0)
        return -1;
    if (kernel->occasion == BZ_REHEARSE)
        return 0;
    const bool is_step = bz_is_step(kernel), wide = !is_step || bz_is_slow_step(kernel);
    int chain;
    if (wide || batch->step_count == MAX_STEPS || batch->word_count + facts.words > MAX_WORDS ||
        batch->buffer_count + kernel->operand_count > MAX_BUFFERS || !find_chain(batch, kernel, facts.words, &chain)) {
        if (bz_launch_steps(gpu, false) < 0)
            return -1;
        memmove(batch->words, words, facts.words * sizeof *words);
        chain = -1;
    }
    add_step(batch, kernel, &facts, chain);
    if (!wide)
        return 0;
    const int status = launch_chains(gpu, is_step ? 1 : bz_min(facts.blocks, gpu->multiprocessors), kernel->ends_flush);
    clear(batch);
    return status;
}

/* small_matrices.c: plans and starts the kernels that factor a whole stack of small matrices at once. */
#include "cuda/fused/order.h"
#include "cuda/linalg/lapack.h"

enum {
    BLOCK = 128,                 /* threads in a block that serves several matrices */
    LARGEST_TEAM = 1024,         /* threads */
    TEAM_BYTES_PER_THREAD = 336, /* at most; one thread then inverts a real 4 by 4 matrix */
    LARGEST_JACOBI = 512,        /* threads */
    LARGEST_ALONE = 128,         /* rows or columns up to which one block beats the library on a single matrix */
    LONGEST_QR = 256,            /* rows or columns, beyond which other routes are quicker for a few matrices */
    LARGEST_THIN_QR = 8192,      /* elements, up to which they are not, however long */
    MOST_SLOWDOWN = 8,           /* of float64, at which a stack in panels still gets its Q from products */
    LARGEST_ELIMINATION = 64,    /* steps, beyond which panels, or potrf, are quicker */
    LARGEST_COMPLEX_LU = 48,     /* the same, for complex numbers */
    LARGEST_EIGEN = 64,          /* rows, beyond which tridiagonal form is quicker */
    LARGEST_SINGULAR = 88,       /* columns, beyond which products are quicker */
    LARGEST_IN_CACHE = 1 << 18,  /* elements */
    REGISTERS = 64 << 10,        /* of a multiprocessor */
    SPARE_REGISTERS = 44,        /* that a Jacobi thread needs beside its columns */
};

/* How a kernel is to be compiled and started. */
typedef struct {
    int threads, per_block, lanes;
    int64_t parts, bytes; /* blocks for each matrix; memory of a block */
    int groups, width;    /* of a team */
    bool in_scratch;
    int rows, v_rows; /* of a Jacobi thread */
} plan;

static bool is_jacobi(bz_small_job job) { return job == BZ_SMALL_EIGH || job == BZ_SMALL_SVD; }
static bz_gpu *gpu_of(const bz_problem *problem) { return bz_gpu_of(bz_device_of(problem->a)); }
static int number_bytes(const bz_problem *problem) { return bz_itemsize(bz_double_dtype(problem->a->dtype)); }

/* The columns that a team holds. Right-hand sides that do not fit are shared among `parts` blocks. */
static int64_t team_width(bz_small_job job, const bz_problem *problem, int64_t *parts)
{
    const int64_t n = bz_columns(problem->a);
    *parts = 1;
    if (job == BZ_SMALL_QR)
        return bz_max(n, problem->left == NULL ? 0 : bz_columns(problem->left)) + 1;
    if (job != BZ_SMALL_SOLVE)
        return n;
    const int64_t sides = bz_columns(problem->left);
    const int64_t room = (gpu_of(problem)->shared_bytes / number_bytes(problem) - 1) / (n | 1) - n;
    const int64_t idle = gpu_of(problem)->multiprocessors / bz_stack_size(problem->a);
    int64_t share = bz_max(n, 2048 / n);
    if (room >= bz_min(sides, n / 4 + 1))
        share = bz_min(share, room);
    if (idle > 1)
        share = bz_min(share, bz_max(bz_ceil_div(sides, idle), BZ_WARP));
    *parts = bz_ceil_div(sides, share);
    return n + bz_ceil_div(sides, *parts);
}

static bz_fitness plan_team(bz_small_job job, const bz_problem *problem, plan *made)
{
    const bz_gpu *gpu = gpu_of(problem);
    const int64_t count = bz_stack_size(problem->a), rows = bz_rows(problem->a), columns = bz_columns(problem->a);
    const int64_t width = team_width(job, problem, &made->parts), elements = rows * width;
    const int64_t bytes = ((rows | 1) * width | 1) * number_bytes(problem), steps = bz_min(rows, columns);
    made->in_scratch = bytes > gpu->shared_bytes;
    if (elements / 2 > LARGEST_IN_CACHE || rows * columns > LARGEST_IN_CACHE)
        return BZ_UNFIT;
    /* Small teams waste the least work, and large ones finish a short stack soonest. */
    const int64_t thrifty = bz_pow2_ceil(bz_ceil_div(bytes, TEAM_BYTES_PER_THREAD));
    const int64_t ample = bz_pow2_floor(bz_min(bz_max(elements / 8, bz_min(elements / 2, BZ_WARP)),
                                               (int64_t)gpu->multiprocessors * LARGEST_TEAM / count));
    const int size = (int)bz_min(count < BLOCK || thrifty > 1 ? bz_max(thrifty, ample) : 1, LARGEST_TEAM);
    made->width = (int)width;
    made->lanes = (int)bz_min(bz_min(size, BZ_WARP), bz_pow2_ceil(rows));
    made->groups = size / made->lanes;
    made->per_block = (int)bz_max(BLOCK / size, 1);
    made->threads = size * made->per_block;
    made->bytes = bytes * made->per_block;
    const bool is_complex_lu = bz_is_complex(problem->a->dtype) && job != BZ_SMALL_CHOLESKY;
    const int most_steps = is_complex_lu ? LARGEST_COMPLEX_LU : LARGEST_ELIMINATION;
    /* Each part of a solve factors the matrix again. */
    if (job != BZ_SMALL_QR && job != BZ_SMALL_SIGNS)
        return steps <= most_steps && (steps <= BZ_WARP || made->parts <= 4) ? BZ_FASTEST : BZ_POSSIBLE;
    /* Enough matrices pay for a slower kernel, all the more if the library would take them one at a time. */
    const bool are_many = count >= 2 + elements / 16384;
    bool leads = (!made->in_scratch && steps <= LARGEST_ALONE) || are_many;
    if (job == BZ_SMALL_QR && gpu->double_slowdown <= MOST_SLOWDOWN) {
        if (bz_cuda_suits_qr_panels(problem->a))
            leads = steps <= (made->in_scratch ? BZ_WARP : LARGEST_ELIMINATION);
        leads &= bz_max(rows, columns) <= LONGEST_QR || elements <= LARGEST_THIN_QR || are_many;
    }
    return leads ? BZ_FASTEST : BZ_POSSIBLE;
}

/* Lengths are compiled in, so long ones are rounded up to fewer kinds. */
static int rows_per_lane(int64_t rows, int lanes)
{
    const int64_t exact = bz_ceil_div(rows, lanes);
    return (int)bz_min(bz_round_up(exact, bz_max(bz_pow2_floor(exact) / 4, 1)), INT_MAX / 4);
}

static bool fit_jacobi(bz_small_job job, const bz_problem *problem, int lanes, plan *made)
{
    const bz_gpu *gpu = gpu_of(problem);
    const int64_t n = bz_columns(problem->a), team = bz_ceil_div(n, 2) * lanes, bound = bz_round_up(team, BLOCK);
    const int64_t registers = bz_min(REGISTERS / bound, 255) - SPARE_REGISTERS, item = number_bytes(problem);
    const int64_t height = bz_min(registers * 4 / (2 * item), gpu->shared_bytes / bound / item);
    made->lanes = lanes;
    made->rows = rows_per_lane(bz_rows(problem->a), lanes);
    made->v_rows = job == BZ_SMALL_EIGH ? made->rows : problem->left != NULL;
    made->parts = 1;
    if (team > LARGEST_JACOBI || made->rows + made->v_rows > height)
        return false;
    made->per_block = (int)bz_min(bz_max(BLOCK / team, 1), bz_stack_size(problem->a));
    made->threads = (int)bz_round_up(team * made->per_block, BZ_WARP);
    if (job == BZ_SMALL_SVD && problem->left != NULL) {
        const int whole = rows_per_lane(n, lanes);
        const bool has_idle = team > BLOCK && bz_stack_size(problem->a) * whole <= gpu->multiprocessors;
        made->v_rows = has_idle ? 1 : (int)bz_ceil_div(whole, bz_ceil_div(whole, height - made->rows));
        made->parts = bz_ceil_div(n, (int64_t)made->v_rows * lanes);
    }
    made->bytes = bound * bz_max(made->rows + made->v_rows, 2) * item;
    return true;
}

/* Every lane works out its pair's rotation, so a long stack has few lanes with many rows each. */
static bool plan_jacobi(bz_small_job job, const bz_problem *problem, plan *made)
{
    const int64_t rows = bz_rows(problem->a), n = bz_columns(problem->a);
    const bool is_short = bz_stack_size(problem->a) * rows * n < (int64_t)gpu_of(problem)->multiprocessors * 1024;
    const int64_t wanted_rows = (is_short ? 32 : 64) / number_bytes(problem);
    if (n > LARGEST_ALONE)
        return false;
    for (int lanes = (int)bz_min(bz_pow2_ceil(bz_ceil_div(rows, wanted_rows)), BZ_WARP); lanes > 0; lanes /= 2)
        if (fit_jacobi(job, problem, lanes, made))
            return true;
    return false;
}

static bz_fitness make_plan(bz_small_job job, const bz_problem *problem, plan *made)
{
    *made = (plan){0};
    if (!is_jacobi(job))
        return plan_team(job, problem, made);
    if (!plan_jacobi(job, problem, made))
        return BZ_UNFIT;
    if (job == BZ_SMALL_EIGH)
        return bz_rows(problem->a) <= LARGEST_EIGEN ? BZ_FASTEST : BZ_POSSIBLE;
    /* Each part repeats the rotations, which is free only while multiprocessors are idle. */
    const bool has_idle = bz_stack_size(problem->a) * made->parts <= gpu_of(problem)->multiprocessors;
    return bz_columns(problem->a) <= LARGEST_SINGULAR && (made->parts <= 2 || has_idle) ? BZ_FASTEST : BZ_POSSIBLE;
}

bz_fitness bz_cuda_small_fitness(bz_small_job job, const bz_problem *problem)
{
    plan made;
    const bz_fitness fitness = make_plan(job, problem, &made);
    return fitness != BZ_UNFIT && bz_ceil_div(bz_stack_size(problem->a), made.per_block) * made.parts <= INT_MAX
               ? fitness
               : BZ_UNFIT;
}

static void *kernel_for(bz_small_job job, const bz_array *a, const plan *made)
{
    static const char *const team_jobs[] = {[BZ_SMALL_SOLVE] = "solve",
                                            [BZ_SMALL_PIVOTS] = "pivots",
                                            [BZ_SMALL_CHOLESKY] = "cholesky",
                                            [BZ_SMALL_QR] = "qr",
                                            [BZ_SMALL_SIGNS] = "signs"};
    const char *stored = bz_dtypes[a->dtype].name;
    if (is_jacobi(job))
        return bz_cuda_kernel(bz_device_of(a), "jacobi",
                              "#define STORED %s\n#define HERMITIAN %s\n#define THREADS %d\n#define LANES %d\n"
                              "#define ROWS %d\n#define V_ROWS %d\n#include \"cuda/linalg/jacobi.cuh\"\n",
                              stored, job == BZ_SMALL_EIGH ? "true" : "false", (int)bz_round_up(made->threads, BLOCK),
                              made->lanes, made->rows, made->v_rows);
    const bool fixed = made->lanes * made->groups == 1 && bz_stack_size(a) >= BLOCK;
    return bz_cuda_kernel(bz_device_of(a), "factor",
                          "#define STORED %s\n#define JOB small_%s\n#define FIXED_ROWS %d\n#define FIXED_WIDTH %d\n"
                          "#define IN_SCRATCH %d\n#define IN_REGISTERS %d\n#include \"cuda/linalg/factor.cuh\"\n",
                          stored, team_jobs[job], fixed ? (int)bz_rows(a) : 0, fixed ? made->width : 0,
                          made->in_scratch, fixed && job != BZ_SMALL_QR);
}

static bz_small_stack strided(const bz_array *a)
{
    if (a == NULL)
        return (bz_small_stack){0};
    const bool is_matrix = a->ndim == 3;
    return (bz_small_stack){bz_data(a),    a->strides[0],
                            a->strides[1], is_matrix ? a->strides[2] : 0,
                            a->shape[1],   is_matrix ? a->shape[2] : 1};
}

int bz_cuda_run_small(bz_small_job job, const bz_problem *problem)
{
    bz_device *device = bz_device_of(problem->a);
    plan made;
    make_plan(job, problem, &made);
    const int64_t count = bz_stack_size(problem->a), blocks = bz_ceil_div(count, made.per_block) * made.parts;
    BZ_AUTO_BUFFER bz_buffer *scratch = made.in_scratch ? bz_buffer_allocated(device, blocks * made.bytes) : NULL;
    if (made.in_scratch && scratch == NULL)
        return -1;
    const bz_small_arguments arguments = {.a = strided(problem->a),
                                          .b = strided(problem->b),
                                          .values = strided(problem->values),
                                          .left = strided(problem->left),
                                          .right = strided(problem->right),
                                          .count = count,
                                          .found = bz_cuda_new_findings(device),
                                          .per_block = made.per_block,
                                          .parts = (int)made.parts,
                                          .lanes = made.lanes,
                                          .groups = made.groups,
                                          .width = made.width,
                                          .scratch = scratch == NULL ? NULL : scratch->data};
    const bz_launch launch = {.grid = {(unsigned)blocks},
                              .block = {made.threads},
                              .shared_bytes = made.in_scratch ? 0 : (unsigned)made.bytes};
    const int status = bz_cuda_launch(device, kernel_for(job, problem->a, &made), &launch, &arguments);
    const bool reports = job != BZ_SMALL_PIVOTS && job != BZ_SMALL_QR && job != BZ_SMALL_SIGNS;
    return reports ? bz_cuda_await_findings(device, status) : status;
}

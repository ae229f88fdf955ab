/* substitution.c: triangular solves. cuBLAS takes a launch or two for every 64 rows, or one block for them all, so
 * our own kernel serves until there are enough right-hand sides to fill the GPU with products. */
#include "core/errors.h"
#include "cuda/fused/order.h"
#include "cuda/linalg/cublas.h"
#include "cuda/linalg/lapack.h"

#include "shared/factorisations.h"

enum { BLOCKS_PER_MULTIPROCESSOR = 32, FEW_GROUPS = 4 };

static bz_small_stack described(const bz_matrices *matrices, int64_t itemsize, int64_t rows, int64_t columns,
                                bool transposed)
{
    const int64_t lead = matrices->lead * itemsize;
    return (bz_small_stack){
        matrices->data, matrices->step * itemsize, transposed ? lead : itemsize, transposed ? itemsize : lead, rows,
        columns};
}

static void reverse(bz_small_stack *stack, i64 *stride, int64_t length)
{
    stack->data += (length - 1) * *stride;
    *stride = -*stride;
}

int bz_cuda_trsm(bz_device *device, const bz_trsm *call)
{
    const bz_gpu *gpu = bz_gpu_of(device);
    const int64_t n = call->on_right ? call->n : call->m, sides = call->on_right ? call->m : call->n;
    const int64_t groups = call->count * bz_ceil_div(sides, SUBSTITUTION_SIDES);
    const int64_t blocks = groups * bz_ceil_div(n, SUBSTITUTION_STRIP);
    const int64_t work = blocks * (bz_is_complex(call->dtype) ? 4 : 1) * gpu->double_slowdown / 2;
    if (groups > FEW_GROUPS && work > (int64_t)BLOCKS_PER_MULTIPROCESSOR * gpu->multiprocessors)
        return bz_cublas_trsm(device, call);
    const int64_t itemsize = bz_itemsize(call->dtype), number_bytes = bz_itemsize(bz_double_dtype(call->dtype));
    const int64_t notices = n > SUBSTITUTION_STRIP ? call->count * sides * n * number_bytes / 8 : 0;
    BZ_AUTO_BUFFER bz_buffer *board = notices == 0 ? NULL : bz_cuda_zeros(device, notices * sizeof(bz_notice));
    if (notices > 0 && board == NULL) /* cuBLAS needs no memory */
        return bz_clear_memory_error() ? bz_cublas_trsm(device, call) : -1;
    const bool transposed = (call->a.op != 'N') != call->on_right;
    bz_substitution_arguments args = {.a = described(&call->a, itemsize, n, n, transposed),
                                      .b = described(&call->b, itemsize, n, sides, call->on_right),
                                      .count = (u32)call->count,
                                      .is_by_rows = transposed,
                                      .is_conjugated = call->a.op == 'C',
                                      .unit_diagonal = call->unit_diagonal,
                                      .board = board == NULL ? NULL : (bz_notice *)board->data};
    if (call->lower == transposed) { /* an upper triangle is a lower one read backwards */
        reverse(&args.a, &args.a.row_stride, n);
        reverse(&args.a, &args.a.column_stride, n);
        reverse(&args.b, &args.b.row_stride, n);
    }
    void *function =
        bz_cuda_kernel(device, "substitute", "#define STORED %s\n#include \"cuda/linalg/substitute.cuh\"\n",
                       bz_dtypes[call->dtype].name);
    const bz_launch launch = {.grid = {(unsigned)blocks},
                              .block = {SUBSTITUTION_SIDES * BZ_WARP},
                              .shared_bytes =
                                  (unsigned)(number_bytes * 3 * SUBSTITUTION_STRIP * (SUBSTITUTION_STRIP + 1))};
    return bz_cuda_launch(device, function, &launch, &args);
}

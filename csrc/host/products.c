#include "host/products.h"

#include <complex.h>

#include "core/threads.h"

enum { TASK_WORK = 1 << 18, SHORT_ROW = 8, MIRROR_TILE = 32 };

#define ADD_WRAPPING(sum, x, y) ((sum) + 1U * (x) * (y))
#define ADD_INEXACT(sum, x, y) ((sum) + (x) * (y))
#define ADD_LOGICAL(sum, x, y) ((sum) | ((x) != 0 && (y) != 0))

/* Rows `first` to `last` - 1 of one product. */
typedef void row_loop(const bz_stacks *stacks, const char *a, const char *b, char *c, int64_t first, int64_t last);

/* Long, contiguous rows of b are added whole, in vector instructions. Otherwise each sum stays in a register. */
#define DEFINE_ROW_LOOP(name, T, add)                                                                             \
    BZ_VECTORIZED static void name(const bz_stacks *stacks, const char *a, const char *b, char *c, int64_t first, \
                                   int64_t last)                                                                  \
    {                                                                                                             \
        typedef T element;                                                                                        \
        const int64_t n = stacks->n, k = stacks->k, size = sizeof(element);                                       \
        const int64_t along_a = stacks->a.column / size, down_b = stacks->b.row / size;                           \
        const bool by_rows = n >= SHORT_ROW && stacks->b.column == size;                                          \
        for (int64_t i = first; i < last; i++) {                                                                  \
            const element *x = (const element *)(a + i * stacks->a.row);                                          \
            element *restrict sums = (element *)c + i * n;                                                        \
            for (int64_t j = 0; j < n; j++) {                                                                     \
                const element *y = (const element *)(b + j * stacks->b.column);                                   \
                element sum = 0;                                                                                  \
                for (int64_t p = 0; p < (by_rows ? 0 : k); p++)                                                   \
                    sum = (element)add(sum, x[p * along_a], y[p * down_b]);                                       \
                sums[j] = sum;                                                                                    \
            }                                                                                                     \
            for (int64_t p = 0; p < (by_rows ? k : 0); p++) {                                                     \
                const element factor = x[p * along_a], *y = (const element *)b + p * down_b;                      \
                for (int64_t j = 0; j < n; j++)                                                                   \
                    sums[j] = (element)add(sums[j], factor, y[j]);                                                \
            }                                                                                                     \
        }                                                                                                         \
    }

DEFINE_ROW_LOOP(rows_bool, uint8_t, ADD_LOGICAL)
DEFINE_ROW_LOOP(rows_8, uint8_t, ADD_WRAPPING)
DEFINE_ROW_LOOP(rows_16, uint16_t, ADD_WRAPPING)
DEFINE_ROW_LOOP(rows_32, uint32_t, ADD_WRAPPING)
DEFINE_ROW_LOOP(rows_64, uint64_t, ADD_WRAPPING)
DEFINE_ROW_LOOP(rows_f32, float, ADD_INEXACT)
DEFINE_ROW_LOOP(rows_f64, double, ADD_INEXACT)
DEFINE_ROW_LOOP(rows_c64, float complex, ADD_INEXACT)
DEFINE_ROW_LOOP(rows_c128, double complex, ADD_INEXACT)

static row_loop *const row_loops[BZ_DTYPE_COUNT] = {
    [BZ_BOOL] = rows_bool, [BZ_I8] = rows_8,    [BZ_U8] = rows_8,     [BZ_I16] = rows_16, [BZ_U16] = rows_16,
    [BZ_I32] = rows_32,    [BZ_U32] = rows_32,  [BZ_I64] = rows_64,   [BZ_U64] = rows_64, [BZ_F32] = rows_f32,
    [BZ_F64] = rows_f64,   [BZ_C64] = rows_c64, [BZ_C128] = rows_c128};

static int64_t rows_per_task(const bz_stacks *stacks) { return bz_ceil_div(TASK_WORK, stacks->n * stacks->k); }

/* Rows are numbered on through the whole stack. */
static void multiply_rows(void *context, int64_t task, int worker)
{
    (void)worker;
    const bz_stacks *stacks = context;
    const int64_t m = stacks->m, start = task * rows_per_task(stacks), stop = start + rows_per_task(stacks);
    for (int64_t index = start / m; index < stacks->count && index * m < stop; index++)
        row_loops[stacks->dtype](
            stacks, bz_stack_part(stacks, &stacks->a, 0, index), bz_stack_part(stacks, &stacks->b, 0, index),
            bz_stack_part(stacks, &stacks->c, 0, index), bz_max(start - index * m, 0), bz_min(stop - index * m, m));
}

int bz_host_multiply(bz_device *device, const bz_stacks *stacks)
{
    (void)device;
    const int64_t rows = stacks->count * stacks->m;
    PyThreadState *thread = bz_begin_long_work((double)rows * (double)(stacks->n * stacks->k));
    bz_parallel_for(bz_ceil_div(rows, rows_per_task(stacks)), bz_thread_count(), multiply_rows, (void *)stacks);
    bz_end_long_work(thread);
    return 0;
}

/* A complex number is two `parts`. Tiles keep both the columns read and the rows written in the cache. */
#define DEFINE_MIRROR(name, T)                                                       \
    static void name(void *data, int64_t n, int64_t lead, int parts, bool conjugate) \
    {                                                                                \
        typedef T part;                                                              \
        part *c = data;                                                              \
        for (int64_t left = 0; left < n; left += MIRROR_TILE) {                      \
            for (int64_t i = left; i < n; i++) {                                     \
                for (int64_t j = left; j < bz_min(left + MIRROR_TILE, i + 1); j++) { \
                    const part *from = c + (i + j * lead) * parts;                   \
                    part *to = c + (j + i * lead) * parts;                           \
                    to[0] = from[0];                                                 \
                    if (parts == 2)                                                  \
                        to[1] = !conjugate ? from[1] : i == j ? 0 : -from[1];        \
                }                                                                    \
            }                                                                        \
        }                                                                            \
    }

DEFINE_MIRROR(mirror_single, float)
DEFINE_MIRROR(mirror_double, double)

int bz_host_mirror(bz_device *device, bz_dtype dtype, int64_t n, int64_t count, const bz_matrices *c)
{
    (void)device;
    PyThreadState *thread = bz_begin_long_work((double)(count * n * n));
    for (int64_t index = 0; index < count; index++)
        (bz_real_dtype(dtype) == BZ_F32 ? mirror_single : mirror_double)(bz_matrix_at(c, dtype, index), n, c->lead,
                                                                         1 + bz_is_complex(dtype), c->op == 'C');
    bz_end_long_work(thread);
    return 0;
}

#include "cuda/linalg/products.h"

#include "core/shape.h"
#include "cuda/compiler.h"

#include "shared/products.h"

enum {
    WHOLE_SIDE = 32,             /* a side up to this long is one tile, of just that length */
    THREAD_SIDE = 4,             /* of the results that one thread holds */
    INPUT_BYTES = 24 << 10,      /* of a block's tiles of a and b, which wait in registers */
    LONG_INPUT_BYTES = 38 << 10, /* the same for one tile of a skinny matrix */
    RESULT_BYTES = 36 << 10,
};

typedef struct {
    int group, m, n, k;
} tiling;

static int threads_along(int side) { return (int)bz_ceil_div(side, THREAD_SIDE); }
static int share_of(int side) { return (int)bz_ceil_div(side, threads_along(side)); }
/* As Tile pads it. */
static int padded(int height, int width) { return height * (width | 1) | 1; }

/* How many such tiles one block has room for. Narrow elements take a whole register. */
static int capacity(tiling tile, int itemsize, int input_bytes)
{
    const int for_inputs = input_bytes / ((int)bz_max(itemsize, 4) * (padded(tile.m, tile.k) + padded(tile.k, tile.n)));
    const int for_results = RESULT_BYTES / (itemsize * padded(tile.m, tile.n));
    return (int)bz_min(PRODUCT_THREADS / (threads_along(tile.m) * threads_along(tile.n)),
                       bz_min(for_inputs, for_results));
}

static tiling choose_tiling(const bz_stacks *stacks)
{
    const int itemsize = bz_itemsize(stacks->dtype);
    tiling tile = {1, (int)bz_min(stacks->m, WHOLE_SIDE), (int)bz_min(stacks->n, WHOLE_SIDE), (int)stacks->k};
    /* Large matrices gain more from wide tiles than from deep ones. */
    if (stacks->k > WHOLE_SIDE || (stacks->k > WHOLE_SIDE / 2 && bz_min(stacks->m, stacks->n) > WHOLE_SIDE))
        tile.k = WHOLE_SIDE / 2;
    while (capacity(tile, itemsize, INPUT_BYTES) == 0)
        tile.k = (int)bz_pow2_ceil(tile.k) / 2;
    while (tile.m < stacks->m || tile.n < stacks->n) {
        tiling larger = tile;
        *(tile.n < stacks->n && (tile.n <= tile.m || tile.m >= stacks->m) ? &larger.n : &larger.m) *= 2;
        if (capacity(larger, itemsize, tile.k == stacks->k ? LONG_INPUT_BYTES : INPUT_BYTES) == 0)
            break;
        tile = larger;
    }
    tile.group = (int)bz_max(capacity(tile, itemsize, INPUT_BYTES), 1);
    return tile;
}

double bz_cuda_multiply_blocks(const bz_stacks *stacks)
{
    const tiling tile = choose_tiling(stacks);
    return (double)(bz_ceil_div(stacks->m, tile.m) * bz_ceil_div(stacks->n, tile.n) * stacks->count) / tile.group;
}

/* Fills in an operand, and writes how its tiles lie in memory as Tile's last parameters. `sides` are a tile's,
 * and `sizes` the operand's. Returns the farthest that an element lies from the corner of its tile. */
static int64_t lay_out(const bz_stacks *stacks, const bz_strided *from, const int64_t *sides, const int64_t *sizes,
                       Tiled *to, char *text, size_t room)
{
    const int itemsize = bz_itemsize(stacks->dtype);
    const int64_t bytes[] = {from->steps[0], from->row, from->column};
    int64_t moving[TILE_AXES], reach = 0, packed_stride = 1;
    for (int axis = 0; axis < TILE_AXES; axis++) {
        to->strides[axis] = sizes[axis] == 1 ? 0 : bytes[axis] / itemsize;
        moving[axis] = to->strides[axis] == 0 || sides[axis] == 1 ? INT64_MAX : to->strides[axis];
        reach += bz_abs(to->strides[axis]) * sides[axis];
    }
    for (int level = 0; level < OUTER_LEVELS; level++)
        to->outer_steps[level] = level + 1 < stacks->levels ? from->steps[level + 1] / itemsize : 0;
    int order[TILE_AXES];
    bz_memory_order(TILE_AXES, 1, (const int64_t *[]){moving}, order);
    /* Only the slowest axis of a packed tile may be cut short. */
    bool packed = true, whole = true;
    for (int i = TILE_AXES - 1; i >= 0; i--) {
        const int axis = order[i];
        if (sides[axis] == 1)
            continue;
        packed = packed && whole && (sizes[axis] == 1 || to->strides[axis] == packed_stride);
        whole = sizes[axis] == sides[axis];
        packed_stride *= sides[axis];
    }
    PyOS_snprintf(text, room, "%d, %d, %d", order[2], order[1], packed);
    return reach;
}

/* Signed integers wrap as unsigned ones do, so they share their kernels. */
static const char *element_name(bz_dtype dtype)
{
    return bz_dtypes[bz_kind(dtype) == 'i' ? dtype - BZ_I8 + BZ_U8 : dtype].name;
}

int bz_cuda_multiply(bz_device *device, const bz_stacks *stacks)
{
    tiling tile = choose_tiling(stacks);
    const int64_t count = stacks->lengths[0], m = stacks->m, n = stacks->n, k = stacks->k;
    if (count == 1)
        tile.group = 1;
    Multiplication args = {.count = count, .m = m, .n = n, .k = k};
    char a[16], b[16], c[16];
    const int64_t reach = lay_out(stacks, &stacks->a, (int64_t[]){tile.group, tile.m, tile.k}, (int64_t[]){count, m, k},
                                  &args.a, a, sizeof a) |
                          lay_out(stacks, &stacks->b, (int64_t[]){tile.group, tile.k, tile.n}, (int64_t[]){count, k, n},
                                  &args.b, b, sizeof b) |
                          lay_out(stacks, &stacks->c, (int64_t[]){tile.group, tile.m, tile.n}, (int64_t[]){count, m, n},
                                  &args.c, c, sizeof c);
    void *function = bz_cuda_kernel(
        device, "multiply",
        "#include \"cuda/prelude.cuh\"\ntypedef %s T;\ntypedef %s Index;\n"
        "constexpr int GROUP = %d, TILE_M = %d, TILE_N = %d, TILE_K = %d, ROWS = %d, COLUMNS = %d, ONE_PASS = %d;\n"
        "#define A_ORDER %s\n#define B_ORDER %s\n#define C_ORDER %s\n#include \"cuda/multiply.cuh\"\n",
        element_name(stacks->dtype), reach <= INT32_MAX ? "i32" : "i64", tile.group, tile.m, tile.n, tile.k,
        share_of(tile.m), share_of(tile.n), tile.k == k, a, b, c);

    /* Each block has results of its own, so memory runs out long before block numbers do. */
    int64_t matrices = count;
    bz_launch shape = {.grid = {1}, .block = {PRODUCT_THREADS}, .starts_early = true};
    shape.grid[0] *= args.tiles[ALONG_STACK] = (u32)bz_ceil_div(count, tile.group);
    shape.grid[0] *= args.tiles[ALONG_ROWS] = (u32)bz_ceil_div(m, tile.m);
    shape.grid[0] *= args.tiles[ALONG_COLUMNS] = (u32)bz_ceil_div(n, tile.n);
    for (int level = 0; level < OUTER_LEVELS; level++) {
        shape.grid[0] *= args.outer_lengths[level] = level + 1 < stacks->levels ? (u32)stacks->lengths[level + 1] : 1;
        matrices *= args.outer_lengths[level];
    }
    for (int64_t part = 0; part < stacks->count / matrices; part++) {
        args.a.data = bz_stack_part(stacks, &stacks->a, 1 + OUTER_LEVELS, part);
        args.b.data = bz_stack_part(stacks, &stacks->b, 1 + OUTER_LEVELS, part);
        args.c.data = bz_stack_part(stacks, &stacks->c, 1 + OUTER_LEVELS, part);
        if (bz_cuda_launch(device, function, &shape, &args) < 0)
            return -1;
    }
    return 0;
}

static void *service(bz_device *device, const char *name, bz_dtype dtype)
{
    return bz_cuda_kernel(device, name,
                          "#include \"cuda/prelude.cuh\"\ntypedef %s T;\n#include \"cuda/matrices.cuh\"\n",
                          bz_dtypes[dtype].name);
}

int bz_cuda_mirror(bz_device *device, bz_dtype dtype, int64_t n, int64_t count, const bz_matrices *c)
{
    const int64_t together = PRODUCT_THREADS / (n * n), tiles = together > 0 ? 0 : bz_ceil_div(n, MIRROR_SIDE);
    const Mirroring args = {c->data, count, n, c->lead, c->step, (u32)tiles, c->op == 'C'};
    const bz_launch shape = {.grid = {(unsigned)(together > 0 ? bz_ceil_div(count, together) : count * tiles * tiles)},
                             .block = {PRODUCT_THREADS}};
    return bz_cuda_launch(device, service(device, "mirror", dtype), &shape, &args);
}

bz_buffer *bz_cuda_addresses(bz_device *device, const bz_matrices *matrices, bz_dtype dtype, int64_t count)
{
    BZ_AUTO_BUFFER bz_buffer *list = bz_buffer_allocated(device, count * sizeof(void *));
    if (list == NULL)
        return NULL;
    const Listing args = {(char **)list->data, matrices->data, count, matrices->step * bz_itemsize(dtype)};
    const bz_launch shape = {.grid = {(unsigned)bz_ceil_div(count, PRODUCT_THREADS)}, .block = {PRODUCT_THREADS}};
    return bz_cuda_launch(device, service(device, "list_addresses", dtype), &shape, &args) < 0 ? NULL
                                                                                               : bz_buffer_retain(list);
}

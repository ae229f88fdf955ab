// substitute.cuh: solves with a lower triangle in one launch. A block has a strip of 32 rows, and a warp for each of
// a few right-hand sides. It subtracts the part of each earlier strip as soon as that has been posted.
#include "cuda/linalg/board.cuh"

constexpr int SIDE = SUBSTITUTION_STRIP, WARPS = SUBSTITUTION_SIDES, SHARE = SIDE / WARPS;
typedef Number Tile[SIDE][SIDE + 1];

// A thread's share of a tile, on its way from memory. Lanes run along the axis that is contiguous there.
struct Delivery {
    const bz_substitution_arguments &args;
    const i64 matrix, strip;
    Number held[SHARE];

    int row(int u) const { return args.is_by_rows ? threadIdx.x / 32 * SHARE + u : threadIdx.x % 32; }
    int column(int u) const { return args.is_by_rows ? threadIdx.x % 32 : threadIdx.x / 32 * SHARE + u; }

    void fetch(i64 tile)
    {
        unrolled_for (int u = 0; u < SHARE; u++) {
            const i64 i = strip * SIDE + row(u), j = tile * SIDE + column(u);
            held[u] = i < args.a.rows && j + args.unit_diagonal <= i ? read(args.a, matrix, i, j) : number(i == j);
        }
    }

    void leave(Tile &tile) const
    {
        unrolled_for (int u = 0; u < SHARE; u++)
            tile[column(u)][row(u)] = args.is_conjugated ? conjugated(held[u]) : held[u];
        __syncthreads();
    }
};

KERNEL(WARPS * 32) substitute(PARAMETER(bz_substitution_arguments) args)
{
    DYNAMIC_SHARED(Tile, tiles); // two take turns, and the last is on the diagonal
    const u32 groups = (args.b.columns + WARPS - 1) / WARPS, lane = threadIdx.x % 32;
    const i64 side = blockIdx.x % groups * WARPS + threadIdx.x / 32, matrix = blockIdx.x / groups % args.count;
    const i64 strip = blockIdx.x / groups / args.count, row = strip * SIDE + lane;
    const bool is_wanted = side < args.b.columns, is_used = is_wanted && row < args.a.rows;
    Board board = {args.board + (matrix * args.b.columns + side) * args.a.rows * Board::PARTS, NULL};
    Number sums[2] = {is_used ? read(args.b, matrix, row, side) : Number{}};
    Delivery next = {args, matrix, strip};
    next.fetch(strip);
    next.leave(tiles[2]);
    next.fetch(0);
    const Divisor diagonal(tiles[2][lane][lane]);
    for (i64 t = 0; t < strip; t++) {
        next.leave(tiles[t % 2]);
        next.fetch(t + 1);
        if (!is_wanted)
            continue;
        const Number known = board.collect(t * SIDE + lane, 0);
        unrolled_for (int j = 0; j < SIDE; j++)
            sums[j % 2] = add_product(-tiles[t % 2][j][lane], from_lane(known, j), sums[j % 2]);
    }
    if (!is_wanted)
        return;
    Number x = sums[0] + sums[1];
    const int steps = op_minimum(args.a.rows - strip * SIDE, (i64)SIDE) - 1;
#pragma unroll 4
    for (int j = 0; j < steps; j++) {
        const Number above = from_lane(diagonal.into(x), j);
        x = lane > j ? add_product(-tiles[2][j][lane], above, x) : x;
    }
    if (!is_used)
        return;
    x = diagonal.into(x);
    if ((strip + 1) * SIDE < args.a.rows)
        board.post(row, x, 0);
    write(args.b, matrix, row, side, x);
}

// multiply.cuh: c = a @ b for any dtype and strides. A block makes one tile of c in each of GROUP matrices, and
// a thread ROWS by COLUMNS of a tile. Everything passes through shared memory, so that global memory is read
// and written in its own order however small the matrices are.
// The includer defines T, Index, GROUP, TILE_M, TILE_N, TILE_K, ROWS, COLUMNS, ONE_PASS (k is TILE_K), and
// A_ORDER, B_ORDER and C_ORDER: the last three parameters of each Tile.
#pragma once

#include "cuda/prelude.cuh"
#include "shared/products.h"

// Narrow integers add in 32 bits, which wraps to the same result.
typedef Either<is_same<T, u8> || is_same<T, u16> || is_same<T, bool>, u32, ValueOf<T>> Sum;
// Aligned as a whole, even if complex. Any byte but zero is true.
typedef Vector<Either<is_same<T, bool>, u8, T>, 1> Element;

template <class S> inline S add_product(S sum, S x, S y)
{
    if constexpr (is_complex<S>)
        return {fma(x.re, y.re, fma(-x.im, y.im, sum.re)), fma(x.re, y.im, fma(x.im, y.re, sum.im))};
    else if constexpr (is_real<S>)
        return fma(x, y, sum);
    else if constexpr (is_same<T, bool>)
        return sum | (x != 0 && y != 0);
    else
        return sum + x * y;
}

// GROUP matrices of HEIGHT by WIDTH. Threads take its elements in the order of global memory, where axis FASTEST
// runs before axis MIDDLE. If it is PACKED, they lie there side by side.
template <int HEIGHT, int WIDTH, int FASTEST, int MIDDLE, bool PACKED> struct Tile {
    // Odd distances keep neighbouring threads on different banks.
    static constexpr int ROW = WIDTH | 1, MATRIX = HEIGHT * ROW | 1, SIZE = GROUP * MATRIX;
    static constexpr int POINTS = GROUP * HEIGHT * WIDTH, TURNS = (POINTS + PRODUCT_THREADS - 1) / PRODUCT_THREADS;
    static constexpr int SLOWEST = TILE_AXES - FASTEST - MIDDLE;
    static constexpr u32 length(int axis) { return axis == ALONG_STACK ? GROUP : axis == ALONG_ROWS ? HEIGHT : WIDTH; }

    Element *start;
    Index strides[TILE_AXES];
    u32 limits[TILE_AXES];

    // `corner` is the tile's first element, and `sizes` are those of the whole operand.
    void place(const Tiled &operand, const u32 (&outer)[OUTER_LEVELS], const i64 (&corner)[TILE_AXES],
               const i64 (&sizes)[TILE_AXES])
    {
        start = (Element *)operand.data;
        unrolled_for (int level = 0; level < OUTER_LEVELS; level++)
            start += outer[level] * operand.outer_steps[level];
        unrolled_for (int axis = 0; axis < TILE_AXES; axis++) {
            const i64 left = sizes[axis] - corner[axis];
            start += corner[axis] * operand.strides[axis];
            strides[axis] = (Index)operand.strides[axis];
            limits[axis] = left < length(axis) ? (u32)left : length(axis);
        }
    }

    // Calls act(turn, place in shared memory, address in global memory, whether the operand reaches that far).
    template <class Act> void visit(Act act) const
    {
        unrolled_for (int turn = 0; turn < TURNS; turn++) {
            const u32 point = turn * PRODUCT_THREADS + threadIdx.x;
            if ((turn + 1) * PRODUCT_THREADS > POINTS && point >= POINTS)
                break;
            u32 at[TILE_AXES];
            at[FASTEST] = point % length(FASTEST);
            at[MIDDLE] = point / length(FASTEST) % length(MIDDLE);
            at[SLOWEST] = point / (length(FASTEST) * length(MIDDLE));
            const u32 slot =
                ROW == WIDTH && MATRIX == HEIGHT * WIDTH && FASTEST == ALONG_COLUMNS && MIDDLE == ALONG_ROWS
                    ? point
                    : at[0] * MATRIX + at[1] * ROW + at[2];
            if constexpr (PACKED)
                act(turn, slot, start + point, point < limits[0] * limits[1] * limits[2]);
            else
                act(turn, slot,
                    start + ((Index)at[0] * strides[0] + (Index)at[1] * strides[1] + (Index)at[2] * strides[2]),
                    at[0] < limits[0] && at[1] < limits[1] && at[2] < limits[2]);
        }
    }

    // Loading and sharing are apart so that all of a thread's loads are under way at once.
    void load(Element (&held)[TURNS]) const
    {
        visit([&](int turn, u32, const Element *address, bool inside) {
            held[turn] = Element{};
            if (inside)
                held[turn] = *address;
        });
    }

    void share(const Element (&held)[TURNS], Element *shared) const
    {
        visit([&](int turn, u32 slot, const Element *, bool) { shared[slot] = held[turn]; });
    }

    void store(const Element *shared) const
    {
        visit([&](int, u32 slot, Element *address, bool inside) {
            if (inside)
                *address = shared[slot];
        });
    }
};

typedef Tile<TILE_M, TILE_K, A_ORDER> TileA;
typedef Tile<TILE_K, TILE_N, B_ORDER> TileB;
typedef Tile<TILE_M, TILE_N, C_ORDER> TileC;

// A thread's rows are DOWN apart, and its columns ACROSS.
constexpr u32 DOWN = (TILE_M + ROWS - 1) / ROWS, ACROSS = (TILE_N + COLUMNS - 1) / COLUMNS;

// Takes the next digit off a block's number. Most are the last, and need no division.
inline u32 next_digit(u32 &number, u32 radix)
{
    const u32 rest = radix == 1 ? number : number < radix ? 0 : number / radix;
    const u32 digit = number - rest * radix;
    number = rest;
    return digit;
}

// Threads past the edge of a tile repeat its last row or column.
template <int LENGTH, int REACH> inline u32 within(u32 index)
{
    return REACH > LENGTH && index >= LENGTH ? LENGTH - 1 : index;
}

inline void accumulate(Sum (&sums)[ROWS][COLUMNS], const Element *a, const Element *b, u32 row, u32 column)
{
    unrolled_for (int p = 0; p < TILE_K; p++) {
        Sum x[ROWS], y[COLUMNS];
        unrolled_for (int i = 0; i < ROWS; i++)
            x[i] = unpack(a[within<TILE_M, ROWS * DOWN>(row + i * DOWN) * TileA::ROW + p].element[0]);
        unrolled_for (int j = 0; j < COLUMNS; j++)
            y[j] = unpack(b[p * TileB::ROW + within<TILE_N, COLUMNS * ACROSS>(column + j * ACROSS)].element[0]);
        unrolled_for (int i = 0; i < ROWS; i++)
            unrolled_for (int j = 0; j < COLUMNS; j++)
                sums[i][j] = add_product(sums[i][j], x[i], y[j]);
    }
}

KERNEL(PRODUCT_THREADS, 2) multiply(PARAMETER(Multiplication) args)
{
    constexpr int INPUTS = TileA::SIZE + TileB::SIZE;
    __shared__ Element shared[INPUTS > TileC::SIZE ? INPUTS : TileC::SIZE];
    u32 number = blockIdx.x, outer[OUTER_LEVELS];
    const i64 left = (i64)next_digit(number, args.tiles[ALONG_COLUMNS]) * TILE_N;
    const i64 top = (i64)next_digit(number, args.tiles[ALONG_ROWS]) * TILE_M;
    const i64 first = (i64)next_digit(number, args.tiles[ALONG_STACK]) * GROUP;
    unrolled_for (int level = 0; level < OUTER_LEVELS; level++)
        outer[level] = next_digit(number, args.outer_lengths[level]);

    TileA a;
    TileB b;
    Element held_a[TileA::TURNS], held_b[TileB::TURNS];
    const auto load = [&](i64 from) {
        a.place(args.a, outer, {first, top, from}, {args.count, args.m, args.k});
        b.place(args.b, outer, {first, from, left}, {args.count, args.k, args.n});
        a.load(held_a);
        b.load(held_b);
    };
    const u32 column = threadIdx.x % ACROSS, row = threadIdx.x / ACROSS % DOWN, matrix = threadIdx.x / (ACROSS * DOWN);
    Sum sums[ROWS][COLUMNS] = {};
    await_earlier_kernels();
    load(0);
    for (i64 next = TILE_K;; next += TILE_K) {
        const bool more = !ONE_PASS && next < args.k;
        a.share(held_a, shared);
        b.share(held_b, shared + TileA::SIZE);
        __syncthreads();
        if (more)
            load(next);
        if (matrix < GROUP)
            accumulate(sums, shared + matrix * TileA::MATRIX, shared + TileA::SIZE + matrix * TileB::MATRIX, row,
                       column);
        __syncthreads();
        if (!more)
            break;
    }

    unrolled_for (int i = 0; i < ROWS; i++)
        unrolled_for (int j = 0; j < COLUMNS; j++)
            if (matrix < GROUP && row + i * DOWN < TILE_M && column + j * ACROSS < TILE_N)
                shared[matrix * TileC::MATRIX + (row + i * DOWN) * TileC::ROW + column + j * ACROSS].element[0] =
                    pack<T>((ValueOf<T>)sums[i][j]);
    __syncthreads();
    TileC c;
    c.place(args.c, outer, {first, top, left}, {args.count, args.m, args.n});
    c.store(shared);
}

// team.cuh: a team of threads for each matrix of a stack, which it keeps in shared memory or, if the source sets
// IN_SCRATCH, in the cache. A team is `groups` of `lanes` threads: lanes go down a column, groups along a row.
// With FIXED_ROWS and FIXED_WIDTH above zero it is one thread, whose loops unroll.
// All teams of a block take the same steps, so that they can share barriers and shuffles.
#pragma once

#include "cuda/linalg/numbers.cuh"

#define TEAM_THREADS (FIXED_ROWS > 0 ? 128 : 1024)

struct Team {
    const bz_small_arguments &args;
    const int rows, width, lanes, groups, size, rank, lane, group;
    const int pitch, matrix_pitch; // odd, which spreads them over the banks
    const int part;
    const i64 first_matrix; // of the block
    Number *block_memory, *memory;

    Team(const bz_small_arguments &args)
        : args(args), rows(FIXED_ROWS > 0 ? FIXED_ROWS : args.a.rows), width(FIXED_ROWS > 0 ? FIXED_WIDTH : args.width),
          lanes(FIXED_ROWS > 0 ? 1 : args.lanes), groups(FIXED_ROWS > 0 ? 1 : args.groups), size(lanes * groups),
          rank(threadIdx.x & (size - 1)), lane(rank & (lanes - 1)), group(rank / lanes), pitch(rows | 1),
          matrix_pitch(pitch * width | 1), part(blockIdx.x % args.parts),
          first_matrix((i64)(blockIdx.x / args.parts) * args.per_block)
    {
        DYNAMIC_SHARED(Number, shared);
        block_memory = IN_SCRATCH ? (Number *)args.scratch + (i64)blockIdx.x * matrix_pitch : shared;
        memory = block_memory + threadIdx.x / size * matrix_pitch;
    }

    Number &operator()(int row, int column) const { return memory[row + column * pitch]; }

    void wait() const
    {
        if (size > 32)
            __syncthreads();
        else if (size > 1)
            __syncwarp();
    }

    void report(int flag) const
    {
        if (first_matrix + threadIdx.x / size < args.count)
            args.found[flag] = 1;
    }

    // The whole block calls visit(matrix, row, column, place) on a corner of each of its matrices, in C order.
    template <class Visit> void each(int row_count, int column_count, int first_column, Visit visit) const
    {
        const u32 matrices = op_minimum((i64)args.per_block, args.count - first_matrix);
        __syncthreads();
        for (u32 i = threadIdx.x; i < matrices * row_count * column_count; i += blockDim.x) {
            const u32 column = i % column_count, row = i / column_count % row_count;
            const u32 matrix = i / column_count / row_count;
            visit(first_matrix + matrix, row, column,
                  block_memory[matrix * matrix_pitch + row + (first_column + column) * pitch]);
        }
        __syncthreads();
    }

    void load(int column_count) const
    {
        each(rows, column_count, 0, [&](i64 matrix, int i, int j, Number &x) { x = read(args.a, matrix, i, j); });
    }

    // Subtracts column k times row k from the given rows of the columns from `first_column` on.
    void eliminate(int k, int first_row, int end_row, int first_column) const
    {
        constexpr int AT_ONCE = FIXED_ROWS > 0 ? 1 : 4; // loads in flight
        const Team &w = *this;
        wait();
        for (int i = first_row + lane; i < end_row; i += lanes) {
            const Number factor = -w(i, k);
            for (int j = first_column + group; j < width; j += AT_ONCE * groups) {
                Number updated[AT_ONCE];
                unrolled_for (int u = 0; u < AT_ONCE; u++)
                    if (j + u * groups < width)
                        updated[u] = add_product(factor, w(k, j + u * groups), w(i, j + u * groups));
                unrolled_for (int u = 0; u < AT_ONCE; u++)
                    if (j + u * groups < width)
                        w(i, j + u * groups) = updated[u];
            }
        }
        wait();
    }
};

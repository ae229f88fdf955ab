// tridiagonalize.cuh: Householder's reduction of a Hermitian matrix that stays on the chip.
//
// The columns are dealt out to `parts` blocks, COLUMNS each, which keep all but the first FAR_COLUMNS in shared
// memory. A thread has ROWS elements of every column and vector. One pass over them applies the last reflector and
// multiplies by the next, and then the blocks trade that product and the next column. The reflector is still
// unscaled in that pass, so that its length can be worked out while the numbers travel.
#include "cuda/linalg/board.cuh"

constexpr int WARPS = THREADS / 32, SUMS = COLUMNS <= 8 ? 8 : COLUMNS <= 16 ? 16 : 32;
constexpr int AT_ONCE = ROWS * sizeof(Number) >= 32 ? 2 : 4; // columns
constexpr f64 NEGLIGIBLE_SQUARE = 1e-280;

struct Shared {
    Number sums[WARPS][SUMS];
    Number v[COLUMNS], p[COLUMNS]; // at the rows that mirror this block's columns
    Number head, p_head;
    f64 squares[WARPS], products[WARPS];
    Number columns[COLUMNS - FAR_COLUMNS][ROWS * THREADS];
};
static_assert(sizeof(Shared) - sizeof(Shared::columns) <= REDUCTION_SPARE_BYTES);

// I - tau v v^H takes (head, tail) to (beta, 0), where v is (1, scale * tail).
struct Reflector {
    Number tau, scale;
    f64 beta;

    Reflector(Number head, f64 tail_square) : tau{}, scale{}, beta(real_part(head))
    {
        if (tail_square + imaginary_of(head) * imaginary_of(head) < NEGLIGIBLE_SQUARE)
            return;
        beta = -copysign(sqrt(add_real_product(head, head, tail_square)), real_part(head));
        tau = (number(beta) - head) / beta;
        scale = number(1) / (head - number(beta));
    }
};

template <class T, int COUNT> inline T total_of(const T (&parts)[COUNT])
{
    T total = parts[0];
    unrolled_for (int i = 1; i < COUNT; i++)
        total = total + parts[i];
    return total;
}

// Adds up COUNT values across a warp, halving them at each step. Lane i gets total number i * SUMS / 32.
template <int COUNT = SUMS> inline Number fold(Number (&sums)[SUMS])
{
    if constexpr (COUNT == 1) {
        return sum_of_lanes(sums[0], 32 / SUMS);
    } else {
        constexpr int HALF = COUNT / 2, BIT = 32 * HALF / SUMS;
        const bool is_upper = threadIdx.x & BIT;
        unrolled_for (int i = 0; i < HALF; i++)
            sums[i] = choose(is_upper, sums[i + HALF], sums[i]) +
                      from_lane(choose(is_upper, sums[i], sums[i + HALF]), threadIdx.x % 32 ^ BIT);
        return fold<HALF>(sums);
    }
}

struct Reduction {
    const bz_reduction_arguments &args;
    Shared &shared;
    const i64 matrix;
    const int n, part;
    Number *const a;
    // The next reflector's tail; and the last one, by which the matrix has yet to lose v p^H + w v^H.
    Number x[ROWS], v[ROWS] = {}, w[ROWS] = {};

    Reduction(const bz_reduction_arguments &args, Shared &shared)
        : args(args), shared(shared), matrix(blockIdx.x / args.parts), n(args.n), part(blockIdx.x % args.parts),
          a((Number *)args.a + matrix * n * n)
    {
    }

    int row(int r) const { return r * THREADS + threadIdx.x; }
    int column(int c) const { return c * args.parts + part; }
    bool is_left(int index, int first) const { return index >= first && index < n; }
    Number &at(int i, int c) const
    {
        return c < FAR_COLUMNS ? a[column(c) * n + i] : shared.columns[c - FAR_COLUMNS][i];
    }

    void load()
    {
        for (int c = FAR_COLUMNS; c < COLUMNS; c++)
            unrolled_for (int r = 0; r < ROWS; r++)
                at(row(r), c) = row(r) < n && column(c) < n ? a[column(c) * n + row(r)] : Number{};
        unrolled_for (int r = 0; r < ROWS; r++)
            x[r] = row(r) < n ? a[row(r)] : Number{};
        if (threadIdx.x < COLUMNS)
            shared.v[threadIdx.x] = shared.p[threadIdx.x] = Number{};
        split_column(0, part == 0);
        __syncthreads();
    }

    // Takes the diagonal element and the head out of x, which is column k.
    void split_column(int k, bool writes)
    {
        unrolled_for (int r = 0; r < ROWS; r++) {
            if (row(r) == k && writes)
                args.diagonal[matrix * n + k] = real_part(x[r]);
            if (row(r) == k + 1)
                shared.head = x[r];
            x[r] = row(r) > k + 1 ? x[r] : Number{};
        }
    }

    // Updates the rows and columns from `first` on, and leaves each warp's share of their product with x.
    void pass(int first)
    {
        Number sums[SUMS] = {};
        unrolled_for (int start = 0; start < COLUMNS; start += AT_ONCE) {
            if (column(start + AT_ONCE - 1) < first)
                continue;
            Number held[AT_ONCE][ROWS], v_across[AT_ONCE], p_across[AT_ONCE];
            unrolled_for (int c = 0; c < AT_ONCE; c++) {
                v_across[c] = -conjugated(shared.v[start + c]);
                p_across[c] = -conjugated(shared.p[start + c]);
                unrolled_for (int r = 0; r < ROWS; r++)
                    held[c][r] = is_left(row(r), first) ? at(row(r), start + c) : Number{};
            }
            unrolled_for (int r = 0; r < ROWS; r++) {
                unrolled_for (int c = 0; c < AT_ONCE; c++) {
                    const Number updated = add_product(v[r], p_across[c], add_product(w[r], v_across[c], held[c][r]));
                    sums[start + c] = add_product(conjugated(updated), x[r], sums[start + c]);
                    if (is_left(row(r), first))
                        at(row(r), start + c) = updated;
                }
            }
        }
        f64 square = 0;
        unrolled_for (int r = 0; r < ROWS; r++)
            square = add_real_product(x[r], x[r], square);
        shared.squares[threadIdx.x / 32] = sum_of_lanes(square, 32);
        shared.sums[threadIdx.x / 32][threadIdx.x % 32 * SUMS / 32] = fold(sums);
        __syncthreads();
    }

    int notice(int k, int j) const { return (k % 2 * n + j) * 2; }

    void post(const Board &board, int k) const
    {
        const int c = threadIdx.x;
        if (c >= COLUMNS || !is_left(column(c), k + 1))
            return;
        const Number next = conjugated(at(k + 1, c));
        Number shares[WARPS];
        unrolled_for (int warp = 0; warp < WARPS; warp++)
            shares[warp] = shared.sums[warp][c];
        board.post(notice(k, column(c)), total_of(shares), k);
        board.post(notice(k, column(c)) + 1, next, k);
    }

    void store(const Reflector &reflector, int k) const
    {
        const bool is_identity = size_of(reflector.tau) == 0;
        if (threadIdx.x == 0)
            args.off_diagonal[matrix * n + k] = reflector.beta;
        if (args.reflectors == NULL)
            return;
        const i64 index = matrix * (n - 1) + k;
        if (threadIdx.x == 0)
            ((Number *)args.taus)[index] = is_identity ? number(1) : reflector.tau;
        unrolled_for (int r = 0; r < ROWS; r++)
            if (row(r) < n)
                ((Number *)args.reflectors)[index * n + row(r)] = is_identity ? Number{} : v[r];
    }

    // Finds v, p and w for column k, and leaves column k + 1 in x. `own` is where rows mirror this block's columns.
    void reflect(Board &board, int k, const int (&own)[ROWS])
    {
        const Reflector reflector(shared.head, total_of(shared.squares));
        Number seen[2 * ROWS];
        board.collect(seen, k, [&](int i) { return is_left(row(i / 2), k + 1) ? notice(k, row(i / 2)) + i % 2 : -1; });
        f64 product = 0;
        unrolled_for (int r = 0; r < ROWS; r++) {
            v[r] = row(r) == k + 1 ? number(1) : reflector.scale * x[r];
            x[r] = seen[2 * r + 1];
            w[r] = reflector.tau * add_product(reflector.scale, seen[2 * r], x[r]);
            product = add_real_product(w[r], reflector.tau * v[r], product);
            if (own[r] >= 0) {
                shared.v[own[r]] = v[r];
                shared.p[own[r]] = w[r];
            }
            if (row(r) == k + 1)
                shared.p_head = w[r];
        }
        shared.products[threadIdx.x / 32] = sum_of_lanes(product, 32);
        __syncthreads();
        const f64 shift = -total_of(shared.products);
        unrolled_for (int r = 0; r < ROWS; r++) {
            w[r] = add_product(shift, v[r], w[r]);
            x[r] = add_product(v[r], -conjugated(shared.p_head), x[r] - w[r]);
        }
        const bool writes = op_minimum(k + 2, n - 1) % args.parts == part;
        if (writes)
            store(reflector, k);
        split_column(k + 1, writes);
    }
};

KERNEL(THREADS) tridiagonalize(PARAMETER(bz_reduction_arguments) args)
{
    DYNAMIC_SHARED(Shared, shared);
    Reduction work(args, *shared);
    Board board = {args.board + work.matrix * 4 * args.n * Board::PARTS, args.found};
    const int last_column = args.n - 1 - (args.n - 1 - work.part) % args.parts;
    int own[ROWS];
    unrolled_for (int r = 0; r < ROWS; r++)
        own[r] = work.row(r) < args.n && work.row(r) % args.parts == work.part ? work.row(r) / args.parts : -1;
    work.load();
    for (int k = 0; k < args.n - 1; k++) {
        work.pass(k + 1);
        work.post(board, k);
        // The others wait only for blocks that post, so one that stayed could fall behind and miss a step.
        if (last_column == k + 1 && last_column < args.n - 1)
            return;
        work.reflect(board, k, own);
    }
}

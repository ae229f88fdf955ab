// tile.cuh: the skeleton of a generated kernel: which points a thread has, and how it loads and stores them.
// The source defines the constants used here before it includes this. A thread holds U runs of V neighbours.
// With ROWS, a block's x runs along the folded points and its y over kept ones; otherwise the reverse.
#pragma once

#include "cuda/atomics.cuh"
#include "shared/arguments.h"

constexpr int at_least_one(int n) { return n > 0 ? n : 1; }
constexpr int SLOTS = at_least_one(AXES), FAST_AXIS = (ROWS ? AXES : KEPT_AXES) - 1;
constexpr int RESULTS = ROWS ? 1 : V; // kept points that a thread has

typedef Either<NARROW, u32, u64> Index;
typedef Either<NARROW, i32, i64> Stride;

#define each_point(u, v)                 \
    unrolled_for (int u = 0; u < U; u++) \
        unrolled_for (int v = 0; v < V; v++)
#define each_result(v) unrolled_for (int v = 0; v < RESULTS; v++)

struct Operand {
    char *data;
    i64 strides[SLOTS];
};

struct Constant {
    u64 words[2];
};

struct Arguments {
    Extent extent;
    Axis axes[SLOTS];
    Operand operands[OPERANDS];
    Constant constants[at_least_one(CONSTANTS)];
};

template <class T> inline ValueOf<T> constant(const Constant &bytes) { return unpack(reinterpret<T>(bytes)); }

// An operand whose strides are known to be zero outside the set of axes MOVING.
template <u64 MOVING> struct Along {
    const Operand &operand;
};
template <u64 MOVING> inline Along<MOVING> along(const Operand &operand) { return {operand}; }

inline u32 quotient(u32 n, const Axis &axis) { return (__umulhi(n, axis.magic) + n) >> axis.shift; }
inline u64 quotient(u64 n, const Axis &axis) { return n / axis.length; }
inline u32 block_width() { return FIXED_WIDTH ? FIXED_WIDTH : blockDim.x; }
inline u32 block_height() { return FIXED_WIDTH ? THREADS / at_least_one(FIXED_WIDTH) : blockDim.y; }
inline u32 thread_rank() { return threadIdx.y * block_width() + threadIdx.x; }

struct Tile {
    const Arguments &args;
    u32 kept_block, split;
    Index kept, folded; // the thread's first point
    Index step, end;    // from one of its runs to the next; of the split
    int count[U];       // how many points of each run exist
    Index coordinates[U][SLOTS];

    explicit Tile(const Arguments &arguments) : args(arguments)
    {
        const Extent &extent = args.extent;
        const u32 slow = KEPT_AXES == 0 ? 0 : quotient(blockIdx.x, extent.blocks);
        const u32 fast = blockIdx.x - slow * (u32)extent.blocks.length, x = threadIdx.x, y = threadIdx.y;
        kept_block = ROWS ? slow : fast;
        split = ROWS ? fast : slow;
        kept = ROWS ? (Index)kept_block * block_height() + y : ((Index)kept_block * block_width() + x) * V;
        // In a scan each warp, or each thread, has consecutive points.
        if constexpr (ROWS) {
            folded = (SCANS ? x / 32 * 32 * U + x % 32 : x) * V;
            step = (SCANS && block_width() > 32 ? 32 : block_width()) * V;
        } else {
            folded = SCANS ? y * U : y;
            step = SCANS ? 1 : block_height();
        }
        const Index start = split * (Index)extent.span, stop = start + (Index)extent.span;
        folded += start;
        end = stop < (Index)extent.folded ? stop : (Index)extent.folded;
        locate();
    }

    void unravel(Index (&out)[SLOTS], Index kept_point, Index folded_point) const
    {
        Index rest = folded_point;
        unrolled_for (int d = AXES - 1; d >= 0; d--) {
            rest = d == KEPT_AXES - 1 ? kept_point : rest;
            const Index above = d == 0 || d == KEPT_AXES ? 0 : quotient(rest, args.axes[d]);
            out[d] = rest - above * (Index)args.axes[d].length;
            rest = above;
        }
    }

    int kept_count() const
    {
        const Index all = args.extent.kept;
        return kept >= all ? 0 : all - kept < RESULTS ? (int)(all - kept) : RESULTS;
    }

    void locate()
    {
        unrolled_for (int u = 0; u < U; u++) {
            const Index point = folded + u * step;
            unravel(coordinates[u], kept, point);
            if constexpr (ROWS)
                count[u] = point >= end || (KEPT_AXES > 0 && kept_count() == 0) ? 0
                           : end - point < V                                    ? (int)(end - point)
                                                                                : V;
            else
                count[u] = point < end ? kept_count() : 0;
        }
    }

    bool advance()
    {
        folded += U * step;
        locate();
        return folded < end;
    }

    bool has(int u, int v) const { return v < count[u]; }

    // UNIT, if not zero, is the stride along the fast axis.
    template <int UNIT = 0, u64 MOVING> static char *at(Along<MOVING> view, const Index (&point)[SLOTS], int v)
    {
        char *data = view.operand.data;
        unrolled_for (int d = 0; d < AXES; d++) {
            const Stride stride = UNIT && d == FAST_AXIS ? UNIT : (Stride)view.operand.strides[d];
            if (MOVING >> d & 1)
                data += (i64)(Stride)point[d] * stride + (d == FAST_AXIS ? (i64)v * stride : 0);
        }
        return data;
    }

    template <u64 MOVING> char *address(Along<MOVING> view, int u, int v) const { return at(view, coordinates[u], v); }
    template <u64 MOVING> char *result_address(Along<MOVING> view, int v) const { return address(view, 0, v); }

    // Reads the block's tile along the folded axis; `turn` then gives each thread its own points.
    template <class T, u64 MOVING> void load_across(T (&x)[U][V], Along<MOVING> view) const
    {
        const u32 depth = block_height() * U;
        const Index point = split * (Index)args.extent.span + thread_rank() % depth;
        unrolled_for (int u = 0; u < U; u++) {
            const Index line = (Index)kept_block * block_width() + thread_rank() / depth + u * (THREADS / depth);
            Index place[SLOTS];
            unravel(place, line, point);
            x[u][0] = point < end && line < (Index)args.extent.kept ? *(T *)at(view, place, 0) : T{};
        }
    }

    // An aligned vector that starts inside an array ends inside its allocation, so it is always read whole.
    template <int ACCESS, class T, u64 MOVING> void load(T (&x)[U][V], Along<MOVING> view) const
    {
        if constexpr (ACCESS == ACCESS_TRANSPOSED) {
            load_across(x, view);
        } else if constexpr (ACCESS == ACCESS_VECTOR) {
            unrolled_for (int u = 0; u < U; u++) {
                Vector<T, V> run = {};
                if (has(u, 0))
                    run = *(Vector<T, V> *)at<sizeof(T)>(view, coordinates[u], 0);
                unrolled_for (int v = 0; v < V; v++)
                    x[u][v] = run.element[v];
            }
        } else {
            each_point (u, v)
                x[u][v] = ACCESS == ACCESS_SAME && v > 0 ? x[u][0] : has(u, v) ? *(T *)address(view, u, v) : T{};
        }
    }

    // Sharing registers lets the compiler share the formulas on them too, as in f(x)[1:] + f(x)[:-1].
    template <class T, u64 MOVING> void load_shifted(T (&x)[U][V], const T (&before)[U][V], Along<MOVING> view) const
    {
        each_point (u, v)
            x[u][v] = v < V - 1   ? before[u][(v + 1) % V]
                      : has(u, v) ? *(T *)at<sizeof(T)>(view, coordinates[u], v)
                                  : T{};
    }

    template <int ACCESS, class T, u64 MOVING> void store(const T (&x)[U][V], Along<MOVING> view) const
    {
        constexpr int UNIT = ACCESS == ACCESS_VECTOR ? sizeof(T) : 0;
        unrolled_for (int u = 0; u < U; u++) {
            if (ACCESS == ACCESS_VECTOR && has(u, V - 1)) {
                Vector<T, V> run;
                unrolled_for (int v = 0; v < V; v++)
                    run.element[v] = x[u][v];
                *(Vector<T, V> *)at<UNIT>(view, coordinates[u], 0) = run;
            } else {
                unrolled_for (int v = 0; v < V - (ACCESS == ACCESS_VECTOR); v++)
                    if (has(u, v))
                        *(T *)at<UNIT>(view, coordinates[u], v) = x[u][v];
            }
        }
    }

    template <class T, u64 MOVING> void load_results(T (&x)[RESULTS], Along<MOVING> view) const
    {
        each_result (v)
            x[v] = v < kept_count() ? *(T *)result_address(view, v) : T{};
    }

    template <class T, u64 MOVING> void store_results(const T (&x)[RESULTS], Along<MOVING> view) const
    {
        each_result (v)
            if (v < kept_count() && (ROWS ? threadIdx.x : threadIdx.y) == 0)
                ((T *)result_address(view, v))[split * args.extent.split_stride] = x[v];
    }

    template <class T, u64 MOVING> ValueOf<T> gather(Along<MOVING> view, int u, int v, i64 offset) const
    {
        return unpack(has(u, v) ? *(T *)(address(view, u, v) + offset) : T{});
    }

    template <class T, u64 MOVING, class How>
    void scatter(Along<MOVING> view, int u, int v, i64 offset, ValueOf<T> value, bool wanted, How how) const
    {
        if (has(u, v) && wanted)
            update((T *)(address(view, u, v) + offset), value, how);
    }
};

template <class T> inline void turn(T (&x)[U][V])
{
    constexpr int WIDTH = at_least_one(FIXED_WIDTH), HEIGHT = THREADS / WIDTH, DEPTH = HEIGHT * U;
    __shared__ T square[DEPTH][WIDTH + (sizeof(T) < 4 ? 4 / sizeof(T) : 1)]; // padded against bank conflicts
    unrolled_for (int u = 0; u < U; u++)
        square[thread_rank() % DEPTH][thread_rank() / DEPTH + u * (THREADS / DEPTH)] = x[u][0];
    __syncthreads();
    unrolled_for (int u = 0; u < U; u++)
        x[u][0] = square[threadIdx.y + u * HEIGHT][threadIdx.x];
    __syncthreads();
}

// merge.cuh: one level of Cuppen's divide and conquer for real tridiagonal matrices, with the eigenvectors of Gu and
// Eisenstat. A matrix is cut into `pieces`. Given the eigenvectors Q of a piece's two halves, the piece is
// Q (D + z z^T) Q^T; these kernels leave Q and the eigenvectors of D + z z^T for a matrix product.
#include "cuda/linalg/numbers.cuh"
#include "shared/factorisations.h"

constexpr f64 EPSILON = 0x1p-52;
constexpr f64 SMALLEST_SCALE = 0x1p-200; // of a piece, so that no square vanishes
enum { TRUSTED_STEPS = 12, MAX_STEPS = 150 };

inline f64 sum_of_warp(f64 x) { return sum_of_lanes(x, 32); }

struct Piece {
    const bz_merge_arguments &args;
    const i64 index, start; // among all pieces, and among all rows
    const int first_size, size;
    bz_pole *const poles; // those that stay in the secular equation, ascending, and then the deflated ones

    static i64 cut(const bz_merge_arguments &args, i64 half) { return half * args.n / (2 * args.pieces); }

    Piece(const bz_merge_arguments &args, i64 index)
        : args(args), index(index), start(cut(args, 2 * index)), first_size(cut(args, 2 * index + 1) - start),
          size(cut(args, 2 * index + 2) - start), poles(args.poles + start)
    {
    }

    f64 coupling_before(i64 row) const { return row % args.n == 0 ? 0 : args.off_diagonal[row - 1]; }

    // Halves start as single rows, less what the merges will add back.
    f64 half_value(int j) const
    {
        const f64 value = args.values[start + j];
        return args.halves != NULL ? value
                                   : value - fabs(coupling_before(start + j)) - fabs(coupling_before(start + j + 1));
    }

    f64 half_vectors(int i, int j) const
    {
        const int second = i >= first_size, offset = second * first_size, side = args.half_side;
        if (j >= size || second != (j >= first_size))
            return 0;
        return args.halves == NULL ? 1 : args.halves[((2 * index + second) * side + i - offset) * side + j - offset];
    }

    f64 *row_of(f64 *stack, int i) const { return stack + (index * args.side + i) * args.side; }
};

// The piece of a warp, and its number there. Those past the end of a piece have nothing to do.
struct Task : Piece {
    const int item, lane;
    const bool is_idle;

    static i64 warp() { return ((i64)blockIdx.x * MERGE_THREADS + threadIdx.x) / 32; }

    Task(const bz_merge_arguments &args)
        : Piece(args, warp() / args.side), item(warp() % args.side), lane(threadIdx.x % 32),
          is_idle(index >= args.count * args.pieces || item >= size)
    {
    }

    int kept() const { return args.counts[2 * index]; }
};

// Sets aside the poles with negligible weights, and by a rotation one of any two that are close.
inline void deflate(const Piece &piece, const bz_sorted_pole *sorted, f64 rho)
{
    const f64 scale = fmax(fmax(fabs(sorted[0].value), fabs(sorted[piece.size - 1].value)), rho);
    const f64 tolerance = 2 * EPSILON * fmax(scale, SMALLEST_SCALE), root = sqrt(rho);
    int kept = 0, end = piece.size, rotations = 0;
    bz_sorted_pole last = {0, 0, -1}, ahead = sorted[0];
    for (int i = 0; i < piece.size; i++) {
        bz_sorted_pole next = ahead;
        ahead = sorted[op_minimum(i + 1, piece.size - 1)];
        if (rho * fabs(next.weight) <= tolerance) {
            piece.poles[--end] = {next.value, 0, next.column};
            continue;
        }
        const f64 gap = next.value - last.value, square = last.weight * last.weight + next.weight * next.weight;
        if (last.column >= 0 && fabs(gap * last.weight * next.weight) <= tolerance * square) {
            const f64 length = sqrt(square), cosine = next.weight / length, sine = -last.weight / length;
            piece.args.rotations[piece.start + rotations++] = {cosine, sine, last.column, next.column};
            piece.poles[--end] = {last.value + gap * sine * sine, 0, last.column};
            next = {next.value - gap * sine * sine, length, next.column};
        } else if (last.column >= 0) {
            piece.poles[kept++] = {last.value, root * last.weight, last.column};
        }
        last = next;
    }
    if (last.column >= 0)
        piece.poles[kept++] = {last.value, root * last.weight, last.column};
    piece.args.counts[2 * piece.index] = kept;
    piece.args.counts[2 * piece.index + 1] = rotations;
}

// A block for each piece.
KERNEL(1024) gather_poles(PARAMETER(bz_merge_arguments) args)
{
    DYNAMIC_SHARED(bz_sorted_pole, sorted);
    const Piece piece(args, blockIdx.x);
    const int middle = piece.first_size;
    const f64 coupling = middle > 0 && middle < piece.size ? piece.coupling_before(piece.start + middle) : 0;
    for (int j = threadIdx.x; j < piece.size; j += blockDim.x) {
        const bool is_second = j >= middle;
        const f64 value = piece.half_value(j);
        int low = is_second ? 0 : middle, high = is_second ? middle : piece.size;
        while (low < high) {
            const int probe = (low + high) / 2;
            const f64 other = piece.half_value(probe);
            const bool is_before = is_second ? other <= value : other < value;
            low = is_before ? probe + 1 : low;
            high = is_before ? high : probe;
        }
        const f64 unit = copysign(sqrt(0.5), is_second ? coupling : 1.0);
        sorted[j + low - middle] = {value, unit * piece.half_vectors(middle - !is_second, j), j};
    }
    __syncthreads();
    if (threadIdx.x == 0 && piece.size > 0)
        deflate(piece, sorted, 2 * fabs(coupling));
}

// 1 + sum(z^2 / (d - x)) for x at `distance` from the pole `origin`, on its side `sign`, times that sign.
// `behind` is the part of the origin and the poles beyond it.
struct Secular {
    f64 behind = 0, ahead = 0, behind_slope = 0, ahead_slope = 0, value;

    Secular(const Task &task, int kept, f64 origin, f64 sign, f64 distance)
    {
#pragma unroll 4
        for (int i = task.lane; i < kept; i += 32) {
            const bz_pole &pole = task.poles[i];
            const f64 ratio = pole.weight / (sign * (pole.value - origin) - distance), term = ratio * pole.weight;
            behind += term < 0 ? term : 0;
            ahead += term < 0 ? 0 : term;
            behind_slope += term < 0 ? ratio * ratio : 0;
            ahead_slope += term < 0 ? 0 : ratio * ratio;
        }
        behind = sum_of_warp(behind);
        ahead = sum_of_warp(ahead);
        behind_slope = sum_of_warp(behind_slope);
        ahead_slope = sum_of_warp(ahead_slope);
        value = sign + behind + ahead;
    }

    // The root of the function with poles at 0 and `gap` alone that has the same value and slopes here.
    f64 guess(f64 distance, f64 gap) const
    {
        const f64 rest = gap - distance, near = distance * distance * behind_slope, far = rest * rest * ahead_slope;
        const f64 constant = value + distance * behind_slope - rest * ahead_slope;
        const f64 b = constant * gap + near + far, difference = constant * gap - near + far;
        const f64 root = sqrt(difference * difference + 4 * near * far);
        return b > 0 ? 2 * near * gap / (b + root) : (b - root) / (2 * constant);
    }
};

// A root is kept as an offset from the nearer pole, so that its distances from all poles are accurate.
inline void find_root(const Task &task, int kept, bz_pole &pole)
{
    const bool is_last = task.item == kept - 1;
    f64 gap = 0;
    for (int i = task.lane; is_last && i < kept; i += 32)
        gap += 2 * task.poles[i].weight * task.poles[i].weight;
    gap = is_last ? sum_of_warp(gap) : (&pole)[1].value - pole.value;
    f64 origin = pole.value, sign = 1, low = 0, high = gap / 2, distance = high;
    for (int step = 0; step < MAX_STEPS; step++) {
        const Secular here(task, kept, origin, sign, distance);
        if (step == 0 && here.value < 0 && !is_last) {
            origin = (&pole)[1].value;
            sign = -1;
            continue;
        }
        (here.value < 0 ? low : high) = distance;
        const f64 guess = here.guess(distance, gap), middle = f64_of_bits((bits_of_f64(low) + bits_of_f64(high)) / 2);
        const bool is_inside = guess > low && guess < high;
        const bool is_done = fabs(here.value) <= 4 * EPSILON * (1 + here.ahead - here.behind) || middle == low;
        if (is_inside && (is_done || step < TRUSTED_STEPS || step % 2))
            distance = guess;
        else if (!is_done)
            distance = low > 0 ? middle : high * 0x1p-16;
        if (is_done)
            break;
        if (step == MAX_STEPS - 1)
            task.args.found[BZ_FOUND_FAILURE] = 1;
    }
    pole.origin = origin;
    pole.offset = sign * distance;
}

KERNEL(MERGE_THREADS) find_roots(PARAMETER(bz_merge_arguments) args)
{
    const Task task(args);
    if (task.is_idle)
        return;
    bz_pole &pole = task.poles[task.item];
    if (task.item < task.kept())
        find_root(task, task.kept(), pole);
    else
        pole.origin = pole.value;
}

inline f64 root_less(const bz_pole &root, f64 value) { return root.origin - value + root.offset; }

// One row of Q, with the rotations of `deflate`.
inline void copy_row(const Task &task)
{
    f64 *const row = task.row_of(task.args.bases, task.item);
    for (int j = task.lane; j < task.args.side; j += 32)
        row[j] = task.half_vectors(task.item, j);
    __syncwarp();
    const int rotations = task.lane == 0 ? task.args.counts[2 * task.index + 1] : 0;
    for (int i = 0; i < rotations; i++) {
        const bz_rotation turn = task.args.rotations[task.start + i];
        const f64 x = row[turn.first], y = row[turn.second];
        row[turn.first] = turn.cosine * x + turn.sine * y;
        row[turn.second] = turn.cosine * y - turn.sine * x;
    }
}

// Sorts the roots, and finds the weights for which they are exact.
KERNEL(MERGE_THREADS) place_roots(PARAMETER(bz_merge_arguments) args)
{
    const Task task(args);
    if (task.is_idle)
        return;
    bz_pole &pole = task.poles[task.item];
    const int kept = task.item < task.kept() ? task.kept() : 0;
    const f64 root = root_less(pole, 0), value = pole.value;
    f64 square = 1;
    int place = 0;
#pragma unroll 4
    for (int i = task.lane; i < task.size; i += 32) {
        const bz_pole &other = task.poles[i];
        place += root_less(other, 0) == root ? i < task.item : root_less(other, 0) < root;
        if (i < kept)
            square *= root_less(other, value) / (i == task.item ? 1 : other.value - value);
    }
    pole.place = sum_of_lanes(place, 32);
    pole.exact_weight = copysign(sqrt(fabs(across_lanes(square, 32, [](f64 a, f64 b) { return a * b; }))), pole.weight);
    args.values[task.start + pole.place] = root;
    if (args.bases != NULL)
        copy_row(task);
}

KERNEL(MERGE_THREADS) form_vectors(PARAMETER(bz_merge_arguments) args)
{
    const Task task(args);
    if (task.is_idle)
        return;
    const bz_pole root = task.poles[task.item];
    const int kept = task.item < task.kept() ? task.kept() : 0;
    const auto element = [&](int i) { return task.poles[i].exact_weight / root_less(root, task.poles[i].value); };
    f64 square = 0;
#pragma unroll 4
    for (int i = task.lane; i < kept; i += 32)
        square += element(i) * element(i);
    const f64 scale = 1 / sqrt(sum_of_warp(square));
    f64 *const vector = task.row_of(args.mixtures, root.place);
#pragma unroll 4
    for (int i = task.lane; i < args.side; i += 32)
        vector[i < task.size ? task.poles[i].column : i] = i < kept ? scale * element(i) : i == task.item;
}

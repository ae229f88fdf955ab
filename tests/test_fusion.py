"""What the planner fuses, and that fusing changes no result."""

import pytest
from oracle import assert_matches, check, sample

import braze
from braze import _core

pytestmark = pytest.mark.emulated


def ready(*arrays):
    uploaded = [braze.asarray(array) for array in arrays]
    braze.synchronize()
    return uploaded


def cost_of(compute):
    """The change in the device's counters, and the most extra memory in use, while `compute` runs."""
    braze.synchronize()
    before = _core.statistics(reset_peak=True)
    result = compute()
    braze.synchronize()
    del result
    return {name: value - before[name] for name, value in _core.statistics().items()}


def softmax(xp, a):
    e = xp.exp(a - xp.max(a, axis=1, keepdims=True))
    return e / xp.sum(e, axis=1, keepdims=True)


def standardize(xp, a):
    return (a - xp.mean(a, axis=0)) / xp.std(a, axis=0)


def two_outputs(xp, a):
    shared = xp.sqrt(abs(a)) * xp.log(a * a + 1)
    return shared + 1, shared * a[0]


def stencil(xp, a):
    a = a * 1
    for _ in range(3):
        a[1:-1, 1:-1] = (a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:]) / 4
    return a


def row_updates(xp, a):
    a = a[:40].copy()
    for i in range(1, len(a)):
        a[i] = 0.5 * a[i] + 0.25 * a[i - 1]
    return a


def substitution(xp, a):
    x = xp.zeros_like(a[0, :30])
    for i in range(len(x)):
        x[i] = (a[0, i] - xp.sum(a[i, :i] * x[:i])) / (a[i, i] + 30)
    return x


FORMULAS = [
    softmax,
    standardize,
    two_outputs,
    stencil,
    row_updates,
    substitution,
    lambda xp, a: softmax(xp, a.T[:, :12]),
    lambda xp, a: (a[:256] * 2).T + a[:256],
    lambda xp, a: xp.ascontiguousarray(a.T),
    lambda xp, a: xp.ascontiguousarray(a.reshape(-1, 4).T),
    lambda xp, a: xp.cumsum(a * a) * 2,
    lambda xp, a: xp.cumsum(abs(a), axis=0) / 3,
    lambda xp, a: (a * 3).reshape(-1, 8)[::2].sum(axis=0),
    lambda xp, a: xp.trapezoid(xp.exp(-a * a), xp.cumsum(abs(a[0]))),
    lambda xp, a: xp.argmin(xp.sum((a[:, None, :8] - a[None, :40, :8]) ** 2, axis=2), axis=1),
    lambda xp, a: [row.cumsum() + row.sum() for row in a[:20]],
]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("formula", FORMULAS, ids=range(len(FORMULAS)))
def test_fused_unfused_interpreted_and_compiled_give_the_same_bits(formula, dtype, configure):
    data = sample((300, 256), dtype)
    check(formula, data, ulps=300, scale=1)
    results = []
    for settings in [(True, 1 << 60, 384), (False, 1 << 60, 384), (True, 0, 384), (True, 8, 3)]:
        configure(**dict(zip(["fuse", "compile_after", "tape_limit"], settings, strict=True)))
        result = formula(braze, braze.asarray(data))
        results.append([part.get().tobytes() for part in (result if isinstance(result, tuple | list) else [result])])
    assert results[1:] == results[:-1]


def test_a_scaled_add_reads_each_input_once_and_needs_no_temporary():
    x, y = ready(sample(1 << 18), sample(1 << 18))
    (kernel,) = braze.explain(2.5 * x + y).kernels
    assert (len(kernel.reads), len(kernel.writes)) == (2, 1)
    cost = cost_of(lambda: 2.5 * x + y)
    assert cost["kernels"] == 1
    assert cost["peak_bytes"] < 1.1 * x.nbytes


def test_the_integral_of_a_formula_needs_no_temporary():
    (x,) = ready(sample(1 << 20))
    (kernel,) = braze.explain(braze.trapz(braze.exp(-x * x) * x)).kernels
    assert [memory.nbytes for memory in kernel.reads + kernel.writes] == [x.nbytes, 8]
    cost = cost_of(lambda: braze.trapz(braze.exp(-x * x) * x))
    assert cost["kernels"] == 1
    assert cost["peak_bytes"] < x.nbytes / 4  # the cpu device has a few strips for each thread


def test_results_that_share_a_formula_share_a_kernel():
    (a,) = ready(sample((300, 256)))
    assert cost_of(lambda: two_outputs(braze, a))["kernels"] == 1


def test_a_gpu_reads_the_rows_of_a_softmax_once(device):
    (a,) = ready(sample((300, 256)))
    assert cost_of(lambda: softmax(braze, a))["kernels"] == (3 if device == "cpu" else 1)


def test_a_mean_and_a_deviation_share_their_pass():
    (a,) = ready(sample((20_000, 8)))
    kernels = braze.explain(standardize(braze, a)).kernels
    assert sum(kernel.shape == a.shape for kernel in kernels) == 2


def pairs(xp, a, b, axis):
    """A sum over `axis` of a formula on all pairs of rows."""
    gaps = xp.moveaxis(a[:, None], 2, axis) - xp.moveaxis(b[None], 2, axis)
    return xp.sum(gaps * gaps, axis=axis)


@pytest.mark.parametrize(
    ("terms", "dtype", "formula"),
    [
        (2, "float64", lambda xp, a, b: pairs(xp, a, b, 2)),
        (7, "float32", lambda xp, a, b: pairs(xp, a, b, 2).min(axis=0)),
        (8, "float32", lambda xp, a, b: pairs(xp, a, b[::-1], 1).argmin(axis=1)),
        (5, "float16", lambda xp, a, b: pairs(xp, a.T.copy().T, b, 0)),
        (12, "float32", lambda xp, a, b: (a[:, None] * b).sum(axis=2)),
        (14, "float32", lambda xp, a, b: (a[:, None] * b).sum(axis=2)),
        (3, "float32", lambda xp, a, b: (-abs(a[:, None]) * (b * 0)).sum(axis=2)),
        (3, "complex64", lambda xp, a, b: (a[:, None] + b).sum(axis=2, keepdims=True)),
        (4, "int8", lambda xp, a, b: abs(a[:, None] - b).max(axis=2) + (a[:, None] < b).sum(axis=2)),
        (4, "int8", lambda xp, a, b: (a[:, None] == b).any(axis=2)),
    ],
)
def test_short_reductions_over_all_pairs_keep_their_bits(terms, dtype, formula, configure):
    a, b = sample((max(2**18 // terms, 2**14 * terms) // 33 + 1, terms), dtype), sample((33, terms), dtype, seed=1)
    check(formula, a, b, ulps=8, scale=10)
    fused = formula(braze, *ready(a, b)).get()
    configure(fuse=False)
    assert formula(braze, *ready(a, b)).get().tobytes() == fused.tobytes()


def test_a_gpu_finds_nearest_points_without_a_table_of_distances(device):
    a, b = ready(sample((3000, 3)), sample((64, 3)))
    cost = cost_of(lambda: pairs(braze, a, b, 2).argmin(axis=1))
    assert (cost["peak_bytes"] < len(a) * len(b)) == (device != "cpu")


def test_a_gpu_stores_no_mask_that_only_selects(device):
    (a,) = ready(sample(100_000))
    if device == "cpu":
        pytest.skip("the cpu device counts first, and so reads the mask twice")
    assert cost_of(lambda: a[(a > -1) & (a < 9)])["peak_bytes"] < a.nbytes + a.size


def test_a_mask_that_was_thought_fleeting_keeps_its_values():
    def program(xp, a):
        masks, other = [a > 0], a * 2
        chosen = a[masks.pop()], a[(mask := a < 0)]
        held = (a > 1,)
        a += 1
        picked = other[held[0]]
        a[:] = 0
        return *chosen, mask, picked, held[0]

    check(program, sample(40_000))


def test_dropped_results_are_never_computed():
    (x,) = ready(sample(1000))
    assert cost_of(lambda: [None for _ in range(1000) if (x + 1) is None])["kernels"] == 0


def test_a_full_tape_is_not_cut_through_a_large_temporary(configure):
    (x,) = ready(sample(1000))
    configure(tape_limit=16)
    cost = cost_of(lambda: [((x[:, None] - x + step) ** 2).sum() for step in range(20)])
    assert cost["peak_bytes"] < x.size * x.nbytes / 2


def test_small_work_shares_launches_and_compiles_nothing():
    (a,) = ready(sample((300, 256)))
    substitution(braze, a).get()
    cost = cost_of(lambda: (substitution(braze, a), [braze.trapz(row * 2) for row in a[:20]]))
    assert cost["compiles"] == 0
    assert cost["launches"] <= 4


def test_a_loop_over_rows_is_one_launch(device):
    (a,) = ready(sample((50, 10_000)))
    check(lambda xp, a: [(row * row).max() for row in a], a.get())
    assert cost_of(lambda: [(row * row).max() for row in a])["launches"] == (device != "cpu")


def test_new_sizes_and_scalars_compile_nothing(configure):
    configure(compile_after=0)
    inputs = ready(*(sample(size) for size in (10_000, 10_001, 33_333)))
    cost_of(lambda: inputs[0] * 2.0 + 1.0)
    assert cost_of(lambda: [x * (x.size / 7) + 3.0 for x in inputs])["compiles"] == 0


def test_a_loop_that_never_reads_back_runs_in_constant_memory():
    (x,) = ready(sample(8))

    def loop():
        y = x
        for _ in range(20_000):
            y = y * 0.5 + 1
            assert _core.statistics()["records"] <= 1000
        return y

    assert cost_of(loop)["peak_bytes"] < 1 << 16


def test_a_result_too_large_for_memory_spoils_nothing_else():
    (x,) = ready(sample(1 << 20))
    before, huge = x + 1, x[:, None] * x
    dependent, after = huge[0] + 1, x + 2
    for array in huge, dependent:
        with pytest.raises(MemoryError, match="cannot allocate"):
            float(array[(0,) * array.ndim])
    assert_matches([before, after], [x.get() + 1, x.get() + 2])
    del array, huge, dependent
    braze.synchronize()

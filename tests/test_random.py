"""braze.random: NumPy's numbers when seeded, and the right distributions on the device."""

import copy
import pickle

import numpy
import pytest
from oracle import INTEGERS, assert_matches, check, check_raises, sample
from scipy import stats

import braze
from braze import _core

COUNT = 100_000
UNLIKELY = 1e-4


def assert_follows(values, law):
    """A chi-squared test on bins of about equal probability, with finer ones in the tails."""
    values = numpy.asarray(values).ravel()
    edges = numpy.unique(law.ppf([3e-4, 3e-3, *numpy.linspace(0.02, 0.98, 49), 0.997, 0.9997]))
    edges = edges[law.cdf(edges) < 1]
    expected = numpy.diff([0, *law.cdf(edges), 1]) * values.size
    seen = numpy.bincount(numpy.searchsorted(edges, values), minlength=len(expected))
    assert stats.chisquare(seen, expected).pvalue > UNLIKELY
    assert law.support()[0] <= values.min() <= values.max() <= law.support()[1]


def test_every_name_is_there():
    assert set(braze.random.__all__) >= set(numpy.random.__all__)


SEEDED = [
    lambda rng: rng.random((3, 4)),
    lambda rng: rng.normal(2, 3, 5),
    lambda rng: rng.vonmises(0, 1, size=4),
    lambda rng: rng.multinomial(9, [0.2, 0.8], 2),
    lambda rng: rng.multivariate_normal([0, 1], [[2, 1], [1, 2]], 3),
    lambda rng: rng.permutation(9),
    lambda rng: rng.permutation([3.0, 1.0, 2.0, 7.0]),
    lambda rng: rng.choice(20, 5, replace=False),
    lambda rng: rng.choice([5, 6, 7], (2, 4), p=[0.1, 0.2, 0.7]),
    lambda rng: rng.standard_normal(0),
    lambda rng: rng.random(),
]


@pytest.mark.parametrize("kind", ["default_rng", "RandomState"])
def test_seeded_generators_give_numpys_numbers(kind):
    def program(xp, a):
        rng = getattr(xp.random, kind)(5)
        results = [draw(rng) for draw in SEEDED]
        results += [rng.normal(a, 1), rng.permutation(a), rng.choice(a[0], 3), rng.choice(a[0]), rng.choice(a[0], ())]
        rng.shuffle(a)
        rng.shuffle(a[:, 1])
        return [*results, a, rng.random(2)]

    check(program, sample((6, 5)))


def test_generator_options():
    def program(xp, a):
        rng = xp.random.Generator(xp.random.Philox(3))
        rng.shuffle(a, axis=1)
        results = [rng.choice(a, 2, False, axis=1), rng.permuted(a, axis=0), rng.integers(1, 7, 9, "int8", True)]
        assert rng.permuted(a, axis=1, out=a) is a
        out = xp.empty((2, 3), "float32").T
        assert rng.standard_normal(dtype="float32", out=out) is out
        return [*results, a, out, rng.spawn(2)[1].random(3), pickle.loads(pickle.dumps(rng)).random(3)]

    check(program, sample((4, 5)))


def test_legacy_functions():
    def program(xp):
        xp.random.seed(11)
        first = [xp.random.rand(2, 3), xp.random.randn(3), xp.random.randint(0, 9, 4), xp.random.ranf(2)]
        xp.random.seed()
        state = xp.random.get_state()
        unseeded = xp.random.rand(4)
        xp.random.set_state(state)
        return [*first, unseeded == xp.random.rand(4)]

    check(program)


@pytest.mark.parametrize("seed", [None, 1])
def test_single_draws_are_host_numbers(seed):
    rng = braze.random.default_rng(seed)
    assert [type(x) for x in (rng.random(), rng.normal(0, 1), rng.poisson(3.0))] == [float, float, int]
    assert rng.integers(5) in range(5)
    assert rng.choice(["a", "b"]) in "ab"
    names = list("abcdefgh")
    rng.shuffle(names)
    assert sorted(names) == list("abcdefgh")


@pytest.mark.emulated
def test_pcg64_on_the_device_matches_numpy_and_leaves_its_state():
    ours, theirs = braze.random.default_rng(9), numpy.random.default_rng(9)
    for draw in [
        lambda rng: rng.random((130, 131)),
        lambda rng: rng.random(20_000, "float32"),
        lambda rng: rng.random(20_001, "float32"),
        lambda rng: rng.uniform(-3, 0.7, 1 << 14),
    ]:
        got = draw(ours)
        assert _core.pending_kernels(got)
        assert_matches(got, draw(theirs))
        assert ours.bit_generator.state == theirs.bit_generator.state
    assert_matches(ours.random(20_000, "float32"), theirs.random(20_000, "float32"))


@pytest.mark.emulated
def test_philox_gives_the_published_values():
    assert int(_core.random_bits(1, 0, 0)[0]) == 0x6CD10DF2_FF1DAE59
    assert int(_core.random_bits(1, -1, 2**32 - 1)[0]) == 0xAB4FD7AD_2C3F628B


LAWS = [
    ("random", (), stats.uniform()),
    ("uniform", (-2, 3), stats.uniform(-2, 5)),
    ("normal", (1, 2), stats.norm(1, 2)),
    ("lognormal", (0, 0.5), stats.lognorm(0.5)),
    ("exponential", (3,), stats.expon(0, 3)),
    ("standard_cauchy", (), stats.cauchy()),
    ("standard_t", (3,), stats.t(3)),
    ("laplace", (1, 2), stats.laplace(1, 2)),
    ("logistic", (1, 2), stats.logistic(1, 2)),
    ("gumbel", (1, 2), stats.gumbel_r(1, 2)),
    ("rayleigh", (2,), stats.rayleigh(0, 2)),
    ("weibull", (1.5,), stats.weibull_min(1.5)),
    ("pareto", (2.5,), stats.lomax(2.5)),
    ("power", (2.5,), stats.powerlaw(2.5)),
    ("triangular", (1, 2, 5), stats.triang(0.25, 1, 4)),
    ("wald", (3, 2), stats.invgauss(1.5, 0, 2)),
    *[("gamma", (shape, 2), stats.gamma(shape, 0, 2)) for shape in (0.1, 1, 7.5, 1e6)],
    ("chisquare", (3,), stats.chi2(3)),
    ("beta", (0.5, 3), stats.beta(0.5, 3)),
    ("f", (4, 9), stats.f(4, 9)),
    ("noncentral_chisquare", (0.5, 30), stats.ncx2(0.5, 30)),
    ("noncentral_f", (4, 9, 2), stats.ncf(4, 9, 2)),
    *[("vonmises", (0, kappa), stats.vonmises_line(kappa)) for kappa in (1e-3, 3.5)],
    *[("zipf", (a,), stats.zipf(a)) for a in (2, 6)],
    *[("logseries", (p,), stats.logser(p)) for p in (0.3, 0.99)],
    *[
        ("hypergeometric", (good, bad, drawn), stats.hypergeom(good + bad, good, drawn))
        for good, bad, drawn in [
            (20, 30, 10),
            (30, 20, 45),
            (1, 1, 1),
            (2, 90, 3),
            (32, 32, 32),
            (33, 40, 36),
            (5000, 900, 700),
        ]
    ],
    *[("poisson", (mean,), stats.poisson(mean)) for mean in (0.3, 9.9, 10, 75.5, 1e9)],
    *[("binomial", pair, stats.binom(*pair)) for pair in [(1, 0.3), (19, 0.5), (20, 0.5), (400, 0.9), (10**9, 0.2)]],
    ("negative_binomial", (5, 0.3), stats.nbinom(5, 0.3)),
    ("geometric", (0.2,), stats.geom(0.2)),
    ("integers", (-7, 30), stats.randint(-7, 30)),
]


@pytest.mark.parametrize(("name", "parameters", "law"), LAWS, ids=[f"{name}{given}" for name, given, _ in LAWS])
def test_device_draws_follow_their_distributions(name, parameters, law):
    values = getattr(braze.random.device_rng(1), name)(*parameters, size=COUNT)
    assert _core.pending_kernels(values)
    assert values.dtype == getattr(numpy.random.default_rng(), name)(*parameters, size=1).dtype
    assert_follows(values, law)


@pytest.mark.emulated
def test_normal_and_exponential_values_invert_their_distributions(each_mode):
    bits = (
        numpy.random.default_rng(0).integers(2**64, size=4096, dtype="uint64")
        >> numpy.arange(4096, dtype="uint64") % 64
    )
    bits = numpy.concatenate([bits, ~bits])
    units = ((bits >> 12) + 0.5) / 2**52
    assert_matches(_core.draw_exponential(braze.asarray(bits)), -numpy.log(units), ulps=4)
    assert_matches(_core.draw_normal(braze.asarray(bits)), stats.norm.ppf(units), ulps=64)


def test_random_integers_include_both_ends_and_warn():
    with pytest.warns(DeprecationWarning):
        draws = [braze.random.RandomState().random_integers(*ends, size=1000) for ends in [(3,), (-1, 1)]]
    assert all(map(_core.pending_kernels, draws))
    assert [set(values.tolist()) for values in draws] == [{1, 2, 3}, {-1, 0, 1}]


def test_single_precision_and_out():
    rng, out = braze.random.device_rng(2), braze.empty(COUNT, "float32")
    for draw, law in [
        (rng.random, stats.uniform),
        (rng.standard_normal, stats.norm),
        (rng.standard_exponential, stats.expon),
    ]:
        assert draw(3, "float32").dtype == "float32"
        assert draw(dtype="float32", out=out) is out
        assert_follows(out, law)


def test_draws_are_independent():
    rng = braze.random.device_rng(3)
    first, second = (rng.random(COUNT).get() for _ in range(2))
    for other in second, numpy.roll(first, 1), numpy.roll(first, 256):
        assert_follows(numpy.floor(first * 8) * 8 + numpy.floor(other * 8), stats.randint(0, 64))


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS])
def test_integers_span_their_dtype(dtype):
    low, high = (0, 1) if dtype == "bool" else (numpy.iinfo(dtype).min, numpy.iinfo(dtype).max)
    values = braze.random.device_rng(4).integers(low, high, 4000, dtype, endpoint=True).get()
    assert values.dtype == dtype
    assert 0.45 < numpy.mean(values > (low + high) // 2) < 0.55


def test_many_bytes():
    drawn = braze.random.device_rng(4).bytes(100_003)
    assert (type(drawn), len(drawn)) == (bytes, 100_003)
    assert_follows(numpy.frombuffer(drawn, "uint8").astype(int), stats.randint(0, 256))


def test_wide_ranges_have_no_bias():
    values = braze.random.device_rng(4).integers(3 << 62, size=COUNT, dtype="uint64").get()
    assert_follows((values % 3).astype(int), stats.randint(0, 3))


def test_array_parameters():
    rng = braze.random.device_rng(5)
    counts = rng.poisson(braze.asarray([0, 2, 50]), (COUNT, 3)).get()
    assert not counts[:, 0].any()
    assert_follows(counts[:, 2], stats.poisson(50))
    assert rng.normal([[0], [1]], braze.ones(3)).shape == (2, 3)
    assert rng.binomial([3, 4], [0, 1]).tolist() == [0, 4]
    assert_follows(rng.dirichlet([1, 2, 3], COUNT)[:, 1], stats.beta(2, 4))
    points = rng.multivariate_normal([1, 2], [[2, 1], [1, 3]], COUNT).get()
    assert_follows(points.sum(1), stats.norm(3, 7**0.5))


def test_choices_and_permutations_on_the_device():
    rng, p = braze.random.device_rng(6), [0.5, 0, 0.2, 0.3]
    assert_follows(rng.choice(4, COUNT, p=p), stats.rv_discrete(values=(range(4), p)))
    assert sorted(rng.choice(4, 3, False, p).tolist()) == [0, 2, 3]
    assert_follows(rng.choice(braze.arange(5) + 3, COUNT), stats.randint(3, 8))
    order = rng.permutation(COUNT).get()
    assert_matches(braze.asarray(numpy.sort(order)), numpy.arange(COUNT))
    assert_follows(order[: COUNT // 20], stats.randint(0, COUNT))
    assert len(set(rng.choice(5000, (40, 100), replace=False).get().flat)) == 4000
    rows = rng.permuted(braze.zeros((10_000, 1), int) + braze.arange(6), axis=1).get()
    assert (numpy.sort(rows) == numpy.arange(6)).all()
    assert_follows(rows[:, 0], stats.randint(0, 6))


@pytest.mark.emulated
def test_both_devices_draw_the_same(device):
    def draws():
        rng = braze.random.device_rng(7)
        return [
            rng.random(99),
            rng.normal(size=99),
            rng.gamma(0.5, 1, 99),
            rng.poisson(30, 99),
            rng.zipf(3, 99),
            rng.hypergeometric(20, 30, 10, 99),
            rng.binomial(50, 0.4, 99),
            rng.integers(7, size=99),
        ]

    with braze.Device("cpu"):
        want = [values.get() for values in draws()]
    assert_matches(draws(), want, ulps=64, scale=1)


def test_a_library_that_is_written_for_numpy_gets_numpys_arrays():
    for make in "RandomState", "default_rng":
        got, want = (stats.norm.rvs(size=3, random_state=getattr(xp.random, make)(0)) for xp in (braze, numpy))
        assert type(got) is numpy.ndarray
        assert got.tolist() == want.tolist()


@pytest.mark.parametrize("code", ["rng.shuffle(a)", "rng.random(out=a)", "rng.permuted(a, out=a)"])
def test_what_such_a_library_writes_to_a_device_array_is_kept(code):
    library = compile(code, "/lib/site-packages/samplers.py", "exec")
    got, want = braze.arange(9.0), numpy.arange(9.0)
    exec(library, {"np": numpy, "rng": braze.random.default_rng(0), "a": got})
    exec(library, {"np": numpy, "rng": numpy.random.default_rng(0), "a": want})
    assert_matches(got, want)


def test_copies_continue_the_same_stream():
    for rng in braze.random.default_rng(), braze.random.device_rng(1), braze.random.RandomState():
        twin = copy.deepcopy(rng)
        assert_matches(rng.normal(size=5), twin.normal(size=5).get())


def test_a_simulation_takes_no_memory():
    rng, before = braze.random.device_rng(8), _core.statistics(reset_peak=True)["used_bytes"]
    inside = (rng.random(1 << 20) ** 2 + rng.random(1 << 20) ** 2 < 1).mean()
    assert abs(4 * float(inside) - numpy.pi) < 0.01
    assert _core.statistics()["peak_bytes"] - before < 1 << 20


@pytest.mark.parametrize("seed", [None, 0])
@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.normal(0, -1, 3),
        lambda rng: rng.normal(0, [1, -1]),
        lambda rng: rng.normal([0, 1], 1, 3),
        lambda rng: rng.normal([[0], [1]], 1, 3),
        lambda rng: rng.normal(size=-1),
        lambda rng: rng.normal(size=2.5),
        lambda rng: rng.normal(0, 1, 3, loc=2),
        lambda rng: rng.normal(sigma=2, size=3),
        lambda rng: rng.gamma(size=3),
        lambda rng: rng.random(3, "int64"),
        lambda rng: rng.poisson(numpy.nan, 3),
        lambda rng: rng.binomial(3, 1.5, 3),
        lambda rng: rng.integers(3, 3, 2),
        lambda rng: rng.integers(0, 300, 2, "uint8"),
        lambda rng: rng.choice(3, 4, replace=False),
        lambda rng: rng.choice(2, 4, p=[0.5, 0.6]),
        lambda rng: rng.choice(2.5, 4),
        lambda rng: rng.choice([], 4),
        lambda rng: rng.permutation([1, 2], axis=1),
    ],
)
def test_bad_input(draw, seed):
    check_raises(lambda xp: draw(xp.random.default_rng(seed)))


@pytest.mark.emulated
def test_multinomial_on_the_device():
    counts = braze.random.device_rng(1).multinomial(40, [0.1, 0, 0.6, 0.3, 0], COUNT // 4)
    assert _core.pending_kernels(counts)
    assert (counts.sum(1) == 40).all()
    assert not counts[:, [1, 4]].any()
    assert_follows(counts[:, 2], stats.binom(40, 0.6))
    assert_follows(counts[:, 3], stats.binom(40, 0.3))
    with pytest.raises(ValueError, match="pvals"):
        braze.random.device_rng(1).multinomial(4, [0.9, 0.9, 0.1], 100)

"""einsum and einsum_path."""

import numpy
import pytest
from oracle import DTYPES, assert_matches, check, check_raises, sample

import braze
from braze import _core

LENGTHS = dict(zip("abcijklIJ", [2, 3, 4, 5, 6, 7, 1, 3, 2], strict=True))
SUBSCRIPTS = """
    i i-> ii ii->i ij->ji ji ij->j ijk->kj iij->j iji->ij il->i lil->i Ia aI -> , ,i i,->i
    i,i i,i->i i,j ij,j i,ij ij,ij ij,ji ij,ij->j ij,jk ij,jk->ki ij,kj ij,jk->ijk ij,jk->i ij,jk-> ii,ij il,lj ij,ab->
    aij,ajk->aik aij,ajk->kia aij,jk abij,bajk->abik ijk,j ijk,ik ijab,jic iab,ic->cba ai,aij->aj ij,ab->aijb
    i,i,i i,ij,j ai,ij,aj->a ij,jk,ka ia,ja,ka->ijk i,j,k ab,bc,ci,ia ia,jb,ijkI,kc,IJ->abcJ ab,bc,ci,ij,jk,kI->aI
""".split()


def operands_for(subscripts, dtype="float64"):
    terms = subscripts.partition("->")[0].split(",")
    return [sample([LENGTHS[label] for label in term], dtype, seed) for seed, term in enumerate(terms)]


def einsum_of(subscripts, **options):
    return lambda xp, *operands: xp.einsum(subscripts, *operands, **options)


@pytest.mark.parametrize("subscripts", SUBSCRIPTS)
def test_subscripts(subscripts):
    check(einsum_of(subscripts), *operands_for(subscripts, "int64"))
    check(einsum_of(subscripts), *operands_for(subscripts, "complex128"), ulps=64, scale=1000)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("subscripts", ["ij->", "ij,jk", "ij,ij->i", "ij,jk->i", "i,ij,j"])
def test_dtypes(subscripts, dtype):
    check(einsum_of(subscripts), *operands_for(subscripts, dtype), ulps=4, scale=10)


@pytest.mark.parametrize(
    ("subscripts", "shapes"),
    [
        ("...ij,...jk", [(2, 1, 3, 4), (5, 4, 2)]),
        ("i...,i...->...", [(3, 2, 4), (3, 4)]),
        (" i ... j , j -> j ... i", [(3, 2, 4), (4,)]),
        ("...ii->...i", [(2, 3, 3)]),
        ("...,...", [(), (2, 3)]),
        ("ij,jk", [(3, 1), (4, 2)]),
        ("ij,ij->ij", [(3, 1), (1, 2)]),
        ("ij,jk", [(3, 0), (0, 2)]),
        ("ij,jk", [(3, 1), (0, 2)]),
        ("ij,jk,kl", [(0, 2), (2, 3), (3, 2)]),
        (b"ij->...", [(2, 3)]),
    ],
)
def test_broadcasting_and_empty_shapes(subscripts, shapes):
    check(einsum_of(subscripts), *(sample(shape, "int32", seed) for seed, shape in enumerate(shapes)))


def test_lists_of_subscripts():
    a, b = operands_for("aij,jk", "int64")
    check(lambda xp, a, b: xp.einsum(a, [..., 30, 1], b, (1, numpy.int8(2))), a, b)
    check(lambda xp, a, b: xp.einsum(a, [0, 1, 2], b, [2, 51], [51, 0]), a, b)
    check_raises(lambda xp, b: xp.einsum(b, [0, 52]), b)
    check_raises(lambda xp, b: xp.einsum(b, [0, 1.0]), b)


@pytest.mark.parametrize("subscripts", ["ii->i", "ij->ji", "il->i", "ij->i", "i,->i"])
def test_result_is_a_view_only_if_nothing_is_summed(subscripts):
    def program(xp, *operands):
        xp.einsum(subscripts, *operands)[...] = 7
        return operands[0]

    check(program, *operands_for(subscripts))


@pytest.mark.parametrize(
    "options",
    [
        {"dtype": "float64"},
        {"dtype": "int8", "casting": "unsafe"},
        {"optimize": True},
        {"optimize": "optimal"},
        {"optimize": ("greedy", 1)},
        {"optimize": ["einsum_path", (2, 0), (0, 1)]},
    ],
    ids=str,
)
def test_options(options):
    check(einsum_of("ij,jk,ka", **options), *operands_for("ij,jk,ka", "int32"))


@pytest.mark.parametrize("order", ["C", "F", "A"])
def test_order(order):
    def program(xp, a, b):
        flags = xp.einsum("ji,kj->ki", a.T, b.T, order=order).flags
        return flags.c_contiguous, flags.f_contiguous

    check(program, *operands_for("ij,jk"))


def test_dtype_applies_where_nothing_is_summed():
    a = sample((2, 3), "int32")
    assert_matches(braze.einsum("ij->ji", a, dtype="float64"), a.T.astype("float64"))


def test_out():
    def program(xp, a, wide, point):
        assert xp.einsum("ij,jk", a, a, out=wide) is wide
        return wide, xp.einsum("ii", a, out=point), xp.einsum("ij,kj->ik", a, a, out=a)

    check(program, sample((4, 4), "int8"), numpy.zeros((4, 4), "int64"), numpy.zeros((), "int16"))


@pytest.mark.parametrize(
    "subscripts",
    [
        "ij",
        "ij,j,k",
        "i,j",
        "ijk,j",
        "ij,i",
        "ii,j",
        "i$,j",
        "i..,j",
        "......,j",
        "ij,j->k",
        "ij,j->ii",
        "...j,j->",
        "ij,j-i",
    ],
)
def test_bad_subscripts(subscripts):
    assert "einsum" in str(check_raises(einsum_of(subscripts), sample((2, 3)), sample(3)))


def test_bad_options():
    a = sample((3, 3))
    for options in [{"dtype": "float32"}, {"order": "W"}, {"casting": "any"}, {"bad": 1}, {"optimize": "best"}]:
        check_raises(einsum_of("ij,jk,kl", **options), a, a, a)
    for out in [numpy.zeros((3, 2)), numpy.zeros(3), numpy.zeros((3, 3), "float32"), "text"]:
        check_raises(lambda xp, a, out: xp.einsum("ij,jk", a, a, out=out), a, out)


def test_a_chain_builds_no_outer_product():
    a, v = braze.ones((300, 300)), braze.ones(300)
    braze.synchronize()
    before = _core.statistics(reset_peak=True)["used_bytes"]
    assert_matches(braze.einsum("i,ij,jk,kl,l", v, a, a, a, v), numpy.float64(300**4))
    assert _core.statistics()["peak_bytes"] - before < a.nbytes / 2


def test_path():
    operands = operands_for("ij,jk,ka")
    assert braze.einsum_path("ij,jk,ka", *map(braze.asarray, operands)) == numpy.einsum_path("ij,jk,ka", *operands)

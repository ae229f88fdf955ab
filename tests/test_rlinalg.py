"""braze.rlinalg, and skcuda's adapters of it, on matrices whose decompositions are known."""

import numpy
import pytest
from oracle import sample

import braze
from braze import rlinalg
from braze.skcuda import linalg as sk_linalg
from braze.skcuda import rlinalg as sk_rlinalg

BLAS_TYPES = ["float32", "float64", "complex64", "complex128"]
WHOLE = {"return_amplitudes": True, "return_vandermonde": True}
DECOMPOSITIONS = {
    "dmd": rlinalg.dmd,
    "standard": lambda a, k, **options: rlinalg.dmd(a, k, "standard", **options),
    "rdmd": lambda a, k, **options: rlinalg.rdmd(a, k, rng=0, **options),
    "cdmd": lambda a, k, **options: rlinalg.cdmd(a, k, 12, rng=0, **options),
    "uncompressed": rlinalg.cdmd,
    "skcuda dmd": sk_linalg.dmd,
    "skcuda rdmd": sk_rlinalg.rdmd,
    "skcuda cdmd": lambda a, k, **options: sk_rlinalg.cdmd(a, k, 20, **options),
}


def assert_close(got, want, dtype):
    numpy.testing.assert_allclose(got, want, rtol=0, atol=1000 * numpy.finfo(dtype).eps * abs(want).max())


def with_spectrum(shape, values, dtype):
    u, v = (numpy.linalg.qr(sample((length, len(values)), dtype, length))[0] for length in shape)
    return ((u * values) @ v.conj().T).astype(dtype)


@pytest.mark.parametrize("shape", [(60, 30), (30, 60)])
@pytest.mark.parametrize("dtype", BLAS_TYPES)
def test_rsvd_finds_the_leading_triplets(dtype, shape):
    a = with_spectrum(shape, 0.5 ** numpy.arange(25), dtype)
    u, s, vh = (factor.get() for factor in rlinalg.rsvd(braze.asarray(a), 4, q=3, rng=1))
    left, values, right = numpy.linalg.svd(a)
    assert (u.dtype, s.dtype, vh.dtype) == (left.dtype, values.dtype, right.dtype)
    assert_close(s, values[:4], dtype)
    assert_close((u * s) @ vh, (left[:, :4] * values[:4]) @ right[:4], dtype)
    assert_close(u.conj().T @ u, numpy.eye(4), dtype)


@pytest.mark.parametrize("method", ["standard", "fast"])
def test_skcuda_rsvd_recovers_a_low_rank(method):
    a = with_spectrum((40, 20), [3, 2, 1], "float64")
    u, s, vh = sk_rlinalg.rsvd(braze.asarray(a), 3, p=5, q=1, method=method)
    assert u.flags.f_contiguous and vh.flags.f_contiguous
    assert_close((u.get() * s.get()) @ vh.get(), a, "float64")


def test_rng_decides_the_samples():
    a = sample((30, 20))
    basis = numpy.linalg.qr(a @ numpy.random.default_rng(5).uniform(-1, 1, (20, 3)))[0]
    for rng in 5, numpy.random.default_rng(5), braze.random.default_rng(5):
        assert_close(rlinalg.rsvd(a, 3, 0, 0, rng=rng)[1].get(), numpy.linalg.svdvals(basis.T @ a), "float64")


def snapshots(values, dtype):
    """Of a linear system with these eigenvalues; the real part brings their conjugates."""
    a = sample((40, len(values)), "complex128") @ numpy.vander(values, 9, increasing=True)
    return (a if numpy.dtype(dtype).kind == "c" else a.real).astype(dtype)


@pytest.mark.parametrize("dtype", BLAS_TYPES)
@pytest.mark.parametrize("name", DECOMPOSITIONS)
def test_modes_rebuild_the_snapshots(name, dtype):
    spectrum = numpy.array([0.6 + 0.7j, 0.6 - 0.7j, 1.1])
    a = snapshots(spectrum, dtype)
    given = braze.asarray(a)
    modes, amplitudes, powers, omega = (each.get() for each in DECOMPOSITIONS[name](given, 3, **WHOLE))
    assert {modes.dtype, amplitudes.dtype, powers.dtype, omega.dtype} == {numpy.promote_types(dtype, "complex64")}
    assert_close(numpy.exp(omega)[omega.imag.argsort()], spectrum[[1, 2, 0]], dtype)
    assert_close((modes * amplitudes) @ powers, a[:, :-1], dtype)
    numpy.testing.assert_array_equal(given.get(), a)


@pytest.mark.parametrize(("spectrum", "omega_dtype"), [([0.5, 1.2], "float32"), ([-0.5, 1.2], "complex64")])
def test_a_real_spectrum_gives_real_modes(spectrum, omega_dtype):
    modes, omega = rlinalg.dmd(snapshots(spectrum, "float32"), 2)
    assert (modes.shape, modes.dtype, omega.dtype) == ((40, 2), "float32", omega_dtype)
    assert_close(numpy.sort(numpy.exp(omega.get()).real), numpy.array(spectrum), "float32")


def test_a_rank_above_that_of_the_data_does_no_harm():
    a = numpy.zeros((5, 4))
    a[0] = 1, 2, 4, 8
    modes, amplitudes, powers, _ = rlinalg.dmd(a, **WHOLE)
    assert_close(((modes * amplitudes) @ powers).get(), a[:, :-1], "float64")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a: rlinalg.rsvd(a, 5), "between 1 and 4"),
        (lambda a: rlinalg.rsvd(a, 2, p=-1), "negative"),
        (lambda a: rlinalg.rsvd(a[0], 1), "two-dimensional"),
        (lambda a: rlinalg.dmd(a, 4), "between 1 and 3"),
        (lambda a: rlinalg.rdmd(a, modes="all"), "modes"),
        (lambda a: rlinalg.cdmd(a, 3, 2), "at least k"),
        (lambda a: sk_rlinalg.rsvd(a), "k is required"),
        (lambda a: sk_rlinalg.rsvd(a, 2, method="slow"), "method"),
        (lambda a: sk_rlinalg.cdmd(a, modes="standard"), "modes"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call(braze.ones((6, 4)))


def test_skcuda_raises_its_own_errors():
    a = braze.full((6, 4), numpy.nan)
    with pytest.raises(sk_rlinalg.LinAlgError):
        sk_rlinalg.rsvd(a, 2)
    with pytest.raises(sk_linalg.LinAlgError):
        sk_linalg.dmd(a)

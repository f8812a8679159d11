import numpy as np
import pytest

from tercet.numerics import simd
from tercet.numerics.jit import kernel


@kernel
def exp2_and_tanh(x, powers, tangents):
    for start in range(0, len(x), simd.lanes(x)):
        simd.store(powers, start, simd.exp2(simd.load(x, start)))
        simd.store(tangents, start, simd.tanh(simd.load(x, start)))


@kernel
def mixed_arithmetic(rows, out):
    a, b = simd.load(rows, (0, 0)), simd.load(rows, (1, 0))
    c = simd.multiply_add(a, 2, b) - simd.maximum(a, b) / simd.splat(rows, 4.0)
    c += simd.where_above(a, 0, simd.sqrt(a * a), simd.minimum(1.0 - b, a))
    simd.store(out, 0, c)
    return simd.total(c)


@pytest.mark.parametrize(("dtype", "bound"), [(np.float32, 4e-7), (np.float64, 1e-14)])
def test_exp2_and_tanh_stay_within_their_error_bounds(dtype, bound):
    x = np.concatenate([np.linspace(-90, 120, 2**16), np.linspace(-3, 3, 2**16)]).astype(dtype)
    powers, tangents = np.empty_like(x), np.empty_like(x)
    exp2_and_tanh(x, powers, tangents)
    assert np.abs(powers / np.exp2(x.astype(float)) - 1).max() < bound
    assert np.abs(tangents - np.tanh(x.astype(float))).max() < bound


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_extreme_powers_are_finite_and_normal(dtype):
    x = np.tile(np.array([-np.inf, -1e30, 0, np.inf], dtype), 4)
    powers, tangents = np.empty_like(x), np.empty_like(x)
    exp2_and_tanh(x, powers, tangents)
    assert np.finfo(dtype).tiny < powers[0] < 1e-28
    assert powers[2] == 1
    assert np.isfinite(powers).all()
    assert tangents[:4].tolist() == [-1, -1, 0, 1]


def test_arithmetic_matches_numpy():
    a, b = rows = np.random.default_rng(0).normal(size=(2, simd.VECTOR_BYTES // 8))
    out = np.empty_like(a)
    total = mixed_arithmetic(rows, out)
    expected = 2 * a + b - np.maximum(a, b) / 4 + np.where(a > 0, a, np.minimum(1 - b, a))
    np.testing.assert_allclose(out, expected)
    assert total == pytest.approx(expected.sum())


@kernel
def logarithms(x, out):
    for start in range(0, len(x), simd.lanes(x)):
        simd.store(out, start, simd.log(simd.load(x, start)))


@kernel
def rearrange(square, out, transposed):
    simd.transpose_block(square, (1, 2), transposed, (0, 0))
    first, second = simd.load(square, (0, 0)), simd.load(square, (1, 0))
    simd.store(out, (0, 0), simd.add_neighbours(first, second))
    pair = simd.wide_zero(square, 2) + 3
    simd.store(out, (1, 0), pair * simd.load_like(pair, square, (4, 1)))


@pytest.mark.parametrize(("dtype", "bound"), [(np.float32, 4e-7), (np.float64, 1e-14)])
def test_log_stays_within_its_error_bound(dtype, bound):
    x = np.concatenate([np.geomspace(1e-37, 1e38, 2**16), np.linspace(0.5, 2, 2**16)]).astype(dtype)
    out = np.empty_like(x)
    logarithms(x, out)
    np.testing.assert_allclose(out, np.log(x.astype(float)), rtol=bound)


def test_blocks_neighbours_and_pairs_take_the_right_cells():
    n = simd.VECTOR_BYTES // 4
    square, out = np.arange(1600, dtype=np.float32).reshape(40, 40), np.zeros((2, 2 * n), "f4")
    transposed = np.zeros((n, n), np.float32)
    rearrange(square, out, transposed)
    assert transposed.tolist() == square[1 : n + 1, 2 : n + 2].T.tolist()
    assert out[0].tolist() == [*square[:2, :n].reshape(n, 2).sum(axis=1), *[0] * n]
    assert out[1].tolist() == (3 * square[4, 1 : 2 * n + 1]).tolist()

import numpy as np
import pytest
import scipy.sparse
from scipy.stats import kurtosis
from sklearn.preprocessing import StandardScaler

from tercet import DataError
from tercet.features import encode
from tercet.trainers.training_set import TrainingSet


def scaled(table, scale=True, weights=None):
    n_rows = len(table["a"]) if isinstance(table, dict) else table.shape[0]
    data = TrainingSet.learn(table, np.arange(n_rows) % 2, weights)
    return data, *data.scaled(scale, np.float64)


@pytest.mark.parametrize("order", "CF")
def test_standardising_matches_scikit_learn(order):
    random = np.random.default_rng(0)
    matrix = np.array(random.normal(size=(50, 3)) * [1e-8, 1, 5] + [0, 2e7, -3], order=order)
    weights = random.integers(0, 4, 50)
    expected = StandardScaler().fit(matrix, sample_weight=weights).transform(matrix)
    np.testing.assert_allclose(scaled(matrix, weights=weights)[2].numbers, expected, atol=1e-7)


def test_unscaled_numbers_are_untouched():
    matrix = np.random.default_rng(0).normal(size=(9, 2))
    np.testing.assert_array_equal(scaled(matrix, False)[2].numbers, matrix)


@pytest.mark.filterwarnings("ignore::tercet.TercetWarning")
def test_blanks_and_categories_set_indicators():
    table = {"a": [1, None, 3], "b": ["x", "y", None], "c": [True, False, True]}
    data, scaling, inputs = scaled(table)
    assert inputs.width == 6  # a; a blank; b x, y, blank; c true
    assert inputs.numbers.tolist() == [[-1], [0], [1]]
    assert inputs.slots.tolist() == [[-1, 2, 5], [1, 3, -1], [-1, 4, 5]]
    new = encode(data.schema, {"a": [2], "b": ["unseen"], "c": [None]})
    assert scaling.apply(new, np.float32).slots.tolist() == [[-1, -1, -1]]


def test_a_constant_column_never_counts():
    _, scaling, _ = scaled(np.full((7, 1), 0.1))
    assert scaling.apply(np.array([[1e6]]), np.float64).numbers.tolist() == [[0]]


def test_log_scaling_tames_heavy_tails_and_keeps_order():
    random = np.random.default_rng(0)
    matrix = np.column_stack([np.sort(random.lognormal(0, 2, 2000)), random.normal(size=2000)])
    numbers = scaled(matrix, "log")[2].numbers
    assert kurtosis(matrix[:, 0]) > 50
    assert kurtosis(numbers[:, 0]) < 3
    assert (np.diff(numbers[:, 0]) > 0).all()
    np.testing.assert_allclose(numbers.std(axis=0), 1)
    np.testing.assert_allclose(numbers[:, 1], scaled(matrix)[2].numbers[:, 1])


def test_sparse_rows_stay_sparse():
    matrix = scipy.sparse.random(40, 6, 0.3, "csr", random_state=0)
    expected = StandardScaler(with_mean=False).fit_transform(matrix)
    np.testing.assert_allclose(scaled(matrix)[2].numbers.toarray(), expected.toarray())


def test_infinity_at_prediction_is_an_error():
    _, scaling, _ = scaled(np.array([[1.0], [2.0]]))
    with pytest.raises(DataError, match="infinity"):
        scaling.apply(np.array([[np.inf]]), np.float32)

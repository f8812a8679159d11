import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax

from tercet.arrays import Inputs
from tercet.errors import ModelFileError
from tercet.network import Network

UNITS = {"relu": lambda z: np.maximum(z, 0), "tanh": np.tanh, "sigmoid": expit}


def random_network(sizes, activation="relu", output="softmax"):
    random = np.random.default_rng(0)
    weights = [random.normal(0, m**-0.5, m * n) for m, n in pairwise(sizes)]
    return Network(
        np.array(sizes, np.int32),
        np.concatenate(weights, dtype=np.float32),
        random.normal(size=sum(sizes[1:])).astype(np.float32),
        activation,
        output,
        np.ones(2),
    )


def numbers_only(numbers):
    numbers = np.array(numbers, np.float32)
    return Inputs(numbers, np.empty((len(numbers), 0), np.int32), numbers.shape[1])


@given(
    n_rows=st.sampled_from([0, 1, 7, 144, 145, 300]),
    n_numbers=st.integers(0, 35),
    units=st.lists(st.integers(1, 70), max_size=3),
    n_classes=st.integers(2, 35),
    activation=st.sampled_from(list(UNITS)),
    output=st.sampled_from(["softmax", "sigmoid"]),
)
def test_prediction_is_the_documented_formula(
    n_rows, n_numbers, units, n_classes, activation, output
):
    random = np.random.default_rng(n_rows)
    network = random_network([n_numbers + 6, *units, n_classes], activation, output)
    numbers = random.normal(size=(n_rows, n_numbers)).astype(np.float32)
    codes = random.integers(-1, 3, (n_rows, 2))
    slots = np.where(codes < 0, -1, codes + n_numbers + np.array([0, 3])).astype(np.int32)
    x = np.hstack([numbers, *np.eye(4)[codes.T][:, :, :3]])
    for weights, biases in network.layers:
        scores = x @ weights + biases
        x = UNITS[activation](scores)
    outputs = softmax(scores, axis=1) if output == "softmax" else expit(scores)

    inputs = Inputs(numbers, slots, n_numbers + 6)
    probabilities = network.outputs(inputs, 2)
    np.testing.assert_allclose(probabilities, outputs / outputs.sum(axis=1)[:, None], atol=1e-5)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-12)
    np.testing.assert_array_equal(network.likeliest(inputs, 2), probabilities.argmax(axis=1))


@pytest.mark.parametrize("output", ["softmax", "sigmoid"])
def test_the_highest_score_is_the_most_probable_even_when_outputs_round_to_equal(output):
    identity = np.eye(2, dtype=np.float32).ravel()
    network = replace(random_network([2, 2]), weights=identity, biases=identity[1:3], output=output)
    inputs = numbers_only([[30, 40], [0, 1e-9], [-300, -200], [5, 5]])
    assert network.likeliest(inputs, 1).tolist() == [1, 1, 1, 0]
    assert network.outputs(inputs, 1).argmax(axis=1).tolist() == [1, 1, 1, 0]


@pytest.mark.parametrize("output", ["softmax", "sigmoid"])
def test_overflow_gives_probabilities_and_leaves_no_mark_on_later_rows(output):
    network = random_network([4, 9, 3], output=output)
    network = replace(network, weights=network.weights * np.float32(1e10))
    ordinary = numbers_only([[1e-20, 0, 0, 0]])
    before = network.outputs(ordinary, 1)
    huge = numbers_only(np.random.default_rng(0).normal(size=(50, 4)) * 1e30)
    np.testing.assert_allclose(network.outputs(huge, 1).sum(axis=1), 1)
    np.testing.assert_array_equal(network.outputs(ordinary, 1), before)


def test_one_network_serves_many_threads_and_pickles_as_its_fields():
    network = random_network([30, 200, 5])
    inputs = numbers_only(np.random.default_rng(0).normal(size=(9000, 30)))
    size, expected = len(pickle.dumps(network)), network.outputs(inputs, 1)
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(lambda _: network.outputs(inputs, 2), range(8)):
            np.testing.assert_array_equal(found, expected)
    assert len(pickle.dumps(network)) == size
    copy = pickle.loads(pickle.dumps(network))
    np.testing.assert_array_equal(copy.outputs(inputs, 1), expected)


@pytest.mark.parametrize(
    "change",
    [
        {"sizes": np.array([4, 6, 3], np.int32)},
        {"sizes": np.array([5, 5, 3], np.int32)},
        {"sizes": np.array([4, 5, 3])},
        {"sizes": np.array([4], np.int32)},
        {"sizes": np.array([4, 0, 3], np.int32)},
        {"weights": np.zeros(34, np.float32)},
        {"weights": np.full(35, np.nan, np.float32)},
        {"biases": np.zeros(8)},
        {"biases": np.full(8, np.inf, np.float32)},
        {"activation": "step"},
        {"output": np.zeros(2)},
        {"loss_curve": None},
    ],
)
def test_a_damaged_network_is_refused(change):
    network = random_network([4, 5, 3])
    network.check(4, 3)
    with pytest.raises(ModelFileError):
        replace(network, **change).check(4, 3)

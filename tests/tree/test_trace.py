"""The recorded steps, against textbook figures and against what `fit` does."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import tercet
from tercet import C45Classifier, CARTClassifier, ID3Classifier
from tercet.trainers.training_set import TrainingSet
from tests.tree.oracle import assert_same_tree, random_rows

GAINS = {
    "weather": (0.9403, [0.2467, 0.0292, 0.1518, 0.0481]),
    "watermelon-2.0": (0.9975, [0.1081, 0.1427, 0.1408, 0.3806, 0.2892, 0.0060]),
    "watermelon-2.0-alpha": (0.9975, [0.2520, 0.1712, 0.1448, 0.4236, 0.2888, 0.0057]),
}


def near(value):
    return pytest.approx(value, abs=5.1e-5)


def textbook(shared, name):
    frame = pd.read_csv(shared / "data" / "textbook" / f"{name}.csv", encoding="utf-8")
    frame = frame.drop(columns="编号", errors="ignore")
    return TrainingSet.learn(frame.iloc[:, :-1], frame.iloc[:, -1])


def root_figures(steps):
    return steps.grown.impurities[0], [candidate.gain for candidate in steps.nodes[0].candidates]


@pytest.mark.parametrize("name", GAINS)
def test_textbook_gains(shared, name):
    entropy, gains = GAINS[name]
    steps = ID3Classifier().trace(textbook(shared, name))
    assert root_figures(steps) == (near(entropy), near(gains))
    assert steps.nodes[0].chosen == np.argmax(gains)


@pytest.mark.parametrize(
    ("name", "entropy", "gains"),
    [("fish", 0.9710, [0.4200, 0.1710]), ("lenses", 1.3261, [0.0394, 0.0395, 0.3770, 0.5488])],
)
def test_built_in_gains(name, entropy, gains):
    table = tercet.read_table(name)
    steps = ID3Classifier().trace(TrainingSet.learn(table[:, :-1], table[:, -1]))
    assert root_figures(steps) == (near(entropy), near(gains))


def test_density_cut(shared):
    density = ID3Classifier().trace(textbook(shared, "watermelon-3.0")).nodes[0].candidates[6]
    assert (density.gain, density.threshold, len(density.cuts)) == (near(0.2624), 0.3815, 16)
    assert [side.class_weights.sum() for side in density.sides] == [4, 13]


def test_weather_gain_ratios(shared):
    root = C45Classifier().trace(textbook(shared, "weather")).nodes[0]
    assert [each.gain_ratio for each in root.candidates] == near([0.1564, 0.0188, 0.1518, 0.0488])
    assert root.average_gain == near(0.1190)
    assert [each.eligible for each in root.candidates] == [True, False, True, False]


def test_iris_root_ties_and_the_first_column_wins():
    steps = CARTClassifier(criterion="entropy").trace(
        TrainingSet.learn(*load_iris(return_X_y=True))
    )
    length, width = steps.nodes[0].candidates[2:]
    assert (length.threshold, length.gain) == (2.45, near(0.9183))
    assert (width.threshold, width.gain) == (0.8, near(0.9183))
    assert steps.nodes[0].chosen == 2
    assert steps.nodes[1].stop == "pure"


@pytest.mark.filterwarnings("ignore::tercet.TercetWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        ID3Classifier(max_depth=3),
        ID3Classifier(reduced_error="pre"),
        C45Classifier(),
        C45Classifier(reduced_error="post"),
        CARTClassifier(max_leaf_nodes=12, ccp_alpha=0.01),
    ],
    ids=str,
)
@pytest.mark.parametrize("seed", range(6))
def test_steps_add_up_and_end_in_the_fitted_tree(estimator, seed):
    training = random_rows(seed, n_rows=90)
    categorical = np.flatnonzero(training.n_categories).tolist()
    data = TrainingSet.learn(training.matrix, training.labels, training.weights, categorical)
    steps = estimator.trace(data)
    assert_same_tree(steps.tree, estimator.fit_encoded(data).tree_)

    for step in steps.nodes:
        assert step.chosen == steps.grown.node(step.node).column
        assert (step.stop is None) == (step.chosen is not None)
        for each in step.candidates:
            weights = [side.class_weights.sum() for side in each.sides]
            after = np.average([side.impurity for side in each.sides], weights=weights)
            assert each.after == near(after)
            assert each.gain == near(each.known_share * (each.before - after) - each.charge)
            if each.cuts:
                assert max(cut.gain for cut in each.cuts) == near(each.gain + each.charge)
    for decision in steps.prunings:
        assert steps.grown.node(decision.node).column is not None
        if decision.action == "keep" and decision.method != "best_first":
            assert decision.as_subtree < decision.as_leaf

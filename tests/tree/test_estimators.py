"""The three estimators as users meet them: known answers, pitfalls and scikit-learn's protocol."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import GridSearchCV, ShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import tercet
from tercet import C45Classifier, CARTClassifier, ID3Classifier, TercetWarning

ALL = pytest.mark.parametrize("Tree", [ID3Classifier, C45Classifier, CARTClassifier])
IRIS = load_iris(return_X_y=True)


def column(*values):
    return [[value] for value in values]


@pytest.mark.filterwarnings("ignore::tercet.TercetWarning")
@parametrize_with_checks([ID3Classifier(), C45Classifier(), CARTClassifier()])
def test_scikit_learn_protocol(estimator, check):
    check(estimator)


def test_fish():
    table = tercet.read_table("fish")
    tree = ID3Classifier().fit(table[:, :-1], table[:, -1])
    expected = {"no surfacing": {0: "no", 1: {"flippers": {0: "no", 1: "yes"}}}}
    assert tree.model_.to_dict() == expected
    assert tree.model_.predict([[1, 0], [1, 1]]).tolist() == ["no", "yes"]


def test_lenses():
    table = tercet.read_table("lenses")
    model = ID3Classifier().fit(table[:, :-1], table[:, -1]).model_
    presbyopic = {"prescript": {"hyper": "soft", "myope": "no lenses"}}
    hyper = {"age": {"young": "hard", "pre": "no lenses", "presbyopic": "no lenses"}}
    astigmatic = {
        "no": {"age": {"young": "soft", "pre": "soft", "presbyopic": presbyopic}},
        "yes": {"prescript": {"myope": "hard", "hyper": hyper}},
    }
    assert model.to_dict() == {
        "tearRate": {"reduced": "no lenses", "normal": {"astigmatic": astigmatic}}
    }
    rows = [["young", "myope", "no", "reduced"], ["pre", "hyper", "no", "normal"]]
    assert model.predict(rows).tolist() == ["no lenses", "soft"]


def test_iris():
    splits = ShuffleSplit(40, test_size=0.2, random_state=0)
    assert cross_val_score(ID3Classifier(), *IRIS, cv=splits).mean() == pytest.approx(
        0.94, abs=0.02
    )
    tree = C45Classifier().fit(*IRIS)
    assert (tree.n_nodes_, tree.get_n_leaves(), tree.get_depth()) == (9, 5, 4)
    assert tree.score(*IRIS) == 147 / 150


@ALL
@pytest.mark.parametrize(
    "pair",
    [
        (20240100, 20240101),
        (2e-8, 6e-8),
        (1.0, np.nextafter(1, 2)),
        (-1.7e308, 1.7e308),
        (0, 5e-324),
    ],
)
def test_close_or_extreme_values_are_separated(Tree, pair):
    assert Tree().fit(column(*pair) * 3, [0, 1] * 3).predict(column(*pair)).tolist() == [0, 1]


@pytest.mark.parametrize("Tree", [ID3Classifier, CARTClassifier])
class TestMidpointTrees:
    def test_a_cut_is_kept_in_float64(self, Tree):
        tree = Tree().fit(column(1, 2), [0, 1])
        assert tree.predict(column(1.5, 1.50000001)).tolist() == [0, 1]

    def test_a_cut_is_the_decimal_that_a_reader_expects(self, Tree):
        assert Tree().fit(column(0.1, 0.2), [0, 1]).tree_.threshold[0] == 0.15
        assert Tree().fit(column(-2.4, 2.5), [0, 1]).tree_.threshold[0] == 0.05

    def test_xor(self, Tree):
        X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
        assert Tree().fit(X, y).predict(X).tolist() == y

    def test_a_chain_of_5000_levels(self, Tree, tmp_path):
        X, y = np.arange(5000.0)[:, None], np.arange(5000) % 2
        tree = Tree().fit(X, y)
        tree.model_.save(tmp_path / "deep.tercet")
        assert tree.get_depth() == max(depth for _, depth in tree.tree_.walk()) == 4999
        np.testing.assert_array_equal(tercet.load(tmp_path / "deep.tercet").predict(X), y)


def test_min_gain_forbids_xor():
    assert (
        ID3Classifier(min_gain=0.01).fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]).n_nodes_
        == 1
    )


@ALL
def test_the_first_of_identical_columns_wins(Tree):
    X, y = IRIS
    assert Tree().fit(np.hstack([X, X]), y).tree_.column.max() < 4


@pytest.mark.filterwarnings("ignore::tercet.TercetWarning")
@pytest.mark.parametrize("value", [7, "red"])
def test_cart_splits_on_missingness(value):
    tree = CARTClassifier().fit(column(value, value, None, None), [0, 0, 1, 1])
    assert tree.predict(column(value, None)).tolist() == [0, 1]


def test_cart_sends_a_first_blank_down_the_heavier_branch():
    assert CARTClassifier().fit(column(1, 2, 3), [0, 1, 1]).predict(column(np.nan)) == [1]


@ALL
def test_an_unseen_category_gets_its_nodes_distribution(Tree):
    rows = [["in", "red", "A"]] * 4 + [["in", "blue", "B"]] * 2
    rows += [["out", colour, "C"] for colour in ("red", "blue", "pink")] * 4
    frame = pd.DataFrame(rows, columns=["place", "colour", "y"])
    tree = Tree().fit(frame[["place", "colour"]], frame["y"])
    asked = pd.DataFrame({"place": ["in", "in", "away"], "colour": ["green", "pink", "red"]})
    with pytest.warns(TercetWarning) as notes:
        probabilities = tree.predict_proba(asked)
    assert len(notes) == 1
    np.testing.assert_allclose(probabilities, [[4 / 6, 2 / 6, 0]] * 2 + [[4 / 18, 2 / 18, 12 / 18]])


@ALL
@pytest.mark.parametrize("labels", [[3, 1, 2], [True, False, True], ["b", "c", "a"]])
def test_labels_come_back_as_given(Tree, labels):
    tree = Tree().fit(column(0, 1, 2) * 3, labels * 3)
    predicted = tree.predict(column(0, 1, 2)).tolist()
    assert (predicted, type(predicted[0])) == (labels, type(labels[0]))
    assert tree.predict_proba(column(0)).shape == (1, len(set(labels)))


@ALL
def test_blank_and_constant_columns_are_named_and_left_out(Tree):
    frame = pd.DataFrame({"empty": [np.nan] * 6, "same": ["x"] * 6})
    with pytest.warns(TercetWarning, match="empty.*same"):
        assert Tree().fit(frame, list("abbabb")).predict(frame).tolist() == ["b"] * 6


@ALL
def test_equal_classes_go_to_the_first_despite_rounding(Tree):
    with pytest.warns(TercetWarning):
        tree = Tree().fit(column(1, 1, 1), ["b", "b", "a"], sample_weight=[1.1, 2.2, 3.3])
    assert tree.predict(column(1)) == ["a"]
    assert tree.predict_proba(column(1)).argmax() == 0


@ALL
def test_pipeline_search_and_pickle(Tree):
    search = GridSearchCV(
        make_pipeline(StandardScaler(), Tree()), {f"{Tree.__name__.lower()}__max_depth": [1, 3]}
    ).fit(*IRIS)
    assert list(search.best_params_.values()) == [3]
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(search)).predict(IRIS[0]), search.predict(IRIS[0])
    )


@ALL
def test_boosting_weights_that_add_up_to_one(Tree):
    assert AdaBoostClassifier(Tree(max_depth=1), n_estimators=10).fit(*IRIS).score(*IRIS) > 0.9


def test_weights_too_large_to_square_are_refused():
    with pytest.raises(tercet.DataError, match="Scale them"):
        CARTClassifier().fit(*IRIS, sample_weight=np.full(150, 1e200))


@ALL
def test_many_categories_with_blanks_do_not_multiply(Tree):
    random = np.random.default_rng(0)
    codes, x = random.integers(3000, size=12_000).astype(float), random.random(12_000)
    y = (x > 0.5) ^ (codes % 5 == 0)
    codes[:3000] = np.nan
    tree = Tree(categorical_features=[0]).fit(np.column_stack([codes, x]), y)
    assert len(tree.tree_.classes) < 20 * len(y)


@pytest.mark.parametrize(
    "estimator",
    [
        ID3Classifier(min_gain=-1),
        ID3Classifier(max_depth=0),
        C45Classifier(confidence=0.7),
        C45Classifier(reduced_error="later"),
        CARTClassifier(criterion="twoing"),
        CARTClassifier(min_samples_leaf=1.5),
        CARTClassifier(ccp_alpha=float("nan")),
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(estimator):
    name = str(estimator).split("(")[1].split("=")[0]
    with pytest.raises(tercet.ParameterError, match=name):
        estimator.fit(*IRIS)

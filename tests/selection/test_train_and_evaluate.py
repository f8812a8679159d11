import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import tercet


@pytest.fixture(scope="module")
def iris():
    return tercet.read_table("iris")


def test_figures_equal_scikit_learns(iris):
    model = tercet.train(iris, "cart", settings={"max_depth": 2}).model
    actual, said = iris[:, -1].to_numpy(), model.predict(iris)
    evaluation = tercet.evaluate(model, iris)
    assert evaluation.accuracy == metrics.accuracy_score(actual, said)
    assert evaluation.confusion.tolist() == metrics.confusion_matrix(actual, said).tolist()
    assert evaluation.misclassified == (np.flatnonzero(actual != said) + 1).tolist()
    expected = np.transpose(metrics.precision_recall_fscore_support(actual, said))
    np.testing.assert_allclose([figures[1:] for figures in evaluation.per_class], expected)


def test_unlabelled_rows_are_skipped_and_new_labels_are_mistakes():
    model = tercet.CARTClassifier().fit({"x": [0, 9]}, pl.Series("y", ["low", "high"])).model_
    table = pl.DataFrame({"y": ["Low ", "?", "middle", "high"], "x": [0, 0, 4, 9]})
    evaluation = tercet.evaluate(model, table)
    assert (evaluation.accuracy, evaluation.misclassified) == (2 / 3, [3])
    assert evaluation.scored.classes.tolist() == ["high", "low", "middle"]
    assert "1 row without a label" in evaluation.notes[0]
    assert "'middle'" in evaluation.notes[1]
    with pytest.raises(tercet.DataError, match="None of the labels"):
        tercet.evaluate(model, table, "x")
    with pytest.raises(tercet.DataError, match="'y'"):
        tercet.evaluate(model, table.drop("y"))


def test_the_kept_model_is_refitted_unless_asked_not_to(iris):
    refitted, kept = (tercet.train(iris, "id3", refit=refit) for refit in (True, False))
    assert [result.model.fitted.weights[0] for result in (refitted, kept)] == [150, 120]
    assert kept.evaluation.confusion.sum(axis=1).tolist() == [10, 10, 10]
    # An unpruned tree is right on the rows that it learned from, so only held-out ones are wrong.
    assert tercet.evaluate(kept.model, iris).misclassified == kept.evaluation.misclassified
    assert tercet.train(iris, "id3", test_size=0).to_dict()["accuracy"] is None


@pytest.mark.parametrize("refit", [True, False])
def test_a_saved_svm_has_probabilities(iris, refit):
    assert tercet.train(iris, "svm", refit=refit).model.has_probabilities


def test_tuning_prunes_noise_and_leaves_given_settings_alone():
    random = np.random.default_rng(0)
    x = random.normal(size=(1500, 3))
    table = pl.DataFrame(x).with_columns(y=(x[:, 0] > 0) ^ (random.random(1500) < 0.2))
    plain, tuned = (
        tercet.train(table, "cart", tune=tune, settings={"criterion": "entropy"})
        for tune in (False, True)
    )
    assert tuned.model.fitted.n_leaves <= 6 < 100 < plain.model.fitted.n_leaves
    assert tuned.evaluation.accuracy > plain.evaluation.accuracy + 0.05
    assert tuned.model.settings["criterion"] == "entropy"


def test_an_unknown_setting_lists_the_known_ones():
    with pytest.raises(tercet.ParameterError, match=r"no setting 'depth'.*max_depth"):
        tercet.train("iris", "cart", settings={"depth": 3})


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({}, {}, "no column to learn 'y' from.*--separator"),
        ({"same": [1] * 6}, {}, r"no column to learn 'y' from. Set aside: 'same' \(constant\)"),
        (
            {"x": [1, 5, 2, 8, 3, 9], "day": [1, 1, 2, 2, 3, 3]},
            {"time": "day"},
            "one class is left",
        ),
    ],
)
def test_a_table_that_leaves_nothing_to_learn_names_the_cause(columns, options, cause):
    with pytest.raises(tercet.DataError, match=cause):
        tercet.train(pl.DataFrame(columns | {"y": list("aaaabb")}), "cart", **options)

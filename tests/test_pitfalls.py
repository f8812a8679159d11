"""Small tables on which other tools go wrong, held for all the learners alike."""

import numpy as np
import pandas as pd
import pytest

import tercet

CLASSIFIERS = ["ID3", "C45", "CART", "BPNN", "SVM", "Forest", "Boost", "Scorecard"]


@pytest.fixture(params=CLASSIFIERS)
def learner(request):
    settings = {"probability": True} if request.param == "SVM" else {}
    return getattr(tercet, f"{request.param}Classifier")(**settings)


@pytest.mark.parametrize("values", [(20240100, 20240101), (2e-8, 6e-8), (0, 10)])
def test_close_values_are_separated(learner, values):
    x = np.array(values * 4).reshape(-1, 1)
    assert learner.fit(x, ["a", "b"] * 4).predict(x[:2]).tolist() == ["a", "b"]
    assert learner.predict_proba(x[:2]).argmax(axis=1).tolist() == [0, 1]


@pytest.mark.parametrize("labels", [[7, -1, 0], ["b", "a", "c"], [True, False, True]])
@pytest.mark.parametrize("holder", [list, np.array, pd.Series, lambda y: pd.Series(pd.array(y))])
def test_labels_come_back_in_their_own_type(learner, labels, holder):
    x = [["p"], ["q"], ["r"]]
    learner.fit(x * 5, holder(labels * 5))
    assert repr(learner.predict(x).tolist()) == repr(labels)
    assert learner.predict_proba(x).shape == (3, len(set(labels)))


def test_unseen_values_are_counted_in_one_note(learner):
    learner.fit([["red"], ["red"], ["blue"]] * 3, ["A", "A", "B"] * 3)
    with pytest.warns(tercet.TercetWarning, match="2 unseen values") as notes:
        assert learner.predict([["green"], ["pink"], ["red"]])[2] == "A"
    assert len(notes) == 1


@pytest.mark.parametrize(
    ("x", "y", "cause"),
    [
        ([[1], [2]], ["a", "a"], "only one class, 'a'"),
        (pd.DataFrame({"x": []}), [], "empty"),
        ([[1], [2], [3], [4]], [0.3, 1.7, 2.2, 1.7], "continuous"),
    ],
)
def test_a_table_with_nothing_to_learn_names_the_cause(learner, x, y, cause):
    with pytest.raises(tercet.DataError, match=cause):
        learner.fit(x, y)


def test_blank_and_constant_columns_are_left_out_and_named(learner):
    table = pd.DataFrame({"blank": None, "same": 3.0, "word": "w", "x": [0, 0, 0, 1, 1, 1, 5, 5]})
    with pytest.warns(tercet.TercetWarning, match="'blank', 'same', 'word'"):
        learner.fit(table, list("aaabbbcc"))
    assert learner.predict(table.assign(blank=9, same=-50))[[0, 3, 7]].tolist() == list("abc")


def test_columns_are_matched_by_name(learner):
    table = pd.DataFrame({"a": [0, 1] * 5, "b": [1, 0] * 5})
    learner.fit(table, table["a"])
    assert learner.predict(table[["b", "a"]]).tolist() == table["a"].tolist()
    with pytest.raises(tercet.DataError, match="missing column 'b'"):
        learner.model_.predict(table[["a"]])


def test_one_wild_value_does_not_flatten_a_column(learner):
    x = np.random.default_rng(0).normal(size=(2000, 2))
    y = x[:, 0] > 0
    x[0, 0] = 999_999
    assert learner.fit(x[:1000], y[:1000]).score(x[1000:], y[1000:]) > 0.95


@pytest.mark.parametrize("name", ["bpnn", "svm"])
def test_the_saved_model_is_worth_the_printed_score_wherever_a_wild_value_falls(name):
    x = np.random.default_rng(0).normal(size=(2000, 2))
    table = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": x[:, 0] > 0})
    held_out = tercet.train(table[:1000], name).evaluation.scored.rows[0] - 1
    table.loc[held_out, "a"] = 999_999
    result = tercet.train(table[:1000], name)
    assert tercet.evaluate(result.model, table[1000:]).accuracy > result.evaluation.accuracy - 0.03


def test_a_column_of_unique_text_is_passed_over(learner):
    x = np.random.default_rng(0).normal(size=600)
    table = pd.DataFrame({"name": [f"n{n}" for n in range(600)], "x": x})
    with pytest.warns(tercet.TercetWarning, match="'name'"):
        learner.fit(table[:400], x[:400] > 0)
    assert learner.score(table[400:], x[400:] > 0) > 0.95

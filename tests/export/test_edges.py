"""Small tables on which exports are known to go wrong, in every target."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tercet import BPNNClassifier, C45Classifier, CARTClassifier, ID3Classifier, SVMClassifier

pytestmark = pytest.mark.filterwarnings("ignore")


def fit(learner, labels, **columns):
    return learner.fit(pd.DataFrame(columns), labels).model_


@pytest.mark.parametrize(
    "learner",
    [
        CARTClassifier(categorical_features=["count"]),
        C45Classifier(categorical_features=["count"]),
        BPNNClassifier(hidden_layer_sizes=(), scale="log"),
        BPNNClassifier(hidden_layer_sizes=(5, 4), activation="tanh", output="sigmoid"),
        BPNNClassifier(hidden_layer_sizes=(5, 4, 3), activation="sigmoid"),
        SVMClassifier(),
        SVMClassifier(kernel="linear", probability=True),
        SVMClassifier(kernel="poly", coef0=-1, probability=True, scale="log"),
        SVMClassifier(kernel="sigmoid", probability=True),
    ],
    ids=str,
)
def test_every_setting_and_kind_of_column(learner, mixed_table, assert_agrees):
    table, labels = mixed_table()
    model = learner.fit(table[:80], labels[:80]).model_
    table.loc[110:, "colour"] = "unseen"
    table.loc[105:112, "count"] = 9
    assert_agrees(model, pd.concat([table, table[:3]]))  # duplicate rows stay


@pytest.mark.parametrize("learner", [BPNNClassifier, SVMClassifier])
def test_no_number_is_taken_for_a_blank(learner, assert_agrees):
    model = fit(learner(), [0, 0, 1, 1] * 5, x=[-3, 3, None, None] * 5)
    assert_agrees(model, pd.DataFrame({"x": [-3, -2, -1, 0, 1, None]}))


@pytest.mark.parametrize("cut", [1.5, 88.992286, 20240100.5, 4e-8, 0.1 + 0.2])
def test_the_next_double_is_right_of_the_cut(cut, run):
    above = np.nextafter(cut, np.inf)
    model = fit(C45Classifier(), [0, 0, 0, 1, 1, 1], x=[cut] * 3 + [cut * 2] * 3)
    assert run(model, pd.DataFrame({"x": [cut, above]}))[0] == [0, 1]


def test_a_blank_is_blended_by_the_branches_weights(run):
    model = fit(C45Classifier(), list("aaabb"), x=[1, 1, 1, 2, 2])
    labels, probabilities = run(model, pd.DataFrame({"x": [np.nan, 2]}))
    assert labels == ["a", "b"]
    np.testing.assert_allclose(probabilities, [[0.6, 0.4], [0, 1]])


@pytest.mark.parametrize("value", [7.0, "seven"])
def test_a_split_on_blank_or_not(value, run):
    model = fit(CARTClassifier(), [0, 0, 1, 1], x=[value, value, None, None])
    assert run(model, pd.DataFrame({"x": [value, None]}))[0] == [0, 1]


@pytest.mark.parametrize(
    "learner", [CARTClassifier(), BPNNClassifier(), SVMClassifier(scale=False)], ids=str
)
def test_values_near_a_billion(learner, run):
    model = fit(learner, [0, 1] * 10, x=[10**9, 10**9 + 1] * 10)
    assert run(model, pd.DataFrame({"x": [10**9 + 1, 10**9]}))[0] == [1, 0]


def test_rows_far_from_the_training_rows(assert_agrees):
    far = pd.DataFrame({"x": [-1e6, 1e6]})
    for learner in (BPNNClassifier(), SVMClassifier(probability=True)):
        assert_agrees(fit(learner, [0, 0, 0, 1, 1, 1], x=[0, 1, 2, 3, 4, 6]), far)


@pytest.mark.parametrize("classes", [[False, True], [-1, 1], [0.5, 2.0], ["007", "是"]])
def test_labels_keep_their_type(classes, run, target):
    labels, _ = run(fit(CARTClassifier(), classes * 3, x=[0, 1] * 3), pd.DataFrame({"x": [0, 1]}))
    assert labels == classes
    kind = int if target == "sqlite" and type(classes[0]) is bool else type(classes[0])
    assert {type(label) for label in labels} == {kind}


def test_a_tree_of_one_leaf(assert_agrees):
    assert_agrees(fit(C45Classifier(), list("aab"), x=[1, 1, 1]), pd.DataFrame({"x": [1, 2]}))


def test_a_column_that_was_all_blank(assert_agrees):
    blank = pd.Categorical([None] * 4, ["a"])
    model = fit(BPNNClassifier(), [0, 0, 1, 1], x=[1, 2, 3, 4], note=blank)
    assert_agrees(model, pd.DataFrame({"x": [1, 4], "note": ["text", None]}))


def test_more_classes_than_a_function_takes_arguments(assert_agrees):
    assert_agrees(fit(CARTClassifier(), list(range(130)), x=range(130)), pd.DataFrame({"x": [129]}))


def test_more_pairs_of_classes_than_a_query_has_columns(assert_agrees, monkeypatch):
    monkeypatch.setattr("tercet.export.probes.MIXED_ROWS", 20)  # each takes 2,016 decisions
    assert_agrees(fit(SVMClassifier(), list(range(64)), x=range(64)), pd.DataFrame({"x": [0, 63]}))


def test_a_deep_tree(assert_agrees):
    model = fit(ID3Classifier(), np.arange(150) % 2, x=range(150))
    assert model.fitted.depth == 149
    assert_agrees(model, pd.DataFrame({"x": [0, 1, 80, 149, np.nan]}))


def test_spellings_fold_as_in_the_model(assert_agrees):
    known = ["monthly", "Étage", "AA", "Aa", "aa", "None", "2"]
    model = fit(ID3Classifier(), list(range(7)) * 2, x=known * 2)
    typed = ["Monthly ", " MONTHLY", "étage", "ÉTAGE", "aA", "Aa ", "none", "2.0", "?", "N/A"]
    assert_agrees(model, pd.DataFrame({"x": [*known, *typed, "", None]}))


def test_yes_and_no_that_a_reader_made_booleans(assert_agrees):
    model = fit(ID3Classifier(), [0, 1], x=["no", "yes"])
    for answers in ([True, False], [1, 0]):
        assert model.predict(pd.DataFrame({"x": answers})).tolist() == [1, 0]
        assert_agrees(model, pd.DataFrame({"x": answers}))


def test_dates_as_iso_text(assert_agrees):
    dates = pd.to_datetime(["2024-02-28", "2024-02-29", "2024-03-01", "2024-03-02"])
    model = fit(ID3Classifier(), [0, 1, 0, 1], day=dates)
    typed = ["2024-02-29", "2024-02-29T12:00", "2024-02-29 12:00:01", "2024-03-01T12:00:00Z", ""]
    as_dates = pd.to_datetime(typed, format="ISO8601", utc=True)
    assert_agrees(model, pd.DataFrame({"day": typed}), pd.DataFrame({"day": as_dates}))


def test_a_date_that_is_not_iso_is_an_error(run):
    model = fit(ID3Classifier(), [0, 1], day=pd.to_datetime(["2024-01-01", "2024-06-01"]))
    with pytest.raises(Exception, match=r"(?i)date|timestamp|cast"):
        run(model, pd.DataFrame({"day": ["03/04/2024"]}))


def test_columns_named_as_the_exports_own_parts(assert_agrees):
    names = ["row_id", "input_row", "label", "probabilities", "t0", "place", "spelling", "class"]
    table = pd.DataFrame(np.eye(len(names)), columns=names)
    model = ID3Classifier().fit(table, range(len(names))).model_
    assert_agrees(model, table.mask(table.index.to_series() == 3, axis=0))


PIECES = ["'", '"', "\\", "\n", "\r", "--", "/*", "*/", ";", "%s", "{0}", "{{", "$1", "?"]
WORDS = ['"""', "`", "order", "Xi'an", "New York, NY", "颜色", "\u2028", "\u202e", " ", "#", ")"]
awkward = st.lists(st.sampled_from(PIECES + WORDS), min_size=1, max_size=4).map("".join)


@settings(max_examples=5)
@given(texts=st.lists(awkward, min_size=7, max_size=7))
def test_awkward_text_stays_text(assert_agrees, texts):
    name, other, *rest = (f"{text}{place}{text[-1]}" for place, text in enumerate(texts))
    table = pd.DataFrame({name: rest[:3] * 2, other: [1.0, 1, 1, 2, 2, 2]})
    labels = [rest[3], rest[4], rest[3], rest[4], rest[4], rest[3]]
    asked = pd.concat([table, pd.DataFrame({name: [None, rest[4]], other: [1.0, None]})])
    assert_agrees(ID3Classifier().fit(table, labels).model_, asked)
    assert_agrees(SVMClassifier().fit(table, labels).model_, table)

"""Every learner to every target on public tables, with blanks and unseen categories."""

from functools import cache

import pandas as pd
import pytest

import tercet

pytestmark = pytest.mark.filterwarnings("ignore::tercet.TercetWarning")

TABLES = [
    "real/penguins.csv",
    "real/credit-g.csv",
    "real/hypothyroid.csv.gz",
    "real/soybean.csv",
    "churn/clean.csv",
    "textbook/watermelon-2.0-alpha.csv",
]
LEARNERS = {
    "id3": lambda: tercet.ID3Classifier(),
    "c45": lambda: tercet.C45Classifier(),
    "cart": lambda: tercet.CARTClassifier(),
    "bpnn": lambda: tercet.BPNNClassifier(hidden_layer_sizes=(16,)),
    "svm": lambda: tercet.SVMClassifier(probability=True),
}


@cache
def fitted(path, learner):
    table = pd.read_csv(path).drop(columns=["customer_id", "编号"], errors="ignore")
    table = table.sample(frac=1, random_state=0)
    training = table[:120].copy()
    if "signup" in training:
        training["signup"] = pd.to_datetime(training["signup"])
    model = LEARNERS[learner]().fit(training.iloc[:, :-1], training.iloc[:, -1]).model_
    return model, table[-60:]


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("name", TABLES)
def test_export_answers_as_the_model_does(shared, name, learner, assert_agrees):
    assert_agrees(*fitted(shared / "data" / name, learner))

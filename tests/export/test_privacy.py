"""What a model file and its exports give away."""

import warnings
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest

import tercet
from tercet.model.predictor import Blend

needs_onnx = pytest.mark.skipif(not find_spec("onnxruntime"), reason="no ONNX Runtime")
TARGETS = ["sql", pytest.param("onnx", marks=needs_onnx), "python"]
TABLE = pd.DataFrame(
    {"x": np.arange(60.0), "email": [f"zed{x % 6}@example.org" for x in range(60)]}
)
LABELS = TABLE["x"] > 29


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("to", TARGETS)
@pytest.mark.parametrize(
    "learner",
    [tercet.CARTClassifier(), tercet.BoostClassifier(max_iter=2, max_depth=1, max_features=1.0)],
    ids=["tree", "boost"],
)
def test_an_unused_columns_categories_stay_behind(learner, to):
    whole = tercet.BPNNClassifier(max_iter=1).fit(TABLE, LABELS).model_.schema
    model = replace(learner.fit(TABLE, LABELS).model_, schema=whole)
    assert model.schema.columns[1].categories
    content = model.export(to, check=TABLE)
    assert b"zed" not in (content if to == "onnx" else content.encode())


def said(work):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        work()
    return [str(warning.message) for warning in caught if warning.category is tercet.TercetWarning]


def test_one_line_says_that_an_svm_holds_training_rows(tmp_path):
    table = TABLE[["x"]]
    tree = tercet.CARTClassifier().fit(table, LABELS).model_
    svm = tercet.SVMClassifier(probability=True).fit(table, LABELS).model_
    members = (tree.predictor, svm.predictor, svm.predictor)
    blend = Blend(members, np.array([0.5, 0.25, 0.25]), ("cart", "svm", "svm"))
    amounts = tercet.SVMRegressor().fit(table, table["x"] ** 2).model_
    for model in (svm, replace(tree, learner="blend", predictor=blend), amounts):
        (line,) = said(lambda model=model: model.save(tmp_path / "m.tercet"))
        assert "model file holds" in line
        (line,) = said(lambda model=model: model.export("python"))
        assert "export holds" in line
    assert said(lambda: (tree.save(tmp_path / "m.tercet"), tree.export("sql"))) == []
    linear = tercet.SVMClassifier(kernel="linear").fit(table, LABELS).model_
    assert said(lambda: linear.export("sql")) == []

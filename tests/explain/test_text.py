import datetime
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import tercet
from tercet.explain import render, to_html


def test_fish_and_lenses_as_dicts(fit):
    fish = fit(tercet.ID3Classifier(), "fish").to_dict()
    assert repr(fish) == "{'no surfacing': {0: 'no', 1: {'flippers': {0: 'no', 1: 'yes'}}}}"
    lenses = fit(tercet.ID3Classifier(), "lenses")
    old = {"prescript": {"hyper": "soft", "myope": "no lenses"}}
    hyper = {"age": {"young": "hard", "pre": "no lenses", "presbyopic": "no lenses"}}
    astigmatic = {
        "no": {"age": {"young": "soft", "pre": "soft", "presbyopic": old}},
        "yes": {"prescript": {"myope": "hard", "hyper": hyper}},
    }
    expected = {"tearRate": {"reduced": "no lenses", "normal": {"astigmatic": astigmatic}}}
    assert lenses.to_dict() == expected
    assert render(lenses, "dict", "en", None) == repr(lenses.to_dict())


@pytest.mark.parametrize("name", ["credit-g", "soybean", "vote", "penguins", "car", "vehicle"])
def test_c45_reads_as_j48_does(fit, shared, name):
    path = shared / "data" / "real" / f"{name}.csv"
    table = pl.read_csv(path, infer_schema_length=None, null_values=["", "?"])
    expected = (shared / "reference" / "j48" / f"{name}.txt").read_text("utf-8")
    assert fit(tercet.C45Classifier(), table).to_text().splitlines() == expected.splitlines()


def _at(hour):
    return datetime.datetime(2024, 3, 1, hour)


@pytest.mark.parametrize(
    ("below", "above", "expected"),
    [
        (0.1, 0.2, "x <= 0.15"),
        (-2.4, 2.5, "x <= 0.05"),
        (2e-8, 6e-8, "x <= 4e-08"),
        (20240100, 20240101, "x <= 20240100.5"),
        (1.5, 1.50000002, "x <= 1.50000001"),
        (datetime.date(2024, 3, 1), datetime.date(2024, 3, 2), "x on or before 2024-03-01"),
        (datetime.date(1969, 3, 1), datetime.date(1969, 3, 2), "x on or before 1969-03-01"),
        (_at(9), _at(10), "x on or before 2024-03-01 09:30:00"),
        (_at(11), _at(13), "x on or before 2024-03-01 12:00:00"),
        (7.0, None, "x is not blank"),
    ],
)
def test_a_cut_is_in_the_tables_own_units(fit, below, above, expected):
    table = pl.DataFrame({"x": [below, above], "y": ["a", "b"]})
    assert fit(tercet.CARTClassifier(), table).to_text().splitlines()[0] == f"{expected}: a (1.0)"


def test_blanks_are_mentioned_when_they_take_the_smaller_branch(fit):
    table = pl.DataFrame({"x": [1, None, 5, 6, 7], "y": list("aabbb")})
    assert fit(tercet.CARTClassifier(), table).to_text() == (
        "x <= 3 or blank: a (2.0)\nx > 3: b (3.0)"
    )


def test_a_tree_of_one_leaf(fit):
    model = fit(tercet.C45Classifier(), pl.DataFrame({"x": [1, 2, 3], "y": list("aba")}))
    assert model.to_text() == "all rows: a (3.0/1.0)"
    assert model.to_dict() == "a"
    assert str(model.rules()).startswith("always a  [3 rows")
    assert model.explain([[1]]) == ["all rows"]
    assert ">a</text>" in model.to_svg()


def test_a_tree_5000_levels_deep():
    rows = np.arange(5000.0)[:, None]
    model = tercet.CARTClassifier().fit(rows, np.arange(5000) % 2).model_
    assert model.fitted.depth == 4999
    for form in ("text", "rules", "dict", "svg", "dot"):
        assert len(render(model, form, "en", 16)) < 1_000_000
    assert len(model.rules()) == len(set(model.explain(rows))) == 5000
    assert to_html(model).count("<details") == to_html(model).count("</details>") < 512
    assert model.to_svg(max_leaves=None).count(">1 row<") == 5000
    with pytest.raises(tercet.LimitError, match="SVG"):
        model.to_png(max_leaves=None)


def test_control_characters_are_escaped(fit):
    table = pl.DataFrame({"a\x1b[2J": ["x\x07y", "z\x00z"], "y": ["p\x1bq", "r"]})
    model = fit(tercet.ID3Classifier(), table)
    texts = [render(model, form, "en", 16) for form in ("text", "rules", "dict", "svg", "dot")]
    for text in [*texts, *model.explain(table), model._repr_html_()]:
        assert text.replace("\n", "").isprintable()
    assert model.to_dict() == {"a\x1b[2J": {"x\x07y": "p\x1bq", "z\x00z": "r"}}


def test_the_other_shapes_are_summarised(fit):
    network = fit(tercet.BPNNClassifier(hidden_layer_sizes=(10,)), "iris")
    assert network.to_dict()["weights"] == 4 * 10 + 10 + 10 * 3 + 3
    assert "4, 10, 3" in network.to_text()
    assert "<td" in network._repr_html_()
    svm = tercet.SVMClassifier(C=2, gamma=10)
    assert list(fit(svm, "iris").to_dict()["by_class"].values()) == svm.n_support_.tolist()
    assert "支持向量数" in svm.model_.to_text("zh")
    with pytest.raises(tercet.ParameterError, match="Only a tree has rules"):
        network.rules()


def test_reading_a_model_imports_neither_scikit_learn_nor_matplotlib(fit, tmp_path):
    fit(tercet.ID3Classifier(), "fish").save(tmp_path / "m.tercet")
    script = (
        "import sys, tercet; m = tercet.load(sys.argv[1]);"
        "m.to_text(), m.rules(), m.to_svg(), m.to_dot(), m._repr_html_();"
        "assert not {'sklearn', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "m.tercet"], check=True)


def test_an_unknown_language_is_refused(fit):
    with pytest.raises(tercet.ParameterError, match="en or zh"):
        fit(tercet.ID3Classifier(), "fish").to_text("fr")

"""The check that comes before writing, the options, and the command."""

import csv
import io
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest

import tercet
from tercet import ExportError, ParameterError
from tercet.export import checked_export, export_model
from tercet.export.machines import KernelExpansion
from tercet.export.probes import probe_rows
from tercet.export.splits import BinaryTree

needs_onnx = pytest.mark.skipif(not find_spec("onnxruntime"), reason="no ONNX Runtime")
TARGETS = ["sql", pytest.param("onnx", marks=needs_onnx), "python"]
TABLE = pd.DataFrame({"x": [1.0, 2, 3, 4, 5, 6], "plan": ["plus", "basic"] * 3})
LABELS = list("abaccc")


@pytest.fixture(scope="module")
def model():
    return tercet.ID3Classifier().fit(TABLE, LABELS).model_


def test_probes_reach_every_node_from_both_sides_of_its_threshold():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.random(200), "c": random.choice(list("pqrs"), 200)})
    model = tercet.CARTClassifier().fit(table, random.integers(3, size=200)).model_
    tree, probes = model.fitted, probe_rows(model)
    assert set(tree.visits(probes)[1].nodes) == set(range(len(tree)))
    cuts = tree.threshold[tree.column == 0]
    assert {*cuts, *np.nextafter(cuts, 1)} <= set(probes[:, 0])


@pytest.mark.parametrize("to", TARGETS)
def test_a_threshold_wrong_by_one_bit_is_caught(model, to, tmp_path, monkeypatch):
    true_tree = BinaryTree.of

    def nudged(tree):
        binary = true_tree(tree)
        if sys._getframe(1).f_globals["__name__"] != "tercet.export.probes":
            root = binary.splits[0]
            binary.splits[0] = root._replace(threshold=float(np.nextafter(root.threshold, 9)))
        return binary

    monkeypatch.setattr(BinaryTree, "of", nudged)
    path = tmp_path / "export"
    path.write_text("old")
    with pytest.raises(ExportError, match="disagrees with the model"):
        export_model(model, to, path)
    assert path.read_text() == "old"


@pytest.mark.parametrize("to", TARGETS)
def test_weights_wrong_by_a_hundredth_are_caught(to, monkeypatch):
    model = tercet.SVMClassifier(probability=True).fit(TABLE, LABELS).model_
    expansion = KernelExpansion.of(model.fitted)
    wrong = expansion._replace(weights=expansion.weights * 1.01)
    monkeypatch.setattr(KernelExpansion, "of", lambda _: wrong)
    with pytest.raises(ExportError, match="disagrees with the model"):
        export_model(model, to)


@pytest.mark.parametrize("to", TARGETS)
def test_the_users_rows_show_a_spelling_that_a_target_cannot_fold(model, to):
    rows = pd.DataFrame({"plan": ["Basic ", "ｂａｓｉｃ", "ⓑasic"], "x": [1, 1, 1]})
    assert checked_export(model, to, check=rows[:2]).given_rows == 2
    if to == "python":
        assert checked_export(model, to, check=rows).given_rows == 3
    else:
        with pytest.raises(ExportError, match=r"On your rows.*plan needs a category"):
            export_model(model, to, check=rows)


def test_the_account_names_the_engine_that_really_ran(model):
    assert checked_export(model, "sql", dialect="duckdb").engine.startswith("DuckDB")
    assert checked_export(model, "sql", dialect="PostgreSQL").engine.startswith("SQLite")


@pytest.mark.parametrize(
    "options", [{"to": "java"}, {"to": "sql", "dialect": "oracle"}, {"to": "onnx", "table": "t"}]
)
def test_options_without_meaning(model, options):
    with pytest.raises(ParameterError):
        export_model(model, **options)


@pytest.mark.parametrize(("to", "library"), [("onnx", "onnxruntime"), ("sql", "sqlglot")])
def test_a_missing_extra_gives_the_install_command(model, to, library, monkeypatch):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ExportError, match=rf'pip install "\.\[{to}\]"'):
        export_model(model, to)


def test_the_python_module_reads_a_csv_readers_text(model):
    module = {}
    exec(export_model(model, "python"), module)
    rows = csv.DictReader(io.StringIO("x,plan\n1, PLUS\n2,basic\n,plus\nNA,\n"))
    typed = pd.DataFrame({"x": [1, 2, None, None], "plan": ["plus", "basic", "plus", None]})
    np.testing.assert_allclose(list(map(module["predict_proba"], rows)), model.predict_proba(typed))
    with pytest.raises(ValueError, match="Column 'x'"):
        module["predict"]({"x": "$45,000", "plan": "plus"})


def test_a_tree_5000_levels_deep_is_laid_out_flat():
    tree = tercet.CARTClassifier().fit(np.arange(5000)[:, None], np.arange(5000) % 2).model_.fitted
    assert tree.depth == 4999
    assert max(line.depth for line in BinaryTree.of(tree).outline(-1)) <= 8


def test_the_command_needs_no_scikit_learn_and_its_module_no_library(model, tmp_path):
    def python(*arguments):
        done = subprocess.run([sys.executable, *arguments], cwd=tmp_path, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    model.save(tmp_path / "m.tercet")
    TABLE.to_csv(tmp_path / "rows.csv", index=False)
    main = "import sys; sys.modules['sklearn'] = None; import tercet.cli; tercet.cli.main()"
    options = ["--to", "python", "--check", "rows.csv", "-o", "scorer.py"]
    assert "and 6 of yours, run in Python" in python("-c", main, "export", "m.tercet", *options)
    use = "import scorer; print(scorer.predict({'x': 2, 'plan': 'basic'}))"
    assert python("-S", "-c", use).strip() == "b"

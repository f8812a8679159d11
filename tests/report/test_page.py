"""What the page says, for each kind of result and for awkward tables."""

import dataclasses
import re
import subprocess
import sys

import matplotlib
import numpy as np
import polars as pl
import pytest
from sklearn.metrics import confusion_matrix

import tercet
from tercet.report import notebook_html
from tercet.report.sections.regions import support_vectors

EVERY_SECTION = [
    *("header", "importances", "effects", "leaderboard", "scorecard", "tree", "classes"),
    *("curves", "misclassified", "regions", "loss", "data", "model", "command", "footer"),
]


def noisy_table(n_rows=200, seed=0):
    random = np.random.default_rng(seed)
    x, y, noise = random.normal(size=(3, n_rows))
    return pl.DataFrame({"x": x, "y": y, "label": np.where(x + noise / 2 > 0, "up", "down")})


def test_comparison_has_every_section_and_its_own_figures(iris, page_of):
    page = page_of(iris, command="tercet compare iris")
    assert list(page.sections) == EVERY_SECTION
    assert f"accuracy is {iris.leader.evaluation.accuracy:.1%}" in page.sections["header"]
    (board,) = page.tables["board"]
    figures = iris.leaderboard["accuracy", "log_loss", "low", "high"]
    assert [[row[1], *row[3:5]] for row in board[1:]] == [
        [f"{accuracy:.1%}", f"{loss:.3f}", f"{low:.3f} to {high:.3f}"]
        for accuracy, loss, low, high in figures.rows()
    ]
    for standing, matrix in zip(iris.learners, page.tables["matrix"], strict=True):
        scored = standing.evaluation
        expected = confusion_matrix(scored.scored.labels, scored.predicted)
        assert [list(map(int, row[1:])) for row in matrix[2:]] == expected.tolist()
    assert "leans most on “petal" in page.sections["importances"]
    assert "support vectors" in page.sections["regions"]
    assert "script" not in page.tags


def test_misclassified_rows_are_the_tables_own_and_leave_out_its_ids(page_of):
    table = noisy_table().insert_column(0, pl.Series("who", [f"secret-{n}" for n in range(200)]))
    result = tercet.train(table, "cart")
    page = page_of(result)
    header, *rows = page.tables["rows"][0]
    assert [int(row[0]) for row in rows] == result.evaluation.misclassified[:10]
    for number, actual, predicted, *cells in rows:
        own = table.row(int(number) - 1, named=True)
        assert actual == own["label"] != predicted
        assert list(map(float, cells)) == pytest.approx([own[name] for name in header[3:]])
    assert "who" in page.sections["data"] and "secret" not in page.html


def test_same_bytes_whatever_the_users_matplotlib_settings(iris, page_of):
    first = page_of(iris).html
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        assert page_of(iris).html == first
        assert matplotlib.rcParams["font.size"] == 30


def test_evaluate_reports_without_scikit_learn(iris, tmp_path):
    iris.model("svm").save(tmp_path / "m.tercet")
    tercet.read_table("iris").write_csv(tmp_path / "rows.csv")
    program = (
        "import sys, tercet; tercet.evaluate(tercet.load('m.tercet'), 'rows.csv').report('r.html');"
        "assert 'sklearn' not in sys.modules and 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert "only if the model was not trained" in (tmp_path / "r.html").read_text("utf-8")


def test_unscored_training_claims_no_accuracy(page_of):
    page = page_of(tercet.train("iris", "c45", test_size=0))
    assert list(page.sections) == ["header", "tree", "regions", "data", "model", "footer"]
    assert "No rows were held out" in page.sections["header"]


def test_random_labels_are_not_called_a_finding(page_of):
    table = noisy_table().with_columns(noisy_table(seed=1)["label"])
    header = page_of(tercet.compare(table, models="c45,cart")).sections["header"]
    assert "no better than a guess" in header and "did best" not in header


@pytest.mark.parametrize(
    ("lang", "warning"), [("en", "almost perfectly"), ("zh", "几乎能完全预测")]
)
def test_a_giveaway_column_is_in_the_headline(lang, warning, page_of):
    hint = pl.col("label").rank("dense") + np.sin(np.arange(len(noisy_table()))) / 3
    table = noisy_table().select(hint.alias("hint"), pl.all())
    assert warning in page_of(tercet.train(table, "cart"), lang).sections["header"]


def test_a_failed_learner_is_shown(iris, page_of):
    standings = [standing for standing in iris.standings if standing.name != "svm"]
    page = page_of(dataclasses.replace(iris, standings=standings, failures={"svm": "no memory"}))
    assert page.tables["board"][0][-1] == ["Support vector machine failed", "no memory"]


@pytest.mark.parametrize("metric", ["balanced_accuracy", "f1_macro", "roc_auc", "log_loss"])
def test_the_verdict_is_in_the_chosen_metric(metric, page_of):
    result = tercet.compare(noisy_table(), models="cart", metric=metric, test=noisy_table(seed=1))
    page, figure = page_of(result), "{:.3f}" if result.metric.needs_probabilities else "{:.1%}"
    assert f"is {figure.format(result.leader.score)}," in page.sections["header"]
    assert "200 separate test rows" in page.sections["leaderboard"]


@pytest.mark.parametrize("name", ["fish", "lenses"])
def test_a_tiny_table_with_no_numbers(name, page_of):
    page = page_of(tercet.compare(name), "zh")
    assert "tree" in page.sections and "regions" not in page.sections


@pytest.mark.parametrize("extreme", [np.inf, 1.7e308])
def test_extreme_values_are_left_off_the_plot(extreme, page_of):
    x = noisy_table()["x"].to_numpy()
    table = noisy_table().with_columns(x=np.where(abs(x) > 1, np.sign(x) * extreme, x))
    page = page_of(tercet.train(table, "cart"))
    assert f"The dots are {np.sum(abs(x) <= 1)} rows" in page.sections["regions"]


@pytest.mark.filterwarnings("ignore::tercet.TercetWarning")
def test_support_vectors_on_a_column_that_their_fold_saw_as_constant():
    model = tercet.SVMClassifier().fit([[0, 7], [1, 7]], [0, 1]).model_
    assert support_vectors(model, [0, 1]).tolist() == [[0, 7], [1, 7]]


def test_a_single_leaf(page_of):
    page = page_of(tercet.train(noisy_table(), "cart", settings={"ccp_alpha": 1}))
    assert page.tables["rules"][0][1][0] == "always"
    assert "never predicts" in page.sections["header"]
    assert "No single column" in page.sections["importances"]


def test_labels_that_the_model_never_saw(iris, page_of):
    table = tercet.read_table("iris").with_columns(pl.col("species").replace("setosa", "new"))
    page = page_of(tercet.evaluate(iris.model("cart"), table))
    assert page.tables["matrix"][0][-1] == ["new", "50", "0", "0", "0"]


def test_a_thousand_classes_make_a_small_page(page_of):
    labels = np.arange(6000) % 1000
    x, y = np.random.default_rng(0).normal(size=(2, 6000)) / 3 + np.divmod(labels, 40)
    page = page_of(tercet.train(pl.DataFrame({"x": x, "y": y, "label": labels}), "cart"))
    assert "10 hardest of 1,000 classes" in page.sections["classes"]
    assert len(page.html) < 1_000_000


def test_a_chinese_page_has_no_english_sentences(page_of):
    table = noisy_table().with_columns(same=1).rename({"label": "类别"})
    page = page_of(tercet.compare(table, "类别", effort="quick"), "zh")
    text = " ".join(text for name, text in page.sections.items() if name != "leaderboard")
    assert "“same”（取值不变）" in text
    assert not re.findall(r"[a-z]+ [a-z]+ [a-z]+", text)


def test_notes_on_the_fit_and_the_test_rows_are_in_chinese(page_of):
    test = noisy_table(seed=1).with_columns(pl.col("label").shift())
    result = tercet.train(noisy_table(), "svm", settings={"max_iter": 2}, test=test)
    text = " ".join(page_of(result, "zh").sections.values())
    assert "迭代 2 步后支持向量机仍未收敛" in text and "测试样本中：有 1 行没有标记" in text


def test_folds_that_measure_different_columns(page_of, monkeypatch):
    monkeypatch.setattr("tercet.explain.what_if.BUDGET", 1)
    table = pl.DataFrame(np.random.default_rng(0).normal(size=(150, 60)))
    table = table.with_columns(label=pl.col("column_41") + pl.col("column_0") / 2 > 0)
    page = page_of(tercet.compare(table, models="svm", effort="quick"))
    assert re.findall(r"column_\d+", page.sections["importances"])[0] == "column_41"


def test_an_unknown_language_leaves_the_old_file(iris, tmp_path):
    (tmp_path / "r.html").write_text("old")
    with pytest.raises(tercet.TercetError, match="no language 'fr'"):
        iris.report(tmp_path / "r.html", "fr")
    assert (tmp_path / "r.html").read_text() == "old"


def test_notebook_display_of_each_result(iris):
    training = tercet.train("iris", "cart")
    assert 'class="board"' in notebook_html(iris)
    assert 'class="matrix"' in notebook_html(training)
    assert f"of {len(training.evaluation.predicted)} " in notebook_html(training.evaluation)

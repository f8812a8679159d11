import math
import re
from html.parser import HTMLParser

import numpy as np
import polars as pl
import pytest
from markdown_it import MarkdownIt

from tercet.explain.steps import steps
from tercet.explain.steps.document import Table, Working

MELON = ["色泽", "根蒂", "敲声", "纹理", "脐部", "触感"]
THREE_POINTS = pl.DataFrame({"a": [3, 4, 1], "b": [3, 3, 1], "y": [1, 1, -1]})


def _root_gains(text):
    return dict(reversed(re.findall(r"Gain\(D, (.+?)\) = .* = (\S+)", text)))


@pytest.mark.parametrize(
    ("table", "entropy", "columns", "gains"),
    [
        ("fish", "0.9710", ["no surfacing", "flippers"], "0.4200 0.1710"),
        (
            "lenses",
            "1.3261",
            ["age", "prescript", "astigmatic", "tearRate"],
            "0.0394 0.0395 0.3770 0.5488",
        ),
        ("iris", "1.5850", ["petal length (cm)"], "0.9183"),
        (
            "weather.csv",
            "0.9403",
            ["outlook", "temperature", "humidity", "windy"],
            "0.2467 0.0292 0.1518 0.0481",
        ),
        ("watermelon-2.0.csv", "0.9975", MELON, "0.1081 0.1427 0.1408 0.3806 0.2892 0.0060"),
        ("watermelon-2.0-alpha.csv", "0.9975", MELON, "0.2520 0.1712 0.1448 0.4236 0.2888 0.0057"),
        ("watermelon-3.0.csv", "0.9975", ["密度"], "0.2624"),
    ],
)
def test_textbook_gains(request, table, entropy, columns, gains):
    if table.endswith(".csv"):
        table = request.getfixturevalue("shared") / "data" / "textbook" / table
    text = str(steps(table, "id3", lang="zh" if "密度" in columns else "en"))
    assert re.search(r"Ent\(D\) = −\(.* = (\S+)", text)[1] == entropy
    assert [_root_gains(text)[column] for column in columns] == gains.split()
    assert "密度" not in columns or re.search(r"密度 ≤ 0.3815 +\S+ +0.2624", text)


def _sums_as_written(worked):
    """The value of each line's arithmetic, and the result that the line claims."""
    for block in worked.blocks:
        for line in block.lines if isinstance(block, Working) else ():
            found = re.search(r"= ([-+−×/()\d. ²]|log₂|e-)+ = (-?[\d.]+(e-\d+)?)", line)
            if found and "…" not in line:
                _, working, claimed = found[0].split("= ")
                working = re.sub(r"log₂ ([\d./]+)", r"* log2(\1)", working).replace("log₂", "log2")
                working = working.translate(str.maketrans({"−": "-", "×": "*", "²": "**2"}))
                yield eval(working, {"log2": math.log2}), float(claimed)


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("id3", {}),
        ("c45", {}),
        ("cart", {}),
        ("cart", {"criterion": "entropy"}),
        ("svm", {}),
    ],
)
def test_the_arithmetic_comes_out_as_written(mixed_table, model, settings):
    worked = steps(mixed_table(0, 80, blanks=0.1), model, settings=settings, most=4)
    values, claims = zip(*_sums_as_written(worked), strict=True)
    assert len(values) > 10
    assert values == pytest.approx(claims, abs=5e-3, rel=2e-3)


def test_three_point_svm():
    settings = {"kernel": "linear", "C": 1000, "scale": False}
    text = str(steps(THREE_POINTS, "svm", settings=settings))
    assert "α = (0.2500, 0.0000, 0.2500)" in text
    assert "w = Σ α y x = (0.5000, 0.5000)" in text
    assert set(re.findall(r"^ +b = (\S+)", text, re.MULTILINE)) == {"-2.0000"}


def test_network_steps_agree_with_numpy():
    random = np.random.default_rng(0)
    weights = [random.normal(size=(2, 3)), random.normal(size=(3, 2))]
    biases = [random.normal(size=3), random.normal(size=2)]
    settings = {
        "hidden_layer_sizes": (3,),
        "activation": "tanh",
        "output": "sigmoid",
        "loss": "squared_error",
        "solver": "gd",
        "learning_rate_init": 0.5,
        "alpha": 0,
        "scale": False,
        "init": (weights, biases),
    }
    worked = steps(THREE_POINTS, "bpnn", settings=settings)

    x, t = THREE_POINTS[:, :2].to_numpy(), np.array([[0, 1], [0, 1], [1, 0]])
    layers = [np.vstack(pair) for pair in zip(weights, biases, strict=True)]
    expected = []
    for _ in range(2):
        z1 = np.c_[x, np.ones(3)] @ layers[0]
        h = np.tanh(z1)
        z2 = np.c_[h, np.ones(3)] @ layers[1]
        y = 1 / (1 + np.exp(-z2))
        d2 = (y - t) * y * (1 - y)
        d1 = (1 - h**2) * (d2 @ layers[1][:-1].T)
        expected += [x, z1, h, z2, y, t, d2, d1]
        assert f"mean loss is {((y - t) ** 2).sum() / 2 / 3:.4f}." in str(worked)
        for n, (below, delta) in enumerate([(x, d1), (h, d2)]):
            gradient = np.c_[below, np.ones(3)].T @ delta / 3
            expected += [layers[n], gradient, layers[n] - 0.5 * gradient]
            layers[n] = expected[-1]

    _, *tables = (block for block in worked.blocks if isinstance(block, Table))
    for table, numbers in zip(tables, expected, strict=True):
        assert np.array(table.rows)[:, 1:].astype(float) == pytest.approx(numbers, abs=1e-4)


@pytest.mark.parametrize(
    ("model", "settings", "title"),
    [
        ("c45", {}, "Pessimistic pruning"),
        ("cart", {"ccp_alpha": 0.02}, "Cost-complexity pruning"),
        ("cart", {"max_leaf_nodes": 3}, "Limiting the leaves"),
        ("id3", {"reduced_error": "pre"}, "Pre-pruning"),
        ("id3", {"reduced_error": "post"}, "Post-pruning"),
    ],
)
def test_pruning_decisions_are_shown(mixed_table, model, settings, title):
    _, pruning = str(steps(mixed_table(1, 150), model, settings=settings, most=1)).split(title)
    assert "make a leaf" in pruning


class _Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.words = [], []
        self.feed(html)

    def handle_starttag(self, tag, _):
        self.tags += [tag] if tag not in ("thead", "tbody", "code") else []

    def handle_data(self, data):
        self.words += data.split()


@pytest.mark.parametrize("model", ["id3", "bpnn", "svm"])
@pytest.mark.parametrize("lang", ["en", "zh"])
def test_markdown_and_html_show_the_same_literal_text(model, lang):
    names = ["<script>", "a|b", "*c* _d_", "[e](f)", "`g` &lt;", "# h\\"]
    table = pl.DataFrame({"<i>|x": names * 3, "y": ["<b>", "__k__"] * 9})
    worked = steps(table, model, lang=lang, most=1)
    html = _Page(worked._repr_html_())
    markdown = _Page(MarkdownIt().enable("table").render(worked.to_markdown()))
    assert (markdown.tags, markdown.words) == (html.tags, html.words)
    assert set(html.tags) <= {"h1", "h2", "h3", "p", "pre", "table", "tr", "th", "td"}


@pytest.mark.parametrize("model", ["c45", "bpnn", "svm"])
def test_a_large_table_gives_a_short_solution(model):
    random = np.random.default_rng(0)
    table = pl.DataFrame(random.integers(50, size=(3000, 60)) / 2).with_columns(
        y=random.integers(12, size=3000)
    )
    assert len(str(steps(table, model)).splitlines()) < 2000

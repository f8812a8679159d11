"""The recipes of docs/classroom.md, against the figures in the books."""

import re

import numpy as np
import polars as pl
import pytest
from rich.cells import cell_len

import tercet
from tercet.explain.steps import steps
from tercet.explain.steps.document import CODE_WIDTH, Table, Working
from tests.explain.test_steps import _sums_as_written

# Li Hang, Statistical Learning Methods, example 8.2.
TEN_POINTS = pl.DataFrame(
    {"x": range(1, 11), "y": [5.56, 5.70, 5.91, 6.40, 6.80, 7.05, 8.90, 8.70, 9.00, 9.05]}
)


@pytest.fixture
def melons(shared):
    """Zhou Zhihua, Machine Learning, table 4.2: the training rows, and the validation rows."""
    table = pl.read_csv(shared / "data/textbook/watermelon-2.0.csv")
    held = pl.col("编号").is_in([4, 5, 8, 9, 11, 12, 13])
    return table.filter(~held).drop("编号"), table.filter(held).drop("编号")


def decisions(worked):
    return [block for block in worked.blocks if isinstance(block, Table)][-1].rows


def test_watermelon_pruning_before_growth(melons):
    settings = {"reduced_error": "pre", "prefer_class": "是"}
    worked = steps(melons[0], "id3", validation=melons[1], prefer="脐部", settings=settings)
    assert decisions(worked) == [
        ["1 (脐部)", "42.9%", "71.4%", "keep"],
        ["2 (色泽)", "71.4%", "57.1%", "make a leaf"],
        ["4 (根蒂)", "71.4%", "71.4%", "make a leaf"],
    ]
    assert "脐部 scores the same as 色泽. It wins because it is preferred." in str(worked)


def test_watermelon_pruning_after_growth(melons):
    settings = {"keep_ties": True, "prefer_class": "是"}
    worked = steps(melons[0], "id3", validation=melons[1], prefer="脐部", settings=settings)
    assert [row[1:] for row in decisions(worked)] == [
        ["57.1%", "42.9%", "make a leaf"],
        ["57.1%", "57.1%", "keep"],
        ["57.1%", "57.1%", "keep"],
        ["71.4%", "57.1%", "make a leaf"],
        ["42.9%", "71.4%", "keep"],
    ]
    assert "accuracy is 42.9%, and the pruned tree's is 71.4%" in str(worked)


@pytest.mark.parametrize(
    ("settings", "validated", "right", "depth"),
    [
        ({}, False, 3, 4),
        ({"reduced_error": "pre"}, True, 5, 1),
        ({"reduced_error": "post"}, True, 5, 1),
        ({"keep_ties": True}, True, 5, 3),
    ],
)
def test_train_gives_the_books_trees(melons, settings, validated, right, depth):
    own, held = melons
    given = {"validation": held if validated else None, "prefer": ["脐部"], "test_size": 0}
    model = tercet.train(own, "id3", settings=settings, **given).model
    assert (model.predict(held) == held["好瓜"].to_numpy()).sum() == right
    assert (model.schema.names[model.fitted.column[0]], model.fitted.depth) == ("脐部", depth)


def test_an_unasked_tie_goes_to_the_first_column_and_says_so(melons):
    assert "色泽 scores the same as 脐部. The first" in str(steps(melons[0], "id3", most=1))
    assert "tie" not in str(steps("lenses", "id3", most=1))


@pytest.mark.parametrize(("penalty", "gain"), [(True, "0.0385"), (False, "0.2624")])
def test_c45_without_its_threshold_penalty(shared, penalty, gain):
    """The penalty is log2(14 cuts) / 17 rows."""
    settings = {"threshold_penalty": penalty}
    text = str(steps(shared / "data/textbook/watermelon-3.0.csv", "c45", settings=settings, most=1))
    assert re.search(r"Gain\(D, 密度\) = .* = (\S+)", text)[1] == gain


def test_a_regression_tree():
    worked = steps(TEN_POINTS, "cart", keep="x", settings={"max_depth": 1})
    cuts = dict(re.findall(r"<= (\S+) +(\d\.\d+)", str(worked)))
    squared_errors = [10 * float(cuts[f"{n}.5"]) for n in range(1, 10)]
    book = [15.72, 12.07, 8.36, 5.78, 3.91, 1.93, 8.01, 11.73, 15.74]
    assert squared_errors == pytest.approx(book, abs=0.015)
    assert "x <= 6.5: 6.237" in str(worked)


def test_boosted_stumps():
    settings = {"max_depth": 1, "learning_rate": 1, "l2_regularization": 0}
    text = str(steps(TEN_POINTS, "boost", keep="x", settings=settings, most=6))
    losses = [float(loss) for loss in re.findall(r"errors is now ([\d.]+\d)", text)]
    assert losses[1:] == pytest.approx([1.93, 0.79, 0.47, 0.30, 0.23, 0.17], abs=0.012)


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_boostings_arithmetic_gives_the_learners_leaves(mixed_table, n_classes, lang):
    table, random = mixed_table(0, 80, blanks=0.1), np.random.default_rng(0)
    target = random.integers(n_classes, size=80) if n_classes else random.normal(size=80)
    worked = steps(table[:, :-1].with_columns(y=target), "boost", lang=lang)
    values, claims = zip(*_sums_as_written(worked), strict=True)
    assert len(values) >= 9 and values == pytest.approx(claims, abs=2e-3)
    lines = [line for b in worked.blocks if isinstance(b, Working) for line in b.lines]
    assert all(re.search(r"= -?[\d.e-]+$", line) for line in lines if line.startswith("    v ="))


def test_long_formulas_wrap_and_keep_their_result():
    table = pl.DataFrame({"a": list("abcdefg") * 6, "y": list("pqrstu") * 7})
    worked = steps(table, "c45", most=1)
    code = [line for line in worked.to_markdown().splitlines() if line.startswith("    ")]
    assert max(map(cell_len, code)) <= CODE_WIDTH + 4 < max(map(len, str(worked).splitlines()))
    assert "= 2.5850" in "\n".join(code) and "pre-wrap" in worked.to_html()


@pytest.mark.parametrize(
    ("model", "given", "cause"),
    [
        ("forest", {}, "no worked steps"),
        ("id3", {"prefer": "colour"}, "'colour'"),
        ("id3", {"settings": {"prefer_class": "maybe"}}, "'maybe'"),
        ("svm", {"validation": "lenses"}, "--validation"),
    ],
)
def test_a_mistake_is_named(model, given, cause):
    with pytest.raises(tercet.ParameterError, match=cause):
        steps("lenses", model, **given)

import datetime
import re

import polars as pl
import pytest

import tercet
from tercet.explain import rules


def _split(text, joint):
    """Split at each `joint` that is outside quotes."""
    return re.split(re.escape(joint) + r'(?=(?:[^"]*"[^"]*")*[^"]*$)', text)


def _unquoted(text):
    return text[1:-1].replace('""', '"') if text.startswith('"') else text


def _holds(clause, row):
    """Read one printed condition as a person would, for a row with no blanks."""
    clause = clause.removesuffix(" or blank")
    name = r'("(?:[^"]|"")*"|\w+)'
    day = datetime.date.fromisoformat
    readings = {
        rf"(\S+) < {name} <= (\S+)": lambda a, c, b: float(a) < row[c] <= float(b),
        rf"{name} <= (\S+)": lambda c, b: row[c] <= float(b),
        rf"{name} > (\S+)": lambda c, a: row[c] > float(a),
        rf"{name} after (\S+) up to (\S+)": lambda c, a, b: day(a) < row[c] <= day(b),
        rf"{name} after (\S+)": lambda c, a: row[c] > day(a),
        rf"{name} on or before (\S+)": lambda c, b: row[c] <= day(b),
        rf"{name} is blank": lambda c: False,
        rf"{name} is not blank": lambda c: True,
        rf"{name} (?:=|in) (.+)": lambda c, v: row[c] in map(_unquoted, _split(v, ", ")),
    }
    row = row | {f'"{column}"': value for column, value in row.items()}
    for pattern, reading in readings.items():
        if found := re.fullmatch(pattern, clause):
            return reading(*found.groups())
    raise AssertionError(f"cannot read {clause!r}")


def _parsed(line):
    line = line.split("  [")[0].removeprefix("otherwise, ")
    if not line.startswith("if "):
        return [], _unquoted(line.split(" ", 1)[1])
    when, label = _split(line.removeprefix("if "), " then ")
    return _split(when, " and "), _unquoted(label)


@pytest.mark.parametrize(("seed", "blanks"), [(0, 0), (1, 0), (2, 0.15), (3, 0.15)])
def test_printed_rules_give_the_models_predictions(fit, mixed_table, tree_learner, seed, blanks):
    model = fit(tree_learner(), mixed_table(seed, 120, blanks))
    # Finer numbers land on the cuts, and one category is new to the model.
    asked = mixed_table(seed + 100, 200, step=0.05).with_columns(pl.col("kind").replace("r", "s"))
    printed = [_parsed(line) for line in str(model.rules()).splitlines()]
    first_met = [
        next(n for n, (when, _) in enumerate(printed) if all(_holds(c, row) for c in when))
        for row in asked.iter_rows(named=True)
    ]
    with pytest.warns(tercet.TercetWarning, match="unseen"):
        predicted, matched = model.predict(asked), model.rules().match(asked)
    assert [printed[n][1] for n in first_met] == predicted.tolist()
    assert matched.tolist() == first_met


def test_coverage_and_precision_agree_with_a_count(fit, mixed_table, tree_learner):
    table = mixed_table(4, 300)
    for rule in fit(tree_learner(max_depth=3), table).rules():
        labels = table["label"].filter(rule.matches(table))
        assert rule.rows == len(labels)
        assert rule.coverage == pytest.approx(len(labels) / 300)
        assert rule.precision == pytest.approx((labels == rule.label).mean())


def test_conditions_on_one_column_merge(fit):
    model = fit(tercet.CARTClassifier(), pl.DataFrame({"x": [1, 2, 2, 3], "y": [0, 1, 1, 0]}))
    (best,) = rules(model, most=1)
    assert (best.conditions, best.label) == (("1.5 < x <= 2.5",), 1)
    assert str(model.rules("zh")[0]).startswith("若 1.5 < x ≤ 2.5，则为 1")


def test_the_churn_tree_shows_both_causes(fit, shared):
    table = tercet.read_table(shared / "data" / "churn" / "clean.csv")
    model = fit(tercet.CARTClassifier(max_leaf_nodes=5), table[:, 1:])
    causes = [rule.when for rule in model.rules() if rule.label == "yes"]
    assert causes[0] == "tickets > 2.5 and contract = monthly"
    assert re.search("signup after 2024-0[23]-.. and city in Xi'an, 北京, 成都", causes[1])

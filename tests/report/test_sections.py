"""What each section claims, against tables whose answers are known."""

import re

import numpy as np
import polars as pl
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import precision_score, recall_score

import tercet
from tercet.report.ranking import Ranking
from tercet.report.sections.decisions import reliability
from tercet.report.words import Words
from tercet.selection.tasks import BLEND, TASKS

EVERY_LEARNER = [(name, task) for task in TASKS for name in (*TASKS[task].learners, BLEND)]


def known_effects(task, n_rows=1500):
    """The answer rises with `income`, falls with `debt`, and is highest on the gold plan."""
    random = np.random.default_rng(0)
    income, debt, day = random.integers(1, 7, size=(3, n_rows))
    plan = random.choice(["basic", "gold", "plus"], n_rows)
    signal = 1.2 * income - 0.9 * debt + np.select([plan == "gold", plan == "basic"], [1.5, -1.5])
    outcome = signal + random.logistic(size=n_rows)
    answers = {"classification": np.where(outcome > 3, "buys", "no"), "regression": 100 + outcome}
    colour = random.choice(["red", "green"], n_rows)
    columns = {"day": day, "debt": debt, "colour": colour, "plan": plan, "income": income}
    return pl.DataFrame(columns | {"answer": answers[task]})


@pytest.mark.parametrize(("learner", "task"), EVERY_LEARNER)
def test_every_learner_names_the_right_columns_and_directions(learner, task, page_of):
    result = tercet.train(known_effects(task), learner, task=task, effort="quick")
    page = page_of(result)
    first, *others = re.findall("“(.*?)”", page.sections["importances"])
    assert (first, sorted(others)) == ("income", ["debt", "plan"])
    effects = page.sections["effects"]
    assert "rises with income" in effects and "falls as debt rises" in effects
    assert re.search("highest where plan is gold .* lowest where it is basic", effects)
    assert "Target" in page.sections["model"]
    assert ("scorecard" in page.sections) == (learner == "scorecard")


@pytest.fixture(scope="module")
def buyers():
    return tercet.train(known_effects("classification"), "bpnn", cost={"buys": 4})


def truth_and_scores(result):
    scored = result.evaluation
    return scored.scored.labels == 0, scored.outputs[:, 0]


def test_gains_count_the_buyers_among_the_top_rows(buyers, page_of):
    buys, scores = truth_and_scores(buyers)
    top = np.argsort(-scores)[: len(scores) // 10]
    is_tied = scores == scores[top[-1]]  # the last places are drawn from these
    found = buys[top][~is_tied[top]].sum() + buys[is_tied].mean() * is_tied[top].sum()
    assert f"the top 10% hold {found / buys.sum():.0%} of" in page_of(buyers).sections["gains"]


def test_thresholds_match_scikit_learn_and_the_chosen_one_is_marked(buyers, page_of):
    buys, scores = truth_and_scores(buyers)
    _, *rows = page_of(buyers).tables["thresholds"][0]
    assert [row[0] for row in rows if "chosen" in row[0]] == ["20.0% chosen"]
    for row in rows:
        threshold, count, precision, recall, cost = (float(c.split("%")[0]) for c in row)
        flagged = scores >= threshold / 100
        assert count == flagged.sum()
        assert precision == pytest.approx(100 * precision_score(buys, flagged), abs=0.051)
        assert recall == pytest.approx(100 * recall_score(buys, flagged), abs=0.051)
        assert cost == pytest.approx(np.mean(4 * (buys & ~flagged) + (flagged & ~buys)), abs=6e-4)


def test_calibration_groups_match_scikit_learn():
    random = np.random.default_rng(0)
    scores = random.random(1000)
    members = random.random(1000) < scores**2
    observed, predicted = calibration_curve(members, scores, n_bins=10, strategy="quantile")
    groups = reliability(Ranking.of(scores, members))
    np.testing.assert_allclose(groups.predicted[::-1], predicted)
    np.testing.assert_allclose(groups.observed[::-1], observed)


def test_an_amount_has_its_own_sections_and_its_worst_rows(page_of):
    table = known_effects("regression")
    result = tercet.compare(table, models="cart,bpnn", effort="quick")
    page = page_of(result)
    assert list(page.sections) == [
        *("header", "importances", "effects", "fit", "leaderboard", "tree", "residuals"),
        *("worst", "loss", "data", "model", "footer"),
    ]
    assert "best model that a person can read is the CART tree" in page.sections["header"]
    misses = np.abs(result.leader.evaluation.residuals)
    _, *rows = page.tables["rows"][0]
    assert [abs(float(row[3])) for row in rows] == pytest.approx(np.sort(misses)[:-11:-1], abs=0.01)
    assert [float(row[1]) for row in rows] == pytest.approx(
        [table["answer"][int(row[0]) - 1] for row in rows]
    )


def test_nothing_personal_is_on_the_page(page_of):
    table = known_effects("classification")
    person = np.random.default_rng(1).integers(400, size=len(table))
    table = table.select(
        pl.Series("email", [f"person{n}@example.com" for n in person]),
        pl.Series("phone", 13_800_000_000 + 7919 * person),
        pl.all(),
    )
    page = page_of(tercet.compare(table, models="cart,bpnn", effort="quick"))
    assert "email" in page.sections["data"] and "phone" in page.sections["data"]
    assert "example.com" not in page.html
    assert not re.search(r"13,?80\d,?\d{3},?\d{3}", page.html)
    assert "day" not in page.tables["rows"][0][0]


def test_a_model_that_says_nothing_has_no_empty_panels(page_of):
    result = tercet.train(known_effects("classification"), "cart", settings={"ccp_alpha": 1})
    empty = {"effects", "gains", "threshold", "calibration", "curves", "regions"}
    assert not empty & page_of(result).sections.keys()


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_every_possible_member_of_a_blend_has_a_name(lang):
    members = {name for task in TASKS.values() for name in (*task.learners, *task.partners)}
    assert len(set(map(Words(lang).learner, members))) == len(members)

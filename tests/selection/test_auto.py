import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import partial_dependence
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import tercet

QUICK = {"effort": "quick", "models": "cart,boost"}
FOLDS_DIFFER = "A repeated row may fall into another fold than its copy; a weighted one cannot."


def customers(rows=300):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "id": [f"C{number:04}" for number in range(rows)],
            "calls": random.normal(size=rows),
            "plan": random.choice(["basic", "plus", None], rows),
        }
    )
    return table, table["calls"] + (table["plan"] == "plus") + random.normal(size=rows) * 0.2


@parametrize_with_checks(
    [tercet.AutoClassifier(**QUICK), tercet.AutoRegressor(**QUICK)],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{kind}_data": FOLDS_DIFFER
        for kind in ("dense", "sparse")
    },
)
@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_keeps_the_winner_of_compare():
    table, amounts = customers()
    auto = tercet.AutoClassifier(effort="quick").fit(table, amounts > 0.5)
    result = tercet.compare(table, amounts > 0.5, effort="quick")
    assert auto.leaderboard_.drop("fit_seconds").equals(result.leaderboard.drop("fit_seconds"))
    np.testing.assert_array_equal(auto.predict_proba(table), result.best.predict_proba(table))
    assert auto.feature_names_in_.tolist() == ["id", "calls", "plan"]


@pytest.mark.filterwarnings("ignore::tercet.TercetWarning")
def test_it_works_in_cross_validation_pipelines_and_partial_dependence():
    table, amounts = customers()
    classifier = tercet.AutoClassifier(**QUICK)
    assert cross_val_score(classifier, table, amounts > 0.5, cv=3, scoring="roc_auc").min() > 0.93
    pipeline = make_pipeline(StandardScaler(), tercet.AutoRegressor(**QUICK))
    assert cross_val_score(pipeline, table[["calls"]], amounts, cv=3).min() > 0.6
    auto = tercet.AutoRegressor(**QUICK).fit(table, amounts)
    dependence = partial_dependence(auto, table, ["calls"], grid_resolution=5)
    slope = np.polyfit(dependence["grid_values"][0], dependence["average"][0], 1)[0]
    assert slope == pytest.approx(1, abs=0.15)
    assert auto.predict_interval(table).shape == (300, 2)

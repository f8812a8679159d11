from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import tercet
from tercet.selection import learners
from tercet.selection.tasks import CLASSIFICATION
from tercet.trainers.base import Trainer
from tercet.trainers.svm import SVMTrainer

LEARNERS = {"id3", "c45", "cart", "scorecard", "forest", "boost", "svm", "bpnn", "blend"}
METRICS = CLASSIFICATION.metrics


def noise(rows, seed=0, **columns):
    random = np.random.default_rng(seed)
    table = pl.DataFrame(random.normal(size=(rows, 4)), schema=list("abcd"))
    return table.with_columns(**{"y": random.integers(0, 2, rows)} | columns)


def scores(result, metric="accuracy"):
    return dict(result.leaderboard.select("model", metric).iter_rows())


@pytest.fixture(scope="module")
def iris():
    return tercet.compare("iris")


def singles(result):
    """The blend may stand behind a single model that it leads by luck."""
    return result.leaderboard.filter(pl.col("model") != "blend")


def test_the_leaderboard_ranks_every_learner_and_the_baseline(iris):
    board = iris.leaderboard
    assert set(board["model"]) == LEARNERS | {"baseline"}
    assert board.columns[:2] == ["model", "accuracy"]
    assert singles(iris)["log_loss"].is_sorted()
    assert scores(iris)["baseline"] == pytest.approx(1 / 3)
    assert scores(iris, "log_loss")["baseline"] == pytest.approx(np.log(3))
    assert board["accuracy"][:-1].min() > 0.9
    assert ((board["low"] < board["log_loss"]) & (board["log_loss"] < board["high"]))[:-1].all()
    assert iris.best.learner == board["model"][0]


def test_the_verdict_names_the_best_readable_model_and_its_cost(iris):
    losses = scores(iris, "log_loss")
    readable = min(["id3", "c45", "cart", "scorecard"], key=losses.get)
    assert f"Best readable model: {readable}" in iris.to_text()
    assert f"log loss {losses[readable]:.3f} in place of {iris.leader.score:.3f}" in iris.to_text()


def test_a_tie_is_said_and_names_the_smallest_tree():
    iris = tercet.compare("iris", metric="accuracy")
    assert iris.most_readable.leaves == min(s.leaves for s in iris.tied if s.leaves)
    assert f"most readable of them is {iris.most_readable.name}" in iris.notes[-1]


def test_any_learner_is_refitted_on_all_rows_with_probabilities(iris):
    assert iris.model("cart").fitted.weights[0] == 150
    assert iris.model("svm").predict_proba(tercet.read_table("iris")).shape == (150, 3)


def test_the_result_depends_on_the_seed_and_not_on_the_cores(iris):
    board = iris.leaderboard.drop("fit_seconds")
    assert tercet.compare("iris", n_jobs=1).leaderboard.drop("fit_seconds").equals(board)
    assert not tercet.compare("iris", seed=1).leaderboard.drop("fit_seconds").equals(board)


def test_on_random_labels_every_learner_averages_chance():
    results = [tercet.compare(noise(60, seed), effort="quick", seed=seed) for seed in range(30)]

    def mean(name, metric):
        return np.mean([scores(result, metric)[name] for result in results])

    for name in LEARNERS:
        # Of 60 random labels, the commoner has 54% on average, and so has the baseline.
        assert 0.46 < mean(name, "accuracy") <= mean("baseline", "accuracy") + 0.005
        assert mean(name, "roc_auc") == pytest.approx(0.5, abs=0.04)
        assert mean(name, "log_loss") > np.log(2) - 0.015
    for name in ("id3", "c45", "cart", "svm", "bpnn"):
        assert mean(name, "accuracy") == pytest.approx(0.5, abs=0.04)
    assert sum("not beat the baseline" in " ".join(r.notes) for r in results) >= 28


def test_no_scored_row_reaches_a_fit_of_its_fold(monkeypatch):
    table, seen = noise(100), []
    fit = Trainer.fit_encoded
    monkeypatch.setattr(
        Trainer,
        "fit_encoded",
        lambda self, data: seen.append(set(data.matrix[:, 0])) or fit(self, data),
    )
    evaluation = tercet.compare(table, models="svm", n_jobs=1).leader.evaluation
    folds = [set(matrix[:, 0]) for _, matrix, _ in evaluation.held_out()]
    fold = 0
    for rows in seen[:-1]:  # each fold's search, then its own fit; last of all the refit
        assert not rows & folds[fold]
        fold += len(rows) == 80
    assert (fold, len(seen[-1])) == (5, 100)
    assert len(seen) > 30


def test_groups_take_away_the_flattery_of_repeated_rows():
    table = pl.concat([noise(60, patient=np.arange(60) * 7 % 60 + 0.5)] * 5)
    at_random = tercet.compare(table, "y", models="id3", ignore="patient", group="none")
    assert scores(at_random)["id3"] > 0.95
    grouped = tercet.compare(table, "y", models="id3", metric="accuracy", group="patient")
    assert scores(grouped)["id3"] < 0.7
    assert "patient" not in grouped.best.schema.names
    low, high = grouped.leader.interval
    assert high - low > 0.2  # as for 60 rows, not 300


def test_time_scores_only_on_later_rows():
    days = pl.date_range(pl.date(2024, 1, 1), pl.date(2024, 10, 26), eager=True).shuffle(0)
    table = noise(300, day=days)
    result = tercet.compare(table, "y", models="cart", time="day")
    scored = result.leader.evaluation.scored.table["day"]
    assert sorted(scored) == sorted(days)[50:]
    assert "day" not in result.best.schema.names


def test_a_test_table_is_scored_and_never_learned_from():
    train = noise(200, y=pl.col("a") > 0)
    opposite = noise(80, seed=1, y=pl.col("a") < 0).select("y", "d", "c", "b", "a")
    result = tercet.compare(train, models="cart", test=opposite)
    assert scores(result)["cart"] < 0.05
    assert result.best.fitted.weights[0] == 200
    assert result.scheme.scored_rows == 80


@pytest.mark.parametrize("metric", METRICS)
def test_every_metric_ranks_its_best_first(metric):
    result = tercet.compare("iris", metric=metric, effort="quick")
    assert result.leader.clearly_beats(result.baseline)
    assert singles(result)[metric].is_sorted(descending=metric != "log_loss")


def test_a_balanced_metric_moves_the_rule_and_a_missed_class_is_said():
    random = np.random.default_rng(0)
    rare = random.random(1500) < 0.04
    table = pl.DataFrame(
        {"x": random.normal(size=1500) + 1.2 * rare, "y": np.where(rare, "r", "c")}
    )
    plain = tercet.compare(table, models="c45", metric="accuracy")
    assert "c45 never predicts 'r'." in plain.notes
    balanced = tercet.compare(table, models="c45", metric="balanced_accuracy")
    assert balanced.best.predict_proba(table)[:, 1].mean() == pytest.approx(rare.mean(), abs=0.01)
    assert balanced.leader.score > plain.leader.evaluation.balanced_accuracy + 0.1


def test_one_learners_failure_is_shown_and_stops_no_other(monkeypatch):
    def fail(*_):
        raise MemoryError("no room")

    monkeypatch.setattr(SVMTrainer, "_learn", fail)
    result = tercet.compare("iris", models=["svm", "cart"])
    assert result.best.learner == "cart"
    assert "svm failed: MemoryError: no room" in result.notes
    assert scores(result)["svm"] is None
    with pytest.raises(tercet.TercetError, match="no room"):
        tercet.compare("iris", models="svm")


def test_a_sample_is_stated(monkeypatch):
    capped = replace(learners.CLASSIFIERS["cart"], most_rows=lambda data: 90)
    monkeypatch.setitem(learners.CLASSIFIERS, "cart", capped)
    result = tercet.compare("iris", models="cart")
    assert result.best.fitted.weights[0] == 90
    assert any("sample of about 90 rows" in note for note in result.notes)


@pytest.mark.parametrize("labels", ["aab", "aaaaaaab", "aabbc", "a" * 40 + "bbc"])
def test_tiny_classes_are_compared_without_a_failure(labels):
    result = tercet.compare(noise(len(labels), y=pl.Series(list(labels))))
    assert not result.failures
    assert result.best.classes.tolist() == sorted(set(labels))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"models": "jungle"}, "no model 'jungle'"),
        ({"metric": "rmse"}, "no metric 'rmse' for classification"),
        ({"metric": "speed"}, "no metric 'speed'"),
        ({"effort": "max"}, "no effort 'max'"),
        ({"seed": -1}, "seed"),
        ({"group": "nope"}, "nope"),
    ],
)
def test_a_wrong_option_is_named(options, cause):
    with pytest.raises(tercet.TercetError, match=cause):
        tercet.compare("iris", **options)


def test_every_public_table_is_compared_and_beats_its_baseline(shared):
    paths = sorted((shared / "data" / "real").glob("*.csv*"))
    assert len(paths) == 14
    for path in paths:
        table = tercet.read_table(path)
        result = tercet.compare(table.sample(min(len(table), 600), seed=0), effort="quick")
        assert not result.failures, path.name
        assert result.leader.merit > result.baseline.merit, path.name


def test_a_handful_of_rows_tells_no_learners_apart_and_a_stump_is_not_recommended():
    result = tercet.compare("fish", metric="accuracy")
    assert len(result.tied) == len(LEARNERS)
    assert result.most_readable.score > result.baseline.score


@pytest.mark.parametrize("metric", METRICS)
def test_a_test_table_may_have_a_class_that_training_lacks(metric):
    train = noise(120, y=pl.when(pl.col("a") > 0.5).then(1).otherwise(0))
    test = noise(40, seed=1, y=pl.when(pl.col("b") > 0).then(2).otherwise(0))
    result = tercet.compare(train, models="cart", test=test, metric=metric)
    assert result.best.classes.tolist() == [0, 1]
    assert result.leader.evaluation.confusion[2].sum() == (test["y"] == 2).sum()
    assert result.leader.evaluation.never_predicted == [2]


def test_labels_may_be_given_apart_from_the_table():
    table = noise(150, y=pl.col("a") > 0.3)
    together = tercet.compare(table, models="cart,boost").leaderboard.drop("fit_seconds")
    for features in (table.drop("y"), table.drop("y").to_numpy()):
        apart = tercet.compare(features, table["y"].to_numpy(), models="cart,boost")
        assert apart.leaderboard.drop("fit_seconds").equals(together)


def test_an_imbalanced_table_gets_a_model_that_ranks_its_rows():
    random = np.random.default_rng(0)
    x = random.normal(size=(4000, 3))
    table = pl.DataFrame(x).with_columns(y=random.random(4000) < 1 / (1 + np.exp(3.5 - x[:, 0])))
    result = tercet.compare(table, models="cart,c45,id3")
    assert result.leader.evaluation.roc_auc > 0.6
    probabilities = result.best.predict_proba(table)
    assert probabilities.min() > 0


def test_a_learner_that_is_far_behind_is_not_tuned_and_the_leaderboard_says_so():
    x = np.random.default_rng(0).normal(size=(900, 12))
    result = tercet.compare(x, x.sum(axis=1) > 0, models="cart,bpnn", effort="quick")
    assert scores(result, "tuning_stopped") == {"bpnn": False, "cart": True, "baseline": False}
    assert result.to_text().count("tuning stopped") == 1

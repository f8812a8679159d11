import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import tercet

LEARNERS = {"cart", "scorecard", "forest", "boost", "bpnn", "svm", "blend"}


def houses(rows, seed=0):
    """The price's noise is five times as large in town."""
    random = np.random.default_rng(seed)
    area, in_town = random.uniform(30, 200, rows), random.random(rows) < 0.4
    noise = random.normal(size=rows) * np.where(in_town, 25_000, 5000)
    price = 1000 * area + 90_000 * in_town + noise
    return pl.DataFrame(
        {"area": area, "place": np.where(in_town, "town", "village"), "price": price}
    )


@pytest.fixture(scope="module")
def result():
    return tercet.compare(houses(1000))


def test_amounts_are_ranked_by_rmse_against_the_mean(result):
    assert "regression" in result.to_text().splitlines()[0]
    rows = {row["model"]: row for row in result.to_dict()["models"]}
    assert rows.keys() == LEARNERS | {"baseline"}
    assert rows["baseline"]["rmse"] == pytest.approx(houses(1000)["price"].std(), rel=0.01)
    least_possible = np.sqrt(0.4 * 25_000**2 + 0.6 * 5000**2)
    assert result.leader.score == pytest.approx(least_possible, rel=0.07)
    assert min(rows[name]["r2"] for name in LEARNERS) > 0.9


def test_the_figures_equal_scikit_learns(result):
    fresh = houses(500, seed=1)
    pair, figures = (
        (fresh["price"], result.best.predict(fresh)),
        tercet.evaluate(result.best, fresh),
    )
    assert figures.rmse == pytest.approx(metrics.root_mean_squared_error(*pair))
    assert figures.mae == pytest.approx(metrics.mean_absolute_error(*pair))
    assert figures.r2 == pytest.approx(metrics.r2_score(*pair))


@pytest.mark.parametrize("level", [0.5, 0.9])
@pytest.mark.parametrize("job", ["compare", "train"])
def test_intervals_cover_their_share_and_are_wider_where_errors_are(result, job, level, tmp_path):
    model = result.best if job == "compare" else tercet.train(houses(1000), "boost").model
    model.save(tmp_path / "m")
    fresh = houses(10_000, seed=1)
    low, high = tercet.load(tmp_path / "m").predict_interval(fresh, level).T
    price, in_town = fresh["price"].to_numpy(), (fresh["place"] == "town").to_numpy()
    covered = (low <= price) & (price <= high)
    luck = 3.5 * np.sqrt(level * (1 - level) / 1000)  # of the rows that set the ranges
    assert covered.mean() == pytest.approx(level, abs=luck)
    assert covered[in_town].mean() == pytest.approx(level, abs=2 * luck)
    assert (high - low)[in_town].mean() > 3 * (high - low)[~in_town].mean()


def test_a_target_near_a_billion_needs_no_preparation():
    table = houses(300)
    plain, shifted = (
        dict(tercet.compare(own, effort="quick").leaderboard["model", "rmse"].iter_rows())
        for own in (table, table.with_columns(pl.col("price") / 1000 + 1e9))
    )
    assert {name: 1000 * error for name, error in shifted.items()} == pytest.approx(plain, rel=0.05)


def test_on_noise_nothing_beats_the_mean():
    boards = []
    for seed in range(10):
        x = np.random.default_rng(seed).normal(size=(80, 5))
        boards.append(tercet.compare(x[:, :4], x[:, 4], effort="quick", seed=seed).leaderboard)
    assert pl.concat(boards).group_by("model").agg(pl.mean("r2"))["r2"].max() < 0.01


@pytest.mark.parametrize("amounts", [[1.5, 2.5, 4.25], [0.5] * 30 + [7.25], [0.1, 0.2] * 4])
def test_tiny_tables_are_compared_without_a_failure(amounts):
    x = np.random.default_rng(0).normal(size=(len(amounts), 2))
    result = tercet.compare(x, amounts, task="regression")
    assert not result.failures
    assert np.isfinite(result.best.predict_interval(x)).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"models": "c45"}, "c45 predicts classes only"),
        ({"metric": "accuracy"}, "no metric 'accuracy' for regression"),
        ({"threshold": 0.5}, "amount"),
    ],
)
def test_an_option_for_classes_is_refused(options, cause):
    with pytest.raises(tercet.ParameterError, match=cause):
        tercet.compare(houses(50), **options)


def test_an_untuned_tree_predicts_the_mean_of_each_leaf():
    table = tercet.read_table("iris").select("petal length (cm)", "petal width (cm)")
    model = tercet.train(table, "cart", settings={"max_depth": 2}).model
    leaves = table.group_by(leaf=pl.Series(model.predict(table))).agg(pl.mean("petal width (cm)"))
    assert len(leaves) == 4
    np.testing.assert_allclose(leaves["leaf"], leaves["petal width (cm)"])

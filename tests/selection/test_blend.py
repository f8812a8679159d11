from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize

import tercet
from tercet.selection.blending import MOST_MEMBERS, Candidates
from tercet.selection.comparing import cross_validate
from tercet.selection.preparation import prepare
from tercet.selection.search import EFFORTS, search_of
from tercet.tables import ReadOptions


def half_smooth_half_stepped(rows, seed=0):
    """A network suits the wave, and trees suit the stripes, so a blend should beat both."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 10))
    amount = np.sin(x[:, :3].sum(axis=1)) + np.floor(x[:, 9] * 3) % 2 * 0.9
    return pl.DataFrame(x).with_columns(y=amount + random.normal(size=rows) * 0.3)


def candidates(errors, holds_rows=None):
    holds_rows = np.zeros(len(errors), bool) if holds_rows is None else np.array(holds_rows)
    return Candidates(errors, np.ones(errors.shape[1]), np.square, holds_rows)


@pytest.mark.parametrize("seed", range(5))
def test_weights_are_as_good_as_an_optimisers(seed):
    random = np.random.default_rng(seed)
    errors = random.normal(size=(4, 2000)) * random.uniform(0.7, 2, (4, 1)) + random.normal(
        size=2000
    )

    def loss(weights):
        return np.square(weights @ errors).mean()

    adds_up = {"type": "eq", "fun": lambda weights: weights.sum() - 1}
    best = minimize(loss, np.full(4, 0.25), bounds=[(0, 1)] * 4, constraints=adds_up)
    weights = candidates(errors).weights()
    assert weights.sum() == pytest.approx(1)
    assert loss(weights) < 1.005 * best.fun


def test_a_blend_has_few_members():
    weights = candidates(np.random.default_rng(0).normal(size=(9, 500))).weights()
    assert np.count_nonzero(weights) == MOST_MEMBERS


def test_a_member_that_holds_training_rows_is_taken_only_if_it_clearly_helps():
    random = np.random.default_rng(3)
    errors, other = random.normal(size=(2, 400))
    nearly_alike = np.array([errors, errors + 0.1 * other])
    assert candidates(nearly_alike).weights()[1] > 0
    assert candidates(nearly_alike, [False, True]).weights()[1] == 0
    assert candidates(np.array([errors, other]), [False, True]).weights()[1] > 0.3


def test_the_weights_that_score_a_fold_never_see_its_labels():
    prepared = prepare(half_smooth_half_stepped(300), None, (), ReadOptions(), seed=0)
    search = search_of(prepared, None, EFFORTS["quick"], (None, None, None), None)
    honest = cross_validate(prepared, search, prepared.own_rows, ["cart", "bpnn", "blend"], 1)
    fold, singles = honest.splits[0].test, {n: honest.outcomes[n] for n in ("cart", "bpnn")}
    labels = search.data.labels.copy()
    labels[fold] = singles["cart"].trials[0].outputs[:, 0]  # so that CART is perfect there
    swayed = replace(honest, search=replace(search, data=replace(search.data, labels=labels)))
    swayed.outcomes = singles
    swayed.add_blend()
    before, after = (validation.outcomes["blend"].trials for validation in (honest, swayed))
    np.testing.assert_array_equal(before[0].outputs, after[0].outputs)
    assert not np.allclose(before[1].outputs, after[1].outputs)


def test_a_winning_blend_is_one_model_that_beats_its_members_on_fresh_rows(tmp_path):
    result = tercet.compare(half_smooth_half_stepped(1200), models="boost,bpnn,blend")
    result.best.save(tmp_path / "m")
    blend, fresh = tercet.load(tmp_path / "m"), half_smooth_half_stepped(3000, seed=1)
    assert blend.learner == "blend"
    members = {name: result.model(name) for name in blend.settings}
    mean = sum(weight * members[name].predict(fresh) for name, weight in blend.settings.items())
    np.testing.assert_allclose(blend.predict(fresh), mean)
    errors = [tercet.evaluate(model, fresh).rmse for model in (blend, *members.values())]
    assert errors[0] < min(errors[1:])


def test_a_blend_that_leads_by_luck_does_not_win():
    for seed in range(6):
        x = np.random.default_rng(seed).normal(size=(200, 3))
        result = tercet.compare(x, x[:, 0] > 0.2, models="cart,c45,id3,blend", effort="quick")
        blend = next(standing for standing in result.learners if standing.name == "blend")
        single = next(standing for standing in result.learners if standing is not blend)
        lead = single.row_values - blend.row_values
        if lead.mean() < lead.std() / np.sqrt(len(lead)):
            assert result.leader is single


def test_train_makes_a_blend():
    result = tercet.train("iris", "blend", effort="quick")
    assert result.model.learner == "blend"
    assert sum(result.settings.values()) == pytest.approx(1)
    assert result.evaluation.accuracy > 0.9

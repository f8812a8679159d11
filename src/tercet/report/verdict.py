"""The finding in a sentence, what qualifies it, and the figures that carry it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from tercet.report.subject import Subject
from tercet.report.words import Words, score, share
from tercet.selection.evaluation import Evaluation

if TYPE_CHECKING:
    from tercet.selection.comparison import Comparison


class Tile(NamedTuple):
    name: str
    figure: str
    remark: str


class Verdict(NamedTuple):
    finding: str
    details: list[str]
    cautions: list[str]  # reasons not to take the finding at face value
    tiles: list[Tile]


def verdict(subject: Subject, say: Words) -> Verdict:
    if subject.comparison:
        return _of_comparison(subject.comparison, say)
    if subject.evaluation:
        return _of_one_model(subject.evaluation, subject.kind, say)
    learner = say.learner(subject.models[0].learner)
    finding = say("verdict.unscored", learner=learner, rows=subject.trained_rows)
    return Verdict(finding, [], [say("verdict.no_rows_held_out")], [])


def _of_comparison(result: Comparison, say: Words) -> Verdict:
    leader, metric = result.leader, result.metric
    measure, figure = say(f"metric.{metric.name}"), score(leader.score, metric)
    baseline = score(result.baseline.score, metric)
    is_weak = leader in result.no_better_than_baseline
    opening = "weak" if is_weak else "best" if len(result.learners) > 1 else "only"
    finding = say(
        f"verdict.{opening}",
        learner=say.learner(leader.name),
        metric=measure,
        score=figure,
        baseline=baseline,
    )
    low, high = (score(bound, metric) for bound in leader.interval)
    tiles = [
        Tile(measure, figure, say("tile.interval", low=low, high=high)),
        Tile(say.title("baseline"), baseline, _commonest(result.baseline.evaluation, say)),
        _second_opinion(leader.evaluation, metric.name, say),
        _rows_tile(leader.evaluation, say),
    ]
    details = [] if is_weak else list(_rivals(result, say))
    return Verdict(finding, details, list(_never_predicted(leader.evaluation, say)), tiles)


def _rivals(result: Comparison, say: Words) -> Iterator[str]:
    leader, *tied = result.tied
    if tied:
        others = say.listed(say.learner(standing.name) for standing in tied)
        yield say("verdict.tied", others=others)
        readable = result.most_readable
        if readable.leaves:
            key = "verdict.leader_readable" if readable is leader else "verdict.readable"
            yield say(key, learner=say.learner(readable.name))
    elif len(result.learners) > 1:
        yield say("verdict.clear")
    if failed := [say.learner(name) for name in result.failures]:
        yield say("verdict.failed", learners=say.listed(failed))


def _of_one_model(evaluation: Evaluation, kind: str, say: Words) -> Verdict:
    actual = evaluation.confusion.sum(axis=1)
    total, baseline = len(evaluation.predicted), actual.max() / actual.sum()
    accuracy, (low, high) = share(evaluation.accuracy), evaluation.interval
    finding = say(
        f"verdict.{kind}",
        learner=say.learner(evaluation.learner),
        right=total - len(evaluation.mistakes),
        count=total,
        score=accuracy,
    )
    always = say("tile.always", label=say.quoted(evaluation.scored.classes[actual.argmax()]))
    interval = say("tile.interval", low=share(low), high=share(high))
    tiles = [
        Tile(say("metric.accuracy"), accuracy, interval),
        Tile(say.title("baseline"), share(baseline), always),
        _second_opinion(evaluation, "accuracy", say),
        _rows_tile(evaluation, say),
    ]
    cautions = list(_never_predicted(evaluation, say))
    if low <= baseline:
        cautions.append(say("verdict.near_baseline", baseline=share(baseline)))
    details = [say("verdict.if_unseen")] if kind == "evaluate" else []
    return Verdict(finding, details, cautions, tiles)


def _never_predicted(evaluation: Evaluation, say: Words) -> Iterator[str]:
    if missed := evaluation.never_predicted:
        learner, labels = say.learner(evaluation.learner), say.listed(map(say.quoted, missed))
        yield say("verdict.never_predicts", learner=learner, labels=labels)


def _commonest(baseline: Evaluation, say: Words) -> str:
    """Among classes of about one size, each fold may have a different commonest."""
    answers = baseline.scored.classes[baseline.confusion.any(axis=0)]
    if len(answers) > 1:
        return say("tile.always_commonest")
    return say("tile.always", label=say.quoted(answers[0]))


def _second_opinion(evaluation: Evaluation, ranked_by: str, say: Words) -> Tile:
    name = other_metric(ranked_by)
    return Tile(say(f"metric.{name}"), share(evaluation.score(name)), say(f"tile.{name}"))


def other_metric(ranked_by: str) -> str:
    """Accuracy hides a neglected small class, and the other metrics hide the plain hit rate."""
    return "balanced_accuracy" if ranked_by == "accuracy" else "accuracy"


def _rows_tile(evaluation: Evaluation, say: Words) -> Tile:
    wrong = say("tile.wrong", count=len(evaluation.mistakes))
    return Tile(say("tile.rows"), f"{len(evaluation.predicted):,}", wrong)

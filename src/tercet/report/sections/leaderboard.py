"""The learners in order, each with its interval on a common scale."""

from typing import TYPE_CHECKING, NamedTuple

from tercet.report.headline import figures
from tercet.report.sections import Section
from tercet.report.subject import Subject
from tercet.report.words import Words, clipped, score
from tercet.selection.learner import describe_settings

if TYPE_CHECKING:
    from tercet.selection.comparison import Comparison
    from tercet.selection.standings import Standing

LONGEST_SETTINGS = 200  # class weights name every class


class BoardEntry(NamedTuple):
    name: str
    role: str  # leader, tied, behind or baseline
    remark: str
    figures: list[str]  # by the metrics that people understand best
    score: str  # by the one that ranks
    interval: str
    places: tuple[float, ...] | None  # of low, score and high on the scale; None if far off it
    seconds: str
    settings: str


def leaderboard(subject: Subject, say: Words) -> Section | None:
    result = subject.comparison
    if result is None:
        return None
    metric, tied, weak = result.metric, result.tied, result.no_better_than_baseline
    others = [other for other in result.shown_metrics if other is not metric]
    start, end = _scale(result)

    def entry(standing: Standing) -> BoardEntry:
        role = "leader" if standing is result.leader else "tied" if standing in tied else "behind"
        is_baseline = standing is result.baseline
        low, high = standing.interval
        places = tuple((x - start) / (end - start or 1) for x in (low, standing.score, high))
        return BoardEntry(
            say.title(standing.name),
            "baseline" if is_baseline else role,
            "" if is_baseline else _remark(standing, standing in weak, say),
            list(figures(standing.evaluation, others, say).values()),
            score(standing.score, metric),
            say("board.range", low=score(low, metric), high=score(high, metric)),
            places if start <= low and high <= end else None,
            "" if is_baseline else say("board.seconds", seconds=max(standing.fit_seconds, 0.001)),
            clipped(describe_settings(standing.settings), LONGEST_SETTINGS),
        )

    body = say.html(
        "sections/leaderboard",
        entries=[entry(standing) for standing in result.standings],
        metric=say.metric(metric),
        others=list(figures(result.leader.evaluation, others, say)),
        scale=(score(start, metric), score(end, metric)),
        failures={say.title(name): say.note(why) for name, why in result.failures.items()},
    )
    is_lucky = any(other.merit > result.leader.merit for other in result.learners)
    caption = [
        say("board.caption", metric=say.metric(metric)),
        say(f"board.baseline_{result.task}"),
        say("board.ties") if len(tied) > 1 else "",
        say("board.lucky_blend") if is_lucky else "",
    ]
    return Section("leaderboard", _method(result, say), body, caption)


def _scale(result: Comparison) -> tuple[float, float]:
    """A distant baseline is left off, or it would squeeze the rest."""
    bounds = [bound for standing in result.learners for bound in standing.interval]
    with_baseline = [*bounds, *result.baseline.interval]
    if max(with_baseline) - min(with_baseline) <= 3 * (max(bounds) - min(bounds)):
        bounds = with_baseline
    return min(bounds), max(bounds)


def _remark(standing: Standing, is_weak: bool, say: Words) -> str:
    remarks = []
    if standing.leaves:
        remarks.append(say("board.leaves", count=round(standing.leaves)))
    if standing.sample:
        remarks.append(say("board.sample", rows=standing.sample))
    if standing.is_far_behind:
        remarks.append(say("board.stopped"))
    if is_weak:
        remarks.append(say("board.weak"))
    return " · ".join(remarks)


def _method(result: Comparison, say: Words) -> list[str]:
    scheme, metric = result.scheme, result.metric
    return [
        say(f"scheme.{scheme.kind}", splits=scheme.splits, rows=scheme.scored_rows),
        say("scheme.group", column=say.quoted(scheme.group)) if scheme.group else "",
        say("scheme.time", column=say.quoted(scheme.time)) if scheme.time else "",
        say("scheme.lower" if metric.is_loss else "scheme.higher", metric=say.metric(metric)),
    ]

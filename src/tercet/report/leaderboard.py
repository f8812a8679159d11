"""The learners in order, each with its interval on a common scale."""

import math
from typing import TYPE_CHECKING, NamedTuple

from tercet.report.verdict import other_metric
from tercet.report.words import Words, clipped, score, share

if TYPE_CHECKING:
    from tercet.selection.comparison import Comparison, Standing

LONGEST_SETTINGS = 200  # class weights name every class


class Entry(NamedTuple):
    name: str
    role: str  # leader, tied, behind or baseline
    remark: str
    score: str
    interval: str
    places: tuple[float, ...] | None  # of low, score and high on the scale; None if far off it
    other_score: str
    seconds: str
    settings: str


class Leaderboard(NamedTuple):
    entries: list[Entry]
    metric: str
    other_metric: str
    scale: tuple[str, str]
    failures: dict[str, str]
    method: list[str]


def leaderboard(result: Comparison, say: Words) -> Leaderboard:
    from tercet.selection.learner import describe_settings

    metric, other, tied = result.metric, other_metric(result.metric.name), result.tied
    weak, (start, end) = result.no_better_than_baseline, _scale(result)

    def entry(standing: Standing) -> Entry:
        role = "leader" if standing is result.leader else "tied" if standing in tied else "behind"
        is_baseline = standing is result.baseline
        low, high = standing.interval
        places = tuple((x - start) / (end - start) for x in (low, standing.score, high))
        return Entry(
            say.title(standing.name),
            "baseline" if is_baseline else role,
            "" if is_baseline else _remark(standing, standing in weak, say),
            score(standing.score, metric),
            say("board.range", low=score(low, metric), high=score(high, metric)),
            places if start <= low and high <= end else None,
            share(standing.evaluation.score(other)),
            "" if is_baseline else say("board.seconds", seconds=max(standing.fit_seconds, 0.001)),
            clipped(describe_settings(standing.settings), LONGEST_SETTINGS),
        )

    return Leaderboard(
        [entry(standing) for standing in result.standings],
        say(f"metric.{metric.name}"),
        say(f"metric.{other}"),
        (score(start, metric), score(end, metric)),
        {say.title(name): reason for name, reason in result.failures.items()},
        _method(result, say),
    )


def _scale(result: Comparison) -> tuple[float, float]:
    """Ends in whole hundredths. A distant baseline is left off, or it would squeeze the rest."""
    bounds = [bound for standing in result.learners for bound in standing.interval]
    with_baseline = [*bounds, *result.baseline.interval]
    if max(with_baseline) - min(with_baseline) <= 4 * (max(bounds) - min(bounds)):
        bounds = with_baseline
    start, end = math.floor(min(bounds) * 100), math.ceil(max(bounds) * 100)
    return start / 100, max(end, start + 1) / 100


def _remark(standing: Standing, is_weak: bool, say: Words) -> str:
    remarks = []
    if standing.leaves:
        remarks.append(say("board.leaves", count=round(standing.leaves)))
    if standing.sample:
        remarks.append(say("board.sample", rows=standing.sample))
    if is_weak:
        remarks.append(say("board.weak"))
    if missed := standing.evaluation.never_predicted:
        remarks.append(say("board.never", labels=say.listed(map(say.quoted, missed))))
    return " · ".join(remarks)


def _method(result: Comparison, say: Words) -> list[str]:
    scheme = result.scheme
    sentences = [say(f"scheme.{scheme.kind}", splits=scheme.splits, rows=scheme.scored_rows)]
    if scheme.group:
        sentences.append(say("scheme.group", column=say.quoted(scheme.group)))
    if scheme.time:
        sentences.append(say("scheme.time", column=say.quoted(scheme.time)))
    if result.metric.is_loss:
        sentences.append(say("scheme.lower_is_better"))
    return sentences

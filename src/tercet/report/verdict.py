"""The finding in a sentence, what qualifies it, and the figures that carry it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from tercet.phrases import Message
from tercet.report.headline import Headline, Tile, figures
from tercet.report.subject import Subject
from tercet.report.words import Words

if TYPE_CHECKING:
    from tercet.selection.comparison import Comparison

GRAVE_NOTES = ("datasets.leak", "datasets.many_classes")


class Verdict(NamedTuple):
    finding: str
    details: list[str]
    cautions: list[str]  # reasons not to take the finding at face value
    tiles: list[Tile]
    readable: str = ""  # the best model that a person can read, and what choosing it costs


def is_grave(note: str) -> bool:
    """Whether a note puts the verdict in doubt."""
    return isinstance(note, Message) and note.key in GRAVE_NOTES


def verdict(subject: Subject, headline_type: type[Headline[Any]], say: Words) -> Verdict:
    grave = [say.note(note) for note in subject.notes if is_grave(note)]
    if not subject.evaluations:
        learner = say.learner(subject.model.learner)
        finding = say("verdict.unscored", learner=learner, rows=subject.trained_rows)
        return Verdict(finding, [], [say("verdict.no_rows_held_out"), *grave], [])
    result = subject.comparison
    headline = headline_type(subject.evaluation, say, result and result.baseline.evaluation)
    cautions, tiles = [*headline.cautions(), *grave], headline.tiles()
    if result is None:
        if not any(map(headline.beats_baseline, subject.evaluation.headline)):
            first = subject.evaluation.headline[0]
            cautions.append(say("verdict.near_baseline", **headline.facts(first)))
        details = [say("verdict.if_unseen")] * (subject.kind == "evaluate") + headline.details()
        return Verdict(headline.finding(subject.kind), details, cautions, tiles)

    lead = headline.lead_metric(result.metric)
    if result.leader in result.no_better_than_baseline:
        return Verdict(say("verdict.weak", **headline.facts(lead)), [], cautions, tiles)
    finding = say(
        "verdict.best" if len(result.learners) > 1 else "verdict.only", **headline.facts(lead)
    )
    details = list(_rivals(result, say))
    if lead is not result.metric:
        details.insert(0, say("verdict.ranked_by", **headline.facts(result.metric)))
    return Verdict(finding, details + headline.details(), cautions, tiles, _readable(result, say))


def _rivals(result: Comparison, say: Words) -> Iterator[str]:
    leader, *tied = result.tied
    if leader.name == "blend":
        members = (
            say("verdict.member", learner=say.learner(name), weight=weight)
            for name, weight in leader.settings.items()
        )
        yield say("verdict.blend", members=say.listed(members))
    if tied:
        yield say("verdict.tied", others=say.listed(say.learner(other.name) for other in tied))
    elif len(result.learners) > 1:
        yield say("verdict.clear")
    if failed := [say.learner(name) for name in result.failures]:
        yield say("verdict.failed", learners=say.listed(failed))


def _readable(result: Comparison, say: Words) -> str:
    readable, leader = result.best_readable, result.leader
    if readable is None:
        return ""
    if readable is leader:
        return say("verdict.leader_readable")
    own, best = (figures(one.evaluation, result.shown_metrics, say) for one in (readable, leader))
    costs = (say("verdict.against", metric=name, own=own[name], best=best[name]) for name in own)
    key = "verdict.readable_tied" if readable in result.tied else "verdict.readable"
    return say(key, learner=say.learner(readable.name), costs=list(costs))

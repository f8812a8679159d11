"""What each learner's worked solution is written on."""

from collections.abc import Sequence
from typing import Any

from tercet.explain.steps.document import Block, Heading, Paragraph, Table, Working
from tercet.explain.wording import Wording
from tercet.features import Scaling
from tercet.features.scaling import BLANK
from tercet.phrases import Phrases
from tercet.trainers.training_set import TrainingSet

MOST_TERMS = 8  # written out in one sum
MOST_LINES = 40  # of any table


def figure(value: float) -> str:
    """Four places, or three digits of a number that four places would lose."""
    if abs(value) < 1e-12:
        return "0.0000"
    return f"{value:.4f}" if 5e-4 <= abs(value) < 1e9 else f"{value:.2e}"


def factor(value: float) -> str:
    """A figure that may follow an operator."""
    text = figure(value)
    return f"({text})" if text.startswith("-") else text


def summed(terms: Sequence[str]) -> str:
    return " + ".join([*terms[:MOST_TERMS], *["…"] * (len(terms) > MOST_TERMS)])


class Sheet:
    """Collects blocks. Methods that take a `key` look it up among the steps' own phrases."""

    def __init__(self, data: TrainingSet, rows: Sequence[int], lang: str) -> None:
        self.data = data
        self.row_numbers = [str(row) for row in rows]  # as the user's table counts them
        self.words = Wording(data.schema, data.target_type, lang, data.target)
        self.say = Phrases(lang, "steps")
        self.blocks: list[Block] = []

    def heading(self, level: int, key: str, /, **values: Any) -> None:
        self.blocks.append(Heading(level, self.say(key, **values)))

    def write(self, key: str, /, **values: Any) -> None:
        self.blocks.append(Paragraph(self.say(key, **values)))

    def work(self, *lines: str) -> None:
        self.blocks.append(Working(list(lines)))

    def table(self, header: list[str], rows: list[list[str]], align: str = "<>") -> None:
        self.blocks.append(Table(header, rows, align))

    def headers(self, *names: str) -> list[str]:
        return [self.say(f"header.{name}") for name in names]

    def note_omitted(self, shown: int, total: int) -> None:
        if total > shown:
            self.write("sheet.omitted", count=total - shown)

    def describe_inputs(self, scaling: Scaling, most: int) -> None:
        """Say what x1, x2, ... are, for a network or an SVM."""
        names = [self._scaled(scaling, n) for n in range(min(len(scaling.numeric), most))]
        for column, code in zip(scaling.indicator_column, scaling.indicator_code, strict=True):
            if len(names) < most:
                cell = self.words.cell(column, float("nan") if code == BLANK else code)
                names.append(self.say("sheet.indicator", cell=cell))
        self.write("sheet.inputs")
        self.work(*(f"x{place} = {name}" for place, name in enumerate(names, 1)))
        self.note_omitted(len(names), scaling.width)

    def _scaled(self, scaling: Scaling, place: int) -> str:
        name = self.words.name(scaling.numeric[place])
        if scaling.spread[place]:
            name = self.say("sheet.compressed", name=name)
        if scaling.center[place]:
            name = f"({name} − {factor(scaling.center[place])})"
        return name if scaling.factor[place] == 1 else f"{name} × {figure(scaling.factor[place])}"

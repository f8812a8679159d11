"""What new rows held that their schema did not expect."""

from collections import Counter
from dataclasses import dataclass, field

from tercet.errors import DataError
from tercet.phrases import message

ENOUGH_ROWS = 5  # to tell a column that was lost from a few blanks


@dataclass
class Surprises:
    """Counted by column over any number of batches, so that each kind gets one note."""

    unseen: Counter[str] = field(default_factory=Counter)
    n_new_values: Counter[str] = field(default_factory=Counter)  # in the latest batch with any
    unreadable: Counter[str] = field(default_factory=Counter)
    readable: Counter[str] = field(default_factory=Counter)
    examples: dict[str, object] = field(default_factory=dict)
    wordy: set[str] = field(default_factory=set)  # columns that had many words in training too
    n_rows: int = 0
    # The rows of batches in which a column that had no blanks in training had nothing else.
    blank: Counter[str] = field(default_factory=Counter)
    # By kind, the decimal mark or date order that the user gave, or that the table has shown.
    notation: dict[str, str | None] = field(default_factory=dict)
    usual_mark: str | None = None  # the decimal mark that is usual in the file's format
    read_by: dict[str, str] = field(default_factory=dict)  # by column, the notation so far

    def add(self, other: Surprises) -> None:
        self.unseen += other.unseen
        self.unreadable += other.unreadable
        self.readable += other.readable
        self.examples = other.examples | self.examples
        self.wordy |= other.wordy
        self.n_rows += other.n_rows
        self.blank += other.blank

    def notes(self) -> list[str]:
        """The notes, or an error if a column can no longer be the one that was learned from."""
        for name, count in self.unreadable.items():
            if count > self.readable[name] and name not in self.wordy:
                raise DataError(message("features.now_text", name=name, cell=self.examples[name]))
        lost = [name for name, count in self.blank.items() if count == self.n_rows >= ENOUGH_ROWS]
        if lost:
            raise DataError(message("features.now_blank", count=len(lost), columns=lost))
        return [
            message(
                f"features.{kind}",
                count=counts.total(),
                columns=[
                    message("features.cells", name=name, count=n, cell=self.examples[name])
                    for name, n in counts.most_common()
                ],
            )
            for kind, counts in (("unseen", self.unseen), ("strays", self.unreadable))
            if counts
        ]

"""The largest inputs that Tercet takes. Each is set above real use and checked before the work."""

from dataclasses import dataclass

from tercet.errors import LimitError
from tercet.phrases import Message, message

# The usual subjects of a check.
TABLE = message("limits.the_table")
TABLE_SO_FAR = message("limits.the_table_so_far")
MODEL = message("limits.the_model")
TARGET = message("limits.the_target")


@dataclass(frozen=True)
class Limit:
    most: int
    phrase: str  # it names the remedy, and takes `subject`, `amount` and `most`

    def check(self, amount: int, subject: Message | str) -> None:
        """`subject` is what has too much: a message such as `TABLE`, or a file's name."""
        if amount > self.most:
            raise LimitError(message(self.phrase, subject=subject, amount=amount, most=self.most))


CLASSES = Limit(5_000, "limits.classes")
SVM_CLASSES = Limit(1_000, "limits.svm_classes")
COLUMNS = Limit(100_000, "limits.columns")
CATEGORIES = Limit(1_000_000, "limits.categories")
DENSE_CELLS = Limit(500_000_000, "limits.dense_cells")
WEIGHTS = Limit(250_000_000, "limits.weights")
MODEL_BYTES = Limit(2 * 2**30, "limits.model_bytes")
WORKBOOK_BYTES = Limit(2 * 2**30, "limits.workbook_bytes")
SHEET_CELLS = Limit(100_000_000, "limits.sheet_cells")
SHEET_ROWS = Limit(1_048_576, "limits.sheet_rows")
LINE_LENGTH = Limit(20_000_000, "limits.line_length")
NUMBERS_AS_TEXT = Limit(5_000_000, "limits.numbers_as_text")

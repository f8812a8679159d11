"""The largest inputs that Tercet takes. Each is set above real use and checked before the work."""

from dataclasses import dataclass

from tercet.errors import LimitError


@dataclass(frozen=True)
class Limit:
    most: int
    of_what: str
    remedy: str

    def check(self, amount: int, subject: str) -> None:
        if amount > self.most:
            raise LimitError(
                f"{subject} has {amount:,} {self.of_what}, and the limit is {self.most:,}. "
                f"{self.remedy}"
            )


CLASSES = Limit(5_000, "classes", "Check that the target is the right column.")
COLUMNS = Limit(100_000, "columns", "Keep fewer columns.")
CATEGORIES = Limit(1_000_000, "categories", "Leave the column out, or group its values.")
DENSE_CELLS = Limit(
    500_000_000,
    "cells when made dense",
    "Keep fewer rows or columns, or give SVMClassifier a SciPy sparse matrix.",
)
WEIGHTS = Limit(250_000_000, "weights", "Use smaller hidden layers, or fewer categories.")
MODEL_BYTES = Limit(2 * 2**30, "bytes when unpacked", "Train a smaller model.")
WORKBOOK_BYTES = Limit(2 * 2**30, "bytes when unpacked", "Save the sheet as CSV or Parquet.")
SHEET_CELLS = Limit(
    100_000_000,
    "cells up to its last used row and column",
    "Delete the rows and columns beyond the table, or save the sheet as CSV.",
)
SHEET_ROWS = Limit(1_048_576, "rows for one sheet", "Write CSV or Parquet instead.")
LINE_LENGTH = Limit(20_000_000, "characters", "Check that the file is a table.")
NUMBERS_AS_TEXT = Limit(
    5_000_000, "numbers to write out as SQL or Python", "Export it to ONNX, or train a smaller one."
)

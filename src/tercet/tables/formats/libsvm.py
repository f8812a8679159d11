"""LIBSVM's sparse files: on each line a label, then index:value pairs."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from tercet import limits
from tercet.errors import DataError
from tercet.phrases import message
from tercet.tables.formats.raw import RawTable, batch_rows
from tercet.tables.formats.text import blocks, open_text
from tercet.tables.options import ExpectedColumns

LABEL = "label"
_LINE = re.compile(r"[-+]?[\d.]+(?:\s+qid:\d+)?(?:\s+\d+:[-+.\w]+)*")
_INDEX = r"\s[0-9]+:"


def is_libsvm(head: list[str]) -> bool:
    records = _records(head)[:20]
    # Times of day (12:30) have the same look, but a header, or a leading zero in the minutes.
    pairs = sum(":" in record and not re.search(r":0\d", record) for record in records)
    return 2 * pairs > len(records) and all(_LINE.fullmatch(record) for record in records[:3])


def read_libsvm(path: Path, encoding: str | None, expected: ExpectedColumns) -> RawTable:
    """A file omits its zeros, so it also has every expected column that it never mentions."""
    n_rows, indices = 0, {1}
    indices |= {
        int(m[1]) for name in expected.needed if (m := re.fullmatch(r"feature_(\d+)", name))
    }
    for records in _record_blocks(path, encoding):
        found = pl.Series(records, dtype=pl.String).str.extract_all(_INDEX).explode()
        indices |= {int(text[:-1][:18]) for text in found.drop_nulls().unique()}
        n_rows += len(records)
    first, last = min(indices), max(indices)
    limits.COLUMNS.check(last, limits.TABLE)
    names = [f"feature_{index}" for index in range(first, last + 1)]

    def batches() -> Iterator[pl.DataFrame]:
        size = batch_rows(len(names))
        for records in _record_blocks(path, encoding):
            for start in range(0, len(records), size):
                yield _dense(records[start : start + size], first, names)

    return RawTable([*names, LABEL], batches, count_rows=lambda: n_rows)


def _records(lines: list[str]) -> list[str]:
    return [record for line in lines if (record := line.partition("#")[0].strip())]


def _record_blocks(path: Path, encoding: str | None) -> Iterator[list[str]]:
    with open_text(path, encoding) as file:
        for block in blocks(file):
            yield _records(block.split("\n"))


def _dense(records: list[str], first: int, names: list[str]) -> pl.DataFrame:
    from sklearn.datasets import load_svmlight_file

    # scikit-learn would turn the labels into floats, and +1 into 1.0, so it sees none of them.
    labels = [record.split(maxsplit=1)[0] for record in records]
    pairs = [f"0{record[len(label) :]}" for record, label in zip(records, labels, strict=True)]
    try:
        matrix, _ = load_svmlight_file(
            io.BytesIO("\n".join(pairs).encode()), n_features=first + len(names), zero_based=True
        )
    except (ValueError, OverflowError) as error:
        raise DataError(message("formats.bad_libsvm", reason=error)) from None
    values = pl.DataFrame(matrix[:, first:].toarray(order="F"), names, orient="row")
    return values.hstack([pl.Series(LABEL, labels)])

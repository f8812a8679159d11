"""Formulas that test and convert a cell's text, for each engine.

DuckDB and PostgreSQL read every cell by way of its text, so that a 4-byte or NUMERIC 2.45 becomes
the double 2.45, and test it with the shared patterns. SQLite has no patterns but GLOB's.
"""

from typing import NamedTuple

from tercet.export.notation import GROUPED_NUMBER, ISO_DATE, PLAIN_NUMBER
from tercet.export.sql.dialects import DUCKDB, POSTGRES, SQLITE


class CellReaders(NamedTuple):
    """In each formula, `{cell}` stands for a column or its text."""

    text: str  # of a column of any type, to be compared byte by byte whatever its collation
    number_source: str  # a column that should hold plain numbers, as `is_plain` takes it
    is_typed: str  # whether the column holds a number, and not its text
    is_plain: str
    is_grouped: str
    has_any_of: str  # of the {characters}, written as inside a character class
    is_date: str
    microseconds_since_1970: str
    is_clock: str  # by the {pattern}, or with at least so many {colons}
    clock_microseconds: str
    translated: str  # each character of `variants` becomes its like in `folded`, or else nothing


def _matches(pattern: str) -> str:
    return f"{{cell}} ~ '^({pattern.replace('{', '{{').replace('}', '}}')})$'"


_TRIMMED = "trim(CAST({cell} AS TEXT), ' ')"
_IN_UTC = (  # text with no offset is in UTC, whatever the connection's time zone
    "CAST({cell} || CASE WHEN length({cell}) = 10 THEN ' 00:00:00Z'\n"
    "  WHEN {cell} ~ '^.*:.*[-+Z].*$' THEN '' ELSE 'Z' END AS TIMESTAMPTZ)"
)

_DUCKDB = CellReaders(
    text=_TRIMMED + ' COLLATE "C"',
    number_source=_TRIMMED + ' COLLATE "C"',
    is_typed="typeof({cell}) !~ 'VARCHAR.*|ENUM.*'",
    is_plain=_matches(PLAIN_NUMBER),
    is_grouped=_matches(GROUPED_NUMBER),
    has_any_of="regexp_matches({cell}, '[{characters}]')",
    is_date=_matches(ISO_DATE),
    microseconds_since_1970=f"epoch_us({_IN_UTC})",
    is_clock="{cell} ~ '^([0-9]+ days?|([0-9]+ days? )?{pattern})$'",
    clock_microseconds="epoch_us(CAST({cell} AS INTERVAL))",
    translated="translate({cell}, variants, folded)",
)

# A date's text follows DateStyle, and money's follows lc_monetary. JSON's follows neither.
_POSTGRES_TEXT = (
    "trim(CASE CAST(pg_typeof({cell}) AS TEXT)\n"
    "  WHEN 'money' THEN CAST(CAST(CAST(CAST({cell} AS TEXT) AS MONEY) AS NUMERIC) AS TEXT)\n"
    "  ELSE to_jsonb({cell}) #>> '{{}}' END, ' ') COLLATE \"C\""
)
_POSTGRES = _DUCKDB._replace(
    text=_POSTGRES_TEXT,
    number_source=_POSTGRES_TEXT,
    is_typed="(jsonb_typeof(to_jsonb({cell})) = 'number'\n"
    "  OR CAST(pg_typeof({cell}) AS TEXT) = 'money')",
    has_any_of="{cell} ~ '[{characters}]'",
    microseconds_since_1970=f"1000000 * extract(epoch FROM {_IN_UTC})",
    clock_microseconds="1000000 * extract(epoch FROM CAST({cell} AS INTERVAL))",
)

_FRACTION = "CASE WHEN substr({cell}, 20, 1) = '.' THEN CAST(substr({cell}, 20) AS REAL) ELSE 0 END"
_AFTER_HOURS = "substr({cell}, instr({cell}, ':'))"
_SQLITE = CellReaders(
    # A cast would keep only 15 digits.
    text=f"CASE typeof({{cell}}) WHEN 'real' THEN quote({{cell}}) ELSE {_TRIMMED} END",
    number_source="{cell}",
    is_typed="typeof({cell}) <> 'text'",
    is_plain="CAST({cell} AS NUMERIC) = {cell} AND abs(CAST({cell} AS REAL)) < 1e308",
    is_grouped="CAST(replace({cell}, ',', '') AS NUMERIC) = replace({cell}, ',', '')\n"
    "  AND {cell} || '.' GLOB printf('%,d', replace({cell}, ',', '')) || '[.e]*'\n"
    "  AND {cell} NOT GLOB '*[.e]*,*' AND {cell} NOT GLOB '*e[+0-9]*'",
    has_any_of="{cell} GLOB '*[{characters}]*'",
    is_date="{cell} GLOB '[1-9]???-*' AND julianday({cell}) > 0\n"
    "  AND date(substr({cell}, 1, 10), '+0 days') = substr({cell}, 1, 10)",
    # Its own dates stop at milliseconds.
    microseconds_since_1970=f"round((julianday({{cell}}) - 2440587.5) * 86400\n  - {_FRACTION})"
    f" * 1e6\n  + round({_FRACTION} * 1e6)",
    is_clock="{cell} GLOB '*[0-9]{colons}*' AND {cell} GLOB '[-0-9]*'\n"
    "  AND substr({cell}, 2) NOT GLOB '*[^0-9:.]*'\n"
    f"  AND {{cell}} NOT GLOB '*.*:*' AND time('00' || {_AFTER_HOURS}) IS NOT NULL",
    clock_microseconds="CASE WHEN {cell} LIKE '-%' THEN -1 ELSE 1 END * round(1e6 * (\n"
    f"  3600 * abs(CAST({{cell}} AS INTEGER)) + 60 * substr({_AFTER_HOURS}, 2, 2)\n"
    f"  + substr({_AFTER_HOURS}, 5)))",
    translated="(WITH RECURSIVE letters (done, rest) AS (SELECT '', {cell} UNION ALL\n"
    "  SELECT done || CASE instr(variants, substr(rest, 1, 1)) WHEN 0 THEN substr(rest, 1, 1)\n"
    "    ELSE substr(folded, instr(variants, substr(rest, 1, 1)), 1) END, substr(rest, 2)\n"
    "  FROM letters WHERE rest <> '') SELECT done FROM letters WHERE rest = '')",
)

READERS = {SQLITE: _SQLITE, DUCKDB: _DUCKDB, POSTGRES: _POSTGRES}

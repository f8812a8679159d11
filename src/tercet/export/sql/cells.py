"""The first steps of a query, from the table's columns to clean cells.

`texts` takes each cell's text, `plain` strips a number's unit and folds a category's spelling, and
`cells` gives doubles, days, seconds and categories as text, under the table's own names.
"""

from collections import defaultdict
from collections.abc import Mapping
from math import inf
from typing import NamedTuple

from tercet.export.notation import WORD_CHARACTERS, NumberForm, clock_pattern, wanted_size
from tercet.export.spellings import BLANKS, Folding, Spellings
from tercet.export.sql.dialects import SqlDialect, exact
from tercet.export.sql.query import NEWLINE, Query, cases
from tercet.export.sql.readers import READERS
from tercet.features import Column

_GAP = "  "  # between the spellings of a blank: no folded text has two spaces in a row
_SPACE_RUNS = 5  # each pass halves a run of spaces


class CellFormulas(NamedTuple):
    """One column in each of the three steps."""

    text: str
    plain: str
    cell: str


def add_cells(query: Query, columns: Mapping[int, Column]) -> None:
    folding = Folding.for_columns(columns.values())
    formulas = {
        at: CellReader(query, column, f"c{at}", folding).formulas()
        for at, column in columns.items()
    }
    nothing = {"unused": "0"}
    query.texts = {f"c{at}": own.text for at, own in formulas.items()} or nothing
    _add_notation(query, folding, any(column.categories for column in columns.values()))
    plain = {f"c{at}": own.plain for at, own in formulas.items()}
    query.step("plain", "texts CROSS JOIN notation", plain | {"blanks": "blanks"})
    cells = {query.cell(at): own.cell for at, own in formulas.items()}
    query.step("cells", "plain", cells or nothing, query.dialect.select_cells)


def category_text(column: Column, code: int) -> str:
    """A category as the step `cells` gives it."""
    return str(column.categories[code]).strip(" ")


def _add_notation(query: Query, folding: Folding, folds: bool) -> None:
    constants = {"blanks": _GAP.join(["", *BLANKS, ""])}
    if folds:  # the characters that fold to nothing come last, where `folded` has ended
        variants = sorted(folding.one_for_one, key=lambda x: not folding.usual[x])
        constants["variants"] = "".join(variants)
        constants["folded"] = "".join(map(folding.usual.__getitem__, variants))
    texts = (f"{query.dialect.spelled_out(text)} AS {name}" for name, text in constants.items())
    query.add("notation", "SELECT " + f",{NEWLINE}".join(texts))


class CellReader:
    def __init__(self, query: Query, column: Column, name: str, folding: Folding) -> None:
        self.dialect: SqlDialect = query.dialect
        self.readers, self.folding = READERS[query.dialect], folding
        self.column, self.name = column, name
        self.source = f"{query.row}.{query.dialect.identifier(column.name)}"

    def formulas(self) -> CellFormulas:
        text = self._apply(self.readers.text, self.source)
        match self.column.kind:
            case "numeric":
                return self._number(text)
            case "date":
                days = self._microseconds(self.readers.microseconds_since_1970, "86400e6")
                branches = [(self._apply(self.readers.is_date), days)]
                return CellFormulas(text, self.name, self._measure(branches, "an ISO date"))
            case "time":
                colons = ":??:" if self.column.notation == "ms" else ":"
                pattern = clock_pattern(self.column)
                is_clock = self._apply(self.readers.is_clock, pattern=pattern, colons=colons)
                branches = [(is_clock, self._microseconds(self.readers.clock_microseconds, "1e6"))]
                return CellFormulas(text, self.name, self._measure(branches, "a time as 13:05:00"))
        if not self.column.categories:  # it was all blank in training
            return CellFormulas("0", self.name, f"CAST(NULL AS {self.dialect.double})")
        spellings = Spellings.of(self.column, self.folding)
        return CellFormulas(text, self._folded(spellings), self._category(spellings))

    def _apply(self, formula: str, cell: str = "", **others: str) -> str:
        return formula.replace("\n", NEWLINE).format(cell=cell or self.name, **others)

    def _is_blank(self, key: str) -> str:
        return self.dialect.contains("blanks", f"'{_GAP}' || {key} || '{_GAP}'")

    def _double(self, value: str) -> str:
        return f"CAST({value} AS {self.dialect.double})"

    def _microseconds(self, formula: str, unit: str) -> str:
        return f"{self._double(self._apply(formula))} / {unit}"

    def _refusal(self, wanted: str, kind: str) -> str:
        return self.dialect.fail(f"{self.column.name} needs {wanted}", self.name, kind)

    def _measure(self, branches: list[tuple[str, str]], wanted: str) -> str:
        """The first branch that reads the cell; or a blank; or an error."""
        is_filled = f"NOT {self._is_blank(f'lower(trim({self.name}))')}"
        return cases([*branches, (is_filled, self._refusal(wanted, self.dialect.double))])

    def _number(self, text: str) -> CellFormulas:
        form, name, literal = NumberForm.of(self.column), self.name, self.dialect.literal
        wanted, plain = "a number as in training", name
        if form.currency:
            signed = f"replace({plain}, {literal('-' + form.currency)}, '-')"
            is_zero = f"replace({plain}, ' ', '') = {literal(form.currency + '-')}"
            plain = f"trim(replace({signed}, {literal(form.currency)}, ' '))"
            plain = cases([(is_zero, "'0'")], plain)
        if form.unit:
            rest = f"length({plain}) - {len(form.unit)}"
            has_unit = f"{rest} > 0 AND substr({plain}, {rest} + 1) = {literal(form.unit)}"
            bare = f"trim(substr({plain}, 1, {rest})) || {literal(form.power)}"
            plain = cases([(has_unit, bare)], plain)
        if form.decimal_comma:
            is_typed = self._apply(self.readers.is_typed, self.source)
            text = cases([(is_typed, f"replace({text}, '.', ',')")], text)
            plain = f"replace(replace(replace({plain}, '.', '|'), ',', '.'), '|', ',')"
        if plain == name:
            text = self._apply(self.readers.number_source, self.source)
        else:
            plain = cases([(f"NOT {self._is_blank(f'lower({name})')}", plain)])

        branches = [(self._apply(self.readers.is_plain), self._of_usual_size(form, name))]
        if form.grouped:
            ungrouped = self._of_usual_size(form, f"replace({name}, ',', '')")
            branches.append((self._apply(self.readers.is_grouped), ungrouped))
        if form.wordy:
            has_more = self._apply(self.readers.has_any_of, characters=f"^{WORD_CHARACTERS}")
            branches.append((f"NOT {has_more}", "NULL"))
        return CellFormulas(text, plain, self._measure(branches, wanted))

    def _of_usual_size(self, form: NumberForm, text: str) -> str:
        number = self._double(text)
        if form.least_bare:
            is_strange = f"abs({number}) < {exact(form.least_bare)} AND {number} <> 0"
        elif form.most_bare < inf:
            is_strange = f"abs({number}) > {exact(form.most_bare)} AND {text} NOT LIKE '%e-2'"
        else:
            return number
        refusal = self._refusal(wanted_size(self.column), self.dialect.double)
        return cases([(is_strange, refusal)], number)

    def _folded(self, spellings: Spellings) -> str:
        """A category as it was in training, or else a space and the cell's folded text."""
        text = self._apply(self.readers.translated)
        for letter in sorted(self.folding.usual.keys() - self.folding.one_for_one):
            text = f"replace({text}, '{letter}', '{self.folding.usual[letter]}')"
        for _ in range(_SPACE_RUNS):
            text = f"replace({text}, '  ', ' ')"
        is_exact = self.dialect.among(self.name, spellings.exact)
        return cases([(is_exact, self.name)], f"' ' || trim({text}, ' ')")

    def _category(self, spellings: Spellings) -> str:
        """An unseen cell keeps its folded text, which equals no category."""
        name, refusal = self.name, self._refusal("a category spelled as in training", "TEXT")

        def answer(code: int | None) -> str:
            return (
                refusal if code is None else self.dialect.literal(category_text(self.column, code))
            )

        keys = defaultdict(list)
        for key, code in spellings.folded.items():
            keys[code].append(f" {key}")
        branches = [(f"{name} IS NULL OR {name} NOT LIKE ' %'", name)]
        # A longer list would be a join to DuckDB.
        branches += [
            (self.dialect.among(name, own[start : start + 4]), answer(code))
            for code, own in keys.items()
            for start in range(0, len(own), 4)
        ]
        key = f"substr({name}, 2)"
        branches.append((self._is_blank(key), "NULL"))
        if spellings.numbers:
            numbers = [
                (f"{self._double(key)} = {exact(number)}", answer(code))
                for number, code in spellings.numbers.items()
            ]
            # The code 1E3 is not 1000. In the text of a double, an exponent has a sign.
            no_code = f"({name} NOT LIKE '%e%' OR {name} LIKE '%e-%' OR {name} LIKE '%e+%')"
            is_number = f"{self._apply(self.readers.is_plain, key)} AND {no_code}"
            branches.append((is_number, cases(numbers, name)))
        is_rare = self._apply(self.readers.has_any_of, characters=self.folding.rare)
        if spellings.chinese:
            known = self.dialect.literal(" ".join(["", *spellings.chinese, ""]))
            unspaced = f"' ' || replace({name}, ' ', '') || ' '"
            is_rare += f" OR {self.dialect.contains(known, unspaced)}"
        return cases([*branches, (is_rare, refusal)], name)

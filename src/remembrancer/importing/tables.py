"""Reads CSV and TSV as spreadsheets save them: a note for each row."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from remembrancer.errors import InvalidInput
from remembrancer.importing.lists import TEXT_FIELDS, Listed
from remembrancer.importing.notes import Note

SUFFIXES = frozenset({".csv", ".tsv"})

_DELIMITERS = ",;\t"
# Excel's way of naming the delimiter.
_NAMED_DELIMITER = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
# As it is copied from a chat.
_FENCED = re.compile(r"```\w*\n(.*)```", re.DOTALL)
_ROWS_TRIED = 30
_ROWS_ABOVE = 5


@dataclass(frozen=True)
class Table:
    text: str
    delimiter: str
    # Empty for a single column with no header.
    columns: list[str]
    # Counted from 1. What stands above the header is a title, not data.
    header_row: int = 0

    @property
    def text_column(self) -> str | None:
        return next((name for name in TEXT_FIELDS if name in self.columns), None)

    @property
    def rows_above(self) -> int:
        return sum(map(any, islice(_rows(self.text, self.delimiter), max(self.header_row - 1, 0))))

    def entries(self) -> Iterator[tuple[int, Listed]]:
        """Each row after its number. Blank rows, and the header where it is repeated, are left out."""
        number = 0
        try:
            for number, cells in enumerate(_rows(self.text, self.delimiter), start=1):
                if number > self.header_row and any(cells) and _names(cells) != self.columns:
                    yield number, self._entry(cells)
        except csv.Error as error:
            yield number + 1, InvalidInput(f"it is not valid CSV ({error}). Nothing after it can be read.")

    def _entry(self, cells: list[str]) -> Listed:
        if not self.columns:
            return Note(", ".join(filter(None, cells)))
        if any(cells[len(self.columns) :]):
            return InvalidInput(f"it has more cells than the header. Put quotes around text with {self.delimiter!r}.")
        fields: dict[str, str] = {}
        for position, (name, cell) in enumerate(zip(self.columns, cells, strict=False), start=1):
            if cell:
                fields[name if name and name not in fields else f"{name or 'column'} {position}"] = cell
        return Note(fields.pop(self.text_column or "", ""), fields, states_properties=True)


def table_in(text: str) -> Table:
    """Which delimiter a spreadsheet writes depends on its language, so the one that fits the rows best is taken."""
    text = fenced[1] if (fenced := _FENCED.fullmatch(text.strip())) else text
    named = _NAMED_DELIMITER.match(text)
    text = text[named.end() :] if named else text
    readings = [_reading(text, delimiter) for delimiter in (named[1] if named else _DELIMITERS)]
    return max(readings, key=lambda reading: reading[0])[1]


def _reading(text: str, delimiter: str) -> tuple[tuple[int, ...], Table]:
    """The table as this delimiter gives it, after a rank of how well it fits."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(islice(_rows(text, delimiter), _ROWS_TRIED))
    filled = [sum(map(bool, cells)) for cells in rows]
    widest = max(filled, default=0)
    # A title, or a line such as "Exported,2024-05-07", fills fewer cells than the header does.
    full = next((at for at, count in enumerate(filled) if count and count >= widest - (widest > 3)), 0)
    # Further down, a cell such as "note" is data, unless a blank row sets off what is above.
    openings = (at for at in range(min(len(rows), full + _ROWS_ABOVE)) if at <= full or not filled[at - 1])
    named = [at for at in openings if set(_names(rows[at])) & set(TEXT_FIELDS)]
    if not rows:
        return (0, 0, 0), Table(text, delimiter, [])
    header = max(named, key=filled.__getitem__, default=full)
    below = [len(cells) for cells in rows[header + 1 :] if any(cells)]
    # Some programs leave out a row's last cells if they are empty.
    fitting = sum(min(2, len(rows[header])) <= width <= len(rows[header]) for width in below)
    if named or (widest > 1 and (2 * fitting > len(below) or not below)):
        return (2 if named else 1, fitting, filled[header]), Table(text, delimiter, _names(rows[header]), header + 1)
    return (0, len(rows), -widest), Table(text, delimiter, [])


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    # Strict, so that a quotation mark that is never closed does not swallow the rows after it.
    for cells in csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True):
        yield [cell.strip() for cell in cells]


def _names(cells: list[str]) -> list[str]:
    return [" ".join(cell.lower().split()) for cell in cells]

"""Numbers and yes/no marks as people type them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from zslearn.core.errors import InputError
from zslearn.core.names import as_name
from zslearn.core.types import Array
from zslearn.tables.suffixes import IMAGES

YES = frozenset({"yes", "y", "true", "t", "x", "✓", "✔", "✅", "ja", "oui", "sí", "wahr", "vrai", "1"})
NO = {"no", "n", "false", "f", "-", "–", "✗", "✘", "❌", "nein", "non", "falsch", "faux", "0"}
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "?", "inf", "-inf"})
SPACES = " \t\r\n\0\xa0\u200b\u202f\u3000\ufeff"
RANGE = r"^(\d[\d.,]*) ?(?:-|–|to) ?(\d[\d.,]*)( ?[^\d\s-]*)$"

_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_DATE = re.compile(r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d{4})([ T]\d.*)?")
_QUANTITY = re.compile(
    r"(?P<sign>[-+]?) ?(?P<currency>[$€£¥]?) ?(?P<late_sign>-?)(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)"
    r"(?P<exponent>e[-+]?\d+)? ?(?P<unit>[%$€£¥]|°?[^\W\d]{1,6}(?:/[^\W\d]{1,3})?|)"
)
_DIGITS = {
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}([{other}' ]\d{{3}})+)([{mark}]\d*)?")
    for mark, other in (".,", ",.")
}
_DECIMAL_EVIDENCE = {
    mark: rf"^[^\d.,]{{0,3}}(0?[{mark}]\d+|[\d{other}' ]+[{mark}](\d{{1,2}}|\d{{4,}})|"
    rf"[\d{other}' ]{{4,}}[{mark}]\d+|\d{{1,3}}([{other}]\d{{3}}){{2,}})([eE][-+]?\d+)?[^\d.,]{{0,3}}$"
    for mark, other in (".,", ",.")
}
_SAMPLE = 64


def is_text(column: pa.Array) -> bool:
    return column.type in (pa.string(), pa.large_string())


def keyword(cell: str) -> str:
    """One spelling for `Forest`, `forest.` and the word in full-width letters."""
    return " ".join(unicodedata.normalize("NFKC", cell).casefold().split()).rstrip(".\ufe0f")


def unit(cell: str) -> str | None:
    """The unit of a number, which may be "". None for any other cell."""
    match = _match(cell)
    return match and match["currency"] + match["unit"]


def is_number(cell: str) -> bool:
    """Whether a cell is a number or a percentage, with either decimal mark."""
    return unit(cell) in ("", "%")


def is_image(cell: str) -> bool:
    return cell[cell.rfind(".") :].lower() in IMAGES


def kind(cell: str) -> str:
    """What a cell plainly is, or "" for words."""
    tests = {
        "date": _DATE.fullmatch(cell),
        "number": is_number(cell) or cell.lower() in MISSING,
        "image": is_image(cell),
        "quantity": _match(cell) or re.match(RANGE, cell),
        "mark": keyword(cell) in YES | NO,
    }
    return next((name for name, passed in tests.items() if passed), "")


def usual_kind(texts: list[str]) -> str:
    """The kind of most of the first few filled cells."""
    kinds = [kind(text) for text in texts[:20] if text.lower() not in MISSING]
    return next((name for name in set(kinds) if 2 * kinds.count(name) > len(kinds)), "")


def word_count(text: str) -> float:
    """Scripts without spaces count a word for two characters."""
    return max(len(text.split()), sum("\u0e00" <= c <= "\u9fff" for c in text) / 2)


@dataclass(eq=False)
class DecimalMark:
    """The mark that the user has `given`, else the one that cells show, else the `likely` one."""

    columns: Sequence[pa.Array]
    given: str | None = None
    likely: str | None = "."

    def of(self, column: pa.Array, name: str) -> str:
        if self.given or not is_text(column):
            return self.given or "."
        if len(marks := _marks([column[:_SAMPLE]])) == 1:
            return marks.pop()
        marked = column.filter(pc.or_(*(pc.match_substring(column, mark) for mark in ".,")))
        unclear = marked.filter(pc.match_substring_regex(marked, rf"^\D*{_AMBIGUOUS.pattern}\D*$"))
        if not len(unclear):
            return "."
        if len(marks := _marks([marked]) or set(self._shown)) == 1:
            return marks.pop()
        if self.likely and self.likely in unclear[0].as_py():
            return self.likely
        raise InputError(
            f"Column {name!r} holds {unclear[0].as_py()!r}, which may be a decimal or a number of "
            "thousands. Say which mark is the decimal one, with --decimal '.' or --decimal ','."
        )

    @cached_property
    def _shown(self) -> set[str]:
        return _marks(list(filter(is_text, self.columns)))


def _marks(columns: list[pa.Array]) -> set[str]:
    return {
        mark
        for mark, pattern in _DECIMAL_EVIDENCE.items()
        if any(pc.any(pc.match_substring_regex(column, pattern)).as_py() for column in columns)
    }


def numbers(column: pa.Array | list[str], mark: str = ".") -> Array:
    """A column's numbers, with NaN for every other cell. Only its usual unit counts."""
    column = pa.array(column, pa.string()) if isinstance(column, list) else column
    if not is_text(column):
        values = column.to_numpy(zero_copy_only=False)
        return np.asarray(
            values, np.result_type(values.dtype, "f4") if values.dtype.kind == "f" else "f8"
        )
    try:
        plain = (
            pc.replace_substring(pc.replace_substring(column, ".", " "), ",", ".")
            if mark == ","
            else column
        )
        return np.asarray(plain.cast("f8").to_numpy())
    except pa.ArrowInvalid:
        encoded = column.dictionary_encode()
    units = {cell: unit(cell) for cell in encoded.dictionary.to_pylist()}
    uses = Counter(own for cell, own in units.items() if own is not None and cell != "0")
    usual = min(uses, key=lambda own: (-uses[own], own), default="")
    values = [
        _value(cell, mark) if own == usual or cell == "0" else np.nan for cell, own in units.items()
    ]
    return np.array(values, dtype=np.float64)[encoded.indices.to_numpy()]


def flags(column: pa.Array) -> Array | None:
    """Yes and no as 1 and 0, if that is all. Where only the yeses are marked, an empty cell is a no."""
    if not is_text(column) or not {keyword(c) for c in column[:4].to_pylist()} <= YES | NO | MISSING:
        return None
    encoded = column.dictionary_encode()
    cells = [keyword(cell) for cell in encoded.dictionary.to_pylist()]
    if not set(cells) <= YES | NO | MISSING:
        return None
    yes = YES - {"x"} if set(cells) & set("✓✔✅") else YES
    blank = np.nan if set(cells) & NO else 0.0
    values = [float(c in yes) if c not in MISSING else np.nan if c else blank for c in cells]
    return np.array(values)[encoded.indices.to_numpy()]


def _match(cell: str) -> re.Match[str] | None:
    text = unicodedata.normalize("NFKC", cell[:49]).lower().replace("−", "-").replace("’", "'")
    return _QUANTITY.fullmatch(re.sub(r"^\((.*)\)$", r"-\1", text)) if len(cell) < 49 else None


def _value(cell: str, usual_mark: str) -> float:
    match, marks = _match(cell), sorted(_DIGITS, key=lambda mark: mark != usual_mark)
    if not match or not (mark := next((m for m in marks if _DIGITS[m].fullmatch(match["digits"])), "")):
        return np.nan
    digits = re.sub(rf"[^\d{mark}]", "", match["digits"]).replace(",", ".")
    sign = -1 if "-" in match["sign"] + match["late_sign"] else 1
    return sign * float(digits + (match["exponent"] or "")) / (100 if match["unit"] == "%" else 1)


def cell_text(value: object) -> str:
    """A typed cell of a workbook or of JSON, as text that reads back as the same value."""
    if isinstance(value, float):
        text = as_name(value)
        return f"{text}0" if _AMBIGUOUS.fullmatch(text.lstrip("-")) else text
    if isinstance(value, list):
        return "; ".join(map(cell_text, value))
    return "" if value is None else str(value).encode(errors="replace").decode().strip(SPACES)

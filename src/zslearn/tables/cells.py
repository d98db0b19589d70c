"""Numbers and yes/no marks as people type them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from zslearn.core.errors import InputError
from zslearn.core.names import as_name
from zslearn.core.types import Array

YES = frozenset({"yes", "y", "true", "t", "x", "✓", "✔", "✅", "ja", "oui", "sí", "wahr", "vrai", "1"})
NO = frozenset(
    {"no", "n", "false", "f", "-", "–", "✗", "✘", "❌", "nein", "non", "falsch", "faux", "0"}
)
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "?", "inf", "-inf"})
SPACES = " \t\r\n\0\xa0\u200b\u202f\u3000\ufeff"
AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")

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
_RANGE = r"^(\d[\d.,]*) ?(?:-|–|to) ?(\d[\d.,]*)( ?[^\d\s-]*)$"
_SAMPLE = 64


def is_text(column: pa.Array) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def keyword(cell: str) -> str:
    """One spelling for `Forest`, `forest.` and the word in full-width letters."""
    return " ".join(unicodedata.normalize("NFKC", cell).casefold().split()).rstrip(".\ufe0f")


def is_number(cell: str) -> bool:
    """Whether a cell is a number or a percentage, with either decimal mark."""
    match = _match(cell)
    return bool(match and match["unit"] in ("", "%"))


def decimal_marks(columns: Iterable[pa.Array]) -> set[str]:
    """The decimal marks that these columns are seen to use. `1,234` alone shows neither."""
    texts = [column for column in columns if is_text(column)]
    for pieces in ([column[:_SAMPLE] for column in texts], texts):
        marks = {
            mark
            for mark, pattern in _DECIMAL_EVIDENCE.items()
            if any(pc.any(pc.match_substring_regex(piece, pattern)).as_py() for piece in pieces)
        }
        if marks:
            return marks
    return set()


def numbers(column: pa.Array, decimal: Callable[[str], str]) -> Array:
    """A column's numbers, with NaN for every other cell.

    `decimal` gives the decimal mark for a cell that could be read with either. A percentage is
    a fraction. A unit counts only where it is the column's usual one.
    """
    if not is_text(column):
        return np.asarray(column.to_numpy(zero_copy_only=False), np.result_type(_dtype(column), "f4"))
    plain = _plain_numbers(column, decimal)
    if plain is not None:
        return plain
    encoded = column.dictionary_encode()
    matches = [_match(cell) for cell in encoded.dictionary.to_pylist()]
    units = Counter(m["currency"] + m["unit"] for m in matches if m and m[0] != "0")
    unit = min(units, key=lambda unit: (-units[unit], unit), default="")
    values = [
        _value(m, decimal) if m and (m["currency"] + m["unit"] == unit or m[0] == "0") else np.nan
        for m in matches
    ]
    return np.array(values, dtype=np.float64)[encoded.indices.to_numpy()]


def range_ends(column: pa.Array) -> list[pa.Array]:
    """The low and the high ends of a column that holds ranges. Other cells stand in both."""
    if not pc.any(pc.match_substring_regex(column, _RANGE)).as_py():
        return []
    return [pc.replace_substring_regex(column, _RANGE, end) for end in (r"\1\3", r"\2\3")]


def flags(column: pa.Array) -> Array | None:
    """A column of yes and no as 1 and 0, or None if it holds anything else.

    Where only the yeses are marked, an empty cell is a no; otherwise it is NaN.
    """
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


def as_type(column: pa.Array, dtype: str) -> Array | None:
    """The column, if every cell is plainly of this type."""
    try:
        return np.asarray(pc.cast(column, dtype).to_numpy())
    except pa.ArrowInvalid:
        return None


def _dtype(column: pa.Array) -> str:
    return f"f{column.type.byte_width}" if pa.types.is_floating(column.type) else "f8"


def _plain_numbers(column: pa.Array, decimal: Callable[[str], str]) -> Array | None:
    """The fast way, for a column of bare numbers with one decimal mark."""
    sample = column[:_SAMPLE].to_pylist()
    mark = next((mark for mark in ",." if mark in "".join(sample)), None)
    if mark is None and (whole := as_type(column, "i8")) is not None:
        return whole.astype(np.float64)
    if mark == "," and pc.any(pc.match_substring(column, ".")).as_py():
        return None
    values = as_type(pc.replace_substring(column, ",", ".") if mark == "," else column, "f8")
    mark = mark or "."
    if values is None or any(mark in c and not AMBIGUOUS.fullmatch(c.lstrip("+-")) for c in sample):
        return values
    marked = column.filter(pc.match_substring(column, mark))
    if len(marked) and not decimal_marks([marked]) and decimal(marked[0].as_py()) != mark:
        return None
    return values


def _match(cell: str) -> re.Match[str] | None:
    if len(cell) > 48:
        return None
    text = unicodedata.normalize("NFKC", cell).lower().replace("−", "-").replace("’", "'")
    if text.startswith("(") and text.endswith(")"):
        text = f"-{text[1:-1]}"
    return _QUANTITY.fullmatch(text)


def _value(match: re.Match[str], decimal: Callable[[str], str]) -> float:
    digits = match["digits"]
    if AMBIGUOUS.fullmatch(digits):
        mark = decimal(match[0])
    else:
        mark = next((mark for mark, form in _DIGITS.items() if form.fullmatch(digits)), "")
    if not mark:
        return np.nan
    value = float(re.sub(rf"[^\d{mark}]", "", digits).replace(",", ".") + (match["exponent"] or ""))
    sign = -1 if "-" in match["sign"] + match["late_sign"] else 1
    return sign * value / (100 if match["unit"] == "%" else 1)


def require_decimal(decimal: str | None) -> None:
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark must be '.' or ',', not {decimal!r}.")


def cell_text(value: object) -> str:
    """A typed cell of a workbook or of JSON, as text that reads back as the same value."""
    if isinstance(value, float):
        text = as_name(value)
        return f"{text}0" if AMBIGUOUS.fullmatch(text.lstrip("-")) else text
    if isinstance(value, list):
        return "; ".join(map(cell_text, value))
    return "" if value is None else str(value).encode(errors="replace").decode().strip(SPACES)

import warnings
import zipfile
from datetime import date

import pytest
from openpyxl import Workbook
from scratch_files import own_folder, pictures, saved  # noqa: F401
from stand_in_encoder import stand_in_encoder, vector_of  # noqa: F401

import zslearn as zs


def test_a_merged_cell_counts_in_each_of_its_rows():
    book = Workbook()
    for row in [("class", "home"), ("zebra", "plains"), ("lion", None), ("otter", "river")]:
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save("table.xlsx")
    with warnings.catch_warnings(action="error"):
        assert zs.read_classes("table.xlsx").vectors.tolist() == [[1, 0], [1, 0], [0, 1]]


def workbook(*cells):
    book = Workbook()
    book.active.append(("class", "legs", "heavy"))
    for name, legs, cell in zip(("zebra", "hen", "ant"), (4, 2, 6), cells, strict=True):
        book.active.append((name, legs, cell))
    book.save("table.xlsx")
    return "table.xlsx"


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (("x", "#N/A", None), "Row 3, column 'heavy' is '#N/A'"),
        (("#REF!",) * 3, "Row 2, column 'heavy' is '#REF!'.*rows 3, 4"),
        (("=B2>3", "=B3>3", "=B4>3"), "Row 2, column 'heavy'.*formula"),
        ([date(2020, 1, day) for day in (1, 1, 2)], "Row 2, column 'heavy'.*dates"),
    ],
)
def test_errors_bare_formulas_and_dates_are_named(cells, message):
    with pytest.raises(zs.InputError, match=message):
        zs.read_classes(workbook(*cells))
    assert zs.read_classes("table.xlsx", ignore_class_columns="heavy").attributes == ("legs",)


def test_an_error_among_texts_is_not_learned():
    with pytest.raises(zs.InputError, match="'#VALUE!'"):
        zs.read_examples(workbook("a b", "#VALUE!", "c d"), input_columns="heavy")


def test_a_merged_cell_in_ods():
    def row(*texts, last=""):
        cells = [
            f'<table:table-cell office:value-type="string"><text:p>{t}</text:p></table:table-cell>'
            for t in texts
        ]
        cells[-1] = cells[-1].replace(" ", f" {last} ", 1)
        return f"<table:table-row>{''.join(cells)}</table:table-row>"

    rows = row("class", "home") + row("zebra", "plains", last='table:number-rows-spanned="2"')
    rows += row("lion") + row("otter", "river")
    spaces = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"'
        for n in ("office", "table", "text")
    )
    with zipfile.ZipFile("a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        sheet = f'<table:table table:name="a">{rows}</table:table>'
        archive.writestr("content.xml", f"<office:document {spaces}>{sheet}</office:document>")
    assert zs.read_classes("a.ods").vectors.tolist() == [[1, 0], [1, 0], [0, 1]]

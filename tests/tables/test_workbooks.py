import warnings

import pytest
from openpyxl import Workbook
from stand_in_encoder import stand_in_encoder, vector_of  # noqa: F401

import zslearn as zs


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_merged_cell_counts_in_each_of_its_rows():
    book = Workbook()
    for row in [("class", "home"), ("zebra", "plains"), ("lion", None), ("otter", "river")]:
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save("table.xlsx")
    with warnings.catch_warnings(action="error"):
        assert zs.read_classes("table.xlsx").vectors.tolist() == [[1, 0], [1, 0], [0, 1]]

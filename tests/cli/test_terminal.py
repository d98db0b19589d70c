from stand_in_encoder import stand_in_encoder, vector_of  # noqa: F401
from synthetic import make_dataset

import zslearn as zs
from zslearn.cli.running import print_tables
from zslearn.report.tables import tables_of

DATA = make_dataset(seen=8, unseen=3, rows=6, width=6, attributes=3)


def test_a_narrow_terminal_cuts_no_figure_and_no_name(capsys, monkeypatch):
    result = zs.evaluate(zs.Gaussian(DATA.classes), DATA, seeds=2)
    monkeypatch.setattr("zslearn.cli.terminal.terminal_width", lambda: 60)
    print_tables(tables := tables_of([result]))
    printed = capsys.readouterr().out
    assert all(
        str(cell) in printed for table in tables for row in table.rows for cell in [*row, *row.values()]
    )
    assert max(map(len, printed.splitlines())) <= 60

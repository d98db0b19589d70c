"""Reports: what they hold, and that users' text stays text."""

import base64
import csv
import re
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from pytest import approx
from ridge import Ridge
from synthetic import make_dataset

import zslearn as zs
from zslearn.cli.running import print_tables
from zslearn.report.tables import tables_of

AWKWARD = ["<script>alert(1)</script>", "=SUM(A1)", r"_$\x$ & 5% | [/b]", "斑马\x01"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))
        self.pictures = {
            attributes["alt"]: ElementTree.fromstring(base64.b64decode(attributes["src"].split(",")[1]))
            for tag, attributes in self.tags
            if tag == "img"
        }

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def data():
    plain = make_dataset(seen=8, unseen=4, noise=1.5)
    names = np.array([*plain.classes.names[:8], *AWKWARD])
    train, test = (
        replace(part, y=names[plain.classes.rows(part.y)]) for part in (plain.train, plain.test)
    )
    return zs.Dataset(zs.ClassTable(names, plain.classes.vectors), train, test, "<i>zoo</i>")


@pytest.fixture(scope="module")
def results(data):
    models = {label: Ridge(data.classes, penalty=10.0**i) for i, label in enumerate(AWKWARD[1:3])}
    return zs.sweep(models, data, shots=2, seeds=3)


def test_the_page_is_self_contained_and_holds_every_chart(data, tmp_path):
    results = zs.sweep({AWKWARD[2]: Ridge(data.classes, fault="raise")}, data, shots=[2, None], seeds=2)
    zs.write_report(results, tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    assert set(page.pictures) == {
        "Side by side",
        "Seen against unseen",
        "Accuracy against shots",
        "Accuracy of each class",
        "Real and generated features",
        "Training losses",
    }
    links = [
        value for _, fields in page.tags for key, value in fields.items() if key in ("src", "href")
    ]
    assert all(link.startswith("data:") for link in links)
    assert not {"script", "link", "b", "i"} & {tag for tag, _ in page.tags}
    for text in (*AWKWARD, data.name, "<b>broken</b>", "Top confusions", f"{results[1].h:.1f}"):
        assert text in page.text
    assert AWKWARD[0] in "".join(page.pictures["Real and generated features"].itertext())
    assert AWKWARD[2] in "".join(page.pictures["Accuracy against shots"].itertext())


def test_a_continual_page_has_the_task_curves_and_matrix(data, tmp_path):
    result = zs.evaluate_continual(Ridge(data.classes), data, tasks=3)
    result.runs[0]["details"]["sample"] = None
    zs.write_report(result, tmp_path / "report.html")
    pictures = Page(tmp_path / "report.html").pictures
    assert "Task by task" in pictures
    shown = {text.strip() for text in pictures["Accuracy matrix"].itertext()}
    assert {f"{value:.0f}" for row in result.runs[0]["accuracy_matrix"] for value in row} <= shown


def test_a_sweep_in_which_all_failed_still_reports(data, tmp_path):
    results = zs.sweep([Ridge(data.classes, fault="raise")], data, seeds=[1])
    zs.write_report(results, tmp_path / "report.html")
    assert "Failed runs" in Page(tmp_path / "report.html").text


def test_csv_has_a_column_for_each_number_and_no_formula(results, tmp_path):
    zs.write_report(results, tmp_path / "table.csv")
    first, second = csv.DictReader((tmp_path / "table.csv").read_text(encoding="utf-8").splitlines())
    assert (first["Method"], second["Method"]) == ("'=SUM(A1)", AWKWARD[2])
    expected = results[0].estimates["h"]
    assert (float(first["H"]), float(first["H sd"])) == approx(
        (expected.mean, expected.spread), abs=1e-3
    )


def test_markdown_renders_labels_as_they_are(results, tmp_path):
    from markdown_it import MarkdownIt

    zs.write_report(results, tmp_path / "tables.md")
    html = MarkdownIt().enable("table").render((tmp_path / "tables.md").read_text(encoding="utf-8"))
    assert html.count("<table>") == 4
    assert f">{AWKWARD[2].replace('&', '&amp;')}</td>" in html


def test_latex_escapes_every_special_character(results, tmp_path):
    zs.write_report(results, tmp_path / "tables.tex")
    text = (tmp_path / "tables.tex").read_text(encoding="utf-8")
    assert r"\_\$\textbackslash{}x\$ \& 5\% \textbar{} {[}/b{]} & 2 &" in text
    assert text.isascii() and not re.search(r"(?<!\\)[%#_]", text)


def test_the_terminal_prints_labels_as_they_are(results, capsys):
    print_tables(tables_of(results))
    printed = capsys.readouterr().out
    assert AWKWARD[2] in printed and str(results[0].estimates["zsl"]) in printed
    assert "never a result" in " ".join(printed.split())


def test_charts_are_saved_under_distinct_safe_names(data, tmp_path):
    results = zs.sweep({"../斑": Ridge(), "../马": Ridge(penalty=9.0)}, data)
    for result in results:
        result.runs[0]["details"]["sample"] = None
    paths = zs.write_charts(results, tmp_path / "charts")
    assert sorted(paths) == sorted((tmp_path / "charts").iterdir()) and len(paths) == 6
    texts = ["".join(ElementTree.parse(path).getroot().itertext()) for path in paths]
    assert [sum(result.label in text for text in texts) for result in results] == [4, 4]

import csv
import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from stand_in_encoder import TEXT_ENCODER, stand_in_encoder, vector_of  # noqa: F401

import zslearn as zs
from zslearn.tables.spreadsheet import write_table

CLEAN = """class,stripes,weight,share,habitat
zebra,yes,350.5,12%,plains
café owl,no,0.45,80%,forest
NA,no,1270.25,5.5%,forest
007,yes,-2,0%,ocean
"""
NAMES = ("zebra", "café owl", "NA", "007")
COLUMNS = ("stripes", "weight", "share", "habitat=forest", "habitat=ocean", "habitat=plains")
VECTORS = [
    [1, 350.5, 0.12, 0, 0, 1],
    [0, 0.45, 0.8, 1, 0, 0],
    [0, 1270.25, 0.055, 1, 0, 0],
    [1, -2, 0, 0, 1, 0],
]
LINES = CLEAN.splitlines()
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
RECORDS = list(csv.DictReader(io.StringIO(CLEAN)))


@pytest.fixture
def read(tmp_path):
    def read(content, name="classes.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return zs.read_classes(path, **options)

    return read


def assert_clean(table):
    assert table.names == NAMES
    assert tuple(name.lower() for name in table.attributes) == COLUMNS
    assert [(part.kind, part.width) for part in table.parts] == [("attributes", 3), ("categories", 3)]
    np.testing.assert_allclose(table.vectors, VECTORS)


SAVED_DIFFERENTLY = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1270", "1.270"),
    "thousands spaces": EUROPEAN.replace("1270", "1\u202f270"),
    "thousands commas": CLEAN.replace("1270.25", '"1,270.25"'),
    "separator line": "sep=;\n" + EUROPEAN,
    "title": "Animals, as of May\n\n" + CLEAN,
    "padded title": "Animals,,,,\n,,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\nNA", "\n\n,,,,\n  \nNA"),
    "offset": "\n" + "".join(f",{line},\n" for line in LINES),
    "index": "".join(f"{i - 1 if i else ''},{line}\n" for i, line in enumerate(LINES)),
    "index saved twice": "".join(
        f"{i - 1},{i - 1},{line}\n" if i else f",Unnamed: 0,{line}\n" for i, line in enumerate(LINES)
    ),
    "R row names": "".join(f'"{i}",{line}\n' if i else f"{line}\n" for i, line in enumerate(LINES)),
    "id column": "".join(f"{i * 7 or 'ID'},{line}\n" for i, line in enumerate(LINES)),
    "unnamed names": CLEAN.removeprefix("class"),
    "other header": CLEAN.replace("class", "animal"),
    "letter case": CLEAN.replace(LINES[0], LINES[0].upper())
    .replace("no,0", "No,0")
    .replace("ocean", "Ocean"),
    "spaces": CLEAN.replace(",", " , "),
    "marks": CLEAN.replace("yes", "x").replace(",no", ","),
    "ticks and crosses": CLEAN.replace("yes", "✓").replace(",no", ",x"),
    "units": CLEAN.replace("5,1", "5 kg,1")
    .replace("5,8", "5 kg,8")
    .replace("5,5", "5kg,5")
    .replace("-2", "−2 kg"),
    "total": CLEAN + "Total,,1619.2,,\n",
    "remarks": "".join(
        f"{line},{['Notes', 'ask Jo'][i] if i < 2 else ''}\n" for i, line in enumerate(LINES)
    ),
    "fence": f"```csv\n{CLEAN}```\n",
}


@pytest.mark.parametrize("way", SAVED_DIFFERENTLY)
def test_a_file_as_people_save_it_equals_the_clean_one(read, way):
    assert_clean(read(SAVED_DIFFERENTLY[way]))


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS),
        json.dumps({"version": 2, "classes": RECORDS}),
        json.dumps({r["class"]: {k: v for k, v in r.items() if k != "class"} for r in RECORDS}),
        "\n".join(map(json.dumps, RECORDS)),
        json.dumps(pd.DataFrame(RECORDS).to_dict("list")),
        pd.DataFrame(RECORDS).to_json(),
        pd.DataFrame(RECORDS).to_json(orient="split"),
    ],
    ids=["records", "wrapped", "by name", "lines", "lists", "pandas", "split"],
)
def test_json_layouts(read, content):
    assert_clean(read(content, "classes.json"))


def test_workbooks_and_parquet(tmp_path):
    frame = pd.DataFrame(RECORDS).assign(
        stripes=[True, False, False, True],
        weight=[350.5, 0.45, 1270.25, -2],
        share=[0.12, 0.8, 0.055, 0],
    )
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"Read me": ["Figures are rough"]}).to_excel(book, sheet_name="Notes", index=False)
        frame.to_excel(book, sheet_name="Animals", startrow=2, startcol=1)
    frame.astype({"habitat": "category"}).to_parquet(tmp_path / "b.parquet")
    frame.set_index("class").rename_axis(None).to_parquet(tmp_path / "c.parquet")
    for path in tmp_path.iterdir():
        assert_clean(zs.read_classes(path))


@pytest.mark.parametrize(
    ("content", "names", "attributes"),
    [
        ("class,a,b\n1,0.5,2\n2,3,1\n", ("1", "2"), ("a", "b")),
        ("digit,a,b\n0,0.5,2\n1,3,1\n", ("0", "1"), ("a", "b")),
        ("class,a,b\n1.0,0.5,2\n2.0,3,1\n", ("1", "2"), ("a", "b")),
        (",a,b\n0,0.5,2\n1,3,1\n", ("0", "1"), ("a", "b")),
        (",class,a\n0,7,2\n1,9,1\n", ("7", "9"), ("a",)),
        ("a,b,name\n1,2,None\n2,1,null\n", ("None", "null"), ("a", "b")),
        ("a,b,animal\n0.5,2,cat\n2,1,dog\n", ("cat", "dog"), ("a", "b")),
        ("id,animal,legs\n1,cat,4\n2,hen,2\n", ("cat", "hen"), ("legs",)),
        (
            "animal,class,legs\ncat,m,4\ndog,m,4\nhen,b,2\n",
            ("cat", "dog", "hen"),
            ("legs", "class=b", "class=m"),
        ),
        ("class,group_id\ncat,7\ndog,7\nhen,3\n", ("cat", "dog", "hen"), ("group_id=3", "group_id=7")),
        ("bird,2019,2020,2021\nowl,1,4,2\nhen,2,2,0\n", ("owl", "hen"), ("2019", "2020", "2021")),
        ("cat,100,200,300\nowl,90,40,20\nhen,2,2,0\n", ("cat", "owl", "hen"), None),
        ("cat,a small hunter\nhen,a bird that lays eggs\n", ("cat", "hen"), None),
        (
            "pet,description of the pet\ncat,a small hunter\nhen,a bird that lays\n",
            ("cat", "hen"),
            None,
        ),
        ("class,2019,2020\ncat,1,4\nhen,2,2\n", ("cat", "hen"), ("2019", "2020")),
        ("class,x,y,seen\ncat,1,4,yes\nhen,2,2,no\n", ("cat", "hen"), ("x", "y")),
        ("cat,1,4\nhen,2,2\n", ("cat", "hen"), None),
        ("cat 0.1 0.4\nhen 0.2 0.2\n", ("cat", "hen"), None),
        ("cat,yes,no\nhen,no,yes\n", ("cat", "hen"), None),
        ('class,food\ncat,"fish, mice"\nowl,mice\n', ("cat", "owl"), ("food=fish", "food=mice")),
    ],
)
def test_which_column_names_the_classes(read, content, names, attributes):
    table = read(content)
    assert (table.names, table.attributes) == (names, attributes)


def test_the_name_column_can_be_chosen(read):
    table = read("id,name,legs\n4,cat,4\n9,hen,2\n", name_column="ID")
    assert table.names == ("4", "9")


def test_a_headerless_matrix_takes_its_names_from_the_lists_beside_it(tmp_path, read):
    matrix = "  -1.00   12.34  0.00\n  39.25    1.39  7.00\n"
    with pytest.raises(zs.InputError, match=r"no class names.*classes\.txt"):
        read(matrix, "matrix.txt")
    (tmp_path / "classes.txt").write_text("     1\tantelope\n     2\tgrizzly+bear\n")
    (tmp_path / "attributes.txt").write_text("1 black\n2 white\n3 has bill::cone\n")
    table = read(matrix, "matrix.txt")
    assert table.names == ("antelope", "grizzly+bear")
    assert table.attributes == ("black", "white", "has bill::cone")
    assert table.vectors.tolist() == [[-1, 12.34, 0], [39.25, 1.39, 7]]
    np.save(tmp_path / "matrix.npy", table.vectors)
    assert zs.read_classes(tmp_path / "matrix.npy").names == table.names


def test_vectors_by_name(tmp_path, read):
    np.savez(tmp_path / "a.npz", names=["cat", "hen"], vectors=[[1, 2.5], [3, 4]])
    for table in (
        zs.read_classes(tmp_path / "a.npz"),
        read('{"cat": [1, 2.5], "hen": [3, 4]}', "a.json"),
    ):
        assert (table.names, table.vectors.tolist()) == (("cat", "hen"), [[1, 2.5], [3, 4]])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "002.Grizzly_bear\ntext\ncardArrival\n"),
        ("a.txt", "1 002.Grizzly_bear\n2 text\n3 cardArrival\n"),
        ("a.txt", "  1\t002.Grizzly_bear\n  2\ttext\n  3\tcardArrival\n"),
        ("a.csv", "Intent\n002.Grizzly_bear\ntext\ncardArrival\n"),
        ("a.csv", "class,description\n002.Grizzly_bear,\ntext,\ncardArrival,\n"),
        ("a.json", '["002.Grizzly_bear", "text", "cardArrival"]'),
    ],
)
def test_bare_names_are_encoded_as_words(read, name, content):
    table = read(content, name)
    assert table.names == ("002.Grizzly_bear", "text", "cardArrival")
    assert table.vectors.tolist() == [vector_of(t) for t in ("grizzly bear", "text", "card arrival")]


@pytest.mark.parametrize("first", ["text", "name", "Boeing 737"])
def test_a_list_keeps_a_first_name_that_could_be_a_header_elsewhere(read, first):
    names = read(f"{first}\nBoeing 747\nAirbus 320\n", "a.txt").names
    assert names == (first, "Boeing 747", "Airbus 320")[first == "name" :]


MIXED = """class,legs,wings,habitat,about
cat,4,,land,a small hunter that purrs
hen,2,x,land,a bird that lays our eggs
eel,0,,sea,a long and slippery fish
"""


def test_a_mix_becomes_parts(read):
    table = read(MIXED)
    assert [(p.name, p.kind) for p in table.parts] == [
        ("attributes", "attributes"),
        ("habitat", "categories"),
        ("about", "text"),
    ]
    assert table.encoder == TEXT_ENCODER
    assert table.vectors[1].tolist() == [2, 1, 1, 0, *vector_of("a bird that lays our eggs")]


def test_one_more_class_is_read_like_the_earlier_ones(read):
    table = read(MIXED)
    more = read("About,Habitat,Name,wings,legs\nwolf,Sea,seal,,0\n", like=table)
    assert more.parts == table.parts
    assert table.merged(more).vectors[-1].tolist() == [0, 0, 0, 1, *vector_of("wolf")]
    with pytest.warns(zs.ZslearnWarning, match="no earlier class has habitat 'air'"):
        assert (
            not read("class,legs,wings,habitat,about\nbat,2,x,air,b\n", like=table)
            .vectors[0, 2:4]
            .any()
        )
    with pytest.raises(zs.InputError, match="'legs', which this table lacks"):
        read("class,wings,habitat,about\nbat,x,land,b\n", like=table)
    with pytest.raises(zs.InputError, match="'legs' is empty"):
        read("class,legs,wings,habitat,about\nbat,,x,land,b\n", like=table)


@pytest.mark.parametrize("content", ["sea_lion\n", "class,description\nseal,sea lion\n"])
@pytest.mark.parametrize("earlier", ["cat\nhen\n", "class,summary\ncat,it purrs\nhen,it lays\n"])
def test_names_and_sentences_can_follow_each_other(read, earlier, content):
    table = read(earlier)
    assert table.merged(read(content, like=table)).vectors[-1].tolist() == vector_of("sea lion")


def test_reordered_rows_and_columns_give_the_same_descriptions(read):
    table = read(MIXED)
    header, *rows = (",".join(line.split(",")[::-1]) for line in MIXED.splitlines())
    other = read("\n".join([header, *rows[::-1]])).select(table.names)
    order = [other.attributes.index(name) for name in table.attributes]
    np.testing.assert_array_equal(other.vectors[:, order], table.vectors)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("class,a\n", "no class"),
        ("class,a\ncat,1\n\ncat,2\n", "'cat' is listed twice, in rows 2 and 4"),
        ("class,a\ncat,1.5\n,2\n", "Row 3 has no class name"),
        (
            "class,a,b\ncat,n/a,1\ndog,2,2\nhen,3,lots\n",
            r"(?s)Row 2, column 'a'.*Row 4, column 'b' is 'lots'",
        ),
        ("class,a\ncat,2 kg\ndog,9 kg\nhen,900 g\n", "'900 g'"),
        ("class,a\ncat,2%\ndog,9%\nhen,12\n", "'12'"),
        ("class,a\ncat,yes\ndog,no\nhen,\n", "Row 4, column 'a' is empty"),
        ("class,a,A\ncat,1,2\n", "Two columns are named"),
        ("class,about\ncat,small, furry\ndog,loud\nhen,red\n", "Row 2 has a value in column 3"),
        ('class,about\ncat,"small\ndog,loud\n', "Row 2 has a quotation mark"),
        ("class;a\ncat;1,250\ndog;3\n", "'1,250'.*--decimal"),
        ("class;a\ncat;1.250\ndog;3\n", r"'1\.250'.*--decimal"),
        ("1\n2\n3\n", "numbers for names"),
        ("<!DOCTYPE html>\n<html>", "web page"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_place(read, content, message):
    with pytest.raises(zs.InputError, match=message) as error:
        read(content)
    assert "classes.csv" in str(error.value)


def test_the_decimal_mark_comes_from_an_option_or_another_column(read):
    assert read("class;a\ncat;1,250\ndog;3\n", decimal=",").vectors[0, 0] == 1.25
    assert read("class;a\ncat;1,250\ndog;3\n", decimal=".").vectors[0, 0] == 1250
    assert read("class;a;b\ncat;1.250;0,5\ndog;3;1\n").vectors[0].tolist() == [1250, 0.5]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
def test_formulas_are_written_as_text_and_read_back(tmp_path, suffix):
    names = ("=SUM(A1)", "+x", "@a", "-1", "007", "<b>")
    path = tmp_path / f"classes{suffix}"
    write_table(path, [("class", "=a"), *((name, i / 2) for i, name in enumerate(names))])
    table = zs.read_classes(path)
    assert (table.names, table.attributes) == (names, ("=a",))
    if suffix == ".xlsx":
        from openpyxl import load_workbook

        assert {cell.data_type for cell in load_workbook(path).active["A"]} == {"s"}
    else:
        assert not any(line.startswith(("=", "+", "@")) for line in path.read_text().splitlines())


reusing_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
any_name = st.text("abZ07é ,;\"'=:.-#\n", min_size=1, max_size=6).filter(
    lambda name: name == name.strip() and not name.startswith("'") and not name.endswith(".0")
)


@reusing_files
@given(
    rows=st.dictionaries(
        any_name, st.tuples(*[st.floats(-1e9, 1e9, width=32)] * 2), min_size=1, max_size=6
    ),
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from(["", "A title\r\n\r\n"]),
)
def test_any_table_reads_back(read, rows, separator, decimal, quoting, encoding, title):
    file = io.StringIO()
    cells = [[name, *(repr(v).replace(".", decimal) for v in values)] for name, values in rows.items()]
    csv.writer(file, delimiter=separator, quoting=quoting).writerows([["class", "a", "b"], *cells])
    table = read((title + file.getvalue()).encode(encoding), decimal=decimal)
    assert table.names == tuple(rows)
    assert table.vectors.tolist() == [list(values) for values in rows.values()]


PIECES = [
    *',,,;\t\n\n\n" 01.%-x[]{}:é\0',
    "class",
    "id",
    "text",
    "label",
    "yes",
    "1,5",
    "a b c d",
    "a.png",
]


@settings(reusing_files, max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=25), st.sampled_from(["a.csv", "a.txt", "a.json"]))
def test_any_text_is_read_or_refused_by_name(tmp_path, pieces, name):
    (tmp_path / name).write_text("".join(pieces), encoding="utf-8")
    for reader in zs.read_classes, zs.read_examples:
        try:
            reader(tmp_path / name)
        except zs.InputError as error:
            assert name in str(error)
            assert "damaged" not in str(error)


any_json = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 2) | st.floats() | st.sampled_from(["a", "1", ""]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["class", "data", "columns", "text", "0", "a"]), inner, max_size=3
        )
    ),
    max_leaves=8,
)


@settings(reusing_files, max_examples=100)
@given(any_json)
def test_any_json_is_read_or_refused_by_name(tmp_path, content):
    (tmp_path / "a.json").write_text(json.dumps(content))
    for reader in zs.read_classes, zs.read_examples:
        try:
            reader(tmp_path / "a.json")
        except zs.InputError as error:
            assert "a.json" in str(error)

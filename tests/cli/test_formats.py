"""Workbooks, Parquet and ARFF."""

import gzip
from datetime import UTC, date, datetime, timedelta
from zipfile import ZipFile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest


def workbook(merge=None, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
        if merge:
            page.merge_cells(merge)
    book.save("t.xlsx")


def test_a_workbook_from_pandas_gives_the_clean_tree(grown, clean):
    pd.read_csv("penguins.csv").to_excel("t.xlsx", startrow=2)
    assert grown("t.xlsx --target species") == clean


def test_titles_errors_and_numbers_stored_as_text_give_the_clean_tree(grown, penguins, clean):
    rows = [line.replace("NA", "#DIV/0!").split(",") for line in penguins.splitlines()]
    workbook(merge="A1:H1", data=[["Penguins"], [], *rows])
    assert grown("t.xlsx --target species") == clean


def test_the_sheet_that_names_the_target_is_read(run):
    workbook(notes=[["Read me"]], data=[["x", "y"], [1, "a"], [2, "b"]])
    assert "2 rows from t.xlsx (sheet 'data')" in run("grow t.xlsx --target y").err


def test_one_of_several_such_sheets_must_be_chosen(run):
    workbook(old=[["x", "y"]], data=[["x", "y"], [1, "a"], [2, "b"]])
    run("grow t.xlsx --target y").refused("'old'", "'data'", "--sheet")
    run("grow t.xlsx --target z").refused("none has a column 'z'", "--sheet")
    run("grow t.xlsx --target y --sheet dat").refused("Did you mean 'data'")
    assert "x <= 1.5" in run("grow t.xlsx --target y --sheet data").out


def test_typed_and_typed_in_cells_agree(columns):
    rows = [[datetime(2024, 1, 31), 1.234, True, "a"], ["01.02.2024", "2,5", "FALSE", "b"]]
    workbook(data=[["day", "size", "ok", "y"], *rows])
    read = columns("t.xlsx", decimal=",", date_format="%d.%m.%Y")
    assert read["day"] == [date(2024, 1, 31), date(2024, 2, 1)]
    assert (read["size"], read["ok"]) == ([1.234, 2.5], [True, False])


def test_a_merged_cell_holds_for_all_of_its_rows(columns):
    workbook(merge="A2:A3", data=[["x", "y"], ["p", "a"], [None, "b"], ["q", "a"]])
    assert columns("t.xlsx")["x"] == ["p", "p", "q"]


def test_a_workbooks_own_number_is_never_read_as_thousands(run):
    workbook(data=[["x", "y"], [1.234, "a"], ["2,5", "b"]])
    run("grow t.xlsx --target y").refused("'x'", "not a number")


def test_duration_cells_are_durations(columns):
    spans = [timedelta(hours=30, seconds=1), timedelta(minutes=5), None]
    workbook(data=[["x", "y"], *zip(spans, "aba", strict=True)])
    assert columns("t.xlsx")["x"] == spans


def test_a_formula_with_no_saved_value_is_refused_where_it_is_used(run, columns):
    workbook(data=[["x", "z", "y"], [1, 2, "a"], [2, "=A3*2", "b"]])
    run("grow t.xlsx --target y").refused("row 3", "'z'", "formula", "save")
    assert "x <= 1.5" in run("grow t.xlsx --target y --ignore z").out
    with ZipFile("t.xlsx") as unsaved, ZipFile("u.xlsx", "w") as saved:
        for name in unsaved.namelist():  # As Excel saves a formula that gives "".
            saved.writestr(name, unsaved.read(name).replace(b'<c r="B3"', b'<c r="B3" t="str"'))
    assert columns("u.xlsx")["z"] == [2, None]


def test_a_stray_cell_is_placed_by_the_row_of_the_sheet(run):
    workbook(data=[["Title"], [], ["x", "y"], [1, "a"], [2, "a"], [date(2024, 1, 5), "b"]])
    run("grow t.xlsx --target y").refused("row 6", "'2024-01-05'")


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.arff"])
@pytest.mark.parametrize("content", [b"", b"x,y\n1,a\n", b"PK\x03\x04\xff"])
def test_a_file_that_is_not_what_its_name_says_is_refused(run, write, name, content):
    run(f"grow {write(content, name)} --target y").refused(name)


def test_parquet_gives_the_clean_tree_without_the_index(grown, clean):
    pd.read_csv("penguins.csv").set_axis([f"p{i}" for i in range(344)]).to_parquet("t.parquet")
    tree = grown("t.parquet --target species")
    assert (str(tree), tree.schema) == (str(clean), clean.schema)


def test_parquet_keeps_its_types_and_takes_marks(run, grown):
    size = pd.Categorical(["s", "l", "s"], ["s", "m", "l"], ordered=True)
    table = {"size": size, "n": [2**53 + 1, -999, 3], "y": ["a", "b", None]}
    pd.DataFrame(table).to_parquet("t.parquet")
    first = grown("t.parquet --target y --missing -999").schema.features[0]
    assert (first.kind, first.levels) == ("ordered", ("s", "m", "l"))
    assert f"{2**53 + 1}; 1 missing" in run("grow t.parquet --target y --missing -999").err


@pytest.mark.parametrize("index", ["__null_dask_index__", "customer"])
def test_no_index_is_a_feature_though_it_can_be_kept(run, grown, index):
    table = pd.DataFrame({"x": [1, 2], "y": ["a", "b"]}, pd.Index([5, 9], name=index))
    table.to_parquet("t.parquet")
    tree = grown("t.parquet --target y --save tree.json")
    assert [column.name for column in tree.schema.features] == ["x"]
    assert run(f"predict tree.json t.parquet --keep {index}").out.split()[1:] == ["5,a", "9,b"]


def test_parquet_text_stays_text_and_sparks_times_keep_their_year(columns):
    table = {"code": ["10", "NA", None], "end": [datetime(9999, 12, 31)] * 3, "y": ["1", "2", "1"]}
    pq.write_table(pa.table(table), "t.parquet", use_deprecated_int96_timestamps=True)
    assert columns("t.parquet") == table


def test_a_parquet_folder_is_read_in_order_with_its_partitions(columns, folder):
    for part in range(12):
        (place := folder / "data" / f"year={2000 + part // 6}").mkdir(parents=True, exist_ok=True)
        table = pa.table({"x": [part or None], "y": ["ab"[part % 2]]})
        pq.write_table(table, place / f"part.{part}.parquet")
    (folder / "data" / "_SUCCESS").touch()
    read = columns("data")
    assert (read["x"], read["year"]) == ([None, *range(1, 12)], [2000] * 6 + [2001] * 6)


def test_an_untested_ordered_column_takes_its_levels_from_the_training_file(run):
    size = pd.Categorical(["s", "l", "s", "l"], ["s", "m", "l"], ordered=True)
    pd.DataFrame({"size": size, "x": range(4), "y": list("aabb")}).to_parquet("t.parquet")
    run("grow t.parquet --target y --save tree.json")
    assert "s, m" in run("explain tree.json t.parquet").out


ARFF = """% A comment, with it's own quote
@RELATION 'a test'
@attribute 'the colour' { 青, 'dark red' , "it's", NA, never}  % five levels
@ATTRIBUTE\tcount\tINTEGER
@attribute note string
@attribute seen date "dd/MM/yyyy HH:mm"
@attribute y{yes,no,maybe}

@data
'dark red', 9007199254740993, 'a, b % c', "31/01/2024 10:30", no % the first
% Between rows
NA,?,'\\'q\\'',?,yes
{2 007, 3 ?}
"""


def test_arff_is_read_with_quotes_comments_sparse_rows_and_dates(write, columns):
    assert columns(write(ARFF, "t.arff")) == {
        "the colour": ["dark red", "NA", "青"],
        "count": [2**53 + 1, None, 0],
        "note": ["a, b % c", "'q'", "007"],
        "seen": [datetime(2024, 1, 31, 10, 30), None, None],
        "y": ["no", "yes", "yes"],
    }


def test_declared_levels_stand_in_order_even_if_they_never_occur(grown, run, write):
    write(gzip.compress(ARFF.encode()), "t.arff.gz")
    tree = grown("t.arff.gz --target y --save tree.json")
    assert tree.classes == ("yes", "no", "maybe")
    colour = tree.schema.features[0]
    assert (colour.kind, colour.levels) == (
        "categorical",
        ("青", "dark red", "it's", "NA", "never"),
    )
    assert run("predict tree.json t.arff.gz").out.split()[1:] == ["no", "yes", "yes"]


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("blue,1,a,?,no", ["'blue'", "declared"]),
        ("NA,many,a,?,no", ["'many'", "not a number"]),
        ("NA,1,a,2024,no", ["'2024'", "dd/MM/yyyy"]),
        ("NA,1,a,?", ["4 values", "5 attributes"]),
        ("NA,1,'a,?,no", ["quote"]),
        ("NA,1,a,?,no,{2}", ["--weights"]),
        ("{9 a}", ["sparse"]),
    ],
)
def test_a_bad_arff_row_is_placed(run, write, row, words):
    run(f"grow {write(ARFF + row, 't.arff')} --target y").refused("line 14", *words)


def dated(pattern, cell):
    return f'@attribute x date "{pattern}"\n@attribute y\n  {{a,\n b}}\n@data\n"{cell}",b\n'


@pytest.mark.parametrize(
    ("pattern", "cell", "value"),
    [
        ("dd/MM/yy", "17/06/67", date(1967, 6, 17)),
        ("yyyy-MM-dd s.SSS", "2020-01-01 1.005", datetime(2020, 1, 1, 0, 0, 1, 5000)),
        ("EEE, d MMM yyyy", "Wed, 4 Jul 2001", date(2001, 7, 4)),
        ("yyyy-MM-dd HH:mm Z", "2020-01-01 03:00 +0100", datetime(2020, 1, 1, 2, tzinfo=UTC)),
        ("HH'h'mm''", "03h05'", datetime(1970, 1, 1, 3, 5)),
    ],
)
def test_arff_dates_follow_java_and_levels_may_stand_below(columns, write, pattern, cell, value):
    assert columns(write(dated(pattern, cell), "t.arff")) == {"x": [value], "y": ["b"]}


@pytest.mark.parametrize(
    ("pattern", "cell", "word"),
    [("yyyy s.S", "2020 1.5", "milliseconds"), ("yyyy ww", "2020 3", "'ww'")],
)
def test_what_java_would_read_otherwise_is_refused_by_name(run, write, pattern, cell, word):
    run(f"grow {write(dated(pattern, cell), 't.arff')} --target y").refused("line 6", word)


def test_relational_attributes_are_refused(run, write):
    write("@relation r\n@attribute bag relational\n", "t.arff")
    run("grow t.arff --target y").refused("line 2", "relational")

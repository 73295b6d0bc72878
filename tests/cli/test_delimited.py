"""CSV files as people and programs save them."""

import csv
import gzip
import io
import re
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import treealgo as ta
from treealgo.cli.notation import Notation
from treealgo.cli.reading.files import read_sheet


def each_line(change):
    return lambda text: "".join(f"{change(i, x)}\n" for i, x in enumerate(text.splitlines()))


def quoted(text):
    out = io.StringIO()
    csv.writer(out, quoting=csv.QUOTE_ALL).writerows(csv.reader(text.splitlines()))
    return out.getvalue()


FORMS = {
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "total": lambda text: text + "Total,,1,2,3\nSource: a survey\n",
    "code fence": lambda text: f"```csv\n{text}```\n",
    "dashes": lambda text: text.replace("NA,NA,NA,NA", "-,-,–,-"),
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "byte-order mark": lambda text: "\ufeff" + quoted(text),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n  \n,,,,\n", 3) + ",,,,\n\n",
    "spaces": lambda text: text.replace(",", " ,\xa0"),
    "spaces round quotes": lambda text: quoted(text).replace(",", " , "),
    "trailing separator": each_line(lambda i, line: line + ","),
    "trailing separator on rows": each_line(lambda i, line: line + "," * (i > 0)),
    "trailing separator on header": each_line(lambda i, line: line + "," * (i == 0)),
    "sep line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "title": lambda text: "Field notes, 2009\n\n" + text,
    "title from a spreadsheet": lambda text: "Field notes,,,,\n,,,,\n" + text,
    "comments": lambda text: "# one; two\n# three\n" + text,
    "pandas' index": each_line(lambda i, line: f"{i - 1 if i else ''},{line}"),
    "pandas' index saved again": each_line(lambda i, line: f"{i or 'Unnamed: 0'},{line}"),
    "R's write.csv": each_line(lambda i, line: f'"{i or ""}",{line}'),
    "R's write.table": each_line(lambda i, line: f'"{i}",{line}' if i else line),
    "repeated header": lambda text: text + text.partition("\n")[0],
    "question marks": lambda text: text.replace("NA", "?"),
    "empty gaps": lambda text: text.replace("NA", ""),
    "spreadsheet errors": lambda text: text.replace("NA", "#DIV/0!"),
    "n/a": lambda text: text.replace("NA", "n/a"),
    "whole floats": lambda text: re.sub(r"(200\d)$", r"\1.0", text, flags=re.MULTILINE),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("name", "target"), [("penguins.csv", "species"), ("loan.csv", "类别")])
def test_saved_forms_give_the_tree_of_the_clean_file(grown, write, folder, form, name, target):
    write(FORMS[form]((folder / name).read_text("utf-8")))
    options = f"--target {target} --stop max_depth(2)"
    assert grown(f"t.csv {options}") == grown(f"{name} {options}")


def test_the_clean_file_gives_the_tree_of_the_library(clean):
    assert str(clean) == str(ta.grow(pd.read_csv("penguins.csv"), "species"))


def test_gzip_and_standard_input_are_read(grown, write, penguins, clean):
    write(gzip.compress(penguins.replace(",", "\t").encode()), "T.TSV.GZ")
    assert grown("T.TSV.GZ --target species") == clean
    assert grown("- --target species", stdin=penguins.encode()) == clean


def test_damaged_gzip_is_refused(run, write, penguins):
    write(gzip.compress(penguins.encode())[:-300], "t.csv.gz")
    run("grow t.csv.gz --target species").refused("cut short")
    run(f"grow {write(penguins, 'u.gz')} --target species").refused("not gzip")


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-16-le"])
def test_other_encodings_need_the_option(run, grown, write, folder, encoding):
    write((folder / "loan.csv").read_text("utf-8").encode(encoding))
    run("grow t.csv --target 类别").refused("--encoding")
    assert grown(f"t.csv --target 类别 --encoding {encoding}") == grown("loan.csv --target 类别")


def test_utf_16_that_is_valid_utf_8_is_refused_too(run, write, penguins):
    run(f"grow {write(penguins.encode('utf-16-le'))} --target species").refused("--encoding")


@pytest.mark.parametrize("encoding", ["klingon", "base64"])
def test_an_unknown_encoding_is_named(run, encoding):
    run(f"grow loan.csv --target 类别 --encoding {encoding}").refused(encoding, "--encoding")


def test_a_point_that_may_group_thousands_is_not_guessed(run, write):
    write("mass;y\n3.750;a\n950;b\n")
    run("grow t.csv --target y").refused("line 2", "'3.750'", "--decimal")
    assert "950 to 3750" in run("grow t.csv --target y --decimal ,").err
    assert "3.75 to 950" in run("grow t.csv --target y --decimal .").err


def test_a_full_row_above_the_names_needs_the_option(run, grown, write, penguins, clean):
    write("a,b,c,d,e,f,g,h\n" + penguins)
    run("grow t.csv --target species").refused("line 1", "--header 2")
    assert grown("t.csv --target species --header 2") == clean
    run("grow t.csv --target species --header 999").refused("line 999")


def test_without_a_header_columns_are_numbered(run, write):
    write("5.1,3.5,a\n4.9,3.0,b\n")
    run("grow t.csv --target 3").refused("--header 0")
    assert run("grow t.csv --target 3 --header 0").out.startswith("3 (2 rows)")
    assert "looks like data" in run("grow t.csv --target a").err


def test_any_separator_can_be_named(run, grown, write, penguins, clean):
    write(penguins.replace(",", "  "))
    run("grow t.csv --target species").refused("--separator")
    assert grown("t.csv --target species --separator", " ") == clean
    run("grow t.csv --target species --separator ab").refused("one character")


def test_separators_inside_cells_do_not_mislead(grown, write):
    write('tags,y\na;b;c,p\nd;e;f,q\n"g,h",q\n')
    assert grown("t.csv --target y").schema.features[0].levels == ("a;b;c", "d;e;f", "g,h")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("x,z,y\n1,2,a\n1,b\n", ["line 3", "2 cells", "has 3"]),
        ("x,z,y\n1,2,a\n1,2,5,b\n", ["line 3", "4 cells"]),
        ('x,z,y\n1,"two\nlines",a\n\n1,b\n', ["line 5"]),
        ('x,y\n1,a\n2,"b\n3,c\n', ["line 3", "quote"]),
        ('x,y\n"p,a\nq,a\n"r",b\n', ["line 2", "quote"]),
        ('x,y\n1,a\n2,"b', ["line 3", "quote"]),
        ("x,y,x\n1,a,2\n", ["line 1", "columns 1 and 3", "'x'"]),
        ("", ["empty"]),
        ("\n,,\n", ["empty"]),
        ("x,y\n", ["no rows"]),
        ("x,y\n1,\n", ["'y'", "no values"]),
    ],
)
def test_broken_layouts_are_refused_with_the_place(run, write, content, words):
    run(f"grow {write(content)} --target y").refused("t.csv", *words)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("x,,y\n1,,a\n2,check,b\n", ["Column 2", "no name", "'check'", "line 3"]),
        ("y,x,z\na,1,1\nb,2,2\nTotal,3,3\n", ["line 4", "'Total'"]),
        ("y,x,z\na,1,1\nb,2,2\nSource: a survey,,\n", ["line 4", "footnote"]),
        ("id,y\n" + "".join(f"{i},{'ab'[i > 5]}\n" for i in range(12)), ["--ignore 'id'"]),
        ("x,z,y\n1,,a\n2,,b\n", ["'z' has no values"]),
    ],
)
def test_doubtful_layouts_draw_a_warning(run, write, content, words):
    result = run(f"grow {write(content)} --target y")
    assert result.status == 0
    assert all(word in result.err.partition("Warning:")[2] for word in words), result.err


def test_the_footer_that_a_warning_names_is_left_out(run, grown, write, penguins, clean):
    write(penguins + "\nTotal,,1,2,3,4,,5\nSource: a survey,,,,,,,\n\n")
    assert "--footer 2" in run("grow t.csv --target species --stop max_depth(0)").err
    assert grown("t.csv --target species --footer 2") == clean


def test_a_footer_may_have_any_width(run, write):
    write("x,z,y\n1,2,a\n2,3,b\nEnd\n")
    run("grow t.csv --target y").refused("line 4", "--footer")
    assert run("grow t.csv --target y --footer 1").out.startswith("y (2 rows)")
    run("grow t.csv --target y --footer 9").refused("no rows")


def test_a_last_row_like_a_total_is_kept_if_it_is_data(run, write):
    write("size,y\nlow,1\nhigh,0\ntotal,1\n")
    assert run("grow t.csv --target y").out.startswith("y (2 rows)")
    assert run("grow t.csv --target y --footer 0").out.startswith("y (3 rows)")
    write("size,y\ntotal,1\nhigh,0\ntotal,1\n")
    assert run("grow t.csv --target y").out.startswith("y (3 rows)")


def test_a_last_row_of_averages_is_data_in_a_short_table_and_a_footer_in_a_long_one(run, write):
    short = run("grow - --target y", stdin=b"size,y\nlow,1\nhigh,0\naverage,1\n")
    assert short.out.startswith("y (3 rows)") and "--footer 1" in short.err
    write("size,y\n" + "low,1\nhigh,0\n" * 20 + "Average,0.5\n")
    assert run("grow t.csv --target y").out.startswith("y (40 rows)")


@pytest.mark.parametrize(
    ("content", "count"),
    [
        ("x,z\n1,1\n,\n4,1\n", 3),
        ("x,z\n,\n1,1\n\n , \n4,1\n,\n,\n", 4),
        ('x\n1\n""\n4\n', 3),
        ('x\n1\n4\n""\n', 3),
        ("x\n1\n\n4\n\n", 2),
        ("x\n\n", 0),
    ],
)
def test_a_record_of_gaps_between_records_is_a_row(run, write, content, count):
    run("grow - --target y --save tree.json", stdin=b"x,y\n1,a\n4,b\n")
    assert len(run(f"predict tree.json {write(content)}").out.split()) == 1 + count


def test_a_record_of_gaps_is_not_learnt_from_and_draws_no_warning(run, write):
    result = run("grow - --target y", stdin=b"x,y\n1,a\n,\n4,b\n")
    assert (result.out.startswith("y (2 rows)"), "Warning" in result.err) == (True, False)


@given(st.lists(st.lists(st.text('a ,"\n', max_size=3), min_size=2, max_size=2), min_size=1))
def test_cells_and_lines_are_those_that_pythons_csv_wrote(write, rows):
    out, lines = io.StringIO(), []
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(["n", "p", "q"])
    for row in rows:
        out.write("\n" * len(row[0]))
        lines.append(out.getvalue().count("\n") + 1)
        writer.writerow(["1", *row])
    sheet = read_sheet(Path(write(out.getvalue())), Notation(separator=",", header=1, footer=0))
    assert sheet.lines.tolist() == lines
    cells = sheet.columns["q"].fill_null("").to_pylist()
    assert [cell.strip(" ") for cell in cells] == [q.strip(" ") for _, q in rows]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_rows_keep_their_lines_past_titles_empty_lines_and_cells_of_two_lines(write, end):
    write('Notes\n\nx,y\n1,a\n\n"2\n2",b\n3,"a"\n\n'.replace("\n", end))
    sheet = read_sheet(Path("t.csv"), Notation(), ["y"])
    assert sheet.lines.tolist() == [4, 6, 8]
    assert sheet.columns["x"].to_pylist() == ["1", "2\n2", "3"]


def test_an_irregular_row_far_down_is_read_or_placed(run, columns, write):
    top = "x,y\n" + "p,a\n\nq,b\n" * 40
    assert columns(write(top + '5" disk,a\n "r,s",b\n'))["x"][-2:] == ['5" disk', "r,s"]
    run(f"grow {write(top + 'r,a,b')} --target y").refused("line 122", "3 cells")
    write(top + "r,a,b\n" + "p,a\n" * 20)
    run("grow t.csv --target y").refused("line 122", "3 cells")
    write(top + '"r,a\nq,b\n')
    run("grow t.csv --target y").refused("line 122", "quote")


def test_what_is_not_a_table_is_refused(run, write):
    run("grow . --target y").refused("folder")
    run("grow absent.csv --target y").refused("absent.csv", "No such file")
    run(f"grow {write('', 'old.xls')} --target y").refused(".xls", "xlsx")

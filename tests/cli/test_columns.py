"""What the cells of a column are taken to mean."""

import unicodedata
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st


def table(*cells):
    return "x,y\n" + "".join(f'"{cell}",{"ab"[i % 2]}\n' for i, cell in enumerate(cells))


@pytest.fixture
def values(write, columns):
    return lambda *cells, **notation: columns(write(table(*cells)), **notation)["x"]


@pytest.mark.parametrize(
    ("cell", "option"),
    [
        ("1,5", "--decimal"),
        ("12 kg", "--unit 'kg'"),
        ("$5", "--unit '$'"),
        ("5%", "--unit '%'"),
        ("A/5 21171", "--ignore 'x'"),
        ("<5", "--categorical"),
        ("1_0", "--categorical"),
        ("0x10", "--categorical"),
        ("unknown", "--missing 'unknown'"),
        (".", "--missing '.'"),
    ],
)
def test_a_stray_cell_among_numbers_is_named(run, write, cell, option):
    write(table(1.5, "NA", cell, 4))
    run("grow t.csv --target y").refused("'x'", "line 4", repr(cell), option)


@pytest.mark.parametrize(
    ("cells", "numbers", "how"),
    [
        (("19.01%", "+13%", "-0.7 %", "0"), [0.1901, 0.13, -0.007, 0], "1% is 0.01"),
        (("$65,548 ", "$1,200", "-"), [65548, 1200, None], "in $"),
        (("($1,191.5)", "$ -", "-$0"), [-1191.5, 0, 0], "in $"),
        (("2,192,098", "1,234", "950"), [2192098, 1234, 950], "1,234.5"),
        (("12,34,567", "1,234.5"), [1234567, 1234.5], "1,234.5"),
        (("1.234,5 €", "3.750 €", "−2 €"), [1234.5, 3750, -2], "1.234,5"),
        (("0,125", "1,234"), [0.125, 1.234], "1.234,5"),
        (("1\u202f234", "1'500", "7"), [1234, 1500, 7], "7 to 1500"),
        (("12 kg", "13.5kg"), [12, 13.5], "in kg"),
        (("１２．５", "٣"), [12.5, 3], "3 to 12.5"),
    ],
)
def test_a_column_in_one_common_notation_is_read_so(run, values, cells, numbers, how):
    assert values(*cells) == numbers
    assert how in run("grow t.csv --target y").err


@pytest.mark.parametrize("cells", [("1,234", "5,678"), ("1,234", "950"), ("€1.234", "€5")])
def test_a_column_that_fits_both_decimal_marks_is_refused_with_both(run, write, cells):
    write(table(*cells))
    run("grow t.csv --target y").refused("line 2", "--decimal .", "--decimal ,")


def test_a_column_of_decimal_commas_casts_doubt_on_the_points_of_another(run, write):
    write("mass\tsize\ty\n3.750\t1,5\ta\n950\t2\tb\n")
    run("grow t.csv --target y").refused("'3.750'", "--decimal")


def test_the_cell_that_decides_or_spoils_a_notation_may_come_late(run, values, write):
    many = [f"{i % 900 + 1},{i % 997:03}" for i in range(1500)]
    assert values(*many, "1,5")[:2] == [1, 2.001]
    write(table(*range(1500), "lots"))
    run("grow t.csv --target y").refused("line 1502", "'lots'")


@pytest.mark.parametrize(("late", "last"), [("007", "007"), ("NA", None), (" 7", 7), ("2.5", 2.5)])
def test_a_late_cell_among_plain_whole_numbers_is_read_as_an_early_one(write, columns, late, last):
    write("x,y\n" + "".join(f"{i % 9},a\n" for i in range(1500)) + f"{late},b\n")
    assert columns("t.csv")["x"][-1] == last


def test_odd_cells_at_the_top_do_not_make_numbers_text(run, write):
    write(table(*["unknown"] * 700, *(i / 7 for i in range(5000))))
    run("grow t.csv --target y").refused("line 2", "--missing 'unknown'")


def test_an_integer_beyond_64_bits_is_refused_with_its_column(run, write):
    write(table(89014103211118510720, 89014103211118510721))
    run("grow t.csv --target y").refused("Column 'x'", "--ignore 'x'")


def test_hexadecimal_is_no_whole_number(run, write):
    write(table(*range(1500), "0x10"))
    run("grow t.csv --target y").refused("line 1502", "'0x10'")


def test_dressed_numbers_can_be_levels(grown, write):
    write(table("5%", "7%"))
    assert grown("t.csv --target y --categorical x").schema.features[0].levels == ("5%", "7%")


@pytest.mark.parametrize(
    "cells",
    [
        *(("1st", "2nd"), ("10-19", "20-29"), ("<0", ">=200"), ("None", "some"), ("A1", "B2")),
        *(("7590-VHVEG", "5575-GNVDE"), ("1Fam", "2fmCon", "1Fam"), ("2013FAIL", "2012PASS")),
        *(("A/5 21171", "113803", "373450", "PC 17599", "17463"), ("1Story", "2Story")),
        *(("10.0.0.1", "192.168.1.1"), ("1a", "1b"), ("-", "+"), ("123-45-6789", "987-65-4321")),
    ],
)
def test_levels_that_hold_digits_or_none_stay_levels(values, cells):
    assert values(*cells) == list(cells)


def test_faults_of_several_columns_are_told_together(run, write):
    write("a,b,y\n1,1,p\n2,2,p\nlots,few,q\n")
    run("grow t.csv --target y").refused("'lots'", "'few'")


@given(st.lists(st.floats(allow_nan=False), min_size=2, max_size=6), st.sampled_from(".,"))
def test_floats_are_read_exactly(values, floats, mark):
    assert values(*(repr(x).replace(".", mark) for x in floats), decimal=mark) == floats


def test_long_decimals_are_correctly_rounded(values):
    just_over_half = "1.00000000000000011102230246251565404236316680908203126"
    assert values(just_over_half, "0.5") == [1 + 2**-52, 0.5]


@pytest.mark.parametrize("low", [2**53, 2**64 - 2, -(2**63)])
def test_64_bit_integers_stay_exact_beside_gaps(run, write, low):
    write(f"x,y\n{low},a\n{low + 1},b\nNA,a\n")
    run("grow t.csv --target y --save tree.json")
    assert run("predict tree.json t.csv").out.split() == ["prediction", "a", "b", "a"]


def test_an_integer_is_not_rounded_in_silence_beside_fractions(run, write):
    run(f"grow {write(table(2**53 + 1, 0.5))} --target y").refused("'x'", "lose digits")


def test_a_target_with_decimal_commas_is_not_silently_classes(run, write):
    write("x;y\n" + "".join(f"a;{i},5\n" for i in range(30)))
    run("grow t.csv --target y").refused("'y'", "--criterion squared_error")


@pytest.mark.parametrize("form", ["{}", '"${:,}"'])
def test_amounts_are_not_classes_unless_the_user_says_so(run, grown, write, form):
    write("x,y\n" + "".join(f"{i % 2},{form.format(1000 + i**3)}\n" for i in range(60)))
    run("grow t.csv --target y").refused("--criterion squared_error", "--categorical 'y'")
    assert len(grown("t.csv --target y --categorical y").classes) == 60


def test_a_stated_decimal_mark_allows_grouping(values):
    assert values("1,234,567.5", "1 234", "−2", decimal=".") == [1234567.5, 1234, -2]
    assert values("1.234.567,5", "1,234", decimal=",") == [1234567.5, 1.234]


def test_gaps_are_counted_in_the_summary(run, write):
    assert (
        "1 to 2; 3 missing (NA, ?)"
        in run(f"grow {write(table(1, 'NA', '?', '', 2))} --target y").err
    )


def test_options_add_to_the_marks_of_gaps_and_take_from_them(values):
    assert values("NA", "ZA", "-", missing=("-",)) == [None, "ZA", None]
    assert values("NA", "ZA", "?", not_missing=("NA",)) == ["NA", "ZA", None]
    assert values("1", "-999", "-999.0", missing=("-999",)) == [1, None, None]


def test_a_word_for_a_gap_is_a_level_beside_empty_cells(values, columns, write):
    assert values("NA", "ZA", "", "#N/A") == ["NA", "ZA", None, None]
    assert values("NA", "ZA", "", missing=("NA",)) == [None, "ZA", None]
    assert values("NA", "1", "") == [None, 1, None]
    assert columns(write("x,y\np,a\n,\nNA,b\nq,NA\n")) == {"x": ["p", None], "y": ["a", "b"]}


def test_zero_padded_labels_and_codes_are_kept_as_written(run, grown, write):
    write("x,y\n007,007\n7,7\n")
    tree = grown("t.csv --target y")
    assert tree.classes == tree.schema.features[0].levels == ("007", "7")
    assert "starts with a zero" in run("grow t.csv --target y").err


def test_levels_that_differ_in_case_draw_a_warning_that_names_both(run, write):
    result = run(f"grow {write(table('male', 'male', 'Male', 'female'))} --target y")
    assert "'male' and 'Male' (line 4)" in result.err
    assert "3 levels" in result.err


def test_accents_have_one_spelling(values):
    assert values("é", unicodedata.normalize("NFD", "é")) == ["é", "é"]


def test_names_are_found_despite_case_and_spacing(run, grown, write, clean):
    assert grown("penguins.csv --target Species") == clean
    write("Body mass (g),a,A\n1,p,q\n2,r,s\n")
    assert grown("t.csv --target A --ignore body_mass_g").classes == ("q", "s")
    run("grow penguins.csv --target speices").refused("Did you mean 'species'")


def test_truth_values_and_iso_dates_are_typed(values):
    assert values("TRUE", "false", "") == [True, False, None]
    assert values("2024-01-31", "2023-12-01") == [date(2024, 1, 31), date(2023, 12, 1)]


@pytest.mark.parametrize("cell", ["2024-02-30", "0001-01-01T00:00+05:00"])
def test_an_impossible_date_is_placed(run, write, cell):
    run(f"grow {write(table('2024-01-31', cell))} --target y").refused("line 3", cell)


def test_other_dates_need_their_format(run, values):
    days = values("01/02/2024", "03/02/2024", date_format="%d/%m/%Y")
    assert days == [date(2024, 2, 1), date(2024, 2, 3)]
    run("grow t.csv --target y").refused("line 2", "'01/02/2024'", "--date-format")


@pytest.mark.parametrize(
    ("cells", "second"),
    [
        (("1/15/2018", "2/3/2018"), date(2018, 2, 3)),
        (("15.01.2018", "02.03.2018"), date(2018, 3, 2)),
        (("2014-7-1", "2014-10-12"), date(2014, 10, 12)),
        (("3/27/18", "1/2/95", "-"), date(1995, 1, 2)),
        (("1/1/2018", "2/2/2018"), date(2018, 2, 2)),
        (("5-Jan-18", "6-FEB-18"), date(2018, 2, 6)),
        (("Jan 5, 2018", "February 6, 2018"), date(2018, 2, 6)),
        (("2018年1月5日", "9999年12月31日"), date(9999, 12, 31)),
        (("8/16/2016", "8/1/2016 19:22:57"), datetime(2016, 8, 1, 19, 22, 57)),
        (("8/16/2016 1:00 PM", "8/1/2016 12:05 am"), datetime(2016, 8, 1, 0, 5)),
        (("2016/8/16 1:00:00", "2016/8/1 0:00:00.25"), datetime(2016, 8, 1, 0, 0, 0, 250_000)),
        (("2020-01-01T00:00Z", "2020-01-01 03:00+01:00"), datetime(2020, 1, 1, 2, tzinfo=UTC)),
        (("2020-01-01 00:00:00 UTC",) * 2, datetime(2020, 1, 1, tzinfo=UTC)),
        (("0:00:01", "26:30:00.5"), timedelta(hours=26.5, seconds=0.5)),
        (("01:00:00", "-01:30:00"), timedelta(hours=-1.5)),
        (("0 days 01:00:00", "-1 days +23:00:00"), timedelta(hours=-1)),
    ],
)
def test_times_in_one_common_notation_are_read_so(values, cells, second):
    assert values(*cells)[1] == second


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (("1/1/2018", "1/2/2018"), ["line 3", "'%m/%d/%Y'", "'%d/%m/%Y'"]),
        (("1/15/2018", "1/16/2018", "15/1/2018"), ["line 4", "not a date"]),
        (("1/15/2018", "2/30/2018"), ["line 3", "not a date"]),
        (("1/15/18", "6/17/47"), ["line 3", "century", "--first-year"]),
        (("1/1/18", "1/1/47"), ["line 3", "century"]),
        (("2020-01-01 10:00", "2020-01-01 11:00", "2020-01-01 11:00Z"), ["line 4"]),
    ],
)
def test_dates_in_doubt_are_refused(run, write, cells, words):
    run(f"grow {write(table(*cells))} --target y").refused(*words)


def test_options_settle_the_century_and_a_rare_format(values):
    assert values("6/17/47", "1/2/18", first_year=1930) == [date(1947, 6, 17), date(2018, 1, 2)]
    assert values("6/17/47", "1/2/69", date_format="%m/%d/%y")[0] == date(2047, 6, 17)
    assert values("20180131", "20180201", date_format="%Y%m%d")[1] == date(2018, 2, 1)
    assert values("215000", "105000", date_format="%Y%m%d") == [215000, 105000]


def test_rows_without_a_target_are_left_out_with_a_warning(run):
    result = run("grow penguins.csv --target sex --stop max_depth(1)")
    assert result.out.startswith("sex (333 rows)")
    assert "11 rows" in result.err and "line 5" in result.err


def test_a_quantity_as_the_target_points_to_regression(run):
    run("grow penguins.csv --target bill_length_mm").refused("line 2", "--criterion squared_error")
    result = run("grow penguins.csv --target body_mass_g --stop max_depth(0)")
    assert "--criterion squared_error" in result.err
    run("grow penguins.csv --target species --criterion squared_error").refused("'Adelie'")


def test_the_summary_of_a_wide_table_is_short(run, write):
    write("\n".join(",".join([*(f"{c}{i}" for i in range(200)), y]) for c, y in ("xy", "pa", "qb")))
    err = run("grow t.csv --target y").err
    assert len(err.splitlines()) < 50
    assert "and 160 more: 160 categorical" in err


def test_stated_units_are_dropped_and_a_percentage_is_a_hundredth(values):
    cells = "$1,200.50", "-$3", "$-4", "12 kg", "5g", "USD 7", "0.7%"
    read = values(*cells, units=("$", "g", "kg", "USD", "%"), decimal=".")
    assert read == [1200.5, -3, -4, 12, 5, 7, 0.007]
    assert values("USD 7", "USD 8", units=("USD",)) == [7, 8]


def test_units_leave_levels_as_they_are(values):
    assert values("big", "$", units=("$", "g")) == ["big", "$"]


def test_a_unit_does_not_hide_a_point_that_may_group_thousands(run, write):
    write("price;y\n3.750 €;a\n950 €;b\n")
    run("grow t.csv --target y --unit €").refused("'3.750 €'", "--decimal")


def test_a_name_is_found_without_its_question_mark(grown, write):
    write("x,Churned?\n1,no\n2,yes\n")
    assert grown("t.csv --target churned").schema.target.name == "Churned?"


def test_beside_a_unit_brackets_are_a_minus_sign_and_a_dash_is_zero(values):
    cells = ["$1200", "($1,191.5)", "$ (7)", "(5%)", "(3) €", "$ -"]
    read = values(*cells, units=("$", "%", "€"), decimal=".")
    assert read == [1200, -1191.5, -7, -0.05, -3, 0]


@pytest.mark.parametrize(
    ("cell", "options", "cure"),
    [("($5)", "", "--unit '$'"), ("(5)", "", "minus sign"), ("(-$5)", "--unit $", "Correct")],
)
def test_other_brackets_are_refused_and_never_offered_as_gaps(run, write, cell, options, cure):
    write(f"x,y\n1,a\n{cell},b\n")
    result = run(f"grow t.csv --target y {options}")
    result.refused(cure)
    assert "--missing" not in result.err


def test_an_identifier_is_left_out_with_one_warning_unless_it_is_asked_for(run, grown, write):
    write("id,x,y\n" + "".join(f"n{n},{n % 3},{n % 2}\n" for n in range(60)))
    for option, warnings, features in [("", 1, ["x"]), ("--categorical id", 0, ["id", "x"])]:
        err = run(f"grow t.csv --target y --folds 2 {option}").err
        assert (err.count("Warning:"), err.count("--categorical 'id'")) == (warnings, warnings)
        assert [c.name for c in grown(f"t.csv --target y {option}").schema.features] == features

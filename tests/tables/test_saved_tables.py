"""A table as people save it gives what the clean file gives, or an error that names the cause."""

import csv

import pandas as pd
import pytest

import mercer
from mercer.errors import InvalidInput, UnreadableInput
from mercer.tables import Encoder, as_table
from tests.tables.samples import frame, kinds, learnt, read


def plain(table, **options):
    return table.to_csv(index=False, **options)


def restyled(table, column, style):
    return table.assign(**{column: table[column].map(style, na_action="ignore")})


def dated(table, style):
    return plain(table.assign(day=pd.to_datetime(table.day).dt.strftime(style)))


def with_line(text, line, at=3):
    lines = text.splitlines()
    return "\n".join([*lines[:at], line, *lines[at:]])


WAYS = {
    "semicolons": lambda t: plain(t, sep=";"),
    "decimal commas": lambda t: plain(t, sep=";", decimal=","),
    "quoted decimal commas": lambda t: plain(t, decimal=","),
    "tabs": lambda t: plain(t, sep="\t"),
    "pipes": lambda t: plain(t, sep="|"),
    "sep line": lambda t: "sep=;\n" + plain(t, sep=";"),
    "thousands commas": lambda t: plain(restyled(t, "mass", "{:,}".format)),
    "thousands spaces": lambda t: plain(
        restyled(t, "mass", lambda n: f"{n:_}".replace("_", "\xa0"))
    ),
    "thousands points": lambda t: plain(
        restyled(t, "mass", lambda n: f"{n:,}".replace(",", ".")), sep=";", decimal=","
    ),
    "currency": lambda t: plain(restyled(t, "mass", "${:,}".format)),
    "currency with a country": lambda t: plain(restyled(t, "mass", "R$ {}".format)),
    "currency behind": lambda t: plain(restyled(t, "mass", "{} ₽".format)),
    "byte-order mark": lambda t: plain(t).encode("utf-8-sig"),
    "windows-1252": lambda t: plain(t).encode("cp1252"),
    "utf-16": lambda t: plain(t, sep="\t").encode("utf-16"),
    "crlf": lambda t: plain(t, lineterminator="\r\n"),
    "cr": lambda t: plain(t, lineterminator="\r"),
    "title": lambda t: "Sales, spring 2024\n\n" + plain(t),
    "padded title": lambda t: "Sales,,,,,\nExported,2024-01-01,,,,\n,,,,,\n" + plain(t),
    "empty line": lambda t: with_line(plain(t), ""),
    "line of spaces": lambda t: with_line(plain(t), "   "),
    "row of commas": lambda t: with_line(plain(t), ",,,,,") + "\n,,,,,\n",
    "trailing delimiter": lambda t: plain(t, lineterminator=",\n"),
    "spaces": lambda t: plain(t).replace(",", " , "),
    "all quoted": lambda t: plain(t, quoting=csv.QUOTE_ALL),
    "spaces before quotes": lambda t: plain(t, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "NA": lambda t: plain(t, na_rep="NA"),
    "question mark": lambda t: plain(t, na_rep="?"),
    "dash": lambda t: plain(t, na_rep="-"),
    "capital names": lambda t: plain(t.rename(columns=str.upper)),
    "stray capitals": lambda t: plain(t).replace("New York", "NEW YORK", 1),
    "stray full stop": lambda t: plain(t).replace("Zürich", "Zürich.", 1),
    "index column": lambda t: t.to_csv(),
    "capital booleans": lambda t: plain(restyled(t, "sold", lambda b: str(b).upper())),
    "yes and no": lambda t: plain(restyled(t, "sold", {True: "yes", False: "no"}.get)),
    "day first": lambda t: dated(t, "%d/%m/%Y"),
    "month first": lambda t: dated(t, "%m/%d/%y"),
    "dotted dates": lambda t: dated(t, "%d.%m.%Y"),
    "month names": lambda t: dated(t, "%b %d, %Y"),
}


@pytest.mark.parametrize("rows", [20, 60, 2500])
@pytest.mark.parametrize("way", WAYS)
def test_gives_the_clean_result(way, rows):
    table = frame(rows)
    assert learnt(read(WAYS[way](table))) == learnt(as_table(table))


def test_without_a_header_columns_go_by_position():
    table = frame()
    assert learnt(read(plain(table, header=False)), "-1") == learnt(as_table(table))


def test_without_a_header_a_name_is_refused_with_the_remedy():
    with pytest.raises(InvalidInput, match=r"no header.*position"):
        read(plain(frame(), header=False)).column("label")


@pytest.mark.parametrize("names", [[0, 1, 2], [2019, 2020, 2021]])
def test_numbers_can_be_a_header(names):
    table = frame()[["size"] * 3].set_axis(names, axis=1)
    assert read(plain(table)).names == tuple(map(str, names))


@pytest.mark.parametrize(
    "text", ["0,1,2\n1,0,1\n2,1,0", "1 2 3\n4 5 6\n7 8 9", "1,5;2\n2,5;3\n1;4"]
)
def test_a_first_row_of_data_is_kept(text):
    assert len(read(text)) == 3


def test_a_list_of_labels_needs_no_header():
    labels = ["rare", *["common"] * 50, "rare"]
    assert read("\n".join(labels)).column("0").tolist() == labels


def test_one_column_may_have_decimal_commas():
    assert read("y\n1,5\n2,25\n").column("y").tolist() == [1.5, 2.25]


@pytest.mark.parametrize(
    ("encoding", "cities"),
    [
        ("cp1251", "Москва Казань Новосибирск"),
        ("cp1253", "Αθήνα Πάτρα Λάρισα"),
        ("shift_jis", "東京 大阪 さいたま"),
        ("gbk", "北京 上海 广州"),
        ("cp949", "서울 부산 대구"),
    ],
)
def test_a_code_page_of_another_script_is_refused(encoding, cities):
    table = frame().assign(city=cities.split() * 20)
    with pytest.raises(UnreadableInput, match=r"not UTF-8.*code page, save it as UTF-8"):
        read(plain(table).encode(encoding))


@pytest.mark.parametrize(
    "cells", ["Logroño Málaga", "créé été", "£5 £20", "µg/m³ °C", "não situação", "it’s “Århus”"]
)
def test_windows_1252_is_read_whatever_its_language(cells):
    table = read("\n".join(["a,b", *(f"{cell},1" for cell in cells.split())]).encode("cp1252"))
    assert table.column("a").cells.strings == cells.split()


def test_a_guessed_code_page_shows_what_it_made_of_the_labels():
    labels = read("city\nWrocław\nGdańsk\n".encode("cp1250"))
    (warning,) = mercer.train([[0], [1]], labels).card.warnings
    assert warning.code == "assumed_encoding"
    assert "'Wroc³aw', 'Gdañsk'" in warning.message


@pytest.mark.parametrize("rows", [20, 2500])
@pytest.mark.parametrize("caption", ["Summe", ""])
def test_a_row_of_totals_is_known_by_its_sums(caption, rows):
    table = frame(rows)[["city", "size", "mass"]]
    with pytest.raises(InvalidInput, match=f"row {rows + 1:,}, holds totals"):
        read(plain(table) + f"{caption},,{table.mass.sum()}\n")


@pytest.mark.parametrize("values", [[2**n for n in range(20)], [0] * 20 + [1, 1], [1] * 20 + [99]])
def test_a_large_last_value_is_no_total(values):
    assert len(read(plain(pd.DataFrame({"a": values, "b": 1})))) == len(values)


def test_valid_utf8_is_never_taken_for_another_encoding():
    assert read("a,b\nЖ1Ж#1,1\nЖ#ЖЖЖ,1\nЖcc1Y,1\n").column("a").tolist()[0] == "Ж1Ж#1"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('a,b\n"1,234",1\n"2,500",2\n', r"'1,234' in row 1.*thousands"),
        ("a;b\n1.234;1\n2.500;2\n", r"'1\.234' in row 1.*thousands"),
        ("a,b\n01/02/2024,1\n03/04/2024,2\n", r"01/02/2024.*day or its month"),
        ("a,b\n1,2\n3\n4,5\n", "Line 3 has 1 cells"),
        ("a,b\n1,2\n3,4,5\n4,5\n", "Line 3 has 3 cells"),
        ("a,a\n1,2\n", "More than one column is named 'a'"),
        ("a,b\nx,1\ny,2\nTotal,3\n", "totals"),
        ("a,b\n1,2\ninf,3\n", "row 2 of column 'a'.*infinite"),
        ('a,b,c\n1,"x,2\n2,y,3\n3,z",4\n', "opens on line 2 and closes on line 4"),
        ("a,b\n" + "".join(f"{n}.5 cm,1\n" for n in range(20)), "unit"),
        ("a,b\n" + "".join(f"{n} km/h,1\n" for n in range(20)), "unit"),
        ("a,b\n" + "".join(f"{n} months,1\n" for n in range(20)), "unit"),
        ("\n\n", "empty"),
    ],
)
def test_names_the_cause(text, cause):
    with pytest.raises(InvalidInput, match=cause):
        Encoder.learn(read(text))


@pytest.mark.parametrize("row", [0, 7, 59])
@pytest.mark.parametrize("odd", ["about 40", "#DIV/0!", "4O.5"])
def test_an_odd_cell_does_not_turn_numbers_into_categories(odd, row):
    table = frame().astype({"size": object})
    table.loc[row, "size"] = odd
    with pytest.raises(InvalidInput, match=f"in row {row + 1} of column 'size'"):
        kinds(read(plain(table)))


def test_a_late_leading_zero_is_kept():
    codes = [*map(str, range(100, 200)), "007"]
    table = read("code,x\n" + "".join(f"{code},1\n" for code in codes))
    assert table.column("code").tolist() == codes


def test_late_thousands_points_are_not_read_as_fractions():
    table = read("a;b\n" + "950;1\n" * 50 + "1.250;2\n")
    with pytest.raises(InvalidInput, match="row 51"):
        table.column("a").numbers()


@pytest.mark.parametrize(
    "texts", [['"Open', "plain", 'shut"', "end"], ['"Hi" he said', '"', "x", "y"]]
)
def test_a_stray_quote_swallows_no_row(texts):
    table = read("label\ttext\n" + "".join(f"ham\t{text}\n" for text in texts), "sms.tsv")
    assert table.column("text").tolist() == texts


@pytest.mark.parametrize("separator", [",", "\t"])
def test_a_quoted_cell_may_hold_anything(separator):
    texts = ["two\nlines", 'say "hi"', "a,b;c\td", "plain"] * 20
    table = read(plain(pd.DataFrame({"n": range(80), "text": texts, "m": 1}), sep=separator))
    assert table.column("text").tolist() == texts


def test_what_was_skipped_is_reported():
    table = read("Sales,,,,,\n" + with_line(plain(frame()), ",,,,,"))
    assert [notice.code for notice in table.notices] == ["title_skipped", "empty_rows"]

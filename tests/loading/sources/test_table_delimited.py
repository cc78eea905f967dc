"""CSV and TSV as people and spreadsheets save them."""

import csv
import io
import itertools
import random

import pytest

import vicinal as vc

ROWS = [("NA", "a"), ('Say "hi"; then,\tgo', "b"), ("two\nlines\r\n\nmore", "a"), ("007", "b"), ("null", "a")]


@pytest.fixture
def read(tmp_path):
    def rows(content, label="label", name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode())
        table = vc.Table(tmp_path / name, "text", label, **options)
        return list(zip(table.inputs, class_names(table), strict=True)) if label else table.inputs

    return rows


def class_names(table):
    return [table.classes[label] for label in table.labels]


def saved(rows, **dialect):
    csv.writer(file := io.StringIO(), **dialect).writerows(rows)
    return file.getvalue()


TITLES = {
    "none": [],
    "title": [["Support tickets; March, 2024"]],
    "padded title": [["Tickets by text and label", ""], ["", ""]],
    "notes": [["Tickets"], ["Exported:", "2024-03-01"], []],
}


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("title", TITLES)
def test_every_mix_of_oddities_reads_like_a_clean_file(read, delimiter, title):
    empty_rows = ([], [[], ["", ""], ["  "]])
    for bom, end, empty, quoting in itertools.product(["", "\ufeff"], ["\n", "\r\n", "\r"], empty_rows, [0, 1]):
        rows = [*TITLES[title], *empty, ["text", "label"], *empty, *ROWS[:2], *empty, *ROWS[2:], *empty]
        content = bom + saved(rows, delimiter=delimiter, lineterminator=end, quoting=quoting)
        assert read(content) == ROWS
        assert read(content.removesuffix(end), label=None) == [text for text, _ in ROWS]


@pytest.mark.parametrize("delimiter", ",;\t")
def test_any_text_that_csv_writes_comes_back(read, delimiter):
    rng = random.Random(0)
    for _ in range(100):
        rows = [("".join(rng.choices('ab ,;\t|"\n\r\0\u2028', k=rng.randrange(8))), "x") for _ in range(3)]
        assert read(saved([("text", "label"), *rows], delimiter=delimiter)) == rows


@pytest.mark.parametrize(
    "content",
    [
        "sep=;\ntext;label\nhi, you;a\n",
        'Tickets, March\ntext,label\n"hi, you",a\n',
        'text, label\n"hi, you", a\n',
        ' Text ,LABEL\n"hi, you", a \n',
        'text,label,,\n"hi, you",a\n',
        'text,label\n"hi, you",a,,\n',
        '"long\nname",label,text\n1,a,"hi, you"\n',
        'text,label\n"hi, you",a\n\ufefftext,label\ntext,label\n',
    ],
)
def test_headers_as_people_type_them(read, content):
    assert read(content) == [("hi, you", "a")]
    assert read(content, label=None) == ["hi, you"]


def test_a_value_is_not_taken_for_a_missing_columns_name(read):
    content = "id,kind,body\n1,image,a\n2,text,b\n3,text,c\n"
    for label in (None, "label"):
        with pytest.raises(ValueError, match=r"no column 'text'.*'id', 'kind', 'body'"):
            read(content, label)


def test_a_missing_columns_error_skips_the_title(read):
    with pytest.raises(ValueError, match="Its columns are: 'sentence', 'intent'"):
        read("Tickets\n\nsentence;intent\nhi, you;a\n")


def test_a_single_column_needs_no_quotes(read):
    assert read('Tickets\ntext\nhi, you\n"two\nlines"\ntext\n', None) == ["hi, you", "two\nlines", "text"]
    assert read("text\nDear Jo,\nhi\n", None) == ["Dear Jo,", "hi"]


@pytest.mark.parametrize(
    "texts", [['"Hi" she said', "ok"], ['"Unclosed', "ok"], ['"It began', "went on", 'and ended"', '5" disk']]
)
def test_tab_separated_files_need_not_quote(read, texts):
    content = "text\tlabel\n" + "".join(f"{text}\ta\n" for text in texts)
    assert read(content, name="table.tsv") == [(text, "a") for text in texts]


def test_another_delimiter_can_be_named(read):
    assert read("text:label\na,b:c\n", delimiter=":") == [("a,b", "c")]


def test_a_long_cell(read):
    assert read(saved([("text", "label"), ("a\n" * 200_000, "b")])) == [("a\n" * 200_000, "b")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('text,label\n"a\nb",x\nhi, you,x\n', "Line 4 of .* has 3 cells, but the header has 2"),
        ('text,label\na,x\n"open,x\nb,x\n', "quotation marks of the row at line 3"),
        ('text,label\n"Hi" she said,x\n', "quotation marks of the row at line 2"),
        ("Title\n\ntext,label\nbroken\nline,x\n", "line 4 of .* has no label"),
    ],
)
def test_a_broken_row_is_refused_by_its_line(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)

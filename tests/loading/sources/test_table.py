"""Tables as sources: their formats, labels and errors."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from support.epochs import make

import vicinal as vc

TEXTS = ["NA", "null", "007", "1e3", "True", "", " spaced ", 'a "b", c;\td', "two\nlines", "=1+1", "é\u2028東"]
NAMES = ["cab"[row % 3] for row in range(len(TEXTS))]
FRAME = pd.DataFrame({"id": range(len(TEXTS)), "text": TEXTS, "label": NAMES})
WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "CSV": lambda frame, path: frame.to_csv(path),
    "tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True, force_ascii=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
}


@pytest.fixture(params=WRITERS)
def write(request, tmp_path):
    def written(frame):
        WRITERS[request.param](pd.DataFrame(frame), path := tmp_path / f"table.{request.param}")
        return path

    return written


def jsonl(folder, *rows):
    (path := folder / "table.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return path


def test_texts_stay_as_typed_and_classes_are_sorted(write):
    table = vc.Table(write(FRAME), "text", "label")
    assert table.classes == ["a", "b", "c"]
    [(texts, labels)] = make(table, batch_size=99, shuffle=False)
    assert texts == table.inputs == TEXTS
    assert [table.classes[label] for label in labels] == NAMES


def test_labels_are_optional(write):
    table = vc.Table(write(FRAME), "text")
    assert (len(table), table.classes, make(table).peek().labels) == (len(TEXTS), [], None)


def test_numbers_sort_as_numbers(write):
    table = vc.Table(write({"text": list("abcd"), "label": [10, -1, 2, -3]}), "text", "label")
    assert (table.classes, table.labels.tolist()) == (["-3", "-1", "2", "10"], [3, 1, 2, 0])


def test_a_test_set_takes_the_classes_of_its_training_set(write):
    path = write({"text": ["x", "y"], "label": ["c", "a"]})
    assert vc.Table(path, "text", "label", classes=["a", "b", "c"]).labels.tolist() == [2, 0]
    with pytest.raises(ValueError, match=r"classes= lacks: '?c"):
        vc.Table(path, "text", "label", classes=["a", "b"])


@pytest.mark.parametrize("twins", [["Yes", "yes"], ["1", "1.0"]])
def test_labels_that_look_like_one_class_are_refused_unless_listed(write, twins):
    path = write({"text": ["x", "y"], "label": twins})
    with pytest.raises(ValueError, match=r"look like one class.*classes="):
        vc.Table(path, "text", "label")
    assert vc.Table(path, "text", "label", classes=twins).labels.tolist() == [0, 1]


@pytest.mark.parametrize(("text", "label"), [("sentence", "label"), ("text", "class"), ("sentence", None)])
def test_a_missing_columns_error_lists_the_columns(write, text, label):
    with pytest.raises(ValueError, match=r"table\.\w+ has no column '(sentence|class)'.*'id', 'text', 'label'"):
        vc.Table(write(FRAME), text, label)


def test_a_row_without_a_label_is_refused_by_its_place(write):
    path = write({"text": ["x", "y"], "label": ["a", None]})
    place = {".jsonl": "line 2", ".parquet": "row 2"}.get(path.suffix, "line 3")
    with pytest.raises(ValueError, match=f"{place} of .* has no label in 'label'"):
        vc.Table(path, "text", "label")


def test_typed_fractions_are_targets(tmp_path):
    table = vc.Table(jsonl(tmp_path, {"text": "a", "score": 0.5}, {"text": "b", "score": 2}), "text", "score")
    assert (table.classes, table.labels.tolist(), table.labels.dtype) == ([], [0.5, 2], np.float32)


def test_a_null_text_is_an_unreadable_sample(tmp_path):
    table = vc.Table(jsonl(tmp_path, {"text": "a"}, {"text": None}, {"id": 3}, {"text": [1]}, {"text": 42}), "text")
    with pytest.raises(Exception, match=r"(?s)line 2 of .*table\.jsonl.*has no value.*skip"):
        list(make(table, shuffle=False))
    assert [batch.inputs for batch in make(table, shuffle=False, on_error="skip")] == [["a", "42"]]


def test_json_lines_as_windows_saves_them(tmp_path):
    (path := tmp_path / "a.jsonl").write_bytes(b'\xef\xbb\xbf{"text": "a"}\r\n\r\n  \r\n{"text": "b\\r\\n"}')
    assert vc.Table(path, "text").inputs == ["a", "b\r\n"]


@pytest.mark.parametrize(("name", "content"), [("a.csv", "text\nok\ncafé\n"), ("a.jsonl", '\n\n{"text": "café"}')])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-16-be"])
def test_other_encodings_must_be_named(tmp_path, name, content, encoding):
    (path := tmp_path / name).write_bytes(content.encode(encoding))
    with pytest.raises(ValueError, match=f"{name} is not utf-8.*encoding="):
        vc.Table(path, "text")
    assert vc.Table(path, "text", encoding=encoding).inputs[-1] == "café"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "\ufeff\r\n", "is empty"),
        ("a.csv", "text\n", "a header, but no rows"),
        ("a.csv", "text,text\na,b\n", "2 columns named 'text'"),
        ("a.json", '[\n{"text": "a"}\n]', "holds a JSON array"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b', "Line 2 of"),
        ("a.jsonl", '{"text": "a"}\n"b"', "it is a str"),
        ("a.jsonl", '{"text": {"en": "a"}}', "no column of texts"),
        ("a.parquet", "text\na\n", "as Parquet"),
        ("a.xlsx", "PK", "Save it as one of: .csv"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, name, content, message):
    (path := tmp_path / name).write_text(content, encoding="utf-8")
    with pytest.raises(ValueError, match=re.escape(message)) as caught:
        vc.Table(path, "text")
    assert str(path) in str(caught.value)


def test_bad_arguments_are_refused(tmp_path):
    path = jsonl(tmp_path, {"text": "a"})
    with pytest.raises(FileNotFoundError, match=r"other\.csv"):
        vc.Table(tmp_path / "other.csv", "text")
    with pytest.raises(TypeError, match="names of columns"):
        vc.Table(path, 0)
    for options, message in [({"encoding": "utf-9"}, "encoding="), ({"delimiter": "\\t"}, "one character")]:
        with pytest.raises(ValueError, match=message):
            vc.Table(path, "text", **options)

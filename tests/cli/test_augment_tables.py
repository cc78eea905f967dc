import csv
import io
import json
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest

import vicinal as vc
from vicinal import text
from vicinal.text.presets import PRESETS
from vicinal.writing.tables import becomes_formula


@pytest.fixture
def shouted(vicinal):
    """The bytes of a table after a pipeline that puts its texts in capitals."""
    text.ChangeCase(1.0, cases=("upper",)).save("upper.json")

    def run(name, data, *options):
        Path(name).write_bytes(data)
        result = vicinal("augment", name, "out", "-p", "upper.json", *options)
        assert result.exit_code == 0, result.stderr
        return Path("out", name).read_bytes()

    return run


def test_each_copy_is_what_a_loader_gives_in_that_epoch(vicinal, texts, record):
    assert vicinal("augment", texts, "new.csv", "--copies", 2, "--keep-originals", "--seed", 3).exit_code == 0

    source, written = (vc.Table(path, "text", "intent") for path in (texts, "new.csv"))
    loader = vc.Loader(source, PRESETS["text"], batch_size=12, shuffle=False, seed=3)
    copies = [source.inputs, *(batch.inputs for _ in range(2) for batch in loader)]
    assert written.inputs == [copy[row] for row in range(12) for copy in copies]
    assert written.labels.tolist() == source.labels.repeat(3).tolist()
    assert [(line["row"], line["source"], line["copy"]) for line in record("new.csv.vicinal-record")] == [
        (3 * row + copy + 1, f"line {row + 2}", copy) for row in range(12) for copy in range(3)
    ]


@pytest.mark.parametrize(
    ("name", "template", "encoding"),
    [
        ("a.csv", 'id,text,note\n007,{},"a, b"\n"008","{}",NA\n', "utf-8"),
        ("a.csv", '\ufeffMy data\r\n\r\nid;Text;x\r\n"a\r\n""b""";{};1,5\r\n;"{};\n{}"\r\n', "utf-8"),
        ("a.csv", 'id, text\n1, {}\n2, "{}, {}"\n', "cp1252"),
        ("a.tsv", 'x\ttext\n"5 inch\t{} "{}"\n"a" b\t{}\n', "utf-16"),
        ("a.jsonl", '{{"n": 1.10, "meta": {{"text": "x"}}, "text": "{}"}}\n{{ "text" : "{}","n":1e400 }}\n', "utf-8"),
        ("a.jsonl", '{{"text": null}}\r\n{{"text": 42}}\r\n{{"n": 1}}\r\n{{"text": "{}"}}\r\n', "utf-8"),
    ],
)
def test_all_but_the_texts_stays_byte_for_byte(shouted, name, template, encoding):
    before, after = (template.format(*[words] * 3).encode(encoding) for words in ("café au lait", "CAFÉ AU LAIT"))

    assert shouted(name, before, "--encoding", encoding) == after


def test_any_cells_are_read_back_by_another_reader(shouted):
    rng, stream = np.random.default_rng(0), io.StringIO(newline="")
    parts = ["ab", " ", ",", '"', '""', "\n", "\r\n", "é", ";"]
    rows = [["".join(rng.choice(parts, rng.integers(5))) for _ in range(3)] + ["x"] for _ in range(300)]
    csv.writer(stream).writerows([["a", "text", "b", "c"], *rows])

    written = shouted("a.csv", stream.getvalue().encode())

    assert list(csv.reader(io.StringIO(written.decode(), newline="")))[1:] == [
        [first, cell.upper(), *rest] for first, cell, *rest in rows
    ]


@pytest.mark.parametrize("kind", ["string", "large_string", "category"])
def test_parquet_keeps_its_columns_and_their_types(shouted, kind):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    others = {"price": [Decimal("1.10"), None], "when": arrow.array([1, 2], arrow.timestamp("ns")), "tags": [[1], []]}

    def table(cells):
        column = arrow.array(cells).dictionary_encode() if kind == "category" else arrow.array(cells, kind)
        return arrow.table({"text": column, **others})

    parquet.write_table(table(["my card", None]), stream := io.BytesIO())

    written = parquet.read_table(io.BytesIO(shouted("a.parquet", stream.getvalue(), "--copies", 2)))

    expected = table(["MY CARD", None]).take([0, 0, 1, 1])
    assert written.schema == expected.schema
    assert written.drop_columns("text").equals(expected.drop_columns("text"))
    assert written["text"].to_pylist() == expected["text"].to_pylist()


def test_an_edit_that_the_encoding_lacks_is_not_made(shouted):
    table = "text\nthe µ sign\n".encode("cp1252")

    assert shouted("a.csv", table, "--encoding", "cp1252") == table


def test_no_edit_makes_a_formula(vicinal, record):
    cells = [f"{space}well {sign} so then" for sign in "=+-@" for space in ("", " ")] + ["@you hi there now"]
    Path("a.csv").write_text("\n".join(["text", *cells]))
    text.DeleteWords(0.5).save("delete.json")

    result = vicinal("augment", "a.csv", "new.csv", "-p", "delete.json", "--copies", 10)

    assert "would have become a formula" in result.stdout
    written = [row[0] for row in csv.reader(io.StringIO(Path("new.csv").read_text()))][1:]
    recorded = [line.get("text", "") for line in record("new.csv.vicinal-record")]
    assert all(cell.lstrip()[:1] not in tuple("=+-@") for cell in written[:80] + recorded[:80])
    assert len(set(written[:80])) > 8
    assert len(set(written[80:])) > 1  # what began with a sign is edited like any other


@pytest.mark.parametrize("new", ["=1", "+1", "-1", "@a", "\ta", "\ra", "  =1", "\n=1", " \ta", "\uff1d1"])
def test_every_start_of_a_formula_is_known(new):
    assert becomes_formula(f"a {new}", new)
    assert not becomes_formula(f"{new} b", new)
    assert not becomes_formula(new, f"a {new}")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["texts.csv"], "is the input"),
        (["."], "is the input"),
        (["link.csv"], "is the input"),
        (["mine.csv"], "didn't write it"),
        (["new.parquet"], "End 'new.parquet' in .csv"),
        (["new.csv", "--input", "txt"], "Its columns are: 'id', 'text', 'intent'"),
        (["new.csv", "--encoding", "utf-32"], "--encoding=cp1252"),
        (["new.csv", "-p", "cifar"], "is for images, not for texts"),
        (["new.csv", "--masks", "."], "--masks is for images"),
    ],
)
def test_a_mistake_changes_nothing(vicinal, texts, contents, arguments, said):
    Path("link.csv").symlink_to(texts)
    Path("mine.csv").write_text("mine")
    before = contents(".")

    result = vicinal("augment", "texts.csv", *arguments)

    assert (result.exit_code, contents(".")) == (2, before)
    assert said in result.stderr


def test_the_record_has_a_version(vicinal, texts):
    vicinal("augment", texts, "new.csv")

    header = json.loads(Path("new.csv.vicinal-record").read_text().splitlines()[0])

    assert (header["format"], header["version"], header["column"]) == ("vicinal.record", 1, "text")


@pytest.mark.parametrize("options", [["--input", "file"], ["--label", "pet"]])
def test_paths_are_not_edited_as_texts(vicinal, options):
    Path("pets.csv").write_text("file,pet\nold tabby.jpg,cat\nbarn owl.png,owl\n")

    result = vicinal("augment", "pets.csv", "new.csv", *options)

    assert (result.exit_code, Path("new.csv").exists()) == (2, False)
    assert "holds the paths of image files" in result.stderr

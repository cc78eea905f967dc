import json
import re
from pathlib import Path

import pytest
from support.stored import write_tar

from vicinal import text


@pytest.fixture
def shown(vicinal):
    """The output for one text, through a pipeline that replaces one word."""

    def run(cell):
        Path("one.jsonl").write_text(json.dumps({"text": cell}))
        text.ReplaceSynonyms(1.0, {"card": ["pass"]}).save("swap.json")
        return vicinal("preview", "one.jsonl", "-p", "swap.json", "--draws", 1).stdout

    return run


def test_piped_edits_are_marked_without_colours(shown):
    assert shown("Where is my card?").splitlines()[2:] == [
        "line 1: Where is my card?",
        "  1. Where is my [-card-]{+pass+}?  (ReplaceSynonyms)",
    ]


def test_on_a_terminal_edits_have_colours_and_no_marks(shown, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.delenv("NO_COLOR", raising=False)

    assert "my \x1b[9;31mcard\x1b[0m\x1b[1;32mpass\x1b[0m?" in shown("Where is my card?")
    monkeypatch.setenv("NO_COLOR", "1")
    assert "[-card-]" in shown("Where is my card?")


def test_control_characters_and_markup_stay_text(shown):
    output = shown("card \x1b[2J \x9b \a \u202e \udc80 [red] :smile:\r\nend")

    assert output.count(r"\x1b[2J \x9b \x07 \u202e \udc80 [red] :smile:\r\nend") == 2
    assert all(line.isprintable() for line in output.split("\n"))


def test_a_long_text_is_cut(shown):
    assert len(shown("my card " * 100_000)) < 5000


def test_without_what_came_in_each_draw_has_the_originals_words(vicinal, texts):
    blocks = vicinal("preview", texts, "--label", "intent", "--samples", 12).stdout.split("\n\n")[1:]

    assert len(blocks) == 12
    for block in blocks:
        heading, *draws = block.splitlines()
        assert re.match(r"line \d+ \([ab]\): ", heading)
        for draw in draws:
            kept = re.sub(r"\{\+.*?\+\}|\[-|-\]|^ +\d\. |  \([^(]*$", " ", draw)
            assert kept.split() == heading.partition(": ")[2].split()
    assert not Path("preview.png").exists()


def test_texts_in_shards_are_shown(vicinal, tmp_path):
    write_tar(tmp_path / "t.tar", {"a.txt": "my card", "a.cls": "bank", "b.txt": " ", "b.cls": "bank", "c.cls": "bank"})

    output = vicinal("preview", "t.tar").stdout

    assert output.startswith("1 text through")
    assert "a.txt in t.tar (bank): my card\n" in output


def test_a_text_without_a_label_is_shown_with_none(vicinal):
    arrow, parquet = map(pytest.importorskip, ("pyarrow", "pyarrow.parquet"))
    notes = {"huggingface": json.dumps({"info": {"features": {"label": {"names": ["no", "yes"]}}}})}
    parquet.write_table(arrow.table({"text": ["a", "b"], "label": [-1, 0]}, metadata=notes), "t.parquet")

    output = vicinal("preview", "t.parquet", "--label", "label").stdout

    assert re.findall("^row.*", output, re.MULTILINE) == ["row 1: a", "row 2 (no): b"]

import shutil

import pytest

import vicinal as vc
from vicinal.cli.data import open_data
from vicinal.cli.inputs import load_pipeline


def test_each_kind_of_data_is_recognised(photos, clips, texts):
    paths = [photos, photos / "cat/0.jpg", clips, clips / "no/0.wav", texts]

    found = [open_data(path) for path in paths]

    assert [(data.modality, len(data.source), data.sample_rate, data.name(0)) for data in found] == [
        ("image", 10, None, "cat/0.jpg"),
        ("image", 1, None, "0.jpg"),
        ("audio", 6, 8000, "no/0.wav"),
        ("audio", 1, 8000, "0.wav"),
        ("text", 12, None, "line 2"),
    ]


def test_a_folder_of_both_is_of_the_preferred_kind_or_the_commoner(photos, clips):
    shutil.copy(photos / "cat/0.jpg", clips / "no/cover.jpg")

    assert [open_data(clips, prefer=kind).modality for kind in (None, "text", "image")] == ["audio", "audio", "image"]


@pytest.mark.parametrize(
    ("header", "given", "expected"),
    [
        ("id,text,label", {}, ("text", "label")),
        ("id,question,topic", {}, ("question", "topic")),
        ("text,question,topic", {"input": "question"}, ("question", "topic")),
        ("id,question,topic", {"label": "id"}, ("question", "id")),
    ],
)
def test_obvious_columns_are_chosen(tmp_path, header, given, expected):
    (tmp_path / "t.csv").write_text(header + "".join(f"\n{row},where is my card,{row % 2}" for row in range(6)))

    data = open_data(tmp_path / "t.csv", needs_labels=True, **given)

    assert (data.input, data.label) == expected


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ("premise,claim\nit is a dog,it is an animal\n", "with --input. Its columns are: 'premise', 'claim'"),
        ("text,label\n", "has no rows with texts"),
        ("where is my new card,a\nmy card has not come,b\n", "seems to have no header"),
        ("text,x,y\nmy card,1,2\nmy pin,3,4\n", "with --label. Its columns are: 'text', 'x', 'y'"),
    ],
)
def test_columns_that_are_not_obvious_are_asked_for(tmp_path, table, said):
    (tmp_path / "t.csv").write_text(table)

    with pytest.raises(ValueError, match=said):
        open_data(tmp_path / "t.csv", needs_labels=True)


def test_each_modality_has_a_default_and_refuses_the_others(tmp_path):
    vc.Compose([vc.GaussianNoise(0.1), vc.audio.Gain()]).save(tmp_path / "gain.json")

    assert load_pipeline(None, "audio") is load_pipeline("speech")
    assert load_pipeline(None, "text") is load_pipeline("text")
    with pytest.raises(ValueError, match=r"is for audio, not for texts. Give a preset \(text, typos, eda\)"):
        load_pipeline(tmp_path / "gain.json", "text")


def test_a_comma_in_a_list_of_sentences_makes_no_header(tmp_path):
    (tmp_path / "t.txt").write_text("Where is my card?\nHello, is this the bank?\nMy pin is lost\nIt has not come\n")

    with pytest.raises(ValueError, match="seems to have no header: 'Hello'"):
        open_data(tmp_path / "t.txt")

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from support import sounds
from support.stored import members_of, write_parquet, write_shards, write_tables, write_tar

import vicinal as vc


def test_clean_data_passes(vicinal, photos, clips, texts):
    for path, said in [(photos, "10 images in 2 classes"), (clips, "6 clips in 2 classes"), (texts, "12 texts in 2")]:
        result = vicinal("check", path, "--strict")
        assert (result.exit_code, said in result.stdout, result.stdout[-19:]) == (0, True, "Found no problems.\n")


def test_unreadable_files_and_empty_classes_fail(vicinal, photos):
    (photos / "cat/0.jpg").write_bytes((photos / "cat/0.jpg").read_bytes()[:-900])
    for name in ("bee", "ant"):
        (photos / name).mkdir()
    (photos / "ant/page.jpg").write_text("<html>")

    result = vicinal("check", photos)

    assert result.exit_code == 1
    assert "Empty classes: 'ant', 'bee'\n  Unreadable: 2 images\n    ant/page.jpg: " in result.stdout
    assert "truncated" in result.stdout.partition("cat/0.jpg: ")[2]
    assert "Found 4 problems." in result.stdout


def test_odd_formats_fail_only_when_strict(vicinal, photos):
    picture = Image.open(photos / "cat/0.jpg")
    picture.convert("CMYK").save(photos / "cat/print.jpg")
    picture.convert("RGBA").save(photos / "cat/logo.jpg", "PNG")
    Image.new("RGB", (9, 9)).save(photos / "cat/black.jpg")

    result = vicinal("check", photos)

    assert (result.exit_code, vicinal("check", photos, "--strict").exit_code) == (0, 1)
    for said in ("in JPEG (CMYK): cat/print", "in PNG with the name of a JPEG file: cat/logo", "over: cat/black"):
        assert said in result.stdout


def test_odd_clips_and_texts(vicinal, clips, tmp_path):
    sounds.write(clips / "no/quiet.wav", np.zeros((2, 99)), 44_100)
    (tmp_path / "t.jsonl").write_text('{"text": "one"}\n{"text": " "}\n{"text": null}\n')

    assert "1 clip in 44,100 Hz (stereo): no/quiet.wav" in vicinal("check", clips).stdout
    assert (
        "spaces: line 2\n  Unreadable: 1 text\n    line 3: 'text' has no value\n" in vicinal("check", "t.jsonl").stdout
    )


def test_splits_are_compared(vicinal, photos, tmp_path):
    for split in ("train", "val"):
        shutil.copytree(photos, tmp_path / "data" / split)
    assert vicinal("check", "data").exit_code == 0
    (tmp_path / "data/val/owl").rename(tmp_path / "data/val/Owl")

    for result in (vicinal("check", "data"), vicinal("check", "data/train", "data/val")):
        assert result.exit_code == 1
        assert (
            "val lacks classes that data/train has: 'owl'.\ndata/val has classes that data/train lacks: 'Owl'"
            in result.stdout
        )


def test_splits_of_tables_whose_classes_are_in_another_order(vicinal, photos, tmp_path):
    (tmp_path / "data").mkdir()
    for name, classes in [("train-0", "ab"), ("train-1", "ab"), ("test-0", "ba")]:
        write_parquet(tmp_path / f"data/{name}.parquet", [(photos / "cat/0.jpg").read_bytes()] * 2, [0, 1], [*classes])

    result = vicinal("check", "data")

    assert (result.exit_code, "data/train*: 4 images" in result.stdout) == (1, True)
    assert "same classes in another order" in result.stdout


def test_shards(vicinal, photos, tmp_path):
    members = dict(members_of(vc.ImageFolder(photos)))
    del members["00003.cls"]
    path = write_tar(tmp_path / "x.tar", members)

    assert "    00003.jpg in x.tar: its .cls member is missing\n" in vicinal("check", "*.tar").stdout
    path.write_bytes(path.read_bytes()[:9000])
    for name, said in [("x.tar", "x.tar is truncated"), ("y*.tar", "matches no files")]:
        result = vicinal("check", name)
        assert (result.exit_code, said in result.stderr) == (2, True)


def test_a_url(vicinal, photos, tmp_path):
    system = pytest.importorskip("fsspec").filesystem("memory")
    system.pipe("/checked/x.tar", write_tar(tmp_path / "x.tar", members_of(vc.ImageFolder(photos))).read_bytes())

    assert "memory://checked: 10 images in 2 classes" in vicinal("check", "memory://checked").stdout
    assert "10 images in 2 classes" in vicinal("check", (tmp_path / "x.tar").as_uri()).stdout


@pytest.mark.parametrize("data", ["shards", "tables/part-{0..1}.parquet", "paths.csv"])
def test_the_other_commands_take_shards_and_tables_too(vicinal, photos, tmp_path, data):
    folder = vc.ImageFolder(photos)
    write_shards(tmp_path / "shards", folder, 5)
    write_tables(tmp_path / "tables", folder, 5)
    (tmp_path / "paths.csv").write_text("id,file\n" + "".join(f"1,{path}\n" for path in folder.paths))

    assert "4 images through imagenet" in vicinal("preview", data, "--draws", 1).stdout
    assert "Data: 10 of the 10 images" in vicinal("bench", data, "--epochs", 1).stdout


@pytest.mark.parametrize(("labels", "status"), [([-1, -1], 0), ([-1, 0], 1)])
def test_a_split_whose_labels_are_withheld_has_no_empty_classes(vicinal, labels, status):
    arrow, parquet = map(pytest.importorskip, ("pyarrow", "pyarrow.parquet"))
    notes = {"huggingface": json.dumps({"info": {"features": {"label": {"names": ["no", "yes"]}}}})}
    parquet.write_table(arrow.table({"text": ["a", "b"], "label": labels}, metadata=notes), "test.parquet")

    assert vicinal("check", "test.parquet").exit_code == status

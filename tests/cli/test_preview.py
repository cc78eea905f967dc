from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import vicinal as vc
from vicinal import image
from vicinal.cli.preview import sheet
from vicinal.image.presets import PRESETS


@pytest.fixture
def noise(tmp_path):
    """The pixels of noise.png, which fills a cell without being resized."""
    pixels = np.random.default_rng(0).integers(0, 256, (sheet.SIDE, sheet.SIDE, 3), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "noise.png")
    return pixels


def test_without_data_it_shows_credited_photos(vicinal, strips):
    result = vicinal("preview")

    assert result.exit_code == 0
    assert "preview.png" in result.stdout
    assert strips[0][0].lines == ["grace_hopper.jpg", "James S. Davis, U.S. Navy", "public domain"]
    assert Image.open("preview.png").width > sheet.COLUMNS * sheet.SIDE


@pytest.mark.parametrize("preset", PRESETS)
def test_each_original_is_named_and_has_its_draws(vicinal, photos, strips, preset):
    assert vicinal("preview", "photos/../photos", "-p", preset, "--images", 3, "--draws", 2).exit_code == 0

    names = {strip[0].lines[0] for strip in strips}
    assert len(names) == 3
    assert all((photos / name).is_file() for name in names)
    assert [len(strip) for strip in strips] == [2 if preset == "imagenet-eval" else 3] * 3


@pytest.mark.parametrize(
    "ending",
    [
        [],
        [image.ToTensor()],
        [image.ToTensor(), image.Normalize((0.2, 0.5, 0.7), (0.1, 0.3, 0.9))],
        [image.ToTensor("float16"), image.Normalize(0.5, 0.25)],
        [image.ToTensor(), image.Normalize(0.5, 0.25), image.Normalize((1, 2, 3), 2)],
    ],
)
def test_the_sheet_has_true_colours(vicinal, noise, ending):
    vc.Compose([image.Invert(), *ending]).save("invert.json")

    vicinal("preview", "noise.png", "-p", "invert.json")

    cells = np.asarray(Image.open("preview.png"))[2 * sheet.GAP + sheet.LINE :, sheet.GAP :][: sheet.SIDE]
    np.testing.assert_array_equal(cells[:, : sheet.SIDE], noise)
    np.testing.assert_array_equal(cells[:, sheet.SIDE + sheet.GAP :][:, : sheet.SIDE], 255 - noise)


def test_each_label_says_what_was_done_to_its_picture(vicinal, noise, strips):
    vc.Compose([image.RandomHorizontalFlip(), image.Posterize((1, 3)), image.ToTensor()]).save("two.json")

    vicinal("preview", "noise.png", "-p", "two.json")

    draws = strips[0][1:]
    assert {len(tile.lines) for tile in draws} == {1, 2}
    for picture, lines in draws:
        bits = int(lines[-1].removeprefix("Posterize(bits=").removesuffix(")"))
        expected = noise[:, ::-1] if lines[0] == "RandomHorizontalFlip" else noise
        np.testing.assert_array_equal(picture, expected & (256 - (256 >> bits)))


def test_a_policy_is_labelled_with_the_ops_that_it_chose(vicinal, noise, strips):
    image.RandAugment(num_ops=3).save("policy.json")

    vicinal("preview", "noise.png", "-p", "policy.json", "--draws", 5)

    for tile in strips[0][1:]:
        assert len(tile.lines) == 3
        assert all(line.partition("(")[0] in image.__all__ for line in tile.lines)


def test_the_seed_decides_the_sheet(vicinal, photos, strips):
    def draws(seed):
        vicinal("preview", photos, "--seed", seed)
        return [(tile.picture.tobytes(), tile.lines) for strip in strips for tile in strip]

    assert draws(1) == draws(1) != draws(2)


def test_an_op_that_fails_names_the_file(vicinal, noise):
    image.RandomCrop(500).save("crop.json")

    message = vicinal("preview", "noise.png", "-p", "crop.json").stderr

    assert message.startswith("Error: Cannot augment noise.png: RandomCrop")


def test_a_long_label_is_wrapped_and_then_cut():
    pixels = np.zeros((1, 3000, 3), np.uint8)
    name = "été_" * 20

    lines = sheet.Tile.of(pixels, [name]).lines

    assert len(lines) > 1
    assert "".join(line.strip() for line in lines) == name
    assert sheet.Tile.of(pixels, [name] * 50).lines[sheet.MAX_LINES - 1 :] == ["…"]


@pytest.mark.parametrize(
    ("output", "said"),
    [("sheet.txt", "must end in"), ("no/sheet.png", "no folder"), ("noise.png", "overwrite"), ("dir.png", "directory")],
)
def test_a_bad_output_is_refused(vicinal, noise, output, said):
    Path("dir.png").mkdir()

    result = vicinal("preview", "noise.png", "--output", output)

    assert result.exit_code == 2
    assert said in result.stderr
    np.testing.assert_array_equal(Image.open("noise.png"), noise)


def test_a_mixing_op_blends_each_image_with_another(vicinal, tmp_path, strips):
    (tmp_path / "two").mkdir()
    for level in (0, 200):
        Image.new("RGB", (8, 8), (level,) * 3).save(tmp_path / "two" / f"{level}.png")
    vc.MixUp().save("mix.json")

    vicinal("preview", "two", "-p", "mix.json")

    for picture, (line,) in strips[0][1:]:
        share = float(line.removeprefix("MixUp(share=").removesuffix(")"))
        assert np.asarray(picture).mean() == pytest.approx(200 * (1 - share), abs=0.6)


def test_each_view_is_a_draw_with_its_own_labels(vicinal, noise, strips):
    views = vc.Views([image.Invert(), image.Identity()])
    vc.Compose([views, image.RandomHorizontalFlip(), image.ToTensor()]).save("views.json")

    vicinal("preview", "noise.png", "-p", "views.json", "--draws", 9)

    assert [tile.lines[0] for tile in strips[0][1:]] == (["View 1", "View 2"] * 5)[:9]
    for picture, lines in strips[0][1:]:
        expected = 255 - noise if "Invert" in lines else noise
        np.testing.assert_array_equal(picture, expected[:, ::-1] if "RandomHorizontalFlip" in lines else expected)


def test_the_sheet_never_lands_among_the_images(vicinal, photos, contents, monkeypatch):
    before = contents(photos)
    monkeypatch.chdir(photos)

    for output in ([], *(["--output", name] for name in list(before)[:2])):
        assert vicinal("preview", ".", "--samples", 1, *output).exit_code == 2
    assert contents(photos) == before

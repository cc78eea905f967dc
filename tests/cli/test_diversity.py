import json

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import vicinal as vc
from vicinal.cli.main import app
from vicinal.diversity.plotting import paper_figure

RUN = "--samples 50000 --epochs 30"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(arguments, status=0):
    result = CliRunner().invoke(app, ["diversity", *arguments.split()])
    assert result.exit_code == status, result.output
    return result


def test_the_table_shows_both_figures_the_plan_and_what_is_not_counted():
    lines = run(f"{RUN} --pipeline autoaugment --group-size 1,32").stdout.splitlines()

    assert ["30", "32", "759,115.2", "796.83", "2.420416", "0.1050%"] in [line.split() for line in lines]
    assert "Largest group within max_std_ratio=1.01: 1" in lines
    assert "  RandomHorizontalFlip: whether it applies" in lines


def test_json_has_a_row_for_each_pair_and_the_plan_for_the_worst():
    report = json.loads(
        run("--samples 900 --epochs 9,2..3 --group-size 8,1 --augmentations 2,1,1 --max-std-share 0.02 --json").stdout
    )

    assert [(row["epochs"], row["group_size"]) for row in report["rows"]] == [(k, n) for k in (2, 3, 9) for n in (1, 8)]
    for row in report["rows"]:
        expected = vc.diversity.analyze(900, [2, 1, 1], row["epochs"], row["group_size"])
        assert (row["mean"], row["variance"]) == pytest.approx((expected.mean, expected.variance))
    plans = [vc.diversity.largest_group(900, [2, 1, 1], epochs, max_std_share=0.02) for epochs in (2, 3, 9)]
    assert 1 < report["largest_group"] == min(plans) < max(plans)


def test_a_saved_pipeline_with_reuse_can_be_simulated():
    vc.Compose([vc.Refurbish([vc.image.RandomResizedCrop(8)], reuse=2), vc.image.AutoAugment()]).save("kept.json")
    arguments = "--samples 60 --epochs 7 --group-size 1,4 -p kept.json --reuse 3 --simulate 20"

    alone, grouped = json.loads(run(f"{arguments} --json").stdout)["rows"]

    assert (alone["std_ratio"], grouped["std_ratio"], grouped["generations"]) == (1, None, 3)
    assert grouped["simulated"]["mean"] == pytest.approx(grouped["mean"], rel=0.02)
    table = run(arguments).stdout
    assert "Simulated std" in table
    assert "A dash" in table


@pytest.mark.parametrize(
    "arguments",
    [
        "--figure1 out.png",
        f"{RUN} --plot out.png",
        "--samples 500 --epochs 1..30 --group-size 1..20 --augmentations 2,1 --plot out.png",
        "--samples 500 --epochs 2..30 --augmentations 4 --kept 9 --reuse 3 --plot out.png",
    ],
)
def test_pictures_are_drawn(arguments):
    run(arguments)

    with Image.open("out.png") as picture:
        assert np.ptp(np.asarray(picture.convert("RGB")), axis=2).max() > 100  # only the data have colour


def test_figure_1_has_the_papers_panels():
    panels = paper_figure().axes[:2]

    assert [(axes.get_xlim(), axes.get_ylim()) for axes in panels] == [((2, 140), (1, 100)), ((2, 200), (1, 100))]
    for axes in panels:
        assert (axes.collections[0].zmin, axes.collections[0].zmax) == pytest.approx((1, 1.00280744545663), rel=1e-12)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Give --samples and --epochs"),
        ("--samples 0 --epochs 3", "samples must"),
        ("--samples 9 --epochs 0", "epochs must"),
        ("--samples 9 --epochs 5..2", "--epochs takes"),
        ("--samples 9 --epochs 1..999999999999", "--epochs has more than"),
        ("--samples 9 --epochs 3 --group-size 10", "group_size must"),
        (f"{RUN} --group-size -1", "--group-size takes"),
        (f"{RUN} --group-size 1..300 --simulate 10", "the limit is 200"),
        (f"{RUN} --augmentations 1,nan", "augmentations must"),
        (f"{RUN} --augmentations cifar", "goes to --pipeline"),
        (f"{RUN} --augmentations 4 -p imagenet", "not both"),
        (f"{RUN} --plot out.txt", "must end in"),
        (f"{RUN} --plot missing/out.png", "no folder"),
        (f"{RUN} --figure1 out.png", "takes no other options"),
    ],
)
def test_a_mistake_gets_one_message(arguments, message):
    result = run(arguments, status=2)

    assert message in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize(
    ("arguments", "title"),
    [
        (["clips"], "Samples: 6   Augmentations: 3   Pipeline: speech"),
        (["texts.csv", "-p", "typos"], "Samples: 12   Augmentations: 4   Pipeline: typos"),
        (["--samples", 9, "-p", "eda"], "Samples: 9   Augmentations: 4   Pipeline: eda"),
    ],
)
def test_it_takes_data_and_presets_of_any_modality(vicinal, clips, texts, arguments, title):
    assert vicinal("diversity", *arguments, "--epochs", 3).stdout.splitlines()[0] == title

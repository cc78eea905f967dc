"""Sources of targets give the same inputs and targets however they are loaded."""

import pickle

import numpy as np
import pytest
from support import annotated
from support.annotated import fingerprint, samples
from support.epochs import MODES, make

import vicinal as vc
from vicinal import image

CROP, FLIP = image.RandomResizedCrop(40), image.RandomHorizontalFlip()
PIPELINES = {
    "random": vc.Compose([CROP, FLIP, image.RandomRotation(20)]),
    "fixed first": vc.Compose([image.Resize((50, 60)), image.RandomCrop(40), FLIP]),
    "refurbish": vc.Compose([vc.Refurbish([CROP], 2), FLIP]),
    "views": vc.Views([vc.Compose([CROP, FLIP])], 2),
    "mosaic": vc.Compose([CROP, image.Mosaic()]),
}


@pytest.fixture(scope="module", params=["MaskFolder", "Coco", "Wrap"])
def source(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    if request.param == "MaskFolder":
        annotated.mask_folders(root, 14)
        return vc.MaskFolder(root / "images", root / "masks", mask_fill=255)
    annotated.coco(root, 14)
    coco = vc.Coco(root / "images", root / "coco.json", masks="instances", mask_fill=-1)
    return coco if request.param == "Coco" else [coco[index] for index in range(14)]


@pytest.mark.parametrize("name", PIPELINES)
def test_caches_and_threads_change_nothing(source, name):
    def run(source=source, **options):
        loader = make(source, PIPELINES[name], **options)
        return [fingerprint(loader, views=name == "views") for _ in range(3)]

    expected = run(cache="none", threads=1)
    assert expected[0] != expected[1]
    for mode in ("auto",) if isinstance(source, list) else MODES:
        assert run(cache=mode, threads=3) == expected
    assert run(pickle.loads(pickle.dumps(source)), cache_bytes=300_000) == expected


def test_views_that_change_nothing_are_the_samples(source):
    batch = make(source, vc.Views([image.Identity()], 2), stack=False, shuffle=False, cache="none").peek()
    for row, sample in enumerate(samples(source)[:8]):
        for name, expected in sample.items():
            np.testing.assert_array_equal(getattr(batch, name)[1][row], expected)


def test_torchs_tools_keep_targets_and_settings(source):
    data = pytest.importorskip("torch").utils.data
    pipeline = vc.Compose([image.Pad(3), image.RandomHorizontalFlip(1)])
    whole, (part, _) = samples(source, pipeline), data.random_split(source, [9, 5])
    for made, indices in [(part, part.indices), (data.ConcatDataset([source, part]), [*range(14), *part.indices])]:
        for sample, index in zip(samples(made, pipeline), indices, strict=True):
            assert sample.keys() == whole[index].keys()
            for name, expected in whole[index].items():
                np.testing.assert_allclose(sample[name], expected, atol=1e-4, strict=True)
    assert isinstance(make(part).source, vc.Wrap if isinstance(source, list) else type(source))

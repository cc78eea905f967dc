"""Several views of each sample."""

import numpy as np
import pytest
import torch
from support.epochs import MODES, make
from support.pictures import assert_same, noise

import vicinal as vc
from vicinal import image
from vicinal.image.codec.jpeg.file import JpegFile

PICTURE = noise(30, 40, 3)
MULTI_CROP = vc.Views([image.RandomResizedCrop(16), vc.Compose([image.RandomResizedCrop(8), image.ToTensor()])], (2, 1))


def test_each_view_has_its_own_op_and_draws():
    first, second, small = MULTI_CROP(PICTURE, 0)
    assert (first.shape, second.shape, small.shape, small.dtype) == ((16, 16, 3), (16, 16, 3), (3, 8, 8), np.float32)
    assert not np.array_equal(first, second)


def test_stages_before_are_shared_and_stages_after_are_not():
    views, brighten = vc.Views(image.Identity(), 2), image.Brightness((0.2, 0.9))
    assert_same(*vc.Compose([brighten, views])(PICTURE, 0))
    assert not np.array_equal(*vc.Compose([views, brighten])(PICTURE, 0))


def test_each_view_has_its_own_targets():
    op = vc.Views([image.Identity(), image.RandomHorizontalFlip(1)])
    source = vc.Arrays([PICTURE], [7], masks=[PICTURE[..., 0]], boxes=[[[1, 2, 3, 4]]])
    batch = make(source, op, device="cpu").peek()
    assert [boxes[0].tolist() for boxes in batch.boxes] == [[[1, 2, 3, 4]], [[37, 2, 39, 4]]]
    assert all(torch.equal(inputs[..., 0], masks) for inputs, masks in zip(batch.inputs, batch.masks, strict=True))
    assert batch.labels.tolist() == [7]


def test_mixing_before_views_gives_one_set_of_labels():
    op = vc.Compose([vc.MixUp(1, 2), vc.Views(image.RandomCrop(9), 2)])
    views, labels = make(vc.Arrays([PICTURE] * 2, [0, 1]), op).peek()
    assert (len(views), labels.shape) == (2, (2, 2))


def test_caches_and_threads_change_nothing(train):
    op = vc.Compose([vc.Views([image.RandomResizedCrop(16), vc.Lambda(lambda x, rng: x[:1, :1])]), image.ToTensor()])
    source = vc.ImageFolder(train)
    expected = op.batch([image.read(path) for path in source.paths], 0)
    for mode in MODES:
        loader = make(source, op, shuffle=False, cache=mode, threads=3)
        for _ in range(2):
            loader.set_epoch(0)
            for view, parts in zip(expected, zip(*(batch.inputs for batch in loader), strict=True), strict=True):
                assert_same(np.concatenate(parts), view)


def test_a_file_is_decoded_once(train, monkeypatch):
    decoded = []
    for name in ("decode", "decode_part"):
        method = getattr(JpegFile, name)
        monkeypatch.setattr(
            JpegFile, name, lambda file, *rest, method=method: decoded.append(file) or method(file, *rest)
        )
    list(make(vc.ImageFolder(train), MULTI_CROP, cache="none"))
    assert len(decoded) == len(set(decoded)) > 10


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: vc.Views(MULTI_CROP, 2), "only one Views"),
        (lambda: vc.Compose([MULTI_CROP, MULTI_CROP])(PICTURE), "only one Views"),
        (lambda: vc.Views(vc.MixUp(), 2), "Put it before Views"),
        (lambda: vc.Compose([MULTI_CROP, vc.MixUp()])(PICTURE), "Put it before Views"),
        (lambda: vc.RandomApply([MULTI_CROP]), "Views must apply to every sample"),
        (lambda: vc.Refurbish([MULTI_CROP], 2), "Views after it"),
        (lambda: vc.Views([image.Invert()] * 2, (1, 2, 3)), "one for each"),
    ],
)
def test_what_has_no_meaning_is_refused(build, message):
    with pytest.raises(ValueError, match=message):
        build()

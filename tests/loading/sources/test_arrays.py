"""Data in memory."""

import numpy as np
import pytest
from PIL import Image
from support import jpegs
from support.epochs import make, rows

import vicinal as vc
from vicinal import image

PICTURES = np.stack([jpegs.scene(12, 14, seed) for seed in range(20)])
PIPELINE = vc.Compose([image.RandomCrop(10), image.RandAugment(), image.ToTensor()])


def mapped(folder):
    np.save(folder / "pictures.npy", PICTURES)
    return np.load(folder / "pictures.npy", mmap_mode="r")


FORMS = {
    "memory map": mapped,
    "list": lambda _: list(PICTURES),
    "PIL": lambda _: [Image.fromarray(pixels) for pixels in PICTURES],
    "Fortran order": lambda _: np.asfortranarray(PICTURES),
    "reversed": lambda _: PICTURES[::-1, ::-1, :, ::-1].copy()[::-1, ::-1, :, ::-1],
    "strided": lambda _: PICTURES.repeat(2, axis=0).repeat(2, axis=2)[::2, :, ::2],
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("pipeline", [None, PIPELINE], ids=["as is", "augmented"])
def test_the_layout_does_not_matter(tmp_path, form, pipeline):
    assert rows(make(vc.Arrays(FORMS[form](tmp_path)), pipeline)) == rows(make(vc.Arrays(PICTURES), pipeline))


def test_tensors_have_their_channels_first():
    torch = pytest.importorskip("torch")
    source = vc.Arrays(torch.from_numpy(PICTURES).permute(0, 3, 1, 2), torch.arange(20))
    assert rows(make(source, PIPELINE)) == rows(make(vc.Arrays(PICTURES, range(20)), PIPELINE))


def test_a_bare_array_is_a_source():
    np.testing.assert_array_equal(make(PICTURES, shuffle=False, batch_size=64).peek().inputs, PICTURES)


@pytest.mark.parametrize(
    "values", [np.arange(5), np.ones((5, 0)), np.eye(5, dtype=bool), np.ones((5, 2), np.complex64)]
)
def test_any_numbers_come_back_as_they_are(values):
    inputs, labels = make(vc.Arrays(values, values), shuffle=False).peek()
    np.testing.assert_array_equal(inputs, values, strict=True)
    np.testing.assert_array_equal(labels, values, strict=True)


def test_strings_come_as_a_list():
    loader = make(vc.Arrays(["a", "bc"], ["x", "y"]), vc.Lambda(lambda text, rng: text.upper()), shuffle=False)
    inputs, labels = loader.peek()
    assert (inputs, labels.tolist()) == (["A", "BC"], ["x", "y"])


def test_wrong_arguments_are_refused():
    with pytest.raises(ValueError, match=r"20 inputs, but the labels have shape \(19,\)"):
        vc.Arrays(PICTURES, range(19))
    with pytest.raises(TypeError, match="inputs must be"):
        vc.Arrays("pictures.npy")


@pytest.mark.parametrize("labels", [PICTURES[..., 0], np.ones((20, 3, 4))], ids=["masks", "boxes"])
def test_targets_given_as_labels_are_never_left_behind(labels):
    source = vc.Arrays(PICTURES, labels)
    with pytest.raises(vc.SampleError, match="Pass them as masks="):
        make(source, image.RandomHorizontalFlip(1)).peek()
    batch = make(source, image.Invert()).peek()
    np.testing.assert_array_equal(batch.labels, labels[batch.indices])

"""Where the seed comes from when the caller gives none."""

import subprocess
import sys
import textwrap

import numpy as np
import pytest
import torch
from PIL import Image
from support.pictures import assert_same, dull
from torchvision import datasets

import vicinal as vc
from vicinal import image

DRAW = vc.Lambda(lambda sample, rng: rng.integers(2**62))
needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="forks")


def printed_by(script):
    """The numbers that a fresh Python prints."""
    run = subprocess.run([sys.executable, "-c", textwrap.dedent(script)], capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stderr
    return [int(word) for word in run.stdout.split()]


def test_manual_seed_governs_and_each_call_draws_afresh():
    def three_draws(seed):
        torch.manual_seed(seed)
        return [DRAW(0), DRAW(0), DRAW.batch([0])[0]]

    assert three_draws(1) == three_draws(1)
    assert len({*three_draws(1), *three_draws(2)}) == 6


def test_without_torch_numpys_seed_governs():
    draws = printed_by("""
        import sys, numpy as np, vicinal as vc
        draw = vc.Lambda(lambda sample, rng: rng.integers(2**62))
        for seed in (1, 1, 2):
            np.random.seed(seed)
            print(draw(0), draw(0))
        assert "torch" not in sys.modules
    """)
    assert draws[:2] == draws[2:4]
    assert len(set(draws)) == 4


def test_the_users_generators_move_only_for_a_random_op_without_a_seed():
    def states():
        return torch.get_rng_state().numpy().tobytes(), np.random.get_state()[1].tobytes(), np.random.get_state()[2]

    before = states()
    vc.Compose([image.Resize(4), image.ToTensor()])(dull(8, 8, 3))
    image.RandAugment()(dull(8, 8, 3), seed=0)
    assert states() == before
    image.RandAugment()(dull(8, 8, 3))
    assert states() != before


def test_numpys_integers_are_seeds():
    assert DRAW(0, np.uint8(5)) == DRAW(0, np.int64(5)) == DRAW(0, 5)


@pytest.mark.parametrize("seed", [-1, 1.5, "1", True, np.random.default_rng(0)])
def test_a_bad_seed_is_refused(seed):
    with pytest.raises(ValueError, match="Invert: seed must be a whole number of 0 or more"):
        image.Invert()(dull(2, 2), seed)


@needs_fork
@pytest.mark.parametrize("imports", ["pass", "import torch"])
def test_forked_children_and_grandchildren_never_repeat(imports):
    draws = printed_by(f"""
        import os, vicinal as vc
        {imports}
        draw = vc.Lambda(lambda sample, rng: rng.integers(2**62))
        draw(0)
        for _ in range(3):
            if os.fork():
                os.wait()
        print(draw(0), draw(0), flush=True)
        os._exit(0)
    """)
    assert len(set(draws)) == len(draws) == 16


@needs_fork
def test_workers_that_first_use_vicinal_after_the_fork_never_repeat():
    script = """
        import multiprocessing, numpy as np, vicinal as vc
        np.random.seed(0)
        def work():
            print(vc.Lambda(lambda sample, rng: rng.integers(2**62))(0), flush=True)
        for _ in range(3):
            worker = multiprocessing.get_context("fork").Process(target=work)
            worker.start()
            worker.join()
    """
    assert len(set(printed_by(script))) == 3


class Draws(torch.utils.data.Dataset):
    def __len__(self):
        return 12

    def __getitem__(self, index):
        return DRAW(0)


@needs_fork
@pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:.*multi-threaded")
@pytest.mark.parametrize("persistent", [False, True])
def test_dataloader_workers_never_repeat_and_a_seeded_run_does(persistent):
    def two_epochs():
        torch.manual_seed(0)
        loader = torch.utils.data.DataLoader(
            Draws(), batch_size=2, num_workers=2, persistent_workers=persistent, multiprocessing_context="fork"
        )
        return [draw for _ in range(2) for batch in loader for draw in batch.tolist()]

    DRAW(0)
    first = two_epochs()
    assert len(set(first)) == 24
    assert two_epochs() == first


def test_a_pipeline_is_a_transform_for_a_torchvision_dataset(tmp_path):
    for label in "ab":
        (tmp_path / label).mkdir()
        Image.fromarray(dull(30, 40, 3)).save(tmp_path / label / "0.png")
    pipeline = vc.Compose(
        [image.RandomResizedCrop(16), image.RandAugment(), image.ToTensor(), image.Normalize(0.5, 0.5)]
    )
    loader = torch.utils.data.DataLoader(datasets.ImageFolder(tmp_path, transform=pipeline), batch_size=2)

    torch.manual_seed(0)
    (first, labels), (second, _) = *loader, *loader
    torch.manual_seed(0)

    assert (first.shape, first.dtype, labels.tolist()) == ((2, 3, 16, 16), torch.float32, [0, 1])
    assert not torch.equal(first[0], first[1])
    assert not torch.equal(first, second)
    assert_same(next(iter(loader))[0], first)

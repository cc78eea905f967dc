"""The kernels work on raw addresses, so nothing but these tests checks their bounds."""

import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from types import SimpleNamespace

import numpy as np
import pytest
from examples import FOR_PICTURES
from support.guards import cases_run_by
from support.pictures import assert_same, dull

import vicinal as vc
from vicinal import image
from vicinal.image.backends.cpu import kernels


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
def test_no_kernel_reads_outside_a_picture_or_writes_to_it(tmp_path):
    assert cases_run_by("guard_pages.py", tmp_path) > 40_000


@pytest.mark.parametrize("name", [name for name in FOR_PICTURES if name != "Refurbish"])
def test_no_row_of_a_loaders_batch_spills_into_another(name):
    # Enough rows for many chunks, whose threads fill neighbouring parts of one buffer in any order.
    stack = dull(3000, 5, 7, 3)
    op = FOR_PICTURES[name]
    op = vc.Compose([op, image.Resize((5, 7))]) if isinstance(op.batch(stack[:50], 0), list) else op
    loader = vc.Loader(vc.Arrays(stack), op, batch_size=3000, shuffle=False, seed=0, threads=3)
    assert_same(loader.peek().inputs, op.batch(stack, 0))


def test_rows_more_than_two_gibibytes_apart(tmp_path):
    sparse = np.memmap(tmp_path / "sparse", np.uint8, "w+", shape=(4, 2**30))
    sparse[:, :60] = dull(4, 60)
    picture = sparse[:, :60].reshape(4, 20, 3)
    for op in (image.Rotate(10, "bilinear"), image.Rotate(10), image.Resize((9, 9)), image.Sharpness(2)):
        for view in (picture, picture[::-1], picture.swapaxes(0, 1)):
            assert_same(op(view), op(view.copy()))


def test_threads_that_start_together_share_one_table_of_kernels(monkeypatch):
    both_inside, zeros = Barrier(2), np.zeros
    monkeypatch.setattr(
        kernels, "np", SimpleNamespace(zeros=lambda *given: (both_inside.wait(), zeros(*given))[1], int64=np.int64)
    )

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(kernels.addresses, [np.dtype("complex64")] * 2)

    assert first is second

"""The kernels work on raw addresses, so nothing but these tests checks their bounds."""

import sys
import weakref

import numpy as np
import pytest
from support.guards import cases_run_by
from support.sounds import RATE, hiss, room

import vicinal as vc
from vicinal import audio
from vicinal.audio.kernels import resample, reverb
from vicinal.core.scratch import Scratch


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
def test_no_step_reads_or_writes_outside_its_memory(tmp_path):
    assert cases_run_by("audio_guard_pages.py", tmp_path) > 4000


def test_a_plan_asks_for_all_the_memory_that_its_steps_use(monkeypatch):
    ops = [audio.Speed((0.25, 4)), audio.Reverb(room(900)), audio.PitchShift(12), audio.LogMel(64, 2, 40)]
    pipeline, clips = vc.Compose([*ops, audio.SpecAugment()]), [hiss((2, length)) for length in (900, 1, 2000)]
    expected = pipeline.batch(clips, 0, sample_rate=RATE)
    memory, asked = np.full(16 << 20, 255, np.uint8), []

    def exactly(scratch, size):
        asked.append(size)
        return memory[1 : 1 + size]

    monkeypatch.setattr(Scratch, "at_least", exactly)
    for actual, wanted in zip(pipeline.batch(clips, 0, sample_rate=RATE), expected, strict=True):
        np.testing.assert_array_equal(actual, wanted)
    assert 0 < np.flatnonzero(memory != 255).max() <= max(asked)


@pytest.mark.parametrize(
    ("op", "module", "name"), [(audio.Speed(), resample, "curve"), (audio.Reverb(room(900)), reverb, "tables")]
)
def test_a_step_keeps_its_tables_alive(monkeypatch, op, module, name):
    # If two threads make a table at once, `functools.cache` keeps only one of the two.
    uncached, made, alive = getattr(module, name).__wrapped__, [], []

    def noted(*arguments):
        tables = uncached(*arguments)
        made.extend(map(weakref.ref, tables if isinstance(tables, tuple) else [tables]))
        return tables

    monkeypatch.setattr(module, name, noted)
    monkeypatch.setattr("vicinal.audio.kernels.run.run", lambda *_: alive.extend(ref() is not None for ref in made))
    op.batch([hiss(999)])
    assert alive
    assert all(alive)

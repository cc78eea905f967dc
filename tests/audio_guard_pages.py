"""Runs each step of the audio ops with everything that it touches next to a page that allows no access.

That is its source, its target, just the working memory that it asked for, its recording and its tables. The bytes
around them are NaN, so a stray or an unwritten value also shows in the result.
"""

import ctypes
import faulthandler
import itertools
import mmap
import resource
import sys
from contextlib import ExitStack
from dataclasses import replace
from unittest import mock

import numpy as np
from support.guards import guarded_memory
from support.sounds import hiss, room

import vicinal as vc
from vicinal import audio
from vicinal.audio import recordings
from vicinal.audio.kernels import mel, resample, reverb, run
from vicinal.audio.plan import AudioPlan

LENGTHS = (1, 2, 7, 8, 9, 63, 255, 512, 513, 1023, 1025, 1640, 4099)
WRITABLE = mmap.PROT_READ | mmap.PROT_WRITE
OPS = [
    *(audio.FixLength(seconds, "center") for seconds in (0.001, 0.3)),
    *(audio.Shift((-0.2, 0.2), wrap) for wrap in (False, True)),
    audio.RandomCrop(0.05),
    audio.Gain(),
    audio.Clip(0.1),
    audio.ClippingDistortion((0, 100)),
    audio.WhiteNoise(),
    audio.PinkNoise(),
    audio.BrownNoise(),
    audio.BackgroundNoise([hiss(1), hiss(513), hiss((2, 1025)), hiss((3, 5000))]),
    audio.Reverb([room(1), room(512), room(513, delay=512), np.stack([room(3000, delay=40), room(3000)])]),
    *(kind(factor) for kind in (audio.Speed, audio.TimeStretch) for factor in (0.25, (0.8, 1.2), 4)),
    *(audio.PitchShift(semitones) for semitones in (-24, 24)),
    audio.LowPass((100, 9000), 1),
    audio.HighPass(order=15),
    audio.BandPass(high_hz=3000, order=16),
    *(audio.LogMel(*sizes, top_db=80) for sizes in [(512, 160, 64), (2, 1, 1), (254, 300, 200), (30, 7, 5)]),
    vc.Compose([audio.LogMel(64, 16, 9), audio.SpecAugment(99, 999, 3, 3, max_time_share=1)]),
    vc.Compose([audio.LogMel(64, 16, 9), audio.SpecAugment(p=0.5)]),
]
# With padding on either side, and with no signal left.
PADDING = audio.Shift((-0.1, 0.1), p=0.7)


class Guards:
    """Puts things against the upper guard, or against the lower one."""

    def __init__(self, upper):
        self.upper, self.work, self.steps, self.run = upper, {}, 0, run.run
        self.memories = [guarded_memory(4 << 20, WRITABLE) for _ in range(3)]

    def place(self, memory, size):
        assert size <= len(memory)
        around = memory[-size - 256 :] if self.upper else memory[: size + 256]
        around[:] = 255
        return memory.ctypes.data + (len(memory) - size) * self.upper

    def moved(self, array):
        memory = guarded_memory(max(array.nbytes, 1), WRITABLE)
        part = memory[len(memory) - array.nbytes :] if self.upper else memory[: array.nbytes]
        part[:] = array.reshape(-1).view(np.uint8)
        return part.view(array.dtype).reshape(array.shape)

    def run_each_step(self, records, sources, targets, scratch, half):
        for row in range(len(sources)):
            given = None
            for address in filter(None, records[:, row].tolist()):
                record = np.frombuffer(ctypes.string_at(address, 8 * run.PARAMETERS)).astype(int).tolist()
                is_mel = record[run.CODE] == run.code_of(mel.log_mel)
                bands = int(ctypes.c_double.from_address(address + 8 * (run.PARAMETERS + 2)).value) if is_mel else None
                size = 4 * record[run.CHANNELS] * record[run.BANDS] * record[run.LENGTH]
                new_size = 4 * record[run.CHANNELS] * (bands or record[run.BANDS]) * record[run.NEW_LENGTH]
                source, target, work = map(self.place, self.memories, (size, new_size, self.work[address]))
                given = given or ctypes.string_at(int(sources[row]), size)
                ctypes.memmove(source, given, size)
                self.run(np.array([[address]]), np.array([source]), np.array([target]), work, 0)
                assert ctypes.string_at(source, size) == given
                given, self.steps = ctypes.string_at(target, new_size), self.steps + 1
            ctypes.memmove(int(targets[row]), given, len(given))

    def patches(self):
        append, of, recording, tables = AudioPlan.append, mel.Tables.of, recordings.Recording, reverb.tables
        curve, kept = self.moved(resample.curve()), {}

        def note_work(plan, addresses, largest, work, owner):
            self.work |= dict.fromkeys(addresses.tolist(), work)
            append(plan, addresses, largest, work, owner)

        def moved_recording(samples, address, *sizes):
            samples = self.moved(samples)
            return recording(samples, samples.ctypes.data, *sizes)

        return [
            mock.patch.object(run, "run", self.run_each_step),
            mock.patch.object(AudioPlan, "append", note_work),
            mock.patch.object(recordings, "Recording", moved_recording),
            mock.patch.object(resample, "curve", return_value=curve),
            mock.patch.object(
                reverb, "tables", lambda block: kept.setdefault(block, [*map(self.moved, tables(block))])
            ),
            mock.patch.object(mel.Tables, "of", lambda *given: mel.Tables(*map(self.moved, of(*given)))),
        ]


def afresh(op):
    """Without the tables and recordings that it has kept."""
    return vc.Compose([PADDING, *map(replace, op.stages)])


def sweep(guards):
    for op, (channels, rate) in itertools.product(OPS, [(1, 16_000), (2, 8000), (3, 48_000)]):
        print(f"{channels} channels:", op, file=sys.stderr)
        clips = [hiss((channels, length), length) for length in LENGTHS]
        expected = afresh(op).batch(clips, channels, sample_rate=rate)
        with ExitStack() as stack:
            for patch in guards.patches():
                stack.enter_context(patch)
            actual = afresh(op).batch(clips, channels, sample_rate=rate)
        for ours, theirs in zip(actual, expected, strict=True):
            assert np.isfinite(ours).all()
            assert ours.tobytes() == theirs.tobytes()
    return guards.steps


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    faulthandler.enable()
    lower, upper = Guards(upper=False), Guards(upper=True)
    print(sweep(lower) + sweep(upper), flush=True)
    # The guard must be real: this read ends the process.
    faulthandler.disable()
    ctypes.string_at(upper.place(upper.memories[0], 0), 1)

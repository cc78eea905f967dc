from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from support.tasks import bars, sentences, tones

import vicinal as vc
from vicinal import audio, image, text
from vicinal.search.scoring import ChildScore, DensityScore, Task, measures

NOTHING, MIRROR = vc.Compose([]), image.RandomHorizontalFlip()


@pytest.fixture(scope="module")
def task():
    return Task(bars(), flips=False)


@pytest.mark.parametrize(
    ("source", "harmful"),
    [
        (bars(), MIRROR),
        (bars(size=48), image.RandomHorizontalFlip(1)),
        (tones(), audio.WhiteNoise(-50)),
        (sentences(), vc.Lambda(lambda sentence, rng: sentence[:10])),
    ],
    ids=["small pictures", "shrunk pictures", "audio", "text"],
)
def test_a_child_learns_unless_the_policy_destroys_the_label(source, harmful):
    score = ChildScore(Task(source, flips=False), epochs=6)
    stages = list(score(NOTHING))
    assert len(stages) == score.stages
    assert stages[-1] > 0.95
    assert list(score(harmful))[-1] < 0.8


def test_trainings_repeat_on_threads_and_leave_torch_as_it_was(task):
    score, policies = ChildScore(task, epochs=4), [MIRROR, image.RandAugment(), MIRROR]
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    alone = [list(score(policy)) for policy in policies]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda policy: list(score(policy)), policies)) == alone
    assert alone[0] == alone[2] != list(ChildScore(task, epochs=4, seed=1)(MIRROR))
    assert torch.equal(state, torch.get_rng_state())
    assert torch.get_num_threads() == threads
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(torch.get_num_threads).result() == threads


def test_a_trial_that_is_closed_trains_no_further(task):
    seen = []
    trial = ChildScore(task, epochs=8, samples=32)(vc.Lambda(lambda picture, rng: seen.append(1) or picture))
    next(trial)
    trial.close()
    assert len(seen) == 4 * 32


def test_a_policy_may_change_a_sample_s_size_or_mix_labels(task):
    for policy in (image.Pad(3), image.CutMix(1.0, 2)):
        assert list(ChildScore(task, epochs=6)(policy))[-1] > 0.8
    assert list(ChildScore(Task(tones()), epochs=6)(audio.Speed((0.9, 1.2))))[-1] > 0.8


def test_a_text_s_logits_do_not_depend_on_its_neighbours():
    task = Task(vc.Arrays([*sentences().inputs, "", "\ud800"], [*sentences().labels, "weather", "weather"]))
    child, whole = task.child(text.DeleteWords(), epochs=1), task.train + task.validation + task.test
    child.train()
    backwards = whole.take(np.arange(len(whole))[::-1])
    np.testing.assert_allclose(child.logits(whole), child.logits(backwards)[::-1], atol=1e-5)


def test_density_matching_trains_once_and_tells_harmful_ops_from_harmless(task, monkeypatch):
    trained, child = [], task.child
    monkeypatch.setattr(task, "child", lambda *arguments: trained.append(1) or child(*arguments))
    score = DensityScore(task, epochs=6)
    with ThreadPoolExecutor(2) as pool:
        harmful, harmless = pool.map(score, [MIRROR, image.RandomVerticalFlip()])
    assert harmful < 0.6
    assert harmless > 0.95
    assert len(trained) == 1


@pytest.mark.parametrize("seconds", [0.5, 4])
def test_trials_are_sized_to_a_time(seconds):
    task = Task(bars(240), flips=False)
    assert task.samples_per_second > 0
    task.samples_per_second = 3000
    score = ChildScore.within(task, seconds)
    assert score.epochs * score.samples + len(task.validation) == pytest.approx(3000 * seconds, rel=0.05)
    assert task.epochs_within(6.4) == 100


def test_the_likelihood_ignores_how_sure_a_model_is():
    # Right four times in five, so the best that it can say is 0.8.
    logits, labels = np.tile([1.0, 0.0], (5, 1)), np.array([0, 0, 0, 0, 1])
    for scale in (0.3, 1, 5):
        assert measures.likelihood(scale * logits, labels) == pytest.approx(0.8**0.8 * 0.2**0.2, abs=1e-3)

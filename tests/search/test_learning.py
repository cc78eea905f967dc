import html
import re

import numpy as np
import pytest

import vicinal as vc
from vicinal import search
from vicinal.search.findings import Finalist
from vicinal.search.report import page

pytest.importorskip("optuna")
pytest.importorskip("torch")

NAMES = ['<script>alert("x")</script>', "{{ 7 * 7 }} &amp; \udcff"]
SPACE = search.WeightSpace(["SwapWords", "KeyboardTypo"])


@pytest.fixture(scope="module")
def task():
    texts = [f"<b>{('lost card', 'new loan')[row % 2]}</b> please help number {row}" for row in range(250)]
    source = vc.Arrays(texts, np.arange(250) % 2)
    source.classes = NAMES
    return search.Task(source)


@pytest.fixture(scope="module")
def result():
    return search.run(lambda policy: policy.usage.get("SwapWords", 0), SPACE, "random", 25)


def findings(task, result, **accuracies):
    """With made-up answers, right for the given share of the test samples."""
    shares = {"none": 0.5, "preset": 0.6, "learned": 0.6, "runner-up": 0.5, "random": 0.5} | accuracies
    right = {name: np.tile(np.arange(50) < 50 * share, (3, 1)) for name, share in shares.items()}
    comparison = search.Comparison.of(task, dict.fromkeys(right, vc.Compose([])), right, 100)
    return search.Findings(task, result, [Finalist("Trial 1", result.best.policy, 0.5)], comparison, "random")


@pytest.mark.parametrize(
    ("accuracies", "recommended", "said"),
    [
        ({"learned": 0.9}, "learned", "It beat the best free choice, the preset"),
        ({"learned": 0.62}, "preset", "no better, beyond chance, than the preset"),
        ({"learned": 0.3}, "preset", "worse than the preset"),
        ({"none": 0.62}, "none", "no better than no augmentation"),
        ({"runner-up": 1, "random": 1}, "preset", "no better than the preset"),
        ({"learned": 0.9, "random": 0.9}, "learned", "A random policy did as well"),
    ],
)
def test_only_a_clear_gain_of_the_winner_recommends_it(task, result, accuracies, recommended, said):
    found = findings(task, result, **accuracies)
    assert found.recommended == recommended
    assert found.policy == {"learned": found.learned, "preset": task.form.preset, "none": vc.Compose([])}[recommended]
    assert said in page(found)


def test_the_report_stands_alone_and_users_text_stays_text(task, result):
    report = page(findings(task, result))

    assert not re.search(r"<script|<b>|<link|https?:|url\(", report)
    assert all(name in html.unescape(report) for name in [*NAMES, "<b>lost card</b> please help"])
    assert report.count("<circle") == 25
    assert 'SwapWords <span class="tag">helped' in report


def test_the_winner_does_not_depend_on_the_test_samples_and_may_be_users_code(task, tmp_path, monkeypatch):
    space = search.WeightSpace({"shout": vc.Lambda(lambda text, rng: text.upper()), "swap": "SwapWords"})
    monkeypatch.setattr(space, "starts", [{"ops per sample": 1, "shout weight": 1, "swap weight": 0}])
    phases, held_out = [], task.test
    (tmp_path / "learned.json").write_text("an earlier run's")

    def progress(words):
        phases.append(words)
        if words.startswith("Comparing"):
            task.test = held_out

    monkeypatch.setattr(task, "test", None)
    found = search.learn(task, tmp_path, 0, space=space, score="density", seeds=2, workers=1, progress=progress)

    assert "Training the finalists again: 1 of 1" in phases
    assert list(found.comparison.outcomes) == ["none", "preset", "learned", "random"]
    assert found.learned.usage == {"shout": 1}
    assert "your own code" in (tmp_path / "report.html").read_text()
    assert not (tmp_path / "learned.json").exists()


def test_an_op_for_other_data_is_refused_before_any_work(task, tmp_path):
    with pytest.raises(ValueError, match="The op 'Rotate' can't take this text data"):
        search.learn(task, tmp_path, 60, space=search.WeightSpace(["SwapWords", "Rotate"]))
    assert not list(tmp_path.iterdir())

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC
from support.pictures import dull

import vicinal as vc
from vicinal import image
from vicinal.risk import estimate, without_draws

RNG = np.random.default_rng(0)
X, WEIGHTS = RNG.normal(size=(120, 3)), np.array([1.5, -2.0, 0.5])
Y = X @ WEIGHTS + RNG.normal(size=120)
CLASSES = np.digitize(Y, [-1, 1])
NAMES = np.array(["low", "mid", "high"])[CLASSES]
NOISE = vc.GaussianNoise(0.3)
FLOATS = [image.ToTensor(), image.Normalize(0.5, 0.25)]


def linear(rows):
    return rows @ WEIGHTS


@pytest.mark.parametrize("sigma", [0.05, 0.7, np.array([0.1, 0, 2])])
def test_linear_regression_matches_the_closed_form(sigma):
    model = LinearRegression().fit(X, Y)
    risk = estimate(model, vc.GaussianNoise(sigma), X, Y, loss="squared", draws=400, seed=0)
    penalty = np.sum((sigma * model.coef_) ** 2)
    assert risk.empirical == pytest.approx(metrics.mean_squared_error(Y, model.predict(X)), rel=1e-12)
    assert abs(risk.vicinal - (risk.empirical + penalty)) < 3.5 * risk.standard_error
    # (r + e)^2 with e ~ N(0, penalty) has the variance 4 r^2 penalty + 2 penalty^2.
    variance = 4 * risk.empirical * penalty + 2 * penalty**2
    assert risk.standard_error == pytest.approx(np.sqrt(variance / (400 * len(X))), rel=0.05)
    assert risk.vicinal_losses.mean() == pytest.approx(risk.vicinal)


def mixup_risk(residuals, alpha):
    """Over all pairs of different samples, from the moments of Beta(alpha, alpha)."""
    square, count = (alpha + 1) / (4 * alpha + 2), len(residuals)
    cross = (residuals.sum() ** 2 - np.sum(residuals**2)) / (count * (count - 1))
    return 2 * square * np.mean(residuals**2) + (1 - 2 * square) * cross


@pytest.mark.parametrize("kernel", ["noise", "refurbished", "mixup"])
def test_the_standard_error_covers_the_truth_as_often_as_it_should(kernel):
    rows, labels, draws = X[:33], Y[:33], 6
    residuals = linear(rows) - labels
    pipeline = {"noise": NOISE, "refurbished": vc.Refurbish([NOISE], reuse=3), "mixup": vc.MixUp(0.8)}[kernel]
    truth = mixup_risk(residuals, 0.8) if kernel == "mixup" else np.mean(residuals**2) + 0.09 * WEIGHTS @ WEIGHTS
    risks = [
        estimate(linear, pipeline, rows, labels, loss="squared", draws=draws, seed=seed, batch_size=32)
        for seed in range(200)
    ]
    misses = np.array([risk.vicinal - truth for risk in risks])
    errors = np.array([risk.standard_error for risk in risks])
    reach = stats.t.ppf(0.975, draws - 1) if kernel == "mixup" else 1.96
    assert 0.9 <= np.mean(np.abs(misses) < reach * errors) <= 0.99
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(misses.std(), rel=0.15)
    assert abs(misses.mean()) < 3.5 * misses.std() / np.sqrt(len(risks))


def test_a_seed_repeats_at_any_batch_size():
    risks = [estimate(linear, NOISE, X, Y, loss="absolute", draws=3, seed=4, batch_size=size) for size in (7, None)]
    np.testing.assert_allclose(risks[0].vicinal_losses, risks[1].vicinal_losses, rtol=1e-12)
    assert risks[0].empirical == pytest.approx(metrics.mean_absolute_error(Y, linear(X)))


def test_a_pipeline_that_draws_nothing_has_no_error():
    risk = estimate(linear, vc.GaussianNoise(0), X.round().astype(int).tolist(), Y[:, None], loss="squared")
    assert (risk.vicinal, risk.standard_error, risk.draws) == (risk.empirical, 0, 1)
    assert risk.empirical == pytest.approx(np.mean((linear(X.round()) - Y) ** 2))


def test_a_classifier_with_named_classes_agrees_with_scikit_learns_metrics():
    model = LogisticRegression().fit(X, NAMES)
    for loss in ("log", "cross_entropy"):
        risk = estimate(model, vc.MixUp(), X, NAMES, loss=loss, draws=2)
        assert risk.empirical == pytest.approx(metrics.log_loss(NAMES, model.predict_proba(X)))
    svm = LinearSVC().fit(X, NAMES)
    assert estimate(svm, vc.MixUp(), X, NAMES, loss="error", draws=2).empirical == pytest.approx(
        1 - svm.score(X, NAMES)
    )


def test_a_single_output_is_for_the_second_of_two_classes():
    labels = (Y > 0).astype(int)
    chances = 1 / (1 + np.exp(-linear(X)))
    for model, loss in [(linear, "cross_entropy"), (lambda rows: 1 / (1 + np.exp(-linear(rows))), "log")]:
        risk = estimate(model, vc.MixUp(num_classes=2), X, labels, loss=loss, draws=2)
        assert risk.empirical == pytest.approx(metrics.log_loss(labels, chances))


def test_soft_labels_weigh_the_error():
    # With one-hot inputs, a model that takes the larger part errs by the smaller: a quarter on average.
    risk = estimate(lambda rows: rows, vc.MixUp(1, 60), np.eye(60), np.arange(60), loss="error", draws=50, seed=0)
    assert risk.empirical == 0
    assert abs(risk.vicinal - 0.25) < 3.5 * risk.standard_error < 0.02


def test_a_model_gets_its_data_frame():
    frame = pd.DataFrame({"a": X[:, 0], "kind": NAMES, "n": CLASSES}, index=np.arange(120)[::-1])
    encoder = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    model = make_pipeline(encoder, LinearRegression()).fit(frame, Y)
    risk = estimate(model, vc.GaussianNoise(2), frame, pd.Series(Y), loss="squared", columns=["a"], seed=0)
    assert abs(risk.vicinal - risk.empirical - 4 * model[-1].coef_[3] ** 2) < 3.5 * risk.standard_error


def network():
    torch.manual_seed(0)
    layers = [torch.nn.Conv2d(3, 4, 3), torch.nn.BatchNorm2d(4), torch.nn.Dropout(), torch.nn.Flatten()]
    return torch.nn.Sequential(*layers, torch.nn.Linear(4 * 6 * 6, 3))


def test_a_module_is_evaluated_under_a_training_pipeline_and_left_as_it_was():
    model, pictures, labels = network(), dull(10, 12, 16, 3), np.arange(10) % 3
    model[1].eval()
    random = [image.RandomResizedCrop(8), image.RandAugment()]
    pipeline = vc.Compose([*random, *FLOATS, image.RandomErasing(), image.CutMix(num_classes=3, label_smoothing=0.1)])
    source = vc.Arrays(pictures, labels)
    named = estimate(model, pipeline, source, loss="cross_entropy", draws=3, seed=0)
    own = estimate(model, pipeline, source, loss=torch.nn.CrossEntropyLoss(reduction="none"), draws=3, seed=0)
    assert [layer.training for layer in model] == [True, False, True, True, True]
    inputs = torch.from_numpy(vc.Compose([image.Resize(8), image.CenterCrop(8), *FLOATS]).batch(pictures))
    expected = torch.nn.functional.cross_entropy(model.eval()(inputs), torch.from_numpy(labels)).item()
    assert (named.empirical, own.empirical, named.vicinal) == pytest.approx((expected, expected, own.vicinal), rel=1e-5)
    assert named.vicinal != named.empirical


def test_a_module_gets_its_mode_back_after_an_error():
    model = torch.nn.Linear(3, 1)
    with pytest.raises(ValueError, match='reduction="none"'):
        estimate(model, NOISE, X, Y[:, None], loss=torch.nn.MSELoss())
    assert model.training
    assert torch.is_grad_enabled()


def test_masks_serve_as_labels_and_views_are_averaged():
    masks = dull(6, 9, 9) % 2
    source = vc.Arrays(np.stack([255 - 255 * masks, 255 * masks], axis=-1), masks=masks)
    pipeline = vc.Compose([vc.Views(image.RandomCrop(5), 3), image.ToTensor()])
    assert estimate(lambda planes: planes, pipeline, source, loss="error", draws=2).vicinal == 0
    assert estimate(lambda planes: 1 - planes, pipeline, source, loss="error", draws=2).vicinal == pytest.approx(1)


@pytest.mark.parametrize(
    ("ops", "kept"),
    [
        ([image.RandomCrop(32, padding=4), image.RandomHorizontalFlip(), *FLOATS], [image.CenterCrop(32), *FLOATS]),
        ([image.RandomResizedCrop((4, 6), interpolation="bicubic")], [image.Resize((4, 6), "bicubic")]),
        ([vc.OneOf([image.Invert(), image.Resize(9)]), vc.RandomApply([image.Invert()]), vc.MixUp()], []),
        ([vc.OneOf([image.Resize((8, 8)), image.RandomCrop(8)], [1, 3])], [image.CenterCrop(8)]),
        ([vc.Refurbish([image.Resize(9), image.RandAugment()], 2), vc.Shared(NOISE)], [image.Resize(9)]),
        ([vc.RandomApply([image.Invert()], p=1), vc.OneOf([image.Equalize()])], [image.Invert(), image.Equalize()]),
    ],
)
def test_the_baseline_keeps_what_the_model_needs(ops, kept):
    assert without_draws(vc.Compose(ops)) == vc.Compose(kept)


def test_a_function_stays_in_the_baseline_unless_it_draws():
    pipeline = vc.Compose([vc.Lambda(lambda row, rng: 2 * row), vc.Lambda(lambda row, rng: row + rng.normal(size=3))])
    assert estimate(linear, pipeline, X, Y, loss="squared", draws=2).empirical == np.mean((linear(2 * X) - Y) ** 2)


def test_a_size_that_only_a_draw_gives_needs_a_baseline():
    cut = vc.Lambda(lambda row, rng: rng.choice(row, 2))
    with pytest.raises(ValueError, match=r"shape \(2,\), and \(3,\) without its random ops. Pass baseline="):
        estimate(lambda rows: rows.sum(axis=1), cut, X, Y, loss="squared")
    first = vc.Lambda(lambda row, rng: row[:2])
    risk = estimate(lambda rows: rows.sum(axis=1), cut, X, Y, loss="squared", baseline=first, draws=2)
    assert risk.empirical == pytest.approx(np.mean((X[:, 0] + X[:, 1] - Y) ** 2))


def test_memory_does_not_grow_with_the_draws():
    rows, peaks = np.zeros((5000, 3)), []
    for draws in (4, 4, 80):
        tracemalloc.start()
        estimate(linear, NOISE, rows, rows[:, 0], loss="squared", draws=draws)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"y": Y[:5]}, "the shape of y"),
        ({"y": None}, "needs labels"),
        ({"X": X[:0], "y": Y[:0]}, "at least one sample"),
        ({"X": vc.Arrays(X, Y)}, "a source brings its own labels"),
        ({"y": np.where(np.arange(120) == 7, np.nan, Y)}, "the loss is nan for sample 7"),
        ({"model": lambda rows: rows}, "don't fit labels"),
        ({"model": lambda rows: 0.0}, "an entry for each of 120 samples"),
        ({"model": 3}, "model must be"),
        ({"model": lambda rows: rows, "y": CLASSES, "loss": "log"}, "takes probabilities"),
        ({"model": lambda rows: rows * 0 + 1 / 3, "y": CLASSES, "loss": "cross_entropy"}, "takes logits"),
        ({"model": lambda rows: rows, "y": CLASSES + 1, "loss": "error"}, "must be 0 to 2, got 3"),
        ({"loss": "error"}, "Apply a threshold"),
        ({"model": LogisticRegression().fit(X, NAMES), "y": CLASSES}, "none of the model's classes"),
        ({"model": LinearSVC().fit(X, NAMES), "y": NAMES, "loss": "log"}, "gives no probabilities"),
        ({"loss": "hinge"}, "loss must be one of"),
        ({"draws": 1}, "draws must be"),
        ({"baseline": NOISE}, "draws nothing"),
        ({"pipeline": [NOISE]}, "pipeline must be a vicinal op"),
    ],
)
def test_bad_input_is_refused(changes, message):
    with pytest.raises((ValueError, TypeError), match=message):
        estimate(**{"model": linear, "pipeline": NOISE, "X": X, "y": Y, "loss": "squared", **changes})


def test_the_baseline_keeps_the_padding_and_the_mask_fill():
    ops = [vc.image.PadIfNeeded(12, position="random"), vc.image.RandomCrop(14, pad_if_needed=True, mask_fill=255)]
    mask = vc.risk.without_draws(vc.Compose(ops))(np.zeros((8, 14), np.uint8), mask=np.ones((8, 14), np.uint8)).mask
    assert mask[:, 0].tolist() == [255, 0, 0, *[1] * 8, 0, 0, 255]

import numpy as np
import pytest
import torch
from scipy import stats
from sklearn.linear_model import LogisticRegression
from support.pictures import dull

import vicinal as vc
from vicinal import image
from vicinal.risk import average

X = np.linspace(-2, 2, 9)[:, None]


def test_a_step_averages_to_the_normal_distribution_function():
    smoothed = average(lambda rows: rows[:, 0] > 0, vc.GaussianNoise(0.8), X, draws=1000, seed=0)
    np.testing.assert_allclose(smoothed, stats.norm.cdf(X[:, 0] / 0.8), atol=0.05)


def test_a_classifier_gives_probabilities():
    model = LogisticRegression().fit(X, X[:, 0] > 0)
    np.testing.assert_allclose(average(model, vc.GaussianNoise(1e-4), X), model.predict_proba(X), atol=1e-3)


def test_fixed_views_are_averaged_exactly():
    model, pictures = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(60, 4)), torch.tensor(dull(7, 3, 4, 5))
    pipeline = vc.Compose([vc.Views([image.Identity(), image.RandomHorizontalFlip(p=1)]), image.ToTensor()])
    expected = (model(pictures / 255).softmax(1) + model(pictures.flip(3) / 255).softmax(1)) / 2
    np.testing.assert_allclose(average(model, pipeline, pictures, softmax=True), expected.detach(), atol=1e-6)


@pytest.mark.parametrize(
    ("model", "pipeline", "samples", "message"),
    [
        (np.sin, vc.MixUp(), X, "mixing op"),
        (lambda rows: rows.argmax(axis=1), vc.GaussianNoise(1), X, "must give floats"),
        (np.sin, vc.Compose([image.RandomHorizontalFlip(), image.ToTensor()]), dull(2, 5, 5, 3), "not moved back"),
    ],
)
def test_what_has_no_average_is_refused(model, pipeline, samples, message):
    with pytest.raises(ValueError, match=message):
        average(model, pipeline, samples)

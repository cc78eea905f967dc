import numpy as np
import pytest
import torch
from scipy import stats

import vicinal as vc


@pytest.mark.parametrize("shape", [(), (2,), (17,), (3, 11, 47)])
def test_the_noise_is_normal_and_unrelated_between_values_and_rows(shape):
    rows = 200_000 // int(np.prod(shape))
    noise = vc.GaussianNoise(3).batch(np.full((rows, *shape), 100.0), seed=1) / 3 - 100 / 3
    assert stats.kstest(noise.ravel(), "norm").pvalue > 1e-3
    for a, b in [(noise[1:], noise[:-1]), *((noise.ravel()[lag:], noise.ravel()[:-lag]) for lag in (1, 8, 16, 512))]:
        assert abs(np.mean(a * b)) < 4.5 / np.sqrt(a.size)
        assert abs(np.mean(a**2 * b**2) - 1) < 15 / np.sqrt(a.size)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("of", [(), (29,), (1, 29), (3, 1, 1), (3, 1, 29), (13, 1), (3, 13, 29)])
def test_sigma_broadcasts_as_in_numpy_and_every_dtype_gets_the_same_noise(dtype, of):
    rng = np.random.default_rng(0)
    samples, sigma = rng.normal(0, 300, (4, 3, 13, 29)).astype(dtype), rng.uniform(0, 9, of)
    unit = vc.GaussianNoise(1).batch(np.zeros(samples.shape), seed=2)
    work = np.float64 if dtype == np.float64 else np.float32
    expected = (samples.astype(work) + sigma.astype(work) * unit.astype(work)).astype(dtype)
    np.testing.assert_array_equal(vc.GaussianNoise(sigma).batch(samples, seed=2), expected, strict=True)


def test_rows_of_different_shapes_each_get_their_own_sigmas():
    for noisy in vc.GaussianNoise([[0], [1]]).batch([np.zeros((2, 3)), np.zeros((2, 700))], seed=0):
        assert not noisy[0].any()
        assert noisy[1].all()


def test_rows_that_it_does_not_apply_to_stay_as_they_are():
    samples = np.arange(4000.0).reshape(1000, 4)
    changed = vc.RandomApply([vc.GaussianNoise(1)], p=0.3).batch(samples, seed=0) != samples
    assert (changed.all(axis=1) == changed.any(axis=1)).all()
    assert 0.25 < changed.mean() < 0.35


def test_two_in_a_row_add_their_variances():
    noise = vc.Compose([vc.GaussianNoise(3), vc.GaussianNoise(4)])(np.zeros(50_000), seed=0)
    assert noise.std() == pytest.approx(5, rel=0.02)


def test_follows_to_tensor_and_keeps_targets():
    pipeline = vc.Compose([vc.image.ToTensor(), vc.GaussianNoise(torch.tensor([0, 1, 0]).view(3, 1, 1))])
    mask = torch.arange(20).view(4, 5)
    noisy, kept = pipeline(torch.zeros(3, 4, 5, dtype=torch.uint8), seed=0, mask=mask)
    assert noisy.flatten(1).any(dim=1).tolist() == [False, True, False]
    assert noisy.min() < 0
    assert torch.equal(kept, mask)


@pytest.mark.parametrize(
    ("sigma", "sample", "message"),
    [
        (1, np.arange(4), r"got int64. Convert them first, as with X.astype\(float\)"),
        (1, np.zeros((4, 4, 3), np.uint8), "Put image.ToTensor"),
        (1, np.zeros(3, ">f4"), "got >f4"),
        (1, "text", "got str"),
        ((0.1, 0.5), np.zeros(3), r"shape \(2,\), which does not broadcast to a sample of shape \(3,\)"),
        (np.ones((2, 3)), np.zeros(3), "does not broadcast"),
    ],
)
def test_bad_samples_are_refused(sigma, sample, message):
    with pytest.raises(ValueError, match=message):
        vc.GaussianNoise(sigma)(sample)


@pytest.mark.parametrize("sigma", [-1, [], [1, np.nan], [[1], [1, 2]], "1", True, None])
def test_bad_sigmas_are_refused(sigma):
    with pytest.raises(ValueError, match="sigma must be"):
        vc.GaussianNoise(sigma)

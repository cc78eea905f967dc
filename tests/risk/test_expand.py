import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GroupKFold, KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from support.pictures import dull

import vicinal as vc
from vicinal.risk import expand

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 4))
Y = X @ [1, -2, 3, 0] + RNG.normal(size=200)
NOISE = vc.GaussianNoise(0.5)


def test_originals_come_first_and_every_copy_has_its_own_noise():
    more = expand(NOISE, X, Y, copies=3, seed=0)
    np.testing.assert_array_equal(more.X[more.is_original], X)
    np.testing.assert_array_equal(more.y, Y[more.indices])
    assert (more.X - X[more.indices])[200:].std() == pytest.approx(0.5, rel=0.05)
    assert len(np.unique(more.X, axis=0)) == 800
    np.testing.assert_array_equal(expand(NOISE, X, copies=2, originals=False, seed=0).X, more.X[200:600])


def test_least_squares_on_noisy_copies_is_ridge_regression():
    fitted = LinearRegression().fit(*expand(NOISE, X, Y, copies=500, originals=False, seed=0))
    np.testing.assert_allclose(fitted.coef_, Ridge(alpha=len(X) * 0.5**2).fit(X, Y).coef_, atol=0.02)


@pytest.mark.parametrize("pipeline", [vc.GaussianNoise(0.01), vc.MixUp(0.1)])
def test_cross_validation_finds_nothing_in_random_labels(pipeline):
    more = expand(pipeline, X, np.random.default_rng(1).integers(0, 2, 200), seed=0)

    def score(**how):
        return cross_val_score(KNeighborsClassifier(1), *more, **how).mean()

    assert score(cv=KFold(shuffle=True, random_state=0)) > 0.85
    assert score(cv=GroupKFold(), groups=more.groups) < 0.62
    assert score(cv=more.splits()) < 0.62
    np.testing.assert_array_equal(np.sort(np.concatenate([test for _, test in more.splits(4)])), np.arange(200))


def test_mixed_rows_stay_within_their_group_and_draw_their_class_from_their_shares():
    patients, names = np.arange(60) // 2, np.array([f"class {number:02}" for number in range(60)])
    more = expand(vc.MixUp(), np.eye(60, dtype=int), names, copies=100, groups=patients, seed=0)
    rows, parts = np.nonzero(more.X)
    np.testing.assert_array_equal(more.groups[rows], more.groups[parts])
    np.testing.assert_array_equal(more.groups[:60:2], more.groups[1:60:2])
    assert len(set(more.groups)) == 10
    shares = more.X[np.arange(len(more.y)), np.searchsorted(names, more.y)][60:]
    assert shares.min() > 0
    assert shares.mean() == pytest.approx(2 / 3, abs=0.015)  # E[s^2 + (1 - s)^2] for a uniform share


def test_float_labels_are_blended():
    rows, labels = expand(vc.MixUp(), X, X @ [1, 2, 3, 4], seed=0)
    np.testing.assert_allclose(labels, rows @ [1, 2, 3, 4], atol=1e-5)
    assert len(np.unique(labels)) > 2000


def test_a_data_frame_keeps_its_columns_and_repeats_what_is_not_a_number():
    kinds = pd.Categorical(["a", "b"] * 100)
    frame = pd.DataFrame({"x": X[:, 0], "kind": kinds, "age": np.arange(200), "flag": Y > 0}, index=np.arange(200) * 3)
    before, labels = frame.copy(), pd.Series(kinds, name="label")
    rows, more_labels = expand(
        vc.GaussianNoise(0.1 * frame.std(numeric_only=True)[:2]), frame, labels, copies=2, seed=0
    )
    pd.testing.assert_frame_equal(frame, before)
    repeated = pd.concat([frame] * 3, ignore_index=True)
    pd.testing.assert_frame_equal(rows[["kind", "flag"]], repeated[["kind", "flag"]])
    pd.testing.assert_series_equal(more_labels, pd.concat([labels] * 3, ignore_index=True))
    assert (rows["age"] - repeated["age"])[200:].std() == pytest.approx(5.8, rel=0.15)
    assert expand(NOISE, frame, columns=["x"], copies=2).X["age"].equals(repeated["age"])


def test_pictures_and_strings_expand_too():
    pipeline = vc.Compose([vc.image.RandomCrop(4), vc.image.ToTensor()])
    assert expand(pipeline, dull(5, 6, 6, 3), copies=2).X.shape == (15, 3, 4, 4)
    shout = vc.Lambda(lambda text, rng: text + "!" * rng.integers(1, 2 + 1))
    assert [text.rstrip("!") for text in expand(shout, pd.Series(["a", "b"]), copies=1).X] == ["a", "b", "a", "b"]
    frame = expand(shout, pd.DataFrame({"text": ["a", "b"], "n": [1, 2]}), copies=1, columns=["text"]).X
    assert frame["text"].str.endswith("!").tolist() == [False, False, True, True]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"copies": 10**12}, "GB are free"),
        ({"groups": [1, 2]}, "the shape of groups"),
        ({"X": vc.Arrays(X), "y": None}, "give a source to vc.Loader"),
        ({"X": pd.DataFrame(X), "columns": ["z"]}, r"one or more of \[0, 1, 2, 3\]"),
        ({"X": pd.DataFrame({"x": Y, "kind": "a"}), "pipeline": vc.MixUp()}, r"\['kind'\] would not be mixed"),
        ({"pipeline": vc.MixUp(num_classes=3), "y": np.array(["a", "b"] * 100)}, "y has 2 classes"),
        ({"pipeline": vc.Views(NOISE, 2)}, "copies= does the work of Views"),
    ],
)
def test_bad_input_is_refused(changes, message):
    with pytest.raises((ValueError, TypeError), match=message):
        expand(**{"pipeline": NOISE, "X": X, "y": Y, **changes})


def test_masks_as_y_are_never_left_behind():
    pictures, masks = np.zeros((4, 9, 12, 3), np.uint8), np.ones((4, 9, 12), np.uint8)
    with pytest.raises(ValueError, match="would be left behind"):
        vc.risk.expand(vc.image.RandomHorizontalFlip(1), pictures, masks)
    assert vc.risk.expand(vc.image.RandomInvert(), pictures, masks, copies=1).y.shape == (8, 9, 12)

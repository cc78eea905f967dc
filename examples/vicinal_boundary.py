"""Plot a classifier's boundary when it is fitted to points, and when it is fitted to a Gaussian around each.

    python examples/vicinal_boundary.py boundary.png

Needs scikit-learn.
"""

import argparse

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import make_moons
from sklearn.svm import SVC

import vicinal as vc

COLOURS = np.array(["#1f6fb2", "#d9661f"])


def draw(axes, model, X, y):
    across, up = np.meshgrid(np.linspace(-1.8, 2.8, 200), np.linspace(-1.5, 2, 150))
    scores = model.decision_function(np.c_[across.ravel(), up.ravel()]).reshape(across.shape)
    axes.contourf(across, up, scores, [scores.min(), 0, scores.max()], colors=COLOURS, alpha=0.13)
    axes.contour(across, up, scores, [0], colors="#20252b", linewidths=1.2)
    axes.scatter(*X.T, c=COLOURS[y], s=24, edgecolors="white", linewidths=0.6, zorder=3)
    axes.set(xticks=[], yticks=[], xlim=(-1.8, 2.8), ylim=(-1.5, 2), aspect="equal")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("output", nargs="?", default="boundary.png")
    parser.add_argument("--sigma", type=float, default=0.25)
    arguments = parser.parse_args()

    X, y = make_moons(60, noise=0.3, random_state=0)
    unseen = make_moons(5000, noise=0.3, random_state=1)
    kernel = vc.GaussianNoise(arguments.sigma)
    copies = vc.risk.expand(kernel, X, y, copies=40, seed=0)
    fits = {"Points alone": (X, y), f"With GaussianNoise({arguments.sigma:g})": copies}

    figure = Figure(figsize=(9, 4), layout="constrained")
    for axes, (title, (rows, labels)) in zip(figure.subplots(1, 2), fits.items(), strict=True):
        # Every row weighs less when there are more, so that the kernel is the only difference.
        model = SVC(gamma=3, C=6000 / len(rows)).fit(rows, labels)
        risk = vc.risk.estimate(model, kernel, X, y, loss="error", draws=100, seed=1)
        test_error = 1 - model.score(*unseen)
        print(f"{title}: {risk}, error on new points {test_error:.3f}")
        draw(axes, model, X, y)
        axes.set_title(title)
        axes.set_xlabel(
            f"Error: empirical {risk.empirical:.1%}, vicinal {risk.vicinal:.1%}, new points {test_error:.1%}"
        )
    axes.scatter(*copies.X.T, c=COLOURS[copies.y], s=3, alpha=0.25, linewidths=0)
    figure.savefig(arguments.output, dpi=100)


if __name__ == "__main__":
    main()

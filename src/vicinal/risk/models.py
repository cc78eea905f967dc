"""Functions, scikit-learn estimators and torch modules, behind one interface."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from vicinal.adapters import torch_module
from vicinal.core import checks
from vicinal.core.arrays import Array, Ints


def classes_of(model: Any) -> Array | None:
    """Those of a scikit-learn classifier with one output."""
    classes = getattr(model, "classes_", None)
    return classes if isinstance(classes, np.ndarray) else None


def class_numbers(owner: str, labels: Array, classes: Array) -> Ints:
    """Each label's place among the classes."""
    places = {name: place for place, name in enumerate(classes.tolist())}
    try:
        return np.array([places[label] for label in labels.reshape(len(labels)).tolist()])
    except KeyError as cause:
        raise ValueError(f"{owner}: the label {cause} is none of the model's classes, {list(places)!r:.200}") from None


@contextmanager
def calling(owner: str, model: Any, decides: bool = False) -> Iterator[Callable[[Any], Any]]:
    """A function of a batch. A classifier gives probabilities or, if it `decides`, the chosen class's number."""
    classes = classes_of(model)
    if torch_module.is_module(model):
        with torch_module.evaluating(model) as forward:
            yield forward
    elif classes is not None and decides:
        yield lambda inputs: class_numbers(owner, np.asarray(model.predict(inputs)), classes)
    elif classes is not None:
        if not hasattr(model, "predict_proba"):
            raise ValueError(
                f"{owner}: {type(model).__name__} gives no probabilities. "
                'Pass model.decision_function as the model or, for a risk, use loss="error".'
            )
        yield model.predict_proba
    elif hasattr(model, "predict") or callable(model):
        yield getattr(model, "predict", model)
    else:
        checks.refuse(owner, "model", "a function, a scikit-learn estimator or a torch module", model, TypeError)


def as_rows(owner: str, what: str, values: Any, count: int) -> Array:
    """An array with an entry for each of a batch's samples."""
    values = torch_module.fetched(getattr(values, "logits", values))
    array = np.asarray(values) if isinstance(values, list) or hasattr(values, "__array__") else None
    if array is None or array.shape[:1] != (count,):
        found = type(values).__name__ if array is None else f"the shape {array.shape}"
        raise ValueError(f"{owner}: {what} must give an array with an entry for each of {count} samples, got {found}")
    return array

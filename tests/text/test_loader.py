"""Text on the same core as images: the loader, tiny-batches, explain, reuse, saving and diversity."""

import csv
import pickle

import numpy as np
import pandas as pd
import pytest
from support.epochs import make
from support.shared import SHARED
from support.texts import SYNONYMS, WORDS, messy

import vicinal as vc
from vicinal import text
from vicinal.text.presets import PRESETS

TEXTS = [sentence.replace("\ud800", "") for sentence in messy(150)]
LABELS = np.arange(len(TEXTS)) % 3
PIPELINE = vc.Compose([text.eda(0.3, SYNONYMS), vc.RandomApply([text.ChangeCase(0.3)], 0.5), text.KeyboardTypo(0.3)])
BANKING = SHARED / "data" / "banking77"


def epoch(loader):
    return [
        row for batch in loader for row in zip(batch.indices.tolist(), batch.inputs, batch.labels.tolist(), strict=True)
    ]


def labelled(texts=TEXTS):
    return vc.Arrays(texts, LABELS)


def test_a_batch_is_a_list_of_strings_with_their_labels():
    rows = sorted(epoch(make(labelled())))
    assert rows == list(zip(range(len(TEXTS)), TEXTS, LABELS, strict=True))
    texts, labels = make(labelled(), PIPELINE, device="cpu").peek()
    assert (type(texts), set(map(type, texts)), type(labels).__name__) == (list, {str}, "Tensor")


@pytest.mark.parametrize(
    "options", [{"threads": 1}, {"threads": 5}, {"batch_size": 1}, {"batch_size": 256}, {"cache": "none"}], ids=str
)
def test_results_depend_on_no_setting(options):
    usual, other = make(labelled(), PIPELINE), make(labelled(), PIPELINE, **options)
    first, second = epoch(usual), epoch(usual)
    assert [epoch(other), epoch(other)] == [first, second]
    assert sum(a != b for a, b in zip(sorted(first), sorted(second), strict=True)) > 100


@pytest.mark.parametrize("form", [tuple, np.array, pd.Series, lambda texts: np.array(texts, object)])
def test_texts_come_in_any_sequence(form):
    for pipeline in (PIPELINE, None):
        rows = epoch(make(labelled(form(TEXTS)), pipeline))
        assert rows == epoch(make(labelled(), pipeline))
    assert PIPELINE.batch(form(TEXTS), 0) == PIPELINE.batch(TEXTS, 0)


def test_a_table_and_a_data_set_give_what_a_list_does(tmp_path):
    with (tmp_path / "train.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *zip(TEXTS, LABELS, strict=True)])
    table, expected = vc.Table(tmp_path / "train.csv", "text", "label"), epoch(make(labelled(), PIPELINE))
    assert epoch(make(table, PIPELINE)) == expected
    assert epoch(pickle.loads(pickle.dumps(make(table, PIPELINE)))) == expected
    rows = [{"text": sentence, "label": label} for sentence, label in zip(TEXTS, LABELS.tolist(), strict=True)]
    assert epoch(make(vc.Wrap(rows, input="text", label="label"), PIPELINE)) == expected


def test_a_run_resumes():
    whole, stopped, resumed = (make(labelled(), PIPELINE, seed=seed) for seed in (0, 0, None))
    next(iter(stopped))
    resumed.load_state_dict(stopped.state_dict())
    assert epoch(resumed) == epoch(whole)[8:]


def test_a_tiny_batch_shares_its_choice_of_op_but_not_its_edits():
    sentence = " ".join(WORDS[:6] * 4)
    choice = vc.OneOf([text.InsertWords(0.5), text.DeleteWords(0.5), text.KeyboardTypo(0.5)])
    rows = epoch(make(labelled([sentence] * len(TEXTS)), choice, group_size=5, batch_size=7))
    kinds = np.sign([result.count(" ") - sentence.count(" ") for _, result, _ in rows]).reshape(-1, 5)
    assert set(kinds[:, 0]) == {-1, 0, 1}
    assert (kinds == kinds[:, :1]).all()
    assert len({result for _, result, _ in rows}) == len(rows)


def test_explain_lists_the_edits_that_were_made():
    words = [f"{first}{second}" for first in WORDS[:6] for second in "xyz"]
    pipeline = vc.Compose([text.KeyboardTypo(0.3), text.DeleteWords(0.3)])
    loader = make(labelled([f"7 {' '.join(words)}"] * len(TEXTS)), pipeline)
    epoch(loader)
    for index, result, _ in epoch(loader)[:10]:
        drawn, sentence = loader.explain(index, 1), loader.source.inputs[index]
        assert [step.op for step in drawn] == ["KeyboardTypo", "DeleteWords"]
        for old, new in (edit for step in drawn for edit in step.values["edits"]):
            sentence = sentence.replace(old, new)
        assert sentence == result != loader.source.inputs[index]


def test_refurbish_keeps_a_text_for_its_epochs():
    source = labelled([" ".join(WORDS[:6] * 4)] * len(TEXTS))
    pipeline = vc.Compose([vc.Refurbish([text.KeyboardTypo(0.5)], reuse=3), text.ChangeCase(0.5)])
    kept, recomputed = (make(source, pipeline, cache=cache) for cache in ("auto", "none"))
    epochs = [epoch(kept) for _ in range(4)]
    assert epochs == [epoch(recomputed) for _ in range(4)]
    texts = np.array([[sentence for _, sentence, _ in sorted(rows)] for rows in epochs])
    assert (texts[1:] != texts[:-1]).all()
    typos = np.char.lower(texts)
    assert (typos[1:] != typos[:-1]).sum(axis=1).tolist() == [50, 50, 50]


def test_a_lambda_stands_between_text_ops():
    pipeline = vc.Compose([text.ChangeCase(1, "upper"), vc.Lambda(lambda s, rng: s + " b"), text.SwapWords(1)])
    assert {result for _, result, _ in epoch(make(labelled(["a"] * len(TEXTS)), pipeline))} == {"b A"}


@pytest.mark.parametrize("pipeline", [PIPELINE, PRESETS["text"], PRESETS["typos"]])
def test_a_saved_pipeline_gives_the_same_texts(pipeline, tmp_path):
    pipeline.save(tmp_path / "pipeline.json")
    assert epoch(make(labelled(), vc.load(tmp_path / "pipeline.json"))) == epoch(make(labelled(), pipeline))


def test_diversity_counts_the_choice_of_op():
    eda = text.eda(0.3, SYNONYMS)
    predicted = vc.diversity.analyze(len(TEXTS), eda, epochs=3, group_size=5)
    assert predicted.mean == pytest.approx(len(TEXTS) * 4 * (1 - 0.75**3))
    measured = vc.diversity.measure(make(labelled(), eda, group_size=5), epochs=3)
    assert abs(measured.distinct - predicted.mean) < 4 * predicted.variance**0.5


def test_an_error_names_the_sample_that_is_no_text():
    with pytest.raises(Exception, match=r"(?s)sample 9\b.*take a str, got float"):
        epoch(make(labelled([*TEXTS[:9], float("nan"), *TEXTS[10:]]), PIPELINE))


@pytest.mark.skipif(not BANKING.is_dir(), reason="needs ../shared/data/banking77")
def test_banking77():
    table, frame = vc.Table(BANKING / "train.csv", "text", "category"), pd.read_csv(BANKING / "train.csv")
    assert table.inputs == frame.text.tolist()
    assert [table.classes[label] for label in table.labels] == frame.category.tolist()
    results = pd.Series([result for _, result, _ in sorted(epoch(make(table, PRESETS["text"], batch_size=256)))])
    kept = r"(?i)\b(?:not|never|no|\w+n't|\d+)\b"
    assert results.str.findall(kept).tolist() == frame.text.str.findall(kept).tolist()
    assert 0.08 < 1 - results.str.split().str.len().sum() / frame.text.str.split().str.len().sum() < 0.1

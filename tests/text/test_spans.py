"""Labelled spans follow the edits."""

import random

import numpy as np
import pytest
from support.texts import INSERTING, OPS, REPLACING, WORD, WORDS, any_unicode, messy

import vicinal as vc
from vicinal import text


def spans_of_words(sentence, rng):
    """Some spans of one to three whole words, which may overlap. Each is labelled with its first and last word."""
    words = list(WORD.finditer(sentence))
    firsts = rng.sample(range(len(words)), min(2, len(words)))
    ranges = [(first, min(first + rng.randrange(3), len(words) - 1)) for first in firsts]
    return [(words[first].start(), words[last].end(), (first, last)) for first, last in ranges]


def followed(op, texts, spans):
    results, moved = op.batch(texts, 0, spans=spans)
    assert results != texts
    return zip(texts, spans, results, moved, strict=True)


TEXTS = messy(300, [*WORDS, "not", "7"])
SPANS = [spans_of_words(sentence, random.Random(row)) for row, sentence in enumerate(TEXTS)]


@pytest.mark.parametrize("name", [*REPLACING, "ChangeCase"])
def test_a_span_covers_what_its_words_became(name):
    for _, spans, after, moved in followed(OPS[name](0.6), TEXTS, SPANS):
        words = list(WORD.finditer(after))
        assert moved == [(words[first].start(), words[last].end(), (first, last)) for _, _, (first, last) in spans]


@pytest.mark.parametrize("name", [*INSERTING, "SwapWords", "DeleteWords"])
@pytest.mark.parametrize("rate", [0.4, 1])
def test_no_word_in_a_span_is_moved_deleted_or_added(name, rate):
    for before, spans, after, moved in followed(OPS[name](rate), TEXTS, SPANS):
        assert [(after[start:end], label) for start, end, label in moved] == [
            (before[start:end], label) for start, end, label in spans
        ]


def test_any_span_of_any_text_stays_in_order_and_in_bounds():
    rng, texts = random.Random(0), any_unicode(1500)
    cuts = [sorted(rng.choices(range(len(sentence) + 1), k=4)) for sentence in texts]
    spans = [[(a, b), (c, d)] for a, b, c, d in cuts]
    pipeline = vc.Compose([build(0.5) for build in OPS.values()])
    for _, given, after, [(a, b), (c, d)] in followed(pipeline, texts, spans):
        assert 0 <= a <= b <= c <= d <= len(after)
        assert [a < b, c < d] == [start < end for start, end in given]


def test_a_word_that_a_span_covers_in_part_is_left_alone():
    assert text.ChangeCase(1, "upper")("my postcard is", spans=[(7, 11)]) == ("MY postcard IS", [(7, 11)])


def test_a_phrase_is_not_replaced_across_the_edge_of_a_span():
    op = text.ReplaceSynonyms(1, {"top up": ["reload"]})
    assert op("to top up it", spans=[(3, 9, "act")]) == ("to reload it", [(3, 9, "act")])
    assert op("to top up it", spans=[(3, 6, "act")]) == ("to top up it", [(3, 6, "act")])


def test_spans_come_back_in_the_form_that_they_had():
    op, spans = text.DeleteWords(1), np.array([[2, 6, 9]])
    sentence, moved = op("a card", spans=spans)
    assert (sentence, moved.tolist(), spans.tolist()) == ("card", [[0, 4, 9]], [[2, 6, 9]])
    assert op("not a", spans=[]) == ("not", [])


def test_a_loader_hands_out_the_spans_of_each_text():
    pipeline = vc.Compose([vc.OneOf([text.DeleteWords(0.5), text.InsertWords(0.5)]), text.SwapWords(0.5)])
    source, seen = vc.Arrays(TEXTS, spans=SPANS), 0
    for batch in vc.Loader(source, pipeline, batch_size=32, shuffle=True, seed=0, threads=2):
        for index, after, moved in zip(batch.indices, batch.inputs, batch.spans, strict=True):
            assert [after[start:end] for start, end, _ in moved] == [TEXTS[index][a:b] for a, b, _ in SPANS[index]]
            seen += after != TEXTS[index]
    assert seen > 100


@pytest.mark.parametrize(
    ("spans", "message"),
    [([(0, 5)], "not within"), ([(3, 1)], "not within"), ([(0.5, 1)], "must be a list"), ((0, 4), "must be a list")],
)
def test_bad_spans_are_refused(spans, message):
    with pytest.raises(ValueError, match=message):
        text.SwapWords()("card", spans=spans)

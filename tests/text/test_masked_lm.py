"""Replacement by a masked language model. The oracle is transformers, called in the plain way."""

import shutil
from collections import Counter

import pytest
import torch
import transformers
from scipy import stats
from support.language_model import tiny_model
from support.texts import WORD, WORDS, edited, messy

import vicinal as vc
from vicinal import text

KNOWN = ["my", "new", "card", "has", "still", "to", "arrive", "bank", "said", "was", "sent"]
NEVER_PROPOSED = ["not", "two", "7", "##ing", ",", "東"]
MODEL = tiny_model([*KNOWN, *NEVER_PROPOSED])


@pytest.fixture(autouse=True)
def one_thread():
    """On a busy machine, torch's threads wait for each other far longer than so small a model takes."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def odds(sentence, candidates):
    """The model's, for the mask in a sentence."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    given = tokenizer(sentence, return_tensors="pt").input_ids
    with torch.no_grad():
        logits = transformers.AutoModelForMaskedLM.from_pretrained(MODEL)(given).logits[
            given == tokenizer.mask_token_id
        ]
    return dict(zip(candidates, logits[0, tokenizer.convert_tokens_to_ids(candidates)].exp().tolist(), strict=True))


def test_a_word_becomes_one_of_the_likeliest_others_with_the_models_odds():
    expected = Counter(odds("not 7 [MASK] , two", [word for word in KNOWN if word != "card"])).most_common(3)
    results = Counter(text.MaskedLM(1, MODEL, top_k=3).batch(["not 7 card , two"] * 300, 0))
    counts = [results.pop(f"not 7 {word} , two") for word, _ in expected]
    assert not results
    total = sum(weight for _, weight in expected)
    assert stats.chisquare(counts, [300 * weight / total for _, weight in expected]).pvalue > 1e-3


def test_a_word_of_several_tokens_gets_one_mask():
    best = Counter(odds("not [MASK] 7", KNOWN)).most_common(1)[0][0]
    op = text.MaskedLM(1, MODEL, top_k=1)
    assert op.batch(["not carding 7", "not Bank-card 7"]) == [f"not {best} 7", f"not {best.capitalize()} 7"]


def test_it_keeps_the_case_and_all_that_is_not_a_free_word():
    texts = messy(60, [*WORDS[:8], "not", "7", "{x}"])
    for before, after in edited(text.MaskedLM(1, MODEL), texts):
        assert WORD.split(after) == WORD.split(before)
        for old, new in zip(WORD.findall(before), WORD.findall(after), strict=True):
            assert new == old if old in ("not", "7", "x") else new.lower() in KNOWN
            assert (new.islower(), new.isupper()) == (old.islower(), old.isupper())


def test_the_rate_holds_in_a_text_longer_than_the_model_reads():
    words = text.MaskedLM(0.3, MODEL)("card " * 2000, 0).split()
    assert len(words) == 2000
    for part in (words[:1000], words[1000:]):
        assert part.count("card") == pytest.approx(700, abs=55)


def test_a_rate_of_0_changes_nothing_and_spans_follow():
    texts = messy(20)
    assert text.MaskedLM(0, MODEL).batch(texts) == texts
    sentence, [(start, end)] = text.MaskedLM(1, MODEL)("extraordinary kapu mile", 0, spans=[(14, 18)])
    assert sentence[start:end] == sentence.split()[1] != "kapu"


def test_threads_give_what_one_call_does():
    op, texts = text.MaskedLM(0.5, MODEL), messy(60)
    loader = vc.Loader(vc.Arrays(texts), op, batch_size=7, shuffle=False, seed=3, threads=4)
    assert [sentence for batch in loader for sentence in batch.inputs] == op.batch(texts, 3)


def test_a_model_is_loaded_only_on_use_and_never_from_a_pickle(tmp_path):
    text.MaskedLM(1, tmp_path / "model").save(tmp_path / "op.json")
    op = vc.load(tmp_path / "op.json")
    shutil.copytree(MODEL, tmp_path / "model", ignore=shutil.ignore_patterns("*.safetensors"))
    torch.save(transformers.AutoModelForMaskedLM.from_pretrained(MODEL).state_dict(), op.model + "/pytorch_model.bin")
    with pytest.raises(ValueError, match=r"(?s)cannot load .* with safetensors weights"):
        op("card")


def test_a_model_without_a_head_for_masks_is_refused(tmp_path):
    shutil.copytree(MODEL, tmp_path, dirs_exist_ok=True)
    transformers.AutoModel.from_pretrained(MODEL).save_pretrained(tmp_path)
    with pytest.raises(ValueError, match="not trained to fill in masks"):
        text.MaskedLM(1, tmp_path)("card")


def test_distilbert_by_name():
    name = "distilbert/distilbert-base-uncased"
    try:
        for file in ("config.json", "tokenizer.json", "model.safetensors"):
            transformers.utils.cached_file(name, file)
    except OSError as cause:
        pytest.skip(f"needs {name} from Hugging Face: {cause!s:.100}")
    op = text.MaskedLM(1, name, top_k=1, protect=["the capital of France is"])
    assert op("The capital of France is  Banana!\r\n") == "The capital of France is  Paris!\r\n"

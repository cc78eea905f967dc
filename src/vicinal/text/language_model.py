"""A masked language model that proposes words. Nothing is imported or fetched until one is built."""

import threading
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from vicinal.core.arrays import Array
from vicinal.core.extras import require

_WINDOW = 126  # tokens in one pass, so that time is linear in a text's length
_lock = threading.Lock()


def load(name: str, device: str) -> "LanguageModel":
    with _lock:  # a loader's threads all ask at once
        return _cached(name, device)


class LanguageModel:
    """It sees one text at a time: in a batch, its sums would round differently with other texts beside it."""

    def __init__(self, name: str, device: str) -> None:
        self._torch, transformers = (require(part, "masked-lm", "MaskedLM") for part in ("torch", "transformers"))
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            model, report = transformers.AutoModelForMaskedLM.from_pretrained(
                name, trust_remote_code=False, use_safetensors=True, output_loading_info=True
            )
            if report["missing_keys"] or tokenizer.mask_token_id is None:
                raise ValueError("it was not trained to fill in masks")
        except (OSError, ValueError) as cause:
            wanted = "a masked language model with safetensors weights, by its Hugging Face name or its folder"
            raise ValueError(f"MaskedLM: cannot load {name!r}: {cause!s:.300}. Pass {wanted}.") from cause
        self._model, self._device, self._mask = model.eval().to(device), device, tokenizer.mask_token_id
        self._tokenizer = tokenizer.backend_tokenizer
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        framed = self._tokenizer.encode(tokenizer.mask_token).ids
        self._before, self._after = framed[: framed.index(self._mask)], framed[framed.index(self._mask) + 1 :]
        self._window = min(_WINDOW, model.config.max_position_embeddings - len(framed) - 1)
        self._places = threading.local()
        if (head := model.get_output_embeddings()) is not None:
            # Scoring the whole vocabulary is a third of the work, and only the masks need it.
            head.register_forward_pre_hook(lambda _, given: (given[0][:, self._places.masks],))
        self.tokens, self.words = self._whole_words()

    def _whole_words(self) -> tuple[Array, list[str]]:
        """The tokens that are a word of letters, and not the end of one."""
        size = self._tokenizer.get_vocab_size()
        words = [word.strip() for word in self._tokenizer.decode_batch([[token] for token in range(size)])]
        encoded = self._tokenizer.encode_batch([" " + word for word in words], add_special_tokens=False)
        tokens = [token for token, word in enumerate(words) if word.isalpha() and encoded[token].ids == [token]]
        return np.array(tokens, np.int64), [words[token] for token in tokens]

    def scores(self, text: str, ranges: Sequence[Sequence[int]]) -> Iterator[tuple[int, Array]]:
        """Mask the rising ranges. For each one's number, the logits of `words` in its place."""
        encoded = self._tokenizer.encode(text.encode(errors="replace").decode(), add_special_tokens=False)
        ids, offsets = encoded.ids, encoded.offsets
        starts, ends = [start for start, _ in offsets], [end for _, end in offsets]
        masked: list[int] = []
        windows: dict[int, list[tuple[int, int]]] = {}
        done = 0
        for number, (start, end) in enumerate(ranges):
            masked += ids[done : bisect_right(ends, start)]
            done = max(done, bisect_left(starts, end))
            window, place = divmod(len(masked), self._window)
            windows.setdefault(window, []).append((number, place + len(self._before)))
            masked.append(self._mask)
        masked += ids[done:]
        for window, masks in windows.items():
            numbers, places = zip(*masks, strict=True)
            logits = self._run(masked[window * self._window : (window + 1) * self._window], list(places))
            yield from zip(numbers, logits[:, self.tokens], strict=True)

    def _run(self, ids: list[int], places: list[int]) -> Any:
        self._places.masks = places
        with self._torch.inference_mode():
            given = self._torch.tensor([self._before + ids + self._after], device=self._device)
            logits = self._model(input_ids=given).logits[0]
            return (logits[places] if len(logits) > len(places) else logits).float().cpu().numpy()


_cached = lru_cache(maxsize=2)(LanguageModel)

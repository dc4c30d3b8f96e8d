"""A causal language model from Hugging Face, or from a folder, as a scorer of text."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from data_prep.errors import InputError, require
from data_prep.items.item import Text
from replication.score.judging import Ids, Reading, batches_by_length

HF = "hf:"
_TOKENS_AT_ONCE = 512


class HuggingFaceModel:
    is_language_model = True
    corpus = None  # that it was trained on here
    features: Sequence[str] = ()

    def __init__(self, name: str) -> None:
        self.name = name

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        torch, transformers = require("torch", "hf"), require("transformers", "hf")
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        source = self.name.removeprefix(HF)
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
            model = transformers.AutoModelForCausalLM.from_pretrained(
                source, dtype=torch.float32, trust_remote_code=False
            )
        except Exception as error:  # the hub, its transport and each model have errors of their own
            raise InputError(
                f"{self.name}: cannot be loaded ({str(error).strip()[:200]}); check the name and "
                f"the network, or name a downloaded model's folder as {HF}FOLDER"
            ) from None
        with torch.inference_mode():
            first, second = model.eval()(torch.tensor([[1, 2], [1, 3]])).logits[:, 0]
        if not torch.allclose(first, second, atol=1e-3):
            raise InputError(f"{self.name}: it sees later words, so it is no causal language model")
        return tokenizer, model.to("cuda" if torch.cuda.is_available() else "cpu")

    def handling(self, texts: Sequence[Text]) -> dict[str, int]:
        pieces = np.hstack([np.bincount(self._pieces(text)[1]) for text in texts])
        return {
            "in the vocabulary": sum(len(text.words) for text in texts) - int((pieces > 1).sum()),
            "cut into several tokens, whose surprisals are added": int((pieces > 1).sum()),
        }

    def _pieces(self, text: Text) -> tuple[Ids, np.ndarray]:
        """Its tokens, and the word in which each begins."""
        tokens = self._loaded[0](text.text, add_special_tokens=False, return_offsets_mapping=True)
        ends = [0]
        for word in text.words:
            ends.append(text.text.find(word, ends[-1]) + len(word))
        starts = [start for start, _ in tokens["offset_mapping"]]
        owners = np.searchsorted(ends[1:-1], starts, side="right")
        return tuple(tokens["input_ids"]), owners

    def _next_tokens(self, inputs: Sequence[Ids]) -> Iterator[tuple[Ids, np.ndarray]]:
        torch, model = require("torch", "hf"), self._loaded[1]
        limit = getattr(model.config, "max_position_embeddings", None)
        if limit and max(map(len, inputs)) > limit:
            raise InputError(f"{self.name} reads at most {limit:,} tokens, and a sentence has more")
        for batch in batches_by_length(inputs, _TOKENS_AT_ONCE):
            with torch.inference_mode():
                logits = model(torch.tensor(batch, device=model.device), use_cache=False).logits
            yield from zip(batch, logits.log_softmax(-1).cpu().numpy(), strict=True)

    def read(self, texts: Sequence[Text]) -> list[Reading]:
        tokenizer = self._loaded[0]
        start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        if start is None:
            raise InputError(f"{self.name} has no start or end token to predict a first word from")
        encoded, owners = zip(*map(self._pieces, texts), strict=True)
        by_token = Reading.of_all(encoded, start, self._next_tokens)
        return [
            Reading(ids, np.bincount(words, bits, len(text.words)))
            for (ids, bits), words, text in zip(by_token, owners, texts, strict=True)
        ]

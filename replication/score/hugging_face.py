"""What causal and masked models from Hugging Face share: loading, and words against tokens."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from data_prep.errors import InputError, require
from data_prep.items.item import Text
from replication.score.scorer import Ids, ModelOptions, Reading, Scorer, Unreadable

HF = "hf:"


def load(name: str, kind: str, **options: Any) -> Any:
    """With one of Transformers' Auto classes. A model's own code is never run."""
    require("torch", "hf")
    transformers = require("transformers", "hf")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        loader = getattr(transformers, kind).from_pretrained
        return loader(name.removeprefix(HF), trust_remote_code=False, **options)
    except Exception as error:  # the hub, its transport and each model have errors of their own
        raise InputError(
            f"{name}: cannot be loaded ({str(error).strip()[:200]}); check the name and the "
            f"network, or name a downloaded model's folder as {HF}FOLDER"
        ) from None


def is_masked(name: str) -> bool:
    config, transformers = load(name, "AutoConfig"), require("transformers", "hf")
    if getattr(config, "is_encoder_decoder", False):
        raise InputError(f"{name}: an encoder-decoder is neither a causal nor a masked model")
    can_mask = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
    return can_mask and not getattr(config, "is_decoder", False)


class Pieces(NamedTuple):
    ids: Ids
    owners: np.ndarray  # the word in which each token begins
    joined: list[bool]  # for each word, whether a token of an earlier one reaches into it
    own_words: list[int | None]  # the tokenizer's word for each token


class PretrainedModel(Scorer):
    is_pretrained = True
    auto_class: str
    before_text = ""

    def __init__(self, name: str, options: ModelOptions) -> None:
        self.name, self.options, self.torch = name, options, require("torch", "hf")
        self.tokenizer = load(name, "AutoTokenizer")
        if not self.tokenizer.is_fast:
            raise InputError(f"{name}: its tokenizer does not say which letters each token covers")
        self._pieces: dict[tuple[str, int], Pieces] = {}

    @cached_property
    def device(self) -> str:
        torch = self.torch
        gpu = "cuda" if torch.cuda.is_available() else "mps" * torch.backends.mps.is_available()
        if self.options.device == "gpu" and not gpu:
            raise InputError("--device gpu: PyTorch finds no GPU on this machine")
        return "cpu" if self.options.device == "cpu" else gpu or "cpu"

    @cached_property
    def model(self) -> Any:
        if (self.device, self.options.precision) == ("cpu", "float16"):
            raise InputError("--precision float16 needs a GPU; on a CPU, use bfloat16")
        model = load(self.name, self.auto_class, dtype=getattr(self.torch, self.options.precision))
        return model.eval().to(self.device)

    @property
    def method(self) -> dict[str, str]:
        return {"device": self.device.upper(), "precision": self.options.precision}

    def check(self, text: Text, ids: Ids) -> None:
        positions = getattr(self.model.config, "max_position_embeddings", None) or len(ids)
        if len(ids) > (limit := min(positions, self.tokenizer.model_max_length)):
            raise Unreadable(text, f"{self.name} reads {limit:,} tokens, and this has {len(ids):,}")
        if max(ids) >= self.model.get_input_embeddings().num_embeddings:
            token = self.tokenizer.convert_ids_to_tokens(max(ids))
            raise Unreadable(text, f"{self.name} has no embedding for its tokenizer's {token!r}")

    def pieces(self, text: Text) -> Pieces:
        if (key := (text.text, len(text.words))) not in self._pieces:
            self._pieces[key] = self._cut(text)
        return self._pieces[key]

    def _cut(self, text: Text) -> Pieces:
        tokens = self.tokenizer(
            self.before_text + text.text, add_special_tokens=False, return_offsets_mapping=True
        )
        if not tokens["input_ids"]:
            raise Unreadable(text, f"{self.name} makes no token of it")
        first, last = np.array(tokens["offset_mapping"]).T - len(self.before_text)
        starts, ends = np.array(text.spans()).T
        owners = np.searchsorted(ends[:-1], first, side="right")
        joined = [
            bool(at and (at not in owners or ((owners < at) & (last > start)).any()))
            for at, start in enumerate(starts)
        ]
        return Pieces(tuple(tokens["input_ids"]), owners, joined, tokens.word_ids())

    def reading(self, text: Text, bits: np.ndarray) -> Reading:
        """From each token's bits. A word none of whose tokens is scored has NaN."""
        pieces, size = self.pieces(text), len(text.words)
        by_word = np.bincount(pieces.owners, np.nan_to_num(bits), size)
        if np.isnan(bits[pieces.owners == 0]).all():
            by_word[0] = np.nan
        read_as = [""] * size
        names = self.tokenizer.convert_ids_to_tokens(list(pieces.ids))
        for owner, name in zip(pieces.owners, names, strict=True):
            read_as[owner] = f"{read_as[owner]} {name}".strip()
        return Reading(pieces.ids, by_word, read_as, pieces.joined)

    def handling(self, texts: Sequence[Text]) -> dict[str, int]:
        cut = sum(int((np.bincount(self.pieces(text).owners) > 1).sum()) for text in texts)
        unknown = self.tokenizer.unk_token_id
        lost = sum(self.pieces(text).ids.count(unknown) for text in texts)
        return {
            "in the vocabulary": sum(len(text.words) for text in texts) - cut - lost,
            "cut into several tokens, whose surprisals are added": cut,
        } | ({"unknown to the tokenizer": lost} if lost else {})

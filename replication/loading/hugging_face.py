"""From hf:NAME, hf:NAME@REVISION or hf:FOLDER to a model's files. Its own code is never run."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from data_prep.errors import InputError, Unreadable, require
from data_prep.files import content_digest
from data_prep.items.item import Text
from data_prep.items.pieces import Cutter, Encoded, Pieces
from replication.loading.subwords import TokenizedModel
from replication.score.scorer import TEXT, Ids, ModelOptions

HF = "hf:"
_OTHER_TASKS = ("Classification", "QuestionAnswering", "MultipleChoice")
_IN_A_CAPTION = ("revision", "precision", "start", "pll")
_LONGEST_WINDOW = 8192  # tokens; a longer one would not fit in memory with its logits
_MODEL_FILES = (".json", ".safetensors", ".bin", ".txt", ".model", ".jinja")


class Checkpoint:
    def __init__(self, name: str) -> None:
        self.name, self.torch = name, require("torch", "hf")
        self.transformers = require("transformers", "hf")
        self.transformers.logging.set_verbosity_error()
        self.transformers.logging.disable_progress_bar()
        self.source, self.asked_revision = name.removeprefix(HF), ""
        if not Path(self.source).is_dir():
            self.source, _, self.asked_revision = self.source.partition("@")
        self.is_folder = Path(self.source).is_dir()
        if self.is_folder and self.asked_revision:
            raise InputError(f"{name}: {self.source} is a folder, which has no revisions")

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the hub, its transport and each model have errors of their own
            cause = " ".join(str(error).split())[:200]
            named = "the name, the revision" if self.asked_revision else "the name"
            raise InputError(
                f"{self.name}: cannot be loaded ({cause}); check {named} and the network, "
                f"or name a downloaded model's folder as {HF}FOLDER"
            ) from None

    @cached_property
    def revision(self) -> str:
        """The hub's commit, or a digest of a folder's files."""
        if self.is_folder:
            files = sorted(f for f in Path(self.source).iterdir() if f.suffix in _MODEL_FILES)
            digests = "".join(map(content_digest, files))
            return f"sha256:{hashlib.sha256(digests.encode()).hexdigest()[:12]}"
        with self._loading():
            config = self.transformers.utils.cached_file(
                self.source, "config.json", revision=self.asked_revision or None
            )
            return Path(config).parent.name  # the cache has a folder for each commit

    def load(self, auto_class: str, **options: Any) -> Any:
        """Load a part of the model, always from one commit, even if the branch moves meanwhile."""
        revision = None if self.is_folder else self.revision
        with self._loading():
            loader = getattr(self.transformers, auto_class).from_pretrained
            return loader(self.source, revision=revision, trust_remote_code=False, **options)

    def network(self, auto_class: str, precision: str) -> Any:
        """Load the network, and refuse a checkpoint whose missing weights would be left random."""
        dtype = getattr(self.torch, precision)
        model, loading = self.load(auto_class, dtype=dtype, output_loading_info=True)
        if missing := loading["missing_keys"]:
            raise self._no_language_model(f"it has no weights for {min(missing)}")
        for kind in model.config.architectures or ():
            if kind.endswith(_OTHER_TASKS):  # a head tied to the embeddings is never missing
                raise self._no_language_model(f"it was trained as {kind}")
        return model.eval()

    def _no_language_model(self, reason: str) -> InputError:
        return InputError(
            f"{self.name}: not a whole language model with a language-model head ({reason}); "
            "name the pretrained model that it was made from"
        )


def is_masked(name: str) -> bool:
    checkpoint = Checkpoint(name)
    config = checkpoint.load("AutoConfig")
    if getattr(config, "is_encoder_decoder", False):
        raise InputError(f"{name}: an encoder-decoder is neither a causal nor a masked model")
    can_mask = type(config) in checkpoint.transformers.MODEL_FOR_MASKED_LM_MAPPING
    return can_mask and not getattr(config, "is_decoder", False)


class PretrainedModel(TokenizedModel):
    is_pretrained = True
    auto_class: str
    before_text = ""

    def __init__(self, name: str, options: ModelOptions) -> None:
        self.name, self.options, self.torch = name, options, require("torch", "hf")
        self.checkpoint, self.context = Checkpoint(name), options.context or TEXT
        self.tokenizer = self.checkpoint.load("AutoTokenizer")
        if not self.tokenizer.is_fast:
            raise InputError(f"{name}: its tokenizer does not say which letters each token covers")
        self.unknown_id = self.tokenizer.unk_token_id
        self.cutter = Cutter(self._encode)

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
        from replication.loading.faster_layers import speed_up  # needs PyTorch

        network = self.checkpoint.network(self.auto_class, self.options.precision)
        return speed_up(network.to(self.device))

    @property
    def method(self) -> dict[str, str]:
        return {
            "revision": self.checkpoint.revision,
            "device": self.device.upper(),
            "precision": self.options.precision,
        } | ({} if self.context == TEXT else {"context": self.context})

    @property
    def description(self) -> str:
        shown = (f"{key} {own}" for key, own in self.method.items() if key in _IN_A_CAPTION)
        return f"{self.name}; {', '.join(shown)}"

    @cached_property
    def window(self) -> int:
        """The most tokens that it can read at once."""
        positions = getattr(self.model.config.get_text_config(), "max_position_embeddings", None)
        limits = (positions, self.tokenizer.model_max_length, _LONGEST_WINDOW)
        return int(min(limit for limit in limits if limit and limit > 0))  # XLNet's is -1

    def decode(self, ids: Ids) -> str:
        return str(self.tokenizer.decode(ids)).strip()

    def check_fits(self, text: Text, ids: Ids) -> None:
        if len(ids) > self.window:
            advice = "; give --context sentence" * (len(text.sentences()) > 1)
            limit = f"{self.name} reads {self.window:,} tokens"
            raise Unreadable(text, f"{limit}, and this has {len(ids):,}{advice}")

    def pieces(self, text: Text) -> Pieces:
        pieces = self.cutter(text)
        if (last := max(pieces.ids)) >= self._embeddings:
            token = self.tokenizer.convert_ids_to_tokens(last)
            raise Unreadable(text, f"{self.name} has no embedding for its tokenizer's {token!r}")
        return pieces

    @cached_property
    def _embeddings(self) -> int:
        return int(self.model.get_input_embeddings().num_embeddings)

    def _encode(self, texts: list[str]) -> Iterator[Encoded]:
        given = [self.before_text + text for text in texts]
        tokens = self.tokenizer(given, add_special_tokens=False, return_offsets_mapping=True)
        for at, ids in enumerate(tokens["input_ids"]):
            spans = (np.array(tokens["offset_mapping"][at]) - len(self.before_text)).tolist()
            yield ids, self.tokenizer.convert_ids_to_tokens(ids), spans, tokens.word_ids(at)

"""One of our runs as a `Model`: its task's reader of text, and the one forward pass."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from data_prep.corpora.cases import MAX_WORDS
from data_prep.corpora.store import Store
from data_prep.errors import InputError, Result
from data_prep.files import content_digest
from data_prep.items.item import Text
from data_prep.runtime import Device, choose_device
from data_prep.token_stream import UNKNOWN
from data_prep.workers import core_count
from replication.lm.reader import TokenReader
from replication.loading.batches import Logs, in_batches, trees
from replication.loading.model import Model
from replication.loading.output_layer import Softmax, summarise_trees
from replication.loading.subwords import TokenizedModel, token_classes
from replication.runs import networks
from replication.runs.folder import MODEL
from replication.runs.launch import check_models_package
from replication.runs.losses import LOGITS_AT_ONCE, of_each_value
from replication.runs.networks import is_encoder
from replication.runs.reader import KNOWN, Reader, Token
from replication.runs.run import Run
from replication.score.scorer import GENERATED, SENTENCE, Ids, ModelOptions, Reading, Tokens

if TYPE_CHECKING:
    from models.forward import Forward

_FEWEST_TOKENS, _MOST_TOKENS = 128, 8192  # in a batch
_TREE_NODES = 8192
_WORTH_THE_KERNELS = 1e12  # tokens times weights; on less, loading them takes what they save


class SavedRun(Model):
    """A classifier, or a language model with an id for each word."""

    run: Run
    context = SENTENCE

    def __init__(self, run: Run, options: ModelOptions) -> None:
        self.run, self.options, self.name = run, options, run.folder.resolve().name
        self.name += f" after {run.words_seen:,} words" if run.words_seen else ""
        self.reader: Reader = run.reader
        self.start, self.values = self.reader.start, self.reader.values
        self.features = self.reader.features
        self.unlisted_training = run.record.get("unlisted_training", "")
        self.trained_on_generated = bool((run.record["corpus"] or {}).get("generated"))

    @staticmethod
    def of(run: Run, options: ModelOptions) -> "SavedRun":
        """Open a run as the kind of model that it is."""
        check_models_package()
        return (SavedSubwordModel if isinstance(run.reader, TokenReader) else SavedRun)(
            run, options
        )

    @cached_property
    def identity(self) -> str:
        return repr((content_digest(self.run.folder / MODEL), self.run.words_seen, self.method))

    @property
    def family(self) -> str:
        return repr((self.run.group.hash, self.run.words_seen, self.method))

    @property
    def description(self) -> str:
        return self.run.description + f"; {GENERATED}" * self.trained_on_generated

    @cached_property
    def device(self) -> Device:
        return choose_device(self.options.device, core_count())

    @property
    def method(self) -> dict[str, str]:
        return {"device": self.device.label}

    @cached_property
    def forward(self) -> "Forward":
        self.device  # noqa: B018 (it is chosen before the model loads)
        if self.options.imports:
            networks.builder(self.options.imports)
        network = self.run.load_model()
        from models.forward import Forward  # loads TensorFlow

        return Forward(network, self.reader.start_state)

    def handling(self, texts: Sequence[Text]) -> dict[str, int]:
        counts = Counter(token.how for text in texts for token in self.reader.tokens(text))
        return {how: counts[how] for how in self.reader.ways}

    def seen_cases(self, store: Store) -> np.ndarray:
        return self.reader.seen_cases(store)

    def seen_texts(self, texts: Sequence[Text]) -> np.ndarray:
        return self.reader.seen_texts(texts)

    def tokens(self, text: Text) -> Tokens:
        ids, names, hows, sizes, _ = zip(*self.reader.tokens(text), strict=True)
        joined = [piece > 0 for size in sizes for piece in range(size)]
        owners = [0, *accumulate(sizes)][:-1]
        return Tokens(ids, names, owners, [how == KNOWN for how in hows], joined)

    def decode(self, ids: Ids) -> str:
        return self.reader.names[ids[0]]

    def check_has_states(self) -> None:
        if self.reader.padded_to:
            raise InputError(
                f"{self.run.folder}: the CNN and --original networks read padding, so they have no "
                "state for each word. Our other networks and causal hf: models have"
            )

    def layer_sizes(self) -> list[int]:
        """Return each layer's units, from the settings if possible, to spare loading."""
        s = self.run.settings
        if is_encoder(s.model) and s.model != "transformer":
            if s.model == "stack" or not self.forward.recurrent:
                raise InputError(
                    f"{self.run.folder}: {s.model} keeps its memory inside a layer, where it "
                    "cannot be changed. An LSTM, GRU, Elman network or our Transformer can be"
                )
            return super().layer_sizes()
        return [s.hidden_size] * s.num_layers if s.kind == "nnlm" else [s.units] * max(s.layers, 1)

    def _in_batches(
        self, inputs: Sequence[Ids], of_batch: Callable[[np.ndarray, np.ndarray], Iterable[Result]]
    ) -> Iterator[tuple[Ids, Result]]:
        """Run inputs in batches of one length, padded on the left if training was."""

        def run(batch: Sequence[Ids]) -> Iterable[Result]:
            ids = np.array(batch, np.int32)
            padding = (0, 0), (max(self.reader.padded_to - ids.shape[1], 0), 0)
            return of_batch(np.pad(ids, padding), np.pad(np.ones(ids.shape, bool), padding))

        tokens = min(max(LOGITS_AT_ONCE // self.forward.head.units, _FEWEST_TOKENS), _MOST_TOKENS)
        return in_batches(sorted(set(inputs)), len, tokens, run)

    def classify(self, prefixes: Sequence[Ids]) -> np.ndarray:
        """Return log-probabilities [prefixes, values], from at most the last 50 words."""
        prefixes = [ids[-MAX_WORDS:] for ids in prefixes]
        if not prefixes:
            return np.empty((0, len(self.values)))
        found = dict(self._in_batches(prefixes, self.forward.logits))
        return of_each_value(np.array([found[ids] for ids in prefixes]))

    @cached_property
    def classes(self) -> np.ndarray:
        return token_classes(self.forward.head.units, self.word_ends, self.start)

    @cached_property
    def _suits_the_kernels(self) -> bool:
        from models.fast.known import is_lstm_chain  # loads TensorFlow

        return not self.device.is_gpu and is_lstm_chain(self.forward.model)

    def logs(self, sequences: Sequence[Ids], with_entropy: bool) -> dict[Ids, Logs]:
        """Run each sequence. A plain recurrent network reads common beginnings once."""
        if self.forward.can_step and not self.reader.padded_to:
            work = sum(map(len, sequences)) * self.forward.model.count_params()
            with_kernels = work > _WORTH_THE_KERNELS and self._suits_the_kernels
            each = trees(sequences, _TREE_NODES)
            return dict(summarise_trees(self.forward, each, self.classes, with_kernels))

        def by_row(ids: np.ndarray, wanted: np.ndarray) -> list[Logs]:
            rows = self.forward.logits(ids, wanted).reshape(len(ids), wanted[0].sum(), -1)
            return [
                Logs(*Softmax.of(logits, self.classes).summary(range(len(own) - 1), own[1:]))
                for logits, own in zip(rows, ids[:, wanted[0]], strict=True)
            ]

        return dict(self._in_batches(sequences, by_row))

    def read(self, texts: Sequence[Text], with_entropy: bool = False) -> list[Reading]:
        tokens = [list(self.reader.tokens(text)) for text in texts]
        sequences = [(*self.start, *(token.id for token in own)) for own in tokens]
        logs = self.logs(sequences, with_entropy)
        return [
            _by_word(own, logs[ids].before_each(len(own)), with_entropy)
            for own, ids in zip(tokens, sequences, strict=True)
        ]


def _by_word(tokens: list[Token], logs: Logs, with_entropy: bool) -> Reading:
    bits = logs.tokens / -math.log(2) - np.log2([token.share or 1 for token in tokens])
    pieces = [(at, piece > 0) for at, token in enumerate(tokens) for piece in range(token.words)]
    return Reading(
        tuple(token.id for token in tokens),
        np.array([0.0 if joined else bits[at] for at, joined in pieces]),
        ["" if joined else tokens[at].read_as for at, joined in pieces],
        [joined for _, joined in pieces],
        unknown=tuple(sorted(token.id for token in tokens if token.share is None)),
        entropy=logs.entropy[[at for at, _ in pieces]] / math.log(2) if with_entropy else None,
    )


class SavedSubwordModel(TokenizedModel, SavedRun):
    """A run of `replication.lm`, scored by the rules that pretrained models follow."""

    reader: TokenReader

    def __init__(self, run: Run, options: ModelOptions) -> None:
        super().__init__(run, options)
        self.cutter, self.word_starts = self.reader.cutter, frozenset(self.reader.word_starts)
        self.unknown_id = None if self.word_starts else self.reader.names.index(UNKNOWN)
        self.never_trained = frozenset(self.reader.never_trained)

    @property
    def word_ends(self) -> Sequence[int]:
        return [*self.start, *self.reader.word_starts] if self.word_starts else ()

    @property
    def method(self) -> dict[str, str]:
        notation = str(self.reader.notation)
        respelt = {"items": f"{notation} as in training"} if notation else {}
        return super().method | {"word_boundary": self.word_boundary} | respelt

    def decode(self, ids: Ids) -> str:
        return self.reader.decode(ids)

"""A saved run as a scorer of text, from nothing but its folder."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import log_softmax

from data_prep.agreement.cases import MAX_WORDS
from data_prep.agreement.store import NUMBERS
from data_prep.agreement.vocabulary import BOUNDARY, Vocabulary
from data_prep.errors import InputError
from data_prep.items.item import Text
from data_prep.runtime import load_tensorflow
from data_prep.workers import core_count
from replication.agreement.scores import of_each_value
from replication.runs import VOCABULARY, Run
from replication.score.judging import Ids, Reading, batches_by_length

KNOWN, GIVEN_TAG, COMMONEST_TAG, UNSEEN = HANDLINGS = (
    "in the vocabulary",
    "replaced by the tag that the file gives",
    "replaced by their commonest tag in the training corpus",
    "never seen, and replaced by NN",
)
_LOGITS_AT_ONCE = 2**24


class SavedRun:
    def __init__(self, run: Run, register_layers: Callable[[], object] | None = None) -> None:
        if run.settings.kind not in ("agreement", "agreement-lm"):
            raise InputError(
                f"{run.folder}: expected an agreement run, not a {run.settings.kind} one"
            )
        self.run, self.name = run, run.folder.resolve().name
        self.corpus, self.register_layers = run.settings.corpus, register_layers
        self.is_language_model = run.settings.kind == "agreement-lm"
        self.values: Sequence[str] = run.metrics.get("values", NUMBERS)
        self.features: Sequence[str] = run.record["corpus"].get("features", ())
        saved = run.document(VOCABULARY)
        self.vocabulary = Vocabulary(saved["tags"], saved["words"])
        self.tag_ids = {tag: self.vocabulary.tag_id(tag) for tag in saved["tags"]}
        self.commonest_tags = {
            word: tag
            for tag, words in saved["other_words_by_commonest_tag"].items()
            for word in words
        }

    def _encoded(self, text: Text) -> Iterator[tuple[int, str]]:
        for word, tag in zip(text.words, text.tags or [""] * len(text.words), strict=True):
            lowered = word.lower().replace("’", "'") if not text.tags else word
            if lowered in self.vocabulary.word_ids:
                yield self.vocabulary.word_ids[lowered], KNOWN
            elif tag in self.tag_ids:
                yield self.tag_ids[tag], GIVEN_TAG
            elif lowered in self.commonest_tags:
                yield self.tag_ids[self.commonest_tags[lowered]], COMMONEST_TAG
            else:
                yield self.tag_ids["NN"], UNSEEN

    def encode(self, text: Text) -> Ids:
        return tuple(id_ for id_, _ in self._encoded(text))

    def handling(self, texts: Sequence[Text]) -> dict[str, int]:
        counts = Counter(how for text in texts for _, how in self._encoded(text))
        return {how: counts[how] for how in HANDLINGS}

    @cached_property
    def _logits(self) -> Any:
        load_tensorflow(core_count())
        if self.register_layers:
            self.register_layers()
        model = self.run.load_model()
        import keras
        import tensorflow as tf

        network = keras.Model(model.input, model.get_layer("logits").output)
        signature = [tf.TensorSpec(model.input.shape, tf.int32)]
        return tf.function(lambda words: network(words), signature, autograph=False)

    def _run(self, inputs: Sequence[Ids], width: int) -> Iterator[tuple[list[Ids], np.ndarray]]:
        """Batches of one length, so that the only padding is what a model was trained to read."""
        outputs = len(self.vocabulary) if self.is_language_model else 1
        for batch in batches_by_length(inputs, min(_LOGITS_AT_ONCE // outputs, 8192)):
            padding = max(width - len(batch[0]), 0) if self.run.settings.pads_left else 0
            words = np.pad(np.array(batch, np.int32), ((0, 0), (padding, 0)))
            logits = self._logits(words).numpy()
            yield batch, logits[:, padding:] if self.is_language_model else logits

    def classify(self, prefixes: Sequence[Ids]) -> np.ndarray:
        """Log-probabilities [prefixes, values]. As in training, at most 50 words are read."""
        prefixes = [ids[-MAX_WORDS:] for ids in prefixes]
        found: dict[Ids, np.ndarray] = {}
        for batch, logits in self._run(prefixes, MAX_WORDS):
            found.update(zip(batch, of_each_value(logits), strict=True))
        return np.array([found[ids] for ids in prefixes])

    def _next_words(self, inputs: Sequence[Ids]) -> Iterator[tuple[Ids, np.ndarray]]:
        for batch, logits in self._run(inputs, MAX_WORDS + 1):
            yield from zip(batch, log_softmax(logits, axis=-1), strict=True)

    def read(self, texts: Sequence[Text]) -> list[Reading]:
        encoded = [self.encode(text) for text in texts]
        return Reading.of_all(encoded, BOUNDARY, self._next_words)

"""A saved Dyck or `nnlm` run as a scorer. A text is read as if a word or line had just ended."""

from collections.abc import Sequence
from typing import Any

from data_prep import token_stream
from data_prep.items.item import Text
from data_prep.text.words import corpus_word, plain_spelling
from models.trainers.rnnlm import START_STATE
from replication.runs.folder import VOCABULARY, Run
from replication.score.saved import KNOWN, SavedRun, Token
from replication.score.scorer import ModelOptions, Reading, Unreadable

UNSEEN = f"never seen, and replaced by {token_stream.UNKNOWN}"


class StreamRun(SavedRun):
    def __init__(self, run: Run, options: ModelOptions) -> None:
        super().__init__(run, options)
        self.words: list[str] = run.document(VOCABULARY)["words"]
        self.ids = {plain_spelling(word): at for at, word in reversed(list(enumerate(self.words)))}
        self.start = (self.ids[token_stream.END],)

    def knows(self, word: str) -> bool:
        return plain_spelling(word) in self.ids or corpus_word(word) in self.ids

    def known_token(self, word: str) -> Token:
        at = self.ids.get(plain_spelling(word), self.ids.get(corpus_word(word), 0))
        return Token(at, self.words[at])

    def read(self, texts: Sequence[Text]) -> list[Reading]:
        return self.read_in_order(texts)


class TextRun(StreamRun):
    ways = (KNOWN, UNSEEN)

    def token(self, word: str, text: Text, place: int) -> Token:
        if self.knows(word):
            return self.known_token(word)
        return self.known_token(token_stream.UNKNOWN)._replace(how=UNSEEN)


class DyckRun(StreamRun):
    def __init__(self, run: Run, options: ModelOptions) -> None:
        super().__init__(run, options)
        self.start_state = START_STATE if run.settings.trainer == "rnnlm" else 0.0

    def token(self, word: str, text: Text, place: int) -> Token:
        if not self.knows(word):
            symbols = " ".join(self.words[self.start[0] + 1 :][:20])
            raise Unreadable(
                text, f"{word!r} is not one of this run's symbols, which are {symbols}"
            )
        return self.known_token(word)

    def network(self, model: Any) -> Any:
        if not self.start_state:
            return super().network(model)
        import tensorflow as tf

        from models.networks.dyck import with_state

        reader, units = with_state(model), self.run.settings.units
        return lambda ids: reader([ids, tf.fill((tf.shape(ids)[0], units), START_STATE)])[0]

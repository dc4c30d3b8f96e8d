"""How a saved language model reads text: by the tokenizer in its folder."""

from collections.abc import Iterator, Sequence

import numpy as np
from tokenizers import Tokenizer, decoders

from data_prep.agreement.vocabulary import BOUNDARY
from data_prep.corpora.store import Store
from data_prep.items.item import Text
from data_prep.items.markup import in_notation, without_markup
from data_prep.items.pieces import Cutter, Encoded, Pieces
from data_prep.lm.tokens import FIRST_TOKEN, SPACE
from data_prep.text.notation import Notation
from data_prep.text.words import sentence_fingerprint
from replication.runs.folder import TOKENIZER, VOCABULARY, unreadable
from replication.runs.reader import Reader, Token
from replication.runs.run import Run


class TokenReader(Reader):
    start = (BOUNDARY,)

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        try:
            self.tokenizer = Tokenizer.from_file(str(run.folder / TOKENIZER))
        except Exception as error:  # the library raises nothing narrower
            raise unreadable(run.folder / TOKENIZER, error) from None
        saved = run.document(VOCABULARY)
        self.names = saved["words"]
        self._ids = list(range(FIRST_TOKEN, len(self.names)))  # shared by all texts, to save memory
        self.notation = Notation(**saved["notation"])
        self.cutter = Cutter(self._encode, self.notation)
        is_subwords = run.settings.tokens == "subwords"
        # A subword is one exact string, so its low probability is earned. An <unk> is not.
        self.never_trained = set() if is_subwords else set(saved["never_trained"])
        self.word_starts = [at for at, w in enumerate(self.names) if is_subwords and w[0] == SPACE]

    def pieces(self, text: Text) -> Pieces:
        return self.cutter(text)

    def _encode(self, texts: list[str]) -> Iterator[Encoded]:
        for found in self.tokenizer.encode_batch(texts):
            ids = [self._ids[one] for one in found.ids]
            yield ids, [self.names[one] for one in ids], found.offsets, found.word_ids

    def decode(self, ids: Sequence[int]) -> str:
        names = [self.names[one] for one in ids]
        return str(decoders.ByteLevel().decode(names)).strip() if self.word_starts else names[0]

    def tokens(self, text: Text) -> Iterator[Token]:
        pieces = self.pieces(text)
        return map(Token, pieces.ids, pieces.names)

    def words(self, text: Text) -> list[str]:
        return [text.words[owner] for owner in self.pieces(text).owners]

    def seen_texts(self, texts: Sequence[Text]) -> np.ndarray:
        respelt = (in_notation(without_markup(text), self.notation) for text in texts)
        seen = [[sentence_fingerprint(one.text) for one in own] for own in (texts, respelt)]
        return np.asarray(self.has_seen(seen[0]) | self.has_seen(seen[1]))

    def seen_cases(self, store: Store) -> np.ndarray:
        sentences, places = np.unique(store.cases["sentence"], return_inverse=True)
        words = (store.sentence(row)[0] for row in sentences)
        return self.has_seen([sentence_fingerprint("".join(own)) for own in words])[places]

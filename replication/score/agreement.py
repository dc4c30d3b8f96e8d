"""A saved agreement run as a scorer of text, from nothing but its folder."""

from collections.abc import Sequence

import numpy as np

from data_prep.agreement.cases import MAX_WORDS
from data_prep.agreement.inflection import likeliest_tag
from data_prep.agreement.store import NUMBERS, Store
from data_prep.agreement.vocabulary import BOUNDARY, Vocabulary
from data_prep.items.item import Text
from data_prep.text.words import corpus_word, plain_spelling
from replication.agreement.scores import of_each_value
from replication.agreement.seen import SeenSentences
from replication.runs.folder import VOCABULARY, Run
from replication.score.saved import KNOWN, SavedRun, Token
from replication.score.scorer import Ids, ModelOptions, Reading

GIVEN_TAG = "replaced by the tag that the file gives"
COMMONEST_TAG = "replaced by their commonest tag in the training corpus"
UNSEEN = "never seen, and replaced by NN"
LEXICON_TAG = "never seen, and replaced by another tag from a lexicon"


class AgreementRun(SavedRun):
    ways = (KNOWN, GIVEN_TAG, COMMONEST_TAG, UNSEEN, LEXICON_TAG)

    def __init__(self, run: Run, options: ModelOptions) -> None:
        super().__init__(run, options)
        self.features = run.record["corpus"].get("features", ())
        saved = run.document(VOCABULARY)
        vocabulary = Vocabulary(saved["tags"], saved["words"])
        self.tag_ids = {tag: vocabulary.tag_id(tag) for tag in saved["tags"]}
        # The first release kept a word's spellings apart. The commonest, which is first, wins.
        self.word_ids = {plain_spelling(w): i for w, i in reversed(vocabulary.word_ids.items())}
        self.commonest_tags = {
            plain_spelling(word): tag
            for tag, words in saved["other_words_by_commonest_tag"].items()
            for word in words
        }
        self.seen = SeenSentences(run, self.knows)

    def knows(self, word: str) -> bool:
        spellings = (word, corpus_word(word))  # a numpred file's tags stay in capitals
        return any(one in self.word_ids or one in self.commonest_tags for one in spellings)

    def token(self, word: str, text: Text, place: int) -> Token:
        spelled, tag = (word, text.tags[place]) if text.tags else (corpus_word(word), "")
        if spelled in self.word_ids:
            return Token(self.word_ids[spelled], spelled)
        if tag in self.tag_ids:
            how = GIVEN_TAG
        elif spelled in self.commonest_tags:
            tag, how = self.commonest_tags[spelled], COMMONEST_TAG
        else:
            tag = likeliest_tag(word, place == 0) if word else "NN"
            tag, how = (tag, LEXICON_TAG) if tag in self.tag_ids.keys() - {"NN"} else ("NN", UNSEEN)
        return Token(self.tag_ids[tag], f"<{tag}>", how)

    def seen_cases(self, store: Store) -> np.ndarray:
        return self.seen.of_cases(store)

    def seen_texts(self, texts: Sequence[Text]) -> np.ndarray:
        def words(text: Text) -> list[str]:
            pieces = iter(text.words)
            return ["".join(next(pieces) for _ in range(t.words)) for t in self.tokens(text)]

        return self.seen.of_texts(list(map(words, texts)))


class AgreementClassifier(AgreementRun):
    def __init__(self, run: Run, options: ModelOptions) -> None:
        super().__init__(run, options)
        self.values: Sequence[str] = run.metrics.get("values", NUMBERS)

    def classify(self, prefixes: Sequence[Ids]) -> np.ndarray:
        """As in training, at most 50 words are read."""
        prefixes = [ids[-MAX_WORDS:] for ids in prefixes]
        if not prefixes:
            return np.empty((0, len(self.values)))
        found = dict(self.logits(prefixes, MAX_WORDS * self.run.settings.pads_left))
        return of_each_value(np.array([found[ids] for ids in prefixes]))


class AgreementLanguageModel(AgreementRun):
    def __init__(self, run: Run, options: ModelOptions) -> None:
        super().__init__(run, options)
        self.start = (BOUNDARY,) * run.settings.has_start_symbol

    def read(self, texts: Sequence[Text]) -> list[Reading]:
        return self.read_in_order(texts, (MAX_WORDS + 1) * self.run.settings.pads_left)

"""The one spelling of a word, for corpora, test suites and typed sentences alike."""

import unicodedata


def plain_spelling(text: str) -> str:
    """With composed accents and straight apostrophes, so that *cafés* and *n’t* have one form."""
    return unicodedata.normalize("NFC", text).replace("’", "'")


def corpus_word(word: str) -> str:
    """As a prepared corpus and a run's vocabulary hold it."""
    return plain_spelling(word.lower())

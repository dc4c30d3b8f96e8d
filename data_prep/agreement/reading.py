"""One corpus file, as blocks of sentences."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from data_prep.agreement.blocks import Block, block_of
from data_prep.agreement.cases import Sentence
from data_prep.agreement.conllu import Malformed, read_conllu
from data_prep.errors import InputError
from data_prep.files import text_pieces

SUFFIXES = (".conllu", ".conll", ".conllx")
_BLOCK = 8_000_000  # characters; the larger, the less often a word is looked up


def read_blocks(path: Path, encoding: str, skip_bad: bool) -> Iterator[Block]:
    from data_prep.agreement.fast_conllu import regular_block  # pyarrow is slow to import

    for first_line, text in _whole_sentences(text_pieces(path, encoding), "\n1\t"):
        if (block := regular_block(text)) is None:
            sentences = read_conllu(enumerate(text.split("\n"), first_line))
            block = block_of(_checked(sentences, path, skip_bad))
        yield block


def _whole_sentences(pieces: Iterable[str], start: str) -> Iterator[tuple[int, str]]:
    """The same text, cut only just before a line that starts a sentence."""
    line, size = 1, 0
    held: list[str] = []
    for piece in pieces:
        cut = piece.rfind(start) + 1
        size += len(piece)
        if size > _BLOCK and (cut or size > 4 * _BLOCK):
            text = "".join([*held, piece[:cut]])
            yield line, text
            line, size, held, piece = line + text.count("\n"), 0, [], piece[cut:]
        held.append(piece)
    yield line, "".join(held)


def _checked(
    sentences: Iterable[Sentence | Malformed], path: Path, skip_bad: bool
) -> Iterator[Sentence | None]:
    for sentence in sentences:
        if not isinstance(sentence, Malformed):
            yield sentence
        elif skip_bad:
            yield None
        else:
            hint = "--skip-bad skips such sentences"
            raise InputError(f"{path}:{sentence.line}: {sentence.problem} ({hint})")

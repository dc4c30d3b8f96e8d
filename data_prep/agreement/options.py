"""The flags that choose and read a corpus."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from data_prep.agreement.prepare import prepare
from data_prep.agreement.reading import FORMATS
from data_prep.agreement.store import Store
from data_prep.cli import note

DEFAULT_CORPUS = Path("data/corpus")
GENERATED_NOTICE = (
    "This is the generated corpus, not real English. For real English, run in the checkout:\n"
    '  pip install -e ".[parse]" && python -m spacy download en_core_web_sm && '
    "python -m data_prep.parse hf:wikimedia/wikipedia/20231101.en --max-words 16m"
)


def add_corpus_flags(parser: ArgumentParser, name: str = "--corpus") -> None:
    parser.add_argument(
        name,
        nargs="+" if name.startswith("--") else "*",
        metavar="CORPUS",
        help="files or folders, plain, .gz, .xz or .bz2, or tfds:NAME "
        f"(default: {DEFAULT_CORPUS} if it exists, else a generated corpus)",
    )
    parser.add_argument("--format", type=str.lower, choices=FORMATS, help="(default: by content)")
    parser.add_argument("--encoding", default="utf-8", help="of the corpus (default: utf-8)")
    parser.add_argument("--skip-bad", action="store_true", help="skip malformed sentences")
    parser.add_argument(
        "--homogeneous",
        action="store_true",
        help="test only where all nouns between are attractors",
    )


def open_corpus(flags: Namespace, jobs: int | None = None) -> Store:
    corpus = flags.corpus or ([DEFAULT_CORPUS] if DEFAULT_CORPUS.exists() else [])
    if not corpus:
        note(GENERATED_NOTICE)
    options = {
        key: getattr(flags, key) for key in ("encoding", "format", "skip_bad", "homogeneous")
    }
    return prepare(corpus, flags.out, jobs=jobs, **options)

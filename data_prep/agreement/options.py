"""The flags that choose and read a corpus."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from data_prep.agreement.prepare import prepare
from data_prep.agreement.store import Store
from data_prep.cli import note

DEFAULT_CORPUS = Path("data/corpus")
GENERATED_NOTICE = (
    "This is the generated corpus, not real English. For real English, run\n"
    "  git clone --depth 1 https://github.com/UniversalDependencies/UD_English-EWT data/corpus"
)


def add_corpus_flags(parser: ArgumentParser, name: str = "--corpus") -> None:
    parser.add_argument(
        name,
        nargs="+" if name.startswith("--") else "*",
        type=Path,
        metavar="CORPUS",
        help="CoNLL-U files or folders, plain, .gz, .xz or .bz2 "
        f"(default: {DEFAULT_CORPUS} if it exists, else a generated corpus)",
    )
    parser.add_argument("--encoding", default="utf-8", help="of the corpus (default: utf-8)")
    parser.add_argument("--skip-bad", action="store_true", help="skip malformed sentences")


def open_corpus(flags: Namespace) -> Store:
    paths = flags.corpus or ([DEFAULT_CORPUS] if DEFAULT_CORPUS.exists() else [])
    if not paths:
        note(GENERATED_NOTICE)
    return prepare(paths, flags.out, encoding=flags.encoding, skip_bad=flags.skip_bad)
